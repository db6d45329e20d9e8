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
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.object_import import AREA_ROLES, ObjectImporter, wall_merge_key
from footfall.game.levels.formats.properties import by_normal_name, merge_properties
from footfall.game.levels.formats.reading import (
    MAX_NESTING,
    check_layer_total,
    check_tile_count,
    checked,
)
from footfall.game.levels.formats.tiled.classes import CustomClasses, load_classes
from footfall.game.levels.formats.tiled.library import TileLibrary
from footfall.game.levels.formats.tiled.model import (
    Chunk,
    Map,
    Object,
    Pixels,
    TiledElement,
    TiledLayer,
)
from footfall.game.levels.formats.tiled.parsing import decode_tiles
from footfall.game.levels.formats.tiled.shapes import (
    TILE_BITS,
    OrthogonalView,
    PlacedTile,
    local_shape,
    view_of,
)
from footfall.game.levels.formats.tiled.terrain_sets import TerrainSets
from footfall.game.levels.formats.wall_selection import Labels, WallSelector, says_open

_TileUse = tuple[int, Labels, str, list[BaseGeometry]]  # a kind of tile, its role and its shapes


@dataclass(frozen=True)
class FlatLayer:
    """A layer, with what it inherits from the groups that it is in."""

    layer: TiledLayer
    path: tuple[str, ...]
    offset: complex
    ancestry: tuple[TiledLayer, ...]  # its groups, and itself


class LayerReader:
    def __init__(
        self,
        sheet: FlatLayer,
        importer: ObjectImporter,
        library: TileLibrary,
        classes: CustomClasses,
        view: OrthogonalView,
    ) -> None:
        self._sheet, self._furnisher, self._library = sheet, importer, library
        self._classes, self._view, self._offset = classes, view, view.shift(sheet.offset)
        self._defaults = merge_properties(
            *(classes.defaults(layer.class_) for layer in sheet.ancestry)
        )
        self._stated = merge_properties(*map(classes.stated, sheet.ancestry))
        self._has_cost = "cost" in by_normal_name(self._defaults | self._stated)
        self._roles: dict[int, str | None] = {}  # of each kind of tile on the layer

    def uses(self, gids: Array) -> Iterator[_TileUse]:
        """What each kind of tile becomes."""
        for gid in np.unique(gids).tolist():
            if gid & TILE_BITS:
                labels = self._labels(tile := self._library.tile(gid))
                role = self._roles[gid] = self._furnisher.role_of(labels)
                if role:
                    yield gid, labels, role, self._tile_shapes(tile, role)

    def terrain_uses(self, terrains: TerrainSets) -> Iterator[_TileUse]:
        """After `uses`. A tile that is partly wall by its terrain may be something else too."""
        for gid, role in self._roles.items():
            tile = self._library.tile(gid)
            if tile and (part := terrains.chosen_part(tile)) and role != "wall":
                shapes = self._tile_shapes(tile, "wall") if tile.colliders else []
                yield gid, self._labels(tile), "wall", shapes or [self._view.tile_part(tile, part)]

    def add_tiles(self, gids: Array, corner: complex, uses: Iterable[_TileUse]) -> None:
        """Tiles that fill their cells are merged with their like. The rest go one by one."""
        cell = self._view.cell
        origin = (
            corner.real * cell[0] + self._offset.real,
            corner.imag * cell[1] + self._offset.imag,
        )
        whole_cell = shapely.box(0, 0, *cell)
        alike: dict[object, tuple[Labels, str, list[int]]] = {}
        for gid, labels, role, drawn in uses:
            shapes = drawn or [whole_cell]
            if len(shapes) == 1 and shapes[0].is_valid and shapes[0].equals(whole_cell):
                key = wall_merge_key(labels) if role == "wall" else repr(labels)
                alike.setdefault(key, (labels, role, []))[2].append(gid)
            else:
                self._stamp(shapes, np.argwhere(gids == gid)[:, ::-1] * cell + origin, labels, role)
        for labels, role, members in alike.values():
            self._furnisher.add_tiles(np.isin(gids, members), origin, cell, labels, role)

    def add_object(self, obj: Object, tile: PlacedTile | None, *, may_grow: bool) -> None:
        importer, draw = self._furnisher, cache(lambda: self._object_shapes(obj, tile))
        kind, sources = _class_and_sources(tile, obj)
        properties = self._classes.typed_values(kind, *sources)
        listed = importer.object_list.add(obj.name, kind, self._sheet.layer.name, properties, draw)
        if obj.text is not None:
            return
        if may_grow and listed is not None:
            importer.grow_to_include(listed)
        labels = self._labels(tile, obj)
        if (role := importer.role_of(labels) or ("marker" if obj.name else None)) is None:
            return
        shapes = draw()
        if role == "wall" and obj.name and not shapes[0].length:
            role = "marker"  # a named point cannot be a wall
        if role != "wall" and len(shapes) > 1:
            shapes = [shapely.union_all(shapely.make_valid(shapes))]
        importer.add(shapes, labels, role, obj.name)

    def _labels(self, tile: PlacedTile | None, obj: Object | None = None) -> Labels:
        kind, sources = _class_and_sources(tile, obj)
        defaults = merge_properties(self._defaults, self._classes.defaults(kind))
        if has_shapes := bool(tile and tile.colliders):  # which someone drew on purpose
            defaults = {name: it for name, it in defaults.items() if not says_open(name, it)}
        is_item = obj is not None and (bool(kind) if tile else not local_shape(obj).length)
        return Labels(
            self._sheet.path,
            kind or self._sheet.layer.class_,
            merge_properties(defaults, self._stated, *map(self._classes.stated, sources)),
            has_shapes=has_shapes,
            classes=tuple(layer.class_ for layer in self._sheet.ancestry if layer.class_),
            is_item=is_item and not self._has_cost,
        )

    def _tile_shapes(self, tile: PlacedTile | None, role: str) -> list[BaseGeometry]:
        """None for a tile that is only its cell."""
        if not (tile and tile.tileset.tilewidth and role in AREA_ROLES):
            return []
        return self._view.tile_walls(tile) if role == "wall" else [self._view.tile_area(tile)]

    def _stamp(self, shapes: list[BaseGeometry], corners: Array, labels: Labels, role: str) -> None:
        vertices = len(corners) * int(shapely.get_num_coordinates(shapes).sum())
        self._furnisher.count_vertices(0, ahead=vertices)
        for shape in shapes:
            copies = _copies(shape, corners)
            is_one_patch = role != "wall"
            placed = shapely.get_parts(shapely.union_all(copies)) if is_one_patch else copies
            self._furnisher.add(placed, labels, role)

    def _object_shapes(self, obj: Object, tile: PlacedTile | None) -> list[BaseGeometry]:
        shapes, offset = self._view.object_shapes(obj, tile), self._offset
        return [affinity.translate(shape, offset.real, offset.imag) for shape in shapes]


