"""The walls as they stood at one moment. Nothing here changes once it is made.

A `WallPlan` says what stands, and its `Geometry` holds the edges that follow from that.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter, indexOf, is_
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import IN_FLIGHT, TerrainProfile
from footfall.components.level_parts import Layout, Link, Terrain, Wall
from footfall.components.records import Array
from footfall.systems.memory_limits import ArrayCache
from footfall.systems.spatial import islands, terrain
from footfall.systems.spatial.cell_grid import Box, meeting, padded
from footfall.systems.spatial.door_set import Doors, door_set_of, flags_of
from footfall.systems.spatial.hashing import ENTRY, SpatialHash
from footfall.systems.spatial.islands import Island, Islands, IslandSort
from footfall.systems.spatial.level_floor import (
    FLOOR_KINDS,
    OWN_SORT,
    FloorEdits,
    LevelFloor,
    floor_of,
)
from footfall.systems.spatial.outlines import (
    Blocks,
    blocks_of,
    box_round,
    joined,
    polygonal,
    trimmed,
    without_all,
)
from footfall.systems.spatial.rehashing import EdgeList, Rehasher
from footfall.systems.spatial.terrain import Surface
from footfall.systems.spatial.thresholds import NO_THRESHOLDS
from footfall.systems.spatial.wall_plan import CarvedWall, MergedGround, WallPlan

_FEW_WALLS = 32  # merging this many is quicker than cutting a piece out of the whole floor
_OVERLAP = 1e-3  # m by which a window reaches past a piece, and what is relaid past the window
_FLOOR_FOR = {Blocks.FLIGHT: Blocks.SIGHT, Blocks.RAYS: Blocks.WALKING}


class Pieces:
    """Walls or patches, to be found by their bounds."""

    def __init__(self, parts: Sequence[Any] = ()) -> None:
        self._parts, self._boxes = parts, _boxes_of(parts)

    def update(self, parts: Sequence[Any]) -> "Pieces":
        """Hold these instead. Only those between the first and last difference are measured."""
        if parts is not (old := self._parts):
            head = _count_same(old, parts)
            tail = min(
                _count_same(reversed(old), reversed(parts)), min(len(old), len(parts)) - head
            )
            middle = _boxes_of(parts[head : len(parts) - tail])
            boxes = np.concatenate([self._boxes[:head], middle, self._boxes[len(old) - tail :]])
            self._parts, self._boxes = parts, boxes
        return self

    def near(self, box: Box, gone: Sequence[int] = ()) -> list[Any]:
        """Those whose bounds meet `box`, in order, but for those with some numbers."""
        numbers = set(meeting(self._boxes, box)).difference(gone)
        return [self._parts[number] for number in sorted(numbers)]


def _boxes_of(parts: Sequence[Any]) -> Array:
    shapes = np.fromiter(map(attrgetter("shape"), parts), object, len(parts))
    return np.reshape(shapely.bounds(shapes), (-1, 4))


def _count_same(these: Iterable[Any], those: Iterable[Any]) -> int:
    """How many of the very same objects the two begin with."""
    return indexOf(chain(map(is_, these, those), [False]), False)


def windows_round(shape: BaseGeometry, within: Box) -> tuple[BaseGeometry, BaseGeometry]:
    """Where ground is relaid when a piece goes, and the little more that pieces are cut to."""
    inner, outer = (shapely.box(*padded(shape.bounds, it * _OVERLAP)) for it in (1, 2))
    limit = shapely.box(*within)
    if limit.contains(outer):
        return inner, outer
    return polygonal(inner & limit), polygonal(outer & shapely.box(*padded(within, _OVERLAP)))


def piece_of(wall: Wall, bounds: Box) -> Island:
    return Island(trimmed(wall.shape, bounds), IslandSort(int(blocks_of(wall))))


class GeometryBuilder:
    """Holds what the geometries of one level share."""

    def __init__(self, layout: Layout, shape: BaseGeometry) -> None:
        self.layout, self.hashes = layout, Rehasher()
        self.doors = door_set_of(layout.doors.values(), layout.bounds, shape)
        self.links = tuple(layout.links)
        self._floors = {Blocks.WALKING: LevelFloor(layout, Blocks.WALKING, shape)}
        self._sorts = {(each.see_through, each.hear_through): each for each in layout.walls}
        self._added, self._laid = Pieces(), Pieces()  # the latest
        self._surface: Surface | None = None  # likewise
        self._unedited: tuple[WallPlan, MergedGround] | None = None  # likewise

    @cached_property
    def walls(self) -> Pieces:
        return Pieces(self.layout.walls)

    @cached_property
    def patches(self) -> Pieces:
        return Pieces(self.layout.terrain)

    @cached_property
    def wall_numbers(self) -> dict[Wall, int]:
        return {wall: number for number, wall in enumerate(self.layout.walls)}

    @cached_property
    def patch_numbers(self) -> dict[int, int]:
        """By identity, since patches that are alike are equal."""
        return {id(patch): number for number, patch in enumerate(self.layout.terrain)}

    def added_near(self, plan: WallPlan, box: Box) -> list[Wall]:
        """A plan's added walls whose bounds meet `box`, in order."""
        return self._added.update(plan.added).near(box)

    def patches_near(self, plan: WallPlan, box: Box) -> list[Terrain]:
        """A plan's patches whose bounds meet `box`, from the lowest up."""
        return self.patches.near(box, plan.cleared) + self._laid.update(plan.laid).near(box)

    def floor(self, blocks: Blocks) -> LevelFloor:
        """That for one of the `FLOOR_KINDS`. It is the one for walking if no wall differs."""
        if blocks not in self._floors:
            is_usual = all(blocks in blocks_of(each) for each in self._sorts.values())
            floor = self._floors[Blocks.WALKING] if is_usual else LevelFloor(self.layout, blocks)
            self._floors[blocks] = floor
        return self._floors[blocks]

    def merged(self, plan: WallPlan) -> MergedGround:
        if plan.merged is not None:
            return plan.merged
        if self._unedited is None or self._unedited[0] != plan:
            self._unedited = plan, self._merge_all(plan)
        return self._unedited[1]

    def surface_of(self, plan: WallPlan) -> Surface:
        layer, known = self.merged(plan).terrain, self._surface
        if known is None or known.layer is not layer:
            known = self._surface = Surface(plan.terrain(self.layout), layer, self.hashes)
        return known

    def _merge_all(self, plan: WallPlan) -> MergedGround:
        bounds, patches = self.layout.bounds, plan.terrain(self.layout)
        walls = islands.merged(piece_of(wall, bounds) for wall in plan.added)
        shapes = np.array([trimmed(patch.shape, bounds) for patch in patches], object)
        shown = islands.merged(terrain.visible_parts(patches, shapes))
        layer = terrain.layer_of(Islands(tuple(shown)), bounds)
        merged = MergedGround((FloorEdits(),) * len(FLOOR_KINDS), Islands(tuple(walls)), layer)
        for number in plan.removed:
            left = Geometry(self, plan._replace(merged=merged))
            merged = merged._replace(floors=left.floors_without(self.layout.walls[number].shape))
        return merged


