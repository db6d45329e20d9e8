"""The conditions that agents offer."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import brief
from footfall.components.records import NOBODY
from footfall.game.arguments import show
from footfall.game.engine.happenings import TOUCH, are_unparted
from footfall.game.handles.handle_cache import check_agent
from footfall.game.handles.observers import Observer
from footfall.game.places import Nearest, spots_of
from footfall.game.scripts.alarms import NEXT_TICK, Alarm, AtTick, Crossing, Signal
from footfall.game.scripts.awaiting import Condition
from footfall.systems.spatial.cell_grid import circle_round


def sees(me: Observer, other: Observer) -> Condition:
    return Condition(
        lambda: _sees_and_tracks(me, other),
        f"{me.name} sees {other.name}",
        lambda: _on_sight(me, other),
        (me.entity, other.entity),
    )


def loses(me: Observer, other: Observer, after: float) -> Condition:
    """One that it has never seen counts as last seen when the condition was made."""
    clock, made = me._engine.clock, me._engine.clock.tick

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


def keep_track(me: Observer, other: Observer) -> None:
    """Claim a place for `other` among those that `me` remembers."""
    if me.alive and other.alive:
        me._engine.perception.pin(me.entity, other.entity)


def _sees_and_tracks(me: Observer, other: Observer) -> bool:
    """`can_see`, but one that is seen will not be crowded out, so `last_seen` knows of it."""
    if (is_seen := me.can_see(other)) and me._engine.perception.may_fill_up(me._row):
        keep_track(me, other)
    return is_seen


def _on_sight(me: Observer, other: Observer) -> list[Alarm]:
    keep_track(me, other)
    return [Signal("sight", me.entity), Signal("gone", me.entity), Signal("gone", other.entity)]


def hears(me: Observer, within: float) -> Condition:
    clock = me._engine.clock

    def expiry() -> int:
        """The first tick at which the last noise is old news."""
        noise = me.last_heard
        return 0 if noise is None else round(noise.time * clock.rate) + 1 + clock.ticks_in(within)

    def alarms() -> list[Alarm]:
        return [Signal("noise", me.entity), *([AtTick(expiry())] if clock.tick < expiry() else [])]

    return Condition(
        lambda: clock.tick < expiry(), f"{me.name} hears a noise", alarms, (me.entity,)
    )


def touches(me: Observer, other: Observer, verb: str, on_any_layer: bool = False) -> Condition:
    close = near(me, other, TOUCH, verb)

    def test() -> bool:
        if not close or (me.layer != other.layer and not on_any_layer):
            return False
        here, there = (np.array([each._row]) for each in (me, other))
        return bool(are_unparted(me._engine.space, here, there)[0])

    def alarms() -> list[Alarm]:
        # Within reach, any step or any change of walls may settle it.
        return [NEXT_TICK] if close else list(close._alarms())

    return Condition(test, f"{me.name} {verb} {other.name}", alarms, (me.entity, other.entity))


def near(me: Observer, other: Observer, gap: float, verb: str) -> Condition:
    rows = me._engine.agents.row_of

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


def at(me: Observer, place: Any, within: float | None) -> Condition:
    if isinstance(place, Nearest):
        first, *rest = (at(me, option, within) for option in place.places)
        for condition in rest:
            first |= condition
        return first
    if isinstance(place, Observer):
        check_agent(me._engine, place)
        return (
            near(me, place, TOUCH + within, "is at")
            if within
            else touches(me, place, "is at", True)
        )
    (spot,) = spots_of(place, me._engine.space.layout.markers)
    if isinstance(spot, complex):
        tolerance = max(me.radius, TOUCH) + 1e-3 if within is None else within + 1e-9
        text = f"{me.name} is at {place if isinstance(place, str) else show(spot)}"
        return _at_spot(me, None, spot, tolerance, text)
    centre, reach = circle_round(spot.bounds)
    tolerance = (0.0 if spot.area else me.radius) if within is None else within
    text = f"{me.name} is in {place if isinstance(place, str) else brief(spot)}"
    return _at_spot(me, (spot, tolerance), centre, reach + tolerance, text)


def _at_spot(
    me: Observer, shape: tuple[BaseGeometry, float] | None, centre: complex, reach: float, text: str
) -> Condition:
    """In a circle, and if there is a shape and its tolerance, in that too."""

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
