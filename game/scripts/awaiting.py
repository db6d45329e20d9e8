"""What a script can await, and the alarms that wake it. Between alarms it costs nothing.

An alarm is a hint: a woken script checks for itself, and goes back to waiting if it was early.
"""

import dis
import functools
import inspect
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

import numpy as np

from footfall.components.atomic import atomic, atomic_members
from footfall.components.errors import FootfallError, brief, number
from footfall.components.interrupts import call_user_code
from footfall.components.records import NOBODY, POINT, Array, grown, record
from footfall.systems.arguments import call_error
from footfall.systems.schedule import Clock

P = ParamSpec("P")
T = TypeVar("T")

LONGEST_WAIT = 1e12  # s

_PADDING, _DISCARD = dis.opmap["CACHE"], dis.opmap["POP_TOP"]


class AtTick(NamedTuple):
    tick: int


class Signal(NamedTuple):
    topic: str
    subject: Hashable


class Crossing(NamedTuple):
    """A body going in or out of a circle round a point, or round another body."""

    row: int
    centre: complex
    other_row: int
    radius: float
    is_inside: bool


Alarm: TypeAlias = AtTick | Signal | Crossing
Waits: TypeAlias = Generator[list[Alarm], None, T]  # yields what should wake it next
NEXT_TICK = AtTick(0)
_FindAlarms: TypeAlias = Callable[[], list[Alarm]]  # after which a condition may have changed

_CROSSING = record(row=int, centre=POINT, other_row=int, radius=float, is_inside=bool, sleeper=int)
_UNUSED = (0, 0j, NOBODY, 0.0, False, NOBODY)


class Alarms:
    """The alarms of waiting scripts. Sleepers are known by number, and wake in that order."""

    def __init__(self) -> None:
        self._armed: defaultdict[int, list[AtTick | Signal]] = defaultdict(list)  # by sleeper
        self.sleepers: defaultdict[AtTick | Signal, set[int]] = defaultdict(set)
        self._crossings = np.zeros(0, _CROSSING)
        self._slots: defaultdict[int, list[int]] = defaultdict(list)
        self._free_slots: list[int] = []
        self._due: set[int] = set()

    def arm(self, sleeper: int, alarms: Iterable[Alarm], tick: int) -> None:
        """Have a sleeper woken by any of these alarms."""
        for alarm in alarms:
            if isinstance(alarm, Crossing):
                self._add_crossing(sleeper, alarm)
            elif isinstance(alarm, AtTick) and alarm.tick <= tick + 1:
                self._due.add(sleeper)
            else:
                self.sleepers[alarm].add(sleeper)
                self._armed[sleeper].append(alarm)

    def clear(self, sleeper: int) -> None:
        """Take away all of a sleeper's alarms."""
        self._due.discard(sleeper)
        for alarm in self._armed.pop(sleeper, ()):
            if alarm in self.sleepers:
                self.sleepers[alarm].discard(sleeper)
                if not self.sleepers[alarm]:
                    del self.sleepers[alarm]
        for slot in self._slots.pop(sleeper, ()):
            self._crossings[slot] = _UNUSED
            self._free_slots.append(slot)

    def ring(self, topic: str, subjects: Iterable[Hashable]) -> None:
        """Wake, in the next tick, those who wait for a signal about any of these subjects."""
        for subject in subjects:
            self._due.update(self.sleepers.pop(Signal(topic, subject), ()))

    def due(self, tick: int, at: Array) -> list[int]:
        """The sleepers to wake now."""
        self._due.update(self.sleepers.pop(AtTick(tick), ()))
        if self._slots:
            table = self._crossings[self._crossings["sleeper"] != NOBODY]
            others = table["other_row"]
            centres = np.where(others == NOBODY, table["centre"], at[others])
            is_inside = np.abs(at[table["row"]] - centres) <= table["radius"]
            self._due.update(table["sleeper"][is_inside != table["is_inside"]].tolist())
        return sorted(self._due)

    def _add_crossing(self, sleeper: int, crossing: Crossing) -> None:
        if not self._free_slots:
            size = len(self._crossings)
            self._crossings = grown(self._crossings, size + 16)
            self._crossings[size:] = _UNUSED
            self._free_slots.extend(range(size, len(self._crossings)))
        slot = self._free_slots.pop()
        self._crossings[slot] = (*crossing, sleeper)
        self._slots[sleeper].append(slot)


class ScriptError(FootfallError):
    """A script misused `await`."""


def must_be_awaited(method: Callable[P, T]) -> Callable[P, T]:
    """Raise at the call if its result is thrown away, since it then does nothing at all.

    Waiting for the result to be collected would not do: `while True: me.wait(1)` never yields.
    """
    method = atomic(method)  # here, so that `checked` is called straight from the user's code

    @functools.wraps(method)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        result, caller = method(*arguments, **keywords), sys._getframe(1)
        code, index = caller.f_code.co_code, caller.f_lasti + 2
        while code[index] == _PADDING:
            index += 2
        if code[index] == _DISCARD:
            raise ScriptError(
                f"{method.__name__}(...) does nothing unless it is awaited; "
                "put `await` in front of it, inside an `async def` script"
            )
        return result

    return checked


