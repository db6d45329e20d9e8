"""Walking a route: which waypoint to head for, how fast, and when the move is over."""

import math
from typing import NamedTuple

from footfall.components.records import NOBODY, Array, Record
from footfall.components.travel import Reason, Status
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.prefetching import LOOK_AHEAD, prefetch
from footfall.systems.jit.references import by_reference
from footfall.systems.navigation.following.progress import has_settled, watch_progress
from footfall.systems.navigation.following.resting import keep_place, stopping_speed
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.orders import (
    ask,
    drop_route,
    end,
    has_drifted,
    has_route,
    is_active,
)
from footfall.systems.navigation.regions import Regions, nearest_heart, nearest_in
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, dot, length, offset_from_segment
from footfall.systems.spatial.walls import NOWHERE, line_is_clear, step_out

CONTACT = 0.02  # m between two bodies that counts as touching
_THERE = 1e-3  # m from the end of a route
_LOOK_INTERVAL = 0.25  # s between looks along the route; agents take turns
_DOUBT_INTERVAL = 0.5  # s between replans for an obstacle that keeps moving
_STEP_BACK = 6.0  # radii that it will go back to a waypoint, rather than replan
_SLIDE_SHARE = 0.5  # of a radius: a corner that intrudes less than this can be slid round


class Walk(NamedTuple):
    bodies: Array
    travel: Array
    steering: Array
    waypoints: Array
    regions: Regions
    ground: Ground
    tick: int
    dt: float


@entry
def follow_routes(walk: Walk, limits: Array, first: int, last: int) -> None:
    shared = by_reference(walk)
    for row in range(first, last):
        prefetch(shared.waypoints[shared.travel[min(row + LOOK_AHEAD, last - 1)].cursor])
        if is_active(shared.travel[row]):
            _follow(shared, limits, row)
        elif shared.travel[row].keeps_place:
            body, move, steering = shared.bodies[row], shared.travel[row], shared.steering[row]
            keep_place(shared.ground, shared.regions, body, move, steering, shared.dt)


@inline
def _follow(walk: Walk, limits: Array, row: int) -> None:
    body, move = walk.bodies[row], walk.travel[row]
    interval = int(_LOOK_INTERVAL / walk.dt) + 1
    is_looking = (walk.tick + body.entity) % interval == 0 or move.planned == walk.tick
    if not _track_goal(walk, move):
        return
    if has_route(move) and move.goal != move.end_goal:
        _bend_to_goal(walk, limits, body, move)
    if has_route(move):
        _choose_waypoint(walk, body, move, is_looking)
    if _has_arrived(walk, body, move) or has_settled(move, walk.steering[row], walk.dt):
        _finish(walk, body, move)
    elif body.speed == 0.0:
        end(move, Status.BLOCKED, Reason.IMMOVABLE)
    else:
        _set_pace(walk, body, move)
        if move.doubtful and (walk.tick - move.planned) * walk.dt >= _DOUBT_INTERVAL:
            ask(move, walk.tick)
        if has_route(move):
            watch_progress(body, move, walk.steering[row], walk.tick, walk.dt)


@kernel
def _finish(walk: Walk, body: Record, move: Record) -> None:
    if move.short and move.partial and length(move.goal - body.at) > move.within + _THERE:
        end(move, Status.PARTIAL, move.reason)
        return
    end(move, Status.ARRIVED, Reason.NONE)
    move.vantage = body.at
    move.keeps_place = move.to_shape or length(move.goal - body.at) <= _THERE
    if move.to_shape:  # where to move over to, if others need room to get in
        move.goal = nearest_heart(walk.regions, walk.regions.table[move.place], body.at)


@inline
def _track_goal(walk: Walk, move: Record) -> bool:
    """Keep the goal on a target that moves. False if the target is gone."""
    if move.target != NOBODY:
        target = walk.bodies[move.target]
        if target.entity != move.target_entity:
            end(move, Status.UNREACHABLE, Reason.TARGET_GONE)
            return False
        move.goal = target.at
    return True


@kernel
def _bend_to_goal(walk: Walk, limits: Array, body: Record, move: Record) -> None:
    """Move the route's end to a goal that has shifted, or ask for a new route."""
    ground, tip, radius = walk.ground, walk.waypoints[move.last - 1], max(body.radius, POINT_RADIUS)
    behind = body.at if move.cursor == move.last - 1 else walk.waypoints[move.last - 2].at
    goal = step_out(ground.walls, move.goal, radius, limits)
    can_bend = goal != NOWHERE and not (move.short or tip.jump)
    if can_bend and line_is_clear(ground.walls, behind, goal, radius):
        tip.at, move.end_goal = goal, move.goal
    if move.end_goal != move.goal and (walk.tick - move.planned) * walk.dt >= _LOOK_INTERVAL:
        ask(move, walk.tick)
    if has_drifted(move):
        ask(move, walk.tick)


