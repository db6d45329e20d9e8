"""The edges that have lately hidden something. A search tries them first, and on whole boxes.

So thousands of points behind one wall cost no more than a few. They only ever save work.
"""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Ints, Record, record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial import visibility
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.vectors import TOLERANCE, cross, length
from footfall.systems.spatial.visibility import Occluders, faces, hides

_EDGE = record(a=POINT, b=POINT)
_MOST_EDGES = 8
_MARGIN = complex(TOLERANCE, TOLERANCE)  # so that rounding cannot hide a point on an edge


class Shadows(NamedTuple):
    edges: Annotated[Array, _EDGE]  # the most useful first
    size: Ints  # just the one; set it to 0 when the edges may no longer be there


def new_shadows() -> Shadows:
    return Shadows(np.zeros(_MOST_EDGES, _EDGE), np.zeros(1, np.int64))


@inline
def add_edge(shadows: Shadows, a: complex, b: complex) -> None:
    """Remember an edge, if need be in place of the one that has been of least use."""
    shadows.size[0] = min(shadows.size[0] + 1, _MOST_EDGES)
    _put_first(shadows.edges, shadows.size[0] - 1, a, b)


@inline
def _put_first(edges: Array, index: int, a: complex, b: complex) -> None:
    for later in range(index, 0, -1):
        edges[later] = edges[later - 1]
    edges[0].a, edges[0].b = a, b


@kernel
def hide_point(shadows: Shadows, eye: complex, point: complex) -> bool:
    span, distance = point - eye, length(point - eye)
    for index in range(shadows.size[0]):
        a, b = shadows.edges[index].a, shadows.edges[index].b
        if hides(a - eye, b - eye, span, distance):
            _put_first(shadows.edges, index, a, b)
            return True
    return False


@kernel
def hide_box(shadows: Shadows, eye: complex, box: Record) -> bool:
    """Whether any one of the edges hides all of a box."""
    centre, half = (box.low + box.high) * 0.5 - eye, (box.high - box.low) * 0.5
    for index in range(shadows.size[0]):
        edge = shadows.edges[index]
        a, b = edge.a - eye, edge.b - eye
        is_in_wedge = _is_left_of(a, centre, half) & _is_left_of(-b, centre, half)
        if is_in_wedge and _is_left_of(a - b, centre - a, half + _MARGIN) and faces(a, b):
            _put_first(shadows.edges, index, edge.a, edge.b)
            return True
    return False


@inline
def _is_left_of(way: complex, centre: complex, half: complex) -> bool:
    """Whether all of a box is to the left of a line through 0."""
    return cross(way, centre) > abs(way.real) * half.imag + abs(way.imag) * half.real


@kernel
def is_behind_a_wall(shadows: Shadows, walls: SpatialHash, eye: complex, point: complex) -> bool:
    """Whether a wall hides a point. One that does is remembered."""
    if hide_point(shadows, eye, point):
        return True
    index = visibility.wall_hiding(walls, eye, point)
    if index != NOBODY:
        add_edge(shadows, walls.entries[index].a, walls.entries[index].b)
    return index != NOBODY


@kernel
def is_out_of_sight(shadows: Shadows, occluders: Occluders, eye: complex, point: complex) -> bool:
    """`visibility.is_hidden`, which remembers what hid the point."""
    if is_behind_a_wall(shadows, occluders.walls, eye, point):
        return True
    if len(occluders.crates.edges) == 0:
        return False
    number = visibility.crate_hiding(occluders, eye, point)
    if number != NOBODY:  # by its inset outline, which hides nothing that the crate does not
        crate = occluders.obstacles.table[number]
        for edge in occluders.obstacles.edges[crate.first : crate.last]:
            a, b = crate.at + edge.a, crate.at + edge.b
            if hides(a - eye, b - eye, point - eye, length(point - eye)):
                add_edge(shadows, a, b)
    return number != NOBODY
