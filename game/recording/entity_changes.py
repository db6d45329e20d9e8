"""The changes to an `EntityTable`. One that goes on by its `step`, as a shot does, has none."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from footfall.components.frame_parts import EntityRecords, EntityTable
from footfall.components.records import Array, grown, joined, put_records
from footfall.game.recording.assets import Assets, note_strings
from footfall.game.recording.container import METRE, Notes, pack_column, unpack_column

_TOLERANCE = 1 / METRE  # m that it may be from where the recording has it
_MOST_ROWS = 1 << 25


class _Change(NamedTuple):
    rows: Array
    records: Array
    strings: Mapping[int, str]


class _Recorded(NamedTuple):
    """By row, the latest record and its tick."""

    records: Array
    ticks: Array
    strings: Mapping[int, str]

    def points_at(self, tick: int, rows: Array) -> Array:
        at, step = self.records["at"][rows], self.records["step"][rows]
        return np.asarray(at + step * (tick - self.ticks[rows]))


class EntityCodec:
    """The `ChangeCodec` of an `EntityTable`."""

    def __init__(self, part: EntityTable) -> None:
        self._part, self._latest = part, part.blank(0)
        self._recorded = _Recorded(self._latest.base, np.zeros(0, np.int64), {})
        self._moving = np.zeros(0, np.int64)  # rows
        self._exact = [name for name in part.dtype.names or () if name != "at"]

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self._recorded.records["entity"]))

    def change_to(self, value: EntityRecords, tick: int) -> tuple[_Change | None, int]:
        if value is self._latest and not len(self._moving):
            return None, 0
        rows, self._latest = value.rows_unlike(self._latest, self._moving), value
        recorded = self._recorded = _with_room(self._recorded, rows)
        now, before = value.take(rows), recorded.records.take(rows)
        is_new = np.abs(recorded.points_at(tick, rows) - now["at"]) > _TOLERANCE
        before["at"] = now["at"]  # and the rest as words, which is far quicker than by field
        is_new[np.flatnonzero(now.view(np.int64) != before.view(np.int64)) * 8 // now.itemsize] = 1
        self._moving = rows[now["step"] != 0]
        rows, now = rows[is_new], now.compress(is_new)
        now["at"] = np.round(now["at"] * METRE) / METRE
        put_records(recorded.records, rows, now)
        recorded.ticks[rows] = tick
        return _Change(rows, now, value.strings) if len(rows) else None, len(rows)

    def encode(self, changes: list[tuple[int, _Change]], notes: Notes, assets: Assets) -> object:
        """A packed column for each field that is not all 0, beside `tick` and `row`."""
        if not changes:
            return {}
        for _, change in changes:
            note_strings(self._part, change.records, change.strings, notes, assets)
        ticks = [tick for tick, _ in changes]
        rows, records, _ = zip(*dict(changes).values(), strict=True)
        table = joined(records)
        columns = {"tick": np.repeat(ticks, list(map(len, rows))), "row": np.concatenate(rows)}
        columns["x"], columns["y"] = np.round([table["at"].real * METRE, table["at"].imag * METRE])
        columns |= {name: _bits_of(table[name]) for name in self._exact}
        return {name: pack_column(it) for name, it in columns.items() if it.any() or name == "row"}

    def decode(self, stored: msgspec.Raw, notes: Notes) -> list[tuple[int, _Change]]:
        if not (packed := msgspec.json.decode(stored, type=dict[str, bytes])):
            return []
        rows = unpack_column(packed["row"])

        def column(name: str) -> Array:
            return unpack_column(packed[name]).reshape(len(rows)) if name in packed else 0 * rows

        table, ticks = np.zeros(len(rows), self._part.dtype), column("tick")
        table["at"] = (column("x") + 1j * column("y")) / METRE
        for name in self._exact:
            _bits_of(table[name])[:] = column(name)
            if not np.isfinite(table[name]).all():
                raise ValueError
        if not 0 <= rows.min() <= rows.max() < _MOST_ROWS or (np.diff(ticks) < 0).any():
            raise ValueError
        strings = {it: notes.phrases[it] for it in self._part.string_numbers(table)}
        if not self._part.is_valid(self._part.blank(0)._replace(base=table, strings=strings)):
            raise ValueError
        when, starts = np.unique(ticks, return_index=True)
        pieces = zip(np.split(rows, starts[1:]), np.split(table, starts[1:]), strict=True)
        return [
            (tick, _Change(*it, strings)) for tick, it in zip(when.tolist(), pieces, strict=True)
        ]

    def apply(self, state: _Recorded | None, changes: list[tuple[int, _Change]]) -> _Recorded:
        records, ticks, strings = state or self._recorded
        state = _Recorded(joined([records]), ticks.copy(), {**strings, **changes[0][1].strings})
        for tick, change in changes:
            state = _with_room(state, change.rows)
            put_records(state.records, change.rows, change.records)
            state.ticks[change.rows] = tick
        return state

    def value_at(self, state: _Recorded | None, tick: int) -> EntityRecords:
        state = state or self._recorded
        moving = np.flatnonzero(state.records["step"])
        records = state.records.take(moving)
        records["at"] = state.points_at(tick, moving)
        return EntityRecords(state.records, moving, records, state.strings)


def _with_room(recorded: _Recorded, rows: Array) -> _Recorded:
    size = int(rows.max(initial=-1)) + 1
    return _Recorded(grown(recorded.records, size), grown(recorded.ticks, size), recorded.strings)


def _bits_of(field: Array) -> Array:
    """A field of up to eight bytes, seen as whole numbers."""
    return field.view(f"i{field.itemsize}")
