"""What a scenario says should happen, checked after every tick."""

import math
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, number
from footfall.components.travel import ORDERS, REASON_TEXTS, Reason, Status
from footfall.game.scripts.awaiting import LONGEST_WAIT, Condition, ConditionLike, as_condition
from footfall.game.world import World
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.schedule import Phase

_MOST_KEPT, _MOST_TOLD = 10_000, 2  # failed moves


def install(world: World) -> None:
    """The plugin behind `sim.expect`."""
    world.provide(Expectations(world))
    checker = world.provide(ExpectationChecker(world))
    world.add_system(checker.test, Phase.OBSERVERS, when=lambda: checker.open, calls_user_code=True)
    world.hooks.on_reset.append(checker.clear)


class Verdict(StrEnum):
    UNDECIDED = "undecided"
    HELD = "held"
    FAILED = "failed"


@dataclass
class Expectation:
    """One expectation, the line that stated it, and how it stands."""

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
        checker = self._world.get(ExpectationChecker)
        checker.all.append(Expectation(text, *where, awaited, forbidden, deadline))
        checker.open.append(checker.all[-1])


class ExpectationChecker:
    """Decides expectations."""

    def __init__(self, world: World) -> None:
        self._world, self._clock = world, world.clock
        self.clear()

    def clear(self) -> None:
        self.all, self.open = list[Expectation](), list[Expectation]()
        self._left: tuple[int, Iterator[Expectation]] = -1, iter(())  # to check after a tick
        self._failed: dict[int, tuple[Status, int, float]] = {}  # by entity: status, reason, time

    def test(self, dt: float) -> None:
        """Test the open ones. After a condition has raised, it goes on with the next."""
        self._note_failed_moves()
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
        if each.awaited and each.awaited[0]:
            del each.awaited[0]
        if each.forbidden is None and not each.awaited:
            self._decide(each, Verdict.HELD)
        elif each.forbidden or self._clock.tick >= each.deadline:
            self._decide(each, Verdict.FAILED)

    def _decide(self, expectation: Expectation, verdict: Verdict) -> None:
        expectation.verdict, expectation.time = verdict, self._clock.time
        if expectation.awaited:
            awaited = expectation.awaited[0]
            causes = self._describe_failed_moves(awaited._about)
            expectation.detail = "; ".join([f"still waiting for: {awaited}", *causes])

    def _note_failed_moves(self) -> None:
        """Remember the moves that have failed in this tick, since one is often the cause."""
        agents, ended = self._world.agents, self._world.get(NavigationSystem).state.ended
        for status in (Status.UNREACHABLE, Status.BLOCKED) if len(ended.entities) else ():
            for entity in ended.entities[ended.statuses == status.value][:_MOST_KEPT].tolist():
                if (row := agents.row_of.get(entity)) is not None:
                    reason = agents.column((ORDERS, "reason")).item(row)
                    self._failed[entity] = status, reason, self._clock.time
        while len(self._failed) > _MOST_KEPT:
            del self._failed[next(iter(self._failed))]

    def _describe_failed_moves(self, entities: Collection[int]) -> Iterator[str]:
        """Sentences on the failed moves of some agents; or with none given, of anyone."""
        failed = [entity for entity in entities or self._failed if entity in self._failed]
        for entity in failed[:_MOST_TOLD]:
            status, reason, time = self._failed[entity]
            name = self._world.names.by_entity.get(entity, f"agent {entity}")
            why = f": {REASON_TEXTS[Reason(reason)]}" if reason else ""
            yield f"a move of {name} was {status.name.lower()} at {time:.2f} s{why}"
        if len(failed) > _MOST_TOLD:
            yield f"moves of {len(failed) - _MOST_TOLD:,} others failed too"
