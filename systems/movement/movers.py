"""The movement system's working copy of each agent, in the crowd's order."""

from typing import NamedTuple

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import POINT, Array, Record, record
from footfall.components.travel import Status, Travel
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.jit.prefetching import LOOK_AHEAD, prefetch
from footfall.systems.jit.references import by_reference
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.neighbours import Crowd, members_around, rows_around
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, length, square

NEIGHBOURS = 8  # the most that an agent heeds; six equal discs can touch it
_ROUNDING = 1 + 1e-12

MOVER = record(
    at=POINT,
    velocity=POINT,  # last tick's
    wanted=POINT,
    heading=POINT,  # last tick's
    radius=np.float64,
    speed=np.float64,
    authority=np.int64,  # last tick's
    row=np.int32,
    has_move=np.bool_,
    is_walking=np.bool_,  # on that move, or steered by a user's system
    is_asserting=np.bool_,  # it is pressing ahead or making way, and expects room to do so
    is_settled=np.bool_,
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
        fetch_ahead(shared, index)
        _describe(shared, scene.crowd.members[index], scene.movers[index])


@inline
def _describe(scene: Scene, member: Record, mover: Record) -> None:
    row, bodies = member.row, scene.bodies
    status, steering = scene.travel.orders[row].status, scene.steering[row]
    intent, speed = bodies.intent[row], bodies.build[row].speed
    mover.at, mover.velocity = member.at, bodies.velocity[row]
    mover.wanted = capped(intent, speed) if square(intent) > _ROUNDING * speed**2 else intent
    mover.radius, mover.speed, mover.row = max(member.radius, POINT_RADIUS), speed, row
    mover.heading, mover.authority = steering.heading, steering.authority
    mover.has_move = is_under_way(status)
    mover.is_walking = mover.has_move or (
        mover.wanted != 0j and intent != scene.travel.progress[row].wanted
    )
    if steering.was_walking and not mover.is_walking:
        steering.pressing = steering.yielding = 0.0
    steering.was_walking = mover.is_walking
    mover.is_asserting = steering.pressing > 0.0 or steering.yielding > 0.0
    mover.is_settled = status == Status.ARRIVED or status == Status.PARTIAL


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
