"""Line of sight. Vision, light, rays, lidar and visible areas all keep to one rule.

An edge stops a thin line if it faces the line's start, and the line passes within `TOLERANCE` of
it. So a line stops at a corner that it only grazes, and never slips between things that touch.
Here the rule gives a yes or a no, with no branch. `raycast/casting.py` also gives the distance.
"""

import cmath
import math
from typing import NamedTuple

from footfall.components.records import NOBODY, Array, Record, new_named_tuple
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.obstacles import (
    CRATE_TOLERANCE,
    CrateOutlines,
    Obstacles,
    offset_from_obstacle,
)
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    cross,
    dot,
    length,
    lesser,
    offset_from_box,
    offset_from_segment,
    square,
    unit,
)
from footfall.systems.spatial.walls import NOWHERE, is_free, is_on_ground, sweep_is_clear

_CLEARANCE = 1e-5  # m by which a ray passes a corner, or keeps inside the side of a disc
_INSIDE_THE_CONE = 1e-9  # added to a cosine
_TOUCHING = 3 * TOLERANCE  # m; a disc this large overlaps a wall that its centre is on
_WAYS_OUT = 16
_NEXT_WAY = cmath.rect(1, math.tau / _WAYS_OUT)


class Occluders(NamedTuple):
    """What blocks sight. Walls are merged and crates move whole, as a tick needs no owners."""

    walls: SpatialHash
    obstacles: Obstacles
    crates: CrateOutlines


def occluders_in(space: Space) -> Occluders:
    parts = space.walls_blocking(Blocks.SIGHT), space.obstacles.index(), space.obstacles.outlines()
    occluders: Occluders = new_named_tuple(Occluders, parts)
    return occluders


@kernel
def viewpoint_at(walls: SpatialHash, point: complex) -> complex:
    """Where to look or shine from: `point`, or just off a wall that it is on; NOWHERE in one.

    From right on a wall its face is edge-on, and so would hide nothing.
    """
    if sweep_is_clear(walls, point, point, _TOUCHING):
        return point if is_on_ground(walls, point) else NOWHERE
    step, outward, spot = complex(_CLEARANCE, 0.0), 0j, NOWHERE
    for _ in range(_WAYS_OUT):
        if is_free(walls, point + step, POINT_RADIUS):
            outward, spot = outward + step, point + step
        step *= _NEXT_WAY
    middle = point + unit(outward) * _CLEARANCE  # from which both sides of a corner show
    return middle if is_free(walls, middle, POINT_RADIUS) else spot


@inline
def half_cone_cosine(fov: float) -> float:
    """The least cosine of the angle from a facing that a cone takes in. Its very edge is in it."""
    return (math.cos(math.radians(fov) / 2) if fov < 360.0 else -1.0) - 1e-12


@inline
def may_face(a: complex, b: complex, reach: float) -> bool:
    """A quick first cut: whether the edge ab may face 0, and its box comes within `reach`."""
    return (cross(a, b) > 0.0) & (square(offset_from_box(a, b)) <= reach * reach)


@inline
def faces(a: complex, b: complex) -> bool:
    """Whether the edge ab faces 0. One that is edge-on does not, whichever way it rounds."""
    area = cross(a, b)
    return area * abs(area) > TOLERANCE * TOLERANCE * square(b - a)


@inline
def shadow_depth(a: complex, b: complex, point: complex, width: float) -> float:
    """Above 0 if the edge ab, which faces 0, hides `point`. `width` is TOLERANCE × its length."""
    past_a, short_of_b = cross(a, point), cross(point, b)
    within_wedge = lesser(past_a, short_of_b) + width
    return lesser(within_wedge, past_a + short_of_b - cross(a, b))


@inline
def hides(a: complex, b: complex, point: complex, distance: float) -> bool:
    """Whether the edge ab hides a point, which is `distance` from 0."""
    return shadow_depth(a, b, point, TOLERANCE * distance) > 0.0 and faces(a, b)


@kernel
def is_hidden(occluders: Occluders, eye: complex, point: complex, by_walls_too: bool) -> bool:
    if by_walls_too and wall_hiding(occluders.walls, eye, point) != NOBODY:
        return True
    return len(occluders.crates.edges) > 0 and crate_hiding(occluders, eye, point) != NOBODY


@kernel
def wall_hiding(walls: SpatialHash, eye: complex, point: complex) -> int:
    """The index in `walls.entries` of an edge that hides a point, or NOBODY."""
    span, distance = point - eye, length(point - eye)
    for row in range(*rows_along(walls.frame, eye, point, TOLERANCE)):
        for index in range(*entries_along(walls, row, eye, point, TOLERANCE)):
            wall = walls.entries[index]
            if hides(wall.a - eye, wall.b - eye, span, distance) and wall.weight != 0.0:
                return index
    return NOBODY


