"""Notices when a move is getting nowhere, and ends it with a reason."""

from footfall.components.records import Record
from footfall.components.travel import Reason, Status
from footfall.systems.agents import Disc, Trip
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
def watch_progress(body: Disc, trip: Trip, steering: Record, tick: int, dt: float) -> None:
    progress = trip.progress
    if progress.remaining < progress.least_remaining - min(_PROGRESS, body.speed * _PROGRESS_TIME):
        progress.least_remaining = progress.remaining
        progress.stalled = progress.frustration = progress.nudging = 0.0
        return
    # Whoever it is up against may be in a dead end, and only able to come out past it.
    is_pressing_in_vain = length(body.velocity) < 0.2 * body.speed and steering.yielding <= 0.0
    progress.stalled = (
        progress.stalled + dt if is_pressing_in_vain else max(progress.stalled - dt, 0.0)
    )
    if progress.stalled >= _CEDE_AFTER:
        trip.order.seniority, progress.stalled = tick, 0.0
    replans = int(progress.frustration / _REPLAN_AFTER)
    is_regaining_ground = dot(body.velocity, progress.wanted) > 0.5 * body.speed**2
    progress.frustration += dt * _QUEUING_SHARE if steering.queuing or is_regaining_ground else dt
    if progress.frustration >= _GIVE_UP_AFTER:
        is_crowded = steering.crowded and not steering.by_statue
        end(trip, Status.BLOCKED, Reason.CROWDED if is_crowded else Reason.STUCK)
    elif int(progress.frustration / _REPLAN_AFTER) > replans:
        ask(trip, tick)


@inline
def has_settled(trip: Trip, steering: Record, dt: float) -> bool:
    """Whether it is as near its goal as the agents already settled there allow."""
    if not (steering.by_settled and has_route(trip)):
        return False
    trip.progress.nudging += dt
    return bool(steering.goal_is_full or trip.progress.nudging >= _LONGEST_NUDGE)
