"""Driving, mass, turning and layers."""

import math

import numpy as np
import pytest
from shapely import box

from footfall.components import Access, Body, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.stage import Watch, square

CORRIDOR = [(0, 0, 40, 4.2), (0, 5.8, 40, 10)]


def moved(agent, start):
    return math.dist(agent.position, start)


def turns(degrees):
    return np.abs((np.diff(degrees) + 180) % 360 - 180)


@pytest.mark.parametrize(("mass", "most"), [(None, 1.0), (math.inf, 0.0)])
@pytest.mark.parametrize("keeps_on", [False, True])
def test_a_horde_does_not_carry_off_its_target(stage, mass, most, keeps_on):
    sim = stage.sim(stage.level(size=(30, 30)), seed=1)
    target = sim.spawn(stage(15, 15), mass=mass)
    horde = sim.spawn_many(sim.random_points(60, stage.shape((1, 1, 10, 29))), speed=1.5)
    horde.go_to(target)
    watch = Watch(sim).run(20, each_tick=lambda: keeps_on and horde.go_to(target))
    assert moved(target, stage(15, 15)) <= most
    assert keeps_on or (horde.statuses == "arrived").all()
    assert watch.worst_overlap < 0.03


def test_a_rat_cannot_drive_an_ogre_down_a_corridor(stage):
    sim = stage.sim(stage.level(CORRIDOR, (40, 10)))
    ogre = sim.spawn(stage(10, 5), radius=0.75, speed=1.5)
    _, move = stage.walker(sim, (8, 5), (38, 5), radius=0.15)
    assert Watch(sim).finish(70, move) == ["blocked"]
    assert moved(ogre, stage(10, 5)) < 1


def test_a_rat_gives_way_to_an_ogre(stage):
    sim = stage.sim(stage.level(CORRIDOR, (40, 10)))
    sim.spawn(stage(10, 5), radius=0.15, speed=1.5)
    _, move = stage.walker(sim, (5, 5), (20, 5), radius=0.75)
    assert Watch(sim).finish(14, move) == ["arrived"]


def test_an_ogre_steps_aside_where_that_lets_a_rat_by(stage):
    sim = stage.sim([(0, 0, 20, 4), (0, 6, 20, 10)])
    ogre = sim.spawn(stage(10, 5), radius=0.75, speed=1.5)
    _, move = stage.walker(sim, (6, 5), (14, 5), radius=0.15)
    assert Watch(sim).finish(10, move) == ["arrived"]
    assert moved(ogre, stage(10, 5)) < 0.3


def test_mass_shares_out_a_push():
    def carried(mass):
        sim = Simulation(Level(20, 10))
        ball, skittle = sim.spawn((5, 5), mass=1), sim.spawn((5.6, 5), mass=mass)
        ball.push((1.3, 0))
        sim.run(2)
        return skittle.position.x - 5.6

    light, even, heavy, fixed = map(carried, (0.1, 1, 10, math.inf))
    assert light > even > heavy > fixed == 0
    assert even == pytest.approx(0.19, abs=0.02)  # half of what the push would carry one body


def test_infinite_mass_walks_but_is_never_displaced(stage):
    sim = stage.sim(seed=2)
    giant, move = stage.walker(sim, mass=math.inf, avoids=False)
    crowd = sim.spawn_many(sim.random_points(40, stage.shape((8, 2, 18, 8))))
    crowd.go_to(stage(1, 5))
    giant.push((0, 5))
    watch = Watch(sim)
    assert watch.finish(20, move) == ["arrived"]
    assert max(abs(stage.back(at)[1] - 5) for at in watch.track(giant)) < 1e-6
    assert watch.worst_overlap < 0.03


@pytest.mark.parametrize("options", [{"mass": math.inf}, {"avoids": False}, {"turn_rate": 90}])
def test_two_of_a_kind_get_past_each_other(stage, options):
    sim = stage.sim()
    moves = [
        stage.walker(sim, *ends, **options)[1] for ends in (((2, 5), (18, 5)), ((18, 5), (2, 5)))
    ]
    watch = Watch(sim)
    assert watch.finish(20, *moves) == ["arrived"] * 2
    assert watch.worst_overlap < 0.02


