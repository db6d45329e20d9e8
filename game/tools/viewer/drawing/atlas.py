"""One texture that holds whichever pictures are in view, each at about the size that it is shown.

A picture is copied in when it is first drawn, and the texture is emptied when it is full. So there
may be any number of pictures and sheets, and they are still drawn in one call.
"""

import math
import struct
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL.Image import Image, Resampling
from pyglet import gl

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.textures import upload

PixelBox: TypeAlias = tuple[int, int, int, int]  # left, top, right and bottom
_Spot: TypeAlias = bytes  # x, y, width and height in the texture, as 32-bit floats

_FIRST_SIDE, _MOST_SIDE = 512, 4096  # pixels


class Cutout(NamedTuple):
    """A picture, or one frame of a sheet."""

    image: Image  # RGBA
    box: PixelBox


def whole_of(image: Image) -> Cutout:
    return Cutout(image, (0, 0, *image.size))


class Atlas:
    """Packs cutouts in rows. At level n, one is shrunk to 2ⁿ pixels across, unless it is narrower.

    Each is shrunk by itself, so that no frame of a sheet bleeds into the next.
    """

    def __init__(self) -> None:
        self._texture = gl.GLuint()
        gl.glGenTextures(1, self._texture)
        gl.glGetIntegerv(gl.GL_MAX_TEXTURE_SIZE, most := gl.GLint())
        self._most_side, self.side = min(most.value, _MOST_SIDE), 0
        self._spots: dict[int, dict[tuple[PixelBox, int], _Spot]] = {}  # by the image's id
        self._halvings = 0  # for all, since what was in view did not fit
        self._left = self._bottom = self._row_height = 0  # of the free part of the last row
        self._empty(_FIRST_SIDE)

    def bind(self, cutouts: Sequence[Cutout], levels: Sequence[int]) -> Array:
        """Bind the texture with these in it, and give each one's x, y, width and height there."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        with suppress(KeyError):
            return self._find(cutouts, levels)
        wanted = list(zip(cutouts, levels, strict=True))
        if not self._add(wanted):
            self._halvings = 0
            self._empty(min(2 * self.side, self._most_side))
            while not self._add(wanted):
                self._halvings += self.side == self._most_side
                self._empty(min(2 * self.side, self._most_side))
        return self._find(cutouts, levels)

    def _find(self, cutouts: Sequence[Cutout], levels: Sequence[int]) -> Array:
        pairs = zip(cutouts, levels, strict=True)
        spots = [self._spots[id(image)][box, level] for (image, box), level in pairs]
        return np.frombuffer(b"".join(spots), np.float32).reshape(-1, 4)

    def _add(self, wanted: list[tuple[Cutout, int]]) -> bool:
        """Copy in those that are missing, and return whether there was room."""
        missing = {
            (id(it.image), it.box, level): (it, level, self._size_at(it.box, level))
            for it, own in wanted
            if (it.box, level := _least_alike(it.box, own)) not in self._spots_of(it.image)
        }
        tallest_first = sorted(missing.values(), key=lambda each: -each[2][1])
        corners = [self._take_room(*size) for _, _, size in tallest_first]
        if missing and self._bottom + self._row_height > self.side:
            return False
        for (cutout, level, size), corner in zip(tallest_first, corners, strict=True):
            pixels = _pixels_of(cutout, size)
            gl.glTexSubImage2D(
                gl.GL_TEXTURE_2D, 0, *corner, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels
            )
            self._spots_of(cutout.image)[cutout.box, level] = struct.pack("4f", *corner, *size)
        for (image, box), level in wanted:
            spots = self._spots_of(image)
            spots[box, level] = spots[box, _least_alike(box, level)]
        return True

    def _size_at(self, box: PixelBox, level: int) -> tuple[int, int]:
        width, height = box[2] - box[0], box[3] - box[1]
        scale = min(2**level / width, 1) / 2**self._halvings
        return math.ceil(width * scale), math.ceil(height * scale)

    def _take_room(self, width: int, height: int) -> tuple[int, int]:
        """The corner of the next free place, which may be beyond the texture."""
        if self._left + width > self.side:
            self._left, self._bottom, self._row_height = 0, self._bottom + self._row_height, 0
        if width > self.side:
            self._bottom = self.side
        self._left, self._row_height = self._left + width, max(self._row_height, height)
        return self._left - width, self._bottom

    def _spots_of(self, image: Image) -> dict[tuple[PixelBox, int], _Spot]:
        if id(image) not in self._spots:
            self._spots[id(image)] = {}
            weakref.finalize(image, self._spots.pop, id(image), None)  # before the id is used again
        return self._spots[id(image)]

    def _empty(self, side: int) -> None:
        for spots in list(self._spots.values()):
            spots.clear()
        self._left = self._bottom = self._row_height = 0
        if side != self.side:
            self.side = side
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
            upload(gl.GL_TEXTURE_2D, np.zeros((side, side, 4), np.uint8), *[gl.GL_LINEAR] * 2)


def _least_alike(box: PixelBox, level: int) -> int:
    """The lowest level that looks the same, since a cutout is never enlarged."""
    return min(level, (box[2] - box[0] - 1).bit_length())


def _pixels_of(cutout: Cutout, size: tuple[int, int]) -> bytes:
    """Bottom row first, and with alpha multiplied in, so that clear pixels lend no colour."""
    picture = cutout.image.crop(cutout.box).convert("RGBa").resize(size, Resampling.BOX)
    return np.asarray(picture)[::-1].tobytes()