class Barriers:
    """A hash of walls and doors. Doors are switched on a copy, which no earlier reader sees."""

    def __init__(self, all_shut: SpatialHash) -> None:
        self.all_shut = all_shut
        self._latest: tuple[Doors, SpatialHash] | None = None
        self._unlocked: ArrayCache[SpatialHash] = ArrayCache(lambda made: made.entries.nbytes)

    @cached_property
    def all_open(self) -> SpatialHash:
        return self._weighted(np.zeros(len(self._door_entries)))

    def given(self, doors: Doors) -> SpatialHash:
        """The hash in which the edges of open doors have no weight. The latest is kept."""
        if self._latest is None or self._latest[0] != doors:
            self._latest = doors, self._switched(doors)
        return self._latest[1]

    def unlocked(self, doors: Doors) -> SpatialHash:
        """As `given`, for the doors as someone with keys finds them. Several are kept."""
        if doors not in self._unlocked:
            self._unlocked[doors] = self._switched(doors)
        return self._unlocked[doors]

    @cached_property
    def _door_entries(self) -> Array:
        return np.flatnonzero(self.all_shut.entries["owner"] >= 0)

    def _switched(self, doors: Doors) -> SpatialHash:
        if not any(doors):
            return self.all_shut
        is_shut = ~flags_of(doors)[self.all_shut.entries["owner"][self._door_entries]]
        return self._weighted(is_shut) if is_shut.any() else self.all_open

    def _weighted(self, weights: Array) -> SpatialHash:
        if weights.all():
            return self.all_shut
        entries = self.all_shut.entries.view(np.uint8).copy().view(ENTRY)  # quicker as bytes
        entries["weight"][self._door_entries] = weights
        return self.all_shut._replace(entries=entries)


