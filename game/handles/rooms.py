"""Rooms: the pieces of ground that walls and doors enclose.

One is sought in a window round the point, which grows until the piece lies within it. So a small
room costs little, however much has been built elsewhere.
"""

import math
from dataclasses import dataclass, field
from itertools import compress
from operator import is_
from typing import Any, cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array, as_pairs
from footfall.game.handles.doors_and_crates import Door, door_named
from footfall.game.world import World
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.outlines import outline, polygonal, polygons_of
from footfall.systems.spatial.vectors import POINT_RADIUS

_CELL = 4.0  # m; the first window is the point's cell and those round it
# m taken off the ground all round, which closes each crack that no body can pass.
_INSET = POINT_RADIUS
_NEAR = 3 * _INSET
_PRECISION = 1e-7  # m to which corners are rounded
_LEAST_FRONTAGE = 100 * _INSET  # m; a door with less meets a room only at a corner


@dataclass(frozen=True)
class Room:
    """A piece of ground that walls and doors enclose, as it was when it was asked for.

    `doors` are those that border it, in the order of adding. The outdoors is a room too: one that
    `touches_edge` is closed in part by the level's edge. Rooms are equal if all that is.
    """

    shape: BaseGeometry
    doors: tuple[Door, ...]
    touches_edge: bool


@dataclass
class _CellRooms:
    """The pieces of ground in the first window of one cell, and their rooms as far as known."""

    window: Box
    pieces: Array
    rooms: dict[int, Room] = field(default_factory=dict)


class Rooms:
    """Finds rooms, and keeps them until a wall or a door changes. That alters no answer."""

    def __init__(self, world: World) -> None:
        self._world, self._bounds = world, world.space.layout.bounds
        self._made_of: tuple[Any, ...] = (None,)
        self._surveys: dict[tuple[int, int], _CellRooms] = {}
        self._known: list[Room] = []

    def at(self, point: complex) -> Room | None:
        geometry, x, y = self._world.space.geometry, point.real, point.imag
        made_of = geometry.door_set, geometry.merged.walls, geometry.merged.floors
        if not all(map(is_, made_of, self._made_of)):
            self._made_of, self._surveys, self._known = made_of, {}, []
        left, bottom, right, top = self._bounds
        if not (left <= x <= right and bottom <= y <= top):
            return None
        if (survey := self._surveys.get(cell := (int(x // _CELL), int(y // _CELL)))) is None:
            x0, y0 = cell[0] * _CELL, cell[1] * _CELL
            window = self._window_round((x0, y0, x0 + _CELL, y0 + _CELL), _CELL)
            survey = self._surveys[cell] = _CellRooms(window, self._pieces_in(window))
        if (number := _number_at(survey.pieces, x, y)) is None:
            return None
        if number not in survey.rooms:
            survey.rooms[number] = self._room_of(survey.pieces[number], survey.window)
        return survey.rooms[number]

    def _room_of(self, piece: BaseGeometry, window: Box) -> Room:
        """The room that a piece of some window belongs to."""
        x, y = piece.point_on_surface().coords[0]
        holds_it = shapely.contains_xy([room.shape for room in self._known], x, y)
        if known := next(compress(self._known, holds_it), None):
            return known
        # The last window follows from the room alone, so that its corners are rounded alike
        # wherever it is asked for.
        while True:
            left, bottom, right, top = box = piece.bounds
            is_cut = self._is_cut_short(box, window)
            wanted = self._window_round(
                box, max(right - left, top - bottom) if is_cut else _CELL / 8
            )
            if wanted == window:
                break
            pieces, window = self._pieces_in(wanted), wanted
            piece = pieces.item(cast(int, _number_at(pieces, x, y)))
        shape = _given_back(piece)
        shapely.prepare(shape)
        touches_edge = bool(_sides_reached(piece.bounds, self._bounds).any())
        self._known.append(room := Room(shape, self._doors_round(shape), touches_edge))
        return room

    def _window_round(self, box: Box, margin: float) -> Box:
        """A box of whole metres within the level; or all of that, if it would be most of it."""
        low, high = np.reshape(padded(box, margin), (2, 2))
        least, most = np.reshape(self._bounds, (2, 2))
        low, high = np.maximum(np.floor(low), least), np.minimum(np.ceil(high), most)
        is_most = 2 * math.prod(high - low) > math.prod(most - least)
        return self._bounds if is_most else cast(Box, (*low.tolist(), *high.tolist()))

    def _is_cut_short(self, box: Box, window: Box) -> bool:
        return bool((_sides_reached(box, window) & np.not_equal(window, self._bounds)).any())

    def _pieces_in(self, window: Box) -> Array:
        """The ground there that is neither wall nor door, less the inset."""
        geometry = self._world.space.geometry
        doors = geometry.door_set.near(window).values()
        parts: list[Any] = [*geometry.own_near(window), *geometry.added_near(window), *doors]
        solids = np.array([part.shape for part in parts], object)
        reach = shapely.box(*padded(window, 1.0))
        is_long = ~shapely.covers(reach, shapely.envelope(solids))
        solids[is_long] = shapely.intersection(solids[is_long], reach)
        # Only on a grid is GEOS sure to cope with edges that all but coincide.
        solid = shapely.union_all(_offset(polygons_of(solids), _INSET), grid_size=_PRECISION)
        ground = shapely.box(*padded(window, -_INSET))
        pieces = polygons_of(ground.difference(polygonal(solid), grid_size=_PRECISION))
        shapely.prepare(pieces)
        return pieces

    def _doors_round(self, shape: BaseGeometry) -> tuple[Door, ...]:
        world = self._world
        doors = [*world.space.geometry.door_set.near(padded(shape.bounds, _NEAR)).values()]
        if not doors:
            return ()
        edges, leaves = outline(shape), _offset([door.shape for door in doors], _NEAR)
        sides = shapely.linestrings(np.stack([as_pairs(edges["a"]), as_pairs(edges["b"])], axis=1))
        door, side = shapely.STRtree(np.asarray(sides)).query(leaves, "intersects")
        shared = shapely.length(shapely.intersection(leaves[door], np.asarray(sides)[side]))
        bordering = np.flatnonzero(np.bincount(door, shared, len(doors)) > _LEAST_FRONTAGE)
        names = sorted((doors[each].name for each in bordering), key=world.doors.__getitem__)
        return tuple(door_named(world, name) for name in names)


def _number_at(pieces: Array, x: float, y: float) -> int | None:
    """Which piece a point is in, or was before the inset."""
    if not len(found := np.flatnonzero(shapely.contains_xy(pieces, x, y))):
        found = np.flatnonzero(shapely.dwithin(pieces, shapely.Point(x, y), _NEAR))
    return int(found[0]) if len(found) else None


def _sides_reached(box: Box, window: Box) -> Array:
    return np.asarray(np.abs(np.subtract(box, window)) <= _NEAR)


def _offset(shapes: Any, metres: float) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(shapely.buffer(shapes, metres, join_style="mitre"))


def _given_back(piece: BaseGeometry) -> BaseGeometry:
    """A piece with its inset restored, and no vertices but its corners."""
    shape = shapely.simplify(_offset([piece.simplify(_INSET / 2)], _INSET)[0], _INSET / 2)
    rounded = shapely.set_precision(shapely.set_precision(shape, _PRECISION), 0)
    return cast(BaseGeometry, shapely.normalize(rounded))


def install(world: World) -> None:
    world.provide(Rooms(world))
