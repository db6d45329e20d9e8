"""The list of keys, in as many columns and pages as the window's size calls for."""

import math
from collections.abc import Sequence

from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.lettering import LEADING, Row, width_of_rows
from footfall.game.tools.viewer.drawing.painter import Painter

_PADDING = 12  # pixels


def draw_help(painter: Painter, rows: Sequence[Row], page: int) -> int:
    """`page` counts from 1. Returns how many there are."""
    camera, across = painter.camera, width_of_rows(rows) + _PADDING
    room = max((camera.height - 2 * _PADDING) // LEADING - 1, 1)  # rows, less one for the footer
    columns = min(max((camera.width - _PADDING) // across, 1), math.ceil(len(rows) / room))
    pages = math.ceil(len(rows) / (room * columns))
    depth = math.ceil(len(rows) / (pages * columns))
    shown = rows[(min(page, pages) - 1) * depth * columns :][: depth * columns]
    width, height = columns * across + _PADDING, (depth + (pages > 1)) * LEADING + 2 * _PADDING
    left, top = max((camera.width - width) / 2, 0), (camera.height + height) / 2
    with painter.in_pixels():
        painter.rectangle((left, top - height, left + width, top), palette.BACKDROP)
    for column, first in enumerate(range(0, len(shown), depth)):
        corner = left + _PADDING + column * across, top - _PADDING
        painter.text(shown[first : first + depth], *corner, (0, 1), width=across)
    if pages > 1:
        footer = f"Page {min(page, pages)} of {pages}; the same key turns it"
        painter.text([footer], left + _PADDING, top - height + _PADDING, colour=palette.YELLOW)
    return pages
