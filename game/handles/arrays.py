"""The arrays of `sim.columns`, and those of groups: they raise rather than lose a write."""

from functools import partial, partialmethod
from typing import Any, NamedTuple, Self
from weakref import WeakMethod

import numpy as np

from footfall.components import Position
from footfall.components.atomic import atomic_members
from footfall.components.columns import Field, fields_of
from footfall.components.errors import USUAL_CHECKS, FootfallError, as_array, brief, one_each
from footfall.components.records import Array
from footfall.components.tables import Column, Rows
from footfall.game.world import World
from footfall.systems.arguments import unknown

_ARITHMETIC = "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow"
_BITWISE = "and", "or", "xor", "lshift", "rshift"
_ONLY_IN_A_BLOCK = "these arrays can be changed only inside `with sim.columns(...)`"
_EXACT_KINDS = {"i": int, "b": bool}  # of dtype, into which numpy would round


class CheckedArray(np.ndarray[Any, Any]):
    """Checks what is written to it, or to a view of it. Arithmetic on it gives plain arrays."""

    _label = ""  # for messages

    @classmethod
    def of(cls, array: Array, label: str) -> Self:
        """A checked view of an array."""
        checked = array.view(cls)
        checked._label = label
        return checked

    def __array_finalize__(self, source: Any) -> None:
        self._label = getattr(source, "_label", "")

    def __setitem__(self, index: Any, values: Any) -> None:
        self._check(values)
        super().__setitem__(index, values)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        outputs, plain = options.get("out", ()), list(map(_plain, inputs))
        options = {name: _plain(value) for name, value in options.items()}
        for target in inputs[:1] if method == "at" else outputs:
            if isinstance(target, CheckedArray):
                target._check_ufunc(ufunc, method, plain, options)
        if outputs:
            options["out"] = tuple(map(_plain, outputs))
        result = getattr(ufunc, method)(*plain, **options)
        return outputs[0] if len(outputs) == 1 else result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_plain(self))

    def copy(self, order: Any = "C") -> Any:
        """A plain array."""
        return _plain(self).copy(order)

    def fill(self, value: Any) -> None:
        self._check(value)
        super().fill(value)

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        self._check(values)
        super().put(indices, values, mode)

    def _check(self, values: Any) -> None:
        """Raise unless these values may be written."""
        raise NotImplementedError

    def _check_ufunc(self, ufunc: np.ufunc, method: str, inputs: Any, options: Any) -> None:
        """Raise unless this call may write here. It may add to the call's options."""
        self._check(0)


class ExactArray(CheckedArray):
    """An `int` or `bool` field, which refuses a value that it cannot hold as it is."""

    def _check(self, values: Any) -> None:
        given, kind = np.asarray(values), _EXACT_KINDS.get(self.dtype.kind)
        if kind is None or given.dtype == self.dtype or given.dtype.kind not in "iufO":
            return
        with np.errstate(invalid="ignore"):
            is_changed = np.asarray(given.astype(self.dtype) != given)
        try:
            for value in given[is_changed][:1].tolist():
                USUAL_CHECKS[kind](value, self._label)
        except FootfallError as error:
            way_out = "round it, or make the field a float" if kind is int else "compare it first"
            raise FootfallError(f"{error}; {way_out}") from None

    def _check_ufunc(self, ufunc: np.ufunc, method: str, inputs: Any, options: Any) -> None:
        if method == "at":
            self._check(ufunc(inputs[0][inputs[1]], *inputs[2:]))
        elif method == "__call__" and ufunc.nout == 1:
            with np.errstate(all="ignore"):
                self._check(np.where(options.get("where", True), ufunc(*inputs), False))
            options.setdefault("casting", "unsafe")  # which has just been found to lose nothing


