"""Footfall's own level file: versioned JSON, one part to a line."""

import json
import math
import re
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError, number, positive
from footfall.components.level_parts import Terrain
from footfall.game.arguments import read_points
from footfall.game.files import as_path, blaming, write_atomically
from footfall.game.levels.base import BaseLevel, map_of, set_map
from footfall.game.levels.formats.reading import MAX_NESTING, checked, parse_json
from footfall.game.levels.map_details import (
    MapDetails,
    MapObject,
    PixelFrame,
    Slant,
    properties_json,
)

FORMAT = "footfall-level"
VERSION = 2
_WKT_DECIMALS = 30  # enough to be exact, which what shapely calls full precision is not

_Pair = tuple[float, float]
# A plain polygon is a list of points. Anything else, such as one with holes, is WKT.
_Shape = list[_Pair] | str


class _Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _Wall(_Strict):
    shape: _Shape
    see_through: bool = False


class _Door(_Strict):
    name: str
    shape: _Shape
    open: bool = True
    key: str | None = None


class _Terrain(_Strict):
    shape: _Shape
    cost: float | None = None
    name: str | None = None
    speed: float | None = None


class _Link(_Strict):
    start: _Pair
    end: _Pair
    cost: float | None = None
    one_way: bool = False
    key: str | None = None


class _Marker(_Strict):
    name: str
    point: _Pair | None = None
    shape: _Shape | None = None


class _File(_Strict):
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


def read_level(document: Any) -> BaseLevel:
    """A level from parsed JSON."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FootfallError(f'not a Footfall level: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FootfallError(
            f"it is in format version {version}, and this Footfall reads up to {VERSION}; upgrade"
        )
    file = checked(document, _File)
    if file.version == 1 and (feature := next(_version_2_features(file), None)):
        raise FootfallError(f'{feature} needs "version": 2')
    level = BaseLevel(file.width, file.height, origin=file.origin)
    for section, add in _ADDERS.items():
        for index, part in enumerate(getattr(file, section)):
            with blaming(f"{section}[{index}]"):
                add(level, part)
    return level


def _version_2_features(file: _File) -> Iterator[str]:
    """Whatever version 1 cannot say."""
    for section, keys in (("doors", ["key"]), ("terrain", ["name", "speed"]), ("links", ["key"])):
        for index, part in enumerate(getattr(file, section)):
            given = (key for key in keys if getattr(part, key) is not None)
            yield from (f"{section}[{index}]: a {key}" for key in given)
    for index, patch in enumerate(file.terrain):
        if patch.cost is None:
            yield f"terrain[{index}]: leaving out the cost"


def _add_terrain(level: BaseLevel, patch: _Terrain) -> None:
    speed = 1.0 if patch.speed is None else patch.speed
    level.add_terrain(_decode_shape(patch.shape), patch.cost, name=patch.name, speed=speed)


_ADDERS: dict[str, Any] = {
    "walls": lambda level, wall: level.add_wall(_decode_shape(wall.shape), wall.see_through),
    "doors": lambda level, door: level.add_door(
        door.name, _decode_shape(door.shape), door.open, key=door.key
    ),
    "terrain": _add_terrain,
    "links": lambda level, link: level.add_link(
        link.start, link.end, link.cost, link.one_way, key=link.key
    ),
    "waypoints": lambda level, point: level.add_waypoint(point),
    "rooms": lambda level, shape: level.add_room(_decode_shape(shape)),
    "markers": lambda level, mark: level.add_marker(
        mark.name, mark.point or _decode_shape(mark.shape)
    ),
}


def _decode_shape(shape: _Shape | None) -> Any:
    return parse_wkt(shape) if isinstance(shape, str) else shape


def _encode_shape(shape: BaseGeometry) -> _Shape:
    if isinstance(shape, shapely.Polygon) and not shape.interiors:
        return [(x, y) for x, y in shapely.get_coordinates(shape)[:-1].tolist()]
    return exact_wkt(shape)


def _stored_terrain(patch: Terrain) -> _Terrain:
    cost: Any = "inf" if patch.cost == math.inf else patch.cost  # JSON has no such number
    speed = None if patch.speed == 1 else patch.speed
    return _Terrain(_encode_shape(patch.shape), cost, patch.name, speed)


def parse_wkt(text: str) -> Any:
    # The parser recurses, and would overflow the stack.
    brackets = np.frombuffer(re.sub(r"[^()]+", "", text).encode(), np.uint8)
    if np.cumsum(np.where(brackets == ord("("), 1, -1)).max(initial=0) > MAX_NESTING:
        raise FootfallError(f"its WKT nests more than {MAX_NESTING} deep")
    try:
        with np.errstate(all="ignore"):
            return shapely.from_wkt(text)
    except (shapely.errors.ShapelyError, NotImplementedError, UnicodeError) as error:
        raise FootfallError(f"bad WKT: {' '.join(str(error).split())}") from None


def exact_wkt(shape: BaseGeometry) -> str:
    return str(shapely.to_wkt(shape, rounding_precision=_WKT_DECIMALS))


def level_json(level: BaseLevel) -> bytes:
    """The level's file, in the newest version."""
    return _encode_file(_file_of(level))


