"""Chooses among the candidates for one node of a search."""

from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Record, record
from footfall.systems.jit.compiled import by_type, inline, kernel
from footfall.systems.navigation.graphs.grid_search import landmark_bound
from footfall.systems.navigation.graphs.model import Graph, GridGraph, Ground, Network
from footfall.systems.navigation.graphs.network.visibility_graph import NEARBY, is_nearly_taut
from footfall.systems.navigation.nearest.spots import (
    NO_ROOM,
    SEVERAL,
    SpotTree,
    landmark_bound_to,
    margin_of,
    place_leaf,
    summary_of,
)
from footfall.systems.navigation.search import astar
from footfall.systems.navigation.search.workspace import START, Search
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.nearest import shadows
from footfall.systems.spatial.nearest.by_line import NearestQuery
from footfall.systems.spatial.nearest.point_tree import (
    NO_ENTITY,
    ROOT,
    Stack,
    gap_to,
    new_stack,
    precedes,
    step_down,
    upper,
)
from footfall.systems.spatial.nearest.shadows import Shadows, hide_box, new_shadows
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.thresholds import is_wrong_way
from footfall.systems.spatial.vectors import TOLERANCE, cross, greater, length
from footfall.systems.spatial.visibility import hides
from footfall.systems.spatial.walls import line_is_clear, sweep_is_clear

_ON_A_BORDER = 0.01  # m
_LEAST_SHARE_OF_OCTILE = 0.92  # that a straight line is of the way along a grid


class Choice(IntEnum):
    """What is wanted, and the score by which it is the best."""

    ANY = 0  # that may be reached in the end, by the least that it could cost
    IN_VIEW = 1  # that a straight leg leads to, likewise
    PLAIN = 2  # and with no obstacle or terrain border on that leg, by what it does cost


_ASKER = record(
    at=POINT,
    entity=np.int64,
    area_mark=np.int64,  # which the areas that it can reach have in `search.area_marks`
    goes_by_cells=np.bool_,  # its graph is a grid, and it cannot jump
    # The best way so far: its cost, the node that it leaves the graph at, and the item.
    cost=np.float64,
    last_node=np.int64,
    slot=np.int64,
    stamp=np.int64,  # of this search
)


_ESTIMATE = record(ahead=np.float64, stamp=np.int64)  # a node's heuristic, in the search so stamped


class WalkScratch(NamedTuple):
    asker: Annotated[Array, _ASKER]  # just the one
    estimates: Annotated[Array, _ESTIMATE]  # by node
    stack: Stack
    walls: Shadows  # from a node
    borders: Shadows
    sight: Shadows  # from the asker


def new_scratch(nodes: int) -> WalkScratch:
    asker, estimates = np.zeros(1, _ASKER), np.zeros(nodes, _ESTIMATE)
    return WalkScratch(asker, estimates, new_stack(), *(new_shadows() for _ in range(3)))


class WalkQuery(NamedTuple):
    """What a search for the nearest has besides its graph, its ground and the A*'s memory."""

    query: NearestQuery
    spots: SpotTree
    scratch: WalkScratch


class Wanted(NamedTuple):
    choice: int
    node: int
    here: complex
    most: float  # score
    after: float  # it has to come after this score and entity
    after_entity: int


@inline
def choose(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, wanted: Wanted
) -> tuple[int, float]:
    """The slot of the best item, or NOBODY, and its score."""
    spots, tree, stack = walk.spots, walk.spots.tree, walk.scratch.stack
    best, least, entity = NOBODY, wanted.most, NO_ENTITY
    stack[0].gap, stack[0].branch, size = 0.0, ROOT, 1
    walk.scratch.borders.size[0] = 0
    while size:
        size -= 1
        if (stack[size].gap - margin_of(spots)) * ground.cheapest > least:
            continue
        index = stack[size].branch
        branch, summary = tree.branches[index], summary_of(spots, ground, index)
        bound = _least_score_in(graph, ground, walk, wanted, index)
        if not precedes(bound, branch.least_entity, least, entity):
            continue
        if _rules_out(graph, search, walk, wanted, branch, summary):
            continue
        while branch.child and _may_reach(graph, search, walk, wanted.node, summary.area):
            index, size = step_down(stack, size, branch, wanted.here), size + 1
            branch, summary = tree.branches[index], summary_of(spots, ground, index)
        if branch.child:
            continue
        if not summary.is_exact:
            place_leaf(graph, ground, search, spots, index)
        for slot in range(branch.first, branch.last):
            item = tree.items[slot]
            spot = spots.spots[item.row]
            score = _score_of(graph, ground, walk, wanted, spot)
            is_better = precedes(score, item.entity, least, entity)
            is_better &= precedes(wanted.after, wanted.after_entity, score, item.entity)
            if is_better and _will_do(graph, ground, search, walk, wanted, item, spot):
                best, least, entity = slot, score, item.entity
    return best, least


