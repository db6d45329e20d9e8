"""Walking a route: which waypoint to head for, how fast, and how to pursue a moving target."""

import math
from typing import Annotated

from footfall.components.records import NOBODY, Array, Record
from footfall.components.travel import Reason, Status
from footfall.systems.agents import BodyRow, MoveRow, body_row, is_ranged, move_row
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, kernel, prefetch
from footfall.systems.navigation import orders
from footfall.systems.navigation.following import endings, enemies, passing
from footfall.systems.navigation.following.ground_ahead import cuts_dear_corner, note_ground_ahead
from footfall.systems.navigation.orders import WalkArgs, end, has_route, request_route
from footfall.systems.navigation.regions import nearest_in
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial import vectors
from footfall.systems.spatial.dear_ground import has_terrain
from footfall.systems.spatial.halfplanes import LIMIT
from footfall.systems.spatial.per_agent_geometry import OwnGround, ground_under
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, dot, length, unit
from footfall.systems.spatial.walls import NOWHERE, line_is_clear, step_out

CONTACT = 0.02  # m between two bodies that counts as touching
_THERE = 1e-3  # m from the end of a route
_LOOK_INTERVAL = 0.25  # s between looks along the route; agents take turns
_RECHECK_INTERVAL = 0.5  # s between replans for an obstacle that keeps moving
_MOST_SAVING = 1.0  # m; a shortcut that saves more would undo a detour round a jam
_STAY_IN_QUEUE_FOR = 8.0  # s without progress
_COURSE_RADII = 6.0
_STEP_BACK = 6.0  # radii that it will go back to a waypoint, rather than replan
_SLIDE_SHARE = 0.5  # of a radius: a corner that intrudes less than this can be slid round

_LEAD = 0.95  # of the target's speed across the line of sight; the rest keeps it closing in
_MOST_ACROSS = 0.9  # of its own speed
_CLEAR_AHEAD = 1.0  # s of walking that has to be free before it leaves its route
_MOST_COST_RATIO = 1.05  # times the cost of its route, above which a lead is not worth it
_STILL = 0.02  # m/s
_HALT_AFTER = 0.3  # s for which a leader has stood still; it also stands between two moves
_CATCH_UP = 2.0  # m/s more for each metre that it lags
_SLOWEST = 0.3  # of the leader's speed, at which it walks while it is too near
_CREEP = 0.1  # of its own speed, so that it closes the last of a gap
_SLOWING_TIME = 0.15  # s
_IN_PLACE = 0.5  # m of lag within which it is doing all that it has to
_HEAD_ON = 0.5  # cosine of the angle between a leader's way and the line to its follower


@entry
def follow_routes(walk: WalkArgs, limits: Annotated[Array, LIMIT], first: int, last: int) -> None:
    """Set the `Intent` of each agent in a range of rows, from its route or the place it keeps."""
    for row in range(first, last):
        if walk.is_asleep[row]:
            continue
        prefetch(walk.waypoints[walk.travel.routes[min(row + LOOK_AHEAD, last - 1)].cursor])
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        move.progress.at_link = False
        if walk.bodies.intent[row] != move.progress.wanted:
            orders.give_up_place(move)  # a user's system is steering it
        if orders.is_active(move):
            _follow_route(walk, limits, body, move, row)
        elif move.order.has_onward:  # the next order has not come
            move.order.has_onward, move.progress.wanted = False, 0j
        elif move.progress.keeps_place:
            endings.keep_place(walk, body, move, walk.steering[row])
        walk.bodies.intent[row] = move.progress.wanted


@entry
def renew_velocities(walk: WalkArgs) -> None:
    """Before each step of a long tick, lead those whose models steer on along their routes."""
    for row in range(len(walk.models)):
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        order, progress = move.order, move.progress
        is_plain = order.target == NOBODY and not (order.in_formation or progress.at_link)
        is_led = progress.wanted != 0j and walk.bodies.intent[row] == progress.wanted
        if walk.traits[walk.models[row]].steers and is_plain and is_led and has_route(move):
            _choose_waypoint(walk, body, move, row, False)
            _set_velocity(walk, body, move)
            walk.bodies.intent[row] = progress.wanted


