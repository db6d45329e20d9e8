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
from footfall.game.arguments import read_facings
from footfall.game.engine.component_checks import check_has_single_values
from footfall.game.engine.core import Engine
from footfall.game.engine.memory_estimates import checking_memory
from footfall.game.engine.placement import check_on_floor
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import copies_of
from footfall.game.handles.fixtures import Fixture
from footfall.game.handles.groups import Group
from footfall.systems.navigation.graphs.size_classes import SizeClasses, planned_radii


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
    count, body = len(points), check_newcomers(engine, components, build)
    is_pedestrian = _has_pedestrian(components)
    check_on_floor(engine.space, points, "spawn", rule_among(components))
    facings, figures = read_facings(facing, count), _figures_of(body, count)
    for component in () if copies else {type(each): each for each in components}.values():
        check_has_single_values(component)
    with checking_memory(engine, count, components, are_new=True):
        extras = copies_of(engine, components, count) if copies else [components]
        engine.agents.reserve(count)
    # Nothing can go wrong from here on.
    _enrol(engine.navigation.sizes, figures["radius"], count, is_pedestrian)
    if is_pedestrian:
        figures |= {name: draw(engine.rng, count) for name, draw in _draws_for(build).items()}
    rows = np.array(engine.esper_sync.enlist(extras), np.int64)
    if count == 1 and np.ndarray not in map(type, (facings, *figures.values())):
        # numpy is several times as quick with a plain index.
        _fill_in(engine, rows.item(), points.item(), facings, figures)
    elif count:
        _fill_in(engine, rows, points, facings, figures)
    if len(engine.agents) % _CROWD < count:
        with suppress(MemoryError):  # they are there, and the next tick may find the memory
            engine.prewarm(rule_among(components))
    return rows


def check_newcomers(engine: Engine, components: Sequence[Any], build: Mapping[str, Any]) -> Body:
    """Gives their `Body`, at its broadest if the radius is to be drawn."""
    body = Body(**{name: value for name, value in build.items() if value is not _USUAL[name]})
    if _has_pedestrian(components) and "radius" in _draws_for(build):
        body.radius = SHOULDERS  # whose graph serves them all
    engine.command()
    engine.esper_sync.admission.check([body, *components])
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
    engine: Engine, rows: Array | int, points: Any, facings: Any, figures: Mapping[str, Any]
) -> None:
    bodies = bodies_of(engine.agents)
    for name, values in figures.items():
        engine.agents.column(_BUILD[name])[rows] = values
    bodies.at[rows], engine.agents.column(_FACING)[rows] = points, facings
    engine.external_changes.displace(rows)


def _enrol(sizes: SizeClasses, radii: Array | float, count: int, is_pedestrian: bool) -> None:
    if isinstance(radii, np.ndarray):
        sizes.assign(planned_radii(radii, is_pedestrian))
    elif count:
        sizes.assign_one(radii, is_pedestrian)


def remove_things(engine: Engine, things: object) -> None:
    engine.command()
    if isinstance(things, Agent) and things._engine is engine:
        remove_entities(engine, [things.entity] * things.alive)
        return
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
    """Delete entities, even if a `finally` block of one of their scripts raises."""
    errors: list[BaseException] = []
    with engine.world:
        for entity in agents:  # while it is alive, since `finally` blocks may still command it
            for script in engine.scheduler.scripts_of(entity):
                try:
                    script.cancel()
                except Exception as error:
                    errors.append(error)
        engine.esper_sync.delete([*agents, *fixtures])
    for other in errors[1:]:
        errors[0].add_note(f"(another script raised too: {other!r})")
    if errors:
        raise errors[0]


def _clear_ground(engine: Engine, walls: list[Wall], patches: Iterable[Terrain]) -> None:
    for wall in dict.fromkeys(walls):
        engine.space.remove_wall(wall)
    if walls:
        engine.external_changes.retry_depenetration()
    for patch in patches:
        engine.space.remove_terrain(patch)
        engine.external_changes.take_in_terrain(patch.shape)


def _listed(things: Any) -> list[object]:
    is_one = isinstance(things, Group | str | bytes) or not np.iterable(things)
    return [things] if is_one else list(things)
