"""The systems of a simulation, in the order that they run."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import esper

from footfall.components.errors import FootfallError, brief
from footfall.game.arguments import read_choice
from footfall.game.engine.worlds import World
from footfall.game.scripting.scheduler import misfit
from footfall.systems.order import AFTER, BEFORE, Phase, priority

SystemLike: TypeAlias = esper.Processor | Callable[[Any, float], object]


class FunctionSystem(esper.Processor):
    def __init__(self, function: Callable[[Any, float], object], sim: object) -> None:
        self.function, self.sim = function, sim

    def process(self, dt: float) -> None:
        self.function(self.sim, dt)


class Schedule:
    """They are esper's processors. One added in a tick starts in the next; removal is at once."""

    def __init__(self, world: World) -> None:
        self._world = world

    def add(self, processor: esper.Processor, rank: int) -> None:
        with self._world:
            esper.add_processor(processor, rank)

    def remove(self, system: SystemLike) -> None:
        found = [each for each in self._world.processors if _runs(each, system)]
        if not found:
            raise FootfallError(f"cannot remove {brief(system)}: it is not one of the systems")
        with self._world:
            for processor in found:
                self._world.remove_processor(processor)

    def run(self, dt: float) -> None:
        """As `esper.process`, whose own loop skips or repeats a system when the list changes."""
        self._world.finish_deletes()
        current = self._world.processors
        planned = current.copy()
        for processor in planned:
            if current == planned or any(each is processor for each in current):
                processor.process(dt)


def as_processor(system: SystemLike, sim: object) -> esper.Processor:
    if isinstance(system, esper.Processor):
        return system
    is_deferred = inspect.iscoroutinefunction(system) or inspect.isgeneratorfunction(system)
    if not callable(system) or isinstance(system, type) or is_deferred:
        raise FootfallError(
            "a system must be a plain function of (sim, dt) or an esper.Processor instance, "
            f"not {brief(system)}"
        )
    if problem := misfit(system, (sim, 0.0), {}):
        raise FootfallError(f"a system is called with (sim, dt), but {brief(system)}: {problem}")
    return FunctionSystem(system, sim)


def rank_of(before: str | None, after: str | None) -> int:
    if before is not None and after is not None:
        raise FootfallError("give before= or after=, not both")
    if before is not None:
        return priority(read_choice(before, Phase, "phase"), BEFORE)
    return priority(Phase.MOVEMENT if after is None else read_choice(after, Phase, "phase"), AFTER)


def _runs(processor: esper.Processor, system: SystemLike) -> bool:
    """A bound method is a new object each time, so functions are compared by equality."""
    is_call = isinstance(processor, FunctionSystem) and callable(system)
    return processor is system or (is_call and vars(processor)["function"] == system)
