"""The handle on one agent."""

import cmath
import math
from typing import TypeVar
from weakref import WeakValueDictionary

import esper
import numpy as np

from footfall.components import Body
from footfall.components.errors import FootfallError, number
from footfall.components.records import Array, as_pairs
from footfall.components.store import BODY
from footfall.components.travel import Reason
from footfall.game.arguments import Point, PointLike, as_pair, read_point
from footfall.game.engine.core import Engine
from footfall.game.engine.events import EventBus
from footfall.game.engine.placement import check_on_floor
from footfall.game.handles.actors import Actor, check_agent
from footfall.game.handles.moves import Move, start_moves
from footfall.game.places import Place

C = TypeVar("C")


class Agent(Actor):
    """An entity with a body. Once removed it keeps its last position, and refuses commands."""

    def __init__(self, directory: "Directory", entity: int, name: str | None = None) -> None:
        self._engine, self._events, self.entity = directory.engine, directory.events, entity
        self._patrols = {}
        self.name = name or f"agent {entity}"
        self._remains: np.void | None = None

    @property
    def alive(self) -> bool:
        self._engine.refresh()
        return self._remains is None

    @property
    def position(self) -> Point:
        """Assign to teleport."""
        return as_pair(self._read("at"))

    @position.setter
    def position(self, value: PointLike) -> None:
        row, point = self._row_in(self._engine), read_point(value, "position")
        check_on_floor(self._engine.space, np.array([point]), f"put {self.name}")
        self._engine.store.bodies["at"][row] = point
        self._engine.store.displace(row)

    @property
    def velocity(self) -> Point:
        return as_pair(self._read("velocity"))

    @property
    def facing(self) -> float:
        """Degrees counter-clockwise from +x. It follows the way the agent walks."""
        return math.degrees(cmath.phase(self._read("facing")))

    @facing.setter
    def facing(self, degrees: float) -> None:
        direction = cmath.rect(1, math.radians(number(degrees, "facing")))
        self._engine.store.bodies["facing"][self._row_in(self._engine)] = direction

    @property
    def radius(self) -> float:
        return self._read("radius").real

    @radius.setter
    def radius(self, value: float) -> None:
        self._engine.graphs.class_for(Body.radius.check(value, "radius"))
        self.component(Body).radius = value

    @property
    def speed(self) -> float:
        """Its walking speed. 0 makes it immovable."""
        return self._read("speed").real

    @speed.setter
    def speed(self, value: float) -> None:
        self.component(Body).speed = value

    @property
    def distance_walked(self) -> float:
        return self._read("walked").real

    @property
    def move(self) -> Move | None:
        """Its latest move, if it has had one."""
        row = self._row_in(self._engine)
        serial = self._engine.store.travel["serial"].item(row)
        return Move(self._engine, row, serial) if serial else None

    @property
    def route(self) -> Array:
        """The (n, 2) waypoints still ahead of it."""
        return as_pairs(self._engine.itinerary.route_of(self._row_in(self._engine))["at"])

    def component(self, kind: type[C]) -> C:
        """Its component of exactly this class."""
        self._row_in(self._engine)
        with self._engine.world:
            found = esper.try_component(self.entity, kind)
        if found is None:
            raise FootfallError(f"{self.name} has no {kind.__name__} component")
        return found

    def go_to(self, place: Place, within: float | None = None, partial: bool = False) -> Move:
        """Set off now, cancelling the last move.

        It arrives at the place, or `within` metres of it. With `partial`, an unreachable place
        gives way to the nearest reachable point.
        """
        rows = np.array([self._row_in(self._engine)])
        return start_moves(self._engine, rows, place, within, partial)[0]

    def stop(self) -> None:
        """Cancel its move, if it has one."""
        if self._remains is None:
            self._engine.itinerary.cancel(np.array([self._row_in(self._engine)]), Reason.STOPPED)

    def push(self, velocity: PointLike) -> None:
        """An outside shove, in m/s. It dies away within a second or two, and walls stop it."""
        shove = read_point(velocity, "a push")
        self._engine.store.bodies["push"][self._row_in(self._engine)] += shove

    def __repr__(self) -> str:
        where = (
            "removed" if self._remains is not None else "at ({:.2f}, {:.2f})".format(*self.position)
        )
        return f"<Agent {self.name!r} {where}>"

    def _read(self, field: str) -> complex:
        if self._remains is not None:
            return complex(self._remains[field])
        value: complex = self._engine.store.bodies[field].item(
            self._engine.roster.rows[self.entity]
        )
        return value

    def _row_in(self, engine: Engine) -> int:
        check_agent(engine, self)
        if self._remains is not None:
            raise FootfallError(f"{self.name} has been removed from the simulation")
        return engine.roster.rows[self.entity]


class Directory:
    """One handle for each agent, made when it is first asked for."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.events = engine, EventBus(engine, self)
        self._agents: dict[int, Agent] = {}
        self.names: dict[int, str] = {}  # of living agents that were given one
        self._departed: WeakValueDictionary[int, Agent] = WeakValueDictionary()
        engine.roster.on_leaving.append(self._keep_remains)

    def agent(self, entity: int, name: str | None = None) -> Agent:
        if entity not in self.engine.roster.rows:
            return self._departed.get(entity) or self._stranger(entity)
        if entity not in self._agents:
            self._agents[entity] = Agent(self, entity, name)
            if name:
                self.names[entity] = name
        return self._agents[entity]

    def _stranger(self, entity: int) -> Agent:
        """A handle on a removed agent that nobody kept hold of."""
        agent = Agent(self, entity)
        agent._remains = np.zeros(1, BODY)[0]
        return agent

    def in_rows(self, rows: Array) -> list[Agent]:
        return [self.agent(entity) for entity in self.engine.store.bodies["entity"][rows].tolist()]

    def _keep_remains(self, entity: int, row: int) -> None:
        self.names.pop(entity, None)
        if agent := self._agents.pop(entity, None):
            agent._remains = self.engine.store.bodies[row].copy()
            self._departed[entity] = agent
