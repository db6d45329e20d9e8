"""Tiled's terrain sets, which say what each corner and edge of a tile shows, such as water."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.formats.tiled.model import Count, MapElement, Tileset, WangSet
from footfall.game.levels.formats.tiled.shapes import PlacedTile
from footfall.game.levels.formats.wall_selection import Labels

# In the order of a Wang ID, clockwise from the top: an edge's half of a tile, a corner's quarter.
_PARTS = (
    (0, 0, 1, 0.5),
    (0.5, 0, 1, 0.5),
    (0.5, 0, 1, 1),
    (0.5, 0.5, 1, 1),
    (0, 0.5, 1, 1),
    (0, 0.5, 0.5, 1),
    (0, 0, 0.5, 1),
    (0, 0, 0.5, 0.5),
)
_OLD_SET = MapElement(name="Terrains")  # as Tiled names it
_OLD_CORNERS = (7, 1, 5, 3)  # the parts that a tile's `terrain` lists

_Selectors = tuple[str, ...]
_Entry = tuple[int, int, _Selectors]  # a tile, a part of it, and what picks that part


class TerrainSets:
    """Matches terrains to `walls=`. They are paint, so only a fallback, and may be faulty."""

    def __init__(self, context: LoadContext) -> None:
        self._context = context
        self._tilesets: dict[int, dict[int, list[_Entry]]] = {}  # by id, and then by tile

    def selected_part(self, placed: PlacedTile) -> BaseGeometry | None:
        """What is selected of a tile, in a square of side 1 with y down, before it is flipped."""
        if id(placed.tileset) not in self._tilesets:
            self._tilesets[id(placed.tileset)] = self._entries_by_tile(placed.tileset)
        entries = self._tilesets[id(placed.tileset)].get(placed.tile.id, ())
        selects = self._context.walls.selects
        parts = {part for _, part, it in entries if selects(Labels((), tags=it, is_fallback=True))}
        return _union_of_parts(frozenset(parts)) if parts else None

    def _entries_by_tile(self, tileset: Tileset) -> dict[int, list[_Entry]]:
        found: dict[int, list[_Entry]] = {}
        try:
            for tile, part, names in (*_from_wang_sets(tileset), *_from_old_terrains(tileset)):
                found.setdefault(tile, []).append((tile, part, names))
        except FootfallError as error:
            self._context.warnings.append(f"left out the terrain sets of a tileset: {error}")
        return found


def _from_wang_sets(tileset: Tileset) -> Iterator[_Entry]:
    for each in checked(tileset.wangsets or [], list[WangSet]):
        edges, corners = (
            [_selectors(each, colour) for colour in each.colors or old]
            for old in (each.edgecolors, each.cornercolors)
        )
        for tile in each.wangtiles:
            if tile.hflip or tile.vflip or tile.dflip:  # which repeats the plain tile's entry
                continue
            for part, number in enumerate(_wang_id(tile.wangid)):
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
    return checked(numbers, list[Count])


def _from_old_terrains(tileset: Tileset) -> Iterator[_Entry]:
    terrains = checked(tileset.terrains or [], list[MapElement])
    names = [_selectors(_OLD_SET, each) for each in terrains]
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


def _selectors(owner: MapElement, terrain: MapElement) -> _Selectors:
    """The selectors that pick a terrain of the set `owner`."""
    path = tuple(filter(None, (owner.name, terrain.name)))
    properties = {each.name: each.value for each in (*owner.property_list, *terrain.property_list)}
    classes = tuple(filter(None, (owner.class_, terrain.class_)))
    return tuple(Labels(path, properties=properties, classes=classes).names())


@cache
def _union_of_parts(parts: frozenset[int]) -> BaseGeometry:
    return shapely.union_all([shapely.box(*_PARTS[part]) for part in sorted(parts)]).simplify(0)