def test_one_that_does_not_avoid_leaves_the_steering_to_others(stage):
    sim = stage.sim()
    _, polite = stage.walker(sim, (18, 5), (2, 5))
    rude, move = stage.walker(sim, avoids=False)
    watch = Watch(sim)
    assert watch.finish(12, move, polite) == ["arrived"] * 2
    assert max(abs(stage.back(at)[1] - 5) for at in watch.track(rude)) < 0.01


def test_one_that_does_not_avoid_still_gets_round_one_that_will_not_move(stage):
    sim = stage.sim()
    sim.spawn(stage(10, 5), mass=math.inf)
    _, move = stage.walker(sim, avoids=False)
    assert Watch(sim).finish(16, move) == ["arrived"]


def test_a_player_slides_along_a_wall_and_rests_in_a_corner(stage):
    sim = stage.sim([(0, 6, 20, 7), (12, 0, 13, 6)])
    hero = sim.spawn(stage(5, 5), speed=1.5)
    hero.drive(stage(1, 1))
    watch = Watch(sim).run(3)
    assert stage.back(hero.velocity) == pytest.approx((1, 0), abs=1e-6)
    watch.run(6)
    assert stage.back(hero.position) == pytest.approx((11.7, 5.7), abs=1e-6)
    assert np.ptp(watch.run(1).track(hero)[-20:], axis=0).max() < 1e-9


@pytest.mark.parametrize("aside", [0, 0.1, -0.25])
@pytest.mark.parametrize("slant", [0, 0.3])
def test_a_player_does_not_snag_on_a_narrow_door(stage, aside, slant):
    sim = stage.sim([(10, 0, 10.5, 4.67), (10, 5.33, 10.5, 10)])
    hero = sim.spawn(stage(9, 5 + aside - slant * 0.7), speed=1.5)
    hero.drive(stage(1.5, 1.5 * slant))
    Watch(sim).run(2.5)
    assert stage.back(hero.position)[0] > 11


def test_driving_lasts_until_the_next_order_and_is_capped():
    sim = Simulation(Level(40, 10))
    hero = sim.spawn((2, 5), speed=1.5)
    move = hero.go_to((2, 9))
    hero.drive((100, 0))
    sim.run(2)
    assert (move.status, move.reason) == ("cancelled", "it is being driven")
    assert hero.position == pytest.approx((5, 5))
    hero.position, hero.speed = (10, 5), 3
    sim.run(1)
    assert hero.position == pytest.approx((13, 5))
    hero.stop()
    sim.run(1)
    assert hero.position == pytest.approx((13, 5))
    hero.drive((1, 0))
    hero.go_to((13, 6))
    sim.run(2)
    assert hero.position == pytest.approx((13, 6), abs=1e-3)


def test_a_player_shoves_crates_and_is_not_steered_round_others():
    sim = Simulation(Level(20, 10))
    crate, players = sim.add_obstacle(square(5, 2, 1)), sim.spawn_many([(3, 2), (3, 7)])
    sim.spawn((6, 7.1), speed=0)
    players.drive([(1, 0), (1, 0)])
    sim.run(2.3)
    assert players.positions[1] == pytest.approx((5.3, 7))
    sim.run(3)
    assert crate.position.x > 8
    assert players.positions[1, 0] > 7


@pytest.mark.parametrize("goal", [(4, 5), (9.5, 5.2), (10, 5.4)])
@pytest.mark.parametrize("acceleration", [None, 1])
def test_a_tank_turns_before_it_drives_and_does_not_orbit(stage, goal, acceleration):
    sim = stage.sim()
    facing = math.degrees(math.atan2(*stage(1, 0)[::-1]))
    tank, move = stage.walker(
        sim, (10, 5), goal, turn_rate=90, facing=facing, acceleration=acceleration
    )
    facings = []
    watch = Watch(sim).run(0.6, each_tick=lambda: facings.append(tank.facing))
    assert tank.distance_walked == 0
    assert watch.finish(9, move, each_tick=lambda: facings.append(tank.facing)) == ["arrived"]
    assert turns(facings).max() <= 90 / sim.tick_rate + 1e-9
    assert tank.distance_walked < math.dist((10, 5), goal) + 0.05


def test_a_slow_turn_is_not_taken_for_being_stuck():
    sim = Simulation(Level(20, 10), tick_rate=10)
    move = sim.spawn((10, 5), turn_rate=5).go_to((5, 5))
    assert Watch(sim).finish(45, move) == ["arrived"]


