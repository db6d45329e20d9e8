"""The movement system's working copy of each agent, in the crowd's order."""

from typing import NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, record
from footfall.components.travel import Status
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.jit.prefetching import LOOK_AHEAD, prefetch
from footfall.systems.jit.references import by_reference
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.neighbours import Crowd, members_around, rows_around
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import POINT_RADIUS, length, square
from footfall.systems.statuses import is_under_way

NEIGHBOURS = 8  # the most that an agent heeds; six equal discs can touch it

MOVER = record(
    at=POINT,
    velocity=POINT,  # last tick's
    wanted=POINT,
    intent=POINT,  # last tick's
    radius=np.float64,
    speed=np.float64,
    authority=np.int64,  # last tick's
    row=np.int32,
    is_walking=np.bool_,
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
    bodies: Array
    travel: Array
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
    prefetch(scene.bodies[row])
    prefetch(scene.travel[row])
    prefetch(scene.steering[row])


@entry
def gather(scene: Scene, first: int, last: int) -> None:
    shared = by_reference(scene)
    for index in range(first, last):
        fetch_ahead(shared, index)
        row, mover = scene.crowd.members[index].row, scene.movers[index]
        body, move, steering = scene.bodies[row], scene.travel[row], scene.steering[row]
        mover.at, mover.velocity, mover.wanted = body.at, body.velocity, move.wanted
        mover.radius, mover.speed, mover.row = max(body.radius, POINT_RADIUS), body.speed, row
        mover.intent, mover.authority = steering.intent, steering.authority
        mover.is_walking = is_under_way(move.status)
        if steering.was_walking and not mover.is_walking:
            steering.pressing = steering.yielding = 0.0
        steering.was_walking = mover.is_walking
        mover.is_asserting = steering.pressing > 0.0 or steering.yielding > 0.0
        mover.is_settled = move.status == Status.ARRIVED or move.status == Status.PARTIAL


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
