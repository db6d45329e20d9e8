"""Where one ray meets one edge or one disc.

Shapes are given as the ray sees them: it leaves 0 along the real axis. A thin ray stops at what
it only grazes, by the rule in `visibility.py`. A disc has to overlap, so it can slide along walls.
"""

import math
from typing import NamedTuple

from footfall.components.records import NOBODY
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, dot, length, square, unit

SEARCH_MARGIN = 2 * POINT_RADIUS  # m to look further, for a thin ray's width, and a body of no size


class RayHit(NamedTuple):
    order: float  # the distance, give or take a hair that settles ties
    distance: float
    normal: complex  # of any length, as the ray sees it
    thing: int  # NOBODY for a miss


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
