"""Lights, the ambient light, and seeing in the dark."""

import math

import numpy as np
import pytest
import shapely

from footfall.components import Light, Velocity, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.game.sight.oracle import Clutter
from tests.stage import BLOCK


def night(stage, walls=(), ambient=0.0):
    sim = stage.sim(walls)
    sim.ambient = ambient
    return sim


@pytest.mark.parametrize("seed", range(3))
def test_light_and_vision_agree_with_shapely(seed):
    ground = Clutter(seed)
    verdicts = ground.judge_light(1500) + ground.judge_vision(50)
    assert verdicts.keys() == {"dark", "lit", "seen", "unseen"}


def test_light_fades_to_the_ambient_at_its_range(stage):
    sim = stage.sim()
    sim.place(stage(5, 5), Light(range=6))
    assert (sim.ambient, sim.light_at(stage(19, 5))) == (1, 1)
    sim.ambient = 0.1
    levels = sim.light_at([stage(x, 5) for x in (5, 8, 10, 11.001, 19)])
    assert levels[:3] == pytest.approx([1, 0.85, 0.1 + 11 / 36])
    assert levels[3:].tolist() == [0.1, 0.1]
    assert type(sim.light_at(stage(8, 5))) is float
    assert sim.light_at([]).shape == (0,)


def test_light_follows_every_change_with_no_tick_between(stage):
    sim, spot = night(stage), stage(8, 5)
    lamp = sim.place(stage(5, 5), Light())
    door = sim.add_door("door", stage.shape((6, 3, 6.2, 7)), open=False)
    assert sim.light_at(spot) == 0
    door.open()
    assert sim.light_at(spot) == pytest.approx(0.75)
    crate = sim.add_obstacle(stage.shape((6.5, 4.5, 7, 5.5)))
    assert sim.light_at(spot) == 0
    sim.remove(crate)
    sim.add_wall(stage.shape((6.5, 4.5, 7, 5.5)), see_through=True)
    lamp.component(Light).range = 4
    assert sim.light_at(spot) == pytest.approx(7 / 16)
    sim.remove(lamp)
    assert sim.light_at(spot) == 0


def test_a_light_goes_with_whoever_has_it_or_carries_it(stage):
    sim = night(stage)
    bearer, carrier = sim.spawn(stage(2, 2), Light(1)), sim.spawn(stage(2, 8))
    carrier.carry(sim.place(stage(2, 8), Light(1)))
    spark = sim.place(stage(2, 5), Light(1), Velocity(*stage(3, 0)))
    sim.run(1)
    bearer.position, carrier.position = stage(15, 2), stage(15, 8)
    assert sim.light_at([bearer.position, carrier.position, spark.position]).tolist() == [1] * 3
    assert sim.light_at([stage(2, y) for y in (2, 5, 8)]).tolist() == [0] * 3


@pytest.mark.parametrize("add", ["add_wall", "add_obstacle"])
@pytest.mark.parametrize(
    ("at", "is_lit"),
    [((8, 4), [1, 0, 0, 0]), ((8, 6), [1, 1, 0, 0]), ((8.5, 4), [0] * 4), ((9, 4), [0, 0, 1, 0])],
)
def test_a_light_on_a_face_shines_only_outward_and_one_within_not_at_all(stage, add, at, is_lit):
    sim = night(stage)
    getattr(sim, add)(stage.shape((8, 2, 9, 6)))
    sim.place(stage(*at), Light(9))
    spots = [stage(6, 4), stage(8.5, 7), stage(11, 4), stage(8.5, 3)]
    assert (sim.light_at(spots) > 0).tolist() == is_lit


def test_one_who_steps_into_the_light_is_spotted_there(stage):
    sim = night(stage, ambient=0.1)
    guard, owl = (
        sim.spawn(stage(1, 5), Vision(20, dark_range=2)),
        sim.spawn(stage(1, 7), Vision(20)),
    )
    thief, lamp, told = sim.spawn(stage(15, 0.5)), sim.place(stage(15, 5), Light(3)), []
    for kind in ("spotted", "lost"):
        sim.on(kind, lambda it: told.append(it) if (it.agent, it.other) == (guard, thief) else 0)
    thief.go_to(stage(15, 9.5))
    sim.run(8)
    lit_within = 3 * math.sqrt(0.6)
    assert [math.dist(it.position, lamp.position) for it in told] == pytest.approx(
        [lit_within] * 2, abs=0.1
    )
    assert (guard.can_see(thief), owl.can_see(thief)) == (False, True)
    sim.ambient = 0.5
    sim.step()
    assert guard.can_see(thief)


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({"dark_range": 0}, [0, 0, 1]),
        ({"dark_range": 2}, [1, 0, 1]),
        ({"dark_range": 2, "bodies": True}, [1, 1, 1]),
        ({"dark_range": 1.8, "bodies": True}, [1, 0, 1]),
        ({"dark_range": 2, "capacity": 1}, [1, 0, 1]),
        ({"dark_range": None}, [1, 1, 1]),
    ],
)
def test_how_far_it_sees_in_the_dark(stage, options, seen):
    sim = night(stage, BLOCK)
    guard = sim.spawn(stage(3, 5), Vision(12, **options))
    others = [sim.spawn(stage(3, 4)), sim.spawn(stage(3, 7.2)), sim.spawn(stage(7, 5), Light(1))]
    walled_off = sim.spawn(stage(13, 5), Light(1))
    sim.step()
    assert [guard.can_see(each) for each in (*others, walled_off)] == [*seen, 0]


def test_light_is_state(tmp_path):
    sim = Simulation(Level(20, 10))
    sim.spawn_many(sim.random_points(30), Vision(dark_range=1), Light(1.5)).go_to((10, 5))
    sim.place((3, 3), Light(5))
    by_day, before = sim.snapshot(), sim.state_hash()
    sim.ambient = 0.2
    assert sim.state_hash() != before
    sim.run(0.5)
    sim.save(tmp_path / "night.save")
    runs = sim, sim.copy(), Simulation.load(tmp_path / "night.save")
    sim.light_at((3, 4))
    for each in runs:
        each.run(0.5)
    assert len({(each.state_hash(), each.ambient, each.light_at((3, 7.5))) for each in runs}) == 1
    sim.restore(by_day)
    assert (sim.ambient, sim.state_hash()) == (1, before)


def test_threads_make_no_difference_to_a_night():
    hashes = set()
    for threads in (1, 3):
        sim = Simulation(Level(40, 40), threads=threads)
        sim.add_wall(shapely.box(10, 10, 30, 11))
        sim.ambient, crowd = (
            0,
            sim.spawn_many(sim.random_points(400), Vision(dark_range=1, rate=60)),
        )
        crowd[::20].add(Light(4))
        crowd.go_to((20, 20))
        sim.step(5)
        hashes.add(sim.state_hash())
    assert len(hashes) == 1


@pytest.mark.parametrize("value", [-0.1, math.nan, "dim", None, np.ones(2) * 2e9])
def test_bad_light_is_refused(value):
    sim = Simulation(Level(5, 5))
    with pytest.raises(FootfallError, match="ambient"):
        sim.ambient = value
    with pytest.raises(FootfallError, match="range"):
        Light(value)
    with pytest.raises(FootfallError, match="points"):
        sim.light_at(value)
    assert sim.ambient == 1
