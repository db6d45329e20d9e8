"""Paints a map's tiles into one picture. Places are in the map's pixels, with y down."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Pair
from footfall.components.records import Array
from footfall.game.files import read_text, referred_file
from footfall.game.levels.formats.ldtk import DrawnTile, is_ldtk, open_level
from footfall.game.levels.formats.reading import checked
from footfall.game.levels.formats.tiled import model, shapes
from footfall.game.levels.formats.tiled.reader import FlatLayer, FlatMap
from footfall.game.levels.images import read_image

_MAX_SIDE = 4096  # pixels a side; a larger map is scaled down
_MAX_ODD_TILES = 200_000  # in a layer, that do not fill their cells and so are painted one by one


class TileCanvas:
    """The picture of a box of a map, scaled down if it is large, and the images read for it."""

    def __init__(self, top_left: complex, bottom_right: complex) -> None:
        self._origin, size = top_left, bottom_right - top_left
        self._scale = min(_MAX_SIDE / max(size.real, size.imag), 1.0)
        width, height = (max(round(side * self._scale), 1) for side in (size.real, size.imag))
        self.image = Image.new("RGBA", (width, height))
        self.sheet = cache(_read_sheet)

    def sheet_of(self, folder: Path, part: model.MapElement | model.Tileset) -> Image.Image | None:
        """The image that a part of a Tiled map names, if it is there."""
        name, clear = part.image, part.transparentcolor
        return self.sheet(folder, str(name), str(clear)) if name else None

    def paste(
        self, tile: Image.Image, at: complex, size: complex | None = None, opacity: float = 1.0
    ) -> None:
        """Draw an image with its top left corner `at`, stretched to `size`."""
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

    def mosaic(self, keys: Array, tiles: Mapping[int, Image.Image], cell: Pair) -> Image.Image:
        """An image with the tile for each key in its cell. Keys without a tile are left clear."""
        width, height = (math.ceil(side * self._scale) for side in cell)
        known, places = np.unique(keys, return_inverse=True)
        stack = np.zeros((len(known), height, width, 4), np.uint8)
        for index, key in enumerate(known.tolist()):
            if key in tiles:
                stack[index] = np.asarray(_resized(tiles[key], (width, height)))
        cells = stack[places.reshape(keys.shape)]
        return Image.fromarray(cells.swapaxes(1, 2).reshape(len(keys) * height, -1, 4))

    def unproject(self, corners: Array) -> Image.Image:
        """A slanted part of it as a rectangle. `corners` go anticlockwise from its top left."""
        quad = (corners - (self._origin.real, self._origin.imag)) * self._scale
        width, height = (max(round(math.dist(quad[0], quad[end])), 1) for end in (3, 1))
        return self.image.transform(
            (width, height), Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BILINEAR
        )


def _crop(sheet: Image.Image, left: float, top: float, width: float, height: float) -> Image.Image:
    """As much of that rectangle as the sheet has."""
    left, top = min(max(left, 0), sheet.width - 1), min(max(top, 0), sheet.height - 1)
    right, bottom = min(left + max(width, 1), sheet.width), min(top + max(height, 1), sheet.height)
    return sheet.crop((left, top, right, bottom))


def _flipped(tile: Image.Image, across: int, down: int, diagonally: int = 0) -> Image.Image:
    tile = tile.transpose(Image.Transpose.TRANSPOSE) if diagonally else tile
    tile = ImageOps.mirror(tile) if across else tile
    return ImageOps.flip(tile) if down else tile


def _resized(tile: Image.Image, sides: tuple[int, int]) -> Image.Image:
    method = Image.Resampling.BOX if sides[0] < tile.width else Image.Resampling.NEAREST
    return tile if tile.size == sides else tile.resize(sides, method)


def _read_sheet(folder: Path, name: str | None, clear: str = "") -> Image.Image | None:
    """Read an image, or give None. `clear` is the hex code of a colour to make transparent."""
    try:
        sheet = read_image(referred_file(folder, name or "", "image"))
        colour = list(bytes.fromhex(clear.lstrip("#")[-6:]))
    except (FootfallError, ValueError):
        return None
    if len(colour) == 3:
        sheet.paste(0, Image.fromarray((np.asarray(sheet)[..., :3] == colour).all(axis=2)))
    return sheet


def paint_map(file: Path, name: str | None, corners: Array) -> TileCanvas:
    """Paint the box round `corners` of a Tiled map, or of the LDtk level `name`."""
    document = model.parse(read_text(file), dict[str, Any])
    canvas = TileCanvas(complex(*corners.min(axis=0)), complex(*corners.max(axis=0)))
    if is_ldtk(document):
        _paint_ldtk(canvas, document, file.parent, name)
    else:
        _paint_tiled(canvas, document, file.parent)
    return canvas


def _paint_tiled(canvas: TileCanvas, document: Any, folder: Path) -> None:
    """Paint a Tiled map as Tiled shows it: its visible tiles, tile objects and image layers."""
    tiled = FlatMap(checked(document, model.Map), folder)
    for flat in tiled.layers:
        layer, opacity = flat.layer, math.prod(map(_opacity_of, flat.ancestry))
        if opacity <= 0:
            continue
        if layer.type == "tilelayer":
            _paint_tiles(canvas, tiled, flat, opacity)
        elif image := canvas.sheet_of(folder, layer):
            canvas.paste(image, flat.offset, opacity=opacity)
        for obj in sorted(layer.objects, key=lambda obj: shapes.drawn_at(obj, tiled.view.iso).imag):
            _paint_object(canvas, tiled, obj, flat.offset, opacity * _opacity_of(obj))


def _opacity_of(part: model.MapElement) -> float:
    return _number(part.opacity) * checked(part.visible, bool)


def _number(value: Any) -> float:
    return float(checked(value, model.Pixels))


def _paint_tiles(canvas: TileCanvas, tiled: FlatMap, flat: FlatLayer, opacity: float) -> None:
    """Paint a tile layer: at once the tiles that fill their cells, and the others one by one."""
    view, gids, corner = tiled.view, tiled.gids(flat.layer), tiled.corner(flat.layer)
    regular, odd = {}, {}
    for gid in np.unique(gids[gids & shapes.TILE_BITS > 0]).tolist():
        if (tile := tiled.library.tile(gid)) and (image := _tile_image(canvas, tile)):
            # A file need not state the size of a tile's image.
            width, height = image.size[::-1] if tile.flips & shapes.FLIP_DIAGONAL else image.size
            sized = replace(tile, tile=model.Tile(width=width, height=height))
            if (box := sized.box_in_cell(view.drawn_cell)) == (0, 0, *view.cell) and not view.iso:
                regular[gid] = image
            else:
                odd[gid] = image, complex(*box[:2]), complex(*box[2:])
    if regular:
        origin = flat.offset + complex(corner.real * view.cell[0], corner.imag * view.cell[1])
        size = complex(tiled.columns * view.cell[0], tiled.rows * view.cell[1])
        canvas.paste(canvas.mosaic(gids, regular, view.cell), origin, size, opacity)
    cells = np.argwhere(np.isin(gids, list(odd)))[:_MAX_ODD_TILES]
    corners = (cells[:, ::-1] + (corner.real, corner.imag)) * view.cell
    if view.iso:
        corners = view.iso.project(corners) - (view.drawn_cell[0] / 2, 0)
    for index in np.argsort(corners[:, 1], kind="stable").tolist():  # from the back
        image, shift, size = odd[gids[tuple(cells[index])]]
        canvas.paste(image, flat.offset + complex(*corners[index]) + shift, size, opacity)


def _paint_object(
    canvas: TileCanvas, tiled: FlatMap, obj: model.Object, offset: complex, opacity: float
) -> None:
    obj, tile = tiled.library.resolve(obj)
    if not (tile and opacity and (image := _tile_image(canvas, tile))):
        return
    left, top, width, height = tile.box_as_object(obj, is_isometric=tiled.view.iso is not None)
    size, turn = complex(width, height), cmath.rect(1, math.radians(obj.rotation or 0))
    middle = offset + shapes.drawn_at(obj, tiled.view.iso) + (complex(left, top) + size / 2) * turn
    if obj.rotation and width and height:
        side = max(image.size) / max(width, height)  # its pixels to one of the map's
        image = image.resize((math.ceil(width * side), math.ceil(height * side)))
        image = image.rotate(-obj.rotation, expand=True)
        size = complex(*image.size) / side
    canvas.paste(image, middle - size / 2, size, opacity)


def _tile_image(canvas: TileCanvas, placed: shapes.PlacedTile) -> Image.Image | None:
    """A tile's own image or its part of its tileset's, flipped. None if that is missing."""
    tile, tileset = placed.tile, placed.tileset
    if sheet := canvas.sheet_of(placed.folder, tile):
        size = tile.width or sheet.width, tile.height or sheet.height
        image = _crop(sheet, _number(tile.x), _number(tile.y), *size)
    elif tileset.tilewidth and (sheet := canvas.sheet_of(placed.folder, tileset)):
        margin, gap = _number(tileset.margin), max(_number(tileset.spacing), 0)
        across, down = tileset.tilewidth + gap, tileset.tileheight + gap
        row, column = divmod(tile.id, max((sheet.width - margin + gap) // across, 1))
        corner = margin + column * across, margin + row * down
        image = _crop(sheet, *corner, tileset.tilewidth, tileset.tileheight)
    else:
        return None
    return _flipped(image, *(placed.flips & flag for flag in shapes.FLIPS))


def _paint_ldtk(canvas: TileCanvas, document: Any, folder: Path, name: str | None) -> None:
    """Paint the visible tile layers and auto-layers of an LDtk level."""
    for layer in reversed(open_level(document, folder, name, [])[1].layer_instances or []):
        # An external level's paths start from its project, one folder up.
        path = str(layer.image)
        sheet = canvas.sheet(folder, path) or canvas.sheet(folder.parent, path)
        if layer.visible and sheet:
            origin, opacity = complex(layer.left, layer.top), checked(layer.opacity, float)
            listed = checked((layer.auto_layer_tiles, layer.grid_tiles), list[list[DrawnTile]])
            for tile in listed[0] + listed[1]:
                image = _flipped(_crop(sheet, *tile.src, layer.cell, layer.cell), *tile.flips)
                canvas.paste(image, origin + complex(*tile.px), opacity=opacity * tile.a)
