"""The HUD's panels and buttons. Boxes are in pixels from the bottom left."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.text import Font, render_text
from footfall.systems.spatial.cell_grid import Box

ACCENT: Colour = 0.96, 0.78, 0.38, 1.0
_PANEL: Colour = 0.055, 0.065, 0.1, 0.94
_BUTTON: Colour = 0.17, 0.21, 0.3, 1.0
_DISABLED: Colour = 0.13, 0.14, 0.17, 0.85
_RIM: Colour = 0.42, 0.47, 0.58, 0.9
_WHITE: Colour = 1.0, 1.0, 1.0, 1.0
_BLACK: Colour = 0.0, 0.0, 0.0, 1.0
_USUAL_PICTURE = 900, 600  # pixels, at which the HUD has a scale of 1
_LEAST_SCALE = 0.7
_CORNER = 0.3  # of a button's text size


class Button(NamedTuple):
    box: Box
    lines: Sequence[str]
    font: Font
    choice: Any = None  # what a click on it stands for
    colour: Colour | None = None
    is_enabled: bool = True
    key: str = ""  # that presses it. It is shown at the left, and the lines follow it


def hud_scale(width: float, height: float) -> float:
    """How large to draw what lays itself out, in a picture of some size."""
    return max(min(width / _USUAL_PICTURE[0], height / _USUAL_PICTURE[1]), _LEAST_SCALE)


def text_scale(width: float, height: float, is_game: bool) -> float:
    """A game's labels grow with its picture, as its HUD does, but are never under the viewer's."""
    return max(hud_scale(width, height), 1.0) if is_game else 1.0


def button_at(buttons: Sequence[Button], x: float, y: float) -> Button | None:
    """The topmost under a pixel."""
    return next((it for it in reversed(buttons) if holds(it.box, x, y)), None)


def holds(box: Box, x: float, y: float) -> bool:
    return box[0] <= x < box[2] and box[1] <= y < box[3]


def draw_panel(painter: Painter, box: Box, rim: Colour = _RIM) -> None:
    """Draw a dark, rounded panel."""
    scale = hud_scale(painter.camera.width, painter.camera.height)
    painter.boxes([box], _PANEL, rim, radius=8 * scale, rim=max(round(1.4 * scale), 1))


def draw_buttons(painter: Painter, buttons: Sequence[Button]) -> None:
    """Draw buttons. The one under `painter.pointer` lights up, and sinks while it is pressed."""
    hovered = painter.pointer and button_at(buttons, *painter.pointer)
    for button in buttons:
        _draw_button(painter, button, button is hovered and button.is_enabled)


def key_width(key: str, font: Font) -> int:
    """The pixels that a button gives to its key, before its lines."""
    return round(font.size * (1.2 + 0.55 * len(key)))


def _draw_button(painter: Painter, button: Button, is_hovered: bool) -> None:
    is_pressed, font = is_hovered and painter.is_pressing, button.font._replace(has_edge=False)
    face = (button.colour or _BUTTON) if button.is_enabled else _DISABLED
    rim = ACCENT if is_hovered else _mixed(face, _WHITE, 0.3 if button.is_enabled else 0.1)
    is_pale = 0.3 * face[0] + 0.59 * face[1] + 0.11 * face[2] > 0.6
    ink = _PANEL if is_pale else palette.TEXT
    ink = faded(ink, 1.0 if button.is_enabled else 0.4)
    face = _mixed(face, _BLACK, 0.3) if is_pressed else _mixed(face, _WHITE, 0.14 * is_hovered)
    painter.boxes([button.box], face, rim, radius=_CORNER * font.size, rim=font.margin)
    left, bottom, right, top = button.box
    words = render_text(button.lines, ink, 1 << 16, font, 0.0 if button.key else 0.5)
    foot = (bottom + top - words.shape[0]) // 2 - is_pressed
    if button.key:
        key, indent = render_text([button.key], ACCENT, 1 << 16, font), key_width(button.key, font)
        corner = complex(left + (indent - key.shape[1]) // 2, foot + len(words) - len(key))
        painter.paste([(key, corner), (words, complex(left + indent, foot))])
    else:
        painter.paste([(words, complex((left + right - words.shape[1]) // 2, foot))])


def _mixed(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (a + share * (b - a) for a, b in zip(colour[:3], other[:3], strict=True))
    return red, green, blue, colour[3]
