"""Landmarks for a network with terrain (Goldberg and Harrelson, 2005), made once many wait.

Borders of terrain have many nodes, and dear ground makes the straight distance a poor guess, so a
search across a river tries most of its banks. The costs to a few far-flung points give a close
one. They are found with every door open and no link, so only an edit spoils them.
"""

import dataclasses
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import Array, Bounds
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.navigation.flow_fields import build_flow_field
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Ground, Network
from footfall.systems.navigation.graphs.sliced_task import FINISHED, SlicedTask, Steps
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.search.workspace import LANDMARKS, Job, Landmarks
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.walls import check_lines

LEAST_WAITING = 32  # for routes on one graph, before it gets landmarks ...
_NODES_PER_REQUEST = 32  # ... and on a large graph, one for each so many nodes
_MOST_NODES, _MOST_TABLES = 200_000, 8
# `LANDMARKS` points round the edge of a square.
_ROUND_A_SQUARE = np.outer([1, 1j, -1, -1j], [1 - 1j, 1 - 1j / 3, 1 + 1j / 3]).ravel()
_INSET = 1.5  # radii from the level's edge


def build_landmarks(network: Network, ground: Ground, bounds: Box) -> Steps[Landmarks]:
    points, costs = _choose_points(network, ground, bounds), np.zeros((network.size, LANDMARKS))
    network = network._replace(sector_limit=model.NO_LIMIT)  # each is joined to all that it sees
    for index in range(LANDMARKS):
        goals = points[index : index + 1]
        field = yield from build_flow_field(network, ground, goals, network.clearance)
        costs[:, index] = field["cost"]
    return Landmarks(points, costs)


def _choose_points(network: Network, ground: Ground, bounds: Box) -> Array:
    """Points round the level's edge. For one in a wall, the nearest node of the largest area."""
    left, bottom, right, top = padded(bounds, -_INSET * network.clearance)
    xs = (left + right + _ROUND_A_SQUARE.real * (right - left)) / 2
    points = xs + 1j * (bottom + top + _ROUND_A_SQUARE.imag * (top - bottom)) / 2
    check_lines(ground.walls, points, points, network.clearance, fits := np.zeros(LANDMARKS, bool))
    areas = network.area[network.patch]
    nodes = network.nodes["at"][areas == np.bincount(areas).argmax()]
    for index in np.flatnonzero(~fits):
        offsets = nodes - points[index]
        points[index] = nodes[(offsets.real**2 + offsets.imag**2).argmin()]
    return np.asarray(points)


class LandmarkTable(NamedTuple):
    """Which graph a table is for, and how far it is built. Its arrays follow from this."""

    key: GraphKey
    version: GraphVersion  # only its plan makes a difference
    work_done: Annotated[int, Bounds(0)] = 0

    def serves(self, job: Job) -> bool:
        return (self.key, self.version.plan) == (job.key, job.version.plan)


@dataclasses.dataclass
class LandmarkTables(Resource, key="landmarks"):
    tables: list[LandmarkTable] = dataclasses.field(default_factory=list)

    def in_use(self, agents: Rows) -> object:
        return [(each.key, each.version.hash_key(), each.work_done) for each in self.tables]


class LandmarkCache:
    """Decides which graphs get landmarks, builds those, and hands them to jobs."""

    def __init__(self, store: Store, graphs: GraphCache) -> None:
        self._graphs, self.state = graphs, store.add_resource(LandmarkTables())
        self.drop_caches()

    def drop_caches(self) -> None:
        self._tasks: dict[GraphKey, tuple[object, SlicedTask[Landmarks]]] = {}

    def build_for(self, job: Job, waiting: int, budget: int) -> int:
        """Work on a job's landmarks, if they are begun or enough are waiting. Returns the work."""
        table = next((each for each in self.state.tables if each.serves(job)), None)
        if table is None:
            is_wanted = waiting >= max(LEAST_WAITING, job.graph.size // _NODES_PER_REQUEST)
            if not (is_wanted and can_have_landmarks(job)):
                return 0
            table = LandmarkTable(job.key, job.version)
        work_done, spent = self._task_for(job).advance(table.work_done, budget)
        others = [each for each in self.state.tables if each.key != job.key][1 - _MOST_TABLES :]
        self.state.tables = [*others, table._replace(work_done=work_done)]
        return spent

    def are_ready_for(self, job: Job) -> bool:
        return any(each.serves(job) and each.work_done == FINISHED for each in self.state.tables)

    def attach_to(self, job: Job) -> Job:
        """The job with its landmarks, which are made at once if they have been dropped."""
        if not can_have_landmarks(job):
            return job
        return job._replace(landmarks=self._task_for(job).result())

    def _task_for(self, job: Job) -> SlicedTask[Landmarks]:
        key, plan = job.key, job.version.plan
        if key not in self._tasks or self._tasks[key][0] != plan:
            built = self._graphs.built(key, job.version)
            network = built.with_doors((True,) * len(built.doors)).graph
            assert isinstance(network, Network)
            walls, terrain = built.geometry.solid.all_open, job.ground.terrain
            ground, bounds = model.bare_ground(walls), self._graphs.space.layout.bounds
            build = partial(build_landmarks, network, ground._replace(terrain=terrain), bounds)
            kept = {each.key for each in self.state.tables}
            self._tasks = {other: it for other, it in self._tasks.items() if other in kept}
            self._tasks[key] = plan, SlicedTask(build)
        return self._tasks[key][1]


def can_have_landmarks(job: Job) -> bool:
    is_suitable = isinstance(job.graph, Network) and 0 < job.graph.size <= _MOST_NODES
    return is_suitable and len(job.ground.terrain.entries) > 0
