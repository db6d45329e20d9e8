"""Handles in a save file. Each is written as what finds it again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.travel import Reason, Status
from footfall.game.arguments import read_area, read_point
from footfall.game.handles.agents import Agent
from footfall.game.handles.directory import Directory
from footfall.game.handles.fixtures import Door, Obstacle, removed_crate
from footfall.game.handles.groups import Group, Query, group_of, live_group
from footfall.game.handles.moves import Move
from footfall.game.levels.formats.native import exact_wkt, parse_wkt
from footfall.game.saving.classes import Classes
from footfall.game.saving.container import require
from footfall.systems.agents import is_under_way


def encode(
    value: Any, directory: Directory[Agent], classes: Classes, where: str
) -> list[Any] | None:
    """None if it is no handle."""
    engine = directory.engine
    if value is engine.owner:
        return ["simulation"]
    if not isinstance(value, Agent | Group | Move | Door | Obstacle):
        return None
    if value._engine is not engine:
        raise FootfallError(f"cannot save {where}, which belongs to another simulation")
    if isinstance(value, Agent):
        return ["agent", value.entity, *(() if value.alive else (value.name, value.position))]
    if isinstance(value, Group):
        return _encode_group(value, classes)
    if isinstance(value, Move):
        row = engine.agents.row_of.get(value._entity)
        is_latest = row is not None and engine.itinerary.serial_of(row) == value._serial
        status, reason = value._state
        return [
            "move",
            value._entity,
            *(() if is_latest else (Status(status).name, Reason(reason).name)),
        ]
    if isinstance(value, Door):
        return ["door", value.name]
    return ["crate", value.entity, *(() if value._is_there else (exact_wkt(value.shape),))]


def decode(tag: str, parts: Sequence[Any], directory: Directory[Agent], classes: Classes) -> Any:
    """One with more than its entity was over, or gone, when it was saved."""
    engine = directory.engine
    sim = engine.owner
    if tag == "simulation":
        return sim
    if tag == "door":
        return sim.door(*parts)
    if tag == "query":
        kinds, without = (tuple(map(classes.named, names)) for names in parts)
        return live_group(directory, kinds, without)
    if tag == "group":
        return group_of(
            directory, np.array([engine.agents.row_of[each] for each in parts[0]], np.int64)
        )
    entity, *rest = parts
    require(type(entity) is int, "a handle has no entity")
    if tag == "agent" and rest:
        return directory.stranger(entity, str(rest[0]), read_point(rest[1], "a position"))
    if tag == "agent":
        return sim.agent(entity)
    if tag == "crate":
        return (
            removed_crate(engine, entity, read_area(parse_wkt(*rest), "a crate"))
            if rest
            else sim.obstacle(entity)
        )
    require(tag == "move", "a value is of no known kind")
    if not rest:
        move = sim.agent(entity).move
        require(move is not None, "a move is missing")
        return move
    status, reason = Status[rest[0]], Reason[rest[1]]
    require(status != Status.IDLE and not is_under_way(status), "a past move has not ended")
    return Move(engine, entity, engine.itinerary.past_move(status, reason).first)


def _encode_group(group: Group, classes: Classes) -> list[Any]:
    if isinstance(query := group._members, Query):
        kinds, without = (list(map(classes.name_of, each)) for each in (query.kinds, query.without))
        return ["query", kinds, without]
    return ["group", group.entities.tolist()]
