"""Runs a simulation's sources, sinks and counters, at their moments in the tick."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.body import GENERATIONS, bodies_of
from footfall.components.records import POINT
from footfall.game.world import World
from footfall.systems.movement.events import Segments, ends_of_strides
from footfall.game.world.stations import FlowEntity
from footfall.systems.flows.counters import count_crossings
from footfall.game.flows.kits import contents_of
from footfall.components.flows import FlowState
from footfall.systems.flows.sinks import end_moves_to, rows_arrived_beside, rows_entering
from footfall.systems.flows.sites import site_of
from footfall.systems.flows.sources import admit
from footfall.game.handles.spawning import remove_entities


class Flows:
    def __init__(self, world: World) -> None:
        self._world, self.books = world, world.store.register("flows", FlowState())
        self.handles: WeakValueDictionary[tuple[int, int], Any] = WeakValueDictionary()
        self._starts = np.zeros(0, POINT)  # held only within the movement phase
        world.esper_sync.on_dropped[FlowEntity].append(self._forget)

    @property
    def are_busy(self) -> bool:
        books = self.books
        return bool(
            books.sources or books.sinks or books.counters or books.is_telling or books.taken
        )

    @property
    def is_telling(self) -> bool:
        return self.books.is_telling

    def found(self, kit: tuple[Any, ...] = ()) -> int:
        """A new entity, for the caller to put in one of the books."""
        esper_sync, others = self._world.esper_sync, self._world.store.others
        entity = esper_sync.create_fixture(FlowEntity(kit))
        esper_sync.lives = others[GENERATIONS][others.row_of[entity]] = esper_sync.lives + 1
        return entity

    def life_of(self, entity: int) -> int:
        """Tells it from any other that a restore gives the same entity."""
        others = self._world.store.others
        life: int = others[GENERATIONS].item(others.row_of[entity])
        return life

    def kit_of(self, entity: int) -> tuple[Any, ...]:
        station: FlowEntity = self._world.esper_sync.components_of(entity)[FlowEntity]
        return station.kit

    def kits(self) -> object:
        return [contents_of(self.kit_of(entity)) for entity in self.books.sources]

    def before_moving(self) -> None:
        if self.books.sinks or self.books.counters:
            self._starts = bodies_of(self._world.agents).at.copy()

    def after_moving(self) -> None:
        if not (self.books.sinks or self.books.counters):
            return
        bodies, clock, starts = bodies_of(self._world.agents), self._world.clock, self._starts
        strides = Segments(bodies.entities, starts, ends_of_strides(starts, bodies, clock.rate))
        # A link leaves an agent far from its stride, and still it has to be looked at.
        offsets = ((bodies.at - each).view(np.float64) for each in (starts, strides.ends))
        longest = max(np.abs(each).max(initial=0.0) for each in offsets)
        for tally in self.books.counters.values():
            count_crossings(tally, bodies, strides, longest, clock)
        self._take(strides, longest, clock.tick + 1, may_arrive=True)

    def before_telling(self) -> None:
        self.books.is_telling = True
        for entity, inlet in self.books.sources.items():
            admit(self._world.owner._directory, inlet, self.kit_of(entity))
        if self.books.sinks:
            self._take_those_put_there(may_arrive=True)

    def after_telling(self) -> None:
        books, world = self.books, self._world
        # Callbacks, and the `finally` blocks of those who leave, may put yet others in a sink.
        while books.sinks or books.taken:
            world.refresh()
            self._take_those_put_there(may_arrive=False)  # it is too late for the event
            if not books.taken:
                break
            remove_entities(world, [each for each in books.taken if each in world.agents.row_of])
            books.taken = []
        books.is_telling = False

    def _take_those_put_there(self, *, may_arrive: bool) -> None:
        bodies = bodies_of(self._world.agents)
        standing = Segments(bodies.entities, bodies.at, bodies.at)
        self._take(standing, 0.0, self._world.clock.tick, may_arrive=may_arrive)

    def _take(self, strides: Segments, longest: float, tick: int, *, may_arrive: bool) -> None:
        """Where sinks overlap, the one that was added first takes the agent."""
        world, taken, bodies = self._world, self.books.taken, bodies_of(self._world.agents)
        for tally in self.books.sinks.values():
            site = site_of(tally.site)
            rows = rows_entering(site, bodies, strides, longest, taken)
            if may_arrive and len(beside := rows_arrived_beside(world, site, taken)):
                rows = np.union1d(rows, beside)
            if len(rows):
                tally.note(bodies.entities[rows], np.full(len(rows), tick / world.clock.rate))
                taken += sorted(bodies.entities[rows].tolist())
                if may_arrive:
                    end_moves_to(world, site, rows)

    def _forget(self, entity: int, row: int) -> None:
        books, life = self.books, self._world.store.others[GENERATIONS].item(row)
        for book in (books.sources, books.sinks, books.counters):
            record = book.pop(entity, None)
            if record is not None and (handle := self.handles.get((entity, life))):
                handle._last = record


def flows_of(world: World) -> Flows:
    flows: Flows = world.owner._flows
    return flows
