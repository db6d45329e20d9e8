"""The perception system: who looks this tick, and what each agent knows."""

from collections.abc import Callable

import numpy as np

from footfall.components.records import Array, grown
from footfall.components.store import Store
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.perception.facing import turn_heads
from footfall.systems.perception.hearing import SILENCE, Carries, listen
from footfall.systems.perception.sight import NEVER, SIGHTING, View, glance, look, new_retina
from footfall.systems.spatial.neighbours import CrowdIndexer
from footfall.systems.spatial.space import Space
from footfall.systems.system import Clock, System

# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
_LOOKS_PER_THREAD = 200


class PerceptionSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        space: Space,
        crowds: CrowdIndexer,
        clock: Clock,
        carries: Carries,
        workers: WorkerPool,
    ) -> None:
        super().__init__(prepare)
        self._store, self._space, self._crowds, self._clock = store, space, crowds, clock
        self.sightings = np.zeros((0, 0), SIGHTING)
        self._workers, self._retinas = workers, [new_retina(0)]
        self.looked = np.zeros(0, np.int64)  # the rows that looked this tick
        self._carries = carries
        self.noises: list[tuple[complex, float]] = []  # to be heard at the next tick
        self.heard = SILENCE  # the rows that heard something this tick, and where it came from

    def update(self, dt: float) -> None:
        turn_heads(self._store.bodies)
        self.looked = self._due()
        if len(self.looked):
            view = self._view(self.looked)
            # Neighbours look at much the same things, so taking them in turn is kind to the cache.
            is_due = np.zeros(self._store.used, np.bool_)
            is_due[self.looked] = True
            rows = view.crowd.members["row"].compress(is_due.take(view.crowd.members["row"]))
            self._workers.share(
                lambda worker, *span: look(view, self._retinas[worker], rows, *span),
                len(rows),
                _LOOKS_PER_THREAD,
            )
        noises, self.noises = self.noises, []
        self.heard = (
            listen(self._store, noises, self._carries, self._clock.tick) if noises else SILENCE
        )

    def known_to(self, row: int) -> Array:
        """An observer's sightings."""
        known = self._store.eyes["known"][row]
        return self.sightings[row, :known] if known else np.zeros(0, SIGHTING)

    def sighting(self, row: int, entity: int, other_row: int | None) -> np.void | None:
        """What an observer knows of one agent. Asking makes it keep track of that agent."""
        known = self.known_to(row)
        slots = np.flatnonzero(known["entity"] == entity)
        if len(slots):
            found: np.void = known[slots[0]]
            found["pinned"] = True
            return found
        # Only a look that ran out of room can have missed it.
        if other_row is None or other_row == row or not self._store.eyes["overwhelmed"][row]:
            return None
        return self._make_slot(row, other_row)

    def pin(self, row: int, other_row: int) -> None:
        """Make an observer keep track of one agent, even before it has seen it."""
        entity = self._store.bodies["entity"].item(other_row)
        if (
            row != other_row
            and self._store.eyes["fitted"][row]
            and not self.sighting(row, entity, other_row)
        ):
            self._make_slot(row, other_row)

    def changes(self, *, visible: bool) -> tuple[Array, Array]:
        """The observers that spotted, or else lost, someone this tick, and those sightings."""
        eyes = self._store.eyes
        rows = self.looked[eyes["has_news"][self.looked]]
        table = self.sightings[rows]
        is_held = np.arange(table.shape[1]) < eyes["known"][rows, None]
        which, slots = np.nonzero(is_held & table["changed"] & (table["visible"] == visible))
        return rows[which], table[which, slots]

    def _make_slot(self, row: int, other_row: int) -> np.void:
        eyes, other, known = (
            self._store.eyes[row],
            self._store.bodies[other_row],
            self.known_to(row),
        )
        view, slot = self._view(np.array([row])), len(known)
        if slot < eyes["capacity"]:
            eyes["known"] += 1
        else:
            slot = int(np.lexsort((known["tick"], known["pinned"]))[0])
            eyes["overwhelmed"] |= known["visible"][slot]
        is_seen = eyes["overwhelmed"] and glance(view, self._retinas[0], row, other_row)
        tick = max(self._clock.tick - 1, 0) if is_seen else NEVER
        self.sightings[row, slot] = (
            other["at"],
            tick,
            other["entity"],
            other_row,
            is_seen,
            False,
            True,
        )
        made: np.void = self.sightings[row, slot]
        return made

    def _due(self) -> Array:
        eyes, clock = self._store.eyes, self._clock
        rows = np.flatnonzero(eyes["fitted"])
        if not len(rows):
            return rows
        usual = min(-(-len(rows) // _LOOKS_PER_TICK), clock.ticks_in(1 / _SLOWEST_RATE))
        rates = eyes["rate"][rows]
        periods: Array | int = usual
        if rates.any():
            own = np.clip(np.round(clock.rate / np.where(rates > 0, rates, 1)), 1, 1e9)
            periods = np.where(rates > 0, own, usual).astype(np.int64)
        due: Array = rows[((rows + clock.tick) % periods == 0) | ~eyes["has_looked"][rows]]
        return due

    def _view(self, rows: Array) -> View:
        store, width = self._store, int(self._store.eyes["capacity"][rows].max())
        if width > self.sightings.shape[1]:
            wider = np.zeros((len(self.sightings), width), SIGHTING)
            wider[:, : self.sightings.shape[1]] = self.sightings
            self.sightings = wider
        self.sightings = grown(self.sightings, int(rows[-1]) + 1)
        if len(self._retinas[0].stamps) < store.used:
            self._retinas = [new_retina(2 * store.used) for _ in range(self._workers.size)]
        return View(
            store.bodies,
            store.eyes,
            self.sightings,
            self._crowds.index(),
            self._space.opaque,
            self._space.obstacles.index(),
            self._clock.tick,
            self._clock.rate,
        )
