"""Handles on entities: what every one can do, and the cache that gives each agent just one."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from itertools import filterfalse, repeat, takewhile
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from footfall.components import Body, Columns, Crate, Position, Team
from footfall.components.atomic import atomic_members
from footfall.components.attributes import (
    attributes_of,
    is_plain_class,
    replace_attributes,
)
from footfall.components.body import GENERATIONS, Bodies, bodies_of
from footfall.components.columns import copies_of_fields, role_of
from footfall.components.errors import FootfallError, brief, require
from footfall.components.fields import FieldEntity
from footfall.components.flows import FlowEntity
from footfall.components.interrupts import call_user_code
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import Array
from footfall.components.services import ServiceEntity
from footfall.components.store import Resource
from footfall.components.tables import ENTITIES, Rows
from footfall.game.closures import SIMPLE_TYPES
from footfall.game.esper_sync import check_change, check_components
from footfall.game.world import World
from footfall.systems.arguments import Point
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.orders import Claim
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.schedule import Phase

C = TypeVar("C")
_identity_of = attrgetter("_world", "entity", "_generation")


@atomic_members
class Handle:
    """Stands for one entity of one world. A restore may give its number to another."""

    _is_handle: ClassVar[bool] = True
    _is_agent: ClassVar[bool] = False
    _essentials: ClassVar[tuple[type, ...]] = ()  # components that it cannot do without

    def __init__(self, world: World, entity: int, generation: int = 0) -> None:
        self._world, self.entity, self._generation = world, entity, generation

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _identity_of(other) == _identity_of(self)

    def __hash__(self) -> int:
        return self.entity

    def component(self, kind: type[C]) -> C:
        """Its component of this class. Raises if it has none."""
        held, _ = self._components(), read_kinds([kind])
        key = kind if kind in held else next((key for key in held if role_of(key) is kind), None)
        if key is None:
            raise FootfallError(f"{self._label} has no {kind.__name__} component")
        return held[key]  # type: ignore[no-any-return]

    def add(self, *components: Any) -> None:
        """Give it components. Each replaces any of the same class."""
        self._command()
        hooks, held = self._world.hooks, self._components()
        check_components(hooks, components)
        check_change(hooks, held, held | {type(each): each for each in components})
        self._world.entities.add([self.entity], [components])

    def discard(self, *kinds: type) -> None:
        """Take away its components of these classes, if it has them."""
        self._command()
        unwanted = read_discards(kinds, self._essentials or tuple(ENGINE_MADE))
        self._world.entities.discard([self.entity], unwanted)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        world = copy.deepcopy(self._world, memo)
        return self if world is self._world else self._twin_in(world)

    def _twin_in(self, world: World) -> Any:
        """The handle on the same thing in a copy of the simulation."""
        raise NotImplementedError

    @property
    def _label(self) -> str:
        """What messages call it."""
        return f"this {type(self).__name__.lower()}"

    @property
    def _is_there(self) -> bool:
        """Whether its entity is still in the world."""
        self._world.refresh()
        return generation_of(self._world, self.entity) == self._generation

    @property
    def _row(self) -> int:
        """Its row. Tables may move in working that out, so get it before them."""
        self._check_exists()
        return self._world.store.rows_of(self.entity).row_of[self.entity]

    def _components(self) -> dict[type, Any]:
        self._check_exists()
        return self._world.components_of(self.entity)

    def _command(self) -> None:
        """Begin a command, which it has to be there for."""
        self._world.command()
        self._check_exists()

    def _check_exists(self) -> None:
        if not self._is_there:
            raise FootfallError(f"{self._label} has been removed from the simulation")


def generation_of(world: World, entity: int) -> int:
    """What tells an entity from any other that a restore gives its number; -1 if it is gone."""
    rows = world.store.rows_of(entity)
    return -1 if (row := rows.row_of.get(entity)) is None else int(rows[GENERATIONS].item(row))


def belongs_to(world: World, thing: object) -> bool:
    """Whether it is a handle or a group of this world, removed or not."""
    return getattr(thing, "_world", None) is world


def is_there(handle: Handle) -> bool:
    return handle._is_there


def put_backs(handles: Iterable[Handle], name: str) -> list[Callable[[], None]]:
    """Calls that give each removed handle an attribute back as it is now, for `on_snapshot`.

    A snapshot shares its handles with other branches, which may remove the same entities elsewhere.
    """
    removed = filterfalse(is_there, list(handles))
    return [partial(setattr, each, name, getattr(each, name)) for each in removed]


def is_agent(thing: object) -> bool:
    return isinstance(thing, Handle) and thing._is_agent


def check_agent(world: World, agent: Any) -> None:
    """Raise unless it is an agent of this world, living or not."""
    if not is_agent(agent):
        raise FootfallError(f"expected an agent, not {brief(agent)}")
    if agent._world is not world:
        raise FootfallError(f"{agent.name} belongs to another simulation")


def row_in(world: World, agent: Any) -> int:
    """The row of an agent that a user has named, which has to be alive and of this world."""
    check_agent(world, agent)
    return int(agent._row)


def read_kinds(kinds: Any) -> tuple[type, ...]:
    """Check one component class, or several, and give them as a tuple."""
    listed = tuple(kinds) if isinstance(kinds, list | tuple | set | frozenset) else (kinds,)
    for kind in listed:
        if not isinstance(kind, type):
            raise FootfallError(f"expected a component class, not {brief(kind)}")
    return listed


def read_discards(kinds: Any, needed: Sequence[type]) -> tuple[type, ...]:
    """Check classes of component that are to be taken away. None may be among the `needed`."""
    for kind in read_kinds(kinds):
        if role_of(kind) in needed:
            wholes = Position, Body, Crate, FieldEntity, FlowEntity, ServiceEntity
            way_out = "; sim.remove takes out the whole" * (role_of(kind) in wholes)
            raise FootfallError(f"it cannot do without its {kind.__name__}{way_out}")
    return read_kinds(kinds)


def copies_of(world: World, components: Sequence[Any], count: int) -> list[Sequence[Any]]:
    """A set of components for each of `count` entities. An array field gives each its own value.

    Handles in them go on naming what they did, and what two components share, each set shares.
    """
    own = [copies_of_fields(it, count) for it in components]
    sets: list[Sequence[Any]] = list(zip(*own, strict=True)) if own else [()] * count
    if not any(map(_needs_deep_copy, components)):
        return sets
    memo = world.memo_for(world)
    return [list(map(_finish_copy, components, each, repeat(memo.copy()))) for each in sets]


def _needs_deep_copy(component: object) -> bool:
    if isinstance(component, Columns):
        return bool(attributes_of(component))
    return not (type(component) is Team and type(component.name) is str)  # which is frozen


def is_flat(component: object) -> bool:
    """Whether a shallow copy of a component is as good as a deep one."""
    if isinstance(component, Columns):
        return not attributes_of(component)
    values = attributes_of(component).values()
    return is_plain_class(type(component)) and all(map(_is_never_copied, values))


def _is_never_copied(value: object) -> bool:
    if type(value) in (tuple, Point):
        return all(map(_is_never_copied, value))  # type: ignore[call-overload]
    return type(value) in SIMPLE_TYPES or isinstance(value, Enum | Handle | np.number)


def _finish_copy(component: Any, begun: Any, memo: dict[int, Any]) -> Any:
    """A deep copy. For an array component that is `begun`, which has its fields already."""
    try:
        if isinstance(component, Columns):
            replace_attributes(begun, call_user_code(copy.deepcopy, attributes_of(component), memo))
        elif _needs_deep_copy(component):
            return call_user_code(copy.deepcopy, component, memo)
    except (TypeError, copy.Error) as error:
        problem = f"{brief(component)} cannot be copied for each agent: {error}"
        raise FootfallError(problem) from None
    return begun


class RemovedAgent(NamedTuple):
    """What the handle on a removed agent can still tell."""

    body: list[bytes]  # its row of each table of `Bodies`, which is seldom read
    components: dict[type, Any]
    move: Claim | None
    name: str | None
    generation: int

    @property
    def bodies(self) -> Bodies:
        """Tables of one row."""
        return Bodies._make(map(np.frombuffer, self.body, _KINDS_OF_BODIES))


class Departure(NamedTuple):
    """What a file keeps of a removed agent."""

    tick: int
    name: str | None
    at: complex


@dataclass
class Departures(Resource, key="departures", is_hashed=False):
    """In order of leaving, until every observer has lost sight of them and their shots end."""

    by_entity: dict[int, Departure] = field(default_factory=dict)


@dataclass
class RecentlyRemoved(Resource, is_hashed=False):
    """All else about those in `Departures`. Files keep only the components of shooters."""

    by_entity: dict[int, RemovedAgent] = field(default_factory=dict)


class HandleCache:
    """Makes a handle when it is first asked for, with `make(world, entity, generation)`."""

    def __init__(self, world: World, make: Callable[[World, int, int], Any]) -> None:
        self._world, self._make, self._recent = world, make, world.add_resource(RecentlyRemoved())
        self._departures = world.add_resource(Departures())
        self._living: dict[int, Any] = {}
        self._removed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by generation
        self.still_named: list[Callable[[], Array]] = []  # each gives those that events name
        world.hooks.on_agent_removed.append(self._note_removal)
        world.hooks.around_restore.insert(0, self._around_restore)
        world.hooks.on_snapshot.append(lambda: put_backs(self._removed.values(), "_removed"))
        world.hooks.list_removed.append(self._components_of_removed)
        world.hooks.removed_to_save.append(self._components_of_named)
        world.hooks.on_removed_read.append(self._note_read)
        world.add_system(self._forget_old, Phase.OBSERVERS, when=lambda: self._departures.by_entity)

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

    def long_removed(self, entity: int, name: str | None, body: list[bytes] | complex) -> Any:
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
            revived = self._removed.pop(generation_of(self._world, entity), None)
            if revived and revived.entity == entity:  # a file may be of another run
                self._living[entity], revived._removed = revived, None

    def _components_of_removed(self) -> dict[int, dict[type, Any]]:
        return {each.entity: each._removed.components for each in list(self._removed.values())}

    def _components_of_named(self) -> dict[int, list[Any]]:
        """Those of the removed agents that an event may yet name."""
        recent, named = self._recent.by_entity, self._named()
        entities = np.intersect1d(list(recent), named).astype(np.int64).tolist()
        return {entity: list(recent[entity].components.values()) for entity in entities}

    def _note_read(self, entity: int, components: list[Any]) -> None:
        require(entity in self._departures.by_entity, "a removed agent is missing")
        held = {type(each): each for each in components}
        self._recent.by_entity[entity] = self.agent(entity)._removed._replace(components=held)

    def _named(self) -> Array:
        return np.concatenate([each() for each in self.still_named])

    def _removed_agent(self, entity: int) -> Any:
        """The handle on a removed agent, made afresh if nobody kept hold of one."""
        removed = self._recent.by_entity.get(entity, _NOTHING_LEFT)
        if removed is _NOTHING_LEFT and (departure := self._departures.by_entity.get(entity)):
            return self.long_removed(entity, departure.name, departure.at)
        if (agent := self._removed.get(removed.generation)) is None:
            agent = self._make(self._world, entity, removed.generation)
            agent._removed = removed
        if removed.generation:
            self._removed[removed.generation] = agent
        return agent

    def _note_removal(self, entity: int, row: int) -> None:
        world, moves = self._world, self._world.get(MoveTable)
        bodies, name = bodies_of(world.agents), world.names.by_entity.pop(entity, None)
        self._departures.by_entity.pop(entity, None)  # so that they stay in order of leaving
        self._departures.by_entity[entity] = Departure(world.clock.tick, name, bodies.at.item(row))
        removed = self._recent.by_entity[entity] = RemovedAgent(
            _packed(bodies, row),
            world.components_of(entity),
            moves.outcomes.claim(serial) if (serial := moves.serial_of(row)) else None,
            name,
            world.agents[GENERATIONS].item(row),
        )
        if agent := self._living.pop(entity, None):
            agent._removed, self._removed[removed.generation] = removed, agent

    def _forget_old(self, dt: float) -> None:
        recent, world = self._departures.by_entity, self._world
        oldest = world.clock.tick - world.get(PerceptionSystem).longest_period - 1
        if old := list(takewhile(lambda entity: recent[entity].tick < oldest, recent)):
            named = self._named()
            for entity in np.setdiff1d(old, named).tolist() if len(named) else old:
                del recent[entity]
                self._recent.by_entity.pop(entity, None)


def _blank_body() -> Bodies:
    (rows := Rows()).reserve(1)
    return bodies_of(rows)


def _packed(bodies: Bodies, row: int) -> list[bytes]:
    """One row of each table, as bytes."""
    return [table[row : row + 1].tobytes() for table in bodies]


_KINDS_OF_BODIES = [table.dtype for table in _blank_body()]
_NOTHING_LEFT = RemovedAgent(_packed(_blank_body(), 0), {}, None, None, 0)
