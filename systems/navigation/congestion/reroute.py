"""A walker with jams on its route asks for a search, which has to beat that route by a margin."""

from typing import Annotated, NamedTuple

from footfall.components.body import Bodies
from footfall.components.records import Array, Ints, Record
from footfall.components.travel import REROUTES, WAYPOINT, Stage, Travel
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.orders import ask
from footfall.systems.navigation.regions import Regions
from footfall.systems.spatial.jams import Jams, delay_along
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, ground_under
from footfall.systems.spatial.terrain import price

_SETTLING_TIME = 30.0  # s after a change of route, in which it does not think again
_LEAST_SAVING = 0.5  # s
# Of the delay ahead, that another way has to save. People differ, so they do not all go at once.
_LEAST_MARGIN, _MOST_MARGIN = 0.15, 0.45
_RELUCTANCE = 0.35  # more of it, for each time that it has changed its mind
_LEAST_CHARGE = 5.0  # m
_GOLDEN_SHARE = 0.6180339887498949
_MOST_SWITCHES = 2  # until it has got ...
_FRESH_START = 20.0  # m further than it was at the last


class Scales(NamedTuple):
    bodies: Bodies
    travel: Travel
    reroutes: Annotated[Array, REROUTES]
    waypoints: Annotated[Array, WAYPOINT]
    regions: Regions
    passage: CollisionWorld
    jams: Jams
    tick: int
    rate: float


@entry
def weigh_up(scales: Scales, rows: Ints, allowance: float) -> None:
    """`allowance` is in metres of route, since a long search costs more."""
    for row in rows:
        if allowance > 0.0:
            body, trip = disc_of(scales.bodies, row), trip_of(scales.travel, row)
            allowance -= _think_again(scales, body, trip, scales.reroutes[row])


@kernel
def _think_again(scales: Scales, body: Disc, trip: Trip, reroutes: Record) -> float:
    """Returns how much of the allowance that takes."""
    route = trip.route
    if trip.progress.remaining < route.switched_at - _FRESH_START:
        route.switches = 0
    is_settling = route.switches > 0 and scales.tick - route.planned < _SETTLING_TIME * scales.rate
    is_free_to = route.switches < _MOST_SWITCHES and trip.path_request.stage == Stage.NOTHING
    if not is_free_to or is_settling or route.short:
        return 0.0
    cost, delay = _price_route(scales, body, route)
    margin = _LEAST_MARGIN + (_MOST_MARGIN - _LEAST_MARGIN) * (body.entity * _GOLDEN_SHARE % 1.0)
    saving = _LEAST_SAVING * body.speed + (margin + _RELUCTANCE * route.switches) * delay
    if saving >= delay:
        return 0.0
    ask(trip, scales.tick)
    trip.path_request.is_optional, reroutes.to_beat = True, cost + delay - saving
    reroutes.asked = scales.tick
    return float(_LEAST_CHARGE + trip.progress.remaining)


@inline
def _price_route(scales: Scales, body: Disc, route: Record) -> tuple[float, float]:
    """What the rest of it would cost if it were clear, and what jams add."""
    first, terrain = scales.waypoints[route.cursor], ground_under(scales.passage, body).terrain
    cost = first.cost if first.jump or first.shove else price(terrain, body.at, first.at)
    behind, delay = body.at, 0.0
    for index in range(route.cursor, route.last):
        leg = scales.waypoints[index]
        cost += leg.cost if index > route.cursor else 0.0
        delay += 0.0 if leg.jump else delay_along(scales.jams, behind, leg.at)
        behind = leg.at
    return cost, delay
