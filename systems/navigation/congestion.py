"""Keeps the map of jams, and has those who mind them think again."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import STEERING, Bodies, bodies_of
from footfall.components.people import Pedestrian
from footfall.components.records import POINT, Array, Ints, Record, record
from footfall.components.store import Resource, Store
from footfall.components.travel import REROUTES, WAYPOINT, Stage, Status, Travel, travel_of
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.navigation.orders import request_route
from footfall.systems.navigation.regions import Regions, nearest_in
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.jams import NO_JAMS, Jams, delay_along, map_jams
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, ground_under
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, cross, dot, length, unit
from footfall.systems.system import Clock

_SURVEY_INTERVAL = 0.25  # s
_SMOOTHING_TIME = 1.5  # s over which a walker's pace is averaged

# In surveys. If many thought again at once, they would all rush to the same other way.
_SPREAD_EVERY, _REROUTE_EVERY = 4, 12
_ALLOWANCE = 1000.0  # m of routes that may be searched again at one survey

_COOLDOWN = 30.0  # s after a change of route, in which it does not think again
_LEAST_SAVING = 0.5  # s
# Of the delay ahead, that another way has to save. People differ, so they do not all go at once.
_LEAST_MARGIN, _MOST_MARGIN = 0.15, 0.45
_MARGIN_PER_SWITCH = 0.35  # more of it, for each time that it has changed its mind
_LEAST_CHARGE = 5.0  # m
_GOLDEN_RATIO = 0.6180339887498949
_MOST_SWITCHES = 2  # until it has got ...
_RESET_DISTANCE = 20.0  # m further than it was at the last

BEND = record(
    beyond=POINT,  # a point of the route, some way past the corner
    outward=POINT,  # unit vector; 0 if it has no corner ahead
    corner=POINT,  # rounded, so that all the nodes round one corner agree
    band=np.int64,  # which ring round the corner it is in; negative for a turn to the right
    sharpness=np.float64,  # the innermost have the sharpest turns
)
_BEYOND = 8.0  # m
_BAND = 3.0  # m
_LATTICE = 0.37 + 0.61j  # m; its lines miss the round numbers at which corners are drawn
_ROOM_EACH = 36.0  # square radii of ground that a walker would like
_CORNER_RADII = 4.0  # within which two waypoints are of one corner
_LEAST_OFFSET, _NARROWING = 1.0, 0.7  # m; and the share of one that is tried next
_NEARLY_THERE = 0.5  # m from the point that it swings out to


@dataclass
class JamState(Resource):
    jams: Jams = NO_JAMS


class Traffic:
    def __init__(self, store: Store, avoid_jams: bool | None) -> None:
        """With None, only pedestrians mind jams."""
        self._agents, self._avoid_jams = store.agents, avoid_jams
        self._survey = store.register("jams", JamState())

    @property
    def jams(self) -> Jams:
        return self._survey.jams

    @jams.setter
    def jams(self, jams: Jams) -> None:
        self._survey.jams = jams

    @property
    def has_jams(self) -> bool:
        return len(self._survey.jams.delays) > 0

    @property
    def is_enabled(self) -> bool:
        if self._avoid_jams is None:
            return self._agents.has_any(Pedestrian)
        return self._avoid_jams

    def avoids_jams(self, rows: Array) -> Array:
        """A mask of those whose routes have jams to heed."""
        if self._avoid_jams is None and self.has_jams:
            mask: Array = self._agents.has(Pedestrian)[rows]
            return mask
        return np.full(len(rows), self.has_jams)


class JamMonitor:
    def __init__(self, space: Space, clock: Clock, traffic: Traffic) -> None:
        self._space, self._agents = space, space.store.agents
        self._clock, self._traffic = clock, traffic

    def survey(self, buffer: RouteBuffer) -> bool:
        """Before requests are served. Returns whether there are jams."""
        if not self._traffic.is_enabled:
            self._traffic.jams = NO_JAMS
            return False
        if self._clock.tick % (period := self._clock.ticks_in(_SURVEY_INTERVAL)) == 0:
            rows = self._measure_speeds(period / self._clock.rate)
            if len(rows := rows[self._traffic.avoids_jams(rows)]):
                self._steer_round_jams(rows, buffer, self._clock.tick // period)
        return self._traffic.has_jams

    def steer(self) -> None:
        """After routes have been followed, if there are jams."""
        agents = self._agents
        _steer_to_vias(bodies_of(agents), travel_of(agents), agents[REROUTES])

    def _measure_speeds(self, elapsed: float) -> Array:
        """Returns their rows."""
        agents = self._agents
        bodies, travel, shares = bodies_of(agents), travel_of(agents), agents[REROUTES]["share"]
        is_walking = (travel.orders["status"] == Status.MOVING.value) & (
            travel.progress["wanted"] != 0
        )
        rows = np.flatnonzero(is_walking)
        made = (bodies.velocity[rows] / travel.progress["wanted"][rows]).real.clip(0, 1)
        made[~agents[STEERING]["queuing"][rows]] = 1.0  # whatever slows it, it is not a crowd
        shares[rows] += (made - shares[rows]) * min(elapsed / _SMOOTHING_TIME, 1.0)
        shares[~is_walking] = 1.0
        self._traffic.jams = map_jams(bodies.at[rows], bodies.body["radius"][rows], shares[rows])
        if not self._traffic.has_jams:
            travel.routes["rounds_wide"] = False
        return rows

    def _steer_round_jams(self, rows: Array, buffer: RouteBuffer, survey: int) -> None:
        agents, clock = self._agents, self._clock
        bodies, travel, reroutes = bodies_of(agents), travel_of(agents), agents[REROUTES]
        ground = self._space.passage, self._traffic.jams
        routes = buffer.waypoints, buffer.regions
        args = CongestionArgs(bodies, travel, reroutes, *routes, *ground, clock.tick, clock.rate)
        if survey % _SPREAD_EVERY == 0:
            _spread_at_corners(args, rows)
        # Second thoughts can wait for an empty queue, and the longest put off come first.
        if not (travel.path_requests["stage"] == Stage.QUEUED.value).any():
            rows = rows[(bodies.entities[rows] + survey) % _REROUTE_EVERY == 0]
            rows = rows[np.lexsort((bodies.entities[rows], reroutes["asked"][rows]))]
            _request_reroutes(args, rows, _ALLOWANCE)


class CongestionArgs(NamedTuple):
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
def _request_reroutes(args: CongestionArgs, rows: Ints, allowance: float) -> None:
    """`allowance` is in metres of route, since a long search costs more."""
    for row in rows:
        if allowance > 0.0:
            body, trip = disc_of(args.bodies, row), trip_of(args.travel, row)
            allowance -= _request_reroute(args, body, trip, args.reroutes[row])


@kernel
def _request_reroute(args: CongestionArgs, body: Disc, trip: Trip, reroutes: Record) -> float:
    """Returns how much of the allowance that takes."""
    route = trip.route
    if trip.progress.remaining < route.switched_at - _RESET_DISTANCE:
        route.switches = 0
    is_settling = route.switches > 0 and args.tick - route.planned < _COOLDOWN * args.rate
    is_free_to = route.switches < _MOST_SWITCHES and trip.path_request.stage == Stage.NOTHING
    if not is_free_to or is_settling or route.short:
        return 0.0
    cost, delay = _price_route(args, body, route)
    margin = _LEAST_MARGIN + (_MOST_MARGIN - _LEAST_MARGIN) * (body.entity * _GOLDEN_RATIO % 1.0)
    saving = _LEAST_SAVING * body.speed + (margin + _MARGIN_PER_SWITCH * route.switches) * delay
    if saving >= delay:
        return 0.0
    request_route(trip, args.tick)
    trip.path_request.is_optional, reroutes.to_beat = True, cost + delay - saving
    reroutes.asked = args.tick
    return float(_LEAST_CHARGE + trip.progress.remaining)


@inline
def _price_route(args: CongestionArgs, body: Disc, route: Record) -> tuple[float, float]:
    """What the rest of it would cost if it were clear, and what jams add."""
    first, terrain = args.waypoints[route.cursor], ground_under(args.passage, body).terrain
    cost = first.cost if first.jump or first.shove else price(terrain, body.at, first.at)
    behind, delay = body.at, 0.0
    for index in range(route.cursor, route.last):
        leg = args.waypoints[index]
        cost += leg.cost if index > route.cursor else 0.0
        delay += 0.0 if leg.jump else delay_along(args.jams, behind, leg.at)
        behind = leg.at
    return cost, delay


def _spread_at_corners(args: CongestionArgs, rows: Array) -> None:
    bends = np.zeros(len(rows), BEND)
    _find_bends(args, rows, bends)
    keys = bends["sharpness"], bends["band"], bends["corner"]
    order = np.lexsort((args.bodies.entities[rows], *keys))
    _choose_vias(args, rows[order], bends[order])


@entry
def _find_bends(args: CongestionArgs, rows: Ints, bends: Annotated[Array, BEND]) -> None:
    for index in range(len(rows)):
        row, bend = rows[index], bends[index]
        route, at = args.travel.routes[row], args.bodies.at[row]
        node = args.waypoints[route.cursor]
        bend.beyond = _further_on(args.waypoints, route)
        if not (node.jump or node.shove or bend.beyond == node.at):
            arriving, leaving = unit(node.at - at), unit(bend.beyond - node.at)
            bend.outward, bend.sharpness = unit(arriving - leaving), dot(arriving, leaving)
            vertex = node.at - bend.outward * args.bodies.body[row].radius + _LATTICE
            bend.corner = complex(math.floor(vertex.real), math.floor(vertex.imag))
            band = 1 + int(length(node.at - at) / _BAND)
            bend.band = band if cross(arriving, leaving) > 0.0 else -band


@inline
def _further_on(waypoints: Array, route: Record) -> complex:
    point, left = waypoints[route.cursor].at, _BEYOND
    for leg in waypoints[route.cursor + 1 : route.last]:
        if leg.jump or leg.shove:
            break
        if length(leg.at - point) >= left:
            return complex(point + unit(leg.at - point) * left)
        point, left = leg.at, left - length(leg.at - point)
    return complex(point)


@entry
def _choose_vias(args: CongestionArgs, rows: Ints, bends: Annotated[Array, BEND]) -> None:
    """`bends` are in order: by corner, by band, and then from the inside out."""
    offset = 0.0
    for index in range(len(rows)):
        row, bend, before = rows[index], bends[index], bends[max(index - 1, 0)]
        body, route = disc_of(args.bodies, row), args.travel.routes[row]
        if (bend.corner, bend.band) != (before.corner, before.band):
            offset = 0.0
        node = args.waypoints[route.cursor].at
        if (
            route.rounds_wide
            and length(node - args.reroutes[row].rounding) > _CORNER_RADII * body.radius
        ):
            continue  # it sees its way on, but to turn now would cut across those inside it
        route.rounds_wide, args.reroutes[row].rounding = False, node
        if bend.outward != 0j:
            _pass_wide(args, body, row, bend, offset)
            offset += _ROOM_EACH * body.radius**2 / _BAND
        elif route.cursor == route.last - 1 and args.travel.orders[row].to_shape:
            _enter_where_nearest(args, body, row)


@kernel
def _pass_wide(args: CongestionArgs, body: Disc, row: int, bend: Record, offset: float) -> None:
    route, ground = args.travel.routes[row], ground_under(args.passage, body)
    node, radius = args.waypoints[route.cursor].at, max(body.radius, POINT_RADIUS)
    planned = price(ground.terrain, body.at, node) + price(ground.terrain, node, bend.beyond)
    plain = length(node - body.at) + length(bend.beyond - node)
    while offset >= _LEAST_OFFSET:
        via = node + bend.outward * offset
        # The longer way may cost more, but its ground must be no dearer.
        most_in, most_out = (
            length(via - body.at) * planned / plain,
            length(bend.beyond - via) * planned / plain,
        )
        if is_shortcut(ground, body.at, via, radius, most_in) and is_shortcut(
            ground, via, bend.beyond, radius, most_out
        ):
            args.reroutes[row].via, route.rounds_wide = via, True
            return
        offset *= _NARROWING


@kernel
def _enter_where_nearest(args: CongestionArgs, body: Disc, row: int) -> None:
    route, ground = args.travel.routes[row], ground_under(args.passage, body)
    region = args.regions.table[args.travel.orders[row].place]
    end, rim = args.waypoints[route.cursor].at, nearest_in(args.regions, region, body.at)
    via = rim + unit(rim - body.at) * (2.0 * _NEARLY_THERE)
    is_no_slower = delay_along(args.jams, body.at, rim) <= delay_along(args.jams, body.at, end)
    planned, radius = price(ground.terrain, body.at, end), max(body.radius, POINT_RADIUS)
    if is_no_slower and not route.short and is_shortcut(ground, body.at, rim, radius, planned):
        args.reroutes[row].via, route.rounds_wide = via, length(end - rim) > _NEARLY_THERE


@entry
def _steer_to_vias(bodies: Bodies, travel: Travel, reroutes: Annotated[Array, REROUTES]) -> None:
    """Turn the wanted velocity of those who are heading for a point off their routes."""
    for row in range(len(reroutes)):
        route, progress = travel.routes[row], travel.progress[row]
        if route.rounds_wide:
            offset = reroutes[row].via - bodies.at[row]
            route.rounds_wide = (
                length(offset) > _NEARLY_THERE and dot(offset, progress.wanted) > 0.0
            )
        if route.rounds_wide:
            progress.course = unit(reroutes[row].via - bodies.at[row])
            bodies.intent[row] = progress.wanted = progress.course * length(progress.wanted)
