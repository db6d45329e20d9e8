"""The kernels that Python calls: each is loaded from the cache, or else compiled."""

import os
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

from footfall.components.errors import FootfallError
from footfall.systems.jit import (
    c_wrapper,
    compile_timer,
    compiler,
    kernel_cache,
    settings,
    signatures,
)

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
                    self._adopt(found)
                except FootfallError as error:
                    where = kernel_cache.file_of(self.name)
                    raise FootfallError(f"{error}; delete {where} to compile it again") from None
        return self.is_ready

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.load():
                with settings.as_on_import(), compile_timer.compiling():
                    code = compiler.compile_entry(self.name, self._function, self._signature)
                self._adopt(code)
                kernel_cache.save(self.name, code)

    @property
    def breadth(self) -> int:
        """How many values it takes, which is a fair guide to how long it compiles."""
        return sum(map(_count_values, self._signature))

    @cached_property
    def _signature(self) -> tuple[Any, ...]:
        return signatures.signature_of(self._function, self.form)

    def _adopt(self, code: bytes) -> None:
        self._compiled, self.is_ready = c_wrapper.load(self.name, code), True
        self.call = self._checked_call if compiler.IS_CHECKED else self._compiled

    def _first_call(self, arguments: tuple[Any, ...]) -> Any:
        self.prepare()
        return self.call(arguments)

    def _checked_call(self, arguments: tuple[Any, ...]) -> Any:
        signatures.check_arguments(self.name, self._signature, arguments)
        return self._compiled(arguments)


def _count_values(kind: Any) -> int:
    kind = getattr(kind, "target", kind)  # of a reference
    return sum(map(_count_values, kind.types)) if hasattr(kind, "types") else 1


BUILDS: list[Build] = []  # of every entry that has been imported


def declare(function: Function) -> Function:
    """numba's own dispatcher is not used: finding the types of the arguments takes it longer
    than most kernels run in a small world."""
    forms = signatures.forms_of(function)
    builds = {form: Build(function, form) for form in forms or [None]}
    BUILDS.extend(builds.values())
    only = builds.get(None)

    def call(*arguments: Any) -> Any:
        return (only or builds[type(arguments[0])]).call(arguments)

    return update_wrapper(call, function)
