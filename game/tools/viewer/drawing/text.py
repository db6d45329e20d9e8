"""Turns text into pixels. Pillow brings a font of its own, so this works on a bare machine."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image, ImageDraw, ImageFont

from footfall.components.records import Array, as_pairs
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.palette import Colour

Row: TypeAlias = str | tuple[str, str]  # a line, or a dim label and its value

# These know more alphabets than Pillow's own.
_FILES = "DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc"
_BOLD_FILES = "DejaVuSans-Bold.ttf", "segoeuib.ttf", "Arial Bold.ttf"
TEXT_SIZE, LEADING = 13, 18  # pixels, of the viewer's own text at a scale of 1
_GUTTER, _NARROWEST = 12, 60  # pixels
_MOST_LINES = 12  # that one row is wrapped to
_TALLEST = 4096  # pixels of one text; the lines below that are left out
_SHEET_HEIGHT = 1024  # pixels, after which pieces go on another sheet
_EDGE, _EDGE_OPACITY = np.array([10, 12, 16], np.float32), 0.8
_KEPT_BYTES = 16 << 20  # in each cache of pixels
_PIECES = re.compile(r"\d|\s+|[^\d\s]+")


class Font(NamedTuple):
    """A style of text. With a dark edge, it can be read over anything."""

    size: int = TEXT_SIZE  # pixels
    is_bold: bool = False
    has_edge: bool = True

    @property
    def leading(self) -> int:
        """The height of a line."""
        return max(round(self.size * LEADING / TEXT_SIZE), self.size + 2 * self.margin)

    @property
    def margin(self) -> int:
        """The pixels on each side of a line, which its edge takes."""
        return max(round(self.size / 13), 1)


VIEWER_FONT = Font()


@lru_cache(maxsize=64)
def _face(size: int, is_bold: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _BOLD_FILES * is_bold + _FILES:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _pieces_of(text: str) -> list[str]:
    """Its words and digits, which a changing score draws from a cache.

    Other scripts stay whole, since their letters may join up or run from the right.
    """
    return _PIECES.findall(text) if text.isascii() else [text]


@lru_cache(maxsize=8192)
def _advance(piece: str, font: Font) -> int:
    return round(_face(font.size, font.is_bold).getlength(piece))


def width_of(text: str, font: Font = VIEWER_FONT) -> int:
    return sum(_advance(piece, font) for piece in _pieces_of(text)) + 2 * font.margin


@cached(LRUCache(_KEPT_BYTES, lambda masks: masks.nbytes))
def _masks(piece: str, font: Font) -> Array:
    """How much of each pixel the letters cover, and how much they and their edge do."""
    size, masks = (_advance(piece, font) + 2 * font.margin, font.leading), []
    face, start = _face(font.size, font.is_bold), (font.margin, round(font.leading * 0.76))
    for stroke in (0, font.margin * font.has_edge):
        masks.append(mask := Image.new("L", size))
        ImageDraw.Draw(mask).text(start, piece, 255, face, "ls", stroke_width=stroke)
    return np.stack([np.asarray(mask) for mask in masks])


@lru_cache(maxsize=64)
def _inks(colour: Colour) -> Array:
    """The RGBA bytes of a pixel, by how much the letters cover it and how much their edge does."""
    fill, edge = np.meshgrid(*[np.linspace(0, 1, 32, dtype=np.float32)] * 2, indexing="ij")
    alpha = fill + (1 - fill) * edge * _EDGE_OPACITY * (edge > fill)
    share = (fill / np.maximum(alpha, 1e-6))[..., None]
    ink = share * np.multiply(colour[:3], 255) + (1 - share) * _EDGE
    return np.asarray(np.dstack([ink, 255 * colour[3] * alpha]).round().astype(np.uint8))


def _line(text: str, colour: Colour, font: Font) -> Array:
    """One line's RGBA pixels."""
    masks, left = np.zeros((2, font.leading, width_of(text, font)), np.uint8), 0
    for piece in _pieces_of(text):
        if not piece.isspace():
            own = _masks(piece, font)
            part = masks[..., left : left + own.shape[2]]
            np.maximum(part, own, out=part)
        left += _advance(piece, font)
    levels = (masks >> 3).astype(np.int16)
    return np.asarray(_inks(colour).reshape(-1, 4).take(levels[0] << 5 | levels[1], axis=0))


