"""The bar above the status line, on which a run is scrubbed."""

from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.window import STATUS_HEIGHT

_HEIGHT, _MARGIN = 24, 16  # pixels
TOP = STATUS_HEIGHT + _HEIGHT


def covers(y: float) -> bool:
    return STATUS_HEIGHT <= y <= TOP


def share_at(x: float, width: float) -> float:
    """How far along the bar a pixel is, from 0 to 1."""
    return min(max((x - _MARGIN) / max(width - 2 * _MARGIN, 1), 0), 1)


def draw(painter: Painter, share: float, filled: float) -> None:
    """The knob is `share` of the way along, and the bar is coloured as far as `filled`."""
    width = painter.camera.width
    start, span = complex(_MARGIN, STATUS_HEIGHT + _HEIGHT / 2), width - 2 * _MARGIN
    with painter.in_pixels():
        painter.rectangle((0, STATUS_HEIGHT, width, TOP), palette.PANEL)
        painter.lines([start], [start + span], palette.WALL, 4)
        painter.lines([start], [start + span * filled], palette.SKY, 4)
        painter.discs([start + span * share], 7.0, palette.TEXT)
