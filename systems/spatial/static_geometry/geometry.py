"""A plan says which walls stand. Its geometry is all that follows from that."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import IN_FLIGHT, TerrainProfile
from footfall.components.level_parts import Layout, Terrain, Wall
from footfall.components.records import Array
from footfall.systems.spatial.cell_grid import Box, CellGrid, padded
from footfall.systems.spatial.hashing import ENTRY, SpatialHash, hash_segments
from footfall.systems.spatial.outlines import box_round, joined, outline
from footfall.systems.spatial.recent import Recent
from footfall.systems.spatial.static_geometry.floors import Floor, floor_of
from footfall.systems.spatial.static_geometry.surface import Showing, Surface

Doors: TypeAlias = tuple[bool, ...]  # whether each is open, in the level's order

_OVERHANG = 100.0  # m
_FEW_WALLS = 32  # merging this many is quicker than cutting a piece out of the whole floor


class WallPlan(NamedTuple):
    """How the walls and terrain differ from the level's."""

    removed: tuple[int, ...]  # the numbers of the level's own walls that are gone
    added: tuple[Wall, ...]
    frame: CellGrid  # of the spatial hashes, which decides the order that kernels meet walls in
    removals: int  # so far, of either sort of wall; any change of terrain counts as one
    cleared: tuple[int, ...] = ()  # the numbers of the level's own patches that are gone
    laid: tuple[Terrain, ...] = ()

    @property
    def serial(self) -> tuple[int, int]:
        """Tells apart the plans of one run."""
        return len(self.added), self.removals

    def has_terrain_of(self, other: "WallPlan") -> bool:
        return (self.cleared, self.laid) == (other.cleared, other.laid)

    def terrain(self, layout: Layout) -> tuple[Terrain, ...]:
        gone = set(self.cleared)
        own = (patch for number, patch in enumerate(layout.terrain) if number not in gone)
        return *own, *self.laid


class GeometryBuilder:
    """Holds what the geometries of one level share."""

    def __init__(self, layout: Layout, shape: BaseGeometry) -> None:
        self.layout, self.shape = layout, shape
        self._surroundings = shapely.box(*padded(layout.bounds, _OVERHANG))
        self.floor = Floor(layout.bounds, layout.walls, shape)
        self.door_edges = joined(
            [
                outline(self._trimmed(door.shape), solid=True, owner=number)
                for number, door in enumerate(layout.doors.values())
            ]
        )
        self._outlines: WeakKeyDictionary[Wall, Array] = WeakKeyDictionary()
        opaque = [number for number, wall in enumerate(layout.walls) if not wall.see_through]
        self._opaque_numbers = {number: index for index, number in enumerate(opaque)}
        self.has_glass = len(opaque) < len(layout.walls)
        self._surface: Surface | None = None  # the latest

    def outline_of(self, wall: Wall) -> Array:
        if (edges := self._outlines.get(wall)) is None:
            edges = self._outlines[wall] = outline(self._trimmed(wall.shape), solid=True)
        return edges

    def opaque_floor_edges(self, removed: tuple[int, ...]) -> Array:
        return self._opaque_floor.edges(self._among_opaque(removed))

    def opaque_differences(self, these: tuple[int, ...], those: tuple[int, ...]) -> Iterator[Array]:
        return self._opaque_floor.differences(self._among_opaque(these), self._among_opaque(those))

    def surface_of(self, plan: WallPlan) -> Surface:
        patches, known = plan.terrain(self.layout), self._surface
        if known is None or known.patches != patches:
            known = self._surface = Surface(self.layout.bounds, patches, self._trimmed, known)
        return known

    def _among_opaque(self, walls: tuple[int, ...]) -> list[int]:
        return [self._opaque_numbers[each] for each in walls if each in self._opaque_numbers]

    @cached_property
    def _opaque_floor(self) -> Floor:
        if not self.has_glass:
            return self.floor
        walls = [self.layout.walls[number] for number in self._opaque_numbers]
        return Floor(self.layout.bounds, walls, floor_of(self.layout.bounds, walls))

    def _trimmed(self, shape: BaseGeometry) -> BaseGeometry:
        """Edges that run far beyond the level would cost precision within it."""
        surroundings = self._surroundings
        return shape if surroundings.covers(shape) else shape.intersection(surroundings)


