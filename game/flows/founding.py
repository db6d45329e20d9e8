"""Adds sources, sinks and counters. Everything is checked before anything changes."""

from collections.abc import Mapping, Sequence
from typing import Any

from footfall.components.errors import FootfallError, number, positive, read_name, whole
from footfall.game.world import World
from footfall.game.handles.flows import Counter, Sink, Source
from footfall.game.flows.kits import left_out_of, read_kit
from footfall.components.flows import MAX_COUNT, MAX_RATE, CounterState, SourceState
from footfall.systems.flows import flows_of
from footfall.systems.flows.sites import AREA, POINTS, read_site, site_of
from footfall.systems.flows.sources import read_goals
from footfall.systems.flows.spawn_points import check_has_ground
from footfall.game.handles.spawning import rule_among


def add_source(
    world: World,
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
    site = read_site(place, world.space.layout.markers, "a source")
    kit, rule = read_kit(world, components, build), rule_among(components)
    inlet = SourceState(
        site,
        positive(rate, "rate", most=MAX_RATE),
        MAX_COUNT if count is None else whole(count, "count", most=MAX_COUNT - 1),
        world.clock.tick,
        read_goals(world, to, rule),
        left_out_of(build),
        number(facing, "facing"),
        None if name is None else read_name(name, "an agent"),
    )
    check_has_ground(world.space, site, kit[0].radius, rule)
    flows = flows_of(world)
    flows.books.sources[entity := flows.found(kit)] = inlet
    return Source._on(world, entity)


def add_sink(world: World, place: object) -> Sink:
    tally, flows = (
        CounterState(read_site(place, world.space.layout.markers, "a sink")),
        flows_of(world),
    )
    world.command()
    flows.books.sinks[entity := flows.found()] = tally
    return Sink._on(world, entity)


def add_counter(world: World, place: object) -> Counter:
    site, flows = read_site(place, world.space.layout.markers, "a counter"), flows_of(world)
    check_can_count(site)
    world.command()
    flows.books.counters[entity := flows.found()] = CounterState(site)
    return Counter._on(world, entity)


def check_can_count(text: str) -> None:
    site = site_of(text)
    if site.dimension == POINTS or (site.dimension == AREA and not site.shape.area):
        raise FootfallError("a counter needs a line or an area, not a point")
