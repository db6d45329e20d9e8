"""Pedestrians beside everything else, and jams."""

import math

import numpy as np
import pytest
from shapely import box

from footfall.components import Pedestrian
from footfall.game import FootfallError, GraphKind, Level, Simulation, run_scenario
from footfall.systems.navigation.system import NavigationSystem
from tests.cases.test_rules import painted
from tests.people import experiments
from tests.people.trials import Trial
from tests.stage import NECK, Stage, Watch, square


def two_doors():
    return painted(Stage(), [box(10, 0, 10.2, 10) - box(9, 3, 11, 4) - box(9, 6, 11, 7)])


def test_sizes_and_speeds_are_drawn_unless_given():
    sim = Simulation(Level(60, 60))
    drawn = sim.spawn_many(sim.random_points(1000), Pedestrian())
    assert (drawn.speeds.mean(), drawn.speeds.std()) == pytest.approx((1.4, 0.2), abs=0.02)
    assert 0.16 <= drawn.radii.min() < 0.17 < 0.19 < drawn.radii.max() <= 0.2
    given = sim.spawn((1, 1), Pedestrian(), radius=0.3, speed=1.4)
    assert (given.radius, given.speed, sim.spawn((2, 2)).radius) == (0.3, 1.4, 0.3)
    sim.step()
    assert sim._world.get(NavigationSystem).sizes.clearances == [0.23, 0.3]


def test_a_refused_spawn_draws_nothing():
    sim = Simulation(Level(5, 5))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match="outside the level"):
        sim.spawn((9, 9), Pedestrian())
    assert sim.state_hash() == before


def test_a_body_smaller_than_its_class_has_a_route_from_against_a_wall_to_against_one():
    sim = Stage().sim([(0, 3, 15, 7)])
    move = sim.spawn((1, 2.83), Pedestrian(), radius=0.17, speed=5).go_to((1, 7.17))
    assert Watch(sim).finish(10, move) == ["arrived"]


def test_people_mix_with_game_agents_crates_and_each_other_in_a_neck(stage):
    sim = stage.sim(NECK, seed=1)
    sim.add_obstacle(stage.shape(square(15, 5, 0.8)))
    sim.spawn(stage(10, 5))
    east = sim.spawn_many(sim.random_points(10, stage.shape((1, 1, 6, 9))), Pedestrian())
    west = sim.spawn_many(sim.random_points(6, stage.shape((16, 1, 19, 9))))
    west[:3].add(Pedestrian())
    moves = [*east.go_to(stage(18, 2)), *west.go_to(stage.shape((0, 0, 3, 10)))]
    watch = Watch(sim)
    assert watch.finish(150, *moves) == ["arrived"] * 16
    assert watch.worst_overlap < 0.03


@pytest.mark.parametrize("graph", [kind.value for kind in GraphKind])
def test_a_jam_sends_some_to_the_other_door_within_the_budget_and_is_saved(graph, tmp_path):
    sim = Simulation(two_doors(), tick_rate=20, graph=graph, search_budget=3000)
    far_door = sim.add_counter([(10.1, 6), (10.1, 7)])
    sim.spawn_many(sim.random_points(60, box(4, 0, 9, 4.5), 0.2), Pedestrian()).go_to((19, 1))
    Watch(sim).run(6, each_tick=lambda: np.testing.assert_array_less(sim.stats.work, 3001))
    sim.save(tmp_path / "jam.save")
    twin = Simulation.load(tmp_path / "jam.save")
    twin.run(2)
    sim.run(2)
    assert twin.state_hash() == sim.state_hash()
    sim.run(17)
    assert far_door.count >= 8


@pytest.mark.parametrize(("avoid_jams", "kit"), [(False, [Pedestrian()]), (None, [])])
def test_nobody_else_minds_a_jam(avoid_jams, kit):
    sim = Simulation(two_doors(), tick_rate=20, avoid_jams=avoid_jams)
    far_door = sim.add_counter([(10.1, 6), (10.1, 7)])
    sim.spawn_many(sim.random_points(40, box(4, 0, 9, 3.3)), *kit).go_to((19, 1))
    sim.run(25)
    assert far_door.count == 0


def test_a_wider_corridor_has_the_same_speed_at_the_same_density():
    assert experiments.corridor_speed(Trial(), 1.68, 3) == pytest.approx(0.95, abs=0.15)


def test_evacuation_takes_any_level_with_exits():
    level = Level(20, 10)
    level.add_wall(box(14, 5, 20, 10) - box(14.2, 5.2, 20, 10))  # a sealed room
    level.add_marker("EXIT north", (5, 10))
    level.add_marker("Fire_Exit", box(19.95, 1, 21, 2))
    result = run_scenario("evacuation", level=level, agents=40)
    assert result.passed
    assert result.metrics["EXIT north count"] + result.metrics["Fire_Exit count"] == 40
    assert 0.5 < result.metrics["EXIT north flow"] < 4
    with pytest.raises(FootfallError, match="'exit' in their names"):
        run_scenario("evacuation", level=Level(5, 5))


