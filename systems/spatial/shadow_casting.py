"""Shadow casting: which directions are still open, looking outward from a point.

A view covers a quarter turn. In its coordinates the imaginary part is depth and the real part is
sideways, so a direction is a slope from -1 to 1. `windows` is a sorted list of the open slopes.
"""

import math

import numpy as np

from footfall.components.records import Array, record
from footfall.systems.jit.compiled import inline, kernel

WINDOW = record(low=np.float64, high=np.float64)

_CAPACITY = 512
_SLIVER = 1e-13  # a window this narrow is the rounding error between two walls that meet


def new_windows() -> Array:
    return np.zeros(_CAPACITY, WINDOW)


@inline
def shadow_of(a: complex, b: complex, depth: float) -> tuple[float, float]:
    """The slopes that the part of the segment ab nearer than `depth` hides."""
    if a.imag > b.imag:
        a, b = b, a
    if b.imag <= 0.0 or a.imag > depth:
        return math.inf, math.inf
    span = b - a
    if a.imag > 0.0:
        near = a.real / a.imag
    else:
        near = math.inf if a.real - span.real * a.imag / span.imag > 0.0 else -math.inf
    if b.imag > depth:
        far = (a.real + span.real * (depth - a.imag) / span.imag) / depth
    else:
        far = b.real / b.imag
    return (near, far) if near < far else (far, near)


@kernel
def darken(windows: Array, count: int, low: float, high: float) -> int:
    """Close the slopes from `low` to `high`, and return how many windows are left."""
    first = 0
    while first < count and windows[first].high <= low:
        first += 1
    last = first
    while last < count and windows[last].low < high:
        last += 1
    if first == last:
        return count
    left, right = windows[first].low, windows[last - 1].high
    keep_left, keep_right = int(low - left > _SLIVER), int(right - high > _SLIVER)
    growth = keep_left + keep_right - (last - first)
    if count + growth > len(windows):
        return count  # leaving a window open costs time, but is never wrong
    if growth != 0:
        for step in range(count - last):
            index = count - 1 - step if growth > 0 else last + step
            windows[index + growth] = windows[index]
    if keep_left:
        windows[first].low, windows[first].high = left, low
    if keep_right:
        windows[first + keep_left].low, windows[first + keep_left].high = high, right
    return count + growth
