"""The pedestrian walking model: no faster than the density ahead allows, a time gap behind whoever
is in front, and in whichever direction then gets them furthest.

The time gap is as in the collision-free speed model (Tordeux, Chraibi and Seyfried, 2016). Others
are seen in the walker's own frame, in which x is the way that it wants to go and y is to its left.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.pedestrian import PEDESTRIAN, Pedestrian
from footfall.components.records import POINT, Array, Record, record
from footfall.systems.agents import WalkingModel, WalkingModels
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, prefetch
from footfall.systems.jit.workers import PerWorker
from footfall.systems.movement.buffers import MovementScene, walls_of
from footfall.systems.movement.group_arrival import rests_at_my_goal
from footfall.systems.movement.neighbours import QUEUE_GAP, lead_over, no_wall_between
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import dot, length, square, unit
from footfall.systems.spatial.walls import wall_limits

# A disc stands for an adult, who is wider than it at the shoulders and slimmer front to back.
_SLIMMEST, _BROADEST = 0.16, 0.20  # m of radius
_SHOULDERS = 0.23  # m: half the width that adults' routes allow for
_BROADEST_CHILD = 0.15  # m of radius; anyone smaller may use smaller gaps
_MEAN_SPEED, _SPEED_SPREAD = 1.40, 0.20  # m/s, of a normal distribution
_MOST_SPREADS = 2.5  # from the mean
_NUDGE_SPEED = 0.5  # m/s
_STEERS_PER_THREAD = 300

_TURNS = np.exp(1j * np.radians([0, -12, 12, -25, 25, -40, 40, -60, 60]))
_TILT = 0.4  # of the difference between left and right, for each unit that a way leads sideways
_KEEP_RIGHT, _STEADINESS = 0.05, 0.05  # shares of its speed that these are worth to it
_HORIZON = 2.0  # s over which it judges how far a way will get it
_SLIP_PAST = 0.78  # of two bodies' joint radius, at which one can turn a shoulder and slip past
_ONCOMING_GAP = 0.15  # m
_LONGEST_GUESS = 1.0  # s ahead that it foresees another's drift to the side
_REACTION = 0.055  # s
_OVERHANG = 0.15  # m past a wall that counts as ground, since arms and shoulders use it
_WALL_SLACK = 1e-5  # m
_ALONGSIDE = 0.7  # cosine of the angle between a wall's normal and the walker's side

# Someone ahead of a pedestrian, in its frame. `span` is their joint radius.
_PASSER = record(at=POINT, velocity=POINT, span=np.float64)
_MOST_PASSERS = 64
_People: TypeAlias = Annotated[Array, PEDESTRIAN]


def install(world: PluginHost) -> None:
    scratch = PerWorker(lambda: _Workspace(new_limits(), np.zeros(_MOST_PASSERS, _PASSER)))

    def steer(scene: MovementScene, number: int, awake: int) -> None:
        arguments = scene, world.agents[PEDESTRIAN], number
        world.workers.share(_steer_all, arguments, awake, _STEERS_PER_THREAD, None, scratch)

    model = WalkingModel(
        Pedestrian,
        steer,
        scan_range=QUEUE_GAP,
        nudge_speed=_NUDGE_SPEED,
        queues=True,
        avoids_jams=True,
        route_radius=_route_radius,
        draws={"radius": _adult_radii, "speed": _adult_speeds},
        room_radius=_SHOULDERS,
    )
    world.get(WalkingModels).add(model)


def _route_radius(radius: Array | float) -> Array:
    """Adults share one graph, without the gaps that they would have to sidle through."""
    return np.where((radius >= _BROADEST_CHILD) & (radius <= _SHOULDERS), _SHOULDERS, radius)


def _adult_radii(rng: np.random.Generator, count: int) -> Array:
    return rng.triangular(_SLIMMEST, (_SLIMMEST + _BROADEST) / 2, _BROADEST, count)


def _adult_speeds(rng: np.random.Generator, count: int) -> Array:
    spreads = np.clip(rng.standard_normal(count), -_MOST_SPREADS, _MOST_SPREADS)
    return _MEAN_SPEED + _SPEED_SPREAD * spreads


class _Workspace(NamedTuple):
    """One thread's scratch arrays."""

    limits: Annotated[Array, LIMIT]
    passers: Annotated[Array, _PASSER]


