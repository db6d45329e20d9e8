"""Sweeps each shot along its step, to the first wall, door, crate or body that stops it.

Bodies and shoved crates move in the same tick, so a shot is swept against each as that sees it.
Otherwise one that came towards the shot could step over it.

Most steps are far from any wall, so a shot looks ahead now and then, and skips the walls for as far
as that was clear. It looks with a wider disc, so whether it has looked changes no result.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import STEERING
from footfall.components.records import NOBODY, POINT, Array, Ints, Points, Record, record
from footfall.components.teams import NO_TEAM
from footfall.components.things import ThingTables
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import columns_along, rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.obstacles import CrateOutlines, Obstacles
from footfall.systems.spatial.raycast.casting import (
    SEARCH_MARGIN,
    RayHit,
    RayScene,
    cast_ray,
    hit_body,
    hit_edge,
    to_ray_space,
)
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    length,
    offset_from_segment,
    unit,
)

IMPACT = record(thing=np.int64, normal=POINT)  # numbered as rays do it; NOBODY for none
# From `at`, a shot of this velocity and radius has `distance` metres clear of one plan's walls.
CLEAR_WAY = record(at=POINT, velocity=POINT, radius=np.float64, distance=np.float64, plan=np.int64)

_LOOK_AHEAD, _LEAST_LOOK_AHEAD = 32.0, 4.0  # steps; m
_SPARE_WIDTH = 1e-3  # m, which is far more than rounding adds up to


class Targets(NamedTuple):
    """What shots fly among. Bodies and crates are where this tick has left them."""

    solids: RayScene  # without the bodies
    lasting_solids: RayScene
    plan: int  # which counts changes to those
    has_plan_lasted: bool  # since the last tick, so that looking ahead may pay
    clear_ways: Annotated[Array, CLEAR_WAY]  # by a shot's row
    crowd: Crowd
    velocities: Points  # this and the next two are by agent row
    steering: Annotated[Array, STEERING]
    teams: Ints
    longest_stride: float  # m that any body has moved, or more
    obstacles: Obstacles
    crates: CrateOutlines
    shoves: Points  # m that each crate has moved
    longest_shove: float


class _Flight(NamedTuple):
    start: complex
    step: complex  # m, which is cut short where its range ends
    share: float  # of the tick, that the step takes
    radius: float


class _Stop(NamedTuple):
    order: float  # `share`, or below 0 by how deep it starts in the thing
    share: float  # of the step
    normal: complex
    thing: int


@entry
def fly(
    things: ThingTables,
    rows: Ints,
    targets: Targets,
    impacts: Annotated[Array, IMPACT],
    dt: float,
    first: int,
    last: int,
) -> None:
    """Move the shots in `rows[first:last]`, and fill in their `impacts`."""
    for index in range(first, last):
        row = rows[index]
        shot, start, step = things.shots[row], things.at[row], things.velocity[row] * dt
        span = length(step)
        is_spent = span >= shot.range - TOLERANCE
        share = shot.range / span if span > shot.range else 1.0
        flight = _Flight(start, step * share, share, shot.radius * (shot.radius >= POINT_RADIUS))
        stop, ahead = _Stop(math.inf, 1.0, 0j, NOBODY), targets.clear_ways[row]
        if not _is_clear_of_walls(targets, ahead, flight, things.velocity[row], shot.range):
            stop = _first_solid(targets.solids, flight)
        if len(targets.shoves):
            stop = _first_crate(targets, flight, stop)
        stop = _first_body(targets, shot, flight, dt, stop)
        things.at[row] = ahead.at = start + flight.step * stop.share
        ahead.distance -= span
        shot.range = 0.0 if is_spent else shot.range - span
        shot.has_ended = is_spent or stop.thing != NOBODY
        impacts[index].thing, impacts[index].normal = stop.thing, stop.normal


@inline
def _is_clear_of_walls(
    targets: Targets, ahead: Record, flight: _Flight, velocity: complex, reach: float
) -> bool:
    """Whether a step surely meets no wall or door. It looks ahead again if it has to."""
    span, is_same = length(flight.step), ahead.at == flight.start and ahead.velocity == velocity
    if is_same and ahead.radius == flight.radius and ahead.plan == targets.plan:
        if ahead.distance > span + _SPARE_WIDTH:
            return True
    elif not targets.has_plan_lasted:
        ahead.distance = 0.0
        return False
    furthest = min(max(_LOOK_AHEAD * span, _LEAST_LOOK_AHEAD), reach + 1.0)
    way, width = unit(velocity) if length(velocity) > 0.0 else 1 + 0j, flight.radius + _SPARE_WIDTH
    hit = cast_ray(targets.lasting_solids, flight.start, way, furthest, width)
    ahead.velocity, ahead.radius, ahead.plan = velocity, flight.radius, targets.plan
    ahead.distance = min(hit.distance, furthest)
    return bool(ahead.distance > span + _SPARE_WIDTH)


@kernel
def _first_solid(solids: RayScene, flight: _Flight) -> _Stop:
    span = length(flight.step)
    way = unit(flight.step) if span > TOLERANCE else 1 + 0j
    hit = cast_ray(solids, flight.start, way, span, flight.radius)
    if hit.thing == NOBODY:
        return _Stop(math.inf, 1.0, 0j, NOBODY)
    share = min(hit.distance / span, 1.0) if span > 0.0 else 0.0
    return _Stop(share, share, unit(hit.normal * way), hit.thing)


@inline
def _earlier(best: _Stop, hit: RayHit, way: complex, span: float) -> _Stop:
    """`best`, or a hit along a relative step of `span` metres if that comes before it."""
    if hit.thing == NOBODY or hit.distance > span:
        return best
    share = hit.distance / span if span > 0.0 else 0.0
    order = hit.order if hit.order < 0.0 else share
    return _Stop(order, share, unit(hit.normal * way), hit.thing) if order < best.order else best


@kernel
def _first_body(targets: Targets, shot: Record, flight: _Flight, dt: float, best: _Stop) -> _Stop:
    crowd, start = targets.crowd, flight.start
    if len(crowd.members) == 0:
        return best
    end = start + flight.step * best.share
    margin = flight.radius + crowd.largest + targets.longest_stride + SEARCH_MARGIN
    for row in range(*rows_along(crowd.frame, start, end, margin)):
        first, last = columns_along(crowd.frame, row, start, end, margin)
        base = row * crowd.frame.columns
        for index in range(crowd.starts[base + first], crowd.starts[base + last]):
            body = crowd.members[index]
            is_friend = shot.team != NO_TEAM and targets.teams[body.row] == shot.team
            if not is_friend and crowd.entities[index] != shot.shooter:
                best = _meet_body(targets, flight, body, dt, best)
    return best


@inline
def _meet_body(targets: Targets, flight: _Flight, body: Record, dt: float, best: _Stop) -> _Stop:
    stride = targets.velocities[body.row] * dt
    if stride != 0j and targets.steering[body.row].took_link:  # it walked somewhere else
        stride = 0j
    relative = flight.step - stride * flight.share
    span = length(relative)
    way = relative * (1.0 / span) if span > 0.0 else 1 + 0j
    centre = to_ray_space(flight.start, way, body.at - stride)
    hit = hit_body(centre, body.radius, flight.radius, targets.solids.first_body + body.row)
    return _earlier(best, hit, way, span)


@kernel
def _first_crate(targets: Targets, flight: _Flight, best: _Stop) -> _Stop:
    centres, start, end = targets.obstacles.centres, flight.start, flight.start + flight.step
    spare = flight.radius + targets.crates.overhang + targets.longest_shove + _SPARE_WIDTH
    margin, is_near_any = targets.obstacles.reach + spare, False
    for row in range(*rows_along(centres.frame, start, end, margin)):
        for index in range(*entries_along(centres, row, start, end, margin)):
            number = centres.entries[index].owner
            crate = targets.obstacles.table[number]
            gap = length(offset_from_segment(crate.at, start, end)) - crate.reach
            if crate.opaque and gap <= spare:
                is_near_any = True
                if targets.shoves[number] != 0j:
                    best = _meet_crate(targets, flight, number, best)
    if is_near_any:
        standing = _first_solid(targets.solids, flight)
        return standing if standing.order <= best.order else best
    return best


@inline
def _meet_crate(targets: Targets, flight: _Flight, number: int, best: _Stop) -> _Stop:
    shove, crates = targets.shoves[number], targets.crates
    relative = flight.step - shove * flight.share
    way, span = unit(relative), length(relative)
    start = flight.start - (targets.obstacles.table[number].at - shove)  # about its centre
    for edge in crates.edges[crates.starts[number] : crates.starts[number + 1]]:
        a, b = to_ray_space(start, way, edge.a), to_ray_space(start, way, edge.b)
        hit = hit_edge(a, b, flight.radius, targets.solids.crates.first + number)
        best = _earlier(best, hit, way, span)
    return best
