"""Draws a graph of any kind afresh, or says what memory that would take."""

from enum import StrEnum

from footfall.components.records import Array
from footfall.systems.memory import GraphMemory
from footfall.systems.navigation.graphs.grid.grids import (
    GridChart,
    default_cell,
    grid_need,
    grid_recipe,
)
from footfall.systems.navigation.graphs.model import Chart
from footfall.systems.navigation.graphs.network import node_sources, partitions
from footfall.systems.navigation.graphs.network.networks import NetworkChart, ScriptCall
from footfall.systems.navigation.graphs.network.sizing import network_need
from footfall.systems.navigation.graphs.sliced_task import finish
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry.geometry import Doors, ProfileGeometry


class GraphKind(StrEnum):
    """The kinds of graph that a search can run on."""

    AUTO = "auto"
    GRID = "grid"
    QUADTREE = "quadtree"
    WAYPOINTS = "waypoints"
    ROOMS = "rooms"


class ChartMaker:
    def __init__(self, space: Space, kind: GraphKind, cell: float | None, link_ends: Array) -> None:
        self.space, self.kind, self.cell, self._link_ends = space, kind, cell, link_ends

    def draw(self, radius: float, territory: ProfileGeometry, doors: Doors) -> Chart:
        if self.kind == GraphKind.GRID:
            recipe = grid_recipe(self.space, radius, self._link_ends, self.cell)
            return finish(GridChart(recipe, territory, doors).draw())
        return finish(NetworkChart(self._recipe(radius), territory, doors).draw())

    def need(self, radius: float) -> GraphMemory:
        if self.kind == GraphKind.GRID:
            return grid_need(self.space, radius, self.cell)
        return network_need(self._recipe(radius), self.space.profile_geometry(), self.kind.value)

    def _recipe(self, radius: float) -> ScriptCall:
        return ScriptCall(self.space, self._source(radius), self._link_ends)

    def _source(self, radius: float) -> node_sources.NodeSource:
        layout = self.space.layout
        if self.kind == GraphKind.QUADTREE:
            cell = self.cell or default_cell(self.space, radius)
            return partitions.InQuadtree(radius, layout.bounds, cell)
        if self.kind == GraphKind.ROOMS:
            return partitions.InRooms(radius, layout)
        if self.kind == GraphKind.WAYPOINTS:
            return node_sources.AtWaypoints(radius, layout.waypoints)
        return node_sources.AtCorners(radius)
