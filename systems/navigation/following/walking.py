"""Walking a route: which waypoint to head for, how fast, and when the move is over."""

import math
from typing import Annotated

from footfall.components.records import NOBODY, Array, Record
from footfall.components.travel import Reason, Status
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, kernel, prefetch
from footfall.systems.navigation.following import pursuit
from footfall.systems.navigation.following.progress import (
    has_settled,
    is_jostled_at_its_end,
    track_progress,
    wait_while_immovable,
)
from footfall.systems.navigation.following.resting import arrive, keep_place
from footfall.systems.navigation.orders import (
    WalkArgs,
    drop_route,
    end,
    give_up_place,
    has_drifted,
    has_route,
    is_active,
    request_route,
)
from footfall.systems.navigation.regions import nearest_in
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.halfplanes import LIMIT
from footfall.systems.spatial.per_agent_geometry import ground_under
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, dot, length, offset_from_segment, unit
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


@entry
def follow_routes(walk: WalkArgs, limits: Annotated[Array, LIMIT], first: int, last: int) -> None:
    """Set the `Intent` of each agent in a range of rows, from its route or the place it keeps."""
    for row in range(first, last):
        if walk.is_asleep[row]:
            continue
        prefetch(walk.waypoints[walk.travel.routes[min(row + LOOK_AHEAD, last - 1)].cursor])
        body, trip = disc_of(walk.bodies, row), trip_of(walk.travel, row)
        trip.progress.at_link = False
        if walk.bodies.intent[row] != trip.progress.wanted:
            give_up_place(trip)  # a user's system is steering it
        if is_active(trip):
            _follow_route(walk, limits, body, trip, row)
        elif trip.progress.keeps_place:
            keep_place(walk, body, trip, walk.steering[row])
        walk.bodies.intent[row] = trip.progress.wanted


@inline
def _follow_route(walk: WalkArgs, limits: Array, body: Disc, trip: Trip, row: int) -> None:
    """One tick of a move: track the goal, choose a waypoint, then arrive or set the velocity."""
    order, route, steering = trip.order, trip.route, walk.steering[row]
    interval = int(_LOOK_INTERVAL / walk.dt) + 1
    is_looking = (walk.tick + body.entity) % interval == 0 or route.planned == walk.tick
    if order.target != NOBODY:
        if walk.bodies.entities[order.target] != order.target_entity:
            end(trip, Status.UNREACHABLE, Reason.TARGET_GONE)
            return
        order.goal = walk.bodies.at[order.target]
    if has_route(trip) and trip.order.goal != route.end_goal:
        _move_end_to_goal(walk, limits, body, trip)
    if has_route(trip):
        _choose_waypoint(walk, body, trip, row, is_looking)
    may_end = not order.keeps_pace or pursuit.has_leader_halted(walk, trip)
    is_there = may_end and _has_arrived(walk, body, trip)
    if not is_there and is_jostled_at_its_end(walk, body, trip, steering):
        _end_move(walk, body, trip, True, walk.waypoints[route.cursor].at)
    elif is_there or (may_end and has_settled(walk, trip, steering)):
        _end_move(walk, body, trip, is_there, body.at)
    elif body.speed == 0.0:
        trip.progress.at_link = False
        wait_while_immovable(trip, walk.dt)
    else:
        trip.order.began_immovable = False
        _set_velocity(walk, body, trip)
        if route.needs_recheck and (walk.tick - route.planned) * walk.dt >= _RECHECK_INTERVAL:
            request_route(trip, walk.tick)
        if has_route(trip):
            track_progress(walk, body, trip, steering)


@kernel
def _end_move(walk: WalkArgs, body: Disc, trip: Trip, is_there: bool, spot: complex) -> None:
    """End a move as ARRIVED, or as PARTIAL if its route stops short of the goal."""
    order, trip.progress.got_there = trip.order, is_there
    if trip.route.short and order.partial and length(order.goal - body.at) > order.within + _THERE:
        end(trip, Status.PARTIAL, order.reason)
    else:
        arrive(walk.regions, body, trip, spot, is_there and order.within == 0.0)


@kernel
def _move_end_to_goal(walk: WalkArgs, limits: Array, body: Disc, trip: Trip) -> None:
    """Move the route's end to a goal that has shifted, or ask for a new route."""
    order, route = trip.order, trip.route
    ground, radius = ground_under(walk.passage, body), max(body.radius, POINT_RADIUS)
    tip = walk.waypoints[route.last - 1]
    behind = body.at if route.cursor == route.last - 1 else walk.waypoints[route.last - 2].at
    goal = step_out(ground.walls, order.goal, radius, limits)
    can_bend = goal != NOWHERE and not (route.short or tip.jump)
    if can_bend and line_is_clear(ground.walls, behind, goal, radius):
        tip.at, route.end_goal = goal, order.goal
    if route.end_goal != order.goal and (walk.tick - route.planned) * walk.dt >= _LOOK_INTERVAL:
        request_route(trip, walk.tick)
    if has_drifted(trip):
        request_route(trip, walk.tick)


