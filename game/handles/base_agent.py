"""The part of an agent's handle that deals with its body, its moves and its senses."""

import cmath
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from footfall.components import Body, Hearing
from footfall.components.atomic import atomic_members
from footfall.components.body import AIMS, ESSENTIALS, MAX_COORDINATE, MOTION, Bodies, bodies_of
from footfall.components.columns import fields_of
from footfall.components.errors import FootfallError, number, positive, read_name, whole
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.components.senses import EARS
from footfall.components.travel import Reason
from footfall.game.handles.arrays import ReadOnlyCopy
from footfall.game.handles.entities import Handle, HandleCache, RemovedAgent, check_agent, row_in
from footfall.game.handles.moves import Move, start_move
from footfall.game.handles.targets import check_target, check_world, locate_thing
from footfall.game.handles.things import Thing
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_flag, read_point
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.movement.facing import set_facings, update_facing
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.placement import check_on_floor
from footfall.systems.places import Place, centre_of
from footfall.systems.spatial.raycast.lidar import fan_of
from footfall.systems.spatial.raycast.ray_caster import RayCaster

_ROUTE_IS_A_COPY = (
    "agent.route is a copy, so changing it would change no route; edit a `.copy()`, or use go_to"
)
MAX_RAYS = 4096  # for each agent
MAX_READINGS = 20_000_000  # in one call, which is 160 MB

_kept_fan = lru_cache(16)(fan_of)


@dataclass(frozen=True)
class Memory:
    """Where and when something was last seen or heard."""

    position: Point
    time: float


def _body_field(name: str, doc: str) -> Any:
    """A property for a field of `Body`. A limit that was left out reads as None."""

    def read(agent: "BaseAgent") -> Any:
        bodies, row = agent._body()
        value = bodies.body[name].item(row)
        return (value or None) if fields_of(Body)[name].default is None else value

    def write(agent: "BaseAgent", value: Any) -> None:
        agent._command()
        setattr(agent.component(Body), name, value)

    read.__doc__ = doc
    return property(read, write)


