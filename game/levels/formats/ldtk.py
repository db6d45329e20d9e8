"""LDtk projects: the parts of a file that matter here, and the level that they make."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from msgspec import Meta, Struct, field

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import prefix_errors, referred_file
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.geometry import check_layer_total, check_tile_count
from footfall.game.levels.formats.object_import import ObjectImporter, tile_shapes
from footfall.game.levels.formats.reading import LoadContext, cast_value, checked, read_json
from footfall.game.levels.formats.wall_selection import Labels, names_a_wall, names_open_ground
from footfall.systems.arguments import unknown

_Whole = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
_Count = Annotated[int, Meta(ge=0, le=1 << 30)]
_Size = Annotated[int, Meta(ge=1, le=1 << 30)]
_Share = Annotated[float, Meta(ge=-100, le=100)]

# Tiles that have the same enum tags: their top left corners in the layer's pixels, and their side.
_TileGroup = tuple[Labels, Array, int]


class _CamelCase(Struct, rename="camel", kw_only=True):
    """A part of an LDtk file, whose keys are in camel case."""


class _FieldInstance(_CamelCase):
    name: str = field(name="__identifier")
    value: Any = field(name="__value", default=None)
    kind: Any = field(name="__type", default="")

    @property
    def typed_value(self) -> Any:
        """The value, with floats as floats. LDtk writes a whole Float as it does an Int."""
        if self.kind == "Array<Float>" and isinstance(self.value, list):
            return [cast_value(each, "float") for each in self.value]
        return cast_value(self.value, "float") if self.kind == "Float" else self.value


class _GridPoint(_CamelCase):
    cx: _Whole
    cy: _Whole


class LdtkEntity(_CamelCase):
    kind: str = field(name="__identifier")
    px: tuple[_Whole, _Whole]
    pivot: tuple[_Share, _Share] = field(name="__pivot", default=(0.0, 0.0))
    width: _Count = 0
    height: _Count = 0
    field_instances: list[_FieldInstance] = []
    tags: list[str] = field(name="__tags", default=[])
    tile: Any = field(name="__tile", default=None)

    @property
    def name(self) -> str:
        """Its field `name`, or else its type."""
        return str({it.name: it.value for it in self.field_instances}.get("name") or self.kind)


class LdtkTile(_CamelCase):
    px: tuple[_Whole, _Whole]
    t: int = -1  # its number in its tileset
    f: int = 0

    @property
    def flips(self) -> tuple[bool, bool]:
        """Whether it is flipped across, and whether down."""
        return bool(self.f & 1), bool(self.f & 2)


class DrawnTile(LdtkTile, kw_only=True):
    """A tile with what only its art needs."""

    src: tuple[_Whole, _Whole]
    a: Annotated[float, Meta(ge=0, le=1)] = 1.0  # opacity


class LdtkLayer(_CamelCase):
    name: str = field(name="__identifier")
    kind: str = field(name="__type")
    columns: _Count = field(name="__cWid")
    rows: _Count = field(name="__cHei")
    cell: _Size = field(name="__gridSize")
    left: _Whole = field(name="__pxTotalOffsetX", default=0)
    top: _Whole = field(name="__pxTotalOffsetY", default=0)
    int_grid_csv: list[_Count] = []
    entity_instances: list[LdtkEntity] = []
    tileset: int | None = field(name="__tilesetDefUid", default=None)
    grid_tiles: Any = ()  # these two are checked by whatever reads them
    auto_layer_tiles: Any = ()
    # What only the tile art needs is not checked, so that a fault in it never costs the level.
    visible: Any = True
    opacity: Any = field(name="__opacity", default=1)
    image: Any = field(name="__tilesetRelPath", default=None)

    @property
    def first_cell(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of its top left cell."""
        return self.left, self.top, self.cell, self.cell

    def box_of(self, entity: LdtkEntity) -> tuple[float, float, float, float]:
        """An entity's left, top, right and bottom."""
        left = self.left + entity.px[0] - entity.pivot[0] * entity.width
        top = self.top + entity.px[1] - entity.pivot[1] * entity.height
        return left, top, left + entity.width, top + entity.height

    def points_in(self, value: Any) -> Iterator[tuple[float, float]]:
        """The pixels that a field's value names, if it is one or more Points, which are cells."""
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict) and "cx" in each:
                at = checked(each, _GridPoint)
                yield self.left + (at.cx + 0.5) * self.cell, self.top + (at.cy + 0.5) * self.cell


