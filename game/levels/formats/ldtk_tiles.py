"""The tiles of LDtk's tile layers and auto-layers, as walls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from footfall.components.records import Array
from footfall.game.levels.formats.ldtk_model import (
    FLIP_X,
    FLIP_Y,
    Definitions,
    Layer,
    Tile,
    Tileset,
)
from footfall.game.levels.formats.native import checked
from footfall.game.levels.formats.object_import import Furnisher, wall_kind
from footfall.game.levels.formats.selection import Chooser, Labels, is_passable
from footfall.game.levels.formats.tiles import check_tile_count


@dataclass(frozen=True)
class WallTiles:
    """Those of a layer that have the same enum tags."""

    labels: Labels
    corners: Array  # the top left of each, in the layer's pixels
    side: int


def wall_tiles(defined: Definitions, layer: Layer, chooser: Chooser) -> Iterator[WallTiles]:
    """Tiles are mostly the art of other walls, so they are a fallback."""
    if not (placed := layer.grid_tiles or layer.auto_layer_tiles):
        return
    tileset = next((it for it in defined.tilesets if it.uid == layer.tileset), Tileset())
    tags: dict[int, tuple[str, ...]] = {}
    for tag in tileset.enum_tags:
        for number in tag.tile_ids:
            tags[number] = (*tags.get(number, ()), tag.enum_value_id)
    # The name of an IntGrid layer stands for its values, not for the tiles that show them.
    path, picked = () if layer.kind == "IntGrid" else (layer.name,), {}
    for names in dict.fromkeys([(), *tags.values()]):
        flags = dict.fromkeys(names, True)
        is_doubtful = not path or any(map(is_passable, names))
        labels = Labels(path, properties=flags, is_doubtful=is_doubtful, is_fallback=True)
        if chooser.picks(labels):
            picked[names] = replace(labels, layers=(layer.name,))
    tiles: dict[tuple[str, ...], list[Tile]] = {}
    for tile in checked(placed, list[Tile]) if picked else ():
        if (names := tags.get(tile.t, ())) in picked:
            tiles.setdefault(names, []).append(tile)
    side = tileset.tile_grid_size or layer.cell
    pivot = np.array(defined.of_layer(layer).pivot if layer.grid_tiles else (0, 0))
    for names, alike in tiles.items():
        # A tile of another size than its cell is flipped about the cell.
        flips = np.array([(it.f & FLIP_X, it.f & FLIP_Y) for it in alike], bool)
        corners = np.array([it.px for it in alike]) + (pivot + flips) * (layer.cell - side)
        yield WallTiles(picked[names], corners, side)


def add_wall_tiles(furnisher: Furnisher, layer: Layer, groups: list[WallTiles]) -> None:
    """Tiles that fill their cells are merged with their like. The rest go one by one."""
    origin, masks = (layer.left, layer.top), dict[object, tuple[Labels, Array]]()
    for group in groups:
        cells, offsets = np.divmod(group.corners, layer.cell)
        is_within = (cells >= 0) & (cells < (layer.columns, layer.rows)) & (offsets == 0)
        fills_cell = is_within.all(axis=1) & (group.side == layer.cell)
        if fills_cell.any():
            check_tile_count(layer.columns, layer.rows)
            if (key := wall_kind(group.labels)) not in masks:
                masks[key] = group.labels, np.zeros((layer.rows, layer.columns), bool)
            column, row = cells[fills_cell].astype(int).T
            masks[key][1][row, column] = True
        if not fills_cell.all():
            left, top = (np.unique(group.corners[~fills_cell], axis=0) + origin).T
            boxes = shapely.box(left, top, left + group.side, top + group.side)
            furnisher.add(boxes, group.labels, "wall")
    for labels, mask in masks.values():
        furnisher.add_tiles(mask, origin, (layer.cell, layer.cell), labels, "wall")
