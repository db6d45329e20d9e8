"""Casts rays and discs, wherever they start: in the open, against a surface, or in a solid."""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Points, record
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
    RayLayer,
    RayScene,
    is_ignored,
    is_in_a_solid,
    is_near_an_edge,
    is_solid,
    layers_of,
    nearest_edge,
    overlap,
)
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, length, unit

# `end` becomes where it stops. The last three stay as in `MISS` for a miss.
CAST = record(start=POINT, end=POINT, distance=np.float64, normal=POINT, thing=np.int64)
MISS = math.inf, 0j, NOBODY

_FIRST_STRETCH = 4.0  # cells
_STEP_AHEAD = 100 * TOLERANCE  # m; enough to get clear of both sides of a 2° wedge
_STEP_ASIDE = 3 * TOLERANCE  # m; from just inside a face to just clear of it
_WAYS_OUT = 16
_NEXT_WAY = cmath.rect(1, math.tau / _WAYS_OUT)
_PAST_A_CORNER = 1e-4  # radians


class Ray(NamedTuple):
    start: complex
    way: complex  # unit vector
    radius: float
    known_clear: float  # m from the start that need not be searched


@entry
def cast_all(
    scene: RayScene, casts: Annotated[Array, CAST], radius: float, first: int, last: int
) -> None:
    """Fill in `casts[first:last]`."""
    for cast in casts[first:last]:
        span = length(cast.end - cast.start)
        way = unit(cast.end - cast.start) if span > TOLERANCE else 1 + 0j
        ray = Ray(cast.start, way, radius if radius >= POINT_RADIUS else 0.0, 0.0)
        if ray.radius:
            hit = _cast_disc(scene, ray, span)
        elif span > TOLERANCE:
            hit = cast_thin(scene, ray, span, NOBODY)
        else:
            hit = _test_point(scene, ray)
        if hit.thing != NOBODY:
            cast.distance, cast.thing = min(hit.distance, span), hit.thing
            cast.end, cast.normal = cast.start + way * cast.distance, unit(hit.normal * way)


@kernel
def cast_thin(scene: RayScene, ray: Ray, span: float, own_row: int) -> RayHit:
    """A thin ray's first hit. What it ends on counts, or two end to end could pass a corner."""
    step = 0j
    if is_near_an_edge(scene, ray.start, TOLERANCE):
        step = _step_clear(scene, ray.start, ray.way)
        if step == 0j:
            return _hit_at_start(scene, ray, ray.start + ray.way * _STEP_AHEAD)
    elif is_in_a_solid(scene, ray.start):
        return _hit_at_start(scene, ray, ray.start)
    onward = Ray(ray.start + ray.way * step, ray.way, 0.0, 0.0)
    hit = no_hit(span + TOLERANCE - step.real)
    for layer in layers_of(scene):
        hit = sweep_layer(scene, layer, onward, hit)
    hit = RayHit(hit.order + step.real, hit.distance + step.real, hit.normal, hit.thing)
    return sweep_crowd(scene, ray, own_row, hit)


@kernel
def _cast_disc(scene: RayScene, ray: Ray, span: float) -> RayHit:
    hit = _hit_at_start(scene, ray, ray.start)
    if hit.thing != NOBODY:
        return hit
    hit = no_hit(max(span - TOLERANCE, 0.0))
    for layer in layers_of(scene):
        # One that rests a hair inside a surface is shrunk to fit, so that it can slide along.
        fitting = nearest_edge(scene, layer, ray.start, ray.radius, ANY_OWNER).gap
        hit = sweep_layer(scene, layer, Ray(ray.start, ray.way, fitting, 0.0), hit)
    return sweep_crowd(scene, ray, NOBODY, hit)


@kernel
def _test_point(scene: RayScene, ray: Ray) -> RayHit:
    """What a ray of no length is in. A surface is outside, but a seam between solids is not."""
    hit = _hit_at_start(scene, ray, ray.start)
    if hit.thing != NOBODY and not _is_on_a_surface(scene, ray.start):
        return hit
    return sweep_crowd(scene, ray, NOBODY, no_hit(0.0))


@kernel
def _is_on_a_surface(scene: RayScene, spot: complex) -> bool:
    if not is_near_an_edge(scene, spot, TOLERANCE):
        return False
    way = 1 + 0j
    for _ in range(_WAYS_OUT):
        if _step_clear(scene, spot, way) != 0j:
            return True
        way *= _NEXT_WAY
    return False


