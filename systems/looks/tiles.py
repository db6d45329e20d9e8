"""Paints tiles into a block of pixels. A pixel is RGBA in 32 bits, with its alpha multiplied in."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Flags, Points, Record, SmallInts, record
from footfall.systems.jit.compiled import entry, inline

RUN = 64  # tiles in a row that share one bounding box
# `right` and `down` turn a step from its `corner` into shares of its picture's width and height.
SHAPE = record(corner=POINT, right=POINT, down=POINT, low=POINT, high=POINT, opacity=np.int64)
SOURCE = record(start=np.int64, width=np.int64, height=np.int64)  # a picture among `pixels`
OPAQUE = 255

_CENTRE = 0.5001  # of a pixel, where it is sampled: never quite on the edge between two tiles
_EVERY_OTHER = 0x00FF00FF  # two channels, with room to multiply both at once
_HALVES = 0x00800080


class Plane(NamedTuple):
    """Placed tiles, in the order of drawing."""

    tiles: SmallInts
    at: Annotated[Array, np.complex64]
    run_lows: Points
    run_highs: Points
    shapes: Annotated[Array, SHAPE]  # by tile


class Sources(NamedTuple):
    """What each tile shows now. Its outline may be taken from a finer picture than its colour."""

    pixels: Annotated[Array, np.uint32]
    colours: Annotated[Array, SOURCE]
    outlines: Annotated[Array, SOURCE]


@entry
def paint_tiles(
    plane: Plane,
    sources: Sources,
    corner: complex,
    step: float,
    block: Annotated[Array, np.uint32, 2],
    is_used: Flags,
) -> None:
    """Paint over `block`, whose pixels are `step` apart from `corner`, and mark the tiles used."""
    end = corner + complex(block.shape[1], block.shape[0]) * step
    first = corner + complex(_CENTRE, _CENTRE) * step
    for run in range(len(plane.run_lows)):
        low, high = plane.run_lows[run], plane.run_highs[run]
        if low.imag > end.imag or high.imag < corner.imag:
            continue
        if low.real > end.real or high.real < corner.real:
            continue
        for number in range(run * RUN, min((run + 1) * RUN, len(plane.tiles))):
            tile, start = plane.tiles[number], first - plane.at[number]
            if _paint_tile(plane.shapes[tile], sources, tile, start, step, block):
                is_used[tile] = True


@inline
def _paint_tile(
    shape: Record, sources: Sources, tile: int, start: complex, step: float, block: Array
) -> bool:
    """Paint one tile, and return whether any of it shows. `start` is the first pixel's centre."""
    low, high, shows = shape.low - start, shape.high - start, False
    left, right = _pixels_within(low.real / step, high.real / step, block.shape[1])
    top, bottom = _pixels_within(low.imag / step, high.imag / step, block.shape[0])
    colours, outline = sources.colours[tile], sources.outlines[tile]
    offset, across = start - shape.corner, _times(shape.right, step)
    for row in range(top, bottom):
        first = _times(shape.right, offset.real) + _times(shape.down, offset.imag + row * step)
        for column in range(left, right):
            spot = first + _times(across, column)
            if 0 <= spot.real < 1 and 0 <= spot.imag < 1:
                pixel, shows = _sample(sources.pixels, colours, spot), True
                if outline.start != colours.start:
                    pixel = _with_alpha(pixel, _sample(sources.pixels, outline, spot) >> 24)
                if shape.opacity != OPAQUE:
                    pixel = _scaled(pixel, shape.opacity)
                if pixel >> 24 != OPAQUE:
                    pixel += _scaled(np.int64(block[row, column]), OPAQUE - (pixel >> 24))
                block[row, column] = pixel
    return shows


@inline
def _pixels_within(low: float, high: float, count: int) -> tuple[int, int]:
    return math.ceil(min(max(low, 0.0), count)), math.ceil(min(max(high, 0.0), count))


@inline
def _times(vector: complex, factor: float) -> complex:
    return complex(vector.real * factor, vector.imag * factor)


@inline
def _sample(pixels: Array, source: Record, spot: complex) -> np.int64:
    column = min(int(spot.real * source.width), source.width - 1)
    row = min(int(spot.imag * source.height), source.height - 1)
    return np.int64(pixels[source.start + row * source.width + column])


@inline
def _scaled(pixel: np.int64, factor: np.int64) -> np.int64:
    """Each channel times `factor` / 255."""
    even, odd = (pixel & _EVERY_OTHER) * factor, (pixel >> 8 & _EVERY_OTHER) * factor
    return _over_255(even) | _over_255(odd) << 8


@inline
def _over_255(pair: np.int64) -> np.int64:
    """Two 16-bit numbers, each divided by 255 and rounded."""
    pair += _HALVES
    return pair + (pair >> 8 & _EVERY_OTHER) >> 8 & _EVERY_OTHER


@inline
def _with_alpha(pixel: np.int64, alpha: np.int64) -> np.int64:
    """The same colour at another opacity."""
    result, before = alpha << 24, max(pixel >> 24, np.int64(1))
    for shift in range(0, 24, 8):
        result |= min((pixel >> shift & 255) * alpha // before, alpha) << shift
    return result
