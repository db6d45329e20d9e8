"""The code that a user would write: systems, scripts, callbacks and blocks, all making calls."""

import math
import warnings
from contextlib import suppress

import esper

from footfall.components import Crate
from footfall.game import Agent, FootfallError
from tests.driver.rules import check_result, require
from tests.driver.vocabulary import calls
from tests.driver.vocabulary.values import PHASES, draw
from tests.driver.world import FIELDS

SLOTS = [(side, phase) for phase in PHASES for side in ("before", "after")]
CONTEXTS = [
    *("outside", "script", "finally", "callback", "added system", "active block", "columns block"),
    *(f"{side} {phase}" for side, phase in SLOTS),
]
CELLS = {  # by the kind of an array's dtype
    "f": [0.3, 0.3, 1, 2, 4, 4, 0, -1, 1e-9, 1e5, 1e300, math.inf, math.nan],
    "i": [1, 2, 64, 0, -1, 10**6],
    "b": [False, True],
}


class UsersOwnError(Exception):
    """A bug in the user's code. It has to come out as it is, and leave the simulation usable."""


class Hook(esper.Processor):
    def __init__(self, function):
        self.function = function

    def process(self, dt):
        self.function(None, dt)


class Meddler:
    def __init__(self, driver):
        self.driver, self.dice, self.sim = driver, driver.dice, driver.world.sim
        self.eagerness = self.dice.choice([0.02, 0.05, 0.15])
        self.last_ticks = {}  # in which each of its first systems was called, since any restore
        for number, (side, phase) in enumerate(SLOTS):
            self.sim.add_system(self.system(f"{side} {phase}", number % 3 == 0), **{side: phase})

    def __deepcopy__(self, memo):
        return self  # in a copy of the simulation, its scripts end as they wake

    def make_calls(self, context):
        with self.driver.inside(context):
            for _ in range(self.dice.randint(1, 3)):
                self.driver.make_any()

    def system(self, context, as_processor):
        def system(sim, dt):
            if context != "added system" and not self.driver.brancher.is_quiet:
                tick, last = self.sim.tick, self.last_ticks.get(context)
                require(last in (None, tick - 1), "a system missed a tick, or ran twice", context)
                self.last_ticks[context] = tick
            self._now_and_then(context, self.eagerness)

        return Hook(system) if as_processor else system

    def listener(self):
        def listener(event):
            if self.driver.brancher.is_quiet:  # one that a script added goes with a copy
                return
            if not self.driver.is_unsettled:
                check_result("finite", [event.position, (event.agent or event.shot).position])
            met = event.other if isinstance(event.other, Agent) else event.agent
            self.driver.world.kept["agent"].extend([met] if met else [])
            self.driver.world.kept["item"].extend([event.shot] if event.shot else [])
            self._now_and_then("callback", 0.3)

        return listener

    def own_listener(self):
        return lambda event: self._now_and_then("callback", 0.3)

    async def script(self, me):
        given = {} if me is self.sim else {"agent": me}
        try:
            for _ in range(self.dice.randint(1, 6)):
                if self.driver.brancher.is_quiet:
                    return
                self._now_and_then("script", 0.5)
                with self.driver.inside("script"):
                    awaitable = self._awaitable(given)
                with suppress(FootfallError):
                    await (self.sim.wait(0) if awaitable is None else awaitable)
        finally:
            if not self.driver.is_over and self.dice.random() < 0.3:
                self.make_calls("finally")

    def edit_columns(self, *kinds, with_calls=False):
        with self.sim.columns(*dict.fromkeys(kinds)) as items:
            for kind, item in zip(dict.fromkeys(kinds), items, strict=True):
                if kind in FIELDS:
                    self._edit(kind, item, self.dice.choice(FIELDS[kind]))
            if with_calls:
                self.make_calls("columns block")
            if self.dice.random() < 0.1:
                raise UsersOwnError

    def index(self, group, index):
        try:
            return group[index]
        except FootfallError as error:
            is_right = isinstance(error, IndexError) or self.driver.is_unsettled
            require(is_right, "a bad index is not an IndexError", error)
            raise

    def expect_warning(self, function, *arguments):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            function(*arguments)
        require(caught, "changing sim.level gave no warning")

    def _now_and_then(self, context, chance):
        if self.dice.random() < chance and not (
            self.driver.is_over or self.driver.brancher.is_quiet
        ):
            self.make_calls(context)
            if self.dice.random() < 0.01:
                self.driver.upsets += 1
                raise UsersOwnError

    def _awaitable(self, given):
        made = self.driver.make(self.dice.choice(calls.AWAITABLES), **given)
        if hasattr(made, "until") and self.dice.random() < 0.6:
            return self.driver.make(calls.UNTIL, action=made)
        return made

    def _edit(self, kind, item, field):
        array = getattr(item, field)
        if self.dice.random() < 0.2:
            whole = draw("numbers", self.driver, {"points": array})
            self.driver.remark(f"columns: {kind.__name__}.{field} =", whole)
            setattr(item, field, whole)
        elif len(array) and (array.flags.writeable or kind is not Crate):
            rows = self.dice.choice([slice(None), self.dice.randrange(len(array))])
            cell = self.dice.choice(CELLS[array.dtype.kind])
            self.driver.remark(f"columns: {kind.__name__}.{field}[{rows}] =", cell)
            array[rows] = cell
