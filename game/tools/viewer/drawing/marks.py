"""Draws what a program has drawn with `sim.draw`."""

from collections.abc import Sequence

import numpy as np

from footfall.components.looks import rgba
from footfall.components.marks import MARKS, Mark
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter, figure_of_wkt
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene

_STROKE = 1.5  # pixels
_MOST_TEXTS = 500
_CAPTION_MARGIN = 10  # pixels


def draw_marks_below(scene: Scene) -> None:
    """Draw the marks that go under the agents: filled areas and discs."""
    painter, marks = scene.painter, scene.frame[MARKS]
    for mark in marks:
        if mark.kind == "area":
            painter.figure(figure_of_wkt(mark.words), _mark_colour(mark))
    _draw_circles(painter, [mark for mark in marks if mark.kind == "disc"], 0.0)


def draw_marks_above(scene: Scene) -> None:
    """Draw the marks that go over the agents: circles, lines, outlines, text and captions."""
    painter, marks = scene.painter, scene.frame[MARKS]
    _draw_circles(painter, [mark for mark in marks if mark.kind == "circle"], _STROKE)
    if lines := [mark for mark in marks if mark.kind == "line"]:
        starts, ends = np.array([mark.numbers for mark in lines], float).view(complex).T
        painter.lines(starts, ends, np.array(list(map(_mark_colour, lines))), _STROKE)
    for mark in marks:
        if mark.kind == "outline":
            painter.figure(figure_of_wkt(mark.words), None, _mark_colour(mark))
    for mark in [mark for mark in marks if mark.kind == "text"][:_MOST_TEXTS]:
        painter.label(mark.words, complex(*mark.numbers), _mark_colour(mark), (0.5, 0.5))


def draw_hud(scene: Scene) -> None:
    """Draw the marks that are placed on the screen."""
    painter, marks = scene.painter, scene.frame[MARKS]
    middle, top = painter.camera.width / 2, float(painter.camera.height - _CAPTION_MARGIN)
    for mark in marks:
        if mark.kind == "caption" and mark.words.strip() and top > 0:
            rows = mark.words.splitlines()
            top = painter.text(rows, middle, top, (0.5, 1), _mark_colour(mark), panel=True)[1]


def _draw_circles(painter: Painter, marks: Sequence[Mark], ring: float) -> None:
    if marks:
        x, y, radii = np.transpose([mark.numbers for mark in marks])
        painter.discs(x + 1j * y, radii, np.array(list(map(_mark_colour, marks))), ring=ring)


def _mark_colour(mark: Mark) -> Colour:
    return rgba(mark.color) if mark.color else palette.TEXT
