"""Reads the art of an LDtk level, as LDtk shows it. Places are in its pixels, with y down."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field
from PIL import Image

from footfall.components.errors import FootfallError
from footfall.game.files import prefix_errors
from footfall.game.levels.art.builder import NO_TILE, ArtBuilder, part_of, read_colour, repeats
from footfall.game.levels.art.model import Axes
from footfall.game.levels.art.stacking import ArtLayer
from footfall.game.levels.formats import ldtk
from footfall.game.levels.formats.ldtk import DrawnTile, LdtkEntity, LdtkLayer, LdtkLevel
from footfall.game.levels.formats.reading import checked
from footfall.game.levels.images import MAX_PIXELS

_Pixels = Annotated[float, Meta(ge=-(1 << 30), le=1 << 30)]
_Border = Annotated[int, Meta(ge=0, le=1 << 30)]
_Rectangle = tuple[_Pixels, _Pixels, _Pixels, _Pixels]


class _TileRectangle(Struct, rename="camel"):
    tileset_uid: int
    x: _Pixels = 0
    y: _Pixels = 0
    w: _Pixels = 0
    h: _Pixels = 0
    src_rect: _Rectangle | None = None  # before LDtk 1.0


class _BackgroundPlace(Struct, rename="camel"):
    top_left_px: tuple[_Pixels, _Pixels] = (0, 0)
    scale: tuple[_Pixels, _Pixels] = (1, 1)
    crop_rect: _Rectangle = field(default=(0, 0, 1 << 30, 1 << 30))


def read_art(builder: ArtBuilder, document: Any, file: Path) -> None:
    """Add a level's background, and its visible tile layers, auto-layers and entities."""
    project, level = ldtk.open_level(document, file.parent, builder.details.name, [])
    is_alone = "layerInstances" in document
    defs = ldtk.defs_near(file.parent, []) if is_alone else project.defs
    # The paths in a level's own file start from its project, one folder up.
    reader = _LevelReader(builder, defs, file.parent.parent if is_alone else file.parent)
    builder.background = read_colour(level.background_colour)
    reader.add_background(level)
    for layer in reversed(level.layer_instances or []):
        with prefix_errors(f"layer {layer.name!r}"):
            if checked(layer.visible, bool) and not builder.hides(layer.name):
                read = reader.entity_layer if layer.kind == "Entities" else reader.tile_layer
                builder.layers.append(read(layer, checked(layer.opacity, _Pixels)))


