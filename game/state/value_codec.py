"""Writes and reads what users' objects hold: plain values, arrays, dataclasses and handles."""

import dataclasses
from collections.abc import Callable
from enum import Enum
from itertools import filterfalse
from typing import Any, Self

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components import Columns
from footfall.components.attributes import (
    attributes_of,
    built_in_base,
    can_be_refilled,
    contents_of,
    is_frozen,
    refill,
)
from footfall.components.columns import fields_of, is_attached, new_detached, options_of
from footfall.components.errors import FootfallError, brief, require
from footfall.components.level_parts import Terrain, Wall
from footfall.components.sheets import Sheet, layout_text_of, sheet_from
from footfall.game.closures import is_library
from footfall.game.state.container import PLAIN_KINDS, ArrayBuffer
from footfall.game.state.resource_codec import Classes, ResourceCodec
from footfall.game.world import World
from footfall.systems.arguments import Point, exact_wkt, parse_wkt

_AS_THEY_ARE = type(None), bool, int, float, str
_IMMUTABLE: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "Point": Point._make}
_MUTABLE: dict[str, Any] = {"list": list, "set": set, "dict": dict}
_SCALARS: dict[type, Callable[[Any], Any]] = {
    np.str_: str,
    complex: lambda it: ["complex", it.real, it.imag],
    bytes: lambda it: ["bytes", it.hex()],
}

# Values that are written whole each time that they are met. The handles add theirs.
ENCODERS: dict[type, Callable[["ValueCodec", Any, str], list[Any]]] = {
    np.number: lambda codec, it, _: ["number", codec.buffer.put(np.asarray(it))],
    np.bool_: lambda codec, it, _: ["number", codec.buffer.put(np.asarray(it))],
    Enum: lambda c, it, where: ["enum", c.classes.name_of(type(it)), c.encode(it.value, where)],
    BaseGeometry: lambda _, it, __: ["shape", exact_wkt(it)],
    Wall: lambda codec, it, _: ["wall", codec.resources.walls.number_of(it)],
    Terrain: lambda codec, it, _: ["terrain", codec.resources.terrain.number_of(it)],
    Sheet: lambda _, it, __: ["sheet", it.path, layout_text_of(it)],
}
DECODERS: dict[str, Callable[..., Any]] = {
    "number": lambda codec, label: codec.buffer.get(label)[()],
    "enum": lambda codec, name, value: _enum_member(codec.classes.named(name), codec.decode(value)),
    "complex": lambda _, real, imaginary: complex(real, imaginary),
    "int": lambda _, text: int(text, 16),
    "bytes": lambda _, text: bytes.fromhex(text),
    "shape": lambda _, text: parse_wkt(text),
    "terrain": lambda codec, number: codec.resources.terrain.part(number),
    "sheet": lambda _, path, layout: sheet_from(path, layout),
    "class": lambda codec, name: codec.classes.named(name),
    "simulation": lambda codec: codec.world.sim,
    "world": lambda codec: codec.world,
}
SAVED_AS: dict[type, type] = {}  # classes that come back as a plain list or array


class ForeignHandleError(FootfallError):
    """What is to be saved belongs to another simulation."""

    def __init__(self, where: str) -> None:
        super().__init__(f"cannot save {where}, which belongs to another simulation")


