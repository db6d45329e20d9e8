"""One decision of a pedestrian: look ahead, become more or less urgent, and pick a velocity.

People who merge compete for the way, and keep less distance; those who merely follow do not
(after Adrian, Seyfried and Sieben, 2020). So a door passes more for its width than a corridor.
People who meet step aside early, and more often to the right (Moussaïd et al., 2009).
"""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.pedestrian import PEDESTRIAN
from footfall.components.records import Array, Record, SmallInts
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, prefetch
from footfall.systems.movement.buffers import MovementScene, scan_period, walls_of
from footfall.systems.movement.pedestrians import directions
from footfall.systems.movement.pedestrians.crowd_ahead import CrowdAhead, find_those_ahead, survey
from footfall.systems.movement.pedestrians.directions import Gait, Speeds
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.vectors import capped, clamped, length, square
from footfall.systems.spatial.walls import wall_limits

_CALM_MERGING, _URGENT_MERGING = 0.75, 1.7  # rates over which urgency goes from 0 to 1
_CALM_ONCOMING, _URGENT_ONCOMING = 1.0, 7.0  # oncoming people a square metre, likewise
_ROUSING_TIME, _CALMING_TIME = 0.1, 0.53  # s
# At full urgency, the shares by which its time gap shrinks and its half-speed density grows.
_URGENT_TIME_GAP, _URGENT_DENSITY = 0.36, 1.4
_CALM_DEPTH, _URGENT_DEPTH = 1.3, 1.0  # of two bodies' joint radius, at which it stops behind one
_WARINESS = 0.2  # the share by which it slows ...
_WARY_DENSITY = 0.2  # ... with so many oncoming people a square metre
_SIDESTEP_SPEED = 0.7  # m/s ...
_FULL_SIDESTEP = 0.5  # ... at this length of `CrowdAhead.sidestep`
_WEAVING_SPEED = 0.8  # m/s that a sidestep may bring it to, however dense the crowd
_REACTION = 0.06  # s
_STANDSTILL = 1e-100  # m/s; below this a velocity's length may round to 0


class People(NamedTuple):
    """The pedestrians' own tables."""

    traits: Annotated[Array, PEDESTRIAN]
    urgency: Annotated[Array, np.float32]
    urgency_before: Annotated[Array, np.float32]  # a copy, for others to read


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    limits: Annotated[Array, LIMIT]
    speeds: Speeds
    rows: SmallInts

    @classmethod
    def for_rows(cls, rows: int) -> "Workspace":
        return cls(new_limits(), Speeds.new(), np.zeros(rows, np.int32))


@entry
def steer_all(
    scene: MovementScene, people: People, number: int, scratch: Workspace, first: int, last: int
) -> None:
    """For each pedestrian that scans in this step, set how it turns and slows."""
    for index in range(first, last):
        prefetch(scene.movers[scene.awake[min(index + 4 * LOOK_AHEAD, last - 1)]])
        me, ahead = scene.movers[scene.awake[index]], scene.awake[min(index + LOOK_AHEAD, last - 1)]
        if scene.movers[ahead].scans:
            prefetch(scene.steering[ahead])
            prefetch(scene.travel.orders[ahead])
            prefetch(scene.bodies.body[ahead])
            prefetch(people.traits[ahead])
        if me.model == number and me.scans and square(me.wanted) > _STANDSTILL**2:
            _steer(scene, me, people, scratch)


@inline
def _steer(scene: MovementScene, me: Record, people: People, scratch: Workspace) -> None:
    person, limits, speeds = people.traits[me.row], scratch.limits, scratch.speeds
    half, elapsed = 0.5 * person.look_ahead, scan_period(scene, me) * scene.dt
    walls = limits[: wall_limits(walls_of(scene, me), me.at, me.radius, person.look_ahead, limits)]
    rows = scratch.rows[: find_those_ahead(scene, me, half, walls, scratch.rows)]
    ahead = survey(scene, me, rows, half, walls, people.urgency_before)
    people.urgency[me.row] = urgency = _new_urgency(people.urgency[me.row], ahead, elapsed)
    gait = _gait(me, person, urgency, ahead)
    directions.set_free_speeds(speeds, me, gait, ahead, walls)
    directions.slow_for_others(scene, me, gait, rows, speeds)
    sidestep = capped(ahead.sidestep * (1.0 / _FULL_SIDESTEP), 1.0) * _SIDESTEP_SPEED
    velocity = capped(
        directions.best_velocity(speeds) + sidestep, max(speeds.free[0], _WEAVING_SPEED)
    )
    _ease_to(scene.steering[me.row], velocity * (1.0 / length(me.wanted)), elapsed)


@inline
def _new_urgency(before: float, ahead: CrowdAhead, elapsed: float) -> float:
    """Move urgency towards what merging, an oncoming crowd or the urgency of others calls for."""
    merging = (ahead.merging - _CALM_MERGING) * (1.0 / (_URGENT_MERGING - _CALM_MERGING))
    opposed = (ahead.oncoming - _CALM_ONCOMING) * (1.0 / (_URGENT_ONCOMING - _CALM_ONCOMING))
    aim = clamped(max(merging, opposed, ahead.urgency), 0.0, 1.0)
    lag = _ROUSING_TIME if aim > before else _CALMING_TIME
    return before + (aim - before) * (elapsed / (elapsed + lag))


@inline
def _gait(me: Record, person: Record, urgency: float, ahead: CrowdAhead) -> Gait:
    wariness = _WARINESS * min(ahead.oncoming * (1.0 / _WARY_DENSITY), 1.0)
    return Gait(
        me.speed * (1.0 - wariness),
        person.time_gap * (1.0 - _URGENT_TIME_GAP * urgency),
        person.half_speed_density * (1.0 + _URGENT_DENSITY * urgency),
        _CALM_DEPTH + (_URGENT_DEPTH - _CALM_DEPTH) * urgency,
    )


@inline
def _ease_to(steering: Record, factor: complex, elapsed: float) -> None:
    """Move `deflection` towards a new `factor` on the wanted velocity. It brakes at once."""
    before = 1.0 + steering.deflection
    eased = before + (factor - before) * (elapsed / (elapsed + _REACTION))
    steering.deflection = capped(eased, min(length(factor), 1.0)) - 1.0
