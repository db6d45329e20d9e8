"""How large a sparse graph gets: how many edges a node may keep, and the memory that it needs."""

import numpy as np

from footfall.components.records import Array, as_pairs
from footfall.systems.memory_limits import SEARCH_BYTES_PER_NODE, GraphMemory
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.model import NO_LIMIT
from footfall.systems.navigation.graphs.network import node_sources
from footfall.systems.navigation.graphs.network.linking import PAIR
from footfall.systems.navigation.graphs.network.node_sources import NodeSource
from footfall.systems.spatial.cell_grid import CellGrid
from footfall.systems.spatial.static_geometry import ProfileGeometry
from footfall.systems.spatial.vectors import POINT_RADIUS

# Joining every pair of nodes in view is quadratic on open ground. Past these many nodes, a node
# keeps only its nearest few edges in each direction. Routes for radius 0 are exact, which is
# worth more edges.
_FULL_NODES = 2_000
_FULL_NODES_AT_RADIUS_0 = 12_000
_FULL_BORDER_NODES = 600  # these have edges in every direction
_SECTOR_LIMIT = 4

# For the estimate of memory.
_MOST_PAIRS = 1 << 30  # edges are numbered in 32 bits, and each pair makes two
_SECTORS = 32  # in a full turn
# These shares were measured among scattered walls.
_SECTORS_FILLED = 0.5
_CELL_IN_VIEW = 0.4  # of the nodes in a cell of the hash, all tried before a sector can close
_TAUT_SHARE = 0.15  # of the pairs in view, where both ends are corners
_MOST_IN_VIEW = 2000  # nodes that walls leave in view, where there is no limit by sector
_BYTES_PER_PAIR = 2 * (PAIR.itemsize + 2 * model.EDGE.itemsize)  # a repair makes a second copy
_BYTES_PER_NODE = (
    900  # the node, its hash entries and depths, and the copies that sorting them makes
)
_STEP_BYTES_PER_NODE = 48  # for a search to list the ways on from one node


def sector_limit(source: NodeSource, node_count: float, border_count: int) -> int:
    """How many edges a node may keep in one direction, in a graph of this size."""
    full = _FULL_NODES if source.radius > POINT_RADIUS else _FULL_NODES_AT_RADIUS_0
    is_large = node_count > full or border_count > _FULL_BORDER_NODES
    return source.sector_limit or (_SECTOR_LIMIT if is_large else NO_LIMIT)


def memory_needed(source: NodeSource, geometry: ProfileGeometry) -> GraphMemory:
    """An estimate from a sample of the nodes. Raises if no memory could hold it."""
    points, weights = source.sample(geometry)
    costs = geometry.terrain_costs
    spacing, _ = node_sources.border_spacing(costs)
    borders = node_sources.terrain_border_nodes(costs.hashed, costs.borders, spacing)["at"]
    points = np.concatenate([points, borders, model.link_ends_of(geometry.links)])
    weights = np.concatenate([weights, np.ones(len(points) - len(weights))])
    nodes = float(weights.sum())
    if (limit := sector_limit(source, nodes, len(borders))) == NO_LIMIT:
        pairs = nodes * min(nodes, _MOST_IN_VIEW) / 2
    else:
        crowded = _CELL_IN_VIEW * _pairs_within_cells(geometry.plan.frame, points, weights)
        pairs = min(nodes * _SECTORS * _SECTORS_FILLED * limit + crowded, nodes * nodes)
    pairs *= _TAUT_SHARE if source.is_complete else 1.0
    need = GraphMemory(
        pairs * _BYTES_PER_PAIR + nodes * _BYTES_PER_NODE,
        nodes * (SEARCH_BYTES_PER_NODE + _STEP_BYTES_PER_NODE),
        f"graph '{source.kind}', with about {nodes:,.0f} nodes,",
        source.advice,
    )
    if pairs > _MOST_PAIRS:
        raise need.refusal(need.graph + need.search, f"the limit is {_MOST_PAIRS:,} edges")
    return need


def _pairs_within_cells(frame: CellGrid, points: Array, weights: Array) -> float:
    """How many pairs of these weighted points share a cell."""
    column, row = np.floor(as_pairs(points - frame.origin) * frame.per_metre).T
    cells = np.unique(row * frame.columns + column, return_inverse=True)[1]
    return float(np.square(np.bincount(cells, weights)).sum())
