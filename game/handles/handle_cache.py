"""One handle for each agent, and what is left of an agent once it has been removed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.body import GENERATIONS, Bodies, bodies_of
from footfall.components.records import Array
from footfall.components.store import Resource
from footfall.components.tables import ENTITIES, Rows
from footfall.game.handles.entities import generation_of
from footfall.game.world import World
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.orders import Claim
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.schedule import Phase


class RemovedAgent(NamedTuple):
    """What the handle on a removed agent can still tell."""

    body: list[bytes]  # its row of each table of `Bodies`, which is seldom read
    components: dict[type, Any]
    move: Claim | None
    name: str | None
    tick: int
    generation: int

    @property
    def bodies(self) -> Bodies:
        """Tables of one row."""
        return Bodies._make(map(np.frombuffer, self.body, _KINDS_OF_BODIES))


@dataclass
class RecentlyRemoved(Resource, is_hashed=False):
    """In order of leaving, until every observer has lost sight of them."""

    by_entity: dict[int, RemovedAgent] = field(default_factory=dict)


class HandleCache:
    """Makes a handle when it is first asked for, with `make(world, entity, generation)`."""

    def __init__(self, world: World, make: Callable[[World, int, int], Any]) -> None:
        self._world, self._make, self._recent = world, make, world.add_resource(RecentlyRemoved())
        self._living: dict[int, Any] = {}
        self._removed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by generation
        world.hooks.on_agent_removed.append(self._note_removal)
        world.hooks.around_restore.insert(0, self._around_restore)
        world.add_system(self._forget_old, Phase.OBSERVERS, when=lambda: self._recent.by_entity)

    def agent(self, entity: int) -> Any:
        """The handle on an agent, even one that has just been removed."""
        if entity not in self._world.agents.row_of:
            return self._removed_agent(entity)
        if entity not in self._living:
            generation = generation_of(self._world, entity)
            self._living[entity] = self._make(self._world, entity, generation)
        return self._living[entity]

    def in_rows(self, rows: Array) -> list[Any]:
        return [self.agent(entity) for entity in self._world.agents[ENTITIES][rows].tolist()]

    def long_removed(self, entity: int, name: str, body: list[bytes] | complex) -> Any:
        """A handle on an agent that was removed before the simulation was copied or saved."""
        if isinstance(body, complex):
            (bodies := _blank_body()).at[0] = body
            body = _packed(bodies, 0)
        agent = self._make(self._world, entity, 0)
        agent._removed = _NOTHING_LEFT._replace(body=body, name=name)
        return agent

    @contextmanager
    def _around_restore(self, changed: list[int]) -> Iterator[None]:
        """Leave each handle alive just if its agent is in the restored state."""
        rows = self._world.agents.row_of
        for entity in [each for each in changed if each in self._living]:
            self._note_removal(entity, rows[entity])
        yield
        for entity in filter(rows.__contains__, changed):
            if revived := self._removed.pop(generation_of(self._world, entity), None):
                self._living[entity], revived._removed = revived, None

    def _removed_agent(self, entity: int) -> Any:
        """The handle on a removed agent, made afresh if nobody kept hold of one."""
        removed = self._recent.by_entity.get(entity, _NOTHING_LEFT)
        if (agent := self._removed.get(removed.generation)) is None:
            agent = self._make(self._world, entity, removed.generation)
            agent._removed = removed
        if removed.generation:
            self._removed[removed.generation] = agent
        return agent

    def _note_removal(self, entity: int, row: int) -> None:
        world, moves = self._world, self._world.get(MoveTable)
        self._recent.by_entity.pop(entity, None)  # so that they stay in order of leaving
        removed = self._recent.by_entity[entity] = RemovedAgent(
            _packed(bodies_of(world.agents), row),
            world.components_of(entity),
            moves.outcomes.claim(serial) if (serial := moves.serial_of(row)) else None,
            world.names.by_entity.pop(entity, None),
            world.clock.tick,
            world.agents[GENERATIONS].item(row),
        )
        if agent := self._living.pop(entity, None):
            agent._removed, self._removed[removed.generation] = removed, agent

    def _forget_old(self, dt: float) -> None:
        recent, world = self._recent.by_entity, self._world
        oldest = world.clock.tick - world.get(PerceptionSystem).longest_period - 1
        for entity in list(takewhile(lambda entity: recent[entity].tick < oldest, recent)):
            del recent[entity]


def _blank_body() -> Bodies:
    rows = Rows()
    rows.reserve(1)
    return bodies_of(rows)


def _packed(bodies: Bodies, row: int) -> list[bytes]:
    """One row of each table, as bytes."""
    return [table[row : row + 1].tobytes() for table in bodies]


_KINDS_OF_BODIES = [table.dtype for table in _blank_body()]
_NOTHING_LEFT = RemovedAgent(_packed(_blank_body(), 0), {}, None, None, 0, 0)
