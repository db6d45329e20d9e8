"""Finds somewhere to stand for a body or a crate that a wall has appeared on."""

from collections.abc import Callable

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.access import PLAIN, Rule
from footfall.components.tables import column
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.outlines import polygons_of
from footfall.systems.spatial.space import Space

WEDGED = column("wedged", np.bool_)  # it was left in a wall, for want of room anywhere

_ARC_STEPS = 16
_ARC_ALLOWANCE = 1.002  # the chords of a buffer's arcs lie this much inside them
_SPARE = 1e-5  # m


def nearest_room(
    space: Space,
    at: complex,
    radius: float,
    new_shape: object = None,
    rule: Rule | None = None,
    *,
    obstacles_in: Callable[[Box], list[BaseGeometry]] | None = None,
) -> complex:
    """The nearest point where a disc fits, or `at` if there is none.

    It is on ground that joined `at` before the shape `new_shape` appeared, so that nobody is
    pushed through some other wall. With no rule, terrain makes no difference. It is also clear of
    the shapes that `obstacles_in` gives for a box.
    """
    point, reach = shapely.Point(at.real, at.imag), 4 * radius + 1.0
    level, fenced, rule = shapely.box(*space.layout.bounds), rule is not None, rule or PLAIN
    while True:
        window = shapely.box(*padded(point.bounds, reach))
        floor = space.floor_within(window, rule, fenced=fenced)
        for was_fenced in (True, False) if fenced else (False,):
            before = space.floor_within(window, rule, fenced=was_fenced, but_for=new_shape)
            pieces = polygons_of(before)
            if len(own := pieces[shapely.dwithin(pieces, point, _SPARE)]):
                floor = floor.intersection(shapely.union_all(own))
                break
        if obstacles_in and (shapes := obstacles_in(window.bounds)):
            floor = floor.difference(shapely.union_all(shapes))
        room = floor.buffer(-radius * _ARC_ALLOWANCE - _SPARE, quad_segs=_ARC_STEPS)
        is_last_try = window.contains(level)
        if not room.is_empty and (is_last_try or room.distance(point) <= reach - radius):
            return complex(*shapely.shortest_line(room, point).coords[0])
        if is_last_try:
            return at
        reach *= 2


def nearest_fit(space: Space, shape: BaseGeometry) -> complex | None:
    """The least shift that puts `shape` wholly on the floor, if any nearby does."""
    centre = shape.centroid
    reach = 2 * shapely.minimum_bounding_radius(shape) + 2.0
    floor = space.floor_within(shapely.box(*padded(shape.bounds, reach)))
    # Its centre may not be anywhere that the mirrored shape covers while sliding along a wall.
    corners = [centre.x, centre.y] - shapely.get_coordinates(shape.convex_hull)
    sweeps = [
        shapely.multipoints([*(corners + a), *(corners + b)]).convex_hull
        for ring in shapely.get_rings(polygons_of(floor))
        for a, b in zip(ring.coords[:-1], ring.coords[1:], strict=True)
    ]
    room = floor.difference(shapely.union_all(sweeps).buffer(_SPARE, join_style="mitre"))
    if room.is_empty:
        return None
    x, y = shapely.shortest_line(room, centre).coords[0]
    shift = complex(x - centre.x, y - centre.y)
    return shift if floor.covers(affinity.translate(shape, shift.real, shift.imag)) else None
