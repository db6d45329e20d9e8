"""Hiding: going to cover, and on to other cover if that proves to be in view.

A row keeps the threat in `other`, where that is in `last_threat`, the moves so far in `count`, and
the tick of the latest in `since`. Cover has to lie within `distance` of `anchor`.
"""

from footfall.components.actions import Trigger
from footfall.components.body import bodies_of
from footfall.components.travel import PROGRESS, Status
from footfall.systems.actions.cover import (
    LEAST_MARGIN,
    USUAL_MARGIN,
    Cover,
    find_cover,
    is_in_cover,
)
from footfall.systems.actions.table import ActionRow

_MOST_MOVES = 6  # so that it ends, even if the threat keeps walking round the cover
_ARRIVAL_SHARE = 0.4  # of the margin: how near the spot it has to get, and to stay if jostled
_PATIENCE = 1.0  # s without progress, after which it looks for other cover


def step_hide(action: ActionRow) -> bool:
    """Go to cover. Having found none, it ends with `has_move` false."""
    record, world = action.record, action.world
    if (threat := action.other_position) is not None:
        record["last_threat"] = threat
    if action.is_moving:
        may_give_up = record["count"] < _MOST_MOVES and _is_held_up(action)
        cover = _other_cover(action) or _cover_here(action) if may_give_up else None
    elif record["has_move"] and _is_over(action):
        return True
    elif (cover := _cover_here(action) or _other_cover(action)) is None:
        record["has_move"] = False
        return True
    if cover is not None:
        record["count"], record["since"] = record["count"] + 1, world.clock.tick
        action.go_to(cover.at, _ARRIVAL_SHARE * cover.margin)
    action.set_alarm(Trigger.MOVE, world.clock.tick + world.clock.ticks_in(_PATIENCE))
    return False


def _is_over(action: ActionRow) -> bool:
    """Whether to leave it at the move that has ended."""
    record, status = action.record, action.move_status
    if record["count"] >= _MOST_MOVES or status not in (Status.ARRIVED, Status.UNREACHABLE):
        return True
    threat = complex(record["last_threat"])
    return status == Status.ARRIVED and is_in_cover(action.world, action.row, threat, 0.0)


def _is_held_up(action: ActionRow) -> bool:
    clock, progress = action.world.clock, action.world.agents[PROGRESS][action.row]
    idle = (clock.tick - max(progress["advanced"], action.record["since"])) / clock.rate
    return action.move_status == Status.MOVING and bool(idle >= _PATIENCE)


def _cover_here(action: ActionRow) -> Cover | None:
    """Where it is, if that is hidden. One that has to brake needs the usual margin."""
    world, row, threat = action.world, action.row, complex(action.record["last_threat"])
    if is_in_cover(world, row, threat, USUAL_MARGIN):
        return Cover(action.position, USUAL_MARGIN)
    has_to_brake = action.body["acceleration"] > 0 and bodies_of(world.agents).velocity[row] != 0j
    if has_to_brake or not is_in_cover(world, row, threat, 0.0):
        return None
    return Cover(action.position, LEAST_MARGIN)


def _other_cover(action: ActionRow) -> Cover | None:
    threat, centre, within = action.record[["last_threat", "anchor", "distance"]].item()
    return find_cover(action.world, action.row, threat, centre, within)
