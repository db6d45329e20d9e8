"""LDtk projects: IntGrid layers, tiles and entities."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.arguments import unknown
from footfall.game.files import blaming, read_text, referred_file
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.ldtk_model import (
    LDTK_FLIP_X,
    LDTK_FLIP_Y,
    Definitions,
    GridPoint,
    LdtkEntity,
    LdtkLayer,
    LdtkLevel,
    LdtkProject,
    LdtkTile,
    LdtkTileset,
)
from footfall.game.levels.formats.object_import import ObjectImporter, wall_merge_key
from footfall.game.levels.formats.reading import (
    check_layer_total,
    check_tile_count,
    checked,
    parse_json,
)
from footfall.game.levels.formats.wall_selection import (
    Labels,
    WallSelector,
    names_a_wall,
    names_open_ground,
)


def read_project(
    document: Any, folder: Path, name: str | None, scale: float, selector: WallSelector
) -> BaseLevel:
    """`document` is a project, or one of its external level files."""
    project, level, note = _open_level(document, folder, name)
    layers = level.layer_instances or []
    check_layer_total(sum(layer.columns * layer.rows for layer in layers))
    values = [_value_labels(project, layer) for layer in layers]
    # A metre is a cell of the walls' own grid.
    cells = [
        layer.cell
        for layer, labels in zip(layers, values, strict=True)
        if any(map(selector.selects, labels))
    ]
    cell = cells[0] if cells else project.default_grid_size
    importer = _import_grids_and_entities(project, level, values, cell, scale, selector)
    if selector.needs_fallback(importer.has_walls):
        defined = project.defs if "defs" in document else _definitions_near(folder, note)
        tiles = []
        for layer in layers:
            with _blaming(level, layer):
                if groups := list(wall_tiles(defined, layer, selector)):
                    tiles.append((layer, groups))
        if tiles and not (cells or importer.has_walls):
            importer = _import_grids_and_entities(
                project, level, values, tiles[0][0].cell, scale, selector
            )
        for layer, groups in tiles:
            with _blaming(level, layer):
                add_wall_tiles(importer, layer, groups)
    importer.context.notes[:0] = note
    return importer.finish("LDtk")


def _import_grids_and_entities(
    project: LdtkProject,
    level: LdtkLevel,
    values: list[list[Labels]],
    cell: int,
    scale: float,
    selector: WallSelector,
) -> ObjectImporter:
    """With its IntGrids and entities."""
    importer = ObjectImporter((0, 0, level.px_wid, level.px_hei), cell, scale, selector)
    tags = {each.identifier: each.tags for each in project.defs.entities}
    for layer, labels in zip(level.layer_instances or [], values, strict=True):
        importer.register_layer((layer.name,), is_fallback=layer.kind in ("Tiles", "AutoLayer"))
        with _blaming(level, layer):
            if layer.kind == "IntGrid":
                _add_grid(importer, layer, labels)
            for entity in layer.entity_instances:
                _add_entity(importer, layer, entity, entity.tags or tags.get(entity.kind, []))
    return importer


def _blaming(level: LdtkLevel, layer: LdtkLayer) -> AbstractContextManager[None]:
    return blaming(f"level {level.identifier!r}, layer {layer.name!r}")


def is_ldtk(document: object) -> bool:
    return isinstance(document, dict) and bool(
        document.keys() & {"defs", "levels", "layerInstances"}
    )


def layers_of(document: Any, folder: Path, name: str | None) -> list[LdtkLayer]:
    """From the top down."""
    return _open_level(document, folder, name)[1].layer_instances or []


def _open_level(
    document: Any, folder: Path, name: str | None
) -> tuple[LdtkProject, LdtkLevel, list[str]]:
    is_one_level = isinstance(document, dict) and "layerInstances" in document
    project = (
        LdtkProject(levels=[checked(document, LdtkLevel)])
        if is_one_level
        else checked(document, LdtkProject)
    )
    level, note = _choose_level(project, name)
    if level.layer_instances is None and level.external_rel_path:
        file = referred_file(folder, level.external_rel_path, "level file")
        with blaming(file.name):
            level = checked(parse_json(read_text(file)), LdtkLevel)
    return project, level, note


def _definitions_near(folder: Path, notes: list[str]) -> Definitions:
    """For a level's own file, which lies in a folder that is named after its project."""
    folder = folder.resolve()
    if (file := folder.parent / f"{folder.name}.ldtk").is_file():
        try:
            return checked(parse_json(read_text(file)), LdtkProject).defs
        except FootfallError as error:
            notes.append(f"left out the tags of tiles in {file.name}: {error}")
    return Definitions()


