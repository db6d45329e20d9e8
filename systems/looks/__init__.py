"""The looks plugin: keeps poses, and puts looks, things, light, fields and fog into frames."""

import math
from collections import ChainMap
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from footfall.components import Look, Team, Vision
from footfall.components.body import bodies_of
from footfall.components.fields import FIELDS, FOGS, Fields
from footfall.components.frame_parts import Records
from footfall.components.light import AMBIENT, LIGHTS
from footfall.components.looks import (
    APPEARANCES,
    FIXTURES,
    LOOKS,
    PARTS,
    STYLE_FIELDS,
    STYLES,
    THINGS,
    StringTable,
)
from footfall.components.poses import POSES, STRIDES, stride_unit
from footfall.components.records import Array
from footfall.components.senses import VISION
from footfall.components.teams import TEAM_NUMBERS
from footfall.systems.looks import posing
from footfall.systems.looks.fixtures import FixtureTracker
from footfall.systems.looks.grids import field_grids, fog_grids
from footfall.systems.looks.lights import ambient_light, lights
from footfall.systems.looks.team_colours import TeamColours
from footfall.systems.looks.things import ThingTracker
from footfall.systems.plugin import PluginHost

T = TypeVar("T")


def install(world: PluginHost) -> None:
    world.add_resource(StringTable())
    posing.install(world)
    colours = TeamColours(world)
    world.hooks.frame[APPEARANCES] = _between_commands(world, partial(_appearances, world, colours))
    world.hooks.frame[POSES] = partial(posing.agent_poses, world)
    world.hooks.frame[STRIDES] = partial(_strides, world)
    world.hooks.frame[FIXTURES] = FixtureTracker(world).fixtures
    world.hooks.frame[THINGS] = ThingTracker(world, colours).things
    world.hooks.frame[AMBIENT] = partial(ambient_light, world)
    world.hooks.frame[LIGHTS] = partial(lights, world)
    world.hooks.frame[FIELDS] = lambda: field_grids(world.resource(Fields))
    world.hooks.frame[FOGS] = lambda: fog_grids(world.resource(Fields))


def _between_commands(world: PluginHost, read: Callable[[], T]) -> Callable[[], T]:
    """A reader of what only commands change about agents, so that frames share it meanwhile."""
    read_at = lru_cache(1)(lambda *moment: read())
    return lambda: read_at(world.agents.version, world.store.commands)


def _appearances(world: PluginHost, colours: TeamColours) -> Records | None:
    """Every agent's appearance; or None if all are drawn plainly."""
    agents = world.agents
    has_looks, has_teams, has_eyes = (agents.has(kind).any() for kind in (Look, Team, Vision))
    if not (has_looks or has_teams or has_eyes):
        return None
    everyone, table = agents.everyone(), APPEARANCES.blank(len(agents)).table
    rows = everyone.run or everyone.rows
    for part in PARTS if has_looks else ():
        table[part] = agents.column((LOOKS, part))[rows]
    for part in STYLE_FIELDS if agents.has_made(STYLES) else ():
        table[part] = agents.column((STYLES, part))[rows]
    for part in ("range", "fov") if has_eyes else ():
        table[part] = np.minimum(agents.column((VISION, part))[rows], 1e9)
    if has_teams:
        teams = table["team"] = agents[TEAM_NUMBERS][everyone.rows]
        colours.choose_for(teams, everyone.entities)
        table["color"] = np.where(table["color"] == 0, colours.of(teams), table["color"])
    return Records(table, ChainMap(world.resource(StringTable).strings, colours.strings))


def _strides(world: PluginHost) -> Array | None:
    """How far each agent has just gone; or None if none has gone far."""
    velocities, rate = bodies_of(world.agents).velocity, world.clock.rate
    speed_unit = stride_unit(rate) * rate
    if np.abs(velocities.view(np.float64)).max(initial=0) < speed_unit / math.sqrt(2):
        return None
    return (np.abs(velocities[world.agents.everyone().rows]) / speed_unit).astype(np.int64)
