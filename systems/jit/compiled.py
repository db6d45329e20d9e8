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

from footfall.systems.jit import kernel_cache, linkage
from footfall.systems.jit.references import tuple_class

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """A function for other kernels to call. Called from Python, it runs uncompiled."""
    linkage.teach(function, lambda _: function, always_inline=False)
    return function


def inline(function: F) -> F:
    """A `kernel` that is hot enough to be worth copying into its callers."""
    linkage.teach(function, lambda _: function, always_inline=True)
    return function


def spliced(function: F) -> F:
    """A `kernel` that returns a tuple of records, which a real call would copy."""
    return cast(F, numba.njit(inline="always")(function))


def entry(function: F) -> F:
    """A kernel for Python to call: compiled on first use, cached on disk, free of the GIL."""
    folder = kernel_cache.folder_for(Path(inspect.getfile(function)))
    decorate = numba.njit(
        cache=folder is not None,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=linkage.EntryCompiler,
        _nrt=False,
        boundscheck=linkage.IS_CHECKED,
    )
    others_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # read only while decorating
    try:
        return cast(F, kernel_cache.load_lightly(decorate(function)))
    finally:
        numba.config.CACHE_DIR = others_folder


def specialised(function: F, *arguments: Any) -> F:
    """An entry kernel that takes its arguments to be of the same types as these, unchecked.

    Working out the types of several named tuples can take longer than a short search does.
    """
    if linkage.IS_CHECKED:
        return function
    dispatcher: Any = function
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, arguments))))


def by_type(versions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A kernel that is compiled as whichever version suits its first argument's class."""

    def choose(subject: Any, *arguments: Any) -> Any:
        return versions[type(subject)](subject, *arguments)

    linkage.teach(choose, lambda kind: versions[tuple_class(kind)], always_inline=True)
    return choose


def is_compiling() -> bool:
    """Whether any thread is compiling a kernel now."""
    return linkage.EntryCompiler.running > 0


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
