"""Records what is built and torn down as edits, and makes each frame's construction from them.

A chunk begins again from the level while that is cheap. Otherwise it goes on from the chunk before,
so that a recording grows with the number of edits rather than with its square.
"""

from bisect import bisect
from collections.abc import Callable, Mapping
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.native import read_part, stored_part
from footfall.game.recording.construction import Construction, construction_of, differences
from footfall.game.recording.container import Edit, GeometryChanges, Notes
from footfall.game.recording.frames import Frame

# That a chunk may spend on saying again what has been built, besides as much as edits have taken.
_SPARE_BYTES = 8_000
_NUMBER_BYTES = 6
_SECTIONS = Construction._fields
_tick_of = attrgetter("tick")


class _SectionLog:
    """How one kind of part differs from the level's. No two parts ever have the same number."""

    def __init__(self, own: tuple[Any, ...], keeps_order: bool) -> None:
        self.parts, self._keeps_order = own, keeps_order
        self._numbers = {id(part): number for number, part in enumerate(own)}
        self._next = len(own)
        self.removed: list[int] = []  # of the level's
        self.added: dict[int, Any] = {}  # those that stand, as a level file has them
        self._sizes: dict[int, int] = {}  # of those, in bytes

    @property
    def size(self) -> int:
        """About how many bytes `removed` and `added` take."""
        return sum(self._sizes.values()) + _NUMBER_BYTES * len(self.removed)

    def follow(self, parts: tuple[Any, ...]) -> tuple[list[int], dict[int, Any]]:
        """Take these as the parts now, and give what that has removed and added."""
        gone, come = differences(self.parts, parts)
        if come and self._keeps_order and parts[-len(come)] is not come[0]:
            # A restore has put some back beneath others, which have to be laid again.
            above = list(parts[[*map(id, parts)].index(id(come[0])) :])
            gone, come = gone + differences(come, above)[1], above
        removed = [self._numbers.pop(id(part)) for part in gone]
        for number in removed:
            if self._sizes.pop(number, None) is None:
                self.removed.append(number)
            self.added.pop(number, None)
        added = dict(enumerate(map(stored_part, come), self._next))
        self._numbers.update(zip(map(id, come), added, strict=True))
        self._sizes |= {number: len(msgspec.json.encode(it)) for number, it in added.items()}
        self.added |= added
        self.parts, self._next = parts, self._next + len(added)
        return removed, added


class EditWriter:
    """Puts each frame's construction and doors into the notes of its chunk."""

    def __init__(self, level: BaseLevel, first: Construction) -> None:
        own, self._door_names = construction_of(level), dict.fromkeys(level.doors)
        own = own._replace(markers=first.markers) if own.markers == first.markers else own
        self._logs = {
            name: _SectionLog(parts, name == "terrain") for name, parts in own._asdict().items()
        }
        self._built = own
        self._doors: Mapping[str, bool] = {}
        self._credit = 0  # bytes

    def write(self, frame: Frame, notes: Notes) -> None:
        edit = self._edit_for(frame)
        self._credit += len(msgspec.json.encode(edit)) if edit.added or edit.removed else 0
        if not notes.scenes:
            doors = {name: frame.doors.get(name, True) for name in self._door_names}
            notes.scenes.append(GeometryChanges(frame.tick, doors, (), ()))
            self._credit += _SPARE_BYTES
            notes.continues = sum(log.size for log in self._logs.values()) > self._credit
            if not notes.continues:
                edit, self._credit = self._whole_edit(frame, doors), 0
        if edit.removed or edit.added or edit.doors:
            notes.edits.append(edit)

    def _edit_for(self, frame: Frame) -> Edit:
        edit = Edit(frame.tick)
        if frame.built is not self._built:
            for (name, log), parts in zip(self._logs.items(), frame.built, strict=True):
                removed, added = log.follow(parts)
                edit.removed |= {name: removed} if removed else {}
                edit.added |= {name: added} if added else {}
        if frame.doors != self._doors:
            edit.doors = _changed(self._doors, frame.doors)
        self._built, self._doors = frame.built, frame.doors
        return edit

    def _whole_edit(self, frame: Frame, doors: Mapping[str, bool]) -> Edit:
        """What makes the level, with its doors as given, into the frame's construction."""
        logs = self._logs.items()
        removed = {name: log.removed.copy() for name, log in logs if log.removed}
        added = {name: log.added.copy() for name, log in logs if log.added}
        return Edit(frame.tick, removed, added, _changed(doors, frame.doors))


