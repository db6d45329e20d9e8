"""Casts a ray or a disc, wherever it starts: in the open, against a surface, or in a solid.

Every thing has a number: first the solids of each layer in turn, and then the bodies by row.
The `hit_` functions take shapes as the ray sees them: it leaves 0 along the real axis. A thin ray
stops at what it only grazes, as in `visibility.py`. A disc has to overlap, so it can slide along.
"""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Ints, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import column_of, columns_along, row_of, rows_along
from footfall.systems.spatial.hashing import BY_ROW, SpatialHash, entries_along
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    dot,
    length,
    offset_from_segment,
    square,
    unit,
)

# `end` becomes where it stops. The last three stay as in `MISS` for a miss.
CAST = record(start=POINT, end=POINT, distance=np.float64, normal=POINT, thing=np.int64)
MISS = math.inf, 0j, NOBODY

SEARCH_MARGIN = 2 * POINT_RADIUS  # m to look further, for a thin ray's width, and a body of no size
_FIRST_STRETCH = 4.0  # cells
_STEP_AHEAD = 100 * TOLERANCE  # m; enough to get clear of both sides of a 2° wedge
_STEP_ASIDE = 3 * TOLERANCE  # m; from just inside a face to just clear of it
_WAYS_OUT = 16
_NEXT_WAY = cmath.rect(1, math.tau / _WAYS_OUT)
_ANY_OWNER = -2


class RayLayer(NamedTuple):
    """Solids that change at the same times. Their outlines are not merged, so each has an owner."""

    edges: SpatialHash
    blocks: Annotated[Array, np.uint8]  # `Blocks` by owner; 0 for an open door or a removed wall
    first: int  # the number of owner 0
    tolerance: float  # m by which a disc may start in one of them, and be only touching it


class RayScene(NamedTuple):
    """What one batch of rays is cast against."""

    level: RayLayer  # its edge, its own walls and its doors
    added: RayLayer  # walls
    crates: RayLayer
    crowd: Crowd
    first_body: int
    ignored: Ints  # numbers, sorted
    stopped_by: int  # `Blocks`: the rays stop only at solids that block this


class Ray(NamedTuple):
    start: complex
    way: complex  # unit vector
    radius: float
    known_clear: float  # m from the start that need not be searched


class RayHit(NamedTuple):
    order: float  # the distance, give or take a hair that settles ties
    distance: float
    normal: complex  # of any length, as the ray sees it
    thing: int  # NOBODY for a miss


@inline
def layers_of(scene: RayScene) -> tuple[RayLayer, RayLayer, RayLayer]:
    return scene.level, scene.added, scene.crates


@inline
def _is_solid(scene: RayScene, layer: RayLayer, owner: int) -> bool:
    blocks = layer.blocks[owner] & scene.stopped_by
    return bool(blocks) and not _is_ignored(scene, layer.first + owner)


@kernel
def _is_ignored(scene: RayScene, thing: int) -> bool:
    low, high = 0, len(scene.ignored)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if scene.ignored[middle] < thing else (low, middle)
    return low < len(scene.ignored) and bool(scene.ignored[low] == thing)


class _NearEdge(NamedTuple):
    owner: int  # NOBODY if no edge is in reach
    gap: float  # or else the reach
    away: complex  # to the spot from the edge
    face: complex  # out of the solid, square to the edge


@kernel
def _nearest_edge(
    scene: RayScene, layer: RayLayer, spot: complex, reach: float, owner: int
) -> _NearEdge:
    best, edges = _NearEdge(NOBODY, reach, 0j, 0j), layer.edges
    for row in range(*rows_along(edges.frame, spot, spot, reach)):
        for index in range(*entries_along(edges, row, spot, spot, reach)):
            edge = edges.entries[index]
            away = offset_from_segment(spot, edge.a, edge.b)
            is_nearer = length(away) < best.gap and (owner == _ANY_OWNER or owner == edge.owner)
            if is_nearer and _is_solid(scene, layer, edge.owner):
                best = _NearEdge(edge.owner + 0, length(away), away, (edge.b - edge.a) * 1j)
    return best


@kernel
def is_near_an_edge(scene: RayScene, spot: complex, reach: float) -> bool:
    is_near = False
    for layer in layers_of(scene):
        is_near |= _nearest_edge(scene, layer, spot, reach, _ANY_OWNER).owner != NOBODY
    return is_near


