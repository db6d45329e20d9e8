"""A state taken in the middle of a tick finishes that tick alike, wherever it is put."""

from dataclasses import dataclass, field

import pytest

from footfall.game import Simulation
from tests.game.plugins.economy import new_sim


@dataclass
class Diary:
    lines: list = field(default_factory=list)


@dataclass
class Rang:
    rounds_left: int


class InterruptionError(Exception):
    pass


hooks = {}  # by line of the diary: what to do once, after it has been written


def write(sim, line):
    sim.resource(Diary).lines.append((sim.tick, line, sim.rng.random()))
    hooks.pop(line, bool)(sim)


def chronicle(sim):
    def early(sim, dt):
        write(sim, "early")

    def ring(sim, dt):
        sim.emit(Rang(1))
        sim.emit(Rang(0))
        write(sim, "ring")

    def first_listener(event):
        if event.rounds_left:
            sim.emit(Rang(event.rounds_left - 1))
        write(sim, f"first listener {event.rounds_left}")

    sim.add_system(early, before="scripts")
    sim.add_system(ring, after="navigation")
    sim.add_system(lambda sim, dt: write(sim, "lambda"))
    sim.add_system(lambda sim, dt: write(sim, "timed"), every=0.2)
    sim.add_system(lambda sim, dt: write(sim, "late"))
    sim.on("arrived", lambda event: write(sim, "first arrival listener"))
    sim.on("arrived", lambda event: write(sim, "last arrival listener"))
    sim.on(Rang, first_listener)
    sim.on(Rang, lambda event: write(sim, f"last listener {event.rounds_left}"))


LINES = [
    *("early", "ring", "lambda", "timed", "late"),
    *("first arrival listener", "last arrival listener"),
    *("first listener 1", "last listener 1", "last listener 0"),
]
END = 12  # tick


@pytest.fixture
def sim():
    hooks.clear()
    sim = new_sim(chronicle)
    sim.spawn_many([(2, 2), (2, 5), (2, 8)]).go_to([(3, 2), (3, 5), (18, 8)])
    sim.step()
    return sim


def finish(sim):
    while sim.tick < END:
        sim.step()
    return sim.resource(Diary).lines.copy(), sim.state_hash()


def branches(sim, path):
    """Take the state in every way. Each result gives a simulation that is in that state."""
    state, twin = sim.snapshot(), sim.copy()
    sim.save(path)

    def load():
        (loaded := Simulation.load(path, components=[Diary, Rang])).add_plugin(chronicle)
        return loaded

    return {"copy": lambda: twin, "load": load, "restore": lambda: sim.restore(state) or sim}


def interrupt(sim):
    raise InterruptionError


def ends_of(branches):
    return {name: finish(branch()) for name, branch in branches.items()}


@pytest.mark.parametrize("line", LINES)
def test_a_state_taken_by_a_system_or_listener(sim, line, tmp_path):
    calm, taken = finish(sim.copy()), {}
    hooks[line] = lambda sim: taken.update(branches(sim, tmp_path / "slot.save"))
    assert finish(sim) == calm
    assert ends_of(taken) == {"copy": calm, "load": calm, "restore": calm}


@pytest.mark.parametrize("line", LINES)
def test_a_state_taken_after_an_exception(sim, line, tmp_path):
    calm, hooks[line] = finish(sim.copy()), interrupt
    with pytest.raises(InterruptionError):
        finish(sim)
    taken = branches(sim, tmp_path / "slot.save")
    assert finish(sim) == calm
    assert ends_of(taken) == {"copy": calm, "load": calm, "restore": calm}


@pytest.mark.parametrize("before", [None, "scripts", "movement"])
def test_a_system_added_earlier_in_that_tick_starts_in_the_next(sim, before):
    """It has the name of another, which has yet to run."""

    taken = []

    def add_and_take(sim):
        sim.add_system(lambda sim, dt: write(sim, "added"), before=before)
        taken.extend([sim.copy(), sim.snapshot()])

    hooks["early"] = add_and_take
    original, (twin, state) = finish(sim), taken
    sim.restore(state)
    assert (finish(twin), finish(sim)) == (original, original)
