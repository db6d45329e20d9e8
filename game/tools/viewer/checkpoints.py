"""The snapshots from which the viewer goes back."""

import math
import time
from itertools import pairwise

from footfall.components.errors import FootfallError
from footfall.game.state.capture import SavedState, size_of, snapshot
from footfall.game.world import World

_LEAST_GAP = 0.03  # s of simulating between two snapshots ...
_GAP_FACTORS = 2.0, 30.0  # ... and times as long as the last took: more for a slow one, since ...
_NOTICEABLE = 0.012  # ... each of these seconds of it makes the picture stutter
_UNNOTICED, _PLAY_GAP = 0.008, 5.0  # s: that one may take in a game; and of play between two
_MOST_BYTES = 400_000_000  # in all of them together
_FEWEST, _MOST = 4, 300


class Checkpoints(dict[int, SavedState]):
    """Snapshots by tick. They hold the state in the scenario's code too, since that is rewound.

    They are spaced by what simulating costs, so any recent tick is quick to reach.
    """

    _gap, _simulated = 0.0, 0.0  # s: before the next is due; and since the last
    _took, _tried_at = (math.inf, math.inf), 0  # s for the last two, and the last one's tick

    def note_step(self, seconds: float) -> None:
        self._simulated += seconds

    def take_if_due(self, world: World, tick: int) -> None:
        if tick in self or self._simulated >= self._gap:
            self.take(world, tick)

    def take_if_unnoticed(self, world: World, tick: int) -> None:
        """Take one every few seconds, but only if they are quick enough to fit into a frame."""
        is_quick = min(self._took) <= _UNNOTICED  # one may be slow by chance
        if is_quick and abs(tick - self._tried_at) >= _PLAY_GAP * world.clock.rate:
            self.take_if_due(world, tick)

    def take(self, world: World, tick: int) -> None:
        """Snapshot a world that is at a tick, unless that has been done, or cannot be."""
        self._simulated = 0.0
        if tick in self or self._gap == math.inf:
            return
        began = time.perf_counter()
        try:
            self[tick] = snapshot(world, None, with_code=True)
        except (FootfallError, RecursionError):  # a generator, say; an earlier one will serve
            pass
        else:
            self._thin_out(tick)
        took, (least, most) = time.perf_counter() - began, _GAP_FACTORS
        self._gap = max(_LEAST_GAP, took * min(max(took / _NOTICEABLE, least), most))
        self._took, self._tried_at = (self._took[1], took), tick

    def latest(self, tick: int) -> int | None:
        """The tick of the last one that is not after a tick."""
        return max((each for each in self if each <= tick), default=None)

    def drop_from(self, tick: int) -> None:
        """Drop those of a tick and after. If that is all, the next is taken at once."""
        for each in [it for it in self if it >= tick]:
            del self[each]
        if not self and self._gap < math.inf:
            self._gap = 0.0

    def give_up(self) -> None:
        """Drop them all, and take no more, since they miss something."""
        self.clear()
        self._gap = math.inf

    def _thin_out(self, near: int) -> None:
        """Keep within the memory for them. The first stays, and the gaps widen away from `near`."""
        while len(self) > min(max(_MOST_BYTES // size_of(self[near]), _FEWEST), _MOST):
            triples = pairwise(pairwise(sorted(self)))
            losses = {it: (c - a) / abs(it - near) for (a, it), (_, c) in triples if it != near}
            del self[min(losses, key=losses.__getitem__)]
