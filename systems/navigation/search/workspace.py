"""The memory of one search. All of its state is here, so it can pause and go on next tick."""

from enum import IntEnum
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import (
    POINT,
    UNLIMITED,
    Array,
    Floats,
    Ints,
    Points,
    SmallInts,
    bounded,
    record,
)
from footfall.components.travel import REASON
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.model import NO_NODES, Graph, Ground, Traveller
from footfall.systems.navigation.graphs.network import visibility_graph
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.spatial.halfplanes import LIMIT, new_limits

MAX_GOALS = 256
_SPARE_STEPS = MAX_GOALS + 16  # a jump for each goal, and the cell's own
_MOST_EDGES_TO_A_NODE = 2  # a taut one and a bridge
_MOST_SPARE = 1 << 16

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


class SearchPhase(IntEnum):
    IDLE = 0
    SEARCHING = 1
    FOUND = 2  # the route has yet to be written out


REQUEST = record(
    start=POINT,
    goal=POINT,
    radius=bounded(np.float64, 0, 2e4),
    slack=UNLIMITED,  # m from an unreachable goal at which a route may end instead
    cost_limit=UNLIMITED,  # give up on routes that cost more
    first_other=np.int32,  # any of other_goals[first_other:last_other] will do as well
    last_other=np.int32,
    smooth=np.bool_,
    avoids_jams=np.bool_,  # its ground has jams
    flow_field=np.int32,  # counting from 1, the flow field to its goals; 0 for none
    work=np.int64,  # what `state.work` had come to when it was answered
    # The rest is the reply.
    end=POINT,
    answer=np.uint8,
    reason=REASON,
    ends_short=np.bool_,  # the route ends short of the goal
    first=np.int32,  # the route is waypoints[first:last]
    last=np.int32,
    expanded=np.int64,
    length=np.float64,
    cost=np.float64,
)
Requests: TypeAlias = Annotated[Array, REQUEST]

# A visit counts only if it bears this search's stamp, so nothing is cleared between searches.
VISIT = record(cost=np.float64, parent=np.int32, link=np.int32, slot=np.int32, stamp=np.int64)
CLOSED = -1  # in place of a slot in the heap
HEAP_ITEM = record(priority=np.float64, node=np.int32)
TARGET = record(at=POINT, anchor=POINT, node=np.int32)  # on a grid, the anchor is its cell's centre
# How a flow field says to go on from a node. With no `next_node`, a goal is in view.
FLOW_NODE = record(cost=np.float64, next_node=np.int32, link=np.int32)
LARGE_GRAPH = 1_000_000  # nodes; beyond it there is memory for one search, and no flow field
NO_FLOW_FIELDS = np.zeros((0, 0), FLOW_NODE)
LANDMARKS, _SECTORS = 12, 32
SECTOR = record(extent=np.float64, hub=np.int32)  # the nearest hub that way; its distance squared


class Landmarks(NamedTuple):
    """Some far-flung points, and what it costs to walk to each from each node of a network."""

    points: Points = np.zeros(0, POINT)
    costs: Annotated[Array, np.float64, 2] = np.zeros((0, 0))  # [node, landmark]


NO_LANDMARKS = Landmarks()

STATE = record(
    start=POINT,
    end=POINT,  # the goal that the best route so far leads to
    eye=POINT,  # what a stand-in for the goal must have in view; NOWHERE if nothing
    radius=np.float64,
    weight=np.float64,  # of the heuristic
    obstacle_cost=np.float64,
    after_link=np.float64,  # the least that a route can cost from entering a link
    longest=np.float64,  # m: no longer route can beat the straight line; 0 if that is unknown
    work=np.int64,
    begun_at=np.int64,  # what `work` was when this request was taken up
    stamp=np.int64,
    mark=np.int64,  # a fresh number for each use of `area_marks` or `obstacle_marks`
    heap_size=np.int64,
    goal_count=np.int64,
    met_count=np.int64,
    huddle_size=np.int64,  # parked bodies in the huddle that covers the goal
    written=np.int64,  # waypoints in use
    known_radius=np.float64,  # `known_goals` are for a body of this size ...
    known_first=np.int64,  # ... and the other goals from this one on
    phase=np.uint8,
    may_go_direct=np.bool_,
    uses_landmarks=np.bool_,
    ignores_direction=np.bool_,  # of one-way doors, only to tell why no goal can be reached
)


