"""What navigation kernels pass around: the two forms of graph, and the ground under them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from footfall.components.records import POINT, Array, record
from footfall.systems.navigation.graphs.chores import Chore, Steps
from footfall.systems.spatial.frames import Frame, frame_over
from footfall.systems.spatial.hashing import ENTRY, SpatialHash
from footfall.systems.spatial.masonry.geometry import Doors, Geometry
from footfall.systems.spatial.obstacles import OBSTACLE, Obstacles
from footfall.systems.spatial.outlines import joined

# A taut route can only pass a corner's node along the wall: in a direction whose component
# along `normal` is at most `spread`. A node with spread 1 is a hub, usable in any direction.
NODE = record(at=POINT, normal=POINT, spread=np.float64)
EDGE = record(cost=np.float64, to=np.int32, gate=np.int32)  # gate 0 is never shut
LINK = record(start=POINT, end=POINT, cost=np.float64)  # one way; a two-way link is two of these

NO_LIMIT = 1 << 30
LANDMARKS = 8
NO_TERRAIN = SpatialHash(
    frame_over((0, 0, 1, 1), 1), np.zeros((2, 2), np.int32), np.zeros(0, ENTRY)
)
_NO_OBSTACLES = Obstacles(np.zeros(0, OBSTACLE), joined([]), NO_TERRAIN, 0.0)


class Ground(NamedTuple):
    """Everything that decides whether a step is possible and what it costs, on any graph."""

    walls: SpatialHash
    terrain: SpatialHash
    obstacles: Obstacles
    links: Array
    cheapest: float  # the least that a metre costs anywhere
    opaque: SpatialHash  # the walls less those that are see-through
    has_glass: bool  # whether some wall stops bodies but not sight


def bare_ground(walls: SpatialHash) -> Ground:
    """Only the walls: for what terrain, obstacles and links make no difference to."""
    return Ground(walls, NO_TERRAIN, _NO_OBSTACLES, np.zeros(0, LINK), 1.0, walls, False)


class Network(NamedTuple):
    """A graph with listed nodes and edges: every kind but the grid."""

    size: int
    nodes: Array
    node_hash: SpatialHash  # on the same frame as the walls
    first_edge: Array
    edges: Array
    shut: Array  # by gate: whether a door blocks that edge now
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


class Chart(ABC):
    """A graph for one geometry and one setting of the doors, with what is needed to mend it.

    It never changes, and its arrays are the same whether it was mended or built afresh.
    """

    geometry: Geometry
    doors: Doors
    graph: Graph  # with no tables

    @abstractmethod
    def mended(self, geometry: Geometry, doors: Doors) -> Steps[Self]:
        """The chart for other walls. What that costs does not depend on any doors."""

    @abstractmethod
    def with_doors(self, doors: Doors) -> Self: ...

    def prepare_to_mend(self) -> None:
        """Load the kernels that only mending uses, so that the first change does not have to."""
        return

    @property
    def tables(self) -> Sequence[Chore[Array]]:
        """What speeds up a search: the table that a door spoils, then the one that it does not."""
        return ()

    def with_tables(self, paid: Sequence[int]) -> Graph:
        """The graph, with those of its tables that this much work on each would have filled."""
        return self.graph
