"""The movement system's working copy of each agent."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import STEERING, Bodies
from footfall.components.records import NOBODY, POINT, Array, Flags, Record, SmallInts, record
from footfall.components.travel import Status, Travel
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.hashing import RuleEdges, SharedEdges
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, dot, square, unit
from footfall.systems.spatial.walls import sweep_is_clear

NEIGHBOURS = 8  # the most that an agent heeds; six equal discs can touch it
_HEMMED_IN = 0.3  # of its speed, below which one that is making way needs others to do so
_FED_UP = 5.0  # s of frustration; avoidance and inertia can keep a body circling at full speed
_CRUSH = 2.0  # radii within which it has all the neighbours that it heeds
_NEARLY_THERE = 15.0  # radii from the end of a route
_ROUNDING = 1 + 1e-12

# Authority is -(seniority, entity, times it has been passed on), packed into one integer.
HOPS = 64
_ENTITIES = 1 << 24
_NO_AUTHORITY = -(1 << 62)
# In ticks: a walk with no move counts as newer than any move, and a walk back as newer still.
_STEERED, _RETURNING = 1 << 30, 1 << 31
# Those who will not steer or be shifted count as older than any who will, and a player as oldest.
_UNBENDING, _DRIVEN = -(3 << 29), -(1 << 31)
_LEAST_BULK = 1e-3  # m: the radius that a smaller body has the mass of
_OUTWEIGHS = 8.0  # times another's mass, past which one at rest stands its ground

MOVER = record(
    at=POINT,
    velocity=POINT,  # last tick's
    wanted=POINT,
    radius=np.float64,
    row=np.int32,
    rule=np.int32,
    flies=np.bool_,
    avoids=np.bool_,  # it steers round others
    is_driven=np.bool_,
    is_pedestrian=np.bool_,  # and it avoids
    turns=np.bool_,  # at a limited rate
    has_move=np.bool_,
    is_walking=np.bool_,  # on that move, or steered by a user's system
    is_asserting=np.bool_,  # it is pressing ahead or making way, and expects room to do so
    is_settled=np.bool_,
    makes_room=np.bool_,
    is_returning=np.bool_,
    is_passing=np.bool_,  # it is walking through, rather than about to stop
    is_frustrated=np.bool_,
    is_pushed=np.bool_,
    has_turn=np.bool_,  # to look ahead
    is_restless=np.bool_,  # it is moving, or means to
    target=np.int32,  # the row of the agent that it is going to, or has got to
    group_progress_tick=np.int64,
    mass=np.float64,
    speed=np.float64,
    course=POINT,  # unit vector: the way that it means to go on
    heading=POINT,  # last tick's
    right_of_way=np.int64,  # last tick's
    own_authority=np.int64,
    keep_right=np.float64,
    acceleration=np.float64,
)
# Each agent writes only its own plan while reading the others' movers, so order cannot matter.
PLAN = record(
    step=POINT,  # m to move by this tick
    longest=np.float64,  # m that contacts may make that step
    count=np.int8,
    close=np.int8,  # how many of its neighbours, nearest first, it could touch this tick ...
    near=np.int8,  # ... or expects to make way for it
    in_contact=np.bool_,
)
# A disc with no wall in it for one rule. It only saves asking again.
CLEARING = record(centre=POINT, radius=np.float64, rule=np.int64)


class Scene(NamedTuple):
    bodies: Bodies
    travel: Travel
    steering: Annotated[Array, STEERING]
    is_pedestrian: Flags
    is_asleep: Flags  # free rows too
    is_enrolled: Flags  # for contacts to look at
    awake: SmallInts  # the other rows, in the crowd's order
    crowd: Crowd
    movers: Annotated[Array, MOVER]
    plans: Annotated[Array, PLAN]
    neighbours: Annotated[Array, np.int32, 2]  # [row, rank]: the rows of the nearest others
    clearings: Annotated[Array, CLEARING]
    walls: SharedEdges
    obstacles: Obstacles
    dt: float
    tick: int
    period: int  # ticks between an agent's turns to look ahead


@inline
def describe(scene: Scene, row: int) -> None:
    mover = scene.movers[row]
    _describe_body(scene, row, mover)
    _describe_purpose(scene, row, mover)
    _describe_temper(scene.steering[row], scene.travel.progress[row], mover)


@inline
def _describe_body(scene: Scene, row: int, mover: Record) -> None:
    bodies, build, motion = scene.bodies, scene.bodies.body[row], scene.bodies.motion[row]
    mover.row, mover.at, mover.velocity = row, bodies.at[row], bodies.velocity[row]
    mover.radius, mover.speed = max(build.radius, POINT_RADIUS), build.speed * motion.terrain_speed
    mover.rule, mover.flies, mover.turns = motion.rule, motion.flies, build.turn_rate > 0.0
    mover.mass, mover.avoids = mass_of(build), build.avoids
    mover.acceleration, mover.is_pushed = (
        build.acceleration,
        motion.push != 0j or motion.has_written_velocity,
    )
    mover.has_turn = (scene.tick + bodies.entities[row]) % scene.period == 0


@inline
def mass_of(build: Record) -> float:
    return float(build.mass if build.mass > 0.0 else math.pi * max(build.radius, _LEAST_BULK) ** 2)


@inline
def _describe_purpose(scene: Scene, row: int, mover: Record) -> None:
    order, progress = scene.travel.orders[row], scene.travel.progress[row]
    intent, speed = scene.bodies.intent[row], mover.speed
    mover.wanted = capped(intent, speed) if square(intent) > _ROUNDING * speed**2 else intent
    mover.has_move, mover.is_returning = is_under_way(order.status) and speed > 0.0, order.returning
    is_steered = mover.wanted != 0j and (intent != progress.wanted or order.is_driven)
    mover.is_driven, mover.avoids = order.is_driven, mover.avoids and not order.is_driven
    mover.is_pedestrian = mover.avoids and scene.is_pedestrian[row]
    is_aimed = order.target != NOBODY and scene.bodies.entities[order.target] == order.target_entity
    mover.target = order.target if is_aimed else NOBODY
    mover.is_walking = mover.has_move or is_steered
    has_far_to_go = progress.remaining > _NEARLY_THERE * mover.radius and not order.returning
    mover.is_passing = is_steered or (mover.has_move and has_far_to_go)
    mover.course = unit(intent) if is_steered else progress.course
    mover.is_settled = order.status == Status.ARRIVED or order.status == Status.PARTIAL
    mover.own_authority = _authority_of(mover, order, scene.bodies.entities[row])


@inline
def _authority_of(mover: Record, order: Record, entity: int) -> int:
    if not mover.is_walking:
        return _NO_AUTHORITY
    priority_tick = order.priority_tick if mover.has_move else _STEERED
    priority_tick += _RETURNING * (order.returning and not order.is_cornered)
    if not mover.avoids or mover.mass == math.inf:
        priority_tick = _DRIVEN if mover.is_driven else priority_tick + _UNBENDING
    return int(-(priority_tick * _ENTITIES + entity % _ENTITIES) * HOPS)


@inline
def _describe_temper(steering: Record, progress: Record, mover: Record) -> None:
    mover.heading, mover.right_of_way = steering.heading, steering.right_of_way
    mover.group_progress_tick, mover.keep_right = (
        max(steering.group_progress_tick, progress.advanced),
        steering.keep_right,
    )
    mover.makes_room, mover.is_frustrated = steering.makes_room, progress.blocked_time > _FED_UP
    if steering.took_link or steering.was_walking != mover.is_walking:
        _start_afresh(steering, mover.is_walking)
    # If all who make way asked for room, a retreat would run through a crush like a wave.
    is_hemmed_in = dot(mover.velocity, steering.heading) < _HEMMED_IN * mover.speed
    may_ask = is_hemmed_in or steering.horizon > _CRUSH * mover.radius
    mover.is_asserting = steering.pressing > 0.0 or (steering.yielding > 0.0 and may_ask)
    if not mover.avoids:  # a player only has its weight, and the rest never stop pressing
        mover.is_asserting = mover.is_walking and not mover.is_driven
    is_roused = steering.yielding > 0.0 or mover.is_pushed
    mover.is_restless = mover.is_walking or mover.velocity != 0j or is_roused


@kernel
def _start_afresh(steering: Record, is_walking: bool) -> None:
    """Seldom needed, and a write would take the record out of other threads' caches."""
    if steering.was_walking and not is_walking:
        steering.pressing = steering.yielding = steering.keep_right = 0.0
    steering.was_walking, steering.took_link = is_walking, False


@inline
def stand_still(plan: Record) -> None:
    plan.step, plan.longest, plan.in_contact = 0j, 0.0, False
    plan.count = plan.close = plan.near = 0


@inline
def lead_over(me: Record, other: Record) -> float:
    """How far `me` is ahead of a walker who is going the same way; 0 if they are no such pair."""
    if me.is_walking and other.is_walking and dot(me.course, other.course) > 0.0:
        return dot(me.at - other.at, me.course + other.course)
    return 0.0


@inline
def walls_of(scene: Scene, me: Record) -> RuleEdges:
    return RuleEdges(scene.walls, me.rule)


@inline
def meets_crates(scene: Scene, me: Record) -> bool:
    return len(scene.obstacles.table) > 0 and not me.flies


@inline
def layer_of(scene: Scene, me: Record) -> int:
    return int(scene.bodies.body[me.row].layer)


@inline
def outweighs(me: Record, other: Record) -> bool:
    return bool(me.mass > _OUTWEIGHS * other.mass)


@kernel
def is_in_reach(scene: Scene, me: Record, other: Record) -> bool:
    """Neighbours on the two sides of a thin wall have nothing to do with each other."""
    return sweep_is_clear(walls_of(scene, me), me.at, other.at, POINT_RADIUS)
