"""The conditions that agents offer."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import brief
from footfall.components.records import NOBODY, Array
from footfall.components.senses import EYES
from footfall.components.tables import ENTITIES
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.entities import check_agent
from footfall.game.scripts.awaiting import (
    NEXT_TICK,
    Alarm,
    AtTick,
    Condition,
    Crossing,
    Signal,
    alarms_of,
)
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.world import World
from footfall.systems.arguments import show
from footfall.systems.movement.events import TOUCH, have_no_wall_between
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.places import Nearest, spots_of
from footfall.systems.schedule import Phase
from footfall.systems.spatial.cell_grid import circle_round


def install(world: World) -> None:
    """The plugin that wakes the scripts whose moves, sightings or noises have changed."""
    alarms, agents = world.get(Scheduler).alarms, world.agents
    seen, travelled = world.get(PerceptionSystem).state, world.get(NavigationSystem).state

    def wake_scripts(dt: float) -> None:
        with_news = seen.looked[agents[EYES]["has_pinned_news"][seen.looked]]
        alarms.ring("move", travelled.ended.entities.tolist())
        alarms.ring("sight", agents[ENTITIES][with_news].tolist())
        alarms.ring("noise", seen.heard[0].tolist())

    def on_move_interrupted(rows: Array) -> None:
        if alarms.sleepers:
            alarms.ring("move", agents[ENTITIES][rows].tolist())

    world.add_system(wake_scripts, Phase.EVENTS, when=alarms.sleepers.__len__, is_first=True)
    world.get(MoveTable).on_interrupt = on_move_interrupted


def sees(me: BaseAgent, other: BaseAgent) -> Condition:
    return Condition(
        lambda: _sees_and_tracks(me, other),
        f"{me.name} sees {other.name}",
        lambda: _on_sight(me, other),
        (me.entity, other.entity),
    )


def loses(me: BaseAgent, other: BaseAgent, after: float) -> Condition:
    """It has not seen `other` for a while. One never seen counts as last seen when this is made."""
    clock, made = me._world.clock, me._world.clock.tick

    def deadline() -> int:
        sighting = me._sighting(other)
        if sighting is None or sighting["tick"] < 0:
            return max(made, 1) + round(after * clock.rate)
        return int(sighting["tick"]) + 1 + round(after * clock.rate)

    def alarms() -> list[Alarm]:
        is_counting = not me.can_see(other) and clock.tick < deadline()
        return _on_sight(me, other) + ([AtTick(deadline())] if is_counting else [])

    text = f"{me.name} loses {other.name}"
    return Condition(
        lambda: not _sees_and_tracks(me, other) and clock.tick >= deadline(),
        text,
        alarms,
        (me.entity, other.entity),
    )


def keep_track(me: BaseAgent, other: BaseAgent) -> None:
    """Claim a place for `other` among those that `me` remembers."""
    if me.alive and other.alive:
        me._world.get(PerceptionSystem).pin(me.entity, other.entity)


def _sees_and_tracks(me: BaseAgent, other: BaseAgent) -> bool:
    """`can_see`, but one that is seen will not be crowded out, so `last_seen` knows of it."""
    if (is_seen := me.can_see(other)) and me._world.get(PerceptionSystem).may_fill_up(me._row):
        keep_track(me, other)
    return is_seen


def _on_sight(me: BaseAgent, other: BaseAgent) -> list[Alarm]:
    """The alarms for a change in whether one sees the other, which it now keeps track of."""
    keep_track(me, other)
    return [Signal("sight", me.entity), Signal("gone", me.entity), Signal("gone", other.entity)]


def hears(me: BaseAgent, within: float) -> Condition:
    clock = me._world.clock

    def expiry() -> int:
        """The first tick at which the last noise is old news."""
        noise = me.last_heard
        return 0 if noise is None else round(noise.time * clock.rate) + 1 + clock.ticks_in(within)

    def alarms() -> list[Alarm]:
        return [Signal("noise", me.entity), *([AtTick(expiry())] if clock.tick < expiry() else [])]

    return Condition(
        lambda: clock.tick < expiry(), f"{me.name} hears a noise", alarms, (me.entity,)
    )


def touches(me: BaseAgent, other: BaseAgent, verb: str, on_any_layer: bool = False) -> Condition:
    close = near(me, other, TOUCH, verb)

    def test() -> bool:
        if not close or (me.layer != other.layer and not on_any_layer):
            return False
        here, there = (np.array([each._row]) for each in (me, other))
        return bool(have_no_wall_between(me._world.space, here, there)[0])

    def alarms() -> list[Alarm]:
        # Within reach, any step or any change of walls may settle it.
        return [NEXT_TICK] if close else list(alarms_of(close))

    return Condition(test, f"{me.name} {verb} {other.name}", alarms, (me.entity, other.entity))


def near(me: BaseAgent, other: BaseAgent, gap: float, verb: str) -> Condition:
    """Their rims are within `gap` of each other."""
    rows = me._world.agents.row_of

    def reach() -> float:
        return me.radius + other.radius + gap

    def test() -> bool:
        if not (me.alive and other.alive):
            return False
        return abs(complex(*me.position) - complex(*other.position)) <= reach()

    def alarms() -> list[Alarm]:
        if not (me.alive and other.alive):
            return []
        crossing = Crossing(rows[me.entity], 0j, rows[other.entity], reach(), test())
        return [crossing, Signal("gone", me.entity), Signal("gone", other.entity)]

    return Condition(test, f"{me.name} {verb} {other.name}", alarms, (me.entity, other.entity))


def at(me: BaseAgent, place: Any, within: float | None) -> Condition:
    if isinstance(place, Nearest):
        first, *rest = (at(me, option, within) for option in place.places)
        for condition in rest:
            first |= condition
        return first
    if isinstance(place, BaseAgent):
        check_agent(me._world, place)
        return (
            near(me, place, TOUCH + within, "is at")
            if within
            else touches(me, place, "is at", True)
        )
    (spot,) = spots_of(place, me._world.space)
    if isinstance(spot, complex):
        tolerance = max(me.radius, TOUCH) + 1e-3 if within is None else within + 1e-9
        text = f"{me.name} is at {place if isinstance(place, str) else show(spot)}"
        return _at_spot(me, None, spot, tolerance, text)
    centre, reach = circle_round(spot.bounds)
    tolerance = (0.0 if spot.area else me.radius) if within is None else within
    text = f"{me.name} is in {place if isinstance(place, str) else brief(spot)}"
    return _at_spot(me, (spot, tolerance), centre, reach + tolerance, text)


def _at_spot(
    me: BaseAgent,
    shape: tuple[BaseGeometry, float] | None,
    centre: complex,
    reach: float,
    text: str,
) -> Condition:
    """The agent is in a circle; and if there is a shape and its tolerance, in that too."""

    def in_circle() -> bool:
        return abs(complex(*me.position) - centre) <= reach

    def test() -> bool:
        return in_circle() and (
            shape is None or shape[0].dwithin(shapely.Point(me.position), shape[1])
        )

    def alarms() -> list[Alarm]:
        if not me.alive:
            return []
        if shape is not None and in_circle():
            return [NEXT_TICK]
        return [Crossing(me._row, centre, NOBODY, reach, in_circle()), Signal("gone", me.entity)]

    return Condition(test, text, alarms, (me.entity,))
