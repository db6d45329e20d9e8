"""Whether fog shows what shapely says."""

from tests.benchmarks.harness import benchmark, report
from tests.game.fields.fog_oracle import check_scene


@benchmark
def fogging():
    """Over 100,000 cells of 300 worlds, among turned walls, doors, crates and lights."""
    tallies = [check_scene(seed, most=200) for seed in range(100, 400)]
    cases, seen = sum(each.cases for each in tallies), sum(each.seen for each in tallies)
    wrong = [case for each in tallies for case in each.wrong]
    report(f"wrong, of {cases:,} with {seen:,} in sight", str(len(wrong)), "0", not wrong)
