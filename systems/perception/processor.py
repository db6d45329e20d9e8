"""The perception system: who looks this tick, and what each agent knows."""

from collections.abc import Callable

import numpy as np

from footfall.components.records import Array, grown
from footfall.components.store import Store
from footfall.systems.perception.sight import SIGHTING, View, attend, look, new_retina
from footfall.systems.spatial.neighbours import CrowdIndexer
from footfall.systems.spatial.space import Space
from footfall.systems.system import Clock, System

# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second


class PerceptionSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        space: Space,
        crowds: CrowdIndexer,
        clock: Clock,
    ) -> None:
        super().__init__(prepare)
        self._store, self._space, self._crowds, self._clock = store, space, crowds, clock
        self.sightings = np.zeros((0, 0), SIGHTING)
        self._retina = new_retina(0)
        self.looked = np.zeros(0, np.int64)  # the rows that looked this tick

    def update(self, dt: float) -> None:
        self.looked = self._due()
        if len(self.looked):
            look(self._view(self.looked), self._retina, self.looked, 0, len(self.looked))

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
        if other_row is None or other_row == row or not self._store.eyes["overwhelmed"][row]:
            return None
        view = self._view(np.array([row]))
        attend(view, self._retina, row, other_row)
        return self.sighting(row, entity, None)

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
        if len(self._retina.stamps) < store.used:
            self._retina = new_retina(2 * store.used)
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
