"""Which side each agent is on, as kernels read it."""

import numpy as np

from footfall.components.looks import number_of
from footfall.components.tables import column

NO_TEAM = 0
# It follows from each agent's `Team`, so files and the hash leave it out.
TEAM_NUMBERS = column("team numbers", np.int64, is_state=False)


def team_number(name: object) -> int:
    """The number that stands for a team's name, which is the same in every run."""
    return number_of(ascii(str.__str__(name) if isinstance(name, str) else name))
