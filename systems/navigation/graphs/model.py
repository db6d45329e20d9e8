"""What navigation kernels pass around: the two forms of graph, and the ground under them."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from footfall.components.records import POINT, Array, record
from footfall.systems.spatial.frames import Frame, frame_over
from footfall.systems.spatial.hashing import ENTRY, SpatialHash
from footfall.systems.spatial.obstacles import OBSTACLE, Obstacles
from footfall.systems.spatial.outlines import joined
from footfall.systems.spatial.space import Change, Space

# A taut route can only pass a corner's node along the wall: in a direction whose component
# along `normal` is at most `spread`. A node with spread 1 is a hub, usable in any direction.
NODE = record(at=POINT, normal=POINT, spread=np.float64)
EDGE = record(cost=np.float64, to=np.int32)
LINK = record(start=POINT, end=POINT, cost=np.float64)  # one way; a two-way link is two of these

NO_LIMIT = 1 << 30
LANDMARKS = 8
_NO_TERRAIN = SpatialHash(
    frame_over((0, 0, 1, 1), 1), np.zeros((2, 2), np.int32), np.zeros(0, ENTRY)
)
_NO_OBSTACLES = Obstacles(np.zeros(0, OBSTACLE), joined([]), _NO_TERRAIN, 0.0)


class Ground(NamedTuple):
    """Everything that decides whether a step is possible and what it costs, on any graph."""

    walls: SpatialHash
    terrain: SpatialHash
    obstacles: Obstacles
    links: Array
    cheapest: float  # the least that a metre costs anywhere
    opaque: SpatialHash  # the walls less those that are see-through


def bare_ground(space: Space) -> Ground:
    """Only the walls: for what terrain, obstacles and links make no difference to."""
    return Ground(space.walls, _NO_TERRAIN, _NO_OBSTACLES, np.zeros(0, LINK), 1.0, space.walls)


class Network(NamedTuple):
    """A graph with listed nodes and edges: every kind but the grid."""

    size: int
    nodes: Array
    node_hash: SpatialHash  # on the same frame as the walls
    first_edge: Array
    edges: Array  # an edge through a shut door costs infinity
    patch: Array  # by node: what it stays connected to with every door shut
    area: Array  # by patch: what it is connected to now
    link_nodes: Array  # [link, 0 or 1]: the nodes at its start and end
    sector_limit: int  # how many edges a node may have in one direction
    is_complete: bool  # it has a route wherever a body has one


class Grid(NamedTuple):
    """A graph of cells, each joined to its eight neighbours. Its outermost cells are blocked."""

    size: int
    frame: Frame
    free: Array
    cost: Array  # by cell, for a metre; empty on plain ground
    patch: Array  # as in a network
    area: Array
    jumps: Array  # [cell, direction]; empty while there is no table that can be trusted
    landmarks: Array  # [cell, landmark]: the cost between them; empty likewise
    link_nodes: Array


Graph = Network | Grid


class LiveGraph(ABC):
    """Keeps a graph true to a changing world."""

    graph: Graph

    def __init__(self, space: Space, radius: float, link_ends: Array) -> None:
        self._space, self._radius, self._link_ends = space, radius, link_ends
        self.version = space.version  # of the space that `graph` is true to

    @property
    def is_current(self) -> bool:
        return self.version == self._space.version

    def up_to_date(self) -> Graph:
        if not self.is_current:
            changes = self._space.changes_since(self.version)
            self.rebuild() if changes is None else self.follow(list(changes))
            self.version = self._space.version
        return self.graph

    def catch_up(self, budget: int) -> int:
        """Spend up to `budget` on tables that speed a search up, and return what was spent."""
        return 0

    @abstractmethod
    def rebuild(self) -> None: ...

    @abstractmethod
    def follow(self, changes: list[Change]) -> None: ...

    @abstractmethod
    def fork(self) -> Self:
        """A copy that can follow changes by itself. It shares the arrays that they leave alone."""
