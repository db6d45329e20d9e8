"""Works out which routes a change to the world affects. The rest are left alone."""

from typing import Annotated

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import POINT, Array, Ints, Record, record
from footfall.components.travel import WAYPOINT, Stage, Travel
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.orders import drop_route, has_route, request_route
from footfall.systems.spatial.obstacles import tolls_along
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, OwnGround, ground_under
from footfall.systems.spatial.vectors import POINT_RADIUS, length, offset_from_segment
from footfall.systems.spatial.walls import is_on_ground, line_is_clear

# A disc in which something happened.
CHANGE = record(at=POINT, reach=np.float64, kind=np.uint8, least_cost=np.float64)
ONLY_WALLS = 0.0  # as the least cost of a metre, in news of an opening that is no change of terrain
CLOSED, OPENED, OBSTACLE, REPRICED = range(4)

_WORTH_REPLANNING = 1.0  # m that a new opening must be able to save
_MOST_OPTIONAL_REPLANS = (
    2  # for one move; any more, and a flapping door could turn it round for ever
)
_SLIM = 0.9  # of a radius


@entry
def recheck_routes(
    bodies: Bodies,
    travel: Travel,
    waypoints: Annotated[Array, WAYPOINT],
    passage: CollisionWorld,
    rows: Ints,
    change: Annotated[Array, CHANGE],
    tick: int,
) -> None:
    for row in rows:
        body, trip = disc_of(bodies, row), trip_of(travel, row)
        for index in range(len(change)):
            if not has_route(trip):
                break
            if change[index].kind == OPENED:
                _consider_opening(waypoints, body, trip, change[index], tick)
            else:
                _check_legs(ground_under(passage, body), waypoints, body, trip, change[index], tick)


@kernel
def _consider_opening(waypoints: Array, body: Disc, trip: Trip, change: Record, tick: int) -> None:
    route = trip.route
    is_by_goal = length(trip.order.goal - change.at) <= change.reach + body.radius
    if is_by_goal and not route.short and waypoints[route.last - 1].at != trip.order.goal:
        route.end_goal = waypoints[route.last - 1].at  # so that the end is bent to the goal again
    by_opening = (
        length(change.at - body.at) + length(trip.order.goal - change.at) - 2.0 * change.reach
    )
    least, planned = max(by_opening, length(trip.order.goal - body.at)), trip.progress.remaining
    if change.least_cost != ONLY_WALLS:
        least, planned = least * change.least_cost, 0.0
        for leg in waypoints[route.cursor : route.last]:
            planned += leg.cost
    may_gain = least < planned - _WORTH_REPLANNING
    is_free_to = (
        route.optional_replans < _MOST_OPTIONAL_REPLANS and trip.path_request.stage == Stage.NOTHING
    )
    if is_free_to and (may_gain or route.short or trip.progress.shoving):
        route.optional_replans += 1
        request_route(trip, tick)


@kernel
def _check_legs(
    ground: OwnGround, waypoints: Array, body: Disc, trip: Trip, change: Record, tick: int
) -> None:
    route = trip.route
    behind, radius = body.at, max(body.radius, POINT_RADIUS)
    for index in range(route.cursor, route.last):
        leg = waypoints[index]
        if leg.jump:
            behind = leg.at  # only the landing spot matters
        if length(offset_from_segment(change.at, behind, leg.at)) <= change.reach + radius:
            if change.kind == CLOSED:
                # A jostled agent brushes walls on its present leg without being any worse off.
                width = max(_SLIM * radius, POINT_RADIUS) if index == route.cursor else radius
                is_buried = leg.jump and not is_on_ground(ground.walls, leg.at)
                if is_buried or not line_is_clear(ground.walls, behind, leg.at, width):
                    drop_route(trip)
                    request_route(trip, tick)
                    return
            elif change.kind == REPRICED:
                request_route(trip, tick)
            elif leg.shove or tolls_along(ground, behind, leg.at, _SLIM * radius)[0] > 0.0:
                route.needs_recheck = True
        behind = leg.at
