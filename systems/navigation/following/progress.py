"""Notices when a move is getting nowhere, and ends it with a reason."""

from footfall.components.records import Record
from footfall.components.travel import Reason, Status
from footfall.systems.jit.compiled import inline
from footfall.systems.navigation.orders import ask, end, has_route
from footfall.systems.spatial.vectors import dot, length

_PROGRESS = 0.2  # m nearer than ever before; for a slow agent, what it covers in _PROGRESS_TIME
_PROGRESS_TIME = 0.25  # s
_REPLAN_AFTER = 1.5  # s of frustration, and again each time that much more has built up
_GIVE_UP_AFTER = 10.0  # s of frustration
_QUEUING_SHARE = 0.05  # of time spent queuing, or making up lost ground, that is frustrating
_CEDE_AFTER = 4.0  # s of pressing in vain, after which it gives up its right of way
_LONGEST_NUDGE = 1.5  # s


@inline
def watch_progress(body: Record, move: Record, steering: Record, tick: int, dt: float) -> None:
    if move.remaining < move.least_remaining - min(_PROGRESS, body.speed * _PROGRESS_TIME):
        move.least_remaining = move.remaining
        move.stalled = move.frustration = move.nudging = 0.0
        return
    # Whoever it is up against may be in a dead end, and only able to come out past it.
    is_pressing_in_vain = length(body.velocity) < 0.2 * body.speed and steering.yielding <= 0.0
    move.stalled = move.stalled + dt if is_pressing_in_vain else max(move.stalled - dt, 0.0)
    if move.stalled >= _CEDE_AFTER:
        move.seniority, move.stalled = tick, 0.0
    replans = int(move.frustration / _REPLAN_AFTER)
    is_regaining_ground = dot(body.velocity, move.wanted) > 0.5 * body.speed**2
    move.frustration += dt * _QUEUING_SHARE if steering.queuing or is_regaining_ground else dt
    if move.frustration >= _GIVE_UP_AFTER:
        is_crowded = steering.crowded and not steering.by_statue
        end(move, Status.BLOCKED, Reason.CROWDED if is_crowded else Reason.STUCK)
    elif int(move.frustration / _REPLAN_AFTER) > replans:
        ask(move, tick)


@inline
def has_settled(move: Record, steering: Record, dt: float) -> bool:
    """Whether it is as near its goal as the agents already settled there allow."""
    if not (steering.by_settled and has_route(move)):
        return False
    move.nudging += dt
    return bool(steering.goal_is_full or move.nudging >= _LONGEST_NUDGE)
