"""Doors that open for those who may pass, and shut behind them."""

from itertools import groupby

import numpy as np
import pytest
import shapely

from footfall.components import Access
from footfall.game import Level, Simulation
from tests.game.building.test_walls import twins

DOOR = 30, 4, 30.2, 6


def hall(stage, tick_rate=None, **options):
    level = stage.level([(30, 0, 30.2, 4), (30, 6, 30.2, 10)], size=(60, 10))
    level.add_door("d", stage.shape(DOOR), **{"open": False, "automatic": True, **options})
    sim = stage.sim(level, tick_rate=tick_rate or stage.tick_rate)
    return sim, sim.door("d")


def states_over(sim, door, seconds):
    """How it stands, with each state once for as long as it lasts."""
    states = [door.is_open]
    for _ in range(round(seconds * sim.tick_rate)):
        sim.step()
        states.append(door.is_open)
    return [state for state, _ in groupby(states)]


@pytest.mark.parametrize(("speed", "tick_rate"), [(0.5, 30), (1.4, 60), (1.4, 1), (8, 2), (40, 20)])
def test_a_walker_finds_it_open_and_it_shuts_once(stage, speed, tick_rate):
    sim, door = hall(stage, tick_rate)
    run_up = max(2.5, 3 * speed / tick_rate)
    walker = sim.spawn(stage(30 - run_up, 2.5), speed=speed)
    move, states, crossings = walker.go_to(stage(30 + run_up, 5)), [False], 0
    while not move.done:
        start = walker.position
        sim.step()
        states.append(door.is_open)
        if shapely.LineString([start, walker.position]).dwithin(door.shape, walker.radius):
            assert states[-2:] == [True, True]
            crossings += 1
    states += states_over(sim, door, 3)
    assert (move.status, crossings > 0) == ("arrived", True)
    assert [state for state, _ in groupby(states)] == [False, True, False]


def test_it_opens_only_for_its_key_and_lets_nobody_else_in_behind(stage):
    sim, door = hall(stage, key="colony")
    stranger = sim.spawn(stage(29.6, 4.4))
    assert states_over(sim, door, 1) == [False]
    assert sim.raycast(stage(28, 5.5), stage(32, 5.5)).thing == door
    member = sim.spawn(stage(29.5, 5.5), Access(keys="colony"))
    assert states_over(sim, door, 2) == [False, True]
    assert sim.raycast(stage(28, 5.5), stage(32, 5.5), agents=False) is None
    stranger.go_to(stage(33, 5))
    sim.run(1)
    assert stranger.move.status == "unreachable"
    member.component(Access).keys = ()
    assert states_over(sim, door, 2) == [True, False]


def test_a_one_way_door_stays_shut_for_those_on_its_far_side(stage):
    sim, door = hall(stage, one_way=stage(1, 0))
    sim.spawn(stage(30.7, 5.6))
    assert states_over(sim, door, 1) == [False]
    sim.spawn(stage(27, 4.5)).go_to(stage(30.7, 4.5))
    assert states_over(sim, door, 4) == [False, True, False]


def test_one_who_sways_at_the_limit_does_not_make_it_flap(stage):
    sim, door = hall(stage)
    body, states = sim.spawn(stage(25, 5)), []
    for gap in [0.55, 0.48] * 4:
        body.position = stage(30 - body.radius - gap, 5)
        states += states_over(sim, door, 0.7)
    assert [state for state, _ in groupby(states)] == [False, True]


def test_working_it_by_hand_lasts_until_the_next_tick(stage):
    sim, door = hall(stage, open=True)
    assert states_over(sim, door, 0.1) == [True, False]
    door.open()
    assert states_over(sim, door, 0.1) == [True, False]
    body = sim.spawn(stage(30.1, 5))
    sim.step()
    door.close()
    assert states_over(sim, door, 1) == [False, True]
    assert stage.back(body.position) == pytest.approx((30.1, 5))


def test_many_doors_of_any_shape_agree_with_shapely_as_they_come_and_go(tmp_path):
    rng, sim, doors = np.random.default_rng(3), Simulation(Level(40, 40), tick_rate=4), []
    crowd = sim.spawn_many(sim.random_points(120), radius=rng.uniform(0.05, 0.3, 120))
    for turn in range(3):
        for number, corner in enumerate(rng.uniform(-2, 40, (25, 2))):
            shape = shapely.MultiPoint(corner + rng.uniform(0, 5, (4, 2))).convex_hull
            shape = shape.buffer(0.5, quad_segs=1) - shape if number % 5 == 0 else shape
            doors.append(sim.add_door(f"{turn} {number}", shape, False, automatic=True))
        sim.remove([doors.pop(0) for _ in range(8)])
        crowd.positions = sim.random_points(120)
        sim.run(1)
        centres = shapely.points(crowd.positions)
        gaps = np.array([(shapely.distance(it.shape, centres) - crowd.radii).min() for it in doors])
        are_open = np.array([door.is_open for door in doors])
        assert are_open[gaps < 0.5].all()
        assert not are_open[gaps > 0.6].any()
        assert 0 < are_open.sum() < len(doors)
    crowd.go_to(sim.random_points(120))
    sim.run(1)
    state, ends = sim.snapshot(), set()
    for each in (*twins(sim, tmp_path), sim, sim):
        each.run(2)
        ends.add(each.state_hash())
        sim.restore(state)
    assert len(ends) == 1
