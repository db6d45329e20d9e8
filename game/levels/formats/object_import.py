"""Builds a level from the things in a map, by the convention in `docs/reference/level-files.md`."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, brief
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.game.files import MAX_FILE_BYTES
from footfall.game.levels import base
from footfall.game.levels.base import FASTEST, SLOWEST, BaseLevel, LoadReport
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.reading import LoadContext, add_numbered_marker, unused_name
from footfall.game.levels.formats.wall_selection import Labels, is_true, words_in
from footfall.game.levels.map_details import (
    IsoProjection,
    MapDetails,
    MapObject,
    PixelFrame,
    is_chosen,
    names_of_layer,
)
from footfall.systems.arguments import read_name, read_points, unknown
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.level_floor import floor_of
from footfall.systems.spatial.outlines import polygons_of

Rectangle = tuple[float, float, float, float]  # left, top, width and height

AREA_ROLES = ("wall", "terrain", "door", "room")
_ROLES = ("waypoint", "door", "terrain", "room", "link", "marker")
_OUTWARD = np.array([-1, -1, 1, 1])
_VERTEX_BYTES = 16
_PAINTED_SHARE = 0.1  # the share of the ground that the painted walls alone take away


class _Properties:
    """Reads one thing's properties. A bad key, name or speed only warns: it may be the game's."""

    def __init__(self, labels: Labels, name: str, title: str, context: LoadContext) -> None:
        # They are as they are written: in XML, all are text.
        self._values = labels.by_normal_name | ({"name": name} if name else {})
        self.title, self._layer, self._warnings = title, "/".join(labels.layers), context.warnings

    def flag(self, name: str, default: bool = False) -> bool:
        return is_true(self._values.get(name, default))

    def cost(self, may_be_infinite: bool = False) -> float | None:
        if "cost" not in self._values:
            return None
        cost = _float_or_nan(self._values["cost"])
        if math.isfinite(cost) or (may_be_infinite and cost == math.inf):
            return cost
        hint = "; only terrain with a name may cost that" if cost == math.inf else ""
        raise FootfallError(f"its cost must be a number, not {brief(self._values['cost'])}{hint}")

    def speed(self) -> float | None:
        value = self._values.get("speed")
        if not isinstance(value, bool) and SLOWEST <= (speed := _float_or_nan(value)) <= FASTEST:
            return speed
        if not _is_blank(value):
            self._ignore("speed", value, f"a number from {SLOWEST:g} to {FASTEST:g}")
        return None

    def text(self, what: str) -> str | None:
        """A key or a name as text. None if it is blank or unusable."""
        value = self._values.get(what)
        # A flag names nothing, and in XML it is text.
        if _is_blank(value) or value is False or value == "false":
            return None
        if value is not True and value != "true":
            if isinstance(value, int | float):
                return str(value).removesuffix(".0")
            with suppress(FootfallError):
                return read_name(value, what)
        self._ignore(what, value, "text or a number")
        return None

    def _ignore(self, what: str, value: Any, wanted: str) -> None:
        owner = f"{self.title!r} on the layer {self._layer!r}"
        self._warnings.append(f"ignored the {what} of {owner}: {brief(value)} is not {wanted}")


class ObjectImporter:
    """Builds a level from shapes in a map's pixels, y down. `box` is left, top, right, bottom."""

    def __init__(
        self, box: Box, tile: float, context: LoadContext, iso: IsoProjection | None = None
    ):
        (left, top, right, bottom), scale = box, context.scale
        self.context, self._tile, self._iso = context, tile, iso
        self._frame = PixelFrame(left, bottom, scale / tile)
        self._level = BaseLevel((right - left) * scale / tile, (bottom - top) * scale / tile)
        self._layout = base.layout_of(self._level)
        self._layers: dict[str, bool] = {}  # whether anything on each was used
        self._layer_names: list[str] = []  # all that pick one
        self._vertices = 0
        self._only_named: set[int] = set()  # the ids of terrain with neither a cost nor a speed
        self._walls_by_name: dict[str, list[Wall]] = {}  # by the obvious name that picked them
        self._objects: list[MapObject] = []
        self._bytes_left = MAX_FILE_BYTES  # for those; templates let a small file ask for far more

    def list_object(
        self, name: str, kind: str, layer: str, properties: Any, draw: Callable[[], Any]
    ) -> BaseGeometry | None:
        """Add to `level.objects`, and return its shape in metres. `draw` gives its shapes.

        The map's ground may be sound, so what cannot be listed gets only a note, and gives None.
        """
        if self._bytes_left < 0:
            return None
        notes = self.context.notes
        try:
            shapes, text = self._in_metres(np.array(draw(), object)), json.dumps(properties)
            shape: BaseGeometry = shapes[0] if len(shapes) == 1 else shapely.union_all(shapes)
        except (FootfallError, shapely.errors.ShapelyError, RecursionError):
            notes.append(
                f"left out of the objects: one on the layer {layer!r} that is out of range, "
                "or whose properties nest too deeply"
            )
            return None
        self._bytes_left -= len(text) + _VERTEX_BYTES * int(shapely.get_num_coordinates(shape))
        if self._bytes_left < 0:
            notes.append(f"left out of the objects: all past {MAX_FILE_BYTES >> 20} MB")
            return None
        self._objects.append(MapObject(name, kind, layer, shape, text))
        return shape

    def grow_to_include(self, shape: BaseGeometry) -> None:
        """Extend the level by whole tiles until `shape` is within it. Nothing in it moves."""
        tile, bounds = self._tile * self._frame.metres, np.array(self._level.bounds)
        reach = np.array(shape.bounds)
        is_beyond = (reach - bounds) * _OUTWARD > 0
        room = 0 if shape.area else 0.5  # tiles; to stand on a point
        grown = np.ceil(np.round(reach * _OUTWARD / tile + room, 6)) * tile * _OUTWARD + 0.0
        left, bottom, right, top = np.where(is_beyond, grown, bounds).tolist()
        if max(right - left, top - bottom) <= MAX_COORDINATE:
            self._layout.bounds = left, bottom, right, top

    @property
    def has_walls(self) -> bool:
        return bool(self._layout.walls)

    def register_layer(self, layers: tuple[str, ...], *, is_fallback: bool = False) -> None:
        """Offer a layer to `walls=`, and report it as left out unless something on it is used."""
        self.context.walls.selects(Labels(layers, is_doubtful=True, is_fallback=is_fallback))
        self._layers.setdefault("/".join(layers), False)
        self._layer_names += names_of_layer(layers)

    def count_vertices(self, count: int, ahead: int = 0) -> None:
        """Add to the count, and raise if that and `ahead` more would pass the limit."""
        self._vertices += count
        geometry.check_vertex_count(self._vertices + ahead)

    def role_of(self, labels: Labels) -> str | None:
        """What a thing becomes: "wall", one of the other roles, or None."""
        names = (labels.kind, *reversed(labels.classes), *reversed(labels.layers))
        roles = ("".join(words_in(name)).removesuffix("s") for name in names)
        role = next((role for role in roles if role in _ROLES), None)
        selects = self.context.walls.selects
        # A door on the walls' layer is still a door, unless it was asked for by its own class.
        if selects(labels) and (not role or selects(Labels((), labels.kind)) or not labels.kind):
            return "wall"
        values = labels.by_normal_name
        if role is not None or "cost" not in values:
            return role
        # A `Cost` of "50 gold" is the game's own, but a bad `cost` is reported.
        is_ours = "cost" in labels.properties or is_a_cost(values["cost"])
        return "marker" if labels.is_item else "terrain" if is_ours else None

    def add_named_ground(self, shapes: Any, labels: Labels, name: str) -> None:
        """Add terrain that is plain ground with a name, beneath all that came before."""
        area = shapely.MultiPolygon(list(self._in_metres(self._take(shapes, labels))))
        self._layout.terrain.insert(0, Terrain(area, 1.0, name, 1.0))

    def add(self, shapes: Any, labels: Labels, role: str, name: str = "") -> None:
        """Add shapes in pixels as walls, doors, terrain or whatever else their `role` is."""
        shapes = self._take(shapes, labels)
        if role != "wall":
            properties = _Properties(labels, name, name or labels.kind or role, self.context)
            for shape in self._in_metres(shapes):
                self._add_part(shape, role, properties)
            return
        is_line = shapely.get_dimensions(shapes) == 1
        shapes[is_line] = geometry.thicken_lines(shapes[is_line], geometry.THIN_WALL * self._tile)
        options = labels.wall_options
        walls = [Wall(shape, *options) for shape in polygons_of(self._in_metres(shapes))]
        self._layout.walls += walls
        if self.context.walls.selectors is None:
            self._walls_by_name.setdefault(labels.wall_reason() or "", []).extend(walls)

    def finish(self, form: str) -> BaseLevel:
        """Check that the walls were found, and return the level with its map and report."""
        level, selector, warnings = self._level, self.context.walls, self.context.warnings
        # Many isometric games keep their walls in their code, and the map is only the ground.
        is_open = self._iso is not None and selector.selectors is None and not level.walls
        selector.check(found_walls=bool(level.walls) or is_open)
        if is_open:
            warnings.append(f"it is all ground, since no walls are obvious; {selector.choices()}")
        elif selector.selectors and not level.walls:
            warnings.append("the level has no walls: what was selected is empty")
        self._check_art_options()
        self._warn_of_painted_walls()
        self._layout.terrain = _named_patches_beneath(self._layout.terrain, self._only_named)
        base.set_map(level, MapDetails(replace(self._frame, iso=self._iso), tuple(self._objects)))
        unused = tuple(name for name, is_used in self._layers.items() if not is_used)
        is_guess = selector.selectors is None and not is_open
        return self.context.finish(level, LoadReport(form, tuple(selector.used), is_guess, unused))

    def _take(self, shapes: Any, labels: Labels) -> Array:
        """The shapes as an array, once their vertices are counted and their layer marked used."""
        taken = np.array(shapes, object)
        self.count_vertices(int(shapely.get_num_coordinates(taken).sum()))
        self._layers["/".join(labels.layers)] = True
        return taken

    def _check_art_options(self) -> None:
        """Raise if `above=` or `hide=` names what the map lacks."""
        objects = [name for each in self._objects for name in (each.name, each.kind) if name]
        for what, selectors, names in (
            ("layer for above=", self.context.above or (), self._layer_names),
            ("layer or object for hide=", self.context.hide, self._layer_names + objects),
        ):
            for selector in selectors:
                if not is_chosen([selector], names):
                    raise unknown(what, selector, list(dict.fromkeys(names)))

    def _warn_of_painted_walls(self) -> None:
        """Warn if a `Walls` layer may be only paint beside a collision layer."""
        walls = self._walls_by_name
        real = [name for name in walls if any(it.startswith("colli") for it in words_in(name))]
        painted = [it for it in walls if {"wall", "walls"} & {*words_in(it)} and it not in real]
        if not (real and painted):
            return
        others = [name for name in walls if name not in painted]
        alone, together = (
            floor_of(self._level.bounds, (wall for name in names for wall in walls[name])).area
            for names in (others, list(walls))
        )
        if alone - together > _PAINTED_SHARE * alone:
            self.context.warnings.append(
                f"{' and '.join(map(repr, painted))} and {' and '.join(map(repr, real))} disagree: "
                f"both were taken as walls, which leaves {together:,.0f} m² of ground; "
                f"walls={others!r} (--walls) leaves {alone:,.0f} m²"
            )

    def _in_metres(self, shapes: Array) -> Array:
        def convert(pixels: Array) -> Array:
            metres = self._frame.to_metres(pixels)
            read_points(metres, "a shape")
            return metres

        with np.errstate(all="ignore"):
            shapes = shapely.transform(shapes, convert)
        is_invalid = ~shapely.is_valid(shapes)  # editors let outlines cross themselves
        shapes[is_invalid] = shapely.make_valid(shapes[is_invalid])
        return shapes

    def _add_part(self, shape: BaseGeometry, role: str, properties: _Properties) -> None:
        """Add one shape in metres by its role, or as a marker if it cannot have that role."""
        level, name = self._level, properties.title
        points = shapely.get_coordinates(shape.centroid if shape.area else shape)
        if role in ("waypoint", "link"):
            is_inside = [base.within_bounds(level.bounds, complex(*at)) for at in points]
            if not all(is_inside):
                self.context.notes.append(f"left out: {role} points beyond the map's edge")
                points = points[is_inside]
        if role == "waypoint":
            for point in points:
                level.add_waypoint(point)
        elif role == "link" and len(points) > 1:
            cost, is_one_way = properties.cost(), properties.flag("oneway")
            level.add_link(points[0], points[-1], cost, is_one_way, key=properties.text("key"))
        elif role == "door" and shape.length:
            thickness = geometry.THIN_WALL * self._tile * self._frame.metres
            leaf = shape if shape.area else shape.buffer(thickness / 2)
            name = unused_name(name, level.doors)
            is_open = properties.flag("open", not properties.flag("locked"))
            key, is_automatic = properties.text("key"), properties.flag("automatic")
            level.add_door(name, leaf, is_open, key=key, automatic=is_automatic)
        elif role == "terrain" and shape.area:
            self._add_terrain(shape, properties)
        elif role == "room" and shape.area:
            level.add_room(shape)
        elif not shape.is_empty:
            add_numbered_marker(level, name, shape)

    def _add_terrain(self, shape: BaseGeometry, properties: _Properties) -> None:
        name, speed = properties.text("name"), properties.speed()
        cost = properties.cost(may_be_infinite=name is not None)
        if name is None and cost is None and speed is None:  # so it is no terrain
            add_numbered_marker(self._level, properties.title, shape)
            return
        self._level.add_terrain(shape, cost, name=name, speed=speed or 1.0)
        if cost is None and speed is None:
            self._only_named.add(id(self._layout.terrain[-1]))


