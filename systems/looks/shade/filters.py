"""Carries light and sight a little way into walls, softens shadows, and packs the result.

`floor` has the share of each texel that nothing opaque stands on. No filter here lets anything pass
from a solid texel to one with floor, so nothing leaks through a wall.
"""

from typing import Annotated

import numpy as np

from footfall.components.records import Array
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.looks.shade import ONE, OPEN, SOLID, ZERO, Plane, Planes, single
from footfall.systems.spatial.vectors import clamped, greater, pick

_NEIGHBOUR = single(0.2)  # the weight of each of four, in a round of blurring
BLUR_VARIANCE = 2 * float(_NEIGHBOUR)  # texels², that a round adds
_FULL, _HALF = single(255), single(0.5)


@entry
def keep_seen(floor: Plane, seen: Plane, light: Planes) -> None:
    """Turn the light that falls on each texel into the brightness of its floor, where seen."""
    for plane in light:
        for row in range(len(floor)):
            for column in range(floor.shape[1]):
                plane[row, column] *= seen[row, column] / greater(floor[row, column], SOLID)


@entry
def spread_into_walls(floor: Plane, kept: float, lost: float, planes: Planes) -> None:
    """Raise solid texels to their neighbours' values, times `kept` and less `lost`."""
    fall, (rows, columns) = (single(kept), single(lost)), floor.shape
    for plane in planes:
        for row in range(1, rows):
            _raise_row(plane[row], plane[row - 1], floor[row], fall)
        for row in range(rows - 2, -1, -1):
            _raise_row(plane[row], plane[row + 1], floor[row], fall)
    for row in range(rows):
        for column in range(1, columns):
            if floor[row, column] < SOLID:
                _raise_texel(planes, row, column, column - 1, fall)
        for column in range(columns - 2, -1, -1):
            if floor[row, column] < SOLID:
                _raise_texel(planes, row, column, column + 1, fall)


@inline
def _raise_row(values: Array, beside: Array, floor: Array, fall: tuple[float, float]) -> None:
    for column in range(len(values)):
        offered = pick(floor[column] < SOLID, _fallen(beside[column], fall), ZERO)
        values[column] = greater(values[column], offered)


@inline
def _raise_texel(
    planes: Array, row: int, column: int, beside: int, fall: tuple[float, float]
) -> None:
    for channel in range(len(planes)):
        offered = _fallen(planes[channel, row, beside], fall)
        planes[channel, row, column] = greater(planes[channel, row, column], offered)


@inline
def _fallen(value: float, fall: tuple[float, float]) -> float:
    return value * fall[0] - fall[1]


@entry
def blur(floor: Plane, rounds: int, spare: Plane, planes: Planes) -> None:
    """Mix each texel with its neighbours, but for those round the border."""
    for plane in planes:
        for _ in range(rounds):
            for row in range(len(plane)):
                for column in range(plane.shape[1]):
                    spare[row, column] = plane[row, column]
            _blur_once(floor, spare, plane)


@kernel
def _blur_once(floor: Array, old: Array, new: Array) -> None:
    for row in range(1, len(floor) - 1):
        for x in range(1, floor.shape[1] - 1):
            own, least = old[row, x], pick(floor[row, x] < SOLID, ZERO, OPEN)
            change = pick(floor[row, x - 1] >= least, old[row, x - 1] - own, ZERO)
            change += pick(floor[row, x + 1] >= least, old[row, x + 1] - own, ZERO)
            change += pick(floor[row - 1, x] >= least, old[row - 1, x] - own, ZERO)
            change += pick(floor[row + 1, x] >= least, old[row + 1, x] - own, ZERO)
            new[row, x] = own + _NEIGHBOUR * change


@entry
def limit_light(most: float, light: Planes) -> None:
    """Dim what is brighter than `most`, keeping its hue."""
    limit = single(most)
    for row in range(light.shape[1]):
        for x in range(light.shape[2]):
            level = greater(light[0, row, x], greater(light[1, row, x], light[2, row, x]))
            share = limit / greater(level, limit)
            for channel in range(3):
                light[channel, row, x] *= share


@entry
def pack(light: Planes, clarity: Plane, texels: Annotated[Array, np.int32, 2]) -> None:
    """Write red, green, blue and clarity as the bytes of each texel, from the lowest."""
    for row in range(len(texels)):
        for x in range(texels.shape[1]):
            low = _byte(light[0, row, x]) | _byte(light[1, row, x]) << 8
            texels[row, x] = low | _byte(light[2, row, x]) << 16 | _byte(clarity[row, x]) << 24


@inline
def _byte(value: float) -> int:
    return np.int32(clamped(value, ZERO, ONE) * _FULL + _HALF)  # type: ignore[return-value]
