"""The movement system's working copy of each agent, in the crowd's order."""

from typing import NamedTuple

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import POINT, Array, Record, record
from footfall.components.travel import Status, Travel
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.prefetching import LOOK_AHEAD, prefetch
from footfall.systems.jit.references import by_reference
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.neighbours import Crowd, members_around, rows_around
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, dot, length, square, unit
from footfall.systems.spatial.walls import sweep_is_clear

NEIGHBOURS = 8  # the most that an agent heeds; six equal discs can touch it
_HEMMED_IN = 0.3  # of its speed, below which one that is making way needs others to do so
_NEARLY_THERE = 15.0  # radii from the end of a route
_ROUNDING = 1 + 1e-12
MOVER = record(
    at=POINT,
    velocity=POINT,  # last tick's
    wanted=POINT,
    heading=POINT,  # last tick's
    course=POINT,  # unit vector: the way that it means to go on
    radius=np.float64,
    speed=np.float64,
    authority=np.int64,  # last tick's
    hope=np.int64,
    urge=np.float64,
    row=np.int32,
    has_move=np.bool_,
    is_walking=np.bool_,  # on that move, or steered by a user's system
    is_asserting=np.bool_,  # it is pressing ahead or making way, and expects room to do so
    is_settled=np.bool_,
    makes_room=np.bool_,
    is_returning=np.bool_,
    is_passing=np.bool_,  # it is walking through, rather than about to stop
)
# Each agent writes only its own plan while reading the others' movers, so order cannot matter.
PLAN = record(
    step=POINT,  # m to move by this tick
    longest=np.float64,  # m that contacts may make that step
    count=np.int32,
    close=np.int32,  # how many of its neighbours, nearest first, it could touch this tick
    in_contact=np.bool_,
)


class Scene(NamedTuple):
    bodies: Bodies
    travel: Travel
    steering: Array
    crowd: Crowd
    movers: Array
    plans: Array
    neighbours: Array  # [mover, rank]: the nearest other movers
    walls: SpatialHash
    obstacles: Obstacles
    dt: float
    tick: int
    period: int  # ticks between an agent's turns to look ahead


@inline
def fetch_ahead(scene: Scene, index: int) -> None:
    row = scene.crowd.members[min(index + LOOK_AHEAD, len(scene.movers) - 1)].row
    prefetch(scene.bodies.motion[row])
    prefetch(scene.travel.orders[row])
    prefetch(scene.steering[row])


@entry
def gather(scene: Scene, first: int, last: int) -> None:
    shared = by_reference(scene)
    for index in range(first, last):
        row = scene.crowd.members[min(index + LOOK_AHEAD, last - 1)].row
        prefetch(scene.travel.orders[row])
        prefetch(scene.travel.progress[row])
        prefetch(scene.steering[row])
        _describe(shared, scene.crowd.members[index], scene.movers[index])


@inline
def _describe(scene: Scene, member: Record, mover: Record) -> None:
    row, bodies = member.row, scene.bodies
    order, progress = scene.travel.orders[row], scene.travel.progress[row]
    status, steering = order.status, scene.steering[row]
    intent, speed = bodies.intent[row], bodies.build[row].speed
    mover.at, mover.velocity = member.at, bodies.velocity[row]
    mover.wanted = capped(intent, speed) if square(intent) > _ROUNDING * speed**2 else intent
    mover.radius, mover.speed, mover.row = max(member.radius, POINT_RADIUS), speed, row
    mover.heading, mover.authority = steering.heading, steering.authority
    mover.has_move, mover.is_returning = is_under_way(status) and speed > 0.0, order.returning
    is_steered = mover.wanted != 0j and intent != progress.wanted
    mover.is_walking = mover.has_move or is_steered
    has_far_to_go = progress.remaining > _NEARLY_THERE * member.radius and not order.returning
    mover.is_passing = is_steered or (mover.has_move and has_far_to_go)
    mover.course = unit(intent) if is_steered else progress.course
    mover.hope, mover.urge = max(steering.hope, progress.advanced), steering.urge
    mover.makes_room, steering.has_landed = steering.makes_room, False
    if steering.was_walking and not mover.is_walking:
        steering.pressing = steering.yielding = steering.urge = 0.0
    steering.was_walking = mover.is_walking
    # If all who make way asked for room, a retreat would run through a crowd like a wave.
    is_hemmed_in = dot(mover.velocity, steering.heading) < _HEMMED_IN * speed
    mover.is_asserting = steering.pressing > 0.0 or (steering.yielding > 0.0 and is_hemmed_in)
    mover.is_settled = status == Status.ARRIVED or status == Status.PARTIAL


@inline
def lead_over(me: Record, other: Record) -> float:
    """How far `me` is ahead of a walker who is going the same way; 0 if they are no such pair."""
    if me.is_walking and other.is_walking and dot(me.course, other.course) > 0.0:
        return dot(me.at - other.at, me.course + other.course)
    return 0.0


@kernel
def is_in_reach(scene: Scene, me: Record, other: Record) -> bool:
    """Neighbours on the two sides of a thin wall have nothing to do with each other."""
    return sweep_is_clear(scene.walls, me.at, other.at, POINT_RADIUS)


@inline
def find_neighbours(scene: Scene, index: int, reach: float, gaps: Array) -> int:
    """List the nearest movers whose rims are within `reach` of this one's, with those gaps."""
    crowd, me, count = scene.crowd, scene.movers[index], 0
    margin = me.radius + reach + crowd.largest
    for row in range(*rows_around(crowd, me.at, margin)):
        for other in range(*members_around(crowd, row, me.at, margin)):
            member = crowd.members[other]
            span = me.radius + member.radius
            if square(member.at - me.at) >= (span + reach) ** 2 or other == index:
                continue
            gap = length(member.at - me.at) - span
            count = min(count + 1, NEIGHBOURS)
            slot = count - 1
            while slot > 0 and gaps[slot - 1] > gap:
                gaps[slot] = gaps[slot - 1]
                scene.neighbours[index, slot] = scene.neighbours[index, slot - 1]
                slot -= 1
            gaps[slot], scene.neighbours[index, slot] = gap, other
            if count == NEIGHBOURS:
                reach = gaps[count - 1]
    return count
