"""The cells of a field, and grids with a bit for each. A span of a row includes both its ends."""

import math

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.fields import BitGrid, FieldState
from footfall.systems.jit.compiled import inline
from footfall.systems.spatial.cell_grid import Box, CellGrid
from footfall.systems.spatial.vectors import clamped, pick

MAX_CELLS = 50_000_000  # so that a save file can hold a fog's two fields
_ROUNDING = 1e-9  # cells


def shape_over(bounds: Box, cell: float) -> tuple[int, int]:
    """The rows and columns that cover a level. Raises if they are too many."""
    sides = (bounds[3] - bounds[1]) / cell, (bounds[2] - bounds[0]) / cell
    rows, columns = (max(math.ceil(min(it, 2 * MAX_CELLS) - _ROUNDING), 1) for it in sides)
    if rows * columns > MAX_CELLS:
        raise FootfallError(
            f"cell={cell:g} is too small for memory: this level would need more than "
            f"{MAX_CELLS:,} cells; use larger ones"
        )
    return rows, columns


def frame_of(field: FieldState) -> CellGrid:
    rows, columns = field.values.shape
    return CellGrid(field.origin, field.cell, 1.0 / field.cell, columns, rows)


def new_bits(frame: CellGrid) -> BitGrid:
    """A grid of zeros, with words to spare so that 64 bits can be read from any column on."""
    return np.zeros(((frame.columns + 127) >> 6, frame.rows), np.int64)


@inline
def centres_between(frame: CellGrid, left: float, right: float) -> tuple[int, int]:
    """The span of the columns whose centres lie between two values of x. It may be empty."""
    first = (left - frame.origin.real) * frame.per_metre - 0.5
    last = (right - frame.origin.real) * frame.per_metre - 0.5
    end = float(frame.columns)
    # Counted from beyond the far side, so that each is rounded by cutting off its fraction.
    return frame.columns - int(end - clamped(first, 0.0, end)), int(clamped(last + 1, 0.0, end)) - 1


@inline
def middle_of(frame: CellGrid, row: int) -> float:
    """The y of a row's centres."""
    return frame.origin.imag + (row + 0.5) * frame.cell


@inline
def bits_from(bits: BitGrid, row: int, column: int) -> int:
    """The 64 bits of a row that begin at a column."""
    word, shift = column >> 6, column & 63
    low = (bits[word, row] >> shift) & ~(-2 << (63 - shift))  # without the copies of its sign
    return int(low | (bits[word + 1, row] << 1 << (63 - shift)))


@inline
def clear_bits(bits: BitGrid, row: int, column: int, mask: int) -> None:
    """Clear those of a row's 64 bits from a column on that are set in `mask`."""
    word, shift = column >> 6, column & 63
    bits[word, row] &= ~(mask << shift)
    bits[word + 1, row] &= ~((mask >> 1 >> (63 - shift)) & ~(-1 << shift))


@inline
def first_bits(count: int) -> int:
    """A mask of the lowest bits: so many, from 1 up, or else all 64."""
    return ~(-2 << min(count - 1, 63))


@inline
def bits_beyond(place: float) -> int:
    """The bits of a word whose places are greater than any number. It has no branch."""
    # By way of 32 bits, since few processors can round several floats to 64 at once.
    count = int(np.int64(np.int32(clamped(place + 1.0, 0.0, 64.0))))
    return pick(count < 64, -1 << count, 0)
