"""The kinds of thing that a plugin can put in a frame.

A plugin makes one of these in its data file, and gives `hooks.frame[part]` a function that returns
its value now, or None for a blank one. Then `frame[part]` has that value, live or from a recording.
A value must never change afterwards, since frames are kept.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from footfall.components.records import POINT, Array, joined, put_records

T = TypeVar("T")

# The fields that the records of every `EntityTable` have.
PLACE_FIELDS = {
    "entity": np.int64,  # 0 in an empty row
    "at": POINT,
    "step": np.complex64,  # how far its velocity takes it in a tick
    "agent": np.int64,  # the entity that carries it or that it has come from, or 0
    "is_carried": np.bool_,  # it is wherever that agent is, and `at` is 0
}
TOP_LEVEL = 255  # of a cell of a `ByteGrid`
_REBASE_AFTER = 4  # times as many records have been copied as `base` holds

FRAME_PARTS: dict[str, "FramePart[Any]"] = {}  # all that have been declared, by key


class Wkt(str):
    """A shape within a `WorldPart`. A recording stores it once a chunk, however often it recurs."""


class Records(NamedTuple):
    """The value of a `RecordColumn`."""

    table: Array
    strings: Mapping[int, str]  # that its text fields hold the numbers of


class EntityRecords(NamedTuple):
    """The value of an `EntityTable`: a `base` that many frames share, but for some rows.

    Rows beyond the end of `base` are empty, unless they are among those.
    """

    base: Array
    rows: Array  # in rising order
    records: Array  # for those rows
    strings: Mapping[int, str]
    copied: int = 0  # records, for all the values that have had this `base`

    @property
    def size(self) -> int:
        return max(len(self.base), int(self.rows[-1]) + 1 if len(self.rows) else 0)

    def whole(self) -> Array:
        """A new table of every row."""
        table = joined([self.base, np.zeros(self.size - len(self.base), self.base.dtype)])
        put_records(table, self.rows, self.records)
        return table

    def take(self, rows: Array) -> Array:
        """A new table of some rows, which are in rising order."""
        if np.array_equal(rows, self.rows):
            return joined([self.records])
        table = np.zeros(len(rows), self.base.dtype)
        within = rows[: np.searchsorted(rows, len(self.base))]
        self.base.take(within, out=table[: len(within)], mode="clip")
        if len(rows):
            places = np.searchsorted(rows, self.rows).clip(max=len(rows) - 1)
            is_wanted = rows[places] == self.rows
            put_records(table, places[is_wanted], self.records.compress(is_wanted))
        return table

    def rows_unlike(self, other: "EntityRecords", *more: Array) -> Array:
        """The rows in which two values may differ, and `more`, in rising order."""
        size = max(self.size, other.size, *(int(it.max(initial=-1)) + 1 for it in more))
        is_chosen = np.full(size, self.base is not other.base)
        for rows in (self.rows, other.rows, *more):
            is_chosen[rows] = True
        return np.flatnonzero(is_chosen)

    def updated(self, rows: Array, records: Array, strings: Mapping[int, str]) -> "EntityRecords":
        """A value with other records in some rows, which are in rising order."""
        if not np.array_equal(rows, self.rows):
            every = self.rows_unlike(self, rows)
            merged = self.take(every)
            put_records(merged, np.searchsorted(every, rows), records)
            rows, records = every, merged
        value = EntityRecords(self.base, rows, records, strings, self.copied + len(rows))
        if value.copied <= _REBASE_AFTER * len(self.base):
            return value
        return EntityRecords(value.whole(), rows[:0].copy(), records[:0].copy(), strings)


class ByteGrid(NamedTuple):
    """Square cells with a byte each. For a scale, 0 stands for `low` and `TOP_LEVEL` for `high`."""

    name: str
    origin: complex
    cell: float  # m
    cells: Array  # [row, column]
    low: float = 0.0
    high: float = 0.0


@dataclass(eq=False)
class FramePart(Generic[T]):
    """What all kinds share. A recording with a value that fails `is_valid` is refused."""

    key: str  # in recordings
    noun: str  # for a message, such as "a mark"
    is_valid: Callable[[T], object] = field(default=lambda value: True, kw_only=True)

    def __post_init__(self) -> None:
        if FRAME_PARTS.setdefault(self.key, self) is not self:
            raise ValueError(f"two frame parts have the key {self.key!r}")

    def blank(self, agents: int) -> T:
        """Its value in a frame that lacks it."""
        raise NotImplementedError

    def of_agents(self, value: T, is_kept: Array) -> T:
        """Its value in a frame that has only some of the agents, given by a mask."""
        return value

    def bytes_in(self, value: T) -> int:
        """About how much memory it takes to keep a value, if that is not set by the agents."""
        return 0


@dataclass(eq=False)
class WorldPart(FramePart[tuple[T, ...]]):
    """Some items for the whole world. It is recorded at each tick where it differs."""

    item: type[T]  # any type that msgspec can encode, and `==` can compare
    # The paths of the pictures and the sounds that an item names, which are recorded too.
    images: Callable[[T], Iterable[str]] = lambda item: ()
    sounds: Callable[[T], Iterable[str]] = lambda item: ()

    def blank(self, agents: int) -> tuple[T, ...]:
        return ()


class IntColumn(FramePart[Array]):
    """A whole number for each agent, in order of entity. It may change in every tick."""

    def blank(self, agents: int) -> Array:
        return np.zeros(agents, np.int64)

    def of_agents(self, value: Array, is_kept: Array) -> Array:
        return value.compress(is_kept)


@dataclass(eq=False)
class RecordPart(FramePart[T]):
    """What the kinds that hold records share. Only the records that change are recorded.

    New fields go at the end, and are 0 in older recordings.
    """

    dtype: np.dtype[np.void]
    texts: tuple[str, ...] = ()  # the fields that hold a string's number, or 0
    images: tuple[str, ...] = ()  # those of them that name a picture, which is recorded too

    def string_numbers(self, table: Array, fields: Iterable[str] | None = None) -> list[int]:
        """The strings that a table names in some fields, or else in any."""
        columns = [table[name] for name in (self.texts if fields is None else fields)]
        return [it for each in columns for it in np.unique(each[each != 0]).tolist()]


class RecordColumn(RecordPart[Records]):
    """A record for each agent, in order of entity."""

    def blank(self, agents: int) -> Records:
        return Records(np.zeros(agents, self.dtype), {})

    def of_agents(self, value: Records, is_kept: Array) -> Records:
        return Records(value.table.compress(is_kept), value.strings)


class EntityTable(RecordPart[EntityRecords]):
    """Records of any number of entities that have a place, each in a row that it keeps.

    They have `PLACE_FIELDS`, and others of up to eight bytes. Draw them from `frame.placed(part)`.
    """

    def blank(self, agents: int) -> EntityRecords:
        nothing = np.zeros(0, self.dtype)
        return EntityRecords(nothing, np.zeros(0, np.int64), nothing, {})

    def bytes_in(self, value: EntityRecords) -> int:
        return value.records.nbytes + value.records.nbytes // _REBASE_AFTER


class GridPart(FramePart[tuple[ByteGrid, ...]]):
    """Some grids over the level. Each is recorded when it changes."""

    def blank(self, agents: int) -> tuple[ByteGrid, ...]:
        return ()

    def bytes_in(self, value: tuple[ByteGrid, ...]) -> int:
        return sum(grid.cells.size for grid in value)
