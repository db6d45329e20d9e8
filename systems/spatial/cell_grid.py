"""Square cells laid over the plane (a "frame"), for spatial hashes and for the grid graph."""

import math
from typing import NamedTuple, TypeAlias

from footfall.components.errors import require
from footfall.components.records import Array
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.vectors import greater, lesser

Box: TypeAlias = tuple[float, float, float, float]  # left, bottom, right, top


class CellGrid(NamedTuple):
    origin: complex
    cell: float  # m
    per_metre: float  # 1 / cell
    columns: int
    rows: int

    def check_loaded(self) -> None:
        """Refuse one from a file that has no cells."""
        is_sound = min(self.columns, self.rows, self.cell) > 0 and self.per_metre == 1 / self.cell
        require(is_sound, "a hash has no cells")


@kernel
def frame_over(box: Box, cell: float) -> CellGrid:
    """The grid of cells of this size that covers `box`."""
    left, bottom, right, top = box
    columns = max(1, math.ceil((right - left) / cell))
    rows = max(1, math.ceil((top - bottom) / cell))
    return CellGrid(complex(left, bottom), float(cell), 1.0 / cell, columns, rows)


@kernel
def cell_for(box: Box, cells: float) -> float:
    """The cell size that covers `box` with about this many cells, however thin the box is."""
    width, height = box[2] - box[0], box[3] - box[1]
    return max(math.sqrt(width * height / cells), max(width, height) / cells)


@kernel
def padded(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def inside(points: Array, box: Box) -> Array:
    x, y = points.real, points.imag
    mask: Array = (x >= box[0]) & (y >= box[1]) & (x <= box[2]) & (y <= box[3])
    return mask


def meeting(boxes: Array, box: Box) -> list[int]:
    """The numbers of those of an (n, 4) array of boxes that meet `box`."""
    is_abreast = (boxes[:, 0] <= box[2]) & (boxes[:, 2] >= box[0])
    numbers: list[int] = (
        (is_abreast & (boxes[:, 1] <= box[3]) & (boxes[:, 3] >= box[1])).nonzero()[0].tolist()
    )
    return numbers


def circle_round(box: Box) -> tuple[complex, float]:
    """The centre and radius of the disc through the corners of `box`."""
    low, high = complex(box[0], box[1]), complex(box[2], box[3])
    return (low + high) / 2, abs(high - low) / 2


@inline
def _clamped(value: float, most: float) -> float:
    return lesser(greater(value, 0.0), most)


@inline
def column_of(frame: CellGrid, x: float) -> int:
    """The column at `x`. Everything beyond the frame belongs to its outermost cells."""
    return int(_clamped((x - frame.origin.real) * frame.per_metre, frame.columns - 1.0))


@inline
def row_of(frame: CellGrid, y: float) -> int:
    return int(_clamped((y - frame.origin.imag) * frame.per_metre, frame.rows - 1.0))


@inline
def cell_of(frame: CellGrid, point: complex) -> int:
    return row_of(frame, point.imag) * frame.columns + column_of(frame, point.real)


@inline
def centre_of(frame: CellGrid, column: int, row: int) -> complex:
    return frame.origin + complex((column + 0.5) * frame.cell, (row + 0.5) * frame.cell)


@inline
def rows_along(frame: CellGrid, a: complex, b: complex, margin: float) -> tuple[int, int, int]:
    """`range` arguments for the rows within `margin` of the segment ab, from `a` to `b`."""
    if a.imag <= b.imag:
        return row_of(frame, a.imag - margin), row_of(frame, b.imag + margin) + 1, 1
    return row_of(frame, a.imag + margin), row_of(frame, b.imag - margin) - 1, -1


@inline
def columns_along(
    frame: CellGrid, row: int, a: complex, b: complex, margin: float
) -> tuple[int, int]:
    """`range` arguments for the columns of `row` within `margin` of the segment ab."""
    left, right = a.real, b.real
    rise = b.imag - a.imag
    if rise != 0.0:
        floor = frame.origin.imag + row * frame.cell - a.imag
        below = floor - margin if row > 0 else -math.inf
        above = floor + frame.cell + margin if row < frame.rows - 1 else math.inf
        left = a.real + (b.real - a.real) * _clamped(below / rise, 1.0)
        right = a.real + (b.real - a.real) * _clamped(above / rise, 1.0)
    if left > right:
        left, right = right, left
    return column_of(frame, left - margin), column_of(frame, right + margin) + 1


@inline
def swapped(point: complex) -> complex:
    return complex(point.imag, point.real)


@inline
def transposed(frame: CellGrid) -> CellGrid:
    """The same cells with x and y exchanged, so that code for rows serves for columns."""
    return CellGrid(swapped(frame.origin), frame.cell, frame.per_metre, frame.rows, frame.columns)
