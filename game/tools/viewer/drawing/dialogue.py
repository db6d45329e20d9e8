"""The box in which a question is shown, at the foot of the picture."""

from functools import lru_cache
from typing import NamedTuple

from footfall.components.input import Question
from footfall.components.looks import MAX_TEXT
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.drawing.text import Font, shortened, width_of, wrapped
from footfall.game.tools.viewer.drawing.widgets import (
    ACCENT,
    Button,
    draw_buttons,
    draw_panel,
    hud_scale,
    key_width,
)
from footfall.systems.spatial.cell_grid import Box

NUMBER_KEYS = tuple("123456789")
_TEXT_SIZE, _LEAST_TEXT_SIZE = 18, 7  # pixels
_WIDTH = 680  # pixels at a scale of 1
_FOOT = 0.09  # of the picture's height, which clears the viewer's timeline
_MARGIN = 6  # pixels


class Dialogue(NamedTuple):
    """A question, laid out."""

    box: Box
    padding: int
    font: Font
    speaker: str
    lines: tuple[str, ...]
    buttons: tuple[Button, ...]  # whose choices are the options' indexes


@lru_cache(maxsize=8)
def dialogue_of(question: Question, width: int, height: int) -> Dialogue:
    """It takes the largest text that fits, up to the usual size."""
    scale = hud_scale(width, height)
    across, size = min(round(_WIDTH * scale), width - 2 * _MARGIN), round(_TEXT_SIZE * scale)
    left, foot = (width - across) // 2, round(_FOOT * height)
    while True:
        dialogue = _lay_out(question, Font(size, has_edge=False), left, foot, left + across)
        if dialogue.box[3] <= height - _MARGIN or size <= _LEAST_TEXT_SIZE:
            return dialogue
        if foot > _MARGIN:
            foot = _MARGIN
        else:
            size -= 1 + size // 16


def draw_dialogue(painter: Painter, question: Question) -> None:
    dialogue = dialogue_of(question, painter.camera.width, painter.camera.height)
    (left, _, _, top), padding, font = dialogue.box, dialogue.padding, dialogue.font
    draw_panel(painter, dialogue.box, faded(ACCENT, 0.75))
    left, top = left + padding, top - padding
    if dialogue.speaker:
        bold = font._replace(is_bold=True)
        top = painter.text([dialogue.speaker], left, top, (0, 1), ACCENT, font=bold)[1]
    painter.text(dialogue.lines, left, top, (0, 1), palette.TEXT, font=font)
    draw_buttons(painter, dialogue.buttons)


def _lay_out(question: Question, font: Font, left: int, foot: int, right: int) -> Dialogue:
    padding = round(0.8 * font.size)
    room = max(right - left - 2 * padding, 1)
    small = font._replace(size=round(0.9 * font.size))
    buttons = _buttons(question.options, small, left + padding, foot + padding, room)
    lines = _lines(question.text, room, font)
    speaker = shortened(" ".join(question.speaker.split()), room, font._replace(is_bold=True))
    top = buttons[0].box[3] + padding * 3 // 4 + font.leading * (len(lines) + bool(speaker))
    return Dialogue((left, foot, right, top + padding), padding, font, speaker, lines, buttons)


def _buttons(
    options: tuple[str, ...], font: Font, left: int, foot: int, room: int
) -> tuple[Button, ...]:
    """Side by side if they fit, and otherwise stacked. A lone one goes at the right."""
    is_lone, gap = len(options) == 1, round(0.35 * font.size)
    keys = ["Enter"] if is_lone else [*NUMBER_KEYS, *" " * len(options)][: len(options)]
    spare = key_width(keys[0], font) + 2 * gap  # beside each one's lines
    texts = [_lines(option, max(room - spare, 1), font) for option in options]
    widths = [spare + max(width_of(line, font) for line in lines) for lines in texts]
    heights = [len(lines) * font.leading + 2 * gap for lines in texts]
    is_row = sum(widths) + gap * (len(options) - 1) <= room
    x = left + (room - widths[0]) * is_lone
    top = foot + (max(heights) if is_row else sum(heights) + gap * (len(options) - 1))
    buttons = []
    for index, (lines, key) in enumerate(zip(texts, keys, strict=True)):
        box = (
            (x, foot, x + widths[index], top)
            if is_row
            else (x, top - heights[index], x + room, top)
        )
        buttons.append(Button(box, lines, font, index, key=key))
        x, top = (box[2] + gap, top) if is_row else (x, box[1] - gap)
    return tuple(buttons)


def _lines(text: str, width: int, font: Font) -> tuple[str, ...]:
    rows = text.splitlines() or [""]
    return tuple(line for row in rows for line in wrapped(row, width, font, MAX_TEXT))
