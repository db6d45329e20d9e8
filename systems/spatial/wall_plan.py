"""How the ground differs from the level's: the state from which all geometry follows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout, Link, Terrain, Wall
from footfall.systems.spatial.cell_grid import Box, CellGrid
from footfall.systems.spatial.door_set import DoorSet
from footfall.systems.spatial.islands import Islands, united
from footfall.systems.spatial.level_floor import FloorEdits
from footfall.systems.spatial.terrain import TerrainLayer


@dataclass(frozen=True, eq=False)
class CarvedWall:
    """A wall that still stands, and what is left of it."""

    wall: Wall
    parts: Islands

    @cached_property
    def shape(self) -> BaseGeometry:
        return united([each.shape for each in self.parts.members])


class MergedGround(NamedTuple):
    """The pieces of a plan, merged."""

    floors: tuple[FloorEdits, ...]  # of the level's own walls, for each of the `FLOOR_KINDS`
    walls: Islands  # the added ones, which lie over those
    terrain: TerrainLayer


class WallPlan(NamedTuple):
    """How the walls, doors, links and terrain differ from the level's."""

    removed: tuple[int, ...]  # the numbers of the level's own walls that are gone
    added: tuple[Wall, ...]
    frame: CellGrid  # of the spatial hashes, which decides the order that kernels meet walls in
    removals: int  # how many edits so far may have opened a way
    cleared: tuple[int, ...] = ()  # the numbers of the level's own patches that are gone
    laid: tuple[Terrain, ...] = ()
    other_edits: int = 0  # but for the adding of walls
    carved: tuple[CarvedWall, ...] = ()
    merged: MergedGround | None = None  # None until an edit: the pieces are merged all at once
    doors: DoorSet | None = None  # None for the level's own
    links: tuple[Link, ...] | None = None  # likewise

    @property
    def serial(self) -> tuple[int, int]:
        """A key that tells apart the plans of one run."""
        return len(self.added), self.removals + self.other_edits

    def terrain_differences(self, other: "WallPlan", layout: Layout) -> list[Box]:
        """The bounds of the patches that only one of two plans has."""
        odd = [layout.terrain[number] for number in {*self.cleared} ^ {*other.cleared}]
        if self.laid[: len(other.laid)] == other.laid:
            odd += self.laid[len(other.laid) :]
        else:
            both = {*map(id, self.laid)} & {*map(id, other.laid)}
            odd += [each for each in (*self.laid, *other.laid) if id(each) not in both]
        return sorted(each.shape.bounds for each in odd)

    def terrain(self, layout: Layout) -> tuple[Terrain, ...]:
        return *compress(layout.terrain, _are_left(len(layout.terrain), self.cleared)), *self.laid

    def walls(self, layout: Layout) -> tuple[Wall, ...]:
        return *compress(layout.walls, _are_left(len(layout.walls), self.removed)), *self.added

    def hash_key(self) -> object:
        """What stands for it in a hash of the state."""
        added = [(it.see_through, it.hear_through, it.shape.wkb) for it in self.added]
        laid = [(patch.shape.wkb, patch.cost, patch.name, patch.speed) for patch in self.laid]
        key: list[object] = [self.removed, added, self.frame, self.serial, self.cleared, laid]
        if self.merged is not None:
            floors, walls, (terrain, *frame) = self.merged
            layers = (
                *(it.islands for it in floors),
                walls,
                terrain,
                *(it.parts for it in self.carved),
            )
            key += [[(it.sort, it.shape.wkb) for it in layer.members] for layer in layers], frame
        if self.doors is not None:
            doors = [it and {**vars(it), "shape": it.shape.wkb} for it in self.doors.members]
            key += doors, self.doors.thresholds
        return *key, self.removals, self.links and [*map(vars, self.links)]


def _are_left(count: int, gone: tuple[int, ...]) -> bytearray:
    mask = bytearray(b"\1") * count
    for number in gone:
        mask[number] = False
    return mask
