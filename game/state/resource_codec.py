"""Writes and reads the store's resources, going by their type annotations.

So new state is saved with no new code. An array's annotation gives its type, as in
`Annotated[Array, WAYPOINT]`, and then its number of dimensions if that is not one. What is
read is checked against the `Bounds` that it declares.
"""

import dataclasses
from collections.abc import Iterable
from enum import Enum
from functools import cache, partial, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall import components
from footfall.components.errors import FootfallError, brief, require
from footfall.components.level_parts import Area, LevelDoor, Marker, Terrain, Wall
from footfall.components.records import Array, Bounds
from footfall.components.store import Store
from footfall.game.levels.base import read_marker
from footfall.game.state.container import ArrayBuffer
from footfall.systems.arguments import exact_wkt, parse_wkt, read_area
from footfall.systems.spatial.door_set import DoorSet
from footfall.systems.spatial.islands import Island, Islands
from footfall.systems.spatial.wall_plan import CarvedWall

_BUILT_IN: dict[str, Any] = {}
_LARGEST_INT, _LARGEST_POINT = 1 << 62, 1e15
_NO_BOUNDS = Bounds()
_AS_SAVED: dict[Any, Any] = {Area: BaseGeometry}


def add_built_in(*kinds: type) -> None:
    """Let files name these classes without a program's offering them."""
    _BUILT_IN.update({f"footfall.{kind.__name__}": kind for kind in kinds})


add_built_in(*(getattr(components, name) for name in components.__all__))


class Classes:
    """The classes of one file, by name. `where` says where a missing one was looked for."""

    def __init__(self, offered: dict[str, type] | None = None, where: str = "components=[...]"):
        self._where, self._by_name = where, (offered or {}) | _BUILT_IN
        self._names = {kind: name for name, kind in self._by_name.items()}
        self.may_share_names = False  # as those that only scripts hold may

    def is_built_in(self, kind: type) -> bool:
        return self._names.get(kind) in _BUILT_IN

    def name_of(self, thing: Any) -> str:
        """What a file calls it: its own name alone, so that it may move to another module."""
        if thing not in self._names:
            name = thing.__name__
            if name in self._by_name and self.may_share_names:
                name = f"{thing.__module__}.{thing.__qualname__}"
            if self._by_name.setdefault(name, thing) is not thing:
                raise FootfallError(
                    f"two different components are named {thing.__name__}, "
                    "and a file knows them by name alone"
                )
            self._names[thing] = name
        return self._names[thing]

    def offered(self) -> dict[str, type]:
        """Those that a program has to offer, by name."""
        return {
            name: self._by_name[name] for name in sorted(self._by_name.keys() - _BUILT_IN.keys())
        }

    def require(self, names: Iterable[str]) -> None:
        """Raise unless each of these names has been offered."""
        if missing := [brief(name) for name in names if name not in self._by_name]:
            raise FootfallError(f"it needs {', '.join(missing)} in {self._where}")

    def named(self, name: str) -> Any:
        self.require([name])
        return self._by_name[name]


class PartNumbers:
    """Walls or patches of terrain, each known by its place. The level's own come first."""

    def __init__(self, parts: Iterable[Any]) -> None:
        self.parts = list(parts)
        self._numbers = {id(part): number for number, part in enumerate(self.parts)}

    def number_of(self, part: Wall | Terrain) -> int:
        if id(part) not in self._numbers:
            self._numbers[id(part)] = len(self.parts)
            self.parts.append(part)
        return self._numbers[id(part)]

    def part(self, number: int) -> Any:
        require(0 <= number < len(self.parts), "a wall or a patch is missing")
        return self.parts[number]


