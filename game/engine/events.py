"""What happened in a tick, told in a fixed order to callbacks and scripts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np
import shapely

from footfall.components.records import Array
from footfall.components.travel import Status
from footfall.game.arguments import Point, as_pair
from footfall.game.engine.core import Engine
from footfall.game.handles.conditions import TOUCH
from footfall.game.scripting.alarms import Signal
from footfall.game.scripting.awaiting import Steps

if TYPE_CHECKING:
    from footfall.game.handles.agents import Agent, Directory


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


@dataclass(frozen=True)
class Event:
    kind: EventKind
    time: float
    agent: "Agent"
    position: Point  # of what was seen or heard; otherwise of the agent
    other: "Agent | None" = None  # who was spotted, lost or touched
    marker: str | None = None  # which was entered


Listener = Callable[[Event], object]
_Raw = tuple[int, int | str | None, complex]  # the agent's entity, the other party, and where
_ENDINGS = {
    EventKind.ARRIVED: Status.ARRIVED,
    EventKind.BLOCKED: Status.BLOCKED,
    EventKind.UNREACHABLE: Status.UNREACHABLE,
}


class EventBus:
    """Works out only the kinds of event that someone is listening for."""

    def __init__(self, engine: Engine, directory: "Directory") -> None:
        self._engine, self._directory = engine, directory
        self._listeners: dict[EventKind, dict[int | None, list[tuple[int, Listener]]]] = {}
        self._count = 0
        self._touching = np.zeros(0, np.int64)
        self._inside: dict[str, Array] = {}

    def listen(self, kind: EventKind, entity: int | None, listener: Listener) -> Callable[[], None]:
        """Returns the function that stops listening."""
        if kind not in self._listeners and kind in (EventKind.TOUCHED, EventKind.ENTERED):
            list(self._happenings(kind))  # what holds already is not news
        self._count += 1
        entry = self._count, listener
        self._listeners.setdefault(kind, {}).setdefault(entity, []).append(entry)

        def stop() -> None:
            audience = self._listeners.get(kind, {})
            if entry in audience.get(entity, ()):
                audience[entity].remove(entry)
                if not audience[entity]:
                    del audience[entity]

        return stop

    def next_event(self, kind: EventKind, entity: int | None) -> Steps[Event]:
        caught: list[Event] = []
        key = object()

        def catch(event: Event) -> None:
            caught.append(event)
            self._engine.scheduler.alarms.ring("event", [key])

        stop = self.listen(kind, entity, catch)
        try:
            while not caught:
                yield [Signal("event", key)]
        finally:
            stop()
        return caught[0]

    def announce(self) -> None:
        events = []
        for kind in EventKind if self._listeners else ():
            if audience := self._listeners.get(kind):
                heeded = (
                    raw for raw in self._happenings(kind) if None in audience or raw[0] in audience
                )
                events += [
                    self._event(kind, *raw) for raw in sorted(heeded, key=lambda raw: raw[:2])
                ]
            else:
                self._listeners.pop(kind, None)
        for event in events:
            audience = self._listeners[event.kind]
            for _, listener in sorted(
                audience.get(None, []) + audience.get(event.agent.entity, [])
            ):
                listener(event)

    def _event(self, kind: EventKind, entity: int, other: int | str | None, at: complex) -> Event:
        clock, agent = self._engine.clock, self._directory.agent
        time = (clock.tick - 1) / clock.rate
        if isinstance(other, int):
            return Event(kind, time, agent(entity), as_pair(at), other=agent(other))
        return Event(kind, time, agent(entity), as_pair(at), marker=other)

    def _happenings(self, kind: EventKind) -> Iterator[_Raw]:
        engine, store = self._engine, self._engine.store
        if kind in (EventKind.SPOTTED, EventKind.LOST):
            rows, sightings = engine.perception.changes(visible=kind == EventKind.SPOTTED)
            return self._raw(rows, sightings["entity"].tolist(), sightings["at"])
        if kind == EventKind.HEARD:
            rows, points = engine.perception.heard
            return self._raw(rows, [None] * len(rows), points)
        if kind in _ENDINGS:
            rows = engine.navigation.ended[engine.navigation.endings == _ENDINGS[kind]]
            return self._raw(rows, [None] * len(rows), store.bodies["at"][rows])
        return self._touches() if kind == EventKind.TOUCHED else self._entries()

    def _raw(self, rows: Array, others: list[int | str | None], points: Array) -> Iterator[_Raw]:
        entities = self._engine.store.bodies["entity"][rows].tolist()
        return (raw for raw in zip(entities, others, points.tolist(), strict=True) if raw[0])

    def _touches(self) -> Iterator[_Raw]:
        bodies = self._engine.store.bodies
        rows, others = self._engine.crowds.pairs_within(TOUCH)
        keys = bodies["entity"][rows] << 32 | bodies["entity"][others]
        new, self._touching = ~np.isin(keys, self._touching), keys
        return self._raw(rows[new], bodies["entity"][others[new]].tolist(), bodies["at"][rows[new]])

    def _entries(self) -> Iterator[_Raw]:
        """A centre enters a shape. A point or a line is entered by a body that covers it."""
        bodies = self._engine.store.bodies
        for name, marker in self._engine.space.layout.markers.items():
            at = bodies["at"]
            if isinstance(marker, tuple):
                is_in = np.abs(at - complex(*marker)) <= bodies["radius"] + 1e-3
            elif marker.area:
                is_in = shapely.intersects_xy(marker, at.real, at.imag)
            else:
                is_in = (
                    shapely.distance(marker, shapely.points(at.real, at.imag)) <= bodies["radius"]
                )
            rows = np.flatnonzero(is_in & bodies["alive"])
            before, self._inside[name] = self._inside.get(name, rows[:0]), bodies["entity"][rows]
            rows = rows[~np.isin(self._inside[name], before)]
            yield from self._raw(rows, [name] * len(rows), at[rows])
