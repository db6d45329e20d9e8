"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour rules out a half-plane of velocities. Unlike the paper, a pair that is heading for
a collision always sidesteps rather than brakes, and keeps to the right when it is a close call:
braking is what leaves symmetric agents facing each other for good.
"""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.group_arrival import holds_my_goal
from footfall.systems.movement.scene import Scene, outweighs
from footfall.systems.movement.wall_sliding import solid_limits
from footfall.systems.spatial.halfplanes import add_limit, nearest_allowed
from footfall.systems.spatial.vectors import cross, dot, length, square, unit

HORIZON = 1.0  # s ahead that agents avoid each other
_WALL_HORIZON = 0.15  # s; routes hug corners, so walls only stop a sidestep at the last moment
_BERTH = 0.02  # m that agents try to leave between them
_KEEP_RIGHT = 0.15  # of their joint radius, by which passing on the left has to be the better way


@inline
def avoid(scene: Scene, row: int, wanted: complex, limits: Array) -> complex:
    """The velocity nearest the wanted one that runs into nobody for a while."""
    me = scene.movers[row]
    horizon, target = HORIZON, NOBODY
    if me.has_move:
        order = scene.travel.orders[me.row]
        # What lies beyond the goal is not in the way.
        horizon, target = min(HORIZON, length(order.goal - me.at) / me.speed), order.target
    horizon = max(horizon, scene.dt)
    count, is_free = 0, True
    for rank in range(scene.plans[row].count):
        other = scene.movers[scene.neighbours[row, rank]]
        # Even one that leaves the steering to others goes round those that it could never shift.
        is_heeded = me.avoids or (not other.is_walking and outweighs(other, me))
        if is_heeded and other.row != target and not holds_my_goal(scene, me, other):
            normal, least = _half_plane(me, other, horizon)
            limits[count].normal, limits[count].least = normal, least
            is_free &= dot(normal, wanted) >= least
            count += 1
    return wanted if is_free else _steer_round(scene, me, wanted, limits, count)


@kernel
def _steer_round(
    scene: Scene, me: Record, wanted: complex, limits: Array, agent_count: int
) -> complex:
    """Walls go first in the list, since they are what must hold when not everything can."""
    solids, horizon = limits[agent_count:], max(_WALL_HORIZON, scene.dt)
    is_shoving = scene.travel.progress[me.row].shoving
    count = 0 if is_shoving else solid_limits(scene, me, me.speed * horizon, solids)
    for index in range(count):
        solids[index].least = min(solids[index].least, 0.0) / horizon
    for index in range(agent_count):
        count = add_limit(solids, count, limits[index].normal, limits[index].least)
    return nearest_allowed(solids, count, wanted, me.speed)[0]


@inline
def _half_plane(me: Record, other: Record, horizon: float) -> tuple[complex, float]:
    offset, closing = other.at - me.at, me.velocity - other.velocity
    span = me.radius + other.radius + _BERTH
    share = 0.5 if other.is_walking and other.avoids else 1.0
    if square(offset) <= span * span:
        normal, edge = -unit(offset), 0.0
    else:
        # The velocity obstacle is a cone with a round nose, which `nose` is measured from.
        nose = closing - offset * (1.0 / horizon)
        ahead = dot(nose, offset)
        is_at_nose = ahead < 0.0 and ahead * ahead > span * span * square(nose)
        if is_at_nose and not _will_meet(offset, me.wanted - other.wanted, span, horizon):
            normal = unit(nose)
            edge = (dot(normal, offset) + span) / horizon
        else:
            normal, edge = _cone_side(offset, closing + (me.wanted - other.wanted) * 0.5, span), 0.0
    return normal, dot(normal, me.velocity) + share * (edge - dot(normal, closing))


@inline
def _will_meet(offset: complex, closing: complex, span: float, horizon: float) -> bool:
    approach = dot(offset, closing)
    if approach <= 0.0:
        return False
    return square(offset - closing * min(approach / square(closing), horizon)) < span * span


@inline
def _cone_side(offset: complex, closing: complex, span: float) -> complex:
    """The outward normal of the side of the cone on which to pass."""
    extent = square(offset)
    side = 1.0 if cross(offset, closing) > _KEEP_RIGHT * span * length(closing) else -1.0
    return offset * complex(-span / extent, side * math.sqrt(extent - span * span) / extent)
