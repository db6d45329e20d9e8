"""Going after an agent that moves: cutting it off, or keeping pace behind it."""

import math

from footfall.systems.agents import BodyRow, MoveRow
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.orders import WalkArgs
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.per_agent_geometry import OwnGround
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, dot, length, square, unit

_LEAD = 0.95  # of the target's speed across the line of sight; the rest keeps it closing in
_MOST_ACROSS = 0.9  # of its own speed
_CLEAR_AHEAD = 1.0  # s of walking that has to be free before it leaves its route
_MOST_COST_RATIO = 1.05  # times the cost of its route, above which a lead is not worth it
_STILL = 0.02  # m/s
_HALT_AFTER = 0.3  # s for which a leader has stood still; it also stands between two moves
_CATCH_UP = 2.0  # m/s more for each metre that it lags
_SLOWEST = 0.3  # of the leader's speed, at which it walks while it is too near
_CREEP = 0.1  # of its own speed, so that it closes the last of a gap
_SLOWING_TIME = 0.15  # s
_IN_PLACE = 0.5  # m of lag within which it is doing all that it has to
_HEAD_ON = 0.5  # cosine of the angle between a leader's way and the line to its follower


@kernel
def intercept(
    ground: OwnGround, body: BodyRow, offset: complex, target_velocity: complex, top: float
) -> complex:
    """The velocity that keeps a target at a constant bearing, closing in at up to `top`."""
    way = unit(offset)
    receding = dot(target_velocity, way)
    across = capped((target_velocity - way * receding) * _LEAD, _MOST_ACROSS * body.speed)
    straight = way * min(body.speed, top + max(receding, 0.0))
    lead = across + capped(straight, math.sqrt(body.speed**2 - square(across)))
    reach = min(length(offset), body.speed * _CLEAR_AHEAD)
    cost = price(ground.terrain, body.at, body.at + way * reach) * _MOST_COST_RATIO
    radius = max(body.radius, POINT_RADIUS)
    is_free = is_shortcut(ground, body.at, body.at + unit(lead) * reach, radius, cost)
    return lead if is_free else straight


@inline
def has_leader_halted(walk: WalkArgs, move: MoveRow) -> bool:
    """Count how long its target has stood still, and say whether that is long enough."""
    progress, leader = move.progress, walk.bodies.velocity[move.order.target]
    progress.calm_time = progress.calm_time + walk.dt if length(leader) < _STILL else 0.0
    return bool(progress.calm_time >= _HALT_AFTER)


@kernel
def follow_leader(
    body: BodyRow, move: MoveRow, wanted: complex, lag: float, leader: complex, dt: float
) -> complex:
    """Slow `wanted` to the leader's pace. `lag` is how far it is behind its place, in metres."""
    progress, way, lead = move.progress, unit(wanted), length(leader)
    least = max(_SLOWEST * lead, _CREEP * body.speed if lag > 0.0 else 0.0)
    # With little acceleration, it has to start shedding its extra speed in time.
    extra = _CATCH_UP * lag
    if body.acceleration > 0.0 and lag > 0.0:
        extra = min(extra, math.sqrt(body.acceleration * lag))
    coasting = length(progress.wanted) * _SLOWING_TIME / (_SLOWING_TIME + dt)
    speed = min(max(lead + extra, least, coasting), length(wanted))
    if lag < _IN_PLACE:
        progress.least_remaining = math.inf  # so this counts as progress
    if lag < 0.0 and dot(leader, way) < -_HEAD_ON * lead:  # the leader has turned back
        aside = unit(leader) * 1j
        return aside * (speed if dot(aside, way) < 0.0 else -speed)
    return way * speed
