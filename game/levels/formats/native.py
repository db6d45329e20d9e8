"""Footfall's own level file: versioned JSON, one part to a line."""

import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

import msgspec
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Terrain
from footfall.game.files import as_path, blaming, write_atomically
from footfall.game.levels.blueprint import Blueprint
from footfall.systems.arguments import MAX_NESTING, exact_wkt, parse_wkt

T = TypeVar("T")

FORMAT = "footfall-level"
VERSION = 2

_Pair = tuple[float, float]
# A plain polygon is a list of points. Anything else, such as one with holes, is WKT.
_Shape = list[_Pair] | str


class _Part(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _Wall(_Part):
    shape: _Shape
    see_through: bool = False


class _Door(_Part):
    name: str
    shape: _Shape
    open: bool = True
    key: str | None = None


class _Terrain(_Part):
    shape: _Shape
    cost: float | None = None
    name: str | None = None
    speed: float | None = None


class _Link(_Part):
    start: _Pair
    end: _Pair
    cost: float | None = None
    one_way: bool = False
    key: str | None = None


class _Marker(_Part):
    name: str
    point: _Pair | None = None
    shape: _Shape | None = None


class _File(_Part):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]
    width: float
    height: float
    origin: _Pair = (0.0, 0.0)
    walls: list[_Wall] = []
    doors: list[_Door] = []
    terrain: list[_Terrain] = []
    links: list[_Link] = []
    waypoints: list[_Pair] = []
    rooms: list[_Shape] = []
    markers: list[_Marker] = []


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise FootfallError(
            f"line {error.lineno}, column {error.colno}: bad JSON: {error.msg}"
        ) from None
    except (RecursionError, ValueError):
        raise FootfallError("bad JSON: it nests too deeply, or holds too long a number") from None


def checked(document: Any, kind: type[T]) -> T:
    """Parsed JSON as a struct, or a complaint that says where it does not fit."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FootfallError(" ".join(str(error).replace("`", "'").split())) from None
    except RecursionError:
        raise FootfallError(f"it nests more than {MAX_NESTING} deep") from None


def read_level(document: Any) -> Blueprint:
    """A level from parsed JSON."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FootfallError(f'not a Footfall level: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FootfallError(
            f"it is in format version {version}, and this Footfall reads up to {VERSION}; upgrade"
        )
    file = checked(document, _File)
    if file.version == 1 and (novelty := next(_novelties(file), None)):
        raise FootfallError(f'{novelty} needs "version": 2')
    level = Blueprint(file.width, file.height, origin=file.origin)
    for section, add in _ADDERS.items():
        for index, part in enumerate(getattr(file, section)):
            with blaming(f"{section}[{index}]"):
                add(level, part)
    return level


def _novelties(file: _File) -> Iterator[str]:
    """Whatever version 1 cannot say."""
    for section, keys in (("doors", ["key"]), ("terrain", ["name", "speed"]), ("links", ["key"])):
        for index, part in enumerate(getattr(file, section)):
            given = (key for key in keys if getattr(part, key) is not None)
            yield from (f"{section}[{index}]: a {key}" for key in given)
    for index, patch in enumerate(file.terrain):
        if patch.cost is None:
            yield f"terrain[{index}]: leaving out the cost"


def _add_terrain(level: Blueprint, patch: _Terrain) -> None:
    speed = 1.0 if patch.speed is None else patch.speed
    level.add_terrain(_geometry(patch.shape), patch.cost, name=patch.name, speed=speed)


_ADDERS: dict[str, Any] = {
    "walls": lambda level, wall: level.add_wall(_geometry(wall.shape), wall.see_through),
    "doors": lambda level, door: level.add_door(
        door.name, _geometry(door.shape), door.open, key=door.key
    ),
    "terrain": _add_terrain,
    "links": lambda level, link: level.add_link(
        link.start, link.end, link.cost, link.one_way, key=link.key
    ),
    "waypoints": lambda level, point: level.add_waypoint(point),
    "rooms": lambda level, shape: level.add_room(_geometry(shape)),
    "markers": lambda level, mark: level.add_marker(mark.name, mark.point or _geometry(mark.shape)),
}


def _geometry(shape: _Shape | None) -> Any:
    return parse_wkt(shape) if isinstance(shape, str) else shape


def _stored(shape: BaseGeometry) -> _Shape:
    if isinstance(shape, shapely.Polygon) and not shape.interiors:
        return [(x, y) for x, y in shapely.get_coordinates(shape)[:-1].tolist()]
    return exact_wkt(shape)


def _stored_terrain(patch: Terrain) -> _Terrain:
    cost: Any = "inf" if patch.cost == math.inf else patch.cost  # JSON has no such number
    speed = None if patch.speed == 1 else patch.speed
    return _Terrain(_stored(patch.shape), cost, patch.name, speed)


def level_json(level: Blueprint) -> bytes:
    file = _File(
        FORMAT,
        VERSION,
        level.width,
        level.height,
        level.bounds[:2],
        [_Wall(_stored(wall.shape), wall.see_through) for wall in level.walls],
        [
            _Door(door.name, _stored(door.shape), door.open, door.key)
            for door in level.doors.values()
        ],
        [_stored_terrain(patch) for patch in level.terrain],
        [_Link(link.start, link.end, link.cost, link.one_way, link.key) for link in level.links],
        list(level.waypoints),
        [_stored(room) for room in level.rooms],
        [
            _Marker(name, point=place)
            if isinstance(place, tuple)
            else _Marker(name, shape=_stored(place))
            for name, place in level.markers.items()
        ],
    )
    if not any(_novelties(file)):
        file.version = 1  # so that older releases can still read it
    return ("{\n" + ",\n".join(_sections(msgspec.to_builtins(file))) + "\n}\n").encode()


def _sections(document: dict[str, Any]) -> Iterator[str]:
    for key, value in document.items():
        if key in _ADDERS:
            parts = ",\n".join(f"    {json.dumps(part, ensure_ascii=False)}" for part in value)
            yield f'  "{key}": [\n{parts}\n  ]'
        else:
            yield f'  "{key}": {json.dumps(value)}'


def save_level(level: Blueprint, path: object) -> None:
    write_atomically(as_path(path), level_json(level))
