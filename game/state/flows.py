"""Sources, sinks and counters in a save file: their handles, and the checks on what is loaded."""

from typing import Any

import numpy as np
import shapely

from footfall.components.errors import positive, read_name
from footfall.game.world import World
from footfall.game.world.stations import FlowEntity
from footfall.game.flows.founding import check_can_count
from footfall.game.handles.flows import Counter, Sink, Source, FlowHandle
from footfall.game.flows.kits import USUAL, check_kit
from footfall.components.flows import MAX_COUNT, MAX_RATE, CounterState, SourceState
from footfall.systems.flows import flows_of
from footfall.systems.flows.sites import site_of
from footfall.systems.flows.sources import check_goals, due_by
from footfall.systems.flows.spawn_points import dartboard_of
from footfall.game.handles.spawning import rule_among
from footfall.game.state.container import require
from footfall.game.state.resource_codec import StateCodec

_HANDLES: dict[str, Any] = {"source": Source, "sink": Sink, "counter": Counter}


def encode_handle(handle: FlowHandle[Any], states: StateCodec) -> list[Any]:
    """One that has been removed takes its last figures along."""
    last = None if handle._is_there else states.encode(handle._last, type(handle._last))
    return ["station", type(handle).__name__.lower(), handle.entity, last]


def decode_handle(world: World, states: StateCodec, name: str, entity: int, last: Any) -> Any:
    kind = _HANDLES[name]
    require(type(entity) is int, "an entity is no number")
    if last is None:
        return kind._on(world, entity)
    record = states.decode_fields(SourceState if kind is Source else CounterState, last)
    _check_record(record, is_counter=kind is Counter)
    return kind._removed(world, entity, record)


def check_flows(world: World) -> None:
    """No kernel reads any of this, so it can wait until the components have been loaded."""
    flows = flows_of(world)
    books, entities = flows.books, list[int]()
    for book in (books.sources, books.sinks, books.counters):
        require(list(book) == sorted(book), "its sources, sinks or counters are out of order")
        entities += book
        for record in book.values():
            _check_record(record, is_counter=book is books.counters)
    require(
        sorted(entities) == list(world.esper.holders().get(FlowEntity, ()))
        and all(each in world.store.others.row_of for each in entities)
        and all(
            type(world.esper_sync.components_of(each)[FlowEntity]) is FlowEntity for each in entities
        ),
        "its sources, sinks or counters disagree",
    )
    require(min(books.taken, default=1) > 0, "a sink has taken nobody")
    for entity, inlet in books.sources.items():
        _check_source(world, inlet, flows.kit_of(entity))
    for tally in (*books.sinks.values(), *books.counters.values()):
        latest = (world.clock.tick + 1) / world.clock.rate
        require(tally.in_use()[2] <= latest, "a time is in the future")


def _check_record(record: SourceState | CounterState, *, is_counter: bool) -> None:
    require(
        not isinstance(site_of(record.site).shape, shapely.GeometryCollection), "a place is mixed"
    )
    if is_counter:
        check_can_count(record.site)
    if isinstance(record, SourceState):
        positive(record.rate, "the rate of a source", most=MAX_RATE)
        require(min(record.spawned, record.waiting) >= 0, "a source's figures are out of range")
        require(0 <= record.count <= MAX_COUNT, "a source's count is out of range")
        return
    require(0 <= record.count <= len(record.times) == len(record.entities), "a count is wrong")
    _, entities, times = record.in_use()
    require(np.diff(times, prepend=0) >= 0, "times are out of order")
    require(len(np.unique(entities[entities > 0])) == record.count, "someone is counted twice")


def _check_source(world: World, inlet: SourceState, kit: tuple[Any, ...]) -> None:
    clock = world.clock
    require(0 <= inlet.began <= clock.tick, "a source has yet to begin")
    require(
        inlet.spawned + inlet.waiting <= due_by(inlet, clock.tick, clock.rate),
        "a source's figures disagree",
    )
    require(set(inlet.left_out) <= USUAL.keys(), "a source leaves out what it cannot")
    require(all(isinstance(each, str) or each > 0 for each in inlet.goals), "a goal is nobody")
    if inlet.name is not None:
        read_name(inlet.name, "an agent")
    check_kit(kit)
    check_goals(world, inlet.goals, rule_among(kit))
    dartboard_of(inlet.site, world.space.layout.bounds)
