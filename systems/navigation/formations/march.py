"""How a formation moves as a whole in one tick: which way, how fast, and how it turns.

A broad one wheels about its inner end. A deep one, such as a column, snakes along the routes.
"""

import math
from typing import NamedTuple

from footfall.components.records import Array, Record
from footfall.components.travel import Status
from footfall.systems.agents import BodyRow, MoveRow, body_row, move_row
from footfall.systems.jit.compiled import inline, kernel, spliced
from footfall.systems.navigation.following.walking import has_link_ahead
from footfall.systems.navigation.orders import WalkArgs
from footfall.systems.spatial.vectors import cross, dot, length, turned_towards, unit

GAIN = 1.5  # m/s for each metre out of place
_WHEEL_SHARE = 0.4  # of its pace that wheeling adds at the outer end, and takes from the inner
_WHEEL_TIME = 0.5  # s in which a wheel dies away
_WHEEL_ROOM = 2.0  # m that the middle must have left to go, for each that the ends have to swing
_SQUARED_UP = 1.0  # m before the slots, by which it is to have its final facing
_OBLIQUE = 0.96  # cosine of the angle from its facing at which a broad one marches without turning
_DEEP = 2.5  # times as deep as it is broad, beyond which it snakes
_STRAIGHT = 0.995  # mean cosine of the angle between members' routes and their common way
_ALONG_WITH = 0.6  # cosine of the angle from its route within which a member goes the group's way
_WHEELING_WITH = -0.3  # the same, for one that is in its place ...
_IN_PLACE = 1.0  # ... to within so many m
_HELD_UP, _EASING = 0.8, 0.2  # of its speed: what one that is held up makes, and may gain
_AT_A_BEND = 1.0  # radii from a waypoint, within which the way to it says little


class Members(NamedTuple):
    """A summary of those in a formation who are marching."""

    at: complex  # their middle
    goal: complex  # that of their slots
    way: complex  # the mean of the unit vectors along their routes
    to_go: float  # m for the middle, by those routes
    pace: float  # m/s: that of the slowest, on the ground where it is
    plain_pace: float  # m/s: that of the slowest, on plain ground
    best_ground: float  # the highest terrain speed under any who is on foot ...
    worst_ground: float  # ... and the lowest
    has_bends: bool  # in the routes that are left
    is_split: bool  # some have a link to take, and others none


class March(NamedTuple):
    members: Members
    way: complex  # unit vector
    turn: complex  # unit vector: how far it is turned from its final facing
    spin: float  # radians a second, to the left
    speed: float  # m/s for the middle, at which those behind their places can catch up
    route_length: float  # m: the mean of `_route_length`
    is_in_shape: bool  # over two thirds are in their places
    is_snaking: bool  # everyone keeps to its own route, and only the gaps are kept


@inline
def is_marching(move: MoveRow) -> bool:
    is_walking = move.order.status == Status.MOVING and move.progress.wanted != 0j
    return bool(is_walking and not move.order.returning)


@inline
def is_deep(extent: complex) -> bool:
    """Whether a formation that reaches this far ahead and aside of its middle snakes."""
    return extent.real > _DEEP * extent.imag


@kernel
def turn_towards(way: complex, facing: complex, to_go: float, extent: complex) -> complex:
    """The turn from `facing` towards `way`, as far as can be undone in the distance left."""
    if dot(way, facing) > _OBLIQUE and not is_deep(extent):  # routes on a grid waver by this much
        return 1 + 0j
    most = max(to_go - _SQUARED_UP, 0.0) / (_WHEEL_ROOM * max(length(extent), _IN_PLACE))
    return turned_towards(1 + 0j, way * facing.conjugate(), most)


@spliced
def plan_march(walk: WalkArgs, rows: Array, slot: Record) -> March:
    """This tick's march for the formation of these rows, given the `slot` of any one."""
    members = _summarise(walk, rows)
    if members.way == 0j:
        return March(members, slot.facing, slot.turn, 0.0, members.pace, 0.0, False, True)
    extent, route_length = _measure(walk, rows, members.goal, slot.facing)
    follows_routes = members.has_bends and is_deep(extent)
    is_snaking = members.is_split or (follows_routes and length(members.way) < _STRAIGHT)
    way = unit(members.way) if follows_routes else _way_round(walk, rows, members)
    aim = turn_towards(way, slot.facing, math.inf if follows_routes else members.to_go, extent)
    fastest = _WHEEL_SHARE * members.pace / max(length(extent), _IN_PLACE)
    rate = min(length(aim - slot.turn) / max(_WHEEL_TIME, walk.dt), fastest)
    turn = aim if is_snaking else turned_towards(slot.turn, aim, rate * walk.dt)
    spin = 0.0 if is_snaking else cross(slot.turn, turn) / walk.dt
    way, speed = way * turn * aim.conjugate(), members.pace
    march, balance = March(members, way, turn, spin, speed, route_length, False, is_snaking), 0
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if is_marching(move):
            most = body.speed - GAIN * lag_of(walk, march, body, move)
            if walk.steering[row].crowded and length(body.velocity) < _HELD_UP * body.speed:
                # It may be up against those who wait for it, and then waiting is of no use.
                most = max(most, length(body.velocity) + _EASING * body.speed)
            speed = min(speed, most)
            balance += 1 if _is_in_place(march, body, move) else -2
    return March(members, way, turn, spin, speed, route_length, balance > 0, is_snaking)


