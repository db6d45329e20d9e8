"""What every agent has: a place, a motion and a body."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from footfall.components.errors import number, positive
from footfall.components.view import Column, View

MAX_COORDINATE = 1e8  # m; beyond this a float is too coarse for the micrometre tolerances
MAX_RADIUS = 1e4  # m
MAX_SPEED = 1e6  # m/s


def optional_positive(value: Any, name: str) -> float:
    """A limit that may be left out. Its column holds 0 for "none"."""
    return 0.0 if value is None else positive(value, name)


class _Vector(View):
    __slots__ = ()
    x: Column
    y: Column

    def __init__(self, x: float = 0.0, y: float = 0.0) -> None:
        super().__init__(x=x, y=y)

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))


class Position(_Vector):
    """Where an agent's centre is, in metres. Writing to it teleports the agent."""

    __slots__ = ()
    x = Column("x", partial(number, least=-MAX_COORDINATE, most=MAX_COORDINATE))
    y = Column("y", x.check)


class Velocity(_Vector):
    """How an agent moved last tick, in metres a second. Changing it gives the agent a shove."""

    __slots__ = ()
    x = Column("vx", partial(number, least=-MAX_SPEED, most=MAX_SPEED))
    y = Column("vy", x.check)


class Body(View):
    """A disc that walks. An entity with a `Body` and a `Position` is an agent.

    Speed 0 makes it immovable. `acceleration` is a limit in m/s², and reads as 0 without one.
    """

    __slots__ = ()
    radius = Column("radius", partial(number, least=0, most=MAX_RADIUS))
    speed = Column("speed", partial(number, least=0, most=MAX_SPEED))
    acceleration = Column("acceleration", optional_positive)

    def __init__(
        self, radius: float = 0.3, speed: float = 1.4, acceleration: float | None = None
    ) -> None:
        super().__init__(radius=radius, speed=speed, acceleration=acceleration)
