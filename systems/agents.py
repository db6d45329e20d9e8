"""What navigation and movement share: one agent as kernels see it, and which agents to skip."""

from typing import Any, NamedTuple

import numpy as np

from footfall.components.body import STEERING, Bodies, bodies_of
from footfall.components.pedestrian import Pedestrian
from footfall.components.records import Array, Record
from footfall.components.store import Store
from footfall.components.tables import Rows
from footfall.components.travel import Status, Travel, travel_of
from footfall.systems.jit.compiled import inline, spliced


class BodyRow(NamedTuple):
    """A copy of what is known about a body. Parts that a kernel does not use are never read."""

    entity: int
    at: complex
    velocity: complex
    push: complex
    radius: float
    speed: float  # on the terrain where it stands
    acceleration: float
    turn_rate: float
    layer: int
    rule: int
    flies: bool


class MoveRow(NamedTuple):
    """An agent's own records in the tables of `Travel`. Writing to them writes to the tables."""

    order: Record
    path_request: Record
    route: Record
    progress: Record


def walkers_of(agents: Rows) -> tuple[Bodies, Travel, Array, Array]:
    """The tables that route following and movement both read, for `Rows.bundle`."""
    return bodies_of(agents), travel_of(agents), agents[STEERING], agents.has(Pedestrian)


@inline
def body_row(bodies: Bodies, row: int) -> BodyRow:
    body, motion = bodies.body[row], bodies.motion[row]
    return BodyRow(
        bodies.entities[row],
        bodies.at[row],
        bodies.velocity[row],
        motion.push,
        body.radius,
        body.speed * motion.terrain_speed,
        body.acceleration,
        body.turn_rate,
        body.layer,
        motion.rule,
        motion.flies,
    )


@spliced
def move_row(travel: Travel, row: int) -> MoveRow:
    return MoveRow(
        travel.orders[row], travel.path_requests[row], travel.routes[row], travel.progress[row]
    )


@inline
def is_under_way(status: Any) -> Any:
    """Whether a move has yet to end. From Python, it also takes an array and gives a mask."""
    return (status == Status.WAITING.value) | (status == Status.MOVING.value)


class SleepMask:
    """Remembers whom `movement/sleep.py` has found asleep, until a command may have woken any."""

    def __init__(self, store: Store) -> None:
        self._store, self._mask, self._as_of = store, np.zeros(0, np.bool_), (-1, -1)

    def mask(self) -> Array:
        """Whether each row is asleep. Movement writes to it."""
        store = self._store
        if (now := (store.commands, store.agents.version)) != self._as_of:
            self._as_of, self._mask = now, np.zeros(store.agents.size, np.bool_)
        return self._mask

    def forget(self) -> None:
        """Count everyone as awake, until movement has looked again."""
        self._as_of = -1, -1