@lru_cache(maxsize=2048)
def wrapped(text: str, width: int, font: Font, most: int = _MOST_LINES) -> tuple[str, ...]:
    """One row as lines of at most `width` pixels. After `most` lines, it ends in "..."."""
    text = " ".join(text.splitlines())
    if width_of(text, font) <= width:
        return (text,)
    letters = max(math.ceil(1.1 * len(text) * width / width_of(text, font)), 1)
    while True:
        ending = " ..."[: letters - 1]
        lines = textwrap.wrap(text, letters, max_lines=most, placeholder=ending)
        if letters == 1 or all(width_of(line, font) <= width for line in lines):
            return tuple(lines) or ("",)
        letters -= 1 + letters // 30


def shortened(text: str, width: int, font: Font = VIEWER_FONT) -> str:
    """`text`, cut short with "..." if it is wider than `width` pixels."""
    if width_of(text, font) <= width:
        return text
    while text and width_of(f"{text}...", font) > width:
        text = text[: len(text) * 9 // 10]
    return f"{text}..."


def render_text(
    rows: Sequence[Row], colour: Colour, width: int, font: Font = VIEWER_FONT, align: float = 0.0
) -> Array:
    """The rows' RGBA pixels, bottom row first, wrapped to `width`. Do not change them.

    `align` is 0 for lines that begin at the left, 0.5 for centred ones, and 1 for the right.
    """
    return _render(tuple(rows) or ("",), colour, width, font, align)


@cached(LRUCache(_KEPT_BYTES, lambda pixels: pixels.nbytes))
def _render(rows: tuple[Row, ...], colour: Colour, width: int, font: Font, align: float) -> Array:
    labels = [row[0] for row in rows if not isinstance(row, str)]
    indent = max((width_of(label, font) + _GUTTER for label in labels), default=0)
    lines, top = [], 0
    for row in rows:
        label, left, text = ("", 0, row) if isinstance(row, str) else (row[0], indent, row[1])
        lines += [(top, 0, label, palette.DIM_TEXT)] * bool(label)
        for line in wrapped(text, max(width - left, _NARROWEST), font):
            lines.append((top, left, line, colour))
            top += font.leading
    pieces = [(y, x, _line(line, ink, font)) for y, x, line, ink in lines if y < _TALLEST]
    across = max(left + piece.shape[1] for _, left, piece in pieces)
    pixels = np.zeros((pieces[-1][0] + font.leading, across, 4), np.uint8)
    for top, left, piece in pieces:
        left += int(align * (across - left - piece.shape[1]))
        pixels[top : top + font.leading, left : left + piece.shape[1]] = piece
    return pixels[::-1]


def packed(pieces: Sequence[tuple[Array, complex]]) -> Iterator[tuple[Array, Array]]:
    """Sheets that hold some pictures, each with the data by which `PIECES` puts them at corners."""
    tops = np.cumsum([0, *(len(pixels) for pixels, _ in pieces)])
    for _, group in groupby(range(len(pieces)), lambda index: tops[index] // _SHEET_HEIGHT):
        some = [pieces[index] for index in group]
        sizes = np.array([pixels.shape[1::-1] for pixels, _ in some])
        data = np.zeros((len(some), 8), np.float32)
        data[:, :2] = as_pairs(np.array([corner for _, corner in some], complex))
        data[:, 2:4], data[:, 5] = sizes, (feet := sizes[:, 1].cumsum() - sizes[:, 1])
        sheet = np.zeros((sizes[:, 1].sum(), sizes[:, 0].max(), 4), np.uint8)
        for (pixels, _), foot in zip(some, feet.tolist(), strict=True):
            sheet[foot : foot + len(pixels), : pixels.shape[1]] = pixels
        yield sheet, data
