"""How kernels are declared.

Kernels never allocate: Python hands them every array, scratch space included. That lets numba
leave out reference counting, which otherwise dominates small functions. There is no `fastmath`,
because it makes positions differ between machines.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from footfall.components.records import Record
from footfall.systems.jit import compiler, entries
from footfall.systems.jit.lowering import tuple_class

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """A function for other kernels to call. Called from Python, it runs uncompiled."""
    compiler.register_kernel(function, lambda _: function, always_inline=False)
    return function


def inline(function: F) -> F:
    """A `kernel` that is hot enough to be worth copying into its callers."""
    compiler.register_kernel(function, lambda _: function, always_inline=True)
    return function


def spliced(function: F) -> F:
    """A `kernel` that returns a tuple of records, which a real call would copy."""
    return cast(F, numba.njit(inline="always")(function))


def entry(function: F) -> F:
    """A kernel for Python to call, free of the GIL. Its annotations give its argument types."""
    return cast(F, entries.declare(function))


def by_type(versions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A kernel that is compiled as whichever version suits its first argument's class."""

    def choose(subject: Any, *arguments: Any) -> Any:
        return versions[type(subject)](subject, *arguments)

    compiler.register_kernel(choose, lambda kind: versions[tuple_class(kind)], always_inline=True)
    return choose


LOOK_AHEAD = 8  # agents
_CACHE_LINE = 64  # bytes


def prefetch(record: Record) -> None:
    """A hint, with no effect on any result."""


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    word, size = ir.IntType(32), signature.args[0].size
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    start = builder.bitcast(arguments[0], cgutils.voidptr_t)
    for offset in (*range(0, size - 1, _CACHE_LINE), size - 1):
        # For reading, into every level of the cache, as data.
        builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])
    return context.get_dummy_value()


type_callable(prefetch)(lambda context: lambda record: types.none)
lower_builtin(prefetch, types.Record)(_emit_prefetch)
