"""Turns frames into the notes and table of a chunk, and back. It goes by what parts declare."""

import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.frame_parts import (
    FRAME_PARTS,
    FramePart,
    IntColumn,
    RecordColumn,
    Records,
    Wkt,
    WorldPart,
)
from footfall.components.records import Array, put_records
from footfall.game.recording.assets import Assets, note_files, note_strings
from footfall.game.recording.changes import CODECS, ChangeLog, decode_log
from footfall.game.recording.container import DEGREE, METRE, Column, Notes
from footfall.game.recording.frames import Frame
from footfall.systems.arguments import exact_wkt

_RecordChanges = list[list[int | list[int | float | bool]]]


def encode_chunk(
    frames: Sequence[Frame], notes: Notes, assets: Assets
) -> tuple[dict[str, object], Array]:
    """The notes and table of some frames. `notes` comes with their events and geometry."""
    for frame in frames:
        notes.names |= frame.names
        for number in sorted(frame.crate_shapes.keys() - notes.crates.keys()):
            notes.crates[number] = exact_wkt(frame.crate_shapes[number])
            notes.clear_crates += [number] * (number in frame.clear_crates)
    encoded: dict[str, object] = {}
    for part in dict.fromkeys(part for frame in frames for part in frame.parts):
        if isinstance(part, WorldPart):
            encoded[part.key] = _encode_items(part, frames, notes, assets)
        elif isinstance(part, RecordColumn):
            encoded[part.key] = _encode_records(part, frames, notes, assets)
        elif part.key not in notes.columns and any(frame[part].any() for frame in frames):
            notes.columns += (part.key,)
    return encoded | msgspec.structs.asdict(notes), _encode_table(frames, notes.columns)


def _encode_table(frames: Sequence[Frame], keys: Sequence[str]) -> Array:
    """A row for each agent of each frame, and then for each crate."""
    bodies = [frame.agents for frame in frames] + [frame.crates for frame in frames]
    at = np.concatenate([each.at for each in bodies])
    table = np.zeros((Column.STATUS + len(keys), len(at)), np.int64)
    agents, crates = np.hsplit(table, [sum(len(frame.radii) for frame in frames)])
    table[Column.ID] = np.concatenate([each.ids for each in bodies])
    crates[Column.ID] *= -1
    table[Column.TICK] = np.repeat([it.tick for it in frames] * 2, [len(it.ids) for it in bodies])
    table[Column.X], table[Column.Y] = np.round(at.real * METRE), np.round(at.imag * METRE)
    agents[Column.RADIUS] = np.round(np.concatenate([frame.radii for frame in frames]) * METRE)
    facings = np.concatenate([frame.facings for frame in frames])
    agents[Column.FACING] = np.round(np.angle(facings, deg=True) * DEGREE)
    for column, key in zip(agents[Column.STATUS :], keys, strict=True):
        column[:] = np.concatenate([frame[FRAME_PARTS[key]] for frame in frames])
    return table


def _encode_items(
    part: WorldPart[Any], frames: Sequence[Frame], notes: Notes, assets: Assets
) -> object:
    """Each tick at which the part differs from before, with its items."""
    values, numbers = [frame[part] for frame in frames], {it: n for n, it in enumerate(notes.sites)}
    pairs = zip(frames, values, [(), *values], strict=False)
    changes = [(frame.tick, now) for frame, now, before in pairs if now != before]
    note_files(part, [item for _, items in changes for item in items], notes, assets)
    text = msgspec.json.encode(changes, enc_hook=lambda it: numbers.setdefault(it, len(numbers)))
    notes.sites = list(map(str, numbers))
    return msgspec.Raw(text)


