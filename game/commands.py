"""The methods of a `Simulation` that put things into the world, and take them out."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Crate
from footfall.components.access import Access, rule_among, rule_of
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, number, positive, read_name, whole
from footfall.components.flows import MAX_COUNT, MAX_RATE, CounterState, SourceState
from footfall.components.records import Array, as_pairs
from footfall.components.tables import ENTITIES
from footfall.components.teams import Hostility, team_number
from footfall.game.building import Building, Fixture, not_here, remove_fixtures
from footfall.game.esper_sync import check_change
from footfall.game.handles import fields, flows, services
from footfall.game.handles.agents import Agent
from footfall.game.handles.doors_and_crates import Obstacle, check_crate_fits
from footfall.game.handles.entities import HandleCache, belongs_to, copies_of, is_there, row_in
from footfall.game.handles.fields import Fog, ScalarField
from footfall.game.handles.flows import Counter, Sink, Source
from footfall.game.handles.groups import Group, group_of
from footfall.game.handles.services import Service
from footfall.game.handles.shooting import shoot
from footfall.game.handles.spawning import check_newcomers, left_out_of, spawn_agents
from footfall.game.handles.things import Thing, Things, place_things, thing_of, things_in
from footfall.game.pathfinder import read_radius
from footfall.game.scripts.scheduler import Scheduler, SourceScript, check_script
from footfall.game.world import World
from footfall.systems import arguments
from footfall.systems.arguments import Point, PointLike, PointsLike, Shape, read_area, read_flag
from footfall.systems.flows import check_can_count
from footfall.systems.flows.sites import read_site
from footfall.systems.flows.sources import check_goals, check_has_ground
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.placement import free_spots
from footfall.systems.places import Place, area_of
from footfall.systems.spatial import lighting

MAX_AGENTS = 5_000_000
_Added = Obstacle | Source | Sink | Counter | Service | ScalarField | Fog
Removable = Agent | Group | Thing | Things | _Added | Fixture


@atomic_members
class Commands(Building):
    """The commands of a `Simulation`. Each checks everything before it changes anything."""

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
        world, point = self._world, np.array([arguments.read_point(position, "position")])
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
        world, spots = self._world, arguments.read_points(points, "points")
        body = _body_arguments(radius, speed, acceleration, mass, turn_rate, layer, avoids)
        return group_of(world, spawn_agents(world, spots, components, body, facing, copies=True))

    def place(self, point: PointLike, *components: Any) -> Thing:
        """Add a thing with the given components. It blocks nothing, and moves by a `Velocity`."""
        world, points = self._world, np.array([arguments.read_point(point, "point")])
        rows = place_things(world, points, components, copies=False)
        return thing_of(world, world.store.others[ENTITIES].item(rows.item()))

    def place_many(self, points: Sequence[PointLike] | Array, *components: Any) -> Things:
        """Add a thing at each point, each with its own copy of the components.

        The fields of a `Columns` take one value for all or one each.
        """
        world, spots = self._world, arguments.read_points(points, "points")
        return things_in(world, place_things(world, spots, components, copies=True))

    def shoot(
        self,
        source: Agent | Group | Thing | Things | Sequence[Agent | Thing] | PointLike | PointsLike,
        velocities: PointLike | PointsLike,
        *components: Any,
        range: ArrayLike = math.inf,
        radius: ArrayLike = 0.0,
    ) -> Things:
        """Fire shots from agents, things or points. Each has its own copy of the components.

        There is one for each source or each velocity, and `range` and `radius` take one value for
        all or one each. A shot passes its shooter's team and whatever is see-through. It is removed
        at the end of the tick in which it hits anything else, or runs out of range.
        """
        return shoot(self._world, source, velocities, components, range, radius)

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
        return None if focus is None else arguments.as_pair(focus)

    @focus.setter
    def focus(self, value: Agent | PointLike | None) -> None:
        self._world.command()
        state = self._world.get(NavigationSystem).state
        if isinstance(value, Agent):
            row_in(self._world, value)
            state.focus = value.entity
        else:
            state.focus = None if value is None else arguments.read_point(value, "focus")

    @property
    def ambient(self) -> float:
        """The light that is everywhere, from 0 to 1. At 1, as it starts, a `Light` adds nothing."""
        return self._world.get(lighting.LightIndex).ambient.level

    @ambient.setter
    def ambient(self, value: float) -> None:
        level = number(value, "ambient", least=0, most=1)
        self._world.command()
        prepare_package(lighting.__name__)
        self._world.get(lighting.LightIndex).ambient.level = level

    def set_hostile(self, team: str, other: str, *, hostile: bool = True) -> None:
        """Have two teams neither make way for each other, nor push each other along.

        It holds for whoever has either `Team`, now or later. `hostile=False` makes peace.
        """
        numbers = [team_number(read_name(name, "a team")) for name in (team, other)]
        is_hostile = read_flag(hostile, "hostile")
        self._world.command()
        self._world.resource(Hostility).set(numbers[0], numbers[1], is_hostile)

    def add_obstacle(self, shape: Shape, see_through: bool = False) -> Obstacle:
        """Add a crate that agents walk round, or shove if they must."""
        area, is_clear = read_area(shape, "an obstacle"), read_flag(see_through, "see_through")
        self._world.command()
        check_crate_fits(self._world, area)
        entity = self._world.entities.create_fixture(Crate())
        self._world.space.obstacles.add(entity, area, not is_clear)
        return Obstacle(self._world, entity)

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
        script: Callable[..., Any] | None = None,
    ) -> Source:
        """Spawn `rate` agents a second, up to `count`, on free spots of a place, and send them `to`
        another. Each has its own copy of the components, and runs `script(agent)`. The other
        options are those of `spawn`.
        """
        world, rule = self._world, rule_among(components)
        site = read_site(place, world.space, "a source")
        options = _body_arguments(radius, speed, acceleration, mass, turn_rate, layer, avoids)
        body = check_newcomers(world, components, options)
        check_change(world.hooks, {}, {type(each): each for each in (body, *components)})
        template = body, *copies_of(world, components, 1)[0]  # which later changes miss
        rate = positive(rate, "rate", most=MAX_RATE)
        count = MAX_COUNT if count is None else whole(count, "count", most=MAX_COUNT - 1)
        goals, facing = flows.read_goals(world, to), number(facing, "facing")
        name = None if name is None else read_name(name, "an agent")
        check_goals(world.space, goals, rule)
        check_has_ground(world.space, site, body.radius, rule)
        if script is not None:
            check_script(script, (None,), {})
        began, left_out = world.clock.tick, left_out_of(options)
        source = SourceState(site, rate, count, began, goals, left_out, facing, name)
        handle = flows.add_flow(Source, world, source, template)
        if script is not None:
            in_plugin = world.schedule.origin.in_plugin
            world.get(Scheduler).of_sources[handle.entity] = SourceScript(script, in_plugin)
        return handle

    def add_sink(self, place: PointLike | Shape | str) -> Sink:
        """Remove whoever enters a marker, shape, line or point, at the end of that tick."""
        site = read_site(place, self._world.space, "a sink")
        return flows.add_flow(Sink, self._world, CounterState(site))

    def add_counter(self, place: Shape | str) -> Counter:
        """Count who crosses a line, which may be given as two points, or who is in an area."""
        check_can_count(site := read_site(place, self._world.space, "a counter"))
        return flows.add_flow(Counter, self._world, CounterState(site))

    def add_service(
        self,
        places: PointLike | str | Sequence[PointLike | str] | Array,
        *,
        line: Sequence[PointLike] | Array | Shape | str | None = None,
    ) -> Service:
        """Add places that hold one agent each, for `Agent.use`. The first to come is served first.

        The queue stands along `line`, from its first point. With none, they wait round about.
        """
        return services.add_service(self._world, places, line)

    def add_field(self, name: str, *, cell: float = 0.5) -> ScalarField:
        """Add a grid of zeros over the level, with cells `cell` metres wide, and an overlay."""
        return fields.add_field(self._world, name, cell)

    def add_fog(self, team: str, *, cell: float = 1.0) -> Fog:
        """Keep track of what the `Vision` of a team's members covers, and what it ever has."""
        return fields.add_fog(self._world, team, cell)

    def remove(self, thing: Removable | Iterable[Removable]) -> None:
        """Take out agents, things, anything that an `add_` method gave, or a list of those.

        A level's own parts go too, a marker by its name. An agent or a thing may be removed twice.
        """
        (world := self._world).command()
        is_one = isinstance(thing, Agent | Group | Things | str | bytes) or not np.iterable(thing)
        things: list[Any] = [thing] if is_one else list(thing)  # type: ignore[arg-type]
        fixtures = [each for each in things if isinstance(each, Fixture)]
        others = (each for each in things if not isinstance(each, Fixture))
        entities = [entity for each in others for entity in _entities_to_remove(world, each)]
        _delete(world, entities + remove_fixtures(world, fixtures))

    def noise(self, point: PointLike, range: float) -> None:
        """A sound that carries `range` metres, round walls and through open doors."""
        noise = arguments.read_point(point, "a noise"), number(range, "range", least=0)
        self._world.command()
        self._world.get(PerceptionSystem).state.noises.append(noise)