class Search(NamedTuple):
    """The state and scratch arrays of one search. The empty ones grow in `fitted`."""

    state: Annotated[Array, STATE]
    goals: Annotated[Array, TARGET]
    known_goals: Annotated[Array, TARGET]  # where the last request's other goals turned out to be
    limits: Annotated[Array, LIMIT]
    scan: visibility_graph.NodeScan
    sectors: Annotated[Array, SECTOR]
    goal_to_landmarks: Floats
    landmarks: Landmarks = NO_LANDMARKS
    flow_fields: Annotated[Array, FLOW_NODE, 2] = NO_FLOW_FIELDS  # [field, node]
    visits: Annotated[Array, VISIT] = np.zeros(0, VISIT)
    heap: Annotated[Array, HEAP_ITEM] = np.zeros(0, HEAP_ITEM)
    steps: model.Edges = np.zeros(0, model.EDGE)  # the ways on from the node being expanded
    detours: model.Nodes = np.zeros(0, model.NODE)  # round obstacles, placed when first needed
    detour_owners: SmallInts = NO_NODES
    met: SmallInts = NO_NODES  # obstacles in the way of the node being expanded
    obstacle_marks: Ints = np.zeros(0, np.int64)
    huddle_stamps: Ints = np.zeros(0, np.int64)  # by obstacle: the search's, if it is in that
    area_marks: Ints = np.zeros(0, np.int64)


def new_search(weight: float = 1.0, obstacle_cost: float = 0.0) -> Search:
    """A search with no room for a graph yet: see `fitted`."""
    state, goals = np.zeros(1, STATE), np.zeros(MAX_GOALS, TARGET)
    state["weight"], state["obstacle_cost"] = weight, obstacle_cost
    scratch = visibility_graph.new_scan(0), np.zeros(_SECTORS, SECTOR), np.zeros(LANDMARKS)
    return Search(state, goals, goals.copy(), new_limits(), *scratch)


def fitted(search: Search, graph: Graph, ground: Ground, may_search: bool = True) -> Search:
    """An idle `search`, with its arrays grown for this world. Untouched pages take no memory."""
    extra = FIRST_DETOUR + visibility_graph.MAX_NODES_PER_CORNER * len(ground.obstacles.edges)
    nodes, in_view = (graph.size + extra) * may_search, 1 if graph.cell_size else graph.size
    return search._replace(
        visits=_with_room(search.visits, nodes),
        heap=_with_room(search.heap, nodes),
        steps=_with_room(search.steps, _MOST_EDGES_TO_A_NODE * in_view + _SPARE_STEPS),
        detours=_with_room(search.detours, extra),
        detour_owners=_with_room(search.detour_owners, extra),
        met=_with_room(search.met, extra),
        obstacle_marks=_with_room(search.obstacle_marks, extra),
        huddle_stamps=_with_room(search.huddle_stamps, extra),
        area_marks=_with_room(search.area_marks, len(graph.area)),
        scan=search.scan._replace(found=_with_room(search.scan.found, in_view)),
    )


def _with_room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    return np.zeros(size + min(size // 8, _MOST_SPARE), array.dtype)


class Job(NamedTuple):
    """The requests of one group, and the world as it was when they were taken up."""

    rows: Array
    requests: Array
    other_goals: Array
    key: GraphKey
    traveller: Traveller
    version: GraphVersion
    graph: Graph
    ground: Ground
    flow_fields: Array = NO_FLOW_FIELDS
    landmarks: Landmarks = NO_LANDMARKS
