"""What navigation kernels pass around: the two forms of graph, and the ground under them."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple, Self, TypeAlias

import numpy as np

from footfall.components.access import PLAIN, Rule
from footfall.components.level_parts import Link
from footfall.components.records import (
    NOBODY,
    POINT,
    Array,
    Flags,
    Floats,
    SmallInts,
    record,
)
from footfall.systems.jit.compiled import inline
from footfall.systems.memory_limits import ArrayCache, GraphMemory
from footfall.systems.navigation.graphs.sliced_task import FINISHED, SlicedTask, Steps
from footfall.systems.spatial.cell_grid import CellGrid, frame_over
from footfall.systems.spatial.door_set import Doors
from footfall.systems.spatial.hashing import ENTRY, SpatialHash
from footfall.systems.spatial.jam_map import NO_JAMS, Jams
from footfall.systems.spatial.obstacles import OBSTACLE, Obstacles
from footfall.systems.spatial.outlines import Blocks, joined
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry import ProfileGeometry
from footfall.systems.spatial.thresholds import NO_THRESHOLDS, Thresholds

# A taut route can only pass a corner's node along the wall: in a direction whose component
# along `normal` is at most `spread`. A node with spread 1 is a hub, usable in any direction.
NODE = record(at=POINT, normal=POINT, spread=np.float64)
EDGE = record(cost=np.float64, to=np.int32, gate=np.int32)  # see `Network.gate_doors`
LINK = record(start=POINT, end=POINT, cost=np.float64)  # one way; a two-way link is two of these
Nodes: TypeAlias = Annotated[Array, NODE]
Edges: TypeAlias = Annotated[Array, EDGE]

NO_LIMIT = 1 << 30
LANDMARKS, DIRECTIONS = 8, 8  # directions go counter-clockwise from east; odd ones are diagonal
NO_LANDMARKS, NO_JUMPS = np.zeros((0, LANDMARKS)), np.zeros((0, DIRECTIONS), np.int16)
NO_NODES, _NO_LINKS = np.zeros(0, np.int32), np.zeros((0, 2), np.int32)
NO_GATES = np.array([NOBODY], np.int32)  # gate 0, which no door blocks
NO_PASSAGES = np.zeros((0, 3), np.int32)
_ONE_CELL = frame_over((0, 0, 1, 1), 1)
NO_TERRAIN = SpatialHash(_ONE_CELL, np.zeros((2, 2), np.int32), np.zeros(0, ENTRY))
NO_OBSTACLES = Obstacles(np.zeros(0, OBSTACLE), joined([]), NO_TERRAIN, 0.0)


class Ground(NamedTuple):
    """Everything that decides whether a step is possible and what it costs, on any graph."""

    walls: SpatialHash
    terrain: SpatialHash
    obstacles: Obstacles
    links: Annotated[Array, LINK]  # one that is locked costs infinity
    cheapest: float  # the least that a metre costs anywhere
    opaque: SpatialHash  # the walls less those that are see-through
    has_glass: bool  # whether some wall stops bodies but not sight
    layer: int = 0  # these two say which obstacles count
    flies: bool = False
    thresholds: Thresholds = NO_THRESHOLDS  # of one-way doors
    jams: Jams = NO_JAMS


def bare_ground(walls: SpatialHash) -> Ground:
    """A ground of walls alone, for what terrain, obstacles and links make no difference to."""
    return Ground(walls, NO_TERRAIN, NO_OBSTACLES, np.zeros(0, LINK), 1.0, walls, False)


class Network(NamedTuple):
    """A graph with listed nodes and edges: every kind but the grid."""

    size: int
    nodes: Nodes
    node_hash: SpatialHash  # on the same frame as the walls
    clearance: float  # m: the radius that its nodes were placed for
    sector_limit: int  # how many edges a node may have in one direction
    is_complete: bool  # it has a route wherever a body has one, and any clear line is an edge
    first_edge: SmallInts = NO_NODES
    edges: Edges = np.zeros(0, EDGE)
    # From an edge's `gate` up to the next NOBODY: the slots of the doors that can block it.
    gate_doors: SmallInts = NO_GATES
    shut: Flags = np.zeros(0, np.bool_)  # by slot
    patch: SmallInts = NO_NODES  # by node: what it stays connected to with every door shut
    area: SmallInts = NO_NODES  # by patch: what it is connected to now, both ways
    passages: Annotated[Array, np.int32, 2] = NO_PASSAGES  # see `passages.join_areas`
    link_nodes: Annotated[Array, np.int32, 2] = _NO_LINKS  # [link, 0 or 1]: its start and end
    cell_size: float = 0.0  # routes run at any angle, and need extra nodes to pass an obstacle


@inline
def is_shut(network: Network, gate: int) -> bool:
    """Whether a door blocks the edges with this gate."""
    while network.gate_doors[gate] != NOBODY:
        if network.shut[network.gate_doors[gate]]:
            return True
        gate += 1
    return False


class GridGraph(NamedTuple):
    """A graph of cells, each joined to its eight neighbours. Its outermost cells are blocked."""

    size: int
    frame: CellGrid
    cell_size: float  # m
    free: Flags
    cost: Floats  # by cell, for a metre; empty on plain ground
    patch: SmallInts  # these four are as in a network
    area: SmallInts = NO_NODES
    passages: Annotated[Array, np.int32, 2] = NO_PASSAGES
    link_nodes: Annotated[Array, np.int32, 2] = _NO_LINKS
    jumps: Annotated[Array, np.int16, 2] = NO_JUMPS  # [cell, direction]; empty until it is ready
    landmarks: Annotated[Array, np.float64, 2] = NO_LANDMARKS  # [cell, landmark]: cost; likewise
    is_complete: bool = False


Graph = Network | GridGraph


class BuiltGraph(ABC):
    """A graph for one set of walls and doors, with what is needed to repair it.

    It never changes, and its arrays are the same whether it was repaired or built afresh.
    """

    geometry: ProfileGeometry
    doors: Doors
    graph: Graph  # with no tables
    link_ends: Array
    _unlocked: ArrayCache[Graph]  # shared with its copies for other doors

    def __init__(self, space: Space, radius: float) -> None:
        """It has no graph until `build`. `space` is used only for what never changes."""
        self._space, self._radius = space, radius

    def build(self, geometry: ProfileGeometry, doors: Doors, old: Self | None) -> Steps[Self]:
        """A new one for these walls, with whatever still holds of `old`. Doors cost no work."""
        new = copy.copy(self)
        new.geometry, new.doors, new._unlocked = geometry, doors, ArrayCache(_label_bytes)
        new.link_ends = link_ends_of(geometry.links)
        yield from new._build(old)
        return new

    @abstractmethod
    def _build(self, old: Self | None) -> Steps[None]: ...

    @abstractmethod
    def memory_needed(self) -> GraphMemory: ...

    @abstractmethod
    def with_doors(self, doors: Doors) -> Self: ...

    @property
    def tables(self) -> Sequence[SlicedTask[Array]]:
        """What speeds up a search: the table that a door spoils, then the one that it does not."""
        return ()

    def with_tables(self, work_done: Sequence[int]) -> Graph:
        """The graph, with those of its tables that this much work on each would have filled."""
        return self.graph

    def unlocked(self, doors: Doors, work_done: Sequence[int]) -> Graph:
        """As `with_tables`, for one whose keys open more doors. Only the labels are its own."""
        if doors == self.doors:
            return self.with_tables(work_done)
        tables = 0, FINISHED * (work_done[1] == FINISHED)
        if (doors, tables) not in self._unlocked:
            self._unlocked[doors, tables] = self.with_doors(doors).with_tables(tables)
        return self._unlocked[doors, tables]


def _label_bytes(graph: Graph) -> int:
    return graph.area.nbytes + (graph.shut if isinstance(graph, Network) else graph.free).nbytes


def _ways_of(links: Sequence[Link]) -> list[tuple[complex, complex, Link]]:
    """The start and the end of each way that some links can be taken."""
    ways = [(complex(*link.start), complex(*link.end), link) for link in links]
    return ways + [(end, start, link) for start, end, link in ways if not link.one_way]


def link_ends_of(links: Sequence[Link]) -> Array:
    """The start and then the end of each of `Ground.links`."""
    return np.array([way[:2] for way in _ways_of(links)], POINT).reshape(-1)


class Traveller(NamedTuple):
    """All that a search needs to know about whoever it is for, but for its size."""

    rule: Rule = PLAIN
    layer: int = 0
    avoids_jams: bool = False


ANYONE = Traveller()


class Grounds:
    """Makes the `Ground` that a traveller's search runs on, and remembers the latest."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.forget()

    def forget(self) -> None:
        self._latest: tuple[object, Ground] | None = None

    def now(self, traveller: Traveller = ANYONE, obstacles: Obstacles | None = None) -> Ground:
        """The ground as it stands: the same object for as long as nothing changes."""
        space, known = self._space, self._latest
        geometry, doors = space.profile_geometry(traveller.rule.profile), space.doors
        inputs, obstacles = (traveller, geometry, doors), obstacles or space.obstacles.index()
        if known is None or known[0] != inputs or known[1].obstacles is not obstacles:
            known = self._latest = inputs, self.on(geometry, doors, traveller, obstacles)
        return known[1]

    def on(
        self, geometry: ProfileGeometry, doors: Doors, traveller: Traveller, obstacles: Obstacles
    ) -> Ground:
        """The ground for these walls, doors and obstacles."""
        keys, costs = traveller.rule.keys, geometry.terrain_costs
        ways = [
            (start, end, link.cost if link.key is None or link.key in keys else math.inf)
            for start, end, link in _ways_of(geometry.links)
        ]
        links, walls = np.array(ways, LINK), self._space.walls_in(geometry, keys, doors)
        opaque = geometry.geometry.blocking(Blocks.SIGHT).solid
        sight = opaque.given(doors), opaque is not geometry.solid
        body = traveller.layer, traveller.rule.profile.flies
        ground = Ground(walls, costs.hashed, obstacles, links, costs.least, *sight, *body)
        return ground._replace(thresholds=geometry.one_way) if len(geometry.one_way) else ground


class GraphKind(StrEnum):
    """The kinds of graph that a search can run on."""

    AUTO = "auto"
    GRID = "grid"
    QUADTREE = "quadtree"
    WAYPOINTS = "waypoints"
    ROOMS = "rooms"