class ReadOnlyCopy(CheckedArray):
    """A copy of a simulation's values, to which a write would change nothing there."""

    _whole: Array | None = None  # that operators such as `*=` may write to

    @classmethod
    def of(cls, array: Array, label: str, *, has_operators: bool = True) -> Self:
        """`label` is the complaint. Operators are for `group.speeds *= 2`, which assigns back."""
        copy = super().of(array, label)
        copy.flags.writeable, copy._whole = False, array if has_operators else None
        return copy

    def _check(self, values: Any) -> None:
        if not self.flags.writeable:  # a selection by mask is the user's own
            raise FootfallError(self._label)

    def _operate_in_place(self, name: str, other: Any) -> Self:
        getattr(np.ndarray, name)(self if self._whole is None else self._whole, other)
        return self


for _name in map("__i{}__".format, _ARITHMETIC + _BITWISE):
    setattr(ReadOnlyCopy, _name, partialmethod(ReadOnlyCopy._operate_in_place, _name))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, CheckedArray) else value


_read_only = partial(ReadOnlyCopy.of, label=_ONLY_IN_A_BLOCK, has_operators=False)


def _places_among(known: Array, entities: Any) -> tuple[Array, Array]:
    """Where each of a user's entities would be in a sorted array, and whether it is."""
    given = getattr(entities, "entities", getattr(entities, "entity", entities))
    wanted = as_array(given, int, "entities")
    if not len(known):
        return np.zeros_like(wanted), np.zeros_like(wanted, np.bool_)
    places = np.minimum(known.searchsorted(wanted), len(known) - 1)
    return places, known[places] == wanted


def _has(known: Array, entities: Any) -> Array:
    return _places_among(known, entities)[1]


def _index(known: Array, entities: Any) -> Array:
    places, is_known = _places_among(known, entities)
    if not np.all(is_known):
        problem = f"{np.size(is_known) - np.count_nonzero(is_known)} of {brief(entities)}"
        raise FootfallError(f"these arrays have no place for {problem}; choose with `has` first")
    return places


_LOOKUPS = {"has": _has, "index": _index}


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
        world.store.deferred.append(WeakMethod(self._read_all))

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
            holders, entities = home.select((kind,)), self.entities[changed]
            is_there = np.isin(entities, holders.entities)
            rows = holders.rows[holders.entities.searchsorted(entities[is_there])]
            writes += [_Write(home, column, rows, values[is_there])] if len(rows) else []
        return writes


@atomic_members
class Arrays:
    """One class of component over many entities: `entities`, and an array for each field.

    `has(entities)` is a mask of those that are among them, and `index(entities)` gives their
    places in the arrays. A field of either name comes first.
    """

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
        elif name in _LOOKUPS and name not in self._fields:
            return partial(_LOOKUPS[name], self._matches.entities)  # type: ignore[return-value]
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

    def __deepcopy__(self, memo: dict[int, Any]) -> "Arrays":
        """After its block it never changes, so a copy can share it."""
        self._matches.world.store.before_change()
        return self

    def _field(self, name: str) -> Field[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._fields:
            error = unknown(f"field of {self._kind.__name__}", name, self._fields)
            raise _NoFieldError(*error.args)
        return self._fields[name]

    def _writes(self) -> list[_Write]:
        """The writes for the values that have changed, whose ranges are checked."""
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


class SavedArrays:
    """What a script that still holds the `Arrays` of an ended block has instead, after a load."""

    def __init__(self, arrays: Arrays) -> None:
        vars(self).update({name: getattr(arrays, name) for name in ("entities", *arrays._fields)})

    def __len__(self) -> int:
        return len(vars(self)["entities"])

    def __getattr__(self, name: str) -> Any:
        if name not in _LOOKUPS:
            raise AttributeError(name)
        return partial(_LOOKUPS[name], vars(self)["entities"])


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

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._matches.is_open:
            raise TypeError("a `with sim.columns(...)` block is open; end it before the `await`")
        return tuple, (tuple(self),)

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
        """Check every change, and then write them all."""
        self._matches.world.entities.catch_up()
        # A teleport clears pushes, so it goes before any that this block gives.
        in_order = sorted(self, key=lambda arrays: not issubclass(arrays._kind, Position))
        writes = [write for arrays in in_order for write in arrays._writes()]
        for write in writes:
            write.home.check(write.column, write.values)
        for write in writes:
            write.home.write(write.column, write.rows, write.values)
