"""Moves the things that have a velocity or a carrier. `shots.py` moves shots."""

from footfall.components.body import MAX_COORDINATE
from footfall.components.records import NOBODY, Points
from footfall.components.things import (
    ThingTables,
)
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.spatial.vectors import greater, lesser


@entry
def move_things(things: ThingTables, carriers_at: Points, dt: float) -> None:
    for row in range(len(things.at)):
        carrier = things.carriers[row].row
        if carrier != NOBODY:
            things.at[row] = carriers_at[carrier]
        elif things.has_velocity[row] and _drifts(things, row):
            things.at[row] = _within_range(things.at[row] + things.velocity[row] * dt)


@inline
def _drifts(things: ThingTables, row: int) -> bool:
    is_moving = things.velocity[row] != 0j and things.is_thing[row] and things.has_position[row]
    return bool(is_moving and not things.shots[row].is_shot)


@inline
def _within_range(point: complex) -> complex:
    x = lesser(greater(point.real, -MAX_COORDINATE), MAX_COORDINATE)
    return complex(x, lesser(greater(point.imag, -MAX_COORDINATE), MAX_COORDINATE))
