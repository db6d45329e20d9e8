"""Shots: what stops them, what a hit says, and that they are state."""

from dataclasses import dataclass

import numpy as np
import pytest
from shapely import box

from footfall.components import Access, Columns, Look, Team, Velocity, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.game.things.shot_oracle import count_wrong


@dataclass
class Arrow:
    damage: int = 3


class Health(Columns):
    points: int = 10


def range_of_20(tick_rate=20):
    sim, hits = Simulation(Level(20, 20), tick_rate=tick_rate), []
    sim.on("hit", hits.append)
    return sim, hits


@pytest.mark.parametrize("seed", range(6))
def test_random_shots_stop_just_where_shapely_says(seed):
    wrong, hits = count_wrong(seed, 300)
    assert wrong == 0
    assert 100 < hits < 300


def test_a_hit_says_who_shot_what_where_and_with_which_shot():
    sim, hits = range_of_20()
    archer, _ = sim.spawn((1, 5), Team("blue")), sim.spawn((3, 5), Team("blue"))
    orc = sim.spawn((8, 5), Team("red"), radius=0.5)
    sim.add_wall(box(5, 0, 6, 9), see_through=True)
    (arrow,) = sim.shoot(archer, (30, 0), Arrow(7), range=30)
    sim.on("hit", lambda event: hits.append(event.shot.alive))
    sim.step(5)
    hit, was_there = hits
    assert (hit.agent, hit.other, hit.shot, hit.time, was_there) == (archer, orc, arrow, 0.2, True)
    assert [*hit.position, *hit.normal] == pytest.approx([7.5, 5, -1, 0])
    assert (arrow.alive, arrow.component(Arrow), len(sim.things())) == (False, Arrow(7), 0)


def test_one_with_no_team_misses_only_itself_and_one_from_a_point_nobody():
    sim, hits = range_of_20()
    archer, other = sim.spawn((1, 5)), sim.spawn((3, 5))
    sim.shoot(archer, (9, 0))
    sim.shoot((1, 1), (0, 9))
    sim.run(1)
    assert [(hit.agent, hit.other) for hit in hits] == [(archer, other), (None, archer)]


def test_it_goes_in_the_tick_in_which_its_range_ends():
    sim, hits = range_of_20()
    sim.spawn((4.31, 5))
    (shot,) = sim.shoot((1, 5), (20, 0), range=3)
    sim.step(2)
    assert shot.alive
    sim.step()
    assert (shot.alive, shot.position, hits) == (False, pytest.approx((4, 5)), [])


def test_one_source_can_fire_many_and_many_can_fire_alike():
    sim, _ = range_of_20()
    archers = sim.spawn_many([(1, 1), (1, 3)])
    fan = sim.shoot(archers[0], [(1, 0), (0, 1), (1, 1)], Health([1, 2, 3]))
    turrets = sim.place_many(archers.positions)
    sources = archers, list(archers), archers.positions, turrets, list(turrets)
    volleys = [sim.shoot(each, (2, 0)) for each in sources]
    assert fan.velocities.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert [each.component(Health).points for each in fan] == [1, 2, 3]
    assert [each.positions.tolist() for each in volleys] == [[[1, 1], [1, 3]]] * 5
    assert len(sim.shoot(archers[:0], np.zeros((0, 2)))) == len(sim.shoot([], (1, 0))) == 0


def test_a_shot_can_be_steered():
    sim, hits = range_of_20()
    orc, (shot,) = sim.spawn((5, 9)), sim.shoot((1, 1), (4, 0))
    sim.run(1)
    shot.add(Velocity(0, 20))
    sim.run(1)
    assert [hit.other for hit in hits] == [orc]


@pytest.mark.parametrize("tick_rate", [1, 2, 7, 60])
@pytest.mark.parametrize("speed", [0, 0.3, 5, 500])
def test_a_runner_cannot_step_over_a_shot(tick_rate, speed):
    sim, hits = range_of_20(tick_rate)
    runner = sim.spawn((19, 5), radius=0.01, speed=9)
    runner.drive((-9, 0))
    sim.shoot((3, 5), (speed, 0))
    sim.run(2)
    assert [hit.other for hit in hits] == [runner]
    assert hits[0].position.x == pytest.approx(3 + 15.99 * speed / (speed + 9), abs=1e-3)


def test_a_runner_is_not_hit_where_it_has_yet_to_be():
    sim, hits = range_of_20(tick_rate=1)
    sim.spawn((5, 1), speed=4).drive((0, 4))
    sim.shoot((1, 5), (100, 0), range=9)
    sim.step()
    assert hits == []


@pytest.mark.parametrize("tick_rate", [2, 20])
@pytest.mark.parametrize("start", [4.13, 4.37, 4.61])
def test_a_thin_crate_cannot_be_shoved_over_a_shot(tick_rate, start):
    sim, hits = range_of_20(tick_rate)
    crate = sim.add_obstacle(box(3, 3, 3.005, 7))
    sim.spawn((2.6, 5)).drive((1.4, 0))
    sim.shoot((start, 6), (-0.1, 0))
    sim.run(8)
    assert [hit.other for hit in hits] == [crate]


def test_a_door_that_shuts_on_a_shot_stops_it():
    sim, hits = range_of_20()
    door = sim.add_door("gate", box(4, 0, 6, 9))
    sim.shoot((1, 5), (4, 0))
    sim.run(1)
    door.close()
    sim.run(1)
    assert [(hit.other, hit.position) for hit in hits] == [(door, pytest.approx((5, 5)))]


