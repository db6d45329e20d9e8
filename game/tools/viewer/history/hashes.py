"""State hashes along a run, which tell whether simulating it again gave the same world."""

import time

from footfall.game.simulation import Simulation

_ALWAYS_EVERY = 60  # ticks
_REST = 10  # times as long as a hash took, before the next that can be done without


class Hashes:
    """A hash can cost more than a tick, so most are taken only if there is time to spare."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}
        self._rested = 0.0

    def note(self, sim: Simulation, tick: int, insist: bool) -> None:
        if tick not in self._known and self._is_due(tick, insist):
            self._known[tick] = self._take(sim)

    def differs(self, sim: Simulation, tick: int, insist: bool) -> bool:
        is_checked = tick in self._known and self._is_due(tick, insist)
        return is_checked and self._take(sim) != self._known[tick]

    def drop_from(self, tick: int) -> None:
        self._known = {each: known for each, known in self._known.items() if each < tick}

    def drop(self, tick: int) -> None:
        self._known.pop(tick, None)

    def _is_due(self, tick: int, insist: bool) -> bool:
        return insist or tick % _ALWAYS_EVERY == 0 or time.perf_counter() >= self._rested

    def _take(self, sim: Simulation) -> str:
        began, state_hash = time.perf_counter(), sim.state_hash()
        ended = time.perf_counter()
        self._rested = ended + _REST * (ended - began)
        return state_hash