class Geometry:
    """The walls and doors of one plan that block walking; `blocking` gives those for the rest.

    The level's own walls are merged, and so are the added ones. Those and the doors are outlines
    laid over the first.
    """

    def __init__(
        self, builder: GeometryBuilder, plan: WallPlan, blocks: Blocks = Blocks.WALKING
    ) -> None:
        self.builder, self.plan, self.layout, self._blocks = builder, plan, builder.layout, blocks
        self.merged, self._floor = builder.merged(plan), builder.floor(blocks)
        self._edits = self.merged.floors[FLOOR_KINDS.index(blocks)]
        self.door_set = builder.doors if plan.doors is None else plan.doors
        self.links = builder.links if plan.links is None else plan.links
        self.doors, self.thresholds = self.door_set.members, self.door_set.thresholds
        self.one_way = self.door_set.one_way  # some of those
        self._others: dict[Blocks, Geometry | None] = {}  # None for this itself
        self._last_cut: tuple[BaseGeometry, BaseGeometry] | None = None

    def blocking(self, blocks: Blocks) -> "Geometry":
        """The same plan, with only the walls that block this."""
        if (blocks := _FLOOR_FOR.get(blocks, blocks)) not in self._others:
            other = Geometry(self.builder, self.plan, blocks)
            is_same = other._floor is self._floor and other._are_counted.all()
            self._others[blocks] = None if is_same else other
        return self._others[blocks] or self

    @property
    def door_slots(self) -> dict[str, int]:
        """By name."""
        return self.door_set.slots

    @cached_property
    def locks(self) -> frozenset[str]:
        """The keys that some door or link has."""
        return self.door_set.locks | {each.key for each in self.links if each.key is not None}

    @cached_property
    def island_edges(self) -> Array:
        """Those of the walls that have been edited or added."""
        walls = self.merged.walls
        added = walls.edges if self._are_counted.all() else walls.edges_of(self._are_counted)
        return joined([self._floor.loose_edges(self._edits), added])

    @cached_property
    def edges(self) -> EdgeList:
        """Every edge of every wall and door."""
        loose = joined([self.island_edges, self.door_set.edges])
        return EdgeList(self._floor.fixed_edges(self._edits), loose)

    @property
    def edge_count(self) -> int:
        """About how many those are, found without listing them."""
        parts = self._edits.islands, self.merged.walls, self.door_set
        return len(self._floor.fixed_edges(self._edits)) + sum(len(each.edges) for each in parts)

    @cached_property
    def segments(self) -> Array:
        """`edges` as one array, in no settled order."""
        return joined(self.edges)

    @cached_property
    def solid(self) -> Barriers:
        return Barriers(self.hash_of(self.edges, self._blocks))

    @cached_property
    def surface(self) -> Surface:
        return self.builder.surface_of(self.plan)

    @cached_property
    def all_walls(self) -> tuple[Wall, ...]:
        return self.plan.walls(self.layout)

    @cached_property
    def carved(self) -> dict[Wall, CarvedWall]:
        """The `CarvedWall` for each that has one."""
        return dict(zip(map(attrgetter("wall"), self.plan.carved), self.plan.carved, strict=True))

    @cached_property
    def floor_bounds(self) -> Box:
        if self._edits.opened or not len(edges := self.edges.fixed):
            return self.layout.bounds
        return box_round(edges["a"])

    def hash_of(self, edges: EdgeList, role: Hashable) -> SpatialHash:
        return self.builder.hashes.hash_of(role, self.plan.frame, edges)

    def floor_within(self, region: BaseGeometry) -> BaseGeometry:
        """The part of `region` that the walls leave."""
        added = [each.shape for each in self.added_near(region.bounds)]
        floor = self.own_floor_within(region)
        return without_all(floor, added) if added else floor

    def own_floor_within(self, region: BaseGeometry) -> BaseGeometry:
        """The part of `region` that the level's own walls leave."""
        if self._last_cut is None or self._last_cut[0] is not region:
            near = self.own_near(region.bounds) if len(self.layout.walls) > _FEW_WALLS else None
            if near is not None and len(near) <= _FEW_WALLS:
                floor = floor_of(self.layout.bounds, near).intersection(region)
            else:
                floor = self._floor.within(self._edits, region)
            self._last_cut = region, polygonal(floor) if region.area else floor
        return self._last_cut[1]

    def added_near(self, box: Box, but_for: object = None) -> list[Wall | Island]:
        """The added walls whose bounds meet `box`: as islands, unless one shape is left out."""
        if but_for is None:
            return [each for each in self.merged.walls.near(box) if each.sort.blocks & self._blocks]
        walls = self.builder.added_near(self.plan, box)
        return self._parts_near([each for each in walls if each.shape is not but_for], box)

    def own_near(self, box: Box) -> list[Wall | Island]:
        """What is left of the level's own walls, where its bounds meet `box`."""
        return self._parts_near(self.builder.walls.near(box, self.plan.removed), box)

    def parts_of(self, wall: Wall, box: Box) -> Sequence[Wall | Island]:
        """The wall; or if it has been carved, those of its parts whose bounds meet `box`."""
        return self.carved[wall].parts.near(box) if wall in self.carved else [wall]

    def floors_without(self, shape: BaseGeometry) -> tuple[FloorEdits, ...]:
        """The floors' edits, relaid where a wall of the level's has been taken out of the plan."""
        window, reach = windows_round(shape, self.layout.bounds)
        made: dict[LevelFloor, FloorEdits] = {}
        for blocks, edits in zip(FLOOR_KINDS, self.merged.floors, strict=True):
            if (floor := self.builder.floor(blocks)) not in made and window.area > 0:
                near = Geometry(self.builder, self.plan, blocks).own_near(reach.bounds)
                pieces = [Island(polygonal(each.shape & reach), OWN_SORT) for each in near]
                edits = floor.opened(edits, reach)
                made[floor] = edits._replace(islands=edits.islands.relaid(window, pieces))
            made.setdefault(floor, edits)
        return tuple(made[self.builder.floor(blocks)] for blocks in FLOOR_KINDS)

    def _parts_near(self, walls: list[Wall], box: Box) -> list[Wall | Island]:
        counted = (wall for wall in walls if self._blocks in blocks_of(wall))
        return [part for wall in counted for part in self.parts_of(wall, box)]

    @cached_property
    def _are_counted(self) -> Array:
        """A mask of the islands of added walls that block what this geometry's do."""
        return np.asarray(self.merged.walls.summary["blocks"] & int(self._blocks) != 0)


