"""How kernels are declared.

Kernels never allocate: Python hands them every array, scratch space included. That lets numba
leave out reference counting, which otherwise dominates small functions. There is no `fastmath`,
because it makes positions differ between machines.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from footfall.systems import kernel_cache
from footfall.systems.references import tuple_class

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A function for other kernels to call. Called from Python, it runs uncompiled."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def inline(function: F) -> F:
    """A `kernel` that is hot enough to be worth copying into its callers."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def entry(function: F) -> F:
    """A kernel for Python to call: compiled on first use, cached on disk, free of the GIL."""
    folder = kernel_cache.folder_for(Path(inspect.getfile(function)).parent)
    others_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # read only while decorating
    try:
        return cast(F, numba.njit(cache=folder is not None, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def by_type(versions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A kernel that is compiled as whichever version suits its first argument's class."""

    def choose(subject: Any, *arguments: Any) -> Any:
        return versions[type(subject)](subject, *arguments)

    def choose_compiled(subject: Any, *arguments: Any) -> Any:
        return versions[tuple_class(subject)]

    overload(choose, jit_options={**_OPTIONS, "forceinline": True}, strict=False)(choose_compiled)
    return choose


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, if and when a kernel is not found in the cache."""
    pending = [announce]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
