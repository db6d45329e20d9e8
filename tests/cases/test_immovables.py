"""Resting bodies of infinite mass, and bodies that are pinned inside crates."""

import math
from itertools import combinations

import numpy as np
import pytest
import shapely

from footfall.components import Pedestrian
from tests.stage import NECK, TWO, Watch, square


def park(stage, sim, count, radius=0.3, gap=0.1, x=10):
    ys = 5 + (np.arange(count) - (count - 1) / 2) * (2 * radius + gap)
    return sim.spawn_many([stage(x, y) for y in ys], radius=radius, mass=math.inf)


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize(("count", "radius"), [(2, 0.3), (2, 1.9), (10, 0.3)])
def test_a_walker_goes_round_parked_tanks(stage, graph, count, radius):
    sim = stage.sim(graph=graph, tick_rate=20)
    before = (tanks := park(stage, sim, count, radius)).positions
    _, move = stage.walker(sim)
    assert Watch(sim).finish(15, move) == ["arrived"]
    assert np.array_equal(tanks.positions, before)


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("radius", [0.3, 1, 1.9])
def test_a_walker_backs_out_from_between_two(stage, graph, radius):
    sim = stage.sim(graph=graph, tick_rate=20)
    park(stage, sim, 2, radius)
    wedged = 10 - math.sqrt((radius + 0.3) ** 2 - (radius + 0.05) ** 2)
    _, move = stage.walker(sim, (wedged, 5))
    assert Watch(sim).finish(13, move) == ["arrived"]


def test_tanks_that_park_in_its_way_are_gone_round_and_can_leave_again(stage):
    sim = stage.sim(tick_rate=20)
    tanks = park(stage, sim, 6, x=13)
    tanks.go_to(park_at := tanks.positions + np.subtract(stage(10, 0), stage(13, 0)))
    person = sim.spawn(stage(2, 5), Pedestrian(), speed=1.4)
    watch = Watch(sim)
    assert watch.finish(16, person.go_to(stage(18, 5))) == ["arrived"]
    assert tanks.positions == pytest.approx(park_at, abs=0.01)
    moves = tanks.go_to(tanks.positions + np.subtract(stage(4, 0), stage(10, 0)))
    assert watch.finish(5, *moves) == ["arrived"] * 6
    walked = person.distance_walked
    assert watch.finish(12, person.go_to(stage(6, 5))) == ["arrived"]
    assert person.distance_walked - walked < 12.1


def test_a_body_that_is_given_infinite_mass_blocks_a_door_until_it_loses_it(stage):
    sim = stage.sim(TWO)
    guard, finder = sim.spawn(stage(10, 2)), sim.pathfinder()
    sim.step()
    lengths = []
    for mass in (math.inf, None):
        guard.mass = mass
        lengths.append(finder.find(stage(2, 2), stage(18, 2)).length)
        sim.step()
    assert lengths[0] > 18 > lengths[1]


def test_one_in_the_only_way_blocks_it(stage):
    sim = stage.sim(NECK, tick_rate=20)
    park(stage, sim, 1)
    _, move = stage.walker(sim)
    assert Watch(sim).finish(20, move) == ["blocked"]
    assert "will not move" in move.reason


def test_tanks_gather_at_one_point_alike_after_a_restore(stage):
    sim = stage.sim(tick_rate=20)
    moves = park(stage, sim, 12, x=3).go_to(stage(9, 5))
    sim.run(5)
    snapshot = sim.snapshot()
    assert Watch(sim).finish(20, *moves) == ["arrived"] * 12
    expected, ticks = sim.state_hash(), sim.tick - 100
    sim.restore(snapshot)
    sim.step(ticks)
    assert sim.state_hash() == expected


@pytest.mark.parametrize(("count", "gap"), [(2, -0.6), (2, -0.2), (2, -0.005), (5, -0.4)])
def test_tanks_that_are_spawned_overlapping_come_apart(stage, count, gap):
    sim = stage.sim()
    tanks = park(stage, sim, count, gap=gap)
    sim.run(2)
    assert min(math.dist(*pair) for pair in combinations(tanks.positions, 2)) > 0.589
    assert not tanks.velocities.any()


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_going_to_a_parked_tank_does_not_search_the_whole_level(stage, graph):
    sim = stage.sim(stage.level(size=(40, 40)), graph=graph, tick_rate=20)
    tank = park(stage, sim, 5)[2]
    path = sim.pathfinder().find(stage(10, 12), tank)
    assert (path.status, path.expanded < 2000) == ("found", True)
    assert Watch(sim).finish(7, sim.spawn(stage(10, 12)).go_to(tank)) == ["arrived"]


def test_a_tank_does_not_pin_someone_in_a_doorway_for_good(stage):
    sim = stage.sim([(10, 0, 10.2, 4.5), (10, 5.5, 10.2, 10)], tick_rate=20)
    sim.spawn(stage(9.4, 4.55), mass=math.inf)
    sim.spawn(stage(9.55, 5.3), radius=0.45)  # too wide to be pushed through
    _, move = stage.walker(sim, (7, 5.8), mass=math.inf, radius=0.25)
    assert Watch(sim).finish(40, move) == ["arrived"]


def test_one_who_is_put_inside_a_tank_in_a_dead_end_gets_out(stage):
    sim = stage.sim([(0, 0, 3, 4.68), (0, 5.32, 3, 10)])
    tank, agent = sim.spawn(stage(0.4, 5), mass=math.inf), sim.spawn(stage(0.3, 5))
    Watch(sim).run(1)
    assert tank.position == pytest.approx(stage(0.4, 5))
    assert math.dist(tank.position, agent.position) > 0.59


def depth_in(crate, agent):
    return agent.radius - crate.shape.distance(shapely.Point(agent.position))


@pytest.mark.parametrize("gap", [0, 0.1, 0.28])
@pytest.mark.parametrize("width", [0.8, 0.98, 3])
def test_a_door_that_shuts_on_a_body_does_not_put_it_in_a_crate(stage, gap, width):
    level = stage.level([(9.5, 0, 10.5, 4.5), (9.5, 5.5, 10.5, 10)])
    level.add_door("gate", stage.shape((9.5, 4.5, 10.5, 5.5)))
    sim, near = stage.sim(level), 10.5 + gap + 1e-3
    crate = sim.add_obstacle(stage.shape((near, 5 - width / 2, near + 1, 5 + width / 2)))
    agent = sim.spawn(stage(near - 0.3, 5))
    sim.step()
    sim.door("gate").close()
    Watch(sim).run(0.1)
    assert depth_in(crate, agent) < 1e-3
    assert level.doors["gate"].shape.distance(shapely.Point(agent.position)) > 0.299


@pytest.mark.parametrize("x", [0.3, 0.5])
def test_a_crate_that_is_dropped_on_a_body_by_a_wall_does_not_pin_it(stage, x):
    sim = stage.sim()
    agent = sim.spawn(stage(0.3, 5))
    sim.step()
    crate = sim.add_obstacle(stage.shape(square(x + 0.71, 5, 2)))
    Watch(sim).run(1)
    assert depth_in(crate, agent) < 1e-3
