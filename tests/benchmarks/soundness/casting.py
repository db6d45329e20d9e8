"""Whether rays and swept discs stop where shapely says."""

from collections import Counter

from tests.benchmarks.harness import benchmark, report
from tests.game.questions.oracle import Yard


@benchmark
def casting():
    """100,000 rays and 100,000 swept discs among turned walls, doors, crates and bodies."""
    yards = [Yard(seed) for seed in range(10)]
    for what, radii in (("rays", [0] * 4), ("discs", [0.001, 0.1, 0.3, 1.2])):
        verdicts = Counter()
        for yard in yards:
            for radius in radii:
                verdicts += yard.judge(*yard.random_rays(2500), radius)
        print(f"  {what}: {dict(sorted(verdicts.items()))}")
        report(f"{what} more than 1 mm out", str(verdicts["wrong"]), "0", not verdicts["wrong"])
