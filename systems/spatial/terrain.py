"""What it costs to walk over the ground."""

from footfall.components.records import Floats, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import cell_of, rows_along
from footfall.systems.spatial.hashing import (
    Outlines,
    SpatialHash,
    entries_along,
    hash_of,
    weight_of,
)
from footfall.systems.spatial.vectors import TOLERANCE, cross, length
from footfall.systems.spatial.walls import winding

# Lines are priced this far off their true place, so that none starts exactly on a border.
_OFF_BORDER = 0.7548776662e-7 + 0.5698402910e-7j


@inline
def price(terrain: Outlines, a: complex, b: complex) -> float:
    """The cost of walking straight from `a` to `b`."""
    if len(hash_of(terrain).entries) == 0:
        return length(b - a)
    return length(b - a) * _mean_cost(terrain, a + _OFF_BORDER, b + _OFF_BORDER)


@kernel
def _mean_cost(terrain: Outlines, a: complex, b: complex) -> float:
    """The mean cost along ab: that at `a`, changed by each border for the share beyond it."""
    span, borders = b - a, hash_of(terrain)
    mean = 1.0 + winding(terrain, a)
    for row in range(*rows_along(borders.frame, a, b, TOLERANCE)):
        for index in range(*entries_along(borders, row, a, b, TOLERANCE)):
            border = borders.entries[index]
            leaving = cross(span, border.b - a) > 0.0
            if (cross(span, border.a - a) > 0.0) == leaving:
                continue
            edge = border.b - border.a
            share = cross(border.a - a, edge) / cross(span, edge)
            if 0.0 <= share < 1.0 and cell_of(borders.frame, a + span * share) == border.cell:
                weight = weight_of(terrain, border)
                mean += (1.0 - share) * (-weight if leaving else weight)
    return mean


@entry
def read_values(terrain: SpatialHash, points: Points, out: Floats) -> None:
    """Write the terrain's cost or speed at each point to `out`."""
    for index in range(len(points)):
        out[index] = 1.0 + winding(terrain, points[index] + _OFF_BORDER)
