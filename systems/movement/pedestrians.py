"""How people walk: no faster than the density ahead allows, a time gap behind whoever is in
front, and in whichever direction then gets them furthest.

The time gap is as in the collision-free speed model (Tordeux, Chraibi and Seyfried, 2016).
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.people import PEDESTRIAN
from footfall.components.records import POINT, Array, Record, record
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, prefetch
from footfall.systems.movement.group_arrival import rests_at_my_goal
from footfall.systems.movement.scene import MovementScene, lead_over, no_wall_between, walls_of
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import dot, length, square, unit
from footfall.systems.spatial.walls import wall_limits

PASSER = record(at=POINT, velocity=POINT, span=np.float64)
_MOST_PASSERS = 64
_OVERHANG = 0.15  # m past a wall that counts as ground, since arms and shoulders use it
_WALL_SLACK = 1e-5  # m
_ALONGSIDE = 0.7  # cosine of the angle between a wall's normal and the walker's side


class Outlook(NamedTuple):
    """One thread's working space."""

    passers: Annotated[Array, PASSER]
    walls: Annotated[Array, LIMIT]


class Sight(NamedTuple):
    passers: int  # how many may be in its way
    density: float  # people a square metre
    tilt: float  # how much denser it is to the left than to the right


def new_outlook() -> Outlook:
    return Outlook(np.zeros(_MOST_PASSERS, PASSER), new_limits())


@inline
def look_ahead(
    scene: MovementScene, me: Record, depth: float, walls: Array, passers: Array
) -> Sight:
    """Over a square `depth` metres a side. `walls` are the limits of those within that."""
    crowd, way, half = scene.crowd, unit(me.wanted), 0.5 * depth
    middle, reach = me.at + way * half, half + me.radius + crowd.largest
    layer, count, left, right = scene.bodies.body[me.row].layer, 0, 0.0, 0.0
    for row in range(*rows_around(crowd, middle, reach)):
        for index in range(*members_around(crowd, row, middle, reach)):
            member = crowd.members[index]
            other = scene.movers[member.row]
            at = (member.at - me.at) * way.conjugate()
            is_near = at.real > -me.radius and square(member.at - middle) <= reach * reach
            if not (is_near and member.layer == layer and _is_visible(scene, me, other, walls)):
                continue
            weight = _density_weight(at, half)
            left, right = left + weight * (at.imag > 0.0), right + weight * (at.imag <= 0.0)
            if count < _MOST_PASSERS and _may_be_in_the_way(scene, me, other, at):
                passer, count = passers[count], count + 1
                passer.at, passer.velocity = at, other.velocity * way.conjugate()
                passer.span = me.radius + other.radius
    open_left = _open_share(walls, me.radius, way * 1j, half)
    open_right = _open_share(walls, me.radius, way * -1j, half)
    density = (left + right) / (open_left + open_right)
    return Sight(count, density, left - right + density * (open_right - open_left))


@inline
def _is_visible(scene: MovementScene, me: Record, other: Record, walls: Array) -> bool:
    if other.row == me.row or other.row == me.target:
        return False
    for wall in walls:
        if dot(wall.normal, other.at - me.at) <= wall.least - me.radius + _WALL_SLACK:
            return no_wall_between(scene, me, other)  # only then can that wall be between them
    return True


@inline
def _may_be_in_the_way(scene: MovementScene, me: Record, other: Record, at: complex) -> bool:
    """Of two who merge, only the one behind waits, so they never both do."""
    to_go = length(scene.travel.orders[me.row].goal - me.at) if me.has_move else math.inf
    is_beyond_the_goal = at.real - other.radius >= to_go + me.radius
    return not (
        is_beyond_the_goal or lead_over(me, other) > 0.0 or rests_at_my_goal(scene, me, other)
    )


@inline
def _density_weight(at: complex, half: float) -> float:
    """A dome over the square, which sums to 1 over each side of it."""
    x, y = at.real / half - 1.0, at.imag / half
    return max(1.0 - x * x, 0.0) * max(1.0 - y * y, 0.0) * 9.0 / (8.0 * half * half)


@inline
def _open_share(walls: Array, radius: float, side: complex, half: float) -> float:
    """How much of one side of that dome is not cut off by a wall."""
    room = half
    for wall in walls:
        facing = -dot(wall.normal, side)
        if facing > _ALONGSIDE:
            room = min(room, (radius - wall.least) / facing + _OVERHANG)
    share = room / half
    return 1.5 * share - 0.5 * share * share * share


_TURNS = np.exp(1j * np.radians([0, -12, 12, -25, 25, -40, 40, -60, 60]))
_TILT = 0.4  # of the difference between left and right, for each unit that a way leads sideways
_KEEP_RIGHT, _STEADINESS = 0.05, 0.05  # shares of its speed that these are worth to it
_HORIZON = 2.0  # s over which it judges how far a way will get it
_SLIP_PAST = 0.78  # of two bodies' joint radius, at which one can turn a shoulder and slip past
_ONCOMING_GAP = 0.15  # m
_LONGEST_GUESS = 1.0  # s ahead that it foresees another's drift to the side
_REACTION = 0.055  # s


