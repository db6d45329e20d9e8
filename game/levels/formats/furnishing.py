"""Builds a level from the things in a map, by the convention in `docs/levels.md`."""

import itertools
import math
import warnings
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.arguments import read_points
from footfall.game.levels.blueprint import Blueprint, Source, within_bounds
from footfall.game.levels.formats.selection import Chooser, Labels, is_true, words_in
from footfall.game.levels.formats.tiles import check_vertex_count, merged_tiles
from footfall.systems.spatial.outlines import polygons_of

_ROLES = ("waypoint", "door", "terrain", "room", "link", "marker")
_THIN_WALL = 0.05  # tiles; how thick a wall drawn as a line is
_SNAP = 9  # decimals of a metre, so that edges that meet in pixels still meet after scaling


class Furnisher:
    """Takes shapes in a map's pixels, y down, within the box `(left, top, right, bottom)`."""

    def __init__(
        self, box: tuple[float, float, float, float], tile: float, scale: float, chooser: Chooser
    ) -> None:
        left, top, right, bottom = box
        self.chooser, self._metres, self._tile = chooser, scale / tile, tile
        self._corner = np.array([left, bottom])
        self._level = Blueprint((right - left) * scale / tile, (bottom - top) * scale / tile)
        self._layers: dict[str, bool] = {}  # whether anything on each was used
        self._vertices = 0
        self.notes: list[str] = []

    def note_layer(self, layers: tuple[str, ...]) -> None:
        self.chooser.picks(Labels(layers, is_doubtful=True))
        self._layers.setdefault("/".join(layers), False)

    def count_vertices(self, count: int, ahead: int = 0) -> None:
        """Keep within the limit, with `ahead` more about to be made."""
        self._vertices += count
        check_vertex_count(self._vertices + ahead)

    def role_of(self, labels: Labels) -> str | None:
        """What a thing becomes: "wall", one of the other roles, or None."""
        names = (labels.kind, *reversed(labels.layers))
        roles = ("".join(words_in(name)).removesuffix("s") for name in names)
        role = next((role for role in roles if role in _ROLES), None)
        is_wall = self.chooser.picks(labels)
        # A door on the walls' layer is still a door, unless it was asked for by its own class.
        if is_wall and (
            role is None or self.chooser.picks(Labels((), labels.kind)) or not labels.kind
        ):
            return "wall"
        return role or ("terrain" if "cost" in labels.properties else None)

    def add_tiles(
        self,
        mask: Array,
        origin: tuple[float, float],
        size: tuple[float, float],
        labels: Labels,
        role: str,
    ) -> None:
        """Whole tiles, top row first, all of which have the same role."""
        matrix = (size[0], 0, 0, -size[1], origin[0], origin[1] + len(mask) * size[1])
        if role in ("wall", "terrain", "door", "room"):
            merged = [affinity.affine_transform(part, matrix) for part in merged_tiles(mask)]
            self.add(merged, labels, role)
        else:
            row, column = np.nonzero(mask)
            self.add(
                shapely.points(
                    origin[0] + (column + 0.5) * size[0], origin[1] + (row + 0.5) * size[1]
                ),
                labels,
                role,
            )

    def add(self, shapes: Any, labels: Labels, role: str, name: str = "") -> None:
        shapes = np.array(shapes, object)
        self.count_vertices(int(shapely.get_num_coordinates(shapes).sum()))
        self._layers["/".join(labels.layers)] = True
        if role == "wall":
            is_line = shapely.get_dimensions(shapes) == 1
            shapes[is_line] = shapely.buffer(
                shapes[is_line], _THIN_WALL * self._tile / 2, cap_style="square", join_style="mitre"
            )
            clear = is_true(labels.properties.get("see_through", False))
            self._level._layout.walls += [
                Wall(shape, clear) for shape in polygons_of(self._in_metres(shapes))
            ]
            return
        for shape in self._in_metres(shapes):
            self._add_part(shape, role, name or labels.kind or role, dict(labels.properties))

    def finish(self, form: str) -> Blueprint:
        level, chooser = self._level, self.chooser
        chooser.check(found_walls=bool(level.walls))
        if chooser.selectors and not level.walls:
            self.notes.append("the level has no walls: what was selected is empty")
            warnings.warn(self.notes[-1], stacklevel=2)
        left_out = tuple(name for name, is_used in self._layers.items() if not is_used)
        level.source = Source(
            form, tuple(chooser.used), chooser.selectors is None, left_out, tuple(self.notes)
        )
        return level

    def _in_metres(self, shapes: Array) -> Array:
        def convert(pixels: Array) -> Array:
            metres: Array = (
                np.round((pixels - self._corner) * (self._metres, -self._metres), _SNAP) + 0.0
            )
            read_points(metres, "a shape")
            return metres

        shapes = shapely.transform(shapes, convert)
        is_tangled = ~shapely.is_valid(shapes)  # editors let outlines cross themselves
        shapes[is_tangled] = shapely.make_valid(shapes[is_tangled])
        return shapes

    def _add_part(
        self, shape: BaseGeometry, role: str, name: str, properties: dict[str, Any]
    ) -> None:
        level = self._level
        points = shapely.get_coordinates(shape.centroid if shape.area else shape)
        if role in ("waypoint", "link") and not all(
            within_bounds(level.bounds, complex(*at)) for at in points
        ):
            self.notes.append(f"left out: {role} points beyond the map's edge")
            points = np.array([at for at in points if within_bounds(level.bounds, complex(*at))])
        if role == "waypoint":
            for point in points:
                level.add_waypoint(point)
        elif role == "link" and len(points) > 1:
            cost = _number(properties, "cost") if "cost" in properties else None
            level.add_link(points[0], points[-1], cost, is_true(properties.get("one_way", False)))
        elif role == "door" and shape.length:
            leaf = shape if shape.area else shape.buffer(_THIN_WALL * self._tile * self._metres / 2)
            is_open = is_true(properties.get("open", not is_true(properties.get("locked", False))))
            level.add_door(_unused(name, level.doors), leaf, is_open)
        elif role == "terrain" and shape.area and "cost" in properties:
            level.add_terrain(shape, _number(properties, "cost"))
        elif role == "room" and shape.area:
            level.add_room(shape)
        elif not shape.is_empty:
            level.add_marker(_unused(name, level.markers, len(level.markers)), shape)


def _number(properties: dict[str, Any], name: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(value := float(properties[name])):
            return value
    raise FootfallError(f"its {name} must be a number, not {brief(properties[name])}")


def _unused(name: str, taken: Container[str], crowd: int = 0) -> str:
    """Namesakes are numbered from 2. Among very many, counting starts high, to stay quick."""
    numbers: Iterable[int] = itertools.count(2 if crowd < 1000 else crowd)
    return next(
        each
        for each in itertools.chain([name], (f"{name}_{n}" for n in numbers))
        if each not in taken
    )