@kernel
def is_in_a_solid(scene: RayScene, spot: complex) -> bool:
    """Whether a solid covers `spot`. Right on an edge, it may say either."""
    depth = 0
    for layer in layers_of(scene):
        depth += _depth(scene, layer, spot, len(layer.blocks))
    return depth > 0


@kernel
def _hit_at_start(scene: RayScene, ray: Ray, spot: complex) -> RayHit:
    """A hit at 0 m on the solid that a disc at `spot` is in, or a thin ray touches, if any."""
    for layer in layers_of(scene):
        if _depth(scene, layer, spot, len(layer.blocks)) > 0:
            edge = _way_out(scene, layer, spot)
            normal = -edge.away if edge.gap > TOLERANCE else edge.face
            return RayHit(0.0, 0.0, normal * ray.way.conjugate(), layer.first + edge.owner)
    for layer in layers_of(scene):
        reach = max(ray.radius - min(layer.tolerance, ray.radius / 2), TOLERANCE)
        edge = _nearest_edge(scene, layer, spot, reach, _ANY_OWNER)
        if edge.owner != NOBODY:
            normal = edge.away if edge.gap > TOLERANCE else edge.face
            return RayHit(0.0, 0.0, normal * ray.way.conjugate(), layer.first + edge.owner)
    return RayHit(0.0, 0.0, 0j, NOBODY)


@kernel
def _depth(scene: RayScene, layer: RayLayer, spot: complex, owners: int) -> int:
    """How many of the first `owners` solids cover `spot`, by a line to the nearer side."""
    frame, starts = layer.edges.frame, layer.edges.starts
    west = row_of(frame, spot.imag) * frame.columns
    here = west + column_of(frame, spot.real)
    is_eastward = 2 * (here - west) >= frame.columns
    first, last = (here, west + frame.columns) if is_eastward else (west, here + 1)
    depth = 0
    for index in range(starts[BY_ROW, first], starts[BY_ROW, last]):
        edge = layer.edges.entries[index]
        a, b = edge.a - spot, edge.b - spot
        if (a.imag > 0.0) != (b.imag > 0.0) and edge.owner < owners:
            east = a.real - a.imag * (b.real - a.real) / (b.imag - a.imag)
            # Of the cells that an edge is filed under, only one may count it.
            is_filed_here = west + column_of(frame, spot.real + east) == edge.cell
            is_crossed = is_filed_here and (east > 0.0) == is_eastward
            if is_crossed and _is_solid(scene, layer, edge.owner):
                depth += 1 if (b.imag < a.imag) == is_eastward else -1
    return depth


@kernel
def _way_out(scene: RayScene, layer: RayLayer, spot: complex) -> _NearEdge:
    """The nearest edge of the first solid that covers `spot`, however far that is."""
    # Bisecting needs no counter for each solid on the way.
    too_few, enough = 0, len(layer.blocks)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        is_covered = _depth(scene, layer, spot, middle) > 0
        too_few, enough = (too_few, middle) if is_covered else (middle, enough)
    reach = layer.edges.frame.cell
    while True:
        edge = _nearest_edge(scene, layer, spot, reach, too_few)
        if edge.owner != NOBODY:
            return edge
        reach *= 2.0


@inline
def no_hit(limit: float) -> RayHit:
    """A miss, which any hit short of `limit` comes before."""
    return RayHit(limit, math.inf, 0j, NOBODY)


@inline
def to_ray_space(start: complex, way: complex, point: complex) -> complex:
    """How far `point` is ahead of `start`, and how far to the left."""
    return (point - start) * way.conjugate()


@inline
def hit_edge(a: complex, b: complex, radius: float, thing: int) -> RayHit:
    """Where a ray hits the edge ab. It does not start in the solid, which is on ab's right."""
    half_width = _half_width(radius)
    if a.imag >= b.imag or a.imag > half_width or b.imag < -half_width:
        return no_hit(math.inf)
    return _line_hits_edge(a, b, thing) if radius == 0.0 else _disc_hits_edge(a, b, radius, thing)


@inline
def hit_body(centre: complex, size: float, radius: float, thing: int) -> RayHit:
    """Where a ray hits a disc of radius `size`; at once, if it starts inside."""
    size = max(size, POINT_RADIUS)
    if abs(centre.imag) > size + _half_width(radius):
        return no_hit(math.inf)
    reach = size + radius
    if square(centre) < (reach - TOLERANCE) ** 2:
        return RayHit(length(centre) - reach, 0.0, -centre if centre != 0j else -1 + 0j, thing)
    return _hit_circle(centre, reach, thing)


@inline
def _half_width(radius: float) -> float:
    return TOLERANCE if radius == 0.0 else radius - TOLERANCE


