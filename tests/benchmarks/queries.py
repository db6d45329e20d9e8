"""Path queries, beside other libraries on the same work."""

import numpy as np

from footfall.game import Level, Pathfinder
from footfall.game.formats.movingai import read_queries
from tests.benchmarks.harness import GAME_MAPS, benchmark, data, race, report

GRID_MAPS = [*GAME_MAPS, "32room_000", "Berlin_0_256", "Boston_0_512"]
QUERIES_PER_MAP = 100


def grid_work(name):
    """The level, its blocked cells from the top row down, and queries spread over all lengths."""
    file = data() / "movingai" / f"{name}.map"
    blocked = ~np.isin([list(row) for row in file.read_text().split()[7:]], list(".GS"))
    queries = read_queries(file.with_suffix(".map.scen"))
    points = [(query.start, query.goal) for query in queries[:: len(queries) // QUERIES_PER_MAP]]
    cells = [tuple((len(blocked) - 1 - int(y), int(x)) for x, y in pair) for pair in points]
    valid = [n for n, (start, goal) in enumerate(cells) if not blocked[start] and not blocked[goal]]
    return (
        Level.load(file),
        blocked.astype(np.uint8),
        [points[n] for n in valid],
        [cells[n] for n in valid],
    )


def race_on_grid(name):
    from nano_astar import astar

    level, blocked, points, cells = grid_work(name)
    finder = Pathfinder(level, "grid", radius=0)

    def ours():
        return [finder.find(start, goal, smooth=False).length for start, goal in points]

    def theirs():
        return [astar(blocked, start, goal)[1] for start, goal in cells]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-3)
    mine, peer, build = race(ours, theirs, lambda: Pathfinder(level, "grid", radius=0))
    report(
        name,
        f"{1e6 * mine / len(points):.0f} µs, {peer / mine:.1f}×; built in {1000 * build:.0f} ms",
    )
    return peer / mine, build


@benchmark
def grid():
    """Shortest grid routes, one call each, against nano-astar."""
    ratios, builds = zip(*map(race_on_grid, GRID_MAPS), strict=True)
    mean = np.exp(np.log(ratios).mean())
    report("geometric mean", f"{mean:.1f}× as fast", "25×", mean >= 25)
    report("slowest preprocessing", f"{max(builds):.3f} s", "0.2 s", max(builds) < 0.2)
