"""The kernels that Python calls: each is loaded from the cache, or else compiled."""

import os
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from footfall.components.errors import FootfallError
from footfall.components.tables import Table
from footfall.systems.jit import c_wrapper, compile_timer, compiler, kernel_cache
from footfall.systems.jit.lowering import as_passed

Function = Callable[..., Any]

if hasattr(os, "register_at_fork"):  # a child would wait for ever on a thread that was compiling
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class Build:
    """An entry's machine code for one set of argument types."""

    def __init__(self, function: Function, form: type | None) -> None:
        self._function, self.form = function, form
        self.name = f"{function.__module__}.{function.__name__}" + (
            f"-{form.__name__}" if form else ""
        )
        self.call: Function = self._first_call
        self.is_ready = False
        kernel_cache.fix_key(self.name)

    def load(self) -> bool:
        """Whether it is ready, once the cache has been tried."""
        with global_compiler_lock:
            if not self.is_ready and (found := kernel_cache.load(self.name)):
                try:
                    self._load_code(found)
                except FootfallError as error:
                    where = kernel_cache.file_of(self.name)
                    raise FootfallError(f"{error}; delete {where} to compile it again") from None
        return self.is_ready

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.load():
                with compiler.import_time_settings(), compile_timer.compiling():
                    code = compiler.compile_entry(self.name, self._function, self._signature)
                self._load_code(code)
                kernel_cache.save(self.name, code)

    @property
    def argument_count(self) -> int:
        """How many values it takes, which is a fair guide to how long it compiles."""
        return sum(map(_count_values, self._signature))

    @cached_property
    def _signature(self) -> tuple[Any, ...]:
        return signature_of(self._function, self.form)

    def _load_code(self, code: bytes) -> None:
        self._compiled, self.is_ready = c_wrapper.load(self.name, code), True
        self.call = self._checked_call if compiler.IS_CHECKED else self._compiled

    def _first_call(self, arguments: tuple[Any, ...]) -> Any:
        self.prepare()
        return self.call(arguments)

    def _checked_call(self, arguments: tuple[Any, ...]) -> Any:
        check_arguments(self.name, self._signature, arguments)
        return self._compiled(arguments)


def _count_values(kind: Any) -> int:
    kind = getattr(kind, "target", kind)  # of a reference
    return sum(map(_count_values, kind.types)) if hasattr(kind, "types") else 1


BUILDS: list[Build] = []  # of every entry that has been imported


def declare(function: Function) -> Function:
    """numba's own dispatcher is not used: finding the types of the arguments takes it longer
    than most kernels run in a small world."""
    forms = forms_of(function)
    builds = {form: Build(function, form) for form in forms or [None]}
    BUILDS.extend(builds.values())
    only = builds.get(None)

    def call(*arguments: Any) -> Any:
        return (only or builds[type(arguments[0])]).call(arguments)

    return update_wrapper(call, function)


_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64, complex: types.complex128}


def forms_of(function: Callable[..., Any]) -> tuple[type, ...]:
    """The classes that its first argument may have, if that is a union; otherwise none."""
    first = next(iter(function.__annotations__.values()))
    return get_args(first) if isinstance(first, UnionType) else ()


def signature_of(function: Callable[..., Any], form: type | None) -> tuple[Any, ...]:
    hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
    return tuple(as_passed(_type_of(hint)) for hint in (form or hints[0], *hints[1:]))


def check_arguments(name: str, signature: tuple[Any, ...], arguments: tuple[Any, ...]) -> None:
    """Compiled code tells arrays apart only by the size of an item."""
    for passed, value in zip(signature, arguments, strict=True):
        kind = getattr(passed, "target", passed)
        if isinstance(kind, types.BaseNamedTuple) and isinstance(value, kind.instance_class):
            check_arguments(name, tuple(kind), value)
        elif isinstance(kind, types.Array | types.BaseNamedTuple) and not _holds(value, kind):
            raise TypeError(f"{name} takes {kind}, not {numba.typeof(value)}")


def _holds(value: Any, kind: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and isinstance(kind, types.Array)
    return is_array and (_item_type(value.dtype), value.ndim) == (kind.dtype, kind.ndim)


_item_type = cache(numba.from_dtype)


def _type_of(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is Annotated:
        _, item, *dimensions = get_args(hint)
        kind = item.blank.dtype if isinstance(item, Table) else np.dtype(item)
        return types.Array(numba.from_dtype(kind), dimensions[0] if dimensions else 1, "C")
    if not hasattr(hint, "_fields"):
        raise TypeError(f"a kernel cannot take {hint}; an array has to say what it holds")
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_type_of(field) for field in fields], hint)
