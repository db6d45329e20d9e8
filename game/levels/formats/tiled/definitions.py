"""What the things in a Tiled map refer to: tilesets, templates, classes and terrain sets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import shapely
from msgspec import Struct, structs
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.files import prefix_errors, read_text, referred_file
from footfall.game.levels.formats.object_import import is_a_cost
from footfall.game.levels.formats.reading import LoadContext, cast_value, checked, read_json
from footfall.game.levels.formats.tiled import model
from footfall.game.levels.formats.tiled.model import MapElement, Object, Tile, Tileset
from footfall.game.levels.formats.tiled.shapes import TILE_BITS, PlacedTile
from footfall.game.levels.formats.wall_selection import Labels, normal_name
from footfall.systems.arguments import MAX_NESTING

_SIZE = ("width", "height", "rotation")
_SHAPE = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
MAX_MEMBERS = 10_000  # of a class, with those of the classes in it
_SUFFIX = ".tiled-project"

# A tile's parts, clockwise from the top. In a Wang ID, edges and corners take turns.
_EDGES = (0, 0, 1, 0.5), (0.5, 0, 1, 1), (0, 0.5, 1, 1), (0, 0, 0.5, 1)
_CORNERS = (0.5, 0, 1, 0.5), (0.5, 0.5, 1, 1), (0, 0.5, 0.5, 1), (0, 0, 0.5, 0.5)
_PARTS = [box for pair in zip(_EDGES, _CORNERS, strict=True) for box in pair]
_OLD_SET = MapElement(name="Terrains")  # as Tiled names it
_OLD_CORNERS = (7, 1, 5, 3)  # the parts that a tile's `terrain` lists

_Selectors = tuple[str, ...]
_Entry = tuple[int, int, _Selectors]  # a tile, a part of it, and what picks that part


class TileLibrary:
    """What gids and template names mean in one file."""

    def __init__(self, tilesets: list[Tileset], folder: Path, chain: tuple[Path, ...] = ()) -> None:
        self._tilesets = sorted(tilesets, key=lambda tileset: -tileset.firstgid)
        self._folder, self._chain = folder, chain  # the templates that led to this file
        self._tileset, self._template = cache(self._read_tileset), cache(self._read_template)

    def tile(self, gid: int) -> PlacedTile | None:
        """The tile that a gid calls for, or None if the file names no tileset for it."""
        for index, reference in enumerate(self._tilesets):
            if (own := (gid & TILE_BITS) - reference.firstgid) >= 0:
                tileset, tiles, folder = self._tileset(index)
                tile = tiles.get(own) or Tile(id=own)
                return PlacedTile(tileset, tile, gid & ~TILE_BITS, folder, tiles)
        return None

    def resolve(self, obj: Object) -> tuple[Object, PlacedTile | None]:
        """An object with its template filled in, and its tile if it has one."""
        tile = (self.tile(obj.gid) or PlacedTile(Tileset(), Tile(), 0)) if obj.gid else None
        if obj.template is None:
            return obj, tile
        base, base_tile = self._template(obj.template)
        has_own_shape = any(getattr(obj, name) for name in _SHAPE)
        inherited = _SIZE if has_own_shape else _SIZE + _SHAPE
        fields = {name: getattr(base, name) for name in inherited if getattr(obj, name) is None}
        fields |= {"name": obj.name or base.name, "type": obj.kind or base.kind}
        fields["properties"] = base.property_list + obj.property_list
        return structs.replace(obj, **fields), tile or base_tile

    def _read_tileset(self, index: int) -> tuple[Tileset, dict[int, Tile], Path]:
        """A tileset, its tiles by id, and its folder. It is read only once a tile of it is used."""
        tileset, folder = self._tilesets[index], self._folder
        if tileset.source is not None:
            file = referred_file(folder, tileset.source, "tileset")
            with prefix_errors(file.name):
                tileset, folder = model.parse(read_text(file), Tileset), file.parent
        return tileset, {tile.id: tile for tile in tileset.all_tiles}, folder

    def _read_template(self, name: str) -> tuple[Object, PlacedTile | None]:
        path = referred_file(self._folder, name, "template").resolve()
        if path in self._chain or len(self._chain) > MAX_NESTING // 4:
            raise FootfallError(f"the template {name!r} is part of a cycle, or of too long a chain")
        with prefix_errors(path.name):
            template = model.parse(read_text(path), model.Template)
        tilesets = [template.tileset] if template.tileset else []
        return TileLibrary(tilesets, path.parent, (*self._chain, path)).resolve(template.object)


class _Member(Struct, rename="camel"):
    name: str
    type: Any = ""
    property_type: str = ""
    value: Any = ""


class _ClassDefinition(Struct, rename="camel"):
    name: str
    members: list[_Member] = []


class _TiledProject(Struct, rename="camel"):
    property_types: list[_ClassDefinition] = []


class CustomClasses:
    """A project's classes, which give the properties of things in a map their defaults."""

    def __init__(self, defined: list[_ClassDefinition]) -> None:
        self._defined = {each.name: each for each in defined}
        self._defaults: dict[str, dict[str, Any]] = {}
        self._sizes: dict[str, int] = {}
        for name in self._defined:
            self._resolve(name, ())

    def typed_values(self, kind: str, *sources: MapElement) -> dict[str, Any]:
        """The properties of each source over the last's, over the defaults of the class `kind`."""
        stated = {it.name: self._value(it) for source in sources for it in source.property_list}
        return self._defaults.get(kind, {}) | stated

    def defaults(self, kind: str) -> dict[str, Any]:
        """A class's defaults for selectors, with nested members flattened. A zero cost is none."""
        members = _flatten_members(self._defaults.get(kind, {}))
        return {k: v for k, v in members.items() if normal_name(k) != "cost" or is_a_cost(v)}

    def stated(self, source: MapElement) -> dict[str, Any]:
        """An element's own properties for selectors, flattened and as they are written."""
        values = {each.name: self._value(each, as_written=True) for each in source.property_list}
        return _flatten_members(values)

    def _value(self, stated: model.Property, as_written: bool = False) -> Any:
        """A property's value. One of a class has that class's defaults filled in."""
        if isinstance(value := stated.typed_value, dict):
            return _deep_merge(self._defaults.get(str(stated.propertytype), {}), value)
        return stated.value if as_written else value

    def _resolve(self, name: str, chain: tuple[str, ...]) -> dict[str, Any]:
        """Work out and keep a class's defaults. `chain` is the classes that hold it."""
        if name in chain or len(chain) > MAX_NESTING // 4:
            raise FootfallError(f"the class {name!r} holds itself, or is nested too deep")
        if name in self._defined and name not in self._defaults:
            defaults, size = {}, 0
            for member in self._defined[name].members:
                defaults[member.name] = value = cast_value(member.value, member.type)
                if member.type == "class" and isinstance(value, dict):
                    inner = self._resolve(member.property_type, (*chain, name))
                    defaults[member.name] = _deep_merge(inner, value)
                size += 1 + self._sizes.get(member.property_type, 0)
            if size > MAX_MEMBERS:
                raise FootfallError(f"the class {name!r} has over {MAX_MEMBERS:,} members")
            self._defaults[name], self._sizes[name] = defaults, size
        return self._defaults.get(name, {})


