"""Gives each simulation an esper world of its own, and notes what is done to it.

esper keeps its worlds in module globals and has no hooks. So a world here is made of containers
that watch what esper does to them. This is the only module that uses esper's private names;
`tests/game/test_worlds.py` pins what is assumed of them.
"""

import itertools
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import esper

from footfall.components.atomic import SIMULATIONS
from footfall.components.errors import FootfallError
from footfall.components.records import Bounds
from footfall.components.store import Resource
from footfall.game.user_systems import UserSystems

# Crates and doors are numbered apart, so that agents count from 1 on any level.
FIRST_FIXTURE = 1_000_000_001

_numbers = itertools.count(1)


@dataclass
class Numbering(Resource, key="numbering"):
    """The next entities to give out. Sightings hold them in 32 bits."""

    next_entity: Annotated[int, Bounds(1, FIRST_FIXTURE)] = 1
    next_fixture: Annotated[int, Bounds(FIRST_FIXTURE, 2**31 - 1)] = FIRST_FIXTURE


class EsperWorld:
    """A re-entrant context in which plain esper calls act on this world.

    In between, its contents are held here rather than by esper. So they are freed with the
    simulation, even when a user's processor or component refers back to it.
    """

    def __init__(self, numbering: Numbering, systems: UserSystems) -> None:
        self.changed: set[int] = set()  # entities whose components have come or gone
        self._systems, self._processors = systems, _Processors(systems)
        self._by_class: dict[type, esper.Processor] = {}
        self._entities = _Entities(self.changed)
        self.exists: Callable[[int], bool] = self._entities.__contains__
        counter = iter(partial(_next_entity, numbering, self.changed), None)
        self._index = _Index(self.changed, counter)
        self._numbering = numbering
        self.doomed: set[int] = set()  # to be deleted at the next tick
        self._name = f"footfall-{next(_numbers)}"
        self._outer: list[str] = []
        self.handlers = _Registry()  # of esper's own events
        self._contents: Any = (
            counter,
            self._index,
            self._entities,
            self.doomed,
            {},  # cached queries for one class ...
            {},  # ... and for several
            self._processors,
            self._by_class,
            False,  # whether the cached queries are stale
            {},  # timings
            self.handlers,
        )

    def __enter__(self) -> None:
        SIMULATIONS.__enter__()
        if self._contents is not None:
            esper._context_map[self._name], self._contents = self._contents, None
        self._outer.append(esper.current_world)
        esper.switch_world(self._name)

    def __exit__(self, *error: object) -> None:
        esper.switch_world(self._outer.pop())
        if not self._outer:
            self._contents = esper._context_map.pop(self._name)
        SIMULATIONS.give_back()

    def components_of(self, entity: int) -> dict[type, Any]:
        """An entity's components, by the class that esper files each under. Do not change it."""
        return self._entities[entity] if self.exists(entity) else {}

    def holders(self) -> Mapping[type, Set[int]]:
        """The entities that have each class of component."""
        return self._index

    def list_processors(self) -> None:
        """Show esper those among the users' systems that are processors, for `get_processor`."""
        given = [each.given for each in self._systems.all()]
        self._processors[:] = [each for each in given if isinstance(each, esper.Processor)]
        self._by_class.clear()
        self._by_class.update((type(each), each) for each in self._processors)

    def fill_in(self, entity: int, components: dict[type, Any]) -> None:
        """Give one from `create_deferred` its components, unless it has been deleted."""
        if self._entities.deferred.pop(entity, None) is not None:
            self._entities[entity] = components

    # The rest need the world to be current.

    def create_fixture(self, component: object) -> int:
        """Make an entity that is numbered apart from the agents."""
        entity = self._numbering.next_fixture
        self._numbering.next_fixture += 1
        self._entities[entity] = {}
        esper.add_component(entity, component)
        return entity

    def create_deferred(
        self, count: int, classes: dict[type, Any], make: Callable[[int], object]
    ) -> range:
        """Make entities that are filed under some classes, without noting it.

        When one's components are first wanted, `make(entity)` has to call `fill_in`.
        """
        first = self._numbering.next_entity
        entities, self._numbering.next_entity = range(first, first + count), first + count
        self._entities.deferred.update(dict.fromkeys(entities, classes))
        self._entities.make = make
        for key in classes:
            self._index[key].update(entities)
        esper.clear_cache()
        return entities

    def check_can_number(self, count: int) -> None:
        """Raise unless so many more entities can have numbers, since none is used twice."""
        if self._numbering.next_entity + count > FIRST_FIXTURE:
            raise FootfallError(f"a run can make {FIRST_FIXTURE - 1:,} agents and things in all")

    def delete_all(self, entities: Iterable[int]) -> None:
        """Delete those that exist, at once. Shots go by the hundred, so it works by class."""
        self.doomed.difference_update(leaving := set(entities))
        for held in (self._entities, self._entities.deferred):
            for keys, some in by_classes(held, leaving & held.keys()).items():
                for key in keys:
                    self._index[key].difference_update(some)
                    if not self._index[key]:
                        del self._index[key]
                for entity in some:
                    held.pop(entity)
                self.changed.update(some)
        esper.clear_cache()

    def replace(self, entities: Sequence[int], held: Mapping[int, dict[type, Any]]) -> None:
        """Give entities the components in `held`, or delete them, without noting it."""
        self.delete_all(entities)
        for entity in filter(held.__contains__, entities):
            self._entities[entity] = {}
            for key, component in held[entity].items():
                esper.add_component(entity, component, key)
        self.changed.clear()

    def forget(self, entity: int) -> None:
        """Take a deleted entity out of the index, where a failed `add_component` leaves it."""
        for members in self._index.values():
            set.discard(members, entity)

    def finish_deletes(self, dt: float) -> None:
        """Carry out deferred deletes. That of a deleted entity would break every later tick."""
        esper._dead_entities -= {it for it in esper._dead_entities if it not in self._entities}
        esper.clear_dead_entities()


