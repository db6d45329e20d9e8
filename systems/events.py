"""Tells listeners what happened in a tick, in a fixed order."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from footfall.components.atomic import atomic
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.game.engine.call_queue import CallQueue
from footfall.game.engine.happenings import EventKind, Happening, Happenings
from footfall.game.scripts.alarms import Alarms, Signal
from footfall.game.scripts.awaiting import Steps

Hearer = Callable[[Happening], object]


@dataclass
class UntoldEvents(Resource):
    untold: list[tuple[EventKind, Happening]] = field(default_factory=list)  # the next one last

    def in_use(self, agents: Rows) -> object:
        return None  # listening does not change the run


class EventBus:
    """Works out only the kinds of event that someone is listening for."""

    def __init__(
        self, store: Store, happenings: Happenings, alarms: Alarms, calls: CallQueue
    ) -> None:
        self.bulletin = store.register("events", UntoldEvents())
        self._happenings, self._alarms, self._calls = happenings, alarms, calls
        self._hearers: dict[EventKind, dict[int | None, dict[int, Hearer]]] = {}
        self._numbers = itertools.count()

    @property
    def is_busy(self) -> bool:
        return bool(self._hearers or self.bulletin.untold)

    def listen(self, kind: EventKind, entity: int | None, hearer: Hearer) -> Callable[[], None]:
        """To one entity's events, or everyone's. Returns the function that stops listening."""
        if kind not in self._hearers:
            self._happenings.take_stock(kind)
        number = next(self._numbers)
        self._hearers.setdefault(kind, {}).setdefault(entity, {})[number] = hearer

        def stop() -> None:
            audience = self._hearers.get(kind, {})
            if audience.get(entity, {}).pop(number, None) and not audience[entity]:
                del audience[entity]

        return atomic(stop)

    def take_stock(self) -> None:
        """After a restore to a state in which nobody listened."""
        for kind in self._hearers:
            self._happenings.take_stock(kind)

    def next_one(self, kind: EventKind, entity: int | None, describe: Hearer) -> Steps[object]:
        caught: list[object] = []
        key = object()

        def catch(happening: Happening) -> None:
            caught.append(describe(happening))
            self._alarms.ring("event", [key])

        stop = self.listen(kind, entity, catch)
        try:
            while not caught:
                yield [Signal("event", key)]
        finally:
            stop()
        return caught[0]

    def announce(self) -> None:
        """Everything is gathered first, so what a listener does changes nobody else's news."""
        if not self._hearers:
            self._happenings.let_go(())
            return
        news = []
        for kind in EventKind:
            if audience := self._hearers.get(kind):
                happenings = self._happenings.of(kind)
                heeded = (
                    each for each in happenings if None in audience or each.entity in audience
                )
                news += [(kind, each) for each in sorted(heeded, key=lambda each: each[:2])]
            else:
                self._hearers.pop(kind, None)
        self._happenings.let_go(self._hearers)
        self.bulletin.untold = news[::-1]
        self.tell()

    def tell(self) -> None:
        """Queue a call for each listener to the next event, and then one for the events after."""
        if untold := self.bulletin.untold:
            kind, happening = untold.pop()
            audience = self._hearers.get(kind, {})
            hearers = audience.get(None, {}) | audience.get(happening.entity, {})
            calls = (partial(hearers[number], happening) for number in sorted(hearers))
            self._calls.put_first(*calls, self.tell)
