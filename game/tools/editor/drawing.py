"""Draws the level being edited with its graph, the tools' marks on it, and the panels over it."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import as_points
from footfall.components.store import Store
from footfall.components.travel import REASON_TEXTS, Reason
from footfall.game.levels.level import Level, artwork_of, space_of
from footfall.game.pathfinder import Path, Pathfinder, planner_of
from footfall.game.recording.construction import construction_of
from footfall.game.tools.editor.document import Form
from footfall.game.tools.editor.parts import centre_of
from footfall.game.tools.editor.tools import Drag, Tool
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.drawing.sprites import draw_pictures
from footfall.game.tools.viewer.drawing.text import Row, shortened
from footfall.game.tools.viewer.overlays.graphs import draw_graph
from footfall.game.tools.viewer.window import STATUS_HEIGHT
from footfall.systems.arguments import as_pair
from footfall.systems.navigation.graphs.model import Graph, GraphKind, Network
from footfall.systems.spatial.cell_grid import Box

HIGHLIGHT, ROOM, ROUTE, ERROR = palette.YELLOW, palette.BLUE, palette.TEXT, palette.VERMILION
_WAYPOINT_RING, _SELECTED_RING, _DOT = 7, 11, 5  # pixels
_GRID_STEPS = 0.25, *(times * 10.0**power for power in range(10) for times in (1, 5))  # m
_GRID_GAP = 14  # pixels between lines, at least
TOOLBAR_HEIGHT, SUMMARY_HEIGHT = 32, 24
_BUTTON_WIDTH = 108
_MARGIN = 12


class LevelPreview:
    """One version of a level, with its `graph`, or else the `problem` in building that."""

    def __init__(self, level: Level, kind: GraphKind, radius: float, cell: float | None) -> None:
        self.level, self.kind, self._radius, self.problem = level, kind, radius, ""
        self._scenery, self._rooms = Scenery(level, artwork_of(level)), Figure(level.rooms)
        self._scenery.show(construction_of(level))
        self.graph: Graph | None = None
        self._last: tuple[tuple[complex, complex], Path] | None = None
        self.waypoints = as_points(np.array(level.waypoints).reshape(-1, 2))
        self.fits = space_of(level, Store()).lines_are_clear(self.waypoints, self.waypoints, radius)
        try:
            self._finder = Pathfinder(level, kind, radius, cell=cell)
            self.graph = planner_of(self._finder).view.graph()
        except FootfallError as error:
            self.problem = str(error)

    def path(self, ends: tuple[complex, complex]) -> Path | None:
        """The path between two points, if there is a graph. It is cached, as every frame asks."""
        if self.graph is None:
            return None
        if self._last is None or self._last[0] != ends:
            self._last = ends, self._finder.find(as_pair(ends[0]), as_pair(ends[1]))
        return self._last[1]

    def describe(self, path: Path) -> list[str]:
        """Lines that give a path's length and cost, or say why there is none."""
        if not path.reason:
            length, cost = f"{path.length:.2f}", f"{path.cost:.2f}"
            return [f"{length} m" if cost == length else f"{length} m, cost {cost}"]
        # On a painted graph the gap may be in the paint, so the walls must not get the blame.
        is_painted = isinstance(self.graph, Network) and not self.graph.is_complete
        is_apart = is_painted and path.reason == REASON_TEXTS[Reason.OTHER_AREA]
        why = "none of its connections join the start to the goal" if is_apart else path.reason
        return [f"Unreachable on the {self.kind} graph:", why]

    def draw_path(self, painter: Painter, ends: tuple[complex, complex]) -> None:
        """Draw the test path between two points, with its length or why there is none."""
        if (path := self.path(ends)) is None:
            return
        colour = ROUTE if len(path.points) else ERROR
        if len(points := as_points(path.points)):
            painter.lines(points[:-1], points[1:], colour, width=3)
        else:
            painter.lines(ends[:1], ends[1:], colour, width=2, dash=6)
        painter.discs(ends[:1], self._radius, colour, least=_DOT)
        painter.discs(ends[1:], self._radius, colour, least=_DOT, ring=2)
        _draw_label(painter, self.describe(path), ends[1], ERROR if path.reason else ROUTE)

    def draw(self, painter: Painter, with_graph: bool, with_lines: bool) -> None:
        self._scenery.draw_ground(painter)
        if art := self._scenery.art:
            if pictures := art.standing(painter, 0.0):
                draw_pictures(painter, pictures)
            art.draw_above(painter, 0.0)
        if with_lines:
            _draw_grid_lines(painter, self.level.bounds)
        painter.figure(self._rooms, faded(ROOM, 0.14))
        if with_graph and self.graph is not None:
            draw_graph(painter, self.graph, by_area=True)
        self._scenery.emphasise(painter)
        self._scenery.draw_walls(painter, {name: it.open for name, it in self.level.doors.items()})
        # Over the walls, so that whatever strays into one can still be seen and moved.
        painter.figure(self._rooms, None, ROOM, dash=8)
        for chosen, colour in ((self.fits, palette.DIM_TEXT), (~self.fits, ERROR)):
            painter.discs(self.waypoints[chosen], 0.0, colour, least=_WAYPOINT_RING, ring=1.5)
        painter.draw_labels()


