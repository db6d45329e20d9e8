"""Coming to rest at a place, and going back to it after making way for others."""

from footfall.components.records import NOBODY, Record
from footfall.components.travel import Reason, Status
from footfall.systems.agents import BodyRow, MoveRow
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.orders import WalkArgs, begin_return, end
from footfall.systems.navigation.regions import Regions, nearest_in, nearest_interior
from footfall.systems.spatial.vectors import length

_OWN_SPOT_SLACK = 0.5  # radii off a spot of its own at which it goes back ...
_MOST_OWN_SPOT_SLACK = 0.15  # m
_CROWD_SLACK = 6.0  # ... and radii further out than it came to rest among others
_CALM = 0.3  # s with no walker near before it goes back, and as much again for each failed try
_LONGEST_CALM = 3.0  # s
_CORNERED_AFTER = 5.0  # s of failing to make way
_STANDSTILL = 0.05  # of its speed
_MOST_TRIES = 30  # in a row; two places may be impossible to hold at once
_FORGET_TRIES_AFTER = 10.0  # s in place


@kernel
def arrive(
    regions: Regions, body: BodyRow, move: MoveRow, spot: complex, is_on_the_spot: bool
) -> None:
    """End the move. Unless `is_on_the_spot`, it has only got as near as it can, or need.

    One that has been jostled off `spot` steps onto it once it is left in peace.
    """
    order, progress = move.order, move.progress
    end(move, Status.ARRIVED, Reason.NONE)
    progress.keeps_place, progress.calm_time, progress.stalled = order.target == NOBODY, 0.0, 0.0
    progress.is_settled = False
    if order.to_shape:  # where to move over to, if others need room to get in
        order.goal = nearest_interior(regions, regions.table[order.place], body.at)
    slack = _CROWD_SLACK * body.radius
    if is_on_the_spot:
        slack = 0.0 if order.to_shape else min(_OWN_SPOT_SLACK * body.radius, _MOST_OWN_SPOT_SLACK)
    progress.hold_radius = _distance_from_place(regions, spot, order) + slack + 1e-3
    progress.is_displaced = _distance_from_place(regions, body.at, order) > progress.hold_radius


@inline
def keep_place(walk: WalkArgs, body: BodyRow, move: MoveRow, steering: Record) -> None:
    """Set off back once those that it made way for have passed."""
    order, progress, regions, dt = move.order, move.progress, walk.regions, walk.dt
    if body.velocity != 0j:
        progress.is_displaced = _distance_from_place(regions, body.at, order) > progress.hold_radius
    progress.calm_time += 0.0 if progress.is_settled else dt
    if steering.in_traffic:  # tries count only against others who are going back
        progress.calm_time, progress.tries = 0.0, min(progress.tries, 1)
    if body.push != 0j or progress.tries >= _MOST_TRIES:
        progress.keeps_place = progress.is_displaced = False
    elif not progress.is_displaced:
        progress.tries *= progress.calm_time < _FORGET_TRIES_AFTER
    elif body.speed > 0.0:
        _go_back_when_due(body, move, steering, walk.tick, dt)
    is_in_place = not (progress.tries or progress.is_displaced)
    progress.is_settled = is_in_place and progress.calm_time >= _CALM


@kernel
def _go_back_when_due(body: BodyRow, move: MoveRow, steering: Record, tick: int, dt: float) -> None:
    """Start back after a calm, or at once if it is pinned in a corner and so in the way."""
    progress = move.progress
    is_pinned = steering.yield_timer > 0.0 and length(body.velocity) < _STANDSTILL * body.speed
    progress.stalled = max(progress.stalled + (dt if is_pinned else -dt), 0.0)
    is_cornered = progress.stalled >= _CORNERED_AFTER
    if is_cornered or progress.calm_time >= min(_CALM * (1 + progress.tries), _LONGEST_CALM):
        begin_return(move, tick)
        move.order.is_cornered = is_cornered


@kernel
def _distance_from_place(regions: Regions, at: complex, order: Record) -> float:
    if order.to_shape:
        return length(nearest_in(regions, regions.table[order.place], at) - at)
    return length(order.goal - at)
