"""Actions, conditions, expectations, and what a faulty script is told."""

import asyncio
import json
import math
import shlex

import esper
import pytest
from shapely import box

from footfall.components import Vision
from footfall.game import FootfallError, Level, Simulation, nearest, run_scenario, scenario
from tests.stage import BLOCK, Stage


@pytest.fixture
def sim():
    return Stage().sim(BLOCK)


def perform(sim, make, seconds):
    """Await `make()` in a script. Returns a list that gets its result and the time it ended."""
    results = []

    async def script():
        results.extend([await make(), sim.time])

    sim.start(script)
    sim.run(seconds)
    return results


def test_until_says_what_ended_it(sim):
    me = sim.spawn((2, 2), speed=1)
    for make, reason, took in [
        (lambda: me.go_to((3, 2)).until(me.at((7, 7)), timeout=5), "done", 1),
        (lambda: me.go_to((3, 9)).until(me.at(box(0, 4, 5, 6))), "condition", 2),
        (lambda: me.wait(9).until(lambda: False, timeout=1.5), "timeout", 1.5),
        (lambda: me.go_to((1, 1)).until(~me.at((1, 1)) | me.at((5, 5))), "condition", 0),
    ]:
        began = sim.time
        outcome, ended = perform(sim, make, 3)
        assert (outcome.reason, ended - began) == (reason, pytest.approx(took, abs=0.05))
        assert me.move.done


def test_every_await_takes_a_tick(sim):
    me, ticks = sim.spawn((2, 2), Vision()), []

    async def busy(me):
        while True:
            for thing in (me.at((2, 2)), me.wait(0), me.chase(me), me.wait(1).until(lambda: True)):
                await thing
                ticks.append(sim.tick)

    me.start(busy)
    sim.step(20)
    assert ticks == list(range(1, 20))


def test_patrol_resumes_where_it_was_interrupted(sim):
    me, visits = sim.spawn((2, 2), speed=2), []
    me.on("arrived", lambda event: visits.append(tuple(map(round, event.position))))
    perform(sim, lambda: me.patrol([(2, 2), (2, 8), (6, 8)]).until(timeout=4), 5)
    perform(sim, lambda: me.patrol([(2, 2), (2, 8), (6, 8)]).until(timeout=6), 7)
    assert visits == [(2, 2), (2, 8), (6, 8), (2, 2)]


def test_flee_gets_away_round_walls(sim):
    me, wolf = sim.spawn((6, 5), speed=2), sim.spawn((4, 3))
    assert perform(sim, lambda: me.flee(wolf, distance=9), 15)
    assert math.dist(me.position, wolf.position) >= 9


def test_follow_keeps_up_until_the_leader_goes(sim):
    me, leader = sim.spawn((1, 1), speed=2), sim.spawn((3, 3))
    leader.go_to((18, 2))
    results = perform(sim, lambda: me.follow(leader, distance=1), 20)
    assert 1 < math.dist(me.position, leader.position) < 2.2
    sim.remove(leader)
    sim.step(3)
    assert results


def test_wander_and_search_stay_near(sim):
    rover, seeker, far = sim.spawn((6, 3)), sim.spawn((18, 8)), []
    perform(sim, lambda: rover.wander(radius=3), 0)
    sim.on(
        "arrived",
        lambda event: far.append(
            math.dist(event.position, (6, 3) if event.agent is rover else (14, 3))
        ),
    )
    assert perform(sim, lambda: seeker.search((14, 3), radius=3), 40)
    assert (len(far) > 12, max(far) < 3.31) == (True, True)


def test_conditions_test_the_present(sim):
    me, other = sim.spawn((2, 2), Vision(range=3)), sim.spawn((2.61, 2))
    both, lost = me.sees(other) & me.touches(other), me.loses(other, after=1)
    sim.step()
    assert (bool(both), bool(lost), bool(me.at(nearest((9, 9), (2, 3)), within=1))) == (
        True,
        False,
        True,
    )
    other.position = (18, 2)
    assert perform(sim, lambda: lost, 2)[1] == pytest.approx(1, abs=0.04)
    assert not both


