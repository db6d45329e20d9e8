"""The ground's part of the store: the plan, how the doors stand, and a log of the changes."""

from dataclasses import dataclass, field
from enum import Enum, auto

from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.wall_plan import WallPlan

CHANGES_KEPT = 64  # a reader further behind than this starts afresh


class ChangeKind(Enum):
    WALL_ADDED = auto()
    WALL_REMOVED = auto()
    DOOR_SHUT = auto()
    DOOR_OPENED = auto()
    TERRAIN_DEARER = auto()
    TERRAIN_CHANGED = auto()  # it may be cheaper too, for some
    LINK_ADDED = auto()
    LINK_REMOVED = auto()


@dataclass(frozen=True)
class GeometryChange:
    what: ChangeKind
    box: Box


@dataclass
class WallState(Resource, key="walls"):
    """How the walls and doors stand."""

    plan: WallPlan
    door_is_open: dict[str, bool]
    fitted_to: int  # how many edges there were when the plan's frame was chosen
    version: int = 0  # counts changes
    changes: list[GeometryChange] = field(default_factory=list)  # the latest
    swings: int = 0  # of automatic doors, which are no changes to bodies

    def in_use(self, agents: Rows) -> object:
        latest = [repr(change) for change in self.changes[-1:]]
        return self.plan.hash_key(), self.fitted_to, self.door_is_open, self.version, latest
