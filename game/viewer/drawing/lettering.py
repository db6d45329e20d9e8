"""Sets text as pictures. Pillow brings a font of its own, so this works on a bare machine."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from footfall.components.records import Array
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.palette import Colour

Row: TypeAlias = str | tuple[str, str]  # a line, or a dim label and its value

_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc")  # these know more alphabets
_SIZE, _LEADING, _GUTTER = 13, 18, 12  # pixels
_LONGEST = 90  # characters


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, _SIZE)
        except OSError:
            continue
    return ImageFont.load_default(_SIZE)


@lru_cache(maxsize=2048)
def _line(text: str, colour: Colour) -> Array:
    text = " ".join(text.splitlines())
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    ink = Image.new("L", (int(_font().getlength(text)) + 2, _LEADING))
    ImageDraw.Draw(ink).text((0, 1), text, fill=255, font=_font())
    pixels = np.empty((_LEADING, ink.width, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = np.multiply(colour[:3], 255), np.asarray(ink)
    return pixels


def set_text(rows: Sequence[Row], colour: Colour) -> Array:
    """RGBA pixels, bottom row first."""
    labels = [_line(row[0], palette.DIM_TEXT) for row in rows if not isinstance(row, str)]
    indent = max((label.shape[1] + _GUTTER for label in labels), default=0)
    pieces = []
    for index, row in enumerate(rows):
        if isinstance(row, str):
            pieces.append((index, 0, _line(row, colour)))
        else:
            pieces += [
                (index, 0, _line(row[0], palette.DIM_TEXT)),
                (index, indent, _line(row[1], colour)),
            ]
    width = max(left + piece.shape[1] for _, left, piece in pieces)
    pixels = np.zeros((_LEADING * len(rows), width, 4), np.uint8)
    for index, left, piece in pieces:
        pixels[index * _LEADING : (index + 1) * _LEADING, left : left + piece.shape[1]] = piece
    return pixels[::-1]
