"""Kernels that work out a picture's light and fog, on a grid of texels a few pixels wide.

Points are in texels from the grid's lower left corner. Nothing here reaches the simulation.
"""

from collections.abc import Callable
from typing import Annotated, TypeAlias, cast

import numpy as np

from footfall.components.records import Array

Plane: TypeAlias = Annotated[Array, np.float32, 2]  # [row, column]
Planes: TypeAlias = Annotated[Array, np.float32, 3]  # [channel, row, column]
Bytes: TypeAlias = Annotated[Array, np.uint8, 2]

# Kernels are twice as quick if no wider number creeps into their sums.
single = cast(Callable[[float], float], np.float32)
ZERO, ONE = single(0), single(1)
# The shares of a texel that is floor, under which it is solid and over which it is open.
SOLID, OPEN = single(0.05), single(0.95)
