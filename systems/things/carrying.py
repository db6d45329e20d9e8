"""Carrying: a carried thing is wherever its carrier is."""

import numpy as np

from footfall.components import Position
from footfall.components.body import bodies_of
from footfall.components.errors import require
from footfall.components.records import NOBODY, Array
from footfall.components.store import Store
from footfall.components.tables import ENTITIES
from footfall.components.things import CARGO, CARRIERS, ThingEntity, points_of, positions_of
from footfall.systems.plugin import PluginHost

_CARRIER = CARRIERS, "row"


class Carrying:
    """Keeps `CARGO` and `CARRIERS` in step. An agent carries one thing at most."""

    def __init__(self, world: PluginHost) -> None:
        self._agents, self._others = world.agents, world.store.others
        hooks, effects = world.hooks, self._others.effects
        hooks.on_agent_removed.append(lambda _, row: self.drop(row))
        hooks.on_removed[Position].insert(0, self._on_position_removed)
        hooks.before_load.append(_check_loaded)
        effects[Position.x.column] = effects[Position.y.column] = lambda rows, _: self.release(rows)

    def has_begun(self) -> bool:
        """Whether anything has ever been carried."""
        return self._agents.has_made(CARGO)

    def cargo_of(self, row: int) -> int:
        """The entity that the agent in a row carries, or 0."""
        return int(self._agents[CARGO].item(row)) if self.has_begun() else 0

    def carry(self, row: int, thing_row: int) -> None:
        """Have an agent take a thing, from whoever has it, and drop what it had."""
        self.release(thing_row)
        self.drop(row)
        self._agents[CARGO][row] = self._others[ENTITIES][thing_row]
        self._others.column(_CARRIER)[thing_row] = row
        points_of(self._others)[thing_row] = bodies_of(self._agents).at[row]

    def drop(self, row: int) -> None:
        """Leave an agent's cargo, if it has any, where it stands."""
        if entity := self.cargo_of(row):
            self.release(self._others.row_of[entity])

    def release(self, thing_rows: int | Array) -> None:
        """Leave things where their carriers stand, if they have any."""
        if self.has_begun():
            carriers, rows = self._others.column(_CARRIER), np.atleast_1d(thing_rows)
            points_of(self._others)[rows] = self.positions(rows)
            rows = rows[carriers[rows] != NOBODY]
            self._agents[CARGO][carriers[rows]], carriers[rows] = 0, NOBODY

    def positions(self, thing_rows: Array) -> Array:
        """Where things are, even if a carrier has been teleported since the last tick."""
        return positions_of(self._others.store, thing_rows)

    def _on_position_removed(self, entity: int, row: int) -> None:
        is_other = self.has_begun() and entity in self._others.row_of
        if is_other and self._others.column(_CARRIER).item(row) != NOBODY:
            self.release(row)


def _check_loaded(store: Store) -> None:
    agents, others = store.agents, store.others
    if agents.has_made(CARGO) or others.has_made(CARRIERS):
        rows = np.flatnonzero(others.column(_CARRIER) != NOBODY)
        cargo = agents[CARGO]
        require(others.has(ThingEntity)[rows] & others.has(Position)[rows], "a cargo is no thing")
        require(cargo[others.column(_CARRIER)[rows]] == others[ENTITIES][rows], "a cargo is wrong")
        require(np.count_nonzero(cargo) == len(rows), "a cargo has no carrier")
