"""Turns text into pixels. Pillow brings a font of its own, so this works on a bare machine."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.palette import Colour

Row: TypeAlias = str | tuple[str, str]  # a line, or a dim label and its value

_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc")  # these know more alphabets
LEADING = 18  # pixels
_SIZE, _GUTTER, _NARROWEST = 13, 12, 60  # pixels
_MOST_LINES = 12  # that one row is wrapped to
_EDGE = 10, 12, 16, 170


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, _SIZE)
    return ImageFont.load_default(_SIZE)


def width_of(text: str) -> int:
    return int(_font().getlength(text)) + 2


@lru_cache(maxsize=2048)
def _line(text: str, colour: Colour) -> Array:
    """One line's RGBA pixels, with a dark edge so that it can be read over anything."""
    line = Image.new("RGBA", (width_of(text), LEADING))
    ink = tuple(round(255 * part) for part in colour)
    ImageDraw.Draw(line).text((1, 1), text, ink, _font(), stroke_width=1, stroke_fill=_EDGE)
    return np.asarray(line)


@lru_cache(maxsize=2048)
def _wrapped(text: str, width: int) -> tuple[str, ...]:
    text = " ".join(text.splitlines())
    if width_of(text) <= width:
        return (text,)
    letters = max(len(text) * width // width_of(text), 1)
    while True:
        ending = " ..."[: letters - 1]
        lines = textwrap.wrap(text, letters, max_lines=_MOST_LINES, placeholder=ending)
        if letters == 1 or all(width_of(line) <= width for line in lines):
            return tuple(lines) or ("",)
        letters -= 1 + letters // 30


def shortened(text: str, width: int) -> str:
    """`text`, cut short with "..." if it is wider than `width` pixels."""
    if width_of(text) <= width:
        return text
    while text and width_of(f"{text}...") > width:
        text = text[: len(text) * 9 // 10]
    return f"{text}..."


def render_text(rows: Sequence[Row], colour: Colour, width: int) -> Array:
    """The rows' RGBA pixels, bottom row first, wrapped to `width`."""
    labels = [row[0] for row in rows if not isinstance(row, str)]
    indent = max((width_of(label) + _GUTTER for label in labels), default=0)
    pieces, top = [], 0
    for row in rows:
        label, left, text = ("", 0, row) if isinstance(row, str) else (row[0], indent, row[1])
        pieces += [(top, 0, _line(label, palette.DIM_TEXT))] * bool(label)
        for line in _wrapped(text, max(width - left, _NARROWEST)):
            pieces.append((top, left, _line(line, colour)))
            top += LEADING
    pixels = np.zeros((top, max(left + piece.shape[1] for _, left, piece in pieces), 4), np.uint8)
    for top, left, piece in pieces:
        pixels[top : top + LEADING, left : left + piece.shape[1]] = piece
    return pixels[::-1]
