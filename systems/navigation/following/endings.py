"""How a move ends: giving up when it gets nowhere, or arriving and then keeping the place."""

import math

from footfall.components.records import NOBODY, Record
from footfall.components.travel import Reason, Status
from footfall.systems.agents import BodyRow, MoveRow, is_ranged
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.following.enemies import look_for_way_round
from footfall.systems.navigation.orders import WalkArgs, begin_return, end, has_route, request_route
from footfall.systems.navigation.regions import Regions, nearest_in, nearest_interior
from footfall.systems.spatial.vectors import dot, length

_PROGRESS = 0.2  # m nearer than ever before; for a slow agent, what it covers in _PROGRESS_TIME
_PROGRESS_TIME = 0.25  # s
_LONGEST_TICK = 0.25  # s that one tick counts for, since it may be spent on one short leg
_NEGLIGIBLE = 0.02  # s of blocked time, within which one that walks at speed is not examined
_REPLAN_AFTER = 1.5  # s of blocked time, and again each time that much more has built up
_GIVE_UP_AFTER = 10.0  # s of blocked time
# How much of its time counts as blocked while it is among agents at rest, while it is among walkers
# or making up lost ground, and while someone in the same jam is getting somewhere.
_SQUEEZING_SHARE, _QUEUING_SHARE, _FLOWING_SHARE = 0.2, 0.05, 0.004
_JAMMED_FOR = 4.0  # times its limit without progress, which takes mostly those shares
_FULL_TURN = 360.0  # degrees
_MOST_GROUP_IDLE = 10.0  # s
_YIELD_AFTER = 4.0  # s of pressing in vain, after which it gives up its right of way
_JOSTLED_FOR = 2.0  # s, after which it makes do with being near the end of its route ...
_SLACKENING = 0.05  # ... by so many m for each s without progress, up to its radius ...
_MOST_SLACK = 0.25  # ... or so many m

_OWN_SPOT_SLACK = 0.5  # radii off a spot of its own at which it goes back ...
_MOST_OWN_SPOT_SLACK = 0.15  # m
_CROWD_SLACK = 6.0  # ... and radii further out than it came to rest among others
_CALM = 0.3  # s with no walker near before it goes back, and as much again for each failed try
_LONGEST_CALM = 3.0  # s
_CORNERED_AFTER = 5.0  # s of failing to make way
_STANDSTILL = 0.05  # of its speed
_MOST_TRIES = 30  # in a row; two places may be impossible to hold at once
_FORGET_TRIES_AFTER = 10.0  # s in place


@inline
def track_progress(walk: WalkArgs, body: BodyRow, move: MoveRow, steering: Record) -> None:
    """Note whether a walker has got nearer than ever, and if not, count the delay."""
    progress, tick, dt = move.progress, walk.tick, walk.dt
    if progress.remaining < progress.least_remaining - min(_PROGRESS, body.speed * _PROGRESS_TIME):
        # Beside an obstacle, each new route may begin with a corner that it leaves out at once.
        is_held = len(walk.world.obstacles.table) > 0 and progress.least_remaining < math.inf
        is_held &= length(body.velocity) < _STANDSTILL * body.speed and steering.crowded
        progress.least_remaining = progress.remaining
        if not is_held:
            progress.advanced = tick
            progress.stalled = progress.blocked_time = progress.settle_time = 0.0
            progress.stopped_time = 0.0
            move.route.is_held_off &= steering.by_enemy
    elif progress.blocked_time < _NEGLIGIBLE and _is_regaining_ground(body, progress):
        progress.blocked_time += min(dt, _LONGEST_TICK) * _QUEUING_SHARE  # between two marks
    else:
        _count_delay(body, move, steering, tick, dt)


