"""Remembers the moves that failed, since one is often why an expectation did."""

from collections.abc import Collection

from footfall.components.travel import ORDERS, REASON_TEXTS, Reason, Status
from footfall.game.scripts.expectations import ExpectationChecker, Expectations
from footfall.game.world import World
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.schedule import Phase

_MOST_KEPT = 10_000
_MOST_TOLD = 2


def install(world: World) -> None:
    """The plugin behind `sim.expect`."""
    failed = FailedMoves(world)
    checker = world.provide(ExpectationChecker(world.clock, failed.describe))
    world.provide(Expectations(world))

    def check_expectations(dt: float) -> None:
        failed.note()
        checker.check(dt)

    world.add_system(
        check_expectations, Phase.OBSERVERS, when=lambda: checker.open, calls_user_code=True
    )
    world.hooks.on_reset += [checker.clear, failed.last.clear]


class FailedMoves:
    """Each agent's latest move that was blocked or unreachable."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.last: dict[int, tuple[Status, int, int]] = {}  # by entity: status, reason and tick

    def note(self) -> None:
        """Remember the moves that have failed in this tick."""
        world, ended = self._world, self._world.get(NavigationSystem).state.ended
        for status in (Status.UNREACHABLE, Status.BLOCKED) if len(ended.entities) else ():
            for entity in ended.entities[ended.statuses == status.value][:_MOST_KEPT].tolist():
                if (row := world.agents.row_of.get(entity)) is not None:
                    reason = world.agents.column((ORDERS, "reason")).item(row)
                    self.last[entity] = status, reason, world.clock.tick
        while len(self.last) > _MOST_KEPT:
            del self.last[next(iter(self.last))]

    def describe(self, entities: Collection[int]) -> list[str]:
        """Sentences on the failed moves of some agents; or with none given, of anyone."""
        failed = [entity for entity in entities or self.last if entity in self.last]
        lines = []
        for entity in failed[:_MOST_TOLD]:
            status, reason, tick = self.last[entity]
            name = self._world.names.by_entity.get(entity, f"agent {entity}")
            why = f": {REASON_TEXTS[Reason(reason)]}" if reason else ""
            moment = tick / self._world.clock.rate
            lines.append(f"a move of {name} was {status.name.lower()} at {moment:.2f} s{why}")
        if len(failed) > _MOST_TOLD:
            lines.append(f"moves of {len(failed) - _MOST_TOLD:,} others failed too")
        return lines
