"""Turns a fog's square cells into shapes with soft, round edges, and finds whom it shows."""

from typing import NamedTuple

import numpy as np

from footfall.components.fields import FogCell
from footfall.components.records import Array, Flags, Floats, Ints, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.looks.shade import ONE, ZERO, Bytes, Plane, Planes, single
from footfall.systems.spatial.cell_grid import CellGrid, column_of, row_of
from footfall.systems.spatial.vectors import clamped, greater, length

TAPS = 4  # cells along each axis, that a texel is made of
_NOW, _EVER, _COVERED = int(FogCell.NOW), int(FogCell.EVER), int(FogCell.COVERED)
# Nobody sees the middle of a wall, so such a cell has little say against the ground beside it.
_WEIGHT_OF_COVERED = single(0.08)
# The shares of the cells round a point that are seen, where the fog is whole and where it is gone.
# So the centre of an unseen cell is dark, and that of a seen one clear, beside a straight edge.
_THICK, _THIN = single(0.3), single(0.84)
_THREE = single(3)
_RIM = 0.99  # radii; the points of a body that may show it are this far out


class Taps(NamedTuple):
    """For each texel along an axis, the first of the cells that it is made of, and the weights."""

    firsts: Ints
    weights: Plane


def spline_taps(places: Array) -> Taps:
    """Those of a cubic B-spline, at places where the centre of the first cell is 0."""
    firsts = np.floor(places) - 1
    gaps = np.abs((places - firsts)[:, None] - np.arange(TAPS))
    weights = ((2 - gaps) ** 3 - 4 * np.maximum(1 - gaps, 0) ** 3) / 6
    return Taps(firsts.astype(np.int64), weights.astype(np.float32))


@entry
def weigh_cells(before: Bytes, after: Bytes, share: float, sums: Planes) -> None:
    """Write each cell's weight times seen now, times ever seen, and alone, `share` of the way."""
    new, old = single(share), single(1.0 - share)
    for row in range(len(after)):
        for x in range(after.shape[1]):
            was, cell = before[row, x], after[row, x]
            weight = _WEIGHT_OF_COVERED if cell & _COVERED else ONE
            sums[0, row, x] = weight * (_if_set(was, _NOW, old) + _if_set(cell, _NOW, new))
            sums[1, row, x] = weight * (_if_set(was, _EVER, old) + _if_set(cell, _EVER, new))
            sums[2, row, x] = weight


@inline
def _if_set(cell: int, flag: int, value: float) -> float:
    return value if cell & flag else ZERO


@entry
def resample(sums: Planes, across: Taps, up: Taps, spare: Planes, seen: Planes) -> None:
    """From what `weigh_cells` wrote, fill in how well each texel is seen now, and ever was.

    `spare` has a row for each row of cells, and a column for each of texels.
    """
    for channel in range(3):
        for row in range(sums.shape[1]):
            _resample_row(sums[channel, row], across, spare[channel, row])
    for channel in range(2):
        for row in range(seen.shape[1]):
            first, weights = up.firsts[row], up.weights[row]
            each = weights[0], weights[1], weights[2], weights[3]
            for x in range(seen.shape[2]):
                share = _mix(spare[channel], first, x, each) / _mix(spare[2], first, x, each)
                seen[channel, row, x] = _eased((share - _THICK) * (ONE / (_THIN - _THICK)))


@kernel
def _resample_row(cells: Array, taps: Taps, texels: Array) -> None:
    for x in range(len(texels)):
        first, total = taps.firsts[x], ZERO
        for tap in range(TAPS):
            total += cells[first + tap] * taps.weights[x, tap]
        texels[x] = total


@inline
def _mix(plane: Array, row: int, x: int, weights: tuple[float, float, float, float]) -> float:
    low = plane[row, x] * weights[0] + plane[row + 1, x] * weights[1]
    return low + plane[row + 2, x] * weights[2] + plane[row + 3, x] * weights[3]  # type: ignore[no-any-return]


@inline
def _eased(value: float) -> float:
    share = clamped(value, ZERO, ONE)
    return share * share * (_THREE - share - share)


@entry
def clear_discs(centres: Points, radii: Floats, fade: float, seen: Planes) -> None:
    """Make discs seen, with an edge that is `fade` wide beyond their radii."""
    rows, columns = seen.shape[1:]
    for index in range(len(centres)):
        at, reach = centres[index] - complex(0.5, 0.5), radii[index] + fade
        left, right = _span(at.real, reach, columns)
        for row in range(*_span(at.imag, reach, rows)):
            for x in range(left, right):
                level = _eased(single((reach - length(complex(x, row) - at)) / fade))
                seen[0, row, x] = greater(seen[0, row, x], level)
                seen[1, row, x] = greater(seen[1, row, x], level)


@inline
def _span(middle: float, reach: float, count: int) -> tuple[int, int]:
    low, high = middle - reach + 1.0, middle + reach + 1.0
    return int(clamped(low, 0.0, float(count))), int(clamped(high, 0.0, float(count)))


@entry
def mark_seen(grid: CellGrid, cells: Bytes, at: Points, radii: Floats, is_shown: Flags) -> None:
    """Add to a mask the bodies of which any is seen now."""
    for index in range(len(at)):
        if not is_shown[index]:
            x, y, rim = at[index].real, at[index].imag, _RIM * radii[index]
            row, column = row_of(grid, y), column_of(grid, x)
            flags = cells[row, column_of(grid, x - rim)] | cells[row, column_of(grid, x + rim)]
            flags |= cells[row_of(grid, y - rim), column] | cells[row_of(grid, y + rim), column]
            is_shown[index] = (flags | cells[row, column]) & _NOW != 0