@inline
def offset_of(march: March, move: MoveRow) -> complex:
    """A member's place, from the formation's middle."""
    return complex((move.order.goal - march.members.goal) * march.turn)


@inline
def _is_in_place(march: March, body: BodyRow, move: MoveRow) -> bool:
    return length(march.members.at + offset_of(march, move) - body.at) < _IN_PLACE


@kernel
def goes_along(march: March, body: BodyRow, move: MoveRow) -> bool:
    """Whether a member's own route lets it go the way that the formation does."""
    least = _WHEELING_WITH if _is_in_place(march, body, move) else _ALONG_WITH
    return not march.is_snaking and dot(unit(move.progress.wanted), march.way) > least


@kernel
def lag_of(walk: WalkArgs, march: March, body: BodyRow, move: MoveRow) -> float:
    """The metres by which a member is behind its place. The outside of a wheel adds some."""
    offset = offset_of(march, move)
    if goes_along(march, body, move):
        swing = cross(offset, march.way) * march.spin
        return dot(march.members.at + offset - body.at, march.way) + swing / GAIN
    own = _route_length(walk, body, move, march.members.goal)
    return own - march.route_length + dot(offset, march.way)


@inline
def _summarise(walk: WalkArgs, rows: Array) -> Members:
    at, goal, way, detour, has_bends, linked, count = 0j, 0j, 0j, 0.0, False, 0, 0
    pace, plain_pace, best, worst = math.inf, math.inf, 0.0, math.inf
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if is_marching(move):
            at, goal, way = at + body.at, goal + move.order.goal, way + unit(move.progress.wanted)
            detour += move.progress.remaining - length(move.order.goal - body.at)
            has_bends |= move.route.cursor < move.route.last - 1
            linked += has_link_ahead(walk.waypoints[move.route.cursor : move.route.last])
            pace, count = min(pace, body.speed), count + 1
            plain_pace = min(plain_pace, walk.bodies.body[row].speed)
            if not body.flies:
                ground = walk.bodies.motion[row].terrain_speed
                best, worst = max(best, ground), min(worst, ground)
    share = 1.0 / max(count, 1)
    to_go = max(length(goal - at) + detour, 0.0) * share
    return Members(
        at * share,
        goal * share,
        way * share,
        to_go,
        pace,
        plain_pace,
        best,
        worst,
        has_bends,
        0 < linked < count,
    )


@inline
def _measure(walk: WalkArgs, rows: Array, goal: complex, facing: complex) -> tuple[complex, float]:
    """How far the slots reach ahead and aside of their middle, and the mean `_route_length`."""
    depth, breadth, total, count = 0.0, 0.0, 0.0, 0
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if is_marching(move):
            offset = (move.order.goal - goal) * facing.conjugate()
            depth, breadth = max(depth, abs(offset.real)), max(breadth, abs(offset.imag))
            total, count = total + _route_length(walk, body, move, goal), count + 1
    return complex(depth, breadth), total / count


@inline
def _route_length(walk: WalkArgs, body: BodyRow, move: MoveRow, goal: complex) -> float:
    """The metres that a member has to go to be level with `goal`, the middle of the slots."""
    route = move.route
    bend = walk.waypoints[route.last - 2].at if route.cursor < route.last - 1 else body.at
    return float(
        move.progress.remaining - dot(move.order.goal - goal, unit(move.order.goal - bend))
    )


@inline
def _way_round(walk: WalkArgs, rows: Array, members: Members) -> complex:
    """The way on which everyone clears the next bend. If there is none, they have to funnel."""
    usual = unit(members.way)
    if not members.has_bends:
        return unit(members.goal - members.at) if members.to_go > _SQUARED_UP else usual
    # One whose route turns left has a corner on its left, and can bear right but no further left.
    leftmost, rightmost, most, least = usual, usual, math.inf, -math.inf
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        if not is_marching(move) or move.route.cursor == move.route.last - 1:
            continue
        bend, beyond = (
            walk.waypoints[move.route.cursor].at,
            walk.waypoints[move.route.cursor + 1].at,
        )
        way = unit(bend - body.at)
        if length(bend - body.at) > _AT_A_BEND * body.radius and dot(way, usual) > 0.0:
            leftward, turns_left = cross(usual, way), cross(way, beyond - bend) > 0.0
            if turns_left and leftward < most:
                leftmost, most = way, leftward
            elif not turns_left and leftward > least:
                rightmost, least = way, leftward
    if least > most:
        return usual
    return leftmost if most < 0.0 else rightmost if least > 0.0 else usual
