"""Fleeing, following, wandering and chasing, as they would look to someone watching."""

import math

import numpy as np
import pytest
import shapely

from footfall.components import Vision
from tests.stage import BLOCK, Watch

POCKET = [(14, 3, 20, 3.2), (14, 6.8, 20, 7)]


async def keep_fleeing(me, threat, distance=6):
    while True:
        await me.flee(threat, distance=distance)


async def keep_going_to(me, target):
    while True:
        await me.go_to(target)


async def do(me, action, *arguments, **options):
    return await getattr(me, action)(*arguments, **options)


def nearest_it_comes(stage, level, threat_at, fleer_at, *kit, seconds=30, **body):
    sim, gaps = stage.sim(level), []
    threat = sim.spawn(stage(*threat_at), speed=1)
    fleer = sim.spawn(stage(*fleer_at), *kit, speed=2, **body)
    threat.start(keep_going_to, fleer)
    fleer.start(keep_fleeing, threat)
    Watch(sim).run(
        seconds, each_tick=lambda: gaps.append(math.dist(threat.position, fleer.position))
    )
    return min(gaps)


@pytest.mark.parametrize("body", [{}, {"turn_rate": 120}, {"acceleration": 4}], ids=str)
def test_one_with_a_narrow_cone_looks_back_as_it_flees(stage, body):
    field = stage.level(size=(40, 20))
    assert nearest_it_comes(stage, field, (10, 10), (13, 10), Vision(fov=90), **body) > 0.7


@pytest.mark.parametrize("kit", [(), (Vision(fov=90),)], ids=["all-knowing", "by sight"])
def test_a_fleer_keeps_out_of_a_pocket(stage, kit):
    assert nearest_it_comes(stage, POCKET, (9, 5), (12, 5), *kit) > 0.7


def test_a_fleer_keeps_out_of_a_long_dead_end(stage):
    level = stage.level([(14, 0, 34, 5), (14, 7, 34, 12)], size=(34, 12))
    assert nearest_it_comes(stage, level, (9, 6), (12, 6), seconds=40) > 0.7


@pytest.mark.parametrize("is_agent", [False, True])
def test_flight_from_what_stays_put_ends_even_in_a_dead_end(stage, is_agent):
    sim = stage.sim([(6, 0, 20, 4), (6, 6, 20, 10)])
    fleer, fire = sim.spawn(stage(4, 5), speed=2), stage(2, 5)
    script = fleer.start(do, "flee", sim.spawn(fire) if is_agent else fire, distance=10)
    Watch(sim).run(15, until=lambda: script.done)
    assert script.done
    assert math.dist(fleer.position, fire) >= 10
    assert fleer.move.done


@pytest.mark.parametrize("body", [{}, {"acceleration": 2}], ids=str)
@pytest.mark.parametrize(
    "route", [[(38, 5)], [(15, 5), (15, 9), (6, 9), (6, 2)], [(16, 5), (5, 5)]], ids=len
)
def test_a_follower_never_stops_while_its_leader_walks(stage, route, body):
    sim, speeds, gaps = stage.sim(stage.level(size=(40, 10))), [], []
    leader, follower = sim.spawn(stage(6, 5), speed=1), sim.spawn(stage(1, 5), speed=2.5, **body)
    leader.start(do, "patrol", [stage(*stop) for stop in route])
    follower.start(do, "follow", leader, distance=2)
    sim.run(4)

    def note():
        speeds.append(math.hypot(*follower.velocity))
        gaps.append(math.dist(leader.position, follower.position) - 0.6)

    Watch(sim).run(24, each_tick=note)
    assert min(speeds) > 0.05
    assert len(route) > 1 or speeds[60:] == pytest.approx([1] * len(speeds[60:]), abs=0.05)
    assert np.percentile(gaps, 75) == pytest.approx(2, abs=0.2)
    assert max(gaps) < 3


