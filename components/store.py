"""The one store, which holds all that decides the future. Whatever is outside it is a cache."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import TypeVar

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows


@dataclass
class State:
    """State that belongs to no entity: a dataclass of numbers, arrays, and collections of them."""

    def in_use(self, agents: Rows) -> object:
        """The part that counts. An array's spare room does not."""
        return vars(self)


S = TypeVar("S", bound=State)


class Store:
    """Agents have rows of their own, so that the kernels never step over other entities."""

    def __init__(self) -> None:
        self.agents, self.others = Rows(), Rows()
        self.states: dict[str, State] = {}

    def register(self, name: str, state: S) -> S:
        self.states[name] = state
        return state

    def home_of(self, entity: int) -> Rows:
        return self.agents if entity in self.agents.row_of else self.others

    def digest(self, *more: object) -> bytes:
        """A hash of everything here, and of `more`."""
        states = {name: state.in_use(self.agents) for name, state in self.states.items()}
        digest = hashlib.sha256()
        for part in _as_bytes([_contents(self.agents), _contents(self.others), states, more]):
            digest.update(part)
        return digest.digest()


def _contents(rows: Rows) -> list[object]:
    """A blank table counts as absent, since a query may have made it."""
    taken = np.flatnonzero(rows[ENTITIES])
    held = [(declared, array.take(taken)) for declared, array in rows.tables() if declared.is_state]
    held.sort(key=lambda pair: pair[0].name)
    return [taken, *((each.name, array) for each, array in held if (array != each.blank).any())]


def _as_bytes(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield from _array_as_bytes(value)
    elif isinstance(value, dict | list | tuple):
        yield b"[%d" % len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _as_bytes(item)
    elif isinstance(value, BaseGeometry):
        yield value.wkb
    elif is_dataclass(value) and not isinstance(value, type):
        yield from _as_bytes(vars(value))
    else:
        # A class goes by its own name, since that of a script's module depends on its path.
        yield repr(value.__qualname__ if isinstance(value, type) else value).encode() + b","


def _array_as_bytes(array: Array) -> Iterator[bytes]:
    """A field at a time, since the padding between fields holds anything."""
    yield b"(%d" % array.size
    for name in array.dtype.names or ():
        yield array[name].tobytes()
    if not array.dtype.names:
        yield array.tobytes()
