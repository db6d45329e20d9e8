"""Works out which routes a change to the world affects. The rest are left alone."""

from typing import Annotated

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import POINT, Array, Ints, Record, record
from footfall.components.travel import WAYPOINT, Stage, Travel
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.orders import ask, drop_route, has_route
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, OwnGround, ground_under
from footfall.systems.spatial.vectors import POINT_RADIUS, length, offset_from_segment
from footfall.systems.spatial.walls import is_on_ground, line_is_clear

# A disc in which something happened.
NEWS = record(at=POINT, reach=np.float64, kind=np.uint8, least_cost=np.float64)
ONLY_WALLS = 0.0  # as the least cost of a metre, in news of an opening that is no change of terrain
CLOSED, OPENED, OBSTACLE, REPRICED = range(4)

_WORTH_REPLANNING = 1.0  # m that a new opening must be able to save
_SECOND_THOUGHTS = 2  # for one move; any more, and a flapping door could turn it round for ever
_SLIM = 0.9  # of a radius


@entry
def recheck_routes(
    bodies: Bodies,
    travel: Travel,
    waypoints: Annotated[Array, WAYPOINT],
    passage: CollisionWorld,
    rows: Ints,
    news: Annotated[Array, NEWS],
    tick: int,
) -> None:
    for row in rows:
        body, trip = disc_of(bodies, row), trip_of(travel, row)
        for index in range(len(news)):
            if not has_route(trip):
                break
            if news[index].kind == OPENED:
                _consider_opening(waypoints, body, trip, news[index], tick)
            else:
                _check_legs(ground_under(passage, body), waypoints, body, trip, news[index], tick)


@kernel
def _consider_opening(waypoints: Array, body: Disc, trip: Trip, news: Record, tick: int) -> None:
    route = trip.route
    is_by_goal = length(trip.order.goal - news.at) <= news.reach + body.radius
    if is_by_goal and not route.short and waypoints[route.last - 1].at != trip.order.goal:
        route.end_goal = waypoints[route.last - 1].at  # so that the end is bent to the goal again
    by_opening = length(news.at - body.at) + length(trip.order.goal - news.at) - 2.0 * news.reach
    least, planned = max(by_opening, length(trip.order.goal - body.at)), trip.progress.remaining
    if news.least_cost != ONLY_WALLS:
        least, planned = least * news.least_cost, 0.0
        for leg in waypoints[route.cursor : route.last]:
            planned += leg.cost
    may_gain = least < planned - _WORTH_REPLANNING
    is_free_to = (
        route.optional_replans < _SECOND_THOUGHTS and trip.path_request.stage == Stage.NOTHING
    )
    if is_free_to and (may_gain or route.short or trip.progress.shoving):
        route.optional_replans += 1
        ask(trip, tick)


@kernel
def _check_legs(
    ground: OwnGround, waypoints: Array, body: Disc, trip: Trip, news: Record, tick: int
) -> None:
    route = trip.route
    behind, radius = body.at, max(body.radius, POINT_RADIUS)
    for index in range(route.cursor, route.last):
        leg = waypoints[index]
        if leg.jump:
            behind = leg.at  # only the landing spot matters
        if length(offset_from_segment(news.at, behind, leg.at)) <= news.reach + radius:
            if news.kind == CLOSED:
                # A jostled agent brushes walls on its present leg without being any worse off.
                width = max(_SLIM * radius, POINT_RADIUS) if index == route.cursor else radius
                is_buried = leg.jump and not is_on_ground(ground.walls, leg.at)
                if is_buried or not line_is_clear(ground.walls, behind, leg.at, width):
                    drop_route(trip)
                    ask(trip, tick)
                    return
            elif news.kind == REPRICED:
                ask(trip, tick)
            elif leg.shove or penalties_along(ground, behind, leg.at, _SLIM * radius)[0] > 0.0:
                route.needs_recheck = True
        behind = leg.at
