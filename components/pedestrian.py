"""The data of the pedestrian walking model, whose code is `systems/movement/pedestrians.py`."""

from functools import partial

from footfall.components.columns import Columns, Field
from footfall.components.errors import number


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
