"""Works out what happened in a tick, one kind of event at a time."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.tables import Rows
from footfall.components.travel import Status
from footfall.systems.navigation.processor import NavigationSystem
from footfall.systems.perception.processor import PerceptionSystem
from footfall.systems.spatial.neighbours import CrowdIndexer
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


class Happenings:
    def __init__(
        self,
        agents: Rows,
        space: Space,
        crowds: CrowdIndexer,
        perception: PerceptionSystem,
        navigation: NavigationSystem,
    ) -> None:
        self._agents, self._space, self._crowds = agents, space, crowds
        self._perception, self._navigation = perception, navigation
        self._touching = np.zeros(0, np.int64)
        self._inside: dict[str, Array] = {}

    def take_stock(self, kind: EventKind) -> None:
        """Note what holds already, which is not news."""
        if kind in (EventKind.TOUCHED, EventKind.ENTERED):
            list(self.of(kind))

    def of(self, kind: EventKind) -> Iterator[Happening]:
        if kind in (EventKind.SPOTTED, EventKind.LOST):
            observers, sightings = self._perception.changes(visible=kind == EventKind.SPOTTED)
            return _listed(observers, sightings["entity"], sightings["at"])
        if kind == EventKind.HEARD:
            listeners, origins = self._perception.heard
            return _listed(listeners, None, origins)
        if kind in _ENDINGS:
            return self._endings(_ENDINGS[kind])
        return self._touches() if kind == EventKind.TOUCHED else self._entries()

    def _endings(self, status: Status) -> Iterator[Happening]:
        ended, at = self._navigation.ended, bodies_of(self._agents).at
        is_so = ended.statuses == status.value
        for each in _listed(ended.entities[is_so], None, ended.at[is_so]):
            row = self._agents.row_of.get(each.entity)
            yield each if row is None else each._replace(at=at.item(row))

    def _touches(self) -> Iterator[Happening]:
        bodies = bodies_of(self._agents)
        rows, others = self._crowds.pairs_within(TOUCH)
        keys = bodies.entities[rows] << 32 | bodies.entities[others]
        is_new, self._touching = ~np.isin(keys, self._touching), keys
        rows, others = rows[is_new], others[is_new]
        return _listed(bodies.entities[rows], bodies.entities[others], bodies.at[rows])

    def _entries(self) -> Iterator[Happening]:
        """A centre enters a shape. A point or a line is entered by a body that covers it."""
        bodies = bodies_of(self._agents)
        at, radii = bodies.at, bodies.build["radius"]
        for name, marker in self._space.layout.markers.items():
            if isinstance(marker, tuple):
                is_in = np.abs(at - complex(*marker)) <= radii + 1e-3
            elif marker.area:
                is_in = shapely.intersects_xy(marker, at.real, at.imag)
            else:
                is_in = shapely.distance(marker, shapely.points(at.real, at.imag)) <= radii
            rows = np.flatnonzero(is_in & (bodies.entities != 0))
            before, self._inside[name] = self._inside.get(name, rows[:0]), bodies.entities[rows]
            rows = rows[~np.isin(self._inside[name], before)]
            yield from _listed(bodies.entities[rows], name, at[rows])


def _listed(entities: Array, others: Array | str | None, points: Array) -> Iterator[Happening]:
    parties = others.tolist() if isinstance(others, np.ndarray) else repeat(others)
    return map(Happening, entities.tolist(), parties, points.tolist())
