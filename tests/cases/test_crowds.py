"""Agents get past each other, or say why not."""

import itertools
import math

import numpy as np
import pytest
import shapely

from tests.stage import NECK, Watch

THIRTY = list(itertools.product(range(1, 6), np.arange(2.5, 8)))


@pytest.mark.parametrize("radii", [(0.3, 0.3), (0.3, 1.0), (1.0, 1.0)])
def test_head_on(stage, radii):
    sim = stage.sim()
    _, east = stage.walker(sim, radius=radii[0])
    _, west = stage.walker(sim, (18, 5), (2, 5), radius=radii[1])
    watch = Watch(sim)
    assert watch.finish(15, east, west) == ["arrived"] * 2
    assert watch.worst_overlap < 0.02


def test_ring(stage):
    sim = stage.sim()
    ring = [(4 * math.cos(n * math.pi / 4), 4 * math.sin(n * math.pi / 4)) for n in range(8)]
    moves = [stage.walker(sim, (10 + x, 5 + y), (10 - x, 5 - y))[1] for x, y in ring]
    watch = Watch(sim)
    assert watch.finish(20, *moves) == ["arrived"] * 8
    assert watch.worst_overlap < 0.02


@pytest.mark.parametrize("acceleration", [None, 3])
def test_single_file(stage, acceleration):
    sim = stage.sim(NECK)
    _, east = stage.walker(sim, acceleration=acceleration)
    _, west = stage.walker(sim, (18, 5), (2, 5), acceleration=acceleration)
    watch = Watch(sim)
    assert watch.finish(45, east, west) == ["arrived"] * 2
    assert watch.worst_overlap < 0.02


def test_queues_on_both_sides(stage):
    sim = stage.sim(NECK)
    moves = []
    for x, y in itertools.product((2, 3.5, 5), (2, 4, 6, 8)):
        moves.append(stage.walker(sim, (x, y), (20 - x, y + 0.9))[1])
        moves.append(stage.walker(sim, (20 - x, y), (x, y + 0.9))[1])
    watch = Watch(sim)
    assert set(watch.finish(120, *moves)) == {"arrived"}
    assert watch.worst_overlap < 0.05


def test_bottleneck(stage):
    sim = stage.sim(NECK)
    crowd = sim.spawn_many([stage(*point) for point in THIRTY], speed=1.5)
    crowd.go_to(stage(18, 5))

    def remove_leavers():
        sim.remove(crowd[np.array([stage.back(point)[0] > 16 for point in crowd.positions])])

    watch = Watch(sim).run(90, until=lambda: not crowd, each_tick=remove_leavers)
    assert len(crowd) == 0
    assert watch.worst_overlap < 0.05


def test_gathering(stage):
    sim = stage.sim()
    crowd = sim.spawn_many([stage(*point) for point in THIRTY], speed=1.5)
    moves = crowd.go_to(stage(15, 5))
    watch = Watch(sim).run(30)
    assert {move.status for move in moves} == {"arrived"}
    assert np.linalg.norm(crowd.positions - stage(15, 5), axis=1).max() < 3
    assert np.abs(crowd.velocities).max() < 1e-3
    assert watch.worst_overlap < 0.02


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_statues_count_as_obstacles(stage, graph):
    sim = stage.sim([(9.5, 0, 10.5, 0.9), (9.5, 3.1, 10.5, 7), (9.5, 9, 10.5, 10)], graph=graph)
    spots = np.array([stage(10, y) for y in (1.3, 2, 2.7)])
    immovables = sim.spawn_many(spots, speed=0)
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    watch = Watch(sim)
    assert watch.finish(35, move) == ["arrived"]
    assert max(stage.back(point)[1] for point in watch.track(agent)) > 7
    assert (immovables.positions == spots).all()


@pytest.mark.parametrize("acceleration", [None, 4])
def test_stopping(stage, acceleration):
    sim = stage.sim()
    agent, move = stage.walker(sim, speed=4, acceleration=acceleration)
    watch = Watch(sim)
    assert watch.finish(6, move) == ["arrived"]
    rest = agent.position
    watch.run(10)
    track = np.array([stage.back(point) for point in watch.track(agent)])
    assert track[:, 0].max() <= 18.02
    assert agent.distance_walked < 16.03
    assert math.dist(agent.position, rest) < 1e-3
    if acceleration:
        assert np.abs(np.diff(track[:, 0], 2)).max() * sim.tick_rate**2 <= acceleration * 1.01


