"""The arrays that the movement kernels work on, and the copy of each agent that they read."""

import math
from typing import Annotated, NamedTuple, get_args

import numpy as np

from footfall.components.body import STEERING, Bodies
from footfall.components.records import NOBODY, POINT, Array, Flags, Ints, Record, SmallInts, record
from footfall.components.teams import TeamPairs
from footfall.components.travel import Status, Travel
from footfall.systems.agents import ModelNumbers, Traits, is_ranged, is_under_way
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.hashing import RuleEdges, SharedEdges
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.thresholds import Thresholds
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, dot, square, unit

NEIGHBOURS = 8  # the most that an agent reacts to; six equal discs can touch it
MOST_CANDIDATES = 3 * NEIGHBOURS
MOST_WALL_CONTACTS = 4  # of one body
SPARE_CONTACTS = 4  # for each body: with enemies who are not among the neighbours
_BLOCKED_SHARE = 0.3  # of its speed, below which one that is making way needs others to do so
_CRAWLING_SHARE = 0.15  # of its speed, below which one that queues scans half as often
_STUCK_AFTER = 5.0  # s without progress; avoidance and inertia can keep a body circling at speed
_DENSE_RANGE = 2.0  # radii; with all its neighbours within this, it is in a dense crowd
_NEARLY_THERE = 15.0  # radii from the end of a route
_ROUNDING = 1 + 1e-12

# Right of way is -(priority tick, entity, times it has been passed on), packed into one integer.
HOPS = 64
_ENTITIES = 1 << 24
_NO_RIGHT_OF_WAY = -(1 << 62)
# In ticks: a walk with no move counts as newer than any move, and a walk back as newer still.
_STEERED, _RETURNING = 1 << 30, 1 << 31
# Those who will not steer or be shifted count as older than any who will, and a player as oldest.
_UNYIELDING, _DRIVEN = -(3 << 29), -(1 << 31)
OVER_THE_UNYIELDING = -(_UNYIELDING - 1) * _ENTITIES * HOPS
_LONGEST_CHAIN = HOPS  # of agents that each follow the next; they may also form a ring
_LEAST_SIZE = 1e-3  # m: the radius that a smaller body has the mass of

# All that others need to know of an agent, copied from the tables at the start of the tick.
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
    model=np.uint8,  # the number of its walking model; 0 unless it avoids
    has_turn_rate=np.bool_,
    has_move=np.bool_,
    is_walking=np.bool_,  # on that move, or steered by a user's system
    demands_room=np.bool_,  # it is pressing ahead or making way, and expects room to do so
    is_settled=np.bool_,
    moves_inward=np.bool_,
    stands_aside=np.bool_,
    is_returning=np.bool_,
    is_passing=np.bool_,  # it is walking through, rather than about to stop
    is_stuck=np.bool_,
    is_pushed=np.bool_,
    scans=np.bool_,  # this is its tick to look beyond those that it may touch
    is_active=np.bool_,  # it is moving, or means to
    target=np.int32,  # the row of the agent that it is going to, or has got to
    leader=np.int32,  # the row of the agent that it follows, itself or through other followers
    group_progress_tick=np.int64,
    mass=np.float64,
    speed=np.float64,
    course=POINT,  # unit vector: the way that it means to go on
    heading=POINT,  # last tick's
    right_of_way=np.int64,  # last tick's
    own_right_of_way=np.int64,
    keep_right=np.float64,
    acceleration=np.float64,
)
# Each agent writes only its own plan while reading the others' movers, so order cannot matter.
PLAN = record(
    step=POINT,  # m to move by this tick
    max_step=np.float64,  # m that contacts may make that step
    count=np.int8,  # of its neighbours
    touching=np.int8,  # how many of them, nearest first, it could touch this tick ...
    near=np.int8,  # ... or expects to make way for it
    in_contact=np.bool_,
)
# dot(normal, step of `this` - step of `that`) >= least. With no `that`, it is against a wall.
CONTACT = record(
    normal=POINT,
    least=np.float64,
    share=np.float64,  # of a correction that falls on `this`
    this=np.int32,
    that=np.int32,
    is_guarded=np.bool_,  # the two are not inside each other already
    is_firm=np.bool_,  # neither gives ground
)
# A disc with no wall in it for one rule. It only saves asking again.
FREE_DISC = record(centre=POINT, radius=np.float64, rule=np.int64)


