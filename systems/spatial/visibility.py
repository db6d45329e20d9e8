"""Whether any part of a disc is in view, for `Vision(bodies=True)`.

Each stretch of rim in view takes in the point nearest the eye, or else ends at a side of the disc,
an edge of the cone, or the shadow of a corner. So rays in those directions settle it exactly.
"""

import math

from footfall.components.records import Record
from footfall.systems.jit.compiled import kernel
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.obstacles import Obstacles, comes_within
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    cross,
    dot,
    length,
    offset_from_segment,
    unit,
)
from footfall.systems.spatial.walls import sweep_is_clear

RAY = POINT_RADIUS / 2  # a ray has some width, so that it cannot slip between walls that touch


@kernel
def is_screened(obstacles: Obstacles, a: complex, b: complex) -> bool:
    centres, margin = obstacles.centres, obstacles.reach
    for row in range(*rows_along(centres.frame, a, b, margin)):
        for index in range(*entries_along(centres, row, a, b, margin)):
            obstacle = obstacles.table[centres.entries[index].owner]
            is_near = (
                obstacle.opaque and length(offset_from_segment(obstacle.at, a, b)) <= obstacle.reach
            )
            if is_near and comes_within(obstacles.edges, obstacle, a, b, RAY):
                return True
    return False


_BERTH = 1e-5  # m by which a ray passes a corner, or keeps inside the side of a disc
_INSIDE_THE_CONE = 1e-9  # added to a cosine


@kernel
def sees_rim(
    walls: SpatialHash, obstacles: Obstacles, cone: Record, centre: complex, radius: float
) -> bool:
    distance, towards = length(centre - cone.at), unit(centre - cone.at)
    if distance <= radius or distance - radius > cone.range:
        return distance <= radius
    sine = max(radius - _BERTH, 0.0) / distance
    side = complex(math.sqrt(1.0 - sine * sine), sine)
    cosine = min(cone.cosine + _INSIDE_THE_CONE, 1.0)
    edge = complex(cosine, math.sqrt(1.0 - cosine * cosine))
    sides = towards * side, towards * side.conjugate()
    edges = cone.facing * edge, cone.facing * edge.conjugate()
    for direction in (towards, sides[0], sides[1], edges[0], edges[1]):
        if _reaches(walls, obstacles, cone, centre, radius, direction):
            return True
    return _shows_past_a_corner(walls, obstacles, cone, centre, radius)


@kernel
def _shows_past_a_corner(
    walls: SpatialHash, obstacles: Obstacles, cone: Record, centre: complex, radius: float
) -> bool:
    for row in range(*rows_along(walls.frame, cone.at, centre, radius)):
        for index in range(*entries_along(walls, row, cone.at, centre, radius)):
            wall = walls.entries[index]
            if wall.weight != 0.0 and _peeps(walls, obstacles, cone, centre, radius, wall.a):
                return True
    centres, margin = obstacles.centres, obstacles.reach + radius
    for row in range(*rows_along(centres.frame, cone.at, centre, margin)):
        for index in range(*entries_along(centres, row, cone.at, centre, margin)):
            crate = obstacles.table[centres.entries[index].owner]
            for edge in obstacles.edges[crate.first : crate.last]:
                if crate.opaque and _peeps(
                    walls, obstacles, cone, centre, radius, crate.at + edge.a
                ):
                    return True
    return False


@kernel
def _peeps(
    walls: SpatialHash,
    obstacles: Obstacles,
    cone: Record,
    centre: complex,
    radius: float,
    corner: complex,
) -> bool:
    """Whether the disc shows just to one side of `corner`."""
    offset = corner - cone.at
    aside = unit(offset) * 1j * _BERTH
    for direction in (unit(offset + aside), unit(offset - aside)):
        if _reaches(walls, obstacles, cone, centre, radius, direction):
            return True
    return False


@kernel
def _reaches(
    walls: SpatialHash,
    obstacles: Obstacles,
    cone: Record,
    centre: complex,
    radius: float,
    direction: complex,
) -> bool:
    """Whether a ray meets the disc within the range and the cone, before anything opaque."""
    along, across = dot(direction, centre - cone.at), cross(direction, centre - cone.at)
    if along <= 0.0 or abs(across) > radius or dot(direction, cone.facing) < cone.cosine:
        return False
    depth = along - math.sqrt(radius * radius - across * across)
    rim = cone.at + direction * depth
    if depth > cone.range or not sweep_is_clear(walls, cone.at, rim, RAY):
        return False
    return not is_screened(obstacles, cone.at, rim)
