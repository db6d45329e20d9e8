"""Paints a Tiled map as Tiled shows it: its visible tiles, tile objects and image layers."""

import cmath
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from footfall.components.records import Array
from footfall.game.levels.formats.easel import Easel, cut, flipped
from footfall.game.levels.formats.native import MAX_NESTING, checked
from footfall.game.levels.formats.tiled.library import Library
from footfall.game.levels.formats.tiled.maps import extent_of, gids_of
from footfall.game.levels.formats.tiled.model import Described, Layer, Map, Object, Pixels, Tileset
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.tiled.shapes import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_BITS,
    PlacedTile,
)
from footfall.game.levels.formats.tiles import check_tile_count

_MOST_ODD_TILES = 200_000  # in a layer, that do not fill their cells and so are painted one by one


def paint(easel: Easel, text: str, folder: Path) -> None:
    tiled = parse(text, Map)
    library, layers = Library(tiled.tilesets, folder), list(_flatten(tiled.layers, 0j, 1.0, 0))
    left, top, right, bottom = extent = extent_of(tiled, (layer for layer, _, _ in layers))
    check_tile_count(right - left, bottom - top)
    cell = complex(tiled.tilewidth, tiled.tileheight)
    for layer, offset, opacity in (each for each in layers if each[2] > 0):
        if layer.type == "tilelayer":
            origin = offset + complex(left * cell.real, top * cell.imag)
            _paint_tiles(easel, library, gids_of(tiled, layer, extent), origin, cell, opacity)
        elif image := _sheet_of(easel, folder, layer):
            easel.stamp(image, offset, opacity=opacity)
        for thing in sorted(layer.objects, key=lambda thing: thing.y):
            _paint_object(easel, *library.resolve(thing), offset, opacity * _opacity_of(thing))


def _flatten(
    layers: list[Layer], offset: complex, opacity: float, depth: int
) -> Iterator[tuple[Layer, complex, float]]:
    for layer in layers if depth <= MAX_NESTING else ():
        own = offset + complex(layer.offsetx, layer.offsety), opacity * _opacity_of(layer)
        yield layer, *own
        yield from _flatten(layer.layers, *own, depth + 1)


def _opacity_of(part: Described) -> float:
    return _number(part.opacity) * checked(part.visible, bool)


def _number(value: Any) -> float:
    number: float = checked(value, Pixels)
    return number


def _paint_tiles(
    easel: Easel, library: Library, gids: Array, origin: complex, cell: complex, opacity: float
) -> None:
    regular, odd = {}, {}
    for gid in np.unique(gids[gids & TILE_BITS > 0]).tolist():
        if (tile := library.tile(gid)) and (image := _picture_of(easel, tile)):
            size = cell if tile.tileset.tilerendersize == "grid" else complex(*image.size)
            shift = complex(tile.offset.x, tile.offset.y + cell.imag - size.imag)
            if (size, shift) == (cell, 0):
                regular[gid] = image
            else:
                odd[gid] = image, shift, size
    if regular:
        easel.lay(gids, regular, origin, cell, opacity)
    for row, column in np.argwhere(np.isin(gids, list(odd)))[:_MOST_ODD_TILES].tolist():
        image, shift, size = odd[gids[row, column]]
        corner = origin + complex(column * cell.real, row * cell.imag)
        easel.stamp(image, corner + shift, size, opacity)


def _paint_object(
    easel: Easel, thing: Object, tile: PlacedTile | None, offset: complex, opacity: float
) -> None:
    if not (tile and opacity and (image := _picture_of(easel, tile))):
        return
    left, top, width, height = tile.box_as_object(thing)
    size, turn = complex(width, height), cmath.rect(1, math.radians(thing.rotation or 0))
    middle = offset + complex(thing.x, thing.y) + (complex(left, top) + size / 2) * turn
    if thing.rotation and width and height:
        side = max(image.size) / max(width, height)  # its pixels to one of the map's
        image = image.resize((math.ceil(width * side), math.ceil(height * side)))
        image = image.rotate(-thing.rotation, expand=True)
        size = complex(*image.size) / side
    easel.stamp(image, middle - size / 2, size, opacity)


def _picture_of(easel: Easel, placed: PlacedTile) -> Image.Image | None:
    tile, tileset = placed.tile, placed.tileset
    if sheet := _sheet_of(easel, placed.folder, tile):
        size = tile.width or sheet.width, tile.height or sheet.height
        image = cut(sheet, _number(tile.x), _number(tile.y), *size)
    elif tileset.tilewidth and (sheet := _sheet_of(easel, placed.folder, tileset)):
        margin, gap = _number(tileset.margin), max(_number(tileset.spacing), 0)
        across, down = tileset.tilewidth + gap, tileset.tileheight + gap
        row, column = divmod(tile.id, max((sheet.width - margin + gap) // across, 1))
        corner = margin + column * across, margin + row * down
        image = cut(sheet, *corner, tileset.tilewidth, tileset.tileheight)
    else:
        return None
    return flipped(image, *(placed.flips & flag for flag in (FLIP_X, FLIP_Y, FLIP_DIAGONAL)))


def _sheet_of(easel: Easel, folder: Path, part: Described | Tileset) -> Image.Image | None:
    return easel.sheet(folder, str(part.image), str(part.transparentcolor)) if part.image else None
