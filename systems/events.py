"""The event queue, which tells listeners what happened in a tick, in a fixed order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Annotated, Any, NamedTuple

from footfall.components.atomic import atomic
from footfall.components.records import Bounds
from footfall.components.store import Resource, Store
from footfall.systems.event_batches import NO_EVENTS, EventBatch, EventRow
from footfall.systems.schedule import Origin, Phase, Schedule, without_names

MAX_ROUNDS = 100  # in a tick, of events emitted by listeners to those of the round before
Callback = Callable[[Any], object]


class EventKind(NamedTuple):
    """Declares a built-in event. It is worked out only while someone listens, or it is kept."""

    name: str
    detect: Callable[[], EventBatch]  # gives this tick's
    phase: Phase  # in which they happen
    # For a kind that needs to know how things stood before the tick:
    track: Callable[[bool], None] | None = None  # is told whether to keep that
    recall: Callable[[], EventBatch] | None = None  # gives the last tick's without it


@dataclass
class KeptEvents(Resource, key="kept_events", is_hashed=False):
    """The last tick's events, of each kind that has ever been asked for as arrays."""

    by_kind: dict[str, EventBatch] = field(default_factory=dict)


@dataclass
class UntoldEvents(Resource, key="events", is_hashed=False):
    """How far the telling has got. It is not hashed, since listening does not change the run."""

    rows: list[tuple[str, EventRow]] = field(default_factory=list)  # the next one last
    round: int | None = None  # of users' events; None until the tick's own have been detected
    left_in_round: Annotated[int, Bounds(0)] = 0
    told: list[str] = field(default_factory=list)  # the listeners to the next event, by name


@dataclass(eq=False)
class Listener:
    """A callback for one kind of event. Calling it stops the listening."""

    queue: "EventQueue"
    kind: str | type
    entity: int | None  # whose events it gets; None for everyone's
    callback: Callback
    name: str
    number: int  # which orders the calls
    origin: Origin

    @atomic
    def __call__(self) -> None:
        self.queue.remove(self)


class EventQueue:
    """Tells the built-in kinds in the order of declaring, and then users' events as emitted."""

    def __init__(self, store: Store, schedule: Schedule) -> None:
        self._untold, self._schedule = store.add_resource(UntoldEvents()), schedule
        self._kept = store.add_resource(KeptEvents())
        self._calls: Iterator[tuple[Listener, Any]] | None = None  # left, for the event in hand
        self.kinds: dict[str, EventKind] = {}
        self.listeners: dict[str | type, dict[int | None, dict[int, Listener]]] = {}
        self.listeners_made = 0
        self.emitted: deque[Any] = deque()  # users' events that have yet to be told
        self.is_busy = False

    def listen(
        self, kind: str | type, entity: int | None, callback: Callback, name: str = ""
    ) -> Listener:
        """Start calling `callback` with one entity's events of a kind, or with everyone's."""
        self.listeners_made += 1
        number, origin = self.listeners_made, self._schedule.origin
        return self.add(Listener(self, kind, entity, callback, name, number, origin))

    def add(self, listener: Listener) -> Listener:
        if listener.kind not in self.listeners:
            self._track(listener.kind, True)
        self.listeners_made = max(self.listeners_made, listener.number)
        audience, self.is_busy = self.listeners.setdefault(listener.kind, {}), True
        audience.setdefault(listener.entity, {})[listener.number] = listener
        return listener

    def remove(self, listener: Listener) -> None:
        audience = self.listeners.get(listener.kind, {})
        if listener.number in (its := audience.get(listener.entity, {})):
            self._schedule.note_removal(its[listener.number])
            del its[listener.number]
            if not its:
                del audience[listener.entity]

    def every_listener(self) -> list[Listener]:
        audiences = self.listeners.values()
        return [it for each in audiences for whose in each.values() for it in whose.values()]

    def emit(self, event: object) -> None:
        self.emitted.append(event)
        self.is_busy = True

    def keep(self, name: str) -> EventBatch:
        """The last tick's events of a built-in kind. From now on, each tick's are kept."""
        if name not in self._kept.by_kind:
            kind, is_known = self.kinds[name], self._schedule.is_as_last_tick_left
            batch = (kind.recall or kind.detect)() if is_known(kind.phase) else NO_EVENTS
            self._kept.by_kind[name], self.is_busy = batch.in_order(), True
            self._track(name, True)
        return self._kept.by_kind[name]

    def after_restore(self) -> None:
        """Drop the calls in hand, and start tracking what nobody listened for in that state."""
        self._calls, self.is_busy = None, True
        for kind in self.listeners:
            self._track(kind, True)

    def tell(self, dt: float) -> None:
        """Call the listeners. After an exception or a restore, it goes on with the next of them."""
        untold = self._untold
        if untold.round is None:
            untold.rows, untold.round = self._detect()[::-1], 0
        while untold.rows or self._has_emitted_event_due():
            if self._calls is None:
                self._calls = self._calls_for_next_event()
            for listener, event in self._calls:
                untold.told.append(listener.name)
                self._schedule.origin = listener.origin
                listener.callback(event)
            self._calls, untold.told = None, []
            if untold.rows:
                untold.rows.pop()
            else:
                self.emitted.popleft()
                untold.left_in_round -= 1
        untold.round, untold.left_in_round = None, 0
        self.is_busy = bool(self.listeners or self.emitted or self._kept.by_kind)

    def _detect(self) -> list[tuple[str, EventRow]]:
        """All of the tick's built-in events at once, so that no listener changes another's."""
        self.listeners = {kind: each for kind, each in self.listeners.items() if each}
        rows, kept = list[tuple[str, EventRow]](), self._kept.by_kind
        for name, kind in self.kinds.items():
            if not ((audience := self.listeners.get(name)) or name in kept):
                self._track(name, False)
                continue
            batch = kind.detect().in_order()
            if name in kept:
                kept[name] = batch
            if audience and len(batch.table):
                whose = None if None in audience else list(filter(None, audience))
                rows += zip(repeat(name), batch.rows(whose))
        return rows

    def _has_emitted_event_due(self) -> bool:
        """Whether a user's event is to be told in this tick. It begins a round if need be."""
        untold = self._untold
        if not untold.left_in_round and (untold.round or 0) < MAX_ROUNDS:
            untold.round, untold.left_in_round = (untold.round or 0) + 1, len(self.emitted)
        return bool(self.emitted and untold.left_in_round)

    def _calls_for_next_event(self) -> Iterator[tuple[Listener, Any]]:
        """The listeners to it that have yet to be told, in order."""
        rows, found = self._untold.rows, dict[int, Listener]()
        event = rows[-1][1] if rows else self.emitted[0]
        kinds: Iterable[str | type] = [rows[-1][0]] if rows else type(event).__mro__
        for audience in filter(None, map(self.listeners.get, kinds)):
            found |= audience.get(None, {}) | (audience.get(event.entity, {}) if rows else {})
        listeners = without_names([found[number] for number in sorted(found)], self._untold.told)
        return iter([(listener, event) for listener in listeners])

    def _track(self, kind: str | type, is_wanted: bool) -> None:
        if isinstance(kind, str) and (track := self.kinds[kind].track):
            track(is_wanted)
