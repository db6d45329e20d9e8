"""Components as arrays, which a system reads and writes inside a `with` block."""

from typing import Any, NamedTuple, Self

import numpy as np

from footfall.components import Position
from footfall.components.atomic import atomic_members
from footfall.components.columns import Field, fields_of
from footfall.components.errors import FootfallError, one_each
from footfall.components.records import Array
from footfall.components.tables import Column, Rows, Selection
from footfall.game.handles.checked_arrays import ExactArray, ReadOnlyCopy
from footfall.game.world import World
from footfall.systems.arguments import unknown

_ONLY_IN_A_BLOCK = "these arrays can be changed only inside `with sim.columns(...)`"


class _Write(NamedTuple):
    home: Rows
    column: Column
    rows: Array
    values: Array


class _Matches:
    """The entities that a query found, agents and others together."""

    def __init__(self, world: World, kinds: tuple[type, ...], without: tuple[type, ...]) -> None:
        self.world, self.is_open, self._kinds = world, False, kinds
        agents, others = self._homes = world.store.agents, world.store.others
        self._found = agents.select(kinds, without), others.select(kinds, without)
        self._version, self.restores = agents.version, world.store.restores
        self._originals: dict[Column, Array] = {}
        self.entities, self._order = self._found[0].entities, None
        if len(self._found[1].rows):
            both = np.concatenate([found.entities for found in self._found])
            self._order = both.argsort(kind="stable")
            self.entities = both[self._order]
        world.store.defer(self._read_all)

    def original(self, column: Column) -> Array:
        """The values as they were when the query was made."""
        if column not in self._originals:
            values = self._homes[0].copy_of(column, self._found[0])
            if self._order is not None:
                others = self._homes[1].copy_of(column, self._found[1])
                values = np.concatenate([values, others]).take(self._order)
            self._originals[column] = values
        return self._originals[column]

    def _read_all(self) -> None:
        for kind in self._kinds:
            for field in fields_of(kind).values():
                self.original(field.column)

    def writes(self, kind: type, column: Column, changed: Array, values: Array) -> list[_Write]:
        """The writes for some changed values. Entities that have lost the component get none."""
        agents = self._homes[0]
        if self._order is None and self._version == agents.version:
            return [_Write(agents, column, self._found[0].rows.take(changed), values)]
        writes = []
        for home in self._homes:
            rows, is_there = _rows_among(home.select((kind,)), self.entities[changed])
            writes += [_Write(home, column, rows, values[is_there])] if len(rows) else []
        return writes


def _rows_among(selection: Selection, entities: Array) -> tuple[Array, Array]:
    """The rows of those entities that are in a selection, and a mask of which they are."""
    is_there = np.isin(entities, selection.entities)
    return selection.rows[selection.entities.searchsorted(entities[is_there])], is_there


@atomic_members
class Arrays:
    """One class of component over many entities: `entities`, and an array for each field."""

    _matches: _Matches
    _kind: type
    _fields: dict[str, Field[Any]]

    def __init__(self, matches: _Matches, kind: type) -> None:
        vars(self).update(_matches=matches, _kind=kind, _fields=fields_of(kind))

    def __len__(self) -> int:
        return len(self._matches.entities)

    def __getattr__(self, name: str) -> Array:
        """A field's array. It is copied when first used, so that the rest cost nothing to check."""
        if name == "entities":
            array = self._matches.entities.copy()
        else:
            array = self._matches.original(self._field(name).column).copy()
        if not self._matches.is_open:
            array = _read_only(array)
        elif name != "entities" and array.dtype.kind != "f":
            array = ExactArray.of(array, f"{self._kind.__name__}.{name}")
        vars(self)[name] = array
        return array

    def __setattr__(self, name: str, values: Any) -> None:
        field, array = self._field(name), getattr(self, name)
        if not self._matches.is_open:
            raise FootfallError(_ONLY_IN_A_BLOCK)
        if values is not array:  # as it is after `-=`
            array[:] = one_each(field.convert(values), len(array), name)

    def __repr__(self) -> str:
        return f"<{self._kind.__name__} of {len(self)} entities>"

    def _field(self, name: str) -> Field[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._fields:
            raise _NoFieldError(
                *unknown(f"field of {self._kind.__name__}", name, self._fields).args
            )
        return self._fields[name]

    def _writes(self) -> list[_Write]:
        writes = []
        for name, field in self._fields.items():
            if name not in vars(self):
                continue
            array = np.asarray(vars(self)[name])
            if len(changed := (array != self._matches.original(field.column)).nonzero()[0]):
                values = field.check_range(array.take(changed))
                writes += self._matches.writes(self._kind, field.column, changed, values)
        return writes

    def _close(self) -> None:
        """Make the arrays read only, since from now on a write would be lost."""
        for name in self._fields.keys() & vars(self).keys():
            vars(self)[name] = _read_only(np.asarray(vars(self)[name]))


def _read_only(array: Array) -> Array:
    return ReadOnlyCopy.of(array, _ONLY_IN_A_BLOCK, has_operators=False)


class _NoFieldError(FootfallError, AttributeError):
    """`hasattr` needs an AttributeError."""


@atomic_members
class ColumnQuery(tuple[Any, ...]):
    """What `Simulation.columns` gives. Without `with`, its arrays are read only."""

    _matches: _Matches

    def __new__(cls, world: World, kinds: tuple[type, ...], without: tuple[type, ...]) -> Self:
        if not kinds:
            raise FootfallError("columns() needs at least one component class")
        world.refresh()
        matches = _Matches(world, kinds, without)
        query = super().__new__(cls, (Arrays(matches, kind) for kind in kinds))
        query._matches = matches
        return query

    def __enter__(self) -> Self:
        self._matches.is_open = True
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._matches.is_open = False
        try:
            if error is None and self._matches.restores == self._matches.world.store.restores:
                self._apply()
        finally:
            for arrays in self:
                arrays._close()

    def _apply(self) -> None:
        self._matches.world.entities.catch_up()
        # A teleport clears pushes, so it goes before any that this block gives.
        in_order = sorted(self, key=lambda arrays: not issubclass(arrays._kind, Position))
        writes = [write for arrays in in_order for write in arrays._writes()]
        for write in writes:
            write.home.check(write.column, write.values)
        for write in writes:
            write.home.write(write.column, write.rows, write.values)