@inline
def _line_hits_edge(a: complex, b: complex, thing: int) -> RayHit:
    """A thin ray's hit, ordered by what its whole width meets first: no face in a seam can win."""
    if a.imag >= -TOLERANCE and b.imag <= TOLERANCE:  # edge-on: the face before it stops the ray
        return no_hit(math.inf)
    slope = (b.real - a.real) / (b.imag - a.imag)
    distance = a.real + slope * (min(max(0.0, a.imag), b.imag) - a.imag)
    if distance < 0.0:
        return no_hit(math.inf)
    nearer_side = max(a.imag, -TOLERANCE) if slope > 0.0 else min(b.imag, TOLERANCE)
    return RayHit(a.real + slope * (nearer_side - a.imag), distance, (b - a) * 1j, thing)


@kernel
def _disc_hits_edge(a: complex, b: complex, radius: float, thing: int) -> RayHit:
    normal = unit(b - a) * 1j
    leading_side = -normal.imag * radius  # of the point on the rim that meets the edge's line
    if leading_side < a.imag:
        return _hit_circle(a, radius, thing)
    if leading_side > b.imag:
        return _hit_circle(b, radius, thing)
    gap = -dot(a, normal) - radius
    if gap < -TOLERANCE:  # it is past the edge already
        return no_hit(math.inf)
    distance = max(0.0, gap / -normal.real)
    return RayHit(distance, distance, normal, thing)


@inline
def _hit_circle(centre: complex, radius: float, thing: int) -> RayHit:
    """Where a ray hits a circle that its line is known to meet, and that it does not start in."""
    if centre.real <= TOLERANCE:
        return no_hit(math.inf)
    half_chord = math.sqrt(max(0.0, radius * radius - centre.imag * centre.imag))
    distance = max(0.0, centre.real - half_chord)
    return RayHit(distance, distance, complex(-half_chord, -centre.imag), thing)


@entry
def cast_all(
    scene: RayScene, casts: Annotated[Array, CAST], radius: float, first: int, last: int
) -> None:
    """Fill in `casts[first:last]`."""
    for cast in casts[first:last]:
        span = length(cast.end - cast.start)
        way = unit(cast.end - cast.start) if span > TOLERANCE else 1 + 0j
        hit = cast_ray(scene, cast.start, way, span, radius)
        if hit.thing != NOBODY:
            cast.distance, cast.thing = min(hit.distance, span), hit.thing
            cast.end, cast.normal = cast.start + way * cast.distance, unit(hit.normal * way)


@inline
def cast_ray(scene: RayScene, start: complex, way: complex, span: float, radius: float) -> RayHit:
    """The first hit of a ray or a disc that goes `span` metres along the unit vector `way`."""
    ray = Ray(start, way, radius if radius >= POINT_RADIUS else 0.0, 0.0)
    if ray.radius:
        return _cast_disc(scene, ray, span)
    return cast_thin(scene, ray, span, NOBODY) if span > TOLERANCE else _test_point(scene, ray)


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
        fitting = _nearest_edge(scene, layer, ray.start, ray.radius, _ANY_OWNER).gap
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
                if hit.order < best.order and _is_solid(scene, layer, edge.owner):
                    best = hit
        done, stretch = done + stretch, 2.0 * stretch
    return best


@kernel
def sweep_crowd(scene: RayScene, ray: Ray, own_row: int, best: RayHit) -> RayHit:
    """As `sweep_layer`, for bodies, which the ray may start in."""
    crowd, start, way = scene.crowd, ray.start, ray.way
    margin = ray.radius + crowd.largest + SEARCH_MARGIN
    done, stretch = ray.known_clear, _FIRST_STRETCH * crowd.frame.cell + margin
    while done <= max(best.order, 0.0) and len(crowd.members):
        near, far = start + way * done, start + way * min(done + stretch, max(best.order, 0.0))
        for row in range(*rows_along(crowd.frame, near, far, margin)):
            first, last = columns_along(crowd.frame, row, near, far, margin)
            base = row * crowd.frame.columns
            for index in range(crowd.starts[base + first], crowd.starts[base + last]):
                body = crowd.members[index]
                centre, thing = to_ray_space(start, way, body.at), scene.first_body + body.row
                hit = hit_body(centre, body.radius, ray.radius, thing)
                if hit.order < best.order and body.row != own_row and not _is_ignored(scene, thing):
                    best = hit
        done, stretch = done + stretch, 2.0 * stretch
    return best
