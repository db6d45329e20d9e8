"""Sources: spawn the agents that are due at random free spots, and send them on their way."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
import shapely

from footfall.components import Body
from footfall.components.access import Rule, rule_among
from footfall.components.body import ESSENTIALS, bodies_of
from footfall.components.columns import fields_of, values_of
from footfall.components.errors import FootfallError, read_name, require
from footfall.components.flows import FlowEntity, SourceState
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.systems.flows.pockets import Pockets
from footfall.systems.flows.sites import AREA, LINES, Site, of_one_dimension, site_of
from footfall.systems.placement import apart, clear_of, clear_of_crates
from footfall.systems.places import Nearest, place_from, resolve
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Clock
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

_ROUNDING = 1 + 1e-14  # so that 0.29 a second makes 29 in 100 s
_NO_EXTRAS = type, int, float, str, *ESSENTIALS
_FEW_SAMPLES, _MANY_SAMPLES, _MOST_SAMPLES = 64, 1024, 10_000
_ROUNDS = 16  # in a tick
_JITTER = 1e-6  # m; takes a sample off the very edge of a wall
_LEAST_CELL = 0.5  # m
_KEY = np.array([181, 1])  # of a cell, from its column and row
_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]) @ _KEY


def spawn_due(world: PluginHost, entity: int, source: SourceState) -> None:
    """Let in as many as are due and have room. The rest wait."""
    source.waiting = _count_due(source, world.clock) - source.spawned
    if source.waiting:
        # Others may since have used up a limit, such as that on filters. Then its people wait.
        with suppress(FootfallError):
            _spawn(world, entity, source)
    if not source.waiting:
        source.had_room = world.clock.tick


def _spawn(world: PluginHost, entity: int, source: SourceState) -> None:
    body, *components = world.components_of(entity)[FlowEntity].template
    sim, rule = world.sim, rule_among(components)
    place = place_from(source.goals, world)
    points = _spawn_points(world, entity, source, body, rule, place)
    if not len(points):
        return
    arguments = {  # a limit that was left out reads as 0
        name: value
        for name, value in values_of(body).items()
        if name not in source.left_out and (value or fields_of(Body)[name].default is not None)
    }
    group = sim.spawn_many(as_pairs(points), *components, facing=source.facing, **arguments)
    source.spawned, source.waiting = source.spawned + len(points), source.waiting - len(points)
    source.had_room = world.clock.tick
    if source.name is not None:
        world.names.by_entity |= dict.fromkeys(group.entities.tolist(), source.name)
    if place is not None:
        group.go_to(place, wait=True)
    for hook in world.hooks.on_source_spawned:
        hook(entity, group)


def check_goals(space: Space, goals: Sequence[str | int], rule: Rule) -> None:
    """Raise unless a source's goals can be gone to, once every agent among them is removed."""
    if shapes := [site_of(each).shape for each in goals if isinstance(each, str)]:
        resolve(Nearest(tuple(shapes)), space, rule)


def check_source(world: PluginHost, source: SourceState, template: Sequence[Any]) -> None:
    """Refuse a source from a file that no run could have made."""
    require(source.began <= world.clock.tick, "a source has yet to begin")
    due = _count_due(source, world.clock)
    require(source.spawned + source.waiting <= due, "a source's figures disagree")
    require(set(source.left_out) <= {"radius", "speed"}, "a source leaves out what it cannot")
    require(len(template) and type(template[0]) is Body, "a source has no Body to give")
    for component in template[1:]:
        require(not isinstance(component, (*_NO_EXTRAS, *ENGINE_MADE)), "a template is wrong")
    if source.name is not None:
        read_name(source.name, "an agent")
    check_goals(world.space, source.goals, rule_among(template))
    sampler_of(source.site, world.space.layout.bounds)


def _count_due(source: SourceState, clock: Clock) -> int:
    """How many a source should have let in by now."""
    exact = source.rate * (clock.tick - source.began) / clock.rate
    return math.floor(min(exact * _ROUNDING, source.count))


