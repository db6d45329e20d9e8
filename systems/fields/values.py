"""Finds the cells for points, and evens a field's values out."""

import math

from footfall.components.fields import Values
from footfall.components.records import NOBODY, Floats, Ints, Points
from footfall.systems.fields.wall_cells import EAST, NORTH, Joins
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.spatial.cell_grid import CellGrid, cell_of, centre_of, column_of, row_of
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, pick, square
from footfall.systems.spatial.walls import sweep_is_clear

_CELLS_IN_A_MEAN = 5  # a cell and its four neighbours
_NEGLIGIBLE = 1e-290  # less becomes 0, since arithmetic on the very least floats is slow


@entry
def find_cells(frame: CellGrid, points: Points, cells: Ints) -> None:
    """Write the number of the cell that holds each point, or NOBODY for one outside the grid."""
    width, height = frame.columns * frame.cell + TOLERANCE, frame.rows * frame.cell + TOLERANCE
    for index in range(len(points)):
        offset = points[index] - frame.origin
        is_inside = -TOLERANCE <= offset.real <= width and -TOLERANCE <= offset.imag <= height
        cells[index] = cell_of(frame, points[index]) if is_inside else NOBODY


@entry
def keep_to_own_side(frame: CellGrid, walls: SpatialHash, points: Points, cells: Ints) -> None:
    """Where a wall parts a point from its cell's centre, take the nearest cell on its side."""
    for index in range(len(points)):
        point = points[index]
        column, row = column_of(frame, point.real), row_of(frame, point.imag)
        centre = centre_of(frame, column, row)
        if cells[index] != NOBODY and not sweep_is_clear(walls, point, centre, POINT_RADIUS):
            cells[index] = _nearest_in_reach(frame, walls, point, column, row)


@kernel
def _nearest_in_reach(
    frame: CellGrid, walls: SpatialHash, point: complex, column: int, row: int
) -> int:
    """The nearest cell round a given one with a clear line to `point`; or else that one."""
    best, least = row * frame.columns + column, math.inf
    for y in range(max(row - 1, 0), min(row + 2, frame.rows)):
        for x in range(max(column - 1, 0), min(column + 2, frame.columns)):
            centre = centre_of(frame, x, y)
            if square(centre - point) < least and sweep_is_clear(
                walls, point, centre, POINT_RADIUS
            ):
                best, least = y * frame.columns + x, square(centre - point)
    return best


@entry
def spread(values: Values, joins: Joins, rate: float, flows: Values) -> None:
    """Move each value `rate` of the way to the mean of it and its four neighbours.

    A neighbour that it is not joined to counts as its equal, so what one cell loses another gains.
    `flows` is three rows of zeros, each one longer than the field's.
    """
    (rows, columns), share = values.shape, rate / _CELLS_IN_A_MEAN
    westward: Floats = flows[2]  # into each cell's neighbour on that side
    for row in range(rows):
        here, above, joined = values[row], values[min(row + 1, rows - 1)], joins[row]
        from_above, to_below = flows[row & 1], flows[1 - (row & 1)]
        for column in range(columns):
            flow = share * (above[column] - here[column])
            from_above[column] = pick((joined[column] & NORTH) != 0, flow, 0.0)
        for column in range(columns - 1):
            flow = share * (here[column + 1] - here[column])
            westward[column + 1] = pick((joined[column] & EAST) != 0, flow, 0.0)
        for column in range(columns):
            along = westward[column + 1] - westward[column]
            value = here[column] + (along + (from_above[column] - to_below[column]))
            here[column] = pick(abs(value) < _NEGLIGIBLE, 0.0, value)