def test_a_follower_rests_with_its_leader_and_sets_off_again(stage):
    sim = stage.sim(BLOCK)
    leader, follower = sim.spawn(stage(5, 2), speed=1), sim.spawn(stage(1, 2), speed=2.5)
    follower.start(do, "follow", leader, distance=1)
    for goal in (stage(15, 2), stage(18, 8)):
        Watch(sim).finish(30, leader.go_to(goal))
        sim.run(2)
        assert (follower.move.status, follower.velocity) == ("arrived", (0, 0))
        assert math.dist(leader.position, follower.position) == pytest.approx(1.6, abs=0.4)


@pytest.mark.parametrize("start", [(7, 2), (2, 2)], ids=["inside", "outside"])
def test_a_wanderer_stays_in_its_area(stage, start):
    sim, area = stage.sim([(9.9, 0, 10.1, 8)]), stage.shape((6, 1, 14, 4))
    wanderer = sim.spawn(stage(*start))
    wanderer.start(do, "wander", within=area, pause=0.1)
    track = shapely.points(Watch(sim).run(40).track(wanderer))
    strayed = shapely.distance(area, track)
    assert strayed[np.argmax(strayed == 0) :].max() < 0.01
    assert wanderer.distance_walked > 30


@pytest.mark.parametrize("fov", [360, 90])
def test_a_chaser_cuts_its_target_off(stage, fov):
    sim = stage.sim(stage.level(size=(60, 40)))
    target = sim.spawn(stage(2, 20), speed=1.9)
    chaser = sim.spawn(stage(16, 10), Vision(range=30, fov=fov), speed=2)
    chaser.look_at(target)
    chaser.look_at(None)
    target.go_to(stage(58, 20))
    script = chaser.start(do, "chase", target)
    Watch(sim).run(8, until=lambda: script.done)
    assert script.done
    assert math.dist(chaser.position, target.position) < 0.75


def test_a_chaser_does_not_cut_off_what_it_cannot_see(stage):
    sim = stage.sim(BLOCK)
    target, chaser = sim.spawn(stage(11, 8.5), speed=3), sim.spawn(stage(2, 8.5), Vision(range=15))
    target.go_to(stage(13, 1))
    chaser.start(do, "chase", target)
    sim.run(3)
    assert not chaser.can_see(target)
    assert chaser.route[-1] == pytest.approx(chaser.last_seen(target).position, abs=0.05)


@pytest.mark.parametrize("speed", [2, 4])
def test_a_chaser_with_inertia_catches_one_that_zigzags(stage, speed):
    sim = stage.sim(stage.level(size=(60, 20)))
    target = sim.spawn(stage(10, 10), speed=0.8 * speed)
    target.start(do, "patrol", [stage(10 + 2 * n, 10 + 1.5 * (-1) ** n) for n in range(1, 24)])
    chaser = sim.spawn(stage(2, 10), Vision(range=40), speed=speed, acceleration=2)
    script = chaser.start(do, "chase", target)
    Watch(sim).run(20, until=lambda: script.done)
    assert (script.done, chaser.move.status) == (True, "arrived")


@pytest.mark.parametrize("is_restless", [False, True])
def test_those_who_crowd_a_target_keep_facing_it(stage, is_restless):
    sim, errors = stage.sim(), []
    target = sim.spawn(stage(10, 5), speed=0 if is_restless else 1.4)
    mob = sim.spawn_many(sim.random_points(30, stage.shape((0, 0, 6, 10))))
    for member in mob:
        member.start(keep_going_to, target) if is_restless else member.go_to(target)
    sim.run(8)

    def note():
        bearings = (target.position - mob.positions) @ (1, 1j)
        errors.append(np.angle(np.exp(1j * np.radians(mob.facings)) / bearings, deg=True))

    Watch(sim).run(8, each_tick=note)
    assert np.abs(np.diff(errors, axis=0)).max() < 20
    assert np.percentile(np.abs(errors), 95) < 20
