"""Planning a route, and walking it."""

import itertools
import math

import numpy as np
import pytest
from shapely import box

from footfall.game import FootfallError, GraphKind, Level, Pathfinder, Simulation
from tests.oracles import turned
from tests.stage import BLOCK, SPLIT, TWO, Watch, square


def assert_shortest(path, length):
    assert path.status == "found"
    assert length - 0.01 <= path.length <= length * 1.03


def test_corner(stage):
    assert_shortest(stage.path(BLOCK, (2, 2), (18, 2)), 20.05)


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("radius", [0, 0.3, 0.8])
def test_corner_is_walked_in_time(stage, graph, radius):
    sim = stage.sim(BLOCK, graph=graph)
    agent, move = stage.walker(sim, (2, 2), (18, 2), radius=radius)
    assert Watch(sim).finish(16, move) == ["arrived"]
    assert agent.position == pytest.approx(stage(18, 2), abs=1e-3)


def test_fast_walker_never_doubles_back(stage):
    sim = stage.sim(BLOCK, tick_rate=10)
    agent, move = stage.walker(sim, (2, 2), (18, 2), speed=20)
    watch = Watch(sim)
    assert watch.finish(2.5, move) == ["arrived"]
    assert np.diff([stage.back(point)[0] for point in watch.track(agent)]).min() > -1e-9


def test_rotated_wall(stage):
    assert_shortest(stage.path([turned(box(7, 4.5, 13, 5.5), 45)]), 16.98)


@pytest.mark.parametrize("graph", GraphKind)
def test_clear_line_needs_no_search(stage, graph):
    path = stage.path([(9, 3, 11, 4)], (1, 5), (19, 5), graph=graph)
    assert (len(path.points), path.expanded, path.length) == (2, 0, pytest.approx(18))


@pytest.mark.parametrize("graph", GraphKind)
def test_sealed_goal_costs_no_search(stage, graph):
    path = stage.path(SPLIT, graph=graph)
    assert (path.status, path.expanded) == ("unreachable", 0)
    sim = stage.sim(SPLIT, graph=graph, tick_rate=5)
    crowd = sim.spawn_many([stage(1 + x * 0.8, 1 + y * 1.5) for x in range(10) for y in range(5)])
    for _ in range(300):
        moves = crowd.go_to(stage(18, 5))
        sim.step()
        assert sim.stats.expanded == sim.stats.queued == 0
    assert {move.status for move in moves} == {"unreachable"}
    assert moves[0].reason


def test_slit_is_too_narrow(stage):
    walls = [(9.5, 0, 10.5, 1.75), (9.5, 2.25, 10.5, 7), TWO[2]]
    assert_shortest(stage.path(walls, (2, 2), (18, 2)), 19.39)


@pytest.mark.parametrize("graph", GraphKind)
@pytest.mark.parametrize("radius", [0, 0.3])
def test_touching_walls_leave_no_gap(stage, graph, radius):
    level = stage.level([(0, 4, 10, 5), (10, 5, 20, 6)])
    for point in [(12, 2), (11, 4), (9, 6), (8, 8)]:
        level.add_waypoint(stage(*point))
    assert stage.path(level, (12, 2), (8, 8), graph=graph, radius=radius).status == "unreachable"


def test_grazing_runs_straight(stage):
    path = stage.path([(4, 0, 6, 5), (9, 0, 11, 5), (14, 0, 16, 5)], radius=0)
    assert (len(path.points), path.length) == (2, pytest.approx(16))


def test_overlapping_walls_in_any_order_or_winding(stage):
    for walls in itertools.permutations([(8, 2, 11, 6), (10, 4, 13, 8)]):
        for ccw in (True, False):
            assert_shortest(stage.path([box(*wall, ccw=ccw) for wall in walls]), 17.60)


def test_dithering_goal_keeps_to_one_side(stage):
    sim = stage.sim([(9, 3, 11, 7)])
    agent = sim.spawn(stage(2, 5), speed=1.5)
    watch = Watch(sim).run(14, each_tick=lambda: agent.go_to(stage(18, (4.99, 5.01)[sim.tick % 2])))
    sides = np.array([stage.back(point)[1] for point in watch.track(agent)]) - 5
    assert sides.min() > -0.02 or sides.max() < 0.02
    assert math.dist(agent.position, stage(18, 5)) < 0.02


