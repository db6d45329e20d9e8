"""Walls and shut doors as a field's cells find them: which are joined, and which are in one."""

from collections.abc import Container
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.fields import BitGrid
from footfall.components.records import Array
from footfall.systems.fields.grids import centres_between, middle_of, new_bits
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.spatial.cell_grid import (
    Box,
    CellGrid,
    centre_of,
    columns_along,
    padded,
    rows_along,
    swapped,
    transposed,
)
from footfall.systems.spatial.door_set import Doors, flags_of
from footfall.systems.spatial.hashing import BY_COLUMN, BY_ROW, SpatialHash
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry import Geometry
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, clamped
from footfall.systems.spatial.walls import is_on_ground, sweep_is_clear

EAST, NORTH = 1, 2  # bits of a cell's joins: to the next column, and to the next row
Joins: TypeAlias = Annotated[Array, np.uint8, 2]  # [row, column]

_NEAR = POINT_RADIUS  # m within which an edge cuts the line between two centres
_TOUCHING = 3 * TOLERANCE  # m; a disc this large overlaps a wall that its centre is on


class WallCells(NamedTuple):
    frame: CellGrid
    joins: Joins  # set where the line between two centres is on the ground all the way
    ground: BitGrid  # clear where a centre is inside a wall, and not just on its face


class WallCellCaches:
    """The `WallCells` of every grid in use. Fields whose cells are alike share them."""

    def __init__(self, space: Space) -> None:
        self._space, self._caches = space, dict[tuple[CellGrid, Blocks], _WallCellCache]()

    def current(self, frame: CellGrid, blocks: Blocks) -> tuple[WallCells, SpatialHash]:
        """A grid's cells among the walls and doors that now block this, and those walls."""
        if (frame, blocks) not in self._caches:
            self._caches[frame, blocks] = _WallCellCache(self._space, frame, blocks)
        return self._caches[frame, blocks].current()

    def keep_only(self, frames: Container[CellGrid]) -> None:
        self._caches = {key: each for key, each in self._caches.items() if key[0] in frames}


class _WallCellCache:
    """Keeps the `WallCells` of one grid. After a change, only the cells near it are done again."""

    def __init__(self, space: Space, frame: CellGrid, blocks: Blocks) -> None:
        self._space, self._blocks = space, blocks
        joins = np.zeros((frame.rows, frame.columns), np.uint8)
        self._cells = WallCells(frame, joins, new_bits(frame))
        self._stamp = -1, -1
        self._drawn: tuple[Geometry, Doors] | None = None

    def current(self) -> tuple[WallCells, SpatialHash]:
        space = self._space
        if (stamp := (space.view_version, space.store.restores)) != self._stamp:
            geometry = space.geometry.blocking(self._blocks)
            doors = space.doors_in(space.plan, for_bodies=False)
            self._walls = space.walls_blocking(self._blocks)
            for box in self._changes(geometry, doors):
                left, bottom, right, top = padded(box, self._cells.frame.cell + 2 * _NEAR)
                _draw_walls(self._cells, self._walls, complex(left, bottom), complex(right, top))
            self._stamp, self._drawn = stamp, (geometry, doors)
        return self._cells, self._walls

    def _changes(self, geometry: Geometry, doors: Doors) -> list[Box]:
        """Boxes outside which all is as it was last drawn."""
        if self._drawn is None:
            return [self._space.layout.bounds]
        before, stood = self._drawn
        boxes = [] if before is geometry else geometry.edges.differences(before.edges)
        both = min(len(doors), len(stood))  # any other slot's edges differ
        for slot in np.flatnonzero(flags_of(doors)[:both] != flags_of(stood)[:both]).tolist():
            boxes += [door.shape.bounds] if (door := geometry.doors[slot]) else []
        return boxes


@entry
def _draw_walls(cells: WallCells, walls: SpatialHash, low: complex, high: complex) -> None:
    """Work out the cells whose centres lie between two corners."""
    frame = cells.frame
    columns = centres_between(frame, low.real, high.real)
    rows = centres_between(transposed(frame), low.imag, high.imag)
    if columns[0] > columns[1] or rows[0] > rows[1]:
        return
    for row in range(rows[0], rows[1] + 1):
        north = NORTH * (row + 1 < frame.rows)
        for column in range(columns[0], columns[1] + 1):
            cells.joins[row, column] = north + EAST * (column + 1 < frame.columns)
        _cut_joins(cells, walls, BY_ROW, row, columns[0], columns[1])
    for column in range(columns[0], columns[1] + 1):
        _cut_joins(cells, walls, BY_COLUMN, column, rows[0], rows[1])
    for row in range(rows[0], rows[1] + 1):
        _mark_ground(cells, walls, row, columns[0], columns[1])


@kernel
def _cut_joins(
    cells: WallCells, walls: SpatialHash, layout: int, line: int, first: int, last: int
) -> None:
    """Cut the joins along a span of one row, or else of one column, that an edge comes across."""
    is_row = layout == BY_ROW
    frame = cells.frame if is_row else transposed(cells.frame)
    hashed = walls.frame if is_row else transposed(walls.frame)
    start, end = centre_of(frame, first, line), centre_of(frame, last + 1, line)
    for strip in range(*rows_along(hashed, start, end, _NEAR)):
        left, right = columns_along(hashed, strip, start, end, _NEAR)
        base = strip * hashed.columns
        for index in range(walls.starts[layout, base + left], walls.starts[layout, base + right]):
            edge = walls.entries[index]
            a, b = (edge.a, edge.b) if is_row else (swapped(edge.a), swapped(edge.b))
            low, high = _cut_by(frame, line, a, b)
            for place in range(max(low, first), min(high, last) + 1 if edge.weight != 0.0 else 0):
                if is_row:
                    cells.joins[line, place] &= NORTH
                else:
                    cells.joins[place, line] &= EAST


@kernel
def _cut_by(frame: CellGrid, row: int, a: complex, b: complex) -> tuple[int, int]:
    """The span of a row's cells whose lines to the next centre come near the edge ab."""
    y, span = middle_of(frame, row), b - a
    if min(a.imag, b.imag) > y + _NEAR or max(a.imag, b.imag) < y - _NEAR:
        return 0, -1
    left, right = a.real, b.real
    if span.imag != 0.0:
        left = a.real + span.real * clamped((y - _NEAR - a.imag) / span.imag, 0.0, 1.0)
        right = a.real + span.real * clamped((y + _NEAR - a.imag) / span.imag, 0.0, 1.0)
    return centres_between(frame, min(left, right) - frame.cell - _NEAR, max(left, right) + _NEAR)


@kernel
def _mark_ground(cells: WallCells, walls: SpatialHash, row: int, first: int, last: int) -> None:
    """Find which of a span's centres are in walls. That can change only where a join is cut."""
    is_ground, is_joined = False, False
    for column in range(first, last + 1):
        if not is_joined:
            at = centre_of(cells.frame, column, row)
            is_ground = not sweep_is_clear(walls, at, at, _TOUCHING) or is_on_ground(walls, at)
        is_joined = (cells.joins[row, column] & EAST) != 0
        if is_ground:
            cells.ground[column >> 6, row] |= 1 << (column & 63)
        else:
            cells.ground[column >> 6, row] &= ~(1 << (column & 63))
            cells.joins[row, column] = 0