@inline
def _follow_route(walk: WalkArgs, limits: Array, body: BodyRow, move: MoveRow, row: int) -> None:
    """One tick of a move: track the goal, choose a waypoint, then arrive or set the velocity."""
    order, route, steering = move.order, move.route, walk.steering[row]
    interval = int(_LOOK_INTERVAL / walk.dt) + 1
    is_looking = (walk.tick + body.entity) % interval == 0 or route.planned == walk.tick
    if order.target != NOBODY:
        if walk.bodies.entities[order.target] != order.target_entity:
            end(move, Status.UNREACHABLE, Reason.TARGET_GONE)
            return
        order.goal = walk.bodies.at[order.target]
    if has_route(move) and move.order.goal != route.end_goal:
        _move_end_to_goal(walk, limits, body, move)
    if has_route(move):
        _choose_waypoint(walk, body, move, row, is_looking)
    may_end = not order.keeps_pace or _has_leader_halted(walk, move)
    is_there = may_end and _has_arrived(walk, body, move, steering.crowded)
    if not is_there and endings.is_jostled_at_its_end(walk, body, move, steering):
        _end_move(walk, body, move, True, walk.waypoints[route.cursor].at)
    elif is_there or (may_end and endings.has_settled(walk, move, steering)):
        _end_move(walk, body, move, is_there, body.at)
    elif body.speed == 0.0:
        move.progress.at_link = False
        endings.wait_while_immovable(move, walk.dt)
    else:
        move.order.began_immovable = False
        _set_velocity(walk, body, move)
        if route.needs_recheck and (walk.tick - route.planned) * walk.dt >= _RECHECK_INTERVAL:
            request_route(move, walk.tick)
        if has_route(move):
            endings.track_progress(walk, body, move, steering)


@kernel
def _end_move(walk: WalkArgs, body: BodyRow, move: MoveRow, is_there: bool, spot: complex) -> None:
    """End a move as ARRIVED, unless its route stops short of the goal or it is out of range."""
    order, move.progress.got_there = move.order, is_there
    gap = endings.distance_from_place(walk.regions, body.at, order)
    if move.route.ends_short and order.partial and gap > order.within + _THERE:
        end(move, Status.PARTIAL, order.reason)
    elif is_ranged(order) and gap > order.within:
        failure = Status.UNREACHABLE if is_there else Status.BLOCKED
        reason = Reason.GOAL_IN_WALL if is_there else Reason.CROWDED
        end(move, Status.PARTIAL if order.partial else failure, reason)
    else:
        if is_there and _must_cover_goal(walk, move):
            spot = order.goal  # its place, should no order follow
        goes_on = order.has_onward and order.onward != order.goal
        endings.arrive(walk.regions, body, move, spot, is_there)
        if goes_on:
            passing.carry_on(body, move, spot, walk.dt)


@inline
def _must_cover_goal(walk: WalkArgs, move: MoveRow) -> bool:
    """Whether it is about to walk through a point, rather than into a shape or a range."""
    return passing.is_passing(walk, move) and not move.order.to_shape and move.order.within == 0.0


@kernel
def _move_end_to_goal(walk: WalkArgs, limits: Array, body: BodyRow, move: MoveRow) -> None:
    """Move the route's end to a goal that has shifted, or ask for a new route."""
    order, route = move.order, move.route
    ground, radius = ground_under(walk.world, body), max(body.radius, POINT_RADIUS)
    tip = walk.waypoints[route.last - 1]
    behind = body.at if route.cursor == route.last - 1 else walk.waypoints[route.last - 2].at
    goal = step_out(ground.walls, order.goal, radius, limits)
    can_bend = goal != NOWHERE and not (route.ends_short or tip.is_link)
    if can_bend and line_is_clear(ground.walls, behind, goal, radius):
        tip.at, route.end_goal = goal, order.goal
    is_due = (walk.tick - route.planned) * walk.dt >= _LOOK_INTERVAL
    if (is_due and route.end_goal != order.goal) or orders.has_drifted(move):
        request_route(move, walk.tick)


