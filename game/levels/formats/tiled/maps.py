"""Turns a Tiled map into a level."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import blaming
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.native import checked
from footfall.game.levels.formats.object_import import Furnisher
from footfall.game.levels.formats.selection import Chooser
from footfall.game.levels.formats.tiled.classes import classes_near
from footfall.game.levels.formats.tiled.layers import LayerReader, Sheet
from footfall.game.levels.formats.tiled.library import Library
from footfall.game.levels.formats.tiled.model import Chunk, Layer, Map, Pixels
from footfall.game.levels.formats.tiled.parsing import decode_tiles
from footfall.game.levels.formats.tiled.terrain_sets import TerrainSets
from footfall.game.levels.formats.tiled.views import view_of
from footfall.game.levels.formats.tiles import check_layer_total, check_tile_count
from footfall.systems.arguments import MAX_NESTING


def read_map(tiled: Map, folder: Path, scale: float, chooser: Chooser) -> Blueprint:
    view = view_of(tiled)
    sheets = list(_flatten(tiled.layers, Sheet(Layer(), (), 0j, ())))
    left, top, right, bottom = extent = extent_of(tiled, (it.layer for it in sheets))
    check_tile_count(right - left, bottom - top)
    areas = [
        chunk.width * chunk.height for sheet in sheets for chunk in _chunks(tiled, sheet.layer)
    ]
    layers = sum(sheet.layer.type == "tilelayer" for sheet in sheets)
    check_layer_total(max(sum(areas), layers * (right - left) * (bottom - top)))
    width, height = view.cell
    box = left * width, top * height, right * width, bottom * height
    furnisher = Furnisher(box, width, scale, chooser, view.slant)
    library, classes = Library(tiled.tilesets, folder), classes_near(folder, furnisher.remarks)
    tile_layers = []
    for sheet in sheets:
        furnisher.note_layer(sheet.path)
        reader = LayerReader(sheet, furnisher, library, classes, view)
        with blaming(f"layer {'/'.join(sheet.path)!r}"):
            if sheet.layer.type == "tilelayer":
                corner = complex(left, top) + layer_shift(sheet.layer)
                gids = gids_of(tiled, sheet.layer, extent)
                reader.add_tiles(gids, corner, reader.uses(gids))
                tile_layers.append((sheet, reader, corner))
            for thing in sheet.layer.objects:
                with blaming(f"object {thing.id}"):
                    reader.add_object(*library.resolve(thing), may_grow=tiled.infinite)
    terrains = TerrainSets(chooser, furnisher.remarks)
    for sheet, reader, corner in tile_layers:
        with blaming(f"layer {'/'.join(sheet.path)!r}"):
            if uses := list(reader.terrain_uses(terrains)):
                reader.add_tiles(gids_of(tiled, sheet.layer, extent), corner, uses)
    return furnisher.finish("Tiled")


def _flatten(layers: list[Layer], group: Sheet) -> Iterator[Sheet]:
    if len(group.path) > MAX_NESTING:
        raise FootfallError(f"its groups nest more than {MAX_NESTING} deep")
    for layer in layers:
        offset = group.offset + complex(layer.offsetx, layer.offsety)
        sheet = Sheet(layer, (*group.path, layer.name), offset, (*group.lineage, layer))
        yield from _flatten(layer.layers, sheet) if layer.type == "group" else [sheet]


def layer_shift(layer: Layer) -> complex:
    """Of a tile layer, in tiles."""
    return complex(checked(layer.x, Pixels), checked(layer.y, Pixels))


def _chunks(tiled: Map, layer: Layer) -> list[Chunk]:
    if layer.type != "tilelayer" or tiled.infinite or layer.chunks:
        return layer.chunks
    return [Chunk(0, 0, layer.width or tiled.width, layer.height or tiled.height, layer.data or [])]


def extent_of(tiled: Map, layers: Iterable[Layer]) -> tuple[int, int, int, int]:
    """In tiles. An infinite map reaches as far as its chunks do."""
    chunks = [chunk for layer in layers for chunk in layer.chunks]
    if not chunks:
        return 0, 0, tiled.width, tiled.height
    right, bottom = max(c.x + c.width for c in chunks), max(c.y + c.height for c in chunks)
    return min(c.x for c in chunks), min(c.y for c in chunks), right, bottom


def gids_of(tiled: Map, layer: Layer, extent: tuple[int, int, int, int]) -> Array:
    left, top, right, bottom = extent
    gids = np.zeros((bottom - top, right - left), np.uint32)
    for chunk in _chunks(tiled, layer):
        data = decode_tiles(
            chunk.data, layer.encoding, layer.compression, chunk.width * chunk.height
        )
        window = gids[max(chunk.y - top, 0) :, max(chunk.x - left, 0) :][
            : chunk.height, : chunk.width
        ]
        window[:] = data.reshape(chunk.height, chunk.width)[: len(window), : window.shape[1]]
    return gids