class ValueCodec:
    """A value that is not plain JSON becomes [tag, ...]. One that is met again becomes a link."""

    resources: ResourceCodec
    buffer: ArrayBuffer
    classes: Classes

    def __init__(self, world: World, resources: ResourceCodec) -> None:
        self.world, self.resources = world, resources
        self.buffer, self.classes = resources.buffer, resources.classes
        self._numbers: dict[int, int] = {}
        self._met: dict[int, Any] = {}
        self.next_link = 0
        self.homes: dict[int, Any] = {}  # by link: objects to read into, rather than make anew

    @classmethod
    def on(cls, world: World) -> Self:
        """One whose output is for no file."""
        return cls(world, ResourceCodec(ArrayBuffer(), Classes(), (), ()))

    def encode(self, value: Any, where: str) -> Any:
        """A value as JSON data. `where` names the component and field, for a complaint."""
        if (kind := type(value)) in _AS_THEY_ARE:  # JSON's numbers have a limit
            return ["int", hex(value)] if kind is int and value.bit_length() > 64 else value
        value = self.world.loaded.aliases.get(id(value), (value,))[-1]
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        if kind in (tuple, frozenset, Point):
            return [kind.__name__, [self.encode(item, where) for item in value]]
        if kind in _SCALARS:
            return _SCALARS[kind](value)
        if value is self.world.sim:
            return ["simulation"]
        if isinstance(value, World):  # within a handle on a script
            if value is not self.world:
                raise ForeignHandleError(where)
            return ["world"]
        if encoder := next(filter(None, map(ENCODERS.get, kind.__mro__)), None):
            return encoder(self, value, where)
        number = self._numbers[id(value)] = self.reserve_link()
        self._met[number] = value
        return self._encode_mutable(value, where)

    def encode_component(self, component: object) -> Any:
        """A component or a resource that belongs to no entity, which may be a `Columns`."""
        name = type(component).__name__
        if not isinstance(component, Columns) or is_attached(component):
            return self.encode(component, name)
        fields = {each: getattr(component, each) for each in fields_of(type(component))}
        if several := [each for each, value in fields.items() if isinstance(value, np.ndarray)]:
            raise FootfallError(
                f"cannot save {name}.{several[0]}: a file holds one value for each field of a"
                " Columns; keep an array in a dataclass instead"
            )
        kind, options = self.classes.name_of(type(component)), self.encode_options(component)
        attributes = self.encode_attributes(attributes_of(component), name)
        return ["columns", kind, fields, options, attributes]

    def encode_options(self, component: Columns) -> dict[str, Any]:
        """What an array component holds besides its fields. Only that may name a class."""

        def encode(value: object) -> Any:
            if isinstance(value, tuple):
                return ["tuple", [*map(encode, value)]]
            if isinstance(value, type):
                return ["class", self.classes.name_of(value)]
            return self.encode(value, "an image") if isinstance(value, Sheet) else value

        return {name: encode(value) for name, value in options_of(component).items()}

    def encode_attributes(self, attributes: dict[str, Any], whose: str) -> dict[str, Any]:
        for name in filterfalse(_is_plain_name, attributes):
            raise FootfallError(f"cannot save {whose}.{name}: a file holds no attribute so named")
        return {name: self.encode(value, f"{whose}.{name}") for name, value in attributes.items()}

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            require(type(data) in _AS_THEY_ARE, "a value is of no known kind")
            return data
        tag, *rest = data
        if tag == "again":
            return self.linked(rest[0])
        if tag in _IMMUTABLE:
            return _IMMUTABLE[tag](map(self.decode, rest[0]))
        if tag in _MUTABLE:
            return self._decode_collection(_MUTABLE[tag](), *rest)
        if tag == "array":
            return self.link(self.reserve_link(), self.buffer.get(*rest))
        if tag == "object":
            return self._decode_dataclass(self.classes.named(rest[0]), *rest[1])
        if tag == "columns":
            return self._decode_columns(self.classes.named(rest[0]), *rest[1:])
        require(tag in DECODERS, "a value is of no known kind")
        return DECODERS[tag](self, *rest)

    def reserve_link(self) -> int:
        """The number of the next value that a link may lead to."""
        self.next_link += 1
        return self.next_link - 1

    def link(self, number: int, value: Any) -> Any:
        """Keep a value that is being read under its number. If it has a home, that is emptied."""
        if _can_be_read_into(home := self.homes.get(number), value):
            refill(home, contents_of(value))
            value = home
        self._met[number] = value
        return value

    def linked(self, number: int) -> Any:
        return self._met[number]

    def link_to(self, value: object) -> int | None:
        """The number of a value that has been written."""
        return self._numbers.get(id(value))

    def links(self) -> dict[int, int]:
        """The numbers of the values that have been read, by id."""
        return {id(value): number for number, value in self._met.items()}

    def decode_attributes(self, data: dict[str, Any]) -> dict[str, Any]:
        require(all(map(_is_plain_name, data)), "a field has a bad name")
        return {name: self.decode(item) for name, item in data.items()}

    def set_attributes(self, thing: object, data: dict[str, Any]) -> None:
        """Decode attributes onto an object."""
        for name, value in self.decode_attributes(data).items():
            try:
                object.__setattr__(thing, name, value)
            except AttributeError:
                raise _lost_field(type(thing), name) from None

    def _encode_mutable(self, value: Any, where: str) -> list[Any]:
        kind = next(filter(None, map(SAVED_AS.get, type(value).__mro__)), type(value))
        if kind in (list, set):
            return [kind.__name__, [self.encode(item, where) for item in value]]
        if kind is dict:
            return ["dict", [[self.encode(each, where) for each in pair] for pair in value.items()]]
        if kind is np.ndarray and value.dtype.kind in PLAIN_KINDS:
            return ["array", self.buffer.put(value)]
        if not _is_ordinary_dataclass(kind):
            raise FootfallError(f"cannot save {where}: {_why_not(value)}")
        names = [each.name for each in dataclasses.fields(value) if hasattr(value, each.name)]
        fields = {name: getattr(value, name) for name in names}
        extras = {k: v for k, v in attributes_of(value).items() if k not in fields}
        name, whose = self.classes.name_of(kind), kind.__name__
        return ["object", name, [self.encode_attributes(it, whose) for it in (fields, extras)]]

    def _decode_collection(self, value: Any, items: list[Any]) -> Any:
        value = self.link(
            self.reserve_link(), value
        )  # before it is filled, since it may hold itself
        decode = self.decode if type(value) is not dict else lambda pair: [*map(self.decode, pair)]
        (value.extend if type(value) is list else value.update)(map(decode, items))
        return value

    def _decode_dataclass(self, kind: Any, fields: dict[str, Any], extras: dict[str, Any]) -> Any:
        """Make one without calling `__init__`. A field that the file lacks takes its default."""
        name = kind.__name__
        if not _is_ordinary_dataclass(kind):
            raise FootfallError(f"{name} was saved as an ordinary dataclass, but is none")
        if lost := fields.keys() - {each.name for each in dataclasses.fields(kind)}:
            raise _lost_field(kind, min(lost))
        thing = self.link(self.reserve_link(), object.__new__(kind))
        for each in (it for it in dataclasses.fields(kind) if it.name not in fields):
            if each.default is not dataclasses.MISSING:
                object.__setattr__(thing, each.name, each.default)
            elif each.default_factory is not dataclasses.MISSING:
                object.__setattr__(thing, each.name, each.default_factory())
            elif each.init:
                raise FootfallError(f"{name}.{each.name} is new, so it needs a default")
        self.set_attributes(thing, fields | extras)
        return thing

    def _decode_columns(self, kind: Any, fields: Any, options: Any, attributes: Any) -> Columns:
        check_is_columns(kind, fields)
        values = {key: fields_of(kind)[key].check_each([fields[key]], 1).item() for key in fields}
        component: Columns = new_detached(kind, values, **self.decode_attributes(options))
        self.set_attributes(component, attributes)
        return component


