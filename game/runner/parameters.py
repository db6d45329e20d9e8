"""A scenario's typed parameters: read from its signature, and checked against it."""

import ast
import inspect
import math
import types
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from inspect import Parameter
from typing import Any, Literal

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.systems.arguments import unknown

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}
_KIND_NAMES = {int: "a whole number", float: "a finite number", bool: "true or false", str: "text"}


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """A scenario's parameters after the simulation. An untyped one gets its default's type."""
    try:
        hints = typing.get_type_hints(function)
    except NameError:
        hints = {}
    if not (declared := list(inspect.signature(function).parameters.values())):
        raise FootfallError(
            f"scenario {function.__name__} must take the simulation as its first argument"
        )
    found = {}
    for each in declared[1:]:
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            is_untyped = each.default is None or each.default is each.empty
            kind = hints.get(each.name, Any if is_untyped else type(each.default))
            found[each.name] = each.replace(annotation=kind)
    return found


def resolve_parameters(declared: dict[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for every parameter: the one given, as its type, or else its default."""
    for name in given:
        if name not in declared:
            raise unknown("parameter", name, declared)
    values = {}
    for name, each in declared.items():
        if name not in given and each.default is each.empty:
            raise FootfallError(f"parameter {name} has no default; set it, as in --set {name}=...")
        values[name] = _read(name, given[name], each.annotation) if name in given else each.default
    return values


def _read(name: str, value: Any, hint: Any) -> Any:
    """`value` as a parameter's type. Text is parsed, as it comes from a command line."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    kinds = typing.get_args(hint) if is_union else (hint,)
    value = value.item() if isinstance(value, np.generic) else value
    for kind in sorted(kinds, key=lambda kind: kind is not type(None)):
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            return _convert(value, kind)
    expected = " or ".join(map(_describe, kinds))
    raise FootfallError(f"parameter {name} must be {expected}, not {brief(value)}")


def _choices(kind: Any) -> dict[str, Any] | None:
    """The values of a type that has only a few, by their text."""
    if typing.get_origin(kind) is Literal:
        return {str(choice): choice for choice in typing.get_args(kind)}
    if isinstance(kind, type) and issubclass(kind, Enum):
        return {str(choice.value): choice for choice in kind}
    return {"None": None, "none": None} if kind is type(None) else None


def _convert(value: Any, kind: Any) -> Any:
    """`value` as one type that is no union. It raises a built-in exception if it does not fit."""
    if (choices := _choices(kind)) is not None:
        return choices[str(value.value if isinstance(value, Enum) else value)]
    if kind is bool:
        return _BOOLEANS[str(value).strip().lower()]
    if kind in (int, float):
        return _number(value, kind)
    if kind is str and not isinstance(value, str):
        raise TypeError
    if kind is not str and isinstance(value, str):
        value = _parse_other(value, kind)
    if (typing.get_origin(kind) or kind) in (list, tuple) and not isinstance(value, list | tuple):
        raise TypeError
    return value


def _number(value: Any, kind: type) -> Any:
    real = float(value)
    if isinstance(value, bool) or not (real.is_integer() if kind is int else math.isfinite(real)):
        raise ValueError
    return real if kind is float else int(value) if str(value).isdigit() else int(real)


def _parse_other(text: str, kind: Any) -> Any:
    if typing.get_origin(kind) is None and kind not in (Any, tuple, list, dict):
        return kind(text)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        if kind is Any:
            return text
        raise ValueError from None


def _describe(kind: Any) -> str:
    if kind is type(None):
        return "none"
    if (choices := _choices(kind)) is not None:
        return "one of " + ", ".join(choices)
    return _KIND_NAMES.get(kind, f"a {getattr(kind, '__name__', kind)}")
