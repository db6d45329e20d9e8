"""How the terrain underfoot changes walking speed."""

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.tables import Rows
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_values


def update_terrain_speed(agents: Rows, space: Space) -> None:
    """Set everyone's pace for where they stand."""
    bodies, terrain_speeds = bodies_of(agents), np.ones(agents.size)
    if space.has_terrain_speeds:
        read_values(space.geometry.surface.terrain_speeds.hashed, bodies.at, terrain_speeds)
        terrain_speeds[bodies.motion["flies"] | (bodies.entities == 0)] = 1.0
    bodies.motion["terrain_speed"] = terrain_speeds
