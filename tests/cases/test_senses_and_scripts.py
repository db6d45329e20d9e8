"""Sight, hearing and memory, and the scripts that act on them."""

import math

import pytest
from shapely import box

from footfall.components import Hearing, Team, Vision
from footfall.systems.perception.system import PerceptionSystem
from tests.stage import BLOCK, Stage, Watch


async def walk(me, stage, *points):
    for point in points:
        await me.go_to(stage(*point))


def test_last_known_place(stage):
    sim = stage.sim(BLOCK)
    guard = sim.spawn(stage(2, 8.5), Vision(range=15, fov=120), speed=1.5)
    guard.look_at(stage(20, 8.5))
    thief = sim.spawn(stage(10, 8.5), speed=1.5)
    thief.start(walk, stage, (14, 8.5), (14, 2))
    sim.run(5)
    memory = guard.last_seen(thief)
    sim.run(3)
    assert guard.last_seen(thief) == memory
    assert math.dist(memory.position, stage(14, 6.7)) < 0.1
    assert memory.time == pytest.approx(3.9, abs=0.2)
    sim.remove(thief)

    async def hunt(me):
        await me.chase(thief)

    script = guard.start(hunt)
    Watch(sim).run(12, until=lambda: script.done)
    assert guard.position == pytest.approx(memory.position, abs=0.01)


def test_a_chase_ends_on_contact(stage):
    sim = stage.sim(BLOCK)
    guard, thief = sim.spawn(stage(2, 8.5), Vision(range=15), speed=2), sim.spawn(stage(6, 8.5))
    thief.go_to(stage(14, 1))

    async def hunt(me):
        await me.chase(thief).until(me.loses(thief, after=5))

    script = guard.start(hunt)
    touched = []
    guard.on("touched", touched.append)
    Watch(sim).run(15, until=lambda: script.done)
    assert (script.done, touched[0].other) == (True, thief)
    assert sim.time - touched[0].time < 0.25


@pytest.mark.parametrize(
    ("reach", "is_heard"), [(10, False), (12.3, False), (12.4, True), (15, True)]
)
def test_sound_goes_round_a_wall(stage, reach, is_heard):
    level = stage.level([(9.9, 0, 10.1, 8)])
    level.add_terrain(stage.shape((0, 0, 20, 6)), cost=9)
    level.add_link(stage(9, 3), stage(11, 3), cost=0)
    sim = stage.sim(level, graph="grid")
    listener, deaf = sim.spawn(stage(11, 2), Hearing()), sim.spawn(stage(8, 2))
    sim.noise(stage(9, 2), range=reach)
    sim.step()
    assert (bool(listener.hears()), deaf.last_heard) == (is_heard, None)
    assert not is_heard or listener.last_heard.position == pytest.approx(stage(9, 2))


def test_doors_stop_sound_and_sight(stage):
    level = stage.level([(10, 0, 11, 4), (10, 6, 11, 10)])
    level.add_door("gate", stage.shape((10, 4, 11, 6)), open=False)
    sim = stage.sim(level)
    guard, thief = sim.spawn(stage(8, 5), Vision(), Hearing()), sim.spawn(stage(13, 5))
    for is_open in (False, True, False):
        (sim.door("gate").open if is_open else sim.door("gate").close)()
        sim.noise(thief.position, range=50)
        sim.step()
        assert (guard.can_see(thief), bool(guard.hears())) == (is_open, is_open)


@pytest.mark.parametrize("how", ["timeout", "removed", "cancelled"])
@pytest.mark.parametrize("search_range", [None, 0])
def test_interrupted(stage, how, search_range):
    sim = stage.sim(BLOCK, search_range=search_range)
    sim.focus, log = stage(19, 9), []

    async def errand(me):
        try:
            log.append(
                (await me.go_to(stage(18, 2)).until(timeout=2 if how == "timeout" else 9)).reason
            )
        finally:
            log.append("finally")

    agent = sim.spawn(stage(2, 2))
    script = agent.start(errand)
    sim.run(2)
    move, stopped_at = agent.move, agent.position
    assert sim.stats.queued == (search_range == 0)
    {"timeout": lambda: None, "removed": lambda: sim.remove(agent), "cancelled": script.cancel}[
        how
    ]()
    sim.run(1)
    assert log == ["timeout"] * (how == "timeout") + ["finally"]
    assert (agent.position, move.status, sim.stats.queued) == (stopped_at, "cancelled", 0)


def test_memory_fades():
    sim = Stage().sim()
    guard, thief = (
        sim.spawn((2, 5), Vision(range=5, memory=2), Hearing(memory=1)),
        sim.spawn((4, 5)),
    )
    sim.noise((3, 3), range=5)
    sim.step()
    thief.position = (18, 5)
    known = []
    for _ in range(3):
        sim.run(0.8)
        known.append((guard.last_seen(thief) is not None, guard.last_heard is not None))
    assert known == [(True, True), (True, False), (False, False)]


def test_filters_by_team_and_component():
    class Loot:
        pass

    sim = Stage().sim()
    red, blue, rich = (
        sim.spawn((3, 5), Team("red")),
        sim.spawn((4, 6), Team("blue")),
        sim.spawn((5, 4), Loot()),
    )
    guard = sim.spawn((2, 2), Vision(only=["red", Loot]))
    late = sim.spawn((6, 6), Team("red"))
    sim.step()
    assert (guard.in_sight, guard.can_see(blue)) == ([red, rich, late], False)


def test_facing_follows_motion_or_a_target():
    sim = Stage().sim()
    guard, other = sim.spawn((2, 2), Vision(fov=60)), sim.spawn((8, 3))
    guard.go_to((2, 9))
    sim.run(1)
    assert (guard.facing, guard.can_see(other)) == (pytest.approx(90), False)
    guard.look_at(other)
    sim.run(1)
    assert guard.can_see(other)


def test_looks_are_staggered_at_the_set_rate():
    sim = Stage().sim()
    sim.spawn_many(sim.random_points(60), Vision(rate=10))
    sim.step()
    looks = []
    for _ in range(6):
        sim.step()
        looks += [sim._world.get(PerceptionSystem).state.looked.tolist()]
    assert sorted(sum(looks, [])) == list(range(60))  # noqa: RUF017
    assert {len(rows) for rows in looks} == {10}


def test_events_come_in_a_fixed_order():
    level = Stage().level()
    level.add_marker("mat", box(4, 4, 5, 6))
    sim, log = Stage().sim(level), []
    guard = sim.spawn((2, 5), Vision(range=3), Hearing(), name="guard")
    post = sim.spawn((9, 5), speed=0, name="post")
    for kind in (
        "entered",
        "touched",
        "arrived",
        "heard",
        "lost",
        "spotted",
        "blocked",
        "unreachable",
    ):
        sim.on(kind, lambda event: log.append((event.agent.name, event.kind, event.marker)))

    async def round_trip(me):
        sim.noise((1, 1), range=9)
        await me.go_to(post)
        await me.go_to((2, 5))
        me.go_to((-5, 5))
        post.go_to((1, 1))
        log.append((await sim.next_event("blocked")).agent)

    guard.start(round_trip)
    sim.run(12)
    story = "heard entered spotted touched touched arrived lost entered arrived blocked unreachable"
    assert [entry[1] for entry in log[:-1]] == story.split()
    assert (log[1], log[4], log[-1]) == (
        ("guard", "entered", "mat"),
        ("post", "touched", None),
        post,
    )
