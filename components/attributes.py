"""Reads and writes all of an object's own attributes, in its `__dict__` and in its slots."""

import inspect
from collections.abc import Mapping
from functools import lru_cache
from typing import Any


def attributes_of(thing: object) -> dict[str, Any]:
    """A new dict of those that are set."""
    kind: type = type(thing)
    attributes: dict[str, Any] = getattr(thing, "__dict__", {}).copy()
    for name in slots_of(kind):
        if hasattr(thing, name):
            attributes[name] = getattr(thing, name)
    return attributes


def replace_attributes(thing: object, attributes: Mapping[str, Any]) -> None:
    """Leave it with exactly these, even if it is frozen."""
    kind: type = type(thing)
    rest = dict(attributes)
    for name in slots_of(kind):
        if name in rest:
            object.__setattr__(thing, name, rest.pop(name))
        elif hasattr(thing, name):
            object.__delattr__(thing, name)
    if hasattr(thing, "__dict__"):
        vars(thing).clear()
        vars(thing).update(rest)


@lru_cache(1024)
def slots_of(kind: type) -> tuple[str, ...]:
    """Without those of `Columns`, which only say where its row is."""
    bases = [base for base in kind.__mro__ if base.__module__ != f"{__package__}.columns"]
    members = (each for base in bases for each in vars(base).values())
    return tuple(each.__name__ for each in members if inspect.ismemberdescriptor(each))
