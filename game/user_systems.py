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
from footfall.systems.arguments import call_error, is_plain_function, name_of, unknown
from footfall.systems.schedule import MAIN_PHASES, MAX_PRIORITY, Clock, Schedule, System, Timer

SystemLike: TypeAlias = esper.Processor | Callable[[Any, float], object]


class UserSystems:
    """The systems that users have added to one world."""

    def __init__(self, sim: object, schedule: Schedule, clock: Clock) -> None:
        self._sim, self._schedule, self._clock = sim, schedule, clock
        self._originals: dict[System, weakref.ref[Any]] = {}  # in a copy, by which to remove them
        self._loaded_timers: list[tuple[str, float, int]] = []
        self.loaded_at = -1  # the tick at which the world was read from a file
        self.outside_state: dict[int, object] = {}  # by id: what a copy's functions share

    def all(self) -> list[System]:
        return [each for each in self._schedule.systems if each.given is not None]

    def add(
        self, given: SystemLike, before: object, after: object, every: float | None = None
    ) -> System:
        """Place a system beside a phase or another system; by default, after movement."""
        self._check(given)
        if before is not None and after is not None:
            raise FootfallError("give before= or after=, not both")
        is_before, beside = before is not None, None
        anchor = before if is_before else "movement" if after is None else after
        if isinstance(anchor, str) or not (callable(anchor) or isinstance(anchor, esper.Processor)):
            if not isinstance(anchor, str) or anchor not in MAIN_PHASES:
                raise unknown("phase", anchor, MAIN_PHASES)
            priority = MAIN_PHASES[anchor] + (1 if is_before else -1)
        else:
            beside = self._find(anchor, "put a system beside")[0 if is_before else -1]
            priority = beside.priority
        timer = None if every is None else self._timer(name_of(given), positive(every, "every"))
        system = self._system(given, priority, timer)
        system.beside = beside
        self._schedule.add(system, is_before=is_before and beside is not None)
        self.outside_state |= {} if system.in_plugin else outside_state_of(given)
        return system

    def add_processor(self, processor: esper.Processor) -> None:
        """Place one that was given to esper itself, by its priority."""
        priority = min(max(processor.priority, -MAX_PRIORITY), MAX_PRIORITY)
        self._schedule.add(self._system(processor, priority, None))

    def remove(self, given: object) -> list[System]:
        """Take out every use of a system."""
        self._schedule.remove(*(found := self._find(given, "remove")))
        return found

    def remove_all(self) -> None:
        if systems := self.all():
            self._schedule.remove(*systems)
        self.outside_state = {}

    def copy_from(self, other: "UserSystems", copies: list[SystemLike | None]) -> None:
        """Take on the systems of another world. Each has its copy, or None if it is shared."""
        twins: dict[System | None, System] = {}
        for old, given in zip(other.all(), copies, strict=True):
            timer = old.timer and replace(old.timer, clock=self._clock)
            new = twins[old] = self._system(
                old.given if given is None else given, old.priority, timer
            )
            new.in_plugin = old.in_plugin
            self._schedule.add(new)
            with suppress(TypeError):  # its class has slots
                refer = weakref.WeakMethod if inspect.ismethod(old.given) else weakref.ref
                self._originals[new] = other._originals.get(old) or refer(old.given)
        for old in other.all():
            twins[old].beside = twins.get(old.beside)
        self.outside_state, self.loaded_at = other.outside_state.copy(), other.loaded_at
        self._loaded_timers = other._loaded_timers.copy()

    def timers(self) -> list[tuple[str, float, int]]:
        """The name, period and first tick of each system with `every=`, for a file."""
        own = [(it.name, it.timer.seconds, it.timer.start) for it in self.all() if it.timer]
        return own + self._loaded_timers * (self._clock.tick == self.loaded_at)

    def load_timers(self, timers: list[tuple[str, float, int]]) -> None:
        """Have systems that are added again before the next tick keep the beat that they had."""
        self._loaded_timers, self.loaded_at = timers, self._clock.tick

    def _timer(self, name: str, seconds: float) -> Timer:
        for loaded in self._loaded_timers if self._clock.tick == self.loaded_at else ():
            if loaded[:2] == (name, seconds):
                self._loaded_timers.remove(loaded)
                return Timer(self._clock, seconds, loaded[2])
        return Timer(self._clock, seconds, self._clock.tick)

    def _system(self, given: SystemLike, priority: int, timer: Timer | None) -> System:
        function = (given.process,) if isinstance(given, esper.Processor) else (given, self._sim)
        call = partial(call_user_code, *function)
        return System(
            call if timer is None else lambda dt: call(timer.elapsed()),
            name_of(given),
            priority,
            when=None if timer is None else timer.elapsed,
            calls_user_code=True,
            resumes=False,
            given=given,
            timer=timer,
            in_plugin=self._schedule.in_plugin,
        )

    def _find(self, given: object, action: str) -> list[System]:
        found = [
            each
            for each in self.all()
            if _is_same(each.given, given)
            or (each in self._originals and _is_same(self._originals[each](), given))
        ]
        if not found:
            raise FootfallError(f"cannot {action} {brief(given)}: it is not one of the systems")
        return found

    def _check(self, given: Any) -> None:
        if isinstance(given, esper.Processor):
            return
        if not is_plain_function(given) or isinstance(given, type):
            raise FootfallError(
                "a system must be a plain function of (sim, dt) or an esper.Processor instance, "
                f"not {brief(given)}"
            )
        if problem := call_error(given, (self._sim, 0.0), {}):
            raise FootfallError(f"a system is called with (sim, dt), but {brief(given)}: {problem}")


def _is_same(own: object, given: object) -> bool:
    """By identity, since `==` is users' code; but a bound method is a new object each time."""
    if inspect.ismethod(own) and inspect.ismethod(given):
        return own == given
    return own is given is not None
