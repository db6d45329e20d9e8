"""Asks the processor to fetch a record early.

Kernels visit agents in spatial order, which jumps about the tables, and in a large crowd waiting
for memory costs more than the arithmetic does.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from footfall.components.records import Record

LOOK_AHEAD = 8  # agents
_CACHE_LINE = 64  # bytes


def prefetch(record: Record) -> None:
    """A hint, with no effect on any result."""


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    word, size = ir.IntType(32), signature.args[0].size
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    start = builder.bitcast(arguments[0], cgutils.voidptr_t)
    for offset in (*range(0, size - 1, _CACHE_LINE), size - 1):
        # For reading, into every level of the cache, as data.
        builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])
    return context.get_dummy_value()


type_callable(prefetch)(lambda context: lambda record: types.none)
lower_builtin(prefetch, types.Record)(_emit)
