"""Turns a Tiled map into a level."""

import math
from collections.abc import Iterator
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import prefix_errors
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.geometry import check_layer_total, check_tile_count
from footfall.game.levels.formats.object_import import AREA_ROLES, ObjectImporter, tile_shapes
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.formats.tiled import definitions, model
from footfall.game.levels.formats.tiled.definitions import CustomClasses, merge_properties
from footfall.game.levels.formats.tiled.model import Chunk, MapElement, Object, Pixels, TiledLayer
from footfall.game.levels.formats.tiled.shapes import TILE_BITS, PlacedTile, local_shape, view_of
from footfall.game.levels.formats.wall_selection import Labels, normal_name, says_solid
from footfall.systems.arguments import MAX_NESTING, as_pair

_TileUse = tuple[int, Labels, str, list[BaseGeometry]]  # a kind of tile, its role and its shapes
_Grid = tuple[complex, Array]  # where its top left is, in tiles, and its rows of gids
_SMALL_MAP = 1 << 20  # cells


class _Block(NamedTuple):
    """A rectangle of cells, and the chunks that are in it."""

    left: int
    top: int
    columns: int
    rows: int
    chunks: list[Chunk]

    @staticmethod
    def around(chunks: list[Chunk]) -> "_Block":
        left, top = min(it.x for it in chunks), min(it.y for it in chunks)
        right, bottom = (
            max(it.x + it.width for it in chunks),
            max(it.y + it.height for it in chunks),
        )
        return _Block(left, top, right - left, bottom - top, chunks)

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    def gids(self, layer: TiledLayer) -> Array:
        """The tile number and flips in each cell, top row first."""
        check_tile_count(self.columns, self.rows)
        gids = np.zeros((self.rows, self.columns), np.uint32)
        for chunk in self.chunks:
            data = model.decode_tiles(chunk, layer)
            rest = gids[max(chunk.y - self.top, 0) :, max(chunk.x - self.left, 0) :]
            rest[: chunk.height, : chunk.width] = data[: len(rest), : rest.shape[1]]
        return gids


class FlatLayer:
    """A layer, with what it inherits from the groups that it is in."""

    def __init__(self, ancestry: tuple[TiledLayer, ...]) -> None:
        self.ancestry, self.layer = ancestry, ancestry[-1]  # its groups, and last itself
        self.path = tuple(each.name for each in ancestry)
        self.offset = sum((complex(each.offsetx, each.offsety) for each in ancestry), 0j)


class FlatMap:
    """A Tiled map without its groups, as the reader and the tile art both walk it."""

    def __init__(self, tiled: model.Map, folder: Path) -> None:
        self.tiled, self.view = tiled, view_of(tiled)
        self.library = definitions.TileLibrary(tiled.tilesets, folder)
        self.layers = list(_flatten(tiled.layers, ()))
        # In tiles. An infinite map reaches as far as its chunks do.
        chunks = [chunk for each in self.layers for chunk in each.layer.chunks]
        chunks = chunks or [Chunk(0, 0, tiled.width, tiled.height)]
        self.whole = _Block.around(chunks)
        # Far-apart chunks are read apart, so that the emptiness between them costs nothing.
        self._is_sparse = len(chunks) > 1 and self.whole.cells > _SMALL_MAP
        if not self._is_sparse:
            check_tile_count(self.whole.columns, self.whole.rows)
        layers = [each.layer for each in self.layers]
        stored = sum(it.width * it.height for layer in layers for it in self.chunks(layer))
        check_layer_total(max(stored, sum(it.cells for each in layers for it in self.blocks(each))))

    def chunks(self, layer: TiledLayer) -> list[Chunk]:
        """A layer's blocks of tile data. One of a finite map is a single block."""
        if layer.type != "tilelayer" or self.tiled.infinite or layer.chunks:
            return layer.chunks
        width, height = layer.width or self.tiled.width, layer.height or self.tiled.height
        return [Chunk(0, 0, width, height, layer.data or [])]

    def blocks(self, layer: TiledLayer) -> list[_Block]:
        """The rectangles in which a layer is read: the whole map, or each island of its chunks."""
        chunks = self.chunks(layer)
        if not self._is_sparse:
            return [self.whole._replace(chunks=chunks)] if layer.type == "tilelayer" else []
        groups = [chunks]
        for axis in (("x", "width"), ("y", "height")) * 2:
            groups = [part for group in groups for part in _split_at_gaps(group, *axis)]
        return [_Block.around(group) for group in groups]

    def grids(self, layer: TiledLayer) -> list[_Grid]:
        """A tile layer's numbers and flips, block by block."""
        return [
            (complex(block.left, block.top) + shift_of(layer), block.gids(layer))
            for block in self.blocks(layer)
        ]