def _choose_level(project: LdtkProject, name: str | None) -> tuple[LdtkLevel, list[str]]:
    levels = [
        (world.identifier, level) for world in (project, *project.worlds) for level in world.levels
    ]
    if not levels:
        raise FootfallError("the project has no levels")
    plain_names = [level.identifier for _, level in levels]
    names = [
        own if plain_names.count(own) == 1 else f"{world}/{own}"
        for own, (world, _) in zip(plain_names, levels, strict=True)
    ]
    if name is None:
        note = f"took the level {names[0]!r}; name= (--name) chooses among: {', '.join(names)}"
        return levels[0][1], [note] * (len(levels) > 1)
    for shown, (world, level) in zip(names, levels, strict=True):
        if name in (shown, f"{world}/{level.identifier}"):
            return level, []
    raise unknown("level", name, names)


def _value_labels(project: LdtkProject, layer: LdtkLayer) -> list[Labels]:
    """For each IntGrid value that is defined or used. Definitions are not in order of value."""
    if layer.kind != "IntGrid":
        return []
    defined = project.defs.of_layer(layer)
    groups = {
        each.uid: (each.identifier,) for each in defined.int_grid_values_groups if each.identifier
    }
    named = {
        each.value or index: (each.identifier or "", groups.get(each.group_uid or 0, ()))
        for index, each in enumerate(defined.int_grid_values, 1)
    }
    has_named_walls = any(names_a_wall(name) for name, _ in named.values())
    labels = []
    for value in sorted((named.keys() | set(layer.int_grid_csv)) - {0}):
        name, group = named.get(value, ("", ()))
        ignores_layer_name = has_named_walls or names_open_ground(name)
        labels.append(
            Labels(
                (layer.name,),
                name,
                value=value,
                ignores_layer_name=ignores_layer_name,
                classes=group,
            )
        )
    return labels


def _add_grid(importer: ObjectImporter, layer: LdtkLayer, labels: list[Labels]) -> None:
    check_tile_count(layer.columns, layer.rows)
    if len(layer.int_grid_csv) != layer.columns * layer.rows:
        raise FootfallError(
            f"{layer.columns} × {layer.rows} cells, but intGridCsv has {len(layer.int_grid_csv)}"
        )
    grid = np.array(layer.int_grid_csv).reshape(layer.rows, layer.columns)
    place = (layer.left, layer.top), (layer.cell, layer.cell)
    by_role: dict[str, list[Labels]] = {}
    for each in labels:
        if role := importer.role_of(each):
            by_role.setdefault(role, []).append(each)
        if role in (None, "terrain"):
            name = each.kind.strip() or f"{layer.name}={each.value}"
            importer.add_named_ground(grid == each.value, *place, each, name)
    for role, members in by_role.items():
        mask = np.isin(grid, [each.value or 0 for each in members])
        importer.add_tiles(mask, *place, members[0], role)


def _add_entity(
    importer: ObjectImporter, layer: LdtkLayer, entity: LdtkEntity, tags: list[str]
) -> None:
    fields = {each.name: each.value for each in entity.field_instances if each.value is not None}
    # LDtk capitalises a field unless told not to, so `Cost` on a small thing is likely a price.
    is_item = "Cost" in fields and max(entity.width, entity.height) <= layer.cell
    labels = Labels((layer.name,), entity.kind, fields, tags=tuple(tags), is_item=is_item)
    role, name = importer.role_of(labels) or "marker", str(fields.get("name") or entity.kind)
    left = layer.left + entity.px[0] - entity.pivot[0] * entity.width
    top = layer.top + entity.px[1] - entity.pivot[1] * entity.height
    shape = shapely.multipoints([(left, top), (left + entity.width, top + entity.height)]).envelope
    properties = {each.name: each.typed_value for each in entity.field_instances}
    importer.object_list.add(name, entity.kind, layer.name, properties, lambda: [shape])
    spots = [(key, spot) for key, value in fields.items() for spot in _field_points(layer, value)]
    if role in ("waypoint", "link") and spots:
        importer.add(
            [shapely.LineString([shape.centroid, *(spot for _, spot in spots)])], labels, role, name
        )
        return
    importer.add([shape], labels, role, name)
    for key, spot in spots:
        importer.add([spot], labels, "marker", f"{name}.{key}")


