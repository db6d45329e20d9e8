"""The memory of one search. All of its state is here, so it can pause and go on next tick."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, record
from footfall.systems.navigation.graphs.corners import MAX_NODES_PER_CORNER
from footfall.systems.navigation.graphs.lookout import Lookout, new_lookout
from footfall.systems.navigation.graphs.model import EDGE, NODE, Graph, Ground
from footfall.systems.spatial.halfplanes import new_limits

MAX_GOALS = 256

# Points outside the graph are numbered after its nodes: these two, then the obstacles' corners.
START, GOAL, FIRST_DETOUR = 0, 1, 2


class Answer(IntEnum):
    """How a request was answered."""

    PENDING = 0
    BY_AREA = 1  # unreachable, with no search
    BY_SIGHT = 2
    BY_SEARCH = 3
    THROUGH_OBSTACLES = 4
    EXHAUSTED = 5  # unreachable, after a search


class Phase(IntEnum):
    IDLE = 0
    SEARCHING = 1
    FOUND = 2  # the route has yet to be written out


REQUEST = record(
    start=POINT,
    goal=POINT,
    radius=np.float64,
    slack=np.float64,  # m from an unreachable goal at which a route may end instead
    cost_limit=np.float64,  # give up on routes that cost more
    first_other=np.int32,  # any of other_goals[first_other:last_other] will do as well
    last_other=np.int32,
    smooth=np.bool_,
    # The rest is the reply.
    end=POINT,
    answer=np.uint8,
    reason=np.uint8,
    short=np.bool_,  # the route ends short of the goal
    first=np.int32,  # the route is waypoints[first:last]
    last=np.int32,
    expanded=np.int64,
    length=np.float64,
    cost=np.float64,
)

# A visit counts only if it bears this search's stamp, so nothing is cleared between searches.
VISIT = record(cost=np.float64, parent=np.int32, link=np.int32, slot=np.int32, stamp=np.int64)
CLOSED = -1  # in place of a slot in the heap
HEAP_ITEM = record(priority=np.float64, node=np.int32)
TARGET = record(at=POINT, anchor=POINT, node=np.int32)  # on a grid, the anchor is its cell's centre

STATE = record(
    start=POINT,
    end=POINT,  # the goal that the best route so far leads to
    radius=np.float64,
    weight=np.float64,  # of the heuristic
    obstacle_cost=np.float64,
    after_link=np.float64,  # the least that a route can cost from entering a link
    work=np.int64,
    stamp=np.int64,
    mark=np.int64,  # a fresh number for each use of `area_marks` or `obstacle_marks`
    heap_size=np.int64,
    goal_count=np.int64,
    met_count=np.int64,
    written=np.int64,  # waypoints in use
    phase=np.uint8,
    may_go_direct=np.bool_,
)


class Search(NamedTuple):
    state: Array
    visits: Array
    heap: Array
    goals: Array
    steps: Array  # the ways on from the node being expanded
    detours: Array  # nodes round obstacles, placed when first needed
    detour_owners: Array
    met: Array  # obstacles in the way of the node being expanded
    obstacle_marks: Array
    area_marks: Array
    limits: Array
    lookout: Lookout


def loose_count(ground: Ground) -> int:
    return FIRST_DETOUR + MAX_NODES_PER_CORNER * len(ground.obstacles.edges)


def new_search(size: int, weight: float, obstacle_cost: float) -> Search:
    """Room for `size` nodes. Pages that a search never touches take no memory."""
    state = np.zeros(1, STATE)
    state["weight"], state["obstacle_cost"] = weight, obstacle_cost
    return Search(
        state=state,
        visits=np.zeros(size, VISIT),
        heap=np.zeros(size, HEAP_ITEM),
        goals=np.zeros(MAX_GOALS, TARGET),
        steps=np.zeros(size + MAX_GOALS + 16, EDGE),
        detours=np.zeros(size, NODE),
        detour_owners=np.zeros(size, np.int32),
        met=np.zeros(size, np.int32),
        obstacle_marks=np.zeros(size, np.int64),
        area_marks=np.zeros(size, np.int64),
        limits=new_limits(),
        lookout=new_lookout(size),
    )


def fitted(search: Search, graph: Graph, ground: Ground) -> Search:
    """`search`, or a new one with the same settings if it is too small."""
    size, state = max(graph.size, len(graph.area)) + loose_count(ground), search.state[0]
    if size <= len(search.visits):
        return search
    return new_search(size + size // 8, state["weight"], state["obstacle_cost"])
