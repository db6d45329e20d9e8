"""Sources: spawn the agents that are due, and send them on their way."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from footfall.components import Body
from footfall.components.access import Rule, rule_among
from footfall.components.body import ESSENTIALS
from footfall.components.columns import fields_of, values_of
from footfall.components.errors import FootfallError, read_name, require
from footfall.components.flows import SourceState
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import as_pairs
from footfall.systems.flows.sites import site_of
from footfall.systems.flows.spawn_points import find_spawn_points, sampler_of
from footfall.systems.places import Nearest, resolve
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Clock
from footfall.systems.spatial.space import Space

_ROUNDING = 1 + 1e-14  # so that 0.29 a second makes 29 in 100 s
_NO_EXTRAS = type, int, float, str, *ESSENTIALS


def spawn_due(world: PluginHost, source: SourceState, template: Sequence[Any]) -> None:
    """Let in as many as are due and have room. The rest wait."""
    source.waiting = _count_due(source, world.clock) - source.spawned
    if source.waiting:
        # Others may since have used up a limit, such as that on filters. Then its people wait.
        with suppress(FootfallError):
            _spawn(world, source, *template)


def check_goals(space: Space, goals: Sequence[str | int], rule: Rule) -> None:
    """Raise unless a source's goals can be gone to, once every agent among them is removed."""
    if shapes := [site_of(each).shape for each in goals if isinstance(each, str)]:
        resolve(Nearest(tuple(shapes)), space, rule)


def check_source(world: PluginHost, source: SourceState, template: Sequence[Any]) -> None:
    """Refuse a source from a file that no run could have made."""
    require(source.began <= world.clock.tick, "a source has yet to begin")
    due = _count_due(source, world.clock)
    require(source.spawned + source.waiting <= due, "a source's figures disagree")
    require(set(source.left_out) <= {"radius", "speed"}, "a source leaves out what it cannot")
    require(len(template) and type(template[0]) is Body, "a source has no Body to give")
    for component in template[1:]:
        require(not isinstance(component, (*_NO_EXTRAS, *ENGINE_MADE)), "a template is wrong")
    if source.name is not None:
        read_name(source.name, "an agent")
    check_goals(world.space, source.goals, rule_among(template))
    sampler_of(source.site, world.space.layout.bounds)


def _count_due(source: SourceState, clock: Clock) -> int:
    """How many a source should have let in by now."""
    exact = source.rate * (clock.tick - source.began) / clock.rate
    return math.floor(min(exact * _ROUNDING, source.count))


def _spawn(world: PluginHost, source: SourceState, body: Body, *components: Any) -> None:
    sim, rule = world.sim, rule_among(components)
    points = find_spawn_points(world, source.site, source.waiting, body.radius, body.layer, rule)
    if not len(points):
        return
    arguments = {  # a limit that was left out reads as 0
        name: value
        for name, value in values_of(body).items()
        if name not in source.left_out and (value or fields_of(Body)[name].default is not None)
    }
    group = sim.spawn_many(as_pairs(points), *components, facing=source.facing, **arguments)
    source.spawned, source.waiting = source.spawned + len(points), source.waiting - len(points)
    if source.name is not None:
        world.names.by_entity |= dict.fromkeys(group.entities.tolist(), source.name)
    places = [
        site_of(each).shape if isinstance(each, str) else sim.agent(each)
        for each in source.goals
        if isinstance(each, str) or each in world.agents.row_of
    ]
    if places:
        group.go_to(places[0] if len(places) == 1 else Nearest(tuple(places)))
