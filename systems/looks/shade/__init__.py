"""Kernels that work out a picture's light and fog, on a grid of texels a few pixels wide.

Points are in texels from the grid's lower left corner. Nothing here reaches the simulation.
"""

from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.records import Array

Plane: TypeAlias = Annotated[Array, np.float32, 2]  # [row, column]
Planes: TypeAlias = Annotated[Array, np.float32, 3]  # [channel, row, column]
Bytes: TypeAlias = Annotated[Array, np.uint8, 2]

# Kernels are twice as quick if no wider number creeps into their sums.
ZERO, ONE = np.float32(0), np.float32(1)
# The shares of a texel that is floor, under which it is solid and over which it is open.
SOLID, OPEN = np.float32(0.05), np.float32(0.95)
