"""Carries light and sight a little way into walls, and softens shadows.

`floor` has the share of each texel that nothing opaque stands on. No filter here lets anything pass
from a solid texel to one with floor, so nothing leaks through a wall.
"""

from footfall.components.records import Array
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.looks.shade import OPEN, SOLID, ZERO, Plane, Planes, single
from footfall.systems.spatial.vectors import greater, pick

_NEIGHBOUR = single(0.2)  # the weight of each of four, in a round of blurring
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
        here, below, above = (
            (floor[row], old[row]),
            (floor[row - 1], old[row - 1]),
            (floor[row + 1], old[row + 1]),
        )
        out = new[row, 1 : floor.shape[1] - 1]
        for x in range(len(out)):
            own, least = here[1][x + 1], pick(here[0][x + 1] < SOLID, ZERO, OPEN)
            across = _pull(here, x, own, least) + _pull(here, x + 2, own, least)
            up = _pull(below, x + 1, own, least) + _pull(above, x + 1, own, least)
            out[x] = own + across + up


@inline
def _pull(row: tuple[Array, Array], x: int, own: float, least: float) -> float:
    """What a neighbour adds to a texel. It needs at `least` so much floor to add anything."""
    floor, values = row
    change: float = values[x] - own
    return pick(floor[x] >= least, _NEIGHBOUR, ZERO) * change