@kernel
def _count_delay(body: BodyRow, move: MoveRow, steering: Record, tick: int, dt: float) -> None:
    """Add a tick to a walker's blocked time, which makes it yield, replan and at last give up."""
    progress, elapsed = move.progress, min(dt, _LONGEST_TICK)
    # Whoever it is up against may be in a dead end, and only able to come out past it.
    is_pressing_in_vain = length(body.velocity) < 0.2 * body.speed and steering.yield_timer <= 0.0
    progress.stalled = max(progress.stalled + (elapsed if is_pressing_in_vain else -elapsed), 0.0)
    if progress.stalled >= _YIELD_AFTER:
        move.order.priority_tick, progress.stalled = tick, 0.0
    is_regaining = _is_regaining_ground(body, progress)
    share = _blocked_share(steering, is_regaining, (tick - steering.group_progress_tick) * dt)
    if steering.by_enemy:
        look_for_way_round(move, steering, tick, dt)
        share = 1.0 if move.route.is_held_off else share
    weighs_other_ways = move.route.avoids_jams and steering.queuing
    replans = int(progress.blocked_time / _REPLAN_AFTER)
    progress.blocked_time += elapsed * share * _GIVE_UP_AFTER / _time_limit(body, progress)
    if progress.blocked_time >= _GIVE_UP_AFTER * (1.0 + is_regaining):
        # A jam may happen to have drawn back from it in this tick.
        was_in_jam = (tick - progress.advanced) * dt > _JAMMED_FOR * _time_limit(body, progress)
        is_by_others = steering.crowded or steering.queuing or was_in_jam
        is_crowded = is_by_others and not steering.by_immovable
        end(move, Status.BLOCKED, Reason.CROWDED if is_crowded else Reason.STUCK)
    elif int(progress.blocked_time / _REPLAN_AFTER) > replans and not weighs_other_ways:
        request_route(move, tick)


@inline
def _is_regaining_ground(body: BodyRow, progress: Record) -> bool:
    return bool(dot(body.velocity, progress.wanted) > 0.5 * body.speed**2)


@inline
def _blocked_share(steering: Record, is_regaining: bool, group_idle: float) -> float:
    """The share of a tick without progress that counts as blocked time."""
    if steering.queuing and not steering.by_immovable and group_idle < _MOST_GROUP_IDLE:
        return _FLOWING_SHARE
    if steering.queuing or is_regaining:
        return _QUEUING_SHARE
    may_squeeze = steering.crowded and not (steering.by_immovable or steering.by_followers)
    return _SQUEEZING_SHARE if may_squeeze else 1.0


@inline
def _time_limit(body: BodyRow, progress: Record) -> float:
    """Seconds before it gives up, with time to turn round, stop and make up lost ground."""
    patience = _GIVE_UP_AFTER + (_FULL_TURN / body.turn_rate if body.turn_rate > 0.0 else 0.0)
    if body.acceleration == 0.0:
        return patience
    behind = _PROGRESS + max(progress.remaining - progress.least_remaining, 0.0)
    to_stop = length(body.velocity) / body.acceleration
    return patience + 4.0 * (math.sqrt(behind / body.acceleration) + to_stop)


@kernel
def wait_while_immovable(move: MoveRow, dt: float) -> None:
    """Hold an agent with speed 0, which may only be stunned, and in time end its move."""
    move.progress.wanted = 0j
    move.progress.blocked_time += dt
    if move.order.began_immovable or move.progress.blocked_time >= _GIVE_UP_AFTER:
        end(move, Status.BLOCKED, Reason.IMMOVABLE)


@inline
def is_jostled_at_its_end(walk: WalkArgs, body: BodyRow, move: MoveRow, steering: Record) -> bool:
    """Whether a crowd has long kept it just off its goal, as overlapping goals can for good."""
    route, progress = move.route, move.progress
    waited = (walk.tick - progress.advanced) * walk.dt
    if waited <= _JOSTLED_FOR or progress.blocked_time == 0.0 or not steering.crowded:
        return False
    if not has_route(move) or route.cursor < route.last - 1 or is_ranged(move.order):
        return False
    slack = min(_SLACKENING * waited, body.radius, _MOST_SLACK)
    is_near = length(walk.waypoints[route.cursor].at - body.at) <= slack
    return bool(is_near and move.order.goal == route.end_goal)


