"""The clock, and the systems of a world in the order that they run."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from operator import attrgetter
from time import perf_counter
from typing import Annotated, Any, NamedTuple

from footfall.components.records import Bounds
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows

_NAME = attrgetter("name")
_FOREVER = 2.0**60  # ticks
_ROUNDING = 1e-9  # ticks
MAX_PRIORITY = 10**8  # either way, for a processor that is given to esper itself


class Phase(IntEnum):
    """The steps of a tick, from first to last. Each ends for everyone before the next begins.

    The values are esper's priorities, whose default of 0 comes after movement.
    """

    START = 10**9  # deferred deletes happen, and the last tick's marks are cleared
    SCRIPTS = 400
    PERCEPTION = 300
    NAVIGATION = 200
    MOVEMENT = 100
    CLOCK = -(10**9)  # the tick is counted
    SPAWNING = CLOCK - 1  # sources let agents in
    EVENTS = CLOCK - 2  # listeners are called
    OBSERVERS = CLOCK - 3  # expectations are checked, and the frame is recorded
    CLEANUP = CLOCK - 4  # sinks remove those whom they took, and the tick's input is dropped


# Those that users place their systems beside, by name.
MAIN_PHASES = {each.name.lower(): each for each in Phase if 0 < each < Phase.START}


@dataclass
class Clock(Resource, key="clock"):
    """Simulated time. `tick` counts the ticks that have been completed."""

    rate: float
    tick: Annotated[int, Bounds(0, 2**31 - 1)] = 0  # which sightings hold in 32 bits
    remainder: Annotated[float, Bounds(-0.6, 0.6)] = 0.0  # ticks that `run` has yet to run

    def in_use(self, agents: Rows) -> object:
        return self.rate, self.tick  # the rest changes no tick

    @property
    def time(self) -> float:
        return self.tick / self.rate

    def advance(self, dt: float) -> None:
        self.tick += 1

    def take_ticks(self, seconds: float) -> int:
        """The ticks to run for a duration. The fraction that is left counts towards the next."""
        exact = seconds * self.rate
        ticks = round(exact)
        if abs(exact - ticks) <= _ROUNDING:
            return ticks
        remainder = self.remainder + exact - ticks
        extra = round(remainder) if abs(remainder) > 0.5 + _ROUNDING else 0
        self.remainder = remainder - extra
        return ticks + extra

    def ticks_in(self, seconds: float) -> int:
        """The whole number of ticks nearest to a duration, and at least one."""
        return max(1, round(min(seconds * self.rate, _FOREVER)))


@dataclass
class Timer:
    """Says in which ticks a system with `every=` runs. They follow the clock, with no drift."""

    clock: Clock
    seconds: float
    start: int  # tick

    def elapsed(self) -> float:
        """Seconds since the last run, if one is due in this tick; otherwise 0."""
        period, ticks = max(self.seconds * self.clock.rate, 1.0), self.clock.tick - self.start
        runs = math.floor((ticks + _ROUNDING) / period)
        if ticks < 0 or ticks + 1 + _ROUNDING < (runs + 1) * period:
            return 0.0
        return (ticks + 1 - (runs and math.ceil(runs * period - _ROUNDING))) / self.clock.rate


class Origin(NamedTuple):
    """Whose code added a system or a listener. What that adds in turn has the same origin."""

    in_plugin: bool = False  # a user's plugin, so it goes with a copy
    script: int = 0  # the number of a script, with which it is rewound; 0 for none


NO_ORIGIN = Origin()


@dataclass(eq=False, slots=True)
class System:
    """One entry of the schedule."""

    run: Callable[[float], object]
    name: str
    priority: int
    when: Callable[[], object] | None = None  # it is skipped while this gives something false
    # Whether the world has its feature at all. Only a command or a restore can make this true, so
    # while there is none, a system for which it is false is not even looked at.
    needs: Callable[[], object] | None = None
    calls_user_code: bool = False
    resumes: bool = True  # after an exception it is called again, to go on with what is left
    given: Any = None  # a user's function or processor; None for a built-in system
    timer: Timer | None = None
    origin: Origin = NO_ORIGIN
    beside: "System | None" = None  # the system that it was placed by
    takes_in_changes: bool = False  # what users' code has changed is dealt with before it
    begun: tuple[str, ...] = ()  # the cursor's value while it runs
    seconds: float = 0.0  # that it last took, for display only; it never reaches the run


@dataclass
class ScheduleCursor(Resource, key="schedule"):
    """How far the tick has got, so that a state taken in the middle of one can finish it."""

    priority: int | None = None  # of the latest system to begin; None between ticks
    begun: tuple[str, ...] = ()  # those of that priority, by name, since the list may have changed
    added: tuple[tuple[int, str], ...] = ()  # in this tick, to start in the next: priority and name


class Schedule:
    """Runs the systems. One that is added in a tick starts in the next; removal is at once."""

    def __init__(self, store: Store, take_in_changes: Callable[[], None]) -> None:
        self._store, self._take_in_changes = store, take_in_changes
        self.has_changes: Callable[[], object] = bool  # that `take_in_changes` has yet to see
        self.systems: tuple[System, ...] = ()
        self._needed: list[System] = []  # those that a tick has to look at; empty if that is all
        self._every: tuple[System, ...] = ()  # as they were when that was made
        self._commands = -1  # of the store, when the last tick began
        self._cursor = store.add_resource(ScheduleCursor())
        self._left: Iterator[System] | None = None  # in this tick; None between ticks
        self.origin = NO_ORIGIN  # of the code that is running
        self.on_removal: list[Callable[[Any], None]] = []  # before users take out their code

    @property
    def has_begun(self) -> bool:
        """Whether a tick is under way, or was when it was cut short."""
        return self._left is not None or self._cursor.priority is not None

    def is_as_last_tick_left(self, phase: Phase) -> bool:
        """Whether a phase's latest run was in a tick that has been counted."""
        priority = self._cursor.priority
        return priority is None or not Phase.CLOCK < priority < phase

    def add(self, system: System, *, is_before: bool = False) -> None:
        """Put a system before or after its `beside`, or else all those of its priority."""
        order, beside = list(self.systems), system.beside
        if beside is None:
            index = sum(each.priority >= system.priority + is_before for each in order)
        elif is_before:
            index = order.index(beside)
        else:  # after those that were placed by it earlier, too
            index = 1 + max(i for i, each in enumerate(order) if beside in _anchors(each))
        order.insert(index, system)
        self._cursor.added += ((system.priority, system.name),) * (self._left is not None)
        self._set_order(order)

    def remove(self, *systems: System) -> None:
        for system in systems:
            system.when = bool  # for the tick in hand: `bool()` is False
        self._set_order([each for each in self.systems if each not in systems])

    def note_removal(self, code: object) -> None:
        """Say that users' code is about to take out one of its systems or listeners."""
        for hook in self.on_removal:
            hook(code)

    def _set_order(self, order: list[System]) -> None:
        """Make these the systems, and work out what the cursor holds while each runs."""
        names: dict[int, tuple[str, ...]] = {}
        for system in order:
            earlier = names.get(system.priority, ())
            names[system.priority] = (*earlier, system.name)
            system.begun = earlier if system.resumes else names[system.priority]
        self.systems, self._commands = tuple(order), -1

    def run(self, dt: float, user_scope: AbstractContextManager[Any]) -> None:
        """Run what is left of a tick, which is usually all of it.

        `user_scope` is entered only once a system calls users' code, since in a small world it
        costs as much as a phase.
        """
        cursor, origin, may_have_changed, is_in_scope = self._cursor, self.origin, True, False
        left = self._left or self._begin()
        try:
            for system in left:
                if may_have_changed and system.takes_in_changes:
                    self._take_in_changes()
                    may_have_changed = False
                if system.when is not None and not system.when():
                    continue
                if system.calls_user_code:
                    if not is_in_scope:
                        user_scope.__enter__()
                        is_in_scope = True
                    cursor.priority, cursor.begun = system.priority, system.begun
                    may_have_changed, self.origin = True, system.origin
                began = perf_counter()
                system.run(dt)
                system.seconds = perf_counter() - began
                if system.calls_user_code and self._needed:
                    self._fill_in(system)
            self._left, cursor.priority, cursor.begun, cursor.added = None, None, (), ()
        except BaseException as error:
            if system.priority > Phase.CLOCK:  # after that, only commands write to the tables
                self._store.note_failure(error)
            cursor.priority, cursor.begun = system.priority, system.begun
            self._commands = -1
            self._fill_in(system)
            self._left = chain([system] * system.resumes, list(left))
            raise
        finally:
            if is_in_scope:
                self.origin = origin
                user_scope.__exit__(None, None, None)

    def seconds_in(self, phase: Phase) -> float:
        """What a phase's built-in systems last took, for display."""
        own = (it for it in self.systems if it.priority == phase and it.given is None)
        return sum((it.seconds for it in own if it.when is None or it.when()), 0.0)

    def forget_tick(self) -> None:
        """After a restore: only the cursor now says how far a tick had got."""
        self._left, self._commands = None, -1

    def _begin(self) -> Iterator[System]:
        """List a tick's systems: only the needed ones, if no command has come since the last."""
        if self._store.commands != self._commands or self.has_changes():
            priority, self._needed, self._commands = self._cursor.priority, [], self._store.commands
            self._left = iter(self.systems if priority is None else self._yet_to_run(priority))
            return self._left
        if not self._needed:
            self._needed = [it for it in self.systems if it.needs is None or it.needs()]
            self._every = self.systems
        self._left = iter(self._needed)
        return self._left

    def _fill_in(self, system: System) -> None:
        """After a command, have a tick of only the needed systems go on with all the rest."""
        if (self._store.commands != self._commands or self.has_changes()) and self._needed:
            short, every, self._needed, self._commands = self._needed, self._every, [], -1
            short[short.index(system) + 1 :] = every[every.index(system) + 1 :]

    def _yet_to_run(self, priority: int) -> list[System]:
        """The systems that the cursor has not passed."""
        cursor, place_of = self._cursor, attrgetter("priority", "name")
        systems = without_names(self.systems[::-1], cursor.added, place_of)[::-1]
        same = without_names([it for it in systems if it.priority == priority], cursor.begun)
        return [*same, *(it for it in systems if it.priority < priority)]


def without_names(things: Iterable[Any], names: Iterable[Any], key: Any = _NAME) -> list[Any]:
    """A list without its first thing of each name. A name that is repeated takes out more."""
    left, rest = Counter(names), []
    for thing in things:
        left[key(thing)] -= 1
        if left[key(thing)] < 0:
            rest.append(thing)
    return rest


def _anchors(system: System | None) -> Iterator[System]:
    """A system, the one that it was placed by, and so on."""
    while system is not None:
        yield system
        system = system.beside
