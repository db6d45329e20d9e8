"""Lanes: where a crowd meets one coming the other way, both bear right.

An agent in a crowd sees only its nearest neighbours. So word of oncoming traffic is passed back
from one to the next, and those behind move over before they get there.
"""

import math

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.scene import Scene, is_in_reach, walls_of
from footfall.systems.spatial.vectors import cross, dot, length, unit
from footfall.systems.spatial.walls import sweep_is_clear

# A crowd is this many neighbours within so many radii. In less, avoidance does better alone.
_CROWD, _CROWD_RADII = 5, 4.5
_ALIGNED = 0.5  # cosine of the angle within which two courses are the same, or opposite
_STREAMING = 0.8  # mean squared cosine with its neighbours' courses; any which way gives 0.5
_WORD_CARRIES = 50.0  # radii
_URGE_LASTS = 3.0  # s
_HARDEST_TURN = 0.7  # sine of the angle by which it bears right
_ROOM_NEEDED = 3.0  # radii along the new way
_SLIM = 0.9  # of a radius, so that a wall that it walks beside does not count


@inline
def watch_for_oncoming(scene: Scene, row: int, gaps: Array, steering: Record) -> None:
    me, count = scene.movers[row], scene.plans[row].count
    steering.keep_right = max(steering.keep_right - scene.period * scene.dt / _URGE_LASTS, 0.0)
    if not me.is_passing:
        steering.keep_right = 0.0  # those who gather at one place would circle it for good
    elif (
        count >= _CROWD
        and gaps[_CROWD - 1] < _CROWD_RADII * me.radius
        and _is_in_a_stream(scene, row)
    ):
        for rank in range(count):
            other = scene.movers[scene.neighbours[row, rank]]
            if other.is_passing and steering.keep_right < 1.0:
                steering.keep_right = max(steering.keep_right, _urge_from(scene, me, other))


@inline
def _is_in_a_stream(scene: Scene, row: int) -> bool:
    """Where people cross in all directions, as on a square, there are no lanes to form."""
    course, count, total = scene.movers[row].course, scene.plans[row].count, 0.0
    for rank in range(count):
        total += dot(course, scene.movers[scene.neighbours[row, rank]].course) ** 2
    return bool(total > _STREAMING * count)


@inline
def _urge_from(scene: Scene, me: Record, other: Record) -> float:
    offset, alignment = other.at - me.at, dot(me.course, other.course)
    if dot(offset, me.course) < 0.0:
        return 0.0
    if alignment > _ALIGNED:
        return float(other.keep_right - length(offset) / (_WORD_CARRIES * me.radius))
    is_clear_on_my_left = cross(me.course, offset) >= me.radius + other.radius
    is_oncoming = alignment < -_ALIGNED and not is_clear_on_my_left
    return 1.0 if is_oncoming and is_in_reach(scene, me, other) else 0.0


@kernel
def bearing_right(scene: Scene, me: Record, keep_right: float) -> complex:
    """The wanted velocity, turned; but not into a wall, or it would miss a doorway."""
    aside = _HARDEST_TURN * keep_right
    turned: complex = me.wanted * complex(math.sqrt(1.0 - aside * aside), -aside)
    ahead = me.at + unit(turned) * (_ROOM_NEEDED * me.radius)
    return (
        turned
        if sweep_is_clear(walls_of(scene, me), me.at, ahead, _SLIM * me.radius)
        else me.wanted
    )
