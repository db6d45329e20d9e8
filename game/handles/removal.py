"""Taking agents, crates, walls, terrain, sources, sinks and counters out of a world."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Terrain, Wall
from footfall.game.handles.agents import Agent
from footfall.game.handles.fixtures import Obstacle
from footfall.game.handles.flows import FlowHandle
from footfall.game.handles.groups import Group
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.world import World
from footfall.systems.external_changes import ExternalChanges


def remove(world: World, things: Any) -> None:
    """Take out one thing or a list of them, or none if any is not there."""
    world.command()
    agents: list[int] = []
    fixtures: list[int] = []
    walls: dict[Wall, None] = {}
    patches: dict[int, Terrain] = {}  # by identity, since two may be equal
    is_one = isinstance(things, Agent | Group | str | bytes) or not np.iterable(things)
    for thing in [things] if is_one else list(things):
        is_ours = getattr(thing, "_world", None) is world
        if isinstance(thing, Agent) and is_ours:
            agents += [thing.entity] * thing.alive
        elif isinstance(thing, Group) and is_ours:
            agents += thing.entities.tolist()
        elif isinstance(thing, Obstacle | FlowHandle) and is_ours and thing._is_there:
            fixtures.append(thing.entity)
        elif isinstance(thing, Wall) and thing in world.space.all_walls:
            walls[thing] = None
        elif isinstance(thing, Terrain) and any(thing is each for each in world.space.terrain):
            patches[id(thing)] = thing
        else:
            raise FootfallError(f"cannot remove {brief(thing)}: it is not in this simulation")
    for wall in walls:
        world.space.remove_wall(wall)
    if walls:
        world.get(ExternalChanges).retry_depenetration()
    for patch in patches.values():
        world.space.remove_terrain(patch)
        world.get(ExternalChanges).on_terrain_changed(patch.shape)
    _delete(world, agents, fixtures)


def _delete(world: World, agents: Sequence[int], fixtures: Sequence[int]) -> None:
    """Delete entities, even if a `finally` block of one of their scripts raises."""
    errors: list[BaseException] = []
    with world.esper:
        for entity in agents:  # while it is alive, since `finally` blocks may still command it
            for script in world.get(Scheduler).scripts_of(entity):
                try:
                    script.cancel()
                except Exception as error:
                    errors.append(error)
        world.entities.delete([*agents, *fixtures])
    for other in errors[1:]:
        errors[0].add_note(f"(another script raised too: {other!r})")
    if errors:
        raise errors[0]
