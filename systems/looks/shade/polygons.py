"""Fills polygons, giving each texel the exact share of it that is covered, so no edge is jagged.

An edge notes how the cover changes from each texel to the next, and a row is then added up.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Ints, Points, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.looks.shade import ONE, ZERO, Plane, Planes, single
from footfall.systems.spatial.vectors import clamped, greater, lesser

LAMP = record(at=POINT, range=np.float64, red=np.float32, green=np.float32, blue=np.float32)
_UPRIGHT = 1e-6  # texels across


class _Window(NamedTuple):
    """Some columns and rows. The right and the top are left out."""

    left: int
    bottom: int
    right: int
    top: int


@entry
def fill_outlines(a: Points, b: Points, cover: Plane) -> None:
    """Fill `cover`, which is blank, with what lies to the left of edges that form loops."""
    rows, columns = cover.shape
    for index in range(len(a)):
        _add_edge(cover, _Window(0, 0, columns, rows), a[index], b[index])
    for row in range(rows):
        total = ZERO
        for column in range(columns):
            total += cover[row, column]
            cover[row, column] = clamped(total, ZERO, ONE)


@entry
def add_lamps(
    lamps: Annotated[Array, LAMP], fans: Points, starts: Ints, blank: Plane, light: Planes
) -> None:
    """Add each one's light within its triangles, which begin at its place in `starts`."""
    rows, columns = blank.shape
    for index in range(len(lamps)):
        lamp, first, last = lamps[index], starts[index], starts[index + 1]
        window = _window_round(fans[first:last], columns, rows)
        for corner in range(first, last, 3):
            _add_edge(blank, window, fans[corner + 1], fans[corner + 2])
        if first < last:  # which closes a gap of a rounding error
            _add_edge(blank, window, fans[last - 1], fans[first + 1])
        scale = 1.0 / lamp.range
        start, step = single((0.5 - lamp.at.real) * scale), single(scale)
        for row in range(window.bottom, window.top):
            most, cover = single(1.0 - ((row + 0.5 - lamp.at.imag) * scale) ** 2), ZERO
            for column in range(window.left, window.right):
                cover, blank[row, column] = cover + blank[row, column], ZERO
                across = start + single(column) * step
                level = cover * greater(most - across * across, ZERO)
                light[0, row, column] += level * lamp.red
                light[1, row, column] += level * lamp.green
                light[2, row, column] += level * lamp.blue


@kernel
def _window_round(points: Array, columns: int, rows: int) -> _Window:
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for point in points:
        left, right = lesser(left, point.real), greater(right, point.real)
        bottom, top = lesser(bottom, point.imag), greater(top, point.imag)
    low = _within(left, 0, columns), _within(bottom, 0, rows)
    return _Window(*low, _within(right + 1.0, 0, columns), _within(top + 1.0, 0, rows))


@kernel
def _add_edge(changes: Array, window: _Window, a: complex, b: complex) -> None:
    if a.imag == b.imag or lesser(a.real, b.real) >= window.right:
        return
    low, high, sign = (b, a, 1.0) if a.imag > b.imag else (a, b, -1.0)
    slope = (high.real - low.real) / (high.imag - low.imag)
    first = _within(low.imag, window.bottom, window.top)
    for row in range(first, _within(high.imag + 1.0, window.bottom, window.top)):
        bottom, top = greater(float(row), low.imag), lesser(row + 1.0, high.imag)
        ends = low.real + slope * (bottom - low.imag), low.real + slope * (top - low.imag)
        left, right = lesser(ends[0], ends[1]), greater(ends[0], ends[1])
        height, done = sign * greater(top - bottom, 0.0), 0.0
        last = _within(greater(right, float(window.left)) + 2.0, window.left, window.right)
        for column in range(_within(left, window.left, window.right), last):
            share = _mean_cover(column + 1.0 - right, column + 1.0 - left)
            changes[row, column] += height * (share - done)
            done = share


@inline
def _mean_cover(least: float, most: float) -> float:
    """The share of a texel that is right of an edge, which is so far from its right side."""
    if most - least < _UPRIGHT or least >= 1.0:
        return clamped(least, 0.0, 1.0)
    low, high = clamped(least, 0.0, 1.0), clamped(most, 0.0, 1.0)
    return ((high * high - low * low) / 2.0 + greater(most - 1.0, 0.0)) / (most - least)


@inline
def _within(value: float, least: int, most: int) -> int:
    return int(clamped(value, float(least), float(most)))
