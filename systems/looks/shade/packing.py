"""Packs light and fog into a texture, and finds where that is even, and so is quicker to draw."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.records import Array
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.looks.shade import ONE, ZERO, Plane, Planes, single
from footfall.systems.spatial.vectors import clamped, greater, lesser

_Words: TypeAlias = Annotated[Array, np.int32, 2]

_BLOCK = 16  # texels across
UNEVEN = 1 << 32  # which no texel is
_FULL, _HALF, _TWO = single(255), single(0.5), single(2)


@entry
def pack(light: Planes, clarity: Plane, toe: float, texels: _Words) -> None:
    """Write each texel's bytes, from the lowest: red, green and blue times clarity, and clarity.

    Light under the level `toe` eases out, so that its reach has no rim.
    """
    per_toe = single(1.0 / greater(toe, 1e-6))
    for row in range(len(texels)):
        red, green, blue, out = light[0, row], light[1, row], light[2, row], texels[row]
        for x in range(len(out)):
            low = lesser(greater(red[x], greater(green[x], blue[x])) * per_toe, ONE)
            share = clarity[row, x] * low * (_TWO - low)
            word = _byte(red[x] * share) | _byte(green[x] * share) << 8
            out[x] = word | _byte(blue[x] * share) << 16 | _byte(clarity[row, x]) << 24


@inline
def _byte(value: float) -> int:
    return np.int32(clamped(value, ZERO, ONE) * _FULL + _HALF)  # type: ignore[return-value]


def runs_in(texels: Array) -> Array:
    """Cut each row of blocks into runs, in which the texels are all the same or else `UNEVEN`.

    A run is its left, bottom, right and top, and then that texel.
    """
    runs = np.empty((math.prod(side // _BLOCK + 1 for side in texels.shape), 5), np.int64)
    return runs[: _find_runs(texels, runs)]


@entry
def _find_runs(texels: _Words, runs: Annotated[Array, np.int64, 2]) -> int:
    (rows, columns), count = texels.shape, 0
    for bottom in range(0, rows, _BLOCK):
        top = min(bottom + _BLOCK, rows)
        for left in range(0, columns, _BLOCK):
            right = min(left + _BLOCK, columns)
            # A pixel is mixed from the texels on both sides of it.
            around = (
                max(left - 1, 0),
                max(bottom - 1, 0),
                min(right + 1, columns),
                min(top + 1, rows),
            )
            kind = _only_texel(texels, *around)
            if left == 0 or runs[count - 1, 4] != kind:
                runs[count, 0], runs[count, 1], runs[count, 3] = left, bottom, top
                runs[count, 4], count = kind, count + 1
            runs[count - 1, 2] = right
    return count


@kernel
def _only_texel(texels: Array, left: int, bottom: int, right: int, top: int) -> int:
    first: int = texels[bottom, left]
    for row in range(bottom, top):
        for column in range(left, right):
            if texels[row, column] != first:
                return UNEVEN
    return first