@kernel
def _step_clear(scene: RayScene, spot: complex, way: complex) -> complex:
    """A tiny step, ahead and to the left, from an edge into the open; 0 if there is none."""
    for aside in (0.0, _STEP_ASIDE, -_STEP_ASIDE):
        step = complex(_STEP_AHEAD, aside)
        onward = spot + way * step
        if not (is_near_an_edge(scene, onward, TOLERANCE) or is_in_a_solid(scene, onward)):
            return step
    return 0j


@inline
def _hit_at_start(scene: RayScene, ray: Ray, spot: complex) -> RayHit:
    """A hit at distance 0 on whatever solid is at `spot`, or a miss."""
    thing, way_out = overlap(scene, spot, ray.radius)
    return RayHit(0.0, 0.0, way_out * ray.way.conjugate(), thing)


@kernel
def sweep_layer(scene: RayScene, layer: RayLayer, ray: Ray, best: RayHit) -> RayHit:
    """The first solid that comes before `best`, or else that. The ray starts clear of them all.

    It goes in stretches that double, so the cost follows how far it gets and not how far it might.
    """
    edges, margin, start, way = layer.edges, ray.radius + SEARCH_MARGIN, ray.start, ray.way
    done, stretch = ray.known_clear, _FIRST_STRETCH * edges.frame.cell + margin
    while done < best.order and len(edges.entries):
        near, far = start + way * done, start + way * min(done + stretch, best.order)
        for row in range(*rows_along(edges.frame, near, far, margin)):
            for index in range(*entries_along(edges, row, near, far, margin)):
                edge = edges.entries[index]
                a, b = to_ray_space(start, way, edge.a), to_ray_space(start, way, edge.b)
                hit = hit_edge(a, b, ray.radius, layer.first + edge.owner)
                if hit.order < best.order and is_solid(scene, layer, edge.owner):
                    best = hit
        done, stretch = done + stretch, 2.0 * stretch
    return best


@kernel
def sweep_crowd(scene: RayScene, ray: Ray, own_row: int, best: RayHit) -> RayHit:
    """As `sweep_layer`, for bodies, which the ray may start in."""
    crowd, start, way = scene.crowd, ray.start, ray.way
    margin = ray.radius + crowd.largest + SEARCH_MARGIN
    done, stretch = ray.known_clear, _FIRST_STRETCH * crowd.frame.cell + margin
    while done <= max(best.order, 0.0):
        near, far = start + way * done, start + way * min(done + stretch, max(best.order, 0.0))
        for row in range(*rows_along(crowd.frame, near, far, margin)):
            first, last = columns_along(crowd.frame, row, near, far, margin)
            base = row * crowd.frame.columns
            for index in range(crowd.starts[base + first], crowd.starts[base + last]):
                body = crowd.members[index]
                centre, thing = to_ray_space(start, way, body.at), scene.first_body + body.row
                hit = hit_body(centre, body.radius, ray.radius, thing)
                if hit.order < best.order and body.row != own_row and not is_ignored(scene, thing):
                    best = hit
        done, stretch = done + stretch, 2.0 * stretch
    return best


def visible_rim(a: Array, b: Array, reach: float, fov: float, rays: int) -> Array:
    """The rim of what is seen from 0, looking along +x, past edges ab that may face either way."""
    is_near = np.abs(a + b) / 2 <= reach + np.abs(b - a) / 2
    a, b, half = a[is_near], b[is_near], math.radians(fov) / 2
    corners = np.angle(a[np.abs(a) < reach])
    beside = np.r_[corners - _PAST_A_CORNER, corners + _PAST_A_CORNER]
    angles = np.union1d(np.linspace(-half, half, rays), beside[np.abs(beside) <= half])
    rim = np.exp(1j * angles)
    _extend_rays(np.r_[a, b], np.r_[b, a], reach, rim)
    return np.asarray(rim)


@entry
def _extend_rays(a: Points, b: Points, reach: float, ways: Points) -> None:
    """Lengthen each unit vector to the first of the edges ab, or to `reach`."""
    for ray in range(len(ways)):
        turn, distance = ways[ray].conjugate(), reach
        for edge in range(len(a)):
            distance = min(distance, hit_edge(a[edge] * turn, b[edge] * turn, 0.0, edge).distance)
        ways[ray] *= distance