@inline
def _least_score_in(
    graph: Graph, ground: Ground, walk: WalkQuery, wanted: Wanted, index: int
) -> float:
    spots, here, margin = walk.spots, wanted.here, margin_of(walk.spots)
    # A summary still allows for items that have left, which the tree's own box does not.
    summary, gap = spots.summaries[index], gap_to(spots.tree.branches[index], here)
    gap = upper(gap_to(summary, here), gap - complex(margin, margin))
    score = _score(graph, ground, walk, wanted, gap, summary.least_cost)
    if wanted.choice == Choice.ANY and wanted.node < len(spots.landmarks):
        return _sharpened(graph, walk, score, landmark_bound_to(spots, wanted.node, index))
    return score


@inline
def _score_of(graph: Graph, ground: Ground, walk: WalkQuery, wanted: Wanted, spot: Record) -> float:
    score = _score(graph, ground, walk, wanted, spot.at - wanted.here, spot.cost)
    landmarks = walk.spots.landmarks
    if wanted.choice == Choice.ANY and wanted.node < len(landmarks) and spot.area >= 0:
        return _sharpened(graph, walk, score, landmark_bound(landmarks, wanted.node, spot.node))
    return score


@inline
def _score(
    graph: Graph, ground: Ground, walk: WalkQuery, wanted: Wanted, offset: complex, cost: float
) -> float:
    is_on_cells = walk.scratch.asker[0].goes_by_cells and wanted.node < graph.size
    if wanted.choice == Choice.ANY and is_on_cells:
        return astar.octile_length(offset) * ground.cheapest
    return length(offset) * (cost if wanted.choice == Choice.PLAIN else ground.cheapest)


@inline
def _sharpened(graph: Graph, walk: WalkQuery, score: float, by_landmarks: float) -> float:
    """A score, or a landmarks' bound less what a last leg at any angle may take off that."""
    share = 1.0 if walk.scratch.asker[0].goes_by_cells else _LEAST_SHARE_OF_OCTILE
    return greater(score, by_landmarks * share - graph.cell_size)


@inline
def _is_joined(search: Search, walk: WalkQuery, area: int) -> bool:
    """Whether the graph may lead from the asker to an area."""
    if area < 0:
        return area == SEVERAL
    return bool(search.area_marks[area] == walk.scratch.asker[0].area_mark)


@inline
def _may_reach(graph: Graph, search: Search, walk: WalkQuery, node: int, area: int) -> bool:
    """From off the graph, a straight line may lead where the graph does not."""
    return _is_joined(search, walk, area) if node < graph.size else area != NO_ROOM


def _is_taut(network: Network, node: int, at: complex, radius: float, slack: float) -> bool:
    spare = max(network.clearance - radius, 0.0) + slack
    return is_nearly_taut(network.nodes[node], at, radius, spare)


# Whether a route might leave the graph at a node, for a point; with some slack, for one near it.
_may_leave_for = by_type({Network: _is_taut, GridGraph: lambda grid, node, at, radius, slack: True})


