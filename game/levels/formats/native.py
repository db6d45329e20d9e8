"""Footfall's own JSON: the versioned level file, and a level's map in a saved simulation."""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError, number, positive
from footfall.components.level_parts import LevelDoor, Link, Marker, Terrain, Wall
from footfall.game.files import as_path, prefix_errors
from footfall.game.levels import map_details
from footfall.game.levels.base import BaseLevel, layout_of, map_of, set_map
from footfall.game.levels.formats.reading import checked, parse_json
from footfall.game.levels.map_details import IsoProjection, MapDetails, MapObject, PixelFrame
from footfall.systems.arguments import exact_wkt, parse_wkt, read_points

FORMAT = "footfall-level"
VERSION = 2
_VERSION_2_KEYS = {
    "walls": ["hear_through"],
    "doors": ["key", "max_flow", "one_way", "automatic"],
    "terrain": ["name", "speed"],
    "links": ["key"],
}

_Pair = tuple[float, float]
# A plain polygon is a list of points. Anything else, such as one with holes, is WKT.
_Shape = list[_Pair] | str


class _Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a level file, with no unknown keys, and written without its defaults."""


class _Wall(_Strict):
    shape: _Shape
    see_through: bool = False
    hear_through: bool | None = None


class _Door(_Strict):
    name: str
    shape: _Shape
    open: bool = True
    key: str | None = None
    max_flow: float | None = None
    one_way: _Pair | None = None
    automatic: bool | None = None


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


class _StoredObject(_Strict):
    name: str
    kind: str
    layer: str
    shape: str
    properties: str  # JSON within JSON, since a property may be infinite or NaN


class _StoredMap(_Strict):
    left: float
    bottom: float
    metres: float
    objects: list[_StoredObject] = []
    file: str | None = None
    name: str | None = None
    slant: tuple[float, float] | None = None
    above: tuple[str, ...] | None = None
    hide: tuple[str, ...] = ()
    added_walls: tuple[int, ...] = ()  # those of the level's that its art does not show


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
    art: _StoredMap | None = None


def read_level(document: Any, folder: Path = Path()) -> BaseLevel:
    """A level from parsed JSON. The path of its art starts from `folder`."""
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
            with prefix_errors(f"{section}[{index}]"):
                add(level, part)
    if file.art and file.art.file:
        with prefix_errors("art"):
            source = str((folder / as_path(file.art.file)).absolute())
            set_map(level, replace(_map_details(file.art, level), file=source))
    return level


def _version_2_features(file: _File) -> Iterator[str]:
    """Describe each thing in a file that version 1 cannot hold."""
    for section, keys in _VERSION_2_KEYS.items():
        for index, part in enumerate(getattr(file, section)):
            given = (key for key in keys if getattr(part, key) is not None)
            yield from (f"{section}[{index}]: a {key}" for key in given)
    for index, patch in enumerate(file.terrain):
        if patch.cost is None:
            yield f"terrain[{index}]: leaving out the cost"


def _arguments(part: _Strict) -> dict[str, Any]:
    """A part's fields that are set, as the level's method for that part takes them."""
    fields = {key: it for key, it in msgspec.structs.asdict(part).items() if it is not None}
    return {key: _decode_shape(it) if key == "shape" else it for key, it in fields.items()}


_ADDERS: dict[str, Any] = {
    "walls": lambda level, wall: level.add_wall(**_arguments(wall)),
    "doors": lambda level, door: level.add_door(**_arguments(door)),
    "terrain": lambda level, patch: level.add_terrain(**_arguments(patch)),
    "links": lambda level, link: level.add_link(**_arguments(link)),
    "waypoints": lambda level, point: level.add_waypoint(point),
    "rooms": lambda level, shape: level.add_room(_decode_shape(shape)),
    "markers": lambda level, it: level.add_marker(it.name, it.point or _decode_shape(it.shape)),
}


def _decode_shape(shape: _Shape | None) -> Any:
    return parse_wkt(shape) if isinstance(shape, str) else shape


def _encode_shape(shape: BaseGeometry) -> _Shape:
    if isinstance(shape, shapely.Polygon) and not shape.interiors:
        return [(x, y) for x, y in shapely.get_coordinates(shape)[:-1].tolist()]
    return exact_wkt(shape)


def level_json(level: BaseLevel) -> bytes:
    """The level's file, in the newest version."""
    return _encode_file(_file_of(level))


def level_json_with_art(level: BaseLevel, folder: Path) -> bytes:
    """The same for a file in `folder`, which refers to the map that has the level's art."""
    file = _file_of(level)
    if (details := map_of(level)) and details.file:
        file.art = _stored_map(
            replace(details, objects=(), file=_path_from(folder, details.file)), level
        )
    return _encode_file(file)


def _path_from(folder: Path, file: str) -> str:
    """A relative path, so that the two can be moved together, unless they are on two drives."""
    start, end = folder.resolve(), Path(file).resolve()
    return Path(os.path.relpath(end, start) if start.drive == end.drive else end).as_posix()


def level_fingerprint(level: BaseLevel) -> str:
    """The level's file in the oldest version that holds it, so no new version changes its hash."""
    file = _file_of(level)
    if not any(_version_2_features(file)):
        file.version = 1
    return _encode_file(file).decode()


