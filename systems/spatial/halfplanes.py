"""The nearest point that obeys a list of half-planes: the linear program behind ORCA.

Walls, crates and other agents all limit a move this way. The method is the incremental one
in de Berg et al., "Computational Geometry", chapter 4.
"""

import math

import numpy as np

from footfall.components.records import POINT, Array, record
from footfall.systems.jit.compiled import kernel
from footfall.systems.spatial.vectors import capped, dot

# A vector v obeys a limit when dot(normal, v) >= least.
LIMIT = record(normal=POINT, least=np.float64)

_CAPACITY = 128
_SLACK = 1e-9
_PARALLEL = 1e-9  # the sine of an angle too small to tell from none


def new_limits() -> Array:
    return np.zeros(_CAPACITY, LIMIT)


@kernel
def add_limit(limits: Array, count: int, normal: complex, least: float) -> int:
    """Append a half-plane and return the new count. A full list keeps the tightest."""
    slot = count
    if count == len(limits):
        slot = 0
        for index in range(count):
            if limits[index].least < limits[slot].least:
                slot = index
        if limits[slot].least > least:
            return count
    limits[slot].normal, limits[slot].least = normal, least
    return count + 1 if slot == count else count


@kernel
def nearest_allowed(limits: Array, count: int, wish: complex, reach: float) -> tuple[complex, bool]:
    """The vector nearest `wish`, no longer than `reach`, that obeys the limits.

    If none does, the flag is False and the vector obeys those before the first impossible one,
    so callers list the ones that matter most first.
    """
    best = capped(wish, reach)
    for index in range(count):
        limit = limits[index]
        if dot(limit.normal, best) >= limit.least - _SLACK:
            continue
        low, high = _room_on_border(limits, index, reach)
        if low > high:
            return best, False
        along = limit.normal * 1j
        best = limit.normal * limit.least + along * min(max(dot(wish, along), low), high)
    return best, True


@kernel
def _room_on_border(limits: Array, index: int, reach: float) -> tuple[float, float]:
    """The stretch of one limit's border that is in reach and obeys the earlier limits."""
    normal, least = limits[index].normal, limits[index].least
    if least * least > reach * reach:
        return 1.0, -1.0
    high = math.sqrt(reach * reach - least * least)
    low = -high
    for earlier in range(index):
        other = limits[earlier]
        rate = dot(other.normal, normal * 1j)
        lack = other.least - dot(other.normal, normal) * least - _SLACK
        if rate > _PARALLEL:
            low = max(low, lack / rate)
        elif rate < -_PARALLEL:
            high = min(high, lack / rate)
        elif lack > 0.0:
            return 1.0, -1.0
    return low, high
