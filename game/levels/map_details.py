"""What a level keeps of the map or picture that it was read from."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.systems.arguments import Point, is_point, read_point, read_points

_SNAP = 9  # decimals of a metre, so that edges that meet in pixels still meet after scaling


@dataclass(frozen=True)
class IsoProjection:
    """Converts between an isometric map's flat ground and its picture, both in pixels."""

    aspect: float  # a tile's width over its height
    apex: float  # how far across the picture the ground's top corner is

    def project(self, flat: Array) -> Array:
        u, v = flat.T
        return np.column_stack([(u - v) * self.aspect / 2 + self.apex, (u + v) / 2])

    def flatten(self, drawn: Array) -> Array:
        across, down = (drawn[:, 0] - self.apex) / self.aspect, drawn[:, 1]
        return np.column_stack([down + across, down - across])


@dataclass(frozen=True)
class PixelFrame:
    """Converts between pixels, which run down, and metres. (`left`, `bottom`) is at (0, 0) m."""

    left: float
    bottom: float
    metres: float
    iso: IsoProjection | None = None

    def to_metres(self, pixels: Array, *, exact: bool = False) -> Array:
        flat = self.iso.flatten(pixels) if self.iso else pixels
        metres = (flat - (self.left, self.bottom)) * (self.metres, -self.metres)
        snapped = metres if exact else np.round(metres, _SNAP)
        return np.asarray(snapped + 0.0)  # adding 0 turns -0 into 0

    def to_pixels(self, metres: Array) -> Array:
        flat = np.asarray(np.add(metres / (self.metres, -self.metres), (self.left, self.bottom)))
        return self.iso.project(flat) if self.iso else flat


def convert_points(points: Any, convert: Callable[[Array], Array]) -> Point | Array:
    """Apply `convert`, which takes an (n, 2) array, to a user's point or points."""
    if isinstance(points, Iterator):
        points = list(points)  # telling one from several would use up the first
    has_length = isinstance(points, list | tuple | np.ndarray) and np.iterable(points)
    if is_point(points) and not (has_length and len(points) == 0):
        point = read_point(points, "the point")
        return Point(*convert(np.array([[point.real, point.imag]]))[0].tolist())
    several = read_points(points, "the points")
    return convert(np.column_stack([several.real, several.imag]))


@dataclass(frozen=True)
class MapObject:
    """An object of a Tiled map, or an entity of an LDtk level. `shape` is in the level's metres."""

    name: str
    kind: str
    layer: str
    shape: BaseGeometry
    _json: str  # text cannot be changed, so every copy of a level can share the object

    @property
    def properties(self) -> dict[str, Any]:
        """Its custom properties or fields. Changing this dict does not change the level."""
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return f"<MapObject {self.name!r} of kind {self.kind!r} on the layer {self.layer!r}>"


@dataclass(frozen=True, eq=False)
class MapDetails:
    """The pixels, objects and file of the map that a level was read from."""

    frame: PixelFrame
    objects: tuple[MapObject, ...]
    file: str | None = None  # which its tile art is read from, if it is ever drawn
    name: str | None = None  # of the level in that file
    above: tuple[str, ...] | None = None  # these two are as `Level.load` was given them
    hide: tuple[str, ...] = ()
    walls: tuple[Wall, ...] = ()  # the map's own, which its art shows

    def __deepcopy__(self, memo: object) -> "MapDetails":
        """It never changes, and may be large."""
        return self


def names_of_layer(path: tuple[str, ...]) -> tuple[str, ...]:
    """What picks a layer: its name, that of a group that it is in, or its whole path."""
    return *path, "/".join(path)


def is_chosen(selectors: Iterable[str], names: Iterable[str]) -> bool:
    """Whether any selector picks any of the names. Case does not matter, and globs work."""
    return any(matches(selector, name) for name in names if name for selector in selectors)


def matches(selector: str, name: str) -> bool:
    selector, name = (unicodedata.normalize("NFC", text).casefold() for text in (selector, name))
    return selector == name or (("=" in selector) == ("=" in name) and fnmatchcase(name, selector))


def properties_json(obj: MapObject) -> str:
    return obj._json
