"""Whose turn it is to look."""

from typing import Annotated

from footfall.components.records import NOBODY, Array, Ints
from footfall.components.senses import EYES, VISION
from footfall.systems.jit.compiled import entry
from footfall.systems.schedule import Clock
from footfall.systems.spatial.neighbours import Crowd

# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
# Newcomers look at once, out of turn, unless there are more than this. Then only so many do.
_MOST_FIRST_LOOKS, _FIRST_LOOKS_IN_A_RUSH = 2048, 512
_LONGEST_PERIOD = 1e9  # ticks


def usual_period(observers: int, clock: Clock) -> int:
    return min(-(-observers // _LOOKS_PER_TICK), clock.ticks_in(1 / _SLOWEST_RATE))


@entry
def list_due(
    crowd: Crowd,
    observers: Ints,
    vision: Annotated[Array, VISION],
    eyes: Annotated[Array, EYES],
    tick: int,
    rate: float,
    usual: int,
    due: Ints,
) -> tuple[int, int, int, int]:
    """Fill `due`, which has room for everyone, with rows in the crowd's order: neighbours look at
    much the same things, so taking them in turn is kind to the cache.

    Returns their number, and of all observers the last row, largest capacity and longest period.
    """
    count, last, capacity, longest, newcomers = 0, 0, 0, usual, 0
    for row in observers:
        newcomers += not eyes[row].has_looked
    allowed = newcomers if newcomers <= _MOST_FIRST_LOOKS else _FIRST_LOOKS_IN_A_RUSH
    for index in range(len(crowd.members)):
        due[index] = NOBODY
    for row in observers:
        period = usual
        if vision[row].rate > 0.0:
            period = max(round(min(rate / vision[row].rate, _LONGEST_PERIOD)), 1)
            longest = max(longest, period)
        is_due = (row + tick) % period == 0
        if not (is_due or eyes[row].has_looked):
            # Until it has looked, asking it about someone takes a glance.
            is_due, allowed, eyes[row].overflowed = allowed > 0, allowed - 1, True
        if is_due:
            due[crowd.places[row]] = row
        last, capacity = row, max(capacity, vision[row].capacity)
    for index in range(len(crowd.members)):
        due[count] = due[index]
        count += due[index] != NOBODY
    return count, last, capacity, longest
