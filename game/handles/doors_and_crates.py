"""Handles on the things in a running world that are not agents: doors and obstacles."""

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components import Crate
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError
from footfall.components.level_parts import LevelDoor
from footfall.game.handles.entities import Handle, generation_of
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_point, show
from footfall.systems.doors.timing import DoorTimers
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.spatial.obstacles import could_be_shoved_there

_OVERLAP_SHARE = 1e-9  # of its area that rounding may put inside a wall that a crate only touches


@atomic_members
class Door(Handle):
    """A door of a running simulation. Its `entity` has a `Doorway`.

    Only `Simulation.remove` takes it out: it goes on working if that entity is deleted.
    """

    def __init__(self, world: World, part: LevelDoor, entity: int) -> None:
        super().__init__(world, entity)
        self.name, self._part = part.name, part

    @property
    def shape(self) -> BaseGeometry:
        """The ground that it blocks when shut."""
        return self._part.shape

    @property
    def is_open(self) -> bool:
        """Whether bodies, sight and sound can pass. They can once it has been removed.

        An automatic door lets through whoever may pass, however it stands.
        """
        return not has_door(self._world, self) or self._world.space.door_is_open[self.name]

    def open(self) -> None:
        """Open it, if it is shut. An automatic door decides again in the next tick."""
        self._set(True)

    def close(self) -> None:
        """Shut it. Unless it is automatic, all that is in the doorway is pushed clear."""
        self._set(False)

    def toggle(self) -> None:
        """Open it or shut it."""
        self._set(not self.is_open)

    def _set(self, is_open: bool) -> None:
        (world := self._world).command()
        if not has_door(world, self):
            raise FootfallError(f"the door {self.name!r} has been removed from the simulation")
        if self.is_open == is_open:
            return
        world.space.set_door(self.name, is_open)
        if self._part.automatic:
            world.get(DoorTimers).on_set(self.name)
        elif is_open:
            world.get(ExternalChanges).retry_depenetration()
        else:
            world.get(ExternalChanges).clear_out_of(self.shape)

    def _twin_in(self, world: World) -> "Door":
        return Door(world, self._part, self.entity)

    def __repr__(self) -> str:
        state = "open" if self.is_open else "shut"
        return f"<Door {self.name!r} {state if has_door(self._world, self) else 'removed'}>"

    @property
    def _is_there(self) -> bool:
        self._world.refresh()
        return has_door(self._world, self) and self._world.esper.exists(self.entity)

    @property
    def _label(self) -> str:
        return f"the entity of the door {self.name!r}"


def door_named(world: World, name: str) -> Door:
    """The handle on a door that is there now."""
    return Door(world, world.space.geometry.door_set.named(name), world.doors[name])


def has_door(world: World, door: Door) -> bool:
    """Whether it is there now. After a restore, another may have its name and its entity."""
    if door._world is not world or world.doors.get(door.name) != door.entity:
        return False
    part = world.space.geometry.door_set.named(door.name)
    return part is door._part or part == door._part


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
