"""The one store, which holds all that decides the future. Whatever is outside it is a cache."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn, TypeVar
from weakref import WeakMethod

import numpy as np

from footfall.components.atomic import SIMULATIONS
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import came_from_user_code
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows, RowsImage


@dataclass
class Resource:
    """State that belongs to no entity: a dataclass of numbers, arrays, and collections of them.

    A tuple or a frozen dataclass in it is a value: replace it, and never change what it holds.
    """

    def in_use(self, agents: Rows) -> object:
        """The part that counts. An array's spare room does not."""
        return vars(self)

    def image(self) -> dict[str, Any]:
        """A copy of its fields that later changes leave alone."""
        return {name: _copied(value) for name, value in vars(self).items()}

    def reinstate(self, image: dict[str, Any]) -> None:
        for name, value in image.items():
            setattr(self, name, _copied(value, getattr(self, name)))


class Image(NamedTuple):
    agents: RowsImage
    others: RowsImage
    states: dict[str, dict[str, Any]]


S = TypeVar("S", bound=Resource)


class Store:
    """Agents have rows of their own, so that the kernels never step over other entities."""

    def __init__(self) -> None:
        self.agents, self.others = Rows(), Rows()
        self.states: dict[str, Resource] = {}
        self.agents.store = self.others.store = self
        self.agents.before_change = self.others.before_change = self.before_change
        self.agents.before_command = self.others.before_command = self.before_command
        self.locks = 0  # copies of this simulation that are in the middle of a tick
        self.restores = 0
        self.damage = ""  # what left it half written, if anything has
        self.commands = 0  # so far, whether or not they changed anything
        self.deferred: list[WeakMethod[Callable[[], None]]] = []

    def defer(self, read: Callable[[], None]) -> None:
        """Put off copying from the tables until they may change, by when it is seldom wanted."""
        self.deferred.append(WeakMethod(read))

    def before_change(self) -> None:
        while self.deferred:
            if read := self.deferred.pop()():
                read()

    def before_command(self) -> None:
        self.commands += 1
        if self.locks:
            self.refuse_a_copy()
        SIMULATIONS.note_command(self)

    def note_failure(self, error: BaseException) -> None:
        """For an exception from a built-in phase. An unforeseen one may have left it half done."""
        if not (isinstance(error, FootfallError) or came_from_user_code(error)):
            self.damage = f"{brief(error)} was raised in the middle of a tick"

    def check_is_whole(self) -> None:
        """Raise if it was left half written, when no kernel may read it."""
        if self.damage:
            raise FootfallError(
                f"this simulation is damaged, since {self.damage}; "
                "restore a snapshot of it, or load a save"
            )

    def refuse_a_copy(self) -> NoReturn:
        raise FootfallError(
            "a system or script of a copy has commanded the original simulation; a function is "
            "shared between the two, so it has to work through its arguments"
        )

    def register(self, name: str, state: S) -> S:
        self.states[name] = state
        return state

    def home_of(self, entity: int) -> Rows:
        return self.agents if entity in self.agents.row_of else self.others

    def image(self) -> Image:
        states = {name: state.image() for name, state in self.states.items()}
        return Image(self.agents.image(), self.others.image(), states)

    def reinstate(self, image: Image) -> None:
        self.before_change()
        self.restores += 1
        self.agents.reinstate(image.agents)
        self.others.reinstate(image.others)
        for name, state in self.states.items():
            state.reinstate(image.states[name])

    def digest(self, *more: object) -> bytes:
        """A hash of everything here, and of `more`."""
        states = {name: state.in_use(self.agents) for name, state in self.states.items()}
        digest = hashlib.sha256()

        def stand_in(value: object) -> object:
            if isinstance(value, np.ndarray | bytes):
                digest.update(value if isinstance(value, bytes) else _unpadded(value))
                return len(value)
            # A class goes by its own name, since that of a script's module depends on its path.
            return value.__name__ if isinstance(value, type) else repr(value)

        everything = _contents(self.agents), _contents(self.others), states, more
        digest.update(json.dumps(everything, default=stand_in).encode())
        return digest.digest()


def _copied(value: Any, spare: object = None) -> Any:
    """`spare` is an array that may be written over, which is quicker than fresh memory."""
    kind = type(value)
    if kind is np.ndarray:
        is_fit = isinstance(spare, np.ndarray) and (spare.shape, spare.dtype) == (
            value.shape,
            value.dtype,
        )
        twin: Any = spare if is_fit else np.empty(value.shape, value.dtype)
        twin.view(f"V{value.itemsize}")[...] = value.view(f"V{value.itemsize}")
        return twin
    if kind is list:
        return value.copy() if _holds_values(value) else [_copied(item) for item in value]
    if kind is dict:
        return (
            value.copy()
            if _holds_values(value.values())
            else {key: _copied(item) for key, item in value.items()}
        )
    if is_dataclass(kind) and not kind.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        twin = copy.copy(value)
        vars(twin).update({name: _copied(item) for name, item in vars(value).items()})
        return twin
    return value


def _holds_values(items: Iterable[object]) -> bool:
    """Going by the first, since a collection's items are all of one sort."""
    return isinstance(next(iter(items), 0), int | float | str | tuple)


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
