"""Keeps a squad in shape on the way to its slots.

Each member walks its own route, so it arrives whatever the others do. Where there is room, it
changes pace and edges sideways until it has as far to go, in the same direction, as the rest.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies, bodies_of
from footfall.components.records import Array, Ints, Record
from footfall.components.store import Resource, Store
from footfall.components.travel import FORMATION_SLOTS, ORDERS, WAYPOINT, Status, Travel, travel_of
from footfall.systems.agents import Disc, Trip, disc_of, trip_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.orders import is_active
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, OwnGround, ground_under
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    capped,
    cross,
    dot,
    length,
    turned_towards,
    unit,
)
from footfall.systems.spatial.walls import sweep_is_clear

_GAIN = 1.5  # m/s for each metre out of place
_SLOWEST, _MOST_ASIDE = 0.2, 0.8  # of the squad's pace
_ALONG_WITH = 0.6  # cosine of the angle from its route within which it goes the squad's way
_ASIDE_PER_METRE = 0.5  # m/s for each metre to its next waypoint, so that it homes in on that
_CLEAR_AHEAD = 8.0  # radii of free ground that a place in the formation needs in front of it ...
_FUNNEL = 1.5  # ... and so many metres more for each that the place is to the side of the middle
_ELBOW_ROOM = 5.0  # radii from any wall, within which one that dawdled would hold up the rest
_ROUGH_GOING = 1.05  # times the cost of its own way, above which it keeps to that


class Parade(NamedTuple):
    bodies: Bodies
    travel: Travel
    ranks: Annotated[Array, FORMATION_SLOTS]
    waypoints: Annotated[Array, WAYPOINT]
    passage: CollisionWorld
    dt: float


class Squad(NamedTuple):
    """Those of its members that are walking."""

    at: complex  # their middle
    to_go: complex  # the mean of the lines to their slots
    way: complex  # unit vector
    terrain_speed: float  # m/s: that of the slowest, on plain ground
    step: float  # m/s for one in its place, at which those behind theirs can catch up


@dataclass
class FormationState(Resource):
    squads: int = 0  # that have been formed
    is_anyone_marching: bool = False


class FormationSystem:
    def __init__(self, store: Store, space: Space) -> None:
        self._agents, self._space = store.agents, space
        self._muster = store.register("formations", FormationState())

    def enlist(self, rows: Array, facing: complex) -> None:
        """Make a squad of those who have just been sent to their slots."""
        self._muster.squads, self._muster.is_anyone_marching = self._muster.squads + 1, True
        self._agents[FORMATION_SLOTS][rows] = facing, self._muster.squads, False
        self._agents[ORDERS]["in_formation"][rows] = True

    def steer(self, waypoints: Array, dt: float) -> None:
        """After routes have been followed."""
        if self._muster.is_anyone_marching:
            agents, ranks = self._agents, self._agents[FORMATION_SLOTS]
            rows = agents.column((ORDERS, "in_formation")).nonzero()[0]
            self._muster.is_anyone_marching = len(rows) > 0
            ground = waypoints, self._space.passage
            parade = Parade(bodies_of(agents), travel_of(agents), ranks, *ground, dt)
            march(parade, rows[np.argsort(ranks["formation_id"][rows], kind="stable")])


@entry
def march(parade: Parade, rows: Ints) -> None:
    """`rows` are in the order of their squads."""
    first = 0
    for last in range(1, len(rows) + 1):
        if (
            last == len(rows)
            or parade.ranks[rows[last]].formation_id != parade.ranks[rows[first]].formation_id
        ):
            formation_id = _survey(parade, rows[first:last])
            for row in rows[first:last]:
                _drill(parade, formation_id, row)
            first = last


@inline
def _is_on_the_march(trip: Trip) -> bool:
    is_walking = trip.order.status == Status.MOVING and trip.progress.wanted != 0j
    return bool(is_walking and not trip.order.returning)


@inline
def _survey(parade: Parade, rows: Array) -> Squad:
    at, to_go, way, terrain_speed, count = 0j, 0j, 0j, math.inf, 0
    for row in rows:
        body, trip = disc_of(parade.bodies, row), trip_of(parade.travel, row)
        if _is_on_the_march(trip):
            at, to_go = at + body.at, to_go + trip.order.goal - body.at
            way, count = way + unit(trip.progress.wanted), count + 1
            terrain_speed = min(terrain_speed, parade.bodies.body[row].speed)
    share, step = 1.0 / max(count, 1), terrain_speed
    for row in rows:
        body, trip = disc_of(parade.bodies, row), trip_of(parade.travel, row)
        if _is_on_the_march(trip):
            lag = dot(trip.order.goal - body.at - to_go * share, unit(trip.progress.wanted))
            step = min(step, body.speed - _GAIN * lag)
    return Squad(at * share, to_go * share, unit(way), terrain_speed, step)


@kernel
def _drill(parade: Parade, formation_id: Squad, row: int) -> None:
    body, trip, rank = disc_of(parade.bodies, row), trip_of(parade.travel, row), parade.ranks[row]
    if is_active(trip):
        rank.has_final_facing = False
        if _is_on_the_march(trip):
            parade.bodies.intent[row] = trip.progress.wanted = _in_step(
                parade, formation_id, body, trip
            )
    elif not trip.progress.keeps_place:
        trip.order.in_formation = False
    elif not rank.has_final_facing:
        _dress(parade.bodies.motion[row], body, rank, parade.dt)


@inline
def _dress(motion: Record, body: Disc, rank: Record, dt: float) -> None:
    most = math.radians(body.turn_rate) * dt if body.turn_rate > 0.0 else math.pi
    if not motion.faces_aim:
        motion.facing = turned_towards(motion.facing, rank.facing, most)
    rank.has_final_facing = motion.faces_aim or motion.facing == rank.facing


@inline
def _in_step(parade: Parade, formation_id: Squad, body: Disc, trip: Trip) -> complex:
    """The velocity that it should want."""
    ground, progress = ground_under(parade.passage, body), trip.progress
    way, error = unit(progress.wanted), trip.order.goal - body.at - formation_id.to_go
    ahead = length(parade.waypoints[trip.route.cursor].at - body.at)
    has_room = _has_room_in_line(ground, formation_id, body, way, error)
    if has_room and dot(way, formation_id.way) > _ALONG_WITH and ahead > _CLEAR_AHEAD * body.radius:
        way = formation_id.way
    terrain_speed, aside = formation_id.step + _GAIN * dot(error, way), way * 1j * cross(way, error)
    if not has_room:
        # Past a narrow place, it spreads out and waits, once that holds nobody up.
        is_through = trip.route.cursor == trip.route.last - 1
        if not (
            is_through and sweep_is_clear(ground.walls, body.at, body.at, _ELBOW_ROOM * body.radius)
        ):
            terrain_speed = max(terrain_speed, formation_id.terrain_speed)
        if not (is_through and _is_free(ground, body, way, body.at, body.at + aside)):
            aside = 0j
    if (
        terrain_speed < formation_id.terrain_speed
        and dot(body.velocity, way) > 0.5 * _SLOWEST * formation_id.terrain_speed
    ):
        progress.blocked_time = 0.0  # it is slow on purpose
    terrain_speed = min(
        max(terrain_speed, _SLOWEST * formation_id.terrain_speed), length(progress.wanted)
    )
    aside = capped(
        aside * _GAIN, min(_MOST_ASIDE * formation_id.terrain_speed, _ASIDE_PER_METRE * ahead)
    )
    return capped(way * terrain_speed + aside, body.speed)


@inline
def _has_room_in_line(
    ground: OwnGround, formation_id: Squad, body: Disc, way: complex, error: complex
) -> bool:
    """Whether it can get to its place, and go on from there as the squad is going."""
    place = body.at + error
    ahead = _CLEAR_AHEAD * body.radius + _FUNNEL * abs(
        cross(formation_id.way, place - formation_id.at)
    )
    beyond = place + formation_id.way * min(ahead, length(formation_id.to_go))
    return _is_free(ground, body, way, body.at, place) and _is_free(
        ground, body, way, place, beyond
    )


@kernel
def _is_free(ground: OwnGround, body: Disc, way: complex, a: complex, b: complex) -> bool:
    """Whether a line is clear, and no dearer than the ground that the body is walking on."""
    radius = max(body.radius, POINT_RADIUS)
    rate = price(ground.terrain, body.at, body.at + way * radius) / radius
    return is_shortcut(ground, a, b, radius, length(b - a) * rate * _ROUGH_GOING)