@entry
def steer_pedestrians(
    scene: MovementScene,
    pedestrians: Annotated[Array, PEDESTRIAN],
    outlook: Outlook,
    first: int,
    last: int,
) -> None:
    """For each pedestrian whose turn it is, set how it turns and slows the velocity it wants."""
    for index in range(first, last):
        prefetch(scene.movers[scene.awake[min(index + 4 * LOOK_AHEAD, last - 1)]])
        me, ahead = scene.movers[scene.awake[index]], scene.awake[min(index + LOOK_AHEAD, last - 1)]
        if scene.movers[ahead].scans:
            prefetch(scene.steering[ahead])
            prefetch(scene.travel.orders[ahead])
            prefetch(scene.bodies.body[ahead])
            prefetch(pedestrians[ahead])
        if me.is_pedestrian and me.scans and me.wanted != 0j:
            _steer_pedestrian(scene, me, pedestrians[me.row], outlook)


@inline
def _steer_pedestrian(
    scene: MovementScene, me: Record, pedestrian: Record, outlook: Outlook
) -> None:
    """Its `bend` is what multiplies the wanted velocity, less 1."""
    steering, depth = scene.steering[me.row], pedestrian.look_ahead
    walls = outlook.walls[
        : wall_limits(walls_of(scene, me), me.at, me.radius, depth, outlook.walls)
    ]
    sight, before = look_ahead(scene, me, depth, walls, outlook.passers), 1.0 + steering.deflection
    turn, speed = _best_direction(
        me, pedestrian, sight, walls, outlook.passers[: sight.passers], unit(before)
    )
    share, elapsed = min(speed / length(me.wanted), 1.0), scene.scan_period * scene.dt
    eased = before + (turn * share - before) * (elapsed / (elapsed + _REACTION))
    steering.deflection = (eased if square(eased) <= share * share else unit(eased) * share) - 1.0


@inline
def _best_direction(
    me: Record, pedestrian: Record, sight: Sight, walls: Array, passers: Array, before: complex
) -> tuple[complex, float]:
    """A turn from the way that it wants to go, and the speed at which it can then walk."""
    best, best_speed, best_score = 1.0 + 0j, 0.0, -math.inf
    for turn in _TURNS:
        if me.speed * (turn.real + _STEADINESS + _KEEP_RIGHT * abs(turn.imag)) <= best_score:
            break
        free = me.speed * _speed_share_at(
            sight.density + _TILT * sight.tilt * turn.imag, pedestrian
        )
        if turn.imag != 0.0:  # its route is clear of walls already
            free = min(free, _room_to_walls(walls, unit(me.wanted) * turn) / pedestrian.time_gap)
        speed, mean_speed = _speeds_past(passers, turn, free, pedestrian.time_gap)
        bias = _STEADINESS * dot(turn, before) - _KEEP_RIGHT * turn.imag
        score = mean_speed * turn.real + free * bias
        if score > best_score:
            best, best_speed, best_score = turn, speed, score
    return best, best_speed


@inline
def _speed_share_at(density: float, pedestrian: Record) -> float:
    """It never reaches 0, so density alone locks up no crowd."""
    crush = max(density, 0.0) / pedestrian.half_speed_density
    return float(1.0 / (1.0 + crush * crush * crush * math.sqrt(crush)))


@inline
def _room_to_walls(walls: Array, way: complex) -> float:
    room = math.inf
    for wall in walls:
        facing = -dot(wall.normal, way)
        if facing > 0.0:
            room = min(room, max(-wall.least, 0.0) / facing)
    return room


@inline
def _speeds_past(
    passers: Array, turn: complex, free: float, time_gap: float
) -> tuple[float, float]:
    """How fast it can walk that way now, and how fast it can hope to on average."""
    speed = mean_speed = free
    for passer in passers:
        at, velocity = passer.at * turn.conjugate(), passer.velocity * turn.conjugate()
        if at.real > 0.0:
            span, closing = _SLIP_PAST * passer.span, free - velocity.real
            speed = min(speed, _distance_to_contact(at.real, at.imag, span) / time_gap)
            if closing > 0.0:
                span += _ONCOMING_GAP if passer.velocity.real < 0.0 else 0.0
                aside = at.imag + velocity.imag * min(at.real / closing, _LONGEST_GUESS)
                mean_speed = min(
                    mean_speed,
                    velocity.real + _distance_to_contact(at.real, aside, span) / _HORIZON,
                )
    return speed, min(speed, mean_speed)


@inline
def _distance_to_contact(ahead: float, aside: float, span: float) -> float:
    """How far it can go before it meets another, whose centre is `span` from its own then."""
    if abs(aside) >= span:
        return math.inf
    return max(ahead - math.sqrt(span * span - aside * aside), 0.0)
