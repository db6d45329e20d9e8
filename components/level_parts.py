"""The things that a level is made of, and the components that mark crates, doors and walls."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from footfall.components.columns import Columns, Field

Pair: TypeAlias = tuple[float, float]
Area: TypeAlias = Polygon | MultiPolygon
MAX_COST = 1e9


@dataclass(frozen=True, eq=False)
class Wall:
    """Solid ground. It stops bodies, and also sight and sound unless it lets those through."""

    shape: Area
    see_through: bool = False
    hear_through: bool = False

    def __deepcopy__(self, memo: object) -> "Wall":
        """It never changes, and is known by its identity in a copy of a simulation too."""
        return self


@dataclass(frozen=True)
class LevelDoor:
    """A wall that can be switched off. `open` is how it starts. Shut, it admits its `key`."""

    name: str
    shape: Area
    open: bool = True
    key: str | None = None
    max_flow: float | None = None  # people a second
    one_way: Pair | None = None  # a vector: the way that it may be crossed
    automatic: bool = False  # it opens for those who may pass, and shuts behind them


@dataclass(frozen=True)
class Terrain:
    """Ground that costs `cost` a metre, and is crossed at `speed` times a body's own.

    Both are 1 on plain ground.
    """

    shape: Area
    cost: float
    name: str | None = None
    speed: float = 1.0

    def __deepcopy__(self, memo: object) -> "Terrain":
        return self


@dataclass(frozen=True)
class Link:
    """An instant jump between two points, such as a teleporter or a ledge."""

    start: Pair
    end: Pair
    cost: float
    one_way: bool
    key: str | None = None


class Marker(NamedTuple):
    """A named place, as an object like the other parts. A level keeps only a mapping."""

    name: str
    place: Pair | BaseGeometry


@dataclass
class Layout:
    """Everything in a level, already checked."""

    bounds: tuple[float, float, float, float]
    walls: list[Wall] = field(default_factory=list)
    doors: dict[str, LevelDoor] = field(default_factory=dict)
    terrain: list[Terrain] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    waypoints: list[Pair] = field(default_factory=list)
    rooms: list[Area] = field(default_factory=list)
    markers: dict[str, Pair | BaseGeometry] = field(default_factory=dict)

    def copy(self) -> "Layout":
        """A copy of the containers. The parts themselves are immutable."""
        parts = {name: part.copy() for name, part in vars(self).items() if name != "bounds"}
        return Layout(self.bounds, **parts)


# Classes that no user may give out, each with what to do instead. Their entities are no agents.
ENGINE_MADE: dict[type, str] = {}


class Crate(Columns):
    """Marks the entity of an obstacle. `x` and `y` are its centroid, and are read only."""

    __slots__ = ()
    x: Field[float] = Field(float, 0.0)
    y: Field[float] = Field(float, 0.0)


@dataclass(frozen=True)
class Doorway:
    """Marks the entity of a door. `Simulation.door` takes its `name`."""

    name: str


class WallEntity(Columns):
    """Marks the entity of a wall."""

    __slots__ = ()


ENGINE_MADE |= {
    Crate: "use sim.add_obstacle",
    Doorway: "use sim.add_door",
    WallEntity: "use sim.add_wall",
}
