"""Walls as entities: their handles, and keeping each wall and its entity in step."""

from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from shapely.geometry.base import BaseGeometry

from footfall.components.atomic import atomic_members
from footfall.components.building import WallEntities
from footfall.components.errors import require
from footfall.components.level_parts import Wall, WallEntity
from footfall.game.handles.entities import Handle
from footfall.game.world import World
from footfall.systems.external_changes import ExternalChanges


@atomic_members
class WallHandle(Handle):
    """A wall of a running simulation. Deleting its `entity` removes it.

    It equals the same wall in `level.walls` and in a copy of the simulation, and calls that take
    a wall take any of those.
    """

    def __init__(self, world: World, wall: Wall) -> None:
        self._world, self._wall = world, wall
        self._entity = 0  # the last that it had

    @property
    def entity(self) -> int:  # type: ignore[override]
        """Its esper entity."""
        if self._is_there:  # a restore may have gone back to before it had one
            self._entity = self._world.get(Walls).entity_of(self._wall)
        return self._entity

    @property
    def shape(self) -> BaseGeometry:
        """What carving has left of it. Once it has been removed, the shape that it began with."""
        return self._world.space.shape_of(self._wall) if self._is_there else self._wall.shape

    @property
    def see_through(self) -> bool:
        """Whether sight passes."""
        return self._wall.see_through

    @property
    def hear_through(self) -> bool:
        """Whether sound passes."""
        return self._wall.hear_through

    @property
    def is_standing(self) -> bool:
        """False once it has been removed, or wholly carved away."""
        return self._is_there

    def __eq__(self, other: object) -> bool:
        return wall_behind(other) is self._wall

    def __hash__(self) -> int:
        return hash(self._wall)

    def __repr__(self) -> str:
        return "<Wall from ({:.2f}, {:.2f}) to ({:.2f}, {:.2f})>".format(*self._wall.shape.bounds)

    def _twin_in(self, world: World) -> "WallHandle":
        return world.get(Walls).handle(self._wall, self._entity)

    @property
    def _label(self) -> str:
        return "this wall"

    @property
    def _is_there(self) -> bool:
        self._world.refresh()
        return self._world.space.has_wall(self._wall)

    def _components(self) -> dict[type, Any]:
        self._check_exists()
        return self._world.components_of(
            self._world.resource(WallEntities).by_wall.get(self._wall, 0)
        )


def wall_behind(thing: object) -> Wall | None:
    """The wall that a user's value stands for, if it is one or a handle on one."""
    if isinstance(thing, WallHandle):
        return thing._wall
    return thing if isinstance(thing, Wall) else None


class Walls:
    """Gives walls their entities and handles, and takes out a wall whose entity is deleted."""

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.add_resource(WallEntities())
        self._handles: WeakValueDictionary[Wall, WallHandle] = WeakValueDictionary()
        self._by_entity: dict[int, Wall] | None = None  # made when first wanted
        world.hooks.on_removed[WallEntity].append(self._on_entity_deleted)
        world.hooks.after_restore.append(self._after_restore)
        world.hooks.after_load.append(self._check_loaded)

    def handle(self, wall: Wall, last_entity: int = 0) -> WallHandle:
        """The one handle on a wall, which need not be standing."""
        if (handle := self._handles.get(wall)) is None:
            handle = self._handles[wall] = WallHandle(self._world, wall)
        handle._entity = self._state.by_wall.get(wall, handle._entity or last_entity)
        return handle

    def as_given(self, wall: Wall) -> Wall | WallHandle:
        """A wall as its maker was given it: a level's own plain, and an added one as its handle."""
        is_added = wall not in self._of_level and self._world.space.has_wall(wall)
        return self.handle(wall) if is_added else wall

    def entity_of(self, wall: Wall) -> int:
        """That of a standing wall, which is given one if it has none."""
        if wall not in self._state.by_wall:
            self._world.command()
            entity = self._state.by_wall[wall] = self._world.entities.create_fixture(WallEntity())
            if self._by_entity is not None:
                self._by_entity[entity] = wall
        return self._state.by_wall[wall]

    @property
    def by_entity(self) -> dict[int, Wall]:
        if self._by_entity is None:
            known = self._state.by_wall
            self._by_entity = dict(zip(known.values(), known, strict=True))
        return self._by_entity

    def release(self, gone: list[Wall]) -> list[int]:
        """Part walls that have been taken out from their entities, and give those to delete."""
        entities = [self._state.by_wall.pop(it) for it in gone if it in self._state.by_wall]
        for entity in entities if self._by_entity is not None else ():
            del self.by_entity[entity]
        return entities

    @cached_property
    def _of_level(self) -> frozenset[Wall]:
        return frozenset(self._world.space.layout.walls)

    def _on_entity_deleted(self, entity: int, row: int) -> None:
        if (wall := self.by_entity.get(entity)) is not None:
            self.release([wall])
            self._world.space.remove_wall(wall)
            self._world.get(ExternalChanges).retry_depenetration()

    def _after_restore(self) -> None:
        self._by_entity = None

    def _check_loaded(self) -> None:
        require(
            self._state.by_wall.keys() <= set(self._world.space.all_walls), "its walls disagree"
        )


def install(world: World) -> None:
    world.provide(Walls(world))