def load_classes(context: LoadContext) -> CustomClasses:
    """Read the nearest project file at or above the map. A bad one gives only a warning."""
    classes = CustomClasses([])
    if file := next(_project_files(context.file.parent.resolve()), None):
        try:
            classes = CustomClasses(defined := read_json(file, _TiledProject).property_types)
            if any(each.members for each in defined):
                context.notes.append(f"took the defaults of classes from {file.name}")
        except FootfallError as error:
            context.warnings.append(f"left out the classes in {file.name}: {error}")
    return classes


def _project_files(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        with suppress(OSError):
            yield from sorted(it for it in each.iterdir() if it.name.lower().endswith(_SUFFIX))


def merge_properties(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge dicts, whatever the case of their keys. A later value wins, and is listed later."""
    latest: dict[str, tuple[str, Any]] = {}
    for name, value in (pair for layer in layers for pair in layer.items()):
        latest.pop(normal_name(name), None)
        latest[normal_name(name)] = name, value
    return dict(latest.values())


def _deep_merge(defaults: dict[str, Any], stated: dict[str, Any]) -> dict[str, Any]:
    merged = defaults | stated
    for name, value in stated.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            merged[name] = _deep_merge(defaults[name], value)
    return merged


def _flatten_members(values: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """List each nested member as `body.solid`, and as `solid` unless a nearer one is so named."""
    nested: dict[str, Any] = {}
    for name, value in values.items() if depth < MAX_NESTING // 4 else ():
        if isinstance(value, dict):
            members = _flatten_members(value, depth + 1)
            nested |= {key: it for key, it in members.items() if it != "" and "." not in key}
            nested |= {f"{name}.{key}": it for key, it in members.items()}
    own = {name: "{...}" if isinstance(it, dict) else it for name, it in values.items()}
    return merge_properties(nested, own) if nested else own


class TerrainSets:
    """Matches terrains to `walls=`. They are paint, so only a fallback, and may be faulty."""

    def __init__(self, context: LoadContext) -> None:
        self._context = context
        self._tilesets: dict[int, dict[int, list[_Entry]]] = {}  # by id, and then by tile

    def selected_part(self, placed: PlacedTile) -> BaseGeometry | None:
        """What is selected of a tile, in a square of side 1 with y down, before it is flipped."""
        if id(tileset := placed.tileset) not in self._tilesets:
            by_tile = self._tilesets[id(tileset)] = {}
            try:
                for entry in (*_from_wang_sets(tileset), *_from_old_terrains(tileset)):
                    by_tile.setdefault(entry[0], []).append(entry)
            except FootfallError as error:
                self._context.warnings.append(f"left out the terrain sets of a tileset: {error}")
        entries = self._tilesets[id(tileset)].get(placed.tile.id, ())
        selects = self._context.walls.selects
        parts = {part for _, part, it in entries if selects(Labels((), tags=it, is_fallback=True))}
        return _union_of_parts(frozenset(parts)) if parts else None


def _from_wang_sets(tileset: Tileset) -> Iterator[_Entry]:
    for each in checked(tileset.wangsets or [], list[model.WangSet]):
        edges, corners = (
            [_terrain_selectors(each, colour) for colour in each.colors or old]
            for old in (each.edgecolors, each.cornercolors)
        )
        for tile in each.wangtiles:
            is_repeat = tile.hflip or tile.vflip or tile.dflip  # of the plain tile's entry
            for part, number in enumerate(() if is_repeat else _wang_id(tile.wangid)):
                if number:
                    yield tile.tileid, part, _terrain_at(corners if part % 2 else edges, number - 1)


def _wang_id(written: list[int] | str) -> list[int]:
    """A tile's eight terrain numbers. Before Tiled 1.5, XML had them as hex digits, reversed."""
    numbers: Any = written
    if isinstance(written, str) and "," in written:
        numbers = [each.strip() for each in written.split(",")]
    elif isinstance(written, str):
        digits = written.lower().removeprefix("0x").zfill(len(_PARTS))
        numbers = ["0123456789abcdef".find(digit) for digit in reversed(digits)]
    if len(numbers) != len(_PARTS):
        raise FootfallError(f"a Wang ID has {len(numbers)} numbers, not {len(_PARTS)}")
    return checked(numbers, list[model.Count])


def _from_old_terrains(tileset: Tileset) -> Iterator[_Entry]:
    terrains = checked(tileset.terrains or [], list[MapElement])
    names = [_terrain_selectors(_OLD_SET, each) for each in terrains]
    for tile in tileset.all_tiles if terrains else ():
        listed = tile.terrain or []
        if isinstance(listed, str):
            listed = [each.strip() or -1 for each in listed.split(",")]
        for part, number in zip(_OLD_CORNERS, checked(listed, list[int]), strict=False):
            if number >= 0:
                yield tile.id, part, _terrain_at(names, number)


def _terrain_at(terrains: Sequence[_Selectors], index: int) -> _Selectors:
    if index >= len(terrains):
        raise FootfallError("a tile has a terrain that its set lacks")
    return terrains[index]


def _terrain_selectors(owner: MapElement, terrain: MapElement) -> _Selectors:
    """The selectors that pick a terrain of the set `owner`."""
    path = tuple(filter(None, (owner.name, terrain.name)))
    properties = {each.name: each.value for each in (*owner.property_list, *terrain.property_list)}
    classes = tuple(filter(None, (owner.class_, terrain.class_)))
    return tuple(Labels(path, properties=properties, classes=classes).names())


@cache
def _union_of_parts(parts: frozenset[int]) -> BaseGeometry:
    return shapely.union_all([shapely.box(*_PARTS[part]) for part in sorted(parts)]).simplify(0)
