"""The toolbar, the complaint and the question. All measures are in pixels."""

from collections.abc import Sequence

from footfall.game.tools.editor.drawing import MARK, TROUBLE
from footfall.game.tools.editor.forms import Form
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.lettering import Row, shortened
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.window import STATUS_HEIGHT

TOOLBAR_HEIGHT, SUMMARY_HEIGHT = 32, 24
_BUTTON_WIDTH = 108
_MARGIN = 12


def draw_toolbar(painter: Painter, names: Sequence[str], chosen: int, summary: str) -> None:
    width, top = painter.camera.width, painter.camera.height
    bottom, middle = top - TOOLBAR_HEIGHT, top - TOOLBAR_HEIGHT / 2
    button = _button_width(width, len(names))
    left, right = chosen * button, (chosen + 1) * button
    with painter.in_pixels():
        painter.rectangle((0, bottom - SUMMARY_HEIGHT, width, top), palette.PANEL)
        painter.rectangle((left, bottom, right, top), palette.FLOOR)
        painter.rectangle((left, bottom, right, bottom + 2), MARK)
    for index, name in enumerate(names):
        colour = palette.TEXT if index == chosen else palette.DIM_TEXT
        text = shortened(f"{index + 1} {name}", int(button) - 4)
        painter.text([text], (index + 0.5) * button, middle, (0.5, 0.5), colour)
    painter.text([shortened(summary, width - 2 * _MARGIN)], _MARGIN, bottom - 3, (0, 1))


def button_at(x: float, width: float, count: int) -> int:
    return int(x // _button_width(width, count))


def _button_width(width: float, count: int) -> float:
    return min(_BUTTON_WIDTH, width / count)


def draw_form(painter: Painter, form: Form) -> None:
    rows: list[Row] = [f"This {form.part.kind}", ""]
    for name, text in form.texts.items():
        shown = text if name != form.field else f"[{text}]" if form.is_fresh else f"{text}|"
        rows.append((name.replace("_", " "), shown))
    rows += ["", form.hint, "Tab goes on. Enter keeps the changes, and Esc drops them."]
    painter.text(rows, painter.camera.width / 2, painter.camera.height / 2, (0.5, 0.5), panel=True)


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
        f"{name} has unsaved changes.",
        "",
        ("S", "save and close"),
        ("D", "discard them and close"),
        ("Esc", "keep editing"),
    ]
    painter.text(rows, width / 2, height / 2, (0.5, 0.5), panel=True)


def draw_complaint(painter: Painter, text: str) -> None:
    x, y = painter.camera.width / 2, STATUS_HEIGHT + 2 * _MARGIN
    painter.text([text], x, y, (0.5, 0), TROUBLE, panel=True)
