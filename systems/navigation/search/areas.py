"""Which connected area each of some points is in."""

import math

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Floats, Ints, Points
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search import astar
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.thresholds import are_parted
from footfall.systems.spatial.vectors import POINT_RADIUS, length
from footfall.systems.spatial.walls import NOWHERE, line_is_clear, step_out


def areas_at(
    graph: Graph, ground: Ground, search: Search, points: Array, radii: Array | float
) -> Array:
    """The area of each point; NOBODY where a body does not fit.

    Ground with no node in reach has labels below that, which hold only within this call.
    """
    areas, sizes = np.zeros(len(points), np.int64), np.zeros(len(points)) + radii
    _label(graph, ground, search, np.array(points, POINT), np.maximum(sizes, POINT_RADIUS), areas)
    return areas


@entry
def _label(
    graph: Graph, ground: Ground, search: Search, points: Points, radii: Floats, areas: Ints
) -> None:
    """Fill `areas`. The front of `points` is reused, for one in each area that has no node."""
    bare = 0
    for index in range(len(points)):
        radius = search.state[0].radius = radii[index]
        spot = step_out(ground.walls, points[index], radius, search.limits)
        areas[index] = NOBODY if spot == NOWHERE else _area_in_reach(graph, ground, search, spot)
        if spot != NOWHERE and areas[index] == NOBODY:
            number = _first_in_view(ground, points[:bare], spot, radius)
            if number == bare:
                points[bare], bare = spot, bare + 1
            areas[index] = NOBODY - 1 - number
    search.scan.query[0].work = 0


@kernel
def _area_in_reach(graph: Graph, ground: Ground, search: Search, point: complex) -> int:
    """The area of the nearest node that a body at `point` can step to, or NOBODY."""
    area, nearest = NOBODY, math.inf
    for node in search.scan.found[: astar.entry_nodes(graph, ground, search, point, False)]:
        there = astar.position(graph, node)
        distance = length(there - point)
        if distance < nearest and not are_parted(ground.thresholds, point, there):
            area, nearest = astar.area_of(graph, node), distance
    return area


@kernel
def _first_in_view(ground: Ground, others: Array, point: complex, radius: float) -> int:
    """The first of the others that a body can walk straight to and back from; or their number."""
    for index in range(len(others)):
        is_clear = line_is_clear(ground.walls, point, others[index], radius)
        if is_clear and not are_parted(ground.thresholds, point, others[index]):
            return index
    return len(others)
