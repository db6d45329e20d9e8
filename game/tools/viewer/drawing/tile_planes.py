"""Flat tile art as blocks of pixels, at its own resolution or any half of that. Needs no display.

All layers are merged in a block, so the screen is painted once however many a map has, and tiles
have no edges left between which a seam could open.
"""

import math
from collections.abc import Sequence

import numpy as np
from PIL.Image import Image, Resampling

from footfall.components.records import Array
from footfall.game.levels.art.model import (
    Artwork,
    Axes,
    Placements,
    corners_of,
    extent_of,
    pictures_at,
)
from footfall.systems.looks.tiles import OPAQUE, RUN, SHAPE, SOURCE, Plane, Sources, paint_tiles

_LEAST_ANIMATED = 4  # pixels a side; a tile that is smaller in its block stands still
_MOST_DOUBLINGS = 6  # of the resolution, for pictures that a map shows scaled down
_SLACK = 1e-6  # of a doubling


class TilePlane:
    """The tiles under the characters, or those over them. `ground` is the RGBA beneath them."""

    def __init__(self, art: Artwork, placed: Placements, ground: Sequence[int]) -> None:
        self._ground = np.array(ground, np.uint8).view(np.uint32)[0]
        self.is_opaque = ground[3] == 255
        counts = np.bincount(placed.tiles, minlength=len(art.tiles))
        self._frames, self._tiles = art.frames, art.tiles
        self._plane = _plane_of(art.tiles, placed)
        self._pixels, self._halvings = _halvings_of(art.pictures)
        # Isometric tiles interlock, so averaging their outlines would open seams between them.
        self._keeps_outlines = bool(art.axes.right.imag)
        firsts = self._halvings[art.frames["picture"][art.tiles["first"]], 0]
        sides = np.abs([art.tiles["across"], art.tiles["down"]])
        self._sides = sides.max(axis=0)
        self._densities = (np.array([firsts["width"], firsts["height"]]) / sides).min(axis=0)
        usual = max(self._densities[counts.argmax()], 1.0)
        finer = math.ceil(math.log2(self._densities[counts > 0].max() / usual) - _SLACK)
        self._finest = 1 / (usual * 2 ** min(max(finer, 0), _MOST_DOUBLINGS))

    def step_for(self, screen_pixel: float) -> float:
        """The size of blocks' pixels, in the map's, for a screen whose own are of that size."""
        halvings = max(math.floor(math.log2(screen_pixel / self._finest) + _SLACK), 0)
        return float(self._finest * 2.0**halvings)

    def sources(self, time: float, step: float) -> Sources:
        """What each tile shows at that time, in blocks of that step."""
        pictures = self._frames["picture"][self._tiles["first"]]
        moves = self._moves(step)
        pictures[moves] = pictures_at(self._frames, self._tiles[moves], time)
        halvings = np.log2(self._densities * step).round().clip(0, self._halvings.shape[1] - 1)
        colours = self._halvings[pictures, halvings.astype(int)]
        outlines = self._halvings[pictures, 0] if self._keeps_outlines else colours
        return Sources(self._pixels, colours, outlines)

    def paint(
        self, sources: Sources, corner: complex, step: float, side: int
    ) -> tuple[Array, Array]:
        """A square of pixels, top row first, and the numbers of the tiles that show in it."""
        block = np.full((side, side), self._ground, np.uint32)
        is_used = np.zeros(len(self._tiles), np.bool_)
        paint_tiles(self._plane, sources, corner, step, block, is_used)
        return block.view(np.uint8).reshape(side, side, 4), np.flatnonzero(is_used)

    def _moves(self, step: float) -> Array:
        return np.asarray((self._tiles["count"] > 1) & (self._sides >= _LEAST_ANIMATED * step))


def _plane_of(tiles: Array, placed: Placements) -> Plane:
    shapes = np.zeros(len(tiles), SHAPE)
    shapes["corner"], shapes["opacity"] = tiles["corner"], (tiles["opacity"] * OPAQUE).round()
    _, shapes["right"], shapes["down"] = Axes(0j, tiles["across"], tiles["down"]).inverse()
    shapes["low"], shapes["high"] = extent_of(corners_of(tiles))
    starts, extents = np.arange(0, len(placed.at), RUN), []
    for end, extreme in ((shapes["low"], np.minimum), (shapes["high"], np.maximum)):
        xs, ys = (part(end)[placed.tiles] + part(placed.at) for part in (np.real, np.imag))
        extents.append(extreme.reduceat(xs, starts) + 1j * extreme.reduceat(ys, starts))
    return Plane(placed.tiles, placed.at, extents[0], extents[1], shapes)


def _halvings_of(pictures: Sequence[Image]) -> tuple[Array, Array]:
    """The pixels of every picture and of its halves, and where each is, by picture and halving."""
    most = (max(max(picture.size) for picture in pictures) - 1).bit_length() + 1
    sources, parts, start = np.zeros((len(pictures), most), SOURCE), [], 0
    for number, picture in enumerate(pictures):
        image = picture.convert("RGBa")
        for halving in range((max(image.size) - 1).bit_length() + 1):
            sources[number, halving:] = start, *image.size
            parts.append(image.tobytes())
            start += image.width * image.height
            image = image.resize((-(-image.width // 2), -(-image.height // 2)), Resampling.BOX)
    return np.frombuffer(bytearray().join(parts), np.uint32), sources
