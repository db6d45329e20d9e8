"""The graphs of one world: one for each class of body size, made on demand and kept up to date."""

import math
from enum import StrEnum
from functools import partial

import numpy as np

from footfall.components.records import Array, as_points
from footfall.systems.navigation.graphs import node_sources, partitions
from footfall.systems.navigation.graphs.grids import LiveGrid, grid_frame
from footfall.systems.navigation.graphs.model import LINK, Graph, Ground, bare_ground
from footfall.systems.navigation.graphs.networks import LiveNetwork, Recipe
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

# The first few radii get graphs of their own. Later ones round up to a ladder with rungs 3%
# apart, which with the corner nodes' 1.8% keeps open every gap 5% wider than the body.
_EXACT_RADII = 6
_RUNG = 1.03


class GraphKind(StrEnum):
    """The kinds of graph that a search can run on."""

    AUTO = "auto"
    GRID = "grid"
    QUADTREE = "quadtree"
    WAYPOINTS = "waypoints"
    ROOMS = "rooms"


class GraphCache:
    def __init__(
        self, space: Space, kind: GraphKind, cell: float | None, is_bare: bool = False
    ) -> None:
        """A bare cache knows only walls and doors."""
        self._is_bare = is_bare
        links = [] if is_bare else space.layout.links
        self.space, self.kind, self.cell = space, kind, cell
        self.radii: list[float] = []  # by class
        self._graphs: dict[int, LiveGrid | LiveNetwork] = {}
        self._ground: Ground | None = None
        self._versions: dict[int, int] = {}
        ways = [(link.start, link.end, link.cost) for link in links]
        ways += [(link.end, link.start, link.cost) for link in links if not link.one_way]
        self._links = np.array([(complex(*a), complex(*b), cost) for a, b, cost in ways], LINK)
        self._link_ends = as_points(np.array([way[:2] for way in ways]).reshape(-1, 2))

    def classes_for(self, radii: Array) -> Array:
        """The class that serves each radius. Raises if one would need too large a grid."""
        if len(radii) and (len(radii) == 1 or radii.min() == radii.max()):
            return np.full(len(radii), self.class_for(radii.item(0)), np.int32)
        distinct, which = np.unique(np.maximum(radii, POINT_RADIUS), return_inverse=True)
        exact = len(distinct) <= _EXACT_RADII
        return np.array([self.class_for(radius, exact) for radius in distinct.tolist()], np.int32)[
            which
        ]

    def class_for(self, radius: float, exact: bool = True) -> int:
        radius = max(radius, POINT_RADIUS)
        if radius not in self.radii and not (exact and len(self.radii) < _EXACT_RADII):
            radius = (
                _RUNG ** math.ceil(math.log(radius, _RUNG)) if radius > POINT_RADIUS else radius
            )
        if radius not in self.radii:
            if self.kind == GraphKind.GRID:
                grid_frame(self.space, radius, self.cell)
            self.radii.append(radius)
        return self.radii.index(radius)

    def graph(self, size_class: int) -> Graph:
        live = self._graphs.get(size_class)
        if live is None:
            live = self._graphs[size_class] = self._build(self.radii[size_class])
        elif self._versions[size_class] != self.space.version:
            changes = self.space.changes_since(self._versions[size_class])
            if changes is None:
                live.rebuild()
            else:
                live.follow(list(changes))
        self._versions[size_class] = self.space.version
        return live.graph

    def ground(self) -> Ground:
        """The same object for as long as nothing changes."""
        space, known = self.space, self._ground
        if self._is_bare:
            return bare_ground(space)
        walls, obstacles = space.walls, space.obstacles.index()
        if known is None or known.walls is not walls or known.obstacles is not obstacles:
            known = self._ground = Ground(
                walls, space.terrain, obstacles, self._links, space.cheapest
            )
        return known

    def catch_up(self, budget: int) -> int:
        """Spend spare budget on tables that changes have spoiled. Returns what was spent."""
        spent = 0
        for size_class, live in self._graphs.items():
            if isinstance(live, LiveGrid) and self._versions[size_class] == self.space.version:
                spent += live.catch_up(budget - spent)
        return spent

    def _build(self, radius: float) -> LiveGrid | LiveNetwork:
        if self.kind == GraphKind.GRID:
            return LiveGrid(self.space, radius, self._link_ends, self.cell)
        recipe = {
            GraphKind.AUTO: Recipe(node_sources.at_corners, is_complete=True),
            GraphKind.WAYPOINTS: Recipe(node_sources.at_waypoints),
            GraphKind.ROOMS: Recipe(partitions.in_rooms, is_local=False),
            GraphKind.QUADTREE: Recipe(
                partial(partitions.in_quadtree, cell=self.cell), is_local=False, sector_limit=1
            ),
        }[self.kind]
        return LiveNetwork(self.space, radius, self._link_ends, recipe, self._is_bare)
