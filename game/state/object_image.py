"""Notes what every object that scripts can reach holds, to put that back into the same objects.

They keep their identities, so whatever else refers to one still does after a restore.
"""

import copy
import random
import sys
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from operator import is_not
from types import (
    BuiltinMethodType,
    CellType,
    CoroutineType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    TracebackType,
)
from typing import Any, TypeAlias

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components import Columns
from footfall.components.attributes import (
    attributes_of,
    cached_by_class,
    contents_of,
    is_frozen,
    is_plain_class,
    refill,
)
from footfall.components.columns import is_attached
from footfall.components.errors import FootfallError
from footfall.components.level_parts import Terrain, Wall
from footfall.components.sheets import Sheet
from footfall.game.closures import SIMPLE_TYPES, is_handle, is_library, references_of
from footfall.game.resuming.call_stack import PendingCall
from footfall.game.resuming.rewriting import script_variables_of
from footfall.game.state.iterators import is_built_in_iterator, saved_iterator, why_not_saved
from footfall.systems.arguments import Point

_Refill: TypeAlias = Callable[[Any, Any], object]
# Classes whose instances never change, and hold nothing that does. The handles add theirs.
UNCHANGING: list[type] = [
    type,
    Enum,
    np.generic,
    range,
    slice,
    BaseGeometry,
    Wall,
    Terrain,
    Sheet,
]
_PAIRS, _are_simple = (tuple, Point), SIMPLE_TYPES.issuperset
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator


