"""Keeps up with the things that agents are going to or looking at.

To the rest of navigation a thing is a point that may shift, or else the agent who carries it.
"""

from typing import Annotated

from footfall.components.body import AIMS, Bodies
from footfall.components.records import NOBODY, Array
from footfall.components.things import ThingTables
from footfall.components.travel import Reason, Status, Travel
from footfall.systems.agents import MoveRow, move_row
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.navigation.orders import end, is_open


@entry
def track_things(
    things: ThingTables, bodies: Bodies, travel: Travel, aims: Annotated[Array, AIMS]
) -> bool:
    """Bring goals and aims up to date. Returns whether any is still a thing."""
    is_any = False
    for row in range(len(travel.orders)):
        move = move_row(travel, row)
        if move.order.thing != NOBODY and is_open(move.order) and not move.order.returning:
            is_any = True
            _track_goal(things, bodies, move, row)
    for row in range(len(aims)):
        aim, motion = aims[row], bodies.motion[row]
        if aim.thing != NOBODY and motion.faces_aim:
            is_any, motion.faces_aim = True, _is_there(things, aim.thing, aim.entity)
            aim.at = _position(things, bodies, aim.thing)
    return is_any


@inline
def _track_goal(things: ThingTables, bodies: Bodies, move: MoveRow, row: int) -> None:
    order = move.order
    if not _is_there(things, order.thing, order.thing_entity):
        end(move, Status.UNREACHABLE, Reason.THING_GONE)
        return
    carrier, order.goal = things.carriers[order.thing].row, _position(things, bodies, order.thing)
    order.goal_velocity = things.velocity[order.thing] if carrier == NOBODY else 0j
    order.target = NOBODY if carrier == row else carrier
    order.target_entity = 0 if order.target == NOBODY else bodies.entities[carrier]


@inline
def _is_there(things: ThingTables, row: int, entity: int) -> bool:
    return bool(things.entities[row] == entity and things.has_position[row])


@inline
def _position(things: ThingTables, bodies: Bodies, row: int) -> complex:
    carrier = things.carriers[row].row
    return complex(things.at[row] if carrier == NOBODY else bodies.at[carrier])