def by_classes(
    held: Mapping[int, dict[type, Any]], entities: Iterable[int]
) -> dict[tuple[type, ...], list[int]]:
    """Entities in batches, by the classes that their components are filed under."""
    batches = defaultdict(list)
    for entity in entities:
        batches[tuple(held[entity])].append(entity)
    return batches


class _Processors(list[esper.Processor]):
    """Passes on what `esper.add_processor` and `esper.remove_processor` do to the schedule."""

    def __init__(self, systems: UserSystems) -> None:
        self._systems = systems

    def append(self, processor: esper.Processor) -> None:
        self._systems.add_processor(processor)
        super().append(processor)

    def remove(self, processor: esper.Processor) -> None:
        self._systems.remove(processor)
        self[:] = [each for each in self if each is not processor]


def _next_entity(numbering: Numbering, changed: set[int]) -> int:
    """Number a new entity from the store, and note it."""
    changed.add(entity := numbering.next_entity)
    numbering.next_entity += 1
    return entity


class _Entities(dict[int, dict[type, Any]]):
    """Each entity's components. Those of a deferred entity are made when they are looked up.

    It notes deletions, since that of an entity with no components bypasses the index.
    """

    make: Callable[[int], object]

    def __init__(self, changed: set[int]) -> None:
        self._changed = changed
        self.deferred: dict[int, dict[type, Any]] = {}  # with the classes that each will have

    def __missing__(self, entity: int) -> dict[type, Any]:
        if entity not in self.deferred:
            raise KeyError(entity)
        self.make(int(entity))
        return self[entity]

    def __contains__(self, entity: object) -> bool:
        return entity in self.deferred or dict.__contains__(self, entity)

    def __iter__(self) -> Iterator[int]:
        """In rising order. A dict's own depends on its history."""
        return iter(sorted([*self.keys(), *self.deferred]))

    def get(self, entity: int, default: Any = None) -> Any:
        return self[entity] if entity in self.deferred else dict.get(self, entity, default)

    def clear(self) -> None:
        self.deferred.clear()
        super().clear()

    def __delitem__(self, entity: int) -> None:
        super().__delitem__(entity)
        self._changed.add(entity)


class _Members(set[int]):
    """The entities that have one class of component."""

    __slots__ = ("changed",)
    changed: set[int]

    def add(self, entity: int) -> None:
        self.changed.add(entity)
        set.add(self, entity)

    def __iter__(self) -> Iterator[int]:
        """In rising order. A set's own depends on its history, which a restore changes."""
        return iter(sorted(set.__iter__(self)))

    def discard(self, entity: Any) -> None:
        self.changed.add(entity)
        set.discard(self, entity)


class _Index(dict[type, _Members]):
    """Entities by component class. Every change to an entity's components goes through here."""

    def __init__(self, changed: set[int], counter: Any) -> None:
        self.changed, self.counter = changed, counter

    def __setitem__(self, kind: type, empty: set[int]) -> None:
        super().__setitem__(kind, members := _Members())
        members.changed = self.changed

    def clear(self) -> None:
        """Keep the numbering through `clear_database`, or old handles would name new entities."""
        self.changed.update(esper._entities)
        esper._entity_count = self.counter
        super().clear()


class _Handlers:
    """The handlers of one esper event: weakly held, and called in the order that they were set.

    esper's own references, when they die, clean up whichever world happens to be current.
    """

    def __init__(self) -> None:
        self._references: list[weakref.ref[Any]] = []

    def add(self, reference: weakref.ref[Any]) -> None:
        if reference not in self:
            self._references = [*self, type(reference)(reference())]

    def remove(self, reference: weakref.ref[Any]) -> None:
        self._references = [each for each in self if each() != reference()]
        if reference() is None:  # a handler of the user's own world, that died during our tick
            for *_, registry in esper._context_map.values():
                for handlers in () if isinstance(registry, _Registry) else registry.values():
                    handlers.discard(reference)

    def __contains__(self, reference: weakref.ref[Any]) -> bool:
        return any(each() == reference() for each in self)

    def __iter__(self) -> Iterator[weakref.ref[Any]]:
        return (each for each in self._references if each() is not None)

    def __bool__(self) -> bool:
        return any(True for _ in self)


class _Registry(dict[str, _Handlers]):
    def __setitem__(self, name: str, empty: object) -> None:
        super().__setitem__(name, _Handlers())

    def __missing__(self, name: str) -> _Handlers:
        return self.setdefault(name, _Handlers())
