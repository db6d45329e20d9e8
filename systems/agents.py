"""One agent as the kernels see it, gathered from the tables."""

from typing import Any, NamedTuple

from footfall.components.body import Bodies
from footfall.components.records import Record
from footfall.components.travel import Status, Travel
from footfall.systems.jit.compiled import inline, spliced


class Disc(NamedTuple):
    """A copy of what is known about a body. Parts that a kernel does not use are never read."""

    entity: int
    at: complex
    velocity: complex
    push: complex
    radius: float
    speed: float  # on the terrain where it stands
    acceleration: float
    turn_rate: float
    layer: int
    rule: int
    flies: bool


class Trip(NamedTuple):
    """An agent's own records in the tables of `Travel`. Writing to them writes to the tables."""

    order: Record
    ticket: Record
    route: Record
    progress: Record


@inline
def disc_of(bodies: Bodies, row: int) -> Disc:
    build, motion = bodies.build[row], bodies.motion[row]
    return Disc(
        bodies.entities[row],
        bodies.at[row],
        bodies.velocity[row],
        motion.push,
        build.radius,
        build.speed * motion.pace,
        build.acceleration,
        build.turn_rate,
        build.layer,
        motion.rule,
        motion.flies,
    )


@spliced
def trip_of(travel: Travel, row: int) -> Trip:
    return Trip(travel.orders[row], travel.tickets[row], travel.routes[row], travel.progress[row])


@inline
def is_under_way(status: Any) -> Any:
    """Whether a move has yet to end. From Python, it also takes an array and gives a mask."""
    return (status == Status.WAITING.value) | (status == Status.MOVING.value)
