"""Finds what users' functions close over. `state/clone.py` binds that to a simulation's copy."""

from collections import ChainMap, deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from footfall.components.attributes import attributes_of

SIMPLE_TYPES = frozenset({type(None), bool, int, float, complex, str, bytes})
_MUTABLE = CellType, list, dict, set, deque
_CODE = FunctionType, CellType, partial, MethodType, BuiltinMethodType


def variables_of(*functions: object) -> dict[int, Any]:
    """The variables, lists, dicts and sets that functions close over, at any remove, by id."""
    pending = [*functions, *(it for each in functions for it in local_methods(each).values())]
    seen: dict[int, Any] = {}
    while pending:
        if isinstance(value := pending.pop(), _CODE) and id(value) not in seen:
            pending += references_of(value)
        seen[id(value)] = value
    return {key: it for key, it in seen.items() if isinstance(it, _MUTABLE)}


def outside_state_of(function: object) -> dict[int, object]:
    """What a function finds outside itself, and its copies have to go on sharing, by id.

    That is its variables, and the containers of plain values or nothing, in which it may report.
    """
    return {
        key: it
        for key, it in variables_of(function).items()
        if type(it) is CellType or type(next(iter(references_of(it)), None)) in SIMPLE_TYPES
    }


def references_of(value: Any) -> Iterable[Any]:
    """What a value holds. A function's globals, a class and a module count as holding nothing."""
    if isinstance(value, FunctionType):
        defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
        return *(value.__closure__ or ()), *defaults, *vars(value).values()
    if isinstance(value, CellType):
        with suppress(ValueError):  # the variable has no value yet
            return [value.cell_contents]
    if isinstance(value, MethodType) and "<locals>" in value.__qualname__:
        return value.__self__, value.__func__
    if isinstance(value, MethodType | BuiltinMethodType):
        return [value.__self__]
    if isinstance(value, partial):
        return value.func, *value.args, *value.keywords.values()
    if isinstance(value, dict):
        return chain(value.values(), value)
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    # A copy of something with a finalizer, such as a window, would close the original's.
    is_opaque = isinstance(value, type | ModuleType | CellType) or hasattr(type(value), "__del__")
    return () if is_opaque else (attributes_of(value) | local_methods(value)).values()


def local_methods(value: object) -> dict[str, FunctionType]:
    """An object's methods that close over something, since its class was made in a function."""
    bases = [base for base in type(value).__mro__ if "<locals>" in base.__qualname__]
    members = ChainMap(*(dict(vars(base)) for base in bases)).items()
    return {name: it for name, it in members if isinstance(it, FunctionType) and it.__closure__}
