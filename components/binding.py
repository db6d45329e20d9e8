"""Binds array components to rows, and reads their insides, for the engine.

These are functions, since a method's name could clash with a user's field.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from footfall.components.attributes import cached_by_class
from footfall.components.columns import Columns, Field
from footfall.components.errors import one_each
from footfall.components.tables import Rows, Table

C = TypeVar("C", bound=Columns)


class ComponentKey(NamedTuple):
    """Where a component goes."""

    kind: type[Columns] | None  # in whose tables, if it is an array component
    role: type  # an entity has one component for each role
    marks: tuple[type, ...]  # the classes that queries find it by
    tables: tuple[Table, ...] = ()


@cached_by_class
def component_key(key: type, actual: type) -> ComponentKey:
    """Where a component of the class `actual` goes, when esper files it under `key`."""
    if not issubclass(actual, Columns):
        return ComponentKey(None, key, (key,))
    kind = key if issubclass(key, Columns) else actual
    marks = tuple(dict.fromkeys([key, kind, role_of(kind)]))
    return ComponentKey(kind, role_of(kind), marks, tuple(kind._tables))


@cached_by_class
def role_of(kind: type) -> type:
    """The built-in that a class stands in for; otherwise the class itself."""
    return (kind._role if issubclass(kind, Columns) else None) or kind


def fields_of(kind: type) -> dict[str, Field[Any]]:
    return kind._fields if issubclass(kind, Columns) else {}


def values_of(component: Columns) -> dict[str, Any]:
    """A new dict of its fields' values, and of whatever else it was constructed from."""
    return component._values()


def options_of(component: Columns) -> dict[str, Any]:
    """What it holds besides its fields and outside the tables, such as `Vision.only`."""
    return component._options()


def new_detached(kind: type[C], values: dict[str, Any], **options: Any) -> C:
    """A component with these checked values, or else defaults. No `__init__` is called."""
    component = kind._detached(kind._defaults | values)
    component._set_options(**options)
    return component


def new_attached(kind: type[C], home: Rows, row: int) -> C:
    """A component that shows whatever values a row holds."""
    component = object.__new__(kind)
    component._home, component._row, component._kind = home, row, kind
    component._own = kind._defaults  # never written while it is attached, so it can be shared
    return component


def unbound_copy(component: C) -> C:
    """A copy without the values that are in the tables, to `bind` to a row that has them."""
    return component._detached(component._own.copy())


def copies_of_fields(component: C, count: int) -> list[C]:
    """A copy for each of `count` entities. An array in a field gives each its own value."""
    values = component._values()
    copies = [component._detached(values.copy()) for _ in range(count)]
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            for copy, item in zip(copies, one_each(value, count, name).tolist(), strict=True):
                copy._own[name] = item
    return copies


def is_attached(component: Columns) -> bool:
    return component._home is not None


def has_several_values(component: object) -> bool:
    """Whether it is an array component with a value for each of many entities."""
    return isinstance(component, Columns) and np.ndarray in map(type, component._own.values())


def attach(component: Columns, home: Rows, row: int, kind: type[Columns]) -> None:
    """Move its values into a row of the tables of `kind`."""
    component._attach(home, row, kind)


def bind(component: Columns, home: Rows, row: int, kind: type[Columns]) -> None:
    """Have it show a row that holds its values already."""
    component._home, component._row, component._kind = home, row, kind


def detach(component: object) -> None:
    """Have an array component take its values back, so that it never shows a reused row."""
    if isinstance(component, Columns):
        component._detach()
