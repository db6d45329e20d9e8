"""The coarse grid over a picture on which its light and fog are worked out."""

import math
from typing import NamedTuple

import numpy as np

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.systems.spatial.cell_grid import Box

_FINEST, _COARSEST = 4.0, 8.0  # pixels across a texel, unless the picture is very large
_DETAIL = 0.1  # m; nothing finer is needed, however close the view is
_MOST_TEXELS = 100_000
_MARGIN, _MOST_MARGIN = 1.0, 16  # m, and texels: a wall is lit from floor that is out of view


class Texels(NamedTuple):
    """They keep their places in the world as the camera moves, so that nothing shimmers."""

    origin: complex
    size: float  # m
    shape: tuple[int, int]  # rows and columns

    @classmethod
    def over(cls, camera: Camera) -> "Texels":
        pixels = min(max(_DETAIL * camera.zoom, _FINEST), _COARSEST)
        size = max(pixels, math.sqrt(camera.width * camera.height / _MOST_TEXELS)) / camera.zoom
        margin = min(math.ceil(_MARGIN / size), _MOST_MARGIN) + 1
        left, bottom, right, top = (math.floor(side / size) for side in camera.box)
        shape = top - bottom + 2 * margin + 1, right - left + 2 * margin + 1
        return cls(complex(left - margin, bottom - margin) * size, size, shape)

    @property
    def box(self) -> Box:
        high = self.origin + complex(*self.shape[::-1]) * self.size
        return self.origin.real, self.origin.imag, high.real, high.imag

    def of(self, points: Array) -> Array:
        """Points of the world, in texels from the lower left corner."""
        return (points - self.origin) * (1 / self.size)

    def planes(self, count: int) -> Array:
        return np.zeros((count, *self.shape), np.float32)
