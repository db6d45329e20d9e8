"""Keeps the store in step with esper, at a cost that follows what has changed."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple
from weakref import ref

import esper
import numpy as np

from footfall.components import Body, Columns, Intent, Position, Velocity, Vision
from footfall.components.atomic import SIMULATIONS, atomic
from footfall.components.body import ESSENTIALS, GENERATIONS
from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.components.senses import EYES, TAGS
from footfall.components.store import Store
from footfall.components.tables import Rows
from footfall.game.component_checks import (
    ComponentChecks,
    component_key,
    make_an_agent,
    role_of,
)
from footfall.game.esper_world import EsperWorld
from footfall.systems.perception.filters import Filters
from footfall.systems.navigation.graphs.cache import GraphCache

Hook = Callable[[int, int], None]  # takes an entity and its row


class ComponentMap(NamedTuple):
    """Who has which components. An entity's dict is replaced when it changes, so it is shared."""

    held: dict[int, dict[type, Any]]
    doomed: frozenset[int]
    stamp: object  # the same for as long as `held` is


class EsperSync:
    """Footfall's own commands make esper calls too, and are taken in as anyone else's are."""

    def __init__(self, world: EsperWorld, store: Store, graphs: GraphCache) -> None:
        self._world, self._store = world, store
        self._filters = store.register("filters", Filters())
        self.admission = ComponentChecks(self._filters, graphs)
        self._held: dict[int, dict[type, Any]] = {}  # each entity's components, as last taken in
        self._stamp = object()
        self.lives = 0  # the number of the newest agent
        self.on_leaving: list[Hook] = []  # before an agent stops being one
        self.on_fitted: defaultdict[type, list[Hook]] = defaultdict(list)  # to an agent, by class
        self.on_dropped: defaultdict[type, list[Hook]] = defaultdict(list)  # by any entity

    def components_of(self, entity: int) -> dict[type, Any]:
        return self._held.get(entity, {})

    def enlist(self, kits: Sequence[Sequence[Any]]) -> list[int]:
        """Make an agent for each set of extra components, which have been checked and have rows.

        Returns their rows, for the caller to fill in each `Position` and `Body` and displace them.
        """
        self.catch_up()
        self._store.before_change()
        agents, filters, self._stamp = self._store.agents, len(self._filters.bits), object()
        with self._world:
            rows = [self._enlist(agents, extras) for extras in kits]
        self._retag(self._world.changed, filters)
        self._world.changed.clear()
        return rows

    def create_fixture(self, component: object) -> int:
        with self._world:
            entity = self._world.create_fixture(component)
            self._take_in(are_checked=True)
        return entity

    def add(self, entities: Iterable[int], kits: Iterable[Sequence[Any]]) -> None:
        with self._world:
            for entity, components in zip(entities, kits, strict=True):
                for component in components:
                    esper.add_component(entity, component)
            self._take_in(are_checked=True)

    def file(self, components: Iterable[tuple[int, type, Any]]) -> None:
        """Give each entity a component, under a class."""
        with self._world:
            for entity, key, component in components:
                esper.add_component(entity, component, key)
            self._take_in(are_checked=True)

    def discard(self, entities: Iterable[int], kinds: Sequence[type]) -> None:
        with self._world:
            for entity in entities:
                for key in list(self._world.components_of(entity)):
                    if key in kinds or role_of(key) in kinds:
                        esper.remove_component(entity, key)
            self._take_in(are_checked=True)

    def delete(self, entities: Iterable[int]) -> None:
        """The world has to be current."""
        world, is_up_to_date = self._world, not self._world.changed
        for entity in entities:
            world.delete(entity)
        if not is_up_to_date:
            self.catch_up()
        elif world.changed:  # by nothing but this, so there is nothing to look for
            self._store.before_change()
            self._stamp = object()
            for entity in sorted(world.changed):
                self._vacate(entity)
            world.changed.clear()

    def dismiss_all(self) -> None:
        """Delete every entity and call no hook, since the whole store is about to be reset.

        The world has to be current.
        """
        arrays = [
            ref(component)
            for held in self._held.values()
            for component in held.values()
            if isinstance(component, Columns)
        ]
        self._held.clear()
        self._stamp = object()
        esper.clear_database()
        self._world.changed.clear()
        for reference in arrays:
            if (component := reference()) is not None:  # someone else holds it
                component._detach()
        self._store.agents.release_all()
        self._store.others.release_all()

    def catch_up(self) -> None:
        """Take in plain esper calls. A change that cannot stand is undone, and then raises."""
        if self._world.changed:
            self._take_in_unchecked()

    def cast(self) -> ComponentMap:
        doomed = frozenset(entity for entity in self._world.doomed if entity in self._held)
        return ComponentMap(self._held.copy(), doomed, self._stamp)

    def differences(self, cast: ComponentMap) -> list[int]:
        if cast.stamp is self._stamp:
            return []
        changed = [entity for entity, now in self._held.items() if cast.held.get(entity) is not now]
        return sorted([*changed, *cast.held.keys() - self._held.keys()])

    def let_go(self, entities: list[int]) -> None:
        """Before the store is restored: their components take their values back."""
        for entity in entities:
            for component in self._held.pop(entity, {}).values():
                if isinstance(component, Columns):
                    component._detach()

    def take_back(self, cast: ComponentMap, entities: list[int]) -> None:
        """After the store is restored: their components find their rows again."""
        for entity in filter(cast.held.__contains__, entities):
            home, held = self._store.home_of(entity), cast.held[entity]
            for key, component in cast.held[entity].items():
                if (kind := component_key(key, type(component)).kind) is not None:
                    if component._home is not None:  # it has since joined another simulation
                        held = held | {key: copy.copy(component)}
                    held[key]._bind(home, home.row_of[entity], kind)
            self._held[entity] = held
        if entities:
            with self._world:
                self._world.replace(entities, self._held)
        self._world.doomed.clear()
        self._world.doomed.update(cast.doomed)
        self._stamp = cast.stamp

    def number_lives(self, agents: Rows) -> None:
        """For agents that have been read from a file."""
        agents[GENERATIONS][agents.everyone().rows] = self.lives + 1 + np.arange(len(agents))
        self.lives += len(agents)

    @atomic
    def _take_in_unchecked(self) -> None:
        SIMULATIONS.note_command(self._store)
        with self._world:
            self._take_in(are_checked=False)

    def _take_in(self, are_checked: bool) -> None:
        self._store.before_change()
        self._stamp = object()
        world, objections = self._world, []
        changed = sorted(map(int, world.changed))
        staying = [entity for entity in changed if world.exists(entity)]
        for entity in changed:  # first, so that newcomers can have their rows
            if not world.exists(entity):
                self._vacate(entity)
                world.forget(entity)
        filters = len(self._filters.bits)
        if len(staying) > 1:
            self._reserve_rows(staying)
        for entity in staying:
            try:
                if not are_checked:
                    self.admission.check_change(
                        self.components_of(entity), world.components_of(entity)
                    )
            except FootfallError as objection:
                objections.append(objection)
                self._undo(entity)
            self._refit(entity)
        world.changed.clear()
        self._retag(staying, filters)
        if objections:
            raise objections[0]

    def _enlist(self, agents: Rows, extras: Sequence[Any]) -> int:
        """`_refit` would do, but most of its work is in finding out what is known here."""
        row = agents.next_row
        place, body = Position._showing(agents, row), Body._showing(agents, row)
        velocity, intent = Velocity._showing(agents, row), Intent._showing(agents, row)
        entity = esper.create_entity(place, body, *extras, velocity, intent)
        agents.take(entity)
        self.lives = agents[GENERATIONS][row] = self.lives + 1
        for has_essential in agents.bundle(_marks_of_essentials):
            has_essential[row] = True
        held = self._held[entity] = {Position: place, Body: body}
        for key, component in {type(each): each for each in extras}.items():
            self._fit(agents, entity, key, component)
        held[Velocity], held[Intent] = velocity, intent
        return row

    def _reserve_rows(self, entities: list[int]) -> None:
        """Growing once is quicker than growing a row at a time."""
        new = [entity for entity in entities if entity not in self._held]
        agents = sum(make_an_agent(self._world.components_of(entity)) for entity in new)
        self._store.agents.reserve(agents)
        self._store.others.reserve(len(new) - agents)

    def _undo(self, entity: int) -> None:
        before = self.components_of(entity)
        for key in self._world.components_of(entity).keys() - before.keys():
            esper.remove_component(entity, key)
        for key, component in before.items():
            esper.add_component(entity, component, key)

    def _refit(self, entity: int) -> None:
        now, store = self._world.components_of(entity), self._store
        home = store.agents if make_an_agent(now) else store.others
        if entity not in home.row_of:
            self._vacate(entity)
            home.take(entity)
            if home is store.agents:
                self.lives = home[GENERATIONS][home.row_of[entity]] = self.lives + 1
        held = self._held[entity] = self.components_of(entity).copy()
        for kind in (Velocity, Intent) if home is store.agents else ():
            if kind not in now:
                esper.add_component(entity, kind._holding(kind._defaults.copy()))
        for key in [key for key, component in held.items() if now.get(key) is not component]:
            self._drop(home, entity, key)
        for key in [key for key in now if key not in held]:
            self._fit(home, entity, key, now[key])

    def _fit(self, home: Rows, entity: int, key: type, component: Any) -> None:
        held, row = self._held[entity], home.row_of[entity]
        kind, role, marks = component_key(key, type(component))
        if kind is not None:
            if home.has(role)[row]:  # by another name: the newer one takes its place
                rival = next(
                    k for k, each in held.items() if component_key(k, type(each)).role is role
                )
                self._drop(home, entity, rival)
                esper.remove_component(entity, rival)
            if component._home is not None:  # one object given to two entities: each needs its own
                esper.add_component(entity, component := copy.copy(component), key)
            component._attach(home, row, kind)
        held[key] = component
        for mark in marks:
            home.mark(mark, row, True)
        if role is Vision and home is self._store.agents and component.only:
            home[EYES]["filter"][row] = self._filters.mask_of(component.only)
        for hook in self.on_fitted.get(role, ()) if home is self._store.agents else ():
            hook(entity, row)

    def _drop(self, home: Rows, entity: int, key: type) -> None:
        component, row = self._held[entity].pop(key), home.row_of[entity]
        kind, _, marks = component_key(key, type(component))
        for mark in marks:
            for hook in self.on_dropped.get(mark, ()):
                hook(entity, row)
            home.mark(mark, row, False)
        if kind is not None:
            component._detach()
            for declared in kind._tables:
                home.clear(declared, row)

    def _vacate(self, entity: int) -> None:
        if entity not in self._held:
            return
        home = self._store.home_of(entity)
        row = home.row_of[entity]
        for hook in self.on_leaving if home is self._store.agents else ():
            hook(entity, row)
        for key, component in self._held.pop(entity).items():
            for hook in self.on_dropped.get(key, ()):
                hook(entity, row)
            if isinstance(component, Columns):
                component._detach()
        home.release(entity)

    def _retag(self, changed: Iterable[int], filters_before: int) -> None:
        """A new filter may apply to anyone."""
        agents, filters = self._store.agents, self._filters
        if filters.bits:
            for entity in changed if len(filters.bits) == filters_before else agents.row_of:
                if (row := agents.row_of.get(entity)) is not None:
                    agents[TAGS][row] = filters.tags_of(self._held[entity].values())


def _marks_of_essentials(agents: Rows) -> list[Array]:
    return [agents.has(kind) for kind in ESSENTIALS]
