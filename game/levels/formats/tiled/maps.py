"""Turns a Tiled map into a level."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import blaming
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.furnishing import Furnisher
from footfall.game.levels.formats.native import MAX_NESTING
from footfall.game.levels.formats.selection import Chooser, Labels, is_true
from footfall.game.levels.formats.tiled.library import Library
from footfall.game.levels.formats.tiled.model import Chunk, Layer, Map, Object
from footfall.game.levels.formats.tiled.parsing import decode_tiles
from footfall.game.levels.formats.tiled.shapes import TILE_BITS, PlacedTile, place, plain_shape
from footfall.game.levels.formats.tiles import check_layer_total, check_tile_count


@dataclass(frozen=True)
class _Sheet:
    """A layer, with what it inherits from the groups that it is in."""

    layer: Layer
    path: tuple[str, ...]
    offset: complex
    properties: dict[str, Any]

    def labels(self, tile: PlacedTile | None, thing: Object | None = None) -> Labels:
        sources = [source for source in (tile and tile.tile, thing) if source]
        kinds = [self.layer.class_, *(source.type or source.class_ for source in sources)]
        properties = self.properties | {
            key: value for source in sources for key, value in source.values.items()
        }
        kind = next(filter(None, reversed(kinds)), "")
        return Labels(self.path, kind, properties, has_shapes=bool(tile and tile.colliders))


def read_map(tiled: Map, folder: Path, scale: float, chooser: Chooser) -> Blueprint:
    if tiled.orientation != "orthogonal":
        raise FootfallError(f"{tiled.orientation} maps are not supported, only orthogonal ones")
    sheets = list(_flatten(tiled.layers, _Sheet(Layer(), (), 0j, {})))
    left, top, right, bottom = extent = extent_of(tiled, (it.layer for it in sheets))
    check_tile_count(right - left, bottom - top)
    areas = [
        chunk.width * chunk.height for sheet in sheets for chunk in _chunks(tiled, sheet.layer)
    ]
    layers = sum(sheet.layer.type == "tilelayer" for sheet in sheets)
    check_layer_total(max(sum(areas), layers * (right - left) * (bottom - top)))
    width, height = tiled.tilewidth, tiled.tileheight
    furnisher = Furnisher(
        (left * width, top * height, right * width, bottom * height), width, scale, chooser
    )
    library = Library(tiled.tilesets, folder)
    for sheet in sheets:
        furnisher.note_layer(sheet.path)
        with blaming(f"layer {'/'.join(sheet.path)!r}"):
            if sheet.layer.type == "tilelayer":
                origin = sheet.offset + complex(left * width, top * height)
                _add_tiles(
                    furnisher,
                    library,
                    sheet,
                    gids_of(tiled, sheet.layer, extent),
                    origin,
                    (width, height),
                )
            for thing in sheet.layer.objects:
                with blaming(f"object {thing.id}"):
                    _add_object(furnisher, sheet, *library.resolve(thing))
    return furnisher.finish("Tiled")


def _flatten(layers: list[Layer], group: _Sheet) -> Iterator[_Sheet]:
    if len(group.path) > MAX_NESTING:
        raise FootfallError(f"its groups nest more than {MAX_NESTING} deep")
    for layer in layers:
        offset = group.offset + complex(layer.offsetx, layer.offsety)
        sheet = _Sheet(layer, (*group.path, layer.name), offset, group.properties | layer.values)
        yield from _flatten(layer.layers, sheet) if layer.type == "group" else [sheet]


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


def _add_tiles(
    furnisher: Furnisher,
    library: Library,
    sheet: _Sheet,
    gids: Array,
    origin: complex,
    cell: tuple[float, float],
) -> None:
    """Tiles that fill their cells are merged with their like. The rest are placed one by one."""
    whole_cell = shapely.box(0, 0, *cell)
    alike: dict[object, tuple[Labels, str, list[int]]] = {}
    for gid in np.unique(gids).tolist():
        if not gid & TILE_BITS:
            continue
        tile = library.tile(gid)
        labels = sheet.labels(tile)
        if (role := furnisher.role_of(labels)) is None:
            continue
        shapes = tile.in_cell(cell) if tile and tile.tileset.tilewidth else [whole_cell]
        fills_cell = len(shapes) == 1 and shapes[0].is_valid and shapes[0].equals(whole_cell)
        if fills_cell or role != "wall":
            key = (
                is_true(labels.properties.get("see_through", False))
                if role == "wall"
                else repr(labels)
            )
            alike.setdefault(key, (labels, role, []))[2].append(gid)
        else:
            row, column = np.nonzero(gids == gid)
            corners = np.column_stack([origin.real + column * cell[0], origin.imag + row * cell[1]])
            furnisher.count_vertices(
                0, ahead=len(corners) * int(shapely.get_num_coordinates(shapes).sum())
            )
            for shape in shapes:
                furnisher.add(_copies(shape, corners), labels, role)
    for labels, role, members in alike.values():
        furnisher.add_tiles(np.isin(gids, members), (origin.real, origin.imag), cell, labels, role)


def _copies(shape: Any, offsets: Array) -> Array:
    each = shapely.get_num_coordinates(shape)
    return np.asarray(
        shapely.transform(
            [shape] * len(offsets), lambda points: points + offsets.repeat(each, axis=0)
        )
    )


def _add_object(
    furnisher: Furnisher, sheet: _Sheet, thing: Object, tile: PlacedTile | None
) -> None:
    draw = cache(lambda: _shapes_of(thing, tile, sheet.offset))
    sources = [tile.tile, thing] if tile else [thing]
    kind = next(filter(None, (each.type or each.class_ for each in reversed(sources))), "")
    properties = {each.name: each.typed_value for source in sources for each in source.listed}
    furnisher.catalogue.add(thing.name, kind, sheet.layer.name, properties, draw)
    labels = sheet.labels(tile, thing)
    role = furnisher.role_of(labels) or ("marker" if thing.name else None)
    if role is None or thing.text is not None:
        return
    shapes = draw()
    if role == "wall" and thing.name and not shapes[0].length:
        role = "marker"  # a named point cannot be a wall
    if role != "wall" and len(shapes) > 1:
        shapes = [shapely.union_all(shapely.make_valid(shapes))]
    furnisher.add(shapes, labels, role, thing.name)


def _shapes_of(thing: Object, tile: PlacedTile | None, offset: complex) -> list[BaseGeometry]:
    shapes = tile.as_object(thing) if tile else [plain_shape(thing)]
    return [affinity.translate(place(thing, shape), offset.real, offset.imag) for shape in shapes]
