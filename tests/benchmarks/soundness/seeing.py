"""Whether lines of sight, visible areas, light and cover are as shapely says."""

from collections import Counter

from tests.benchmarks.harness import benchmark, report
from tests.game.sight.oracle import Clutter


def _report(what, verdicts):
    verdicts = sum(verdicts, Counter())
    print(f"  {what}: {dict(sorted(verdicts.items()))}")
    report(f"wrong {what}", str(verdicts["wrong"]), "0", not verdicts["wrong"])


@benchmark
def seeing():
    """100,000 cases of each, among turned walls, doors and crates."""
    grounds = [Clutter(seed) for seed in range(20)]
    _report("sight rays", (each.judge_rays(5000) for each in grounds))
    _report("points of visible areas", (each.judge_areas(100, 50) for each in grounds))
    _report("light levels", (each.judge_light(1000) for each in grounds * 5))
    _report("looks by night", (each.judge_vision(72) for each in grounds))


@benchmark
def cover():
    """Where 600 agents hide, against trying every point of a lattice."""
    for graph, seeds in (("auto", 15), ("grid", 3), ("quadtree", 3), ("rooms", 3)):
        grounds = [Clutter(seed, graph=graph, tick_rate=20) for seed in range(seeds)]
        _report(f"choices on {graph}", (each.judge_hiding() for each in grounds * 25))
