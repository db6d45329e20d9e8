"""Keeps the store in step with esper, and checks which components an entity may be given."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

import esper
import numpy as np

from footfall.components import Body, Columns, Intent, Position, Velocity, columns
from footfall.components.atomic import SIMULATIONS, atomic
from footfall.components.body import ESSENTIALS, GENERATIONS
from footfall.components.columns import component_key, new_attached, role_of
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.tables import ENTITIES, Rows
from footfall.game.esper_world import EsperWorld, by_classes
from footfall.systems.plugin import Hooks

_MOST_GENERATIONS = 1 << 60


class ComponentMap(NamedTuple):
    """Who has which components. An entity's dict is replaced when it changes, so it is shared."""

    held: dict[int, dict[type, Any]]
    doomed: frozenset[int]  # entities that are to be deleted at the next tick
    stamp: object  # the same for as long as `held` is


class EsperSync:
    """Takes esper's changes into the store: those of Footfall's own commands, and anyone else's."""

    def __init__(self, world: EsperWorld, store: Store, hooks: Hooks) -> None:
        self._esper, self._store, self._hooks = world, store, hooks
        self._stamp = object()
        self._held: dict[int, dict[type, Any]] = {}  # each entity's components, as last taken in
        self._deferred: dict[int, dict[type, Any]] = {}  # the models of those yet to be made
        self.generation = 0  # the newest in `GENERATIONS`

    def components_of(self, entity: int) -> dict[type, Any]:
        """An entity's components, by class. Do not change the dict."""
        if entity in self._deferred:
            return self._make_components(entity)
        return self._held.get(entity, {})

    def all_components(self) -> dict[int, dict[type, Any]]:
        """`components_of` every entity."""
        for entity in list(self._deferred):
            self._make_components(entity)
        return self._held

    def create_agents(self, extras: Sequence[Sequence[Any]]) -> list[int]:
        """Make an agent for each set of extra components, which have been checked and have rows.

        Returns their rows, for the caller to fill in each `Position` and `Body` and displace them.
        """
        self.catch_up()
        self._store.before_change()
        self._stamp = object()
        with self._esper:
            rows = [self._create_agent(self._store.agents, each) for each in extras]
        self._announce_changes(list(self._esper.changed))
        return rows

    def create_others(self, sets: Sequence[Sequence[Any]]) -> Array:
        """Make an entity that is no agent for each set of checked components, and give the rows."""
        with self._esper:
            entities = [esper.create_entity(*each) for each in sets]
            self._take_in(are_checked=True)
        return np.array([self._store.others.row_of[each] for each in entities], np.int64)

    def create_like(self, row: int, count: int) -> Array:
        """Make entities that are like a new one that is no agent, and give their reserved rows.

        Their rows are copies of its own. Their components are shallow copies, made only when first
        wanted: most shots' never are, and so many objects would keep the garbage collector busy.
        """
        home = self._store.others
        held = self._held[home[ENTITIES].item(row)]
        models = {key: _shallow_copy(component) for key, component in held.items()}
        with self._esper:
            entities = self._esper.create_deferred(count, models, self._make_components)
        self._deferred.update(dict.fromkeys(entities, models))
        home.repeat(row, rows := home.take_all(entities))
        home[GENERATIONS][rows] = np.arange(self.generation + 1, self.generation + 1 + count)
        self.generation += count
        return rows

    def create_fixture(self, component: object) -> int:
        """Make an entity with one of the `ENGINE_MADE` components."""
        with self._esper:
            entity = self._esper.create_fixture(component)
            self._take_in(are_checked=True)
        return entity

    def add(self, entities: Iterable[int], components: Iterable[Sequence[Any]]) -> None:
        """Give each entity its own set of checked components."""
        with self._esper:
            for entity, own in zip(entities, components, strict=True):
                for component in own:
                    esper.add_component(entity, component)
            self._take_in(are_checked=True)

    def discard(self, entities: Iterable[int], kinds: Sequence[type]) -> None:
        """Take components of these classes from the entities that have them."""
        with self._esper:
            for entity in entities:
                for key in list(self._esper.components_of(entity)):
                    if key in kinds or role_of(key) in kinds:
                        esper.remove_component(entity, key)
            self._take_in(are_checked=True)

    def delete(self, entities: Iterable[int]) -> None:
        """Delete entities at once. The esper world has to be current."""
        are_checked = not self._esper.changed
        self._esper.delete_all(entities)
        if self._esper.changed:
            self._take_in(are_checked)

    def catch_up(self) -> None:
        """Take in plain esper calls. A change that cannot stand is undone, and then raises."""
        if self._esper.changed:
            self._take_in_unchecked()

    # Restoring

    def component_map(self) -> ComponentMap:
        held = self.all_components()
        doomed = frozenset(entity for entity in self._esper.doomed if entity in held)
        return ComponentMap(held.copy(), doomed, self._stamp)

    def differences(self, other: ComponentMap) -> list[int]:
        """The entities whose components are not those in a map."""
        if other.stamp is self._stamp:
            return []
        held = self.all_components()
        changed = [entity for entity, now in held.items() if other.held.get(entity) is not now]
        return sorted([*changed, *other.held.keys() - held.keys()])

    def detach(self, entities: list[int]) -> None:
        """Have these entities' components take their values back, before the store is restored."""
        for entity in entities:
            for component in self._held.pop(entity, {}).values():
                columns.detach(component)

    def reattach(self, components: ComponentMap, entities: list[int]) -> None:
        """Give these entities the components in a map, after the store is restored."""
        for entity in filter(components.held.__contains__, entities):
            home, held = self._store.rows_of(entity), components.held[entity]
            for key, component in components.held[entity].items():
                if (kind := component_key(key, type(component)).kind) is not None:
                    if columns.is_attached(component):  # it has since joined another simulation
                        held = held | {key: copy.copy(component)}
                    columns.bind(held[key], home, home.row_of[entity], kind)
            self._held[entity] = held
        if entities:
            with self._esper:
                self._esper.replace(entities, self._held)
        self._esper.doomed.clear()
        self._esper.doomed.update(components.doomed)
        self._stamp = components.stamp

    def put_back(self, components: Sequence[tuple[int, type, Any]]) -> None:
        """Give entities ordinary components, each under a class, as part of a restore."""
        with self._esper:
            for entity, key, component in components:
                if key not in self._held[entity]:
                    home = self._store.rows_of(entity)
                    home.mark(key, home.row_of[entity], True)
                self._held[entity], self._stamp = self._held[entity] | {key: component}, object()
                esper.add_component(entity, component, key)
        self._esper.changed.clear()

    def number_generations(self, loaded: Store) -> None:
        """Settle the generations of a file's entities, so that handles on them are good.

        One that is here keeps its own. Another has the one in the file, unless that is taken.
        """
        homes = [(its, its.everyone()) for its in (loaded.agents, loaded.others)]
        here = {
            it: int(own[GENERATIONS][row])
            for own in (self._store.agents, self._store.others)
            for it, row in own.row_of.items()
        }
        taken = {0, *here.values()}
        self.generation = max(
            self.generation,
            *(int(its[GENERATIONS].clip(0, _MOST_GENERATIONS).max(initial=0)) for its, _ in homes),
        )
        for its, (rows, entities, _) in homes:
            generations = its[GENERATIONS][rows].clip(0, _MOST_GENERATIONS).tolist()
            for index, entity in enumerate(entities.tolist()):
                if entity in here:
                    generations[index] = here[entity]
                elif generations[index] in taken:
                    self.generation = generations[index] = self.generation + 1
                taken.add(generations[index])
            its[GENERATIONS][rows] = generations

    @atomic
    def _take_in_unchecked(self) -> None:
        SIMULATIONS.note_command(self._store)
        self._store.commands += 1
        with self._esper:
            self._take_in(are_checked=False)

    def _take_in(self, are_checked: bool) -> None:
        """Bring the store up to date with each entity that has changed."""
        self._store.before_change()
        self._stamp, world, errors = object(), self._esper, []
        changed = sorted(map(int, world.changed))
        staying, gone = list(filter(world.exists, changed)), [*filterfalse(world.exists, changed)]
        if gone:
            self._release(gone)  # first, so that newcomers can have their rows
        for entity in () if are_checked else gone:
            world.forget(entity)
        if len(staying) > 1:
            self._reserve_rows(staying)
        for entity in staying:
            try:
                if not are_checked:
                    before, after = self._held.get(entity, {}), world.components_of(entity)
                    check_change(self._hooks, before, after)
            except FootfallError as error:
                errors.append(error)
                self._undo(entity)
            self._update(entity)
        self._announce_changes(staying)
        if errors:
            raise errors[0]

    def _announce_changes(self, entities: list[int]) -> None:
        self._esper.changed.clear()
        for hook in self._hooks.on_changed:
            hook(entities)

    def _take_row(self, home: Rows, entity: int) -> None:
        row = home.take(entity)
        self.generation = home[GENERATIONS][row] = self.generation + 1

    def _create_agent(self, agents: Rows, extras: Sequence[Any]) -> int:
        """Make one agent, and give its row. `_update` would take longer to find out the same."""
        row = agents.next_row
        position, body, velocity, intent = (new_attached(kind, agents, row) for kind in ESSENTIALS)
        entity = esper.create_entity(position, body, *extras, velocity, intent)
        self._take_row(agents, entity)
        for has_essential in agents.bundle(_marks_of_essentials):
            has_essential[row] = True
        held = self._held[entity] = {Position: position, Body: body}
        for key, component in {type(each): each for each in extras}.items():
            self._attach(agents, entity, key, component)
        held[Velocity], held[Intent] = velocity, intent
        return row

    def _make_components(self, entity: int) -> dict[type, Any]:
        home, models = self._store.others, self._deferred.pop(entity)
        held = self._held[entity] = {key: _shallow_copy(each) for key, each in models.items()}
        for key, component in held.items():
            if isinstance(component, Columns):
                columns.bind(component, home, home.row_of[entity], key)
        self._esper.fill_in(entity, held.copy())
        return held

    def _reserve_rows(self, entities: list[int]) -> None:
        """Grow the tables once for all the new entities, rather than a row at a time."""
        new = [entity for entity in entities if entity not in self._held]
        agents = sum(is_an_agent(self._esper.components_of(entity)) for entity in new)
        self._store.agents.reserve(agents)
        self._store.others.reserve(len(new) - agents)

    def _undo(self, entity: int) -> None:
        """Give an entity, in esper, the components that it had when it was last taken in."""
        before = self._held.get(entity, {})
        for key in self._esper.components_of(entity).keys() - before.keys():
            esper.remove_component(entity, key)
        for key, component in before.items():
            esper.add_component(entity, component, key)

    def _update(self, entity: int) -> None:
        """Give an entity, in the store, the row and the components that esper says it has."""
        now, store = self._esper.components_of(entity), self._store
        home = store.agents if is_an_agent(now) else store.others
        if entity not in home.row_of:
            self._release([entity] * (entity in self._held))
            self._take_row(home, entity)
        held = self._held[entity] = self._held.get(entity, {}).copy()
        for kind in (Velocity, Intent) if home is store.agents else ():
            if kind not in now:
                esper.add_component(entity, kind())
        for key in [key for key, component in held.items() if now.get(key) is not component]:
            self._detach(home, entity, key)
        for key in [key for key in now if key not in held]:
            self._attach(home, entity, key, now[key])

    def _attach(self, home: Rows, entity: int, key: type, component: Any) -> None:
        held, row = self._held[entity], home.row_of[entity]
        kind, role, marks, _ = component_key(key, type(component))
        if kind is not None:
            if home.has(role)[row]:  # by another name: the newer one takes its place
                old = next(k for k, it in held.items() if component_key(k, type(it)).role is role)
                self._detach(home, entity, old)
                esper.remove_component(entity, old)
            if columns.is_attached(component):  # given to two entities: each needs its own
                esper.add_component(entity, component := copy.copy(component), key)
            columns.attach(component, home, row, kind)
        held[key] = component
        for mark in marks:
            home.mark(mark, row, True)
        for hook in self._hooks.on_added.get(role, ()) if home is self._store.agents else ():
            hook(entity, row)

    def _detach(self, home: Rows, entity: int, key: type) -> None:
        component, row = self._held[entity].pop(key), home.row_of[entity]
        _, _, marks, tables = component_key(key, type(component))
        for mark in marks:
            for hook in self._hooks.on_removed.get(mark, ()):
                hook(entity, row)
            home.mark(mark, row, False)
        columns.detach(component)
        for declared in tables:
            home.clear(declared, row)

    def _release(self, entities: list[int]) -> None:
        """Free the rows of those that have one. Things may go by the thousand, so as a batch."""
        agents, others = self._store.agents, self._store.others
        for entity in filter(agents.row_of.__contains__, entities):
            row = agents.row_of[entity]
            for hook in self._hooks.on_agent_removed:
                hook(entity, row)
            for key, component in self._held.pop(entity).items():
                for hook in self._hooks.on_removed.get(key, ()):
                    hook(entity, row)
                columns.detach(component)
            agents.release(entity)
        if leaving := list(filter(others.row_of.__contains__, entities)):
            self._release_others(leaving)

    def _release_others(self, entities: list[int]) -> None:
        home, hooks = self._store.others, self._hooks.on_removed
        batches = [
            batch
            for held in (self._held, self._deferred)
            for batch in by_classes(held, filter(held.__contains__, entities)).items()
        ]
        for keys, some in batches:
            rows = list(map(home.row_of.__getitem__, some))
            for hook in (hook for key in keys for hook in hooks.get(key, ())):
                for entity, row in zip(some, rows, strict=True):
                    hook(entity, row)
        for entity in entities:
            if self._deferred.pop(entity, None) is None:
                for component in self._held.pop(entity).values():
                    columns.detach(component)
        home.release(*entities)