class LdtkLevel(_CamelCase):
    identifier: str
    px_wid: _Size
    px_hei: _Size
    layer_instances: list[LdtkLayer] | None = None
    external_rel_path: str | None = None
    bg_rel_path: Any = None
    bg_pos: Any = None
    background_place: Any = field(name="__bgPos", default=None)
    background_colour: Any = field(name="__bgColor", default=None)


class _LdtkWorld(_CamelCase):
    identifier: str = ""
    levels: list[LdtkLevel] = []


class _IntGridValue(_CamelCase):
    value: int | None = None
    identifier: str | None = None
    group_uid: int | None = None


class _IntGridGroup(_CamelCase):
    uid: int
    identifier: str | None = None


class LayerDefinition(_CamelCase):
    identifier: str
    int_grid_values: list[_IntGridValue] = []
    int_grid_values_groups: list[_IntGridGroup] = []
    tile_pivot_x: _Share = 0.0
    tile_pivot_y: _Share = 0.0


class EntityDefinition(_CamelCase):
    identifier: str
    tags: list[str] = []
    tile_render_mode: Any = "Stretch"
    tile_opacity: Any = 1
    nine_slice_borders: Any = None


class _EnumTag(_CamelCase):
    enum_value_id: str
    tile_ids: list[int] = []


class LdtkTileset(_CamelCase):
    uid: int = -1
    tile_grid_size: _Count = 0
    enum_tags: list[_EnumTag] = []
    rel_path: Any = None


class Definitions(_CamelCase):
    """A project's `defs`: what its layers, entities and tilesets are."""

    layers: list[LayerDefinition] = []
    entities: list[EntityDefinition] = []
    tilesets: list[LdtkTileset] = []

    def of_layer(self, layer: LdtkLayer) -> LayerDefinition:
        found = (each for each in self.layers if each.identifier == layer.name)
        return next(found, LayerDefinition(identifier=layer.name))


class LdtkProject(_LdtkWorld):
    worlds: list[_LdtkWorld] = []
    defs: Definitions = field(default_factory=Definitions)
    default_grid_size: _Size = 16


def is_ldtk(document: dict[str, Any]) -> bool:
    return not document.keys().isdisjoint(("defs", "levels", "layerInstances"))


def open_level(
    document: Any, folder: Path, name: str | None, notes: list[str]
) -> tuple[LdtkProject, LdtkLevel]:
    """The project and its level `name` or `World/name`, or else its first.

    `document` may be one level's own file.
    """
    own = [checked(document, LdtkLevel)] if "layerInstances" in document else []
    project = LdtkProject(levels=own) if own else checked(document, LdtkProject)
    worlds = project, *project.worlds
    levels = [(f"{each.identifier}/{it.identifier}", it) for each in worlds for it in each.levels]
    if not levels:
        raise FootfallError("the project has no levels")
    short = [level.identifier for _, level in levels]
    names = [it.identifier if short.count(it.identifier) == 1 else full for full, it in levels]
    if name is None and len(levels) > 1:
        choices = ", ".join(names)
        notes.append(f"took the level {names[0]!r}; name= (--name) chooses among: {choices}")
    for shown, (full, level) in zip(names, levels, strict=True):
        if name in (None, shown, full):
            if level.layer_instances is not None or not level.external_rel_path:
                return project, level
            file = referred_file(folder, level.external_rel_path, "level file")
            with prefix_errors(file.name):
                return project, read_json(file, LdtkLevel)
    raise unknown("level", name, names)


