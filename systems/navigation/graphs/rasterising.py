"""Rasterises walls, doors and terrain into a band of a grid's rows, and labels its patches."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Ints, Record, SmallInts, grown
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.sliced_task import Steps
from footfall.systems.navigation.graphs.union_find import unite
from footfall.systems.spatial import cell_grid, vectors
from footfall.systems.spatial.cell_grid import CellGrid, centre_of, column_of, row_of
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import TOLERANCE, cross, square

_DOORS_PER_STEP, _TESTS_PER_WORK_UNIT = 48, 8  # a test is of one cell against one edge
_BLOCKED, _PLAIN = 0, 1  # sorts of cell; the others are for different sets of doors

_Segments: TypeAlias = Annotated[Array, SEGMENT]
_CellValues: TypeAlias = Annotated[Array, np.float64, 2]  # [row, column]
_CellFlags: TypeAlias = Annotated[Array, np.bool_, 2]


def winding_numbers(frame: CellGrid, rows: slice, segments: Array) -> Array:
    """Those at the centres of the cells in some rows."""
    steps = np.zeros((rows.stop - rows.start, frame.columns))
    _add_windings(frame, rows.start, segments, steps)
    return np.cumsum(steps, axis=1, out=steps)


def mark_ground(frame: CellGrid, rows: slice, walls: Array, free: Array) -> None:
    """Set `free` for the cells of some rows whose centres are on the floor, within the border."""
    inner = slice(rows.start == 0, len(free) - (rows.stop == frame.rows)), slice(1, -1)
    free[inner] = winding_numbers(frame, rows, walls)[inner] > 0.5


@entry
def _add_windings(frame: CellGrid, first_row: int, segments: _Segments, steps: _CellValues) -> None:
    """Note where each segment crosses a row's centre line. Sums along a row are winding numbers."""
    for segment in segments:
        a, b, weight = segment.a, segment.b, segment.weight
        low, high = row_of(frame, min(a.imag, b.imag)), row_of(frame, max(a.imag, b.imag)) + 1
        for row in range(max(low, first_row), min(high, first_row + len(steps))):
            y = centre_of(frame, 0, row).imag
            if (a.imag > y) != (b.imag > y):
                x = a.real + (b.real - a.real) * (y - a.imag) / (b.imag - a.imag)
                column = max(0, math.ceil((x - frame.origin.real) * frame.per_metre - 0.5))
                if column < frame.columns:
                    steps[row - first_row, column] += weight if b.imag < a.imag else -weight


@entry
def block_cells(
    frame: CellGrid, first_row: int, segments: _Segments, radius: float, free: _CellFlags
) -> None:
    """Clear `free` for the cells that a wall cuts, or that leave the body too little room."""
    margin = radius + frame.cell
    for wall in segments:
        low = row_of(frame, min(wall.a.imag, wall.b.imag) - margin)
        high = row_of(frame, max(wall.a.imag, wall.b.imag) + margin) + 1
        for row in range(max(low, first_row), min(high, first_row + len(free))):
            own = free[row - first_row]
            for column in range(*cell_grid.columns_along(frame, row, wall.a, wall.b, margin)):
                centre = centre_of(frame, column, row)
                own[column] = own[column] and not _blocks(wall, centre, frame.cell / 2, radius)


@kernel
def _blocks(wall: Record, centre: complex, half: float, radius: float) -> bool:
    """Whether a wall blocks the cell at `centre`, of side 2 * `half`, for a body."""
    if square(vectors.offset_from_segment(centre, wall.a, wall.b)) < (radius - TOLERANCE) ** 2:
        return True
    # A corner could come nearer to the step between two cells than to either centre.
    if radius > half and square(wall.a - centre) < radius * radius + half * half:
        return True
    # It enters the cell if no axis separates them.
    a, b, half = wall.a - centre, wall.b - centre, half - TOLERANCE
    is_abreast = min(a.real, b.real) < half and max(a.real, b.real) > -half
    is_level, span = min(a.imag, b.imag) < half and max(a.imag, b.imag) > -half, b - a
    is_across = abs(cross(span, a)) < half * (abs(span.real) + abs(span.imag))
    return bool(is_abreast and is_level and is_across)


class _Cover(NamedTuple):
    """Which cells of a band the doors block, as it is being worked out."""

    frame: CellGrid
    first_row: int
    radius: float
    sorts: SmallInts  # by cell: the same for those that the same doors block
    cells: Ints  # each that a door blocks
    slots: Ints  # and that door
    successors: SmallInts  # by sort: the one that the latest door made of it


