"""Finds the functions, classes and enclosing variables that a file names, importing nothing."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from footfall.components.level_parts import Terrain, Wall
from footfall.game.closures import (
    SIMPLE_TYPES,
    global_names_of,
    is_handle,
    is_library,
    references_of,
)
from footfall.game.resuming.rewriting import Rewritten, rewritten
from footfall.game.resuming.source import scope_of

_COMPREHENSION = re.compile(r"<(list|set|dict)comp>\.?")  # a function only before Python 3.12


class FoundCode(NamedTuple):
    code: CodeType
    within: Any  # the function that it is, or is written in


def qualified_name(code: CodeType) -> str:
    return _COMPREHENSION.sub("", code.co_qualname)


def variable_name(code: CodeType, name: str) -> str:
    """What a file calls one of a function's free variables: `colony.thief`, say."""
    depth, _ = scope_of(code, name)
    return ".<locals>.".join(qualified_name(code).split(".<locals>.")[: depth + 1]) + f".{name}"


def package_of(thing: Any) -> str:
    return str(getattr(thing, "__module__", None) or "").partition(".")[0]


class CodeLookup:
    """All that some objects lead to. A library's plain functions are left out.

    Otherwise a file could have any of them called. Those of `packages` count as the user's own.
    With `is_wide`, it takes in whole modules, and those that they have imported.
    """

    def __init__(self, roots: Iterable[Any], packages: Iterable[str], *, is_wide: bool) -> None:
        self.is_wide, self._packages = is_wide, set(packages) - {"footfall"}
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.parts: list[Wall | Terrain] = []
        self.given = list(roots)
        self.has_other_seed = False  # the set-up drew its random values by another than the file's
        self._cells: dict[str, dict[int, CellType]] | None = None
        pending, seen = self.given[::-1], dict[int, Any]()
        while pending:
            if type(value := pending.pop()) not in SIMPLE_TYPES and id(value) not in seen:
                seen[id(value)] = value
                pending += list(self._parts_of(value))[::-1]

    def is_own(self, thing: Any) -> bool:
        """Whether a function or a class is the user's."""
        return package_of(thing) in self._packages or not is_library(thing.__module__ or "")

    def codes(self, name: str) -> list[FoundCode]:
        """The functions that have a qualified name, and the code of that name within any."""
        found = [
            FoundCode(it, each) for each in self.functions for it in _named(each.__code__, name)
        ]
        return sorted(found, key=lambda it: it.code is not it.within.__code__)

    def cells(self, name: str) -> list[CellType]:
        """The enclosing variables that have a `variable_name`, in the order of finding."""
        if self._cells is None:
            self._cells = defaultdict(dict)
            for each in self.functions:
                for own, cell in zip(
                    each.__code__.co_freevars, each.__closure__ or (), strict=True
                ):
                    self._cells[variable_name(each.__code__, own)][id(cell)] = cell
        return list(self._cells.get(name, {}).values())

    def _parts_of(self, value: Any) -> Iterable[Any]:
        if isinstance(value, FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, type):
            if not (self.is_own(value) or is_dataclass(value) or issubclass(value, Enum)):
                return ()
            self.classes.append(value)
            members = (getattr(it, "fget", it) for it in vars(value).values() if self.is_own(value))
            return *value.__bases__, *(getattr(it, "__func__", it) for it in members)
        if isinstance(value, Wall | Terrain):
            self.parts.append(value)
        if is_handle(type(value)):
            self.parts += (it for it in references_of(value) if isinstance(it, Wall))
        if isinstance(value, ModuleType):
            return self._parts_of_module(vars(value))
        if isinstance(value, MethodType):
            return value.__self__, value.__func__
        is_container = isinstance(value, dict | list | tuple | set) or package_of(type(value)) in (
            "builtins",
            "functools",
        )
        is_open = is_container or self.is_own(type(value)) or is_dataclass(value)
        return (type(value), *references_of(value)) if is_open else ()

    def _parts_of_function(self, function: FunctionType) -> Iterator[Any]:
        if not (self.is_own(function) or inspect.iscoroutinefunction(function)):
            return
        self.functions.append(function)
        yield from references_of(function)
        names = function.__globals__
        if self.is_wide:
            yield from self._parts_of_module(names)
            return
        for name in sorted(global_names_of(function.__code__) & names.keys()):
            if isinstance(it := names[name], FunctionType) and not inspect.iscoroutinefunction(it):
                yield it

    def _parts_of_module(self, names: dict[str, Any]) -> list[Any]:
        if not self.is_wide:
            return []
        name = str(names.get("__name__"))
        if name.partition(".")[0] in self._packages or not is_library(name):
            return [it for key, it in list(names.items()) if not key.startswith("__")]
        return [
            it for it in list(names.values()) if type(it) is FunctionType or isinstance(it, type)
        ]


def _named(code: CodeType, name: str) -> Iterator[CodeType]:
    """The code with a qualified name, among some code and what is within that as it is run."""
    if (own := qualified_name(code)) == name:
        yield code
    elif name.startswith(own):
        if code.co_flags & inspect.CO_COROUTINE and isinstance(form := rewritten(code), Rewritten):
            code = form.code
        for inner in (it for it in code.co_consts if isinstance(it, CodeType)):
            yield from _named(inner, name)
