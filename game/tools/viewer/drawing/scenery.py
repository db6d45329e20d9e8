"""Draws a level: its ground, walls and doors, as the viewer or as a game shows them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import compress
from operator import attrgetter

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.levels.art.model import Artwork
from footfall.game.levels.formats.native import painted_walls
from footfall.game.levels.level import Level
from footfall.game.recording.construction import Construction
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.annotations import Annotations
from footfall.game.tools.viewer.drawing.artwork import ArtworkView
from footfall.game.tools.viewer.drawing.fixtures import drawn_by_looks
from footfall.game.tools.viewer.drawing.painter import NO_FIGURE, Figure, Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprites import draw_pictures
from footfall.game.tools.viewer.drawing.terrain import TerrainFigures, ground_of, tint_of
from footfall.game.tools.viewer.drawing.wall_figures import WallChanges, WallFigures, WallLayer

_OVER_ART = 0.2  # the opacity of walls over a map's own picture, in the viewer
_SHADOW, _SHADOW_FALL = (0.0, 0.0, 0.0, 0.3), 0.1 - 0.16j  # m, from the foot of a wall
_WOOD, _WOOD_EDGE, _BRASS = (0.55, 0.36, 0.19, 1.0), (0.27, 0.16, 0.08, 1.0), (0.9, 0.74, 0.3, 1.0)


class Scenery:
    """A level, ready to draw. `show` follows what is built on it, and redoes only what changed."""

    def __init__(self, level: Level, art: Artwork | None) -> None:
        self._level, self._problems = level, art.problems if art else ()
        self.art = ArtworkView(level, art) if art and len(art.tiles) else None
        self._is_painted = bool(self.art and self.art.has_ground)
        self._changes = WallChanges(level, painted_walls(level, art.added_walls) if art else ())
        # The first has every wall, and the second lacks those that have looks of their own.
        self._all_walls, self._plain_walls = WallFigures(level), WallFigures(level)
        self._tints = TerrainFigures(level.bounds, tint_of)
        self._grounds = TerrainFigures(level.bounds, ground_of)
        self._annotations, self._built = Annotations(), Construction((), (), (), (), ())
        self._doors, self._door_objects = NO_FIGURE, np.zeros(0, int)
        self._left_out: Collection[Wall] | None = None
        self._drawn: tuple[Wall, ...] = ()  # the walls, but for those

    def show(self, built: Construction) -> None:
        """Draw this from now on."""
        if built is self._built:
            return
        before, self._built = self._built, built
        if built.walls is not before.walls:
            self._left_out = None
        if built.doors != before.doors:
            shapes = [door.shape for door in built.doors]
            self._doors = Figure(shapes)
            self._door_objects = self._owners_of(shapes)
        if self.art and len(is_standing := self.art.objects.is_standing):
            fallen = [self._wall_objects[it] for it in self._wall_objects.keys() - set(built.walls)]
            is_standing[:] = True
            is_standing[[*fallen, *self._door_objects[self._door_objects >= 0]]] = False

    def blockers(self, door_is_open: Mapping[str, bool]) -> tuple[Array, Array]:
        """The ends of the edges that stop sight."""
        floor = self._all_walls.of(self._built.walls, WallLayer.FLOOR)
        shut = self._doors.of_shapes(~self._are_open(door_is_open))
        return np.r_[floor.a, shut.a], np.r_[floor.b, shut.b]

    def draw_ground(self, painter: Painter, scene: Scene | None = None) -> None:
        """Draw the floor and the art, and in the viewer, terrain's tints and marked zones."""
        self._leave_out(drawn_by_looks(scene.frame).walls if scene else ())
        painter.rectangle(self._level.bounds, self.art.background if self.art else palette.FLOOR)
        if self.art:
            self.art.draw_below(painter, scene.frame.time if scene else 0.0)
        if self.art and (cleared := self._changes.of(WallLayer.CLEARED)) is not NO_FIGURE:
            painter.figure(cleared, self.art.colour_of_ground)
        if scene:
            scene.assets.problems |= {problem: problem for problem in self._problems}
        if not (scene and scene.is_game):
            self._tints.draw(painter, self._built.terrain, 0.3)
            self._annotations.show(self._built)
            self._annotations.draw_zones(painter)
        elif not self._is_painted:
            self._grounds.draw(painter, self._built.terrain, 1.0)

    def draw_walls(
        self, painter: Painter, door_is_open: Mapping[str, bool], scene: Scene | None = None
    ) -> None:
        """Draw the walls and doors, and in the viewer, links, markers and names."""
        are_open, time = self._are_open(door_is_open), scene.frame.time if scene else 0.0
        are_own = ~self._doors_among(drawn_by_looks(scene.frame).doors if scene else ())
        have_pictures = self._door_objects >= 0
        if scene and scene.is_game:
            self._draw_game_walls(painter)
            self._draw_game_doors(painter, are_own & ~have_pictures, are_open)
            self._draw_door_objects(painter, are_own & have_pictures & ~are_open, time)
        else:
            self._draw_viewer_walls(painter)
            self._draw_door_objects(painter, are_own & have_pictures & ~are_open, time)
            self._draw_viewer_doors(painter, are_own & ~(have_pictures & ~are_open), are_open)
            self._annotations.draw_signs(painter, self._is_painted)

    def emphasise(self, painter: Painter) -> None:
        """Make terrain and walls stand out from the art and the graph, for editing them."""
        self._tints.draw(painter, self._built.terrain, 1.0, veil=0.7)
        if self._is_painted:
            floor = self._walls(WallLayer.FLOOR)
            painter.figure(self._walls(WallLayer.SOLID), faded(palette.BACKDROP, 0.4))
            painter.lines(floor.a, floor.b, palette.BACKDROP, 4)
            painter.lines(floor.a, floor.b, palette.TEXT, 2)

    def _draw_viewer_walls(self, painter: Painter) -> None:
        fill = faded(palette.WALL, _OVER_ART) if self._is_painted else palette.WALL
        painter.figure(self._walls(WallLayer.SOLID), fill)
        painter.figure(self._changes.of(WallLayer.SOLID), palette.WALL)
        _draw_edges(painter, self._walls(WallLayer.FLOOR))
        _draw_glass(painter, self._walls(WallLayer.GLASS))

    def _draw_game_walls(self, painter: Painter) -> None:
        """Draw the walls that no art shows."""
        of = self._changes.of if self._is_painted else self._walls
        if self._is_painted:
            outline = of(WallLayer.SOLID)
            _draw_shadows(painter, outline.b, outline.a)
        else:
            outline = of(WallLayer.FLOOR)
            _draw_shadows(painter, outline.a, outline.b)
        painter.figure(of(WallLayer.SOLID), palette.WALL)
        _draw_edges(painter, outline)
        _draw_glass(painter, of(WallLayer.GLASS))

    def _draw_viewer_doors(self, painter: Painter, are_shown: Array, are_open: Array) -> None:
        for chosen, alpha, dash in ((are_open, 0.08, 3), (~are_open, 0.9, 0)):
            doors = self._doors.of_shapes(are_shown & chosen)
            painter.figure(doors, faded(palette.PINK, alpha), palette.PINK, dash)

    def _draw_game_doors(self, painter: Painter, are_shown: Array, are_open: Array) -> None:
        """Shut doors are wood, edged with brass if they have a key. Open ones leave a threshold."""
        if not self._is_painted:
            painter.figure(self._doors.of_shapes(are_shown & are_open), faded(_WOOD, 0.14))
        has_key = np.array([door.key is not None for door in self._built.doors], np.bool_)
        for chosen, edge in ((~has_key, _WOOD_EDGE), (has_key, _BRASS)):
            painter.figure(self._doors.of_shapes(are_shown & chosen & ~are_open), _WOOD, edge)

    def _draw_door_objects(self, painter: Painter, are_shown: Array, time: float) -> None:
        """Draw the pictures of some doors that were tile objects."""
        if self.art and len(numbers := self._door_objects[are_shown]):
            is_wanted = np.isin(np.arange(len(self.art.objects.is_standing)), numbers)
            if pictures := self.art.objects.pictures(painter, time, is_wanted):
                draw_pictures(painter, pictures)

    def _leave_out(self, walls: Collection[Wall]) -> None:
        """Draw all walls but these from now on."""
        if walls is not self._left_out:
            every, self._left_out = self._built.walls, walls
            self._drawn = tuple(it for it in every if it not in walls) if walls else every
            if self._is_painted:
                self._changes.show(self._drawn, {*walls, *self._wall_objects})

    def _walls(self, layer: WallLayer) -> Figure:
        return (self._plain_walls if self._left_out else self._all_walls).of(self._drawn, layer)

    @cached_property
    def _wall_objects(self) -> dict[Wall, int]:
        """The tile object that a wall came from, for those that did."""
        walls = self._changes.painted
        owners = self._owners_of([wall.shape for wall in walls])
        return dict(compress(zip(walls, owners.tolist(), strict=True), owners >= 0))

    def _owners_of(self, shapes: Sequence[BaseGeometry]) -> Array:
        return self.art.objects.owners_of(shapes) if self.art else np.full(len(shapes), -1)

    def _are_open(self, door_is_open: Mapping[str, bool]) -> Array:
        names = map(attrgetter("name"), self._built.doors)
        return np.fromiter(map(door_is_open.__getitem__, names), np.bool_)

    def _doors_among(self, names: Collection[str]) -> Array:
        own = map(attrgetter("name"), self._built.doors)
        return np.fromiter(map(names.__contains__, own), np.bool_)


def _draw_edges(painter: Painter, walls: Figure) -> None:
    # Zoomed far out, outlines would drown the walls that they belong to.
    painter.figure(walls, None, faded(palette.WALL_EDGE, min(0.2 + painter.camera.zoom / 10, 1)))


def _draw_glass(painter: Painter, glass: Figure) -> None:
    painter.figure(glass, faded(palette.SKY, 0.18), faded(palette.SKY, 0.7))


def _draw_shadows(painter: Painter, a: Array, b: Array) -> None:
    """Draw the shadows of edges that have the floor on their left, unless too thin to see."""
    if abs(_SHADOW_FALL) * painter.camera.zoom >= 1:
        is_facing = ((b - a).conjugate() * _SHADOW_FALL).imag > 0
        a, b = a[is_facing], b[is_facing]
        far_a, far_b = a + _SHADOW_FALL, b + _SHADOW_FALL
        painter.triangles(np.column_stack([a, b, far_a, far_a, b, far_b]).ravel(), _SHADOW)
