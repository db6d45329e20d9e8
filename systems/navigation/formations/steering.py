"""Keeps a formation in shape on the way to its slots.

Each member has its own route, so it arrives whatever the others do. Where there is room, it leaves
that for its place in the formation, which faces the way that the routes lead. Where there is none,
it follows the route, and changes speed only as far as that holds nobody up.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from footfall.components.records import Array, Ints, Record
from footfall.components.store import Resource, Store
from footfall.components.travel import FORMATION_SLOTS, ORDERS
from footfall.systems.agents import BodyRow, MoveRow, body_row, move_row
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.following.ground_ahead import SAME_COST
from footfall.systems.navigation.formations.march import (
    GAIN,
    March,
    goes_along,
    is_marching,
    lag_of,
    offset_of,
    plan_march,
)
from footfall.systems.navigation.orders import WalkArgs, is_active, request_route
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial import vectors
from footfall.systems.spatial.dear_ground import cost_at, dearest_along, has_terrain
from footfall.systems.spatial.per_agent_geometry import OwnGround, ground_under
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, clamped, cross, dot, length, unit

_FALLS_OUT_AFTER = 60.0  # s without progress, among others
_SLOWEST, _SLOWEST_IN_A_LANE, _MOST_ASIDE = 0.2, 0.85, 0.8  # of the formation's pace
_ASIDE_PER_METRE = 0.5  # m/s for each metre to its next waypoint, so that it homes in on that
_CLEAR_AHEAD = 8.0  # radii of free ground that a place in the formation needs in front of it ...
_FUNNEL = (
    1.5  # ... and so many metres more for each that the place is to the side of the middle ...
)
_PAST_A_BEND = 4.0  # ... but only so many radii beyond its next waypoint
_LEEWAY = 0.6  # m and a radius off its lane, in which one out of its rank can overtake or let by
_ROOM_TO_PASS = 10.0  # radii across its way, without which a slow one would hold up the rest
_SLIM = 0.5  # of a radius, so that a wall that it walks beside does not count
_NEAR_A_WAYPOINT, _ON_THE_WAY = 16.0, 0.85  # radii; cosine of the angle to it
_REPLAN_INTERVAL = 0.5  # s
_LONGEST_DETOUR = 20.0  # s without getting nearer its slot, after which it goes its own way


@dataclass
class FormationState(Resource, key="formations"):
    count: int = 0  # that have been formed
    is_active: bool = False


class FormationSystem:
    """Keeps track of who is in which formation, and steers them."""

    def __init__(self, store: Store) -> None:
        self._agents, self.state = store.agents, store.add_resource(FormationState())

    def add(self, rows: Array, facing: complex, turn: complex) -> None:
        """Make a formation of those who have just been sent to their slots."""
        self.state.count, self.state.is_active = self.state.count + 1, True
        self._agents[FORMATION_SLOTS][rows] = facing, turn, self.state.count, False
        self._agents[ORDERS]["in_formation"][rows] = True

    def heading_of(self, rows: Array) -> complex:
        """The way that these face as one formation, or 0 if they are not in one."""
        if not self._agents[ORDERS]["in_formation"][rows].all():
            return 0j
        slots = self._agents[FORMATION_SLOTS][rows]
        is_one = (slots["formation_id"] == slots["formation_id"][0]).all()
        return complex(slots["facing"][0] * slots["turn"][0]) if is_one else 0j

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
            march = plan_march(walk, rows[first:last], slots[rows[first]])
            for row in rows[first:last]:
                _steer_member(walk, march, row, slots[row])
            first = last


@kernel
def _steer_member(walk: WalkArgs, march: March, row: int, slot: Record) -> None:
    """Keep a walking member in place, or turn one that has arrived to the formation's facing."""
    body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
    slot.turn = march.turn
    if is_active(move):
        slot.has_final_facing = False
        if is_marching(move):
            walk.bodies.intent[row] = move.progress.wanted = _velocity(walk, march, body, move, row)
    elif not move.progress.keeps_place:
        move.order.in_formation = move.order.waits
    elif not slot.has_final_facing:
        motion = walk.bodies.motion[row]
        most = math.radians(body.turn_rate) * walk.dt if body.turn_rate > 0.0 else math.pi
        if not motion.faces_aim:
            motion.facing = vectors.turned_towards(motion.facing, slot.facing, most)
        slot.has_final_facing = motion.faces_aim or motion.facing == slot.facing


