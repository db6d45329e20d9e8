"""Paints a map's tiles into one picture. Places are in the map's pixels, with y down."""

import cmath
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from PIL import Image

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import referred_file
from footfall.game.levels.formats.ldtk import layers_of
from footfall.game.levels.formats.ldtk_model import LDTK_FLIP_X, LDTK_FLIP_Y, LdtkTile
from footfall.game.levels.formats.reading import MAX_NESTING, check_tile_count, checked
from footfall.game.levels.formats.tiled.library import TileLibrary
from footfall.game.levels.formats.tiled.model import (
    Map,
    Object,
    Pixels,
    Tile,
    TiledElement,
    TiledLayer,
    Tileset,
)
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.tiled.reader import extent_of, gids_of, layer_shift
from footfall.game.levels.formats.tiled.shapes import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_BITS,
    OrthogonalView,
    PlacedTile,
    view_of,
)
from footfall.game.levels.images import read_image

_MAX_SIDE = 4096  # pixels a side; a larger map is scaled down

_MAX_ODD_TILES = 200_000  # in a layer, that do not fill their cells and so are painted one by one

_Whole = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
_Share = Annotated[float, Meta(ge=0, le=1)]


class TileCanvas:
    def __init__(self, top_left: complex, bottom_right: complex) -> None:
        self._origin, size = top_left, bottom_right - top_left
        self._scale = min(_MAX_SIDE / max(size.real, size.imag), 1.0)
        self.image = Image.new("RGBA", self._pixels(size))
        self.sheet = cache(_read_sheet)

    def paste(
        self, tile: Image.Image, at: complex, size: complex | None = None, opacity: float = 1.0
    ) -> None:
        """`at` is its top left corner."""
        size = complex(*tile.size) if size is None else size
        if max(size.real, size.imag) * self._scale > 2 * _MAX_SIDE:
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

    def paste_layer(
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
        self.paste(Image.fromarray(pixels), at, size, opacity)

    def unproject(self, corners: Array) -> Image.Image:
        """A slanted part of it as a rectangle. `corners` go anticlockwise from its top left."""
        quad = (corners - (self._origin.real, self._origin.imag)) * self._scale
        width, height = (max(round(math.dist(quad[0], quad[end])), 1) for end in (3, 1))
        return self.image.transform(
            (width, height), Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BILINEAR
        )

    def _pixels(self, size: complex) -> tuple[int, int]:
        return max(round(size.real * self._scale), 1), max(round(size.imag * self._scale), 1)


def crop(sheet: Image.Image, left: float, top: float, width: float, height: float) -> Image.Image:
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


def paint_tiled(canvas: TileCanvas, text: str, folder: Path) -> None:
    tiled = parse(text, Map)
    library, layers = TileLibrary(tiled.tilesets, folder), list(_flatten(tiled.layers, 0j, 1.0, 0))
    left, top, right, bottom = extent = extent_of(tiled, (layer for layer, _, _ in layers))
    check_tile_count(right - left, bottom - top)
    view = view_of(tiled)
    for layer, offset, opacity in (each for each in layers if each[2] > 0):
        if layer.type == "tilelayer":
            corner, gids = complex(left, top) + layer_shift(layer), gids_of(tiled, layer, extent)
            _paint_tiles(canvas, library, view, gids, corner, offset, opacity)
        elif image := _sheet_of(canvas, folder, layer):
            canvas.paste(image, offset, opacity=opacity)
        for obj in sorted(layer.objects, key=lambda obj: _drawn_at(view, obj).imag):
            opacity_of_thing = opacity * _opacity_of(obj)
            _paint_object(canvas, view, *library.resolve(obj), offset, opacity_of_thing)


def _flatten(
    layers: list[TiledLayer], offset: complex, opacity: float, depth: int
) -> Iterator[tuple[TiledLayer, complex, float]]:
    for layer in layers if depth <= MAX_NESTING else ():
        own = offset + complex(layer.offsetx, layer.offsety), opacity * _opacity_of(layer)
        yield layer, *own
        yield from _flatten(layer.layers, *own, depth + 1)


def _opacity_of(part: TiledElement) -> float:
    return _number(part.opacity) * checked(part.visible, bool)


def _number(value: Any) -> float:
    number: float = checked(value, Pixels)
    return number


def _paint_tiles(
    canvas: TileCanvas,
    library: TileLibrary,
    view: OrthogonalView,
    gids: Array,
    corner: complex,
    offset: complex,
    opacity: float,
) -> None:
    """`corner` is where `gids` begins, in tiles."""
    regular, odd = {}, {}
    for gid in np.unique(gids[gids & TILE_BITS > 0]).tolist():
        if (tile := library.tile(gid)) and (image := _tile_image(canvas, tile)):
            box = _sized_by(image, tile).box_in_cell(view.drawn_cell)
            if box == (0, 0, *view.cell) and not view.slant:
                regular[gid] = image
            else:
                odd[gid] = image, complex(*box[:2]), complex(*box[2:])
    if regular:
        origin = offset + complex(corner.real * view.cell[0], corner.imag * view.cell[1])
        canvas.paste_layer(gids, regular, origin, complex(*view.cell), opacity)
    cells = np.argwhere(np.isin(gids, list(odd)))[:_MAX_ODD_TILES]
    corners = (cells[:, ::-1] + (corner.real, corner.imag)) * view.cell
    if view.slant:
        corners = view.slant.project(corners) - (view.drawn_cell[0] / 2, 0)
    for index in np.argsort(corners[:, 1], kind="stable").tolist():  # from the back
        image, shift, size = odd[gids[tuple(cells[index])]]
        canvas.paste(image, offset + complex(*corners[index]) + shift, size, opacity)


def _sized_by(image: Image.Image, placed: PlacedTile) -> PlacedTile:
    """A file need not state the size of a tile's image."""
    width, height = image.size[::-1] if placed.flips & FLIP_DIAGONAL else image.size
    return replace(placed, tile=Tile(width=width, height=height))


def _drawn_at(view: OrthogonalView, obj: Object) -> complex:
    at = np.array([[obj.x, obj.y]])
    return complex(*(view.slant.project(at) if view.slant else at)[0])


def _paint_object(
    canvas: TileCanvas,
    view: OrthogonalView,
    obj: Object,
    tile: PlacedTile | None,
    offset: complex,
    opacity: float,
) -> None:
    if not (tile and opacity and (image := _tile_image(canvas, tile))):
        return
    left, top, width, height = tile.box_as_object(obj, is_isometric=view.slant is not None)
    size, turn = complex(width, height), cmath.rect(1, math.radians(obj.rotation or 0))
    middle = offset + _drawn_at(view, obj) + (complex(left, top) + size / 2) * turn
    if obj.rotation and width and height:
        side = max(image.size) / max(width, height)  # its pixels to one of the map's
        image = image.resize((math.ceil(width * side), math.ceil(height * side)))
        image = image.rotate(-obj.rotation, expand=True)
        size = complex(*image.size) / side
    canvas.paste(image, middle - size / 2, size, opacity)


def _tile_image(canvas: TileCanvas, placed: PlacedTile) -> Image.Image | None:
    tile, tileset = placed.tile, placed.tileset
    if sheet := _sheet_of(canvas, placed.folder, tile):
        size = tile.width or sheet.width, tile.height or sheet.height
        image = crop(sheet, _number(tile.x), _number(tile.y), *size)
    elif tileset.tilewidth and (sheet := _sheet_of(canvas, placed.folder, tileset)):
        margin, gap = _number(tileset.margin), max(_number(tileset.spacing), 0)
        across, down = tileset.tilewidth + gap, tileset.tileheight + gap
        row, column = divmod(tile.id, max((sheet.width - margin + gap) // across, 1))
        corner = margin + column * across, margin + row * down
        image = crop(sheet, *corner, tileset.tilewidth, tileset.tileheight)
    else:
        return None
    return flipped(image, *(placed.flips & flag for flag in (FLIP_X, FLIP_Y, FLIP_DIAGONAL)))


def _sheet_of(canvas: TileCanvas, folder: Path, part: TiledElement | Tileset) -> Image.Image | None:
    return canvas.sheet(folder, str(part.image), str(part.transparentcolor)) if part.image else None


class _DrawnTile(LdtkTile, kw_only=True):
    src: tuple[_Whole, _Whole]
    a: _Share = 1.0  # opacity


def paint_ldtk(canvas: TileCanvas, document: Any, folder: Path, name: str | None) -> None:
    for layer in reversed(layers_of(document, folder, name)):
        # An external level's paths start from its project, one folder up.
        sheet = canvas.sheet(folder, str(layer.image)) or canvas.sheet(
            folder.parent, str(layer.image)
        )
        if not (layer.visible and sheet):
            continue
        origin, opacity = complex(layer.left, layer.top), checked(layer.opacity, float)
        for listed in (layer.auto_layer_tiles, layer.grid_tiles):
            for tile in checked(listed, list[_DrawnTile]):
                image = crop(sheet, *tile.src, layer.cell, layer.cell)
                image = flipped(image, tile.f & LDTK_FLIP_X, tile.f & LDTK_FLIP_Y)
                canvas.paste(image, origin + complex(*tile.px), opacity=opacity * tile.a)
