"""Makes a new simulation the same as another."""

from typing import Any

from footfall.components import Columns
from footfall.components.attributes import attributes_of, replace_attributes
from footfall.game.world import World
from footfall.game.esper_sync import ComponentMap
from footfall.systems.schedule import system_of
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.objects import deep_copy
from footfall.game.state.capture import bare_state, reinstate


def fill(
    ours: HandleCache[Agent],
    theirs: HandleCache[Agent],
    scripts: list[ScriptCall],
    memo: dict[int, Any],
) -> None:
    """`memo` is that of a deep copy, and is taught to bind handles to the twin."""
    world, twin = ours.world, theirs.world
    memo |= world.memo_for(twin)
    twin.follow(world)
    ours.note_names()
    state = bare_state(ours)
    reinstate(theirs, state, _with_blank_columns(state._cast, memo))
    # The rest may hold handles, which can be bound only now.
    _copy_other_components(state._cast, twin, memo)
    _copy_systems(world, twin, memo)
    for name in [name for name in vars(world.owner) if name not in vars(twin.owner)]:
        vars(twin.owner)[name] = deep_copy(vars(world.owner)[name], memo, world.owner)
    for recipe in scripts:
        twin.scheduler.start(deep_copy(recipe, memo, recipe.function))


def _with_blank_columns(cast: ComponentMap, memo: dict[int, Any]) -> ComponentMap:
    """Their values come with the tables."""
    held: dict[int, dict[type, Any]] = {entity: {} for entity in cast.held}
    for entity, components in cast.held.items():
        for key, each in components.items():
            if isinstance(each, Columns):
                held[entity][key] = memo[id(each)] = each._holding(each._own.copy())
    return cast._replace(held=held, stamp=object())


def _copy_other_components(cast: ComponentMap, twin: World, memo: dict[int, Any]) -> None:
    ordinary = []
    for entity, components in cast.held.items():
        for key, each in components.items():
            if not isinstance(each, Columns):
                ordinary.append((entity, key, deep_copy(each, memo, each)))
            elif attributes := attributes_of(each):
                replace_attributes(memo[id(each)], deep_copy(attributes, memo, each))
    twin.esper_sync.file(ordinary)


def _copy_systems(world: World, twin: World, memo: dict[int, Any]) -> None:
    for processor in world.esper.processors:
        if not any(processor is each for each in world.systems.values()):
            system = system_of(processor)
            twin.schedule.add_copy(deep_copy(processor, memo, system), system)
