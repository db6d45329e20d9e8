"""The handles on sources, sinks and counters."""

import copy
from typing import Any, Generic, Self, TypeVar

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.world import World
from footfall.components.flows import CounterState, FlowState, SourceState
from footfall.systems.flows import flows_of
from footfall.systems.flows.sites import AREA, site_of
from footfall.game.handles.fixtures import Fixture

R = TypeVar("R", SourceState, CounterState)
_NO_LIFE = -1


@atomic_members
class FlowHandle(Fixture, Generic[R]):
    """Once it has been removed, it can still be read."""

    def __init__(self, world: World, entity: int, life: int, record: R) -> None:
        super().__init__(world, entity)
        self._life = life
        self._last: R = record

    @property
    def shape(self) -> BaseGeometry:
        """Its place, as a shapely geometry."""
        return site_of(self._record.site).shape

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        world = copy.deepcopy(self._world, memo)
        if world is self._world:
            return self
        if self._is_there:
            return self._on(world, self.entity)
        return self._removed(world, self.entity, self._last)

    @classmethod
    def _on(cls, world: World, entity: int) -> Self:
        flows = flows_of(world)
        record, life = cls._book(flows.books)[entity], flows.life_of(entity)
        handle: Self = flows.handles.setdefault((entity, life), cls(world, entity, life, record))
        return handle

    @classmethod
    def _all(cls, world: World) -> list[Self]:
        world.refresh()
        return [cls._on(world, entity) for entity in cls._book(flows_of(world).books)]

    @classmethod
    def _removed(cls, world: World, entity: int, record: R) -> Self:
        """One that was removed before the simulation was copied or saved."""
        return cls(world, entity, _NO_LIFE, record)

    @staticmethod
    def _book(books: FlowState) -> dict[int, R]:
        raise NotImplementedError

    @property
    def _record(self) -> R:
        if self._is_there:
            self._last = self._book(flows_of(self._world).books)[self.entity]
        return self._last

    @property
    def _is_there(self) -> bool:
        self._world.refresh()
        flows = flows_of(self._world)
        return self.entity in self._book(flows.books) and flows.life_of(self.entity) == self._life

    @property
    def _identity(self) -> object:
        return self._world, self.entity, self._life

    @property
    def _label(self) -> str:
        return f"this {type(self).__name__.lower()}"


@atomic_members
class Source(FlowHandle[SourceState]):
    """Lets agents in at a steady rate. Deleting its `entity` removes it."""

    @property
    def spawned(self) -> int:
        """How many it has let in."""
        return self._record.spawned

    @property
    def waiting(self) -> int:
        """How many are due, and held back for want of room."""
        return self._record.waiting

    def __repr__(self) -> str:
        return f"<Source: {self.spawned} spawned, {self.waiting} waiting>"

    @staticmethod
    def _book(books: FlowState) -> dict[int, SourceState]:
        return books.sources


@atomic_members
class Sink(FlowHandle[CounterState]):
    """Removes whoever enters it. Deleting its `entity` removes it."""

    @property
    def count(self) -> int:
        """How many it has taken."""
        return self._record.count

    @property
    def times(self) -> Array:
        """When it took each: the end of the tick, in seconds, in rising order."""
        return self._record.in_use()[2].copy()

    @property
    def entities(self) -> Array:
        """Whom it took, in the order of `times`."""
        return self._record.in_use()[1].copy()

    def __repr__(self) -> str:
        return f"<Sink: {self.count} taken>"

    @staticmethod
    def _book(books: FlowState) -> dict[int, CounterState]:
        return books.sinks


@atomic_members
class Counter(FlowHandle[CounterState]):
    """Counts who crosses a line, or who is in an area. Deleting its `entity` removes it."""

    @property
    def count(self) -> int:
        """How many have crossed a line, or how many centres are in an area now."""
        return len(self._rows_inside("count")) if self._is_area else self._record.count

    @property
    def times(self) -> Array:
        """When each first crossed a line, in seconds, in rising order."""
        return self._crossings("times").in_use()[2].copy()

    @property
    def entities(self) -> Array:
        """Who has crossed a line, in the order of `times`."""
        return self._crossings("entities").in_use()[1].copy()

    @property
    def density(self) -> float:
        """People to a square metre of an area's shape, now."""
        return len(self._rows_inside("density")) / self.shape.area

    @property
    def speed(self) -> float:
        """The mean speed of those in an area, in m/s; 0 if it is empty."""
        rows = self._rows_inside("speed")
        velocities = bodies_of(self._world.agents).velocity[rows]
        return float(np.hypot(velocities.real, velocities.imag).mean()) if len(rows) else 0.0

    def __repr__(self) -> str:
        return f"<Counter: {self.count} {'inside' if self._is_area else 'across'}>"

    @staticmethod
    def _book(books: FlowState) -> dict[int, CounterState]:
        return books.counters

    @property
    def _is_area(self) -> bool:
        return site_of(self._record.site).dimension == AREA

    def _crossings(self, asked: str) -> CounterState:
        if self._is_area:
            raise FootfallError(
                f"this counter is an area, which has a count, density and speed but no {asked}; "
                "for crossings, give add_counter a line"
            )
        return self._record

    def _rows_inside(self, asked: str) -> Array:
        if not self._is_area:
            raise FootfallError(
                f"this counter is a line, which has a count, times and entities but no {asked}; "
                "for that, give add_counter an area"
            )
        return site_of(self._record.site).rows_inside(bodies_of(self._world.agents))