def _draw_grid_lines(painter: Painter, bounds: Box) -> None:
    """Draw lines at round numbers of metres, and heavier ones at rounder numbers."""
    view = painter.camera.box
    left, bottom = np.maximum(bounds[:2], view[:2])
    right, top = np.minimum(bounds[2:], view[2:])
    fine = next(i for i, step in enumerate(_GRID_STEPS) if step * painter.camera.zoom >= _GRID_GAP)
    for step, alpha in zip(_GRID_STEPS[fine:], (0.16, 0.3), strict=False):
        xs = np.arange(np.ceil(left / step), right / step) * step
        ys = np.arange(np.ceil(bottom / step), top / step) * step
        painter.grid((left, bottom, right, top), xs, ys, faded(palette.WALL_EDGE, alpha))


def draw_tool(painter: Painter, tool: Tool, drag: Drag | None, pointer: complex) -> None:
    """Draw the selection, the unfinished polygon, and what ending the drag would give."""
    if tool.state.selected is not None:
        _draw_highlight(painter, shape := tool.state.document.shape_of(tool.state.selected), 0.12)
        if not drag and (handle := tool.handle()) is not None:
            painter.lines([centre_of(shape)], [handle], faded(HIGHLIGHT, 0.6), dash=3)
            painter.discs([handle], 0.0, HIGHLIGHT, least=_DOT)
    if corners := tool.corners:
        at = tool.state.snapped(pointer)
        painter.lines(corners[:-1], corners[1:], HIGHLIGHT, width=2)
        painter.lines([corners[-1], at], [at, corners[0]], faded(HIGHLIGHT, 0.5), dash=5)
        painter.discs(corners, 0.0, HIGHLIGHT, least=3)
        painter.discs(corners[:1], 0.0, HIGHLIGHT, least=_WAYPOINT_RING, ring=1.5)
    if drag and (result := drag(pointer)).shape is not None:
        _draw_highlight(painter, result.shape, 0.3, dash=5)
        _draw_label(painter, [result.words], pointer, HIGHLIGHT)


def _draw_highlight(painter: Painter, shape: BaseGeometry, alpha: float, dash: float = 0) -> None:
    if isinstance(shape, shapely.Point):
        painter.discs([centre_of(shape)], 0.0, HIGHLIGHT, least=_SELECTED_RING, ring=2)
    elif not shape.area:
        for line in shapely.get_parts(shape):
            points = as_points(shapely.get_coordinates(line))
            painter.lines(points[:-1], points[1:], HIGHLIGHT, 2.5, dash)
    else:
        painter.figure(Figure(shape), faded(HIGHLIGHT, alpha), HIGHLIGHT, dash)


def draw_toolbar(painter: Painter, names: Sequence[str], chosen: int, summary: str) -> None:
    width, top = painter.camera.width, painter.camera.height
    bottom, middle = top - TOOLBAR_HEIGHT, top - TOOLBAR_HEIGHT / 2
    button = button_width(width, len(names))
    left, right = chosen * button, (chosen + 1) * button
    painter.panel((0, bottom - SUMMARY_HEIGHT, width, top))
    painter.panel((left, bottom, right, top), palette.FLOOR)
    painter.panel((left, bottom, right, bottom + 2), HIGHLIGHT)
    for index, name in enumerate(names):
        colour = palette.TEXT if index == chosen else palette.DIM_TEXT
        text = shortened(f"{index + 1} {name}", int(button) - 4)
        painter.text([text], (index + 0.5) * button, middle, (0.5, 0.5), colour)
    painter.text([shortened(summary, width - 2 * _MARGIN)], _MARGIN, bottom - 3, (0, 1))


def button_width(width: float, count: int) -> float:
    return min(_BUTTON_WIDTH, width / count)


def draw_form(painter: Painter, form: Form) -> None:
    rows: list[Row] = [f"This {form.part.kind}", ""]
    for name, text in form.texts.items():
        shown = text if name != form.field else f"[{text}]" if form.is_fresh else f"{text}|"
        rows.append((name.replace("_", " "), shown))
    rows += ["", form.hint, "Tab goes on. Enter keeps the changes, and Esc drops them."]
    painter.text(rows, painter.camera.width / 2, painter.camera.height / 2, (0.5, 0.5), panel=True)


def _draw_label(painter: Painter, rows: Sequence[str], at: complex, colour: palette.Colour) -> None:
    """Draw text beside a point of the world, on the side that has more room."""
    x, y = painter.camera.to_screen(at)
    is_left = x > painter.camera.width / 2
    x += -_MARGIN if is_left else _MARGIN
    painter.text(rows, x, y + _MARGIN, (is_left, 0), colour, panel=True)


def draw_close_prompt(painter: Painter, name: str) -> None:
    width, height = painter.camera.width, painter.camera.height
    painter.panel((0, STATUS_HEIGHT, width, height), faded(palette.WALL, 0.55))
    answers = ("S", "save and close"), ("D", "discard them and close"), ("Esc", "keep editing")
    rows: list[Row] = [f"{name} has unsaved changes.", "", *answers]
    painter.text(rows, width / 2, height / 2, (0.5, 0.5), panel=True)


def draw_error(painter: Painter, text: str) -> None:
    x, y = painter.camera.width / 2, STATUS_HEIGHT + 2 * _MARGIN
    painter.text([text], x, y, (0.5, 0), ERROR, panel=True)
