"""The methods of a `Simulation` that put things into the world, and take them out."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components.access import Access, rule_of
from footfall.components.atomic import atomic_members
from footfall.components.errors import number, read_name, whole
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array, as_pairs
from footfall.components.tables import ENTITIES
from footfall.game.handles import flows, removal
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import row_in
from footfall.game.handles.fixtures import Obstacle, add_crate
from footfall.game.handles.flows import Counter, Sink, Source
from footfall.game.handles.groups import Group, group_of
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.handles.spawning import spawn_agents
from footfall.game.levels.base import read_terrain
from footfall.game.pathfinder import read_radius
from footfall.game.world import World
from footfall.systems.arguments import (
    Point,
    PointLike,
    Shape,
    as_pair,
    read_area,
    read_flag,
    read_point,
    read_points,
)
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.placement import free_spots
from footfall.systems.places import Place, area_of

MAX_AGENTS = 5_000_000
Removable = Agent | Group | Obstacle | Source | Sink | Counter | Wall | Terrain


@atomic_members
class Commands:
    """Each checks everything before it changes anything."""

    _world: World

    def spawn(
        self,
        position: PointLike,
        *components: Any,
        radius: float | None = None,
        speed: float | None = None,
        facing: float = 0.0,
        acceleration: float | None = None,
        name: str | None = None,
        mass: float | None = None,
        turn_rate: float | None = None,
        layer: int = 0,
        avoids: bool = True,
    ) -> Agent:
        """Add an agent with the given extra components. The other options are those of `Body`.

        Left out, `radius` and `speed` are 0.3 and 1.4, or for a `Pedestrian` are drawn at random.
        """
        world, point = self._world, np.array([read_point(position, "position")])
        if name is not None:
            read_name(name, "an agent")
        body = _body_arguments(radius, speed, acceleration, mass, turn_rate, layer, avoids)
        rows = spawn_agents(world, point, components, body, facing, copies=False)
        entity = world.agents[ENTITIES].item(rows.item())
        if name is not None:
            world.names.by_entity[entity] = name
        return world.get(HandleCache).agent(entity)  # type: ignore[no-any-return]

    def spawn_many(
        self,
        points: Sequence[PointLike] | Array,
        *components: Any,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        facing: ArrayLike = 0.0,
        acceleration: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        turn_rate: ArrayLike | None = None,
        layer: ArrayLike = 0,
        avoids: ArrayLike = True,
    ) -> Group:
        """Add an agent at each point, each with its own copy of the components.

        The options, and the fields of a `Columns`, take one value for all or one each.
        """
        world, spots = self._world, read_points(points, "points")
        body = _body_arguments(radius, speed, acceleration, mass, turn_rate, layer, avoids)
        return group_of(world, spawn_agents(world, spots, components, body, facing, copies=True))

    def random_points(
        self,
        n: int,
        within: Shape | str | None = None,
        radius: float = 0.3,
        *,
        access: Access | None = None,
    ) -> Array:
        """An (n, 2) array of spots where bodies overlap no wall, crate, agent or each other.

        None is on ground that one with this `Access` may not enter.
        """
        world, count, radius = self._world, whole(n, "n", most=MAX_AGENTS), read_radius(radius)
        area = None if within is None else area_of(within, world.space, "within")
        world.command()
        return as_pairs(free_spots(world, count, area, radius, rule_of(access)))

    @property
    def focus(self) -> Agent | Point | None:
        """The player, or a point. Requests nearest to it are served first."""
        self._world.refresh()
        if isinstance(focus := self._world.get(NavigationSystem).state.focus, int):
            return self._world.get(HandleCache).agent(focus)  # type: ignore[no-any-return]
        return None if focus is None else as_pair(focus)

    @focus.setter
    def focus(self, value: Agent | PointLike | None) -> None:
        self._world.command()
        state = self._world.get(NavigationSystem).state
        if isinstance(value, Agent):
            row_in(self._world, value)
            state.focus = value.entity
        else:
            state.focus = None if value is None else read_point(value, "focus")

    def add_obstacle(self, shape: Shape, see_through: bool = False) -> Obstacle:
        """Add a crate that agents walk round, or shove if they must."""
        area, is_clear = read_area(shape, "an obstacle"), read_flag(see_through, "see_through")
        return Obstacle(self._world, add_crate(self._world, area, opaque=not is_clear))

    def add_wall(self, shape: Shape, see_through: bool = False) -> Wall:
        """Add a wall. Agents and crates under it are pushed clear."""
        wall = Wall(read_area(shape, "a wall"), read_flag(see_through, "see_through"))
        self._world.command()
        self._world.space.add_wall(wall)
        self._world.get(ExternalChanges).clear_out_of(wall.shape)
        return wall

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

    def add_source(
        self,
        place: PointLike | Shape | str,
        *components: Any,
        rate: float,
        count: int | None = None,
        to: Place | None = None,
        radius: float | None = None,
        speed: float | None = None,
        facing: float = 0.0,
        acceleration: float | None = None,
        name: str | None = None,
        mass: float | None = None,
        turn_rate: float | None = None,
        layer: int = 0,
        avoids: bool = True,
    ) -> Source:
        """Spawn `rate` agents a second, up to `count`, on free spots of a place, and send them `to`
        another. Each has its own copy of the components. The other options are those of `spawn`.
        """
        body = _body_arguments(radius, speed, acceleration, mass, turn_rate, layer, avoids)
        return flows.add_source(self._world, place, components, body, rate, count, to, facing, name)

    def add_sink(self, place: PointLike | Shape | str) -> Sink:
        """Remove whoever enters a marker, shape, line or point, at the end of that tick."""
        return flows.add_sink(self._world, place)

    def add_counter(self, place: Shape | str) -> Counter:
        """Count who crosses a line, which may be given as two points, or who is in an area."""
        return flows.add_counter(self._world, place)

    def remove(self, thing: Removable | Iterable[Removable]) -> None:
        """Take out an agent, group, obstacle, wall, patch of terrain, source, sink or counter.

        It also takes a list of them. An agent may be removed twice.
        """
        removal.remove(self._world, thing)

    def noise(self, point: PointLike, range: float) -> None:
        """A sound that carries `range` metres, round walls and through open doors."""
        noise = read_point(point, "a noise"), number(range, "range", least=0)
        self._world.command()
        self._world.get(PerceptionSystem).state.noises.append(noise)


def _body_arguments(*values: Any) -> dict[str, Any]:
    names = "radius", "speed", "acceleration", "mass", "turn_rate", "layer", "avoids"
    return dict(zip(names, values, strict=True))
