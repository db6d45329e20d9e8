"""Handles and results in a save file. A handle is written as what finds it again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from footfall.components.access import Access, rule_of
from footfall.components.actions import Route, Stop
from footfall.components.errors import FootfallError, require
from footfall.components.fields import FieldEntity
from footfall.components.flows import CounterState, FlowEntity, SourceState
from footfall.components.input import Question
from footfall.components.level_parts import Link, WallEntity
from footfall.components.services import ServiceEntity, ServiceState
from footfall.components.things import THING, ThingEntity
from footfall.components.travel import Reason, Status
from footfall.game.handles.actions import Chase, Follow, Patrol, Wander
from footfall.game.handles.agents import Agent
from footfall.game.handles.arrays import Arrays, CheckedArray, SavedArrays
from footfall.game.handles.base_agent import Memory
from footfall.game.handles.conditions import At, AtThing, Hears, Near, Sees, SeesThing
from footfall.game.handles.doors_and_crates import Door, Obstacle, has_door, removed_crate
from footfall.game.handles.entities import HandleCache, belongs_to
from footfall.game.handles.entity_sets import LiveMembers
from footfall.game.handles.events import Event, EventCall, EventCatcher, Events
from footfall.game.handles.field_values import FieldValues, values_within
from footfall.game.handles.fields import Fog, ScalarField, field_of, fog_of
from footfall.game.handles.flows import Counter, FlowHandle, Sink, Source
from footfall.game.handles.groups import Group, group_of, live_group
from footfall.game.handles.moves import Move, Moves, MoveStatus
from footfall.game.handles.questions import Answered
from footfall.game.handles.rays import Hit, Hits
from footfall.game.handles.rooms import Room
from footfall.game.handles.services import Service, Use
from footfall.game.handles.targets import Found
from footfall.game.handles.things import Thing, Things, live_things, removed_thing, things_in
from footfall.game.handles.walls import WallHandle, Walls
from footfall.game.levels.base import read_door
from footfall.game.pathfinder import Path, Pathfinder, PathStatus, collider_of, pathfinder_in
from footfall.game.scripts.awaiting import Outcome, Pause
from footfall.game.state import object_image, value_codec
from footfall.game.state.code_codec import CODE_DECODERS, CODE_ENCODERS
from footfall.game.state.resource_codec import add_built_in
from footfall.game.state.shared_objects import WITH_OUTCOMES
from footfall.game.state.value_codec import ForeignHandleError, ValueCodec
from footfall.systems.agents import is_under_way
from footfall.systems.arguments import exact_wkt, parse_wkt, read_area, read_point
from footfall.systems.flows import check_loaded_record
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.places import Nearest

_FLOWS: dict[str, Any] = {"source": Source, "sink": Sink, "counter": Counter, "service": Service}


def register() -> None:
    """Teach the state code about all that a component or a script may keep."""
    add_built_in(
        Event, Events, FlowEntity, GraphKind, Hit, Hits, Memory, MoveStatus, Path, PathStatus
    )
    add_built_in(EventCall, EventCatcher, Route, SavedArrays, ServiceEntity, Stop)
    add_built_in(Answered, FieldEntity, Found, Link, Question, Room, ThingEntity, WallEntity)
    CODE_ENCODERS[Arrays] = lambda codec, it, where: codec.encode(SavedArrays(it), where)
    CODE_ENCODERS[Pathfinder] = _encode_pathfinder
    CODE_DECODERS["pathfinder"] = lambda codec, radius, access, layer: pathfinder_in(
        codec.world, radius, rule_of(codec.decode(access)), int(layer)
    )
    object_image.UNCHANGING += Sees, SeesThing, Hears, Near, At, AtThing
    object_image.UNCHANGING += Pause, Patrol, Wander, Chase, Follow, Use, Outcome, Answered
    WITH_OUTCOMES.append(Move)
    value_codec.SAVED_AS |= {Moves: list, CheckedArray: np.ndarray}
    value_codec.ENCODERS |= {
        **_if_own(_encode_handle, Agent, Group, Move, Door, Obstacle, FlowHandle),
        **_if_own(_encode_things, Thing, Things),
        **_if_own(_encode_field, ScalarField, Fog),
        FieldValues: _encode_field_values,
        WallHandle: lambda codec, it, _: [
            "wall handle",
            codec.resources.walls.number_of(it._wall),
            it._entity,
        ],
        Nearest: lambda codec, it, where: ["nearest", codec.encode(it.places, where)],
        FlowEntity: lambda codec, it, _: ["template", [*map(codec.encode_component, it.template)]],
    }
    value_codec.DECODERS |= {
        "nearest": lambda codec, places: Nearest(codec.decode(places)),
        "template": lambda codec, parts: FlowEntity(tuple(map(codec.decode, parts))),
        "agent": lambda codec, entity: codec.world.sim.agent(entity),
        "crate": lambda codec, entity: codec.world.sim.obstacle(entity),
        "wall": lambda codec, number: codec.world.get(Walls).as_given(
            codec.resources.walls.part(number)
        ),
        "wall handle": lambda codec, number, entity: codec.world.get(Walls).handle(
            codec.resources.walls.part(number), int(entity)
        ),
        "door": lambda codec, name: codec.world.sim.door(name),
        "removed door": lambda codec, entity, name, shape, *options: Door(
            codec.world, read_door(str(name), parse_wkt(shape), *options), int(entity)
        ),
        "move": lambda codec, entity: codec.world.sim.agent(entity).move,
        "past move": _past_move,
        "removed agent": lambda codec, entity, name, at: codec.world.get(HandleCache).long_removed(
            int(entity), str(name), read_point(at, "a position")
        ),
        "removed crate": lambda codec, entity, shape: removed_crate(
            codec.world, int(entity), read_area(parse_wkt(shape), "a crate")
        ),
        "group": lambda codec, entities: group_of(
            codec.world, np.array([codec.world.agents.row_of[it] for it in entities], np.int64)
        ),
        "query": lambda codec, *lists: live_group(
            codec.world, *(tuple(map(codec.classes.named, names)) for names in lists)
        ),
        "station": _flow_handle,
        "field": lambda codec, entity, is_there, part: field_of(
            codec.world, int(entity), str(part), is_there=bool(is_there)
        ),
        "fog": lambda codec, entity, is_there: fog_of(
            codec.world, int(entity), is_there=bool(is_there)
        ),
        "field values": lambda codec, field, *place: values_within(codec.decode(field), *place),
        "thing": lambda codec, entity: codec.world.sim.thing(entity),
        "removed thing": lambda codec, entity, parts: removed_thing(
            codec.world, int(entity), [*map(codec.decode, parts)]
        ),
        "things": _things,
        "thing query": lambda codec, *lists: live_things(
            codec.world, *(tuple(map(codec.classes.named, names)) for names in lists)
        ),
    }


def _if_own(encode: Callable[[ValueCodec, Any], list[Any]], *kinds: type) -> dict[type, Any]:
    """Encoders for some kinds of handle, which refuse those of another world."""

    def encode_if_own(codec: ValueCodec, handle: Any, where: str) -> list[Any]:
        if handle._world is not codec.world:
            raise ForeignHandleError(where)
        return encode(codec, handle)

    return dict.fromkeys(kinds, encode_if_own)


def _encode_handle(codec: ValueCodec, handle: Any) -> list[Any]:
    match handle:
        case Agent(alive=True):
            return ["agent", handle.entity]
        case Agent():
            return ["removed agent", handle.entity, handle.name, handle.position]
        case Group(_members=LiveMembers(kinds=kinds, without=without)):
            return ["query", *([*map(codec.classes.name_of, each)] for each in (kinds, without))]
        case Group():
            return ["group", handle.entities.tolist()]
        case Move():
            return _encode_move(handle)
        case Door():
            return _encode_door(handle)
        case Obstacle(_is_there=True):
            return ["crate", handle.entity]
        case Obstacle():
            return ["removed crate", handle.entity, exact_wkt(handle.shape)]
    last = None if handle._is_there else codec.resources.encode(handle._last, type(handle._last))
    return ["station", type(handle).__name__.lower(), handle.entity, last]


def _encode_things(codec: ValueCodec, handle: Any) -> list[Any]:
    match handle:
        case Thing(alive=True):
            return ["thing", handle.entity]
        case Thing():
            held = sorted(handle._last_held.values(), key=lambda each: type(each).__name__)
            return ["removed thing", handle.entity, [*map(codec.encode_component, held)]]
        case Things(_members=LiveMembers(kinds=kinds, without=without)):
            lists = kinds[len(THING) :], without
            return ["thing query", *([*map(codec.classes.name_of, each)] for each in lists)]
    return ["things", handle.entities.tolist()]


def _things(codec: ValueCodec, entities: list[int]) -> Things:
    others = codec.world.store.others
    rows = np.array([others.row_of[it] for it in entities], np.int64)
    require(others.has(ThingEntity)[rows], "a thing is missing")
    return things_in(codec.world, rows)


def _encode_field(codec: ValueCodec, handle: ScalarField | Fog) -> list[Any]:
    if isinstance(handle, Fog):
        return ["fog", handle.entity, handle._is_there]
    return ["field", handle.entity, handle._is_there, handle._part]


def _encode_field_values(codec: ValueCodec, values: FieldValues, where: str) -> Any:
    if (place := values._place()) is None:
        return codec.encode(values.copy(), where)
    return ["field values", codec.encode(values._field, where), *place]


def _encode_door(door: Door) -> list[Any]:
    if has_door(door._world, door):
        return ["door", door.name]
    name, shape, *options = vars(door._part).values()
    return ["removed door", door.entity, name, exact_wkt(shape), *options]


def _encode_pathfinder(codec: ValueCodec, finder: Pathfinder, where: str) -> list[Any]:
    if not belongs_to(codec.world, finder):
        raise FootfallError(f"cannot save {where}: only a pathfinder from `sim.pathfinder` can be")
    _, radius, rule, layer = collider_of(finder)
    access = Access(keys=rule.keys, terrain=dict(rule.profile.costs), flies=rule.profile.flies)
    return ["pathfinder", radius, codec.encode(access, where), layer]


def _encode_move(move: Move) -> list[Any]:
    row = move._world.agents.row_of.get(move._entity)
    if row is not None and move._world.get(MoveTable).serial_of(row) == move._serial:
        return ["move", move._entity]
    status, reason, key = move._state
    doors = move._world.get(MoveTable).doors_named(key)
    return ["past move", move._entity, Status(status).name, Reason(reason).name, *doors]


def _past_move(codec: ValueCodec, entity: int, status: str, reason: str, *doors: str) -> Move:
    ending, moves = Status[status], codec.world.get(MoveTable)
    require(ending != Status.IDLE and not is_under_way(ending), "a past move has not ended")
    require(all(type(name) is str for name in doors), "a door has no name")
    return Move(codec.world, int(entity), moves.past_move(ending, Reason[reason], doors).first)


def _flow_handle(codec: ValueCodec, name: str, entity: int, last: Any) -> Any:
    """A source, sink, counter or service. A removed one has its last figures in `last`."""
    kind = _FLOWS[name]
    require(type(entity) is int, "an entity is no number")
    if last is None:
        return kind._on(codec.world, entity)
    if kind is Service:
        return kind(codec.world, entity, 0, codec.resources.decode(last, ServiceState, name))
    record = codec.resources.decode_fields(SourceState if kind is Source else CounterState, last)
    check_loaded_record(record, is_counter=kind is Counter)
    return kind(codec.world, entity, 0, record)
