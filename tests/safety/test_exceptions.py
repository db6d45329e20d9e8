"""After an exception from users' code, the next step finishes that tick. Nothing happens twice."""

import random
from contextlib import suppress
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Body, Position, Vision
from footfall.game import FootfallError, Level, Simulation
from footfall.systems.movement.system import MovementSystem


class BugError(Exception):
    pass


class Story:
    """A run full of users' code, which notes its calls. `fails(kind)` says if one then raises."""

    def __init__(self, tick_rate, fails):
        self.sim = sim = Simulation(Level(12, 8), tick_rate=tick_rate)
        self.calls, self.errors, self._fails, self._end = [], 0, fails, 2 * tick_rate
        for phase in ("scripts", "perception", "navigation", "movement"):
            for side in ("before", "after", "after"):
                sim.add_system(
                    lambda *_, it=(side, phase): self._note("system", *it), **{side: phase}
                )
        sim.add_system(self._once, before="scripts")
        sim.add_system(lambda sim, dt: sim.tick % 3 and sim.input.press("e"))
        sim.add_system(lambda sim, dt: sim.tick == self._end - 1 and sim.stop(), before="scripts")
        for kind in ("spotted", "spotted", "touched", "arrived"):
            sim.on(kind, lambda it: self._note("callback", it.kind, it.agent.entity, it.time))
        for number in range(3):
            sim.expect.never(lambda number=number: self._note("condition", number))
        sim.add_source(box(0, 0, 2, 8), Vision(range=2), rate=8, to=box(6, 0, 7, 8), speed=5)
        self._tallies = sim.add_sink(box(6, 0, 7, 8)), sim.add_counter([(4, 0), (4, 8)])
        for agent in sim.spawn_many([(3, y) for y in range(1, 8)], Vision(range=2), speed=3):
            agent.go_to((11, 4))
            agent.start(self._errand), agent.start(self._guard), agent.start(self._guard)

    def play(self):
        while True:
            try:
                self.sim.step(10**6)
            except BugError:
                self.errors += 1
            else:
                return (
                    self.calls,
                    self.sim.state_hash(),
                    [it.times.tolist() for it in self._tallies],
                )

    def _note(self, kind, *more):
        sim = self.sim
        self.calls.append(
            (sim.tick, kind, *more, sim.input.pressed("e"), len(sim.draw._marks.drawn))
        )
        sim.draw.circle((1, 1), 1)
        if self._fails(kind):
            raise BugError

    async def _errand(self, me):
        await me.wait(self.sim.rng.uniform(0, 0.2))
        me.start(self._errand)
        self._note("script", me.entity)

    async def _guard(self, me):
        try:
            await me.wait(1000)
        finally:
            if self.sim.tick < self._end:
                self._note("finally", me.entity)

    def _once(self, sim, dt):
        sim.remove_system(self._once)
        sim.add_system(lambda sim, dt: self._note("system", "added"))
        self._note("system", "once")


@pytest.mark.parametrize("tick_rate", [10, 60])
@pytest.mark.parametrize("chance", [0.1, 1])
@pytest.mark.parametrize("who", ["system", "script", "finally", "callback", "condition", "all"])
def test_only_the_rest_of_that_call_is_lost(who, chance, tick_rate):
    dice = random.Random(1)
    story = Story(tick_rate, lambda kind: who in (kind, "all") and dice.random() < chance)
    assert story.play() == Story(tick_rate, lambda kind: False).play()
    assert story.errors


def failing_once(sim, **place):
    ticks = []

    def system(sim, dt):
        ticks.append(sim.tick)
        if len(ticks) == 3:
            raise BugError

    sim.add_system(system, **place)
    return ticks


def walker():
    sim = Simulation(Level(20, 10))
    sim.spawn((1, 1)).go_to((19, 1))
    return sim


def test_the_next_step_finishes_that_tick_and_no_more():
    sim, alone = walker(), walker()
    ticks = failing_once(sim)
    with pytest.raises(BugError):
        sim.step(10)
    assert sim.tick == 2
    sim.step()
    alone.step(3)
    assert (ticks, sim.state_hash()) == ([0, 1, 2], alone.state_hash())