class MovementScene(NamedTuple):
    """What the movement kernels of all threads share in a tick."""

    bodies: Bodies
    travel: Travel
    steering: Annotated[Array, STEERING]
    models: ModelNumbers
    traits: Traits
    teams: Ints  # by row; empty if no teams are hostile
    hostile: TeamPairs
    is_asleep: Flags  # free rows too
    crowd: Crowd
    walls: SharedEdges
    terrain: SharedEdges
    obstacles: Obstacles
    thresholds: Thresholds
    dt: float  # s of this step, which may be one of several in the tick
    tick_length: float  # s
    tick: int
    step: int  # how many there have been
    scan_periods: Ints  # steps, by model
    movers: Annotated[Array, MOVER]
    plans: Annotated[Array, PLAN]
    neighbours: Annotated[Array, np.int32, 2]  # [row, rank]: the rows of the nearest others
    free_discs: Annotated[Array, FREE_DISC]
    awake: SmallInts  # rows, in the crowd's order
    in_solver: Flags  # the contact solver has to look at it
    solver_rows: SmallInts  # where that is so
    planned: Annotated[Array, POINT]  # the step before contacts changed it
    contacts: Annotated[Array, CONTACT]


def new_buffers(rows: int) -> tuple[Array, ...]:
    """The fields of a `MovementScene` from `movers` on, made from their annotations."""
    contacts = rows * (NEIGHBOURS + MOST_WALL_CONTACTS + SPARE_CONTACTS) + 1
    shapes = {"neighbours": (rows, NEIGHBOURS), "solver_rows": rows + 1, "contacts": contacts}
    fields = [*MovementScene.__annotations__.items()][MovementScene._fields.index("movers") :]
    return tuple(np.zeros(shapes.get(name, rows), get_args(hint)[1]) for name, hint in fields)


class Scratch(NamedTuple):
    """One thread's working space."""

    limits: Annotated[Array, LIMIT]
    candidates: SmallInts  # the rows that a search for neighbours has met ...
    candidate_gaps: Annotated[Array, np.float64]  # ... and the gaps to their rims
    gaps: Annotated[Array, np.float64]  # those to the neighbours that it kept, nearest first
    queue: SmallInts  # the rows that a search through a resting cluster has met
    is_queued: Flags  # by row; all False between searches

    @classmethod
    def for_rows(cls, rows: int) -> "Scratch":
        candidates = np.zeros(MOST_CANDIDATES, np.int32), np.zeros(MOST_CANDIDATES)
        queue = np.zeros(rows, np.int32), np.zeros(rows, np.bool_)
        return cls(new_limits(), *candidates, np.zeros(NEIGHBOURS), *queue)


@inline
def load_mover(scene: MovementScene, row: int, mover: Record) -> None:
    """Fill in an agent's `MOVER` record from the tables."""
    bodies, body, motion = scene.bodies, scene.bodies.body[row], scene.bodies.motion[row]
    mover.row, mover.at, mover.velocity = row, bodies.at[row], bodies.velocity[row]
    mover.radius, mover.speed = max(body.radius, POINT_RADIUS), body.speed * motion.terrain_speed
    mover.rule, mover.flies, mover.has_turn_rate = motion.rule, motion.flies, body.turn_rate > 0.0
    mover.avoids, mover.acceleration = body.avoids, body.acceleration
    mover.mass = body.mass if body.mass > 0.0 else math.pi * max(body.radius, _LEAST_SIZE) ** 2
    mover.is_pushed = motion.push != 0j or motion.has_written_velocity
    _load_order(scene, row, mover)
    mover.scans = (scene.step + bodies.entities[row]) % scan_period(scene, mover) == 0
    _load_steering(scene.steering[row], scene.travel.progress[row], mover)


@inline
def _load_order(scene: MovementScene, row: int, mover: Record) -> None:
    """Fill in the fields that say where a mover wants to go, and with what right of way."""
    order, progress = scene.travel.orders[row], scene.travel.progress[row]
    intent, speed = scene.bodies.intent[row], mover.speed
    mover.wanted = capped(intent, speed) if square(intent) > _ROUNDING * speed**2 else intent
    mover.has_move, mover.is_returning = is_under_way(order.status) and speed > 0.0, order.returning
    is_steered = mover.wanted != 0j and (intent != progress.wanted or not mover.has_move)
    mover.is_driven, mover.avoids = order.is_driven, mover.avoids and not order.is_driven
    if order.claims_spot and square(order.goal - mover.at) <= mover.radius**2:
        mover.mass = math.inf  # nobody is pushed off a service's place
    mover.model = scene.models[row] * mover.avoids
    is_aimed = order.target != NOBODY and scene.bodies.entities[order.target] == order.target_entity
    mover.target = order.target if is_aimed else NOBODY
    mover.is_walking = mover.has_move or is_steered
    has_far_to_go = progress.remaining > _NEARLY_THERE * mover.radius and not order.returning
    mover.is_passing = is_steered or (mover.has_move and has_far_to_go)
    mover.course = unit(intent) if is_steered else progress.course
    mover.is_settled = order.status == Status.ARRIVED or order.status == Status.PARTIAL
    mover.is_settled |= order.status == Status.BLOCKED and is_ranged(order)  # at the huddle's edge
    mover.leader, since = NOBODY, order.priority_tick
    if order.keeps_pace:
        mover.leader, since = _leader_of(scene, row)
    # An infinite mass can pin others against a wall, so it too cedes, until it next makes progress.
    has_ceded = mover.has_move and order.priority_tick > progress.advanced
    is_unyielding = not mover.avoids or mover.mass == math.inf
    is_unyielding &= not (has_infinite_mass(scene, mover) and has_ceded)
    entity = scene.bodies.entities[row]
    mover.own_right_of_way = _right_of_way_of(mover, order, since, entity, is_unyielding)


