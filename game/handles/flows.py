"""The handles on sources, sinks and counters."""

from typing import Any, ClassVar, Generic, Self, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.flows import CounterState, FlowEntity, FlowState, SourceState
from footfall.components.records import Array
from footfall.game.handles.entities import Handle, generation_of, put_backs
from footfall.game.handles.targets import check_target, is_target
from footfall.game.world import World
from footfall.systems.arguments import PointLike, read_direction
from footfall.systems.flows.counters import steady_flow
from footfall.systems.flows.sites import AREA, site_of
from footfall.systems.places import options_of, spot_as_text, spots_of

R = TypeVar("R")
_ALONG_THE_LINE = 1e-9  # sine of the angle within which a direction leads across neither way


class FlowHandles(WeakValueDictionary[int, Any]):
    """The handles that anyone holds, by generation."""


def install(world: World) -> None:
    """The plugin that leaves the handle on a removed source, sink or counter its last figures."""
    handles = world.provide(FlowHandles())
    world.hooks.on_snapshot.append(lambda: put_backs(handles.values(), "_last"))
    keep_last_figures(world, FlowEntity)


def keep_last_figures(world: World, marker: type) -> None:
    """Have the handle on an entity with this component take its state as that is removed."""
    handles = world.get(FlowHandles)

    def keep(entity: int, row: int) -> None:
        if handle := handles.get(generation_of(world, entity)):
            handle._last = handle._records(world)[entity]

    world.hooks.on_removed[marker].insert(0, keep)


@atomic_members
class FlowHandle(Handle, Generic[R]):
    """A source, sink, counter or service. Once it has been removed, it can still be read."""

    _field: ClassVar[str]  # of `FlowState`

    def __init__(self, world: World, entity: int, generation: int, record: R) -> None:
        super().__init__(world, entity, generation)
        self._last: R = record

    @property
    def shape(self) -> BaseGeometry:
        """Its place, as a shapely geometry."""
        return site_of(self._record.site).shape  # type: ignore[attr-defined]

    def _twin_in(self, world: World) -> Self:
        if self._is_there:
            return self._on(world, self.entity)
        return type(self)(world, self.entity, 0, self._last)

    @classmethod
    def _on(cls, world: World, entity: int) -> Self:
        """The handle on an entity of this kind."""
        generation = generation_of(world, entity)
        handle = cls(world, entity, generation, cls._records(world)[entity])
        return world.get(FlowHandles).setdefault(generation, handle)  # type: ignore[no-any-return]

    @classmethod
    def _records(cls, world: World) -> dict[int, R]:
        return getattr(world.resource(FlowState), cls._field)  # type: ignore[no-any-return]

    @property
    def _is_there(self) -> bool:
        return super()._is_there and self.entity in self._records(self._world)

    @property
    def _record(self) -> R:
        """Its state now, or when it was removed."""
        if self._is_there:
            self._last = self._records(self._world)[self.entity]
        return self._last


@atomic_members
class Source(FlowHandle[SourceState]):
    """Lets agents in at a steady rate. Deleting its `entity` removes it."""

    _field = "sources"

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


@atomic_members
class Sink(FlowHandle[CounterState]):
    """Removes whoever enters it. Deleting its `entity` removes it."""

    _field = "sinks"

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

    def flow(self) -> float:
        """People a second, between the 10th and 90th percent of `times`; 0 for too few."""
        return steady_flow(self._record.in_use()[2])

    def __repr__(self) -> str:
        return f"<Sink: {self.count} taken>"


@atomic_members
class Counter(FlowHandle[CounterState]):
    """Counts who crosses a line, or who is in an area. Deleting its `entity` removes it."""

    _field = "counters"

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

    def flow(self, direction: PointLike | None = None) -> float:
        """Crossings of a line a second, between their 10th and 90th percent; 0 for too few.

        With a `direction`, which is a vector, only those towards that side of the line count.
        """
        _, _, times, normals = self._crossings("flow").in_use()
        if direction is not None:
            way = read_direction(direction, "direction")
            agreement = normals.real * way.real + normals.imag * way.imag
            times = times[agreement > _ALONG_THE_LINE * abs(way)]
        return steady_flow(times)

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


H = TypeVar("H", bound=FlowHandle[Any])


def every(kind: type[H], world: World) -> list[H]:
    """Every source, sink, counter or service, in the order of adding."""
    world.refresh()
    return [kind._on(world, entity) for entity in kind._records(world)]


def add_flow(kind: type[H], world: World, record: Any, template: tuple[Any, ...] = ()) -> H:
    """Add a source, sink or counter whose state has been checked."""
    world.command()
    entity = world.entities.create_fixture(FlowEntity(template))
    kind._records(world)[entity] = record
    return kind._on(world, entity)


def read_goals(world: World, place: Any) -> tuple[str | int, ...]:
    """A source's `to=`, as shapes in WKT and the entities of agents and things."""
    goals: list[str | int] = []
    for option in () if place is None else options_of(place):
        if is_target(option):
            check_target(world, option)
            goals.append(option.entity)
        else:
            goals += map(spot_as_text, spots_of(option, world.space))
    return tuple(goals)
