"""Draws sources, sinks and counters, with their figures."""

from collections.abc import Sequence
from functools import lru_cache

import shapely

from footfall.components.flows import FlowLabel
from footfall.components.records import as_points
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.systems.flows.sites import AREA, LINES, site_of

_COLOURS = {"source": palette.BLUE, "sink": palette.VERMILION, "counter": palette.YELLOW}
_WORDS = {"source": "in", "sink": "out", "counter": "across"}
_MOST_LABELS = 30
_LABEL_MARGIN = 60  # pixels from the side of the picture, within which a label shifts inwards


def draw_sites(painter: Painter, signs: Sequence[FlowLabel]) -> None:
    for sign in signs:
        site, colour = site_of(sign.site), _COLOURS[sign.kind]
        if site.dimension == AREA:
            painter.figure(_figure_of(sign.site), faded(colour, 0.12), colour)
        elif site.dimension == LINES:
            painter.lines(*site.segments, colour, 2.5)
        else:
            points = as_points(shapely.get_coordinates(site.shape))
            painter.discs(points, 0.0, colour, least=8, ring=2.5)


def draw_figures(painter: Painter, signs: Sequence[FlowLabel]) -> None:
    """Above each place, clear of a marker's name and of the crowd that is in it."""
    camera = painter.camera
    for sign in signs if len(signs) <= _MOST_LABELS else ():
        left, _, right, top = site_of(sign.site).bounds
        x, y = camera.to_screen(complex((left + right) / 2, top))
        across = min(x / _LABEL_MARGIN, 1) - min((camera.width - x) / _LABEL_MARGIN, 1)
        anchor = (1 + max(-1, min(across, 1))) / 2, float(y > camera.height - _LABEL_MARGIN)
        painter.text([_text_of(sign)], x, y + 8 - 16 * anchor[1], anchor, panel=True)


def _text_of(sign: FlowLabel) -> str:
    is_area = sign.kind == "counter" and site_of(sign.site).dimension == AREA
    text = f"{sign.people:,} {'inside' if is_area else _WORDS[sign.kind]}"
    return f"{text}, {sign.waiting:,} waiting" if sign.waiting else text


@lru_cache(256)
def _figure_of(text: str) -> Figure:
    return Figure(site_of(text).shape)
