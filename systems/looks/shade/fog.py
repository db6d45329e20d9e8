"""Turns a fog's square cells into shapes with soft, round edges, and finds whom it shows."""

from typing import NamedTuple, TypeAlias

import numpy as np

from footfall.components.fields import FogCell
from footfall.components.records import Array, Flags, Floats, Ints, Points
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.looks.shade import ONE, ZERO, Bytes, Plane, Planes, single
from footfall.systems.spatial.cell_grid import CellGrid, column_of, row_of
from footfall.systems.spatial.vectors import clamped, greater, lesser, pick

TAPS = 4  # cells along each axis, that a texel is made of
_NOW, _EVER, _COVERED = int(FogCell.NOW), int(FogCell.EVER), int(FogCell.COVERED)
# Nobody sees the middle of a wall, so such a cell has little say against the ground beside it.
_WEIGHT_OF_COVERED = single(0.08)
# The shares of the cells round a point that are seen, where the fog is whole and where it is gone.
# So the centre of an unseen cell is dark, and that of a seen one clear, beside a straight edge.
_THICK, _THIN = single(0.3), single(0.84)
_THREE = single(3)
_Weights: TypeAlias = tuple[float, float, float, float]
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
        now, ever, weights = sums[0, row], sums[1, row], sums[2, row]
        for x in range(len(weights)):
            weights[x] = pick(after[row, x] & _COVERED != 0, _WEIGHT_OF_COVERED, ONE)
        for cells, flag in ((now, _NOW), (ever, _EVER)):
            for x in range(len(weights)):
                was, has = before[row, x] & flag != 0, after[row, x] & flag != 0
                cells[x] = weights[x] * (pick(was, old, ZERO) + pick(has, new, ZERO))


@entry
def resample(sums: Planes, across: Taps, up: Taps, spare: Planes, seen: Planes) -> None:
    """From what `weigh_cells` wrote, fill in how well each texel is seen now, and ever was.

    `spare` has a row for each row of cells, and a column for each of texels.
    """
    for row in range(sums.shape[1]):
        for x in range(spare.shape[2]):
            first, weights = across.firsts[x], _weights_at(across, x)
            now = _mix_along(sums[0, row], first, weights)
            ever = _mix_along(sums[1, row], first, weights)
            spare[2, row, x] = _mix_along(sums[2, row], first, weights)
            spare[0, row, x], spare[1, row, x] = now, ever
    for channel in range(2):
        values, totals = spare[channel], spare[2]
        for row in range(seen.shape[1]):
            first, weights, out = up.firsts[row], _weights_at(up, row), seen[channel, row]
            for x in range(len(out)):
                share = _mix_up(values, first, x, weights) / _mix_up(totals, first, x, weights)
                out[x] = _eased((share - _THICK) * (ONE / (_THIN - _THICK)))


@inline
def _weights_at(taps: Taps, index: int) -> _Weights:
    weights = taps.weights[index]
    return weights[0], weights[1], weights[2], weights[3]


@inline
def _mix_along(row: Array, x: int, weights: _Weights) -> float:
    low: float = row[x] * weights[0] + row[x + 1] * weights[1]
    high: float = row[x + 2] * weights[2] + row[x + 3] * weights[3]
    return low + high


@inline
def _mix_up(plane: Array, row: int, x: int, weights: _Weights) -> float:
    low: float = plane[row, x] * weights[0] + plane[row + 1, x] * weights[1]
    high: float = plane[row + 2, x] * weights[2] + plane[row + 3, x] * weights[3]
    return low + high


@inline
def _eased(value: float) -> float:
    share = clamped(value, ZERO, ONE)
    return share * share * (_THREE - share - share)


@entry
def clear_discs(centres: Points, radii: Floats, fade: float, now: Plane) -> None:
    """Make discs seen, with an edge that is `fade` wide beyond their radii."""
    rows, columns = now.shape
    for index in range(len(centres)):
        at, reach = centres[index] - complex(0.5, 0.5), radii[index] + fade
        (left, right), scale = _span(at.real, reach, columns), 1.0 / (fade * (reach + radii[index]))
        for row in range(*_span(at.imag, reach, rows)):
            most = reach * reach - (row - at.imag) ** 2
            for x in range(left, right):
                level = lesser(single((most - (x - at.real) ** 2) * scale), ONE)
                now[row, x] = greater(now[row, x], level * abs(level))


@inline
def _span(middle: float, reach: float, count: int) -> tuple[int, int]:
    low, high = middle - reach + 1.0, middle + reach + 1.0
    return int(clamped(low, 0.0, float(count))), int(clamped(high, 0.0, float(count)))


@entry
def veil(now: Plane, share: float, ever: Plane) -> None:
    """Turn `ever` into how clear each texel is, where what is no longer seen keeps a share."""
    for row in range(len(now)):
        for x in range(now.shape[1]):
            ever[row, x] = now[row, x] + single(share) * greater(ever[row, x] - now[row, x], ZERO)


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