@inline
def _choose_waypoint(walk: WalkArgs, body: Disc, trip: Trip, row: int, is_looking: bool) -> None:
    """Move the route's cursor on past the waypoints that it can leave, or back if it must."""
    route = trip.route
    waypoints, radius = walk.waypoints, max(body.radius, POINT_RADIUS)
    if waypoints[route.cursor].jump:
        _update_link(waypoints, body, route, walk.steering[row].took_link)
    while route.cursor < route.last - 1 and not waypoints[route.cursor].jump:
        if not _may_pass(walk, body, radius, route, is_looking):
            break
        route.cursor += 1
    if waypoints[route.cursor].jump:
        trip.progress.at_link, trip.progress.link_end = True, waypoints[route.cursor].at
    elif is_looking and not _sticks_to_its_queue(walk, trip, row):
        _keep_in_view(walk, body, radius, trip, walk.is_pedestrian[row])


@inline
def _sticks_to_its_queue(walk: WalkArgs, trip: Trip, row: int) -> bool:
    """Whether a queuing pedestrian keeps its route, rather than waver between two jams."""
    if trip.route.switches == 0 or not (walk.is_pedestrian[row] and walk.steering[row].queuing):
        return False
    return bool((walk.tick - trip.progress.advanced) * walk.dt < _STAY_IN_QUEUE_FOR)


@kernel
def _update_link(waypoints: Array, body: Disc, route: Record, took_link: bool) -> None:
    """Move the cursor past a link that was taken, or back to its near end if jostled off."""
    if took_link:
        waypoints[route.cursor].jump = False
        route.first = route.cursor  # there is no going back
        if route.cursor < route.last - 1 and not waypoints[route.cursor + 1].jump:
            route.cursor += 1  # the landing spot may be taken, and need not be trodden on
    elif length(waypoints[route.cursor - 1].at - body.at) > max(body.radius, POINT_RADIUS):
        route.cursor -= 1  # it was jostled off the near end while it waited


@inline
def _may_pass(walk: WalkArgs, body: Disc, radius: float, route: Record, is_looking: bool) -> bool:
    """Whether to leave the waypoint that it is heading for, for the next."""
    at, this, following = body.at, walk.waypoints[route.cursor], walk.waypoints[route.cursor + 1]
    distance = length(this.at - at)
    if distance <= 0.01 * radius:
        return True
    if following.jump:
        return distance <= radius
    # A crowd seldom lets an agent tread on the very spot.
    if distance <= _SLIDE_SHARE * radius and dot(at - this.at, following.at - this.at) > 0.0:
        return True
    if not (is_looking or distance <= 2.0 * radius):
        return False
    saving = distance + length(following.at - this.at) - length(following.at - at)
    if route.avoids_jams and saving > _MOST_SAVING + 2.0 * radius:
        return False
    ground = ground_under(walk.passage, body)
    planned = price(ground.terrain, at, this.at) + following.cost
    return is_shortcut(ground, at, following.at, radius, planned)


@kernel
def _keep_in_view(
    walk: WalkArgs, body: Disc, radius: float, trip: Trip, is_pedestrian: bool
) -> None:
    """Go back a waypoint or two, or replan, if it has been pushed round a corner."""
    route, at, ground = trip.route, body.at, ground_under(walk.passage, body)
    slim = max(_SLIDE_SHARE * radius, POINT_RADIUS)
    for cursor in range(route.cursor, max(route.first, route.cursor - 3) - 1, -1):
        there = walk.waypoints[cursor].at
        is_worth_it = cursor == route.cursor or length(there - at) <= _STEP_BACK * radius
        if is_pedestrian:  # it would be turning against its own queue
            is_worth_it &= dot(there - at, walk.waypoints[route.cursor].at - at) >= 0.0
        if is_worth_it and line_is_clear(ground.walls, at, there, slim):
            route.cursor = cursor
            break
    else:
        if is_pedestrian and route.avoids_jams and route.switches == 0:  # this may be one
            route.switches, route.switched_at = 1, trip.progress.remaining
        drop_route(trip)
        request_route(trip, walk.tick)
        return
    # Far off its leg, the way back may lead through a gap or a crate that the plan never met.
    this, behind = walk.waypoints[route.cursor], walk.waypoints[max(route.cursor - 1, route.first)]
    is_displaced = length(offset_from_segment(at, behind.at, this.at)) > radius
    if is_displaced and not (this.shove or is_shortcut(ground, at, this.at, slim, math.inf)):
        request_route(trip, walk.tick)


