"""Moves that wait for a way. Their agents are at rest, and ask again when there may be one.

Such a move keeps its status of UNREACHABLE or PARTIAL while it asks, so it stands until it has a
route. Being placed, resized or given a new `Access` makes it ask too: see `restart_routes`.
"""

from collections.abc import Sequence

from footfall.components.records import NOBODY
from footfall.components.travel import Reason, Status
from footfall.systems.agents import move_row
from footfall.systems.jit.compiled import entry
from footfall.systems.navigation.orders import WalkArgs, end, has_drifted, is_active, request_route
from footfall.systems.spatial.wall_state import ChangeKind, GeometryChange

LOOK_INTERVAL = 0.25  # s between looks at the agents that they are going to
_CLOSINGS = (
    ChangeKind.WALL_ADDED,
    ChangeKind.DOOR_SHUT,
    ChangeKind.TERRAIN_DEARER,
    ChangeKind.LINK_REMOVED,
)


def may_open_a_way(changes: Sequence[GeometryChange] | None) -> bool:
    """Whether any of `Space.changes_since` may have."""
    return changes is None or any(each.what not in _CLOSINGS for each in changes)


@entry
def retry_waiting(walk: WalkArgs, has_opened: bool) -> bool:
    """Ask again for all who wait, if a way `has_opened`; or else for those whose targets moved.

    Returns whether any move that was told to wait is still open.
    """
    is_any = False
    for row in range(len(walk.travel.orders)):
        move = move_row(walk.travel, row)
        order, is_any = move.order, is_any or move.order.waits
        if not order.waits or is_active(move):
            continue
        if order.target != NOBODY:
            if walk.bodies.entities[order.target] != order.target_entity:
                end(move, Status.UNREACHABLE, Reason.TARGET_GONE)
                continue
            order.goal = walk.bodies.at[order.target]
        may_move = order.target != NOBODY or order.thing != NOBODY
        if has_opened or (may_move and has_drifted(move)):
            request_route(move, walk.tick)
    return is_any
