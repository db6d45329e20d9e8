"""How the terrain underfoot changes walking speed."""

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.tables import Rows
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_values


def feel_the_ground(agents: Rows, space: Space) -> None:
    """Set everyone's pace for where they stand."""
    bodies, paces = bodies_of(agents), np.ones(agents.size)
    if space.has_paces:
        read_values(space.geometry.surface.paces.hashed, bodies.at, paces)
        paces[bodies.motion["flies"] | (bodies.entities == 0)] = 1.0
    bodies.motion["pace"] = paces
