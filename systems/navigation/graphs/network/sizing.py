"""Works out the memory that a sparse graph will need, from a sample of its nodes."""

import numpy as np

from footfall.components.records import Array, as_pairs
from footfall.systems.memory import SEARCH_BYTES_PER_NODE, GraphMemory
from footfall.systems.navigation.graphs.model import EDGE, NO_LIMIT
from footfall.systems.navigation.graphs.network.linking import PAIR
from footfall.systems.navigation.graphs.network.networks import ScriptCall
from footfall.systems.navigation.graphs.network.node_sources import along_terrain
from footfall.systems.spatial.cell_grid import CellGrid
from footfall.systems.spatial.static_geometry.geometry import ProfileGeometry

_MOST_PAIRS = 1 << 30  # edges are numbered in 32 bits, and each pair makes two
_SECTORS = 32  # in a full turn
# These shares were measured among scattered walls.
_SECTORS_FILLED = 0.5
_CELL_IN_VIEW = 0.4  # of the nodes in a cell of the hash, all tried before a sector can close
_TAUT_SHARE = 0.15  # of the pairs in view, where both ends are corners
_MOST_IN_VIEW = 2000  # nodes that walls leave in view, where there is no limit by sector
_BYTES_PER_PAIR = 2 * (PAIR.itemsize + 2 * EDGE.itemsize)  # a repair makes a second copy
_BYTES_PER_NODE = 700  # the node, its hash entries, and the copies that sorting them makes
_STEP_BYTES_PER_NODE = 48  # for a search to list the ways on from one node

_WAYS_OUT = {
    "auto": "use fewer walls or simpler outlines, fewer body sizes, or graph 'grid'",
    "quadtree": "use a larger cell, or graph 'auto'",
    "waypoints": "use fewer waypoints, or graph 'auto'",
    "rooms": "use fewer rooms, or graph 'auto'",
}


def network_need(recipe: ScriptCall, territory: ProfileGeometry, kind: str) -> GraphMemory:
    """Raises if no memory could hold it."""
    points, weights = recipe.source.sample(territory)
    borders = along_terrain(territory.terrain_costs)["at"]
    points = np.concatenate([points, borders, recipe.link_ends])
    weights = np.concatenate([weights, np.ones(len(points) - len(weights))])
    nodes = float(weights.sum())
    if (limit := recipe.sector_limit(nodes, len(borders))) == NO_LIMIT:
        pairs = nodes * min(nodes, _MOST_IN_VIEW) / 2
    else:
        crowded = _CELL_IN_VIEW * _pairs_within_cells(territory.plan.frame, points, weights)
        pairs = min(nodes * _SECTORS * _SECTORS_FILLED * limit + crowded, nodes * nodes)
    pairs *= _TAUT_SHARE if recipe.source.is_complete else 1.0
    need = GraphMemory(
        pairs * _BYTES_PER_PAIR + nodes * _BYTES_PER_NODE,
        nodes * (SEARCH_BYTES_PER_NODE + _STEP_BYTES_PER_NODE),
        f"graph '{kind}', with about {nodes:,.0f} nodes,",
        _WAYS_OUT[kind],
    )
    if pairs > _MOST_PAIRS:
        raise need.refusal(need.graph + need.search, f"the limit is {_MOST_PAIRS:,} edges")
    return need


def _pairs_within_cells(frame: CellGrid, points: Array, weights: Array) -> float:
    column, row = np.floor(as_pairs(points - frame.origin) * frame.per_metre).T
    cells = np.unique(row * frame.columns + column, return_inverse=True)[1]
    return float(np.square(np.bincount(cells, weights)).sum())