@atomic_members
class Condition:
    """A test of the present state. Combine with `&`, `|` and `~`; await to wait until it holds."""

    def __init__(
        self, test: Callable[[], object], text: str, alarms: _FindAlarms, about: tuple[int, ...]
    ) -> None:
        self._test, self._text, self._alarms = test, text, alarms
        self._about = about  # the entities that it speaks of

    def __bool__(self) -> bool:
        return bool(self._test())

    def __await__(self) -> Waits[None]:
        if self:
            yield [NEXT_TICK]
            return
        while not self:
            yield self._alarms()

    def __and__(self, other: "ConditionLike") -> "Condition":
        return self._combined(all, "and", as_condition(other))

    def __or__(self, other: "ConditionLike") -> "Condition":
        return self._combined(any, "or", as_condition(other))

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "Condition":
        return Condition(lambda: not self, f"not {self}", self._alarms, self._about)

    def __repr__(self) -> str:
        return self._text

    def _combined(self, rule: Callable[[Any], bool], word: str, other: "Condition") -> "Condition":
        def alarms() -> list[Alarm]:
            return self._alarms() + other._alarms()

        about = tuple(dict.fromkeys(self._about + other._about))
        return Condition(lambda: rule((self, other)), f"({self} {word} {other})", alarms, about)


ConditionLike: TypeAlias = Condition | Callable[[], object]
_NEVER = Condition(lambda: False, "never", list, ())


def as_condition(value: object) -> Condition:
    """Check a condition, or make one of a plain function that is then tested in every tick."""
    if isinstance(value, Condition):
        return value
    if not callable(value) or inspect.iscoroutinefunction(value) or call_error(value, (), {}):
        raise FootfallError(
            f"expected a condition or a plain function without arguments, not {brief(value)}; "
            "to test a value afresh each tick, write `lambda: ...`"
        )
    name = getattr(value, "__name__", "<lambda>")
    test = functools.partial(call_user_code, value)
    return Condition(test, "the condition" if name == "<lambda>" else name, lambda: [NEXT_TICK], ())


def alarms_of(condition: Condition) -> list[Alarm]:
    """What has to happen before a condition can change."""
    return condition._alarms()


class Ending(StrEnum):
    DONE = "done"
    CONDITION = "condition"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Outcome:
    """What ended an `until`."""

    reason: Ending


class Interruptible:
    """Something that takes time, and can be cut short."""

    __slots__ = ("_clock",)
    _clock: Clock

    def __await__(self) -> Waits[Any]:
        raise NotImplementedError

    def _discard(self) -> None:
        """Undo whatever began before it was awaited."""

    @must_be_awaited
    def until(
        self, condition: ConditionLike | None = None, timeout: float | None = None
    ) -> "Action":
        """The same, but cancelled once `condition` holds or `timeout` seconds have passed.

        Awaiting it gives a result whose `reason` is "done", "condition" or "timeout".
        """
        stop = _NEVER if condition is None else as_condition(condition)
        seconds = math.inf if timeout is None else number(timeout, "timeout", least=0)
        return Action(self._clock, self._run_until, stop, seconds)

    def _run_until(self, stop: Condition, seconds: float) -> Waits[Outcome]:
        clock, steps = self._clock, self.__await__()
        timers = [AtTick(clock.tick + clock.ticks_in(seconds))] if seconds < math.inf else []
        try:
            while not stop:
                try:
                    alarms = next(steps)
                except StopIteration:
                    return Outcome(Ending.DONE)
                if timers and clock.tick >= timers[0].tick:
                    return Outcome(Ending.TIMEOUT)
                yield [*alarms, *stop._alarms(), *timers]
            return Outcome(Ending.CONDITION)
        finally:
            steps.close()
            self._discard()


class Action(Interruptible):
    """Does nothing until it is awaited, and then takes at least a tick."""

    __slots__ = ("_steps",)

    def __init__(self, clock: Clock, steps: Callable[..., Waits[Any]], *arguments: Any) -> None:
        self._clock, self._steps = clock, functools.partial(steps, *arguments)

    def __await__(self) -> Waits[Any]:
        began = self._clock.tick
        result = yield from self._steps()
        while self._clock.tick == began:
            yield [NEXT_TICK]
        return result


def pause(clock: Clock, seconds: float) -> Waits[None]:
    """Wait for so many seconds, and at least a tick."""
    end = clock.tick + clock.ticks_in(seconds)
    while clock.tick < end:
        yield [AtTick(end)]


def waiting(clock: Clock, seconds: float = LONGEST_WAIT) -> Action:
    """The action that waits for so many seconds, which are checked."""
    return Action(clock, pause, clock, number(seconds, "seconds", least=0, most=LONGEST_WAIT))
