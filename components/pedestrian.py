"""Walking as people do."""

from functools import partial

import numpy as np

from footfall.components.columns import Columns, Field
from footfall.components.errors import number
from footfall.components.records import Array

# A disc that stands for an adult, who is wider than it at the shoulders and slimmer front to back.
SLIMMEST_ADULT, BROADEST_ADULT = 0.16, 0.20  # m of radius
SHOULDERS = 0.23  # m: half the width that people's routes allow for
_MEAN_SPEED, _SPEED_SPREAD = 1.40, 0.20  # m/s, of a normal distribution
_MOST_SPREADS = 2.5  # from the mean


class Pedestrian(Columns, is_role=True):
    """Makes an agent walk as measured crowds do: slower where it is dense, and queuing at doors.

    It keeps `time_gap` seconds behind whoever is in front. It judges the density over the next
    `look_ahead` metres, and walks at half its speed in `half_speed_density` people a square metre.
    Given to `spawn`, it draws an adult's radius and speed, unless those are given too.
    """

    __slots__ = ()
    time_gap: Field[float] = Field(float, 0.8, partial(number, least=0.01, most=10))
    look_ahead: Field[float] = Field(float, 2.0, partial(number, least=0.1, most=20))
    half_speed_density: Field[float] = Field(float, 1.9, partial(number, least=0.01, most=1000))


PEDESTRIAN = Pedestrian.time_gap.column[0]  # all zeros for any other agent


def adult_radii(rng: np.random.Generator, count: int) -> Array:
    middle = (SLIMMEST_ADULT + BROADEST_ADULT) / 2
    return rng.triangular(SLIMMEST_ADULT, middle, BROADEST_ADULT, count)


def adult_speeds(rng: np.random.Generator, count: int) -> Array:
    spreads = np.clip(rng.standard_normal(count), -_MOST_SPREADS, _MOST_SPREADS)
    return _MEAN_SPEED + _SPEED_SPREAD * spreads
