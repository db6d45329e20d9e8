"""Draws a level: ground, terrain, markers, links, walls and doors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import LevelDoor, Marker, Terrain, Wall
from footfall.components.records import POINT, Array
from footfall.game.levels.level import Artwork, Level
from footfall.game.recording.construction import Construction, differences
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.artwork import ArtworkView
from footfall.game.tools.viewer.drawing.blocks import MergedBlocks, less, union_of, union_within
from footfall.game.tools.viewer.drawing.painter import NO_FIGURE, Figure, Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.text import LEADING, width_of
from footfall.systems.spatial.cell_grid import inside
from footfall.systems.spatial.vectors import unit

_MOST_LABELS = 30
_OVER_ART = 0.2  # the opacity of walls over a map's own picture
_ARROW, _LEAST_ARROW = 0.6, 12  # m and pixels long, on a one-way door
_ARROW_TAILS = -0.5, 0.15 + 0.3j, 0.15 - 0.3j  # in its lengths; each stroke goes to the tip


class _WallLayer(Enum):
    FLOOR = auto()  # what the solid walls leave, so that overlapping ones share an outline
    SOLID = auto()
    GLASS = auto()
    # A map's art shows its own walls, so these two are painted over it.
    BUILT = auto()
    CLEARED = auto()


class _PartLabels:
    """The labels of one kind of part. `label_of` gives a text and a point, once for each."""

    def __init__(self, label_of: Callable[[Any], tuple[str, complex]]) -> None:
        self._label_of, self._parts = label_of, cast(Sequence[Any], ())
        self._texts: dict[int, str] = {}  # by the part's id
        self._points: dict[int, complex] = {}
        self._at = np.zeros(0, POINT)

    def show(self, parts: Sequence[Any]) -> bool:
        """Follow the parts, and return whether they have changed."""
        (gone, come), self._parts = differences(self._parts, parts), parts
        for part in gone:
            del self._texts[id(part)], self._points[id(part)]
        for part in come:
            self._texts[id(part)], self._points[id(part)] = self._label_of(part)
        if gone or come:
            self._at = np.array([*self._points.values()], POINT)
        return bool(gone or come)

    def draw(self, painter: Painter, colour: Colour, anchor: float, rise: float) -> None:
        """Draw those in view, unless they are too many to read, or lie on an earlier one."""
        if 0 < len(shown := np.flatnonzero(inside(self._at, painter.camera.box))) <= _MOST_LABELS:
            texts, drawn = [*self._texts.values()], list[tuple[complex, int]]()
            for index in shown:
                place = self._at[index] * painter.camera.zoom, width_of(texts[index])
                if not any(_overlap(*place, *other) for other in drawn):
                    drawn.append(place)
                    painter.label(texts[index], self._at[index], colour, (0.5, anchor), rise)


def _overlap(at: complex, width: int, other_at: complex, other_width: int) -> bool:
    """Whether two centred labels do. All is in pixels."""
    offset = at - other_at
    return abs(offset.real) < (width + other_width) / 2 and abs(offset.imag) < LEADING


class Scenery:
    """A level, ready to draw. `show` follows what is built on it, and redoes only what changed."""

    def __init__(self, level: Level, art: Artwork | None) -> None:
        self._level, self.art = level, art and ArtworkView(level, art)
        self._wall_blocks = MergedBlocks(level.bounds, self._merge_walls, merges_empty=True)
        self._terrain = MergedBlocks(level.bounds, _merge_terrain)
        self._terrain_labels = _PartLabels(_terrain_label)
        self._door_labels = _PartLabels(_door_label)
        self._marker_labels = _PartLabels(_marker_label)
        self._doors = self._zones = NO_FIGURE
        self._arrows, self._pins = np.zeros((0, 2), POINT), list[complex]()
        self._built, self._walls = Construction((), (), (), (), ()), cast(Mapping[Any, Figure], {})

    def show(self, built: Construction) -> None:
        """Draw this from now on."""
        if built is not self._built:
            self._follow(built)

    def blockers(self, door_is_open: Mapping[str, bool]) -> tuple[Array, Array]:
        """The ends of the edges that stop sight."""
        floor = self._layer(_WallLayer.FLOOR)
        shut = self._doors.of_shapes(~self._are_open(door_is_open))
        return np.r_[floor.a, shut.a], np.r_[floor.b, shut.b]

    def draw_ground(self, painter: Painter, scene: Scene | None = None) -> None:
        """Draw the floor, art, terrain and marked zones."""
        painter.rectangle(self._level.bounds, palette.FLOOR)
        if self.art:
            self.art.draw_below(painter, scene.frame.time if scene else 0.0)
        if self.art and _WallLayer.CLEARED in self._walls:
            painter.figure(self._layer(_WallLayer.CLEARED), self.art.colour_of_ground)
        for layer, figure in self._terrain.figures.items():
            painter.figure(figure, tint := cast(Colour, layer), faded(tint, 0.3))
        painter.figure(self._zones, faded(palette.GREEN, 0.04), faded(palette.GREEN, 0.4), dash=4)

    def draw_walls(
        self, painter: Painter, door_is_open: Mapping[str, bool], scene: Scene | None = None
    ) -> None:
        fill = faded(palette.WALL, _OVER_ART) if self.art else palette.WALL
        painter.figure(self._layer(_WallLayer.SOLID), fill)
        painter.figure(self._layer(_WallLayer.BUILT), palette.WALL)
        # Zoomed far out, outlines would drown the walls that they belong to.
        alpha = min(0.2 + painter.camera.zoom / 10, 1)
        painter.figure(self._layer(_WallLayer.FLOOR), None, faded(palette.WALL_EDGE, alpha))
        glass = self._layer(_WallLayer.GLASS)
        painter.figure(glass, faded(palette.SKY, 0.18), faded(palette.SKY, 0.7))
        self._draw_doors(painter, self._are_open(door_is_open))
        links = self._built.links
        starts, ends = [complex(*it.start) for it in links], [complex(*it.end) for it in links]
        painter.lines(starts, ends, faded(palette.PINK, 0.5), dash=6)
        painter.discs(starts + ends, 0.25, palette.PINK, least=4, ring=1.5)
        entries = starts + [complex(*link.end) for link in links if not link.one_way]
        painter.discs(entries, 0.12, palette.PINK, least=2)
        painter.discs(self._pins, 0.0, palette.GREEN, least=5, ring=1.5)
        for labels, colour, anchor, rise in (
            (self._terrain_labels, palette.DIM_TEXT, 0.5, 0),
            (self._door_labels, palette.PINK, 0.0, 4),
            (self._marker_labels, palette.GREEN, 1.0, -8),
        ):
            labels.draw(painter, palette.TEXT if self.art else colour, anchor, rise)

    def _draw_doors(self, painter: Painter, are_open: Array) -> None:
        for chosen, alpha, dash in ((are_open, 0.08, 3), (~are_open, 0.9, 0)):
            doors = self._doors.of_shapes(chosen)
            painter.figure(doors, faded(palette.PINK, alpha), palette.PINK, dash)
        middles, ways = self._arrows.T
        ways = ways * max(_ARROW, _LEAST_ARROW / painter.camera.zoom)
        for tail in _ARROW_TAILS if len(ways) else ():
            painter.lines(middles + ways * tail, middles + ways / 2, palette.TEXT, 2)

    def _are_open(self, door_is_open: Mapping[str, bool]) -> Array:
        names = map(attrgetter("name"), self._built.doors)
        return np.fromiter(map(door_is_open.__getitem__, names), np.bool_)

    def _layer(self, layer: _WallLayer) -> Figure:
        return self._walls.get(layer, NO_FIGURE)

    def _follow(self, built: Construction) -> None:
        self._built = built
        if built.walls == self._level.walls:
            self._walls = self._as_it_began
        else:
            self._wall_blocks.show(built.walls)
            self._walls = self._wall_blocks.figures
        if self._terrain_labels.show(built.terrain):
            self._terrain.show(built.terrain)
        if self._door_labels.show(built.doors):
            self._doors = Figure([door.shape for door in built.doors])
            arrows = [_arrow(door) for door in built.doors if door.one_way]
            self._arrows = np.array(arrows, POINT).reshape(-1, 2)
        if self._marker_labels.show(built.markers):
            places = [*map(_shape_of, built.markers)]
            self._zones = Figure([it if it.area else it.buffer(0.02) for it in places])
            self._pins = [_label_point(place) for place in places if not place.area]

    @cached_property
    def _as_it_began(self) -> Mapping[Any, Figure]:
        """The layers of the level's own walls. It has merged most of them already."""
        level, frame = self._level, shapely.box(*self._level.bounds)
        glass = [wall.shape for wall in level.walls if wall.see_through]
        solid = [wall.shape for wall in level.walls if not wall.see_through]
        floor = Figure(frame - shapely.union_all(solid) if glass else level.walkable)
        around = Figure(frame)
        around.triangles = np.r_[around.triangles, floor.triangles[::-1]]
        layers = {_WallLayer.FLOOR: floor, _WallLayer.GLASS: Figure(glass)}
        return layers | ({_WallLayer.SOLID: around} if solid else {})

    def _merge_walls(
        self, block: BaseGeometry, walls: list[Wall]
    ) -> Iterator[tuple[_WallLayer, BaseGeometry]]:
        solid, glass = _solid_and_glass(block, walls)
        yield from ((_WallLayer.SOLID, solid), (_WallLayer.GLASS, glass))
        yield _WallLayer.FLOOR, less(block, solid)
        if self.art:
            own, tree = self._own_walls
            were = _solid_and_glass(block, [own[number] for number in tree.query(block)])
            yield _WallLayer.BUILT, less(solid, were[0])
            yield from ((_WallLayer.CLEARED, less(less(each, solid), glass)) for each in were)

    @cached_property
    def _own_walls(self) -> tuple[Sequence[Wall], shapely.STRtree]:
        return self._level.walls, shapely.STRtree([wall.shape for wall in self._level.walls])


