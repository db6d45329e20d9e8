"""Cloning: makes a new world the same as another, with its own copy of the users' code."""

import inspect
from contextlib import suppress
from dataclasses import replace
from typing import Any

from footfall.components import Columns
from footfall.components.attributes import attributes_of, can_be_refilled
from footfall.components.columns import unbound_copy
from footfall.components.errors import FootfallError
from footfall.game.closures import copies_with_closures, deep_copy, refers_to, variables_of
from footfall.game.esper_sync import ComponentMap
from footfall.game.scripts.scheduler import Scheduler, ScriptCall
from footfall.game.state.capture import Objects, capture, copied, list_objects, restore
from footfall.game.world import World
from footfall.systems.schedule import System


def clone(world: World, twin: World, scripts: list[ScriptCall], memo: dict[int, Any]) -> None:
    """Fill `twin`, which is new. `memo` is that of a deep copy, and learns to bind handles."""
    memo |= world.memo_for(twin)
    twin.become_copy_of(world)

    def copy_objects() -> Objects:
        memo.update({id(old): deep_copy(new, memo, new) for old, new in world.aliases.values()})
        return copied(list_objects(world, in_place=False), memo)

    state = capture(world, copy_objects)
    restore(twin, replace(state, _components=_with_new_columns(state._components, memo)))
    _copy_code(world, twin, scripts, memo)


def _with_new_columns(components: ComponentMap, memo: dict[int, Any]) -> ComponentMap:
    """A map with array components of its own, whose values will come with the tables."""
    held = {entity: own.copy() for entity, own in components.held.items()}
    for own in held.values():
        for key, each in own.items():
            if isinstance(each, Columns):
                own[key] = memo[id(each)] = unbound_copy(each)
    return components._replace(held=held, stamp=object())


def _copy_code(world: World, twin: World, scripts: list[ScriptCall], memo: dict[int, Any]) -> None:
    """Give the twin the systems, plugins' listeners, metric functions, and scripts to restart."""
    listeners = [each for each in world.events.every_listener() if each.in_plugin]
    attributes = {k: v for k, v in vars(world.sim).items() if k not in vars(twin.sim)}
    functions = {name: each for name, each in world.metrics.items() if callable(each)}
    groups: list[list[Any]] = [
        [None if _is_shared(world, each) else each.given for each in world.user_systems.all()],
        listeners,
        list(attributes.values()),
        list(functions.values()),
        scripts,
    ]
    roots = [each for group in groups for each in group]
    of_plugins = [each.given for each in world.user_systems.all() if each.in_plugin]
    own = variables_of(*of_plugins, *(each.callback for each in listeners))
    copies = iter(
        copies_with_closures(roots, memo, world.user_systems.outside_state, own, _world_of)
    )
    systems, listeners, values, metrics, scripts = ([next(copies) for _ in it] for it in groups)

    twin.user_systems.copy_from(world.user_systems, systems)
    twin.esper.list_processors()
    twin.events.listeners_made = world.events.listeners_made
    for listener in listeners:
        twin.events.add(listener)
    vars(twin.sim).update(zip(attributes, values, strict=True))
    twin.metrics.update(zip(functions, metrics, strict=True))
    for name, value in world.metrics.items():  # in the same order, and with the rest if they copy
        with suppress(FootfallError, RecursionError):
            twin.metrics[name] = (
                twin.metrics.pop(name) if name in twin.metrics else deep_copy(value, memo, value)
            )
    for call in scripts:
        twin.get(Scheduler).start(call)


def _is_shared(world: World, system: System) -> bool:
    """Whether a system is a function that has to work through its `sim` argument.

    One of a plugin's need not. Nor need one that holds a resource, whose writes no guard would see.
    """
    if system.in_plugin or not inspect.isfunction(system.given):
        return False
    resources = world.resources.values()
    parts = [it for each in resources for it in attributes_of(each).values() if can_be_refilled(it)]
    return not (resources and refers_to(system.given, [*resources, *parts], _world_of))


def _world_of(value: object) -> World | None:
    """The world that a simulation or a handle belongs to."""
    candidates = value, *attributes_of(value).values()
    return next((each for each in candidates if isinstance(each, World)), None)
