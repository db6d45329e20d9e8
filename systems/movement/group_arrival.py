"""How a group comes to rest round a goal that they cannot all stand on."""

from typing import NamedTuple

from footfall.components.records import NOBODY, Flags, Record, SmallInts
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.scene import MovementScene, layer_of, no_wall_between
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import dot, length, square

_FULL = 0.55  # share of the ground nearer the goal that resting bodies cover; the most is 0.91
_LONGEST_NUDGE = 1.5  # s
_THRESHOLD, _LONGEST_NUDGE_IN = 4.0, 5.0  # radii from a shape, where it nudges for so many s
_CLUSTER_GAP, _LEAST_CLUSTER_GAP = 0.75, 0.2  # between the rims of two in one huddle: radii; m


class Trail(NamedTuple):
    """Scratch space for going through a huddle, with room for every mover."""

    order: SmallInts  # of the movers that have been found
    is_found: Flags  # by mover; all False between uses


@inline
def rests_at_my_goal(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `other` has come to rest at the place that `me` is going to."""
    if other.is_walking or not me.has_move:
        return False
    mine, theirs = scene.travel.orders[me.row], scene.travel.orders[other.row]
    if mine.target == other.row:
        return False
    room = (me.radius + other.radius) ** 2
    if other.speed == 0.0 and square(other.at - mine.goal) < room:
        return True
    if not other.is_settled or mine.target_entity != theirs.target_entity:
        return False
    if mine.place != NOBODY:
        return bool(mine.place == theirs.place)
    return bool(mine.target != NOBODY or square(theirs.goal - mine.goal) < room)


@inline
def must_move_inward(scene: MovementScene, me: Record, other: Record) -> bool:
    """Those inside a shape move further in to let the rest follow, rather than be squeezed out."""
    order = scene.travel.orders[me.row]
    if not (me.is_settled and order.to_shape):
        return False
    if not other.is_settled:
        return rests_at_my_goal(scene, other, me)
    is_outside_me = dot(other.at - me.at, order.goal - me.at) < 0.0
    is_pressed = (is_outside_me and other.moves_inward) or scene.travel.progress[
        me.row
    ].is_displaced
    return bool(is_pressed and scene.travel.orders[other.row].place == order.place)


@kernel
def may_settle(scene: MovementScene, index: int, trail: Trail) -> bool:
    """For one that is up against another who has settled at its goal."""
    me = scene.movers[index]
    order, progress = scene.travel.orders[me.row], scene.travel.progress[me.row]
    is_at_threshold = order.to_shape and progress.remaining < _THRESHOLD * me.radius
    longest = _LONGEST_NUDGE_IN if is_at_threshold else _LONGEST_NUDGE
    has_tried = progress.settle_time >= longest or (
        progress.settle_time > 0.0 and _is_goal_full(scene, me)
    )
    return bool(has_tried and _cluster_reaches_goal(scene, index, trail))


@kernel
def _cluster_reaches_goal(scene: MovementScene, index: int, trail: Trail) -> bool:
    """Passers-by break pieces off a huddle, and to stand by one of those is not to arrive."""
    me = scene.movers[index]
    trail.order[0], trail.is_found[index] = index, True
    done, found, reaches = 0, 1, False
    while done < found and not reaches:
        member = scene.movers[trail.order[done]]
        reaches, done = _is_at_my_goal(scene, me, member), done + 1
        found = _queue_resting_neighbours(scene, me, member, trail, done, found)
    for place in range(found):
        trail.is_found[trail.order[place]] = False
    return reaches


@kernel
def _queue_resting_neighbours(
    scene: MovementScene, me: Record, member: Record, trail: Trail, done: int, found: int
) -> int:
    """Add them to the trail, with the one nearest to the goal next. Returns its new length."""
    crowd, order, goal = scene.crowd, trail.order, scene.travel.routes[me.row].end_point
    span, layer = member.radius + _cluster_gap(me), layer_of(scene, me)
    for row in range(*rows_around(crowd, member.at, span + crowd.largest)):
        for index in range(*members_around(crowd, row, member.at, span + crowd.largest)):
            other = scene.movers[crowd.members[index].row]
            if trail.is_found[other.row] or (other.is_walking and not other.is_returning):
                continue
            is_beside = (
                crowd.members[index].layer == layer
                and square(other.at - member.at) <= (span + other.radius) ** 2
            )
            if is_beside and no_wall_between(scene, member, other):
                order[found], trail.is_found[other.row] = other.row, True
                if square(other.at - goal) < square(scene.movers[order[done]].at - goal):
                    order[found], order[done] = order[done], other.row
                found += 1
    return found


@kernel
def _is_at_my_goal(scene: MovementScene, me: Record, other: Record) -> bool:
    order, end_point = scene.travel.orders[me.row], scene.travel.routes[me.row].end_point
    theirs = scene.travel.progress[other.row]
    reach = other.radius + _cluster_gap(me) + order.within
    if order.target != NOBODY:  # who may have walked on since the others got to it
        reach += scene.bodies.body[order.target].radius
    elif theirs.got_there and not theirs.is_displaced and rests_at_my_goal(scene, me, other):
        return True
    return bool(square(other.at - end_point) <= reach * reach)


@inline
def _cluster_gap(me: Record) -> float:
    return float(max(_CLUSTER_GAP * me.radius, _LEAST_CLUSTER_GAP))


@kernel
def _is_goal_full(scene: MovementScene, me: Record) -> bool:
    """Whether the ground nearer its goal is taken. Until it is, a latecomer squeezes in, which
    keeps the group round rather than a tail."""
    crowd, order = scene.crowd, scene.travel.orders[me.row]
    if order.to_shape:
        return False  # anywhere inside will do, so there is no spot to be near
    distance, covered = length(order.goal - me.at), 0.0
    for row in range(*rows_around(crowd, order.goal, distance)):
        for index in range(*members_around(crowd, row, order.goal, distance)):
            other = scene.movers[crowd.members[index].row]
            is_resting = not other.is_walking and crowd.members[index].layer == layer_of(scene, me)
            if is_resting and square(other.at - order.goal) < distance * distance:
                covered += other.radius**2
    return bool(covered >= _FULL * (distance - me.radius) ** 2)