class Barriers:
    """A hash of walls and doors. Doors are switched on a copy, which no earlier reader sees."""

    def __init__(self, frame: CellGrid, segments: Array) -> None:
        self.all_shut = hash_segments(frame, segments)
        self._door_entries = np.flatnonzero(self.all_shut.entries["owner"] >= 0)
        self._latest: tuple[Doors, SpatialHash] | None = None
        self._unlocked: Recent[SpatialHash] = Recent()

    @cached_property
    def all_open(self) -> SpatialHash:
        return self._weighted(np.zeros(len(self._door_entries)))

    def given(self, doors: Doors) -> SpatialHash:
        if self._latest is None or self._latest[0] != doors:
            self._latest = doors, self._switched(doors)
        return self._latest[1]

    def unlocked(self, doors: Doors) -> SpatialHash:
        """As `given`, for the doors as someone with keys finds them. Several are kept."""
        return self._unlocked.get(
            doors, lambda: self._switched(doors), self.all_shut.entries.nbytes
        )

    def _switched(self, doors: Doors) -> SpatialHash:
        is_shut = ~np.array(doors, np.bool_)[self.all_shut.entries["owner"][self._door_entries]]
        return self._weighted(is_shut) if is_shut.any() else self.all_open

    def _weighted(self, weights: Array) -> SpatialHash:
        if weights.all():
            return self.all_shut
        entries = self.all_shut.entries.view(np.uint8).copy().view(ENTRY)  # quicker as bytes
        entries["weight"][self._door_entries] = weights
        return self.all_shut._replace(entries=entries)


class Geometry:
    """The level's walls are merged. Walls added later and doors are outlines laid over them."""

    def __init__(
        self, builder: GeometryBuilder, plan: WallPlan, floor_edges: Array | None = None
    ) -> None:
        self._builder, self.plan, self.layout = builder, plan, builder.layout
        self.floor_edges = builder.floor.edges(plan.removed) if floor_edges is None else floor_edges
        added = map(builder.outline_of, plan.added)
        self.segments = joined([self.floor_edges, *added, builder.door_edges])
        self._last_cut: tuple[BaseGeometry, BaseGeometry] | None = None

    @cached_property
    def solid(self) -> Barriers:
        return Barriers(self.plan.frame, self.segments)

    @cached_property
    def has_glass(self) -> bool:
        """Whether a wall may stop bodies but not sight."""
        return self._builder.has_glass or any(wall.see_through for wall in self.plan.added)

    @cached_property
    def opaque_segments(self) -> Array:
        if not self.has_glass:
            return self.segments
        builder, plan = self._builder, self.plan
        added = [builder.outline_of(wall) for wall in plan.added if not wall.see_through]
        return joined([builder.opaque_floor_edges(plan.removed), *added, builder.door_edges])

    @cached_property
    def opaque(self) -> Barriers:
        return Barriers(self.plan.frame, self.opaque_segments) if self.has_glass else self.solid

    @cached_property
    def surface(self) -> Surface:
        return self._builder.surface_of(self.plan)

    @cached_property
    def standing(self) -> tuple[Wall, ...]:
        """Of the level's own walls."""
        gone = set(self.plan.removed)
        return tuple(wall for number, wall in enumerate(self.layout.walls) if number not in gone)

    @cached_property
    def all_walls(self) -> tuple[Wall, ...]:
        return *self.standing, *self.plan.added

    @cached_property
    def floor_bounds(self) -> Box:
        return box_round(self.floor_edges["a"]) if len(self.floor_edges) else self.layout.bounds

    @cached_property
    def floor(self) -> BaseGeometry:
        """The ground that the level's own walls leave. It is slow to make again."""
        is_whole = not self.plan.removed
        return self._builder.shape if is_whole else floor_of(self.layout.bounds, self.standing)

    def floor_within(self, region: BaseGeometry) -> BaseGeometry:
        """The part of `region` that the level's own walls leave."""
        if self._last_cut is None or self._last_cut[0] is not region:
            near = self.standing_near(region.bounds)
            is_few = len(near) <= _FEW_WALLS < len(self.layout.walls)
            floor = floor_of(self.layout.bounds, near) if is_few else self.floor
            self._last_cut = region, floor.intersection(region)
        return self._last_cut[1]

    def outline_of(self, wall: Wall) -> Array:
        return self._builder.outline_of(wall)

    def standing_near(self, box: Box) -> list[Wall]:
        gone = set(self.plan.removed)
        return [
            self.layout.walls[each] for each in self._builder.floor.near(box) if each not in gone
        ]

    def added_near(self, box: Box) -> list[Wall]:
        low, high = self._added_boxes[:, :2], self._added_boxes[:, 2:]
        is_near = ((low <= box[2:]) & (high >= box[:2])).all(axis=1)
        return [self.plan.added[index] for index in np.flatnonzero(is_near)]

    def differences(self, other: "Geometry", only_opaque: bool) -> list[Box]:
        """Boxes outside which the two have the same edges and the same ground."""
        builder, ours, theirs = self._builder, self.plan, other.plan
        shared = set(ours.added) & set(theirs.added)
        odd = [wall for wall in (*ours.added, *theirs.added) if wall not in shared]
        points = [builder.outline_of(wall)["a"] for wall in odd]
        if ours.removed != theirs.removed:
            between = builder.opaque_differences if only_opaque else builder.floor.differences
            points += between(ours.removed, theirs.removed)
        return [box_round(each) for each in points if len(each)]

    @cached_property
    def _added_boxes(self) -> Array:
        boxes: Array = shapely.bounds(np.array([wall.shape for wall in self.plan.added], object))
        return boxes


