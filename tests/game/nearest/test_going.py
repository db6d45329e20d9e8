"""Going to things, and sending each of a group after its own target."""

import math

import numpy as np
import pytest

from footfall.components import Velocity
from footfall.game import FootfallError, Level, Simulation, nearest
from tests.stage import BLOCK, SPLIT, Watch


def finish(sim, move, seconds=30):
    return Watch(sim).finish(seconds, move)[0]


@pytest.mark.parametrize("spot", [(18, 5), (12.01, 3), (12, 3), (19.99, 0.01)])
def test_it_gets_to_a_thing_even_against_a_wall_or_in_a_corner(stage, spot):
    sim = stage.sim(BLOCK)
    me, log = sim.spawn(stage(2, 5)), sim.place(stage(*spot))
    assert me.nearest([log], "walk") == log
    assert not me.at(log)
    assert finish(sim, me.go_to(log)) == "arrived"
    assert me.at(log)
    assert math.dist(me.position, log.position) < 0.45


@pytest.mark.parametrize("acceleration", [None, 0.7])
def test_it_catches_a_thing_that_moves(stage, acceleration):
    sim = stage.sim(stage.level(size=(40, 10)))
    me = sim.spawn(stage(2, 2), speed=2, acceleration=acceleration)
    ball = sim.place(stage(4, 8), Velocity(*stage(1, 0)))
    assert finish(sim, me.go_to(ball), 15) == "arrived"
    assert math.dist(me.position, ball.position) < 0.35


def test_it_follows_a_thing_that_is_put_elsewhere_carried_and_dropped(stage):
    sim = stage.sim(BLOCK)
    me, thief, log = sim.spawn(stage(2, 5)), sim.spawn(stage(15, 5)), sim.place(stage(6, 1))
    move = me.go_to(log)
    sim.run(1)
    log.position = stage(2, 9)
    sim.run(1)
    thief.carry(log)
    thief.go_to(stage(18, 2))
    assert finish(sim, move) == "arrived"
    assert me.at(log)
    assert me.touches(thief)
    me.position, move = stage(13, 8), me.go_to(log)
    sim.run(0.5)
    thief.drop()
    thief.go_to(stage(18, 9))
    assert finish(sim, move) == "arrived"
    assert math.dist(me.position, stage(18, 2)) < 0.2
    me.carry(log)
    assert finish(sim, me.go_to(log), 0.2) == "arrived"


@pytest.mark.parametrize("walls", [BLOCK, SPLIT])
def test_a_move_ends_when_its_thing_is_removed(stage, walls):
    sim = stage.sim(walls)
    me, log, heard = sim.spawn(stage(2, 5)), sim.place(stage(18, 5)), []
    sim.on("unreachable", heard.append)
    move = me.go_to(log, wait=True)
    sim.run(1)
    sim.remove(log)
    sim.place(stage(3, 5))  # in the same row
    sim.step()
    assert (move.status, len(heard)) == ("unreachable", 1)
    assert move.reason == "the thing it was going to has been removed"
    assert not me.at(log)
    with pytest.raises(FootfallError, match="removed"):
        me.go_to(log)


def test_one_that_waits_sets_off_when_its_thing_comes_within_reach(stage):
    sim = stage.sim(SPLIT)
    me, log = sim.spawn(stage(2, 5)), sim.place(stage(18, 5))
    move = me.go_to(log, within=1, wait=True)
    sim.run(1)
    assert move.status == "waiting"
    log.position = stage(8, 5)
    assert finish(sim, move) == "arrived"
    assert me.at(log, 1)
    assert not me.at(log, 0.9)


def test_other_calls_keep_up_with_a_thing():
    sim = Simulation(Level(60, 20))
    guard, coward, watcher = sim.spawn_many([(2, 2), (14, 10), (30, 18)])
    post, boulder = sim.place((6, 2)), sim.place((10, 10), Velocity(0.5, 0))

    async def patrol(me):
        await me.patrol([(2, 2), post])

    async def flee(me):
        await me.flee(boulder, 8)
        sim.metrics["gap"] = math.dist(me.position, boulder.position)

    async def be_reached(me):
        await me.at(boulder, 12)
        sim.metrics["time"] = sim.time

    guard.start(patrol)
    coward.start(flee)
    watcher.start(be_reached)
    watcher.look_at(boulder)
    sim.run(1)
    post.position = 2, 8
    assert max(sim.step(10) or guard.position.y for _ in range(150)) > 7.5
    assert sim.metrics["gap"] >= 7.95
    assert sim.metrics["time"] == pytest.approx((20 - math.sqrt(80)) / 0.5, abs=0.05)
    offset = np.subtract(boulder.position, watcher.position)
    assert watcher.facing == pytest.approx(math.degrees(math.atan2(*offset[::-1])), abs=0.2)


def test_the_nearest_of_places_follows_the_thing_that_it_chose(stage):
    sim = stage.sim(BLOCK)
    me = sim.spawn(stage(7, 1))
    things = sim.place_many([*[stage(13, 1)] * 300, stage(1, 8)])
    move = me.go_to(nearest(*things))
    sim.run(1)
    things[-1].position = stage(5, 9)
    assert finish(sim, move) == "arrived"
    assert me.at(things[-1])
    assert finish(sim, me.go_to(nearest(things[0], stage(1, 1)))) == "arrived"
    assert me.at(stage(1, 1))


