"""Paints a Tiled map as Tiled shows it: its visible tiles, tile objects and image layers."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from footfall.components.records import Array
from footfall.game.levels.formats.native import checked
from footfall.game.levels.formats.tile_canvas import Easel, cut, flipped
from footfall.game.levels.formats.tiled.library import Library
from footfall.game.levels.formats.tiled.maps import extent_of, gids_of, layer_shift
from footfall.game.levels.formats.tiled.model import (
    Described,
    Layer,
    Map,
    Object,
    Pixels,
    Tile,
    Tileset,
)
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.tiled.shapes import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_BITS,
    PlacedTile,
)
from footfall.game.levels.formats.tiled.views import Orthogonal, view_of
from footfall.game.levels.formats.tiles import check_tile_count
from footfall.systems.arguments import MAX_NESTING

_MOST_ODD_TILES = 200_000  # in a layer, that do not fill their cells and so are painted one by one


def paint(easel: Easel, text: str, folder: Path) -> None:
    tiled = parse(text, Map)
    library, layers = Library(tiled.tilesets, folder), list(_flatten(tiled.layers, 0j, 1.0, 0))
    left, top, right, bottom = extent = extent_of(tiled, (layer for layer, _, _ in layers))
    check_tile_count(right - left, bottom - top)
    view = view_of(tiled)
    for layer, offset, opacity in (each for each in layers if each[2] > 0):
        if layer.type == "tilelayer":
            corner, gids = complex(left, top) + layer_shift(layer), gids_of(tiled, layer, extent)
            _paint_tiles(easel, library, view, gids, corner, offset, opacity)
        elif image := _sheet_of(easel, folder, layer):
            easel.stamp(image, offset, opacity=opacity)
        for thing in sorted(layer.objects, key=lambda thing: _drawn_at(view, thing).imag):
            opacity_of_thing = opacity * _opacity_of(thing)
            _paint_object(easel, view, *library.resolve(thing), offset, opacity_of_thing)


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
    easel: Easel,
    library: Library,
    view: Orthogonal,
    gids: Array,
    corner: complex,
    offset: complex,
    opacity: float,
) -> None:
    """`corner` is where `gids` begins, in tiles."""
    regular, odd = {}, {}
    for gid in np.unique(gids[gids & TILE_BITS > 0]).tolist():
        if (tile := library.tile(gid)) and (image := _picture_of(easel, tile)):
            box = _sized_by(image, tile).box_in_cell(view.drawn_cell)
            if box == (0, 0, *view.cell) and not view.slant:
                regular[gid] = image
            else:
                odd[gid] = image, complex(*box[:2]), complex(*box[2:])
    if regular:
        origin = offset + complex(corner.real * view.cell[0], corner.imag * view.cell[1])
        easel.lay(gids, regular, origin, complex(*view.cell), opacity)
    cells = np.argwhere(np.isin(gids, list(odd)))[:_MOST_ODD_TILES]
    corners = (cells[:, ::-1] + (corner.real, corner.imag)) * view.cell
    if view.slant:
        corners = view.slant.project(corners) - (view.drawn_cell[0] / 2, 0)
    for index in np.argsort(corners[:, 1], kind="stable").tolist():  # from the back
        image, shift, size = odd[gids[tuple(cells[index])]]
        easel.stamp(image, offset + complex(*corners[index]) + shift, size, opacity)


def _sized_by(image: Image.Image, placed: PlacedTile) -> PlacedTile:
    """A file need not state the size of a tile's image."""
    width, height = image.size[::-1] if placed.flips & FLIP_DIAGONAL else image.size
    return replace(placed, tile=Tile(width=width, height=height))


def _drawn_at(view: Orthogonal, thing: Object) -> complex:
    at = np.array([[thing.x, thing.y]])
    return complex(*(view.slant.project(at) if view.slant else at)[0])


def _paint_object(
    easel: Easel,
    view: Orthogonal,
    thing: Object,
    tile: PlacedTile | None,
    offset: complex,
    opacity: float,
) -> None:
    if not (tile and opacity and (image := _picture_of(easel, tile))):
        return
    left, top, width, height = tile.box_as_object(thing, is_isometric=view.slant is not None)
    size, turn = complex(width, height), cmath.rect(1, math.radians(thing.rotation or 0))
    middle = offset + _drawn_at(view, thing) + (complex(left, top) + size / 2) * turn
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
