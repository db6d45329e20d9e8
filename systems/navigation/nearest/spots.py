"""Where a body would stand to be at each candidate, and which area that is in.

These are worked out a leaf of the tree at a time, when a search first comes to it, and then summed
up for the branches above. So thousands that are sealed off are passed over at once.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Record, record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.graphs.model import (
    LANDMARKS,
    NO_LANDMARKS,
    NO_OBSTACLES,
    Graph,
    GridGraph,
    Ground,
)
from footfall.systems.navigation.search import astar
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.nearest.point_tree import ROOT, PointTree, lower, upper
from footfall.systems.spatial.terrain import cost_at
from footfall.systems.spatial.thresholds import is_wrong_way
from footfall.systems.spatial.vectors import greater
from footfall.systems.spatial.walls import NOWHERE, STEP_OUT_REACH, step_out

# In place of an area: no node leads there; more than one area does; the body does not fit.
OFF_GRAPH, SEVERAL, NO_ROOM = -1, -2, -3

_SPOT = record(
    at=POINT,
    candidate_at=POINT,
    cost=np.float64,  # of a metre there
    stamp=np.int64,
    area=np.int32,
    node=np.int32,  # on a grid, its cell
)
# Until a leaf's `is_exact`, it allows for all that its spots could turn out to be.
_SUMMARY = record(
    low=POINT,
    high=POINT,
    least_cost=np.float64,
    stamp=np.int64,
    version=np.int64,  # of the branch
    area=np.int32,
    is_exact=np.bool_,
    has_spans=np.bool_,
)
_SPAN = record(least=np.float64, most=np.float64)
_STATE = record(stamp=np.int64, radius=np.float64)


class SpotTree(NamedTuple):
    """A tree's candidates as one body finds them. Only what bears the present stamp counts."""

    tree: PointTree
    ground: Ground  # with no obstacles, so that the spots hold however those move
    state: Annotated[Array, _STATE]
    spots: Annotated[Array, _SPOT]  # by row
    summaries: Annotated[Array, _SUMMARY]  # by branch
    landmarks: Annotated[Array, np.float64, 2]  # a grid's table, if it has one
    # [branch, landmark]: the least and the most that its spots have in that, if it `has_spans`
    spans: Annotated[Array, _SPAN, 2]


def new_spots(tree: PointTree, graph: Graph, ground: Ground, old: SpotTree | None) -> SpotTree:
    """With nothing worked out yet. It takes over the memory of the `old` ones, if any."""
    if old is None:
        branches = len(tree.branches)
        memory = np.zeros(1, _STATE), np.zeros(len(tree.at), _SPOT), np.zeros(branches, _SUMMARY)
        spans = np.zeros((branches, LANDMARKS), _SPAN)
    else:
        memory, spans = (old.state, old.spots, old.summaries), old.spans
    memory[0]["stamp"] += 1
    bare = ground._replace(obstacles=NO_OBSTACLES)
    return SpotTree(tree, bare, *memory, landmarks_of(graph), spans)


def landmarks_of(graph: Graph) -> Array:
    return graph.landmarks if isinstance(graph, GridGraph) else NO_LANDMARKS


@inline
def set_radius(spots: SpotTree, radius: float) -> None:
    state = spots.state[0]
    state.stamp += state.radius != radius
    state.radius = radius


@inline
def margin_of(spots: SpotTree) -> float:
    """The furthest that a spot can be from its candidate."""
    return float(STEP_OUT_REACH * spots.state[0].radius)


@inline
def summary_of(spots: SpotTree, ground: Ground, index: int) -> Record:
    """What is known of a branch's spots."""
    state, branch, summary = spots.state[0], spots.tree.branches[index], spots.summaries[index]
    if summary.stamp != state.stamp or summary.version != branch.version:
        margin = margin_of(spots)
        summary.low = branch.low - complex(margin, margin)
        summary.high = branch.high + complex(margin, margin)
        summary.least_cost, summary.area, summary.is_exact = ground.cheapest, SEVERAL, False
        summary.stamp, summary.version, summary.has_spans = state.stamp, branch.version, False
    return summary


