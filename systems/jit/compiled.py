"""The decorators that declare kernels, and the `Build` that loads or compiles each entry.

Kernels never allocate: Python hands them every array, scratch space included. That lets numba
leave out reference counting, which otherwise dominates small functions. There is no `fastmath`,
because it makes positions differ between machines.
"""

import os
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from types import UnionType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import lower_builtin, type_callable

from footfall.components.errors import FootfallError
from footfall.components.records import Record
from footfall.components.tables import Table
from footfall.systems.jit import compiler, kernel_cache
from footfall.systems.jit.compiler import Function, register_kernel
from footfall.systems.jit.lowering import as_passed, by_value, emit_prefetch, load_wrapper

F = TypeVar("F", bound=Callable[..., Any])

LOOK_AHEAD = 8  # agents by which to `prefetch` early
_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64, complex: types.complex128}
_item_type = cache(numba.from_dtype)

if hasattr(os, "register_at_fork"):  # a child would wait for ever on a thread that was compiling
    _acquire, _release = global_compiler_lock.acquire, global_compiler_lock.release
    os.register_at_fork(before=_acquire, after_in_parent=_release, after_in_child=_release)


def kernel(function: F) -> F:
    """A function for other kernels to call. Called from Python, it runs uncompiled."""
    return register_kernel(function, lambda _: function, always_inline=False)


def inline(function: F) -> F:
    """A `kernel` that is hot enough to be worth copying into its callers."""
    return register_kernel(function, lambda _: function, always_inline=True)


def spliced(function: F) -> F:
    """A `kernel` that numba inlines before typing, since a call would copy a tuple of records."""
    return cast(F, numba.njit(inline="always")(function))


def entry(function: F) -> F:
    """A kernel for Python to call, free of the GIL. Its annotations give its argument types.

    If the first is a union, it has a build for each class. numba's own dispatcher is not used:
    finding the types of the arguments takes it longer than most kernels run in a small world.
    """
    first = next(iter(function.__annotations__.values()))
    forms = get_args(first) if isinstance(first, UnionType) else [None]
    builds = {form: Build(function, form) for form in forms}
    BUILDS.extend(builds.values())
    only = builds.get(None)

    def call(*arguments: Any) -> Any:
        return (only or builds[type(arguments[0])]).call(arguments)

    return cast(F, update_wrapper(call, function))


def by_type(versions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A kernel that is compiled as whichever version suits its first argument's class."""

    def choose(subject: Any, *arguments: Any) -> Any:
        return versions[type(subject)](subject, *arguments)

    return register_kernel(choose, lambda kind: versions[by_value(kind).instance_class], True)


def prefetch(record: Record) -> None:
    """Ask the processor to fetch a record early. It changes no result.

    Kernels visit agents in spatial order, which jumps about the tables, and in a large crowd
    waiting for memory costs more than the arithmetic does.
    """


type_callable(prefetch)(lambda context: lambda record: numba.types.none)
lower_builtin(prefetch, numba.types.Record)(emit_prefetch)


class Build:
    """An entry's machine code for one set of argument types. `form` is the class of the first."""

    def __init__(self, function: Function, form: type | None) -> None:
        self._function, self.form = function, form
        variant = f"-{form.__name__}" if form else ""
        self.name = f"{function.__module__}.{function.__name__}{variant}"
        self.call: Function = self._first_call
        self.is_ready = False
        kernel_cache.relative_path(self.name)  # fixes the key, before any file can be edited

    def load(self) -> bool:
        """Load it from the cache, if it is there. Returns whether it is ready."""
        with global_compiler_lock:
            if not self.is_ready and (found := kernel_cache.load(self.name)):
                try:
                    self._load_code(found)
                except FootfallError as error:
                    where = kernel_cache.file_of(self.name)
                    raise FootfallError(f"{error}; delete {where} to compile it again") from None
        return self.is_ready

    def prepare(self) -> None:
        """Load it, or else compile it and save it in the cache."""
        with global_compiler_lock:
            if not self.load():
                with compiler.kernel_settings(), compiler.compiling():
                    code = compiler.compile_entry(self.name, self._function, self._signature)
                self._load_code(code)
                kernel_cache.save(self.name, code)

    @property
    def argument_count(self) -> int:
        """How many values it takes, which is a fair guide to how long it compiles."""
        return sum(map(_count_values, self._signature))

    @cached_property
    def _signature(self) -> tuple[Any, ...]:
        """Its arguments' numba types, from its annotations, so that it can be compiled uncalled."""
        hints = [hint for name, hint in self._function.__annotations__.items() if name != "return"]
        return tuple(as_passed(_numba_type(hint)) for hint in (self.form or hints[0], *hints[1:]))

    def _load_code(self, code: bytes) -> None:
        self._compiled, self.is_ready = load_wrapper(self.name, code), True
        self.call = self._checked_call if compiler.IS_CHECKED else self._compiled

    def _first_call(self, arguments: tuple[Any, ...]) -> Any:
        self.prepare()
        return self.call(arguments)

    def _checked_call(self, arguments: tuple[Any, ...]) -> Any:
        _check_arguments(self.name, self._signature, arguments)
        return self._compiled(arguments)


BUILDS: list[Build] = []  # of every entry that has been imported


def _count_values(kind: Any) -> int:
    """How many arrays and scalars a numba type holds."""
    return sum(map(_count_values, by_value(kind))) if hasattr(by_value(kind), "types") else 1


def _check_arguments(name: str, signature: Any, arguments: tuple[Any, ...]) -> None:
    """Raise if an array or a named tuple is of the wrong type. Compiled code checks only sizes."""
    for kind, value in zip(map(by_value, signature), arguments, strict=True):
        if isinstance(kind, types.BaseNamedTuple) and isinstance(value, kind.instance_class):
            _check_arguments(name, kind, value)
        elif isinstance(kind, types.Array | types.BaseNamedTuple):
            is_array = isinstance(value, np.ndarray) and isinstance(kind, types.Array)
            if not is_array or (_item_type(value.dtype), value.ndim) != (kind.dtype, kind.ndim):
                raise TypeError(f"{name} takes {kind}, not {numba.typeof(value)}")


def _numba_type(hint: Any) -> Any:
    """The numba type for an annotation: a scalar, an annotated array or a named tuple."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is Annotated:
        _, item, *dimensions = get_args(hint)
        kind = item.blank.dtype if isinstance(item, Table) else np.dtype(item)
        return types.Array(numba.from_dtype(kind), dimensions[0] if dimensions else 1, "C")
    if not hasattr(hint, "_fields"):
        raise TypeError(f"a kernel cannot take {hint}; an array has to say what it holds")
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
