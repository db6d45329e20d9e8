"""Graphs and searches against brute force, on seeded random levels."""

import itertools
import math

import numpy as np
import pytest
import shapely

from footfall.game import Level, Pathfinder, Simulation
from footfall.systems.navigation.graphs.network import sizing
from tests import oracles
from tests.stage import TWO, Stage


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("seed", range(16))
def test_auto_matches_brute_force(seed, bounded, monkeypatch):
    if bounded:
        monkeypatch.setattr(sizing, "_FULL_NODES", 0)
    rng = np.random.default_rng(seed)
    radius = (0, 0.15, 0.3, 0.6)[seed % 4]
    level = oracles.random_level(rng, walls=10 + seed)
    points = oracles.free_points(rng, level, 12, 1.06 * radius + 1e-3)
    exact = oracles.shortest_lengths(level, radius, points)
    roomy = oracles.shortest_lengths(level, 1.05 * radius, points)
    finder = Pathfinder(level, radius=radius)
    for i, j in itertools.permutations(range(len(points)), 2):
        path = finder.find(points[i], points[j])
        is_found = path.status == "found"
        assert is_found == (finder.area_at(points[i]) == finder.area_at(points[j]))
        if not is_found:
            assert (roomy[i, j], path.expanded) == (math.inf, 0)
            continue
        # The roomy length counts only where a gap that may go either way changes the route.
        shortest = roomy[i, j] if roomy[i, j] > 1.02 * exact[i, j] else exact[i, j]
        assert exact[i, j] - 1e-4 <= path.length <= shortest * (1.03 if radius else 1) + 1e-4
        assert oracles.clearance(level, path.points) >= radius - 1e-7


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("seed", range(4))
def test_any_budget_gives_the_same_route_as_none(graph, seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng)
    finder = Pathfinder(level, graph)
    for start, goal in oracles.free_points(rng, level, 10, 0.31).reshape(-1, 2, 2):
        sim = Simulation(level, graph=graph, search_budget=int(rng.choice([1, 2, 7, 50])))
        agent = sim.spawn(start, speed=1e-9)
        move = agent.go_to(goal)
        while move.status == "waiting":
            sim.step()
        # It may have seen past its first waypoint already.
        unsliced = finder.find(start, goal).points
        assert len(agent.route) >= len(unsliced) - 2
        assert agent.route == pytest.approx(unsliced[len(unsliced) - len(agent.route) :])


@pytest.mark.parametrize("seed", range(60))
def test_a_gap_5_percent_wider_than_the_body_is_open(seed):
    """Two spikes at any angle, and a body that has to share a graph made for a larger one."""
    rng = np.random.default_rng(seed)
    radius, stage = rng.uniform(0.2, 0.6), Stage(rng.uniform(0, 360))
    gap = 2 * radius * 1.05 * np.exp(1j * rng.uniform(0.2, 2.9))
    walls = []
    for tip, edge in ((10 + 5j - gap / 2, 0), (10 + 5j + gap / 2, 10)):
        left, right = rng.uniform(0.01, 4, 2)
        walls.append(
            shapely.Polygon(
                [(tip.real, tip.imag), (tip.real - left, edge), (tip.real + right, edge)]
            )
        )
    body_width = walls[0].distance(walls[1]) / 1.05
    level = stage.level(walls)
    assert stage.path(level, radius=body_width / 2 * 1.03).status == "found"
    assert stage.path(level, radius=body_width / 2 * 1.051).status == "unreachable"


@pytest.mark.parametrize("angle", range(0, 90, 7))
def test_the_default_cell_finds_a_gap_of_one_and_a_half_bodies(angle):
    walls = [(8, 0, 12, 4.55), (8, 5.45, 12, 10)]
    stage = Stage(angle)
    path = stage.path(walls, (2, 2), (18, 2), graph="grid")
    assert path.status == "found"
    assert oracles.clearance(stage.level(walls), path.points) >= 0.3 - 1e-7


