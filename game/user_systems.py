"""Users' systems: checks them, and places them in the schedule."""

import inspect
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import esper

from footfall.components.errors import FootfallError, brief, positive
from footfall.components.interrupts import call_user_code
from footfall.game.closures import outside_state_of
from footfall.game.loaded_state import LoadedState, SavedTimer
from footfall.systems.arguments import call_error, is_plain_function, name_of, unknown
from footfall.systems.schedule import MAIN_PHASES, MAX_PRIORITY, Clock, Schedule, System, Timer

SystemLike: TypeAlias = esper.Processor | Callable[[Any, float], object]


class UserSystems:
    """The systems that users have added to one world."""

    def __init__(self, sim: object, schedule: Schedule, clock: Clock, loaded: LoadedState) -> None:
        self._sim, self._schedule, self._clock, self._loaded = sim, schedule, clock, loaded
        self._originals: dict[System, weakref.ref[Any]] = {}  # in a copy, by which to remove them
        self.outside_state: dict[int, object] = {}  # by id: what a copy's functions share

    def all(self) -> list[System]:
        return [each for each in self._schedule.systems if each.given is not None]

    def add(self, given: SystemLike, before: object, after: object, every: float | None) -> None:
        """Place a system beside a phase or another system; by default, after movement."""
        if not isinstance(given, esper.Processor):
            self._check_function(given)
        if before is not None and after is not None:
            raise FootfallError("give before= or after=, not both")
        is_before, beside = before is not None, None
        anchor = before if is_before else "movement" if after is None else after
        if callable(anchor) or isinstance(anchor, esper.Processor):
            beside = self._find(anchor, "put a system beside")[0 if is_before else -1]
            priority = beside.priority
        elif isinstance(anchor, str) and anchor in MAIN_PHASES:
            priority = MAIN_PHASES[anchor] + (1 if is_before else -1)
        else:
            raise unknown("phase", anchor, MAIN_PHASES)
        period = None if every is None else positive(every, "every")
        timer = None if period is None else self._loaded.timer_for(name_of(given), period)
        system = self._system(given, priority, timer)
        system.beside = beside
        self._schedule.add(system, is_before=is_before and beside is not None)
        self.outside_state |= {} if system.in_plugin else outside_state_of(given)

    def add_processor(self, processor: esper.Processor) -> None:
        """Place one that was given to esper itself, by its priority."""
        priority = min(max(processor.priority, -MAX_PRIORITY), MAX_PRIORITY)
        self._schedule.add(self._system(processor, priority, None))

    def remove(self, given: object) -> None:
        """Take out every use of a system."""
        self._schedule.remove(*self._find(given, "remove"))

    def copy_from(self, other: "UserSystems", copies: list[Any]) -> None:
        """Take on the systems of another world. Each has its copy, or None if it is shared."""
        twins: dict[System | None, System] = {}
        for old, copy in zip(other.all(), copies, strict=True):
            timer = old.timer and replace(old.timer, clock=self._clock)
            given = old.given if copy is None else copy
            new = twins[old] = self._system(given, old.priority, timer)
            new.in_plugin = old.in_plugin
            self._schedule.add(new)
            with suppress(TypeError):  # its class has slots
                refer = weakref.WeakMethod if inspect.ismethod(old.given) else weakref.ref
                self._originals[new] = other._originals.get(old) or refer(old.given)
        for old in other.all():
            twins[old].beside = twins.get(old.beside)
        self.outside_state = other.outside_state.copy()

    def timers(self) -> list[SavedTimer]:
        """The name, period and first tick of each system with `every=`, for a file."""
        own = [(it.name, it.timer.seconds, it.timer.start) for it in self.all() if it.timer]
        return own + self._loaded.timers

    def _system(self, given: SystemLike, priority: int, timer: Timer | None) -> System:
        function = (given.process,) if isinstance(given, esper.Processor) else (given, self._sim)
        call = partial(call_user_code, *function)
        system = System(call, name_of(given), priority, calls_user_code=True, resumes=False)
        system.given, system.timer, system.in_plugin = given, timer, self._schedule.in_plugin
        if timer is not None:
            system.run, system.when = lambda dt: call(timer.elapsed()), timer.elapsed
        return system

    def _find(self, given: object, action: str) -> list[System]:
        """Every use of a function or processor. In a copy, the original's will do."""
        originals = {each: original() for each, original in self._originals.items()}
        found = [it for it in self.all() if _is_among(given, it.given, originals.get(it))]
        if not found:
            raise FootfallError(f"cannot {action} {brief(given)}: it is not one of the systems")
        return found

    def _check_function(self, given: Any) -> None:
        if not is_plain_function(given) or isinstance(given, type):
            raise FootfallError(
                "a system must be a plain function of (sim, dt) or an esper.Processor instance, "
                f"not {brief(given)}"
            )
        if problem := call_error(given, (self._sim, 0.0), {}):
            raise FootfallError(f"a system is called with (sim, dt), but {brief(given)}: {problem}")


def _is_among(given: object, *systems: object) -> bool:
    """Compare by identity, since `==` is users' code; but a bound method is new each time."""
    if inspect.ismethod(given):
        return any(inspect.ismethod(each) and each == given for each in systems)
    return given is not None and any(each is given for each in systems)