def _file_of(level: BaseLevel) -> _File:
    file = _File(FORMAT, VERSION, level.width, level.height, level.bounds[:2])
    file.walls, file.links = [*map(stored_part, level.walls)], [*map(stored_part, level.links)]
    file.doors = [*map(stored_part, level.doors.values())]
    file.terrain = [*map(stored_part, level.terrain)]
    file.markers = [stored_part(Marker(*each)) for each in level.markers.items()]
    file.waypoints, file.rooms = list(level.waypoints), list(map(_encode_shape, level.rooms))
    return file


def stored_part(part: Wall | LevelDoor | Terrain | Link | Marker) -> Any:
    """A part as a level file has it, ready for msgspec."""
    match part:
        case Wall():
            return _Wall(_encode_shape(part.shape), part.see_through, part.hear_through or None)
        case LevelDoor():
            rules = part.open, part.key, part.max_flow, part.one_way, part.automatic or None
            return _Door(part.name, _encode_shape(part.shape), *rules)
        case Terrain():
            cost: Any = "inf" if part.cost == math.inf else part.cost  # JSON has no such number
            speed = None if part.speed == 1 else part.speed
            return _Terrain(_encode_shape(part.shape), cost, part.name, speed)
        case Link():
            return _Link(**vars(part))
    name, at = part
    return _Marker(name, at) if isinstance(at, tuple) else _Marker(name, shape=_encode_shape(at))


def read_part(section: str, data: object) -> Any:
    """The reverse of `stored_part`, for parsed JSON from that section of a file."""
    layout = layout_of(level := BaseLevel(1, 1))
    layout.bounds = -math.inf, -math.inf, math.inf, math.inf
    _ADDERS[section](level, checked([data], _File.__annotations__[section])[0])
    if section == "markers":
        return Marker(*layout.markers.popitem())
    return layout.doors.popitem()[1] if section == "doors" else getattr(layout, section)[0]


def _encode_file(file: _File) -> bytes:
    """A file as JSON with one part to a line."""
    sections = []
    for key, value in msgspec.to_builtins(file).items():
        if key in _ADDERS:
            parts = ",\n".join(f"    {json.dumps(part, ensure_ascii=False)}" for part in value)
            sections.append(f'  "{key}": [\n{parts}\n  ]')
        else:
            sections.append(f'  "{key}": {json.dumps(value)}')
    return ("{\n" + ",\n".join(sections) + "\n}\n").encode()


def map_data(level: BaseLevel) -> dict[str, Any] | None:
    """A level's pixels and objects as JSON data, or None for a level that has no pixels."""
    if (details := map_of(level)) is None:
        return None
    return dict(msgspec.to_builtins(_stored_map(details, level)))


def _stored_map(details: MapDetails, level: BaseLevel) -> _StoredMap:
    objects = [
        _StoredObject(
            it.name, it.kind, it.layer, exact_wkt(it.shape), map_details.properties_json(it)
        )
        for it in details.objects
    ]
    frame = details.frame
    stored = _StoredMap(frame.left, frame.bottom, frame.metres, objects, details.file, details.name)
    stored.slant = (frame.iso.aspect, frame.iso.apex) if frame.iso else None
    stored.above, stored.hide = details.above, details.hide
    stored.added_walls = added_walls(level, details.walls) if details.file else ()
    return stored


def added_walls(level: BaseLevel, painted: tuple[Wall, ...]) -> tuple[int, ...]:
    """The numbers of the level's walls that are not among those that its art shows."""
    known = set(painted)
    return tuple(number for number, wall in enumerate(level.walls) if wall not in known)


def painted_walls(level: BaseLevel, added: tuple[int, ...]) -> tuple[Wall, ...]:
    """The reverse of `added_walls`."""
    numbers = set(added)
    return tuple(wall for number, wall in enumerate(level.walls) if number not in numbers)


def restore_map(level: BaseLevel, data: object) -> None:
    """Give `level` what `map_data` returned, or raise and leave it as it was."""
    with prefix_errors("the level's map"):
        set_map(level, None if data is None else _map_details(checked(data, _StoredMap), level))


def _map_details(stored: _StoredMap, level: BaseLevel) -> MapDetails:
    iso = None
    if stored.slant is not None:
        iso = IsoProjection(positive(stored.slant[0], "slant"), number(stored.slant[1], "slant"))
    left, bottom = number(stored.left, "left"), number(stored.bottom, "bottom")
    frame, objects = PixelFrame(left, bottom, positive(stored.metres, "metres"), iso), []
    for index, each in enumerate(stored.objects):
        with prefix_errors(f"objects[{index}]"):
            read_points(shapely.get_coordinates(shape := parse_wkt(each.shape)), "its shape")
            if not isinstance(parse_json(each.properties), dict):
                raise FootfallError("its properties must be a JSON object")
        objects.append(MapObject(each.name, each.kind, each.layer, shape, each.properties))
    art = stored.above, stored.hide, painted_walls(level, stored.added_walls)
    return MapDetails(frame, tuple(objects), stored.file, stored.name, *art)