@pytest.mark.parametrize("by", ["itself", "esper"])
def test_removing_a_scripts_own_agent(sim, by):
    log = []

    async def doomed(me):
        try:
            sim.remove(me) if by == "itself" else esper.delete_entity(me.entity)
            await me.wait(1)
            log.append("survived")
        finally:
            me.stop()
            log.append("finally")

    sim.spawn((2, 2)).start(doomed)
    sim.run(2)
    assert (log, sim.agents) == (["finally"], [])


async def forgets(me):
    while True:
        me.wait(1)


async def forgets_until(me):
    me.go_to((5, 5)).until(timeout=1)


async def sleeps(me):
    await asyncio.sleep(1)


async def sleeps_zero(me):
    await asyncio.sleep(0)


async def blind(me):
    await me.sees(me)


async def freezes_a_value(me):
    await me.wait(1).until(me.position.x > 1)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (forgets, "wait.*await"),
        (forgets_until, "until.*await"),
        (sleeps, "asyncio"),
        (sleeps_zero, "asyncio"),
        (blind, "no Vision"),
        (freezes_a_value, "lambda"),
        (print, "async def"),
    ],
)
def test_a_faulty_script_is_told_what_is_wrong(script, cause):
    def play():
        sim = Simulation(Level(9, 9))
        sim.spawn((2, 2)).start(script)
        sim.step()

    with pytest.raises(FootfallError, match=cause):
        play()


@scenario(level=Level(20, 10), seconds=10)
def promises(sim, stop_at: float = 99):
    me = sim.spawn((2, 5), speed=1)
    me.go_to((8, 5))
    sim.expect.eventually(me.at((5, 5)), within=4)
    sim.expect.eventually(me.at((7, 5)), within=4)
    sim.expect.eventually(me.at((15, 5)))
    sim.expect.always(lambda: me.position.x < 7)
    sim.expect.never(me.at((9, 9)))
    sim.expect.in_order(me.at((3, 5)), me.at((6, 5)))
    sim.expect.in_order(me.at((6, 5)), me.at((3, 5)))

    async def stopper(sim):
        await sim.wait(stop_at)
        sim.stop()

    sim.start(stopper)


@pytest.mark.parametrize(
    ("settings", "verdicts"),
    [
        ({}, "hfffhhf"),
        ({"seconds": 3}, "huuuuuu"),
        ({"seconds": 6}, "hfufuhu"),
        ({"stop_at": 3}, "hffhhff"),
    ],
)
def test_expectations(settings, verdicts):
    result = run_scenario(promises, **settings)
    assert "".join(report.status[0] for report in result.expectations) == verdicts
    assert result.passed == result["passed"] == ("f" not in verdicts)
    assert json.loads(json.dumps(result)) == result


STORY = """from footfall.game import Level, scenario
async def fumble(me):
    await me.wait(0.5)
    return {}["key"]
@scenario(level=Level(9, 9), seconds=2)
def story(sim, crash: bool = False, x: float = 8):
    me = sim.spawn((2, 2), name="Mr. [red]")
    sim.expect.eventually(me.at((x, 8)), within=1)
    if crash:
        me.start(fumble)
"""


def test_a_failure_says_where_when_and_how_to_see_it(footfall, tmp_path):
    (file := tmp_path / "my story.py").write_text(STORY)
    status, _, err = footfall("run", file, "--seed", 7, "--set", "x=6")
    assert (status, "my story.py:8: failed at 1.00 s with seed 7" in err) == (1, True)
    command = [
        "footfall",
        "watch",
        f"{file}:story",
        "--seed",
        "7",
        "--set",
        "x=6.0",
        "--at",
        "1.000",
    ]
    assert shlex.split(err.split("see it: ")[1]) == command


def test_an_exception_shows_the_users_frames_and_the_agent(footfall, tmp_path):
    (file := tmp_path / "story.py").write_text(STORY)
    status, _, err = footfall("run", file, "--set", "crash=true")
    assert (status, err.count("File "), "line 4" in err) == (1, 1, True)
    assert "fumble of Mr. [red], at 0.50 s" in err


def test_new_writes_a_script_that_runs_and_never_overwrites(footfall, tmp_path):
    file = tmp_path / "first.py"
    assert (footfall("new", file)[0], footfall("run", file)[0]) == (0, 0)
    file.write_text("mine")
    assert (footfall("new", file)[0], file.read_text()) == (2, "mine")