@pytest.mark.parametrize("inset", [0, 0.05])
def test_a_shut_door_nearby_cuts_nobody_off_from_their_own_side(inset):
    level = Level(24, 12)
    level.add_wall(box(12, 0, 12.3, 12) - box(11, 5, 13, 6))
    level.add_door("door", box(12 + inset, 5, 12.3 - inset, 6), open=False)
    level.add_wall(box(16, 0, 18, 7))
    sim = Simulation(level)
    people = sim.spawn_many(sim.random_points(40, box(12.3, 1, 16, 8)), Pedestrian())
    people[0].position, people[0].radius = (13.22, 4.515), 0.16
    people.go_to((23, 5))
    sim.step(5)
    assert set(people.statuses) == {"moving"}


def test_latecomers_to_an_evacuation_are_not_put_in_a_sealed_room():
    level = Level(20, 10)
    level.add_wall(box(10, 0, 10.2, 10))
    level.add_marker("Exit", box(0, 0, 1, 10))
    result = run_scenario("evacuation", level=level, agents=5, latecomers=10)
    assert result.metrics["Exit count"] == 15


@pytest.mark.parametrize("width", [0.5, 0.6, 0.9])
def test_one_who_waits_in_an_aisle_is_not_shoved_along_it(stage, width):
    sim = stage.sim([(4, 0, 16, 5), (4, 5 + width, 16, 10)])
    standing = sim.spawn(start := stage(10, 5 + width / 2), Pedestrian())
    people = sim.spawn_many([stage(x, 5 + width / 2) for x in (5, 6, 7)], Pedestrian())
    moves = people.go_to(stage.shape((18, 0, 20, 10)))
    assert Watch(sim).finish(30, *moves) == ["arrived"] * 3
    assert math.dist(standing.position, start) < 1
    move = standing.go_to(stage(2, 5))
    assert Watch(sim).finish(20, move) == ["arrived"]


def test_two_streams_pass_without_overlapping(stage):
    sim, moves = stage.sim([(8, 0, 12, 4), (8, 6, 12, 10)]), []
    for start, goal in (((3, 2, 7, 8), (17, 0, 20, 10)), ((13, 2, 17, 8), (0, 0, 3, 10))):
        people = sim.spawn_many(sim.random_points(25, stage.shape(start), 0.2), Pedestrian())
        moves += people.go_to(stage.shape(goal))
    watch = Watch(sim)
    assert watch.finish(45, *moves) == ["arrived"] * 50
    assert watch.worst_overlap < 0.03


@pytest.mark.parametrize("tick_rate", [1, 5])
def test_a_long_tick_moves_everyone_by_its_velocity_and_is_saved(tick_rate, tmp_path):
    sim = Simulation(two_doors(), tick_rate=tick_rate)
    sim.spawn_many(sim.random_points(30, box(4, 0, 9, 10), 0.2), Pedestrian()).go_to((19, 1))
    sim.spawn((12, 3.5)), sim.spawn((1, 1)).go_to((19, 9))
    everyone = sim.group()
    for _ in range(6 * tick_rate):
        before = everyone.positions
        sim.step()
        np.testing.assert_allclose(
            everyone.positions - before, everyone.velocities / tick_rate, atol=1e-9
        )
    sim.save(tmp_path / "slow.save")
    twin = Simulation.load(tmp_path / "slow.save")
    twin.run(40)
    sim.run(40)
    assert twin.state_hash() == sim.state_hash()
    assert (everyone.statuses == "arrived").sum() == 31


def test_threads_make_no_difference_to_a_crowd():
    hashes = set()
    for threads in (1, 3):
        sim = Simulation(two_doors(), tick_rate=20, threads=threads)
        for side, goal in ((box(0, 0, 10, 10), (19, 5)), (box(10.2, 0, 20, 10), (1, 5))):
            sim.spawn_many(sim.random_points(310, side, 0.17), Pedestrian()).go_to(goal)
        sim.run(3)
        hashes.add(sim.state_hash())
    assert len(hashes) == 1


def test_a_vanishing_speed_leaves_every_position_a_number():
    sim = Simulation(Level(10, 10))
    people = sim.spawn_many([(1, 1), (1.6, 1)], Pedestrian(), speed=[1e-300, 1.4])
    people.go_to([(9, 1), (0.5, 5)])
    sim.run(1)
    assert np.isfinite(people.positions).all()
