"""Draws a level's tile art."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array, as_pairs, as_points
from footfall.game.levels.art.model import Artwork, Placements, extent_of, pictures_at
from footfall.game.levels.level import Level
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.sprites import StandingPictures
from footfall.game.tools.viewer.drawing.tile_planes import TilePlane
from footfall.game.tools.viewer.drawing.tile_textures import TileTexture, snapping

_ART_SAMPLES = 64  # along each side of it, for the colour of its ground
_SAME_PLACE = 1e-6  # m


class _Textures:
    """A painter's two textures, which whatever art it draws takes over."""

    def __init__(self) -> None:
        self.below, self.above = TileTexture(), TileTexture()


class ArtworkView:
    """A level's tile art, ready to draw. `time` is in seconds, for animated tiles."""

    def __init__(self, level: Level, art: Artwork) -> None:
        self._level, self._art = level, art
        self.has_ground = len(art.below.tiles) > 0  # without which it does not show the walls
        *colour, alpha = np.divide(art.background, 255) * self.has_ground
        ground = np.multiply(colour, alpha) + np.multiply(palette.FLOOR[:3], 1 - alpha)
        self.background = faded(tuple(ground.tolist()), 1.0)
        self._below = self._plane_of(art.below, self.background)
        self._above = self._plane_of(art.above, (0, 0, 0, 0))
        self.objects = ArtObjects(art)

    def draw_below(self, painter: Painter, time: float) -> None:
        """Draw the layers that lie under the characters."""
        if self._below:
            texture = painter.resource(_Textures).below
            texture.draw(painter, self._below, self._art.axes, self._level.bounds, time)

    def standing(self, painter: Painter, time: float) -> StandingPictures | None:
        """The tile objects in view, which are sorted in among the characters."""
        return self.objects.pictures(painter, time, self.objects.is_standing)

    def draw_above(self, painter: Painter, time: float) -> None:
        """Draw the layers that lie over the characters."""
        if self._above:
            texture = painter.resource(_Textures).above
            texture.draw(painter, self._above, self._art.axes, self._level.bounds, time)

    @cached_property
    def colour_of_ground(self) -> Colour:
        """What is typical of the art between the level's walls."""
        if self._below is None:
            return self.background
        corners = as_points(shapely.get_coordinates(shapely.box(*self._level.bounds)))
        low, high = extent_of(self._art.axes.inverse().points(corners))
        step = max((high - low).real, (high - low).imag) / _ART_SAMPLES
        pixels, _ = self._below.paint(self._below.sources(0, step), low, step, _ART_SAMPLES)
        rows, columns = np.indices(pixels.shape[:2]) + 0.5
        at = self._art.axes.points(low + (columns + 1j * rows) * step)
        if not (is_ground := shapely.contains_xy(self._level.walkable, at.real, at.imag)).any():
            return self.background
        return faded(tuple((np.median(pixels[is_ground], axis=0) / 255).tolist()), 1.0)

    def _plane_of(self, placed: Placements, ground: Colour) -> TilePlane | None:
        beneath = [round(255 * share) for share in ground]
        return TilePlane(self._art, placed, beneath) if len(placed.tiles) else None


class ArtObjects:
    """A map's tile objects. `is_standing` is false for those that are left out of the sorting."""

    def __init__(self, art: Artwork) -> None:
        tiles, axes = art.tiles[art.standing["tile"]], art.axes
        self.is_standing = np.ones(len(tiles), np.bool_)
        self._axes, self._tiles, self._frames = axes, tiles, art.frames.copy()
        runs = np.unique(tiles[["first", "count"]]).tolist()
        used = np.unique([n for at, count in runs for n in art.frames["picture"][at : at + count]])
        self._images = [art.pictures[number] for number in used]
        self._frames["picture"] = used.searchsorted(art.frames["picture"])
        self._across, self._up = axes.vectors(tiles["across"] / 2), axes.vectors(tiles["down"] / -2)
        self._centres = axes.points(tiles["corner"]) + self._across - self._up
        self._reaches = np.abs(self._across) + np.abs(self._up)
        self._depths = axes.points(art.standing["foot"]).imag
        self._boxes = np.hstack([as_pairs(art.standing["low"]), as_pairs(art.standing["high"])])

    def pictures(self, painter: Painter, time: float, is_wanted: Array) -> StandingPictures | None:
        """Those of some objects that are in view."""
        left, bottom, right, top = painter.camera.box
        xs, ys = self._centres.real, self._centres.imag
        beyond = np.max([left - xs, xs - right, bottom - ys, ys - top], axis=0)
        if not len(shown := np.flatnonzero(is_wanted & (beyond < self._reaches))):
            return None
        tiles = self._tiles[shown]
        return StandingPictures(
            images=self._images,
            which=pictures_at(self._frames, tiles, time),
            centres=self._centres[shown] + snapping(painter, self._axes),
            across=self._across[shown],
            up=self._up[shown],
            depths=self._depths[shown],
            opacities=tiles["opacity"],
        )

    def owners_of(self, shapes: Sequence[BaseGeometry]) -> Array:
        """The object that each wall or door came from, or -1. Its shapes just fill its box."""
        owners, outward = np.full(len(shapes), -1), np.array([-1, -1, 1, 1])
        if not (shapes and len(self._boxes)):
            return owners
        boxes = shapely.box(*(self._boxes + outward * _SAME_PLACE).T)
        objects, within = shapely.STRtree(shapes).query(boxes, "contains")
        reach = np.full(self._boxes.shape, -np.inf)
        np.maximum.at(reach, objects, shapely.bounds(shapes)[within] * outward)
        is_filled = (reach > self._boxes * outward - _SAME_PLACE).all(axis=1)[objects]
        owners[within[is_filled]] = objects[is_filled]
        return owners
