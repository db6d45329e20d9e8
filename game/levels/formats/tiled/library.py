"""The tilesets and templates that a map refers to."""

from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.files import blaming, read_text, referred_file
from footfall.game.levels.formats.reading import MAX_NESTING
from footfall.game.levels.formats.tiled.model import Object, Template, Tile, Tileset
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.tiled.shapes import TILE_BITS, PlacedTile

T = TypeVar("T")
_SIZE = ("width", "height", "rotation")
_SHAPE = ("ellipse", "capsule", "point", "polygon", "polyline", "text")


def _read(path: Path, kind: type[T]) -> T:
    with blaming(path.name):
        return parse(read_text(path), kind)


class _LazyTileset:
    """One tileset, read only when a tile of it is used."""

    def __init__(self, reference: Tileset, folder: Path) -> None:
        self.first_gid, self._reference, self._folder = reference.firstgid, reference, folder

    @cached_property
    def contents(self) -> tuple[Tileset, dict[int, Tile], Path]:
        tileset, folder = self._reference, self._folder
        if tileset.source is not None:
            file = referred_file(folder, tileset.source, "tileset")
            tileset, folder = _read(file, Tileset), file.parent
        return tileset, {tile.id: tile for tile in tileset.all_tiles}, folder


class TileLibrary:
    """What gids and template names mean in one file."""

    def __init__(self, tilesets: list[Tileset], folder: Path, chain: tuple[Path, ...] = ()) -> None:
        self._shelves = sorted(
            (_LazyTileset(each, folder) for each in tilesets), key=lambda shelf: -shelf.first_gid
        )
        self._folder, self._trail = folder, chain
        self._template = cache(self._read_template)

    def tile(self, gid: int) -> PlacedTile | None:
        """None if the file names no tileset for it, which leaves a plain tile."""
        number = gid & TILE_BITS
        shelf = next((shelf for shelf in self._shelves if shelf.first_gid <= number), None)
        if shelf is None:
            return None
        (tileset, tiles, folder), own = shelf.contents, number - shelf.first_gid
        return PlacedTile(tileset, tiles.get(own) or Tile(id=own), gid & ~TILE_BITS, folder)

    def resolve(self, obj: Object) -> tuple[Object, PlacedTile | None]:
        """An object with its template filled in, and its tile if it has one."""
        tile = None
        if obj.gid:
            tile = self.tile(obj.gid) or PlacedTile(Tileset(), Tile(), 0)
        if obj.template is None:
            return obj, tile
        base, base_tile = self._template(obj.template)
        has_own_shape = any(getattr(obj, name) for name in _SHAPE)
        inherited = {
            name: getattr(base, name)
            for name in (_SIZE if has_own_shape else _SIZE + _SHAPE)
            if getattr(obj, name) is None
        }
        merged = msgspec.structs.replace(
            obj,
            name=obj.name or base.name,
            type=obj.kind or base.kind,
            properties=base.listed + obj.listed,
            **inherited,
        )
        return merged, tile or base_tile

    def _read_template(self, name: str) -> tuple[Object, PlacedTile | None]:
        path = referred_file(self._folder, name, "template").resolve()
        if path in self._trail or len(self._trail) > MAX_NESTING // 4:
            raise FootfallError(f"the template {name!r} is part of a cycle, or of too long a chain")
        template = _read(path, Template)
        tilesets = [template.tileset] if template.tileset else []
        return TileLibrary(tilesets, path.parent, (*self._trail, path)).resolve(template.object)
