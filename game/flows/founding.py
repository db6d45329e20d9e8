"""Adds sources, sinks and counters. Everything is checked before anything changes."""

from collections.abc import Mapping, Sequence
from typing import Any

from footfall.components.errors import FootfallError, number, positive, read_name, whole
from footfall.game.engine.core import Engine
from footfall.game.flows.handles import Counter, Sink, Source
from footfall.game.flows.kits import left_out_of, read_kit
from footfall.game.flows.records import MAX_COUNT, MAX_RATE, CounterState, SourceState
from footfall.game.flows.running import flows_of
from footfall.game.flows.sites import AREA, POINTS, read_site, site_of
from footfall.game.flows.sources import read_goals
from footfall.game.flows.spawn_points import check_has_ground
from footfall.game.handles.spawning import rule_among


def add_source(
    engine: Engine,
    place: object,
    components: Sequence[Any],
    build: Mapping[str, Any],
    *,
    rate: float,
    count: int | None,
    to: object,
    facing: float,
    name: str | None,
) -> Source:
    site = read_site(place, engine.space.layout.markers, "a source")
    kit, rule = read_kit(engine, components, build), rule_among(components)
    inlet = SourceState(
        site,
        positive(rate, "rate", most=MAX_RATE),
        MAX_COUNT if count is None else whole(count, "count", most=MAX_COUNT - 1),
        engine.clock.tick,
        read_goals(engine, to, rule),
        left_out_of(build),
        number(facing, "facing"),
        None if name is None else read_name(name, "an agent"),
    )
    check_has_ground(engine.space, site, kit[0].radius, rule)
    flows = flows_of(engine)
    flows.books.sources[entity := flows.found(kit)] = inlet
    return Source._on(engine, entity)


def add_sink(engine: Engine, place: object) -> Sink:
    tally, flows = (
        CounterState(read_site(place, engine.space.layout.markers, "a sink")),
        flows_of(engine),
    )
    engine.command()
    flows.books.sinks[entity := flows.found()] = tally
    return Sink._on(engine, entity)


def add_counter(engine: Engine, place: object) -> Counter:
    site, flows = read_site(place, engine.space.layout.markers, "a counter"), flows_of(engine)
    check_can_count(site)
    engine.command()
    flows.books.counters[entity := flows.found()] = CounterState(site)
    return Counter._on(engine, entity)


def check_can_count(text: str) -> None:
    site = site_of(text)
    if site.dimension == POINTS or (site.dimension == AREA and not site.shape.area):
        raise FootfallError("a counter needs a line or an area, not a point")