@pytest.mark.parametrize("change", ["wall", "crate", "turn", "jump"])
def test_a_way_that_was_clear_may_not_stay_so(change):
    sim, hits = range_of_20()
    target = sim.add_wall(box(1, 6, 9, 6.01))
    (shot,) = sim.shoot((1, 5), (2, 0))
    sim.step(5)
    if change in ("wall", "crate"):
        target = (sim.add_wall if change == "wall" else sim.add_obstacle)(box(2, 4, 2.01, 5.5))
    elif change == "turn":
        shot.component(Velocity).y = 2
    else:
        shot.position = 0.5, 6.005
    sim.run(1)
    assert [hit.other for hit in hits] == [target]


def test_what_a_hit_names_outlasts_an_earlier_listener():
    sim, told = Simulation(Level(20, 20), tick_rate=20), []
    archer = sim.spawn((1, 10), Team("blue"))
    targets = [
        sim.add_wall(box(9, 1, 10, 3)),
        sim.add_door("gate", box(9, 5, 10, 7), open=False),
        sim.add_obstacle(box(9, 9, 10, 11)),
        sim.spawn((9.3, 14)),
    ]
    sim.shoot(archer, [(8, y - 10) for y in (2, 6, 10, 14)], Arrow())
    sim.remove(archer)
    sim.run(0.9)
    sim.on("hit", lambda _: told or sim.remove([*targets, sim.things()]))
    sim.on("hit", told.append)
    sim.things().positions = [(8.9, y) for y in (2, 6, 10, 14)]
    sim.step()
    assert [hit.other.entity for hit in told] == [each.entity for each in targets]
    assert {(hit.agent, hit.agent.component(Team).name) for hit in told} == {(archer, "blue")}
    assert [hit.shot.component(Arrow) for hit in told] == [Arrow()] * 4


def wound(sim, dt):
    hits = sim.events("hit")
    with sim.columns(Health) as (health,):
        np.subtract.at(health.points, health.index(hits.other[health.has(hits.other)]), 3)


def test_hits_as_arrays_wound_agents_and_walls():
    sim, _ = range_of_20()
    wall, orc = sim.add_wall(box(5, 0, 6, 3)), sim.spawn((5, 8), Health())
    wall.add(Health(300))
    sim.add_system(wound)
    sim.shoot([(1, 1), (1, 8), (1, 8), (1, 15)], (50, 0))
    sim.run(1)
    assert (wall.component(Health).points, orc.component(Health).points) == (297, 4)


async def keep_score(sim):
    while True:
        sim.shoot(sim.group(), sim.rng.normal(size=(len(sim.agents), 2)) * 20, Arrow(), range=15)
        hit = await sim.next_event("hit")
        volley = sim.events("hit")
        await sim.wait(0.1)
        sim.agents[0].component(Health).points += hit.shot.component(Arrow).damage + len(volley)


def test_a_file_keeps_a_removed_shooter(tmp_path):
    sim, hits = Simulation(Level(20, 20)), []
    kit = Arrow(7), Health(4), Vision(3, only="red"), Look("red"), Access("gate"), Team("blue")
    sim.shoot(archer := sim.spawn((1, 5), *kit, name="Robin"), (10, 0))
    sim.remove(archer)
    sim.run(1)
    sim.save(tmp_path / "slot")
    (loaded := Simulation.load(tmp_path / "slot", components=[Arrow, Health])).on(
        "hit", hits.append
    )
    loaded.run(2)
    ((name, position, is_alive),) = (
        (it.agent.name, it.agent.position, it.agent.alive) for it in hits
    )
    assert (name, position, is_alive) == ("Robin", (1, 5), False)
    assert [repr(hits[0].agent.component(type(it))) for it in kit] == list(map(repr, kit))


def test_shots_and_hits_resume_from_every_tick(tmp_path):
    sim = Simulation(Level(8, 8), tick_rate=20)
    sim.add_obstacle(box(1, 1, 2, 2))
    sim.add_door("gate", box(5, 1, 6, 3), open=False)
    sim.spawn_many(sim.random_points(4), Team("blue"), Health()).go_to((7, 7))
    sim.spawn_many(sim.random_points(4), Team("red"), Health()).go_to((1, 7))
    sim.add_system(wound)
    sim.start(keep_score)
    for _ in range(14):
        sim.step()
        sim.save(tmp_path / "slot")
        loaded = Simulation.load(
            tmp_path / "slot", components=[Arrow, Health], scripts=[keep_score]
        )
        loaded.add_system(wound)
        state, hashes = sim.snapshot(), set()
        for each in (loaded, sim.copy(), sim):
            each.step(8)
            hashes.add(each.state_hash())
        sim.restore(state)
        assert len(hashes) == 1
    assert min(each.component(Health).points for each in sim.agents) < 10


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim, me: sim.shoot(sim.group(), [(1, 0)] * 3), "2 to shoot, but 3"),
        (lambda sim, me: sim.shoot(me, (1e7, 0)), "velocities must be within"),
        (lambda sim, me: sim.shoot(me, (np.nan, 0)), "finite"),
        (lambda sim, me: sim.shoot(me, (1, 0), range=-1), "range"),
        (lambda sim, me: sim.shoot(me, (1, 0), radius=np.inf), "radius"),
        (lambda sim, me: sim.shoot(me, (1, 0), Velocity()), "from `velocities`"),
        (lambda sim, me: sim.shoot("me", (1, 0)), "source"),
        (lambda sim, me: sim.shoot(sim.copy().group(), (1, 0)), "another simulation"),
        (lambda sim, me: me.carry(sim.things()[0]), "cannot be carried"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, cause):
    sim, _ = range_of_20()
    me = sim.spawn_many([(1, 1), (5, 5)])[0]
    sim.shoot(me, (1, 0))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=cause):
        call(sim, me)
    assert sim.state_hash() == before