class ObjectImage:
    """The contents of some objects. `fixed` are those that it leaves alone, by id."""

    def __init__(self, fixed: dict[int, Any]) -> None:
        self.staying = fixed.copy()  # all that a restore leaves the same object, by id
        self.mutable: dict[int, Any] = {}  # all whose contents are state, by id
        # Iterators and coroutines cannot be refilled: by id, each with what stands in for it.
        self.substitutes: dict[int, tuple[Any, Any]] = {}
        self._pending: list[tuple[Callable[[Any, Any], Any], Any]] = []
        self._contents: list[tuple[_Refill, Any, Any]] = []
        self._with_copies: list[tuple[_Refill, Any, Any]] = []  # of what can only be deep-copied
        self._copied: dict[int, Any] = {}  # those, and the tuples that hold them
        self._trial_memo, self._needs_copy = fixed.copy(), False
        self.globals: Container[int] = ()  # the ids of what is code, though scripts hold it
        self.is_strict = True  # or else what cannot be kept, such as a file, is left alone
        self.left_alone: dict[int, Any] = {}  # those, globals and modules

    def add(self, *values: object) -> None:
        """Take in some objects, and all that they lead to. Raises if it cannot.

        An iterator or the like needs a list, a dict or an instance round it, to be replaced in.
        """
        self._all_kept(values)
        while self._pending:
            read, each = self._pending.pop()
            self._needs_copy = False
            entry = read(self, each)
            (self._with_copies if self._needs_copy else self._contents).append(entry)

    def add_variables(self, variables: dict[str, Any]) -> None:
        """Take in a dict that nobody changes. It gets its substitutes now, and no refilling."""
        known, self._needs_copy = self.staying, False
        for name, it in variables.items():
            if not (type(it) in SIMPLE_TYPES or id(it) in known):
                variables[name] = self._kept(it)
        if self._needs_copy:
            self._with_copies.append((_refill_dict, variables, variables.copy()))

    def claim(self, values: Collection[Any]) -> None:
        """Take in some objects that count as code, since they are part of the state after all."""
        self.globals, self.is_strict = (), False
        for key in filter(self.left_alone.__contains__, map(id, values)):
            del self.staying[key], self.left_alone[key]
        self.add(*values)

    def copy_the_rest(self, memo: dict[int, Any]) -> None:
        """Finish by copying what cannot stay. `memo` binds all that can to itself."""
        self._with_copies = [(*it[:2], copy.deepcopy(it[2], memo)) for it in self._with_copies]
        self._trial_memo = {}

    @property
    def size(self) -> int:
        """The bytes of the contents that it has noted, without what those refer to."""
        return sum(sys.getsizeof(contents) for _, _, contents in self._contents)

    def put_back(self, memo: dict[int, Any]) -> None:
        for put, each, contents in self._contents:
            put(each, contents)
        for put, each, contents in self._with_copies:
            put(each, copy.deepcopy(contents, memo))

    def _all_kept(self, values: Iterable[Any]) -> list[Any]:
        """What to hold in the place of each value: itself, as a rule."""
        known = self.staying
        return [
            it if type(it) in SIMPLE_TYPES or id(it) in known else self._kept(it) for it in values
        ]

    def _each_kept(self, values: dict[Any, Any]) -> dict[Any, Any]:
        known, kept = self.staying, values.copy() if type(values) is dict else dict(values)
        for name, it in values.items():
            if not (type(it) in SIMPLE_TYPES or id(it) in known):
                kept[name] = self._kept(it)
        return kept

    def _kept(self, value: Any) -> Any:
        """What to hold in the place of a value that is not known to stay."""
        kind, key = type(value), id(value)
        if kind in _PAIRS and _are_simple(map(type, value)):
            return value
        if key in self.globals:
            return self._left_alone(value)
        if key in self._copied or key in self.substitutes:
            self._needs_copy |= key in self._copied
            return self.substitutes.get(key, (value,))[-1]
        keep, read = _rule_for(kind)
        if keep is not None:
            return keep(self, value)
        self.staying[key] = value
        if read is not None:
            self.mutable[key] = value
            self._pending.append((read, value))
        return value

    # How each kind of value is kept

    def _as_it_is(self, value: Any) -> Any:
        return self.staying.setdefault(id(value), value)

    def _refilled(self, value: Any, read: Callable[[Any, Any], Any]) -> Any:
        self.staying[id(value)] = self.mutable[id(value)] = value
        self._pending.append((read, value))
        return value

    def _array(self, value: Any) -> Any:
        if not value.flags.writeable:
            return self._as_it_is(value)
        if isinstance(value, np.memmap):
            return self._deep_copied(value)
        return self._refilled(value, lambda _, it: (np.copyto, it, np.array(it)))

    def _columns(self, value: Columns) -> Any:
        if is_attached(value):
            return self._as_it_is(value)
        return self._refilled(value, lambda _, it: (_refill_columns, it, contents_of(it)))

    def _tuple(self, value: Any) -> Any:
        outer, self._needs_copy = self._needs_copy, False
        items, kept = self._all_kept(value), value
        if self.substitutes and any(map(is_not, items, value)):
            kept = getattr(value, "_make", type(value))(items)
            self.substitutes[id(value)] = value, kept
        if self._needs_copy:
            self._copied[id(value)] = value
        else:
            self._as_it_is(kept)
        self._needs_copy |= outer
        return kept

    def _frozen(self, value: Any) -> Any:
        """A frozen dataclass. It has to be refilled only if something in it is replaced."""
        outer, self._needs_copy, parts = self._needs_copy, False, attributes_of(value).values()
        self._as_it_is(value)
        if any(map(is_not, self._all_kept(parts), parts)) or self._needs_copy:
            self._refilled(value, ObjectImage._read_instance)
        self._needs_copy = outer
        return value

    def _function(self, value: FunctionType) -> Any:
        """Only what a script gave it is state. The variables of other functions are code."""
        self._as_it_is(value)
        if (own := script_variables_of(value.__code__)) is not None:
            cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            parts = [cell for name, cell in cells if name in own]
            self._hold([*parts, value.__defaults__, value.__kwdefaults__, vars(value)])
        return value

    def _callable(self, value: Any) -> Any:
        self._as_it_is(value)
        self._hold([*references_of(value), getattr(value, "__func__", None)])
        return value

    def _hold(self, parts: list[Any]) -> None:
        """Take in the parts of something that cannot be given others in their place."""
        outer = self._needs_copy
        self._all_kept(parts)
        self._needs_copy = outer

    def _iterator(self, value: Any) -> Any:
        if (saved := saved_iterator(value)) is None:
            return self._refused(value, why_not_saved(value))
        saved.arguments = tuple(self._all_kept(saved.arguments))
        if self._needs_copy or type(saved.position) not in SIMPLE_TYPES:
            return self._substituted(value, saved)
        self.substitutes[id(value)] = value, saved  # the same as above, but quicker
        self.staying[id(saved)] = saved
        self._contents.append((refill, saved, vars(saved).copy()))
        return saved

    def _coroutine(self, value: Any) -> Any:
        if (call := PendingCall.of(value)) is None:
            return self._refused(value, "it is a coroutine that is under way; `start` it instead")
        return self._substituted(value, call)

    def _refused(self, value: Any, problem: str) -> Any:
        if self.is_strict:
            raise FootfallError(problem) from None
        return self._left_alone(value)

    def _left_alone(self, value: Any) -> Any:
        return self.left_alone.setdefault(id(value), self._as_it_is(value))

    def _substituted(self, value: Any, substitute: Any) -> Any:
        self.substitutes[id(value)] = value, substitute
        return self._refilled(substitute, ObjectImage._read_instance)

    def _deep_copied(self, value: Any) -> Any:
        try:
            copy.deepcopy(value, self._trial_memo)
        except (TypeError, copy.Error) as error:
            return self._refused(value, f"it cannot be copied: {error}")
        self._copied[id(value)] = self.mutable[id(value)] = value
        self._needs_copy = True
        return value

    # How each kind's contents are read. Each gives how to refill it, it, and those contents.

    def _read_list(self, value: list[Any]) -> Any:
        return _refill_list, value, self._all_kept(value)

    def _read_dict(self, value: dict[Any, Any]) -> Any:
        if not _are_simple(map(type, value)):
            self._hold(list(value))
        return _refill_dict, value, self._each_kept(value)

    def _read_cell(self, value: CellType) -> Any:
        return _refill_cell, value, self._all_kept(references_of(value))

    def _read_instance(self, value: Any) -> Any:
        return refill, value, self._each_kept(attributes_of(value))

    def _read_collection(self, value: Any) -> Any:
        self._hold(list(value))
        items = self._each_kept(value) if isinstance(value, dict) else self._all_kept(value)
        return refill, value, contents_of(value, items) | self._each_kept(attributes_of(value))

    def _read_exception(self, value: BaseException) -> Any:
        self._hold([value.args, *causes_of(value).values()])
        return self._read_instance(value)

    def _read_generator(self, value: Any) -> Any:
        return set_generator_state, value, generator_state(value)


