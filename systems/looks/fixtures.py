"""Puts the looks of crates, doors and walls into frames."""

from collections import ChainMap
from collections.abc import Iterator
from itertools import count, filterfalse

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components import Crate, Doorway, Look
from footfall.components.building import WallEntities
from footfall.components.frame_parts import EntityRecords
from footfall.components.level_parts import WallEntity
from footfall.components.looks import (
    FIXTURES,
    LOOKS,
    PARTS,
    STYLE_FIELDS,
    STYLES,
    StringTable,
    number_of,
)
from footfall.components.records import Array, joined
from footfall.systems.arguments import exact_wkt
from footfall.systems.looks.posing import door_styles
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.wall_plan import WallPlan

_KINDS = Doorway, Crate, WallEntity


class FixtureTracker:
    """Each keeps its row in the frames' table, so that a recording holds only what changes."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._others = world, world.store.others
        self._latest = FIXTURES.blank(0)
        self._listed: tuple[bytes, int] | None = None  # the entities, and the count of restores ...
        self._plan: WallPlan | None = None  # ... and the walls that the rest were made for
        self._row_of: dict[int, int] = {}  # by entity
        self._rows = np.zeros(0, np.int64)  # of the doors, then the crates, and then the walls
        self._places = self._latest.base  # the table without the looks
        self._strings: dict[int, str] = {}  # that it names
        self._outlines: dict[int, tuple[BaseGeometry, str]] = {}  # by the shape's id

    def fixtures(self) -> EntityRecords | None:
        """A record for each that has a look; or None if none has."""
        if not (self._others.row_of and self._others.has_any(Look)):
            return None
        chosen = [self._others.select((kind, Look)) for kind in _KINDS]
        entities = np.concatenate([each.entities for each in chosen])
        if not len(entities):
            return None
        listed, plan = (entities.tobytes(), self._world.store.restores), self._world.space.plan
        if listed != self._listed or plan is not self._plan:
            self._list(entities.tolist())
            self._listed, self._plan = listed, plan
        table = self._with_looks(np.concatenate([each.rows for each in chosen]))
        if table.tobytes() != self._latest.base.tobytes():
            strings = ChainMap(self._world.resource(StringTable).strings, self._strings)
            self._latest = FIXTURES.blank(0)._replace(base=table, strings=strings)
        return self._latest

    def _with_looks(self, store_rows: Array) -> Array:
        others, table = self._others, joined([self._places])
        for part in PARTS:
            table[part][self._rows] = others[LOOKS][part][store_rows]
        if others.has_made(STYLES):
            styles, doors = others[STYLES].take(store_rows), door_styles(self._world)
            styles[: len(doors)] = doors
            for part in (*STYLE_FIELDS, "pose"):
                table[part][self._rows] = styles[part]
        return table

    def _list(self, entities: list[int]) -> None:
        """Give the new ones rows, and note what and where each is."""
        kept = {it: self._row_of[it] for it in entities if it in self._row_of}
        free = filterfalse(set(kept.values()).__contains__, count())
        self._row_of = {it: kept[it] if it in kept else next(free) for it in entities}
        self._rows = np.array([*self._row_of.values()], np.int64)
        crates, doors, shapes = zip(*self._parts_of(entities), strict=True)
        known = self._outlines
        self._outlines = {id(it): known.get(id(it)) or (it, exact_wkt(it)) for it in shapes}
        outlines = [self._outlines[id(it)][1] for it in shapes]
        self._strings = {number_of(it): it for it in (*doors, *outlines) if it}
        self._places = table = np.zeros(self._rows.max() + 1, FIXTURES.dtype)
        table["entity"][self._rows], table["crate"][self._rows] = entities, crates
        table["door"][self._rows] = [number_of(name) if name else 0 for name in doors]
        table["outline"][self._rows] = [*map(number_of, outlines)]

    def _parts_of(self, entities: list[int]) -> Iterator[tuple[int, str, BaseGeometry]]:
        """Each one's number as a crate, its name as a door, and its shape."""
        space = self._world.space
        walls = {it: wall for wall, it in self._world.resource(WallEntities).by_wall.items()}
        for entity in entities:
            if entity in walls:
                yield 0, "", space.shape_of(walls[entity])
            elif crate := space.obstacles.crates.get(entity):
                yield crate.number, "", crate.shape
            else:
                name = self._world.components_of(entity)[Doorway].name
                yield 0, name, space.geometry.door_set.named(name).shape