def _encode_records(
    column: RecordColumn, frames: Sequence[Frame], notes: Notes, assets: Assets
) -> object:
    """Each tick at which records change, with their entities and a list for each field."""
    changes, before = [], (np.zeros(0, np.int64), column.blank(0).table)
    for frame in frames:
        ids, (table, strings) = frame.agents.ids, frame[column]
        old, before = _look_up(ids, *before), (ids, table)
        # As bytes, which is far quicker than by field.
        if old is not table and len(
            unlike := np.flatnonzero(table.view(np.uint8) != old.view(np.uint8))
        ):
            new = table.take(rows := np.unique(unlike // table.itemsize))
            fields = (new[name].tolist() for name in column.dtype.names or ())
            changes.append((frame.tick, ids[rows].tolist(), *fields))
            note_strings(column, new, strings, notes, assets)
    return changes


class DecodedChunk:
    """A chunk that has been read and checked. Parts that nobody has declared are passed over."""

    def __init__(self, text: bytes, table: Array) -> None:
        self.notes = msgspec.json.decode(text, type=Notes)
        self.table = table[:, np.argsort(table[Column.TICK], kind="stable")]
        self._items: dict[str, list[tuple[int, Any]]] = {}  # from a tick on
        self._records: dict[str, tuple[Array, Array, Array]] = {}  # ticks, entities and records
        self.logs: dict[FramePart[Any], ChangeLog] = {}
        stored = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        stored |= dict(zip(self.notes.columns, self.table[Column.STATUS :], strict=False))
        for part in (FRAME_PARTS[key] for key in stored if key in FRAME_PARTS):
            try:
                if not all(map(part.is_valid, self._decode(part, stored[part.key]))):
                    raise ValueError
            except (ValueError, TypeError, LookupError, OverflowError, zlib.error):
                raise FootfallError(f"it is damaged: {part.noun} is wrong") from None

    def parts_at(self, tick: int, agents: Array) -> dict[FramePart[Any], Any]:
        """A frame's declared parts but for `logs`, given its agents' rows of the table."""
        parts: dict[str, Any] = dict(zip(self.notes.columns, agents[Column.STATUS :], strict=False))
        for key, changes in self._items.items():
            parts[key] = next((items for since, items in reversed(changes) if since <= tick), ())
        for key, (ticks, ids, table) in self._records.items():
            so_far = np.flatnonzero(ticks <= tick)
            order = so_far[np.argsort(ids[so_far], kind="stable")]
            found = _look_up(agents[Column.ID], ids[order], table[order])
            parts[key] = Records(found, self.notes.phrases)
        return {FRAME_PARTS[key]: value for key, value in parts.items() if key in FRAME_PARTS}

    def _decode(self, part: FramePart[Any], stored: Any) -> list[Any]:
        """Keep a part's changes, and return the values that have to be checked."""
        if type(part) in CODECS:
            self.logs[part] = decode_log(part, stored, self.notes)
            return []
        if isinstance(part, IntColumn):
            return [stored]
        if isinstance(part, RecordColumn):
            return [self._decode_records(part, stored)]
        kind = list[tuple[int, tuple[part.item, ...]]]  # type: ignore[name-defined]
        sites = dict(enumerate(map(Wkt, self.notes.sites)))
        changes = msgspec.json.decode(stored, type=kind, dec_hook=lambda _, number: sites[number])
        self._items[part.key] = changes
        return [items for _, items in changes]

    def _decode_records(self, column: RecordColumn, stored: msgspec.Raw) -> Records:
        changes: list[Any] = msgspec.json.decode(stored, type=_RecordChanges)
        ticks = np.array([tick for tick, entities, *_ in changes for _ in entities], np.int64)
        fields = (list(chain(*lists)) for lists in [*zip(*changes, strict=True)][1:])
        ids, table = np.array(next(fields, []), np.int64), column.blank(len(ticks)).table
        for name, values in zip(column.dtype.names or (), fields, strict=False):
            table[name] = values
        if set(column.string_numbers(table)) - self.notes.phrases.keys():
            raise KeyError
        self._records[column.key] = ticks, ids, table
        return Records(table, self.notes.phrases)


def _look_up(ids: Array, known: Array, table: Array) -> Array:
    """The last record for each id, or a blank one. `known` is in rising order."""
    if np.array_equal(ids, known):
        return table
    found, places = np.zeros(len(ids), table.dtype), np.searchsorted(known, ids, side="right") - 1
    if len(known):
        is_there = known[places] == ids
        put_records(found, np.flatnonzero(is_there), table.take(places[is_there]))
    return found
