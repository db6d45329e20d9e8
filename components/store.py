"""The one store, which holds all that decides the future. Whatever is outside it is a cache."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar
from weakref import WeakMethod

import numpy as np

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
        self.agents.before_change = self.others.before_change = self.before_change
        self._deferred: list[WeakMethod[Callable[[], None]]] = []

    def defer(self, read: Callable[[], None]) -> None:
        """Put off copying from the tables until they may change, by when it is seldom wanted."""
        self._deferred.append(WeakMethod(read))

    def before_change(self) -> None:
        while self._deferred:
            if read := self._deferred.pop()():
                read()

    def register(self, name: str, state: S) -> S:
        self.states[name] = state
        return state

    def home_of(self, entity: int) -> Rows:
        return self.agents if entity in self.agents.row_of else self.others

    def digest(self, *more: object) -> bytes:
        """A hash of everything here, and of `more`."""
        states = {name: state.in_use(self.agents) for name, state in self.states.items()}
        digest = hashlib.sha256()

        def stand_in(value: object) -> object:
            if isinstance(value, np.ndarray | bytes):
                digest.update(value if isinstance(value, bytes) else _unpadded(value))
                return len(value)
            # A class goes by its own name, since that of a script's module depends on its path.
            return value.__qualname__ if isinstance(value, type) else repr(value)

        everything = _contents(self.agents), _contents(self.others), states, more
        digest.update(json.dumps(everything, default=stand_in).encode())
        return digest.digest()


def _contents(rows: Rows) -> list[object]:
    """A blank table counts as absent, since a query may have made it."""
    taken = np.flatnonzero(rows[ENTITIES])
    contents: list[object] = [taken]
    for declared, array in sorted(rows.tables(), key=lambda pair: pair[0].name):
        held = _unpadded(array.take(taken)) if declared.is_state else b""
        if held and held != declared.blank.tobytes() * len(taken):
            contents += declared.name, held
    return contents


def _unpadded(array: Array) -> bytes:
    """With zeros in the gaps between fields, which may hold anything."""
    if not array.dtype.names:
        return array.tobytes()
    mask = _field_bytes(array.dtype)
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8).reshape(-1, len(mask))
    return bytes((raw & mask).tobytes())


@lru_cache(1024)
def _field_bytes(kind: np.dtype[np.void]) -> Array:
    mask = np.zeros(kind.itemsize, np.uint8)
    for field, offset, *_ in (kind.fields or {}).values():
        mask[offset : offset + field.itemsize] = 0xFF
    return mask
