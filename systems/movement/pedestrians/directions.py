"""Chooses which way a pedestrian walks: it tries a few, and takes the one that gets it furthest.

That is the heuristic of Moussaïd, Helbing and Theraulaz (2011). The speed in each is the gap to the
body in front over a time, as in the collision-free speed model (Tordeux, Chraibi and Seyfried,
2016). All is in the walker's frame. The loops over directions have no branches, so they use SIMD.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.components.records import Array, Floats, Record
from footfall.systems.jit.compiled import inline
from footfall.systems.movement.buffers import MovementScene
from footfall.systems.movement.group_arrival import rests_at_my_goal
from footfall.systems.movement.neighbours import lead_over
from footfall.systems.movement.pedestrians.crowd_ahead import (
    CrowdAhead,
    agreement_of,
    oncoming_share,
)
from footfall.systems.spatial.vectors import greater, length, lesser, square, unit

_ANGLES = np.radians([0, -9, 9, -22, 22, -40, 40, -54])  # in a tie, the first wins
_TILT = 1.0  # of the difference between left and right, for each unit that a way leads sideways
_SLIP_PAST = 0.78  # of two bodies' joint radius, at which one can turn a shoulder and slip past
_HORIZON = 1.25  # s over which it judges how far a way will get it
_LONGEST_GUESS = 1.0  # s ahead that it foresees another's drift to the side
_SQUEEZING_SPEED = 0.5  # m/s at which it edges past someone oncoming, however near
_LEAST_CLOSING = 1e-9  # m/s


class Speeds(NamedTuple):
    """What a pedestrian makes of each direction."""

    cos: Floats
    sin: Floats
    free: Floats  # m/s that the density and the walls allow
    now: Floats  # m/s that the gaps allow too
    mean: Floats  # m/s that it can hope to average

    @classmethod
    def new(cls) -> "Speeds":
        return cls(np.cos(_ANGLES), np.sin(_ANGLES), *np.zeros((3, len(_ANGLES))))


class Gait(NamedTuple):
    """How a pedestrian walks just now."""

    speed: float  # m/s, before the density in each direction and the gaps slow it
    time_gap: float  # s
    half_speed_density: float  # people a square metre
    depth: float  # of two bodies' joint radius, at which it stops behind another


@inline
def set_free_speeds(
    speeds: Speeds, me: Record, gait: Gait, ahead: CrowdAhead, walls: Array
) -> None:
    """Start `speeds` from what the density and the walls allow in each direction."""
    for way in range(len(speeds.cos)):
        density = greater(ahead.density + _TILT * ahead.tilt * speeds.sin[way], 0.0)
        speeds.free[way] = gait.speed * _speed_share(density / gait.half_speed_density)
    for wall in walls:
        towards, most = -wall.normal * unit(me.wanted).conjugate(), -wall.least / gait.time_gap
        for way in range(1, len(speeds.cos)):  # its route is clear of walls already
            facing = towards.real * speeds.cos[way] + towards.imag * speeds.sin[way]
            if facing > 0.0:
                speeds.free[way] = lesser(speeds.free[way], greater(most, 0.0) / facing)
    for way in range(len(speeds.cos)):
        speeds.now[way] = speeds.mean[way] = speeds.free[way]


@inline
def _speed_share(ratio: float) -> float:
    """The share of its speed at `ratio` times the half-speed density. Never 0, so nothing locks."""
    return 1.0 / (1.0 + ratio * ratio * ratio * math.sqrt(ratio))


@inline
def slow_for_others(
    scene: MovementScene, me: Record, gait: Gait, rows: Array, speeds: Speeds
) -> None:
    """Lower `speeds` for those in `rows` who are in the way. Of two who merge, the first is not."""
    to_frame, fastest = unit(me.wanted).conjugate(), 0.0
    to_go = length(scene.travel.orders[me.row].goal - me.at) if me.has_move else math.inf
    for way in range(len(speeds.cos)):
        fastest = greater(fastest, speeds.free[way])
    for row in rows:
        other = scene.movers[row]
        at, span = (other.at - me.at) * to_frame, me.radius + other.radius
        oncoming = oncoming_share(agreement_of(scene, me, other))
        is_near = oncoming > 0.0 or square(at) < (gait.depth * span + fastest * _HORIZON) ** 2
        may_hinder = is_near and at.real - span < to_go and lead_over(me, other) <= 0.0
        if may_hinder and not rests_at_my_goal(scene, me, other):
            _slow_for(speeds, gait, at, other.velocity * to_frame, span, oncoming)


@inline
def _slow_for(
    speeds: Speeds, gait: Gait, at: complex, velocity: complex, span: float, oncoming: float
) -> None:
    """Lower `speeds` for one other: by where it is now, and by where it will be when they meet."""
    depth, per_width, per_time = gait.depth * span, 1.0 / (_SLIP_PAST * span), 1.0 / gait.time_gap
    for way in range(len(speeds.cos)):
        turn = complex(speeds.cos[way], -speeds.sin[way])
        place, drift = at * turn, velocity * turn
        gap = _gap(place.real, place.imag * per_width, depth)
        speeds.now[way] = lesser(
            speeds.now[way], greater(gap * per_time, _SQUEEZING_SPEED * oncoming)
        )
        closing = speeds.free[way] - drift.real
        until = lesser(place.real / greater(closing, _LEAST_CLOSING), _LONGEST_GUESS)
        gap = _gap(place.real, (place.imag + drift.imag * until) * per_width, depth)
        speeds.mean[way] = lesser(speeds.mean[way], drift.real + gap * (1.0 / _HORIZON))


@inline
def _gap(ahead: float, aside: float, depth: float) -> float:
    """The metres to the ellipse round another, who is `aside` by so many of its half-widths."""
    overlap = 1.0 - aside * aside
    gap = greater(ahead - depth * math.sqrt(greater(overlap, 0.0)), 0.0)
    return gap if (ahead > 0.0) & (overlap > 0.0) else math.inf


@inline
def best_velocity(speeds: Speeds) -> complex:
    """The velocity in the direction that should make the most headway."""
    best, most = 0, -math.inf
    for way in range(len(speeds.cos)):
        headway = lesser(speeds.now[way], speeds.mean[way]) * speeds.cos[way]
        if headway > most:
            best, most = way, headway
    return complex(speeds.cos[best], speeds.sin[best]) * float(speeds.now[best])