@inline
def _has_arrived(walk: WalkArgs, body: Disc, trip: Trip) -> bool:
    order, route = trip.order, trip.route
    goal, within = order.goal, order.within
    if order.target != NOBODY:
        within = _reach_to_target(walk, body, order)
    elif order.place != NOBODY:
        region = walk.regions.table[order.place]
        order.to_shape = region.last > region.first
        goal = nearest_in(walk.regions, region, body.at) if order.to_shape else goal
    if length(goal - body.at) <= within and _is_in_reach(walk, body, goal, trip):
        return True
    if not has_route(trip) or route.cursor < route.last - 1:
        return False
    distance = length(walk.waypoints[route.cursor].at - body.at)
    if order.goal == route.end_goal:
        return distance <= max(_THERE, 0.0 if route.short else order.within)
    if distance <= _THERE:
        request_route(trip, walk.tick)
    return False


@inline
def _reach_to_target(walk: WalkArgs, body: Disc, order: Record) -> float:
    """The distance between centres at which it has reached the agent that it is going to."""
    return float(order.within + body.radius + walk.bodies.body[order.target].radius + CONTACT)


@kernel
def _is_in_reach(walk: WalkArgs, body: Disc, goal: complex, trip: Trip) -> bool:
    """Whether no wall parts it from a near goal, or else there is no way round."""
    at, walls = body.at, ground_under(walk.passage, body).walls
    return bool(trip.route.short or at == goal or line_is_clear(walls, at, goal, POINT_RADIUS))


@inline
def _set_velocity(walk: WalkArgs, body: Disc, trip: Trip) -> None:
    """Want the velocity towards the waypoint, or with no route yet, straight for the goal."""
    progress = trip.progress
    aim, beyond = trip.order.goal, 0.0
    if has_route(trip):
        waypoint = walk.waypoints[trip.route.cursor]
        aim, beyond, progress.shoving = waypoint.at, waypoint.to_go, waypoint.shove
    offset = 0j if progress.at_link else aim - body.at
    distance = length(offset)
    if has_route(trip):
        progress.remaining = distance + beyond
    reach = _COURSE_RADII * body.radius
    progress.course = offset * (1.0 / distance) if distance > 0.0 else 0j
    if has_route(trip) and distance < reach:  # those who funnel into one doorway share a course
        legs = walk.waypoints[trip.route.cursor : trip.route.last]
        progress.course = unit(point_along(legs, body.at, reach, False) - body.at)
    top = distance / walk.dt
    if body.acceleration > 0.0:
        # It brakes for corners too, enough to turn within about a body's width.
        room = distance + min(beyond, 2.0 * body.radius)
        half = body.acceleration * walk.dt / 2  # it brakes in whole ticks
        top = min(top, math.sqrt(half * half + 2.0 * body.acceleration * room) - half)
    wanted = offset * (min(body.speed, top) / distance) if distance > 0.0 else 0j
    if trip.order.target != NOBODY and distance > 0.0:
        wanted = _pursue(walk, body, trip, wanted, offset, top)
    progress.wanted = wanted


@kernel
def _pursue(
    walk: WalkArgs, body: Disc, trip: Trip, wanted: complex, offset: complex, top: float
) -> complex:
    """`wanted`, adjusted to follow or intercept a target that is moving."""
    order, route, target = trip.order, trip.route, walk.bodies.velocity[trip.order.target]
    if order.keeps_pace and not route.short:
        to_go = trip.progress.remaining if has_route(trip) else length(offset)
        lag = to_go - _reach_to_target(walk, body, order)
        return pursuit.follow_leader(body, trip, wanted, lag, target, walk.dt)
    is_on_last_leg = route.cursor == route.last - 1 and order.goal == route.end_goal
    if target != 0j and is_on_last_leg and not (route.short or trip.progress.shoving):
        return pursuit.intercept(ground_under(walk.passage, body), body, offset, target, top)
    return wanted


@kernel
def point_along(legs: Array, point: complex, distance: float, stops_at_obstacles: bool) -> complex:
    """The point `distance` along these waypoints from `point`, or the last before a link."""
    for leg in legs:
        if leg.jump or (stops_at_obstacles and leg.shove):
            break
        if length(leg.at - point) >= distance:
            return point + unit(leg.at - point) * distance
        point, distance = leg.at, distance - length(leg.at - point)
    return point