@pytest.mark.parametrize("phase", ["scripts", "navigation", "movement"])
def test_a_state_taken_after_an_exception_finishes_that_tick_too(phase, tmp_path):
    sim, alone = walker(), walker()
    failing_once(sim, after=phase)
    with pytest.raises(BugError):
        sim.step(10)
    sim.save(tmp_path / "slot.save")
    state, others = sim.snapshot(), [sim.copy(), Simulation.load(tmp_path / "slot.save")]
    sim.step(4)
    sim.restore(state)
    alone.step(7)
    for each in (sim, *others):
        each.step(5)
        assert each.state_hash() == alone.state_hash()


def test_a_restore_drops_what_was_left_of_the_tick():
    sim, told = walker(), []
    sim.on("arrived", lambda event: 1 / 0)
    sim.on("arrived", told.append)
    state = sim.snapshot()
    with pytest.raises(ZeroDivisionError):
        sim.run(20)
    sim.restore(state)
    sim.step()
    assert (sim.tick, told) == (1, [])


def test_a_refused_esper_call_skips_no_phase():
    sim, alone = walker(), walker()

    def meddle(sim, dt):
        if sim.tick == 2:
            esper.add_component(1, Position(1, 1), Body)

    sim.add_system(meddle, before="movement")
    while sim.tick < 5:
        with suppress(FootfallError):
            sim.step()
    alone.step(5)
    assert sim.state_hash() == alone.state_hash()


def test_a_condition_with_no_truth_value_does_no_damage():
    sim = walker()
    sim.expect.always(lambda: sim.tick > 1 or np.ones(2))
    with pytest.raises(ValueError, match="truth value"):
        sim.step()
    sim.step()
    assert sim.tick == 2


def test_processors_are_never_compared():
    @dataclass
    class Field(esper.Processor):
        cells: object

        def process(self, dt):
            sim.remove_system(self)
            sim.add_system(Field(self.cells + 1), before="scripts")
            seen.append(self.cells[0])

    sim, seen = walker(), []
    sim.add_system(Field(np.zeros(2)), before="scripts")
    sim.step(3)
    assert seen == [0, 1, 2]


def test_a_key_pressed_after_an_exception_is_for_all_of_the_next_tick():
    sim, pressed = walker(), []
    for phase in ("scripts", "movement"):
        sim.add_system(
            lambda sim, dt: sim.input.pressed("e") and pressed.append(sim.tick), after=phase
        )
    failing_once(sim, after="navigation")
    with pytest.raises(BugError):
        sim.step(10)
    sim.input.press("e")
    sim.step(3)
    assert pressed == [3, 3]


def test_a_finally_block_that_raises_keeps_nobody_from_being_removed():
    async def clumsy(me):
        try:
            await me.wait(100)
        finally:
            raise BugError(me.entity)

    sim = Simulation(Level(5, 5))
    crowd = sim.spawn_many([(1, 1), (2, 2)])
    scripts = [agent.start(clumsy) for agent in crowd]
    sim.step()
    with pytest.raises(BugError, match="1") as caught:
        sim.remove(crowd)
    assert "BugError(2)" in caught.value.__notes__[-1]
    assert not sim.agents
    assert all(script.done for script in scripts)


@pytest.mark.parametrize("error", [MemoryError, TimeoutError])
def test_a_tick_that_is_broken_off_inside_footfall_is_never_run_on_or_saved(
    error, monkeypatch, tmp_path
):
    sim, alone, slot = walker(), walker(), tmp_path / "slot.save"
    sim.save(slot)
    state, good = sim.snapshot(), slot.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(MovementSystem, "_scene", lambda *_: exec(f"raise {error.__name__}"))
        with pytest.raises(error):
            sim.step()
    for call in (sim.step, sim.snapshot, sim.copy, lambda: sim.save(slot)):
        with pytest.raises(FootfallError, match=r"damaged, since .* restore a snapshot"):
            call()
    assert slot.read_bytes() == good
    sim.restore(state)
    sim.step(5), alone.step(5)
    assert sim.state_hash() == alone.state_hash()
