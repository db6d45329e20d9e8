"""Draws captions and banners, which lay themselves out to suit the picture."""

from collections.abc import Sequence

from footfall.components.looks import rgba
from footfall.components.marks import Mark
from footfall.components.records import Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.text import Font, render_text, width_of
from footfall.game.tools.viewer.drawing.widgets import draw_panel, hud_scale

# Pixels, at a scale of 1
_CAPTION_SIZE, _BANNER_SIZE, _SUBTITLE_SIZE = 16, 48, 20
_MARGIN, _GAP = 10, 5
_BAND = faded(palette.PANEL, 0.72)


def draw_captions(painter: Painter, captions: Sequence[Mark], is_game: bool) -> None:
    """Draw each under the last, from the top of the picture."""
    width, top = painter.camera.width, float(painter.camera.height - _MARGIN)
    for mark in captions:
        if top <= 0:
            break
        rows, colour = mark.words.splitlines(), colour_of(mark)
        if is_game:
            top = _draw_game_caption(painter, rows, colour, top)
        else:
            top = painter.text(rows, width / 2, top, (0.5, 1), colour, panel=True)[1]


def draw_banners(painter: Painter, banners: Sequence[Mark]) -> None:
    """Draw them on one band across the middle of the picture."""
    width, height = painter.camera.width, painter.camera.height
    blocks: list[Array] = []
    for mark in banners:
        if sum(map(len, blocks)) < height:
            blocks += _banner_blocks(mark, width - 2 * _MARGIN, hud_scale(width, height))
    if not blocks:
        return
    padding, depth = round(14 * hud_scale(width, height)), sum(map(len, blocks))
    top, rule = (height + depth) // 2, faded(colour_of(banners[0]), 0.6)
    band = -_MARGIN, top - depth - padding, width + _MARGIN, top + padding
    painter.boxes([band], _BAND, rule, rim=max(padding // 8, 1))
    for pixels in blocks:
        top -= len(pixels)
        painter.paste([(pixels, complex((width - pixels.shape[1]) // 2, top))])


def colour_of(mark: Mark) -> Colour:
    return rgba(mark.color) if mark.color else palette.TEXT


def _draw_game_caption(painter: Painter, rows: list[str], colour: Colour, top: float) -> float:
    """Returns where the next may begin."""
    width, scale = painter.camera.width, hud_scale(painter.camera.width, painter.camera.height)
    font, beside, above = Font(round(_CAPTION_SIZE * scale)), round(12 * scale), round(4 * scale)
    pixels = render_text(rows, colour, width - 2 * (_MARGIN + beside), font, 0.5)
    left, bottom = (width - pixels.shape[1]) // 2, top - above - len(pixels)
    box = left - beside, bottom - above, left + pixels.shape[1] + beside, top
    draw_panel(painter, box, faded(colour, 0.2))
    painter.paste([(pixels, complex(left, bottom))])
    return box[1] - round(_GAP * scale)


def _banner_blocks(mark: Mark, room: int, scale: float) -> list[Array]:
    """Its first line shrinks to fit, as far as the size of the others, before it wraps."""
    title, *rest = mark.words.strip().splitlines()
    large, small = Font(round(_BANNER_SIZE * scale), True), Font(round(_SUBTITLE_SIZE * scale))
    fitted = int(0.94 * large.size * room / width_of(title, large))
    font = large._replace(size=max(min(fitted, large.size), small.size))
    blocks = [render_text([title], colour_of(mark), room, font, 0.5)]
    return [*blocks, render_text(rest, palette.TEXT, room, small, 0.5)] if rest else blocks
