"""The doors that there are at one moment. Each has a slot, which its edges have as their owner."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import TypeAlias, cast

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components import records
from footfall.components.level_parts import Area, LevelDoor
from footfall.components.records import Array, record
from footfall.systems.spatial import thresholds
from footfall.systems.spatial.cell_grid import Box, meeting, padded
from footfall.systems.spatial.outlines import joined, outline, trimmed
from footfall.systems.spatial.rehashing import NO_EDGES
from footfall.systems.spatial.thresholds import NO_THRESHOLDS, WIDEST_GAP, Thresholds

Doors: TypeAlias = tuple[bool, ...]  # whether each is open, by slot

_SUMMARY = record(box=(np.float64, 4), is_automatic=np.bool_, is_unlocked=np.bool_)


def flags_of(doors: Doors) -> Array:
    return np.frombuffer(bytes(doors), np.bool_)


@dataclass(frozen=True, eq=False)
class DoorSet:
    """It never changes. A door that is removed leaves None, and the next takes its slot."""

    members: tuple[LevelDoor | None, ...]
    bounds: Box  # of the level
    thresholds: Thresholds

    @cached_property
    def names(self) -> tuple[str | None, ...]:
        return tuple(door.name if door else None for door in self.members)

    @cached_property
    def keys(self) -> Array:
        return np.array([door and door.key for door in self.members], object)

    @cached_property
    def slots(self) -> dict[str, int]:
        return {name: slot for slot, name in enumerate(self.names) if name is not None}

    @cached_property
    def locks(self) -> frozenset[str]:
        """The keys that some door has."""
        return frozenset(self.keys) - {None}

    @cached_property
    def edges(self) -> Array:
        """In order of slot."""
        return joined([self._outline_of(door, slot) for slot, door in enumerate(self.members)])

    @cached_property
    def one_way(self) -> Array:
        """The thresholds of the one-way doors."""
        return self.thresholds.compress(self.thresholds["is_one_way"])

    @cached_property
    def summary(self) -> Array:
        """By slot: its box, and how bodies find it."""
        return np.array([*map(_summary_of, self.members)], _SUMMARY)

    def named(self, name: str) -> LevelDoor:
        return cast(LevelDoor, self.members[self.slots[name]])

    def near(self, box: Box) -> dict[int, LevelDoor]:
        """Those whose bounds meet `box`, by slot."""
        slots = meeting(self.summary["box"], box) if self.members else []
        return {slot: door for slot in slots if (door := self.members[slot])}

    def states(self, is_open: Mapping[str, bool], *, for_bodies: bool) -> Doors:
        """How these stand. One that has gone is open.

        For bodies an automatic door never moves: it is open, unless it has a key.
        """
        states = cast(Doors, tuple(map(is_open.get, self.names, repeat(True))))  # type: ignore[arg-type]
        if not (for_bodies and (is_automatic := self.summary["is_automatic"]).any()):
            return states
        return tuple(np.where(is_automatic, self.summary["is_unlocked"], flags_of(states)).tolist())

    def opened_by(self, keys: Iterable[str]) -> Array:
        """A mask of those that one of these keys fits."""
        fits = np.zeros(len(self.members), np.bool_)
        for key in self.locks.intersection(keys):
            fits |= self.keys == key
        return fits

    def with_door(self, door: LevelDoor) -> "DoorSet":
        """These and another, which has no thresholds yet."""
        is_full = len(self.slots) == len(self.members)
        slot = len(self.members) if is_full else self.names.index(None)
        return self._with_slot(slot, door, self.slots | {door.name: slot})

    def without_door(self, name: str) -> "DoorSet":
        slots = self.slots.copy()
        return self._with_slot(slots.pop(name), None, slots)

    def refitted(self, box: Box, floor_within: Callable[[Box], BaseGeometry]) -> "DoorSet":
        """These with new thresholds for the doors whose walls may have changed within `box`."""
        near = self.near(padded(box, WIDEST_GAP)).items()
        if not (ruled := {slot: door for slot, door in near if thresholds.has_threshold(door)}):
            return self
        lines = [self.thresholds.compress(~np.isin(self.thresholds["door"], list(ruled)))]
        for slot, door in ruled.items():
            own = replace(door, shape=cast(Area, trimmed(door.shape, self.bounds)))
            if not own.shape.is_empty:
                window = padded(own.shape.bounds, WIDEST_GAP)
                others = np.array([it.shape for it in self.near(window).values() if it is not door])
                lines.append(thresholds.thresholds_of(own, slot, floor_within(window), others))
        fitted = np.concatenate(lines, dtype=NO_THRESHOLDS.dtype)
        fitted = fitted.take(np.argsort(fitted["door"], kind="stable"))
        if np.array_equal(fitted, self.thresholds):
            return self
        result = replace(self, thresholds=fitted)
        vars(result).update({name: getattr(self, name) for name in _CARRIED_OVER})
        return result

    def _with_slot(self, slot: int, door: LevelDoor | None, slots: dict[str, int]) -> "DoorSet":
        """These with one slot changed. What is cached is cut from ours, with no Python for each."""
        members = (*self.members[:slot], door, *self.members[slot + 1 :])
        result = DoorSet(members, self.bounds, self.thresholds[self.thresholds["door"] != slot])
        first, last = self.edges["owner"].searchsorted([slot, slot + 1])
        summary = self.summary[:slot], np.array([_summary_of(door)], _SUMMARY)
        keys = self.keys[:slot], np.array([door and door.key], object), self.keys[slot + 1 :]
        vars(result).update(
            names=(*self.names[:slot], door and door.name, *self.names[slot + 1 :]),
            keys=np.concatenate(keys),
            slots=slots,
            edges=joined([self.edges[:first], self._outline_of(door, slot), self.edges[last:]]),
            summary=records.joined([*summary, self.summary[slot + 1 :]]),
        )
        return result

    def _outline_of(self, door: LevelDoor | None, slot: int) -> Array:
        if door is None:
            return NO_EDGES
        edges = outline(trimmed(door.shape, self.bounds), solid=True)
        edges["owner"] = slot
        return edges


_CARRIED_OVER = "names", "keys", "slots", "edges", "summary"


def door_set_of(doors: Iterable[LevelDoor], bounds: Box, floor: BaseGeometry) -> DoorSet:
    """Those of a level, whose ground between the walls is `floor`."""
    bare = DoorSet(tuple(doors), bounds, NO_THRESHOLDS)
    return bare.refitted(padded(bounds, np.inf), lambda _: floor)


def _summary_of(door: LevelDoor | None) -> tuple[Box, bool, bool]:
    if door is None:
        return (np.nan,) * 4, False, True
    return door.shape.bounds, door.automatic, door.key is None
