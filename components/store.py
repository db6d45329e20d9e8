"""The one store, which holds all that decides the future. Whatever is outside it is a cache."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeVar
from weakref import WeakMethod

import numpy as np

from footfall.components.atomic import SIMULATIONS
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import came_from_user_code
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows, RowsImage


@dataclass
class Resource:
    """Built-in state that belongs to no entity: numbers, arrays, and collections of them.

    It is copied, hashed and written to files by its annotations. A tuple or a frozen dataclass in
    it is a value: replace it, and never change what it holds.
    """

    key: ClassVar[str]  # its name in files; empty if files leave it out
    is_hashed: ClassVar[bool]

    def __init_subclass__(cls, key: str = "", is_hashed: bool = True) -> None:
        cls.key, cls.is_hashed = key, is_hashed

    def in_use(self, agents: Rows) -> object:
        """The part that is hashed. An array's spare room is not."""
        return vars(self)

    def check_loaded_store(self, store: "Store") -> None:
        """Refuse a loaded file in which it is at odds with the rest, in ways that `Bounds` miss."""

    def image(self) -> dict[str, Any]:
        """A copy of its fields that later changes leave alone."""
        return {name: _copied(value) for name, value in vars(self).items()}

    def reinstate(self, image: dict[str, Any]) -> None:
        """Take on a copy of an image's values."""
        fields = vars(self)
        for name, value in image.items():
            if value is not fields[name]:
                fields[name] = _copied(value, fields[name])


class StoreImage(NamedTuple):
    """A copy of everything in a store."""

    agents: RowsImage
    others: RowsImage
    resources: dict[type[Resource], dict[str, Any]]


R = TypeVar("R", bound=Resource)


class Store:
    """All of a world's tables and resources. Agents have rows apart, so kernels skip nothing."""

    def __init__(self) -> None:
        self.agents, self.others = Rows(self), Rows(self)
        self.resources: dict[type[Resource], Any] = {}
        self.locks = 0  # copies of this simulation that are in the middle of a tick
        self.restores = 0
        self.damage = ""  # what left it half written, if anything has
        self.commands = 0  # so far, whether or not they changed anything
        # Copies from the tables, put off until those may change, by when they are seldom wanted.
        self.deferred: list[WeakMethod[Callable[[], None]]] = []

    def before_change(self) -> None:
        """Make the reads that were put off."""
        while self.deferred:
            if read := self.deferred.pop()():
                read()

    def before_command(self) -> None:
        """Count a command, or refuse one that comes from the tick of a copy."""
        self.commands += 1
        if self.locks:
            self.refuse_a_copy()
        SIMULATIONS.note_command(self)

    def note_failure(self, error: BaseException) -> None:
        """Mark the store as damaged, if a built-in system has raised something unforeseen."""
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

    def add_resource(self, resource: R) -> R:
        self.resources[type(resource)] = resource
        return resource

    def resource(self, kind: type[R]) -> R:
        return self.resources[kind]  # type: ignore[no-any-return]

    def rows_of(self, entity: int) -> Rows:
        """The set of rows that an entity is in."""
        return self.agents if entity in self.agents.row_of else self.others

    def image(self) -> StoreImage:
        """A copy of everything here."""
        resources = {kind: each.image() for kind, each in self.resources.items()}
        return StoreImage(self.agents.image(), self.others.image(), resources)

    def reinstate(self, image: StoreImage) -> None:
        """Take on a copy of an image's values."""
        self.before_change()
        self.restores += 1
        self.agents.reinstate(image.agents)
        self.others.reinstate(image.others)
        for kind, resource in self.resources.items():
            resource.reinstate(image.resources[kind])

    def digest(self, *more: object) -> bytes:
        """A hash of everything here, and of `more`."""
        hashed = [each for each in self.resources.values() if each.is_hashed]
        states = {each.key: each.in_use(self.agents) for each in hashed}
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


def _copied(value: Any, spare: Any = None) -> Any:
    """A copy of a resource's field. `spare` may be written over, which saves fresh memory."""
    if (kind := type(value)) is np.ndarray and value.size:
        fits = type(spare) is kind and (spare.shape, spare.dtype) == (value.shape, value.dtype)
        twin = spare if fits else np.empty(value.shape, value.dtype)
        twin.view(f"V{value.itemsize}")[...] = value.view(f"V{value.itemsize}")
        return twin
    if kind in (list, dict) and not value:
        return kind()
    if kind is list:
        return value.copy() if _holds_values(value) else [_copied(item) for item in value]
    if kind is dict:
        is_flat = _holds_values(value.values())
        return value.copy() if is_flat else {key: _copied(item) for key, item in value.items()}
    if is_dataclass(kind) and not kind.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        twin = copy.copy(value)
        vars(twin).update({name: _copied(item) for name, item in vars(value).items()})
        return twin
    return value


def _holds_values(items: Iterable[object]) -> bool:
    """Whether items need no copying. The first tells, since a collection's items are all alike."""
    return isinstance(next(iter(items), 0), int | float | str | tuple)


def _contents(rows: Rows) -> list[object]:
    """The tables' bytes, for the hash. A blank table counts as absent: a query may have made it."""
    taken = np.flatnonzero(rows[ENTITIES])
    contents: list[object] = [taken]
    for declared, array in sorted(rows.tables(), key=lambda pair: pair[0].name):
        held = _unpadded(array.take(taken)) if declared.is_state else b""
        if held and held != declared.blank.tobytes() * len(taken):
            contents += declared.name, held
    return contents


def _unpadded(array: Array) -> bytes:
    """An array's bytes, with zeros in the gaps between fields, which may hold anything."""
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
