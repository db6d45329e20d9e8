"""What a scenario says should happen, checked after every tick."""

import math
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, NamedTuple

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, number
from footfall.components.records import Bounds
from footfall.components.store import Resource
from footfall.components.travel import Reason, Status, reason_text
from footfall.game.scripts.awaiting import LONGEST_WAIT, Condition, ConditionLike, as_condition
from footfall.game.world import World
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.schedule import Origin, Phase

_MOST_KEPT, _MOST_TOLD = 10_000, 2  # failed moves


def install(world: World) -> None:
    """The plugin behind `sim.expect`."""
    world.provide(Expectations(world))
    checker = world.provide(ExpectationChecker(world))
    world.add_system(checker.test, Phase.OBSERVERS, when=lambda: checker.open, calls_user_code=True)
    world.hooks.on_reset.append(checker.clear)
    world.hooks.after_restore.append(checker.find_open)


class Verdict(StrEnum):
    UNDECIDED = "undecided"
    HELD = "held"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class Expectation:
    """One expectation, and the line that stated it."""

    number: int
    text: str
    file: str
    line: int
    awaited: tuple[Condition, ...]  # that are to come true, in order
    forbidden: Condition | None
    deadline: float  # ticks
    origin: Origin


class Standing(NamedTuple):
    """What an expectation has seen so far."""

    text: str  # which tells it from one that another program gave its number
    met: Annotated[int, Bounds(0)] = 0  # how many of the conditions that it awaits
    verdict: Verdict = Verdict.UNDECIDED
    time: float | None = None  # when it was decided
    detail: str = ""


@dataclass
class ExpectationState(Resource, key="expectations", is_hashed=False):
    standings: dict[int, Standing] = field(default_factory=dict)  # by number
    # The moves that have failed, by entity: status, reason and time.
    failed: dict[int, tuple[Status, Reason, float]] = field(default_factory=dict)
    shut_doors: dict[int, tuple[str, ...]] = field(default_factory=dict)  # in the way of those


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
        origin, checker = self._world.schedule.origin, self._world.get(ExpectationChecker)
        checker.add(
            Expectation(checker.count, text, *where, tuple(awaited), forbidden, deadline, origin)
        )


class ExpectationChecker:
    """Decides expectations. They are code, and their standings are state."""

    def __init__(self, world: World) -> None:
        self._world, self._clock, self._state = (
            world,
            world.clock,
            world.add_resource(ExpectationState()),
        )
        self.clear()

    def clear(self) -> None:
        self.made, self.count = list[Expectation](), 0
        self.find_open()

    def add(self, expectation: Expectation) -> None:
        self._state.standings.pop(expectation.number, None)
        self.made.append(expectation)
        self.open.append(expectation)
        self.count += 1

    def replace(self, is_wanted: Callable[[Origin], bool], saved: list[Expectation]) -> None:
        """Put saved expectations in the place of all those of some origins."""
        others = (each for each in self.made if not is_wanted(each.origin))
        self.made = sorted([*others, *saved], key=lambda each: each.number)
        self.count = max([self.count, *(each.number + 1 for each in saved)])
        self.find_open()

    def find_open(self) -> None:
        """Work out which are undecided, as after a restore."""
        self.open = self._undecided()
        self._left: tuple[int, Iterator[Expectation]] = -1, iter(())  # to check after a tick
        self._at_the_end, self._has_news = dict[Expectation, Standing](), False

    def standing_of(self, expectation: Expectation) -> Standing:
        standing = self._state.standings.get(expectation.number)
        return (
            standing
            if standing and standing.text == expectation.text
            else Standing(expectation.text)
        )

    def standings(self) -> list[tuple[Expectation, Standing]]:
        return [(it, self._at_the_end.get(it) or self.standing_of(it)) for it in self.made]

    def test(self, dt: float) -> None:
        """Test the open ones. After a condition has raised, it goes on with the next."""
        self._note_failed_moves()
        if self._left[0] != self._clock.tick:
            self._left = (
                self._clock.tick,
                iter(self._undecided() if self._has_news else self.open.copy()),
            )
        for each in self._left[1]:
            self._check_one(each)
        self._left = -1, iter(())
        if self._has_news:
            self.find_open()

    def close(self) -> None:
        """Decide the rest: the run has gone its length, so what has not happened never will.

        That is no part of the state, from which a longer run may go on.
        """
        verdicts = (
            (it, Verdict.FAILED if it.awaited else Verdict.HELD) for it in self._undecided()
        )
        self._at_the_end |= {it: self._decided(it, verdict) for it, verdict in verdicts}
        self.open = []

    def _undecided(self) -> list[Expectation]:
        return [it for it in self.made if self.standing_of(it).verdict == Verdict.UNDECIDED]

    def _check_one(self, each: Expectation) -> None:
        met = self.standing_of(each).met if len(each.awaited) > 1 else 0
        if met < len(each.awaited) and each.awaited[met]:
            self._state.standings[each.number] = Standing(each.text, met := met + 1)
        if each.forbidden is None and met >= len(each.awaited):
            self._decide(each, Verdict.HELD)
        elif each.forbidden or self._clock.tick >= each.deadline:
            self._decide(each, Verdict.FAILED)

    def _decide(self, each: Expectation, verdict: Verdict) -> None:
        self._state.standings[each.number], self._has_news = self._decided(each, verdict), True

    def _decided(self, each: Expectation, verdict: Verdict) -> Standing:
        met, detail = self.standing_of(each).met, ""
        for awaited in each.awaited[met : met + 1]:
            causes = self._describe_failed_moves(awaited._about)
            detail = "; ".join([f"still waiting for: {awaited}", *causes])
        return Standing(each.text, met, verdict, self._clock.time, detail)

    def _note_failed_moves(self) -> None:
        """Remember the moves that have failed in this tick, since one is often the cause."""
        agents, ended = self._world.agents, self._world.get(NavigationSystem).state.ended
        moves = self._world.get(NavigationSystem).move_table
        for status in (Status.UNREACHABLE, Status.BLOCKED) if len(ended.entities) else ():
            for entity in ended.entities[ended.statuses == status.value][:_MOST_KEPT].tolist():
                if (row := agents.row_of.get(entity)) is not None:
                    _, reason, doors = moves.state_of(entity, moves.serial_of(row))
                    self._state.shut_doors[entity] = moves.doors_named(doors)
                    self._state.failed[entity] = status, Reason(reason), self._clock.time
        while len(self._state.failed) > _MOST_KEPT:
            del self._state.failed[oldest := next(iter(self._state.failed))]
            self._state.shut_doors.pop(oldest, None)

    def _describe_failed_moves(self, entities: Collection[int]) -> Iterator[str]:
        """Sentences on the failed moves of some agents; or with none given, of anyone."""
        failed = [
            entity for entity in entities or self._state.failed if entity in self._state.failed
        ]
        for entity in failed[:_MOST_TOLD]:
            status, reason, time = self._state.failed[entity]
            name = self._world.names.by_entity.get(entity, f"agent {entity}")
            doors = self._state.shut_doors.get(entity, ())
            why = f": {reason_text(reason, doors)}" if reason else ""
            yield f"a move of {name} was {status.name.lower()} at {time:.2f} s{why}"
        if len(failed) > _MOST_TOLD:
            yield f"moves of {len(failed) - _MOST_TOLD:,} others failed too"