class SpawnSampler:
    """The part of a site that is in the level, as triangles, segments or points."""

    def __init__(self, site: Site) -> None:
        self.site = site
        if site.dimension == AREA:
            triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(site.shape))
            a, b, c = as_points(shapely.get_coordinates(triangles)).reshape(-1, 4).T[:3]
            sizes = shapely.area(triangles)
        elif site.dimension == LINES:
            a, b = site.segments
            c, sizes = a, np.hypot((b - a).real, (b - a).imag)
        else:
            a = b = c = as_points(shapely.get_coordinates(site.shape))
            sizes = np.ones(len(a))
        self._origins, self._sides, self._totals = a, (b - a, c - a), np.cumsum(sizes)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Random points, spread evenly over it."""
        pick, u, v = rng.random((3, count))
        part = self._totals[:-1].searchsorted(pick * self._totals[-1], "right")
        if self.site.dimension == AREA:
            u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
        samples: Array = self._origins[part] + u * self._sides[0][part] + v * self._sides[1][part]
        return samples

    def sample_clear_of_walls(
        self, rng: np.random.Generator, tries: int, depenetrate: Callable[[Array], Array]
    ) -> Array:
        """Random points where a body fits. If none does, as along a wall, they are moved clear."""
        for count in (tries, _MANY_SAMPLES):
            samples = self.sample(rng, count)
            if len(fitting := samples.compress(depenetrate(samples) == samples)):
                return fitting
        spots = depenetrate(samples + as_points(rng.uniform(-_JITTER, _JITTER, (len(samples), 2))))
        return spots.compress(np.isfinite(spots))[:tries]


@lru_cache(1024)
def sampler_of(text: str, bounds: Box) -> SpawnSampler:
    shape, level = site_of(text).shape, shapely.box(*bounds)
    try:
        part = shape if level.covers(shape) else shape.intersection(level)
        if part.is_empty:
            raise FootfallError("the place of a source is outside the level")
        return SpawnSampler(Site(of_one_dimension(part, "the place of a source")))
    except shapely.errors.GEOSException as error:
        raise FootfallError(f"the shape of a source cannot be used: {error}") from None


def check_has_ground(space: Space, text: str, radius: float, rule: Rule) -> None:
    """Raise unless a body fits somewhere at a site. It draws nothing from the run's generator."""
    sampler, walls = sampler_of(text, space.layout.bounds), space.walls_for(rule, fenced=False)
    depenetrate = partial(space.depenetrate, radii=radius, walls=walls)
    if not len(sampler.sample_clear_of_walls(np.random.default_rng(0), _MANY_SAMPLES, depenetrate)):
        problem = f"is in a wall, or too narrow for a radius of {radius:g}"
        raise FootfallError(f"the place of a source {problem}")


def _spawn_points(
    world: PluginHost, entity: int, source: SourceState, body: Body, rule: Rule, place: Any
) -> Array:
    """Spots for those who wait, clear of walls, barred ground, crates, bodies and each other."""
    space, radius, bodies = world.space, max(body.radius, POINT_RADIUS), bodies_of(world.agents)
    sampler, found = sampler_of(source.site, space.layout.bounds), np.zeros(0, POINT)
    depenetrate = partial(space.depenetrate, radii=radius, walls=space.walls_for(rule))
    # Stepping clear of walls may take a newcomer some radii out of the site.
    rows = sampler.site.rows_near(bodies, 8 * radius + bodies.body["radius"].max(initial=0.0))
    rows = rows[bodies.body["layer"][rows] == body.layer]
    at, radii = bodies.at[rows], bodies.body["radius"][rows]

    def probes() -> Array:
        return sampler.sample_clear_of_walls(np.random.default_rng(0), _MANY_SAMPLES, depenetrate)

    for _ in range(_ROUNDS):
        missing = source.waiting - len(found)
        # Only success earns more samples, so a long queue at a full source costs little.
        tries = min(_FEW_SAMPLES + 2 * min(missing, len(found)), _MOST_SAMPLES)
        samples = sampler.sample_clear_of_walls(world.rng, tries, depenetrate)
        samples = clear_of_crates(space, _clear_of_bodies(samples, radius, at, radii), radius)
        if place is not None and len(samples):
            samples = world.get(Pockets).avoid(entity, samples, place, radius, rule, probes)
        fresh = apart(samples[: 2 * missing], radius)[:missing]
        found = np.concatenate([found, fresh])
        if len(fresh) in (0, missing):
            break
        at, radii = np.append(at, fresh), np.append(radii, np.full(len(fresh), radius))
    return found


def _clear_of_bodies(samples: Array, radius: float, at: Array, radii: Array) -> Array:
    """The samples that overlap no body. Of thousands, only those in neighbouring cells can."""
    cell = max(radius + radii.max(initial=0.0), _LEAST_CELL)
    # Cells become small numbers, which `isin` looks up in a table. A clash does no harm.
    ours, theirs = ((np.floor(as_pairs(it) / cell) @ _KEY).astype(int) for it in (samples, at))
    is_near = np.isin(theirs & 0x7FFF, (ours[:, None] + _AROUND) & 0x7FFF)
    return clear_of(samples, radius, at[is_near], radii[is_near])
