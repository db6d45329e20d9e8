"""What it costs to walk over the ground."""

from collections.abc import Sequence

import numpy as np
import shapely

from footfall.components.level_parts import Terrain
from footfall.components.records import Array
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.references import by_reference
from footfall.systems.spatial.frames import cell_of, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.outlines import joined, outline
from footfall.systems.spatial.vectors import TOLERANCE, cross, length
from footfall.systems.spatial.walls import winding

# Lines are priced this far off their true place, so that none starts exactly on a border.
_ASKEW = 0.7548776662e-7 + 0.5698402910e-7j


def terrain_borders(patches: Sequence[Terrain]) -> Array:
    """Outlines whose winding number is the cost above plain ground. Later patches lie on top."""
    shapes = np.array([patch.shape for patch in patches], object)
    tree = shapely.STRtree(shapes)
    borders = []
    for index, patch in enumerate(patches):
        later = np.sort(tree.query(patch.shape))
        showing = patch.shape.difference(shapely.union_all(shapes[later[later > index]]))
        if patch.cost != 1:
            borders.append(outline(showing, weight=patch.cost - 1))
    return joined(borders)


@inline
def price(terrain: SpatialHash, a: complex, b: complex) -> float:
    """The cost of walking straight from `a` to `b`."""
    if len(terrain.entries) == 0:
        return length(b - a)
    return length(b - a) * _mean_cost(terrain, a + _ASKEW, b + _ASKEW)


@kernel
def _mean_cost(terrain: SpatialHash, a: complex, b: complex) -> float:
    """The cost at `a`, changed by each border for the share of the line that lies beyond it."""
    span = b - a
    mean = 1.0 + winding(terrain, a)
    for row in range(*rows_along(terrain.frame, a, b, TOLERANCE)):
        for index in range(*entries_along(terrain, row, a, b, TOLERANCE)):
            border = terrain.entries[index]
            leaving = cross(span, border.b - a) > 0.0
            if (cross(span, border.a - a) > 0.0) == leaving:
                continue
            edge = border.b - border.a
            share = cross(border.a - a, edge) / cross(span, edge)
            if 0.0 <= share < 1.0 and cell_of(terrain.frame, a + span * share) == border.cell:
                mean += (1.0 - share) * (-border.weight if leaving else border.weight)
    return mean


@entry
def read_costs(terrain: SpatialHash, points: Array, out: Array) -> None:
    """The cost of a metre at each point."""
    borders = by_reference(terrain)
    for index in range(len(points)):
        out[index] = 1.0 + winding(borders, points[index] + _ASKEW)
