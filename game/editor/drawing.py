"""Draws the level being edited, and the marks that the tools make on it."""

from collections.abc import Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import as_points
from footfall.game.editor.parts import centre_of
from footfall.game.editor.survey import Survey
from footfall.game.pathfinder import Path
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.painter import Figure, Painter
from footfall.game.viewer.drawing.palette import faded
from footfall.game.viewer.drawing.scenery import Scenery
from footfall.game.viewer.overlays.graphs import draw_graph

MARK, ROOM, ROUTE, TROUBLE = palette.YELLOW, palette.BLUE, palette.TEXT, palette.VERMILION
_WAYPOINT_RING, _SELECTED_RING, _DOT = 7, 11, 5  # pixels


class LevelPicture:
    """Make a new one for each survey."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self._scenery, self._rooms = Scenery(survey.level), Figure(survey.level.rooms)

    def draw(self, painter: Painter, with_graph: bool) -> None:
        survey = self.survey
        self._scenery.draw_ground(painter)
        painter.figure(self._rooms, faded(ROOM, 0.14))
        if with_graph and survey.graph is not None:
            draw_graph(painter, survey.graph, by_area=True)
        doors = survey.level.doors
        self._scenery.draw_walls(painter, {name: door.open for name, door in doors.items()})
        # Over the walls, so that whatever strays into one can still be seen and moved.
        painter.figure(self._rooms, None, ROOM, dash=8)
        for chosen, colour in ((survey.fits, palette.DIM_TEXT), (~survey.fits, TROUBLE)):
            painter.discs(survey.waypoints[chosen], 0.0, colour, least=_WAYPOINT_RING, ring=1.5)


def draw_selection(painter: Painter, shape: BaseGeometry, handle: complex | None) -> None:
    _highlight(painter, shape, 0.12, dash=0)
    if handle is not None:
        painter.lines([centre_of(shape)], [handle], faded(MARK, 0.6), dash=3)
        painter.discs([handle], 0.0, MARK, least=_DOT)


def draw_preview(painter: Painter, shape: BaseGeometry) -> None:
    _highlight(painter, shape, 0.3, dash=5)


def draw_corners(painter: Painter, corners: Sequence[complex], pointer: complex) -> None:
    if corners:
        painter.lines(corners[:-1], corners[1:], MARK, width=2)
        painter.lines([corners[-1], pointer], [pointer, corners[0]], faded(MARK, 0.5), dash=5)
        painter.discs(corners, 0.0, MARK, least=3)
        painter.discs(corners[:1], 0.0, MARK, least=_WAYPOINT_RING, ring=1.5)


def draw_route(painter: Painter, ends: tuple[complex, complex], path: Path, radius: float) -> None:
    colour = ROUTE if len(path.points) else TROUBLE
    if len(path.points):
        points = as_points(path.points)
        painter.lines(points[:-1], points[1:], colour, width=3)
    else:
        painter.lines(ends[:1], ends[1:], colour, width=2, dash=6)
    painter.discs(ends[:1], radius, colour, least=_DOT)
    painter.discs(ends[1:], radius, colour, least=_DOT, ring=2)


def _highlight(painter: Painter, shape: BaseGeometry, alpha: float, dash: float) -> None:
    if isinstance(shape, shapely.Point):
        painter.discs([centre_of(shape)], 0.0, MARK, least=_SELECTED_RING, ring=2)
    else:
        painter.figure(Figure(shape), faded(MARK, alpha), MARK, dash)
