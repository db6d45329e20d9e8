"""The hashes by which the viewer tells whether a run has repeated."""

import time
import zlib

from footfall.game.simulation import Simulation

_ALWAYS_EVERY = 60  # ticks
_PAUSE_FACTOR = 10  # times as long as a hash took, before the next that can be done without


class StateHashes(dict[int, str | int]):
    """State hashes by tick, which tell whether simulating a run again gave the same world.

    A hash can cost more than a tick, so most are taken only if forced or there is time to spare.
    The other ticks have a checksum of where everyone is.
    """

    _next_optional = 0.0

    def store(self, sim: Simulation, tick: int, force: bool) -> None:
        if not isinstance(self.get(tick), str) and self._should_hash(tick, force):
            self[tick] = self._timed_hash(sim)
        elif tick not in self:
            self[tick] = _checksum(sim)

    def store_lightly(self, sim: Simulation, tick: int) -> None:
        """Keep only a checksum now and then, which takes too little time or room to notice."""
        if tick % _ALWAYS_EVERY == 0 and tick not in self:
            self[tick] = _checksum(sim)

    def differs(self, sim: Simulation, tick: int, force: bool) -> bool:
        if isinstance(known := self.get(tick), int):
            return _checksum(sim) != known
        is_checked = known is not None and self._should_hash(tick, force)
        return is_checked and self._timed_hash(sim) != known

    def _should_hash(self, tick: int, force: bool) -> bool:
        return force or tick % _ALWAYS_EVERY == 0 or time.perf_counter() >= self._next_optional

    def _timed_hash(self, sim: Simulation) -> str:
        began, state_hash = time.perf_counter(), sim.state_hash()
        ended = time.perf_counter()
        self._next_optional = ended + _PAUSE_FACTOR * (ended - began)
        return state_hash


def _checksum(sim: Simulation) -> int:
    return zlib.crc32(sim.group().positions.tobytes())
