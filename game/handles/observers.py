"""The part of an agent's handle that tells what it has seen and heard."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.components import Hearing, Vision
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError
from footfall.components.senses import EARS
from footfall.game.arguments import Point, as_pair
from footfall.game.handles.handle_cache import check_agent
from footfall.game.handles.walkers import Walker


@dataclass(frozen=True)
class Memory:
    """Where and when something was last seen or heard."""

    position: Point
    time: float


@atomic_members
class Observer(Walker):
    def can_see(self, other: Self) -> bool:
        """Whether it saw `other` at its last look; or sees it now, if it had no room for it."""
        check_agent(self._engine, other)
        perception = self._engine.perception
        return self.alive and other.alive and perception.can_see(self._row, other.entity)

    def last_seen(self, other: Self) -> Memory | None:
        """Where and when it last saw `other`, if it is keeping track of it and still remembers."""
        if (sighting := self._sighting(other)) is None:
            return None
        return self._recall(Vision, sighting["at"], sighting["tick"], sighting["visible"])

    @property
    def in_sight(self) -> list[Self]:
        """The agents that it is keeping track of and saw at its last look, in spawn order."""
        if not self.alive:
            return []
        known, living = self._engine.perception.known_to(self._row), self._engine.agents.row_of
        entities = sorted(known["entity"][known["visible"]].tolist())
        return [self._directory.agent(entity) for entity in entities if entity in living]

    @property
    def last_heard(self) -> Memory | None:
        """Where and when it last heard a noise, if it still remembers."""
        if not self.alive or not (ears := self._engine.agents[EARS][self._row])["has_heard"]:
            return None
        return self._recall(Hearing, ears["at"], ears["tick"], False)

    def _require(self, sense: type) -> None:
        if self.alive and not self._engine.agents.has(sense)[self._row]:
            name = sense.__name__
            raise FootfallError(f"{self.name} has no {name}; spawn it with {name}()")

    def _sighting(self, other: Self) -> np.void | None:
        check_agent(self._engine, other)
        # After a restore, a removed agent's entity may be someone else's.
        if not self.alive or (not other.alive and other.entity in self._engine.agents.row_of):
            return None
        return self._engine.perception.sighting(self._row, other.entity)

    def _recall(
        self, sense: type[Vision | Hearing], at: complex, tick: int, is_fresh: bool
    ) -> Memory | None:
        clock, lasts = self._engine.clock, self._engine.agents.column(sense.memory.column)
        age = clock.tick - 1 - tick
        if tick < 0 or not (is_fresh or age <= lasts.item(self._row) * clock.rate):
            return None
        return Memory(as_pair(at), int(tick) / clock.rate)
