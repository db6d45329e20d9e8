"""Single lines of sight."""

from footfall.systems.jit.compiled import kernel
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.obstacles import Obstacles, comes_within
from footfall.systems.spatial.vectors import POINT_RADIUS, length, offset_from_segment

RAY = POINT_RADIUS / 2  # a ray has some width, so that it cannot slip between walls that touch


@kernel
def is_screened(obstacles: Obstacles, a: complex, b: complex) -> bool:
    centres, margin = obstacles.centres, obstacles.reach
    for row in range(*rows_along(centres.frame, a, b, margin)):
        for index in range(*entries_along(centres, row, a, b, margin)):
            obstacle = obstacles.table[centres.entries[index].owner]
            is_near = (
                obstacle.opaque and length(offset_from_segment(obstacle.at, a, b)) <= obstacle.reach
            )
            if is_near and comes_within(obstacles.edges, obstacle, a, b, RAY):
                return True
    return False
