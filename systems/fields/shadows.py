"""Takes the cells that walls and crates hide out of a view, by the rule of `visibility`.

A view is the part of 64 columns that lies above an eye, or else below it. It lists the
rows that have cells which may yet be in sight, from the nearest, each with a mask of those. A depth
is a distance from the eye along y, so a direction is a slope: x over depth.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Floats, Ints, Record, record
from footfall.systems.fields.grids import bits_beyond
from footfall.systems.jit.bit_scans import highest_bit, lowest_bit
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import column_of, row_of
from footfall.systems.spatial.hashing import BY_ROW, SpatialHash
from footfall.systems.spatial.obstacles import CRATE_TOLERANCE, offset_from_obstacle
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    cross,
    greater,
    length,
    lesser,
    pick,
    square,
)
from footfall.systems.spatial.visibility import Occluders, faces

LANES = 4  # rows that the processor takes at once; a shorter remainder would go one by one

_EYE = record(
    at=POINT,
    side=np.int64,  # 1 for the rows above it, and -1 for those below
    column=np.float64,  # where it is, in cells from the centre of the view's first column
    cell=np.float64,  # m
    per_metre=np.float64,
)
_EDGE = record(a=POINT, b=POINT)  # its ends, in metres from the eye
_FIRST_RING = 1  # cells of the walls' hash
_MARGIN = POINT_RADIUS  # m round a box, for edges that lines only graze
_BEHIND = 1.0 + 1e-9  # times an edge's distance, so that it hides no centre that is right on it


class HalfView(NamedTuple):
    """Scratch space for one view."""

    eye: Annotated[Array, _EYE]
    rows: Ints  # of the fog
    depths: Floats  # in cells; all above 0
    masks: Ints
    edges: Annotated[Array, _EDGE]  # some that may cast shadows


class _ViewBounds(NamedTuple):
    """Bounds on the lines from an eye to the cells of its view."""

    least: float  # slope
    most: float
    left: float  # m from the eye
    right: float
    depth: float


def new_view(rows: int, edges: int) -> HalfView:
    numbers, masks = np.zeros((2, rows + LANES), np.int64)
    return HalfView(np.zeros(1, _EYE), numbers, np.ones(len(masks)), masks, np.zeros(edges, _EDGE))


def most_edges(occluders: Occluders) -> int:
    """The room that a view needs for its list of edges."""
    crates = len(occluders.crates.edges) + len(occluders.obstacles.edges)
    return len(occluders.walls.entries) + crates + 1


@kernel
def cast_shadows(occluders: Occluders, view: HalfView, count: int) -> int:
    """Clear the hidden cells of a view's `count` rows. Returns how many rows it then has.

    It takes the walls in widening rings, since near ones often leave little for the rest to hide.
    """
    count, inner, outer, is_done = _packed(view, count), NOBODY, _FIRST_RING, False
    while count > 0 and not is_done:
        is_done = _cast_ring(occluders.walls, view, count, inner, outer)
        count, inner, outer = _packed(view, count), outer, outer + outer // 2 + 1
    if count > 0 and len(occluders.crates.edges):
        low, high = _box_of(_bounds_of(view, count), 0.0, math.inf)
        _cast_edges(view, _list_crates(occluders, view, low, high), 0, count)
    return count


@inline
def _packed(view: HalfView, count: int) -> int:
    """Drop the rows that have no cells left, and return how many have. Spare lanes have none."""
    rows, depths, masks, kept = view.rows, view.depths, view.masks, 0
    for index in range(count):
        rows[kept], depths[kept], masks[kept] = rows[index], depths[index], masks[index]
        kept += masks[index] != 0
    for index in range(LANES):
        masks[kept + index] = 0
    return kept


@inline
def _bounds_of(view: HalfView, count: int) -> _ViewBounds:
    column, cell = view.eye[0].column, view.eye[0].cell
    least, most, columns = math.inf, -math.inf, 0
    for index in range(count):
        mask, per_depth = view.masks[index], 1.0 / view.depths[index]
        least = lesser(least, (lowest_bit(mask) - column) * per_depth)
        most = greater(most, (highest_bit(mask) - column) * per_depth)
        columns |= mask
    left, right = (
        lesser(lowest_bit(columns) - column, 0.0),
        greater(highest_bit(columns) - column, 0.0),
    )
    return _ViewBounds(least, most, left * cell, right * cell, view.depths[count - 1] * cell)


@inline
def _box_of(bounds: _ViewBounds, near: float, far: float) -> tuple[complex, complex]:
    """The corners of a box round the part of a view between two depths."""
    near, far = greater(near - _MARGIN, 0.0), lesser(far, bounds.depth) + _MARGIN
    left = greater(lesser(bounds.least * near, bounds.least * far), bounds.left) - _MARGIN
    right = lesser(greater(bounds.most * near, bounds.most * far), bounds.right) + _MARGIN
    return complex(left, near), complex(right, far)


@inline
def _cast_ring(walls: SpatialHash, view: HalfView, count: int, inner: int, outer: int) -> bool:
    """Cast the shadows of the hash's cells that are over `inner` from the eye's, up to `outer`.

    Returns whether the view lies within that ring.
    """
    frame, bounds, at, side = walls.frame, _bounds_of(view, count), view.eye[0].at, view.eye[0].side
    own_strip, own = row_of(frame, at.imag), column_of(frame, at.real)
    strips = side * (row_of(frame, at.imag + side * bounds.depth) - own_strip)
    far, first = 0.0, 0
    for step in range(min(strips, outer) + 1):
        strip = own_strip + side * step
        border = side * (frame.origin.imag + (strip + (side > 0)) * frame.cell - at.imag)
        low, high = _box_of(bounds, far, border if step < strips else math.inf)
        while first < count and view.depths[first] * view.eye[0].cell < low.imag:
            first += 1
        west = max(column_of(frame, at.real + low.real), own - outer)
        east = min(column_of(frame, at.real + high.real), own + outer)
        listed, far = 0, border
        if step <= inner:
            listed = _list_walls(walls, view, strip, west, min(east, own - inner - 1), low, high, 0)
            west = max(west, own + inner + 1)
        listed = _list_walls(walls, view, strip, west, east, low, high, listed)
        _cast_edges(view, listed, first, count)
    west, east = column_of(frame, at.real + bounds.left), column_of(frame, at.real + bounds.right)
    return max(strips, own - west, east - own) <= outer


@inline
def _list_walls(
    walls: SpatialHash,
    view: HalfView,
    strip: int,
    west: int,
    east: int,
    low: complex,
    high: complex,
    count: int,
) -> int:
    """Add those in a span of the hash that may cast shadows from a box. Returns the new count."""
    at, side = view.eye[0].at, float(view.eye[0].side)
    for index in range(*_entries_in(walls, strip, west, east)):
        wall, edge = walls.entries[index], view.edges[count]
        edge.a, edge.b = a, b = wall.a - at, wall.b - at
        count += _may_cast(a, b, side, low, high) & (wall.weight != 0.0)
    return count


@kernel
def _list_crates(occluders: Occluders, view: HalfView, low: complex, high: complex) -> int:
    """List the edges of opaque crates that may cast shadows from a box. Returns how many."""
    obstacles, outlines, at = occluders.obstacles, occluders.crates, view.eye[0].at
    frame, side, count = obstacles.centres.frame, float(view.eye[0].side), 0
    margin = obstacles.reach + outlines.overhang + TOLERANCE
    start = row_of(frame, at.imag + side * (low.imag - margin))
    end = row_of(frame, at.imag + side * (high.imag + margin))
    west = column_of(frame, at.real + low.real - margin)
    east = column_of(frame, at.real + high.real + margin)
    for strip in range(min(start, end), max(start, end) + 1):
        for index in range(*_entries_in(obstacles.centres, strip, west, east)):
            number = obstacles.centres.entries[index].owner
            crate = obstacles.table[number]
            if not crate.opaque:
                continue
            edges = outlines.edges[outlines.starts[number] : outlines.starts[number + 1]]
            if _rests_on(obstacles.edges, crate, at):
                edges = obstacles.edges[crate.first : crate.last]
            for own in edges:
                edge = view.edges[count]
                edge.a, edge.b = a, b = crate.at - at + own.a, crate.at - at + own.b
                count += _may_cast(a, b, side, low, high)
    return count


@inline
def _entries_in(things: SpatialHash, strip: int, west: int, east: int) -> tuple[int, int]:
    """`range` arguments for the entries in a span of a hash's cells."""
    if west > east:
        return 0, 0
    base = strip * things.frame.columns
    return things.starts[BY_ROW, base + west], things.starts[BY_ROW, base + east + 1]


