"""The event queue, which tells listeners what happened in a tick, in a fixed order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Annotated, Any, NamedTuple

import numpy as np

from footfall.components.atomic import atomic
from footfall.components.records import Array, Bounds
from footfall.components.store import Resource, Store
from footfall.systems.schedule import Schedule

MAX_ROUNDS = 100  # in a tick, of events emitted by listeners to those of the round before


class EventRow(NamedTuple):
    """A built-in event, before it has handles."""

    entity: int
    other: int | str | None  # an entity, or a marker's name
    at: complex


class EventKind(NamedTuple):
    """Declares a built-in event. It is worked out only while someone listens."""

    name: str
    detect: Callable[[], Iterable[EventRow]]  # gives this tick's
    track: Callable[[bool], None] | None = None  # is told whether anyone is listening


@dataclass
class UntoldEvents(Resource, key="events", is_hashed=False):  # listening does not change the run
    rows: list[tuple[str, EventRow]] = field(default_factory=list)  # the next one last
    round: int | None = None  # of users' events; None until the tick's own have been detected
    left_in_round: Annotated[int, Bounds(0)] = 0


@dataclass(eq=False)
class Listener:
    """A callback for one kind of event. Calling it stops the listening."""

    queue: "EventQueue"
    kind: str | type
    entity: int | None  # whose events it gets; None for everyone's
    callback: Callable[[Any], object]
    number: int  # which orders the calls
    in_plugin: bool

    @atomic
    def __call__(self) -> None:
        audience = self.queue.listeners.get(self.kind, {})
        if audience.get(self.entity, {}).pop(self.number, None) and not audience[self.entity]:
            del audience[self.entity]


class EventQueue:
    """Tells the built-in kinds in the order of declaring, and then users' events as emitted."""

    def __init__(self, store: Store, schedule: Schedule) -> None:
        self._untold, self._schedule = store.add_resource(UntoldEvents()), schedule
        self._calls: deque[tuple[Listener, Any]] = deque()  # each is taken off before it is made
        self.kinds: dict[str, EventKind] = {}
        self.listeners: dict[str | type, dict[int | None, dict[int, Listener]]] = {}
        self.listeners_made = 0
        self.emitted: deque[Any] = deque()  # users' events that have yet to be told
        self.is_busy = False

    def listen(
        self, kind: str | type, entity: int | None, callback: Callable[[Any], object]
    ) -> Listener:
        """Start calling `callback` with one entity's events of a kind, or with everyone's."""
        self.listeners_made += 1
        in_plugin = self._schedule.in_plugin
        return self.add(Listener(self, kind, entity, callback, self.listeners_made, in_plugin))

    def add(self, listener: Listener) -> Listener:
        if listener.kind not in self.listeners:
            self._track(listener.kind, True)
        audience, self.is_busy = self.listeners.setdefault(listener.kind, {}), True
        audience.setdefault(listener.entity, {})[listener.number] = listener
        return listener

    def emit(self, event: object) -> None:
        self.emitted.append(event)
        self.is_busy = True

    def after_restore(self) -> None:
        """Drop the calls in hand, and start tracking what nobody listened for in that state."""
        self._calls.clear()
        self.is_busy = True
        for kind in self.listeners:
            self._track(kind, True)

    def tell(self, dt: float) -> None:
        """The system. After an exception, it goes on with the next listener."""
        untold = self._untold
        if untold.round is None:
            untold.rows, untold.round = self._detect()[::-1], 0
        while self._calls or self._queue_next_event():
            if self._calls:
                listener, event = self._calls.popleft()
                self._schedule.in_plugin = listener.in_plugin
                listener.callback(event)
        untold.round, untold.left_in_round = None, 0
        self.is_busy = bool(self.listeners or self.emitted)

    def _detect(self) -> list[tuple[str, EventRow]]:
        """All of the tick's built-in events at once, so that no listener changes another's."""
        self.listeners = {kind: each for kind, each in self.listeners.items() if each}
        rows = []
        for name, detect, _ in self.kinds.values():
            if audience := self.listeners.get(name):
                wanted = (row for row in detect() if None in audience or row.entity in audience)
                rows += [(name, row) for row in sorted(wanted, key=lambda row: row[:2])]
            else:
                self._track(name, False)
        return rows

    def _queue_next_event(self) -> bool:
        """Queue a call for each listener to the next event. False if there is none this tick."""
        untold = self._untold
        if untold.rows:
            kind, row = untold.rows.pop()
            self._queue_calls(row, [kind], (None, row.entity))
            return True
        if not untold.left_in_round:
            untold.round, untold.left_in_round = (untold.round or 0) + 1, len(self.emitted)
        if not self.emitted or (untold.round or 0) > MAX_ROUNDS:
            return False
        untold.left_in_round -= 1
        event = self.emitted.popleft()
        self._queue_calls(event, type(event).__mro__, (None,))
        return True

    def _queue_calls(self, event: Any, kinds: Iterable[Any], whose: tuple[Any, ...]) -> None:
        found: dict[int, Listener] = {}
        for audience in filter(None, map(self.listeners.get, kinds)):
            for entity in whose:
                found |= audience.get(entity, {})
        self._calls += [(found[number], event) for number in sorted(found)]

    def _track(self, kind: str | type, is_wanted: bool) -> None:
        if isinstance(kind, str) and (track := self.kinds[kind].track):
            track(is_wanted)


def event_rows(entities: Array, others: Array | str | None, points: Array) -> Iterator[EventRow]:
    """An event for each entity. `others` is one value for all, or one each."""
    values = others.tolist() if isinstance(others, np.ndarray) else repeat(others)
    return map(EventRow, entities.tolist(), values, points.tolist())