def read_project(document: Any, context: LoadContext) -> BaseLevel:
    """Read one level. `document` is a project, or one of its external level files."""
    folder, notes = context.file.parent, list[str]()
    project, level = open_level(document, folder, context.name, notes)
    layers, where = level.layer_instances or [], f"level {level.identifier!r}, layer"
    check_layer_total(sum(layer.columns * layer.rows for layer in layers))
    values = [(layer, _value_labels(project.defs, layer)) for layer in layers]
    tags = {each.identifier: each.tags for each in project.defs.entities}

    def import_grids_and_entities(cell: int) -> ObjectImporter:
        context.notes, context.warnings = [], []  # those of a try at another cell size are void
        importer = ObjectImporter((0, 0, level.px_wid, level.px_hei), cell, context)
        for layer, labels in values:
            importer.register_layer((layer.name,), is_fallback=layer.kind in ("Tiles", "AutoLayer"))
            with prefix_errors(f"{where} {layer.name!r}"):
                if layer.kind == "IntGrid":
                    _add_grid(importer, layer, labels)
                for entity in layer.entity_instances:
                    entity.tags = entity.tags or tags.get(entity.kind, [])
                    _add_entity(importer, layer, entity)
        return importer

    # A metre is a cell of the walls' own grid.
    cells = [layer.cell for layer, labels in values if any(map(context.walls.selects, labels))]
    importer = import_grids_and_entities(cells[0] if cells else project.default_grid_size)
    if context.walls.needs_fallback(importer.has_walls):
        defined, tiles = project.defs if "defs" in document else defs_near(folder, notes), []
        for layer in layers:
            with prefix_errors(f"{where} {layer.name!r}"):
                if groups := list(_wall_tiles(defined, layer, context)):
                    tiles.append((layer, groups))
        if tiles and not (cells or importer.has_walls):
            importer = import_grids_and_entities(tiles[0][0].cell)
        for layer, groups in tiles:
            with prefix_errors(f"{where} {layer.name!r}"):
                _add_wall_tiles(importer, layer, groups)
    context.notes[:0] = notes
    return importer.finish("LDtk")


def defs_near(folder: Path, notes: list[str]) -> Definitions:
    """The project's definitions for a level's own file, whose folder has the project's name."""
    folder = folder.resolve()
    if (file := folder.parent / f"{folder.name}.ldtk").is_file():
        try:
            return read_json(file, LdtkProject).defs
        except FootfallError as error:
            notes.append(f"left out the tags of tiles in {file.name}: {error}")
    return Definitions()


def _value_labels(definitions: Definitions, layer: LdtkLayer) -> list[Labels]:
    """Labels for each IntGrid value that is defined or used, in order of value."""
    if layer.kind != "IntGrid":
        return []
    defined = definitions.of_layer(layer)
    groups = {it.uid: (it.identifier,) for it in defined.int_grid_values_groups if it.identifier}
    named = {
        each.value or index: (each.identifier or "", groups.get(each.group_uid or 0, ()))
        for index, each in enumerate(defined.int_grid_values, 1)
    }
    has_named_walls = any(names_a_wall(name) for name, _ in named.values())
    path, labels = (layer.name,), []
    for value in sorted((named.keys() | set(layer.int_grid_csv)) - {0}):
        name, group = named.get(value, ("", ()))
        is_doubtful = has_named_walls or names_open_ground(name)
        labels.append(Labels(path, name, value=value, is_doubtful=is_doubtful, classes=group))
    return labels


def _add_grid(importer: ObjectImporter, layer: LdtkLayer, labels: list[Labels]) -> None:
    """Add an IntGrid's cells by the role of their value. Those with none are named ground."""
    check_tile_count(layer.columns, layer.rows)
    if len(layer.int_grid_csv) != layer.columns * layer.rows:
        raise FootfallError(
            f"{layer.columns} × {layer.rows} cells, but intGridCsv has {len(layer.int_grid_csv)}"
        )
    grid = np.array(layer.int_grid_csv).reshape(layer.rows, layer.columns)
    by_role: dict[str, list[Labels]] = {}
    for each in labels:
        if role := importer.role_of(each):
            by_role.setdefault(role, []).append(each)
        if role in (None, "terrain") and (mask := grid == each.value).any():
            name = each.kind.strip() or f"{layer.name}={each.value}"
            importer.add_named_ground(tile_shapes(mask, layer.first_cell, "terrain"), each, name)
    for role, members in by_role.items():
        mask = np.isin(grid, [each.value or 0 for each in members])
        importer.add(tile_shapes(mask, layer.first_cell, role), members[0], role)


