"""The walls and terrain of one moment, as those of one gait find them."""

import math
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import IN_FLIGHT, TerrainProfile
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import box_round, joined
from footfall.systems.spatial.static_geometry.floors import floor_of
from footfall.systems.spatial.static_geometry.geometry import Barriers, Geometry, WallPlan
from footfall.systems.spatial.static_geometry.surface import Showing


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