class ResourceCodec:
    """Turns annotated values into JSON data, with their arrays in `buffer`, and back."""

    def __init__(
        self, buffer: ArrayBuffer, classes: Classes, walls: Iterable[Any], terrain: Iterable[Any]
    ) -> None:
        self.buffer, self.classes = buffer, classes
        self.walls, self.terrain = PartNumbers(walls), PartNumbers(terrain)
        # Parts of the ground that several plans hold are written once, and go by their numbers.
        self.shared_data: list[Any] = []
        self._shared, self._decoded = PartNumbers(()), dict[tuple[type, int], Any]()
        self._indexes: list[tuple[Array, str, str]] = []  # values, their name, what they index
        # How to write, and how to read, the kinds that go by a number or a text.
        self._converters: dict[Any, tuple[Any, Any]] = {
            Wall: (self.walls.number_of, self.walls.part),
            Terrain: (self.terrain.number_of, self.terrain.part),
            BaseGeometry: (exact_wkt, lambda text: read_area(parse_wkt(text), "a shape")),
            Marker: (_encode_marker, lambda it: read_marker(it[0], parse_wkt(it[1]))),
            type: (classes.name_of, classes.named),
        }
        for kind in (CarvedWall, DoorSet, Island, Islands, LevelDoor):
            self._converters[kind] = self._encode_shared, partial(self._decode_shared, kind)

    def check_numbers(self, array: Array, name: str, kind: np.dtype[Any] | Bounds) -> Array:
        """Refuse numbers outside their declared bounds, or so wild that arithmetic goes wrong."""
        if not isinstance(kind, Bounds):
            for field in kind.names or ():
                self.check_numbers(array[field], field, kind[field])
            kind = Bounds(*dict(kind.metadata or {}).get("bounds", ()))
        if array.dtype.kind == "c":
            for part in (array.real, array.imag):
                require(np.abs(part) <= _LARGEST_POINT, f"{name} is out of range")
        elif array.dtype.kind in "fiu":
            is_number = ~np.isnan(array) if kind.may_be_infinite else np.isfinite(array)
            require(is_number, f"{name} is not a number")
            require((array >= kind.least) & (array <= kind.most), f"{name} is out of range")
            self._indexes += [(array, name, kind.indexes)] * bool(kind.indexes)
        return array

    def check_indexes(self, store: Store) -> None:
        """Refuse an index past the end of its array, once the whole store has been read."""
        by_key: dict[str, Any] = {each.key: each for each in store.resources.values()}
        by_key["agents"], by_key["others"] = range(store.agents.size), range(store.others.size)
        for array, name, path in self._indexes:
            key, *names = path.split(".")
            require(array < len(reduce(getattr, names, by_key[key])), f"{name} is out of range")

    def encode_fields(self, kind: type, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(values[name], hint) for name, hint in _hints(kind).items()}

    def decode_fields(self, kind: type, data: dict[str, Any]) -> Any:
        """A dataclass or a named tuple. A field that the file lacks keeps its default."""
        hints = _hints(kind)
        require(data.keys() <= hints.keys(), f"{kind.__name__} has fields that are unknown")
        return kind(**{name: self.decode(item, hints[name], name) for name, item in data.items()})

    def encode(self, value: Any, hint: Any) -> Any:
        origin, parts = get_origin(hint := _AS_SAVED.get(hint, hint)), get_args(hint)
        if origin is Annotated:
            is_array = isinstance(value, np.ndarray)
            return self.buffer.put(value) if is_array else self.encode(value, parts[0])
        if origin in (Union, UnionType):
            option = next(each for each in parts if isinstance(value, _class_of(each)))
            return [_class_of(option).__name__, self.encode(value, option)]
        if origin is dict:
            return [[self.encode(k, parts[0]), self.encode(v, parts[1])] for k, v in value.items()]
        if origin in (list, tuple):
            return list(map(self.encode, value, _item_hints(hint, len(value))))
        return self._encode_one(value, hint)

    def decode(self, data: Any, hint: Any, name: str) -> Any:
        origin, parts = get_origin(hint := _AS_SAVED.get(hint, hint)), get_args(hint)
        if origin is Annotated and isinstance(parts[1], Bounds):
            return self._decode_one(data, parts[0], name, parts[1])
        if origin is Annotated:
            array = self.buffer.get_like(data, blank := np.zeros(1, parts[1]), name)
            require(array.ndim == (*parts, 1)[2], f"{name} has the wrong shape")
            return self.check_numbers(array, name, blank.dtype)
        if origin in (Union, UnionType):
            if isinstance(data, dict):  # a record from before its field became optional
                return self.decode(data, parts[0], name)
            options = {_class_of(each).__name__: each for each in parts}
            return self.decode(data[1], options[data[0]], name)
        if origin is dict:
            return {self.decode(k, parts[0], name): self.decode(v, parts[1], name) for k, v in data}
        if origin in (list, tuple):
            pairs = zip(data, _item_hints(hint, len(data)), strict=True)
            return origin(self.decode(item, each, name) for item, each in pairs)
        return self._decode_one(data, hint, name)

    def _encode_shared(self, part: Any) -> int:
        if (number := self._shared.number_of(part)) == len(self.shared_data):
            self.shared_data.append(None)  # its own parts come after it
            self.shared_data[number] = self.encode_fields(type(part), vars(part))
        return number

    def _decode_shared(self, kind: type, number: int) -> Any:
        require(type(number) is int and 0 <= number < len(self.shared_data), "a part is missing")
        if (kind, number) not in self._decoded:
            self._decoded[kind, number] = self.decode_fields(kind, self.shared_data[number])
        return self._decoded[kind, number]

    def _encode_one(self, value: Any, hint: Any) -> Any:
        if hint in self._converters:
            return self._converters[hint][0](value)
        if hint is complex:
            return [value.real, value.imag]
        if issubclass(hint, Enum):
            return value.name
        if _hints(hint):
            return self.encode_fields(hint, {name: getattr(value, name) for name in _hints(hint)})
        return None if hint is NoneType else hint(value)

    def _decode_one(self, data: Any, hint: Any, name: str, bounds: Bounds = _NO_BOUNDS) -> Any:
        if hint in self._converters:
            return self._converters[hint][1](data)
        if hint is complex:
            return complex(self.check_numbers(np.array(complex(*data)), name, bounds))
        if issubclass(hint, Enum):
            return hint[data]
        if _hints(hint):
            record = self.decode_fields(hint, data)
            if hasattr(record, "check_loaded"):
                record.check_loaded()
            return record
        require(type(data) is hint, f"{name} has the wrong type")
        require(hint is not int or abs(data) <= _LARGEST_INT, f"{name} is too large")
        if hint is float or bounds is not _NO_BOUNDS:
            self.check_numbers(np.array(data), name, bounds)
        return data


def _encode_marker(marker: Marker) -> list[str]:
    name, place = marker
    return [name, exact_wkt(shapely.Point(place) if isinstance(place, tuple) else place)]


@cache
def _hints(kind: type) -> dict[str, Any]:
    """The fields of a dataclass or a named tuple. Other classes have none."""
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    hints = get_type_hints(kind, include_extras=True) if is_record else {}
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _class_of(hint: Any) -> Any:
    """The class of the values that an annotation allows."""
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    return get_origin(hint) or hint


def _item_hints(hint: Any, count: int) -> tuple[Any, ...]:
    parts = get_args(hint)
    return parts[:1] * count if get_origin(hint) is list or parts[-1] is ... else parts
