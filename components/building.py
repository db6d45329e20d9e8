"""What building in a run keeps beside the geometry: markers, and doors' and walls' entities."""

from dataclasses import dataclass, field

import shapely

from footfall.components.errors import require
from footfall.components.level_parts import Marker, Wall, WallEntity
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows


@dataclass
class Markers(Resource, key="markers"):
    """Those that there are now: the level's, and then in the order of adding."""

    by_name: dict[str, Marker] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return [(name, getattr(place, "wkb", place)) for name, place in self.by_name.values()]

    def check_loaded_store(self, store: Store) -> None:
        require([name == it.name for name, it in self.by_name.items()], "a marker is wrong")


@dataclass
class DoorEntities(Resource, key="door_entities"):
    """Every door has one, though it may have been deleted."""

    by_name: dict[str, int] = field(default_factory=dict)


@dataclass
class WallEntities(Resource, key="wall_entities"):
    """Those of the standing walls that have one. A level's own has none until it is asked for."""

    by_wall: dict[Wall, int] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return [*self.by_wall.values()], shapely.bounds([wall.shape for wall in self.by_wall])

    def check_loaded_store(self, store: Store) -> None:
        marked = store.others.select((WallEntity,)).entities.tolist()
        require(sorted(self.by_wall.values()) == marked, "its walls disagree")
