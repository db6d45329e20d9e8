"""One handle for each agent, and what is left of an agent once it has been removed."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, Generic, NamedTuple, Self, TypeVar
from weakref import WeakValueDictionary

from footfall.components.body import Bodies, bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows
from footfall.game.engine.core import Engine
from footfall.game.handles.entities import Handle, read_discards
from footfall.systems.navigation.outcomes import Claim


class Remains(NamedTuple):
    bodies: Bodies  # of one row
    components: dict[type, Any]
    move: Claim | None
    name: str | None
    tick: int


class AgentHandle(Handle):
    """The part of `Agent` that knows where its state is."""

    def __init__(self, directory: "Directory[Self]", entity: int, name: str | None) -> None:
        super().__init__(directory.engine, entity)
        self._directory = directory
        self.name = name or f"agent {entity}"
        self._remains: Remains | None = None

    @property
    def alive(self) -> bool:
        """False once it has been removed. It can still be read, but refuses commands."""
        self._engine.refresh()
        return self._remains is None

    @property
    def _label(self) -> str:
        return self.name

    @property
    def _row(self) -> int:
        """For a command. Tables may move in working it out, so get it before them."""
        self._check_exists()
        return self._engine.agents.row_of[self.entity]

    def _body(self) -> tuple[Bodies, int]:
        """For a query: the tables that hold it, and its row there."""
        self._engine.refresh()
        if self._remains is not None:
            return self._remains.bodies, 0
        agents = self._engine.agents
        return bodies_of(agents), agents.row_of[self.entity]

    def _components(self) -> dict[type, Any]:
        self._engine.refresh()
        return self._remains.components if self._remains else super()._components()

    _discardable = staticmethod(read_discards)

    def _check_exists(self) -> None:
        if not self.alive:
            raise FootfallError(f"{self.name} has been removed from the simulation")


def check_agent(engine: Engine, agent: object) -> None:
    if not isinstance(agent, AgentHandle):
        raise FootfallError(f"expected an agent, not {brief(agent)}")
    if agent._engine is not engine:
        raise FootfallError(f"{agent.name} belongs to another simulation")


def row_in(engine: Engine, agent: AgentHandle) -> int:
    """The row of an agent that a user has named, which has to be alive and of this simulation."""
    check_agent(engine, agent)
    return agent._row


A = TypeVar("A", bound=AgentHandle, covariant=True)


class Directory(Generic[A]):
    """A handle is made when it is first asked for."""

    def __init__(self, engine: Engine, make: Callable[[Any, int, str | None], A]) -> None:
        self.engine, self._make = engine, make
        self.names: dict[int, str] = {}  # of living agents that were given one
        self._living: dict[int, A] = {}
        self._departed: WeakValueDictionary[int, A] = WeakValueDictionary()
        self._just_left: dict[int, Remains] = {}  # until every observer has lost sight of them
        engine.roster.on_leaving.append(self._keep_remains)
        engine.after_tick.append(self._forget_remains)

    def agent(self, entity: int) -> A:
        if entity not in self.engine.agents.row_of:
            return self._departed.get(entity) or self._recall(entity)
        if entity not in self._living:
            self._living[entity] = self._make(self, entity, self.names.get(entity))
        return self._living[entity]

    def in_rows(self, rows: Array) -> list[A]:
        return [self.agent(entity) for entity in self.engine.agents[ENTITIES][rows].tolist()]

    def _recall(self, entity: int) -> A:
        """A handle on a removed agent that nobody kept hold of."""
        remains = self._just_left.get(entity, _NOTHING_LEFT)
        agent = self._departed[entity] = self._make(self, entity, remains.name)
        agent._remains = remains
        return agent

    def _keep_remains(self, entity: int, row: int) -> None:
        engine, serial = self.engine, self.engine.itinerary.serial_of(row)
        self._just_left.pop(entity, None)  # so that they stay in order of leaving
        remains = self._just_left[entity] = Remains(
            Bodies(*[table[row : row + 1].copy() for table in bodies_of(engine.agents)]),
            engine.roster.components_of(entity),
            engine.itinerary.outcomes.claim(serial) if serial else None,
            self.names.pop(entity, None),
            engine.clock.tick,
        )
        if agent := self._living.pop(entity, None):
            agent._remains, self._departed[entity] = remains, agent

    def _forget_remains(self) -> None:
        if left := self._just_left:
            oldest = self.engine.clock.tick - self.engine.perception.longest_period - 1
            for entity in list(takewhile(lambda entity: left[entity].tick < oldest, left)):
                del left[entity]


def _blank_body() -> Bodies:
    rows = Rows()
    rows.reserve(1)
    return bodies_of(rows)


_NOTHING_LEFT = Remains(_blank_body(), {}, None, None, 0)
