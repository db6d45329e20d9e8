"""The parts of an LDtk file that matter here, and finding one level in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from footfall.components.errors import FootfallError
from footfall.game.files import prefix_errors, referred_file
from footfall.game.levels.formats.properties import cast_value
from footfall.game.levels.formats.reading import checked, read_json
from footfall.systems.arguments import unknown

_Whole = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
_Count = Annotated[int, Meta(ge=0, le=1 << 30)]
_Size = Annotated[int, Meta(ge=1, le=1 << 30)]
_Share = Annotated[float, Meta(ge=-100, le=100)]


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


class _EntityDefinition(_CamelCase):
    identifier: str
    tags: list[str] = []


class _EnumTag(_CamelCase):
    enum_value_id: str
    tile_ids: list[int] = []


class LdtkTileset(_CamelCase):
    uid: int = -1
    tile_grid_size: _Count = 0
    enum_tags: list[_EnumTag] = []


class Definitions(_CamelCase):
    """A project's `defs`: what its layers, entities and tilesets are."""

    layers: list[LayerDefinition] = []
    entities: list[_EntityDefinition] = []
    tilesets: list[LdtkTileset] = []

    def tileset_of(self, layer: LdtkLayer) -> LdtkTileset:
        return next((each for each in self.tilesets if each.uid == layer.tileset), LdtkTileset())

    def of_layer(self, layer: LdtkLayer) -> LayerDefinition:
        found = (each for each in self.layers if each.identifier == layer.name)
        return next(found, LayerDefinition(identifier=layer.name))


class LdtkProject(_LdtkWorld):
    worlds: list[_LdtkWorld] = []
    defs: Definitions = field(default_factory=Definitions)
    default_grid_size: _Size = 16


def is_ldtk(document: object) -> bool:
    keys = document if isinstance(document, dict) else ()
    return "defs" in keys or "levels" in keys or "layerInstances" in keys


def open_level(
    document: Any, folder: Path, name: str | None, notes: list[str]
) -> tuple[LdtkProject, LdtkLevel]:
    """The project and its level `name`, or its first. `document` may be one level's own file."""
    if "layerInstances" in document:
        project = LdtkProject(levels=[checked(document, LdtkLevel)])
    else:
        project = checked(document, LdtkProject)
    level = _choose_level(project, name, notes)
    if level.layer_instances is None and level.external_rel_path:
        file = referred_file(folder, level.external_rel_path, "level file")
        with prefix_errors(file.name):
            level = read_json(file, LdtkLevel)
    return project, level


def _choose_level(project: LdtkProject, name: str | None, notes: list[str]) -> LdtkLevel:
    """The level called `name` or `World/name`, or else the first, with a note of the rest."""
    worlds = project, *project.worlds
    levels = [
        (f"{world.identifier}/{it.identifier}", it) for world in worlds for it in world.levels
    ]
    if not levels:
        raise FootfallError("the project has no levels")
    short = [level.identifier for _, level in levels]
    names = [it.identifier if short.count(it.identifier) == 1 else full for full, it in levels]
    if name is None and len(levels) > 1:
        notes.append(
            f"took the level {names[0]!r}; name= (--name) chooses among: {', '.join(names)}"
        )
    for shown, (full, level) in zip(names, levels, strict=True):
        if name in (None, shown, full):
            return level
    raise unknown("level", name, names)


def definitions_near(folder: Path, notes: list[str]) -> Definitions:
    """The project's definitions for a level's own file, whose folder has the project's name."""
    folder = folder.resolve()
    if (file := folder.parent / f"{folder.name}.ldtk").is_file():
        try:
            return read_json(file, LdtkProject).defs
        except FootfallError as error:
            notes.append(f"left out the tags of tiles in {file.name}: {error}")
    return Definitions()
