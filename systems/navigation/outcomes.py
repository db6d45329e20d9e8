"""How past moves ended, kept for as long as anyone holds a handle on them.

Nothing in the run reads this, so it is not part of the store.
"""

from typing import Annotated, NamedTuple
from weakref import ref

import numpy as np

from footfall.components.records import Array, Ints
from footfall.systems.jit.compiled import kernel

_LEAST_ROOM = 1024  # moves


class Outcomes(NamedTuple):
    serials: Ints  # rising
    endings: Annotated[Array, np.uint8, 2]  # [move, 0 or 1]: its status and reason


class Claim:
    """While this exists, the outcomes of a run of moves are kept."""

    __slots__ = ("__weakref__", "count", "first")

    def __init__(self, first: int, count: int) -> None:
        self.first, self.count = first, count


class MoveOutcomes:
    def __init__(self) -> None:
        # It ends with entries for the moves to come, so that starting one writes nothing.
        self.table = Outcomes(np.zeros(0, np.int64), np.zeros((0, 2), np.uint8))
        self.next_serial = 1  # 0 is "no move yet"
        self._end = 1  # the first serial that has no entry
        self._claims: set[ref[Claim]] = set()  # a `WeakSet` is slower to add to

    def claim(self, first: int, count: int = 1) -> Claim:
        claim = Claim(first, count)
        self._claims.add(ref(claim, self._claims.discard))
        return claim

    def open(self, count: int, current: Array) -> Claim:
        """Make entries for new moves. `current` is everyone's latest serial."""
        if self.next_serial + count > self._end:
            self._make_room(count, current)
        first, self.next_serial = self.next_serial, self.next_serial + count
        return self.claim(first, count)

    def reopen(self, serials: Array) -> None:
        """Make sure of entries for old moves that are current again."""
        every = np.union1d(self.table.serials, serials[serials > 0])
        endings = np.zeros((len(every), 2), np.uint8)
        endings[every.searchsorted(self.table.serials)] = self.table.endings
        self.table = Outcomes(every, endings)

    def follow(self, other: "MoveOutcomes") -> None:
        self.table = Outcomes(*(array.copy() for array in other.table))
        self.next_serial, self._end = other.next_serial, other._end

    def __getitem__(self, serial: int) -> tuple[int, int]:
        status, reason = self.table.endings[self.table.serials.searchsorted(serial)].tolist()
        return status, reason

    def __setitem__(self, serial: int | Array, ending: tuple[int, int] | Array) -> None:
        self.table.endings[self.table.serials.searchsorted(serial)] = ending

    def _make_room(self, count: int, current: Array) -> None:
        """Forget the moves that are over and unclaimed."""
        serials = self.table.serials
        claims = filter(None, [each() for each in self._claims.copy()])
        spans = [(claim.first, claim.first + claim.count) for claim in claims]
        firsts, ends = np.sort(np.array(spans, np.int64).reshape(-1, 2), axis=0).T
        is_claimed = firsts.searchsorted(serials, "right") > ends.searchsorted(serials, "right")
        is_kept = (is_claimed | np.isin(serials, current)) & (serials < self.next_serial)
        room = int(np.count_nonzero(is_kept)) + 2 * count + _LEAST_ROOM
        self._end = self.next_serial + room
        self.table = Outcomes(
            np.concatenate([serials[is_kept], np.arange(self.next_serial, self._end)]),
            np.concatenate([self.table.endings[is_kept], np.zeros((room, 2), np.uint8)]),
        )


@kernel
def note_outcome(outcomes: Outcomes, serial: int, status: int, reason: int) -> None:
    low, high = 0, len(outcomes.serials) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if outcomes.serials[middle] < serial else (low, middle)
    outcomes.endings[low, 0], outcomes.endings[low, 1] = status, reason
