"""Moves the slots of a formation out of walls, and out of the rooms behind them."""

import math

import numpy as np

from footfall.components.records import Array, as_pairs
from footfall.systems.arguments import as_pair
from footfall.game.pathfinder import Pathfinder

_ROUND = np.exp(2j * np.pi * np.arange(12) / 12)
_DETOUR = 1.25  # times the straight line, and one spacing more: round a pillar, but not a wall
_SQUEEZE = 0.8  # of the spacing, that a slot may be from the next once it has been moved


def fitted(finder: Pathfinder, slots: Array, centre: complex, start: complex, gap: float) -> Array:
    """A place that is out of reach keeps its slots, so that the moves fail and say why."""
    hub = _footing(finder, np.array([centre]))[0]
    if not np.isfinite(hub):
        ends = finder.find(as_pair(start), as_pair(centre), partial=True).points
        hub = complex(*ends[-1]) if len(ends) else math.inf
        if abs(hub - centre) > np.abs(slots - centre).max() + gap:
            return slots
    is_good = _are_beside(finder, hub, slots, gap)
    if is_good.all():
        return slots
    room = _Room(finder, max(_SQUEEZE * gap, min(gap, 2.2 * finder._radius)))
    room.offer(np.array([hub]))
    nudged = _footing(finder, slots[~is_good])
    nudged = nudged[np.isfinite(nudged)]
    room.offer(nudged[_are_beside(finder, hub, nudged, gap)])
    for slot in slots[is_good].tolist():
        room.take(slot, gap)
    slots, misplaced = slots.copy(), np.flatnonzero(~is_good)
    for index in misplaced[np.argsort(np.abs(slots[misplaced] - hub), kind="stable")]:
        # With no room left, the rest share the middle and settle round it.
        slots[index] = room.nearest(slots[index]) if len(room.spots) else hub
        room.take(slots[index], gap)
    return slots


class _Room:
    """Free spots, each a step from a slot that has been taken."""

    def __init__(self, finder: Pathfinder, least_gap: float) -> None:
        self._finder, self._least_gap = finder, least_gap
        self.spots, self._taken = np.zeros(0, complex), np.zeros(0, complex)

    def offer(self, spots: Array) -> None:
        is_apart = np.abs(spots[:, None] - self._taken) >= self._least_gap
        self.spots = np.concatenate([self.spots, spots[is_apart.all(axis=1)]])

    def take(self, slot: complex, gap: float) -> None:
        self.spots = self.spots[np.abs(self.spots - slot) >= self._least_gap]
        self._taken = np.append(self._taken, slot)
        ring = _footing(self._finder, slot + gap * _ROUND)  # which lets a file follow a corridor
        ring = ring[np.isfinite(ring)]
        self.offer(ring[self._finder._are_clear(np.full(len(ring), slot), ring)])

    def nearest(self, point: complex) -> complex:
        return complex(self.spots[np.abs(self.spots - point).argmin()])


def _footing(finder: Pathfinder, points: Array) -> Array:
    space = finder._space
    return space.depenetrate(points, finder._radius, space.walls_for(finder._rule))


def _are_beside(finder: Pathfinder, hub: complex, slots: Array, gap: float) -> Array:
    """A mask of those where a body fits, on the same side of any wall as `hub`."""
    hubs = np.full(len(slots), hub)
    is_good = finder._are_clear(hubs, slots)
    hidden = np.flatnonzero(~is_good & (_footing(finder, slots) == slots))
    paths = finder.find_many(as_pairs(hubs[hidden]), as_pairs(slots[hidden]))
    is_good[hidden] = [path.length for path in paths] <= _DETOUR * np.abs(slots[hidden] - hub) + gap
    return is_good
