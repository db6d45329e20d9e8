"""What a scenario says should happen, checked after every tick."""

import math
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, number
from footfall.game.scripts.awaiting import LONGEST_WAIT, Condition, ConditionLike, as_condition
from footfall.game.world import World
from footfall.systems.schedule import Clock


class Verdict(StrEnum):
    UNDECIDED = "undecided"
    HELD = "held"
    FAILED = "failed"


@dataclass
class Expectation:
    text: str
    file: str
    line: int
    awaited: list[Condition]  # those still to come true, in order
    forbidden: Condition | None
    deadline: float  # ticks
    verdict: Verdict = Verdict.UNDECIDED
    time: float | None = None  # when it was decided
    detail: str = ""


@atomic_members
class Expectations:
    """`sim.expect`. A failure is recorded, and the run goes on."""

    def __init__(self, world: World) -> None:
        self._world = world

    def eventually(self, condition: ConditionLike, within: float | None = None) -> None:
        """It comes true within so many seconds from now, or else before the run ends."""
        wanted = as_condition(condition)
        self._add(f"eventually {wanted}", [wanted], None, within)

    def always(self, condition: ConditionLike) -> None:
        """It holds after every tick from now on."""
        wanted = as_condition(condition)
        self._add(f"always {wanted}", [], ~wanted, None)

    def never(self, condition: ConditionLike) -> None:
        """It holds after no tick from now on."""
        unwanted = as_condition(condition)
        self._add(f"never {unwanted}", [], unwanted, None)

    def in_order(self, *conditions: ConditionLike, within: float | None = None) -> None:
        """Each comes true at a later tick than the one before it did."""
        if not conditions:
            raise FootfallError("in_order needs at least one condition")
        wanted = [as_condition(condition) for condition in conditions]
        self._add(f"in order: {', then '.join(map(str, wanted))}", wanted, None, within)

    def _add(
        self, text: str, awaited: list[Condition], forbidden: Condition | None, within: float | None
    ) -> None:
        deadline, caller, clock = math.inf, sys._getframe(3), self._world.clock
        if within is not None:
            seconds = number(within, "within", least=0, most=LONGEST_WAIT)
            deadline, text = clock.tick + round(seconds * clock.rate), f"{text} within {within:g} s"
        where = caller.f_code.co_filename, caller.f_lineno
        expectation = Expectation(text, *where, awaited, forbidden, deadline)
        self._world.get(ExpectationChecker).add(expectation)


class ExpectationChecker:
    """Decides expectations. `describe_failures` says what has gone wrong for some entities."""

    def __init__(
        self, clock: Clock, describe_failures: Callable[[Collection[int]], list[str]]
    ) -> None:
        self._clock, self._describe_failures = clock, describe_failures
        self.all: list[Expectation] = []
        self.open: list[Expectation] = []
        self._left: tuple[int, Iterator[Expectation]] = -1, iter(())  # to check after a tick

    def add(self, expectation: Expectation) -> None:
        self.all.append(expectation)
        self.open.append(expectation)

    def clear(self) -> None:
        self.all, self.open, self._left = [], [], (-1, iter(()))

    def check(self, dt: float) -> None:
        """The system. After a condition has raised, it goes on with the next."""
        if self._left[0] != self._clock.tick:
            self._left = self._clock.tick, iter(self.open.copy())
        for each in self._left[1]:
            if each.verdict == Verdict.UNDECIDED:
                self._check_one(each)
        self._left = -1, iter(())
        self.open = [each for each in self.open if each.verdict == Verdict.UNDECIDED]

    def close(self) -> None:
        """Decide the rest: the run has gone its length, so what has not happened never will."""
        for each in (it for it in self.open if it.verdict == Verdict.UNDECIDED):
            self._decide(each, Verdict.FAILED if each.awaited else Verdict.HELD)
        self.open = []

    def _check_one(self, each: Expectation) -> None:
        if each.forbidden is not None:
            if each.forbidden:
                self._decide(each, Verdict.FAILED)
            return
        if each.awaited[0]:
            del each.awaited[0]
        if not each.awaited:
            self._decide(each, Verdict.HELD)
        elif self._clock.tick >= each.deadline:
            self._decide(each, Verdict.FAILED)

    def _decide(self, expectation: Expectation, verdict: Verdict) -> None:
        expectation.verdict, expectation.time = verdict, self._clock.tick / self._clock.rate
        if expectation.awaited:
            awaited = expectation.awaited[0]
            causes = self._describe_failures(awaited._about)
            expectation.detail = "; ".join([f"still waiting for: {awaited}", *causes])
