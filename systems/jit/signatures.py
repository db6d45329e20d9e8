"""Reads an entry's argument types from its annotations, so that it can be compiled uncalled."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types

from footfall.components.tables import Table
from footfall.systems.jit.references import as_passed

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64, complex: types.complex128}


def forms_of(function: Callable[..., Any]) -> tuple[type, ...]:
    """The classes that its first argument may have, if that is a union; otherwise none."""
    first = next(iter(function.__annotations__.values()))
    return get_args(first) if isinstance(first, UnionType) else ()


def signature_of(function: Callable[..., Any], form: type | None) -> tuple[Any, ...]:
    hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
    return tuple(as_passed(_type_of(hint)) for hint in (form or hints[0], *hints[1:]))


def check_arguments(name: str, signature: tuple[Any, ...], arguments: tuple[Any, ...]) -> None:
    """Compiled code tells arrays apart only by the size of an item."""
    for passed, value in zip(signature, arguments, strict=True):
        kind = getattr(passed, "target", passed)
        if isinstance(kind, types.BaseNamedTuple) and isinstance(value, kind.instance_class):
            check_arguments(name, tuple(kind), value)
        elif isinstance(kind, types.Array | types.BaseNamedTuple) and not _holds(value, kind):
            raise TypeError(f"{name} takes {kind}, not {numba.typeof(value)}")


def _holds(value: Any, kind: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and isinstance(kind, types.Array)
    return is_array and (_item_type(value.dtype), value.ndim) == (kind.dtype, kind.ndim)


_item_type = cache(numba.from_dtype)


def _type_of(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is Annotated:
        _, item, *dimensions = get_args(hint)
        kind = item.blank.dtype if isinstance(item, Table) else np.dtype(item)
        return types.Array(numba.from_dtype(kind), dimensions[0] if dimensions else 1, "C")
    if not hasattr(hint, "_fields"):
        raise TypeError(f"a kernel cannot take {hint}; an array has to say what it holds")
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_type_of(field) for field in fields], hint)
