"""What frames hold of how bodies move, for choosing their pictures and for smoothing.

A pose is a small number: the sector that someone is shown facing, plus `ACTIVE` while they walk
or, for a door, while it is open. Sectors count anticlockwise from 1, which begins at facing 0.
Sector 0 is no direction, as for a thing that has never moved.
"""

import numpy as np

from footfall.components.frame_parts import IntColumn

SECTORS = 16  # so that the borders between two, four and eight directions all lie between sectors
ACTIVE = SECTORS + 1
POSE_COUNT = 2 * ACTIVE
# The unit vector through the middle of each sector, rounded so that all machines agree.
SECTOR_MIDDLES = np.r_[0, np.exp(2j * np.pi * (np.arange(SECTORS) + 0.5) / SECTORS)].round(9)

_USUAL_SPEED, _LONGEST_UNIT = 10.0, 0.5  # m/s and m

POSES = IntColumn("poses", "a pose", is_valid=lambda it: ((it >= 0) & (it < POSE_COUNT)).all())
# How far each went by itself in the last tick, in whole `stride_unit`s. So it is usually 0.
STRIDES = IntColumn("strides", "a stride")


def stride_unit(tick_rate: float) -> float:
    """In metres."""
    return min(_USUAL_SPEED / tick_rate, _LONGEST_UNIT)
