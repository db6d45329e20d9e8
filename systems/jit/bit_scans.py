"""The processor's instructions for finding a set bit in a 64-bit word, for kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

_NEVER_ZERO = ir.IntType(1)(1)


def lowest_bit(word: int) -> int:
    """The place of the lowest set bit, from 0. There has to be one."""
    return (int(word) & -int(word)).bit_length() - 1


def highest_bit(word: int) -> int:
    """The place of the highest set bit, up to 63. There has to be one."""
    return 63 if word < 0 else int(word).bit_length() - 1


def _emit_lowest(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], _NEVER_ZERO)


def _emit_highest(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.sub(ir.IntType(64)(63), builder.ctlz(arguments[0], _NEVER_ZERO))


for _function, _emit in ((lowest_bit, _emit_lowest), (highest_bit, _emit_highest)):
    type_callable(_function)(lambda context: lambda word: types.int64)
    lower_builtin(_function, types.int64)(_emit)
