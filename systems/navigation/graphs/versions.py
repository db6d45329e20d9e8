"""All that the run's history decides about its graphs: their size classes and versions."""

import math
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.access import ON_FOOT, TerrainProfile
from footfall.components.records import Array, Bounds
from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.systems.navigation.graphs.grid import WIDEST_ON_TILES
from footfall.systems.navigation.graphs.sliced_task import FINISHED
from footfall.systems.spatial.door_set import Doors
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.wall_plan import WallPlan

ALL_TABLES, NO_TABLES = (FINISHED, FINISHED), (0, 0)

# The first few radii get graphs of their own. Later ones round up to a series of sizes 3%
# apart, which with the corner nodes' 1.8% keeps open every gap 5% wider than the body.
_EXACT_RADII = 6
_CLASS_RATIO = 1.03


class GraphKey(NamedTuple):
    """Who a graph is for. Keys and layers make no difference to it."""

    clearance: float
    profile: TerrainProfile = ON_FOOT

    def is_like(self, other: "GraphKey") -> bool:
        """Whether the two differ only in terrain costs, so that one graph mends into the other."""
        return (self.clearance, self.profile.flies) == (other.clearance, other.profile.flies)


class GraphVersion(NamedTuple):
    """The walls, doors and tables of a graph. With a `GraphKey`, it settles every array."""

    plan: WallPlan
    doors: Doors
    tables: tuple[int, ...]  # work done on each of `BuiltGraph.tables`; FINISHED once it is ready

    def following(self, plan: WallPlan, doors: Doors) -> "GraphVersion":
        """The version for other walls or doors, without the tables that the difference spoils."""
        if plan != self.plan:
            return GraphVersion(plan, doors, NO_TABLES)
        return self if doors == self.doors else GraphVersion(plan, doors, (0, *self.tables[1:]))

    def hash_key(self) -> object:
        """What stands for it in a hash of the state."""
        return self.plan.serial, self.doors, self.tables


class Basis(NamedTuple):
    """Another profile's graph, which a first build mends rather than start from nothing."""

    key: GraphKey
    version: GraphVersion


@dataclass
class RepairProgress:
    """How the run's graph for one key stands. Its first build is a repair too."""

    version: GraphVersion | None  # None until its first build ends
    as_of: int  # a tick in which the version's walls were the real ones; or of the first request
    target: WallPlan | None = None  # what it is being repaired to
    target_as_of: int = 0
    work_done: Annotated[int, Bounds(0)] = 0  # work, towards that
    basis: Basis | None = None  # of the first build, while that is under way

    def hash_key(self) -> object:
        """What stands for it in a hash of the state."""
        version, target, basis = self.version, self.target, self.basis
        ends = version and version.hash_key(), target and target.serial
        start = basis and (basis.key, basis.version.hash_key())
        return ends, start, self.as_of, self.target_as_of, self.work_done


@dataclass
class GraphVersions(Resource, key="graphs"):
    """The versions of the run's graphs, with their repairs, and of the queries' drafts."""

    live: dict[GraphKey, RepairProgress] = field(default_factory=dict)
    # Of the graphs for queries. The run never sees these, but tables decide between equal routes.
    drafts: dict[GraphKey, GraphVersion] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return [(key, progress.hash_key()) for key, progress in self.live.items()]


_Clearance = Annotated[float, Bounds(1e-6, 2e4)]  # m: the radius that a class is planned for


@dataclass
class SizeClasses(Resource, key="sizes"):
    """The clearances that the run has graphs for."""

    clearances: list[_Clearance] = field(default_factory=list)

    def clearance_for(self, radius: float, may_be_exact: bool = True) -> float:
        """The clearance of the class that a body would join. Asking adds no class."""
        radius = max(radius, POINT_RADIUS)
        has_room = may_be_exact and len(self.clearances) < _EXACT_RADII
        if has_room or radius == POINT_RADIUS or radius in self.clearances:
            return radius
        rounded: float = _CLASS_RATIO ** math.ceil(math.log(radius, _CLASS_RATIO))
        return min(rounded, WIDEST_ON_TILES) if radius <= WIDEST_ON_TILES else rounded

    def assign(self, radii: Array) -> Array:
        """The clearance for each radius, adding classes as need be."""
        if len(radii) and (len(radii) == 1 or not np.count_nonzero(radii != radii[0])):
            return np.full(len(radii), self.assign_one(radii.item(0)))
        distinct, which = np.unique(radii, return_inverse=True)
        are_few = len(distinct) <= _EXACT_RADII
        return np.array([self.assign_one(radius, are_few) for radius in distinct.tolist()])[which]

    def missing(self, radii: Array) -> list[float]:
        """The clearances that `assign` would add for these radii."""
        trial = SizeClasses(self.clearances.copy())
        trial.assign(radii)
        return trial.clearances[len(self.clearances) :]

    def assign_one(self, radius: float, may_be_exact: bool = True) -> float:
        """The clearance for one radius, adding its class if that is new."""
        clearance = self.clearance_for(radius, may_be_exact)
        if clearance not in self.clearances:
            self.clearances.append(clearance)
        return clearance
