"""Keeps `DoorTimes` in step with the doors, as those come and go, or are worked by hand."""

import numpy as np

from footfall.components.doors import DoorTimes
from footfall.components.errors import require
from footfall.components.records import Array
from footfall.systems.spatial.space import Space


class DoorTimers:
    """Whoever adds, removes, opens or shuts a door tells this afterwards."""

    def __init__(self, space: Space, times: DoorTimes) -> None:
        self._space, self._times = space, times
        if self._slots_needed():
            doors = space.layout.doors.values()
            times.shuts_in = np.array([door.automatic and door.open for door in doors], np.int64)

    def on_added(self, name: str) -> None:
        self._times.shuts_in = resized(self._times.shuts_in, self._slots_needed())
        self.on_set(name)

    def on_removed(self, slot: int) -> None:
        times = self._times
        times.next_pass[slot : slot + 1] = times.shuts_in[slot : slot + 1] = 0
        times.shuts_in = resized(times.shuts_in, self._slots_needed())

    def on_set(self, name: str) -> None:
        """An automatic door that has been opened from outside is due to shut at once."""
        doors = self._space.geometry.door_set
        if doors.named(name).automatic:
            self._times.shuts_in[doors.slots[name]] = self._space.door_is_open[name]

    def check_loaded(self) -> None:
        shuts_in, summary = self._times.shuts_in, self._space.geometry.door_set.summary
        require(len(shuts_in) == self._slots_needed(), "its doors disagree")
        require(summary["is_automatic"][np.flatnonzero(shuts_in)], "its doors disagree")

    def _slots_needed(self) -> int:
        summary = self._space.geometry.door_set.summary
        return len(summary) if summary["is_automatic"].any() else 0


def resized(array: Array, size: int) -> Array:
    """The array cut or padded with zeros to a size, unless it has that."""
    if len(array) == size:
        return array
    return np.concatenate([array[:size], np.zeros(max(size - len(array), 0), array.dtype)])
