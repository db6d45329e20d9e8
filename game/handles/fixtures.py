"""Handles on the things in a running world that are not agents: doors and obstacles."""

import copy
from typing import Any

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components import Crate
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError
from footfall.game.arguments import Point, PointLike, as_pair, read_point, show
from footfall.game.engine.core import Engine
from footfall.game.handles.entities import Handle
from footfall.systems.spatial.obstacles import could_be_shoved_there

_OVERLAP_SHARE = 1e-9  # of its area that rounding may put inside a wall that a crate only touches


@atomic_members
class Door(Handle):
    """A door of a running simulation. Its `entity` has a `Doorway`.

    The door is part of the level, so it goes on working if that entity is deleted.
    """

    def __init__(self, engine: Engine, name: str) -> None:
        super().__init__(engine, engine.doors[name])
        self.name = name

    @property
    def shape(self) -> BaseGeometry:
        """The ground that it blocks when shut."""
        return self._engine.space.layout.doors[self.name].shape

    @property
    def is_open(self) -> bool:
        """Whether bodies, sight and sound can pass."""
        return self._engine.space.door_is_open[self.name]

    def open(self) -> None:
        """Open it, if it is shut."""
        self._engine.command()
        if not self.is_open:
            self._engine.space.set_door(self.name, True)
            self._engine.external_changes.retry_depenetration()

    def close(self) -> None:
        """Shut it. Whoever and whatever is in the doorway is pushed clear."""
        self._engine.command()
        if self.is_open:
            self._engine.space.set_door(self.name, False)
            self._engine.external_changes.clear_out_of(self.shape)

    def toggle(self) -> None:
        """Open it or shut it."""
        (self.close if self.is_open else self.open)()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Door":
        return Door(copy.deepcopy(self._engine, memo), self.name)

    def __repr__(self) -> str:
        return f"<Door {self.name!r} {'open' if self.is_open else 'shut'}>"

    @property
    def _label(self) -> str:
        return f"the entity of the door {self.name!r}"


class Fixture(Handle):
    """Something that is removed by deleting its entity, whose number a restore may use again."""

    @property
    def _is_there(self) -> bool:
        raise NotImplementedError

    def _check_exists(self) -> None:
        if not self._is_there:
            raise FootfallError(f"{self._label} has been removed from the simulation")


@atomic_members
class Obstacle(Fixture):
    """A crate: routes go round it where they can, and shove it where they cannot.

    Its `entity` has a `Crate`. Deleting that entity removes it.
    """

    def __init__(self, engine: Engine, entity: int) -> None:
        super().__init__(engine, entity)
        self._crate: Crate = engine.esper_sync.components_of(entity)[Crate]
        self._outline = engine.space.obstacles.crates[entity].shape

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
            _check_fits(self._engine, affinity.translate(self._outline, *as_pair(at)))
        self._engine.space.obstacles.place(self.entity, at)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Obstacle":
        engine = copy.deepcopy(self._engine, memo)
        if engine is self._engine:
            return self
        return (
            Obstacle(engine, self.entity)
            if self._is_there
            else removed_crate(engine, self.entity, self.shape)
        )

    def __repr__(self) -> str:
        return "<Obstacle at ({:.2f}, {:.2f})>".format(*self.position)

    @property
    def _label(self) -> str:
        return "this obstacle"

    @property
    def _identity(self) -> object:
        return self._engine, id(self._crate)

    @property
    def _is_there(self) -> bool:
        self._engine.refresh()
        return self._engine.esper_sync.components_of(self.entity).get(Crate) is self._crate


def removed_crate(engine: Engine, entity: int, shape: BaseGeometry) -> Obstacle:
    """A handle on a crate that was removed before the simulation was copied or saved."""
    crate, (x, y) = object.__new__(Obstacle), shape.centroid.coords[0]
    Handle.__init__(crate, engine, entity)
    crate._crate, crate._outline = Crate(x, y), affinity.translate(shape, -x, -y)
    return crate


def add_crate(engine: Engine, shape: BaseGeometry, opaque: bool) -> int:
    engine.command()
    _check_fits(engine, shape)
    entity = engine.esper_sync.create_fixture(Crate())
    engine.space.obstacles.add(entity, shape, opaque)
    return entity


def _check_fits(engine: Engine, shape: BaseGeometry) -> None:
    floor = engine.space.floor_within(shapely.box(*shape.bounds))
    in_walls = shape.difference(floor)
    if in_walls.area > _OVERLAP_SHARE * shape.area and not could_be_shoved_there(shape, floor):
        where = show(complex(*in_walls.point_on_surface().coords[0]))
        raise FootfallError(
            f"an obstacle must be clear of walls, but this one is in a wall at {where}"
        )