@pytest.mark.parametrize("muddy", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_grid_routes_are_optimal(seed, muddy):
    rng = np.random.default_rng(seed)
    free = rng.random((24, 30)) > 0.05 * seed
    level, cost = oracles.level_of_cells(free), np.ones(free.shape)
    for _ in range(8 * muddy):
        (x, y), price = rng.integers(0, 22, 2), rng.choice([0.5, 3, 9])
        level.add_terrain(shapely.box(x, y, x + 6, y + 5), price)
        cost[y : y + 5, x : x + 6] = price
    cells = rng.permutation(np.argwhere(free)[:, ::-1])[:60]
    expected = oracles.octile_costs(free, cells[0], cost)
    finder = Pathfinder(level, "grid", radius=0, cell=1)
    paths = finder.find_many([cells[0] + 0.5] * len(cells), cells + 0.5, smooth=False)
    assert [path.cost for path in paths] == pytest.approx(
        expected[cells[:, 1], cells[:, 0]], abs=1e-4
    )
    assert all(np.abs(np.diff(path.points, axis=0)).max(initial=0) < 1.001 for path in paths)


@pytest.mark.parametrize("seed", range(6))
def test_grid_routes_keep_their_distance_from_turned_walls(seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng)
    points = oracles.free_points(rng, level, 40, 0.31)
    finder = Pathfinder(level, "grid", cell=(None, 0.5, 0.7)[seed % 3])
    paths = finder.find_many(points[:20], points[20:], smooth=seed > 2)
    clearances = [oracles.clearance(level, path.points) for path in paths if path.status == "found"]
    assert min(clearances) >= 0.3 - 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_a_partial_path_ends_at_the_nearest_reachable_point(seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng, walls=25)
    start, finder = oracles.free_points(rng, level, 1, 0.33)[0], Pathfinder(level)
    areas = shapely.get_parts(level.walkable.buffer(-0.315))
    own = areas[shapely.contains_xy(areas, *start)][0]
    for goal in rng.uniform((-2, -2), (22, 16), (30, 2)):
        path = finder.find(start, goal, partial=True)
        assert math.dist(path.points[-1], goal) <= own.distance(shapely.Point(goal)) + 0.05
        assert oracles.clearance(level, path.points) >= 0.3 - 1e-6


def test_bounded_edges_keep_routes_within_3_percent(monkeypatch):
    rng = np.random.default_rng(0)
    level = Level(400, 200)
    for centre in rng.uniform((0, 0), (150, 200), (900, 2)):
        level.add_box(np.add(centre, (250 * rng.integers(2), 0)), (1, 1), rng.uniform(0, 90))
    points = oracles.free_points(rng, level, 600, 0.31)
    bounded = Pathfinder(level)
    monkeypatch.setattr(sizing, "_FULL_NODES", math.inf)
    lengths = [
        np.array([path.length for path in finder.find_many(points[:300], points[300:])])
        for finder in (bounded, Pathfinder(level))
    ]
    assert (lengths[0] <= 1.01 * lengths[1]).all()


def test_surveyed_coordinates_in_the_millions_give_the_same_routes():
    rng, far = np.random.default_rng(1), np.array([3_456_789.12, 5_654_321.98])
    near = oracles.random_level(rng)
    moved = Level(near.width, near.height, origin=far)
    for wall in near.walls:
        moved.add_wall(shapely.get_coordinates(wall.shape) + far)
    points = oracles.free_points(rng, near, 60, 0.31)
    for radius in (0, 0.3):
        here = Pathfinder(near, radius=radius).find_many(points[:30], points[30:])
        there = Pathfinder(moved, radius=radius).find_many(points[:30] + far, points[30:] + far)
        assert [path.length for path in there] == pytest.approx(
            [path.length for path in here], abs=1e-4
        )


def test_heuristic_weight_trades_length_for_work():
    rng = np.random.default_rng(2)
    level = oracles.random_level(rng, walls=80, size=(60, 60))
    points = oracles.free_points(rng, level, 40, 0.31)
    work, length = {}, {}
    for weight in (0, 1, math.inf):
        paths = Pathfinder(level, heuristic_weight=weight).find_many(
            points[:20], points[20:], smooth=False
        )
        work[weight] = sum(path.expanded for path in paths)
        length[weight] = sum(path.length for path in paths if path.status == "found")
    assert work[0] > work[1] > work[math.inf]
    assert length[0] == pytest.approx(length[1])
    assert length[1] < length[math.inf]


@pytest.mark.parametrize("seed", range(12))
def test_quadtree_reaches_whatever_has_room_to_spare(seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng, walls=12 + seed)
    points = oracles.free_points(rng, level, 10, 0.46)
    roomy, finder = oracles.shortest_lengths(level, 0.45, points), Pathfinder(level, "quadtree")
    assert finder.node_count < Pathfinder(level, "grid").node_count
    for i, j in np.argwhere(np.isfinite(roomy) & (roomy > 0)):
        path = finder.find(points[i], points[j])
        assert path.length <= 1.1 * roomy[i, j]
        assert oracles.clearance(level, path.points) >= 0.3 - 1e-6


def test_rooms_are_joined_where_they_meet(stage):
    level = stage.level(TWO)
    level.add_wall(stage.shape((3, 3, 7, 6)))
    for room in ((0, 0, 10, 10), (10, 0, 20, 10)):
        level.add_room(stage.shape(room))
    path = stage.path(level, (1, 4), (19, 5), graph="rooms")
    assert 1 <= path.length / stage.path(level, (1, 4), (19, 5)).length < 1.1
    assert oracles.clearance(level, path.points) >= 0.3 - 1e-6
    # Two rooms, two doorways, and three nodes for each of the twelve corners that jut into them.
    assert Pathfinder(level, "rooms").node_count == 2 + 2 + 3 * 12


def test_rooms_too_small_to_stand_in_may_meet_in_both_an_area_and_a_line():
    level = Level(30, 4)
    level.add_room(shapely.box(0, 0, 4, 4))
    level.add_room(shapely.box(4, 0, 6, 2) | shapely.box(4.5, 2, 6, 4))
    assert Pathfinder(level, "rooms", radius=3).node_count == 0


def test_tables_spoiled_by_a_change_are_rebuilt_within_the_budget():
    level = Level(40, 40)
    level.add_wall(shapely.box(19, 0, 21, 35))
    sim = Simulation(level, graph="grid", cell=0.5, search_budget=300)
    finder = sim.pathfinder()
    quick = finder.find((2, 2), (38, 2), smooth=False)
    sim.add_wall(shapely.box(1, 38, 2, 39))
    slow = finder.find((2, 2), (38, 2), smooth=False)
    for _ in range(100):
        sim.step()
        assert sim.stats.work <= 300
    again = finder.find((2, 2), (38, 2), smooth=False)
    assert (slow.length, again.length) == pytest.approx((quick.length, quick.length))
    assert slow.expanded > 20 * again.expanded
