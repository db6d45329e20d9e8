"""Handles in a save file. Each is written as what finds it again."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.travel import Reason, Status
from footfall.systems.arguments import read_area, read_point
from footfall.game.world import World
from footfall.game.handles.agents import Agent
from footfall.game.handles.fixtures import Door, Obstacle, removed_crate
from footfall.game.handles.groups import Group, Query, group_of, live_group
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.handles.moves import Move
from footfall.game.levels.formats.native import exact_wkt, parse_wkt
from footfall.game.state.classes import Classes
from footfall.game.state.container import require
from footfall.systems.agents import is_under_way


def encode(
    value: Any, directory: HandleCache[Agent], classes: Classes, where: str
) -> list[Any] | None:
    """None if it is no handle."""
    world = directory.world
    if value is world.owner:
        return ["simulation"]
    if not isinstance(value, Agent | Group | Move | Door | Obstacle):
        return None
    check_is_ours(value._world, world, where)
    if isinstance(value, Agent):
        gone = ["removed agent", value.entity, value.name, value.position]
        return ["agent", value.entity] if value.alive else gone
    if isinstance(value, Group):
        return _encode_group(value, classes)
    if isinstance(value, Move):
        return _encode_move(value)
    if isinstance(value, Door):
        return ["door", value.name]
    if value._is_there:
        return ["crate", value.entity]
    return ["removed crate", value.entity, exact_wkt(value.shape)]


def check_is_ours(its: World, ours: World, where: str) -> None:
    if its is not ours:
        raise FootfallError(f"cannot save {where}, which belongs to another simulation")


def decode(tag: str, parts: Sequence[Any], directory: HandleCache[Agent], classes: Classes) -> Any:
    world, sim = directory.world, directory.world.owner
    readers: dict[str, Callable[..., Any]] = {
        "simulation": lambda: sim,
        "agent": sim.agent,
        "crate": sim.obstacle,
        "door": sim.door,
        "move": lambda entity: sim.agent(entity).move,
        "past move": partial(_past_move, world),
        "removed agent": lambda entity, name, at: directory.stranger(
            int(entity), str(name), read_point(at, "a position")
        ),
        "removed crate": lambda entity, shape: removed_crate(
            world, int(entity), read_area(parse_wkt(shape), "a crate")
        ),
        "group": lambda entities: group_of(
            directory, np.array([world.agents.row_of[each] for each in entities], np.int64)
        ),
        "query": lambda *lists: live_group(
            directory, *(tuple(map(classes.named, names)) for names in lists)
        ),
    }
    require(tag in readers, "a value is of no known kind")
    return readers[tag](*parts)


def _encode_move(move: Move) -> list[Any]:
    row = move._world.agents.row_of.get(move._entity)
    if row is not None and move._world.move_table.serial_of(row) == move._serial:
        return ["move", move._entity]
    status, reason = move._state
    return ["past move", move._entity, Status(status).name, Reason(reason).name]


def _past_move(world: World, entity: int, status: str, reason: str) -> Move:
    ending = Status[status]
    require(ending != Status.IDLE and not is_under_way(ending), "a past move has not ended")
    return Move(world, int(entity), world.move_table.past_move(ending, Reason[reason]).first)


def _encode_group(group: Group, classes: Classes) -> list[Any]:
    if isinstance(query := group._members, Query):
        kinds, without = (list(map(classes.name_of, each)) for each in (query.kinds, query.without))
        return ["query", kinds, without]
    return ["group", group.entities.tolist()]