@kernel
def _leader_of(scene: MovementScene, row: int) -> tuple[int, int]:
    """The row at the head of a chain of followers, and the tick to count right of way from.

    A follower's move counts as newer than those ahead of it, so that it makes way for them.
    """
    orders, leader = scene.travel.orders, NOBODY
    order, since = orders[row], orders[row].priority_tick
    for hops in range(1, _LONGEST_CHAIN):
        if not order.keeps_pace or scene.bodies.entities[order.target] != order.target_entity:
            break
        leader, order = order.target, orders[order.target]
        since = max(since, order.priority_tick + hops)
    return leader, since


@inline
def _right_of_way_of(
    mover: Record, order: Record, since: int, entity: int, is_unyielding: bool
) -> int:
    """Its own priority, of which the oldest move has the highest."""
    if not mover.is_walking:
        return _NO_RIGHT_OF_WAY
    priority_tick = since if mover.has_move else _STEERED
    priority_tick += _RETURNING * (order.returning and not order.is_cornered)
    if is_unyielding:
        priority_tick = _DRIVEN if mover.is_driven else priority_tick + _UNYIELDING
    return int(-(priority_tick * _ENTITIES + entity % _ENTITIES) * HOPS)


@inline
def _load_steering(steering: Record, progress: Record, mover: Record) -> None:
    """Fill in the fields that say how a mover was getting on among others last tick."""
    mover.heading, mover.right_of_way = steering.heading, steering.right_of_way
    mover.group_progress_tick = max(steering.group_progress_tick, progress.advanced)
    mover.keep_right, mover.moves_inward = steering.keep_right, steering.moves_inward
    mover.stands_aside = steering.stands_aside
    mover.is_stuck = progress.blocked_time > _STUCK_AFTER
    # Only when needed, since a write takes the record out of other threads' caches.
    if steering.took_link or steering.was_walking != mover.is_walking:
        if steering.was_walking and not mover.is_walking:
            steering.press_timer = steering.yield_timer = steering.keep_right = 0.0
        steering.was_walking, steering.took_link = mover.is_walking, False
    # If all who make way asked for room, a retreat would run through a dense crowd like a wave.
    is_blocked = dot(mover.velocity, steering.heading) < _BLOCKED_SHARE * mover.speed
    may_ask = is_blocked or steering.scan_range > _DENSE_RANGE * mover.radius
    mover.demands_room = steering.press_timer > 0.0 or (steering.yield_timer > 0.0 and may_ask)
    if not mover.avoids:  # a player only has its weight, and the rest never stop pressing
        mover.demands_room = mover.is_walking and not mover.is_driven
    is_disturbed = steering.yield_timer > 0.0 or mover.is_pushed
    mover.is_active = mover.is_walking or mover.velocity != 0j or is_disturbed


@inline
def clear_plan(plan: Record) -> None:
    plan.step, plan.max_step, plan.in_contact = 0j, 0.0, False
    plan.count = plan.touching = plan.near = 0


@inline
def scan_period(scene: MovementScene, me: Record) -> int:
    """The steps from one of a mover's scans to the next. Little changes in a queue that crawls."""
    is_queuing = scene.traits[me.model].queues and me.is_walking
    is_crawling = is_queuing and square(me.velocity) < (_CRAWLING_SHARE * me.speed) ** 2
    return int(scene.scan_periods[me.model] << is_crawling)


@inline
def has_infinite_mass(scene: MovementScene, me: Record) -> bool:
    """Whether its body has, rather than only counts as having at a service's place."""
    return bool(me.mass == math.inf and scene.bodies.body[me.row].mass == math.inf)


@inline
def walls_of(scene: MovementScene, me: Record) -> RuleEdges:
    """The walls that block this mover, under its access rule."""
    return RuleEdges(scene.walls, me.rule)


@inline
def may_hit_crates(scene: MovementScene, me: Record) -> bool:
    return len(scene.obstacles.table) > 0 and not me.flies
