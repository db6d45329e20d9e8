"""Draws fields as heat maps, each with a key to its colours."""

import numpy as np

from footfall.components.fields import FIELDS
from footfall.components.frame_parts import TOP_LEVEL, ByteGrid
from footfall.components.records import Array
from footfall.game.overlay_names import Overlays
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.cells import cells_in_view, frame_of_grid
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.text import LEADING, shortened

# For each field in turn: the colours far below 0, just below it, just above it and far above it.
_RAMPS = (
    (palette.SKY, palette.BLUE, palette.VERMILION, palette.YELLOW),
    (palette.TEXT, palette.PINK, palette.GREEN, palette.TEXT),
    (palette.YELLOW, palette.ORANGE, palette.BLUE, palette.SKY),
)
_OPACITY = 0.8  # at the ends of the range
_KEY_WIDTH, _BAR_HEIGHT, _PADDING = 150, 8, 8  # pixels
_KEY_HEIGHT = 2 * LEADING + _BAR_HEIGHT + _PADDING


def draw_fields(painter: Painter, frame: Frame, overlays: Overlays) -> None:
    for field, colours in _shown(frame, overlays):
        indices, box = cells_in_view(painter, frame_of_grid(field))
        painter.image(colours.take(field.cells.take(indices), axis=0), box)


def draw_keys(painter: Painter, frame: Frame, overlays: Overlays) -> None:
    """Draw each one's name, colours and range at the top right, if the picture has room."""
    right, top = painter.camera.width - 2 * _PADDING, painter.camera.height - _PADDING
    left = right - _KEY_WIDTH
    for field, colours in _shown(frame, overlays) if left > _KEY_WIDTH else ():
        bottom = top - _KEY_HEIGHT
        painter.panel((left - _PADDING, bottom, right + _PADDING, top))
        bar = bottom + LEADING + _PADDING / 2
        painter.text([shortened(field.name, _KEY_WIDTH)], left, bar + _BAR_HEIGHT)
        with painter.in_pixels():
            painter.rectangle((left, bar, right, bar + _BAR_HEIGHT), palette.FLOOR)
            painter.image(colours[None], (left, bar, right, bar + _BAR_HEIGHT))
        for value, x, anchor in ((field.low, left, 0), (field.high, right, 1)):
            painter.text([f"{value:.3g}"], x, bar, (anchor, 1), palette.DIM_TEXT)
        top = bottom - _PADDING


def _shown(frame: Frame, overlays: Overlays) -> list[tuple[ByteGrid, Array]]:
    fields = [field for field in frame[FIELDS] if field.name in overlays]
    return [(it, _colours_of(it, place % len(_RAMPS))) for place, it in enumerate(fields)]


def _colours_of(field: ByteGrid, ramp: int) -> Array:
    """RGBA bytes for each level. The value nearest 0 is clear, unless it is the only one."""
    low, high = field.low, field.high
    neutral = min(max(0.0, low), high) if low < high else 0.0
    offsets = np.linspace(low, high, TOP_LEVEL + 1) - neutral
    offsets[np.abs(offsets) <= (high - low) / TOP_LEVEL / 2] = 0.0
    shares = offsets / (np.abs(offsets).max() or 1.0)
    coldest, cold, hot, hottest = map(np.array, _RAMPS[ramp])
    strength, is_hot = np.abs(shares)[:, None], shares[:, None] >= 0
    colours: Array = np.where(is_hot, hot, cold) * (1 - strength)
    colours += np.where(is_hot, hottest, coldest) * strength
    colours[:, 3] = _OPACITY * np.sqrt(np.abs(shares))  # so that faint traces show
    return np.asarray(255 * colours, np.uint8)
