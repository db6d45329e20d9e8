"""The systems of a simulation, in the order that they run."""

import inspect
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import esper

from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.components.store import Resource, Store
from footfall.systems.arguments import call_error, read_choice
from footfall.game.esper_world import World
from footfall.systems.order import AFTER, BEFORE, Phase, priority
from footfall.systems.system import System

SystemLike: TypeAlias = esper.Processor | Callable[[Any, float], object]


class Proxy(esper.Processor):
    """Runs a function, or a processor that is in the schedule already: each has one priority."""

    def __init__(self, system: SystemLike, sim: object = None) -> None:
        self.system, self.sim = system, sim
        self.name = str(getattr(system, "__name__", type(system).__name__))

    def process(self, dt: float) -> None:
        if isinstance(self.system, esper.Processor):
            self.system.process(dt)
        else:
            self.system(self.sim, dt)


@dataclass
class ScheduleCursor(Resource):
    """How far the tick has got, so that a state taken in the middle of one can finish it."""

    rank: int | None = None  # of the latest system to begin; None between ticks
    begun: tuple[str, ...] = ()  # those of that rank, by name, since the list may have changed


class Schedule:
    """They are esper's processors. One added in a tick starts in the next; removal is at once."""

    def __init__(self, world: World, store: Store) -> None:
        self._world, self._bookmark = world, store.register("schedule", ScheduleCursor())
        self._store = store
        self._copies: list[tuple[esper.Processor, weakref.ref[Any]]] = []
        self.built_in: list[esper.Processor] = []
        self.left: deque[esper.Processor] | None = None  # in this tick; None between ticks

    @property
    def has_begun(self) -> bool:
        """Whether a tick's systems are under way, or were when it was cut short."""
        return self._bookmark.rank is not None

    @property
    def is_plain(self) -> bool:
        """Whether a whole tick of only the built-in systems is next."""
        return self._bookmark.rank is None and self._world.processors == self.built_in

    def add(self, processor: esper.Processor, rank: int) -> None:
        is_known = any(each is processor for each in self._world.processors)
        with self._world:
            esper.add_processor(Proxy(processor) if is_known else processor, rank)

    def add_copy(self, processor: esper.Processor, original: SystemLike) -> None:
        """In a copy of a simulation, a system can also be removed by naming its original."""
        self.add(processor, processor.priority)
        with suppress(TypeError):  # its class has slots
            refer = weakref.WeakMethod if inspect.ismethod(original) else weakref.ref
            self._copies.append((processor, refer(original)))

    def remove(self, system: SystemLike) -> None:
        copies = [id(each) for each, original in self._copies if _is_same(original(), system)]
        found = [
            each
            for each in self._world.processors
            if id(each) in copies or _is_same(system_of(each), system)
        ]
        if not found:
            raise FootfallError(f"cannot remove {brief(system)}: it is not one of the systems")
        with self._world:
            for processor in found:
                self._world.remove_processor(processor)

    def run(self, dt: float) -> None:
        """Run the systems that this tick has left. One of the user's that raises counts as run.

        `esper.process` would skip or repeat a system when the list changes.
        """
        current, mark = self._world.processors, self._bookmark
        if self.left is None:
            if mark.rank is None and self._world.doomed:
                self._world.finish_deletes()
            self.left = deque(current if mark.rank is None else self._yet_to_run(mark.rank))
        left = self.left
        while left:
            processor = left.popleft()
            is_phase, rank = isinstance(processor, System), processor.priority
            if not is_phase and id(processor) not in map(id, current):  # `==` is the user's code
                continue
            name = type(processor).__name__ if is_phase else _name_of(processor)
            mark.rank, mark.begun = rank, (*mark.begun, name) if rank == mark.rank else (name,)
            if not is_phase:
                call_user_code(processor.process, dt)
                continue
            try:
                processor.process(dt)
            except BaseException as error:  # usually a script's, or a refused esper call's
                self._store.note_failure(error)
                left.appendleft(processor)
                mark.begun = mark.begun[:-1]
                raise

    def end_tick(self) -> None:
        """The next `run` starts from the top."""
        self.left, self._bookmark.rank, self._bookmark.begun = None, None, ()

    def _yet_to_run(self, rank: int) -> list[esper.Processor]:
        begun, rest = list(self._bookmark.begun), []
        for processor in self._world.processors:
            if processor.priority == rank and _name_of(processor) in begun:
                begun.remove(_name_of(processor))
            elif processor.priority <= rank:
                rest.append(processor)
        return rest


def as_processor(system: SystemLike, sim: object) -> esper.Processor:
    if isinstance(system, esper.Processor):
        return system
    is_deferred = inspect.iscoroutinefunction(system) or inspect.isgeneratorfunction(system)
    if not callable(system) or isinstance(system, type) or is_deferred:
        raise FootfallError(
            "a system must be a plain function of (sim, dt) or an esper.Processor instance, "
            f"not {brief(system)}"
        )
    if problem := call_error(system, (sim, 0.0), {}):
        raise FootfallError(f"a system is called with (sim, dt), but {brief(system)}: {problem}")
    return Proxy(system, sim)


def rank_of(before: str | None, after: str | None) -> int:
    if before is not None and after is not None:
        raise FootfallError("give before= or after=, not both")
    if before is not None:
        return priority(read_choice(before, Phase, "phase"), BEFORE)
    return priority(Phase.MOVEMENT if after is None else read_choice(after, Phase, "phase"), AFTER)


def system_of(processor: esper.Processor) -> SystemLike:
    """As the user gave it."""
    return processor.system if isinstance(processor, Proxy) else processor


def _name_of(processor: esper.Processor) -> str:
    return processor.name if type(processor) is Proxy else type(processor).__name__


def _is_same(own: object, system: SystemLike) -> bool:
    """A bound method is a new object each time, so those are compared by equality."""
    if inspect.ismethod(own) and inspect.ismethod(system):
        return own == system
    return own is system is not None