@inline
def _choose_waypoint(walk: WalkArgs, body: BodyRow, move: MoveRow, row: int, looks: bool) -> None:
    """Move the route's cursor on past the waypoints that it can leave, or back if it must."""
    route, waypoints, before = move.route, walk.waypoints, move.route.cursor
    if waypoints[route.cursor].is_link:
        _update_link(waypoints, body, route, walk.steering[row].took_link)
    while route.cursor < route.last - 1 and not waypoints[route.cursor].is_link:
        if not _may_pass(walk, body, move, looks):
            break
        route.cursor += 1
    if waypoints[route.cursor].is_link:
        move.progress.at_link, move.progress.link_end = True, waypoints[route.cursor].at
    elif looks:
        # One that queues keeps its route, rather than waver between two jams.
        queues = walk.traits[walk.models[row]].queues
        is_patient = (walk.tick - move.progress.advanced) * walk.dt < _STAY_IN_QUEUE_FOR
        if not (queues and route.switches > 0 and walk.steering[row].queuing and is_patient):
            _keep_in_view(walk, body, move, queues)
    is_new = route.cursor != before or route.planned == walk.tick
    if (is_new or looks) and has_terrain(walk.world.terrain.edges) and has_route(move):
        note_ground_ahead(walk, body, move, is_new)


@kernel
def _update_link(waypoints: Array, body: BodyRow, route: Record, took_link: bool) -> None:
    """Move the cursor past a link that was taken, or back to its near end if jostled off."""
    if took_link:
        waypoints[route.cursor].is_link = False
        route.first = route.cursor  # there is no going back
        if route.cursor < route.last - 1 and not waypoints[route.cursor + 1].is_link:
            route.cursor += 1  # the landing spot may be taken, and need not be trodden on
    elif length(waypoints[route.cursor - 1].at - body.at) > max(body.radius, POINT_RADIUS):
        route.cursor -= 1  # it was jostled off the near end while it waited


@inline
def _may_pass(walk: WalkArgs, body: BodyRow, move: MoveRow, is_looking: bool) -> bool:
    """Whether to leave the waypoint that it is heading for, for the next."""
    route = move.route
    at, this, following = body.at, walk.waypoints[route.cursor], walk.waypoints[route.cursor + 1]
    distance, radius = length(this.at - at), max(body.radius, POINT_RADIUS)
    if distance <= 0.01 * radius:
        return following.is_link or not cuts_dear_corner(walk, body, this.at, following.at)
    if following.is_link:
        return distance <= radius
    # A crowd seldom lets an agent tread on the very spot.
    if distance <= _SLIDE_SHARE * radius and dot(at - this.at, following.at - this.at) > 0.0:
        return not cuts_dear_corner(walk, body, this.at, following.at)
    if not (is_looking or distance <= 2.0 * radius):
        return False
    if route.rounds_enemies and not enemies.has_cleared_bend(walk.waypoints, route, at):
        return False
    saving = distance + length(following.at - this.at) - length(following.at - at)
    if route.avoids_jams and saving > _MOST_SAVING + 2.0 * radius:
        return False
    ground = ground_under(walk.world, body)
    planned = price(ground.terrain, at, this.at)
    if route.planned != walk.tick:  # dear ground that has come in its way since excuses no more
        planned = min(planned, distance * max(move.progress.dearest_cost, 1.0))
    return is_shortcut(ground, at, following.at, radius, planned + following.cost)


@kernel
def _keep_in_view(walk: WalkArgs, body: BodyRow, move: MoveRow, queues: bool) -> None:
    """Go back a waypoint or two, or replan, if it has been pushed round a corner."""
    route, at, ground = move.route, body.at, ground_under(walk.world, body)
    radius = max(body.radius, POINT_RADIUS)
    slim = max(_SLIDE_SHARE * radius, POINT_RADIUS)
    # One in a formation leaves its route on purpose, and would only leave it again.
    furthest_back = 0.0 if move.order.in_formation else _STEP_BACK * radius
    for cursor in range(route.cursor, max(route.first, route.cursor - 3) - 1, -1):
        there = walk.waypoints[cursor].at
        is_worth_it = cursor == route.cursor or length(there - at) <= furthest_back
        if queues:  # it would be turning against its own queue
            is_worth_it &= dot(there - at, walk.waypoints[route.cursor].at - at) >= 0.0
        if is_worth_it and line_is_clear(ground.walls, at, there, slim):
            route.cursor = cursor
            break
    else:
        if queues and route.avoids_jams and route.switches == 0:  # this may be one
            route.switches, route.switched_at = 1, move.progress.remaining
        orders.drop_route(move)
        request_route(move, walk.tick)
        return
    this, behind = walk.waypoints[route.cursor], walk.waypoints[max(route.cursor - 1, route.first)]
    if cuts_dear_corner(walk, body, behind.at, this.at):
        is_near = route.cursor - 1 > route.first and length(behind.at - at) < furthest_back
        if is_near and line_is_clear(ground.walls, at, behind.at, slim):
            route.cursor -= 1
        else:
            request_route(move, walk.tick)
        return
    # Far off its leg, the way back may lead through a gap or a crate that the plan never met.
    is_displaced = length(vectors.offset_from_segment(at, behind.at, this.at)) > radius
    if is_displaced and not (this.shoves or is_shortcut(ground, at, this.at, slim, math.inf)):
        request_route(move, walk.tick)


