"""The tilesets and templates that a map refers to."""

from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.files import prefix_errors, read_text, referred_file
from footfall.game.levels.formats.tiled.model import Object, Template, Tile, Tileset
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.tiled.shapes import TILE_BITS, PlacedTile
from footfall.systems.arguments import MAX_NESTING

T = TypeVar("T")
_SIZE = ("width", "height", "rotation")
_SHAPE = ("ellipse", "capsule", "point", "polygon", "polyline", "text")


def _read(path: Path, kind: type[T]) -> T:
    with prefix_errors(path.name):
        return parse(read_text(path), kind)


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
                return PlacedTile(tileset, tiles.get(own) or Tile(id=own), gid & ~TILE_BITS, folder)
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
        merged = msgspec.structs.replace(
            obj, properties=base.property_list + obj.property_list, **fields
        )
        return merged, tile or base_tile

    def _read_tileset(self, index: int) -> tuple[Tileset, dict[int, Tile], Path]:
        """A tileset, its tiles by id, and its folder. It is read only once a tile of it is used."""
        tileset, folder = self._tilesets[index], self._folder
        if tileset.source is not None:
            file = referred_file(folder, tileset.source, "tileset")
            tileset, folder = _read(file, Tileset), file.parent
        return tileset, {tile.id: tile for tile in tileset.all_tiles}, folder

    def _read_template(self, name: str) -> tuple[Object, PlacedTile | None]:
        path = referred_file(self._folder, name, "template").resolve()
        if path in self._chain or len(self._chain) > MAX_NESTING // 4:
            raise FootfallError(f"the template {name!r} is part of a cycle, or of too long a chain")
        template = _read(path, Template)
        tilesets = [template.tileset] if template.tileset else []
        return TileLibrary(tilesets, path.parent, (*self._chain, path)).resolve(template.object)