@inline
def _rules_out(
    graph: Graph, search: Search, walk: WalkQuery, wanted: Wanted, branch: Record, summary: Record
) -> bool:
    """Whether it is plain that nothing in a branch will do."""
    scratch, radius = walk.scratch, search.state[0].radius
    if not _may_reach(graph, search, walk, wanted.node, summary.area):
        return True
    if walk.query.by_sight and hide_box(scratch.sight, scratch.asker[0].at, branch):
        return True
    if wanted.choice == Choice.ANY:
        return False
    centre = (summary.low + summary.high) * 0.5
    slack = length(summary.high - summary.low) + NEARBY * radius
    if wanted.node < graph.size and not _may_leave_for(graph, wanted.node, centre, radius, slack):
        return True
    here = wanted.here
    return hide_box(scratch.walls, here, summary) or hide_box(scratch.borders, here, summary)


@inline
def _will_do(
    graph: Graph,
    ground: Ground,
    search: Search,
    walk: WalkQuery,
    wanted: Wanted,
    item: Record,
    spot: Record,
) -> bool:
    query, scratch, asker = walk.query, walk.scratch, walk.scratch.asker[0]
    if item.entity == asker.entity or not _may_reach(graph, search, walk, wanted.node, spot.area):
        return False
    if query.by_sight and shadows.is_out_of_sight(
        scratch.sight, query.occluders, asker.at, item.at
    ):
        return False
    if wanted.choice == Choice.ANY:
        return True
    if wanted.choice == Choice.PLAIN:
        if _crosses_a_border(scratch.borders, ground.terrain, wanted.here, spot.at):
            return False
        if penalties_on_last_leg(ground, search, wanted.here, spot.at)[0] > 0.0:
            return False
    return _may_finish(graph, ground, search, walk, wanted, spot)


@kernel
def _may_finish(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, wanted: Wanted, spot: Record
) -> bool:
    """Whether a route may end with a straight leg to a spot."""
    state, node, here = search.state[0], wanted.node, wanted.here
    if node < graph.size and not _may_leave_for(graph, node, spot.at, state.radius, 0.0):
        return False
    if shadows.is_behind_a_wall(walk.scratch.walls, ground.walls, here, spot.at):
        return False
    if is_wrong_way(ground.thresholds, here, spot.at):
        return False
    # As for any search, what the graph does not lead to has to be in plain view of the start.
    is_detour = node != graph.size + START and not _is_joined(search, walk, spot.area)
    if is_detour and not line_is_clear(ground.walls, state.start, spot.at, state.radius):
        return False
    return sweep_is_clear(ground.walls, here, spot.at, state.radius)


@kernel
def penalties_on_last_leg(
    ground: Ground, search: Search, here: complex, spot: complex
) -> tuple[float, int]:
    """`penalties_along`, less those of immovable agents at the spot: one may be the candidate."""
    radius, obstacles = search.state[0].radius, ground.obstacles
    penalties, first = penalties_along(ground, here, spot, radius)
    if first == NOBODY:
        return 0.0, first
    centres, margin = obstacles.centres, obstacles.reach + radius
    for row in range(*rows_along(centres.frame, spot, spot, margin)):
        for index in range(*entries_along(centres, row, spot, spot, margin)):
            body = obstacles.table[centres.entries[index].owner]
            is_body = not body.pushable and body.layer == ground.layer
            if is_body and length(body.at - spot) < body.reach + radius:
                penalties -= body.penalty
    return max(penalties, 0.0), first


@kernel
def _crosses_a_border(known: Shadows, terrain: SpatialHash, here: complex, spot: complex) -> bool:
    """Whether a leg crosses a border, other than one that it begins on. That one is remembered."""
    if shadows.hide_point(known, here, spot):
        return True
    distance = length(spot - here)
    for row in range(*rows_along(terrain.frame, here, spot, TOLERANCE)):
        for index in range(*entries_along(terrain, row, here, spot, TOLERANCE)):
            a, b = terrain.entries[index].a, terrain.entries[index].b
            area = cross(a - here, b - here)
            a, b = (a, b) if area > 0.0 else (b, a)
            is_ahead = abs(area) > _ON_A_BORDER * length(b - a)
            if is_ahead and hides(a - here, b - here, spot - here, distance):
                shadows.add_edge(known, a, b)
                return True
    return False
