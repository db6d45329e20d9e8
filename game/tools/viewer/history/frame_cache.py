"""Snapshots of recent ticks, which can be shown without simulating anything."""

from dataclasses import replace

from footfall.game.recording.frames import Frame, frame_of
from footfall.game.simulation import Simulation, world_of

MOST_TICKS = 600
_MOST_THINGS = 1_000_000  # in all snapshots together, at some 50 bytes each


class FrameCache:
    def __init__(self) -> None:
        self._snapshots: dict[int, Frame] = {}
        self.room = MOST_TICKS  # fewer for a large crowd

    def get(self, tick: int) -> Frame | None:
        return self._snapshots.get(tick)

    def keep(self, sim: Simulation, tick: int, near: int) -> None:
        """To make room, the snapshots furthest from the tick `near` go."""
        snapshot, kept = frame_of(world_of(sim)), self._snapshots
        kept[tick] = replace(snapshot, names=dict(snapshot.names))  # which is the live mapping
        things = len(snapshot.radii) + len(snapshot.names) + len(snapshot.crate_shapes)
        self.room = min(max(_MOST_THINGS // (things + 1), 2), MOST_TICKS)
        while len(kept) > self.room:
            del kept[max(min(kept), max(kept), key=lambda each: abs(each - near))]

    def drop_after(self, tick: int) -> None:
        self._snapshots = {each: kept for each, kept in self._snapshots.items() if each <= tick}