def test_starved_search_completes_with_the_unsliced_route(stage):
    sim = stage.sim(BLOCK, search_budget=1)
    agent = sim.spawn(stage(2, 2), speed=0.1)
    for _ in range(200):
        move = agent.go_to(stage(18, 2))
        sim.step()
        assert sim.stats.expanded <= 1
        if move.status == "moving":
            break
    assert sim.tick > 3
    assert agent.route == pytest.approx(stage.path(BLOCK, (2, 2), (18, 2)).points[1:])


def test_stampede_is_served_from_the_focus_outward_within_the_budget():
    level = Level(100, 100)
    for x, y in itertools.product(range(5, 100, 10), repeat=2):
        level.add_wall(square(x, y, 2))
    sim = Simulation(level, search_budget=500)
    crowd = sim.spawn_many(sim.random_points(200), speed=0.01)
    sim.focus = crowd[0]
    distances = np.linalg.norm(crowd.positions - sim.focus.position, axis=1)
    crowd.go_to(sim.random_points(200))
    waited = np.zeros(200)
    while sim.tick == 0 or sim.stats.queued:
        sim.step()
        waited += crowd.statuses == "waiting"
        assert sim.stats.expanded <= sim.stats.work <= 500
        assert sim.tick < 600
    searched = waited[np.argsort(distances)]
    assert waited.max() > 10
    assert (np.diff(searched[searched > 0]) >= 0).all()
    assert set(crowd.statuses) == {"moving"}


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_short_trip_costs_the_same_on_a_large_level(graph):
    work = []
    for side in (20, 500):
        level = Level(side, side)
        level.add_wall(box(3, 1, 4, 3))
        sim = Simulation(level, graph=graph, cell=0.25)
        move = sim.spawn((2, 2)).go_to((5, 2))
        sim.step()
        assert move.status == "moving"
        work.append(sim.stats.work)
    assert 0 < max(work) <= 2 * min(work)


def test_start_in_a_margin_steps_out(stage):
    sim = stage.sim([(8, 3, 12, 7)])
    _, move = stage.walker(sim, (7.8, 5))
    assert Watch(sim).finish(12, move) == ["arrived"]
    path = stage.path([(8, 3, 12, 7)], (7.8, 5))
    assert path.points[:2] == pytest.approx(np.array([stage(7.8, 5), stage(7.7, 5)]))


def test_spawning_in_a_wall_names_it():
    level = Level(20, 10)
    level.add_wall(box(8, 3, 12, 7))
    sim = Simulation(level)
    with pytest.raises(FootfallError, match=r"\(10, 5\).*wall 0.*\(8, 3\) to \(12, 7\)"):
        sim.spawn((10, 5))
    assert sim.agents == []


def test_waypoints_are_joined_where_the_body_fits(stage):
    level = stage.level(TWO)
    for point in [(8, 2), (12, 2), (8, 8), (12, 8)]:
        level.add_waypoint(stage(*point))
    for radius, y in ((0.3, 2), (0.7, 8)):
        path = Pathfinder(level, "waypoints", radius).find(stage(8, 4), stage(12, 4), smooth=False)
        assert path.points[1:-1] == pytest.approx(np.array([stage(8, y), stage(12, y)]))


def test_beyond_search_range_it_walks_straight_and_waits(stage):
    sim = stage.sim(BLOCK, search_range=5)
    sim.focus = stage(19, 9)
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    assert Watch(sim).finish(20, move) == ["waiting"]
    assert "focus" in move.reason
    assert agent.position == pytest.approx(stage(7.7, 2), abs=1e-3)
    sim.focus = agent
    assert Watch(sim).finish(20, move) == ["arrived"]


def test_a_far_request_is_not_starved_by_near_ones(stage):
    sim = stage.sim(BLOCK, search_budget=5)
    near = sim.spawn_many([stage(1, y) for y in (1, 2, 3)], speed=0.01)
    sim.focus = near[0]
    _, far = stage.walker(sim, (18, 2), (5, 2), speed=0.01)
    while far.status == "waiting" and sim.time < 10:
        near[near.statuses != "waiting"].go_to(stage(18, 1 + sim.tick % 5))
        sim.step()
    assert far.status == "moving"


@pytest.mark.parametrize("graph", GraphKind)
def test_going_nowhere_has_no_length(graph):
    assert Pathfinder(Level(9, 9), graph).find((2, 2), (2, 2), smooth=False).length == 0
