"""The coarse grid over a picture on which its light and fog are worked out."""

import math

import numpy as np

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.systems.spatial.cell_grid import Box

_FINEST, _COARSEST = 4.0, 8.0  # pixels across a texel, unless the picture is very large
_DETAIL = 0.125  # m; nothing finer is needed, however close the view is
_MOST_TEXELS = 100_000
_MARGIN, _MOST_MARGIN = 1.0, 16  # m, and texels: a wall is lit from floor that is out of view


class KeptArrays:
    """Arrays that one picture after another is worked out in, since fresh memory is slow."""

    def __init__(self) -> None:
        self._memory: dict[str, Array] = {}

    def floats(self, use: str, *shape: int) -> Array:
        """They hold anything, and last until the same use is asked for again."""
        size = math.prod(shape)
        if len(memory := self._memory.get(use, ())) < size:
            memory = self._memory[use] = np.empty(size + size // 4, np.float32)
        return np.reshape(memory[:size], shape)


class Texels:
    """They keep their places in the world as the camera moves, so that nothing shimmers."""

    def __init__(self, camera: Camera, scratch: KeptArrays) -> None:
        pixels = min(max(_DETAIL * camera.zoom, _FINEST), _COARSEST)
        pixels = max(pixels, math.sqrt(camera.width * camera.height / _MOST_TEXELS))
        self.size, self.scratch = pixels / camera.zoom, scratch  # m
        margin = min(math.ceil(_MARGIN / self.size), _MOST_MARGIN) + 1
        left, bottom, right, top = (math.floor(side / self.size) for side in camera.box)
        self.origin = complex(left - margin, bottom - margin) * self.size
        self.shape = top - bottom + 2 * margin + 1, right - left + 2 * margin + 1  # rows, columns

    @property
    def box(self) -> Box:
        high = self.origin + complex(*self.shape[::-1]) * self.size
        return self.origin.real, self.origin.imag, high.real, high.imag

    def of(self, points: Array) -> Array:
        """Points of the world, in texels from the lower left corner."""
        return (points - self.origin) * (1 / self.size)

    def planes(self, use: str, count: int, value: float | None = None) -> Array:
        """Some scratch arrays of this shape, filled with a value if one is given."""
        planes = self.scratch.floats(use, count, *self.shape)
        if value is not None:
            planes.fill(value)
        return planes
