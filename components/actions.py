"""What scripts are waiting for: a row for each action or condition that is being awaited."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.errors import require
from footfall.components.records import (
    AGENT_ROW,
    NOBODY,
    POINT,
    Array,
    Bounds,
    bounded,
    record,
)
from footfall.components.store import Resource, Store

NEVER = 2**62  # as a tick


class ActionKind(IntEnum):
    ALARM = 0  # it only wakes its script: a condition, a timer or a move
    CHASE = 1
    FOLLOW = 2
    SEARCH = 3
    FLEE = 4
    # These never end, so they are stepped in batches, and their scripts sleep on.
    PATROL = 5
    WANDER = 6
    USE = 7  # its service steps it
    HIDE = 8
    ASK = 9  # the player's choice wakes its script


class Trigger(IntEnum):
    """What makes a row due, besides its tick and the removal of an agent. They are bits."""

    MOVE = 1  # the agent's move has ended, or been replaced
    CIRCLE = 2  # the agent has gone in or out of a circle round a point
    GAP = 4  # the gap between its rim and the other's has gone over or under a distance
    SIGHT = 8  # it has spotted or lost someone whom it keeps track of
    NOISE = 16


_AMOUNT = bounded(np.float64, 0, may_be_infinite=True)
_COUNT = bounded(np.int64, 0)
ACTION = record(
    script=_COUNT,  # its number; 0 in a free row
    # When it is due
    tick=_COUNT,
    agent=_COUNT,  # an entity, or 0
    other=_COUNT,  # whom it chases, follows, flees, hides from or watches
    row=AGENT_ROW,  # where those two are, until their removal has been noticed
    other_row=AGENT_ROW,
    move=np.uint32,  # the `number` in `ORDERS` of the move that it waits for, or last gave
    triggers=np.uint8,
    kind=bounded(np.uint8, most=max(ActionKind)),
    is_inside=np.bool_,  # the circle, or the gap
    is_due=np.bool_,  # and has yet to be stepped in this tick
    centre=POINT,
    reach=_AMOUNT,  # m: the circle's radius, or the gap
    # What it was asked, and how far it has got. Each kind says what it keeps in these.
    distance=_AMOUNT,  # m
    seconds=_AMOUNT,
    anchor=POINT,
    last_threat=POINT,
    angle=np.float64,  # degrees
    since=np.int64,  # tick
    count=_COUNT,
    ticks_left=_COUNT,
    stage=np.uint8,
    has_move=np.bool_,  # it has given a move
    # The use of a service
    failures=np.uint8,  # of its moves
    place=bounded(np.int32, 0),  # the number of the one that it is on, or going to
    service=_COUNT,  # an entity
    waited=bounded(np.float64, 0),  # s in the queue
)
BLANK_ACTION = np.zeros(1, ACTION)
BLANK_ACTION[["tick", "row", "other_row"]] = NEVER, NOBODY, NOBODY

# A point, or the nearest of some shapes in WKT and agents' entities.
StoredPlace: TypeAlias = complex | tuple[str | Annotated[int, Bounds(1)], ...]


class Stop(NamedTuple):
    """One of a patrol's. The last two are for walking through it, as in `MoveTable.give`."""

    place: StoredPlace
    onward: complex | None = None
    onward_room: Annotated[float, Bounds(0)] = 0.0


class Route(NamedTuple):
    name: str
    stops: tuple[Stop, ...]


@dataclass
class ActionState(Resource, key="actions", is_hashed=False):
    """Every row. Like scripts, it is not hashed, so that a state without them has the same hash."""

    table: Annotated[Array, ACTION] = field(default_factory=lambda: np.zeros(0, ACTION))
    routes: dict[int, Route] = field(default_factory=dict)  # of patrols, by row
    areas: dict[int, str] = field(default_factory=dict)  # of wanderers, as WKT
    # The patrols and wanderings that are to be stepped in this tick.
    due: list[Annotated[int, Bounds(0, indexes="actions.table")]] = field(default_factory=list)

    def check_loaded_store(self, store: Store) -> None:
        patrols = np.flatnonzero(self.table["kind"] == ActionKind.PATROL).tolist()
        is_whole = self.routes.keys() >= set(patrols)
        require(is_whole and all(it.stops for it in self.routes.values()), "a patrol has no route")


@dataclass
class Patrols(Resource, key="patrols", is_hashed=False):
    """The next stop of each route that an agent has left, so that it resumes where it was."""

    next_stops: dict[int, dict[str, Annotated[int, Bounds(0)]]] = field(default_factory=dict)
