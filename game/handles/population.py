"""Putting agents into a simulation, and taking things out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Access, Body, Pedestrian, Position
from footfall.components.access import Rule, rule_of
from footfall.components.body import ESSENTIALS, MOTION
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Terrain, Wall
from footfall.components.people import SHOULDERS, adult_radii, adult_speeds
from footfall.components.records import Array
from footfall.game.arguments import read_facings
from footfall.game.engine.core import Engine
from footfall.game.engine.placement import check_on_floor
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import copies_of
from footfall.game.handles.fixtures import Fixture
from footfall.game.handles.groups import Group
from footfall.systems.navigation.sizes import planned_radii


class _Usual(float):
    """A default that can be told from the same number given on purpose."""


USUAL_RADIUS, USUAL_SPEED = _Usual(0.3), _Usual(1.4)
_DRAWS = {"radius": adult_radii, "speed": adult_speeds}


def spawn_agents(
    engine: Engine,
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
    count, roster, body = len(points), engine.roster, check_newcomers(engine, components, build)
    draws = _draws_for(components, build)
    check_on_floor(engine.space, points, "spawn", rule_among(components))
    facings, bodies = read_facings(facing, count), body._copies(count)
    if not copies:
        roster.admission.check_change({}, {type(each): each for each in components})
    extras = copies_of(engine, components, count) if copies else [components]
    # Nothing can go wrong from here on.
    is_pedestrian = any(isinstance(each, Pedestrian) for each in components)
    engine.navigation.sizes.enrol(planned_radii(np.broadcast_to(body.radius, count), is_pedestrian))
    for name, draw in draws.items():
        for own, value in zip(bodies, draw(engine.rng, count).tolist(), strict=True):
            own._own[name] = value
    places = (Position._holding({"x": at.real, "y": at.imag}) for at in points.tolist())
    entities = roster.create(
        (place, own, *more) for place, own, more in zip(places, bodies, extras, strict=True)
    )
    rows = np.array([engine.agents.row_of[entity] for entity in entities], np.int64)
    engine.agents[MOTION]["facing"][rows] = facings
    return rows


def check_newcomers(engine: Engine, components: Sequence[Any], build: Mapping[str, Any]) -> Body:
    """Gives their `Body`, at its broadest if the radius is to be drawn."""
    body = Body(**build)
    if "radius" in _draws_for(components, build):
        body.radius = SHOULDERS  # whose graph serves them all
    engine.command()
    engine.roster.admission.check([body, *components])
    check_are_extras(components)
    return body


def check_are_extras(components: Sequence[Any]) -> None:
    for component in components:
        if isinstance(component, ESSENTIALS):
            name = type(component).__name__
            raise FootfallError(f"spawn makes the agent's {name} itself, from its other arguments")


def rule_among(components: Sequence[Any]) -> Rule:
    return rule_of(next((each for each in reversed(components) if isinstance(each, Access)), None))


def _draws_for(components: Sequence[Any], build: Mapping[str, Any]) -> dict[str, Any]:
    """What a pedestrian has not been given."""
    if not any(isinstance(each, Pedestrian) for each in components):
        return {}
    left_out = [name for name in _DRAWS if isinstance(build.get(name, USUAL_SPEED), _Usual)]
    return {name: _DRAWS[name] for name in left_out}


def remove_things(engine: Engine, things: object) -> None:
    engine.command()
    agents: list[int] = []
    fixtures: list[int] = []
    walls: list[Wall] = []
    patches: dict[int, Terrain] = {}  # by identity, since two may be equal
    for thing in _listed(things):
        is_ours = getattr(thing, "_engine", None) is engine
        if isinstance(thing, Group) and is_ours:
            agents += thing.entities.tolist()
        elif isinstance(thing, Agent) and is_ours:
            agents += [thing.entity] * thing.alive
        elif isinstance(thing, Fixture) and is_ours and thing._is_there:
            fixtures.append(thing.entity)
        elif isinstance(thing, Wall) and thing in engine.space.all_walls:
            walls.append(thing)
        elif isinstance(thing, Terrain) and any(thing is each for each in engine.space.terrain):
            patches[id(thing)] = thing
        else:
            raise FootfallError(f"cannot remove {brief(thing)}: it is not in this simulation")
    _clear_ground(engine, walls, patches.values())
    remove_entities(engine, agents, fixtures)


def remove_entities(engine: Engine, agents: Sequence[int], fixtures: Sequence[int] = ()) -> None:
    with engine.world:
        for entity in agents:  # while it is alive, since `finally` blocks may still command it
            for script in engine.scheduler.scripts_of(entity):
                script.cancel()
        engine.roster.delete([*agents, *fixtures])


def _clear_ground(engine: Engine, walls: list[Wall], patches: Iterable[Terrain]) -> None:
    for wall in dict.fromkeys(walls):
        engine.space.remove_wall(wall)
    if walls:
        engine.upsets.free_the_wedged()
    for patch in patches:
        engine.space.remove_terrain(patch)
        engine.upsets.take_in_terrain(patch.shape)


def _listed(things: Any) -> list[object]:
    is_one = isinstance(things, Group | str | bytes) or not np.iterable(things)
    return [things] if is_one else list(things)