def _class_and_sources(
    tile: PlacedTile | None, obj: Object | None
) -> tuple[str, list[TiledElement]]:
    """Its class, and where its properties are stated, the strongest last."""
    sources: list[TiledElement] = [each for each in (tile and tile.tile, obj) if each]
    return next((each.kind for each in reversed(sources) if each.kind), ""), sources


def _copies(shape: Any, offsets: Array) -> Array:
    each = shapely.get_num_coordinates(shape)
    return np.asarray(
        shapely.transform(
            [shape] * len(offsets), lambda points: points + offsets.repeat(each, axis=0)
        )
    )


def read_map(tiled: Map, folder: Path, scale: float, selector: WallSelector) -> BaseLevel:
    view = view_of(tiled)
    sheets = list(_flatten(tiled.layers, FlatLayer(TiledLayer(), (), 0j, ())))
    left, top, right, bottom = extent = extent_of(tiled, (it.layer for it in sheets))
    check_tile_count(right - left, bottom - top)
    areas = [
        chunk.width * chunk.height for sheet in sheets for chunk in _chunks(tiled, sheet.layer)
    ]
    layers = sum(sheet.layer.type == "tilelayer" for sheet in sheets)
    check_layer_total(max(sum(areas), layers * (right - left) * (bottom - top)))
    width, height = view.cell
    box = left * width, top * height, right * width, bottom * height
    importer = ObjectImporter(box, width, scale, selector, view.slant)
    library, classes = TileLibrary(tiled.tilesets, folder), load_classes(folder, importer.context)
    tile_layers = []
    for sheet in sheets:
        importer.register_layer(sheet.path)
        reader = LayerReader(sheet, importer, library, classes, view)
        with blaming(f"layer {'/'.join(sheet.path)!r}"):
            if sheet.layer.type == "tilelayer":
                corner = complex(left, top) + layer_shift(sheet.layer)
                gids = gids_of(tiled, sheet.layer, extent)
                reader.add_tiles(gids, corner, reader.uses(gids))
                tile_layers.append((sheet, reader, corner))
            for obj in sheet.layer.objects:
                with blaming(f"object {obj.id}"):
                    reader.add_object(*library.resolve(obj), may_grow=tiled.infinite)
    terrains = TerrainSets(selector, importer.context)
    for sheet, reader, corner in tile_layers:
        with blaming(f"layer {'/'.join(sheet.path)!r}"):
            if uses := list(reader.terrain_uses(terrains)):
                reader.add_tiles(gids_of(tiled, sheet.layer, extent), corner, uses)
    return importer.finish("Tiled")


def _flatten(layers: list[TiledLayer], group: FlatLayer) -> Iterator[FlatLayer]:
    if len(group.path) > MAX_NESTING:
        raise FootfallError(f"its groups nest more than {MAX_NESTING} deep")
    for layer in layers:
        offset = group.offset + complex(layer.offsetx, layer.offsety)
        sheet = FlatLayer(layer, (*group.path, layer.name), offset, (*group.ancestry, layer))
        yield from _flatten(layer.layers, sheet) if layer.type == "group" else [sheet]


def layer_shift(layer: TiledLayer) -> complex:
    """Of a tile layer, in tiles."""
    return complex(checked(layer.x, Pixels), checked(layer.y, Pixels))


def _chunks(tiled: Map, layer: TiledLayer) -> list[Chunk]:
    if layer.type != "tilelayer" or tiled.infinite or layer.chunks:
        return layer.chunks
    return [Chunk(0, 0, layer.width or tiled.width, layer.height or tiled.height, layer.data or [])]


def extent_of(tiled: Map, layers: Iterable[TiledLayer]) -> tuple[int, int, int, int]:
    """In tiles. An infinite map reaches as far as its chunks do."""
    chunks = [chunk for layer in layers for chunk in layer.chunks]
    if not chunks:
        return 0, 0, tiled.width, tiled.height
    right, bottom = max(c.x + c.width for c in chunks), max(c.y + c.height for c in chunks)
    return min(c.x for c in chunks), min(c.y for c in chunks), right, bottom


def gids_of(tiled: Map, layer: TiledLayer, extent: tuple[int, int, int, int]) -> Array:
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
