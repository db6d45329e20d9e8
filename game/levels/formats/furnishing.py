"""Builds a level from the things in a map, by the convention in `docs/levels.md`."""

import itertools
import warnings
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.game.arguments import read_points
from footfall.game.levels.blueprint import Blueprint, Source, within_bounds
from footfall.game.levels.formats.catalogue import Catalogue
from footfall.game.levels.formats.properties import Properties
from footfall.game.levels.formats.selection import Chooser, Labels, is_true, words_in
from footfall.game.levels.formats.tiles import check_vertex_count, merged_tiles
from footfall.game.levels.objects import MapDetails
from footfall.game.levels.pixels import PixelFrame
from footfall.systems.spatial.outlines import polygons_of

_ROLES = ("waypoint", "door", "terrain", "room", "link", "marker")
_THIN_WALL = 0.05  # tiles; how thick a wall drawn as a line is


class Furnisher:
    """Takes shapes in a map's pixels, y down, within the box `(left, top, right, bottom)`."""

    def __init__(
        self, box: tuple[float, float, float, float], tile: float, scale: float, chooser: Chooser
    ) -> None:
        left, top, right, bottom = box
        self.chooser, self._tile = chooser, tile
        self._frame = PixelFrame(left, bottom, scale / tile)
        self._level = Blueprint((right - left) * scale / tile, (bottom - top) * scale / tile)
        self._layers: dict[str, bool] = {}  # whether anything on each was used
        self._vertices = 0
        self._only_named: list[int] = []  # the terrain that has neither a cost nor a speed
        self._warnings: list[str] = []
        self.notes: list[str] = []
        self.catalogue = Catalogue(self._frame, self.notes)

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
        title = name or labels.kind or role
        owner = f"{title!r} on the layer {'/'.join(labels.layers)!r}"
        properties = Properties(labels.properties, name, owner, self._warnings)
        for shape in self._in_metres(shapes):
            self._add_part(shape, role, title, properties)

    def finish(self, form: str) -> Blueprint:
        level, chooser = self._level, self.chooser
        chooser.check(found_walls=bool(level.walls))
        if chooser.selectors and not level.walls:
            self._warnings.append("the level has no walls: what was selected is empty")
        for warning in dict.fromkeys(self._warnings):
            self.notes.append(warning)
            warnings.warn(warning, stacklevel=2)
        level._layout.terrain = _sunk(level._layout.terrain, self._only_named)
        level._map = MapDetails(self._frame, tuple(self.catalogue.objects))
        left_out = tuple(name for name, is_used in self._layers.items() if not is_used)
        level.source = Source(
            form, tuple(chooser.used), chooser.selectors is None, left_out, tuple(self.notes)
        )
        return level

    def _in_metres(self, shapes: Array) -> Array:
        def convert(pixels: Array) -> Array:
            metres = self._frame.to_metres(pixels)
            read_points(metres, "a shape")
            return metres

        shapes = shapely.transform(shapes, convert)
        is_tangled = ~shapely.is_valid(shapes)  # editors let outlines cross themselves
        shapes[is_tangled] = shapely.make_valid(shapes[is_tangled])
        return shapes

    def _add_part(self, shape: BaseGeometry, role: str, name: str, properties: Properties) -> None:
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
            cost, is_one_way = properties.cost(), properties.flag("one_way")
            level.add_link(points[0], points[-1], cost, is_one_way, key=properties.key())
        elif role == "door" and shape.length:
            thickness = _THIN_WALL * self._tile * self._frame.metres
            leaf = shape if shape.area else shape.buffer(thickness / 2)
            is_open = properties.flag("open", not properties.flag("locked"))
            level.add_door(_unused(name, level.doors), leaf, is_open, key=properties.key())
        elif role == "terrain" and shape.area:
            self._add_terrain(shape, name, properties)
        elif role == "room" and shape.area:
            level.add_room(shape)
        elif not shape.is_empty:
            self._add_marker(shape, name)

    def _add_terrain(self, shape: BaseGeometry, title: str, properties: Properties) -> None:
        name, speed = properties.name(), properties.speed()
        cost = properties.cost(may_be_infinite=name is not None)
        if cost is None:
            self._add_marker(shape, title)  # released programs find it among the markers
        if cost is None and speed is None:
            if name is None:
                return
            self._only_named.append(len(self._level._layout.terrain))
        self._level.add_terrain(shape, cost, name=name, speed=speed or 1.0)

    def _add_marker(self, shape: BaseGeometry, name: str) -> None:
        markers = self._level.markers
        self._level.add_marker(_unused(name, markers, len(markers)), shape)


def _sunk(terrain: list[Terrain], only_named: list[int]) -> list[Terrain]:
    """A patch that only names the ground goes beneath any whose cost or speed it would hide."""
    shapes = np.array([patch.shape for patch in terrain], object)
    is_plain = np.isin(np.arange(len(terrain)), only_named)
    upper, lower = shapely.STRtree(shapes).query(shapes[is_plain], "intersects")
    upper = np.flatnonzero(is_plain)[upper]
    hides = (lower < upper) & ~is_plain[lower] & ~shapely.touches(shapes[upper], shapes[lower])
    sinking = set(upper[hides].tolist())
    return [terrain[n] for n in sorted(range(len(terrain)), key=lambda n: n not in sinking)]


def _unused(name: str, taken: Container[str], crowd: int = 0) -> str:
    """Namesakes are numbered from 2. Among very many, counting starts high, to stay quick."""
    numbers: Iterable[int] = itertools.count(2 if crowd < 1000 else crowd)
    return next(
        each
        for each in itertools.chain([name], (f"{name}_{n}" for n in numbers))
        if each not in taken
    )
