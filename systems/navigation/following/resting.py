"""Coming to rest at a place, and going back to it after being jostled away."""

import math

from footfall.components.records import Record
from footfall.systems.agents import Disc, Trip
from footfall.systems.jit.compiled import kernel
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.regions import Regions, nearest_in
from footfall.systems.spatial.vectors import POINT_RADIUS, length, unit
from footfall.systems.spatial.walls import line_is_clear

_KEEP_TRYING_FOR = 8.0  # s of walking back, in all; a busy doorway is no place to insist on


@kernel
def stopping_speed(acceleration: float, distance: float, dt: float) -> float:
    """The most from which it can stop within `distance`, braking in whole ticks."""
    half_step = acceleration * dt / 2
    return math.sqrt(half_step * half_step + 2.0 * acceleration * distance) - half_step


@kernel
def keep_place(
    ground: Ground, regions: Regions, body: Disc, trip: Trip, steering: Record, dt: float
) -> None:
    """Step back into a shape at once, or walk back to a point once the way is free."""
    order, progress = trip.order, trip.progress
    was_returning, progress.wanted = progress.wanted != 0j, 0j
    progress.keeps_place = body.push == 0j and progress.nudging < _KEEP_TRYING_FOR
    offset = 0j
    if order.to_shape:
        is_jostled = was_returning or body.velocity != 0j
        if is_jostled and nearest_in(regions, regions.table[order.place], body.at) != body.at:
            offset = order.goal - body.at
    elif length(order.goal - body.at) > body.radius * (0.01 if was_returning else 0.5) + 1e-3:
        offset = _way_back(ground, body, trip) - body.at
        offset = 0j if steering.crowded or steering.queuing else offset
    if offset != 0j and progress.keeps_place:
        speed = min(body.speed, length(offset) / dt)
        if body.acceleration > 0.0:
            speed = min(speed, stopping_speed(body.acceleration, length(offset), dt))
        progress.wanted = unit(offset) * speed
        progress.nudging += dt


@kernel
def _way_back(ground: Ground, body: Disc, trip: Trip) -> complex:
    """The goal, or if it has been pushed round a corner, the last spot with the goal in view."""
    progress = trip.progress
    slim = max(body.radius / 2, POINT_RADIUS)
    if line_is_clear(ground.walls, body.at, trip.order.goal, slim):
        progress.vantage = body.at
        return complex(trip.order.goal)
    progress.keeps_place &= line_is_clear(ground.walls, body.at, progress.vantage, slim)
    return complex(progress.vantage)
