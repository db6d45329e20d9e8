"""Handles on the things in a running world that are not agents: doors and obstacles."""

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.arguments import Point, PointLike, as_pair, read_point, show
from footfall.game.engine.core import Engine
from footfall.game.engine.displacing import clear_out_of
from footfall.systems.spatial.crates import Crate

_OVERLAP_SHARE = 1e-9  # of its area that rounding may put inside a wall that a crate only touches


class Door:
    """A door of a running simulation."""

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine, self.name = engine, name

    @property
    def shape(self) -> BaseGeometry:
        return self._engine.space.layout.doors[self.name].shape

    @property
    def is_open(self) -> bool:
        return self._engine.space.door_is_open[self.name]

    def open(self) -> None:
        self._engine.space.set_door(self.name, True)

    def close(self) -> None:
        """Whoever and whatever is in the doorway is pushed clear."""
        if self.is_open:
            self._engine.space.set_door(self.name, False)
            clear_out_of(self._engine.store, self._engine.space, self.shape)

    def toggle(self) -> None:
        (self.close if self.is_open else self.open)()

    def __repr__(self) -> str:
        return f"<Door {self.name!r} {'open' if self.is_open else 'shut'}>"


class Obstacle:
    """A crate: routes go round it where they can, and shove it where they cannot."""

    def __init__(self, engine: Engine, crate: Crate) -> None:
        self._engine, self._crate = engine, crate

    @property
    def shape(self) -> BaseGeometry:
        return self._engine.space.obstacles.shape(self._crate)

    @property
    def position(self) -> Point:
        """Its centroid. Assign to move it."""
        return as_pair(self._engine.space.obstacles.position(self._crate))

    @position.setter
    def position(self, value: PointLike) -> None:
        at = read_point(value, "position")
        if self._crate not in self._engine.space.obstacles.crates:
            raise FootfallError("this obstacle has been removed from the simulation")
        check_fits(self._engine, affinity.translate(self._crate.local_shape, at.real, at.imag))
        self._engine.space.place_crate(self._crate, at)

    def __repr__(self) -> str:
        return "<Obstacle at ({:.2f}, {:.2f})>".format(*self.position)


def check_fits(engine: Engine, shape: BaseGeometry) -> None:
    in_walls = shape.difference(engine.space.floor_within(shapely.box(*shape.bounds)))
    if in_walls.area > _OVERLAP_SHARE * shape.area:
        where = show(complex(*in_walls.point_on_surface().coords[0]))
        raise FootfallError(
            f"an obstacle must be clear of walls, but this one is in a wall at {where}"
        )