def test_a_column_of_tanks_gets_through_a_gap(stage):
    sim = stage.sim([(10, 0, 11, 4.2), (10, 5.8, 11, 10)], seed=3)
    starts = sim.random_points(10, stage.shape((1, 1, 8, 9)), radius=0.5)
    tanks = sim.spawn_many(starts, radius=0.5, turn_rate=60)
    facings = []
    moves = tanks.go_to(stage.shape((15, 1, 19, 9)))
    statuses = Watch(sim).finish(60, *moves, each_tick=lambda: facings.append(tanks.facings))
    assert statuses == ["arrived"] * 10
    assert turns(np.array(facings).T).max() <= 60 / sim.tick_rate + 1e-9


def test_a_turret_and_its_cone_turn_at_their_rate():
    sim = Simulation(Level(20, 10))
    turret, foe = sim.spawn((10, 5), Vision(fov=60), speed=0, turn_rate=90), sim.spawn((5, 5.01))
    turret.look_at(foe)
    sim.run(1)
    assert turret.facing == pytest.approx(90)
    assert not turret.can_see(foe)
    sim.run(1.1)
    assert turret.can_see(foe)


def test_a_tank_that_searches_looks_round_at_its_rate():
    sim = Simulation(Level(20, 10))
    tank, facings = sim.spawn((10, 5), turn_rate=90), []

    async def look(me):
        await me.search((10, 5))

    tank.start(look)
    Watch(sim).run(5, each_tick=lambda: facings.append(tank.facing))
    assert turns(facings).sum() > 350
    assert turns(facings).max() <= 1.5 + 1e-9


def test_layers_pass_through_each_other_but_see_each_other(stage):
    sim, touches = stage.sim([(0, 0, 20, 4.6), (0, 5.4, 20, 10)]), []
    sim.on("touched", touches.append)
    statue, idler = sim.spawn(stage(8, 5), speed=0), sim.spawn(stage(12, 5))
    ghost = sim.spawn(stage(2, 5), Vision(range=30), speed=1.5, layer=1)
    move = ghost.go_to(stage(18, 5))
    Watch(sim).run(4)
    assert not ghost.touches(statue)
    assert ghost.at(statue)
    assert ghost.can_see(idler)
    assert Watch(sim).finish(6.8, move) == ["arrived"]
    assert (touches, moved(idler, stage(12, 5))) == ([], 0)
    assert ghost.distance_walked == pytest.approx(16, abs=0.01)


def test_a_change_of_layer_takes_effect():
    sim = Simulation(Level(10, 10))
    pair = sim.spawn_many([(5, 5), (5.1, 5)], layer=[0, 1])
    sim.run(0.5)
    assert pair.distances_walked.sum() == 0
    pair[1].layer = 0
    sim.run(0.5)
    assert math.dist(*pair.positions) > 0.59


def test_a_flier_in_a_crate_leaves_it_be():
    sim = Simulation(Level(20, 10))
    crate = sim.add_obstacle(box(5, 0, 6, 10))
    sim.spawn((2, 5), Access(flies=True)).drive((1, 0))
    sim.run(6)
    assert (crate.position, sim.agents[0].position) == ((5.5, 5), pytest.approx((8, 5)))


def test_the_options_are_fields_and_attributes():
    sim = Simulation(Level(10, 10))
    crowd = sim.spawn_many([(1, 1), (2, 2)], mass=[1, math.inf], turn_rate=30, avoids=[True, False])
    one = crowd[1]
    assert (one.mass, one.turn_rate, one.layer, one.avoids) == (math.inf, 30, 0, False)
    with sim.columns(Body) as (body,):
        body.layer += 2
    one.mass = one.turn_rate = None
    assert (crowd.masses.tolist(), crowd.layers.tolist()) == ([1, 0], [2, 2])
    assert (one.mass, one.turn_rate) == (None, None)
    for bad in (
        {"mass": 0},
        {"mass": math.nan},
        {"turn_rate": -1},
        {"layer": 0.5},
        {"avoids": "no"},
    ):
        with pytest.raises(FootfallError, match=next(iter(bad))):
            sim.spawn((5, 5), **bad)
