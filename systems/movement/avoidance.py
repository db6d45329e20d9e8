"""Steering round others, by ORCA (van den Berg, Guy, Lin and Manocha, 2011) and by lanes.

Each neighbour rules out a half-plane of velocities. Unlike the paper, a pair that is heading for
a collision always sidesteps rather than brakes, and keeps to the right when it is a close call:
braking is what leaves symmetric agents facing each other for good.

Where a crowd meets one coming the other way, both bear right. An agent sees only its nearest
neighbours, so the warning is passed back, and those behind move over before they get there.
"""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene, scan_period, walls_of
from footfall.systems.movement.enemies import meets_hostile_crowd
from footfall.systems.movement.group_arrival import rests_at_my_goal
from footfall.systems.movement.neighbours import HORIZON, are_enemies, no_wall_between, outweighs
from footfall.systems.movement.walls_and_crates import wall_and_crate_limits
from footfall.systems.spatial.halfplanes import add_limit, nearest_allowed
from footfall.systems.spatial.vectors import cross, dot, length, square, unit
from footfall.systems.spatial.walls import sweep_is_clear

_WALL_HORIZON = 0.15  # s; routes hug corners, so walls only stop a sidestep at the last moment
_PERSONAL_GAP = 0.02  # m that agents try to leave between them
_KEEP_RIGHT = 0.15  # of their joint radius, by which passing on the left has to be the better way
# A crowd is this many neighbours within so many radii. In less, avoidance does better alone.
_CROWD, _CROWD_RADII = 5, 4.5
_ALIGNED = 0.5  # cosine of the angle within which two courses are the same, or opposite
_STREAMING = 0.8  # mean squared cosine with its neighbours' courses; any which way gives 0.5
_WARNING_RANGE = 50.0  # radii
_KEEP_RIGHT_FOR = 3.0  # s
_HARDEST_TURN = 0.7  # sine of the angle by which it bears right
_ROOM_NEEDED = 3.0  # radii along the new way
_SLIM = 0.9  # of a radius, so that a wall that it walks beside does not count


@inline
def avoid(scene: MovementScene, row: int, wanted: complex, limits: Array) -> complex:
    """The velocity nearest the wanted one that runs into nobody for a while."""
    me, horizon, target = scene.movers[row], HORIZON, NOBODY
    if me.has_move:
        order = scene.travel.orders[row]
        # What lies beyond the goal is not in the way.
        horizon, target = min(HORIZON, length(order.goal - me.at) / me.speed), order.target
    horizon = max(horizon, scene.dt)
    count, is_free = 0, True
    closes_ranks = len(scene.hostile) > 0 and meets_hostile_crowd(scene, me)
    for rank in range(scene.plans[row].count):
        other = scene.movers[scene.neighbours[row, rank]]
        # Even one that leaves the steering to others goes round those that it could never shift.
        is_avoided = me.avoids or (not other.is_walking and outweighs(other, me))
        if closes_ranks and other.is_walking:
            is_avoided &= not are_enemies(scene, row, other.row)
        if is_avoided and other.row != target and not rests_at_my_goal(scene, me, other):
            normal, least = _orca_half_plane(me, other, horizon)
            limits[count].normal, limits[count].least = normal, least
            is_free &= dot(normal, wanted) >= least
            count += 1
    return wanted if is_free else _nearest_free(scene, me, wanted, limits, count)


@kernel
def _nearest_free(
    scene: MovementScene, me: Record, wanted: complex, limits: Array, agents: int
) -> complex:
    """The velocity nearest `wanted` within the agents' limits and, before those, the walls'."""
    solids, horizon = limits[agents:], max(_WALL_HORIZON, scene.dt)
    is_shoving = scene.travel.progress[me.row].shoving
    count = 0 if is_shoving else wall_and_crate_limits(scene, me, me.speed * horizon, solids)
    for index in range(count):
        solids[index].least = min(solids[index].least, 0.0) / horizon
    for index in range(agents):
        count = add_limit(solids, count, limits[index].normal, limits[index].least)
    return nearest_allowed(solids, count, wanted, me.speed)[0]