def _solid_and_glass(block: BaseGeometry, walls: list[Wall]) -> list[BaseGeometry]:
    return [
        union_within(block, (wall for wall in walls if wall.see_through == is_glass))
        for is_glass in (False, True)
    ]


def _merge_terrain(
    block: BaseGeometry, patches: list[Terrain]
) -> Iterator[tuple[Colour, BaseGeometry]]:
    """What shows of each sort of terrain, with its tint. Later patches lie on top."""
    shown: dict[tuple[Any, ...], BaseGeometry] = {}
    for sort, alike in groupby(patches, attrgetter("cost", "speed", "name")):
        area = union_within(block, alike)
        for other in [it for it in shown if it != sort and shown[it].intersects(area)]:
            shown[other] = less(shown[other], area)
        shown[sort] = union_of([shown[sort], area]) if sort in shown else area
    for (cost, *_), area in shown.items():
        tint = palette.ORANGE if 1 < cost < np.inf else palette.BLUE
        yield faded(tint, round(min(0.08 + 0.05 * abs(np.log(cost)), 0.25), 2)), area


def _label_point(shape: BaseGeometry) -> complex:
    return complex(*shape.point_on_surface().coords[0])


def _door_label(door: LevelDoor) -> tuple[str, complex]:
    notes = ["automatic"] * door.automatic + [f"key: {door.key}"] * (door.key is not None)
    notes += [] if door.max_flow is None else [f"{door.max_flow:.3g}/s"]
    text = f"{door.name} ({', '.join(notes)})" if notes else door.name
    return text, complex(door.shape.centroid.x, door.shape.bounds[3])


def _arrow(door: LevelDoor) -> tuple[complex, complex]:
    """The middle of a one-way door, and the unit vector of its direction."""
    return _label_point(door.shape), unit(complex(*door.one_way or ()))


def _terrain_label(patch: Terrain) -> tuple[str, complex]:
    effect = f"speed {patch.speed:.3g}" if patch.speed != 1 else f"cost {patch.cost:.3g}"
    return patch.name or effect, _label_point(patch.shape)


def _marker_label(marker: Marker) -> tuple[str, complex]:
    return marker.name, _label_point(_shape_of(marker))


def _shape_of(marker: Marker) -> BaseGeometry:
    return shapely.Point(marker.place) if isinstance(marker.place, tuple) else marker.place