def _add_entity(importer: ObjectImporter, layer: LdtkLayer, entity: LdtkEntity) -> None:
    """Add an entity. Its Point fields are markers, or the further points of a waypoint or link."""
    fields = {each.name: each.value for each in entity.field_instances if each.value is not None}
    # LDtk capitalises a field unless told not to, so `Cost` on a small thing is likely a price.
    is_item = "Cost" in fields and max(entity.width, entity.height) <= layer.cell
    labels = Labels((layer.name,), entity.kind, fields, tags=tuple(entity.tags), is_item=is_item)
    role, name = importer.role_of(labels) or "marker", entity.name
    left, top, right, bottom = layer.box_of(entity)
    shape = shapely.multipoints([(left, top), (right, bottom)]).envelope
    properties = {each.name: each.typed_value for each in entity.field_instances}
    importer.list_object(name, entity.kind, layer.name, properties, lambda: [shape])
    points = [(key, shapely.Point(at)) for key in fields for at in layer.points_in(fields[key])]
    if role in ("waypoint", "link") and points:
        shape, points = shapely.LineString([shape.centroid, *(at for _, at in points)]), []
    importer.add([shape], labels, role, name)
    for key, point in points:
        importer.add([point], labels, "marker", f"{name}.{key}")


def _wall_tiles(defs: Definitions, layer: LdtkLayer, context: LoadContext) -> Iterator[_TileGroup]:
    """A layer's tiles that are walls. They are mostly the art of other walls, so a fallback."""
    if not (placed := layer.grid_tiles or layer.auto_layer_tiles):
        return
    tileset = next((each for each in defs.tilesets if each.uid == layer.tileset), LdtkTileset())
    tags: dict[int, tuple[str, ...]] = {}
    for tag in tileset.enum_tags:
        for number in tag.tile_ids:
            tags[number] = (*tags.get(number, ()), tag.enum_value_id)
    # The name of an IntGrid layer stands for its values, not for the tiles that show them.
    path, picked = () if layer.kind == "IntGrid" else (layer.name,), {}
    for names in dict.fromkeys([(), *tags.values()]):
        flags = dict.fromkeys(names, True)
        is_doubtful = not path or any(map(names_open_ground, names))
        labels = Labels(path, properties=flags, is_doubtful=is_doubtful, is_fallback=True)
        if context.walls.selects(labels):
            picked[names] = replace(labels, layers=(layer.name,))
    tiles: dict[tuple[str, ...], list[LdtkTile]] = {}
    for tile in checked(placed, list[LdtkTile]) if picked else ():
        if (names := tags.get(tile.t, ())) in picked:
            tiles.setdefault(names, []).append(tile)
    side, defined = tileset.tile_grid_size or layer.cell, defs.of_layer(layer)
    pivot = (defined.tile_pivot_x, defined.tile_pivot_y) if layer.grid_tiles else (0, 0)
    for names, alike in tiles.items():
        # A tile of another size than its cell is flipped about the cell.
        shifts = (np.add([it.flips for it in alike], pivot)) * (layer.cell - side)
        yield picked[names], np.array([it.px for it in alike]) + shifts, side


def _add_wall_tiles(importer: ObjectImporter, layer: LdtkLayer, groups: list[_TileGroup]) -> None:
    """Add tiles as walls. Those that fill their cells are merged; the rest go one by one."""
    origin, masks = (layer.left, layer.top), dict[object, tuple[Labels, Array]]()
    for labels, corners, side in groups:
        cells, offsets = np.divmod(corners, layer.cell)
        is_within = (cells >= 0) & (cells < (layer.columns, layer.rows)) & (offsets == 0)
        fills_cell = is_within.all(axis=1) & (side == layer.cell)
        if fills_cell.any():
            check_tile_count(layer.columns, layer.rows)
            if (key := labels.wall_merge_key()) not in masks:
                masks[key] = labels, np.zeros((layer.rows, layer.columns), bool)
            column, row = cells[fills_cell].astype(int).T
            masks[key][1][row, column] = True
        if not fills_cell.all():
            left, top = (np.unique(corners[~fills_cell], axis=0) + origin).T
            importer.add(shapely.box(left, top, left + side, top + side), labels, "wall")
    for labels, mask in masks.values():
        importer.add(tile_shapes(mask, layer.first_cell, "wall"), labels, "wall")
