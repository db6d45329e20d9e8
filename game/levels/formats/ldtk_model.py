"""The parts of an LDtk file that matter here."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from footfall.game.levels.formats.properties import cast_value

_Whole = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
_Count = Annotated[int, Meta(ge=0, le=1 << 30)]
_Size = Annotated[int, Meta(ge=1, le=1 << 30)]
_Share = Annotated[float, Meta(ge=-100, le=100)]
LDTK_FLIP_X, LDTK_FLIP_Y = 1, 2


class _CamelCase(Struct, rename="camel", kw_only=True):
    pass


class _FieldInstance(_CamelCase):
    name: str = field(name="__identifier")
    value: Any = field(name="__value", default=None)
    kind: Any = field(name="__type", default="")

    @property
    def typed_value(self) -> Any:
        """LDtk writes a whole Float as it does an Int."""
        if self.kind == "Array<Float>" and isinstance(self.value, list):
            return [cast_value(each, "float") for each in self.value]
        return cast_value(self.value, "float") if self.kind == "Float" else self.value


class GridPoint(_CamelCase):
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
    f: int = 0  # flips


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

    @property
    def pivot(self) -> tuple[float, float]:
        return self.tile_pivot_x, self.tile_pivot_y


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
    layers: list[LayerDefinition] = []
    entities: list[_EntityDefinition] = []
    tilesets: list[LdtkTileset] = []

    def of_layer(self, layer: LdtkLayer) -> LayerDefinition:
        found = (each for each in self.layers if each.identifier == layer.name)
        return next(found, LayerDefinition(identifier=layer.name))


class LdtkProject(_LdtkWorld):
    worlds: list[_LdtkWorld] = []
    defs: Definitions = field(default_factory=Definitions)
    default_grid_size: _Size = 16
