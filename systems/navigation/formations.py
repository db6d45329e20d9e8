"""Formations: keeps a group in shape on the way to its slots.

Each member walks its own route, so it arrives whatever the others do. Where there is room, it
changes speed and edges sideways until it has as far to go, in the same direction, as the rest.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import Array, Ints, Record
from footfall.components.store import Resource, Store
from footfall.components.travel import FORMATION_SLOTS, ORDERS, Status
from footfall.systems.agents import BodyRow, MoveRow, body_row, move_row
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.orders import WalkArgs, is_active
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial import vectors
from footfall.systems.spatial.per_agent_geometry import OwnGround, ground_under
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, cross, dot, length, unit
from footfall.systems.spatial.walls import sweep_is_clear

_GAIN = 1.5  # m/s for each metre out of place
_SLOWEST, _MOST_ASIDE = 0.2, 0.8  # of the formation's speed
_ALONG_WITH = 0.6  # cosine of the angle from its route within which it goes the group's way
_ASIDE_PER_METRE = 0.5  # m/s for each metre to its next waypoint, so that it homes in on that
_CLEAR_AHEAD = 8.0  # radii of free ground that a place in the formation needs in front of it ...
_FUNNEL = 1.5  # ... and so many metres more for each that the place is to the side of the middle
_WALL_MARGIN = 5.0  # radii from any wall, within which a slow one would hold up the rest
_MOST_COST_RATIO = 1.05  # times the cost of its own way, above which it keeps to that


class _Formation(NamedTuple):
    """A summary of the members of a formation that are walking."""

    at: complex  # their middle
    to_go: complex  # the mean of the lines to their slots
    way: complex  # unit vector
    speed: float  # m/s: that of the slowest, on plain ground
    base_speed: float  # m/s for one in its place, at which those behind theirs can catch up


@dataclass
class FormationState(Resource, key="formations"):
    count: int = 0  # that have been formed
    is_active: bool = False


class FormationSystem:
    """Keeps track of who is in which formation, and steers them."""

    def __init__(self, store: Store) -> None:
        self._agents, self.state = store.agents, store.add_resource(FormationState())

    def add(self, rows: Array, facing: complex) -> None:
        """Make a formation of those who have just been sent to their slots."""
        self.state.count, self.state.is_active = self.state.count + 1, True
        self._agents[FORMATION_SLOTS][rows] = facing, 1, self.state.count, False
        self._agents[ORDERS]["in_formation"][rows] = True

    def steer(self, walk: WalkArgs) -> None:
        """Adjust the members' wanted velocities, after routes have been followed."""
        slots = self._agents[FORMATION_SLOTS]
        rows = self._agents.column((ORDERS, "in_formation")).nonzero()[0]
        self.state.is_active = len(rows) > 0
        _steer_all(walk, slots, rows[np.argsort(slots["formation_id"][rows], kind="stable")])


@entry
def _steer_all(walk: WalkArgs, slots: Annotated[Array, FORMATION_SLOTS], rows: Ints) -> None:
    """Steer each formation's members. `rows` are in the order of their formations."""
    first = 0
    for last in range(1, len(rows) + 1):
        if last == len(rows) or slots[rows[last]].formation_id != slots[rows[first]].formation_id:
            formation = _summarise(walk, rows[first:last])
            for row in rows[first:last]:
                _steer_member(walk, formation, row, slots[row])
            first = last


@inline
def _is_walking(move: MoveRow) -> bool:
    is_walking = move.order.status == Status.MOVING and move.progress.wanted != 0j
    return bool(is_walking and not move.order.returning)


@inline
def _summarise(walk: WalkArgs, rows: Array) -> _Formation:
    at, to_go, way, speed, count = 0j, 0j, 0j, math.inf, 0
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if _is_walking(move):
            at, to_go = at + body.at, to_go + move.order.goal - body.at
            way, count = way + unit(move.progress.wanted), count + 1
            speed = min(speed, walk.bodies.body[row].speed)
    share, base_speed = 1.0 / max(count, 1), speed
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if _is_walking(move):
            lag = dot(move.order.goal - body.at - to_go * share, unit(move.progress.wanted))
            base_speed = min(base_speed, body.speed - _GAIN * lag)
    return _Formation(at * share, to_go * share, unit(way), speed, base_speed)


@kernel
def _steer_member(walk: WalkArgs, formation: _Formation, row: int, slot: Record) -> None:
    """Keep a walking member in place, or turn one that has arrived to the formation's facing."""
    body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
    if is_active(move):
        slot.has_final_facing = False
        if _is_walking(move):
            walk.bodies.intent[row] = move.progress.wanted = _velocity(walk, formation, body, move)
    elif not move.progress.keeps_place:
        move.order.in_formation = move.order.waits
    elif not slot.has_final_facing:
        motion = walk.bodies.motion[row]
        most = math.radians(body.turn_rate) * walk.dt if body.turn_rate > 0.0 else math.pi
        if not motion.faces_aim:
            motion.facing = vectors.turned_towards(motion.facing, slot.facing, most)
        slot.has_final_facing = motion.faces_aim or motion.facing == slot.facing


@inline
def _velocity(walk: WalkArgs, formation: _Formation, body: BodyRow, move: MoveRow) -> complex:
    """The velocity that brings a member to its place in the moving formation, if there is room."""
    ground, progress, at = ground_under(walk.world, body), move.progress, body.at
    way, error = unit(progress.wanted), move.order.goal - at - formation.to_go
    ahead, place = length(walk.waypoints[move.route.cursor].at - at), at + error
    # It needs room to get to its place, and to go on from there as the formation is going.
    clear = _CLEAR_AHEAD * body.radius + _FUNNEL * abs(cross(formation.way, place - formation.at))
    beyond = place + formation.way * min(clear, length(formation.to_go))
    has_room = _is_free(ground, body, way, at, place) and _is_free(ground, body, way, place, beyond)
    if has_room and dot(way, formation.way) > _ALONG_WITH and ahead > _CLEAR_AHEAD * body.radius:
        way = formation.way
    speed, aside = formation.base_speed + _GAIN * dot(error, way), way * 1j * cross(way, error)
    if not has_room:
        # Past a narrow place, it spreads out and waits, once that holds nobody up.
        is_through = move.route.cursor == move.route.last - 1
        if not (is_through and sweep_is_clear(ground.walls, at, at, _WALL_MARGIN * body.radius)):
            speed = max(speed, formation.speed)
        if not (is_through and _is_free(ground, body, way, at, at + aside)):
            aside = 0j
    if speed < formation.speed and dot(body.velocity, way) > 0.5 * _SLOWEST * formation.speed:
        progress.blocked_time = 0.0  # it is slow on purpose
    speed = min(max(speed, _SLOWEST * formation.speed), length(progress.wanted))
    aside = capped(aside * _GAIN, min(_MOST_ASIDE * formation.speed, _ASIDE_PER_METRE * ahead))
    return capped(way * speed + aside, body.speed)


@kernel
def _is_free(ground: OwnGround, body: BodyRow, way: complex, a: complex, b: complex) -> bool:
    """Whether a line is clear, and no dearer than the ground that the body is walking on."""
    radius = max(body.radius, POINT_RADIUS)
    rate = price(ground.terrain, body.at, body.at + way * radius) / radius
    return is_shortcut(ground, a, b, radius, length(b - a) * rate * _MOST_COST_RATIO)