@atomic_members
class BaseAgent(Handle):
    """An agent's body, moves and senses. `Agent` adds the actions and conditions built on these."""

    _is_agent, _essentials = True, ESSENTIALS
    _removed: RemovedAgent | None = None

    radius: float = _body_field("radius", "In metres. A new one makes it replan.")
    speed: float = _body_field("speed", "Its walking speed, in m/s. 0 makes it immovable.")
    acceleration: float | None = _body_field(
        "acceleration", "The limit on how fast its velocity changes, in m/s², or None."
    )
    mass: float | None = _body_field(
        "mass", "Shares out contacts. None means its disc's area; `math.inf` is never displaced."
    )
    turn_rate: float | None = _body_field(
        "turn_rate", "The limit on how fast it turns, in degrees a second, or None."
    )
    layer: int = _body_field(
        "layer", "Bodies on different layers neither avoid nor touch each other."
    )
    avoids: bool = _body_field(
        "avoids", "Whether it steers round others, rather than leave that to them."
    )

    @property
    def name(self) -> str:
        """What messages and pictures call it."""
        removed, names = self._removed, self._world.names.by_entity
        return (removed.name if removed else names.get(self.entity)) or f"agent {self.entity}"

    @name.setter
    def name(self, value: str) -> None:
        self._command()
        self._world.names.by_entity[self.entity] = read_name(value, "an agent")

    @property
    def alive(self) -> bool:
        """False once it has been removed. It can still be read, but refuses commands."""
        return self._is_there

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
        self._world.get(ExternalChanges).teleport(row, point)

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
        row, angle = self._row_to_command(), math.radians(number(degrees, "facing"))
        set_facings(self._world.agents, row, cmath.rect(1, angle))

    @property
    def distance_walked(self) -> float:
        """Metres moved in all, pushes included."""
        bodies, row = self._body()
        return float(bodies.motion["walked"][row])

    @property
    def move(self) -> Move | None:
        """Its latest move, if it has had one."""
        row, removed = self._body()[1], self._removed
        if removed is None:
            serial = self._world.get(MoveTable).serial_of(row)
        else:
            serial = removed.move.first if removed.move else 0
        return Move(self._world, self.entity, serial) if serial else None

    @property
    def route(self) -> Array:
        """The (n, 2) waypoints still ahead of it."""
        ahead = self._world.get(MoveTable).route_of(self._row)["at"] if self.alive else np.zeros(0)
        return ReadOnlyCopy.of(as_pairs(ahead), _ROUTE_IS_A_COPY)

    def go_to(
        self,
        place: Place,
        within: float | None = None,
        partial: bool = False,
        *,
        wait: bool = False,
    ) -> Move:
        """Set off now, cancelling the last move. It is safe to call every tick.

        It arrives at the place, or `within` metres of it. With `partial`, an unreachable place
        gives way to the nearest reachable point. With `wait`, a move that has no way there does
        not end: it is `waiting`, and sets off when there is one.
        """
        return start_move(self._world, self._row_to_command(), place, within, partial, wait)

    def drive(self, velocity: PointLike) -> None:
        """Walk at this velocity, capped at its speed, until the next `drive`, `go_to` or `stop`.

        It slides along walls and bodies and shoves crates, but is not steered round others.
        """
        row, wanted = self._row_to_command(), read_point(velocity, "a velocity")
        self._world.get(MoveTable).drive(np.array([row]), wanted)

    def stop(self) -> None:
        """Cancel its move, or stop driving it. It no longer goes back to where it last arrived."""
        if self.alive:
            self._world.get(MoveTable).cancel(np.array([self._row_to_command()]), Reason.STOPPED)

    def push(self, velocity: PointLike) -> None:
        """An outside shove, in m/s. It dies away within a second or two, and walls stop it."""
        row, shove = self._row_to_command(), read_point(velocity, "a push")
        self._world.get(ExternalChanges).push(row, shove)

    def look_at(self, place: Place | None) -> None:
        """Keep facing a place, an agent or a thing, whichever way it walks. None ends that."""
        row, world = self._row_to_command(), self._world
        if isinstance(place, BaseAgent):
            world.agents[AIMS][row] = 0j, place.entity, row_in(world, place), NOBODY
        elif isinstance(place, Thing):
            check_target(world, place)
            thing = locate_thing(place)
            world.agents[AIMS][row] = thing.at[0], place.entity, NOBODY, thing.thing_rows[0]
            world.get(MoveTable).track_things()
        elif place is not None:
            world.agents[AIMS][row] = centre_of(place, world.space), 0, NOBODY, NOBODY
        world.agents[MOTION]["faces_aim"][row] = place is not None
        update_facing(world.agents, np.array([row]))

    def lidar(
        self, rays: int = 16, range: float = 10.0, fov: float = 360.0, *, sight: bool = False
    ) -> Array:
        """Its own row of `Group.lidar`."""
        return scan(self._world, np.array([self._row]), rays, range, fov, sight).ravel()

    def can_see(self, other: Self | Thing) -> bool:
        """Whether it saw `other` at its last look. A thing, or one untracked, is looked for now."""
        perception = self._world.get(PerceptionSystem)
        if isinstance(other, Thing):
            check_world(self._world, other)
            are_there = self.alive and other.alive
            return are_there and perception.can_see_point(self._row, complex(*other.position))
        check_agent(self._world, other)
        return self.alive and other.alive and perception.can_see(self._row, other.entity)

    def last_seen(self, other: Self) -> Memory | None:
        """Where and when it last saw `other`, if it is keeping track of it and still remembers."""
        check_agent(self._world, other)
        perception = self._world.get(PerceptionSystem)
        return self._memory_of(
            perception.last_seen(self._row, other._own_entity) if self.alive else None
        )

    @property
    def in_sight(self) -> list[Self]:
        """The agents that it is keeping track of and saw at its last look, in spawn order."""
        if not self.alive:
            return []
        world, known = self._world, self._world.get(PerceptionSystem).known_to(self._row)
        entities = sorted(known["entity"][known["visible"]].tolist())
        return [world.get(HandleCache).agent(it) for it in entities if it in world.agents.row_of]

    @property
    def last_heard(self) -> Memory | None:
        """Where and when it last heard a noise, if it still remembers."""
        if not self.alive or not (ears := self._world.agents[EARS][self._row])["has_heard"]:
            return None
        is_kept = self._world.get(PerceptionSystem).remembers(Hearing, self._row, ears["tick"])
        return self._memory_of(ears if is_kept else None)

    def _twin_in(self, world: World) -> Any:
        if self.alive or self._removed is None:
            return world.get(HandleCache).agent(self.entity)
        return world.get(HandleCache).long_removed(self.entity, self.name, self._removed.body)

    @property
    def _is_there(self) -> bool:
        self._world.refresh()
        return self._removed is None

    @property
    def _label(self) -> str:
        return self.name

    def _row_to_command(self) -> int:
        self._world.store.before_command()
        return self._row

    def _body(self) -> tuple[Bodies, int]:
        """For a query: the tables that hold it, and its row there."""
        self._world.refresh()
        if self._removed is not None:
            return self._removed.bodies, 0
        return bodies_of(self._world.agents), self._world.agents.row_of[self.entity]

    def _components(self) -> dict[type, Any]:
        self._world.refresh()
        return self._removed.components if self._removed else super()._components()

    @property
    def _own_entity(self) -> int:
        """Its entity; or 0 if it has been removed, and a restore has given that to someone else."""
        return self.entity if self.alive or self.entity not in self._world.agents.row_of else 0

    def _memory_of(self, sensed: np.void | None) -> Memory | None:
        rate = self._world.clock.rate
        return None if sensed is None else Memory(as_pair(sensed["at"]), int(sensed["tick"]) / rate)


def scan(world: World, rows: Array, rays: int, reach: float, fov: float, sight: bool) -> Array:
    """Check the arguments of `lidar`, and give a row of distances for each of these agents."""
    count = whole(rays, "rays", least=1, most=MAX_RAYS)
    reach = number(reach, "range", least=0, most=MAX_COORDINATE)
    fov = positive(fov, "fov", most=360)
    if len(rows) * count > MAX_READINGS:
        raise FootfallError(
            f"lidar gives up to {MAX_READINGS:,} readings at once, not {len(rows):,} agents × "
            f"{count:,} rays; ask for a slice of the group at a time"
        )
    return world.get(RayCaster).scan(
        rows, _kept_fan(count, reach, fov), sight=read_flag(sight, "sight")
    )
