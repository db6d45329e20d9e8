"""What a pedestrian sees ahead: who is there, and how dense they are.

It is all in the walker's own frame, in which x is the way that it wants to go and y is to its left.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Record, record
from footfall.systems.jit.compiled import inline
from footfall.systems.movement.group_arrival import holds_my_goal
from footfall.systems.movement.scene import Scene, is_in_reach, lead_over
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import dot, length, square, unit

PASSER = record(at=POINT, velocity=POINT, span=np.float64)
_MOST_PASSERS = 64
_OVERHANG = 0.15  # m past a wall that counts as ground, since arms and shoulders use it
_WALL_SLACK = 1e-5  # m
_ALONGSIDE = 0.7  # cosine of the angle between a wall's normal and the walker's side


class Outlook(NamedTuple):
    """One thread's working space."""

    passers: Annotated[Array, PASSER]
    walls: Annotated[Array, LIMIT]


class Sight(NamedTuple):
    passers: int  # how many may be in its way
    density: float  # people a square metre
    tilt: float  # how much denser it is to the left than to the right


def new_outlook() -> Outlook:
    return Outlook(np.zeros(_MOST_PASSERS, PASSER), new_limits())


@inline
def look_ahead(scene: Scene, me: Record, depth: float, walls: Array, passers: Array) -> Sight:
    """Over a square `depth` metres a side. `walls` are the limits of those within that."""
    crowd, way, half = scene.crowd, unit(me.wanted), 0.5 * depth
    middle, reach = me.at + way * half, half + me.radius + crowd.largest
    layer, count, left, right = scene.bodies.body[me.row].layer, 0, 0.0, 0.0
    for row in range(*rows_around(crowd, middle, reach)):
        for index in range(*members_around(crowd, row, middle, reach)):
            member = crowd.members[index]
            other = scene.movers[member.row]
            at = (member.at - me.at) * way.conjugate()
            is_near = at.real > -me.radius and square(member.at - middle) <= reach * reach
            if not (is_near and member.layer == layer and _is_noticed(scene, me, other, walls)):
                continue
            weight = _weight_at(at, half)
            left, right = left + weight * (at.imag > 0.0), right + weight * (at.imag <= 0.0)
            if count < _MOST_PASSERS and _may_be_in_the_way(scene, me, other, at):
                passer, count = passers[count], count + 1
                passer.at, passer.velocity = at, other.velocity * way.conjugate()
                passer.span = me.radius + other.radius
    open_left = _open_share(walls, me.radius, way * 1j, half)
    open_right = _open_share(walls, me.radius, way * -1j, half)
    density = (left + right) / (open_left + open_right)
    return Sight(count, density, left - right + density * (open_right - open_left))


@inline
def _is_noticed(scene: Scene, me: Record, other: Record, walls: Array) -> bool:
    if other.row == me.row or other.row == me.target:
        return False
    for wall in walls:
        if dot(wall.normal, other.at - me.at) <= wall.least - me.radius + _WALL_SLACK:
            return is_in_reach(scene, me, other)  # only then can that wall be between them
    return True


@inline
def _may_be_in_the_way(scene: Scene, me: Record, other: Record, at: complex) -> bool:
    """Of two who merge, only the one behind waits, so they never both do."""
    to_go = length(scene.travel.orders[me.row].goal - me.at) if me.has_move else math.inf
    is_beyond_the_goal = at.real - other.radius >= to_go + me.radius
    return not (is_beyond_the_goal or lead_over(me, other) > 0.0 or holds_my_goal(scene, me, other))


@inline
def _weight_at(at: complex, half: float) -> float:
    """A dome over the square, which sums to 1 over each side of it."""
    x, y = at.real / half - 1.0, at.imag / half
    return max(1.0 - x * x, 0.0) * max(1.0 - y * y, 0.0) * 9.0 / (8.0 * half * half)


@inline
def _open_share(walls: Array, radius: float, side: complex, half: float) -> float:
    """How much of one side of that dome is not cut off by a wall."""
    room = half
    for wall in walls:
        facing = -dot(wall.normal, side)
        if facing > _ALONGSIDE:
            room = min(room, (radius - wall.least) / facing + _OVERHANG)
    share = room / half
    return 1.5 * share - 0.5 * share * share * share
