"""Nodes round the corners of walls and obstacles.

A disc rounds a corner along an arc. The nodes are the vertices of a polygon drawn about that
arc, so the edges between them never clip the wall. With sides of 30°, the polygon is at most
2.4% longer than the arc and stands at most 3.6% of a radius off it, which closes no gap more
than 1.8% wider than the body.
"""

import math
from typing import Annotated

import numpy as np

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import NODE, Nodes
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    cross,
    dot,
    length,
    square,
    unit,
)

MAX_NODES_PER_CORNER = 6
# Nodes nearer each other than this many radii are joined whether or not the edge is taut. In a
# tight gap the polygons of two corners overlap, and no taut edge leads from one to the other.
NEARBY = 1.5

_SIDE = math.pi / MAX_NODES_PER_CORNER
_POINT_SIDE = math.radians(150)  # for a body with no size, whose arcs have no length either
_STRAIGHT = 1e-9  # radians; a bend this slight is rounding error
_ANGLE_SLACK = 1e-6  # keeps an edge that runs exactly along a wall on the right side of "taut"


def corner_nodes(segments: Array, radius: float) -> Array:
    """The nodes round every convex corner. Other walls may leave no room for some of them."""
    nodes = np.empty(MAX_NODES_PER_CORNER * len(segments), NODE)
    return nodes[: _place_all_nodes(segments, radius, nodes)]


@entry
def _place_all_nodes(segments: Annotated[Array, SEGMENT], radius: float, nodes: Nodes) -> int:
    count = 0
    for index in range(len(segments)):
        count += place_nodes(segments[index], radius, nodes, count)
    return count


@kernel
def place_nodes(segment: Record, radius: float, nodes: Array, first: int) -> int:
    """Write the nodes for the corner where `segment` begins, and return how many there are."""
    arriving, leaving = unit(segment.a - segment.before), unit(segment.b - segment.a)
    turn = math.atan2(-cross(arriving, leaving), dot(arriving, leaving))
    if turn <= _STRAIGHT:
        return 0
    count = max(1, math.ceil(turn / (_SIDE if radius > POINT_RADIUS else _POINT_SIDE) - 1e-6))
    half_side = turn / count / 2
    rotation = complex(math.cos(half_side), -math.sin(half_side))
    normal = arriving * 1j * rotation
    for index in range(first, first + count):
        node = nodes[index]
        node.at = segment.a + normal * ((radius + TOLERANCE) / rotation.real)
        node.normal, node.spread = normal, _ANGLE_SLACK - rotation.imag
        normal *= rotation * rotation
    return count


@inline
def is_taut(node: Record, other: complex, radius: float) -> bool:
    """Whether a shortest route could run between `node` and the point `other`."""
    offset = other - node.at
    outward, extent = dot(offset, node.normal), square(offset)
    is_along_the_wall = outward * outward <= node.spread * node.spread * extent
    return bool(is_along_the_wall or extent <= (NEARBY * radius) ** 2)


@inline
def is_nearly_taut(node: Record, other: complex, radius: float, spare: float) -> bool:
    """As `is_taut`, for a body that may stand `spare` metres nearer to a wall than the nodes do."""
    if is_taut(node, other, radius):
        return True
    offset = other - node.at
    return spare > 0.0 and abs(dot(offset, node.normal)) <= node.spread * length(offset) + spare