def _changed(before: Mapping[str, bool], now: Mapping[str, bool]) -> dict[str, bool]:
    return dict(sorted(now.items() - before.items()))


class _Steps(NamedTuple):
    """A chunk's scenes and edits, in order of time."""

    in_order: list[GeometryChanges | Edit]
    continues: bool


class EditReader:
    """Replays edits. `notes_of` gives the notes of a chunk by its place among those that are left.

    Where a damaged chunk is missing, so are its edits, until a chunk begins from the level again.
    """

    def __init__(self, level: BaseLevel, notes_of: Callable[[int], Notes]) -> None:
        self._level, self._steps_of = construction_of(level), cache(lambda it: _steps(notes_of(it)))
        self._known: dict[tuple[str, int], tuple[Any, Any]] = {}  # each part, beside its data
        self._done: tuple[int, int] | None = None  # a chunk, and how many of its steps
        self._built: Construction | None  # None once `_parts` have changed
        self._start_again()

    def at(self, chunk: int, tick: int) -> tuple[Construction, dict[str, bool]]:
        """What stands at a tick of a chunk, and whether each door is open."""
        steps, continues = self._steps_of(chunk)
        wanted = chunk, max(bisect(steps, tick, key=_tick_of), 0 if continues else 1)
        done, self._done, first = self._done, None, chunk
        resumes_in, skipped = done if done is not None and done <= wanted else (None, 0)
        while first not in (0, resumes_in) and self._steps_of(first).continues:
            first -= 1
        if first != resumes_in:
            self._start_again()
            skipped = 0
        for index in range(first, chunk + 1):
            own = self._steps_of(index).in_order[: wanted[1] if index == chunk else None]
            for step in own[skipped if index == first else 0 :]:
                self._apply(step)
        if self._built is None:
            self._built = Construction._make((*it.values(),) for it in self._parts.values())
        self._done, names = wanted, (door.name for door in self._built.doors)
        return self._built, {name: self._is_open.get(name, True) for name in names}

    def _start_again(self) -> None:
        self._parts = {name: dict(enumerate(it)) for name, it in self._level._asdict().items()}
        self._built = self._level
        self._is_open: dict[str, bool] = {}

    def _apply(self, step: GeometryChanges | Edit) -> None:
        if isinstance(step, GeometryChanges):
            self._start_again()
            step = self._as_edit(step)
        for name in filter(step.removed.__contains__, _SECTIONS):
            for number in step.removed[name]:
                self._parts[name].pop(number, None)
            self._built = None
        for name in filter(step.added.__contains__, _SECTIONS):
            for number, data in step.added[name].items():
                if (known := self._known.get((name, number))) is None or known[0] != data:
                    known = self._known[name, number] = data, read_part(name, data)
                self._parts[name][number] = known[1]
            self._built = None
        self._is_open |= step.doors

    def _as_edit(self, scene: GeometryChanges) -> Edit:
        walls = [{"shape": text, "see_through": is_clear} for text, is_clear in scene.added_walls]
        terrain = [
            {"shape": text, "cost": cost or "inf", "name": name, "speed": speed}
            for text, cost, name, speed in scene.added_terrain
        ]
        edit = Edit(scene.tick, doors=dict(scene.doors))
        for name, removed, added in (
            ("walls", scene.removed_walls, walls),
            ("terrain", scene.removed_terrain, terrain),
        ):
            if removed or added:
                edit.removed[name] = list(removed)
                edit.added[name] = dict(enumerate(added, len(getattr(self._level, name))))
        return edit


def _steps(notes: Notes) -> _Steps:
    steps: list[GeometryChanges | Edit] = [*(() if notes.continues else notes.scenes), *notes.edits]
    return _Steps(sorted(steps, key=_tick_of), notes.continues)
