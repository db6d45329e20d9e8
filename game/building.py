"""The methods of a `Simulation` that build: walls, doors, terrain, links and markers."""

from collections import Counter
from numbers import Integral
from typing import Any, cast

from footfall.components.atomic import atomic_members
from footfall.components.building import Markers
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Doorway, Link, Terrain, Wall
from footfall.game.handles.doors_and_crates import Door, door_named, has_door
from footfall.game.handles.walls import WallHandle, Walls, wall_behind
from footfall.game.levels.base import (
    check_new_name,
    read_door,
    read_link,
    read_marker,
    read_terrain,
    read_wall,
)
from footfall.game.world import World
from footfall.systems.arguments import PointLike, Shape, read_area
from footfall.systems.doors.timing import DoorTimers
from footfall.systems.external_changes import ExternalChanges

Fixture = Wall | WallHandle | Door | Terrain | Link | str  # text is a marker's name


@atomic_members
class Building:
    """The commands that build. Each checks everything before it changes anything."""

    _world: World

    def add_wall(
        self, shape: Shape, see_through: bool = False, *, hear_through: bool = False
    ) -> WallHandle:
        """Add a wall. Agents and crates under it are pushed clear."""
        world, wall = self._world, read_wall(shape, see_through, hear_through)
        world.command()
        world.space.add_wall(wall)
        world.get(ExternalChanges).clear_out_of(wall.shape)
        world.get(Walls).entity_of(wall)
        return world.get(Walls).handle(wall)

    def wall(self, wall: Wall | WallHandle | int) -> WallHandle:
        """The handle for a standing wall, or for its entity.

        One of the level's own is given its entity when it is first asked for.
        """
        (world := self._world).refresh()
        walls = world.get(Walls)
        is_entity = isinstance(wall, Integral | float)
        found = walls.by_entity.get(wall) if is_entity else wall_behind(wall)  # type: ignore[arg-type]
        if found is None or not world.space.has_wall(found):
            name = f"entity {brief(wall)}" if is_entity else brief(wall)
            raise FootfallError(
                f"{name} is not a wall that stands in this simulation"
                + "; the level's edge has no entity" * isinstance(wall, Wall)
            )
        walls.entity_of(found)
        return walls.handle(found)

    def carve(self, shape: Shape) -> None:
        """Take an area out of every wall. One of which nothing is left is removed.

        Doors, crates and the level's edge stay as they are.
        """
        world, area = self._world, read_area(shape, "the area to carve")
        world.command()
        gone = world.space.carve(area)
        world.get(ExternalChanges).retry_depenetration()
        with world.esper:
            world.entities.delete(world.get(Walls).release(gone))

    def add_door(
        self,
        name: str,
        shape: Shape,
        open: bool = True,
        *,
        key: str | None = None,
        max_flow: float | None = None,
        one_way: PointLike | None = None,
        automatic: bool = False,
    ) -> Door:
        """Add a door, as `Level.add_door` does. Whatever it stops is pushed clear of it.

        It makes no opening, so `carve` the same shape first to put one in a wall.
        """
        check_new_name(name, "door", (world := self._world).doors)
        door = read_door(str(name), shape, open, key, max_flow, one_way, automatic)
        world.command()
        world.space.add_door(door)
        world.doors[door.name] = world.entities.create_fixture(Doorway(door.name))
        world.get(DoorTimers).on_added(door.name)
        if door.key is not None if door.automatic else not door.open:
            world.get(ExternalChanges).clear_out_of(door.shape)
        return door_named(world, door.name)

    def add_link(
        self,
        start: PointLike,
        end: PointLike,
        cost: float | None = None,
        one_way: bool = False,
        *,
        key: str | None = None,
    ) -> Link:
        """Add an instant jump, as `Level.add_link` does."""
        link = read_link(self._world.space.layout.bounds, start, end, cost, one_way, key)
        self._world.command()
        self._world.space.add_link(link)
        return link

    def add_terrain(
        self,
        shape: Shape,
        cost: float | None = None,
        *,
        name: str | None = None,
        speed: float = 1.0,
    ) -> Terrain:
        """Lay a patch on top, as `Level.add_terrain` does. Routes that it affects are replanned."""
        patch = read_terrain(shape, cost, name, speed)
        self._world.command()
        self._world.space.add_terrain(patch)
        self._world.get(ExternalChanges).on_terrain_changed(patch.shape)
        return patch

    def add_marker(self, name: str, place: PointLike | Shape) -> str:
        """Name a point or a shape, as `Level.add_marker` does, and give the name back."""
        markers = self._world.resource(Markers)
        check_new_name(name, "marker", markers.by_name)
        marker = read_marker(str(name), place)
        self._world.command()
        markers.by_name[marker.name] = marker
        return marker.name


def remove_fixtures(world: World, fixtures: list[Fixture]) -> list[int]:
    """Take them out, or raise if one is not there. Gives their entities, to be deleted."""
    space, changes = world.space, world.get(ExternalChanges)
    fixtures = list({id(each): each for each in fixtures}.values())
    links = Counter(each for each in fixtures if isinstance(each, Link))  # equal ones are alike
    for each in fixtures:
        if not _is_here(world, each, links):
            raise not_here(each)
    walls = list(dict.fromkeys(filter(None, map(wall_behind, fixtures))))
    doors = dict.fromkeys(each for each in fixtures if isinstance(each, Door))
    for wall in walls:
        space.remove_wall(wall)
    entities = world.get(Walls).release(walls) + [_remove_door(world, it.name) for it in doors]
    if walls or doors:
        changes.retry_depenetration()
    for each in fixtures:
        match each:
            case Terrain():
                space.remove_terrain(each)
                changes.on_terrain_changed(each.shape)
            case Link():
                space.remove_link(each)
            case str():
                world.resource(Markers).by_name.pop(each, None)
    return entities


def not_here(thing: Any) -> FootfallError:
    hint = "; only a marker is removed by its name" * isinstance(thing, str)
    return FootfallError(f"cannot remove {brief(thing)}: it is not in this simulation{hint}")


def _is_here(world: World, fixture: Fixture, links: Counter[Link]) -> bool:
    """`links` counts those that are to go, of which there have to be as many."""
    match fixture:
        case str():
            return fixture in world.resource(Markers).by_name
        case Terrain():
            return world.space.has_terrain(fixture)
        case Door():
            return has_door(world, fixture)
        case Link():
            return world.space.geometry.links.count(fixture) >= links[fixture]
    return world.space.has_wall(cast(Wall, wall_behind(fixture)))


def _remove_door(world: World, name: str) -> int:
    """Take out a door, and give its entity."""
    slot = world.space.geometry.door_slots[name]
    world.space.remove_door(name)
    world.get(DoorTimers).on_removed(slot)
    return world.doors.pop(name)