@kernel
def crate_hiding(occluders: Occluders, eye: complex, point: complex) -> int:
    """The number of an opaque crate that comes between two points or covers either, or NOBODY."""
    centres, spare = occluders.obstacles.centres, occluders.crates.overhang + TOLERANCE
    margin = occluders.obstacles.reach + spare
    for row in range(*rows_along(centres.frame, eye, point, margin)):
        for index in range(*entries_along(centres, row, eye, point, margin)):
            number = centres.entries[index].owner
            crate = occluders.obstacles.table[number]
            if (
                crate.opaque
                and length(offset_from_segment(crate.at, eye, point)) <= crate.reach + spare
                and _crate_hides(occluders, number, eye, point)
            ):
                return int(number)
    return NOBODY


@inline
def outline_seen_from(
    occluders: Occluders, number: int, eye: complex, point: complex
) -> tuple[Array, bool]:
    """The edges of a crate that count for a line between two points, and if it covers either."""
    obstacles, starts = occluders.obstacles, occluders.crates.starts
    crate = obstacles.table[number]
    edges = occluders.crates.edges[starts[number] : starts[number + 1]]
    for end in (eye, point):
        if length(end - crate.at) <= crate.reach + CRATE_TOLERANCE:
            away, is_inside = offset_from_obstacle(obstacles.edges, crate, end)
            if is_inside:
                return edges, True
            if length(away) < CRATE_TOLERANCE:
                # A body with no size rests on the inset outline, and is not hidden by that.
                edges = obstacles.edges[crate.first : crate.last]
    return edges, False


@inline
def _crate_hides(occluders: Occluders, number: int, eye: complex, point: complex) -> bool:
    edges, is_hidden = outline_seen_from(occluders, number, eye, point)
    crate = occluders.obstacles.table[number]
    centre, span, distance = crate.at - eye, point - eye, length(point - eye)
    for edge in edges:
        is_hidden |= hides(centre + edge.a, centre + edge.b, span, distance)
    return is_hidden


@kernel
def sees_rim(occluders: Occluders, cone: Record, body: Record) -> bool:
    """Whether any part of a body of the crowd is in an observer's cone, and not hidden.

    Each stretch of rim in view takes in the point nearest the eye, or else ends at a side of the
    disc, an edge of the cone, or the shadow of a corner. So rays those ways settle it exactly.
    """
    distance, towards = length(body.at - cone.at), unit(body.at - cone.at)
    if distance <= body.radius or distance - body.radius > cone.range:
        return bool(distance <= body.radius)
    sine = max(body.radius - _CLEARANCE, 0.0) / distance
    side = complex(math.sqrt(1.0 - sine * sine), sine)
    cosine = min(cone.cosine + _INSIDE_THE_CONE, 1.0)
    edge = complex(cosine, math.sqrt(1.0 - cosine * cosine))
    sides = towards * side, towards * side.conjugate()
    edges = cone.facing * edge, cone.facing * edge.conjugate()
    for direction in (towards, sides[0], sides[1], edges[0], edges[1]):
        if _ray_reaches(occluders, cone, body, direction):
            return True
    return _shows_past_any_corner(occluders, cone, body)


@kernel
def _shows_past_any_corner(occluders: Occluders, cone: Record, body: Record) -> bool:
    walls, centres, crates = occluders.walls, occluders.obstacles.centres, occluders.crates
    for row in range(*rows_along(walls.frame, cone.at, body.at, body.radius)):
        for index in range(*entries_along(walls, row, cone.at, body.at, body.radius)):
            wall = walls.entries[index]
            if wall.weight != 0.0 and _shows_past(occluders, cone, body, wall.a):
                return True
    margin = occluders.obstacles.reach + crates.overhang + body.radius
    for row in range(*rows_along(centres.frame, cone.at, body.at, margin)):
        for index in range(*entries_along(centres, row, cone.at, body.at, margin)):
            number = centres.entries[index].owner
            crate = occluders.obstacles.table[number]
            if crate.opaque:
                for edge in crates.edges[crates.starts[number] : crates.starts[number + 1]]:
                    if _shows_past(occluders, cone, body, crate.at + edge.a):
                        return True
    return False


@kernel
def _shows_past(occluders: Occluders, cone: Record, body: Record, corner: complex) -> bool:
    """Whether a body shows just to one side of `corner`."""
    offset = corner - cone.at
    aside = unit(offset) * 1j * _CLEARANCE
    left, right = unit(offset + aside), unit(offset - aside)
    return _ray_reaches(occluders, cone, body, left) or _ray_reaches(occluders, cone, body, right)


@kernel
def _ray_reaches(occluders: Occluders, cone: Record, body: Record, direction: complex) -> bool:
    """Whether a ray meets a body within the range and the cone, before anything opaque."""
    along, across = dot(direction, body.at - cone.at), cross(direction, body.at - cone.at)
    if along <= 0.0 or abs(across) > body.radius or dot(direction, cone.facing) < cone.cosine:
        return False
    depth = along - math.sqrt(body.radius * body.radius - across * across)
    rim = cone.at + direction * depth
    return depth <= cone.range and not is_hidden(occluders, cone.at, rim, True)
