"""Snapshots, copies and files at random moments, held to what they promise."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

import esper

from footfall.game import FootfallError, Simulation
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import world_of
from tests.driver.disturbing import check_disturbed
from tests.driver.rules import may_be_at_capacity, require
from tests.driver.tales import MODULES, Journal, code_in, interviewer_for, module_for, teller_for
from tests.driver.vocabulary.services import use_twice
from tests.driver.watching import view_of, watch
from tests.driver.world import EXTRAS, Alarm, Bell, KeenVision, Ledger, bookkeeping

TICKS = 3


class Brancher:
    def __init__(self, driver):
        self._driver, self._world, self._sim = driver, driver.world, driver.world.sim
        self._moments = WeakKeyDictionary()
        self.tales = module_for(driver.dice.randrange(MODULES))
        self.tell = teller_for(self._sim, self.tales)
        self.interview = interviewer_for(self._sim)
        self.is_quiet = False  # the meddler holds still, so that two runs can be compared

    def note(self, state):
        self._moments[state] = _summary(self._sim), self._world.walls.copy()

    def follow_restore(self, state):
        summary, self._world.walls = self._moments[state]
        require(_summary(self._sim) == summary, "a restore gives another state")
        self._driver.meddler.last_ticks.clear()
        self._driver.ground.update()
        self._world.count_agents()

    def check_twin(self, twin):
        require(_summary(twin) == _summary(self._sim), "a copy has another state")
        with self._quiet():
            twin.step(TICKS)

    @contextmanager
    def file(self):
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder) / "slot.save"

    def load(self, path):
        with self._sim.active():
            held = [type(c) for e in esper.get_entities() for c in esper.components_for_entity(e)]
        kinds, scripts = code_in(self.tales)
        classes = [*EXTRAS, KeenVision, Ledger, Bell, Alarm, Journal, *held, *kinds]
        scripts = [self.tell, self.interview, use_twice, *scripts]
        try:
            loaded = Simulation.load(path, components=classes, scripts=scripts, threads=1)
        except FootfallError as error:
            require(False, "a file that was saved does not load", error)
        self._driver.tally["Simulation.load"] += 1
        if bookkeeping in dict(world_of(self._sim).plugins):
            loaded.add_plugin(bookkeeping)
        require(_summary(loaded) == _summary(self._sim), "a file holds another state")
        return loaded

    def race(self):
        """The original, a watched copy, a loaded one and the original twice more go the same way.

        Tales carry on in each. The meddler's scripts, which roll dice, are ended first.
        """
        sim = self._sim
        with self._quiet(), self.file() as path:
            for task in list(world_of(sim).get(Scheduler).tasks.values()):
                if task.call.function == self._driver.meddler.script:
                    task.script.cancel()
            self._driver.tally["race with tales"] += bool(world_of(sim).get(Scheduler).tasks)
            state = sim.snapshot()
            sim.save(path)
            self._driver.tally["race with a question"] += bool(sim.input.question)
            watched, loaded = sim.copy(), self.load(path)
            questions = {each.input.question for each in (sim, watched, loaded)}
            require(len(questions) == 1, "a copy or a file has another question")
            ends = [_after_a_while(loaded)]
            is_alike = _after_a_while(watched, watch)[:2] == ends[0][:2]
            for each in () if self._expectations_may_meddle() else (state, path, state):
                ends.append(_after_a_while(sim))
                try:
                    sim.restore(each)
                except FootfallError as error:
                    require(False, "a state that was taken cannot be restored", error)
            self._driver.meddler.last_ticks.clear()
            require(all(it[:2] == ends[0][:2] for it in ends), "branches go different ways")
            require(is_alike, "a copy that is watched goes another way")
            require(all(it == ends[0] for it in ends), "branches look different")

    def disturb(self, disturbance):
        """Within a tick or a block, Ctrl-C and other threads would wait for the end of that."""
        if self._driver.is_outside:
            with self._quiet():
                check_disturbed(self._sim, disturbance, self._driver.dice.random())
            self._driver.tally[disturbance.__name__] += 1

    def _expectations_may_meddle(self):
        """Only the original has them, and asking a full `Vision` changes whom it tracks."""
        has_any = any(source.startswith("sim.expect") for source in self._driver.tally)
        return has_any and may_be_at_capacity(self._world)

    @contextmanager
    def _quiet(self):
        was_quiet, self.is_quiet = self.is_quiet, True
        try:
            yield
        finally:
            self.is_quiet = was_quiet


def _summary(sim):
    """The hash, and the state that is no part of it."""
    names = [agent.name for agent in sim.agents]
    return sim.state_hash(), [*sim.metrics.get("ticks", ())], names, view_of(sim)


def _after_a_while(sim, between_ticks=lambda sim: None):
    """The hash, the question and the view. The player answers on the way."""
    for tick in range(TICKS):
        between_ticks(sim)
        if tick == 1 and sim.input.question:
            sim.input.choose(0)
        sim.step()
    return sim.state_hash(), sim.input.question, view_of(sim)