class ProfileGeometry:
    """Ground of infinite cost is fenced off like a wall, and fliers have only the opaque walls.

    With no gait, there are the real walls and no terrain, as there are for crates and sound.
    """

    def __init__(self, geometry: Geometry, profile: TerrainProfile | None) -> None:
        self.geometry, self.layout, surface = geometry, geometry.layout, geometry.surface
        self._flies = profile is not None and profile.flies
        costs = (profile or IN_FLIGHT).costs_of(surface.patches)
        self.tariff = surface.tariff(costs)
        self.fences = [
            part for part, cost in zip(surface.showing, costs, strict=True) if cost == math.inf
        ]

    @property
    def plan(self) -> WallPlan:
        return self.geometry.plan

    @cached_property
    def segments(self) -> Array:
        """Every edge of every wall, door and fence."""
        walls = self.geometry.opaque_segments if self._flies else self.geometry.segments
        return joined([walls, *(part.fence for part in self.fences)]) if self.fences else walls

    @cached_property
    def solid(self) -> Barriers:
        if self.fences:
            return Barriers(self.plan.frame, self.segments)
        return self.geometry.opaque if self._flies else self.geometry.solid

    def walls_near(self, box: Box) -> list[Wall | Showing]:
        return [*self._stopping(self.geometry.standing_near(box)), *self.overlays_near(box)]

    def overlays_near(self, box: Box) -> list[Wall | Showing]:
        """What has been laid over the level's own walls, doors aside."""
        near = np.sort(self._fence_tree.query(shapely.box(*box))) if self.fences else ()
        added = self._stopping(self.geometry.added_near(box))
        return [*added, *(self.fences[index] for index in near)]

    def floor_within(self, region: BaseGeometry) -> BaseGeometry:
        """The part of `region` that the level's own walls leave."""
        if not self._flies:
            return self.geometry.floor_within(region)
        walls = self._stopping(self.geometry.standing_near(region.bounds))
        return floor_of(self.layout.bounds, walls).intersection(region)

    def differences(self, other: "ProfileGeometry") -> list[Box]:
        """Boxes outside which the two have the same edges and the same ground."""
        shared = set(self.fences) & set(other.fences)
        odd = [part.fence["a"] for part in (*self.fences, *other.fences) if part not in shared]
        walls = self.geometry.differences(other.geometry, only_opaque=self._flies)
        return walls + [box_round(points) for points in odd if len(points)]

    def _stopping(self, walls: list[Wall]) -> list[Wall]:
        return [wall for wall in walls if not (self._flies and wall.see_through)]

    @cached_property
    def _fence_tree(self) -> shapely.STRtree:
        return shapely.STRtree([part.shape for part in self.fences])
