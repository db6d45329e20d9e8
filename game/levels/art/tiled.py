"""Reads the art of a Tiled map, as Tiled shows it. Places are in its pixels, with y down."""

import cmath
import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from msgspec import Meta, Struct
from PIL import Image, ImageChops

from footfall.components.records import Array, as_pairs, as_points
from footfall.game.files import prefix_errors
from footfall.game.levels.art.builder import (
    NO_TILE,
    ArtBuilder,
    Frames,
    part_of,
    read_colour,
    repeats,
)
from footfall.game.levels.art.model import Axes, Placements, extent_of
from footfall.game.levels.art.stacking import ArtLayer
from footfall.game.levels.formats.object_import import Rectangle
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.formats.tiled import definitions, model, shapes
from footfall.game.levels.formats.tiled.reader import FlatLayer, FlatMap, shift_of
from footfall.game.levels.formats.tiled.shapes import PlacedTile
from footfall.game.levels.formats.wall_selection import WallSelector, is_true, normal_name
from footfall.game.levels.map_details import names_of_layer
from footfall.systems.spatial.cell_grid import Box

_WHITE = 255, 255, 255
_CORNERS = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)])  # a picture's top left, and the next two


class _Frame(Struct):
    tileid: model.Count
    duration: Annotated[float, Meta(ge=0, lt=1 << 31)] = 0  # ms


def read_art(builder: ArtBuilder, document: Any, file: Path, bounds: Box) -> None:
    """Add a map's visible tile, object and image layers. `bounds` are its level's."""
    tiled = FlatMap(checked(document, model.Map), file.parent)
    classes = definitions.load_classes(LoadContext(file, None, WallSelector(None)))
    builder.origin = complex(_cell_corners(tiled, np.array([complex(*tiled.whole[:2])]))[0])
    builder.background = read_colour(tiled.tiled.backgroundcolor)
    for flat in tiled.layers:
        with prefix_errors(f"layer {'/'.join(flat.path)!r}"):
            reader = _LayerArt(builder, tiled, flat)
            if reader.opacity > 0 and not builder.hides(*names_of_layer(flat.path)):
                layer = reader.read(file.parent, bounds)
                builder.layers.append(layer._replace(above=_stated_above(flat, classes)))


def _stated_above(flat: FlatLayer, classes: definitions.CustomClasses) -> bool | None:
    """A layer's property `above`, or else that of the nearest group that has one."""
    stated = (classes.typed_values(each.class_, each) for each in flat.ancestry)
    values = {normal_name(name): value for each in stated for name, value in each.items()}
    return is_true(values["above"]) if "above" in values else None


