"""Line of sight. Vision, rays, lidar and the viewer's cones all keep to one rule.

An edge stops a thin line if it faces the line's start, and the line passes within `TOLERANCE` of
it. So a line stops at a corner that it only grazes, and never slips between things that touch.
Here the rule gives a yes or a no, with no branch. `raycast/casting.py` also gives the distance.
"""

from typing import NamedTuple

from footfall.components.records import new_named_tuple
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
    TOLERANCE,
    cross,
    length,
    lesser,
    offset_from_box,
    offset_from_segment,
    square,
)


class Occluders(NamedTuple):
    """What blocks sight. Walls are merged and crates move whole, as a tick needs no owners."""

    walls: SpatialHash
    obstacles: Obstacles
    crates: CrateOutlines


def occluders_in(space: Space) -> Occluders:
    parts = space.walls_blocking(Blocks.SIGHT), space.obstacles.index(), space.obstacles.outlines()
    occluders: Occluders = new_named_tuple(Occluders, parts)
    return occluders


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
def _hides(a: complex, b: complex, point: complex, distance: float) -> bool:
    return shadow_depth(a, b, point, TOLERANCE * distance) > 0.0 and faces(a, b)


@kernel
def is_behind_a_wall(walls: SpatialHash, eye: complex, point: complex) -> bool:
    span, distance = point - eye, length(point - eye)
    for row in range(*rows_along(walls.frame, eye, point, TOLERANCE)):
        for index in range(*entries_along(walls, row, eye, point, TOLERANCE)):
            wall = walls.entries[index]
            if _hides(wall.a - eye, wall.b - eye, span, distance) and wall.weight != 0.0:
                return True
    return False


@kernel
def is_behind_a_crate(occluders: Occluders, eye: complex, point: complex) -> bool:
    """Whether an opaque crate comes between two points, or covers either."""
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
                return True
    return False


@inline
def _crate_hides(occluders: Occluders, number: int, eye: complex, point: complex) -> bool:
    obstacles, starts = occluders.obstacles, occluders.crates.starts
    crate = obstacles.table[number]
    edges = occluders.crates.edges[starts[number] : starts[number + 1]]
    for end in (eye, point):
        if length(end - crate.at) <= crate.reach + CRATE_TOLERANCE:
            away, is_inside = offset_from_obstacle(obstacles.edges, crate, end)
            if is_inside:
                return True
            if length(away) < CRATE_TOLERANCE:
                # A body with no size rests on the inset outline, and is not hidden by that.
                edges = obstacles.edges[crate.first : crate.last]
    centre, span, distance = crate.at - eye, point - eye, length(point - eye)
    is_hidden = False
    for edge in edges:
        is_hidden |= _hides(centre + edge.a, centre + edge.b, span, distance)
    return is_hidden
