"""Things: entities that have a position and no body. Some are carried, and some are shots."""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import MAX_RADIUS, Position, Velocity, bodies_of
from footfall.components.columns import Columns
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import (
    AGENT_ROW,
    NOBODY,
    POINT,
    Array,
    Flags,
    Ints,
    Points,
    bounded,
)
from footfall.components.store import Store
from footfall.components.tables import ENTITIES, Rows, Selection, column, table


class ThingEntity(Columns):
    """Marks the entity of a thing."""

    __slots__ = ()


ENGINE_MADE[ThingEntity] = "use sim.place"
THING = ThingEntity, Position  # what every thing has

CARRIERS = table("carriers", row=(AGENT_ROW, NOBODY))  # for each thing, who carries it
CARGO = column("cargo", np.int64)  # for each agent, the entity that it carries, or 0
SHOTS = table(
    "shots",
    is_shot=np.bool_,
    has_ended=np.bool_,  # it has hit or run out of range, and goes at the end of the tick
    shooter=bounded(np.int64, 0),  # its entity, or 0
    team=np.int64,  # the number of the team that it passes, or 0
    range=bounded(np.float64, 0, may_be_infinite=True),  # m that it has yet to fly
    radius=bounded(np.float64, 0, MAX_RADIUS),  # m
)


class ThingTables(NamedTuple):
    """The tables that kernels need, by row among the entities that are no agents."""

    entities: Ints
    is_thing: Flags
    has_position: Flags
    has_velocity: Flags
    at: Points
    velocity: Points
    carriers: Annotated[Array, CARRIERS]
    shots: Annotated[Array, SHOTS]


def tables_of(others: Rows) -> ThingTables:
    return others.bundle(_gather)


def _gather(others: Rows) -> ThingTables:
    marks = map(others.has, (ThingEntity, Position, Velocity))
    motion = points_of(others), velocities_of(others)
    return ThingTables._make([others[ENTITIES], *marks, *motion, others[CARRIERS], others[SHOTS]])


def select_things(
    others: Rows, kinds: tuple[type, ...] = (), without: tuple[type, ...] = ()
) -> Selection:
    """The things that have all of `kinds`, and none of `without`."""
    return others.select((*THING, *kinds), without)


def thing_row(others: Rows, entity: int) -> int | None:
    """The row of an entity, if it is a thing."""
    row = others.row_of.get(entity)
    return row if row is not None and all(others.has(kind)[row] for kind in THING) else None


def points_of(rows: Rows) -> Array:
    """Each row's `Position` as a point. It is the table itself, so do not keep it."""
    return rows[Position.x.column[0]].view(POINT)


def positions_of(store: Store, rows: Array) -> Array:
    """Where the things in some rows are, even if a carrier has moved since they last did."""
    points: Array = points_of(store.others)[rows]
    if store.agents.has_made(CARGO):
        carriers = store.others[CARRIERS]["row"][rows]
        is_carried = carriers != NOBODY
        points[is_carried] = bodies_of(store.agents).at[carriers[is_carried]]
    return points


def velocities_of(rows: Rows) -> Array:
    """As `points_of`, for `Velocity`. It is 0 for those that have none."""
    return rows[Velocity.x.column[0]].view(POINT)
