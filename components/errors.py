"""The one error type for bad input, and the checks on values that raise it."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from footfall.components.records import Array

_TEXT = str, bytes
# Gives a value as it is stored, or raises. What it accepts has to be one unbroken range.
Check: TypeAlias = Callable[[Any, str], Any]

DTYPES = {float: np.float64, int: np.int64, bool: np.bool_}
_SEQUENCES = list, tuple, range
_MOST = np.iinfo(np.int64).max


class FootfallError(ValueError):
    """Bad input. The message names the cause, and nothing has been changed."""


class OutOfMemoryError(FootfallError, MemoryError):
    """The process cannot have the memory that a call needs."""


def number(value: Any, name: str, *, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a finite float within the limits, or raise."""
    try:
        result = math.nan if isinstance(value, _TEXT) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise FootfallError(f"{name} must be a finite number, not {brief(value)}")
    if result < least:
        raise FootfallError(f"{name} must be at least {least:g}, not {result:g}")
    if result > most:
        raise FootfallError(f"{name} must be at most {most:g}, not {result:g}")
    return result


def amount(value: Any, name: str) -> float:
    """Return `value` as a float of 0 or more, or raise. Infinity means no limit."""
    return math.inf if any_float(value, name) == math.inf else number(value, name, least=0)


def positive(value: Any, name: str, *, most: float = math.inf) -> float:
    """Return `value` as a finite float above zero, or raise."""
    result = number(value, name, most=most)
    if result <= 0:
        raise FootfallError(f"{name} must be above 0, not {result:g}")
    return result


def whole(value: Any, name: str, *, least: int = 0, most: float = math.inf) -> int:
    """Return `value` as an int within the limits, or raise."""
    checked = number(value, name, least=least, most=most)
    if not checked.is_integer():
        raise FootfallError(f"{name} must be a whole number, not {checked:g}")
    return int(value) if type(value) is int or isinstance(value, Integral) else int(checked)


def read_name(value: Any, what: str) -> str:
    """Return `value` as a name that can be written to a file, or raise."""
    if not isinstance(value, str) or not value or any("\ud800" <= c <= "\udfff" for c in value):
        raise FootfallError(f"the name of {what} must be some text, not {brief(value)}")
    return value


def damaged(what: str) -> FootfallError:
    """The error for a saved simulation that cannot be right."""
    return FootfallError(f"the saved simulation is damaged: {what}")


def require(holds: Any, what: str) -> None:
    """Refuse a saved simulation unless a test, or each of an array of them, holds."""
    if holds is not True and not np.asarray(holds).all():  # a load makes thousands of tests
        raise damaged(what)


def brief(value: object, width: int = 60) -> str:
    """A repr that fits in a one-line message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= width else text[: width - 3] + "..."


def any_float(value: Any, name: str) -> float:
    """Return `value` as a float, or raise. Infinity is a fair way to say "never"; NaN is not."""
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
    """`count` values from one or from `count`, or else raise."""
    if values.ndim and len(values) != count:
        raise FootfallError(f"{name} must be one number or {count} of them, not {len(values)}")
    return np.broadcast_to(values, count)
