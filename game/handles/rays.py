"""Rays and swept discs: reads what users ask, and names what was hit."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeAlias, cast

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Wall
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.components.tables import ENTITIES
from footfall.game.handles.agents import Agent
from footfall.game.handles.doors_and_crates import Door, Obstacle, door_named, has_door
from footfall.game.handles.groups import Group
from footfall.game.handles.walls import WallHandle, Walls
from footfall.game.pathfinder import read_radius
from footfall.game.world import World
from footfall.systems.arguments import (
    Point,
    as_pair,
    read_flag,
    read_one_or_more_points,
    read_point,
)
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.raycast.casting import RayScene
from footfall.systems.spatial.raycast.ray_caster import RayCaster, Solids

Solid: TypeAlias = Agent | Obstacle | Door | Wall | WallHandle
Ignored: TypeAlias = Solid | Group | Iterable[Solid | Group] | None


@dataclass(frozen=True)
class Hit:
    """Where a ray, or the centre of a swept disc, stops, and the thing that stops it.

    `distance` is from the start, and `normal` is a unit vector out of the thing.
    """

    position: Point
    distance: float
    normal: Point
    thing: Solid


@dataclass(frozen=True, eq=False)
class Hits:
    """Arrays with a row for each ray. `entity` is -1 for a wall or a miss.

    A miss has an infinite `distance`, its own end as `position`, and a `normal` of (0, 0).
    """

    position: Array
    distance: Array
    normal: Array
    entity: Array


def cast_one(
    world: World, a: Any, b: Any, radius: float, ignore: Any, agents: bool, sight: bool
) -> Hit | None:
    start, end = read_point(a, "a"), read_point(b, "b")
    size, scene = read_radius(radius), _scene(world, ignore, agents, sight)
    at, distance, normal, thing = world.get(RayCaster).cast_one(scene, start, end, size)
    if thing == NOBODY:
        return None
    return Hit(as_pair(at), distance, as_pair(normal), _handle_on(world, thing))


def cast_many(
    world: World, starts: Any, ends: Any, radius: Any, ignore: Any, agents: bool, sight: bool
) -> Hits:
    froms, tos = read_one_or_more_points(starts, "starts"), read_one_or_more_points(ends, "ends")
    if froms.ndim and tos.ndim and len(froms) != len(tos):
        raise FootfallError(f"there are {len(froms)} starts, but {len(tos)} ends")
    froms, tos = np.atleast_1d(*np.broadcast_arrays(froms, tos))
    size, scene = read_radius(radius), _scene(world, ignore, agents, sight)
    casts = world.get(RayCaster).cast_many(scene, froms, tos, size)
    positions, normals = as_pairs(casts["end"]), as_pairs(casts["normal"])
    return Hits(positions, casts["distance"].copy(), normals, _entities_of(world, casts["thing"]))


def _scene(world: World, ignore: Ignored, agents: bool, sight: bool) -> RayScene:
    """What the ray kernels are to test against, without the things that are ignored."""
    blocks = Blocks.SIGHT if read_flag(sight, "sight") else Blocks.RAYS
    things = _read_ignored(world, ignore)
    with_bodies = read_flag(agents, "agents") and blocks is Blocks.RAYS
    world.refresh()
    if not things:
        return world.get(RayCaster).scene(with_bodies=with_bodies, blocks=blocks)
    solids = world.get(RayCaster).solids()
    singles = [_number_of(thing, solids) for thing in things if not isinstance(thing, Group)]
    numbers = np.array([each for each in singles if each is not None], np.int64)
    if groups := [solids.count + thing._rows for thing in things if isinstance(thing, Group)]:
        numbers = np.concatenate([numbers, *groups])
    numbers.sort()
    return world.get(RayCaster).scene(numbers, with_bodies=with_bodies, blocks=blocks)


def _read_ignored(world: World, ignore: Any) -> list[Solid | Group]:
    if ignore is None:
        return []
    is_one = isinstance(ignore, Solid | Group | str) or not np.iterable(ignore)
    things = [ignore] if is_one else list(ignore)
    for thing in things:
        if not isinstance(thing, Solid | Group):
            raise FootfallError(
                f"ignore takes agents, groups, obstacles, doors and walls, not {brief(thing)}"
            )
        if not isinstance(thing, Wall | WallHandle) and thing._world is not world:
            raise FootfallError(f"cannot ignore {brief(thing)}: it belongs to another simulation")
    return things


def _number_of(thing: Solid, solids: Solids) -> int | None:
    """What the ray kernels call a thing; None if it has been removed."""
    if isinstance(thing, Agent):
        return solids.count + thing._row if thing.alive else None
    if isinstance(thing, Obstacle):
        return solids.number_of(thing.entity) if thing._is_there else None
    if isinstance(thing, Door):
        return solids.number_of(thing.name) if has_door(thing._world, thing) else None
    return solids.number_of(thing._wall if isinstance(thing, WallHandle) else thing)


def _handle_on(world: World, thing: int) -> Solid:
    solids = world.get(RayCaster).solids()
    if thing >= solids.count:
        return cast(Agent, world.sim.agent(world.agents[ENTITIES].item(thing - solids.count)))
    name = solids.named_by(thing)
    if isinstance(name, Wall):
        return world.get(Walls).as_given(name)
    return door_named(world, name) if isinstance(name, str) else Obstacle(world, name)


def _entities_of(world: World, things: Array) -> Array:
    solids, entities = world.get(RayCaster).solids(), np.full(len(things), NOBODY, np.int64)
    of_doors: dict[Any, int] = world.doors
    for first, known in (
        (solids.first_door, [*map(of_doors.get, solids.doors, repeat(NOBODY))]),
        (solids.first_crate, solids.crates),
        (solids.count, world.agents[ENTITIES]),
    ):
        is_among = (things >= first) & (things < first + len(known))
        entities[is_among] = np.asarray(known, np.int64)[things[is_among] - first]
    return entities
