"""How a group comes to rest round a goal that they cannot all stand on."""

from footfall.components.records import NOBODY, Record
from footfall.systems.agents import is_ranged
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene, Scratch, has_infinite_mass
from footfall.systems.movement.neighbours import are_enemies, no_wall_between
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import cross, dot, length, square, unit

_FULL = 0.55  # share of the ground nearer the goal that resting bodies cover; the most is 0.91
_LONGEST_NUDGE = 1.5  # s
_THRESHOLD, _LONGEST_NUDGE_IN = 4.0, 5.0  # radii from a shape, where it nudges for so many s
_ALONG = 1.0  # m that it moves along a range for each one that it moves in
_CLUSTER_GAP, _LEAST_CLUSTER_GAP = 0.75, 0.2  # between the rims of two in one cluster: radii; m


@inline
def rests_at_my_goal(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `other` has come to rest at the place that `me` is going to."""
    if other.is_walking or not me.has_move:
        return False
    mine, theirs = scene.travel.orders[me.row], scene.travel.orders[other.row]
    if mine.target == other.row or mine.claims_spot:
        return False
    room = (me.radius + other.radius) ** 2
    stays = other.speed == 0.0 or are_enemies(scene, me.row, other.row)
    if stays and square(other.at - mine.goal) < room:
        return True
    if not other.is_settled or mine.target_entity != theirs.target_entity:
        return False
    if mine.place != NOBODY:
        return bool(mine.place == theirs.place)
    return bool(mine.target != NOBODY or square(theirs.goal - mine.goal) < room)


@inline
def must_move_inward(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `me`, at rest in a shape or in range, must move further in to let `other` in."""
    order, progress = scene.travel.orders[me.row], scene.travel.progress[me.row]
    if not (me.is_settled and _has_area(order)) or are_enemies(scene, me.row, other.row):
        return False
    if not other.is_settled:
        return rests_at_my_goal(scene, other, me)
    is_outside_me = dot(other.at - me.at, order.goal - me.at) < 0.0
    is_pressed = (is_outside_me and other.moves_inward) or progress.is_displaced
    return bool(is_pressed and scene.travel.orders[other.row].place == order.place)


@kernel
def inward_heading(scene: MovementScene, me: Record, other: Record) -> complex:
    """The way that `me` moves in for `other`; in a range, which may be thin, along it too."""
    order = scene.travel.orders[me.row]
    inward = unit(order.goal - me.at)
    if not is_ranged(order) or scene.travel.progress[me.row].is_displaced:
        return inward
    side = 1.0 if cross(inward, me.at - other.at) >= 0.0 else -1.0
    return unit(inward * complex(1.0, side * _ALONG))


@inline
def _has_area(order: Record) -> bool:
    """Whether there is ground anywhere on which a move counts as done: a shape, or a range."""
    return bool(order.to_shape or (order.within > 0.0 and order.target == NOBODY))


@kernel
def may_settle(scene: MovementScene, me: Record, scratch: Scratch) -> bool:
    """Whether one that is up against others who rest at its goal may count as having arrived."""
    order, progress = scene.travel.orders[me.row], scene.travel.progress[me.row]
    is_at_threshold = (
        _has_area(order) and progress.remaining - order.within < _THRESHOLD * me.radius
    )
    is_at_threshold |= is_ranged(order)  # to stop outside is to fail, so it tries for longer
    longest, tried = _LONGEST_NUDGE_IN if is_at_threshold else _LONGEST_NUDGE, progress.settle_time
    has_tried = tried >= longest or (
        tried > 0.0 and not is_at_threshold and _is_goal_full(scene, me)
    )
    return bool(has_tried and _cluster_reaches_goal(scene, me, scratch))


@kernel
def _cluster_reaches_goal(scene: MovementScene, me: Record, scratch: Scratch) -> bool:
    """Whether resting agents join `me` to its goal. Passers-by break pieces off a cluster."""
    scratch.queue[0], scratch.is_queued[me.row] = me.row, True
    done, found, reaches = 0, 1, False
    while done < found and not reaches:
        reaches, done = _is_at_my_goal(scene, me, scene.movers[scratch.queue[done]]), done + 1
        found = _grow_queue(scene, me, scratch, done, found)
    for row in scratch.queue[:found]:
        scratch.is_queued[row] = False
    return reaches


@kernel
def _grow_queue(scene: MovementScene, me: Record, scratch: Scratch, done: int, found: int) -> int:
    """Queue those resting by the last one done, the nearest the goal next. Returns the length."""
    crowd, queue, goal = scene.crowd, scratch.queue, scene.travel.routes[me.row].end_point
    member, layer = scene.movers[queue[done - 1]], scene.bodies.body[me.row].layer
    span = member.radius + _cluster_gap(scene, me, member)
    for strip in range(*rows_around(crowd, member.at, span + crowd.largest)):
        for index in range(*members_around(crowd, strip, member.at, span + crowd.largest)):
            other = scene.movers[crowd.members[index].row]
            if scratch.is_queued[other.row] or (other.is_walking and not other.is_returning):
                continue
            is_near = square(other.at - member.at) <= (span + other.radius) ** 2
            is_near &= crowd.members[index].layer == layer
            if is_near and no_wall_between(scene, member, other):
                queue[found], scratch.is_queued[other.row] = other.row, True
                if square(other.at - goal) < square(scene.movers[queue[done]].at - goal):
                    queue[found], queue[done] = queue[done], other.row
                found += 1
    return found


@kernel
def _is_at_my_goal(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `other` stands at the goal of `me` itself, rather than in the cluster round it."""
    order, end_point = scene.travel.orders[me.row], scene.travel.routes[me.row].end_point
    theirs = scene.travel.progress[other.row]
    reach = other.radius + _cluster_gap(scene, me, other) + order.within
    if order.target != NOBODY:  # who may have walked on since the others got to it
        reach += scene.bodies.body[order.target].radius
    elif theirs.got_there and not theirs.is_displaced and rests_at_my_goal(scene, me, other):
        return True
    return bool(square(other.at - end_point) <= reach * reach)


@inline
def _cluster_gap(scene: MovementScene, me: Record, member: Record) -> float:
    """The widest gap from the rim of a cluster's member to that of the next."""
    radii = 2.0 if has_infinite_mass(scene, member) else _CLUSTER_GAP  # it cannot be squeezed past
    return float(max(radii * me.radius, _LEAST_CLUSTER_GAP))


@kernel
def _is_goal_full(scene: MovementScene, me: Record) -> bool:
    """Whether the ground nearer its goal is taken. Until then it squeezes in, or a tail forms."""
    crowd, order = scene.crowd, scene.travel.orders[me.row]
    if order.to_shape:
        return False  # anywhere inside will do, so there is no spot to be near
    distance, layer, covered = length(order.goal - me.at), scene.bodies.body[me.row].layer, 0.0
    for strip in range(*rows_around(crowd, order.goal, distance)):
        for index in range(*members_around(crowd, strip, order.goal, distance)):
            other = scene.movers[crowd.members[index].row]
            is_resting = not other.is_walking and crowd.members[index].layer == layer
            if is_resting and square(other.at - order.goal) < distance * distance:
                covered += other.radius**2
    return bool(covered >= _FULL * (distance - me.radius) ** 2)
