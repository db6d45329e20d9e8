"""The state of doors that have a `max_flow`, or are automatic."""

from dataclasses import dataclass, field

import numpy as np

from footfall.components.records import Floats, Ints, bounded
from footfall.components.store import Resource
from footfall.components.tables import column

LEAST_FLOW, MOST_FLOW = 1e-9, 1e9  # people a second

# The tick, counted from 1, since which an agent has waited for a pass; 0 away from a threshold.
DOOR_WAITS = column("door_waits", bounded(np.int64, 0))


@dataclass
class DoorTimes(Resource, key="door_times"):
    """Arrays by a door's slot. Each is empty until some door needs it."""

    # With a cap: the time in seconds from which the next body may pass
    next_pass: Floats = field(default_factory=lambda: np.zeros(0))
    # If automatic: the tick, counted from 1, in which it shuts unless someone is near; 0 once shut
    shuts_in: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