class CrowdAhead(NamedTuple):
    """What a pedestrian sees in front of it."""

    passers: Array  # those who may be in its way
    density: float  # people a square metre
    tilt: float  # how much denser it is to the left than to the right


@entry
def _steer_all(
    scene: MovementScene, table: _People, number: int, scratch: _Workspace, first: int, last: int
) -> None:
    """For each pedestrian that scans in this tick, set how it turns and slows."""
    for index in range(first, last):
        prefetch(scene.movers[scene.awake[min(index + 4 * LOOK_AHEAD, last - 1)]])
        me, ahead = scene.movers[scene.awake[index]], scene.awake[min(index + LOOK_AHEAD, last - 1)]
        if scene.movers[ahead].scans:
            prefetch(scene.steering[ahead])
            prefetch(scene.travel.orders[ahead])
            prefetch(scene.bodies.body[ahead])
            prefetch(table[ahead])
        if me.model == number and me.scans and me.wanted != 0j:
            _steer(scene, me, table[me.row], scratch)


@inline
def _steer(scene: MovementScene, me: Record, person: Record, scratch: _Workspace) -> None:
    """Set a pedestrian's `deflection`, which is what multiplies its wanted velocity, less 1."""
    steering, depth, limits = scene.steering[me.row], person.look_ahead, scratch.limits
    walls = limits[: wall_limits(walls_of(scene, me), me.at, me.radius, depth, limits)]
    ahead, before = _look_ahead(scene, me, depth, walls, scratch), 1.0 + steering.deflection
    turn, speed = _best_direction(me, person, ahead, walls, unit(before))
    share, elapsed = min(speed / length(me.wanted), 1.0), scene.scan_period * scene.dt
    eased = before + (turn * share - before) * (elapsed / (elapsed + _REACTION))
    steering.deflection = (eased if square(eased) <= share * share else unit(eased) * share) - 1.0


@inline
def _look_ahead(
    scene: MovementScene, me: Record, depth: float, walls: Array, scratch: _Workspace
) -> CrowdAhead:
    """Measure the crowd over a square `depth` metres a side, with these `walls` in it."""
    crowd, way, half = scene.crowd, unit(me.wanted), 0.5 * depth
    middle, reach = me.at + way * half, half + me.radius + crowd.largest
    layer, count, left, right = scene.bodies.body[me.row].layer, 0, 0.0, 0.0
    for strip in range(*rows_around(crowd, middle, reach)):
        for index in range(*members_around(crowd, strip, middle, reach)):
            member = crowd.members[index]
            other, at = scene.movers[member.row], (member.at - me.at) * way.conjugate()
            is_near = at.real > -me.radius and square(member.at - middle) <= reach * reach
            if not (is_near and member.layer == layer and _is_counted(scene, me, other, walls)):
                continue
            weight = _density_weight(at, half)
            left, right = left + weight * (at.imag > 0.0), right + weight * (at.imag <= 0.0)
            if count < len(scratch.passers) and _may_be_in_the_way(scene, me, other, at):
                passer, count = scratch.passers[count], count + 1
                passer.at, passer.velocity = at, other.velocity * way.conjugate()
                passer.span = me.radius + other.radius
    open_left = _open_share(walls, me.radius, way * 1j, half)
    open_right = _open_share(walls, me.radius, way * -1j, half)
    density = (left + right) / (open_left + open_right)
    tilt = left - right + density * (open_right - open_left)
    return CrowdAhead(scratch.passers[:count], density, tilt)


@inline
def _is_counted(scene: MovementScene, me: Record, other: Record, walls: Array) -> bool:
    """Whether `other` is part of the crowd ahead: not itself, its target, or behind a wall."""
    if other.row == me.row or other.row == me.target:
        return False
    for wall in walls:
        if dot(wall.normal, other.at - me.at) <= wall.least - me.radius + _WALL_SLACK:
            return no_wall_between(scene, me, other)  # only then can that wall be between them
    return True


