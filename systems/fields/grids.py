"""The cells of a field, and grids with a bit for each. A span of a row includes both its ends."""

import math

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.fields import BitGrid, FieldState
from footfall.systems.jit.bit_scans import highest_bit, lowest_bit
from footfall.systems.jit.compiled import inline
from footfall.systems.spatial.cell_grid import Box, CellGrid
from footfall.systems.spatial.vectors import clamped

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
    return np.zeros((frame.rows, (frame.columns + 63) >> 6), np.int64)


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
def mask_of(word: int, first: int, last: int) -> int:
    """The bits of one word of a row that are in a span, which has to meet that word."""
    start = word << 6
    return (-1 << max(first - start, 0)) & ~(-2 << min(last - start, 63))


@inline
def clear_span(bits: BitGrid, row: int, first: int, last: int) -> None:
    for word in range(first >> 6, (last >> 6) + 1 if first <= last else 0):
        bits[row, word] &= ~mask_of(word, first, last)


@inline
def narrowed(bits: BitGrid, row: int, first: int, last: int) -> tuple[int, int]:
    """The part of a span from its first set bit to its last. It is empty if there are none."""
    low, high = last + 1, last
    for word in range(first >> 6, (last >> 6) + 1 if first <= last else 0):
        found = bits[row, word] & mask_of(word, first, last)
        if found != 0:
            low, high = min(low, (word << 6) + lowest_bit(found)), (word << 6) + highest_bit(found)
    return low, high
