"""What kernels are written with: the decorators that declare them, and `prefetch`.

Kernels never allocate: Python hands them every array, scratch space included. That lets numba
leave out reference counting, which otherwise dominates small functions. There is no `fastmath`,
because it makes positions differ between machines.
"""

from collections.abc import Callable
from functools import update_wrapper
from types import UnionType
from typing import Any, TypeVar, cast, get_args

import numba
from numba.extending import lower_builtin, type_callable

from footfall.components.records import Record
from footfall.systems.jit.compiler import register_kernel
from footfall.systems.jit.entries import BUILDS, Build
from footfall.systems.jit.lowering import by_value, emit_prefetch

F = TypeVar("F", bound=Callable[..., Any])

LOOK_AHEAD = 8  # agents by which to `prefetch` early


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
