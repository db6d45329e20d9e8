"""Writes and reads what users' components and scripts hold: plain values, arrays and handles."""

import dataclasses
from collections.abc import Callable
from enum import Enum
from functools import partial
from inspect import isbuiltin
from itertools import filterfalse
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components import Columns
from footfall.components.attributes import attributes_of
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Terrain, Wall
from footfall.systems.arguments import Point
from footfall.game.world.stations import FlowEntity
from footfall.game.handles.flows import FlowHandle
from footfall.game.handles.agents import Agent
from footfall.game.handles.checked_arrays import CheckedArray
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.handles.moves import Moves
from footfall.game.levels.formats.native import exact_wkt, parse_wkt
from footfall.systems.places import Nearest
from footfall.game.handles import file_codecs
from footfall.game.state import flows
from footfall.game.state.classes import Classes
from footfall.game.state.container import PLAIN_KINDS, ArrayBuffer, require
from footfall.game.state.resource_codec import StateCodec
from footfall.game.state.templates import decode_template, encode_template

_AS_THEY_ARE = type(None), bool, int, float, str
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "frozenset": frozenset,
    "Point": Point._make,
}


class ValueCodec:
    """A value that is not plain JSON becomes [tag, ...]. One that is met again becomes a link."""

    def __init__(
        self,
        directory: HandleCache[Agent],
        buffer: ArrayBuffer,
        classes: Classes,
        states: StateCodec,
    ) -> None:
        self._directory, self._buffer = directory, buffer
        self._classes, self._states = classes, states
        self._numbers: dict[int, int] = {}
        self._met: list[Any] = []

    def encode(self, value: Any, where: str) -> Any:
        """`where` names the component and field, for a complaint."""
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        if kind is np.str_:
            return str(value)
        if kind in (tuple, frozenset, Point):
            return [kind.__name__, [self.encode(item, where) for item in value]]
        if data := self._encode_fixed(value, where):
            return data
        self._numbers[id(value)] = len(self._met)
        self._met.append(value)
        return self._encode_changeable(value, where)

    def encode_each(self, values: dict[str, Any], whose: str) -> dict[str, Any]:
        return {name: self.encode(value, f"{whose}.{name}") for name, value in values.items()}

    def encode_attributes(self, attributes: dict[str, Any], whose: str) -> dict[str, Any]:
        """For `set_attributes`."""
        for name in filterfalse(_is_plain_name, attributes):
            raise FootfallError(f"cannot save {whose}.{name}: a file holds no attribute so named")
        return self.encode_each(attributes, whose)

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            require(type(data) in _AS_THEY_ARE, "a value is of no known kind")
            return data
        tag, *rest = data
        if tag == "again":
            return self._met[rest[0]]
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(self.decode, rest[0]))
        if tag in ("list", "set", "dict", "array", "object"):
            return self._decode_changeable(tag, *rest)
        return self._decode_fixed(tag, *rest)

    def set_attributes(self, thing: object, data: dict[str, Any]) -> None:
        for name, item in data.items():
            require(_is_plain_name(name), "a field has a bad name")
            value = self.decode(item)
            try:
                object.__setattr__(thing, name, value)
            except AttributeError:
                raise FootfallError(
                    f"{type(thing).__name__} no longer has a field {name}"
                ) from None

    def _encode_fixed(self, value: Any, where: str) -> list[Any] | None:
        if isinstance(value, np.number | np.bool_):
            return ["number", self._buffer.put(np.asarray(value))]
        if isinstance(value, Enum):
            return ["enum", self._classes.name_of(type(value)), self.encode(value.value, where)]
        if type(value) is complex:
            return ["complex", value.real, value.imag]
        if type(value) is bytes:
            return ["bytes", value.hex()]
        if isinstance(value, BaseGeometry):
            return ["shape", exact_wkt(value)]
        if isinstance(value, Wall):
            return ["wall", self._states.walls.number_of(value)]
        if isinstance(value, Terrain):
            return ["terrain", self._states.terrain.number_of(value)]
        if isinstance(value, Nearest):
            return ["nearest", self.encode(value.places, where)]
        return self._encode_own(value, where)

    def _encode_own(self, value: Any, where: str) -> list[Any] | None:
        """A part of the simulation."""
        if isinstance(value, FlowEntity):
            return ["kit", list(map(self._encode_in_kit, value.kit))]
        if isinstance(value, FlowHandle):
            file_codecs.check_is_ours(value._world, self._directory.world, where)
            return flows.encode_handle(value, self._states)
        return file_codecs.encode(value, self._directory, self._classes, where)

    def _encode_in_kit(self, component: object) -> Any:
        name = type(component).__name__
        if not isinstance(component, Columns):
            return self.encode(component, name)
        attributes = self.encode_attributes(attributes_of(component), name)
        return encode_template(component, self._classes) | {"attributes": attributes}

    def _decode_in_kit(self, data: Any) -> Any:
        if not isinstance(data, dict):
            return self.decode(data)
        self.set_attributes(component := decode_template(data, self._classes), data["attributes"])
        return component

    def _encode_changeable(self, value: Any, where: str) -> list[Any]:
        kind = type(value)
        if kind in (list, set, Moves):
            return ["set" if kind is set else "list", [self.encode(item, where) for item in value]]
        if kind is dict:
            return ["dict", [[self.encode(each, where) for each in pair] for pair in value.items()]]
        if (
            kind is np.ndarray or isinstance(value, CheckedArray)
        ) and value.dtype.kind in PLAIN_KINDS:
            return ["array", self._buffer.put(value)]
        if _is_ordinary_dataclass(kind):
            return ["object", self._classes.name_of(kind), self._encode_object(value)]
        raise FootfallError(f"cannot save {where}: {_why_not(value)}")

    def _encode_object(self, thing: Any) -> list[dict[str, Any]]:
        """A dataclass's fields, and whatever else has been set on it."""
        names = [each.name for each in dataclasses.fields(thing) if hasattr(thing, each.name)]
        fields = {name: getattr(thing, name) for name in names}
        extras = {k: v for k, v in attributes_of(thing).items() if k not in fields}
        return [self.encode_attributes(part, type(thing).__name__) for part in (fields, extras)]

    def _decode_fixed(self, tag: str, *rest: Any) -> Any:
        readers: dict[str, Callable[..., Any]] = {
            "number": lambda label: self._buffer.get(label)[()],
            "enum": self._decode_member,
            "complex": complex,
            "bytes": bytes.fromhex,
            "shape": parse_wkt,
            "wall": self._states.walls.part,
            "terrain": self._states.terrain.part,
            "nearest": lambda places: Nearest(self.decode(places)),
            "kit": lambda kit: FlowEntity(tuple(map(self._decode_in_kit, kit))),
            "station": partial(flows.decode_handle, self._directory.world, self._states),
        }
        if tag in readers:
            return readers[tag](*rest)
        return file_codecs.decode(tag, rest, self._directory, self._classes)

    def _decode_member(self, name: str, value: Any) -> Enum:
        kind, value = self._classes.named(name), self.decode(value)
        require(issubclass(kind, Enum), f"{name} is no enum")
        try:
            return kind(value)  # type: ignore[no-any-return]
        except ValueError:
            raise FootfallError(f"{name} no longer has a member {brief(value)}") from None

    def _decode_changeable(self, tag: str, content: Any, more: Any = None) -> Any:
        """It is noted before it is filled, since it may hold itself."""
        if tag == "array":
            self._met.append(self._buffer.get(content))
            return self._met[-1]
        if tag == "object":
            return self._decode_object(self._classes.named(content), *more)
        value: Any = {"list": list, "set": set, "dict": dict}[tag]()
        self._met.append(value)
        if tag == "dict":
            value.update((self.decode(key), self.decode(item)) for key, item in content)
        else:
            (value.extend if tag == "list" else value.update)(map(self.decode, content))
        return value

    def _decode_object(self, kind: Any, fields: dict[str, Any], extras: dict[str, Any]) -> object:
        name = kind.__name__
        if not _is_ordinary_dataclass(kind):
            raise FootfallError(f"{name} was saved as an ordinary dataclass, but is none")
        known = {each.name for each in dataclasses.fields(kind)}
        if lost := set(fields) - known:
            raise FootfallError(f"{name} no longer has a field {min(lost)}")
        self._met.append(thing := object.__new__(kind))
        for each in dataclasses.fields(kind):
            if each.name not in fields and each.default is not dataclasses.MISSING:
                object.__setattr__(thing, each.name, each.default)
            elif each.name not in fields and each.default_factory is not dataclasses.MISSING:
                object.__setattr__(thing, each.name, each.default_factory())
            elif each.name not in fields and each.init:
                raise FootfallError(f"{name}.{each.name} is new, so it needs a default")
        self.set_attributes(thing, fields | extras)
        return thing


def _is_ordinary_dataclass(kind: Any) -> bool:
    """One with nothing to it but attributes, unlike a `Columns` or a subclass of `list`."""
    is_dataclass = isinstance(kind, type) and dataclasses.is_dataclass(kind)
    return is_dataclass and not issubclass(kind, Columns) and _built_in_base(kind) is object


def _built_in_base(kind: type) -> type:
    """The nearest class that makes its instances in C."""
    return next(base for base in kind.__mro__ if isbuiltin(vars(base).get("__new__")))


def _is_plain_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not name.startswith("__")


def _why_not(value: object) -> str:
    name = type(value).__name__
    if isinstance(value, Columns):
        return f"a {name} is saved as an entity's component, not within one; keep the agent instead"
    if isinstance(value, np.ndarray):
        return f"an array has to be a plain one of numbers or text, not {value.dtype} in {name}"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        base = _built_in_base(type(value)).__name__
        return f"{name} is a {base} as well as a dataclass; keep the {base} in a field instead"
    hint = "; make it a @dataclass" * (hasattr(value, "__dict__") and not callable(value))
    return f"a file holds dataclasses of plain values, arrays and handles, and no {name}{hint}"
