"""Turns moves into path requests, and takes on the answers."""

import math
from typing import Annotated

from footfall.components.body import Bodies
from footfall.components.records import NOBODY, Array, Ints, Record
from footfall.components.travel import ORDERS, WAYPOINT, Stage, Status, Travel
from footfall.systems.agents import Trip, trip_of
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.orders import end, has_route
from footfall.systems.navigation.regions import REGION
from footfall.systems.navigation.search.workspace import REQUEST, Answer
from footfall.systems.spatial.vectors import dot, length, offset_from_segment, unit

_SAME_WAY = 0.95  # cosine of the angle between two first legs
_OTHER_WAY = 1.5  # m between routes
_CORNERS_COMPARED = 4
_MANY = 100  # switches; the count must fit in a byte


@entry
def write_requests(
    bodies: Bodies,
    orders: Annotated[Array, ORDERS],
    regions: Annotated[Array, REGION],
    rows: Ints,
    out: Annotated[Array, REQUEST],
) -> None:
    for index in range(len(rows)):
        row, request = rows[index], out[index]
        order, radius = orders[row], bodies.body[row].radius
        request.start, request.goal, request.radius = bodies.at[row], order.goal, radius
        request.slack = math.inf if order.partial else order.within
        if order.target != NOBODY and bodies.entities[order.target] == order.target_entity:
            # A small target may stand where this body cannot, and still be within its reach.
            request.slack += radius + bodies.body[order.target].radius
        if order.place != NOBODY:
            request.first_other = regions[order.place].first_goal
            request.last_other = regions[order.place].last_goal


@entry
def take_answers(
    travel: Travel,
    waypoints: Annotated[Array, WAYPOINT],
    written: int,
    rows: Ints,
    requests: Annotated[Array, REQUEST],
    found: Annotated[Array, WAYPOINT],
    tick: int,
) -> int:
    """Routes are copied from `found` to `waypoints[written:]`. Returns how far that then goes."""
    for index in range(len(rows)):
        trip, request = trip_of(travel, rows[index]), requests[index]
        trip.path_request.searching = False
        if request.cost_limit < math.inf and not _is_improvement(trip, request):
            continue
        trip.route.planned_goal = trip.route.end_goal = request.goal
        if request.answer == Answer.PENDING:
            trip.path_request.stage = Stage.QUEUED
        elif request.answer == Answer.BY_AREA or request.answer == Answer.EXHAUSTED:
            end(trip, Status.UNREACHABLE, request.reason)
        else:
            route = found[request.first : request.last]
            request.first, request.last = written, written + len(route)
            for offset in range(len(route)):
                waypoints[written + offset] = route[offset]
            written += len(route)
            _count_switch(waypoints, trip, request)
            _take_route(trip, request, tick)
    return written


@kernel
def _is_improvement(trip: Trip, request: Record) -> bool:
    """For an optional search. Unless it found a quicker way, the route stands."""
    path_request = trip.path_request
    if request.answer == Answer.PENDING:
        path_request.stage = Stage.QUEUED
        return False
    if request.last == request.first or request.short or request.cost > request.cost_limit:
        # Meanwhile it may have come to need a route at any cost.
        path_request.stage = Stage.NOTHING if path_request.is_optional else Stage.TRIAGE
        path_request.is_optional = False
        return False
    path_request.is_optional = False
    return True


@kernel
def _count_switch(waypoints: Array, trip: Trip, request: Record) -> None:
    """Any search among jams can change its mind, whyever it was asked for."""
    route = trip.route
    if request.avoids_jams and has_route(trip):
        old, new = waypoints[route.cursor : route.last], waypoints[request.first + 1 : request.last]
        turns = dot(unit(old[0].at - request.start), unit(new[0].at - request.start)) < _SAME_WAY
        if turns or _parts_company(request.start, old, new):
            route.switches, route.switched_at = min(route.switches + 1, _MANY), request.length


@kernel
def _parts_company(start: complex, old: Array, new: Array) -> bool:
    """Whether a new route soon goes well away from the old one."""
    for corner in new[:_CORNERS_COMPARED]:
        behind, nearest = start, math.inf
        for waypoint in old:
            nearest = min(nearest, length(offset_from_segment(corner.at, behind, waypoint.at)))
            behind = waypoint.at
        if nearest > _OTHER_WAY:
            return True
    return False


@kernel
def _take_route(trip: Trip, request: Record, tick: int) -> None:
    order, route, progress = trip.order, trip.route, trip.progress
    if order.place != NOBODY and not request.short:
        order.goal = route.planned_goal = route.end_goal = request.end  # the choice is made
    # A longer route moves the mark to beat with it, so that walking it counts as progress.
    progress.least_remaining += max(request.length - progress.remaining, 0.0)
    progress.remaining, route.short, order.reason = request.length, request.short, request.reason
    route.first, route.cursor, route.last = request.first, request.first + 1, request.last
    trip.path_request.stage, order.status = Stage.NOTHING, Status.MOVING
    route.planned, route.needs_recheck, route.rounds_wide = tick, False, False
    route.avoids_jams = request.avoids_jams