def _marks_of_essentials(agents: Rows) -> list[Array]:
    return [agents.has(kind) for kind in ESSENTIALS]


def is_an_agent(keys: Iterable[type]) -> bool:
    """Whether an entity with components of these classes is an agent."""
    roles = set(map(role_of, keys))
    return Position in roles and Body in roles


def _shallow_copy(component: Any) -> Any:
    return (columns.unbound_copy if isinstance(component, Columns) else copy.copy)(component)


def check_components(hooks: Hooks, components: Sequence[Any]) -> None:
    """Raise unless agents may be given these."""
    check_are_components(components)
    for check in hooks.check_components:
        check(components)


def check_are_components(components: Sequence[Any]) -> None:
    """Raise unless entities may be given these."""
    for each in components:
        if isinstance(each, type):
            name = each.__name__
            raise FootfallError(f"pass a component, not its class: {name}(...) rather than {name}")
        if isinstance(each, int | float | str | np.number):
            problem = f"{brief(each)} is not a component; give options, such as radius=, by name"
            raise FootfallError(problem)
        if getattr(type(each), "_is_handle", False):
            raise FootfallError(f"{brief(each)} is not a component; keep it in a field of one")
        _check_is_not_engine_made(each)


def check_change(hooks: Hooks, before: Mapping[type, Any], after: Mapping[type, Any]) -> None:
    """Raise unless one entity may go from one set of components to another."""
    new = {key: each for key, each in after.items() if before.get(key) is not each}
    for key, each in new.items():
        _check_is_not_engine_made(each)
        if issubclass(key, (Columns, *ENGINE_MADE)) and not isinstance(each, key):
            raise FootfallError(f"{brief(each)} is no {key.__name__}, so cannot be added as one")
        columns.check_has_single_values(each)
    if is_an_agent(after):
        for kind in filter(after.__contains__, ENGINE_MADE):
            raise FootfallError(f"an entity with a {kind.__name__} cannot be an agent too")
        for check in hooks.check_components:
            check(list((new if is_an_agent(before) else after).values()))
    elif is_an_agent([*after, *(Position for key in new if issubclass(key, Position))]):
        raise FootfallError("an agent needs a Position itself; a subclass is another component")


def _check_is_not_engine_made(component: object) -> None:
    for kind, way_out in ENGINE_MADE.items():
        if isinstance(component, kind):
            raise FootfallError(f"only the simulation gives out a {kind.__name__}; {way_out}")
