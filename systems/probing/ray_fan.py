"""A fan of rays, and which of them point at a thing. The first ray runs along the real axis.

The answers are generous, since they only pick rays to try. They are plain arithmetic, so that
a loop over many things can use SIMD.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.components.records import Points
from footfall.systems.jit.compiled import inline
from footfall.systems.spatial.vectors import length

CRAMPED = 1e-3  # m; from any nearer to an edge, a ray's own width spans too great an angle

_ATAN_BULGE = 0.273  # atan(t) is within 0.004 of t (π/4 + this (1 - t)), for t from 0 to 1
_SLACK = 0.005  # radians; that error, and a ray's width
_FINEST_SPACING = 1e-12  # radians
_TINY = 1e-300  # m; keeps 0 / 0 away


class Fan(NamedTuple):
    ways: Points  # unit vectors, counter-clockwise from the first, which is 1
    first_way: complex  # for a body that faces 1
    per_radian: float  # rays
    reach: float  # m


def fan_of(rays: int, reach: float, fov: float) -> Fan:
    """`fov` is in degrees."""
    width = math.radians(fov)
    is_centred = fov < 360 and rays > 1
    spacing = width / (rays - 1) if is_centred else math.tau / rays
    first_way = complex(np.exp(-0.5j * width * is_centred))
    ways = np.exp(1j * spacing * np.arange(rays))
    return Fan(ways, first_way, 1 / max(spacing, _FINEST_SPACING), reach)


@inline
def rays_at_disc(fan: Fan, centre: complex, radius: float) -> tuple[float, float]:
    """Whole numbers: the first ray, and one past the last. Each between has to be `wrapped`."""
    sine = radius / length(centre)
    spread = sine + (math.pi / 2 - 1.0) * sine * sine * sine  # never less than its arcsine
    spread = spread if sine < 1.0 else math.pi  # from inside, it is all round
    bearing = _bearing(centre)
    return _rays_between(fan, bearing - spread, bearing + spread)


@inline
def rays_at_edge(fan: Fan, a: complex, b: complex) -> tuple[float, float]:
    """The same for an edge that faces the fan, and so runs counter-clockwise round it."""
    right, left = _bearing(a), _bearing(b)
    return _rays_between(fan, right, left + math.tau if left < right - math.pi / 2 else left)


@inline
def wrapped(fan: Fan, count: int) -> int:
    """The ray's index, for a count that has run into the turn before or the turn after."""
    rays = len(fan.ways)
    ray = count + rays * (count < 0) - rays * (count >= rays)
    return max(ray, 0)  # all round and a little more may reach back into a third


@inline
def _rays_between(fan: Fan, right: float, left: float) -> tuple[float, float]:
    return _rays_before(fan, right - _SLACK), _rays_before(fan, left + _SLACK)


@inline
def _rays_before(fan: Fan, bearing: float) -> float:
    rays, turns = float(len(fan.ways)), np.floor(bearing * (1 / math.tau))
    within = np.ceil((bearing - turns * math.tau) * fan.per_radian)
    return float(turns * rays + (within if within < rays else rays))


@inline
def _bearing(v: complex) -> float:
    """Roughly, from -π to π."""
    ahead, aside = abs(v.real), abs(v.imag)
    is_steep = aside > ahead
    tangent = (ahead if is_steep else aside) / ((aside if is_steep else ahead) + _TINY)
    angle = tangent * (math.pi / 4 + _ATAN_BULGE * (1.0 - tangent))
    angle = math.pi / 2 - angle if is_steep else angle
    return math.copysign(math.pi - angle if v.real < 0.0 else angle, v.imag)