def _named_patches_beneath(terrain: list[Terrain], only_named: set[int]) -> list[Terrain]:
    """Reorder terrain, so that a patch with only a name hides no other's cost or speed."""
    shapes = np.array([patch.shape for patch in terrain], object)
    is_plain = np.array([id(patch) in only_named for patch in terrain], bool)
    upper, lower = shapely.STRtree(shapes).query(shapes[is_plain], "intersects")
    upper = np.flatnonzero(is_plain)[upper]
    hides = (lower < upper) & ~is_plain[lower] & ~shapely.touches(shapes[upper], shapes[lower])
    sinking = set(upper[hides].tolist())
    return [terrain[n] for n in sorted(range(len(terrain)), key=lambda n: n not in sinking)]


def tile_shapes(mask: Array, first: Rectangle, role: str) -> Any:
    """Whole tiles as merged areas or as their centres, by role. `first` is the top left one."""
    left, top, width, height = first
    if role in AREA_ROLES:
        matrix = (width, 0, 0, -height, left, top + len(mask) * height)
        return [affinity.affine_transform(part, matrix) for part in geometry.merge_tiles(mask)]
    row, column = np.nonzero(mask)
    return shapely.points(left + (column + 0.5) * width, top + (row + 0.5) * height)


def is_a_cost(value: Any) -> bool:
    return 0 < _float_or_nan(value) < math.inf


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
