"""Carries light and sight a little way into walls, and softens shadows.

`floor` has the share of each texel that nothing opaque stands on. No filter here lets anything pass
from a solid texel to one with floor, so nothing leaks through a wall.
"""

from typing import TypeAlias

from footfall.components.records import Array
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.looks.shade import OPEN, SOLID, ZERO, Plane, Planes, single
from footfall.systems.spatial.vectors import greater, pick

_Rows: TypeAlias = tuple[Array, Array, Array]

_NEIGHBOUR = single(0.3)  # the weight of each of two, in a pass of blurring
BLUR_VARIANCE = 2 * float(_NEIGHBOUR)  # texels², that a round adds


@entry
def expose(floor: Plane, seen: Plane, most: float, light: Planes) -> None:
    """Turn the light that falls on each texel into the brightness of its floor, where seen.

    What is brighter than `most` is dimmed, and keeps its hue.
    """
    limit = single(most)
    for row in range(len(floor)):
        red, green, blue = light[0, row], light[1, row], light[2, row]
        for x in range(len(red)):
            level = greater(red[x], greater(green[x], blue[x]))
            share = seen[row, x] * limit / greater(level, limit * greater(floor[row, x], SOLID))
            red[x], green[x], blue[x] = red[x] * share, green[x] * share, blue[x] * share


@entry
def spread_into_walls(floor: Plane, kept: float, lost: float, planes: Planes) -> None:
    """Raise solid texels to their neighbours' values, times `kept` and less `lost`."""
    fall, (rows, columns) = (single(kept), single(lost)), floor.shape
    for first, last, step in ((1, rows, 1), (rows - 2, -1, -1)):
        for row in range(first, last, step):
            if _has_solid(floor[row]):
                for channel in range(len(planes)):
                    _raise_row(planes[channel, row], planes[channel, row - step], floor[row], fall)
    for row in range(rows):
        if _has_solid(floor[row]):
            for first, last, step in ((1, columns, 1), (columns - 2, -1, -1)):
                for column in range(first, last, step):
                    if floor[row, column] < SOLID:
                        _raise_texel(planes, row, column, column - step, fall)


@inline
def _has_solid(floor: Array) -> bool:
    found = False
    for column in range(len(floor)):
        found |= floor[column] < SOLID
    return found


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
    """Mix each texel with its neighbours along the rows and then the columns, but at the border."""
    rows, columns = floor.shape
    for plane in planes:
        for _ in range(rounds):
            for row in range(rows):
                here, values = floor[row], plane[row]
                spare[row, 0], spare[row, columns - 1] = values[0], values[columns - 1]
                _mix((here, here[1:], here[2:]), (values, values[1:], values[2:]), spare[row, 1:])
            for row in range(1, rows - 1):
                floors = floor[row - 1], floor[row], floor[row + 1]
                _mix(floors, (spare[row - 1], spare[row], spare[row + 1]), plane[row])


@inline
def _mix(floors: _Rows, values: _Rows, out: Array) -> None:
    """Mix the middle one of three rows with the others."""
    (floor_before, floor, floor_after), (before, own, after) = floors, values
    for x in range(len(after)):
        is_solid = floor[x] < SOLID
        back = pick(is_solid | (floor_before[x] >= OPEN), before[x] - own[x], ZERO)
        on = pick(is_solid | (floor_after[x] >= OPEN), after[x] - own[x], ZERO)
        out[x] = own[x] + _NEIGHBOUR * (back + on)