def shift_of(layer: TiledLayer) -> complex:
    """How far a layer is moved, which only old or generated maps do."""
    return complex(checked(layer.x, Pixels), checked(layer.y, Pixels))


def _split_at_gaps(chunks: list[Chunk], start: str, size: str) -> list[list[Chunk]]:
    """Group chunks along one axis, so that none touches another group's."""
    groups, reach = list[list[Chunk]](), -math.inf
    for chunk in sorted(chunks, key=attrgetter(start)):
        if getattr(chunk, start) > reach:
            groups.append([])
        groups[-1].append(chunk)
        reach = max(reach, getattr(chunk, start) + getattr(chunk, size))
    return groups


def _flatten(layers: list[TiledLayer], groups: tuple[TiledLayer, ...]) -> Iterator[FlatLayer]:
    if len(groups) > MAX_NESTING:
        raise FootfallError(f"its groups nest more than {MAX_NESTING} deep")
    for layer in layers:
        chain = (*groups, layer)
        yield from _flatten(layer.layers, chain) if layer.type == "group" else [FlatLayer(chain)]


def read_map(tiled: model.Map, context: LoadContext) -> BaseLevel:
    flat = FlatMap(tiled, context.file.parent)
    (width, height), (left, top, columns, rows, _) = flat.view.cell, flat.whole
    box = left * width, top * height, (left + columns) * width, (top + rows) * height
    importer, readers = ObjectImporter(box, width, context, flat.view.iso), []
    classes, terrains = definitions.load_classes(context), definitions.TerrainSets(context)
    for each in flat.layers:
        importer.register_layer(each.path)
        readers.append(reader := _LayerReader(each, flat, importer, classes))
        with prefix_errors(reader.title):
            if each.layer.type == "tilelayer":
                reader.add_tiles()
            for obj in each.layer.objects:
                with prefix_errors(f"object {obj.id}"):
                    reader.add_object(*flat.library.resolve(obj))
    for reader in readers:  # terrains are a fallback, so they come last
        with prefix_errors(reader.title):
            reader.add_terrain_walls(terrains)
    return importer.finish("Tiled")