class _LevelReader:
    """Turns the parts of one level into tiles."""

    def __init__(self, builder: ArtBuilder, defs: ldtk.Definitions, folder: Path) -> None:
        self._builder, self._defs, self._folder = builder, defs, folder
        self._tilesets = {tileset.uid: tileset for tileset in defs.tilesets}
        self._entities = {entity.identifier: entity for entity in defs.entities}

    def add_background(self, level: LdtkLevel) -> None:
        place = checked(level.background_place or {}, _BackgroundPlace)
        corner, size = complex(*place.crop_rect[:2]), complex(*place.crop_rect[2:])
        if not (image := self._part(level.bg_rel_path, corner, size)):
            return
        size = complex(image.width * place.scale[0], image.height * place.scale[1])
        corner, whole = complex(*place.top_left_px), complex(level.px_wid, level.px_hei)
        if (tile := self._builder.still(image, corner, size, 1.0)) != NO_TILE:
            at = repeats(size, -corner, whole - corner, (level.bg_pos == "Repeat",) * 2)
            placed = self._builder.placed([tile] * len(at), at)
            self._builder.layers.append(ArtLayer(("",), placed, level.px_wid * level.px_hei))

    def tile_layer(self, layer: LdtkLayer, opacity: float) -> ArtLayer:
        tileset = self._tilesets.get(layer.tileset or -1, ldtk.LdtkTileset())
        side, defined = tileset.tile_grid_size or layer.cell, self._defs.of_layer(layer)
        pivot = complex(defined.tile_pivot_x, defined.tile_pivot_y) if layer.grid_tiles else 0j
        origin = complex(layer.left, layer.top) + pivot * (layer.cell - side)

        @cache
        def tile_of(source: tuple[int, int], flips: tuple[bool, bool], alpha: float) -> int:
            if not (image := self._part(layer.image, complex(*source), complex(side, side))):
                return NO_TILE
            # A tile of another size than its cell is flipped about the cell.
            across, down = image.width * (-1) ** flips[0], 1j * image.height * (-1) ** flips[1]
            shape = Axes(origin + complex(*flips) * layer.cell, across, down)
            return self._builder.tile([(image, 1)], shape, opacity * alpha)

        auto, drawn = checked((layer.auto_layer_tiles, layer.grid_tiles), list[list[DrawnTile]])
        tiles = [tile_of(each.src, each.flips, each.a) for each in auto + drawn]
        placed = self._builder.placed(tiles, np.array([complex(*it.px) for it in auto + drawn]))
        return ArtLayer((layer.name,), placed, len(np.unique(placed.at)) * layer.cell**2)

    def entity_layer(self, layer: LdtkLayer, opacity: float) -> ArtLayer:
        tiles, boxes = [], []
        # LDtk lists entities as they were made, which says nothing of what is in front.
        for entity in sorted(layer.entity_instances, key=lambda it: layer.box_of(it)[3]):
            left, top, right, bottom = layer.box_of(entity)
            if (tile := self._entity_tile(entity, complex(left, top), opacity)) != NO_TILE:
                metres = self._builder.details.frame.to_metres(
                    np.array([(left, bottom), (right, top)])
                )
                tiles.append(tile)
                boxes.append(tuple(metres.ravel().tolist()))
        return ArtLayer((layer.name,), self._builder.placed(tiles, 0j), boxes=boxes)

    def _entity_tile(self, entity: LdtkEntity, corner: complex, opacity: float) -> int:
        """Add an entity's tile, which LDtk has already chosen by its fields or its type."""
        if not entity.tile or self._builder.hides(entity.kind, entity.name):
            return NO_TILE
        source = checked(entity.tile, _TileRectangle)
        x, y, width, height = source.src_rect or (source.x, source.y, source.w, source.h)
        tileset = self._tilesets.get(source.tileset_uid, ldtk.LdtkTileset())
        if not (image := self._part(tileset.rel_path, complex(x, y), complex(width, height))):
            return NO_TILE
        defined = self._entities.get(entity.kind, ldtk.EntityDefinition(identifier=""))
        borders = checked(defined.nine_slice_borders or [], list[_Border])
        room = entity.width or image.width, entity.height or image.height
        image, size = _fitted(image, room, defined.tile_render_mode, borders)
        spare = complex(entity.width, entity.height) - size
        corner += complex(spare.real * entity.pivot[0], spare.imag * entity.pivot[1])
        opacity *= checked(defined.tile_opacity, _Pixels)
        return self._builder.still(image, corner, size, opacity)

    def _part(self, path: object, corner: complex, size: complex) -> Image.Image | None:
        sheet = self._builder.sheet(self._folder, str(path)) if path else None
        return sheet and part_of(sheet, corner, size)


def _fitted(
    image: Image.Image, room: tuple[int, int], mode: object, borders: list[int]
) -> tuple[Image.Image, complex]:
    """What an entity of the size `room` shows of its tile, and how large, by its render mode."""
    size, scales = complex(*room), (room[0] / image.width, room[1] / image.height)
    match mode:
        case "FitInside":
            return image, complex(*image.size) * min(scales)
        case "FullSizeUncropped":
            return image, complex(*image.size)
        case "FullSizeCropped":
            part = part_of(image, 0j, size) or image
            return part, complex(*part.size)
        case "Cover":
            return part_of(image, 0j, size / max(scales)) or image, size
        case "Repeat":
            return _tiled(image, room, [0] * 4), size
        case "NineSlice":
            return _tiled(image, room, [*borders, 0, 0, 0, 0][:4]), size
    return image, size


def _tiled(image: Image.Image, size: tuple[int, int], borders: list[int]) -> Image.Image:
    """An image at another size: its borders are kept, and what lies between them is repeated."""
    if size[0] * size[1] > MAX_PIXELS:
        raise FootfallError(f"an entity's picture is past the limit of {MAX_PIXELS:,} pixels")
    top, right, bottom, left = borders
    rows = _repeated(image.height, size[1], top, bottom)
    return Image.fromarray(np.asarray(image)[rows][:, _repeated(image.width, size[0], left, right)])


def _repeated(side: int, length: int, first: int, last: int) -> Any:
    """Which of `side` pixels each of `length` shows, with so many kept at each end."""
    at = np.arange(length)
    middle = first + (at - first) % max(side - first - last, 1)
    chosen = np.select([at < first, at >= length - last], [at, at + side - length], middle)
    return chosen.clip(0, side - 1)
