"""Remembers the moves that failed, since one is often why an expectation did."""

from collections.abc import Collection

from footfall.components.travel import ORDERS, REASON_TEXTS, Reason, Status
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache

_MOST_KEPT = 10_000
_MOST_TOLD = 2


class FailedMoves:
    def __init__(self, directory: HandleCache[Agent]) -> None:
        self._directory, self._world = directory, directory.world
        self._last: dict[int, tuple[Status, int, int]] = {}  # by entity: status, reason and tick

    def note(self) -> None:
        """After a tick."""
        world, ended = self._world, self._world.navigation.state.ended
        for status in (Status.UNREACHABLE, Status.BLOCKED) if len(ended.entities) else ():
            for entity in ended.entities[ended.statuses == status.value][:_MOST_KEPT].tolist():
                if (row := world.agents.row_of.get(entity)) is not None:
                    reason = world.agents.column((ORDERS, "reason")).item(row)
                    self._last[entity] = status, reason, world.clock.tick
        while len(self._last) > _MOST_KEPT:
            del self._last[next(iter(self._last))]

    def describe(self, entities: Collection[int]) -> list[str]:
        """Those of some agents; or with none given, of anyone."""
        failed = [entity for entity in entities or self._last if entity in self._last]
        lines = []
        for entity in failed[:_MOST_TOLD]:
            status, reason, tick = self._last[entity]
            name = self._directory.register.names.get(entity, f"agent {entity}")
            why = f": {REASON_TEXTS[Reason(reason)]}" if reason else ""
            moment = tick / self._world.clock.rate
            lines.append(f"a move of {name} was {status.name.lower()} at {moment:.2f} s{why}")
        if len(failed) > _MOST_TOLD:
            lines.append(f"moves of {len(failed) - _MOST_TOLD:,} others failed too")
        return lines
