"""`sim.shoot`: reads who shoots and how, and makes the shots."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.components import Team, Velocity
from footfall.components.body import MAX_SPEED, Body, bodies_of
from footfall.components.columns import Field
from footfall.components.errors import FootfallError, amount, brief
from footfall.components.records import Array
from footfall.components.teams import NO_TEAM, TEAM_NUMBERS, team_number
from footfall.components.things import SHOTS, ThingEntity, velocities_of
from footfall.game.handles.entities import HandleCache, is_agent, row_in
from footfall.game.handles.entity_sets import rows_of
from footfall.game.handles.groups import Group
from footfall.game.handles.targets import check_world
from footfall.game.handles.things import (
    Thing,
    ThingHandles,
    Things,
    place_things,
    thing_of,
    thing_row_in,
    things_in,
)
from footfall.game.world import World
from footfall.systems.arguments import read_one_or_more_points
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.things import sweeping
from footfall.systems.things.carrying import Carrying
from footfall.systems.things.shots import Shots

_RANGE = Field(float, 0.0, amount)
_RANGE.name = "range"


class _Origins(NamedTuple):
    """Where shots start: arrays with one value each, or none of any dimension for one shooter."""

    at: Array
    shooters: Array | int = 0
    teams: Array | int = NO_TEAM


def install(world: World) -> None:
    """The plugin that keeps a shot and its shooter readable until the hit has been told."""
    shots, handles = world.get(Shots), world.get(ThingHandles)

    def keep_until_told(entity: int, row: int) -> None:
        if not shots.state.has_any_ended:
            handles.awaiting_events.clear()
        elif world.store.others[SHOTS]["has_ended"][row]:
            handles.awaiting_events[entity] = thing_of(world, entity)

    world.hooks.on_removed[ThingEntity].insert(0, keep_until_told)
    world.get(HandleCache).still_named.append(shots.shooters)


def shoot(
    world: World, source: Any, velocities: Any, components: Sequence[Any], reach: Any, radius: Any
) -> Things:
    """Check the arguments of `Simulation.shoot`, and make the shots."""
    world.command()
    origins, vectors = _read_origins(world, source), _read_velocities(velocities)
    if origins.at.ndim and vectors.ndim and len(origins.at) != len(vectors):
        raise FootfallError(f"there are {len(origins.at)} to shoot, but {len(vectors)} velocities")
    points, vectors = np.atleast_1d(*np.broadcast_arrays(origins.at, vectors))
    ranges = _RANGE.check_each(reach, len(points))
    radii = Body.radius.check_each(radius, len(points))
    if Velocity in map(type, components):
        raise FootfallError("a shot's Velocity is made for it, from `velocities`")
    teams = [team_number(each.name) for each in components if isinstance(each, Team)]
    prepare_package(sweeping.__name__)
    rows = place_things(world, points, components, copies=True, moves=True)
    others = world.store.others
    velocities_of(others)[rows], shots = vectors, others[SHOTS]
    shots["is_shot"][rows], shots["shooter"][rows] = True, origins.shooters
    shots["team"][rows] = teams[-1] if teams else origins.teams
    shots["range"][rows], shots["radius"][rows] = ranges, radii
    world.events.keep("hit")
    return things_in(world, rows)


def _read_origins(world: World, source: Any) -> _Origins:
    if isinstance(source, Group | Things):
        check_world(world, source)
    if isinstance(source, Things):
        return _Origins(world.get(Carrying).positions(rows_of(source)))
    if isinstance(source, Thing):
        row = thing_row_in(world, source)
        return _Origins(world.get(Carrying).positions(np.array([row])).reshape(()))
    is_list = isinstance(source, list | tuple)
    if is_list and any(isinstance(each, Thing) for each in source):
        rows = np.array([thing_row_in(world, each) for each in source])
        return _Origins(world.get(Carrying).positions(rows))
    if isinstance(source, Group):
        rows = rows_of(source)
    elif is_agent(source):
        rows = np.array(row_in(world, source))
    elif is_list and any(map(is_agent, source)):
        rows = np.array([row_in(world, each) for each in source])
    else:
        return _Origins(read_one_or_more_points(source, "source"))
    bodies, teams = bodies_of(world.agents), world.agents[TEAM_NUMBERS]
    return _Origins(np.asarray(bodies.at[rows]), bodies.entities[rows], teams[rows])


def _read_velocities(velocities: Any) -> Array:
    vectors = read_one_or_more_points(velocities, "velocities")
    if np.any(np.abs(vectors.real) > MAX_SPEED) or np.any(np.abs(vectors.imag) > MAX_SPEED):
        raise FootfallError(
            f"velocities must be within ±{MAX_SPEED:g} m/s, not {brief(velocities)}"
        )
    return vectors