@inline
def _rests_on(edges: Array, crate: Record, eye: complex) -> bool:
    """Whether an eye is so near a crate that it goes by the inset outline."""
    reach = crate.reach + CRATE_TOLERANCE
    if square(eye - crate.at) > reach * reach:
        return False
    return length(offset_from_obstacle(edges, crate, eye)[0]) < CRATE_TOLERANCE


@inline
def _may_cast(a: complex, b: complex, side: float, low: complex, high: complex) -> bool:
    """Whether the edge ab faces the eye, and its box meets the given one. It has no branch."""
    start, end = side * a.imag, side * b.imag
    is_level = (greater(start, end) + TOLERANCE >= low.imag) & (lesser(start, end) <= high.imag)
    is_abreast = (greater(a.real, b.real) >= low.real) & (lesser(a.real, b.real) <= high.real)
    return is_level & is_abreast & faces(a, b)


@kernel
def _cast_edges(view: HalfView, listed: int, first: int, count: int) -> None:
    """Cast the shadows of the listed edges on the rows from `first` on."""
    for index in range(listed):
        _cast_shadow(view, view.edges[index].a, view.edges[index].b, first, count)


@inline
def _cast_shadow(view: HalfView, a: complex, b: complex, first: int, count: int) -> None:
    """Clear the cells behind an edge that faces the eye. The loop does several rows at once."""
    eye, depths, masks = view.eye[0], view.depths, view.masks
    # It is made longer, by so much that a line which only grazes an end meets it.
    step, scale = (b - a) * (TOLERANCE / cross(a, b)), eye.per_metre * _BEHIND
    a, b = (a - step * length(a)) * scale, (b + step * length(b)) * scale
    a_depth, b_depth, column = eye.side * a.imag, eye.side * b.imag, eye.column
    near, far = lesser(a_depth, b_depth), greater(a_depth, b_depth)
    near_x, far_x = pick(a_depth < b_depth, a.real, b.real), pick(a_depth < b_depth, b.real, a.real)
    lean, far_slope = (far_x - near_x) / (far - near), far_x / far
    near_slope = pick(near > 0.0, near_x / near, math.copysign(math.inf, near_x - lean * near))
    start, end = first & -LANES, (count + LANES - 1) & -LANES
    for row in range(start, end if far > 0.0 else start):
        depth = depths[row]
        other_x = pick(depth < far, near_x + lean * (depth - near), far_slope * depth)
        shadow = bits_beyond(column + near_slope * depth) ^ bits_beyond(column + other_x)
        masks[row] &= ~pick(depth >= near, shadow, 0)
