"""What a scenario says should happen, checked after every tick."""

import math
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Protocol

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, number
from footfall.game.scripts.awaiting import LONGEST_WAIT, Condition, ConditionLike, as_condition
from footfall.systems.system import Clock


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


class Witness(Protocol):
    """Knows of things that went wrong for agents."""

    def note(self) -> None: ...

    def describe(self, entities: Collection[int]) -> list[str]: ...


@atomic_members
class Expectations:
    """`sim.expect`. A failure is recorded, and the run goes on."""

    def __init__(self, clock: Clock, witness: Witness, queue: Callable[..., None]) -> None:
        """`queue` takes calls to be made next, so that a condition that raises stops no other."""
        self._clock, self._witness, self._queue = clock, witness, queue
        self._all: list[Expectation] = []
        self._open: list[Expectation] = []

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
        deadline, caller = math.inf, sys._getframe(3)
        if within is not None:
            deadline = self._clock.tick + round(
                number(within, "within", least=0, most=LONGEST_WAIT) * self._clock.rate
            )
            text += f" within {within:g} s"
        expectation = Expectation(
            text, caller.f_code.co_filename, caller.f_lineno, awaited, forbidden, deadline
        )
        self._all.append(expectation)
        self._open.append(expectation)

    def _check(self) -> None:
        self._witness.note()
        self._queue(*(partial(self._check_one, each) for each in self._open), self._drop_decided)

    def _check_one(self, each: Expectation) -> None:
        if each.verdict != Verdict.UNDECIDED:
            return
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

    def _drop_decided(self) -> None:
        self._open[:] = [each for each in self._open if each.verdict == Verdict.UNDECIDED]

    def _close(self) -> None:
        """The run has gone its full length, so what has not happened never will."""
        self._drop_decided()
        for each in self._open:
            self._decide(each, Verdict.FAILED if each.awaited else Verdict.HELD)
        self._open.clear()

    def _decide(self, expectation: Expectation, verdict: Verdict) -> None:
        expectation.verdict, expectation.time = verdict, self._clock.tick / self._clock.rate
        if expectation.awaited:
            awaited = expectation.awaited[0]
            causes = self._witness.describe(awaited._about)
            expectation.detail = "; ".join([f"still waiting for: {awaited}", *causes])
