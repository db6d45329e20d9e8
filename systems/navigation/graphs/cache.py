"""The graphs of one world: one for each clearance, made on demand and kept up to date."""

from collections import deque
from enum import StrEnum
from functools import partial
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.records import Array, as_points
from footfall.systems.navigation.graphs import node_sources, partitions
from footfall.systems.navigation.graphs.grids import LiveGrid, grid_frame
from footfall.systems.navigation.graphs.model import LINK, Graph, Ground, LiveGraph, bare_ground
from footfall.systems.navigation.graphs.networks import LiveNetwork, Recipe
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

_VIEWS_KEPT = 6  # beyond those that someone holds
_UPKEEP_PER_QUERY = 1000  # work units, towards the tables that speed up later queries


class GraphKind(StrEnum):
    """The kinds of graph that a search can run on."""

    AUTO = "auto"
    GRID = "grid"
    QUADTREE = "quadtree"
    WAYPOINTS = "waypoints"
    ROOMS = "rooms"


class GraphCache:
    """The run takes its graphs from `graph`. Queries go through `view`, which leaves those be."""

    def __init__(
        self, space: Space, kind: GraphKind, cell: float | None, is_bare: bool = False
    ) -> None:
        """A bare cache knows only walls and doors."""
        self._is_bare = is_bare
        links = [] if is_bare else space.layout.links
        self.space, self.kind, self.cell = space, kind, cell
        self.live: dict[float, LiveGraph] = {}  # the run's own, by clearance
        self._views: WeakValueDictionary[float, GraphView] = WeakValueDictionary()
        self._recent: deque[GraphView] = deque(maxlen=_VIEWS_KEPT)
        self._ground: Ground | None = None
        ways = [(link.start, link.end, link.cost) for link in links]
        ways += [(link.end, link.start, link.cost) for link in links if not link.one_way]
        self._links = np.array([(complex(*a), complex(*b), cost) for a, b, cost in ways], LINK)
        self._link_ends = as_points(np.array([way[:2] for way in ways]).reshape(-1, 2))

    def check(self, radii: Array | float) -> None:
        """Raise if a body of any of these sizes would need too large a graph."""
        if self.kind == GraphKind.GRID:
            for radius in np.unique(radii).tolist():
                grid_frame(self.space, max(radius, POINT_RADIUS), self.cell)

    def graph(self, clearance: float) -> Graph:
        if clearance not in self.live:
            view = self._views.get(clearance)
            self.live[clearance] = (view and view.hand_over()) or self.build(clearance)
        return self.live[clearance].up_to_date()

    def view(self, clearance: float) -> "GraphView":
        clearance = max(clearance, POINT_RADIUS)
        if (view := self._views.get(clearance)) is None:
            self.check(clearance)
            view = self._views[clearance] = GraphView(self, clearance)
            self._recent.append(view)
        return view

    def ground(self, obstacles: Obstacles | None = None) -> Ground:
        """The same object for as long as nothing changes."""
        space, known = self.space, self._ground
        if self._is_bare:
            return bare_ground(space)
        walls, obstacles = space.walls, obstacles or space.obstacles.index()
        if known is None or known.walls is not walls or known.obstacles is not obstacles:
            known = self._ground = Ground(
                walls, space.terrain, obstacles, self._links, space.cheapest, space.opaque
            )
        return known

    def catch_up(self, budget: int) -> int:
        """Spend spare budget on tables that changes have spoiled. Returns what was spent."""
        spent = 0
        for live in self.live.values():
            if live.is_current:
                spent += live.catch_up(budget - spent)
        return spent

    def build(self, radius: float) -> LiveGraph:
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


class GraphView:
    """A graph for queries: the run's own while that is up to date, and otherwise a draft."""

    def __init__(self, graphs: GraphCache, clearance: float) -> None:
        self._graphs, self._clearance = graphs, clearance
        self._draft: LiveGraph | None = None
        self._built_at = -1  # the space's version, if the draft was built afresh

    def graph(self) -> Graph:
        live = self._graphs.live.get(self._clearance)
        if live is not None and live.is_current:
            self._draft = None
            return live.graph
        if self._draft is None:
            self._draft = live.fork() if live else self._graphs.build(self._clearance)
            self._built_at = -1 if live else self._draft.version
        self._draft.up_to_date()
        self._draft.catch_up(_UPKEEP_PER_QUERY)
        return self._draft.graph

    def hand_over(self) -> LiveGraph | None:
        """The draft, if it is just what the run would build for itself."""
        draft, self._draft = self._draft, None
        return draft if self._built_at == self._graphs.space.version else None
