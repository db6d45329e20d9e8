"""The methods of a `Simulation` that build: walls, doors, terrain, links and markers."""

from numbers import Integral
from typing import Any

from footfall.components.atomic import atomic_members
from footfall.components.building import Markers
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Terrain, Wall
from footfall.game.handles.walls import WallHandle, Walls, wall_behind
from footfall.game.levels.base import check_new_name, read_marker, read_terrain, read_wall
from footfall.game.world import World
from footfall.systems.arguments import PointLike, Shape
from footfall.systems.external_changes import ExternalChanges

Fixture = Wall | WallHandle | Terrain | str  # text is a marker's name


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
        return self.wall(wall)

    def wall(self, wall: Wall | WallHandle | int) -> WallHandle:
        """The handle for a standing wall, or for its entity.

        One of the level's own is given its entity when it is first asked for.
        """
        (world := self._world).refresh()
        walls = world.get(Walls)
        is_entity = isinstance(wall, Integral | float)
        found = walls.by_entity.get(wall) if is_entity else wall_behind(wall)  # type: ignore[arg-type]
        if found is None or found not in world.space.all_walls:
            name = f"entity {brief(wall)}" if is_entity else brief(wall)
            raise FootfallError(
                f"{name} is not a wall that stands in this simulation"
                + "; the level's edge has no entity" * isinstance(wall, Wall)
            )
        walls.entity_of(found)
        return walls.handle(found)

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
    for each in fixtures:
        if not _is_here(world, each):
            raise not_here(each)
    walls = list(dict.fromkeys(filter(None, map(wall_behind, fixtures))))
    for wall in walls:
        space.remove_wall(wall)
    if walls:
        changes.retry_depenetration()
    for each in {id(each): each for each in fixtures}.values():
        if isinstance(each, Terrain):
            space.remove_terrain(each)
            changes.on_terrain_changed(each.shape)
        elif isinstance(each, str):
            world.resource(Markers).by_name.pop(each, None)
    return world.get(Walls).release(walls)


def not_here(thing: Any) -> FootfallError:
    problem = (
        "no marker has that name" if isinstance(thing, str) else "it is not in this simulation"
    )
    return FootfallError(f"cannot remove {brief(thing)}: {problem}")


def _is_here(world: World, fixture: Fixture) -> bool:
    match fixture:
        case str():
            return fixture in world.resource(Markers).by_name
        case Terrain():
            return any(fixture is each for each in world.space.terrain)
    return wall_behind(fixture) in world.space.all_walls
