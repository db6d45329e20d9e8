"""One handle for each agent, and what is left of an agent once it has been removed."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Generic, NamedTuple, Self, TypeVar
from weakref import WeakValueDictionary, ref

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.body import GENERATIONS, Bodies, bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.components.store import Resource
from footfall.components.tables import ENTITIES, Rows
from footfall.game.engine.core import Engine
from footfall.game.handles.entities import Handle, read_discards
from footfall.systems.navigation.orders import Claim


class RemovedAgent(NamedTuple):
    body: list[bytes]  # its row of each table of `Bodies`, which is seldom read
    components: dict[type, Any]
    move: Claim | None
    name: str | None
    tick: int
    life: int

    @property
    def bodies(self) -> Bodies:
        """Of one row."""
        return Bodies._make(map(np.frombuffer, self.body, _KINDS_OF_BODIES))


@dataclass
class Register(Resource):
    names: dict[int, str] = field(default_factory=dict)  # of living agents that were given one
    patrols: dict[int, dict[str, int]] = field(default_factory=dict)  # the next stop of each route

    def in_use(self, agents: Rows) -> object:
        return self.patrols


@atomic_members
class AgentHandle(Handle):
    """The part of `Agent` that knows where its state is."""

    def __init__(self, directory: "HandleCache[Self]", entity: int, name: str | None) -> None:
        super().__init__(directory.engine, entity)
        self._directory = directory
        self.name = name or f"agent {entity}"
        self._remains: RemovedAgent | None = None
        self._life = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The same agent in a copy of the simulation."""
        if copy.deepcopy(self._engine, memo) is self._engine:
            return self
        directory: HandleCache[Self] = memo[id(self._directory)]
        if self.alive:
            return directory.agent(self.entity)
        twin = directory.stranger(self.entity, self.name, 0j)
        twin._remains = _NOTHING_LEFT._replace(body=_packed(*self._body()))
        return twin

    @property
    def alive(self) -> bool:
        """False once it has been removed. It can still be read, but refuses commands."""
        self._engine.refresh()
        return self._remains is None

    @property
    def _identity(self) -> object:
        return self._engine, self.entity, self._life

    @property
    def _label(self) -> str:
        return self.name

    @property
    def _row(self) -> int:
        """Tables may move in working it out, so get it before them."""
        self._check_exists()
        return self._engine.agents.row_of[self.entity]

    def _row_to_command(self) -> int:
        self._engine.store.before_command()
        return self._row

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


class HandleCache(Generic[A]):
    """A handle is made when it is first asked for."""

    def __init__(self, engine: Engine, make: Callable[[Any, int, str | None], A]) -> None:
        self.engine, self._make = engine, make
        self.register = engine.store.register("agents", Register())
        self._living: dict[int, A] = {}
        self._departed: WeakValueDictionary[int, A] = WeakValueDictionary()  # by life
        self.just_left: dict[int, RemovedAgent] = {}  # until every observer has lost sight of them
        engine.esper_sync.on_leaving.append(self._keep_remains)
        engine.after_tick[self._forget_remains] = self.just_left

    def agent(self, entity: int) -> A:
        if entity not in self.engine.agents.row_of:
            return self._recall(entity)
        if entity not in self._living:
            agent = self._living[entity] = self._make(self, entity, self.register.names.get(entity))
            agent._life = self._life_of(entity)
        return self._living[entity]

    def in_rows(self, rows: Array) -> list[A]:
        return [self.agent(entity) for entity in self.engine.agents[ENTITIES][rows].tolist()]

    def stranger(self, entity: int, name: str, at: complex) -> A:
        """A handle on an agent that was removed before the simulation was copied or saved."""
        agent, bodies = self._make(self, entity, name), _blank_body()
        bodies.at[0] = at
        agent._remains = _NOTHING_LEFT._replace(body=_packed(bodies, 0))
        return agent

    def note_names(self) -> None:
        """A handle's name can be assigned."""
        for entity, agent in self._living.items():
            if agent.name != f"agent {entity}" and isinstance(agent.name, str):
                self.register.names[entity] = agent.name

    @contextmanager
    def rewinding(self, entities: list[int], just_left: dict[int, RemovedAgent]) -> Iterator[None]:
        """Round a restore that changes `entities`: each handle ends up alive if its agent is."""
        rows, handles = self.engine.agents.row_of, list(map(self._living.get, entities))
        for agent in filter(None, handles):
            self._keep_remains(agent.entity, rows[agent.entity])
        yield
        self.just_left.clear()  # in place, since the engine watches it
        self.just_left.update(just_left)
        for entity in filter(rows.__contains__, entities):
            if revived := self._departed.pop(self._life_of(entity), None):
                self._living[entity], revived._remains = revived, None

    def dismiss_all(self) -> None:
        """Before every agent goes at once: the handles that anyone holds become dead ones."""
        handles, rows = list(map(ref, self._living.values())), self.engine.agents.row_of
        self._living.clear()
        for handle in handles:
            if (agent := handle()) is not None:
                self._living[agent.entity] = agent
                self._keep_remains(agent.entity, rows[agent.entity])
        self.just_left.clear()

    def _life_of(self, entity: int) -> int:
        agents = self.engine.agents
        life: int = agents[GENERATIONS].item(agents.row_of[entity])
        return life

    def _recall(self, entity: int) -> A:
        """The handle on a removed agent, made afresh if nobody kept hold of one."""
        remains = self.just_left.get(entity, _NOTHING_LEFT)
        if (agent := self._departed.get(remains.life)) is None:
            agent = self._make(self, entity, remains.name)
            agent._remains, agent._life = remains, remains.life
        if remains.life:
            self._departed[remains.life] = agent
        return agent

    def _keep_remains(self, entity: int, row: int) -> None:
        engine, serial = self.engine, self.engine.move_table.serial_of(row)
        self.just_left.pop(entity, None)  # so that they stay in order of leaving
        remains = self.just_left[entity] = RemovedAgent(
            _packed(bodies_of(engine.agents), row),
            engine.esper_sync.components_of(entity),
            engine.move_table.outcomes.claim(serial) if serial else None,
            self.register.names.pop(entity, None),
            engine.clock.tick,
            engine.agents[GENERATIONS].item(row),
        )
        self.register.patrols.pop(entity, None)
        if agent := self._living.pop(entity, None):
            agent._remains, self._departed[remains.life] = remains, agent

    def _forget_remains(self) -> None:
        if left := self.just_left:
            oldest = self.engine.clock.tick - self.engine.perception.longest_period - 1
            for entity in list(takewhile(lambda entity: left[entity].tick < oldest, left)):
                del left[entity]


def _blank_body() -> Bodies:
    rows = Rows()
    rows.reserve(1)
    return bodies_of(rows)


def _packed(bodies: Bodies, row: int) -> list[bytes]:
    return [table[row : row + 1].tobytes() for table in bodies]


_KINDS_OF_BODIES = [table.dtype for table in _blank_body()]
_NOTHING_LEFT = RemovedAgent(_packed(_blank_body(), 0), {}, None, None, 0, 0)
