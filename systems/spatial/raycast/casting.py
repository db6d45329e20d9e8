"""Casts rays and discs, wherever they start: in the open, against a surface, or in a solid."""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import columns_along, rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.raycast.intersect import (
    SEARCH_MARGIN,
    RayHit,
    hit_body,
    hit_edge,
    no_hit,
    to_ray_space,
)
from footfall.systems.spatial.raycast.scene import (
    ANY_OWNER,
    Scene,
    SolidLayer,
    is_ignored,
    is_in_a_solid,
    is_near_an_edge,
    is_solid,
    layers_of,
    nearest_edge,
    overlap,
)
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, length, unit

_FIRST_STRETCH = 4.0  # cells


class Ray(NamedTuple):
    start: complex
    way: complex  # unit vector
    radius: float
    known_clear: float  # m from the start that need not be searched


class Stop(NamedTuple):
    meeting: RayHit
    thing: int


@inline
def no_stop(limit: float) -> Stop:
    return Stop(no_hit(limit), NOBODY)


@kernel
def sweep_layer(scene: Scene, layer: SolidLayer, ray: Ray, best: Stop) -> Stop:
    """The first solid that comes before `best`, or else that. The ray starts clear of them all."""
    edges, margin = layer.edges, ray.radius + SEARCH_MARGIN
    done, stretch = ray.known_clear, _FIRST_STRETCH * edges.frame.cell + margin
    while done < best.meeting.order and len(edges.entries):
        a, b = _stretch_of(ray, done, min(done + stretch, best.meeting.order))
        for row in range(*rows_along(edges.frame, a, b, margin)):
            for index in range(*entries_along(edges, row, a, b, margin)):
                edge = edges.entries[index]
                meeting = hit_edge(_seen_by(ray, edge.a), _seen_by(ray, edge.b), ray.radius)
                if meeting.order < best.meeting.order and is_solid(scene, layer, edge.owner):
                    best = Stop(meeting, layer.first + edge.owner)
        done, stretch = done + stretch, 2.0 * stretch
    return best


@kernel
def sweep_crowd(scene: Scene, ray: Ray, own_row: int, best: Stop) -> Stop:
    """The same for bodies, which the ray may start in."""
    crowd, margin = scene.crowd, ray.radius + scene.crowd.largest + SEARCH_MARGIN
    done, stretch = ray.known_clear, _FIRST_STRETCH * crowd.frame.cell + margin
    while done <= max(best.meeting.order, 0.0):
        a, b = _stretch_of(ray, done, min(done + stretch, max(best.meeting.order, 0.0)))
        for row in range(*rows_along(crowd.frame, a, b, margin)):
            first, last = columns_along(crowd.frame, row, a, b, margin)
            base = row * crowd.frame.columns
            for index in range(crowd.starts[base + first], crowd.starts[base + last]):
                body = crowd.members[index]
                meeting = hit_body(_seen_by(ray, body.at), body.radius, ray.radius)
                is_first = meeting.order < best.meeting.order and body.row != own_row
                if is_first and not is_ignored(scene, scene.first_body + body.row):
                    best = Stop(meeting, scene.first_body + body.row)
        done, stretch = done + stretch, 2.0 * stretch
    return best


@inline
def _stretch_of(ray: Ray, near: float, far: float) -> tuple[complex, complex]:
    return ray.start + ray.way * near, ray.start + ray.way * far


@inline
def _seen_by(ray: Ray, point: complex) -> complex:
    return to_ray_space(ray.start, ray.way, point)


# `end` becomes where it stops. The last three stay as in `BLANK` for a miss.
CAST = record(start=POINT, end=POINT, distance=np.float64, normal=POINT, thing=np.int64)
BLANK = math.inf, 0j, NOBODY

_STEP_AHEAD = 100 * TOLERANCE  # m; enough to get clear of both sides of a 2° wedge
_STEP_ASIDE = 3 * TOLERANCE  # m; from just inside a face to just clear of it
_WAYS_OUT = 16
_NEXT_WAY = cmath.rect(1, math.tau / _WAYS_OUT)


