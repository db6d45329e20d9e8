"""The fields of array components, and the checks on their values."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from footfall.components.errors import FootfallError, brief, number
from footfall.components.records import Array

# Gives a value as it is stored, or raises. What it accepts has to be one unbroken range.
Check: TypeAlias = Callable[[Any, str], Any]

DTYPES = {float: np.float64, int: np.int64, bool: np.bool_}
_SEQUENCES = list, tuple, range
_MOST = np.iinfo(np.int64).max


def any_float(value: Any, name: str) -> float:
    """Infinity is a fair way to say "never". NaN is always a mistake."""
    is_infinite = isinstance(value, float | np.floating) and math.isinf(value)
    return float(value) if is_infinite else number(value, name)


def any_int(value: Any, name: str) -> int:
    if not isinstance(value, int | np.integer) and not number(value, name).is_integer():
        raise FootfallError(f"{name} must be a whole number, not {brief(value)}")
    if abs(int(value)) > _MOST:
        raise FootfallError(f"{name} must fit in 64 bits, which {brief(value)} does not")
    return int(value)


def any_bool(value: Any, name: str) -> bool:
    if not isinstance(value, int | float | np.number | np.bool_) or value not in (0, 1):
        raise FootfallError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


USUAL_CHECKS: dict[type, Check] = {float: any_float, int: any_int, bool: any_bool}


def is_several(value: object) -> bool:
    return isinstance(value, _SEQUENCES) or getattr(value, "ndim", 0) > 0


def as_array(values: Any, kind: type, name: str) -> Array:
    """A new array of one of the three kinds of field. Nothing is rounded to make it fit."""
    try:
        given = np.asarray(values)
    except (TypeError, ValueError):
        given = np.asarray(None)
    if given.dtype.kind not in "biuf" or given.ndim > 1:
        raise FootfallError(f"{name} must be one number, or one each, not {brief(values)}")
    with np.errstate(invalid="ignore"):
        converted: Array = given.astype(DTYPES[kind])
    if kind is not float and (is_changed := converted != given).any():
        USUAL_CHECKS[kind](given[is_changed].item(0), name)
    return converted


def one_each(values: Array, count: int, name: str) -> Array:
    if values.ndim and len(values) != count:
        raise FootfallError(f"{name} must be one number or {count} of them, not {len(values)}")
    return np.broadcast_to(values, count)