def cover_with_doors(
    frame: CellGrid,
    rows: slice,
    free: Array,
    edges: Array,
    slots: Array,
    one_way: Array,
    radius: float,
) -> Steps[tuple[Array, Array, Array]]:
    """The sort of each cell, the free cells that doors block, and the door's slot for each.

    `edges` are all doors', in order of slot. `one_way` is a mask of `slots`.
    """
    sorts, none = free.astype(np.int32).ravel(), np.zeros(0, np.int64)
    cover = _Cover(frame, rows.start, radius, sorts, none, none, np.zeros(_PLAIN + 1, np.int32))
    spans = edges["owner"].searchsorted(np.column_stack([slots, slots + 1]))
    done = count = 0
    while done < len(slots):
        some = slice(done, done + _DOORS_PER_STEP)
        doors, count, tests = _cover_cells(cover, edges, spans[some], one_way[some], count)
        if (done := done + doors) < min(some.stop, len(slots)):
            room = count + len(sorts)
            cover = cover._replace(cells=grown(cover.cells, room), slots=grown(cover.slots, room))
            cover = cover._replace(
                successors=grown(cover.successors, len(cover.cells) + _PLAIN + 1)
            )
        yield tests // _TESTS_PER_WORK_UNIT
    return sorts, cover.cells[:count].copy(), cover.slots[:count].copy()


@entry
def _cover_cells(
    cover: _Cover,
    edges: _Segments,
    spans: Annotated[Array, np.int64, 2],
    one_way: Flags,
    count: int,
) -> tuple[int, int, int]:
    """Add doors, each with a span of `edges`, to the `count` cells listed, while there is room.

    Returns how many doors are done, the new count, and the tests made.
    """
    frame, tests = cover.frame, 0
    for done in range(len(spans)):
        own, first = edges[spans[done, 0] : spans[done, 1]], count
        bottom, top, left, right = _cells_near(cover, own)
        if count + max(top - bottom, 0) * max(right - left, 0) > len(cover.cells):
            return done, count, tests
        for row in range(bottom, top):
            for column in range(left, right):
                cell, tests = (row - cover.first_row) * frame.columns + column, tests + len(own)
                sort = cover.sorts[cell]
                if sort == _BLOCKED or not _door_blocks(cover, own, centre_of(frame, column, row)):
                    continue
                # A new sort is numbered by its first cell's place in the list.
                is_apart = one_way[done] or cover.successors[sort] <= _PLAIN + first
                cover.successors[sort] = _PLAIN + 1 + count if is_apart else cover.successors[sort]
                cover.sorts[cell] = cover.successors[sort]
                cover.cells[count], cover.slots[count], count = cell, own[0].owner, count + 1
    return len(spans), count, tests


@inline
def _cells_near(cover: _Cover, edges: Array) -> tuple[int, int, int, int]:
    """The band's rows and columns that some edges may block: bottom, top, left and right."""
    frame, margin = cover.frame, cover.radius + cover.frame.cell
    left = bottom = math.inf
    right = top = -math.inf
    for edge in edges:
        left, right = min(left, edge.a.real - margin), max(right, edge.a.real + margin)
        bottom, top = min(bottom, edge.a.imag - margin), max(top, edge.a.imag + margin)
    last_row = cover.first_row + len(cover.sorts) // frame.columns
    low, high = max(row_of(frame, bottom), cover.first_row), min(row_of(frame, top) + 1, last_row)
    return low, high, column_of(frame, left), column_of(frame, right) + 1


@inline
def _door_blocks(cover: _Cover, edges: Array, centre: complex) -> bool:
    is_inside = False
    for edge in edges:
        if _blocks(edge, centre, cover.frame.cell / 2, cover.radius):
            return True
        a, b = edge.a - centre, edge.b - centre
        is_inside ^= (a.imag > 0.0) != (b.imag > 0.0) and (cross(a, b) > 0.0) == (b.imag > 0.0)
    return is_inside


def neighbours_of(cells: Array, size: int, columns: int) -> tuple[Array, Array]:
    """Each of some free cells of a band, paired with each of its four neighbours there."""
    these, those = np.tile(cells, 4), np.add.outer([1, -1, columns, -columns], cells).ravel()
    is_in_band = (those >= 0) & (those < size)
    return these[is_in_band], those[is_in_band]


def label_patches(sorts: Array, columns: int, patch: Array) -> int:
    """Number in `patch` the connected sets of free cells of one sort, and return how many."""
    return _label_patches(sorts, columns, patch, np.empty(len(sorts), np.int32))


@entry
def _label_patches(sorts: SmallInts, columns: int, patch: SmallInts, runs: SmallInts) -> int:
    """Each run of cells in a row is united with those below. Diagonal steps join nothing more."""
    run, count = NOBODY, 0
    for cell in range(len(patch)):
        sort, below = sorts[cell], cell - columns
        if sort == _BLOCKED:  # as the first of every row is
            continue
        begins = sorts[cell - 1] != sort
        if begins:
            run += 1
            runs[run] = run
        patch[cell] = run
        if below >= 0 and sorts[below] == sort and (begins or sorts[below - 1] != sort):
            unite(runs, run, patch[below])
    for each in range(run + 1):  # a run's parent comes before it, and so has its number already
        is_root = runs[each] == each
        runs[each], count = count if is_root else runs[runs[each]], count + is_root
    for cell in range(len(patch)):
        patch[cell] = NOBODY if sorts[cell] == _BLOCKED else runs[patch[cell]]
    return count