@inline
def has_settled(walk: WalkArgs, move: MoveRow, steering: Record) -> bool:
    """Whether it is as near its goal as the agents already settled there allow."""
    if not (steering.by_settled and has_route(move)):
        return False
    is_about_this_move = move.progress.settle_time > 0.0
    move.progress.settle_time += walk.dt
    move.route.end_point = walk.waypoints[move.route.last - 1].at
    return bool(is_about_this_move and steering.may_settle)


@kernel
def arrive(regions: Regions, body: BodyRow, move: MoveRow, spot: complex, is_there: bool) -> None:
    """End the move. Unless it `is_there`, it has only got as near as others let it.

    One that has been jostled off `spot` steps onto it once it is left in peace.
    """
    order, progress = move.order, move.progress
    end(move, Status.ARRIVED, Reason.NONE)
    progress.keeps_place, progress.calm_time, progress.stalled = order.target == NOBODY, 0.0, 0.0
    progress.is_settled = False
    gap = distance_from_place(regions, spot, order)
    if order.to_shape:
        order.goal = _further_in(regions, body.at, order)
    if is_there and order.within > 0.0 and gap <= order.within:
        progress.hold_radius = order.within
    elif is_there:
        slack = 0.0 if order.to_shape else min(_OWN_SPOT_SLACK * body.radius, _MOST_OWN_SPOT_SLACK)
        progress.hold_radius = gap + slack + 1e-3
    else:
        progress.hold_radius = gap + _CROWD_SLACK * body.radius + 1e-3
    progress.is_displaced = distance_from_place(regions, body.at, order) > progress.hold_radius


@inline
def keep_place(walk: WalkArgs, body: BodyRow, move: MoveRow, steering: Record) -> None:
    """Set off back once those that it made way for have passed."""
    order, progress, regions, dt = move.order, move.progress, walk.regions, walk.dt
    if body.velocity != 0j:
        progress.is_displaced = distance_from_place(regions, body.at, order) > progress.hold_radius
        if is_ranged(order):
            order.goal = _further_in(regions, body.at, order)
    progress.calm_time += 0.0 if progress.is_settled else dt
    if steering.in_traffic:  # tries count only against others who are going back
        progress.calm_time, progress.tries = 0.0, min(progress.tries, 1)
    if body.push != 0j or progress.tries >= _MOST_TRIES:
        progress.keeps_place = progress.is_displaced = False
    elif not progress.is_displaced:
        progress.tries *= progress.calm_time < _FORGET_TRIES_AFTER
    elif body.speed > 0.0:
        _go_back_when_due(body, move, steering, walk.tick, dt)
    is_in_place = not (progress.tries or progress.is_displaced)
    progress.is_settled = is_in_place and progress.calm_time >= _CALM


@kernel
def _go_back_when_due(body: BodyRow, move: MoveRow, steering: Record, tick: int, dt: float) -> None:
    """Start back after a calm, or at once if it is pinned in a corner and so in the way."""
    progress = move.progress
    is_pinned = steering.yield_timer > 0.0 and length(body.velocity) < _STANDSTILL * body.speed
    progress.stalled = max(progress.stalled + (dt if is_pinned else -dt), 0.0)
    is_cornered = progress.stalled >= _CORNERED_AFTER
    if is_cornered or progress.calm_time >= min(_CALM * (1 + progress.tries), _LONGEST_CALM):
        begin_return(move, tick)
        move.order.is_cornered = is_cornered


@kernel
def _further_in(regions: Regions, at: complex, order: Record) -> complex:
    """Where one that has got to a shape moves over to, if others need room to get in."""
    region = regions.table[order.place]
    nearest = nearest_in(regions, region, at) if order.within > 0.0 else at
    return nearest if nearest != at else nearest_interior(regions, region, at)


@kernel
def distance_from_place(regions: Regions, at: complex, order: Record) -> float:
    if order.to_shape:
        return length(nearest_in(regions, regions.table[order.place], at) - at)
    return length(order.goal - at)