@inline
def _has_arrived(walk: WalkArgs, body: BodyRow, move: MoveRow, is_crowded: bool) -> bool:
    order, route, goal, within = move.order, move.route, move.order.goal, move.order.within
    if order.target != NOBODY:
        within = _reach_to_target(walk, body, order)
    elif order.goal_velocity != 0j:  # it could never stand right on that
        within = max(within, body.radius, CONTACT)
    elif order.place != NOBODY:
        region = walk.regions.table[order.place]
        order.to_shape = region.last > region.first
        goal = nearest_in(walk.regions, region, body.at) if order.to_shape else goal
        if is_ranged(order) and (is_crowded or body.acceleration > 0.0):
            within -= min(body.speed * walk.dt, within)  # this tick's step may take it back out
    is_on_last_leg = has_route(move) and route.cursor == route.last - 1
    if length(goal - body.at) <= within:  # but not through a wall, unless there is no way round
        sees_end = is_on_last_leg and order.goal == route.end_goal and not move.progress.at_link
        if route.ends_short or sees_end or _has_in_view(walk, body, goal):
            return True
    if not is_on_last_leg:
        return False
    if _must_cover_goal(walk, move):
        return passing.passes_now(body, goal, walk.dt)
    is_at_end = length(walk.waypoints[route.cursor].at - body.at) <= _THERE
    if is_at_end and order.goal != route.end_goal:
        request_route(move, walk.tick)
    return bool(is_at_end and order.goal == route.end_goal)


@kernel
def _has_in_view(walk: WalkArgs, body: BodyRow, goal: complex) -> bool:
    """Whether no wall is between it and a point, which may be on the face of one."""
    near, walls = goal + capped(body.at - goal, _THERE), ground_under(walk.world, body).walls
    return body.at == goal or line_is_clear(walls, body.at, near, POINT_RADIUS)


@inline
def _reach_to_target(walk: WalkArgs, body: BodyRow, order: Record) -> float:
    """The distance between centres at which it has reached the agent that it is going to."""
    return float(order.within + body.radius + walk.bodies.body[order.target].radius + CONTACT)


@inline
def _set_velocity(walk: WalkArgs, body: BodyRow, move: MoveRow) -> None:
    """Want the velocity towards the waypoint, or with no route yet, straight for the goal."""
    progress, aim, beyond = move.progress, move.order.goal, 0.0
    if has_route(move):
        waypoint = walk.waypoints[move.route.cursor]
        aim, beyond, progress.shoving = waypoint.at, waypoint.to_go, waypoint.shoves
    offset = 0j if progress.at_link else aim - body.at
    distance = length(offset)
    progress.remaining = distance + beyond if has_route(move) else progress.remaining
    reach = _COURSE_RADII * body.radius
    progress.course = offset * (1.0 / distance) if distance > 0.0 else 0j
    if has_route(move) and distance < reach:  # those who funnel into one doorway share a course
        legs = walk.waypoints[move.route.cursor : move.route.last]
        progress.course = unit(point_along(legs, body.at, reach, False) - body.at)
    top, is_passing = distance / walk.dt, passing.is_passing(walk, move)
    if body.acceleration > 0.0:
        # It brakes for corners too, enough to turn within about a body's width.
        room = distance + min(beyond, passing.CORNER_ROOM * body.radius)
        if is_passing:  # it need not land on its goal
            room, top = distance + passing.room_at_goal(walk, body, move), math.inf
        half = body.acceleration * walk.dt / 2  # it brakes in whole ticks
        top = min(top, math.sqrt(half * half + 2.0 * body.acceleration * room) - half)
    wanted = offset * (min(body.speed, top) / distance) if distance > 0.0 else 0j
    is_pursuing = (move.order.target != NOBODY or move.order.goal_velocity != 0j) and distance > 0.0
    progress.wanted = _pursue(walk, body, move, wanted, offset, top) if is_pursuing else wanted


