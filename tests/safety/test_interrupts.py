"""Ctrl-C, and other signals, wait for the end of the tick or command."""

import os
import signal
import threading
import time

import esper
import pytest

from footfall.components import Body, Position, interrupts
from footfall.game import Agent, Group, Level, Move, Pathfinder, Simulation
from tests import api_reference
from tests.safety.interrupting import ctrl_c_after, play


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture
def sim():
    sim = Simulation(Level(20, 10))
    sim.spawn((1, 1)).go_to((19, 9))
    return sim


@pytest.fixture
def short_grace(monkeypatch):
    monkeypatch.setattr(interrupts, "GRACE", 0.05)


@pytest.mark.parametrize(
    ("seed", "way"), [*((n, "scripts") for n in range(5)), (0, "files"), (1, "files")]
)
def test_a_run_goes_on_as_if_undisturbed(seed, way, tmp_path):
    def interrupt(dice):
        return ctrl_c_after(int(10 ** dice.uniform(0.5, 4.5)))

    slot = tmp_path / "slot.save" if way == "files" else None
    ending, count = play(seed, way == "scripts", interrupt, slot)
    assert ending == play(seed, way == "scripts")[0]
    assert count >= 20


@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.step(),
        lambda sim: sim.spawn_many([(2, 2)] * 20),
        lambda sim: _create(sim),
    ],
    ids=["step", "spawn_many", "esper"],
)
def test_at_every_moment_of_a_call_it_is_done_whole_or_not_at_all(sim, call):
    state, before, world = sim.snapshot(), sim.state_hash(), esper.current_world
    call(sim)
    after, outcomes = sim.state_hash(), set()
    for moment in range(100_000):
        sim.restore(state)
        try:
            with ctrl_c_after(moment):
                call(sim)
            break
        except KeyboardInterrupt:
            outcomes.add(sim.state_hash())
        assert esper.current_world == world
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert outcomes == {before, after}
    other = threading.Thread(target=sim.step)  # which would wait for a lock that was left held
    other.start()
    other.join(60)
    assert not other.is_alive()


def _create(sim):
    with sim.active():
        esper.create_entity(Position(3, 3), Body())


def test_the_tick_ends_first_and_no_other_begins(sim):
    done = []
    sim.add_system(lambda sim, dt: (ctrl_c(), ctrl_c(), done.append("first")), before="scripts")
    sim.add_system(lambda sim, dt: done.append("last"))
    with pytest.raises(KeyboardInterrupt), sim.active():
        sim.run(100)
    assert (sim.tick, done) == (1, ["first", "last"])


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGALRM", "SIGHUP", "SIGUSR1"])
def test_a_programs_own_handler_is_called_once_between_ticks_and_stays(sim, name, tmp_path):
    number, ticks = getattr(signal, name, signal.SIGINT), []

    def save(*_):
        sim.save(tmp_path / "slot.save")
        ticks.append(sim.tick)

    sim.add_system(lambda sim, dt: sim.tick == 2 and signal.raise_signal(number), before="movement")
    usual = signal.signal(number, save)
    try:
        sim.step(5)
        assert signal.getsignal(number) is save
    finally:
        signal.signal(number, usual)
    assert (ticks, sim.tick, Simulation.load(tmp_path / "slot.save").tick) == ([3], 5, 3)


def test_it_needs_no_thread_of_its_own(sim, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(interrupts, "start_new_thread", refuse)
    sim.add_system(lambda sim, dt: sim.tick or ctrl_c(), before="movement")
    with pytest.raises(KeyboardInterrupt):
        sim.step(5)
    sim.step()
    assert (sim.tick, signal.getsignal(signal.SIGINT)) == (2, signal.default_int_handler)


def test_a_handler_that_a_system_sets_is_kept(sim):
    sim.add_system(lambda sim, dt: signal.signal(signal.SIGINT, print))
    try:
        sim.step()
        assert signal.getsignal(signal.SIGINT) is print
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def spin(sim):
    while True:
        pass


def poll(sim):
    while not sim.agents[0].at((5, 5)):
        sim.raycast((1, 1), (9, 9))


def sleep(sim):
    time.sleep(600)


def in_a_system(sim, once):
    sim.add_system(lambda sim, dt: once(), before="scripts")


def in_a_script(sim, once):
    async def script():
        once()

    sim.start(script)


def in_a_callback(sim, once):
    sim.on("arrived", lambda event: once())
    sim.spawn((4, 4)).go_to((4, 4))


def in_a_condition(sim, once):
    sim.expect.never(once)


@pytest.mark.parametrize("place", [in_a_system, in_a_script, in_a_callback, in_a_condition])
@pytest.mark.parametrize("loop", [spin, poll, sleep])
def test_one_ctrl_c_ends_an_endless_loop_and_the_run_goes_on(sim, place, loop, short_grace):
    entered = []

    def once():
        if not entered:
            entered.append(sim.tick)
            ctrl_c()
            loop(sim)

    place(sim, once)
    with pytest.raises(KeyboardInterrupt):
        sim.step(5)
    time.sleep(3 * interrupts.GRACE)  # in which a second one would arrive
    sim.run(20)
    assert sim.agents[0].position == (19, 9)
    sim.snapshot()  # so no script is left over


def test_it_is_not_kept_waiting_in_an_active_block(sim):
    done = []
    with pytest.raises(KeyboardInterrupt), sim.active():  # noqa: PT012
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(600)
        done.append(True)
    assert not done


def test_every_public_member_of_a_simulation_is_atomic():
    kinds = [Simulation, Agent, Group, Move, Pathfinder, *api_reference.HANDED_OUT]
    for kind in (each for each in kinds if not hasattr(each, "__dataclass_fields__")):
        for name in (each for each in dir(kind) if not each.startswith("_")):
            member = getattr(kind, name)
            parts = (member.fget, member.fset) if isinstance(member, property) else (member,)
            for part in filter(callable, parts):
                assert hasattr(part, "is_atomic") or name == "load", f"{kind.__name__}.{name}"