class _LayerReader:
    """Turns the tiles and objects of one layer into parts of a level."""

    def __init__(
        self, flat: FlatLayer, tiled: FlatMap, importer: ObjectImporter, classes: CustomClasses
    ) -> None:
        self._flat, self._map, self._importer, self._classes = flat, tiled, importer, classes
        self._view, self._offset = tiled.view, tiled.view.ground_offset(flat.offset)
        self._defaults = merge_properties(*(classes.defaults(it.class_) for it in flat.ancestry))
        self._stated = merge_properties(*map(classes.stated, flat.ancestry))
        self._has_cost = "cost" in map(normal_name, self._defaults | self._stated)
        self._roles: dict[int, str | None] = {}  # of each kind of tile on the layer
        self.title = f"layer {'/'.join(flat.path)!r}"

    def add_tiles(self) -> None:
        """Add each tile that has a role."""
        grids, uses = self._map.grids(self._flat.layer), []
        for gid in sorted({gid for _, gids in grids for gid in np.unique(gids).tolist()}):
            if gid & TILE_BITS:
                labels = self._labels(tile := self._map.library.tile(gid))
                role = self._roles[gid] = self._importer.role_of(labels)
                if role:
                    uses.append((gid, labels, role, self._tile_shapes(tile, role)))
        for corner, gids in grids if uses else ():
            self._place_tiles(corner, gids, uses)

    def add_terrain_walls(self, terrains: definitions.TerrainSets) -> None:
        """After `add_tiles`, add as walls the parts of other tiles whose terrain is selected."""
        uses = []
        for gid, role in self._roles.items():
            tile = self._map.library.tile(gid)
            if tile and (part := terrains.selected_part(tile)) and role != "wall":
                shapes = self._tile_shapes(tile, "wall") if tile.colliders else []
                shapes = shapes or [self._view.tile_part(tile, part)]
                uses.append((gid, self._labels(tile), "wall", shapes))
        for corner, gids in self._map.grids(self._flat.layer) if uses else ():
            self._place_tiles(corner, gids, uses)

    def add_object(self, obj: Object, tile: PlacedTile | None) -> None:
        """List an object in `level.objects`, and add it by its role if it has one."""
        importer, (x, y) = self._importer, as_pair(self._offset)
        shapes_of = self._view.object_shapes
        draw = cache(lambda: [affinity.translate(each, x, y) for each in shapes_of(obj, tile)])
        kind, sources = _class_and_sources(tile, obj)
        properties = self._classes.typed_values(kind, *sources)
        listed = importer.list_object(obj.name, kind, self._flat.layer.name, properties, draw)
        if obj.text is not None:
            return
        if self._map.tiled.infinite and listed is not None:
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

    def _place_tiles(self, corner: complex, gids: Array, uses: list[_TileUse]) -> None:
        """Add tiles where they lie. Those that fill their cells are merged with their like."""
        cell, offset, present = self._view.cell, self._offset, set(np.unique(gids).tolist())
        origin = corner.real * cell[0] + offset.real, corner.imag * cell[1] + offset.imag
        whole_cell = shapely.box(0, 0, *cell)
        alike: dict[object, tuple[Labels, str, list[int]]] = {}
        for gid, labels, role, drawn in (use for use in uses if use[0] in present):
            shapes = drawn or [whole_cell]
            if len(shapes) == 1 and shapes[0].is_valid and shapes[0].equals(whole_cell):
                key = labels.wall_merge_key() if role == "wall" else repr(labels)
                alike.setdefault(key, (labels, role, []))[2].append(gid)
                continue
            corners = np.argwhere(gids == gid)[:, ::-1] * cell + origin
            vertices = len(corners) * int(shapely.get_num_coordinates(shapes).sum())
            self._importer.count_vertices(0, ahead=vertices)
            for shape in shapes:
                shifts = corners.repeat(shapely.get_num_coordinates(shape), axis=0)
                copies = shapely.transform([shape] * len(corners), partial(np.add, shifts))
                placed = copies if role == "wall" else shapely.get_parts(shapely.union_all(copies))
                self._importer.add(placed, labels, role)
        for labels, role, members in alike.values():
            merged = tile_shapes(np.isin(gids, members), (*origin, *cell), role)
            self._importer.add(merged, labels, role)

    def _labels(self, tile: PlacedTile | None, obj: Object | None = None) -> Labels:
        """What selectors can go by for a tile or object, with all that it inherits."""
        kind, sources = _class_and_sources(tile, obj)
        defaults = merge_properties(self._defaults, self._classes.defaults(kind))
        if has_shapes := bool(tile and tile.colliders):  # which someone drew on purpose
            defaults = {key: it for key, it in defaults.items() if says_solid(key, it) is not False}
        is_item = obj is not None and (bool(kind) if tile else not local_shape(obj).length)
        return Labels(
            self._flat.path,
            kind or self._flat.layer.class_,
            merge_properties(defaults, self._stated, *map(self._classes.stated, sources)),
            has_shapes=has_shapes,
            classes=tuple(layer.class_ for layer in self._flat.ancestry if layer.class_),
            is_item=is_item and not self._has_cost,
        )

    def _tile_shapes(self, tile: PlacedTile | None, role: str) -> list[BaseGeometry]:
        """What a tile covers, from its cell's corner. Empty for a tile that is only its cell."""
        if not (tile and tile.tileset.tilewidth and role in AREA_ROLES):
            return []
        return self._view.tile_shapes(tile, is_wall=role == "wall")


def _class_and_sources(tile: PlacedTile | None, obj: Object | None) -> tuple[str, list[MapElement]]:
    """The class of a tile or object, and where its properties are stated, the strongest last."""
    sources: list[MapElement] = [each for each in (tile and tile.tile, obj) if each]
    return next((each.kind for each in reversed(sources) if each.kind), ""), sources
