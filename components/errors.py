"""The one error type for bad input, and the checks on numbers that raise it."""

import math
from numbers import Integral
from typing import Any

import numpy as np

_TEXT = str, bytes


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
    if not np.all(holds):
        raise damaged(what)


def brief(value: object, width: int = 60) -> str:
    """A repr that fits in a one-line message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= width else text[: width - 3] + "..."