@inline
def _choose_waypoint(walk: Walk, body: Record, move: Record, is_looking: bool) -> None:
    waypoints, radius = walk.waypoints, max(body.radius, POINT_RADIUS)
    while move.cursor < move.last - 1 and not waypoints[move.cursor].jump:
        if not _may_pass(walk, body.at, radius, move.cursor, is_looking):
            break
        move.cursor += 1
    if waypoints[move.cursor].jump:
        move.warping, move.warp_to = True, waypoints[move.cursor].at
        waypoints[move.cursor].jump = False
        move.first = move.cursor  # there is no going back
        if move.cursor < move.last - 1 and not waypoints[move.cursor + 1].jump:
            move.cursor += 1  # the landing spot may be taken, and need not be trodden on
    elif is_looking:
        _keep_in_view(walk, body.at, radius, move)


@inline
def _may_pass(walk: Walk, at: complex, radius: float, cursor: int, is_looking: bool) -> bool:
    """Whether to leave the waypoint at `cursor` for the next."""
    this, following = walk.waypoints[cursor], walk.waypoints[cursor + 1]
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
    planned = price(walk.ground.terrain, at, this.at) + following.cost
    return is_shortcut(walk.ground, at, following.at, radius, planned)


@kernel
def _keep_in_view(walk: Walk, at: complex, radius: float, move: Record) -> None:
    """An agent that has been pushed round a corner goes back a waypoint or two, or replans."""
    slim = max(_SLIDE_SHARE * radius, POINT_RADIUS)
    for cursor in range(move.cursor, max(move.first, move.cursor - 3) - 1, -1):
        there = walk.waypoints[cursor].at
        is_worth_it = cursor == move.cursor or length(there - at) <= _STEP_BACK * radius
        if is_worth_it and line_is_clear(walk.ground.walls, at, there, slim):
            move.cursor = cursor
            break
    else:
        drop_route(move)
        ask(move, walk.tick)
        return
    # Far off its leg, the way back may lead through a gap or a crate that the plan never met.
    this, behind = walk.waypoints[move.cursor], walk.waypoints[max(move.cursor - 1, move.first)]
    is_astray = length(offset_from_segment(at, behind.at, this.at)) > radius
    if is_astray and not (this.shove or is_shortcut(walk.ground, at, this.at, slim, math.inf)):
        ask(move, walk.tick)


@inline
def _has_arrived(walk: Walk, body: Record, move: Record) -> bool:
    goal, within = move.goal, move.within
    if move.target != NOBODY:
        within += body.radius + walk.bodies[move.target].radius + CONTACT
    elif move.place != NOBODY:
        region = walk.regions.table[move.place]
        move.to_shape = region.last > region.first
        goal = nearest_in(walk.regions, region, body.at) if move.to_shape else goal
    if length(goal - body.at) <= within and _is_in_reach(walk, body.at, goal, move):
        return True
    if not has_route(move) or move.cursor < move.last - 1:
        return False
    distance = length(walk.waypoints[move.cursor].at - body.at)
    if move.goal == move.end_goal:
        return distance <= max(_THERE, 0.0 if move.short else move.within)
    if distance <= _THERE:
        ask(move, walk.tick)
    return False


@kernel
def _is_in_reach(walk: Walk, at: complex, goal: complex, move: Record) -> bool:
    """Near the goal but behind a wall is not there, unless there is no way round."""
    return bool(
        move.short or at == goal or line_is_clear(walk.ground.walls, at, goal, POINT_RADIUS)
    )


@inline
def _set_pace(walk: Walk, body: Record, move: Record) -> None:
    """Head for the waypoint, or with no route yet, straight for the goal."""
    aim, beyond = move.goal, 0.0
    if has_route(move):
        waypoint = walk.waypoints[move.cursor]
        aim, beyond, move.shoving = waypoint.at, waypoint.to_go, waypoint.shove
    offset = 0j if move.warping else aim - body.at
    distance = length(offset)
    if has_route(move):
        move.remaining = distance + beyond
    speed = min(body.speed, distance / walk.dt)
    if body.acceleration > 0.0:
        # It brakes for corners too, enough to turn within about a body's width.
        room = distance + min(beyond, 2.0 * body.radius)
        speed = min(speed, stopping_speed(body.acceleration, room, walk.dt))
    move.wanted = offset * (speed / distance) if distance > 0.0 else 0j