@kernel
def place_leaf(graph: Graph, ground: Ground, search: Search, spots: SpotTree, index: int) -> None:
    """Work out a leaf's spots, and sum them up all the way to the root."""
    tree, summary = spots.tree, spots.summaries[index]
    _clear(summary)
    for item in tree.items[tree.branches[index].first : tree.branches[index].last]:
        spot = spots.spots[item.row]
        if spot.stamp != spots.state[0].stamp or spot.candidate_at != item.at:
            spot.stamp, spot.candidate_at = spots.state[0].stamp, item.at
            _place(graph, spots.ground, search, spot)
        _include(summary, spot.at, spot.at, spot.cost, spot.area)
    summary.is_exact = True
    if len(spots.landmarks):
        _span_leaf(spots, index)
    while index != ROOT:
        index = tree.branches[index].parent
        _sum_up(spots, ground, index)


@inline
def _sum_up(spots: SpotTree, ground: Ground, index: int) -> None:
    """Have a branch's summary say all that those of its children do."""
    summary, first = summary_of(spots, ground, index), spots.tree.branches[index].child
    _clear(summary)
    for child in range(first, first + 2):
        part = summary_of(spots, ground, child)
        if part.low.real < math.inf:
            _include(summary, part.low, part.high, part.least_cost, part.area)
    summary.has_spans = spots.summaries[first].has_spans and spots.summaries[first + 1].has_spans
    for landmark in range(LANDMARKS if summary.has_spans else 0):
        one, other = spots.spans[first, landmark], spots.spans[first + 1, landmark]
        span = spots.spans[index, landmark]
        span.least, span.most = min(one.least, other.least), max(one.most, other.most)


@inline
def _span_leaf(spots: SpotTree, index: int) -> None:
    leaf, spots.summaries[index].has_spans = spots.tree.branches[index], True
    for landmark in range(LANDMARKS):
        span = spots.spans[index, landmark]
        span.least, span.most = math.inf, -math.inf
        for item in spots.tree.items[leaf.first : leaf.last]:
            if spots.spots[item.row].area >= 0:
                cost = spots.landmarks[spots.spots[item.row].node, landmark]
                span.least, span.most = min(span.least, cost), max(span.most, cost)


@inline
def landmark_bound_to(spots: SpotTree, cell: int, index: int) -> float:
    """The least `grid_search.landmark_bound` from a cell to any spot of a branch."""
    most = 0.0
    for landmark in range(LANDMARKS if spots.summaries[index].has_spans else 0):
        span, cost = spots.spans[index, landmark], spots.landmarks[cell, landmark]
        most = greater(most, greater(span.least - cost, cost - span.most))
    return most


@inline
def _place(graph: Graph, ground: Ground, search: Search, spot: Record) -> None:
    spot.at = step_out(ground.walls, spot.candidate_at, search.state[0].radius, search.limits)
    area = NO_ROOM
    if spot.at != NOWHERE:
        spot.cost = max(cost_at(ground.terrain, spot.at), ground.cheapest)
        for node in search.scan.found[: astar.entry_nodes(graph, ground, search, spot.at, False)]:
            if not is_wrong_way(ground.thresholds, astar.position(graph, node), spot.at):
                area, spot.node = _either(area, astar.area_of(graph, node)), node
        area = OFF_GRAPH if area == NO_ROOM else area
    spot.area = area


@inline
def _clear(summary: Record) -> None:
    summary.low, summary.high, summary.area = NOWHERE, -NOWHERE, NO_ROOM
    summary.least_cost = math.inf


@inline
def _include(summary: Record, low: complex, high: complex, cost: float, area: int) -> None:
    if area != NO_ROOM:
        summary.low, summary.high = lower(summary.low, low), upper(summary.high, high)
        summary.least_cost, summary.area = (
            min(summary.least_cost, cost),
            _either(summary.area, area),
        )


@inline
def _either(area: int, other: int) -> int:
    return other if area in (NO_ROOM, other) else SEVERAL
