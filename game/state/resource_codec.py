"""Writes and reads the store's `Resource` objects, going by their type annotations.

So new state is saved with no new code. An array's annotation gives its type, as in
`Annotated[Array, WAYPOINT]`, and then its number of dimensions if that is not one.
"""

import dataclasses
from collections.abc import Iterable
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.systems.arguments import read_area
from footfall.game.levels.formats.native import exact_wkt, parse_wkt
from footfall.game.state.classes import Classes
from footfall.game.state.container import ArrayBuffer, require

T = TypeVar("T")
_LARGEST_INT, _LARGEST_POINT = 1 << 62, 1e15
_MAY_BE_INFINITE = {"least_remaining", "slack", "cost_limit", "costs"}


class Catalogue(Generic[T]):
    """Walls or patches of terrain, each known by its place. The level's own come first."""

    def __init__(self, parts: Iterable[T]) -> None:
        self.parts = list(parts)
        self._numbers = {id(part): number for number, part in enumerate(self.parts)}

    def number_of(self, part: T) -> int:
        if id(part) not in self._numbers:
            self._numbers[id(part)] = len(self.parts)
            self.parts.append(part)
        return self._numbers[id(part)]

    def part(self, number: int) -> T:
        require(0 <= number < len(self.parts), "a wall or a patch is missing")
        return self.parts[number]


class StateCodec:
    def __init__(
        self,
        buffer: ArrayBuffer,
        classes: Classes,
        walls: Iterable[Wall],
        terrain: Iterable[Terrain],
    ) -> None:
        self._buffer, self._classes = buffer, classes
        self.walls, self.terrain = Catalogue(walls), Catalogue(terrain)

    def encode_fields(self, kind: type, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(values[name], hint) for name, hint in _hints(kind).items()}

    def decode_fields(self, kind: type, data: dict[str, Any]) -> Any:
        """A field that the file lacks keeps its default."""
        hints = _hints(kind)
        require(data.keys() <= hints.keys(), f"{kind.__name__} has fields that are unknown")
        return kind(**{name: self.decode(item, hints[name], name) for name, item in data.items()})

    def encode(self, value: Any, hint: Any) -> Any:
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return self._buffer.put(value)
        if origin in (Union, UnionType):
            option = next(each for each in parts if isinstance(value, _class_of(each)))
            return [_class_of(option).__name__, self.encode(value, option)]
        if origin is dict:
            return [[self.encode(k, parts[0]), self.encode(v, parts[1])] for k, v in value.items()]
        if origin in (list, tuple):
            return list(map(self.encode, value, _item_hints(hint, len(value))))
        return self._encode_one(value, hint)

    def decode(self, data: Any, hint: Any, name: str) -> Any:
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Annotated:
            array = self._buffer.get_like(data, np.zeros(1, parts[1]), name)
            require(array.ndim == (*parts, 1)[2], f"{name} has the wrong shape")
            return check_numbers(array, name)
        if origin in (Union, UnionType):
            return self.decode(
                data[1], {_class_of(each).__name__: each for each in parts}[data[0]], name
            )
        if origin is dict:
            return {self.decode(k, parts[0], name): self.decode(v, parts[1], name) for k, v in data}
        if origin in (list, tuple):
            pairs = zip(data, _item_hints(hint, len(data)), strict=True)
            return origin(self.decode(item, each, name) for item, each in pairs)
        return self._decode_one(data, hint, name)

    def _encode_one(self, value: Any, hint: Any) -> Any:
        if hint is Wall:
            return self.walls.number_of(value)
        if hint is Terrain:
            return self.terrain.number_of(value)
        if hint is BaseGeometry:
            return exact_wkt(value)
        if hint is type:
            return self._classes.name_of(value)
        if hint is complex:
            return [value.real, value.imag]
        if issubclass(hint, Enum):
            return value.name
        if _hints(hint):
            return self.encode_fields(hint, {name: getattr(value, name) for name in _hints(hint)})
        return None if hint is NoneType else hint(value)

    def _decode_one(self, data: Any, hint: Any, name: str) -> Any:
        if hint is Wall:
            return self.walls.part(data)
        if hint is Terrain:
            return self.terrain.part(data)
        if hint is BaseGeometry:
            return read_area(parse_wkt(data), "a shape")
        if hint is type:
            return self._classes.named(data)
        if hint is complex:
            return complex(check_numbers(np.array(complex(*data)), name))
        if issubclass(hint, Enum):
            return hint[data]
        if _hints(hint):
            return self.decode_fields(hint, data)
        require(type(data) is hint, f"{name} has the wrong type")
        require(hint is not int or abs(data) <= _LARGEST_INT, f"{name} is too large")
        return float(check_numbers(np.array(data), name)) if hint is float else data


def check_numbers(array: Array, name: str) -> Array:
    """No number may be so wild that arithmetic on it goes wrong."""
    for field in array.dtype.names or ():
        check_numbers(array[field], field)
    if array.dtype.kind == "c":
        for part in (array.real, array.imag):
            require(np.abs(part) <= _LARGEST_POINT, f"{name} is out of range")
    elif array.dtype.kind == "f":
        is_sound = ~np.isnan(array) if name in _MAY_BE_INFINITE else np.isfinite(array)
        require(is_sound, f"{name} is not a number")
    return array


@cache
def _hints(kind: type) -> dict[str, Any]:
    """The fields of a dataclass or a named tuple. Other classes have none."""
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind, include_extras=True) if is_record else {}


def _class_of(hint: Any) -> Any:
    return np.ndarray if get_origin(hint) is Annotated else get_origin(hint) or hint


def _item_hints(hint: Any, count: int) -> tuple[Any, ...]:
    parts = get_args(hint)
    return parts[:1] * count if get_origin(hint) is list or parts[-1] is ... else parts
