"""Keeps esper's entities and the store's rows in step."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import esper
import numpy as np

from footfall.components import Body, Hearing, Position, Team, Velocity, Vision
from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.view import View
from footfall.game.engine.worlds import World

# The views that an agent may do without, and the table that each switches on.
_SENSES: dict[type[View], str] = {Vision: "eyes", Hearing: "ears"}
_MAX_FILTERS = 64
_ESSENTIALS: tuple[type[View], ...] = (Position, Body, Velocity)


class Roster:
    """Its methods expect the world to be current."""

    def __init__(self, world: World, store: Store) -> None:
        self._world, self._store = world, store
        self.rows: dict[int, int] = {}  # by entity
        self._views: dict[int, dict[type[View], View]] = {}
        self._filters: dict[object, int] = {}  # the tag bit for each team name or component class
        self.version = 0  # counts changes to who exists and what components they have
        self.on_leaving: list[Callable[[int, int], None]] = []  # called with entity and row

    def enlist(self, rows: Array, extras: Sequence[Sequence[Any]]) -> list[int]:
        """Make entities for rows that already hold their bodies, each with its extra components."""
        entities = []
        for row, components in zip(rows.tolist(), extras, strict=True):
            views = {kind: kind._onto(self._store, row) for kind in _ESSENTIALS}
            entity = esper.create_entity(*views.values(), *components)
            self.rows[entity], self._views[entity] = row, views
            for component in components:
                if type(component) in _SENSES:
                    self._fit(entity, type(component), component)
            self._tag(entity)
            entities.append(entity)
        self._store.bodies["entity"][rows] = entities
        self._store.displace(rows)
        self._note_own_change()
        return entities

    def dismiss(self, entity: int) -> None:
        self._release(entity)
        self._world.delete(entity)
        self._note_own_change()

    def catch_up(self) -> None:
        """Take in whatever plain esper calls have changed."""
        if not self._world.has_changed():
            return
        agents = sorted(entity for entity, _ in esper.get_components(Position, Body))
        for entity in sorted(self.rows.keys() - set(agents)):
            self._release(entity)
        for entity in agents:
            self._refit(entity)
        self._note_own_change()

    def _note_own_change(self) -> None:
        self.version += 1
        self._world.take_note()

    def _refit(self, entity: int) -> None:
        if entity not in self.rows:
            row = int(self._store.take(1)[0])
            self.rows[entity], self._views[entity] = row, {}
            self._store.bodies["entity"][row] = entity
        views = self._views[entity]
        for kind in (*_ESSENTIALS, *_SENSES):
            view = esper.try_component(entity, kind)
            if view is None and kind is Velocity:
                esper.add_component(entity, view := Velocity())
            if view is not views.get(kind):
                self._fit(entity, kind, view)
        self._tag(entity)

    def _tag(self, entity: int) -> None:
        """Note which of the filters in use this agent passes."""
        if self._filters:
            team = esper.try_component(entity, Team)
            traits = [team and team.name, *map(type, esper.components_for_entity(entity))]
            self._store.bodies["tags"][self.rows[entity]] = sum(
                {self._filters.get(each, 0) for each in traits}
            )

    def filter_bits(self, vision: Vision) -> int:
        new = [each for each in dict.fromkeys(vision.only) if each not in self._filters]
        if len(self._filters) + len(new) > _MAX_FILTERS:
            raise FootfallError(
                f"a simulation can have {_MAX_FILTERS} different only= filters at most"
            )
        for each in new:
            self._filters[each] = 1 << len(self._filters)
        for entity in self.rows if new else ():
            if esper.entity_exists(entity):
                self._tag(entity)
        return sum({self._filters[each] for each in vision.only})

    def _fit(self, entity: int, kind: type[View], view: View | None) -> None:
        row, views, store = self.rows[entity], self._views[entity], self._store
        if kind in views:
            views.pop(kind)._detach()
        if kind in _SENSES:
            getattr(store, _SENSES[kind])[row] = 0
            getattr(store, _SENSES[kind])["fitted"][row] = view is not None
        elif kind is not Velocity:
            store.displace(row)
        if view is None:
            return
        if view._store is not None:  # one object given to two agents: each needs its own
            esper.add_component(entity, view := copy.copy(view))
        view._attach(store, row)
        views[kind] = view
        if isinstance(view, Vision) and view.only:
            store.eyes["filter"][row] = self.filter_bits(view)
        if kind is Velocity:
            store.bodies["push"][row] = store.bodies["velocity"][row]

    def _release(self, entity: int) -> None:
        row = self.rows[entity]
        for listener in self.on_leaving:
            listener(entity, row)
        del self.rows[entity]
        for view in self._views.pop(entity).values():
            view._detach()
        self._store.release(row)
        self._store.disturbed = True


def check_components(components: Sequence[Any]) -> None:
    for component in components:
        if isinstance(component, type):
            name = component.__name__
            raise FootfallError(f"pass a component, not its class: {name}(...) rather than {name}")
        if isinstance(component, _ESSENTIALS):
            name = type(component).__name__
            raise FootfallError(f"spawn makes the agent's {name} itself, from its other arguments")
        if isinstance(component, int | float | str | np.number):
            raise FootfallError(
                f"{component!r} is not a component; give radius= and speed= by name"
            )
