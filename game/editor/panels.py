"""The toolbar, the complaint and the question. All measures are in pixels."""

import textwrap
from collections.abc import Sequence

from footfall.game.editor.drawing import MARK, TROUBLE
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.lettering import Row
from footfall.game.viewer.drawing.painter import Painter
from footfall.game.viewer.drawing.palette import faded
from footfall.game.viewer.window import STATUS_HEIGHT

TOOLBAR_HEIGHT = 32
_BUTTON_WIDTH = 108
_MARGIN = 12
_WRAP = 80  # characters


def draw_toolbar(painter: Painter, names: Sequence[str], chosen: int, summary: str) -> None:
    width, top = painter.camera.width, painter.camera.height
    bottom, middle = top - TOOLBAR_HEIGHT, top - TOOLBAR_HEIGHT / 2
    left, right = chosen * _BUTTON_WIDTH, (chosen + 1) * _BUTTON_WIDTH
    with painter.in_pixels():
        painter.rectangle((0, bottom, width, top), palette.PANEL)
        painter.rectangle((left, bottom, right, top), palette.FLOOR)
        painter.rectangle((left, bottom, right, bottom + 2), MARK)
    for index, name in enumerate(names):
        colour = palette.TEXT if index == chosen else palette.DIM_TEXT
        x = (index + 0.5) * _BUTTON_WIDTH
        painter.text([f"{index + 1}  {name}"], x, middle, (0.5, 0.5), colour)
    painter.text([summary], len(names) * _BUTTON_WIDTH + 2 * _MARGIN, middle, (0, 0.5))


def button_at(x: float) -> int:
    return int(x // _BUTTON_WIDTH)


def draw_label(painter: Painter, rows: Sequence[str], at: complex, colour: palette.Colour) -> None:
    """Beside a point of the world, on the side that has more room."""
    x, y = painter.camera.to_screen(at)
    is_left = x > painter.camera.width / 2
    x += -_MARGIN if is_left else _MARGIN
    painter.text(rows, x, y + _MARGIN, (is_left, 0), colour, panel=True)


def draw_question(painter: Painter, name: str) -> None:
    width, height = painter.camera.width, painter.camera.height
    with painter.in_pixels():
        painter.rectangle((0, STATUS_HEIGHT, width, height), faded(palette.WALL, 0.55))
    rows: list[Row] = [
        *textwrap.wrap(f"{name} has unsaved changes.", _WRAP),
        "",
        ("S", "save and close"),
        ("D", "discard them and close"),
        ("Esc", "keep editing"),
    ]
    painter.text(rows, width / 2, height / 2, (0.5, 0.5), panel=True)


def draw_complaint(painter: Painter, text: str) -> None:
    """Wrapped, since the status line would cut a long one short of its reason."""
    x, y = painter.camera.width / 2, STATUS_HEIGHT + 2 * _MARGIN
    painter.text(textwrap.wrap(text, _WRAP), x, y, (0.5, 0), TROUBLE, panel=True)
