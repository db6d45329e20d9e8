"""Cloning: makes a new world the same as another, with its own copy of the users' code.

`copy.deepcopy` shares every function. Here, one is made again if it leads to something of the
original, or to a variable of its own plugin: we call those *bound*. Globals, and the variables
that a plugin found outside itself, stay shared.
"""

import inspect
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from types import BuiltinMethodType, CellType, FunctionType, MethodType
from typing import Any

from footfall.components.attributes import attributes_of, can_be_refilled
from footfall.components.columns import Columns, unbound_copy
from footfall.components.errors import FootfallError
from footfall.game.closures import SIMPLE_TYPES, local_methods, references_of, variables_of
from footfall.game.scripts.scheduler import Scheduler, ScriptCall
from footfall.game.state.capture import Objects, capture, copied, deep_copy, list_objects, restore
from footfall.game.world import World
from footfall.systems.schedule import System

ById = dict[int, Any]


def clone(world: World, twin: World, scripts: list[ScriptCall], memo: ById) -> None:
    """Fill `twin`, which is new. `memo` is that of a deep copy, and learns to bind handles."""
    memo |= world.memo_for(twin)
    twin.become_copy_of(world)

    def copy_objects() -> Objects:
        for old, new in world.loaded.aliases.values():
            memo[id(old)] = deep_copy(new, memo, new)
        return copied(list_objects(world, in_place=False), memo)

    state = capture(world, copy_objects)
    held = {entity: own.copy() for entity, own in state._components.held.items()}
    for own in held.values():
        for key, each in own.items():
            if isinstance(each, Columns):  # whose values come with the tables
                own[key] = memo[id(each)] = unbound_copy(each)
    restore(twin, replace(state, _components=state._components._replace(held=held, stamp=object())))
    _copy_code(world, twin, scripts, memo)


def _copy_code(world: World, twin: World, scripts: list[ScriptCall], memo: ById) -> None:
    """Give the twin the systems, plugins' listeners, metric functions, and scripts to restart."""
    systems = [None if _is_shared(world, it) else it.given for it in world.user_systems.all()]
    listeners = [each for each in world.events.every_listener() if each.in_plugin]
    attributes = {k: v for k, v in vars(world.sim).items() if k not in vars(twin.sim)}
    functions = {name: each for name, each in world.metrics.items() if callable(each)}
    of_plugins = [each.given for each in world.user_systems.all() if each.in_plugin]
    own = variables_of(*of_plugins, *(each.callback for each in listeners))
    roots = [*chain(systems, listeners, attributes.values(), functions.values(), scripts)]
    copies = iter(_copies_with_closures(roots, memo, world.user_systems.outside_state, own))

    twin.user_systems.copy_from(world.user_systems, [next(copies) for _ in systems])
    twin.esper.list_processors()
    twin.events.listeners_made = world.events.listeners_made
    for _ in listeners:
        twin.events.add(next(copies))
    vars(twin.sim).update({name: next(copies) for name in attributes})
    metrics = twin.metrics | {name: next(copies) for name in functions}
    twin.metrics.clear()
    for name, value in world.metrics.items():  # in the same order, and with the rest if they copy
        with suppress(FootfallError, RecursionError):
            twin.metrics[name] = metrics[name] if name in metrics else deep_copy(value, memo, value)
    for call in copies:
        twin.get(Scheduler).start(call)


def _is_shared(world: World, system: System) -> bool:
    """Whether a system is a function that has to work through its `sim` argument.

    One of a plugin's need not. Nor need one that holds a resource, whose writes no guard would see.
    """
    if system.in_plugin or not inspect.isfunction(system.given):
        return False
    resources = world.resources.values()
    parts = [it for each in resources for it in attributes_of(each).values() if can_be_refilled(it)]
    return not (resources and _find_bound([system.given], {*map(id, [*resources, *parts])})[1])


def _copies_with_closures(roots: list[Any], memo: ById, shared: ById, own: ById) -> list[Any]:
    """Deep copies of `roots`. `memo` has the copies of the simulation's parts, and of its state.

    `shared` is what plugins found outside themselves, and `own` is all that they close over.
    """
    state, (reached, bound) = set(memo), _find_bound(roots, memo, shared, own)
    cells = {key: CellType() for key, it in bound.items() if isinstance(it, CellType)}
    functions = {key: it for key, it in bound.items() if isinstance(it, FunctionType)}

    # The new functions' variables are empty at first, since they may refer to each other.
    for key, old in functions.items():
        closure = tuple(cells.get(id(cell), cell) for cell in old.__closure__ or ())
        memo[key] = FunctionType(old.__code__, old.__globals__, old.__name__, (), closure)
    for key, it in bound.items():
        if isinstance(it, BuiltinMethodType):
            memo[key] = getattr(deep_copy(it.__self__, memo, it), it.__name__)
        elif isinstance(it, MethodType) and id(it.__func__) in functions:
            memo[key] = MethodType(memo[id(it.__func__)], deep_copy(it.__self__, memo, it))

    # A root is copied with all that it holds, but a function gets copies only of what is bound.
    memo |= {key: shared[key] for key in shared.keys() & reached.keys() - {*memo, *cells}}
    copies = [deep_copy(root, memo, root) for root in roots]
    memo = {key: it for key, it in reached.items() if key not in bound} | memo
    for old in functions.values():
        _fill_function(old, cells, memo)
    for key in bound.keys() & memo.keys() - state:
        _give_new_methods(memo[key], local_methods(bound[key]), memo)
    return copies


def _fill_function(old: FunctionType, cells: ById, memo: ById) -> None:
    """Give a function's copy its defaults, its attributes, and the values of its new variables."""
    for name in ("__qualname__", "__defaults__", "__kwdefaults__", "__dict__"):
        setattr(memo[id(old)], name, deep_copy(getattr(old, name), memo, old))
    for cell in (it for it in old.__closure__ or () if id(it) in cells):
        for value in references_of(cell):  # none, if the variable has no value yet
            cells[id(cell)].cell_contents = deep_copy(value, memo, old)


def _give_new_methods(twin: object, methods: dict[str, FunctionType], memo: ById) -> None:
    """Move a copy to a subclass, if any of the methods of its class have been made again."""
    if new := {
        name: memo[id(it)] for name, it in methods.items() if memo.get(id(it), it) is not it
    }:
        members = new | {"__slots__": (), "__qualname__": (kind := type(twin)).__qualname__}
        object.__setattr__(twin, "__class__", type(kind.__name__, (kind,), members))


def _find_bound(
    roots: list[Any], state: Container[int], shared: Container[int] = (), own: Container[int] = ()
) -> tuple[ById, ById]:
    """All that the roots refer to; and what among it leads to `state` or to a plugin's variable."""
    reached, bound, holders = ById(), ById(), defaultdict[int, list[Any]](list)
    pending, targets = list(roots), []
    while pending:
        if (key := id(value := pending.pop())) in reached:
            continue
        reached[key], parts = value, (value, *attributes_of(value).values())
        world = next((it for it in parts if isinstance(it, World)), None)  # that it is a handle on
        if key in state or (world is not None and id(world) in state):
            targets.append(value)
        elif world is None and (key not in shared or type(value) is CellType):
            if key in own and key not in shared:
                targets.append(value)
            for each in (it for it in references_of(value) if type(it) not in SIMPLE_TYPES):
                holders[id(each)].append(value)
                pending.append(each)
    while targets:
        if (key := id(value := targets.pop())) not in bound:
            bound[key] = value
            targets += holders[key]
    return reached, bound
