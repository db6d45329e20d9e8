"""Path queries, beside other libraries on the same work."""

from unittest import mock

import numpy as np
import shapely

from footfall.game import Level, Pathfinder, Simulation
from footfall.game.levels.base import forget_floor
from footfall.game.levels.formats.text_grids import read_queries
from footfall.systems.navigation.graphs import grid_search
from tests.benchmarks.harness import GAME_MAPS, benchmark, data, race, rectangles, report, seconds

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


@benchmark
def other_grid_peers():
    """The same on den520d, against tcod (which cuts corners) and pathfinding."""
    import tcod.path
    from pathfinding.core.diagonal_movement import DiagonalMovement
    from pathfinding.core.grid import Grid
    from pathfinding.finder.a_star import AStarFinder

    level, blocked, points, cells = grid_work("den520d")
    points, cells, finder = points[::5], cells[::5], Pathfinder(level, "grid", radius=0)
    native, grid = (
        tcod.path.AStar(1 - blocked, diagonal=2**0.5),
        Grid(matrix=(1 - blocked).tolist()),
    )
    pure = AStarFinder(diagonal_movement=DiagonalMovement.only_when_no_obstacle)

    def in_pure_python():
        for start, goal in cells:
            assert pure.find_path(grid.node(*start[::-1]), grid.node(*goal[::-1]), grid)[0]

    ours, *theirs = race(
        lambda: [finder.find(*pair, smooth=False) for pair in points],
        lambda: [native.get_path(*start, *goal) for start, goal in cells],
        in_pure_python,
    )
    for name, time in zip(("tcod", "pathfinding"), theirs, strict=True):
        report(name, f"{time / ours:,.0f}× as fast")


def race_on_terrain(name):
    level, _, points, _ = grid_work(name)
    rng = np.random.default_rng(0)
    for x, y in rng.integers(0, level.width, (60, 2)):
        level.add_terrain(
            shapely.box(x, y, *(np.add((x, y), rng.integers(8, 50, 2)))), rng.choice([0.5, 2, 5])
        )
    guided = Pathfinder(level, "grid", radius=0)
    with mock.patch.object(grid_search, "MAX_LANDMARK_CELLS", 0):
        plain = Pathfinder(level, "grid", radius=0)
    rivals = [
        lambda finder=finder: [finder.find(*pair, smooth=False).cost for pair in points]
        for finder in (guided, plain)
    ]
    np.testing.assert_allclose(rivals[0](), rivals[1](), rtol=1e-6)
    ours, theirs, build = race(*rivals, lambda: Pathfinder(level, "grid", radius=0), rounds=2)
    report(
        name,
        f"{1e6 * ours / len(points):.0f} µs, {theirs / ours:.1f}×; built in {1000 * build:.0f} ms",
    )
    return theirs / ours


@benchmark
def terrain():
    """The same maps with 60 patches of cost 0.5, 2 or 5, against our own plain A*."""
    mean = np.exp(np.log([race_on_terrain(name) for name in GRID_MAPS]).mean())
    report("geometric mean", f"{mean:.1f}× as fast", "3×", mean >= 3)


@benchmark
def unreachable():
    """A goal in a sealed cell of Boston_0_512, against nano-astar."""
    from nano_astar import astar

    level, blocked, points, cells = grid_work("Boston_0_512")
    (x, y), (row, column) = points[-1][1], cells[-1][1]
    level.add_wall(
        shapely.box(x - 1.5, y - 1.5, x + 1.5, y + 1.5)
        - shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)
    )
    blocked[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2], blocked[row, column] = 1, 0
    for graph in ("grid", "auto"):
        finder = Pathfinder(level, graph, radius=0)
        assert (finder.find(*points[-1]).status, astar(blocked, *cells[-1])) == (
            "unreachable",
            None,
        )
        ours, theirs = race(
            lambda f=finder: [f.find(*points[-1]) for _ in range(1000)],
            lambda: astar(blocked, *cells[-1]),
            rounds=7,
        )
        ratio = 1000 * theirs / ours
        report(graph, f"{1000 * ours:.1f} µs, {ratio:,.0f}× as fast", "1,000×", ratio >= 1000)


def any_angle_times(level, pairs):
    """Seconds to build, and for a query."""
    finder = Pathfinder(level, radius=0)

    def build():
        fresh = level.copy()
        forget_floor(fresh)  # merging the walls is part of the work
        Pathfinder(fresh, radius=0)

    built, queried = race(build, lambda: [finder.find(*pair) for pair in pairs], rounds=7)
    return built, queried / len(pairs)


@benchmark
def any_angle():
    """The auto graph at radius 0, one call for each query, against pyvisgraph."""
    import pyvisgraph

    level = rectangles(200)
    pairs = Simulation(level).random_points(200).reshape(-1, 2, 2).tolist()
    finder, peer, routes = Pathfinder(level, radius=0), pyvisgraph.VisGraph(), []
    outlines = [
        [pyvisgraph.Point(*xy) for xy in wall.shape.exterior.coords[:-1]] for wall in level.walls
    ]
    peer_build = seconds(lambda: peer.build(outlines, status=False))
    build, query = any_angle_times(level, pairs)
    ends = [[pyvisgraph.Point(*point) for point in pair] for pair in pairs]
    peer_query = seconds(lambda: routes.extend(peer.shortest_path(*pair) for pair in ends)) / len(
        ends
    )
    lengths = [
        shapely.LineString([(point.x, point.y) for point in route]).length for route in routes
    ]
    np.testing.assert_allclose([finder.find(*pair).length for pair in pairs], lengths, atol=1e-3)
    for what, ours, theirs, target in (
        ("build", build, peer_build, 100),
        ("query", query, peer_query, 1000),
    ):
        figure = f"{1000 * ours:.3f} ms, {theirs / ours:,.0f}× as fast"
        report(f"200 rectangles: {what}", figure, f"{target:,}×", theirs >= target * ours)
    level, queries = (
        rectangles(1000),
        np.loadtxt(data() / "polygons/iron_harvest.queries.csv", delimiter=",", skiprows=1),
    )
    for name, larger, ends in (
        ("1,000 rectangles", level, Simulation(level).random_points(200)),
        ("Iron Harvest", Level.load(data() / "polygons/iron_harvest.wkt"), queries[:, :4]),
    ):
        build, query = any_angle_times(larger, ends.reshape(-1, 2, 2).tolist())
        report(name, f"build {1000 * build:.0f} ms, query {1e6 * query:.0f} µs")


@benchmark
def other_any_angle_peer():
    """The same 200 rectangles against extremitypathfinder, on 20 queries."""
    from extremitypathfinder import PolygonEnvironment

    level, peer, lengths = rectangles(200), PolygonEnvironment(), []
    pairs = Simulation(level).random_points(40).reshape(-1, 2, 2).tolist()
    floor = shapely.orient_polygons(level.walkable)
    holes = [hole.coords[:-1] for hole in floor.interiors]
    peer_build = seconds(lambda: peer.store(floor.exterior.coords[:-1], holes))
    peer.find_shortest_path(*pairs[0])
    peer_query = seconds(
        lambda: lengths.extend(peer.find_shortest_path(*pair)[1] for pair in pairs)
    )
    build, query = any_angle_times(level, pairs)
    ours = [Pathfinder(level, radius=0).find(*pair).length for pair in pairs]
    np.testing.assert_allclose(ours, lengths, atol=1e-3)
    report("build", f"{peer_build / build:,.0f}× as fast")
    report("query", f"{peer_query / len(pairs) / query:,.0f}× as fast")
