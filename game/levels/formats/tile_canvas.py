"""Paints a map's tiles into one picture. Places are in the map's pixels, with y down."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import referred_file
from footfall.game.levels.images import read_image

LARGEST = 4096  # pixels a side; a larger map is scaled down


class Easel:
    def __init__(self, top_left: complex, bottom_right: complex) -> None:
        self._origin, size = top_left, bottom_right - top_left
        self._scale = min(LARGEST / max(size.real, size.imag), 1.0)
        self.image = Image.new("RGBA", self._pixels(size))
        self.sheet = cache(_read_sheet)

    def stamp(
        self, tile: Image.Image, at: complex, size: complex | None = None, opacity: float = 1.0
    ) -> None:
        """`at` is its top left corner."""
        size = complex(*tile.size) if size is None else size
        if max(size.real, size.imag) * self._scale > 2 * LARGEST:
            return
        start, end = ((each - self._origin) * self._scale for each in (at, at + size))
        left, top = round(start.real), round(start.imag)
        sides = max(round(end.real) - left, 1), max(round(end.imag) - top, 1)
        if -sides[0] < left < self.image.width and -sides[1] < top < self.image.height:
            tile = _resized(tile, sides)
            if opacity < 1:
                tile = tile.copy()
                tile.putalpha(tile.getchannel("A").point(lambda it: int(it * max(opacity, 0))))
            self.image.alpha_composite(tile, (left, top))

    def lay(
        self,
        keys: Array,
        tiles: Mapping[int, Image.Image],
        at: complex,
        cell: complex,
        opacity: float,
    ) -> None:
        """A whole layer of tiles that fill their cells. Keys without a tile are left clear."""
        width, height = (math.ceil(side * self._scale) for side in (cell.real, cell.imag))
        known, places = np.unique(keys, return_inverse=True)
        stack = np.zeros((len(known), height, width, 4), np.uint8)
        for index, key in enumerate(known.tolist()):
            if key in tiles:
                stack[index] = np.asarray(_resized(tiles[key], (width, height)))
        rows, columns = keys.shape
        pixels = stack[places.reshape(keys.shape)].swapaxes(1, 2).reshape(rows * height, -1, 4)
        size = complex(columns * cell.real, rows * cell.imag)
        self.stamp(Image.fromarray(pixels), at, size, opacity)

    def laid_flat(self, corners: Array) -> Image.Image:
        """A slanted part of it as a rectangle. `corners` go anticlockwise from its top left."""
        quad = (corners - (self._origin.real, self._origin.imag)) * self._scale
        width, height = (max(round(math.dist(quad[0], quad[end])), 1) for end in (3, 1))
        return self.image.transform(
            (width, height), Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BILINEAR
        )

    def _pixels(self, size: complex) -> tuple[int, int]:
        return max(round(size.real * self._scale), 1), max(round(size.imag * self._scale), 1)


def cut(sheet: Image.Image, left: float, top: float, width: float, height: float) -> Image.Image:
    """As much of that rectangle as the sheet has."""
    left, top = min(max(left, 0), sheet.width - 1), min(max(top, 0), sheet.height - 1)
    right, bottom = min(left + max(width, 1), sheet.width), min(top + max(height, 1), sheet.height)
    return sheet.crop((left, top, right, bottom))


def flipped(tile: Image.Image, across: object, down: object, diagonally: object = 0) -> Image.Image:
    for is_asked, way in (
        (diagonally, Image.Transpose.TRANSPOSE),
        (across, Image.Transpose.FLIP_LEFT_RIGHT),
        (down, Image.Transpose.FLIP_TOP_BOTTOM),
    ):
        tile = tile.transpose(way) if is_asked else tile
    return tile


def _resized(tile: Image.Image, sides: tuple[int, int]) -> Image.Image:
    method = Image.Resampling.BOX if sides[0] < tile.width else Image.Resampling.NEAREST
    return tile if tile.size == sides else tile.resize(sides, method)


def _read_sheet(folder: Path, name: str | None, clear: str = "") -> Image.Image | None:
    """None if it is not there. `clear` is the hex code of a colour that stands for nothing."""
    try:
        sheet = read_image(referred_file(folder, name or "", "image"))
        colour = list(bytes.fromhex(clear.lstrip("#")[-6:]))
    except (FootfallError, ValueError):
        return None
    if len(colour) == 3:
        pixels = np.array(sheet)
        pixels[(pixels[..., :3] == colour).all(axis=2)] = 0
        return Image.fromarray(pixels)
    return sheet