def _field_points(layer: LdtkLayer, value: Any) -> Iterator[shapely.Point]:
    """Point fields are in cells."""
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict) and "cx" in each:
            cell = checked(each, GridPoint)
            yield shapely.Point(
                layer.left + (cell.cx + 0.5) * layer.cell, layer.top + (cell.cy + 0.5) * layer.cell
            )


@dataclass(frozen=True)
class WallTiles:
    """Those of a layer that have the same enum tags."""

    labels: Labels
    corners: Array  # the top left of each, in the layer's pixels
    side: int


def wall_tiles(
    defined: Definitions, layer: LdtkLayer, selector: WallSelector
) -> Iterator[WallTiles]:
    """Tiles are mostly the art of other walls, so they are a fallback."""
    if not (placed := layer.grid_tiles or layer.auto_layer_tiles):
        return
    tileset = next((it for it in defined.tilesets if it.uid == layer.tileset), LdtkTileset())
    tags: dict[int, tuple[str, ...]] = {}
    for tag in tileset.enum_tags:
        for number in tag.tile_ids:
            tags[number] = (*tags.get(number, ()), tag.enum_value_id)
    # The name of an IntGrid layer stands for its values, not for the tiles that show them.
    path, picked = () if layer.kind == "IntGrid" else (layer.name,), {}
    for names in dict.fromkeys([(), *tags.values()]):
        flags = dict.fromkeys(names, True)
        ignores_layer_name = not path or any(map(names_open_ground, names))
        labels = Labels(
            path, properties=flags, ignores_layer_name=ignores_layer_name, is_fallback=True
        )
        if selector.selects(labels):
            picked[names] = replace(labels, layers=(layer.name,))
    tiles: dict[tuple[str, ...], list[LdtkTile]] = {}
    for tile in checked(placed, list[LdtkTile]) if picked else ():
        if (names := tags.get(tile.t, ())) in picked:
            tiles.setdefault(names, []).append(tile)
    side = tileset.tile_grid_size or layer.cell
    pivot = np.array(defined.of_layer(layer).pivot if layer.grid_tiles else (0, 0))
    for names, alike in tiles.items():
        # A tile of another size than its cell is flipped about the cell.
        flips = np.array([(it.f & LDTK_FLIP_X, it.f & LDTK_FLIP_Y) for it in alike], bool)
        corners = np.array([it.px for it in alike]) + (pivot + flips) * (layer.cell - side)
        yield WallTiles(picked[names], corners, side)


def add_wall_tiles(importer: ObjectImporter, layer: LdtkLayer, groups: list[WallTiles]) -> None:
    """Tiles that fill their cells are merged with their like. The rest go one by one."""
    origin, masks = (layer.left, layer.top), dict[object, tuple[Labels, Array]]()
    for group in groups:
        cells, offsets = np.divmod(group.corners, layer.cell)
        is_within = (cells >= 0) & (cells < (layer.columns, layer.rows)) & (offsets == 0)
        fills_cell = is_within.all(axis=1) & (group.side == layer.cell)
        if fills_cell.any():
            check_tile_count(layer.columns, layer.rows)
            if (key := wall_merge_key(group.labels)) not in masks:
                masks[key] = group.labels, np.zeros((layer.rows, layer.columns), bool)
            column, row = cells[fills_cell].astype(int).T
            masks[key][1][row, column] = True
        if not fills_cell.all():
            left, top = (np.unique(group.corners[~fills_cell], axis=0) + origin).T
            boxes = shapely.box(left, top, left + group.side, top + group.side)
            importer.add(boxes, group.labels, "wall")
    for labels, mask in masks.values():
        importer.add_tiles(mask, origin, (layer.cell, layer.cell), labels, "wall")
