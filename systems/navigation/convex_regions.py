"""The region of a small convex shape on open ground, such as a seat.

Nothing has to be cut out of one, so a kernel makes it many times sooner than shapely would.
"""

from typing import Annotated, TypeAlias

import numpy as np
import shapely

from footfall.components.records import NOBODY, POINT, Array, Points
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.regions import Region
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import cross, dot, length, separation, unit
from footfall.systems.spatial.walls import is_on_ground

_MOST_REACH = 1.5  # m from its middle; each of its edges is tried against each wall within that
_SHARPEST = -0.9  # cosine of the turn at a corner, past which the inset corner is cut off
_STRAIGHT = 1e-9  # sine of a turn the wrong way that is only rounding
_Edges: TypeAlias = Annotated[Array, SEGMENT]


def convex_region(
    shape: shapely.Polygon, walls: SpatialHash, inset: float, goal_count: int
) -> Region | None:
    """The region that lies `inset` within a shape; None unless it is small, convex and clear."""
    if shapely.get_num_interior_rings(shape):
        return None
    ring = shapely.get_coordinates(shape).view(POINT).ravel()
    goals, edges = np.zeros(goal_count, POINT), np.zeros(len(ring) - 1, SEGMENT)
    is_made = _fill_region(walls, ring, inset, goals, edges)
    return Region(goals, edges, goals[:1]) if is_made else None


@entry
def _fill_region(
    walls: SpatialHash, ring: Points, inset: float, goals: Points, edges: _Edges
) -> bool:
    """Fill in the outline and the goals, of which the first is the middle. False if it cannot."""
    middle, reach = 0j, 0.0
    for corner in ring[1:]:
        middle += corner * (1.0 / len(edges))
    for corner in ring[1:]:
        reach = max(reach, length(corner - middle))
    if reach > _MOST_REACH or not _inset_outline(ring, middle, inset, edges):
        return False
    if not (_is_inside(edges, middle) and is_on_ground(walls, middle)):
        return False
    goals[0] = middle
    _space_along(edges, goals[1:])
    return not _meets_a_wall(walls, edges, middle, reach, inset / 2.0)


@kernel
def _inset_outline(ring: Array, middle: complex, inset: float, edges: Array) -> bool:
    """Write a closed ring's outline, moved in, with its inside on the left. False unless convex."""
    count, is_forward = len(edges), cross(ring[0] - middle, ring[1] - middle) > 0.0
    for index in range(count):
        at = index if is_forward else count - 1 - index
        before, after = ring[(at + count - 1) % count], ring[at + 1]
        before, after = (before, after) if is_forward else (after, before)
        into, out = unit(ring[at] - before), unit(after - ring[at])
        if into == 0j or out == 0j or cross(into, out) < -_STRAIGHT or dot(into, out) < _SHARPEST:
            return False
        edges[index].a = ring[at] + (into + out) * complex(0.0, inset / (1.0 + dot(into, out)))
        edges[index].b = out  # until the next corner is known
    for index in range(count):
        edge, following = edges[index], edges[(index + 1) % count]
        if dot(following.a - edge.a, edge.b) <= 0.0:
            return False  # too short an edge has turned round
        edge.b, following.before, edge.weight, edge.owner = following.a, edge.a, 1.0, NOBODY
    return True


@kernel
def _is_inside(edges: Array, point: complex) -> bool:
    is_inside = True
    for edge in edges:
        is_inside &= cross(edge.b - edge.a, point - edge.a) > 0.0
    return is_inside


@kernel
def _space_along(edges: Array, points: Array) -> None:
    """Spread the points evenly round an outline."""
    spacing, along, done = 0.0, 0.0, 0
    for edge in edges:
        spacing += length(edge.b - edge.a) / len(points)
    for edge in edges:
        while done < len(points) and along < length(edge.b - edge.a):
            points[done] = edge.a + unit(edge.b - edge.a) * along
            done, along = done + 1, along + spacing
        along -= length(edge.b - edge.a)


@kernel
def _meets_a_wall(
    walls: SpatialHash, edges: Array, middle: complex, reach: float, margin: float
) -> bool:
    """Whether a wall is inside an outline, or within `margin` of it."""
    for row in range(*rows_along(walls.frame, middle, middle, reach)):
        for index in range(*entries_along(walls, row, middle, middle, reach)):
            wall = walls.entries[index]
            if wall.weight == 0.0:
                continue
            for edge in edges:
                if length(separation(edge.a, edge.b, wall.a, wall.b)) < margin:
                    return True
            if _is_inside(edges, wall.a):
                return True
    return False