@inline
def _may_be_in_the_way(scene: MovementScene, me: Record, other: Record, at: complex) -> bool:
    """Whether `me` may have to wait for `other`. Of two who merge, only the one behind does."""
    to_go = length(scene.travel.orders[me.row].goal - me.at) if me.has_move else math.inf
    is_beyond_goal = at.real - other.radius >= to_go + me.radius
    return not (is_beyond_goal or lead_over(me, other) > 0.0 or rests_at_my_goal(scene, me, other))


@inline
def _density_weight(at: complex, half: float) -> float:
    """How much someone `at` adds to the density: a dome that sums to 1 over each side."""
    x, y = at.real / half - 1.0, at.imag / half
    return max(1.0 - x * x, 0.0) * max(1.0 - y * y, 0.0) * 9.0 / (8.0 * half * half)


@inline
def _open_share(walls: Array, radius: float, side: complex, half: float) -> float:
    """How much of the density's weight on one side is not cut off by a wall."""
    room = half
    for wall in walls:
        facing = -dot(wall.normal, side)
        if facing > _ALONGSIDE:
            room = min(room, (radius - wall.least) / facing + _OVERHANG)
    share = room / half
    return 1.5 * share - 0.5 * share * share * share


@inline
def _best_direction(
    me: Record, person: Record, ahead: CrowdAhead, walls: Array, before: complex
) -> tuple[complex, float]:
    """The best turn from the way that it wants to go, and the speed at which it can then walk."""
    best, best_speed, best_score = 1.0 + 0j, 0.0, -math.inf
    for turn in _TURNS:
        if me.speed * (turn.real + _STEADINESS + _KEEP_RIGHT * abs(turn.imag)) <= best_score:
            break
        free = me.speed * _speed_share_at(ahead.density + _TILT * ahead.tilt * turn.imag, person)
        if turn.imag != 0.0:  # its route is clear of walls already
            free = min(free, _distance_to_walls(walls, unit(me.wanted) * turn) / person.time_gap)
        speed, mean_speed = _speeds_past(ahead.passers, turn, free, person.time_gap)
        bias = _STEADINESS * dot(turn, before) - _KEEP_RIGHT * turn.imag
        score = mean_speed * turn.real + free * bias
        if score > best_score:
            best, best_speed, best_score = turn, speed, score
    return best, best_speed


@inline
def _speed_share_at(density: float, person: Record) -> float:
    """The share of its speed that a density allows. Never 0, so density alone locks up no crowd."""
    ratio = max(density, 0.0) / person.half_speed_density
    return float(1.0 / (1.0 + ratio * ratio * ratio * math.sqrt(ratio)))


@inline
def _distance_to_walls(walls: Array, way: complex) -> float:
    room = math.inf
    for wall in walls:
        facing = -dot(wall.normal, way)
        if facing > 0.0:
            room = min(room, max(-wall.least, 0.0) / facing)
    return room


@inline
def _speeds_past(others: Array, turn: complex, free: float, time_gap: float) -> tuple[float, float]:
    """How fast it can walk in one direction now, and how fast it can hope to on average."""
    speed = mean = free
    for other in others:
        at, velocity = other.at * turn.conjugate(), other.velocity * turn.conjugate()
        if at.real > 0.0:
            span, closing = _SLIP_PAST * other.span, free - velocity.real
            speed = min(speed, _distance_to_contact(at.real, at.imag, span) / time_gap)
            if closing > 0.0:
                span += _ONCOMING_GAP if other.velocity.real < 0.0 else 0.0
                y = at.imag + velocity.imag * min(at.real / closing, _LONGEST_GUESS)
                mean = min(mean, velocity.real + _distance_to_contact(at.real, y, span) / _HORIZON)
    return speed, min(speed, mean)


@inline
def _distance_to_contact(ahead: float, aside: float, span: float) -> float:
    """How far it can go before it meets another, whose centre is `span` from its own then."""
    if abs(aside) >= span:
        return math.inf
    return max(ahead - math.sqrt(span * span - aside * aside), 0.0)
