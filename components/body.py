"""What every agent has: a position, a velocity, an intent and a body."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.columns import Columns, Field
from footfall.components.errors import any_float, number, positive, whole
from footfall.components.records import (
    AGENT_ROW,
    NOBODY,
    OTHER_ROW,
    POINT,
    Array,
    Ints,
    Points,
    bounded,
)
from footfall.components.store import Resource
from footfall.components.tables import ENTITIES, Rows, column, table

MAX_COORDINATE = 1e8  # m; beyond this a float is too coarse for the micrometre tolerances
MAX_RADIUS = 1e4  # m
MAX_SPEED = 1e6  # m/s
MAX_LAYER = 2**31 - 1
_MOST_MASS = 1e100  # so that the ratio of two cannot overflow

_coordinate = partial(number, least=-MAX_COORDINATE, most=MAX_COORDINATE)
_speed = partial(number, least=-MAX_SPEED, most=MAX_SPEED)
_layer = partial(whole, least=-MAX_LAYER, most=MAX_LAYER)


def _mass(value: Any, name: str) -> float:
    if any_float(value, name) == math.inf:
        return math.inf
    return number(positive(value, name), name, least=1 / _MOST_MASS, most=_MOST_MASS)


@atomic_members
class _Vector(Columns):
    __slots__ = ()

    def __iter__(self) -> Iterator[float]:
        return iter([self._values()[name] for name in "xy"])


class Position(_Vector):
    """Where an entity's centre is, in metres. Writing to an agent's teleports it."""

    __slots__ = ()
    x: Field[float] = Field(float, 0.0, _coordinate)
    y: Field[float] = Field(float, 0.0, _coordinate)


class Velocity(_Vector):
    """How an agent moved last tick, in metres a second. Changing it gives the agent a shove."""

    __slots__ = ()
    x: Field[float] = Field(float, 0.0, _speed)
    y: Field[float] = Field(float, 0.0, _speed)


class Intent(_Vector):
    """The velocity that an agent wants, in metres a second.

    Navigation writes it each tick, and movement caps it at the agent's speed and steers it round
    others. A system placed between the two may replace it or add to it.
    """

    __slots__ = ()
    x: Field[float] = Field(float, 0.0, _speed)
    y: Field[float] = Field(float, 0.0, _speed)


class Body(Columns, is_role=True):
    """A disc that walks. An entity with a `Body` and a `Position` is an agent.

    Speed 0 makes it immovable. `acceleration` is a limit in m/s², and `turn_rate` one in degrees
    a second. `mass` shares out contacts; left out, it is the disc's area. Those three read as 0
    when they are left out. Bodies on different `layer`s neither avoid nor touch each other, and
    one that never `avoids` leaves the steering to others.
    """

    __slots__ = ()
    radius: Field[float] = Field(float, 0.3, partial(number, least=0, most=MAX_RADIUS))
    speed: Field[float] = Field(float, 1.4, partial(number, least=0, most=MAX_SPEED))
    acceleration: Field[float] = Field(float, None, positive)
    mass: Field[float] = Field(float, None, _mass, keyword_only=True)
    turn_rate: Field[float] = Field(float, None, positive, keyword_only=True)
    layer: Field[int] = Field(int, 0, _layer, keyword_only=True)
    avoids: Field[bool] = Field(bool, True, keyword_only=True)


ESSENTIALS = Position, Body, Velocity, Intent
BODY = Body.radius.column[0]
RULE_NUMBER = bounded(np.int32, 0, indexes="access_rules.rules")

# Movement writes these three.
MOTION = table(
    "motion",
    push=POINT,  # m/s from outside; dies away
    facing=(POINT, 1),  # unit vector
    walked=np.float64,  # m
    terrain_speed=(bounded(np.float64, 1e-4, 1e4), 1),  # times its speed, where it stands
    rule=RULE_NUMBER,  # that of its `Access`
    flies=np.bool_,
    faces_aim=np.bool_,  # it faces its aim rather than the way it walks
    faces_target=np.bool_,  # it faces the agent that it is going to, or has got to
    has_written_velocity=np.bool_,  # its `Velocity` has been written since it last moved
    push_total=np.float32,  # m/s of other pushes since then
)
AIMS = table(
    "aims",  # a point, an agent or a thing
    at=POINT,
    entity=np.int64,
    row=(AGENT_ROW, NOBODY),
    thing=(OTHER_ROW, NOBODY),
)
STEERING = table(
    "steering",
    own_velocity=POINT,  # m/s: the wanted velocity, bent round other agents, without pushes
    heading=POINT,  # unit vector: the way it is trying to go, backing off included
    right_of_way=np.int64,  # its own, or lent by the agent that it makes way for
    deflection=POINT,  # m/s that avoidance added to the wanted velocity at its last scan
    nearest_gap=np.float64,  # m that it can count on to the nearest rim until it next looks
    scan_range=np.float64,  # m within which its nearest neighbours were found at its last scan
    hindered_time=np.float64,  # s for which avoidance has been getting it nowhere
    press_timer=np.float64,  # s for which it will go on pressing ahead
    yield_timer=np.float64,  # s for which it will go on making way
    keep_right=np.float64,  # from 0 to 1: to bear right, for oncoming traffic
    link_wait=np.float64,  # s for which the far end of its link has been at a standstill
    group_progress_tick=np.int64,  # the last tick at which anyone in the same jam made progress
    pinned_time=np.float32,  # s held fast by an infinite mass; below 0, while it then breaks out
    pass_door=np.int32,  # the capped door that it may cross in this tick, if it has a ...
    pass_speed=np.float64,  # ... top speed across the threshold, in m/s; negative for backward
    took_link=np.bool_,  # it took a link in the last tick
    in_traffic=np.bool_,  # someone near is on the way to somewhere
    moves_inward=np.bool_,  # it is moving further into the shape that it has got to
    was_walking=np.bool_,
    stands_aside=np.bool_,  # with no room to make way, it has turned sideways to let others by
    crowded=np.bool_,  # it is up against another agent
    queuing=np.bool_,  # ... that is on the move
    by_immovable=np.bool_,  # ... that is immovable
    by_enemy=np.bool_,  # ... ahead, that is hostile, or is a friend whom enemies have stopped
    has_no_way=np.bool_,  # ... and those are only friends who found no way to much the same goal
    by_followers=np.bool_,  # ... that follows it, and against no other
    by_settled=np.bool_,  # ... that has settled at the same goal
    may_settle=np.bool_,  # ... and it is as near to that goal as they allow
)

# A number for each agent that no other ever has, even if a restore hands its entity out again.
GENERATIONS = column("generations", np.int64, is_state=False)
DISPLACED = column("displaced", np.bool_)  # moved or resized from outside since the systems ran


@dataclass
class Names(Resource, key="names", is_hashed=False):
    by_entity: dict[int, str] = field(default_factory=dict)  # of living agents that were given one


class Bodies(NamedTuple):
    """The tables that most kernels need, by row."""

    entities: Ints
    at: Points
    velocity: Points
    intent: Points
    body: Annotated[Array, BODY]  # the fields of `Body`
    motion: Annotated[Array, MOTION]


def bodies_of(agents: Rows) -> Bodies:
    return agents.bundle(_gather)


def _gather(agents: Rows) -> Bodies:
    vectors = (agents[kind.x.column[0]].view(POINT) for kind in (Position, Velocity, Intent))
    return Bodies._make([agents[ENTITIES], *vectors, agents[BODY], agents[MOTION]])
