"""Tables with a row for each entity."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from footfall.components.records import Array, record

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Table:
    """Declares a table. A `Rows` makes the array when it is first asked for."""

    name: str
    blank: Array  # one element: what a free row holds
    is_state: bool = True  # False if only handles and queries read it


DECLARED: dict[str, Table] = {}  # the built-in tables of state, by the names that files use


def table(name: str, /, **fields: Any) -> Table:
    """A table of records. A field is a type, or a type and the value that it starts with."""
    pairs = {key: kind if isinstance(kind, tuple) else (kind, 0) for key, kind in fields.items()}
    blank = np.zeros(1, record(**{key: kind for key, (kind, _) in pairs.items()}))
    blank[0] = tuple(start for _, start in pairs.values())
    return DECLARED.setdefault(name, Table(name, blank))


def column(name: str, kind: Any, *, is_state: bool = True) -> Table:
    """A table of plain numbers."""
    declared = Table(name, np.zeros(1, kind), is_state)
    return DECLARED.setdefault(name, declared) if is_state else declared


Column: TypeAlias = tuple[Table, str]  # one field of a table
ENTITIES = column("entities", np.int64)  # 0 in a free row
_marks: WeakKeyDictionary[type, Table] = WeakKeyDictionary()  # who has each class of component


class RowsImage(NamedTuple):
    size: int
    row_of: dict[int, int]
    free: list[int]
    cells: dict[Table, bytes]


class Selection(NamedTuple):
    """Some rows, in the order of their entities. The arrays are shared: do not write to them."""

    rows: Array
    entities: Array
    run: slice | None  # the same rows, if they follow one another


_NO_ONE = Selection(np.zeros(0, np.int64), np.frombuffer(b"", np.int64), None)


class Rows:
    """A set of entities, each with the same row in every table. A freed row is used again."""

    def __init__(self, store: Any = None) -> None:
        self.store = store  # that it is part of
        self.row_of: dict[int, int] = {}  # by entity
        self.size = 0  # rows, free ones included
        self.version = 0  # counts changes to who is here and what they have
        # What a write from outside the systems has to pass, and then what else it does.
        self.checks: dict[Column, Callable[[Any], None]] = {}
        self.effects: dict[Column, Callable[[Any, Any], None]] = {}
        self._capacity = 16
        self._free: list[int] = []
        self._cells: dict[Table, Array] = {}  # records as raw bytes, which copy far faster
        self._blanks: dict[Table, np.void] = {}
        self._bytes: dict[Table, tuple[memoryview, bytes]] = {}  # quicker still, for a slice
        # Replaced when the tables move, so that a read from another thread caches nothing stale.
        self._views: dict[Any, Any] = {}
        self._selections: dict[Any, Selection] = {}
        self._is_held: dict[type, bool] = {}
        self._everyone: Selection | None = None

    def __len__(self) -> int:
        return len(self.row_of)

    def __getitem__(self, declared: Table) -> Array:
        """The table itself. It moves when the tables grow, so do not keep it."""
        found: Array | None = (views := self._views).get(declared)
        if found is None:
            found = self._cells_of(declared)[: self.size].view(declared.blank.dtype)
            views[declared] = found
        return found

    def column(self, which: Column) -> Array:
        found: Array | None = (views := self._views).get(which)
        if found is None:
            found = views[which] = self[which[0]][which[1]]
        return found

    def copy_of(self, which: Column, chosen: Selection) -> Array:
        """A column's values in some rows."""
        values = self.column(which)
        return values[chosen.run].copy() if chosen.run else values[chosen.rows]

    def bundle(self, gather: Callable[["Rows"], T]) -> T:
        """What `gather` makes of some tables, kept until they move."""
        found: T | None = self._views.get(gather)
        if found is None:
            found = self._views[gather] = gather(self)
        return found

    def has_made(self, declared: Table) -> bool:
        """Whether a table's array exists yet. If not, every row of it is blank."""
        return declared in self._cells

    def tables(self) -> Iterator[tuple[Table, Array]]:
        return ((declared, self[declared]) for declared in list(self._cells))

    def check(self, which: Column, values: Any) -> None:
        """Raise unless these values may be written to a column from outside the systems."""
        self.store.before_command()
        if check := self.checks.get(which):
            check(values)

    def write(self, which: Column, rows: int | Array, values: Any) -> None:
        """Set values that have been checked, from outside the systems."""
        self.store.before_change()
        if effect := self.effects.get(which):
            effect(rows, values)
        self.column(which)[rows] = values

    # Coming and going

    def reserve(self, count: int) -> None:
        """Make sure of `count` free rows. If memory runs out, nothing has changed."""
        if (size := len(self.row_of) + count) <= self.size:
            return
        new_rows = list(range(self.size, size))
        if size > self._capacity:
            capacity = max(size, 2 * self._capacity)
            larger = {declared: _blank_cells(declared, capacity) for declared in self._cells}
            for declared, cells in larger.items():
                cells[: self.size] = self._cells[declared][: self.size]
                self._adopt(declared, cells)
            self._capacity = capacity
        try:
            self._free += new_rows  # larger than the rest, so still a heap
            self.size = size
        finally:  # the tables may have moved, even if that ran out of memory
            self._views = {}

    @property
    def next_row(self) -> int:
        """The row that `take` will give, once there is a free one."""
        return self._free[0]

    def take(self, entity: int) -> int:
        """Give an entity the lowest free row, so that the same history gives the same rows."""
        if not self._free:
            self.reserve(1)
        row = self.row_of[entity] = heapq.heappop(self._free)
        self[ENTITIES][row], self._everyone = entity, None
        self._note_change()
        return row

    def take_all(self, entities: Sequence[int]) -> Array:
        """`take` for many, whose rows have been reserved."""
        rows = [heapq.heappop(self._free) for _ in entities]
        self.row_of.update(zip(entities, rows, strict=True))
        taken = np.array(rows, np.int64)
        self[ENTITIES][taken], self._everyone = entities, None
        self._note_change()
        return taken

    def release(self, *entities: int) -> None:
        """Blank entities' rows in every table, and free them."""
        rows, self._everyone = list(map(self.row_of.pop, entities)), None
        index = rows[0] if len(rows) == 1 else np.array(rows, np.int64)  # a plain one is quicker
        for declared, cells in self._cells.items():
            cells[index] = self._blanks[declared]
        for row in rows:
            heapq.heappush(self._free, row)
        self._note_change()

    def repeat(self, row: int, rows: Array) -> None:
        """Give other rows what one holds in every table, and leave them their own entities."""
        for declared, cells in self._cells.items():
            if declared is not ENTITIES:
                cells[rows] = cells[row]
        self._note_change()

    def clear(self, declared: Table, row: int) -> None:
        """Blank one row of a table."""
        cells = self._cells_of(declared)
        cells[row] = self._blanks[declared]

    # Saving

    def image(self) -> RowsImage:
        cells = {declared: array[: self.size].tobytes() for declared, array in self._cells.items()}
        return RowsImage(self.size, self.row_of.copy(), self._free.copy(), cells)

    def reinstate(self, image: RowsImage) -> None:
        """Take on a copy of an image. Spare rows stay, so that the tables need not move."""
        self.reserve(image.size - len(self))
        for declared in image.cells.keys() - self._cells.keys():
            self._cells_of(declared)
        for declared, (raw, blank) in self._bytes.items():
            saved = image.cells.get(declared, b"")
            used, end = len(saved), self.size * len(blank)
            raw[:used], raw[used:end] = saved, blank * ((end - used) // len(blank))
        if image.row_of != self.row_of:
            self.row_of.clear()
            self.row_of.update(image.row_of)
            self._everyone = None
        self._free = [*image.free, *range(image.size, self.size)]
        self._note_change()

    def assign(self, size: int, rows: Array, entities: Array) -> None:
        """Put entities into given rows, of a set that has none yet."""
        self.reserve(size)
        self[ENTITIES][rows] = entities
        self.row_of.update(zip(entities.tolist(), rows.tolist(), strict=True))
        self._free = np.flatnonzero(self[ENTITIES] == 0).tolist()

    # Who has what

    def has(self, kind: type) -> Array:
        """A mask of the rows whose entities have a component of this class."""
        found: Array | None = self._views.get(kind)
        if found is None:
            if kind not in _marks:
                is_columns = hasattr(kind, "_tables")
                _marks[kind] = Table(f"has {kind.__name__}", np.zeros(1, np.bool_), is_columns)
            found = self._views[kind] = self[_marks[kind]]
        return found

    def has_any(self, kind: type) -> bool:
        """Whether any entity has a component of this class."""
        if (found := self._is_held.get(kind)) is None:
            found = self._is_held[kind] = bool(self.has(kind).any())
        return found

    def mark(self, kind: type, row: int, is_held: bool) -> None:
        """Record whether a row's entity has a component of this class."""
        self.has(kind)[row] = is_held
        self._note_change()

    def everyone(self) -> Selection:
        if self._everyone is None:
            self._everyone = self._in_order(self[ENTITIES].nonzero()[0])
        return self._everyone

    def select(self, kinds: tuple[type, ...], without: tuple[type, ...] = ()) -> Selection:
        """The rows whose entities have all of `kinds`, and none of `without`."""
        if (found := self._selections.get((kinds, without))) is None:
            found = self._selections[kinds, without] = self._matching(kinds, without)
        return found

    def mask_of(self, kinds: tuple[type, ...], without: tuple[type, ...]) -> Array:
        """`select` as a mask. It may be a table itself, so neither keep it nor write to it."""
        matches = self.has(kinds[0]) if kinds else self[ENTITIES] != 0
        for kind in kinds[1:]:
            matches = matches & self.has(kind)
        for kind in without:
            matches = matches & ~self.has(kind)
        return matches

    def _matching(self, kinds: tuple[type, ...], without: tuple[type, ...]) -> Selection:
        if not (kinds or without):
            return self.everyone()
        rows = self.mask_of(kinds, without).nonzero()[0]
        if not len(rows):
            return _NO_ONE
        return self.everyone() if len(rows) == len(self.row_of) else self._in_order(rows)

    def _in_order(self, rows: Array) -> Selection:
        """A selection of rising `rows`, sorted by entity."""
        entities = self[ENTITIES].take(rows)
        is_sorted = not np.count_nonzero(entities[1:] < entities[:-1])
        if not is_sorted:
            order = entities.argsort(kind="stable")
            rows, entities = rows.take(order), entities.take(order)
        entities.setflags(write=False)
        is_run = is_sorted and len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
        return Selection(rows, entities, slice(rows[0], rows[-1] + 1) if is_run else None)

    def _note_change(self) -> None:
        self.version += 1
        self._selections.clear()
        self._is_held.clear()

    def _cells_of(self, declared: Table) -> Array:
        if declared not in self._cells:
            self._adopt(declared, _blank_cells(declared, self._capacity))
        return self._cells[declared]

    def _adopt(self, declared: Table, cells: Array) -> None:
        self._cells[declared], self._blanks[declared] = cells, _blank_cells(declared, 1)[0]
        self._bytes[declared] = cells.view(np.uint8).data, declared.blank.tobytes()


def _blank_cells(declared: Table, count: int) -> Array:
    return declared.blank.view(f"V{declared.blank.itemsize}").repeat(count)
