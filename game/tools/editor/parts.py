"""The parts of a level that can be edited: finding them, and making levels in which they differ.

No function here changes the level that it is given, so old levels can serve as the undo history.
"""

import itertools
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Link, Marker
from footfall.game.levels.base import forget_floor, layout_of, within_bounds
from footfall.game.levels.level import Level
from footfall.systems.arguments import Shape, as_pair, read_area, read_geometry, show


class Kind(StrEnum):
    """The kinds of part, in order of who wins a click: rooms would otherwise hide walls."""

    WAYPOINT = "waypoint"
    MARKER = "marker"
    LINK = "link"
    DOOR = "door"
    WALL = "wall"
    TERRAIN = "terrain"
    ROOM = "room"


_LAYOUT_FIELDS = {kind: "terrain" if kind == Kind.TERRAIN else f"{kind}s" for kind in Kind}
_NAMED = Kind.DOOR, Kind.MARKER
PROPERTIES = {  # each is an attribute of the level's record, and an argument of its `add_` method
    Kind.WALL: ("see_through", "hear_through"),
    Kind.DOOR: ("name", "open", "key", "automatic"),
    Kind.MARKER: ("name",),
    Kind.TERRAIN: ("name", "speed", "cost"),
    Kind.LINK: ("cost", "one_way", "key"),
}
_NOT_IN_FORMS = {Kind.DOOR: ("max_flow", "one_way")}  # an edit keeps these
_NEW: dict[Kind, dict[str, Any]] = {Kind.DOOR: {"open": False}, Kind.TERRAIN: {"speed": 0.5}}


class Part(NamedTuple):
    """Names one part of a level."""

    kind: Kind
    number: int  # among the level's parts of that kind


def item_of(level: Level, part: Part) -> Any:
    """The wall, door or other object that the level stores for a part."""
    return items_of(level, part.kind)[part.number]


def shape_of(level: Level, part: Part) -> BaseGeometry:
    return _shape_of_item(item_of(level, part))


def part_at(level: Level, point: complex, reach: float, kinds: tuple[Kind, ...]) -> Part | None:
    """The nearest part within `reach`. Of several under the point, the smallest."""
    spot, under = shapely.Point(as_pair(point)), None
    for kind in kinds:
        shapes = np.array([_shape_of_item(item) for item in items_of(level, kind)], object)
        gaps = shapely.distance(shapes, spot)
        if len(gaps) and gaps.min() <= reach:
            part = Part(kind, int(np.lexsort((shapely.area(shapes), gaps))[0]))
            if kind != Kind.MARKER or not shapes[part.number].area:
                return part
            under = part  # a zone must not hide the walls that stand in it
    return under


def with_added(level: Level, kind: Kind, shape: Shape) -> Level:
    names = [getattr(item, "name", None) for item in items_of(level, kind)]
    name = next(it for n in itertools.count(1) if (it := f"{kind} {n}") not in names)
    properties = _NEW.get(kind, {}) | ({"name": name} if kind in _NAMED else {})
    return with_part(level, Part(kind, len(names)), _checked(level, kind, shape), properties)


def properties_of(level: Level, part: Part) -> dict[str, Any]:
    """All that it takes to make a part anew, besides its shape."""
    names = PROPERTIES.get(part.kind, ()) + _NOT_IN_FORMS.get(part.kind, ())
    return {name: getattr(item_of(level, part), name) for name in names}


def with_reshaped(level: Level, part: Part, shape: BaseGeometry, degrees: float = 0.0) -> Level:
    """A level in which a part has a new shape, for which it has been turned by `degrees`."""
    properties = properties_of(level, part)
    if degrees and part.kind == Kind.DOOR and properties["one_way"]:
        way = affinity.rotate(shapely.Point(properties["one_way"]), degrees, (0, 0))
        properties["one_way"] = way.x, way.y
    return with_part(level, part, _checked(level, part.kind, shape), properties)


def with_part(level: Level, part: Part, shape: BaseGeometry, properties: dict[str, Any]) -> Level:
    """A level in which the part is made anew, by the `add_` method that checks its values."""
    changed, options = without(level, part), dict(properties)
    name = [options.pop("name")] if part.kind in _NAMED else []
    places = shape.coords if part.kind in (Kind.LINK, Kind.WAYPOINT) else [shape]
    getattr(changed, f"add_{part.kind}")(*name, *places, **options)
    items = items_of(changed, part.kind)
    items.insert(part.number, items.pop())
    return _with_items(changed, part.kind, items)


def without(level: Level, part: Part) -> Level:
    items = items_of(level, part.kind)
    return _with_items(level, part.kind, items[: part.number] + items[part.number + 1 :])


def centre_of(shape: BaseGeometry) -> complex:
    return complex(*shape.centroid.coords[0])


def moved(shape: BaseGeometry, offset: complex) -> BaseGeometry:
    return affinity.translate(shape, offset.real, offset.imag)


def turned(shape: BaseGeometry, degrees: float) -> BaseGeometry:
    """`shape` rotated about its centroid, which stays in place, so turning back restores it."""
    return affinity.rotate(shape, degrees, "centroid")


def _checked(level: Level, kind: Kind, shape: Any) -> BaseGeometry:
    """`shape` as a valid geometry. Raises if the part would be outside the level."""
    read = read_geometry if kind == Kind.MARKER else read_area
    if kind == Kind.LINK or isinstance(shape, shapely.Point):
        for point in itertools.starmap(complex, shape.coords):
            if not within_bounds(level.bounds, point):
                raise FootfallError(f"a {kind} at {show(point)} is outside the level")
    elif not (shape := read(shape, f"the {kind}")).intersects(shapely.box(*level.bounds)):
        raise FootfallError(f"the {kind} would be wholly outside the level")
    return shape  # type: ignore[no-any-return]


def _shape_of_item(item: Any) -> BaseGeometry:
    if isinstance(item, Link):
        return shapely.LineString([item.start, item.end])
    place = item.place if isinstance(item, Marker) else getattr(item, "shape", item)
    shape: BaseGeometry = shapely.Point(place) if isinstance(place, tuple) else place
    return shape


def items_of(level: Level, kind: Kind) -> list[Any]:
    """A new list of the objects that the level stores for one kind."""
    held = getattr(layout_of(level), _LAYOUT_FIELDS[kind])
    if kind == Kind.MARKER:
        return [Marker(*pair) for pair in held.items()]
    return list(held.values() if kind == Kind.DOOR else held)


def _with_items(level: Level, kind: Kind, items: list[Any]) -> Level:
    """A copy of the level with these items, so that what the editor knows nothing of survives."""
    changed = level.copy()
    by_name = {it.name: getattr(it, "place", it) for it in items if kind in _NAMED}
    setattr(layout_of(changed), _LAYOUT_FIELDS[kind], by_name if kind in _NAMED else items)
    if kind == Kind.WALL:
        forget_floor(changed)
    return changed
