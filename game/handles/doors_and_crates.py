"""Handles on the things in a running world that are not agents: doors and obstacles."""

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components import Crate
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError
from footfall.game.handles.entities import Handle, generation_of
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_point, show
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.spatial.obstacles import could_be_shoved_there

_OVERLAP_SHARE = 1e-9  # of its area that rounding may put inside a wall that a crate only touches


@atomic_members
class Door(Handle):
    """A door of a running simulation. Its `entity` has a `Doorway`.

    The door is part of the level, so it goes on working if that entity is deleted.
    """

    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, world.doors[name])
        self.name = name

    @property
    def shape(self) -> BaseGeometry:
        """The ground that it blocks when shut."""
        return self._world.space.layout.doors[self.name].shape

    @property
    def is_open(self) -> bool:
        """Whether bodies, sight and sound can pass."""
        return self._world.space.door_is_open[self.name]

    def open(self) -> None:
        """Open it, if it is shut."""
        self._world.command()
        if not self.is_open:
            self._world.space.set_door(self.name, True)
            self._world.get(ExternalChanges).retry_depenetration()

    def close(self) -> None:
        """Shut it. Whoever and whatever is in the doorway is pushed clear."""
        self._world.command()
        if self.is_open:
            self._world.space.set_door(self.name, False)
            self._world.get(ExternalChanges).clear_out_of(self.shape)

    def toggle(self) -> None:
        """Open it or shut it."""
        (self.close if self.is_open else self.open)()

    def _twin_in(self, world: World) -> "Door":
        return Door(world, self.name)

    def __repr__(self) -> str:
        return f"<Door {self.name!r} {'open' if self.is_open else 'shut'}>"

    @property
    def _is_there(self) -> bool:
        self._world.refresh()
        return self._world.esper.exists(self.entity)

    @property
    def _label(self) -> str:
        return f"the entity of the door {self.name!r}"


@atomic_members
class Obstacle(Handle):
    """A crate: routes go round it where they can, and shove it where they cannot.

    Its `entity` has a `Crate`. Deleting that entity removes it.
    """

    def __init__(self, world: World, entity: int) -> None:
        super().__init__(world, entity, generation_of(world, entity))
        self._crate: Crate = world.components_of(entity)[Crate]
        self._outline = world.space.obstacles.crates[entity].shape

    @property
    def shape(self) -> BaseGeometry:
        """The ground that it covers now."""
        return affinity.translate(self._outline, *self.position)

    @property
    def position(self) -> Point:
        """Its centroid. Assign to move it."""
        return Point(self._crate.x, self._crate.y)

    @position.setter
    def position(self, value: PointLike) -> None:
        at = read_point(value, "position")
        self._command()
        if as_pair(at) != self.position:  # a new wall may have left it no room, even where it is
            check_crate_fits(self._world, affinity.translate(self._outline, *as_pair(at)))
        self._world.space.obstacles.place(self.entity, at)

    def _twin_in(self, world: World) -> "Obstacle":
        if self._is_there:
            return Obstacle(world, self.entity)
        return removed_crate(world, self.entity, self.shape)

    def __repr__(self) -> str:
        return "<Obstacle at ({:.2f}, {:.2f})>".format(*self.position)

    @property
    def _is_there(self) -> bool:
        return super()._is_there and Crate in self._world.components_of(self.entity)


def removed_crate(world: World, entity: int, shape: BaseGeometry) -> Obstacle:
    """A handle on a crate that was removed before the simulation was copied or saved."""
    crate, (x, y) = object.__new__(Obstacle), shape.centroid.coords[0]
    Handle.__init__(crate, world, entity)
    crate._crate, crate._outline = Crate(x, y), affinity.translate(shape, -x, -y)
    return crate


def check_crate_fits(world: World, shape: BaseGeometry) -> None:
    floor = world.space.floor_within(shapely.box(*shape.bounds))
    in_walls = shape.difference(floor)
    if in_walls.area > _OVERLAP_SHARE * shape.area and not could_be_shoved_there(shape, floor):
        at = show(complex(*in_walls.point_on_surface().coords[0]))
        problem = f"an obstacle must be clear of walls, but this one is in a wall at {at}"
        raise FootfallError(problem)
