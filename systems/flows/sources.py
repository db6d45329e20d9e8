"""Lets in the people who are due at a source, and sends them on their way."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from footfall.components.access import Rule
from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.components.tables import ENTITIES
from footfall.game.world import World
from footfall.game.flows.kits import build_of
from footfall.components.flows import SourceState
from footfall.systems.flows.sites import site_of, spot_as_text
from footfall.systems.flows.spawn_points import find_seats
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache, row_in
from footfall.game.handles.moves import options_of, start_moves
from footfall.game.handles.spawning import rule_among, spawn_agents
from footfall.systems.places import Nearest, resolve, spots_of

_ROUNDING = 1 + 1e-14  # so that 0.29 a second makes 29 in 100 s


def read_goals(world: World, place: Any, rule: Rule) -> tuple[str | int, ...]:
    goals: list[str | int] = []
    for option in () if place is None else options_of(place):
        if isinstance(option, Agent):
            row_in(world, option)
            goals.append(option.entity)
        else:
            goals += map(spot_as_text, spots_of(option, world.space.layout.markers))
    check_goals(world, goals, rule)
    return tuple(goals)


def check_goals(world: World, goals: Sequence[str | int], rule: Rule) -> None:
    """As they will be once every agent among them has been removed."""
    if shapes := [site_of(each).shape for each in goals if isinstance(each, str)]:
        resolve(Nearest(tuple(shapes)), world.space, rule)


def due_by(inlet: SourceState, tick: int, tick_rate: float) -> int:
    return math.floor(min(inlet.rate * (tick - inlet.began) / tick_rate * _ROUNDING, inlet.count))


def admit(directory: HandleCache[Agent], inlet: SourceState, kit: Sequence[Any]) -> None:
    clock = directory.world.clock
    inlet.waiting = due_by(inlet, clock.tick, clock.rate) - inlet.spawned
    if inlet.waiting:
        # Others may since have used up a limit, such as that on filters. Then its people wait.
        with suppress(FootfallError):
            _let_in(directory, inlet, kit)


def _let_in(directory: HandleCache[Agent], inlet: SourceState, kit: Sequence[Any]) -> None:
    world, (body, *components) = directory.world, kit
    rule = rule_among(components)
    seats = find_seats(world, inlet.site, inlet.waiting, body.radius, body.layer, rule)
    if not len(seats):
        return
    build = build_of(body, inlet.left_out)
    rows = spawn_agents(world, seats, components, build, inlet.facing, copies=True)
    inlet.spawned, inlet.waiting = inlet.spawned + len(rows), inlet.waiting - len(rows)
    if inlet.name is not None:
        entities = world.agents[ENTITIES][rows].tolist()
        directory.register.names.update(dict.fromkeys(entities, inlet.name))
    _send(directory, rows, inlet.goals)


def _send(directory: HandleCache[Agent], rows: Array, goals: Sequence[str | int]) -> None:
    world = directory.world
    places = [
        site_of(each).shape if isinstance(each, str) else directory.agent(each)
        for each in goals
        if isinstance(each, str) or each in world.agents.row_of
    ]
    if places:
        place = places[0] if len(places) == 1 else Nearest(tuple(places))
        start_moves(world, rows, place, None, False)