@inline
def _orca_half_plane(me: Record, other: Record, horizon: float) -> tuple[complex, float]:
    """The `normal` and `least` of the velocities that keep `me` clear of `other`."""
    offset, closing = other.at - me.at, me.velocity - other.velocity
    span = me.radius + other.radius + _PERSONAL_GAP
    share = 0.5 if other.is_walking and other.avoids else 1.0
    if square(offset) <= span * span:
        normal, edge = -unit(offset), 0.0
    else:
        # The velocity obstacle is a cone with a round nose, which `nose` is measured from.
        nose = closing - offset * (1.0 / horizon)
        ahead = dot(nose, offset)
        is_at_nose = ahead < 0.0 and ahead * ahead > span * span * square(nose)
        if is_at_nose and not _will_collide(offset, me.wanted - other.wanted, span, horizon):
            normal = unit(nose)
            edge = (dot(normal, offset) + span) / horizon
        else:
            # The outward normal of the side of the cone on which to pass.
            way, extent, edge = closing + (me.wanted - other.wanted) * 0.5, square(offset), 0.0
            side = 1.0 if cross(offset, way) > _KEEP_RIGHT * span * length(way) else -1.0
            leg = math.sqrt(extent - span * span)
            normal = offset * complex(-span / extent, side * leg / extent)
    return normal, dot(normal, me.velocity) + share * (edge - dot(normal, closing))


@inline
def _will_collide(offset: complex, closing: complex, span: float, horizon: float) -> bool:
    approach = dot(offset, closing)
    if approach <= 0.0:
        return False
    return square(offset - closing * min(approach / square(closing), horizon)) < span * span


@inline
def update_keep_right(scene: MovementScene, row: int, gaps: Array) -> None:
    """Let `keep_right` fade, and renew it in a dense stream that meets oncoming traffic."""
    me, steering, count = scene.movers[row], scene.steering[row], scene.plans[row].count
    faded = max(steering.keep_right - scan_period(scene, me) * scene.dt / _KEEP_RIGHT_FOR, 0.0)
    # Those who gather at one place would circle it for good.
    steering.keep_right = faded if me.is_passing else 0.0
    is_dense = count >= _CROWD and gaps[_CROWD - 1] < _CROWD_RADII * me.radius
    alignment = 0.0
    for rank in range(count if me.is_passing and is_dense else 0):
        alignment += dot(me.course, scene.movers[scene.neighbours[row, rank]].course) ** 2
    if alignment > _STREAMING * count:  # where neighbours cross its line, no lanes can form
        for rank in range(count):
            other = scene.movers[scene.neighbours[row, rank]]
            if other.is_passing and steering.keep_right < 1.0:
                steering.keep_right = max(steering.keep_right, _keep_right_for(scene, me, other))


@inline
def _keep_right_for(scene: MovementScene, me: Record, other: Record) -> float:
    """How hard `other` makes `me` bear right: by coming at it, or by passing a warning back."""
    offset, alignment = other.at - me.at, dot(me.course, other.course)
    if dot(offset, me.course) < 0.0 or are_enemies(scene, me.row, other.row):
        return 0.0
    if alignment > _ALIGNED:
        return float(other.keep_right - length(offset) / (_WARNING_RANGE * me.radius))
    is_clear_on_my_left = cross(me.course, offset) >= me.radius + other.radius
    is_oncoming = alignment < -_ALIGNED and not is_clear_on_my_left
    return 1.0 if is_oncoming and no_wall_between(scene, me, other) else 0.0


@kernel
def bearing_right(scene: MovementScene, me: Record, keep_right: float) -> complex:
    """The wanted velocity, turned; but not into a wall, or it would miss a doorway."""
    aside = _HARDEST_TURN * keep_right
    turned: complex = me.wanted * complex(math.sqrt(1.0 - aside * aside), -aside)
    ahead = me.at + unit(turned) * (_ROOM_NEEDED * me.radius)
    has_room = sweep_is_clear(walls_of(scene, me), me.at, ahead, _SLIM * me.radius)
    return turned if has_room else me.wanted