@entry
def cast_all(
    scene: Scene, casts: Annotated[Array, CAST], radius: float, first: int, last: int
) -> None:
    for index in range(first, last):
        cast = casts[index]
        span = length(cast.end - cast.start)
        way = unit(cast.end - cast.start) if span > TOLERANCE else 1 + 0j
        if radius >= POINT_RADIUS:
            stop = _cast_disc(scene, Ray(cast.start, way, radius, 0.0), span)
        elif span > TOLERANCE:
            stop = cast_thin(scene, Ray(cast.start, way, 0.0, 0.0), span, NOBODY)
        else:
            stop = _test_point(scene, cast.start)
        if stop.thing != NOBODY:
            cast.distance, cast.thing = min(stop.meeting.distance, span), stop.thing
            cast.end = cast.start + way * cast.distance
            cast.normal = unit(stop.meeting.normal * way)


@kernel
def cast_thin(scene: Scene, ray: Ray, span: float, own_row: int) -> Stop:
    """It stops at what it ends on, or else two rays end to end could pass through a corner."""
    step = 0j
    if is_near_an_edge(scene, ray.start, TOLERANCE):
        step = _step_clear(scene, ray.start, ray.way)
        if step == 0j:
            return _hit_at_start(scene, ray, ray.start + ray.way * _STEP_AHEAD)
    elif is_in_a_solid(scene, ray.start):
        return _hit_at_start(scene, ray, ray.start)
    onward = Ray(ray.start + ray.way * step, ray.way, 0.0, 0.0)
    stop = no_stop(span + TOLERANCE - step.real)
    for layer in layers_of(scene):
        stop = sweep_layer(scene, layer, onward, stop)
    order, distance, normal = stop.meeting
    stop = Stop(RayHit(order + step.real, distance + step.real, normal), stop.thing)
    return sweep_crowd(scene, ray, own_row, stop)


@kernel
def _cast_disc(scene: Scene, ray: Ray, span: float) -> Stop:
    stop = _hit_at_start(scene, ray, ray.start)
    if stop.thing != NOBODY:
        return stop
    stop = no_stop(max(span - TOLERANCE, 0.0))
    for layer in layers_of(scene):
        # One that rests a hair inside a surface is shrunk to fit, so that it can slide along.
        fitting = nearest_edge(scene, layer, ray.start, ray.radius, ANY_OWNER).gap
        stop = sweep_layer(scene, layer, Ray(ray.start, ray.way, fitting, 0.0), stop)
    return sweep_crowd(scene, ray, NOBODY, stop)


@kernel
def _test_point(scene: Scene, spot: complex) -> Stop:
    """A point on a surface is outside. One in the seam between two solids is not."""
    ray = Ray(spot, 1 + 0j, 0.0, 0.0)
    stop = _hit_at_start(scene, ray, spot)
    if stop.thing != NOBODY and not _is_on_a_surface(scene, spot):
        return stop
    return sweep_crowd(scene, ray, NOBODY, no_stop(0.0))


@kernel
def _is_on_a_surface(scene: Scene, spot: complex) -> bool:
    if not is_near_an_edge(scene, spot, TOLERANCE):
        return False
    way = 1 + 0j
    for _ in range(_WAYS_OUT):
        if _step_clear(scene, spot, way) != 0j:
            return True
        way *= _NEXT_WAY
    return False


@kernel
def _step_clear(scene: Scene, spot: complex, way: complex) -> complex:
    """A tiny step, ahead and to the left, from an edge into the open; 0 if there is none."""
    for aside in (0.0, _STEP_ASIDE, -_STEP_ASIDE):
        step = complex(_STEP_AHEAD, aside)
        onward = spot + way * step
        if not (is_near_an_edge(scene, onward, TOLERANCE) or is_in_a_solid(scene, onward)):
            return step
    return 0j


@inline
def _hit_at_start(scene: Scene, ray: Ray, spot: complex) -> Stop:
    """At distance 0, in whatever solid is at `spot`."""
    thing, way_out = overlap(scene, spot, ray.radius)
    return Stop(RayHit(0.0, 0.0, way_out * ray.way.conjugate()), thing)