def test_each_goes_after_its_own_and_those_with_none_carry_on(stage):
    sim = stage.sim()
    blues = sim.spawn_many([stage(1, y) for y in (1, 3, 5, 7, 9)])
    reds = sim.spawn_many([stage(7, 1), stage(7, 3), stage(7, 5)])
    log = sim.place(stage(7, 7))
    earlier = blues.go_to([stage(18, y) for y in (1, 3, 5, 7, 9)])
    near = blues.nearest([*reds, log], within=6.1)
    spear, doomed, bereft, hauler, idle = blues
    sim.remove([doomed, reds[2]])
    moves = blues.go_to(near, within=[1, 9, 2, 9])
    assert [each is None for each in moves] == [False, True, False, True]
    assert moves[0] == spear.move
    assert moves[2] == hauler.move
    assert Watch(sim).finish(20, moves[0], moves[2], earlier[2], earlier[4]) == ["arrived"] * 4
    assert math.dist(spear.position, reds[0].position) == pytest.approx(1.6, abs=0.06)
    assert math.dist(hauler.position, log.position) == pytest.approx(2, abs=0.08)
    assert bereft.at(stage(18, 5))
    assert idle.at(stage(18, 9))


def test_a_group_takes_lists_groups_and_things_and_a_range_each_for_any_goal():
    level = Level(30, 10)
    level.add_marker("yard", [(25, 0), (30, 0), (30, 10), (25, 10)])
    sim = Simulation(level)
    pair, others = sim.spawn_many([(1, 2), (1, 8)]), sim.spawn_many([(6, 2), (6, 8)])
    things = sim.place_many([(12, 2), (12, 8)])
    for goals, within, xs in [
        (others, [0, 2], [5.4, 3.4]),
        ([None, others[1]], None, [5.4, 5.4]),
        (things, np.array([0, 2]), [12, 10]),
        ([(18, 2), (18, 8)], [1, 3], [17, 15]),
        ("yard", [0, 4], [25, 21]),
    ]:
        pair.go_to(goals, within=within)
        sim.run(7)
        assert pair.positions[:, 0] == pytest.approx(xs, abs=0.15)


def test_sending_them_again_changes_nothing_of_their_walk(stage):
    def tracks(repeats):
        sim = stage.sim(BLOCK)
        blues = sim.spawn_many([stage(2, 2), stage(2, 5)])
        red, ball = (
            sim.spawn(stage(14, 1), speed=3),
            sim.place(stage(14, 2), Velocity(*stage(0, 2))),
        )
        red.go_to(stage(19, 9))
        for tick in range(3 * stage.tick_rate):
            if repeats or not tick:
                blues.go_to([red, ball], within=[0.5, 1])
            sim.step()
        return blues.positions.tolist(), sim.stats.answers

    assert tracks(True) == tracks(False)


@pytest.mark.parametrize(
    ("goals", "options", "words"),
    [
        (lambda sim: sim.agents[:1], {}, "2 agents, but there are 1 goals"),
        (lambda sim: [sim.agents[0], (1, 1)], {}, r"but one is \(1, 1\)"),
        (lambda sim: sim.copy().group(), {}, "another simulation"),
        (lambda sim: sim.group()[:1].nearest([]), {}, "nearest was for 1"),
        (lambda sim: sim.group(), {"within": [1, 2, 3]}, "one number or 2"),
        (lambda sim: sim.group(), {"within": [1, -2]}, "at least 0"),
        (lambda sim: (5, 5), {"within": [1, math.nan]}, "finite"),
        (lambda sim: sim.group(), {"formation": "line"}, "one place"),
    ],
)
def test_bad_goals_are_refused(goals, options, words):
    sim = Simulation(Level(10, 10))
    pair, before = sim.spawn_many([(1, 1), (3, 3)]), sim.state_hash()
    with pytest.raises(FootfallError, match=words):
        pair.go_to(goals(sim), **options)
    assert sim.state_hash() == before


async def fetch(me, crowd, things):
    while log := me.nearest(things, by="walk"):
        near, there = crowd.nearest(things), me.at(log)
        moves = crowd[1:].go_to(near, within=1)
        me.look_at(log)
        await me.go_to(log).until(there)
        me.carry(log)
        await me.wait(0.2 + 0.1 * len(moves) + near.distance[0] / 50)
        things = things[things.entities != log.entity]


def test_moves_to_things_are_saved_and_resumed_bit_for_bit(tmp_path):
    level = Level(12, 8)
    level.add_box((6, 3), (1, 6))
    sim = Simulation(level)
    crowd = sim.spawn_many([(1, 1), (1, 4), (11, 7)], speed=3)
    sim.place_many([(3, 6), (9, 1)])
    sim.place((8, 7), Velocity(0.2, -0.3))
    script = crowd[0].start(fetch, crowd, sim.things())
    while not script.done:
        sim.save(tmp_path / "slot.save")
        twins = Simulation.load(tmp_path / "slot.save", scripts=[fetch]), sim.copy()
        for each in (sim, *twins):
            each.step(67)
        assert {each.state_hash() for each in twins} == {sim.state_hash()}
    assert 5 < sim.time < 20


def test_a_run_can_be_saved_just_after_a_moves_thing_is_removed(tmp_path):
    sim = Simulation(Level(10, 10))
    me, log = sim.spawn((1, 1)), sim.place_many([(9, 9)] * 40)[-1]
    me.go_to(log)
    me.look_at(log)
    sim.remove(sim.things())
    sim.save(tmp_path / "slot.save")
    twin = Simulation.load(tmp_path / "slot.save")
    for each in (sim, twin):
        each.step()
    assert twin.agents[0].move.status == "unreachable"
    assert twin.state_hash() == sim.state_hash()
