"""The flows plugins: sources let agents in, sinks take them out, and counters count them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import shapely

from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, require
from footfall.components.flows import (
    FLOW_LABELS,
    CounterState,
    FlowEntity,
    FlowLabel,
    FlowState,
    SourceState,
)
from footfall.components.frame_parts import Wkt
from footfall.components.records import POINT
from footfall.systems.flows.counters import count_crossings
from footfall.systems.flows.pockets import Pockets
from footfall.systems.flows.sinks import remove_taken, take_entering, take_those_inside
from footfall.systems.flows.sites import AREA, POINTS, site_of
from footfall.systems.flows.sources import check_source, spawn_due
from footfall.systems.flows.stepping_off import clear_sources
from footfall.systems.movement.events import Steps, ends_of_steps
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    state, pockets = world.add_resource(FlowState()), world.provide(Pockets(world))
    starts = np.zeros(0, POINT)  # held only within the movement phase

    def note_starts(dt: float) -> None:
        nonlocal starts
        starts = bodies_of(world.agents).at.copy()

    def count_and_take(dt: float) -> None:
        bodies, clock = bodies_of(world.agents), world.clock
        steps = Steps(bodies.entities, starts, ends_of_steps(starts, bodies, clock.rate))
        for counter in state.counters.values():
            count_crossings(counter, bodies, steps, clock)
        take_entering(world, steps, clock.tick + 1, may_arrive=True)

    def spawn(dt: float) -> None:
        try:
            for entity, source in state.sources.items():
                spawn_due(world, entity, source)
        finally:  # a source may have failed to copy a user's component
            take_those_inside(world, may_arrive=True)

    def forget(entity: int, row: int) -> None:
        for records in (state.sources, state.sinks, state.counters):
            records.pop(entity, None)
        pockets.forget(entity)

    def is_counting() -> object:
        return state.sinks or state.counters

    def has_any() -> object:
        return state.sources or is_counting() or state.taken

    add = partial(world.add_system, needs=has_any)
    add(partial(clear_sources, world), Phase.NAVIGATION, when=lambda: state.sources)
    add(note_starts, Phase.MOVEMENT, when=is_counting, is_first=True)
    add(count_and_take, Phase.MOVEMENT, when=is_counting)
    add = partial(add, calls_user_code=True)
    add(spawn, Phase.SPAWNING, when=lambda: state.sources or state.sinks, resumes=False)
    add(lambda dt: remove_taken(world), Phase.CLEANUP, when=lambda: state.sinks or state.taken)
    world.hooks.on_removed[FlowEntity].append(forget)
    world.hooks.after_load.append(lambda: _check_loaded(world, state))
    world.hooks.frame[FLOW_LABELS] = lambda: tuple(_labels(world, state))


def check_can_count(text: str) -> None:
    """Raise unless a site is a line or an area."""
    site = site_of(text)
    if site.dimension == POINTS or (site.dimension == AREA and not site.shape.area):
        raise FootfallError("a counter needs a line or an area, not a point")


def check_loaded_record(record: SourceState | CounterState, *, is_counter: bool) -> None:
    """Refuse a source, sink or counter from a file that no run could have made."""
    shape = site_of(record.site).shape
    require(not isinstance(shape, shapely.GeometryCollection), "a place is mixed")
    if is_counter:
        check_can_count(record.site)
    if isinstance(record, CounterState):
        require(record.count <= len(record.times) == len(record.entities), "a count is wrong")
        _, entities, times, _ = record.in_use()
        require(np.diff(times, prepend=0) >= 0, "times are out of order")
        require(len(np.unique(entities[entities > 0])) == record.count, "someone is counted twice")


def _check_loaded(world: PluginHost, state: FlowState) -> None:
    entities, latest = list[int](), (world.clock.tick + 1) / world.clock.rate
    for records in (state.sources, state.sinks, state.counters):
        require(list(records) == sorted(records), "its sources, sinks or counters are out of order")
        entities += records
        for record in records.values():
            check_loaded_record(record, is_counter=records is state.counters)
    disagree = "its sources, sinks or counters disagree"
    held = world.store.others.select((FlowEntity,)).entities.tolist()
    require(sorted(entities) == held and not world.agents.has_any(FlowEntity), disagree)
    require([type(world.components_of(each)[FlowEntity]) is FlowEntity for each in held], disagree)
    for entity, source in state.sources.items():
        check_source(world, source, world.components_of(entity)[FlowEntity].template)
    for counts in (*state.sinks.values(), *state.counters.values()):
        require(counts.in_use()[2] <= latest, "a time is in the future")


def _labels(world: PluginHost, state: FlowState) -> Iterator[FlowLabel]:
    for source in state.sources.values():
        yield FlowLabel("source", Wkt(source.site), source.spawned, source.waiting)
    yield from (FlowLabel("sink", Wkt(sink.site), sink.count) for sink in state.sinks.values())
    for counter in state.counters.values():
        site, count = site_of(counter.site), counter.count
        if site.dimension == AREA:
            count = len(site.rows_inside(bodies_of(world.agents)))
        yield FlowLabel("counter", Wkt(counter.site), count)
