"""Questions about dear terrain: how dear does a line get, and is that too dear to tread on?"""

from footfall.components.records import Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import Outlines, entries_along, hash_of
from footfall.systems.spatial.vectors import (
    TOLERANCE,
    clamped,
    cross,
    dot,
    length,
    unit,
)
from footfall.systems.spatial.walls import winding

_FAR_DEARER = 3.0  # times the cost of a route's ground, or of plain ground if that is more
BORDER_SKIN = 1e-5  # m from a border, at which a point is surely on one side of it
_GRAZE = 0.5  # of a radius: a line that goes less deep into ground only grazes it


@inline
def has_terrain(terrain: Outlines) -> bool:
    return len(hash_of(terrain).entries) > 0


@inline
def cost_at(terrain: Outlines, point: complex) -> float:
    return 1.0 + winding(terrain, point)


@inline
def is_far_dearer(cost: float, usual: float) -> bool:
    """Whether ground is so much dearer than the `usual` that a walker keeps off it."""
    return cost > _FAR_DEARER * max(usual, 1.0)


@kernel
def dearest_along(terrain: Outlines, a: complex, b: complex) -> float:
    """The highest cost of a metre anywhere on the line ab."""
    borders, span, onward = hash_of(terrain), b - a, unit(b - a) * BORDER_SKIN
    dearest = cost_at(terrain, a + onward)
    for row in range(*rows_along(borders.frame, a, b, TOLERANCE)):
        for index in range(*entries_along(borders, row, a, b, TOLERANCE)):
            border = borders.entries[index]
            if (cross(span, border.a - a) > 0.0) != (cross(span, border.b - a) > 0.0):
                share = cross(border.a - a, border.b - border.a) / cross(span, border.b - border.a)
                if 0.0 <= share < 1.0:
                    dearest = max(dearest, cost_at(terrain, a + span * share + onward))
    return dearest


@kernel
def dearest_entered(terrain: Outlines, a: complex, b: complex, radius: float) -> float:
    """The cost of the dearest ground that a body has to enter, and not only graze, from a to b."""
    dearest, at_end = dearest_along(terrain, a, b), cost_at(terrain, b)
    if dearest > at_end:
        for side in (-_GRAZE, _GRAZE):
            aside = unit(b - a) * complex(0.0, side * radius)
            out, back = dearest_along(terrain, a, a + aside), dearest_along(terrain, b + aside, b)
            dearest = min(dearest, max(out, dearest_along(terrain, a + aside, b + aside), back))
    return max(dearest, at_end)


@inline
def across_border(border: Record, point: complex) -> complex:
    """The spot nearest `point` that is just across a border from it, and clear of its ends."""
    way, inset = unit(border.b - border.a), 100.0 * BORDER_SKIN
    along = clamped(dot(point - border.a, way), inset, length(border.b - border.a) - inset)
    side = -BORDER_SKIN if cross(way, point - border.a) > 0.0 else BORDER_SKIN
    return complex(border.a + way * complex(along, side))