def test_idle_agents_make_way(stage):
    sim = stage.sim(NECK)
    sim.spawn_many([stage(x, 5) for x in (8, 10, 12, 18)])
    agent, move = stage.walker(sim)
    assert Watch(sim).finish(25, move) == ["arrived"]
    assert agent.position == pytest.approx(stage(18, 5), abs=0.01)


def test_agents_spawned_on_one_spot_spread_out(stage):
    sim = stage.sim()
    crowd = sim.spawn_many([stage(0.5, 0.5)] * 40)
    Watch(sim).run(5)
    assert Watch(sim).run(1).worst_overlap < 0.02
    assert np.abs(crowd.velocities).max() < 0.01


def test_a_statue_in_the_only_way_ends_the_move_as_blocked(stage):
    sim = stage.sim(NECK)
    sim.spawn(stage(10, 5), speed=0)
    _, move = stage.walker(sim)
    assert Watch(sim).finish(25, move) == ["blocked"]
    assert move.reason


def test_one_in_a_dead_end_is_let_out(stage):
    sim = stage.sim([(10, 0, 20, 4.5), (10, 5.5, 20, 10)])
    _, inward = stage.walker(sim, (8, 5), (19.6, 5))
    _, outward = stage.walker(sim, (19, 5), (2, 2))
    assert Watch(sim).finish(45, inward, outward) == ["arrived"] * 2


def test_where_nobody_can_pass_every_move_still_ends(stage):
    sim = stage.sim([(0, 0, 20, 4.5), (0, 5.5, 20, 10)], tick_rate=20)
    _, east = stage.walker(sim, (5, 5), (19.6, 5))
    _, west = stage.walker(sim, (15, 5), (0.4, 5))
    assert set(Watch(sim).finish(400, east, west)) <= {"blocked"}


def test_a_shove_is_stopped_by_walls(stage):
    sim = stage.sim([(10, 0, 10.01, 10)])
    agent = sim.spawn(stage(5, 5))
    agent.push(stage(5000, 0))
    Watch(sim).run(4)
    assert agent.position == pytest.approx(stage(9.7, 5), abs=1e-3)


@pytest.mark.parametrize("speed", [3, 6, 20])
def test_a_fast_crowd_at_a_low_tick_rate_stays_apart(stage, speed):
    sim = stage.sim(tick_rate=10)
    crowd = sim.spawn_many([stage(*point) for point in THIRTY], speed=speed)
    watch = Watch(sim)
    assert set(watch.finish(30, *crowd.go_to(stage(15, 5)))) == {"arrived"}
    assert np.linalg.norm(crowd.positions - stage(15, 5), axis=1).max() < 3
    assert watch.worst_overlap < 0.02


def test_one_that_made_way_goes_back_to_its_place(stage):
    sim = stage.sim(NECK)
    sentry, _ = stage.walker(sim, (7.5, 5), (8, 5))
    _, move = stage.walker(sim)
    watch = Watch(sim).run(30)
    assert (move.status, sentry.distance_walked > 8) == ("arrived", True)
    assert math.dist(watch.track(sentry)[-1], stage(8, 5)) < 0.01


@pytest.mark.parametrize("in_the_way", ["statue", "crate", "each other"])
def test_a_link_lands_agents_on_free_ground(stage, in_the_way):
    level = stage.level([(10, 0, 11, 10)])
    level.add_link(stage(7, 5), stage(15, 5), cost=0, one_way=True)
    sim = stage.sim(level)
    crate = sim.add_obstacle(
        stage.shape((14.5, 4.5, 15.5, 5.5) if in_the_way == "crate" else (1, 9, 2, 9.9))
    )
    sim.spawn(stage(15, 5) if in_the_way == "statue" else stage(19, 9), speed=0)
    crowd = sim.spawn_many([stage(*point) for point in THIRTY[:12]])
    moves = crowd.go_to(stage(15, 5) if in_the_way == "each other" else stage(18, 5))

    def nobody_is_in_the_crate():
        assert not shapely.contains_xy(crate.shape, *crowd.positions.T).any()

    watch = Watch(sim)
    assert set(watch.finish(40, *moves, each_tick=nobody_is_in_the_crate)) == {"arrived"}
    assert watch.worst_overlap < 0.02
