"""Fits pictures to the shapes of crates, doors and walls."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.systems.arguments import parse_wkt

_KEPT = 1 << 15  # outlines
_PRECISION, _LEAST_CELL = 1e-4, 0.25  # m
_MOST_COPIES = 10_000  # of a picture, on one wall


class Outline(NamedTuple):
    """A shape, and the rectangle round it that lies along its longest edge."""

    shape: BaseGeometry
    centre: complex  # of the rectangle
    way: complex  # along its width: the unit vector that is nearest to the right
    width: float
    height: float
    grain: float  # m that each copy of a picture spans across a wall


class Placing(NamedTuple):
    """Where the copies of a picture go, as in `Sprites`."""

    centres: Array
    across: complex
    up: complex


@lru_cache(_KEPT)
def outline_in(text: str) -> Outline:
    shape: Any = parse_wkt(text)
    points = as_points(shapely.get_coordinates(shape))
    edges = np.diff(as_points(shapely.get_coordinates(shapely.get_parts(shape)[0].exterior)))
    longest = edges[np.abs(edges).argmax()]
    way = max((longest / abs(longest) * 1j**it for it in range(4)), key=lambda it: it.real)
    local = (points - points[0]) / way
    low, high = (complex(it(local.real), it(local.imag)) for it in (np.min, np.max))
    centre, size = points[0] + (low + high) / 2 * way, high - low
    return Outline(shape, centre, way, size.real, size.imag, _grain_of(shape, local))


def _grain_of(shape: BaseGeometry, corners: Array) -> float:
    """The side of the cells that a shape is made of, if it is; or else how thick it is."""
    part = max(shapely.get_parts(shape), key=shapely.area)
    mean_side = part.length / 4  # of a rectangle with the same area and perimeter
    thickness = float(mean_side - math.sqrt(max(mean_side**2 - part.area, 0)))
    cell = _PRECISION * float(
        np.gcd.reduce(np.rint(as_pairs(corners) / _PRECISION).astype(int), None)
    )
    is_rectangle = len(corners) == 5
    return cell if cell >= min(thickness / 2, _LEAST_CELL) and not is_rectangle else thickness


def _placed_once(text: str, width: float, height: float, size: float, may_turn: bool) -> Placing:
    """One picture of these proportions: upright, unless it is wide and may lie along the shape."""
    outline = outline_in(text)
    way = 1 + 0j
    if may_turn and abs(width) > height:
        way = outline.way * (1j if outline.height > 1.01 * outline.width else 1)
    half = (size or max(outline.width, outline.height)) / 2
    centre = complex(*outline.shape.centroid.coords[0]) if size else outline.centre
    return Placing(np.array([centre], POINT), way * half * width, 1j * way * half * height)


def _repeated(text: str, width: float, height: float) -> Placing | None:
    """Copies that cover a wall, as nearly in proportion as fits. None if one is enough."""
    outline = outline_in(text)
    is_upright = outline.height > outline.width
    scale = outline.grain / (width if is_upright else height)
    scale = max(scale, math.sqrt(outline.width * outline.height / width / height / _MOST_COPIES))
    columns = min(max(round(outline.width / (scale * width)), 1), _MOST_COPIES)
    rows = min(max(round(outline.height / (scale * height)), 1), _MOST_COPIES)
    if columns * rows == 1:
        return None
    across, up = outline.way * outline.width / columns, 1j * outline.way * outline.height / rows
    xs, ys = (np.arange(count) - (count - 1) / 2 for count in (columns, rows))
    centres = (outline.centre + xs * across + ys[:, None] * up).ravel()
    centres = centres[shapely.intersects_xy(outline.shape, centres.real, centres.imag)]
    return Placing(centres, across / 2, up / 2) if len(centres) else None


@lru_cache(_KEPT)
def placing_on(
    text: str, width: float, height: float, size: float, may_turn: bool, is_wall: bool
) -> Placing:
    """Where a look's picture goes on the shape with this WKT. `size` is 0 to fit it."""
    copies = _repeated(text, abs(width), height) if is_wall and not size else None
    return copies or _placed_once(text, width, height, size, may_turn)
