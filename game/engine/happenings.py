"""Works out what happened in a tick, one kind of event at a time."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import repeat
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.components.travel import Status
from footfall.game.engine.crossings import StepLog, entries
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.processor import PerceptionSystem
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.space import Space

TOUCH = 0.03  # m between rims; a little over the gap at which a move to an agent ends


class EventKind(StrEnum):
    """In the order that they are told. Within a kind, events are in order of spawning."""

    SPOTTED = "spotted"
    LOST = "lost"
    HEARD = "heard"
    ARRIVED = "arrived"
    BLOCKED = "blocked"
    UNREACHABLE = "unreachable"
    TOUCHED = "touched"
    ENTERED = "entered"


class Happening(NamedTuple):
    entity: int
    other: int | str | None  # an entity, or a marker's name
    at: complex


_ENDINGS = {
    EventKind.ARRIVED: Status.ARRIVED,
    EventKind.BLOCKED: Status.BLOCKED,
    EventKind.UNREACHABLE: Status.UNREACHABLE,
}


@dataclass
class Baselines(Resource):
    """What held at the last tick, and so is not news. None while nobody listens for it."""

    touching: Annotated[Array, np.int64] | None = None  # pairs of entities, packed
    inside: dict[str, Annotated[Array, np.int64]] | None = None  # entities, by marker

    def in_use(self, agents: Rows) -> object:
        return None  # listening does not change the run


class Happenings:
    def __init__(
        self,
        store: Store,
        space: Space,
        crowds: NeighbourIndex,
        perception: PerceptionSystem,
        navigation: NavigationSystem,
        strides: StepLog,
    ) -> None:
        self._strides = strides
        self._agents, self._space, self._crowds = store.agents, space, crowds
        self._perception, self._navigation = perception, navigation
        self._before = store.register("baselines", Baselines())

    def take_stock(self, kind: EventKind) -> None:
        """Note what holds already, which is not news."""
        if kind == EventKind.ENTERED:
            self._strides.is_kept = True
        baselines = {
            EventKind.TOUCHED: self._before.touching,
            EventKind.ENTERED: self._before.inside,
        }
        if baselines.get(kind, ()) is None:
            list(self.of(kind))

    def let_go(self, heeded: Container[EventKind]) -> None:
        """Stop keeping track for the kinds that nobody listens for."""
        if not heeded or EventKind.TOUCHED not in heeded:
            self._before.touching = None
        if not heeded or EventKind.ENTERED not in heeded:
            self._before.inside, self._strides.is_kept = None, False

    def of(self, kind: EventKind) -> Iterator[Happening]:
        if kind in (EventKind.SPOTTED, EventKind.LOST):
            observers, sightings = self._perception.changes(visible=kind == EventKind.SPOTTED)
            return _listed(observers, sightings["entity"], sightings["at"])
        if kind == EventKind.HEARD:
            listeners, origins = self._perception.state.heard
            return _listed(listeners, None, origins)
        if kind in _ENDINGS:
            return self._endings(_ENDINGS[kind])
        return self._touches() if kind == EventKind.TOUCHED else self._entries()

    def _endings(self, status: Status) -> Iterator[Happening]:
        ended, at = self._navigation.state.ended, bodies_of(self._agents).at
        is_so = ended.statuses == status.value
        for each in _listed(ended.entities[is_so], None, ended.at[is_so]):
            row = self._agents.row_of.get(each.entity)
            yield each if row is None else each._replace(at=at.item(row))

    def _touches(self) -> Iterator[Happening]:
        bodies = bodies_of(self._agents)
        rows, others = self._crowds.pairs_within(TOUCH)
        is_touch = are_unparted(self._space, rows, others)
        rows, others = rows[is_touch], others[is_touch]
        keys = bodies.entities[rows] << 32 | bodies.entities[others]
        before, self._before.touching = self._before.touching, keys
        is_new = ~np.isin(keys, keys if before is None else before)
        rows, others = rows[is_new], others[is_new]
        return _listed(bodies.entities[rows], bodies.entities[others], bodies.at[rows])

    def _entries(self) -> Iterator[Happening]:
        bodies, strides = bodies_of(self._agents), self._strides.take()
        inside = self._before.inside = self._before.inside or {}
        for name, marker in self._space.layout.markers.items():
            before = inside.get(name, bodies.entities[:0])
            rows, inside[name] = entries(marker, bodies, strides, before)
            yield from _listed(bodies.entities[rows], name, bodies.at[rows])


def are_unparted(space: Space, these: Array, those: Array) -> Array:
    """Whether no wall or shut door that stops both comes between the bodies in these rows."""
    at = bodies_of(space.store.agents).at
    is_clear = space.lines_are_clear(at[these], at[those], 0.0)
    for rows in (these, those) if len(space.rules.rules) > 1 else ():
        parted = np.flatnonzero(~is_clear)
        for rule, some in space.by_rule(rows[parted]):
            pairs, walls = parted[some], space.walls_for(rule, fenced=False)
            is_clear[pairs] = space.lines_are_clear(at[these[pairs]], at[those[pairs]], 0.0, walls)
    return is_clear


def _listed(entities: Array, others: Array | str | None, points: Array) -> Iterator[Happening]:
    parties = others.tolist() if isinstance(others, np.ndarray) else repeat(others)
    return map(Happening, entities.tolist(), parties, points.tolist())