def check_is_columns(kind: type, saved_fields: dict[str, Any]) -> None:
    """Raise unless a class is still an array component, with every field that was saved."""
    if not issubclass(kind, Columns):
        raise FootfallError(f"{kind.__name__} was saved as a Columns, but is none")
    if lost := saved_fields.keys() - fields_of(kind).keys():
        raise _lost_field(kind, min(lost))


def _can_be_read_into(home: Any, value: Any) -> bool:
    if type(home) is not type(value) or not can_be_refilled(home) or is_frozen(type(home)):
        return False
    return not isinstance(home, np.ndarray) or (home.shape, home.dtype) == (
        value.shape,
        value.dtype,
    )


def _enum_member(kind: type, value: object) -> Enum:
    require(issubclass(kind, Enum), f"{kind.__name__} is no enum")
    try:
        return kind(value)  # type: ignore[no-any-return]
    except ValueError:
        raise FootfallError(f"{kind.__name__} no longer has a member {brief(value)}") from None


def _lost_field(kind: type, name: str) -> FootfallError:
    return FootfallError(f"{kind.__name__} no longer has a field {name}")


def _is_ordinary_dataclass(kind: Any) -> bool:
    """Whether it is one with nothing to it but attributes, unlike a `Columns` or a `list`."""
    is_dataclass = isinstance(kind, type) and dataclasses.is_dataclass(kind)
    return is_dataclass and not issubclass(kind, Columns) and built_in_base(kind) is object


def _is_plain_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not name.startswith("__")


def _why_not(value: object) -> str:
    """Why a file cannot hold a value, and what to do instead."""
    name = type(value).__name__
    if isinstance(value, Columns):
        return f"a {name} is saved as an entity's component, not within one; keep the agent instead"
    if isinstance(value, np.ndarray):
        return f"an array has to be a plain one of numbers or text, not {value.dtype} in {name}"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        base = built_in_base(type(value)).__name__
        return f"{name} is a {base} as well as a dataclass; keep the {base} in a field instead"
    is_users = not (is_library(type(value).__module__) or callable(value))
    hint = "; make it a @dataclass" * (is_users and hasattr(value, "__dict__"))
    return f"a file holds dataclasses of plain values, arrays and handles, and no {name}{hint}"