def _entities_to_remove(world: World, thing: Any) -> list[int]:
    """Raise unless a thing can be taken out of this world, and give the entities that go."""
    if isinstance(thing, Group | Things) and belongs_to(world, thing):
        return list(thing.entities.tolist())
    if isinstance(thing, Agent | Thing) and belongs_to(world, thing):
        return [thing.entity] * thing.alive
    if isinstance(thing, ScalarField) and fields.is_of_a_fog(thing):
        raise FootfallError("a fog's fields go with it, so remove the fog itself")
    if isinstance(thing, _Added) and belongs_to(world, thing) and is_there(thing):
        return [thing.entity]
    raise not_here(thing)


def _delete(world: World, entities: list[int]) -> None:
    """Delete entities, even if a `finally` block of one of their scripts raises."""
    errors: list[BaseException] = []
    with world.esper:
        for entity in entities:  # while it is alive, since `finally` blocks may still command it
            for task in world.get(Scheduler).tasks_of(entity):
                try:
                    task.script.cancel()
                except Exception as error:
                    errors.append(error)
        world.entities.delete(entities)
    for other in errors[1:]:
        errors[0].add_note(f"(another script raised too: {other!r})")
    if errors:
        raise errors[0]


def _body_arguments(*values: Any) -> dict[str, Any]:
    names = "radius", "speed", "acceleration", "mass", "turn_rate", "layer", "avoids"
    return dict(zip(names, values, strict=True))