def level_fingerprint(level: BaseLevel) -> str:
    """The level's file in the oldest version that holds it, so no new version changes its hash."""
    file = _file_of(level)
    if not any(_version_2_features(file)):
        file.version = 1
    return _encode_file(file).decode()


def _file_of(level: BaseLevel) -> _File:
    return _File(
        FORMAT,
        VERSION,
        level.width,
        level.height,
        level.bounds[:2],
        [_Wall(_encode_shape(wall.shape), wall.see_through) for wall in level.walls],
        [
            _Door(door.name, _encode_shape(door.shape), door.open, door.key)
            for door in level.doors.values()
        ],
        [_stored_terrain(patch) for patch in level.terrain],
        [_Link(link.start, link.end, link.cost, link.one_way, link.key) for link in level.links],
        list(level.waypoints),
        [_encode_shape(room) for room in level.rooms],
        [
            _Marker(name, point=place)
            if isinstance(place, tuple)
            else _Marker(name, shape=_encode_shape(place))
            for name, place in level.markers.items()
        ],
    )


def _encode_file(file: _File) -> bytes:
    return ("{\n" + ",\n".join(_sections(msgspec.to_builtins(file))) + "\n}\n").encode()


def _sections(document: dict[str, Any]) -> Iterator[str]:
    for key, value in document.items():
        if key in _ADDERS:
            parts = ",\n".join(f"    {json.dumps(part, ensure_ascii=False)}" for part in value)
            yield f'  "{key}": [\n{parts}\n  ]'
        else:
            yield f'  "{key}": {json.dumps(value)}'


def save_level(level: BaseLevel, path: object) -> None:
    write_atomically(as_path(path), level_json(level))


class _StoredObject(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    kind: str
    layer: str
    shape: str
    properties: str  # JSON within JSON, since a property may be infinite or NaN


class _StoredMap(msgspec.Struct, forbid_unknown_fields=True):
    left: float
    bottom: float
    metres: float
    objects: list[_StoredObject]
    file: str | None = None
    name: str | None = None
    slant: tuple[float, float] | msgspec.UnsetType = msgspec.UNSET


def map_data(level: BaseLevel) -> dict[str, Any] | None:
    """None for a level that has no pixels."""
    if (details := map_of(level)) is None:
        return None
    objects = [
        _StoredObject(
            each.name, each.kind, each.layer, exact_wkt(each.shape), properties_json(each)
        )
        for each in level.objects
    ]
    frame = details.frame
    stored = _StoredMap(frame.left, frame.bottom, frame.metres, objects, details.file, details.name)
    if frame.slant:
        stored.slant = frame.slant.aspect, frame.slant.apex
    data: dict[str, Any] = msgspec.to_builtins(stored)
    return data


def restore_map(level: BaseLevel, data: object) -> None:
    """Give `level` what `map_data` returned, or raise and leave it as it was."""
    with blaming("the level's map"):
        set_map(level, None if data is None else _details(checked(data, _StoredMap)))


def _details(stored: _StoredMap) -> MapDetails:
    slant = None
    if stored.slant is not msgspec.UNSET:
        slant = Slant(positive(stored.slant[0], "slant"), number(stored.slant[1], "slant"))
    frame = PixelFrame(
        number(stored.left, "left"),
        number(stored.bottom, "bottom"),
        positive(stored.metres, "metres"),
        slant,
    )
    objects = []
    for index, each in enumerate(stored.objects):
        with blaming(f"objects[{index}]"):
            objects.append(_object(each))
    return MapDetails(frame, tuple(objects), stored.file, stored.name)


def _object(stored: _StoredObject) -> MapObject:
    shape = parse_wkt(stored.shape)
    read_points(shapely.get_coordinates(shape), "its shape")
    if not isinstance(parse_json(stored.properties), dict):
        raise FootfallError("its properties must be a JSON object")
    return MapObject(stored.name, stored.kind, stored.layer, shape, stored.properties)
