"""Puts the light into frames, while it is not full day."""

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.frame_parts import EntityRecords
from footfall.components.light import LIGHT_COLORS, LIGHTS, AmbientLight, Light
from footfall.components.records import NOBODY, Array, Flags, Points, joined
from footfall.components.tables import ENTITIES
from footfall.components.things import CARRIERS, SHOTS, positions_of, select_things, velocities_of
from footfall.systems.jit.compiled import entry
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.vectors import unit
from footfall.systems.spatial.visibility import Occluders, is_hidden, occluders_in, viewpoint_at
from footfall.systems.spatial.walls import NOWHERE

_OFF_THE_WALL = 1e-3  # m, for a light that is on one; a recording rounds by less


def ambient_light(world: PluginHost) -> tuple[float] | None:
    level = world.resource(AmbientLight).level
    return (level,) if level < 1.0 else None


def lights(world: PluginHost) -> EntityRecords | None:
    """A record for each thing and then each agent that shines."""
    if world.resource(AmbientLight).level == 1.0:
        return None
    table = joined([_of_things(world), _of_agents(world)])
    if not len(table):
        return None
    points, shines = table["at"].copy(), table["range"] > 0
    _find_viewpoints(occluders_in(world.space), points, shines)
    table["is_carried"] &= points == table["at"]
    table["at"], table["entity"] = points * ~table["is_carried"], table["entity"] * shines
    return LIGHTS.blank(0)._replace(base=table)


def _of_things(world: PluginHost) -> Array:
    others = world.store.others
    rows = select_things(others, (Light,)).rows
    table = np.zeros(len(rows), LIGHTS.dtype)
    if len(rows):
        shots, carriers = others[SHOTS].take(rows), others[CARRIERS]["row"][rows]
        table["entity"], table["at"] = others[ENTITIES][rows], positions_of(world.store, rows)
        table["range"] = others.column(Light.range.column)[rows] * ~shots["has_ended"]
        table["rgb"] = others[LIGHT_COLORS]["rgb"][rows]
        table["is_carried"] = is_carried = carriers != NOBODY
        table["step"] = velocities_of(others)[rows] * ~is_carried / world.clock.rate
        table["agent"] = shots["shooter"]
        table["agent"][is_carried] = world.agents[ENTITIES][carriers[is_carried]]
    return table


def _of_agents(world: PluginHost) -> Array:
    rows, entities, _ = world.agents.select((Light,))
    table = np.zeros(len(rows), LIGHTS.dtype)
    if len(rows):
        table["entity"], table["agent"], table["is_carried"] = entities, entities, True
        table["at"] = bodies_of(world.agents).at[rows]
        table["range"] = world.agents.column(Light.range.column)[rows]
        table["rgb"] = world.agents[LIGHT_COLORS]["rgb"][rows]
    return table


@entry
def _find_viewpoints(occluders: Occluders, points: Points, shines: Flags) -> None:
    """Move those on a wall clear of it, and put out those in a wall or a crate."""
    for index in range(len(points)):
        spot = viewpoint_at(occluders.walls, points[index])
        if spot == NOWHERE or is_hidden(occluders, spot, spot, False):
            shines[index] = False
        elif spot != points[index]:
            points[index] += unit(spot - points[index]) * _OFF_THE_WALL
