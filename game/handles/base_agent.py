"""The part of an agent's handle that deals with its body and its moves."""

import cmath
import math

import numpy as np

from footfall.components import Body
from footfall.components.atomic import atomic_members
from footfall.components.body import AIMS, MOTION
from footfall.components.errors import number
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.components.travel import Reason
from footfall.systems.arguments import Point, PointLike, as_pair, read_point
from footfall.systems.placement import check_on_floor
from footfall.game.handles.checked_arrays import ReadOnlyCopy
from footfall.game.handles.handle_cache import AgentHandle, row_in
from footfall.game.handles.lidar import scan
from footfall.game.handles.moves import Move, start_move
from footfall.systems.places import Place, centre_of
from footfall.systems.movement.facing import set_facings, update_facing

_ROUTE_IS_A_COPY = (
    "agent.route is a copy, so changing it would change no route; edit a `.copy()`, or use go_to"
)


@atomic_members
class Walker(AgentHandle):
    @property
    def position(self) -> Point:
        """Its centre. Assign to teleport it, which makes it replan."""
        bodies, row = self._body()
        return as_pair(bodies.at.item(row))

    @position.setter
    def position(self, value: PointLike) -> None:
        row, point = self._row_to_command(), read_point(value, "position")
        space = self._world.space
        check_on_floor(space, np.array([point]), f"put {self.name}", space.rule_at(row))
        self._world.external_changes.teleport(row, point)

    @property
    def velocity(self) -> Point:
        """How it moved in the last tick, in m/s."""
        bodies, row = self._body()
        return as_pair(bodies.velocity.item(row))

    @property
    def facing(self) -> float:
        """Degrees counter-clockwise from +x, from -180 to 180. It follows the way it walks."""
        bodies, row = self._body()
        return math.degrees(cmath.phase(bodies.motion["facing"].item(row)))

    @facing.setter
    def facing(self, degrees: float) -> None:
        row, direction = (
            self._row_to_command(),
            cmath.rect(1, math.radians(number(degrees, "facing"))),
        )
        set_facings(self._world.agents, row, direction)

    @property
    def radius(self) -> float:
        """In metres. A new one makes it replan."""
        return self._build("radius")

    @radius.setter
    def radius(self, value: float) -> None:
        self._rebuild("radius", value)

    @property
    def speed(self) -> float:
        """Its walking speed, in m/s. 0 makes it immovable."""
        return self._build("speed")

    @speed.setter
    def speed(self, value: float) -> None:
        self._rebuild("speed", value)

    @property
    def acceleration(self) -> float | None:
        """The limit on how fast its velocity changes, in m/s², or None."""
        return self._build("acceleration") or None

    @acceleration.setter
    def acceleration(self, value: float | None) -> None:
        self._rebuild("acceleration", value)

    @property
    def mass(self) -> float | None:
        """Shares out contacts. None means its disc's area; `math.inf` is never displaced."""
        return self._build("mass") or None

    @mass.setter
    def mass(self, value: float | None) -> None:
        self._rebuild("mass", value)

    @property
    def turn_rate(self) -> float | None:
        """The limit on how fast it turns, in degrees a second, or None."""
        return self._build("turn_rate") or None

    @turn_rate.setter
    def turn_rate(self, value: float | None) -> None:
        self._rebuild("turn_rate", value)

    @property
    def layer(self) -> int:
        """Bodies on different layers neither avoid nor touch each other."""
        return int(self._build("layer"))

    @layer.setter
    def layer(self, value: int) -> None:
        self._rebuild("layer", value)

    @property
    def avoids(self) -> bool:
        """Whether it steers round others, rather than leave that to them."""
        return bool(self._build("avoids"))

    @avoids.setter
    def avoids(self, value: bool) -> None:
        self._rebuild("avoids", value)

    @property
    def distance_walked(self) -> float:
        """Metres moved in all, pushes included."""
        bodies, row = self._body()
        return float(bodies.motion["walked"][row])

    @property
    def move(self) -> Move | None:
        """Its latest move, if it has had one."""
        row, move_table = self._body()[1], self._world.move_table
        if self._remains is not None:
            serial = self._remains.move.first if self._remains.move else 0
        else:
            serial = move_table.serial_of(row)
        return Move(self._world, self.entity, serial) if serial else None

    @property
    def route(self) -> Array:
        """The (n, 2) waypoints still ahead of it."""
        ahead = self._world.move_table.route_of(self._row)["at"] if self.alive else np.zeros(0)
        return ReadOnlyCopy.of(as_pairs(ahead), _ROUTE_IS_A_COPY)

    def go_to(self, place: Place, within: float | None = None, partial: bool = False) -> Move:
        """Set off now, cancelling the last move. It is safe to call every tick.

        It arrives at the place, or `within` metres of it. With `partial`, an unreachable place
        gives way to the nearest reachable point.
        """
        return start_move(self._world, self._row_to_command(), place, within, partial)

    def drive(self, velocity: PointLike) -> None:
        """Walk at this velocity, capped at its speed, until the next `drive`, `go_to` or `stop`.

        It slides along walls and bodies and shoves crates, but is not steered round others.
        """
        row, wanted = self._row_to_command(), read_point(velocity, "a velocity")
        self._world.move_table.drive(np.array([row]), wanted)

    def stop(self) -> None:
        """Cancel its move, or stop driving it. It no longer goes back to where it last arrived."""
        if self.alive:
            self._world.move_table.cancel(np.array([self._row_to_command()]), Reason.STOPPED)

    def push(self, velocity: PointLike) -> None:
        """An outside shove, in m/s. It dies away within a second or two, and walls stop it."""
        row, shove = self._row_to_command(), read_point(velocity, "a push")
        self._world.external_changes.push(row, shove)

    def look_at(self, place: Place | None) -> None:
        """Keep facing a place or an agent, whichever way it walks. None lets it face ahead."""
        row, world = self._row_to_command(), self._world
        if isinstance(place, AgentHandle):
            world.agents[AIMS][row] = 0j, place.entity, row_in(world, place)
        elif place is not None:
            world.agents[AIMS][row] = centre_of(place, world.space.layout.markers), 0, NOBODY
        world.agents[MOTION]["faces_aim"][row] = place is not None
        update_facing(world.agents, np.array([row]))

    def lidar(self, rays: int = 16, range: float = 10.0, fov: float = 360.0) -> Array:
        """Its own row of `Group.lidar`."""
        return scan(self._world, np.array([self._row]), rays, range, fov).ravel()

    def _build(self, field: str) -> float:
        bodies, row = self._body()
        return float(bodies.body[field][row])

    def _rebuild(self, field: str, value: float | None) -> None:
        self._command()
        setattr(self.component(Body), field, value)
