"""A level's objects and pixels as plain JSON data, for a saved simulation to keep."""

from typing import Any

import msgspec
import shapely

from footfall.components.errors import FootfallError, number, positive
from footfall.game.files import blaming
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.native import checked, parse_json
from footfall.game.levels.objects import MapDetails, MapObject
from footfall.game.levels.pixels import PixelFrame, Slant
from footfall.systems.arguments import exact_wkt, parse_wkt, read_points


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    kind: str
    layer: str
    shape: str
    properties: str  # JSON within JSON, since a property may be infinite or NaN


class _Map(msgspec.Struct, forbid_unknown_fields=True):
    left: float
    bottom: float
    metres: float
    objects: list[_Object]
    file: str | None = None
    name: str | None = None
    slant: tuple[float, float] | msgspec.UnsetType = msgspec.UNSET


def map_data(level: Blueprint) -> dict[str, Any] | None:
    """None for a level that has no pixels."""
    if level._map is None:
        return None
    objects = [
        _Object(each.name, each.kind, each.layer, exact_wkt(each.shape), each._json)
        for each in level.objects
    ]
    frame = level._map.frame
    stored = _Map(frame.left, frame.bottom, frame.metres, objects, level._map.file, level._map.name)
    if frame.slant:
        stored.slant = frame.slant.aspect, frame.slant.apex
    data: dict[str, Any] = msgspec.to_builtins(stored)
    return data


def restore_map(level: Blueprint, data: object) -> None:
    """Give `level` what `map_data` returned, or raise and leave it as it was."""
    with blaming("the level's map"):
        level._map = None if data is None else _details(checked(data, _Map))


def _details(stored: _Map) -> MapDetails:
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


def _object(stored: _Object) -> MapObject:
    shape = parse_wkt(stored.shape)
    read_points(shapely.get_coordinates(shape), "its shape")
    if not isinstance(parse_json(stored.properties), dict):
        raise FootfallError("its properties must be a JSON object")
    return MapObject(stored.name, stored.kind, stored.layer, shape, stored.properties)
