"""Takes a simulation back to how it was made, which is far quicker than making another.

It keeps only what changes no result: the level's geometry, the graphs and scratch space.
"""

import inspect
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any

import esper
import numpy as np

from footfall.components import Doorway
from footfall.components.errors import FootfallError
from footfall.components.store import Resource
from footfall.game.world import World
from footfall.game.esper_world import FIRST_FIXTURE
from footfall.game.simulation import Simulation


class Resetter:
    """Remembers a simulation that nothing has been done to yet."""

    def __init__(self, sim: Simulation) -> None:
        world = sim._world
        self._sim, self._attributes = sim, vars(sim).copy()
        self._states = _FirstStates(list(world.store.states.values()))
        self._obstacles = world.space.obstacles.index()
        self._processors = world.esper.processors.copy()
        self._observers = world.after_tick.copy()
        del self._observers[sim.expect._check]

    def wipe(self, seed: int) -> None:
        """Afterwards it runs as a new one with this seed would. Old agents' handles are dead."""
        sim, world = self._sim, self._sim._world
        if world.is_ticking:
            raise FootfallError("a system or script cannot reset the simulation that is running it")
        with world.esper:
            end_scripts(world)
            self._drop_users_code(world)
            _drop_entities(sim)
            self._states.reinstate()
            _hang_doors(world)
        world.store.restores += 1
        world.space.obstacles.reindex(self._obstacles)
        world.crowds.invalidate()
        world.forget_unfinished_calls()
        world.rng = np.random.Generator(np.random.PCG64(seed))
        vars(sim).clear()
        vars(sim).update(self._attributes, seed=seed)
        sim._drawing._marks.clear()
        sim._begin()

    def _drop_users_code(self, world: World) -> None:
        if world.esper.processors != self._processors:
            for processor in world.esper.processors.copy():
                world.esper.remove_processor(processor)
            for processor in self._processors:
                esper.add_processor(processor, processor.priority)
        world.after_tick = self._observers.copy()
        world.events._hearers.clear()
        esper.event_registry.clear()


def end_scripts(world: World) -> None:
    """Whatever goes wrong in their `finally` blocks, since their run is over."""
    while scripts := list(world.scheduler._scripts.values()):
        for script in scripts:
            with suppress(Exception), world.esper:
                script.cancel()
            if inspect.iscoroutine(unstarted := script._recipe.function):
                with suppress(Exception):
                    unstarted.close()  # or Python warns that it was never awaited


def _drop_entities(sim: Simulation) -> None:
    world = sim._world
    with suppress(FootfallError):  # a plain esper call that cannot stand no longer matters
        world.refresh()
    if world.move_table.outcomes.next_serial > 1:
        for entity, row in world.agents.row_of.items():
            world.move_table.retire(entity, row)
    sim._directory.dismiss_all()
    world.esper_sync.dismiss_all()


def _hang_doors(world: World) -> None:
    numbering: Any = world.store.states["numbering"]
    numbering.next_fixture = FIRST_FIXTURE
    for name in world.doors:
        world.esper_sync.create_fixture(Doorway(name))


class _FirstStates:
    """What `Resource.reinstate` does, with each field's sort worked out beforehand."""

    def __init__(self, states: list[Resource]) -> None:
        self._values: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._collections: list[tuple[dict[str, Any], str, Any]] = []
        self._others: list[tuple[Resource, dict[str, Any]]] = []
        for state in states:
            image = state.image()
            if type(state).reinstate is Resource.reinstate:
                image = self._sort(vars(state), image)
            if image:
                self._others.append((state, image))

    def reinstate(self) -> None:
        for fields, values in self._values:
            fields |= values
        for fields, name, collection in self._collections:
            fields[name] = collection.copy()
        for state, image in self._others:
            state.reinstate(image)

    def _sort(self, fields: dict[str, Any], image: dict[str, Any]) -> dict[str, Any]:
        """Returns the fields that need a deep copy."""
        values, rest = {}, {}
        for name, value in image.items():
            if _is_a_value(value):
                values[name] = value
            elif _holds_only_values(value):
                self._collections.append((fields, name, value))
            else:
                rest[name] = value
        if values:
            self._values.append((fields, values))
        return rest


def _is_a_value(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.size == 0
    if is_dataclass(value):
        return bool(value.__dataclass_params__.frozen)  # type: ignore[union-attr]
    return not isinstance(value, list | dict | set)


def _holds_only_values(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, list | dict | set) and all(map(_is_a_value, items))
