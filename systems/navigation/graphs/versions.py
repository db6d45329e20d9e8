"""All that the run's history decides about its graphs. The graphs themselves follow from it."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from footfall.components.access import ON_FOOT, TerrainProfile
from footfall.components.records import Bounds
from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.systems.navigation.graphs.sliced_task import FINISHED
from footfall.systems.spatial.static_geometry import Doors, WallPlan

ALL_TABLES, _NO_TABLES = (FINISHED, FINISHED), (0, 0)


class GraphKey(NamedTuple):
    """Who a graph is for. Keys and layers make no difference to it."""

    clearance: float
    profile: TerrainProfile = ON_FOOT


class GraphVersion(NamedTuple):
    """The walls, doors and tables of a graph. With a `GraphKey`, it settles every array."""

    plan: WallPlan
    doors: Doors
    tables: tuple[int, ...]  # work done on each of `BuiltGraph.tables`; FINISHED once it is ready

    def following(self, plan: WallPlan, doors: Doors) -> "GraphVersion":
        """The version for other walls or doors, without the tables that the difference spoils."""
        if plan != self.plan:
            return GraphVersion(plan, doors, _NO_TABLES)
        return self if doors == self.doors else GraphVersion(plan, doors, (0, *self.tables[1:]))

    def hash_key(self) -> object:
        """What stands for it in a hash of the state."""
        return self.plan.serial, self.doors, self.tables


@dataclass
class RepairProgress:
    """How the run's graph for one key stands."""

    version: GraphVersion
    as_of: int  # a tick in which the version's walls were the real ones
    target: WallPlan | None = None  # what it is being repaired to
    target_as_of: int = 0
    work_done: Annotated[int, Bounds(0)] = 0  # work, towards that


@dataclass
class GraphVersions(Resource, key="graphs"):
    """The versions of the run's graphs, with their repairs, and of the queries' drafts."""

    live: dict[GraphKey, RepairProgress] = field(default_factory=dict)
    # Of the graphs for queries. The run never sees these, but tables decide between equal routes.
    drafts: dict[GraphKey, GraphVersion] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return [
            (key, it.version.hash_key(), it.as_of, it.target and it.target.serial, it.work_done)
            for key, it in self.live.items()
        ], [it.target_as_of for it in self.live.values()]
