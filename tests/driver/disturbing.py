"""Interrupts, exceptions and a second thread, on copies of the state that the driver is in."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from footfall.game import FootfallError
from tests.driver.meddling import SLOTS, UsersOwnError
from tests.driver.rules import require
from tests.safety.interrupting import ctrl_c_after, stop_ignoring_ctrl_c

TICKS = 4
EVENTS = "spotted", "lost", "heard", "arrived", "touched", "entered"


class Branch:
    """A copy with systems, scripts, callbacks and an expectation, which all note their calls."""

    def __init__(self, original, seed, failure_rate=0):
        self.sim = sim = original.copy(scripts="drop")
        self.calls, self.end = [], sim.tick + TICKS
        self._dice, self._failure_rate = random.Random(seed), failure_rate
        for side, phase in SLOTS:
            sim.add_system(lambda sim, dt, it=(side, phase): self._note(*it), **{side: phase})
        for kind in EVENTS * 2:
            sim.on(kind, lambda event: self._note(event.kind, (event.agent or event.shot).entity))
        for agent in sim.agents[:4]:
            agent.start(self._script)
        sim.expect.never(self._note)

    def outcome(self):
        return self.sim.state_hash(), self.calls

    async def _script(self, me):
        with suppress(FootfallError):
            me.go_to(self.sim.rng.uniform(*[self.sim.level.bounds[n : n + 2] for n in (0, 2)]))
        me.start(self._script)
        self._note("script", me.entity)

    def _note(self, *what):
        self.calls.append((self.sim.tick, *what))
        if self.sim.tick < self.end and self._dice.random() < self._failure_rate:
            raise UsersOwnError


def with_interrupts(branch, dice):
    stop_ignoring_ctrl_c()
    while branch.sim.tick < branch.end:
        with suppress(KeyboardInterrupt), ctrl_c_after(int(10 ** dice.uniform(0, 3.7))):
            branch.sim.step(branch.end - branch.sim.tick)


def with_exceptions(branch, dice):
    while branch.sim.tick < branch.end:
        with suppress(UsersOwnError):
            branch.sim.step()


def with_a_second_thread(branch, dice):
    sim, is_over, has_begun = branch.sim, threading.Event(), threading.Event()

    def ask():
        while not is_over.is_set():
            has_begun.set()
            sim.raycast(sim.level.bounds[:2], sim.level.bounds[2:])
            sim.group().lidar(4)
            sim.snapshot(scripts="drop")

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(ask)
        has_begun.wait()
        try:
            sim.step(TICKS)
        finally:
            is_over.set()
        other.result()


def check_disturbed(sim, disturbance, seed):
    """The calls of users' code, and the state, are those of a branch that was left alone."""
    calm = Branch(sim, seed)
    calm.sim.step(TICKS)
    branch = Branch(sim, seed, failure_rate=0.2 if disturbance is with_exceptions else 0)
    disturbance(branch, random.Random(seed))
    require(branch.outcome() == calm.outcome(), f"a run {disturbance.__name__} goes another way")
