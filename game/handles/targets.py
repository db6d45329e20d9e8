"""Agents and things as what others look for and go to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.records import NOBODY, POINT, Array
from footfall.components.tables import Selection
from footfall.components.things import select_things
from footfall.game.handles.entities import Handle, HandleCache, is_agent
from footfall.game.handles.entity_sets import EntitySet
from footfall.game.handles.things import Thing, thing_of
from footfall.game.world import World
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.navigation.following import things as tracking_kernels
from footfall.systems.navigation.moves import MovingGoals
from footfall.systems.things.carrying import Carrying

Several: TypeAlias = EntitySet[Any] | Iterable[Handle | None]


@dataclass(frozen=True, eq=False)
class Found:
    """What `Group.nearest` found: arrays with a row for each member, whose entity is in `asker`.

    One that found nothing has an `entity` of -1, an infinite `distance`, and its own `position`.
    """

    entity: Array
    distance: Array
    position: Array
    asker: Array

    def __len__(self) -> int:
        return len(self.entity)


def is_target(place: object) -> bool:
    """Whether it is an agent or a thing, and so may move."""
    return is_agent(place) or isinstance(place, Thing)


def check_target(world: World, target: Handle) -> None:
    """Raise unless an agent or a thing is of this world, and still there."""
    check_world(world, target)
    target._check_exists()


def handle_on(world: World, entity: int) -> Any:
    """The agent or the thing that is an entity, or None for NOBODY."""
    if entity in world.agents.row_of:
        return world.get(HandleCache).agent(entity)
    return None if entity == NOBODY else thing_of(world, entity)


def entities_of(world: World, targets: Any, name: str) -> Array:
    """The entities of some agents and things, with NOBODY for None and for the removed."""
    if isinstance(targets, EntitySet):
        check_world(world, targets)
        return np.array(targets.entities)
    problem = f"{name} must be a Group, Things, or a list of agents and things"
    if isinstance(targets, str | bytes) or not np.iterable(targets):
        raise FootfallError(f"{problem}, not {brief(targets)}")
    entities = []
    for each in targets:
        if not (each is None or is_target(each)):
            raise FootfallError(f"{problem}, but one is {brief(each)}")
        if each is not None:
            check_world(world, each)
        entities.append(each.entity if each is not None and each._is_there else NOBODY)
    return np.array(entities, np.int64)


def found_for(found: Found, members: Array) -> Array:
    """What each of these entities found, even if others have left their group since."""
    if np.array_equal(found.asker, members):
        return found.entity
    order = found.asker.argsort(kind="stable")
    indexes = _look_up(Selection(order, found.asker[order], None), members)
    if (indexes != NOBODY).all():
        return found.entity.take(indexes)
    if len(found) != len(members):
        raise FootfallError(
            f"the group has {len(members)} agents, but nearest was for {len(found)}"
        )
    return found.entity


def locate(world: World, entities: Array) -> MovingGoals:
    """Where some entities are. One that is neither an agent nor a thing has no row."""
    agent_rows = _look_up(world.agents.everyone(), entities)
    thing_rows = np.full(len(entities), NOBODY)
    at, is_one = np.zeros(len(entities), POINT), agent_rows != NOBODY
    at[is_one] = bodies_of(world.agents).at[agent_rows[is_one]]
    if (may_be_thing := ~is_one & (entities > 0)).any():
        prepare_package(tracking_kernels.__name__)
        thing_rows[may_be_thing] = _look_up(
            select_things(world.store.others), entities[may_be_thing]
        )
        is_one = thing_rows != NOBODY
        at[is_one] = world.get(Carrying).positions(thing_rows[is_one])
    return MovingGoals(entities, agent_rows, thing_rows, at)


def locate_thing(thing: Thing) -> MovingGoals:
    """`locate`, for one thing that is there."""
    world, rows = thing._world, np.array([thing._row])
    prepare_package(tracking_kernels.__name__)
    at = world.get(Carrying).positions(rows)
    return MovingGoals(np.array([thing.entity]), np.array([NOBODY]), rows, at)


def _look_up(among: Selection, entities: Array) -> Array:
    """The rows of some entities, with NOBODY for those that are not among these."""
    if not len(among.rows):
        return np.full(len(entities), NOBODY)
    indexes = np.minimum(among.entities.searchsorted(entities), len(among.rows) - 1)
    return np.where(among.entities[indexes] == entities, among.rows[indexes], NOBODY)


def check_world(world: World, target: Handle | EntitySet[Any]) -> None:
    if target._world is not world:
        name = target.name if is_agent(target) else brief(target)  # type: ignore[union-attr]
        raise FootfallError(f"{name} belongs to another simulation")
