"""Records the large parts of frames by what changes in them, and makes them again from that.

A chunk begins with the whole of such a part only while that is cheap beside the rest of the file.
Otherwise it goes on from the chunk before, so that what stays the same takes next to no room.
"""

from bisect import bisect
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, TypeAlias

import msgspec

from footfall.components.frame_parts import EntityTable, FramePart, GridPart
from footfall.game.recording.assets import Assets
from footfall.game.recording.container import Notes
from footfall.game.recording.entity_changes import EntityCodec
from footfall.game.recording.frames import Frame
from footfall.game.recording.grid_changes import GridCodec

Changes: TypeAlias = list[tuple[int, Any]]  # each with its tick

_SPARE_ROWS = 1000  # that a chunk may spend on saying again what has not changed ...
_SPARE_SHARE = 1 / 16  # ... besides this much of the rows that it holds
_KEPT_STATES = 4


class ChangeCodec(Protocol):
    """Turns one part's values into changes and back. A new one starts from the blank value."""

    @property
    def rows(self) -> int:
        """What it would cost to record the whole of the latest value."""

    def change_to(self, value: Any, tick: int) -> tuple[Any, int]:
        """How a value differs from the one before, or None; and what that costs, in rows."""

    def encode(self, changes: Changes, notes: Notes, assets: Assets) -> object:
        """A chunk's changes, for its notes."""

    def decode(self, stored: msgspec.Raw, notes: Notes) -> Changes:
        """What `encode` was given. Raises ValueError or the like if that cannot be drawn."""

    def apply(self, state: Any, changes: Changes) -> Any:
        """A new state, with the changes made. The first state is None."""

    def value_at(self, state: Any, tick: int) -> Any:
        """The part's value at a tick, given the state that its changes so far have led to."""


CODECS: dict[type, Callable[[Any], ChangeCodec]] = {EntityTable: EntityCodec, GridPart: GridCodec}


class ChangeLog(NamedTuple):
    """One part's changes in one chunk."""

    since: int  # the first tick of the last chunk that began with the whole of it
    changes: Changes


class _StoredLog(msgspec.Struct):
    since: int
    changes: msgspec.Raw


def decode_log(part: FramePart[Any], stored: msgspec.Raw, notes: Notes) -> ChangeLog:
    log = msgspec.json.decode(stored, type=_StoredLog)
    return ChangeLog(log.since, CODECS[type(part)](part).decode(log.changes, notes))


class _PartWriter:
    def __init__(self, part: FramePart[Any], since: int) -> None:
        self.codec, self.log = CODECS[type(part)](part), ChangeLog(since, [])
        self.credit = 0.0  # rows


class ChangeWriter:
    """Follows every part that is recorded by its changes."""

    def __init__(self) -> None:
        self._writers: dict[FramePart[Any], _PartWriter] = {}

    def write(self, frame: Frame, chunk_start: int) -> int:
        """Note what has changed in a frame, and return what that costs, in rows."""
        for part in frame.parts:
            if type(part) in CODECS and part not in self._writers:
                self._writers[part] = _PartWriter(part, chunk_start)
        rows = 0
        for part, writer in self._writers.items():
            change, cost = writer.codec.change_to(frame[part], frame.tick)
            if change is not None:
                writer.log.changes.append((frame.tick, change))
                rows += cost
        return rows

    def end_chunk(self, rows: int, notes: Notes, assets: Assets) -> dict[str, object]:
        """Each part's entry in the notes of a chunk that has `rows` in all."""
        entries: dict[str, object] = {}
        for part, writer in list(self._writers.items()):
            since, changes = writer.log
            stored = writer.codec.encode(changes, notes, assets)
            entries[part.key] = {"since": since, "changes": stored}
            changes.clear()
            writer.credit += _SPARE_ROWS + _SPARE_SHARE * rows
            if writer.codec.rows <= writer.credit:
                del self._writers[part]
        return entries


class ChangeReader:
    """Replays one part's changes. Those of a chunk that is lost are missing until it is whole."""

    def __init__(self, part: FramePart[Any], log_of: Callable[[int], ChangeLog | None]) -> None:
        """`log_of` gives the part's log in a chunk, by its place among those that are left."""
        self._codec, self._log_of = CODECS[type(part)](part), log_of
        self._states: dict[tuple[int, int], Any] = {}  # by a chunk, and a count of its changes

    def value_at(self, tick: int, log: ChangeLog, chunk: int, first: int) -> Any:
        """The value at a tick of a chunk, whose `log` goes on from the chunk `first`."""
        start = self._state_at((chunk, 0), log, first)  # kept, since stepping back starts there
        count = bisect(log.changes, tick, key=itemgetter(0))
        state = self._state_at((chunk, count), log, first) if count else start
        return self._codec.value_at(state, tick)

    def _state_at(self, wanted: tuple[int, int], log: ChangeLog, first: int) -> Any:
        states, (last, count) = self._states, wanted
        done = max((it for it in states if (first, 0) <= it <= wanted), default=(first, 0))
        state, (begin, skipped) = states.get(done), done
        for chunk in range(begin, last + 1):
            own = log if chunk == last else self._log_of(chunk)
            due = slice(skipped if chunk == begin else 0, count if chunk == last else None)
            if own and own.changes[due]:
                state = self._codec.apply(state, own.changes[due])
        states.pop(wanted, None)
        self._states = dict([*states.items(), (wanted, state)][-_KEPT_STATES:])
        return state
