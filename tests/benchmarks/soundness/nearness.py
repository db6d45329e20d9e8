"""Whether `nearest` finds what the oracles do."""

from collections import Counter
from itertools import product

from footfall.game import GraphKind
from tests.benchmarks.harness import benchmark, report
from tests.game.nearest import oracle


def _report(what, verdicts):
    counts = sum(verdicts, Counter())
    report(what, f"{counts['wrong']} wrong of {counts.total():,}", "0", not counts["wrong"])


@benchmark
def nearness():
    """100,000 cases by line and by sight, among turned walls, doors and crates that change."""
    worlds = [oracle.Clutter(seed) for seed in range(25)]
    _report("against shapely", (world.judge_all() for world in worlds for _ in range(5)))
    _report("against Vision", (world.judge_by_vision() for world in worlds))


@benchmark
def nearness_on_foot():
    """100,000 cases on foot against Dijkstra, and more on each graph against a search for each."""
    _report("against Dijkstra", (oracle.judge_by_dijkstra(seed, 100, 36) for seed in range(30)))
    for graph in GraphKind:
        cases = product(range(5), [(), *zip(oracle.FEATURES), oracle.FEATURES])
        _report(graph, (oracle.judge_by_searches(seed, graph, each) for seed, each in cases))