class _LayerArt:
    """Turns one layer into tiles, with the opacity and tint of the groups that it is in."""

    def __init__(self, builder: ArtBuilder, tiled: FlatMap, flat: FlatLayer) -> None:
        self._builder, self._map, self._flat, self._layer = builder, tiled, flat, flat.layer
        tints = [tint for each in flat.ancestry if (tint := read_colour(each.tintcolor))]
        *tint, alpha = (np.array(tints).reshape(-1, 4) / 255).prod(axis=0).tolist()
        self._tint = tuple(round(255 * share) for share in tint)
        self.opacity = alpha * math.prod(map(_opacity_of, flat.ancestry))
        self._known: dict[tuple[int, int], Frames] = {}  # by the ids of a tileset and a tile

    def read(self, folder: Path, bounds: Box) -> ArtLayer:
        if self._layer.type == "tilelayer":
            return self._tile_layer()
        if self._layer.type == "imagelayer":
            return self._image_layer(folder, bounds)
        return self._object_layer()

    def _tile_layer(self) -> ArtLayer:
        gids, corners = self._filled_cells()
        kinds, which = np.unique(gids, return_inverse=True)
        tiles = np.array([self._cell_tile(gid) for gid in kinds.tolist()], np.int32)
        placed = self._builder.placed(tiles[which], corners)
        return ArtLayer(self._flat.path, placed, len(placed.at) * math.prod(self._map.view.cell))

    def _filled_cells(self) -> tuple[Array, Array]:
        """The gids that a layer has, and the top left of each one's cell, in drawing order."""
        gids, cells = [np.zeros(0, np.uint32)], [np.zeros(0, complex)]
        shift = shift_of(self._layer)
        for chunk in self._map.chunks(self._layer):
            data = model.decode_tiles(chunk, self._layer)
            rows, columns = np.nonzero(data & shapes.TILE_BITS)
            gids.append(data[rows, columns])
            cells.append(columns + 1j * rows + (complex(chunk.x, chunk.y) + shift))
        corners = _cell_corners(self._map, np.concatenate(cells))
        way = "" if self._map.view.iso else str(self._map.tiled.renderorder)
        xs, ys = corners.real * (-1) ** ("left" in way), corners.imag * (-1) ** ("up" in way)
        order = np.lexsort((xs, ys))
        return np.concatenate(gids)[order], corners[order]

    def _cell_tile(self, gid: int) -> int:
        if not ((tile := self._map.library.tile(gid)) and (frames := self._frames(tile))):
            return NO_TILE
        shape = _shape_in(tile, _sized(tile, frames).box_in_cell(self._map.view.drawn_cell))
        moved = shape._replace(origin=shape.origin + self._flat.offset)
        return self._builder.tile(frames, moved, self.opacity)

    def _image_layer(self, folder: Path, bounds: Box) -> ArtLayer:
        if not (image := self._sheet(folder, self._layer)):
            return ArtLayer(self._flat.path, Placements.joined([]))
        size, origin = complex(*image.size), self._builder.origin
        corner = self._flat.offset + shift_of(self._layer)
        ground = shapely.get_coordinates(shapely.box(*bounds))
        low, high = extent_of(as_points(self._builder.details.frame.to_pixels(ground)) - corner)
        at = repeats(size, low, high, (is_true(self._layer.repeatx), is_true(self._layer.repeaty)))
        tile = self._builder.still(self._tinted(image), corner - origin, size, self.opacity)
        area = min(len(at) * size.real * size.imag, (high - low).real * (high - low).imag)
        return ArtLayer(self._flat.path, self._builder.placed([tile] * len(at), at + origin), area)

    def _object_layer(self) -> ArtLayer:
        objects, iso = self._layer.objects, self._map.view.iso
        if self._layer.draworder != "index":
            objects = sorted(objects, key=lambda obj: shapes.drawn_at(obj, iso).imag)
        tiles, boxes = [], []
        for obj, tile in map(self._map.library.resolve, objects):
            if tile and (number := self._object_tile(obj, tile)) != NO_TILE:
                tiles.append(number)
                boxes.append(self._box_of(obj, tile))
        placed = self._builder.placed(tiles, self._builder.origin)
        return ArtLayer(self._flat.path, placed, boxes=boxes)

    def _object_tile(self, obj: model.Object, tile: PlacedTile) -> int:
        opacity, iso = self.opacity * _opacity_of(obj), self._map.view.iso
        is_shown = opacity > 0 and not self._builder.hides(obj.name, obj.kind or tile.tile.kind)
        if not (is_shown and (frames := self._frames(tile))):
            return NO_TILE
        shape = _shape_in(tile, _sized(tile, frames).box_as_object(obj, iso is not None))
        turn = cmath.rect(1, math.radians(obj.rotation or 0))
        at = shapes.drawn_at(obj, iso) + self._flat.offset - self._builder.origin
        turned = Axes(at + shape.origin * turn, shape.right * turn, shape.down * turn)
        return self._builder.tile(frames, turned, opacity)

    def _box_of(self, obj: model.Object, tile: PlacedTile) -> Box:
        """The bounds of the wall or door that an object would be, in metres."""
        view, frame = self._map.view, replace(self._builder.details.frame, iso=None)
        offset = view.ground_offset(self._flat.offset)
        pixels = shapely.get_coordinates(view.object_shapes(obj, tile))
        metres = frame.to_metres(np.add(pixels, (offset.real, offset.imag)))
        return (*metres.min(axis=0).tolist(), *metres.max(axis=0).tolist())

    def _frames(self, placed: PlacedTile) -> Frames:
        """A tile's animation, or else its one picture. Empty if its image is missing."""
        if (key := (id(placed.tileset), placed.tile.id)) not in self._known:
            self._known[key] = self._read_frames(placed)
        return self._known[key]

    def _read_frames(self, placed: PlacedTile) -> Frames:
        frames = []
        for frame in checked(placed.tile.animation or [], list[_Frame]):
            if frame.duration >= 1 and (image := self._picture(placed.sibling(frame.tileid))):
                frames.append((image, round(frame.duration)))
        return frames or [(image, 1) for image in [self._picture(placed)] if image]

    def _picture(self, placed: PlacedTile) -> Image.Image | None:
        """A tile's own image, or its part of its tileset's."""
        tile, tileset = placed.tile, placed.tileset
        if sheet := self._sheet(placed.folder, tile):
            corner = complex(_number(tile.x), _number(tile.y))
            size = complex(tile.width or sheet.width, tile.height or sheet.height)
        elif tileset.tilewidth and (sheet := self._sheet(placed.folder, tileset)):
            margin, gap = _number(tileset.margin), max(_number(tileset.spacing), 0)
            across, down = tileset.tilewidth + gap, tileset.tileheight + gap
            row, column = divmod(tile.id, max((sheet.width - margin + gap) // across, 1))
            corner = complex(margin + column * across, margin + row * down)
            size = complex(tileset.tilewidth, tileset.tileheight)
        else:
            return None
        return (image := part_of(sheet, corner, size)) and self._tinted(image)

    def _sheet(self, folder: Path, part: model.MapElement | model.Tileset) -> Image.Image | None:
        """The image that a part of the map names, if it is there."""
        if not part.image:
            return None
        return self._builder.sheet(folder, str(part.image), read_colour(part.transparentcolor))

    def _tinted(self, image: Image.Image) -> Image.Image:
        if self._tint == _WHITE:
            return image
        return ImageChops.multiply(image, Image.new("RGBA", image.size, self._tint))


def _cell_corners(tiled: FlatMap, cells: Array) -> Array:
    """The top left of the box in which each cell is drawn."""
    view = tiled.view
    corners = cells.real * view.cell[0] + 1j * view.cell[1] * cells.imag
    if view.iso:
        return as_points(view.iso.project(as_pairs(corners))) - view.drawn_cell[0] / 2
    return np.asarray(corners)


def _sized(tile: PlacedTile, frames: Frames) -> PlacedTile:
    """The tile with the size of its picture, which a file need not state."""
    width, height = frames[0][0].size
    return replace(tile, tile=model.Tile(width=width, height=height))


def _shape_in(tile: PlacedTile, box: Rectangle) -> Axes:
    corner, right, down = as_points(tile.fit_points(_CORNERS, box)).tolist()
    return Axes(corner, right - corner, down - corner)


def _opacity_of(part: model.MapElement) -> float:
    return _number(part.opacity) * checked(part.visible, bool)


def _number(value: Any) -> float:
    return float(checked(value, model.Pixels))