def causes_of(error: BaseException) -> dict[str, Any]:
    """The attributes by which an exception leads to earlier ones, if it does."""
    names = "__cause__", "__context__", "__suppress_context__"
    return {name: getattr(error, name) for name in names if error.__cause__ or error.__context__}


def has_attributes(function: FunctionType) -> bool:
    """Whether a script has made a function, and given it attributes of its own."""
    is_plain = bool(vars(function)) and not any(name.startswith("__") for name in vars(function))
    return is_plain and script_variables_of(function.__code__) is not None


def view_parts(array: Any) -> tuple[Any, ...] | None:
    """The arguments of `np.ndarray` for an array through which another is written."""
    base = array.base
    if type(base) is not np.ndarray or not (array.flags.writeable and base.flags.carray):
        return None
    offset = array.ctypes.data - base.ctypes.data
    is_plain = array.size and array.dtype == base.dtype and not base.dtype.hasobject
    return (array.shape, array.dtype, base, offset, array.strides) if is_plain else None


def generator_state(generator: Any) -> Any:
    """That of one of Python's or numpy's generators of random numbers."""
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state()


def set_generator_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)


@cached_by_class
def _rule_for(kind: type) -> tuple[Any, Any]:
    """How to keep a kind of value, if that is special; or else how to read it, if it can change."""
    if issubclass(kind, tuple(UNCHANGING)) or is_handle(kind):
        return None, None
    image, is_record = ObjectImage, issubclass(kind, tuple) and hasattr(kind, "_make")
    is_plain = is_plain_class(kind) and (is_dataclass(kind) or not is_library(kind.__module__))
    keepers: list[tuple[bool, Any]] = [
        (issubclass(kind, np.ndarray), image._array),
        (issubclass(kind, Columns), image._columns),
        (kind in (tuple, frozenset) or is_record, image._tuple),
        (kind in (object, TracebackType) or issubclass(kind, ModuleType), image._left_alone),
        (kind is FunctionType, image._function),
        (kind in (MethodType, BuiltinMethodType, partial), image._callable),
        (kind is CoroutineType, image._coroutine),
        (is_built_in_iterator(kind), image._iterator),
        (is_plain and is_frozen(kind), image._frozen),
    ]
    readers: list[tuple[bool, Any]] = [
        (kind is list, image._read_list),
        (kind is dict, image._read_dict),
        (kind is CellType, image._read_cell),
        (issubclass(kind, list | dict | set | deque), image._read_collection),
        (issubclass(kind, BaseException), image._read_exception),
        (issubclass(kind, _GENERATORS) and kind is not random.SystemRandom, image._read_generator),
        (is_plain or kind is SimpleNamespace, image._read_instance),
    ]
    keep, read = (next((it for fits, it in each if fits), None) for each in (keepers, readers))
    return (keep, read) if keep or read else (lambda image, it: image._deep_copied(it), None)


def _refill_list(value: list[Any], items: list[Any]) -> None:
    value[:] = items


def _refill_dict(value: dict[Any, Any], items: dict[Any, Any]) -> None:
    value.clear()
    value.update(items)


def _refill_cell(value: CellType, items: list[Any]) -> None:
    if items:
        value.cell_contents = items[0]
    else:
        with suppress(ValueError):
            del value.cell_contents


def _refill_columns(value: Columns, contents: dict[str, Any]) -> None:
    refill(value, copy.deepcopy(contents))  # since it keeps the dict that it is given
