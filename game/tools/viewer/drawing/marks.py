"""Draws what a program has put on the picture with `sim.draw`."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from footfall.components.looks import Mark, rgba
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.systems.arguments import parse_wkt

_STROKE = 1.5  # pixels
_MOST_TEXTS = 500
_MARGIN = 10  # pixels


def draw_fills(painter: Painter, marks: Sequence[Mark]) -> None:
    """These go under the agents."""
    for mark in marks:
        if mark.kind == "area":
            painter.figure(_figure_of(mark.words), _colour(mark))
    _draw_circles(painter, [mark for mark in marks if mark.kind == "disc"], 0.0)


def draw_strokes(painter: Painter, marks: Sequence[Mark]) -> None:
    """These go over them."""
    _draw_circles(painter, [mark for mark in marks if mark.kind == "circle"], _STROKE)
    if lines := [mark for mark in marks if mark.kind == "line"]:
        starts, ends = np.array([mark.numbers for mark in lines], float).view(complex).T
        painter.lines(starts, ends, np.array(list(map(_colour, lines))), _STROKE)
    for mark in marks:
        if mark.kind == "outline":
            painter.figure(_figure_of(mark.words), None, _colour(mark))
    for mark in [mark for mark in marks if mark.kind == "text"][:_MOST_TEXTS]:
        painter.label(mark.words, complex(*mark.numbers), _colour(mark), (0.5, 0.5))
    middle, top = painter.camera.width / 2, float(painter.camera.height - _MARGIN)
    for mark in marks:
        if mark.kind == "caption" and mark.words.strip() and top > 0:
            rows = mark.words.splitlines()
            top = painter.text(rows, middle, top, (0.5, 1), _colour(mark), panel=True)[1]


def _draw_circles(painter: Painter, marks: Sequence[Mark], ring: float) -> None:
    if marks:
        x, y, radii = np.transpose([mark.numbers for mark in marks])
        painter.discs(x + 1j * y, radii, np.array(list(map(_colour, marks))), ring=ring)


def _colour(mark: Mark) -> Colour:
    return rgba(mark.color) if mark.color else palette.TEXT


@lru_cache(1024)
def _figure_of(text: str) -> Figure:
    return Figure(parse_wkt(text))
