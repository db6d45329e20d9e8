"""The methods of a `Simulation` that find things in the world, ask about it, and show it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from footfall.components.access import Access, rule_of
from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, amount, brief, number
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.components.things import ThingEntity
from footfall.game.handles.agents import Agent
from footfall.game.handles.camera import GameCamera
from footfall.game.handles.doors_and_crates import Door, Obstacle, door_named
from footfall.game.handles.drawing import Drawing
from footfall.game.handles.entities import HandleCache, read_kinds
from footfall.game.handles.fields import Fog, ScalarField, every_fog, fields_by_name
from footfall.game.handles.flows import Counter, Sink, Source, every
from footfall.game.handles.groups import Group, group_of, live_group
from footfall.game.handles.input import Input
from footfall.game.handles.rays import Hit, Hits, Ignored, cast_many, cast_one
from footfall.game.handles.rooms import Room, Rooms
from footfall.game.handles.services import Service
from footfall.game.handles.things import Thing, Things, live_things, thing_of
from footfall.game.levels.base import warn_on_edit
from footfall.game.levels.level import Level, renderers
from footfall.game.pathfinder import Pathfinder, pathfinder_in, read_radius, would_block
from footfall.game.recording.construction import LiveConstruction
from footfall.game.state.resource_codec import add_built_in
from footfall.game.world import World
from footfall.systems.arguments import (
    PointLike,
    Shape,
    read_area,
    read_flag,
    read_one_or_more_points,
    read_point,
    unknown,
)
from footfall.systems.navigation.search.workspace import Answer
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.places import Place, spots_of
from footfall.systems.schedule import MAIN_PHASES
from footfall.systems.spatial.cell_grid import inside
from footfall.systems.spatial.lighting import LightIndex
from footfall.systems.spatial.raycast.ray_caster import RayCaster
from footfall.systems.spatial.raycast.visible_area import visible_area

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Stats:
    """What navigation did in the last tick, and totals since the start."""

    expanded: int  # nodes
    work: int  # units of the search budget
    queued: int  # requests still waiting
    arrived: int  # moves, in all
    answers: Mapping[str, int]  # requests in all: by_area, by_sight, by_search, through_obstacles
    system_ms: Mapping[str, float]


def install(world: World) -> None:
    """The plugin that gives a simulation its `level`, `input`, `draw`, `camera` and rays."""
    world.provide(level := world.level.copy())
    warn_on_edit(level)
    world.provide(LiveConstruction(world.space))
    world.provide(Input(world))
    world.provide(Drawing(world))
    world.provide(GameCamera(world))
    world.provide(RayCaster(world.space, world.neighbours, world.workers))


@atomic_members
class Queries:
    """The queries of a `Simulation`. None of them changes the run."""

    _world: World

    @property
    def level(self) -> Level:
        """The level as it was at the start. Changing it changes nothing else, and warns."""
        return self._world.get(Level)

    @property
    def agents(self) -> list[Agent]:
        """Every living agent, in spawn order."""
        return list(self.group())

    def agent(self, entity: int) -> Agent:
        """The handle for an agent's esper entity."""
        entity = self._entity_among(self._world.agents.row_of, entity, "an agent")
        return self._world.get(HandleCache).agent(entity)  # type: ignore[no-any-return]

    def group(self, *kinds: type, without: type | Sequence[type] = ()) -> Group:
        """A live `Group` of the agents that have all of `kinds`, and none of `without`."""
        return live_group(self._world, read_kinds(kinds), read_kinds(without))

    def thing(self, entity: int) -> Thing:
        """The handle for a thing's esper entity."""
        number = self._entity_among(self._world.store.others.row_of, entity, "a thing")
        if ThingEntity not in self._world.components_of(number):
            raise FootfallError(f"entity {number} is not a thing of this simulation")
        return thing_of(self._world, number)

    def things(self, *kinds: type, without: type | Sequence[type] = ()) -> Things:
        """Live `Things`: those that have all of `kinds`, and none of `without`. Shots count."""
        return live_things(self._world, read_kinds(kinds), read_kinds(without))

    def obstacle(self, entity: int) -> Obstacle:
        """The handle for a crate's esper entity."""
        crates = self._world.space.obstacles.crates
        return Obstacle(self._world, self._entity_among(crates, entity, "an obstacle"))

    def door(self, name: str) -> Door:
        """The handle for a door."""
        if not isinstance(name, str) or name not in self._world.doors:
            raise unknown("door", name, self._world.doors)
        return door_named(self._world, name)

    @property
    def sources(self) -> list[Source]:
        """Every source, in the order of adding."""
        return every(Source, self._world)

    @property
    def sinks(self) -> list[Sink]:
        """Every sink, in the order of adding."""
        return every(Sink, self._world)

    @property
    def counters(self) -> list[Counter]:
        """Every counter, in the order of adding."""
        return every(Counter, self._world)

    @property
    def services(self) -> list[Service]:
        """Every service, in the order of adding."""
        return every(Service, self._world)

    def field(self, name: str) -> ScalarField:
        """The handle for a field."""
        known = fields_by_name(self._world)
        if not isinstance(name, str) or name not in known:
            raise unknown("field", name, known)
        return known[name]

    @property
    def fields(self) -> list[ScalarField]:
        """Every field that `add_field` gave, in the order of adding."""
        return list(fields_by_name(self._world).values())

    @property
    def fogs(self) -> list[Fog]:
        """Every fog, in the order of adding."""
        return every_fog(self._world)

    def raycast(
        self,
        a: PointLike,
        b: PointLike,
        radius: float = 0.0,
        ignore: Ignored = None,
        agents: bool = True,
        *,
        sight: bool = False,
    ) -> Hit | None:
        """The first wall, shut door, crate or body from `a` to `b`, see-through or not, or None.

        A `radius` sweeps a disc. `ignore` is an agent, group, crate, door or wall, or a list of
        them. Without `agents`, it passes through every body. With `sight`, it stops only at what
        stops a `Vision`, so it passes bodies and whatever is see-through.
        """
        return cast_one(self._world, a, b, radius, ignore, agents, sight)

    def raycast_many(
        self,
        starts: PointLike | Sequence[PointLike] | Array,
        ends: PointLike | Sequence[PointLike] | Array,
        radius: float = 0.0,
        ignore: Ignored = None,
        agents: bool = True,
        *,
        sight: bool = False,
    ) -> Hits:
        """`raycast` for many rays at once, as arrays. They may all share one start, or one end."""
        return cast_many(self._world, starts, ends, radius, ignore, agents, sight)

    def visible_from(self, point: PointLike, range: float = 12.0) -> shapely.Polygon:
        """The ground with a clear line of sight to a point, out to `range` metres, lit or not.

        It is empty from inside a wall or an opaque crate, and from outside the level.
        """
        eye, reach = read_point(point, "point"), amount(range, "range")
        self._world.refresh()
        return visible_area(self._world.space, eye, reach)

    def light_at(self, points: PointLike | Sequence[PointLike] | Array) -> Any:
        """How well lit a point is, from 0 to 1; or for many points, an array of that.

        It is `ambient`, and what each `Light` with a clear line of sight adds.
        """
        spots = read_one_or_more_points(points, "points")
        self._world.refresh()
        levels = self._world.get(LightIndex).levels_at(np.atleast_1d(spots))
        return levels if spots.ndim else levels.item()

    def agents_near(self, point: PointLike, range: float) -> list[Agent]:
        """The agents whose centres are within `range` metres, in spawn order."""
        centre, reach = read_point(point, "point"), number(range, "range", least=0)
        rows, at = self._centres()
        return self._world.get(HandleCache).in_rows(rows[np.abs(at - centre) <= reach])

    def agents_in(self, shape: Shape | str) -> Group:
        """The agents whose centres are now in a shape or a marker's area, or on its border."""
        name = f"the marker {shape!r}" if isinstance(shape, str) else "shape"
        (spot,) = spots_of(shape, self._world.space) if isinstance(shape, str) else [shape]
        if isinstance(shape, str) and isinstance(spot, complex):
            raise FootfallError(f"{name} is a point; use agents_near for that")
        area = read_area(spot, name)
        rows, at = self._centres()
        near = np.flatnonzero(inside(at, area.bounds))
        is_in = shapely.intersects_xy(area, at[near].real, at[near].imag)
        return group_of(self._world, rows[near[is_in]])

    def room_at(self, point: PointLike) -> Room | None:
        """The ground round a point that walls and doors, open or shut, enclose.

        It is None in a wall, in a door, and outside the level.
        """
        spot = read_point(point, "point")
        self._world.refresh()
        return self._world.get(Rooms).at(spot)

    def pathfinder(self, radius: float = 0.3, *, access: Access | None = None) -> Pathfinder:
        """A `Pathfinder` on the world as it is, which keeps up as the world changes."""
        return pathfinder_in(self._world, radius, rule_of(access))

    def would_block(
        self,
        shape: Shape,
        start: Place,
        goal: Place,
        radius: float = 0.3,
        *,
        access: Access | None = None,
    ) -> bool:
        """Whether a wall there would cut the last way from `start` to `goal`, for such a body.

        It is False if there is no way as it is. Crates and agents never block one.
        """
        wall, size, rule = Wall(read_area(shape, "a wall")), read_radius(radius), rule_of(access)
        return would_block(self._world, wall, start, goal, size, rule)

    @property
    def stats(self) -> Stats:
        """What navigation did in the last tick, and totals since the start."""
        navigation, schedule = self._world.get(NavigationSystem), self._world.schedule
        queue, counts = navigation.queue.state, navigation.queue.state.answers
        answers = {
            "by_area": counts[Answer.BY_AREA],
            "by_sight": counts[Answer.BY_SIGHT],
            "by_search": counts[Answer.BY_SEARCH] + counts[Answer.EXHAUSTED],
            "through_obstacles": counts[Answer.THROUGH_OBSTACLES],
        }
        times = {name: 1000 * schedule.seconds_in(phase) for name, phase in MAIN_PHASES.items()}
        arrived = navigation.state.arrivals
        return Stats(queue.expanded, queue.work, queue.queued, arrived, answers, times)

    @property
    def input(self) -> Input:
        """The player's keys and mouse. With no window, nothing is pressed unless a test does it."""
        return self._world.get(Input)

    @property
    def draw(self) -> Drawing:
        """Text, circles and lines over the world, which last until the next tick."""
        return self._world.get(Drawing)

    @property
    def camera(self) -> GameCamera:
        """What the game view looks at."""
        return self._world.get(GameCamera)

    def render(
        self,
        size: int | tuple[int, int] = (800, 600),
        overlays: Iterable[str] = (),
        *,
        game: bool = False,
    ) -> "Image":
        """A Pillow picture of the whole level as it is now. It needs OpenGL, but no display.

        `size` is the width and height in pixels, or one number for the longer side. The first fog
        and any darkness are shown, unless `overlays` has "no-fog" or "no-dark". With `game`, it is
        what a player sees through `camera`, and one number is the width of a 16:9 picture.
        """
        return renderers["image"](self, size, overlays, read_flag(game, "game"))  # type: ignore[no-any-return]

    def _repr_png_(self) -> bytes | None:
        return renderers["png"](self)  # type: ignore[no-any-return]

    def _entity_among(self, entities: Mapping[int, object], entity: object, what: str) -> int:
        """Check that a user's number is one of these entities."""
        self._world.refresh()
        if not isinstance(entity, Integral | float) or entity not in entities:
            raise FootfallError(f"entity {brief(entity)} is not {what} of this simulation")
        return int(entity)

    def _centres(self) -> tuple[Array, Array]:
        """Everyone's row and position, in spawn order."""
        self._world.refresh()
        rows = self._world.agents.everyone().rows
        return rows, bodies_of(self._world.agents).at[rows]


add_built_in(Stats)
