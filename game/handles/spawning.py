"""Putting agents into a simulation, and taking things out."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Access, Body, Pedestrian
from footfall.components.access import PLAIN, Rule, rule_of
from footfall.components.body import ESSENTIALS, MOTION, bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.fields import one_each
from footfall.components.level_parts import Terrain, Wall
from footfall.components.people import SHOULDERS, adult_radii, adult_speeds
from footfall.components.records import Array
from footfall.systems.arguments import read_facings
from footfall.game.component_checks import check_has_single_values
from footfall.game.world import World
from footfall.game.world.memory_estimates import checking_memory
from footfall.systems.placement import check_on_floor
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import copies_of
from footfall.game.handles.fixtures import Fixture
from footfall.game.handles.groups import Group
from footfall.systems.navigation.sizes import SizeClasses, planned_radii


class _Usual(float):
    """A default that can be told from the same number given on purpose."""


USUAL_RADIUS, USUAL_SPEED = _Usual(Body.radius.default), _Usual(Body.speed.default)
# The arguments of `spawn` as they are when left out, which need no checking.
_USUAL = {name: field.default for name, field in Body._fields.items()}
_USUAL |= {"radius": USUAL_RADIUS, "speed": USUAL_SPEED}
_BUILD, _FACING = {name: field.column for name, field in Body._fields.items()}, (MOTION, "facing")
_CROWD = 256  # agents; each time that so many more have come, the next tick is prepared for
_DRAWS = {"radius": adult_radii, "speed": adult_speeds}


def spawn_agents(
    world: World,
    points: Array,
    components: Sequence[Any],
    build: Mapping[str, Any],
    facing: ArrayLike,
    *,
    copies: bool,
) -> Array:
    """Returns their rows. `build` is the arguments of their `Body`.

    Without `copies`, the one agent gets the very components given.
    """
    count, body = len(points), check_newcomers(world, components, build)
    is_pedestrian = _has_pedestrian(components)
    check_on_floor(world.space, points, "spawn", rule_among(components))
    facings, figures = read_facings(facing, count), _figures_of(body, count)
    for component in () if copies else {type(each): each for each in components}.values():
        check_has_single_values(component)
    with checking_memory(world, count, components, are_new=True):
        extras = copies_of(world, components, count) if copies else [components]
        world.agents.reserve(count)
    # Nothing can go wrong from here on.
    _enrol(world.navigation.sizes, figures["radius"], count, is_pedestrian)
    if is_pedestrian:
        figures |= {name: draw(world.rng, count) for name, draw in _draws_for(build).items()}
    rows = np.array(world.esper_sync.enlist(extras), np.int64)
    if count == 1 and np.ndarray not in map(type, (facings, *figures.values())):
        # numpy is several times as quick with a plain index.
        _fill_in(world, rows.item(), points.item(), facings, figures)
    elif count:
        _fill_in(world, rows, points, facings, figures)
    if len(world.agents) % _CROWD < count:
        with suppress(MemoryError):  # they are there, and the next tick may find the memory
            world.prewarm(rule_among(components))
    return rows


def check_newcomers(world: World, components: Sequence[Any], build: Mapping[str, Any]) -> Body:
    """Gives their `Body`, at its broadest if the radius is to be drawn."""
    body = Body(**{name: value for name, value in build.items() if value is not _USUAL[name]})
    if _has_pedestrian(components) and "radius" in _draws_for(build):
        body.radius = SHOULDERS  # whose graph serves them all
    world.command()
    world.esper_sync.admission.check([body, *components])
    check_are_extras(components)
    return body


def check_are_extras(components: Sequence[Any]) -> None:
    for component in components:
        if isinstance(component, ESSENTIALS):
            name = type(component).__name__
            raise FootfallError(f"spawn makes the agent's {name} itself, from its other arguments")


def rule_among(components: Sequence[Any]) -> Rule:
    for component in reversed(components):
        if isinstance(component, Access):
            return rule_of(component)
    return PLAIN


def _has_pedestrian(components: Sequence[Any]) -> bool:
    return any(map(isinstance, components, repeat(Pedestrian)))


def _draws_for(build: Mapping[str, Any]) -> dict[str, Any]:
    """What a pedestrian has not been given."""
    left_out = [name for name in _DRAWS if isinstance(build.get(name, USUAL_SPEED), _Usual)]
    return {name: _DRAWS[name] for name in left_out}


def _figures_of(body: Body, count: int) -> dict[str, Any]:
    """The fields that a blank row does not hold already, each with one value or `count`."""
    return {
        name: one_each(value, count, name) if type(value) is np.ndarray else value
        for name, value in body._own.items()
        if type(value) is np.ndarray or value or name == "radius"
    }


def _fill_in(
    world: World, rows: Array | int, points: Any, facings: Any, figures: Mapping[str, Any]
) -> None:
    bodies = bodies_of(world.agents)
    for name, values in figures.items():
        world.agents.column(_BUILD[name])[rows] = values
    bodies.at[rows], world.agents.column(_FACING)[rows] = points, facings
    world.external_changes.displace(rows)


def _enrol(sizes: SizeClasses, radii: Array | float, count: int, is_pedestrian: bool) -> None:
    if isinstance(radii, np.ndarray):
        sizes.enrol(planned_radii(radii, is_pedestrian))
    elif count:
        sizes.enrol_alike(radii, is_pedestrian)


def remove_things(world: World, things: object) -> None:
    world.command()
    if isinstance(things, Agent) and things._world is world:
        remove_entities(world, [things.entity] * things.alive)
        return
    agents: list[int] = []
    fixtures: list[int] = []
    walls: list[Wall] = []
    patches: dict[int, Terrain] = {}  # by identity, since two may be equal
    for thing in _listed(things):
        is_ours = getattr(thing, "_world", None) is world
        if isinstance(thing, Group) and is_ours:
            agents += thing.entities.tolist()
        elif isinstance(thing, Agent) and is_ours:
            agents += [thing.entity] * thing.alive
        elif isinstance(thing, Fixture) and is_ours and thing._is_there:
            fixtures.append(thing.entity)
        elif isinstance(thing, Wall) and thing in world.space.all_walls:
            walls.append(thing)
        elif isinstance(thing, Terrain) and any(thing is each for each in world.space.terrain):
            patches[id(thing)] = thing
        else:
            raise FootfallError(f"cannot remove {brief(thing)}: it is not in this simulation")
    _clear_ground(world, walls, patches.values())
    remove_entities(world, agents, fixtures)


def remove_entities(world: World, agents: Sequence[int], fixtures: Sequence[int] = ()) -> None:
    """Delete entities, even if a `finally` block of one of their scripts raises."""
    errors: list[BaseException] = []
    with world.esper:
        for entity in agents:  # while it is alive, since `finally` blocks may still command it
            for script in world.scheduler.scripts_of(entity):
                try:
                    script.cancel()
                except Exception as error:
                    errors.append(error)
        world.esper_sync.delete([*agents, *fixtures])
    for other in errors[1:]:
        errors[0].add_note(f"(another script raised too: {other!r})")
    if errors:
        raise errors[0]


def _clear_ground(world: World, walls: list[Wall], patches: Iterable[Terrain]) -> None:
    for wall in dict.fromkeys(walls):
        world.space.remove_wall(wall)
    if walls:
        world.external_changes.retry_depenetration()
    for patch in patches:
        world.space.remove_terrain(patch)
        world.external_changes.take_in_terrain(patch.shape)


def _listed(things: Any) -> list[object]:
    is_one = isinstance(things, Group | str | bytes) or not np.iterable(things)
    return [things] if is_one else list(things)