@inline
def _velocity(walk: WalkArgs, march: March, body: BodyRow, move: MoveRow, row: int) -> complex:
    """The velocity that brings a member to its place in the moving formation, if there is room."""
    ground, progress, pace = ground_under(walk.world, body), move.progress, march.members.pace
    ahead = length(walk.waypoints[move.route.cursor].at - body.at)
    clear = _CLEAR_AHEAD * body.radius + _FUNNEL * abs(cross(march.way, offset_of(march, move)))
    has_room, lag = _has_room(walk, march, body, move, clear), lag_of(walk, march, body, move)
    if has_room and ahead < _NEAR_A_WAYPOINT * body.radius:
        _replan_if_astray(walk, march, move)
    way = march.way if has_room and ahead > _CLEAR_AHEAD * body.radius else unit(progress.wanted)
    speed, aside = march.speed + GAIN * lag, _to_its_lane(march, body, move, way, lag)
    # Past a narrow place, it spreads out and waits, once that holds nobody up.
    is_through = has_room or move.route.cursor == move.route.last - 1 or ahead > 2.0 * clear
    least = pace * (_SLOWEST_IN_A_LANE if has_room else 1.0)
    if _must_wade(walk, march, body, move, row):
        least = max(pace, march.members.plain_pace * walk.bodies.motion[row].terrain_speed)
    elif speed < least and (is_through or march.is_in_shape):
        is_off_their_way = has_room or march.is_in_shape  # or else they file along the same line
        least = (
            pace * _SLOWEST if _can_be_passed(ground, body, move, way, is_off_their_way) else least
        )
    may_spread = is_through and not march.is_snaking
    if not (
        has_room or (may_spread and _is_free(ground, body.radius, move, body.at, body.at + aside))
    ):
        aside = 0j
    if (speed < pace or has_room) and dot(body.velocity, way) > 0.5 * _SLOWEST * pace:
        progress.blocked_time = 0.0  # it is slow, or going the long way, on purpose
    if (walk.tick - progress.advanced) * walk.dt > _FALLS_OUT_AFTER and walk.steering[row].crowded:
        move.order.in_formation = False  # on its own it gets through, or gives up
    speed = min(max(speed, least), length(progress.wanted))
    aside = capped(aside * GAIN, min(_MOST_ASIDE * pace, _ASIDE_PER_METRE * ahead))
    return capped(way * speed + aside, body.speed)


@inline
def _replan_if_astray(walk: WalkArgs, march: March, move: MoveRow) -> None:
    """Ask for a new route if the formation is leading it past its waypoint, rather than to it."""
    is_due = (walk.tick - move.route.planned) * walk.dt >= _REPLAN_INTERVAL
    if is_due and dot(unit(move.progress.wanted), march.way) < _ON_THE_WAY:
        request_route(move, walk.tick)


@inline
def _to_its_lane(march: March, body: BodyRow, move: MoveRow, way: complex, lag: float) -> complex:
    """The step across `way` that brings it in line with its place, as that swings round."""
    place = march.members.at + offset_of(march, move) * complex(1.0, march.spin / GAIN)
    leeway = clamped(abs(lag) - body.radius, 0.0, _LEEWAY + body.radius)
    across = cross(way, place - body.at)
    return way * complex(0.0, across - clamped(across, -leeway, leeway))


@inline
def _has_room(walk: WalkArgs, march: March, body: BodyRow, move: MoveRow, clear: float) -> bool:
    """Whether it can get to its place, and go on for `clear` metres as the formation is going."""
    since = max(move.progress.advanced, move.order.priority_tick)
    if (walk.tick - since) * walk.dt > _LONGEST_DETOUR or not goes_along(march, body, move):
        return False
    ground, place = ground_under(walk.world, body), march.members.at + offset_of(march, move)
    to_bend = max(dot(walk.waypoints[move.route.cursor].at - place, march.way), 0.0)
    reach = min(clear, to_bend + _PAST_A_BEND * body.radius, march.members.to_go)
    can_reach = _is_free(ground, body.radius, move, body.at, place)
    return can_reach and _is_free(ground, body.radius, move, place, place + march.way * reach)


@inline
def _must_wade(walk: WalkArgs, march: March, body: BodyRow, move: MoveRow, row: int) -> bool:
    """Whether it has yet to get over ground like that which is slowing others.

    If it waited for them, they would each have to wait for it in turn.
    """
    members, route = march.members, move.route
    if body.flies or members.worst_ground * SAME_COST >= members.best_ground:
        return False
    most = SAME_COST * cost_at(ground_under(walk.world, body).terrain, body.at)
    must = walk.bodies.motion[row].terrain_speed * SAME_COST < members.best_ground
    for index in range(route.cursor + 1, route.last):
        leg, behind = walk.waypoints[index], walk.waypoints[index - 1]
        must |= not leg.is_link and leg.cost > most * length(leg.at - behind.at)
    return bool(must or move.progress.dearest_cost > most)


@kernel
def _can_be_passed(
    ground: OwnGround, body: BodyRow, move: MoveRow, way: complex, is_one_side_enough: bool
) -> bool:
    """Whether there is a stretch of open ground round it, in which others can get by."""
    along = way * (_CLEAR_AHEAD * body.radius)
    across = way * complex(0.0, _ROOM_TO_PASS * body.radius)
    for share in (0.5, 0.0, 1.0):  # of that, which lies to the right
        corner, is_open = body.at - along - across * share, share == 0.5 or is_one_side_enough
        for side in (across, 2.0 * along, -across, -2.0 * along):
            is_open = is_open and _is_free(ground, _SLIM * body.radius, move, corner, corner + side)
            corner += side
        if is_open:
            return True
    return False


@kernel
def _is_free(ground: OwnGround, radius: float, move: MoveRow, a: complex, b: complex) -> bool:
    """Whether a line is clear, and nowhere dearer than the member's own way."""
    if not is_shortcut(ground, a, b, max(radius, POINT_RADIUS), math.inf):
        return False
    most = move.progress.dearest_cost * SAME_COST
    return not has_terrain(ground.terrain) or dearest_along(ground.terrain, a, b) <= most