class ProfileGeometry:
    """The walls and terrain of one moment, as agents with one terrain profile find them.

    Ground of infinite cost is fenced off like a wall. With no profile, there are the real walls
    and no terrain, links or one-way doors, as there are for crates and sound.
    """

    def __init__(self, geometry: Geometry, profile: TerrainProfile | None) -> None:
        self.geometry, self.layout, self._profile = geometry, geometry.layout, profile
        self.walls = geometry.blocking(Blocks.FLIGHT) if profile and profile.flies else geometry
        self.one_way = NO_THRESHOLDS if profile is None else geometry.one_way
        self.links: tuple[Link, ...] = () if profile is None else geometry.links
        self._costs = (profile or IN_FLIGHT).costs_of(geometry.surface.sorts)
        self._has_fences = math.inf in self._costs

    @property
    def plan(self) -> WallPlan:
        return self.geometry.plan

    @cached_property
    def terrain_costs(self) -> terrain.TerrainBorders:
        return self.geometry.surface.borders_for(self._costs, self._profile)

    @cached_property
    def edges(self) -> EdgeList:
        """Every edge of every wall, door and fence."""
        if not self._has_fences:
            return self.walls.edges
        fences = self.geometry.surface.edges_of(np.isinf(self._costs), fenced=True)
        return self.walls.edges._replace(loose=joined([self.walls.edges.loose, fences]))

    @cached_property
    def segments(self) -> Array:
        """`edges` as one array, in no settled order."""
        return joined(self.edges) if self._has_fences else self.walls.segments

    @cached_property
    def solid(self) -> Barriers:
        if not self._has_fences:
            return self.walls.solid
        return Barriers(self.geometry.hash_of(self.edges, self._profile))

    def walls_near(self, box: Box) -> list[Wall | Island]:
        """The walls and fences whose bounds meet `box`."""
        return [*self.walls.own_near(box), *self.walls.added_near(box), *self.fences_near(box)]

    def fences_near(self, box: Box) -> list[Island]:
        """The islands that it may not enter, and whose bounds meet `box`."""
        if not self._has_fences:
            return []
        near = self.geometry.merged.terrain.islands.near(box)
        costs = (self._profile or IN_FLIGHT).costs_of(each.sort for each in near)
        return [each for each, cost in zip(near, costs, strict=True) if cost == math.inf]

    def differences(self, other: "ProfileGeometry") -> list[Box]:
        """Boxes outside which the two have the same edges, thresholds and ground."""
        boxes = self.edges.differences(other.edges)
        if self.one_way is not other.one_way:
            odd = set(self.one_way.tolist()) ^ set(other.one_way.tolist())
            boxes += sorted(box_round(np.array(line[:2])) for line in odd)
        return boxes
