"""Draws sources, sinks, counters and services."""

from collections.abc import Sequence

import numpy as np
import shapely

from footfall.components.flows import FLOW_LABELS, FlowLabel
from footfall.components.records import as_points
from footfall.components.services import SERVICE_LABELS, ServiceLabel
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.labels import Rank
from footfall.game.tools.viewer.drawing.painter import Painter, figure_of_wkt
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.systems.flows.sites import AREA, LINES, site_of

_COLOURS = {"source": palette.BLUE, "sink": palette.VERMILION, "counter": palette.YELLOW}
_WORDS = {"source": "in", "sink": "out", "counter": "across"}
_SERVICE, _PLACE_RADIUS = palette.ORANGE, 0.42  # m, so that it shows round a body
_MOST_FLOW_LABELS = 30
_LABEL_GAP = 8  # pixels


def draw_sites(painter: Painter, frame: Frame) -> None:
    _draw_flow_sites(painter, frame[FLOW_LABELS])
    _draw_services(painter, frame[SERVICE_LABELS])


def draw_counts(painter: Painter, frame: Frame) -> None:
    _draw_flow_counts(painter, frame[FLOW_LABELS])
    _draw_service_counts(painter, frame[SERVICE_LABELS])


def _draw_flow_sites(painter: Painter, flows: Sequence[FlowLabel]) -> None:
    for flow in flows:
        site, colour = site_of(flow.site), _COLOURS[flow.kind]
        if site.dimension == AREA:
            painter.figure(figure_of_wkt(flow.site), faded(colour, 0.12), colour)
        elif site.dimension == LINES:
            painter.lines(*site.segments, colour, 2.5)
        else:
            points = as_points(shapely.get_coordinates(site.shape))
            painter.discs(points, 0.0, colour, least=8, ring=2.5)


def _draw_flow_counts(painter: Painter, flows: Sequence[FlowLabel]) -> None:
    """Label each site with its count, above it and so clear of its name and its crowd."""
    for flow in flows if len(flows) <= _MOST_FLOW_LABELS else ():
        is_area = flow.kind == "counter" and site_of(flow.site).dimension == AREA
        text = f"{flow.people:,} {'inside' if is_area else _WORDS[flow.kind]}"
        text += f", {flow.waiting:,} waiting" if flow.waiting else ""
        _draw_count(painter, text, flow.site)


def _draw_services(painter: Painter, services: Sequence[ServiceLabel]) -> None:
    """Draw each line, and a ring round each place, filled while it has a user."""
    for service in services:
        if service.line is not None:
            painter.lines(*site_of(service.line).segments, faded(_SERVICE, 0.7), 1.5, dash=5)
        points = as_points(shapely.get_coordinates(site_of(service.places).shape))
        taken = points[np.isin(np.arange(len(points)), service.taken)]
        painter.discs(taken, _PLACE_RADIUS, faded(_SERVICE, 0.35), least=6)
        painter.discs(points, _PLACE_RADIUS, _SERVICE, least=6, ring=2)


def _draw_service_counts(painter: Painter, services: Sequence[ServiceLabel]) -> None:
    """Services with the same places, such as a gate's two directions, get a line each."""
    texts: dict[str, list[str]] = {}
    for service in services if len(services) <= _MOST_FLOW_LABELS else ():
        waiting = f", {service.waiting:,} waiting" if service.waiting else ""
        texts.setdefault(service.places, []).append(f"{service.served:,} served{waiting}")
    for places, lines in texts.items():
        _draw_count(painter, "\n".join(lines), places, _PLACE_RADIUS)


def _draw_count(painter: Painter, text: str, site: str, rise: float = 0.0) -> None:
    """Write a text `rise` metres above a site."""
    left, _, right, top = site_of(site).bounds
    at, lift = complex((left + right) / 2, top), rise * painter.camera.zoom + _LABEL_GAP
    painter.label(text, at, palette.TEXT, (0.5, 0), lift, Rank.COUNT, panel=True)
