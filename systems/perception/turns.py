"""Whose turn it is to look."""

from typing import Annotated

from footfall.components.records import NOBODY, Array, Ints
from footfall.components.senses import EYES, VISION
from footfall.systems.jit.compiled import entry
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.system import Clock

# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
_LONGEST_PERIOD = 1e9  # ticks


def usual_period(observers: int, clock: Clock) -> int:
    return min(-(-observers // _LOOKS_PER_TICK), clock.ticks_in(1 / _SLOWEST_RATE))


@entry
def list_due(
    crowd: Crowd,
    vision: Annotated[Array, VISION],
    eyes: Annotated[Array, EYES],
    tick: int,
    rate: float,
    usual: int,
    due: Ints,
) -> tuple[int, int, int]:
    """Fill `due` with rows. Returns their number, their largest capacity and the longest period.

    It needs room for everyone. They come in the crowd's order: neighbours look at much the same
    things, so taking them in turn is kind to the cache.
    """
    count, capacity, longest = 0, 0, usual
    for index in range(len(crowd.members)):
        due[index] = NOBODY
    for row in range(len(vision)):
        period = usual
        if vision[row].capacity == 0:
            continue  # it has no `Vision`
        if vision[row].rate > 0.0:
            period = max(round(min(rate / vision[row].rate, _LONGEST_PERIOD)), 1)
            longest = max(longest, period)
        if (row + tick) % period == 0 or not eyes[row].has_looked:
            due[crowd.places[row]], capacity = row, max(capacity, vision[row].capacity)
    for index in range(len(crowd.members)):
        due[count] = due[index]
        count += due[index] != NOBODY
    return count, capacity, longest
