"""Dynamic obstacles: crates, and agents that cannot move. Routes pay a toll to go through one."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Record, record
from footfall.systems.jit.compiled import kernel
from footfall.systems.spatial.cell_grid import Box, cell_for, frame_over, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along, hash_points
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import (
    TOLERANCE,
    cross,
    length,
    offset_from_segment,
    separation,
    square,
)

OBSTACLE = record(
    at=POINT,
    shove=POINT,  # m that it is being pushed by this tick
    reach=np.float64,  # m from `at` to its farthest corner
    toll=np.float64,  # in multiples of the obstacle cost
    first=np.int32,  # its outline, relative to `at`, is edges[first:last]
    last=np.int32,
    layer=np.int32,  # of an agent; a crate is on all of them
    pushable=np.bool_,
    opaque=np.bool_,
)

_CELLS_PER_OBSTACLE = 4
_ALREADY_IN = 0.9  # of a radius; a disc nearer than this has paid on an earlier leg


class Obstacles(NamedTuple):
    table: Annotated[Array, OBSTACLE]
    edges: Annotated[Array, SEGMENT]
    centres: SpatialHash
    reach: float  # the largest of any obstacle


def index_obstacles(bounds: Box, table: Array, edges: Array) -> Obstacles:
    frame = frame_over(bounds, cell_for(bounds, 1 + _CELLS_PER_OBSTACLE * len(table)))
    reach = float(table["reach"].max(initial=0.0))
    return Obstacles(table, edges, hash_points(frame, table["at"]), reach)


@kernel
def offset_from_obstacle(edges: Array, obstacle: Record, point: complex) -> tuple[complex, bool]:
    """The vector to `point` from the nearest point of an outline, and whether it is inside."""
    local = point - obstacle.at
    nearest, inside = complex(np.inf, 0.0), False
    for index in range(obstacle.first, obstacle.last):
        a, b = edges[index].a, edges[index].b
        away = offset_from_segment(local, a, b)
        if square(away) < square(nearest):
            nearest = away
        if (a.imag > local.imag) != (b.imag > local.imag):
            inside ^= (cross(b - a, local - a) > 0.0) == (b.imag > a.imag)
    return nearest, inside


@kernel
def comes_within(edges: Array, obstacle: Record, a: complex, b: complex, distance: float) -> bool:
    """Whether the segment ab comes within `distance` of an obstacle's outline."""
    for index in range(obstacle.first, obstacle.last):
        gap = separation(a - obstacle.at, b - obstacle.at, edges[index].a, edges[index].b)
        if square(gap) < distance * distance:
            return True
    return False


@kernel
def tolls_along(ground: Any, a: complex, b: complex, radius: float) -> tuple[float, int]:
    """The tolls of the obstacles that a disc runs into from `a` to `b`, and the first of them.

    `ground` has the `obstacles`, the disc's `layer`, and whether it `flies`.
    """
    obstacles = ground.obstacles
    total, first, first_distance = 0.0, NOBODY, np.inf
    centres, margin = obstacles.centres, obstacles.reach + radius
    if len(obstacles.table) == 0:
        return total, first
    for row in range(*rows_along(centres.frame, a, b, margin)):
        for index in range(*entries_along(centres, row, a, b, margin)):
            number = centres.entries[index].owner
            obstacle = obstacles.table[number]
            is_met = not ground.flies if obstacle.pushable else obstacle.layer == ground.layer
            if is_met and _runs_into(obstacles.edges, obstacle, a, b, radius):
                total += obstacle.toll
                if square(obstacle.at - a) < first_distance:
                    first, first_distance = number, square(obstacle.at - a)
    return total, first


@kernel
def _runs_into(edges: Array, obstacle: Record, a: complex, b: complex, radius: float) -> bool:
    """Only entering counts, so that an obstacle costs the same on a fine grid as on one edge."""
    if length(offset_from_segment(obstacle.at, a, b)) >= obstacle.reach + radius:
        return False
    away, inside = offset_from_obstacle(edges, obstacle, a)
    if inside or length(away) < _ALREADY_IN * radius:
        return False
    return comes_within(edges, obstacle, a, b, min(radius, length(away)) - TOLERANCE)
