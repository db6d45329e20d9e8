"""Between a map's pixels and a level's metres."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from footfall.components.records import Array
from footfall.game.arguments import Point, is_point, read_point, read_points

_SNAP = 9  # decimals of a metre, so that edges that meet in pixels still meet after scaling


@dataclass(frozen=True)
class PixelFrame:
    """The pixel at the level's bottom left corner, and the metres to a pixel. Pixels run down."""

    left: float
    bottom: float
    metres: float

    def to_metres(self, pixels: Array) -> Array:
        metres = (pixels - (self.left, self.bottom)) * (self.metres, -self.metres)
        return np.asarray(np.round(metres, _SNAP) + 0.0)  # adding 0 turns -0 into 0

    def to_pixels(self, metres: Array) -> Array:
        return np.asarray(np.add(metres / (self.metres, -self.metres), (self.left, self.bottom)))


def convert_points(points: Any, convert: Callable[[Array], Array]) -> Point | Array:
    """Apply `convert`, which takes an (n, 2) array, to a user's point or points."""
    if isinstance(points, Iterator):
        points = list(points)  # telling one from several would use up the first
    is_empty = (
        isinstance(points, list | tuple | np.ndarray) and np.iterable(points) and not len(points)
    )
    if is_point(points) and not is_empty:
        point = read_point(points, "the point")
        return Point(*convert(np.array([[point.real, point.imag]]))[0].tolist())
    several = read_points(points, "the points")
    return convert(np.column_stack([several.real, several.imag]))