@kernel
def _pursue(
    walk: WalkArgs, body: BodyRow, move: MoveRow, wanted: complex, offset: complex, top: float
) -> complex:
    """`wanted`, adjusted to follow or intercept a target that is moving."""
    order, route = move.order, move.route
    target = order.goal_velocity if order.target == NOBODY else walk.bodies.velocity[order.target]
    if order.keeps_pace and not route.ends_short:
        to_go = move.progress.remaining if has_route(move) else length(offset)
        lag = to_go - _reach_to_target(walk, body, order)
        if has_link_ahead(walk.waypoints[route.cursor : route.last]):
            return wanted  # however short the walk, it is not with its leader until it has crossed
        if lag <= 0.0 and move.progress.calm_time >= _HALT_AFTER:
            lag = _IN_PLACE  # it would have arrived, were its leader not round a corner
        return _follow_leader(body, move, wanted, lag, target, walk.dt)
    is_on_last_leg = route.cursor == route.last - 1 and order.goal == route.end_goal
    if target != 0j and is_on_last_leg and not (route.ends_short or move.progress.shoving):
        return _intercept(ground_under(walk.world, body), body, offset, target, top)
    return wanted


@kernel
def has_link_ahead(legs: Array) -> bool:
    has_link = False
    for leg in legs:
        has_link |= leg.is_link
    return has_link


@kernel
def point_along(legs: Array, point: complex, distance: float, stops_at_obstacles: bool) -> complex:
    """The point `distance` along these waypoints from `point`, or the last before a link."""
    for leg in legs:
        if leg.is_link or (stops_at_obstacles and leg.shoves):
            break
        if length(leg.at - point) >= distance:
            return point + unit(leg.at - point) * distance
        point, distance = leg.at, distance - length(leg.at - point)
    return point


@kernel
def _intercept(
    ground: OwnGround, body: BodyRow, offset: complex, target_velocity: complex, top: float
) -> complex:
    """The velocity that keeps a target at a constant bearing, closing in at up to `top`."""
    way = unit(offset)
    receding = dot(target_velocity, way)
    across = capped((target_velocity - way * receding) * _LEAD, _MOST_ACROSS * body.speed)
    straight = way * min(body.speed, top + max(receding, 0.0))
    lead = across + capped(straight, math.sqrt(body.speed**2 - vectors.square(across)))
    reach = min(length(offset), body.speed * _CLEAR_AHEAD)
    cost = price(ground.terrain, body.at, body.at + way * reach) * _MOST_COST_RATIO
    radius = max(body.radius, POINT_RADIUS)
    is_free = is_shortcut(ground, body.at, body.at + unit(lead) * reach, radius, cost)
    return lead if is_free else straight


@kernel
def _follow_leader(
    body: BodyRow, move: MoveRow, wanted: complex, lag: float, leader: complex, dt: float
) -> complex:
    """Slow `wanted` to the leader's pace. `lag` is how far it is behind its place, in metres."""
    progress, way, lead = move.progress, unit(wanted), length(leader)
    least = max(_SLOWEST * lead, _CREEP * body.speed if lag > 0.0 else 0.0)
    # With little acceleration, it has to start shedding its extra speed in time.
    extra = _CATCH_UP * lag
    if body.acceleration > 0.0 and lag > 0.0:
        extra = min(extra, math.sqrt(body.acceleration * lag))
    coasting = length(progress.wanted) * _SLOWING_TIME / (_SLOWING_TIME + dt)
    speed = min(max(lead + extra, least, coasting), length(wanted))
    if lag < _IN_PLACE:
        progress.least_remaining = math.inf  # so this counts as progress
    if lag < 0.0 and dot(leader, way) < -_HEAD_ON * lead:  # the leader has turned back
        aside = unit(leader) * 1j
        return aside * (speed if dot(aside, way) < 0.0 else -speed)
    if lag < 0.0 and dot(leader, way) < 0.0:  # it goes round behind, rather than back into its path
        return unit(leader) * -speed
    return way * speed


@inline
def _has_leader_halted(walk: WalkArgs, move: MoveRow) -> bool:
    """Count how long its target has stood still, and say whether that is long enough."""
    progress, leader = move.progress, walk.bodies.velocity[move.order.target]
    progress.calm_time = progress.calm_time + walk.dt if length(leader) < _STILL else 0.0
    return bool(progress.calm_time >= _HALT_AFTER)
