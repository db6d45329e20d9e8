"""What a waiting script is woken by. Between alarms it costs nothing.

An alarm is a hint: a woken script checks for itself, and goes back to waiting if it was early.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, grown, record


class AtTick(NamedTuple):
    tick: int


class Signal(NamedTuple):
    topic: str
    subject: Hashable


class Crossing(NamedTuple):
    """A body going in or out of a circle round a point, or round another body."""

    row: int
    centre: complex
    other_row: int
    radius: float
    is_inside: bool


Alarm: TypeAlias = AtTick | Signal | Crossing
NEXT_TICK = AtTick(0)

_CROSSING = record(
    row=np.int64,
    centre=POINT,
    other_row=np.int64,
    radius=np.float64,
    is_inside=np.bool_,
    sleeper=np.int64,
)
_UNUSED = (0, 0j, NOBODY, 0.0, False, NOBODY)


class Alarms:
    """The alarms of waiting scripts. Sleepers are known by number, and wake in that order."""

    def __init__(self) -> None:
        self._set: dict[int, list[Alarm]] = {}
        self.sleepers: defaultdict[AtTick | Signal, set[int]] = defaultdict(set)
        self._crossings = np.zeros(0, _CROSSING)
        self._slots: defaultdict[int, list[int]] = defaultdict(list)
        self._free_slots: list[int] = []
        self._rung: set[int] = set()

    def arm(self, sleeper: int, alarms: Iterable[Alarm], tick: int) -> None:
        """Have a sleeper woken by any of these alarms."""
        self._set[sleeper] = []
        for alarm in alarms:
            if isinstance(alarm, Crossing):
                self._watch(sleeper, alarm)
            elif isinstance(alarm, AtTick) and alarm.tick <= tick + 1:
                self._rung.add(sleeper)
            else:
                self.sleepers[alarm].add(sleeper)
                self._set[sleeper].append(alarm)

    def clear(self, sleeper: int) -> None:
        self._rung.discard(sleeper)
        for alarm in self._set.pop(sleeper, ()):
            if not isinstance(alarm, Crossing) and alarm in self.sleepers:
                self.sleepers[alarm].discard(sleeper)
                if not self.sleepers[alarm]:
                    del self.sleepers[alarm]
        for slot in self._slots.pop(sleeper, ()):
            self._crossings[slot] = _UNUSED
            self._free_slots.append(slot)

    def ring(self, topic: str, subjects: Iterable[Hashable]) -> None:
        """Wake, in the next tick, those who wait for a signal about any of these subjects."""
        for subject in subjects:
            self._rung.update(self.sleepers.pop(Signal(topic, subject), ()))

    def due(self, tick: int, at: Array) -> list[int]:
        """The sleepers to wake now."""
        self._rung.update(self.sleepers.pop(AtTick(tick), ()))
        if self._slots:
            table = self._crossings[self._crossings["sleeper"] != NOBODY]
            others = table["other_row"]
            centres = np.where(others == NOBODY, table["centre"], at[others])
            is_inside = np.abs(at[table["row"]] - centres) <= table["radius"]
            self._rung.update(table["sleeper"][is_inside != table["is_inside"]].tolist())
        return sorted(self._rung)

    def _watch(self, sleeper: int, crossing: Crossing) -> None:
        if not self._free_slots:
            size = len(self._crossings)
            self._crossings = grown(self._crossings, size + 16)
            self._crossings[size:] = _UNUSED
            self._free_slots.extend(range(size, len(self._crossings)))
        slot = self._free_slots.pop()
        self._crossings[slot] = (*crossing, sleeper)
        self._slots[sleeper].append(slot)
