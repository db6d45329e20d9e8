"""Where each kind of sparse graph puts its nodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from footfall.components.level_parts import Pair
from footfall.components.records import POINT, Array, as_points
from footfall.systems.navigation.graphs.model import NODE
from footfall.systems.navigation.graphs.network.corners import corner_nodes
from footfall.systems.navigation.graphs.sliced_task import Steps
from footfall.systems.spatial.cell_grid import Box, inside, padded
from footfall.systems.spatial.static_geometry.geometry import ProfileGeometry
from footfall.systems.spatial.static_geometry.surface import TerrainBorders
from footfall.systems.spatial.terrain import read_values

EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)

_CORNER_REACH = 5.0  # radii from a corner to its farthest node
_POINTS_PER_WORK_UNIT = 16
_BORDER_SPACING = 0.5  # m between nodes along a terrain border
_MAX_BORDER_NODES = 2000  # beyond this the spacing widens; corners always get a node
_BORDER_OFFSET = 1e-4  # m onto the cheaper side


def hubs(points: Array) -> Array:
    nodes = np.zeros(len(points), NODE)
    nodes["at"], nodes["spread"] = points, 1.0
    return nodes


class NodeSource(ABC):
    """What sets one kind of sparse graph apart, for one size of body."""

    is_complete = False
    sector_limit: int | None = None  # whatever the graph's size

    def __init__(self, radius: float) -> None:
        self.radius = radius

    @abstractmethod
    def nodes(
        self, territory: ProfileGeometry, box: Box, before: ProfileGeometry | None
    ) -> Steps[Array]:
        """It may leave out those beyond the box. `before` is the territory being mended, if any."""

    @abstractmethod
    def sample(self, territory: ProfileGeometry) -> tuple[Array, Array]:
        """Roughly where they will be, found quickly: points, and how many each stands for."""

    def sway(self, before: ProfileGeometry, after: ProfileGeometry, box: Box) -> Box:
        """Where nodes may come or go, if walls have changed within `box`."""
        return box


class AtCorners(NodeSource):
    is_complete = True

    def nodes(
        self, territory: ProfileGeometry, box: Box, before: ProfileGeometry | None
    ) -> Steps[Array]:
        segments = territory.segments
        yield len(segments) // _POINTS_PER_WORK_UNIT
        is_near = inside(segments["a"], padded(box, _CORNER_REACH * self.radius))
        return corner_nodes(segments.compress(is_near), self.radius)

    def sample(self, territory: ProfileGeometry) -> tuple[Array, Array]:
        points = corner_nodes(territory.segments, self.radius)["at"]
        return points, np.ones(len(points))


class AtWaypoints(NodeSource):
    def __init__(self, radius: float, waypoints: Sequence[Pair]) -> None:
        super().__init__(radius)
        self._points = as_points(np.array(waypoints).reshape(-1, 2))

    def nodes(
        self, territory: ProfileGeometry, box: Box, before: ProfileGeometry | None
    ) -> Steps[Array]:
        yield len(self._points) // _POINTS_PER_WORK_UNIT
        return hubs(self._points[inside(self._points, box)])

    def sample(self, territory: ProfileGeometry) -> tuple[Array, Array]:
        return self._points, np.ones(len(self._points))


def along_terrain(terrain_costs: TerrainBorders) -> Array:
    """Routes bend where the cost changes, with no corner to mark the spot."""
    borders = terrain_costs.borders
    if not len(borders):
        return hubs(np.zeros(0, POINT))
    spans = borders["b"] - borders["a"]
    lengths = np.abs(spans)
    spacing = max(_BORDER_SPACING, lengths.sum() / _MAX_BORDER_NODES)
    counts = np.ceil(lengths / spacing).astype(np.int64)
    border = np.repeat(np.arange(len(borders)), counts)
    step = np.arange(len(border)) - np.repeat(np.cumsum(counts) - counts, counts)
    points = borders["a"][border] + spans[border] * step / counts[border]
    arriving = borders["a"] - borders["before"]
    along = (spans / lengths)[border] + (step == 0) * (arriving / np.abs(arriving))[border]
    aside = along * 1j * _BORDER_OFFSET
    left, right = np.zeros((2, len(points)))
    read_values(terrain_costs.hashed, points + aside, left)
    read_values(terrain_costs.hashed, points - aside, right)
    return hubs(points + np.where(left < right, aside, -aside))
