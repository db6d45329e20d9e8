"""Draws a frame, in a window or into a picture. Replays and rendered files come through here."""

from collections.abc import Collection, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyglet
import shapely
from PIL import Image
from pyglet import gl
from pyglet.image.buffer import Framebuffer, Renderbuffer
from shapely import affinity

from footfall.components.flows import FLOW_LABELS, FlowLabel
from footfall.components.light import AMBIENT
from footfall.components.looks import APPEARANCES, MARKS, Mark, rgba
from footfall.components.records import Array, as_points
from footfall.components.services import SERVICE_LABELS, ServiceLabel
from footfall.components.travel import STATUSES, Status
from footfall.game.levels.level import artwork_of
from footfall.game.overlay_names import NO_DARK, Overlay, Overlays
from footfall.game.recording.frames import Frame, Sprites
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.viewer.display import explaining_failure
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.fog import FogView, shown_fog, visible_part
from footfall.game.tools.viewer.drawing.lights import draw_light
from footfall.game.tools.viewer.drawing.looks import colours_of, draw_images, draw_labels
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.drawing.things import ThingLayers
from footfall.game.tools.viewer.overlays import live
from footfall.game.tools.viewer.overlays.fields import draw_fields, draw_keys
from footfall.game.world import World
from footfall.systems.arguments import parse_wkt
from footfall.systems.flows.sites import AREA, LINES, site_of
from footfall.systems.spatial.cell_grid import Box

_COLOURS = {"source": palette.BLUE, "sink": palette.VERMILION, "counter": palette.YELLOW}
_WORDS = {"source": "in", "sink": "out", "counter": "across"}
_SERVICE, _PLACE_RADIUS = palette.ORANGE, 0.42  # m, so that it shows round a body
_MOST_FLOW_LABELS = 30
_LABEL_MARGIN = 60  # pixels from the side of the picture, within which a label shifts inwards
_STROKE = 1.5  # pixels
_MOST_TEXTS = 500
_CAPTION_MARGIN = 10  # pixels
_LEAST_SIDE = 64  # pixels


class FrameRenderer:
    """Draws the frames of a world or a recording.

    A world's images are sought in `folder`, then the current one. `is_still` is for one picture.
    """

    def __init__(self, source: World | FrameReader, folder: Path = Path(), is_still: bool = False):
        self.level, self._source = source.level, source
        self.live: live.LiveOverlays | None = None
        if isinstance(source, FrameReader):
            self._art, self.sprites = source.artwork(), source.sprites
        else:
            self._art, self.sprites = artwork_of(source.level), Sprites(folder, Path())
            self.live = live.LiveOverlays(source, is_still)
        self._scenery = Scenery(self.level, self._art)

    def draw(self, painter: Painter, whole: Frame, shown: Overlays, selected: int | None) -> None:
        """Draw the level, the overlays and all that a frame holds. `selected` is an entity."""
        fog = FogView(grid) if (grid := shown_fog(whole, shown)) else None
        frame, is_dark = visible_part(whole, shown), bool(whole[AMBIENT]) and NO_DARK not in shown
        if fog and selected not in frame.agents.ids:
            selected = None
        things = ThingLayers(painter, frame, self.sprites, fog)
        # Overlays go as low as they can without being dimmed.
        draw_overlays = partial(self._draw_overlays, painter, frame, shown, selected)
        self._scenery.show(frame.built)
        self._scenery.draw_ground(painter)
        if not (fog or is_dark):
            draw_overlays()
        self._draw_fixtures(painter, frame)
        things.draw_below_agents()
        if fog:
            fog.draw(painter)
        if fog and not is_dark:
            draw_overlays()
        _draw_agents(painter, frame, self.sprites, selected)
        things.draw_above_agents()
        if is_dark:
            draw_light(painter, whole, *self._blockers(frame), fog)
            draw_overlays()
        things.draw_labels()
        self._draw_notes(painter, frame, shown, selected)

    def _draw_overlays(
        self, painter: Painter, frame: Frame, shown: Overlays, selected: int | None
    ) -> None:
        draw_fields(painter, frame, shown)
        if Overlay.DENSITY in shown:
            live.draw_density(painter, frame)
        if Overlay.VISION in shown:
            live.draw_cones(painter, frame, *self._blockers(frame))
        if self.live:
            self.live.draw_below(painter, frame, shown, selected)
        elif Overlay.PATHS in shown and isinstance(self._source, FrameReader):
            live.draw_tracks(painter, frame, *self._source.tracks_ahead(frame.tick))

    def _draw_fixtures(self, painter: Painter, frame: Frame) -> None:
        """Draw what stands on the ground, and the marks that are painted on it."""
        self._scenery.draw_walls(painter, frame.doors)
        _draw_flow_sites(painter, frame[FLOW_LABELS])
        _draw_services(painter, frame[SERVICE_LABELS])
        if frame.crate_shapes:
            painter.figure(_crate_figure(frame), palette.CRATE, palette.ORANGE)
        _draw_marks_below(painter, frame[MARKS])

    def _draw_notes(
        self, painter: Painter, frame: Frame, shown: Overlays, selected: int | None
    ) -> None:
        """Draw what goes over everything: labels, counts, marks and keys."""
        tops = frame.agents.at + 1j * frame.radii
        draw_labels(painter, frame[APPEARANCES], tops, frame.agents.ids, frame.names)
        _draw_flow_counts(painter, frame[FLOW_LABELS])
        _draw_service_counts(painter, frame[SERVICE_LABELS])
        _draw_marks_above(painter, frame[MARKS])
        draw_keys(painter, frame, shown)
        if self.live:
            self.live.draw_above(painter, shown, selected)

    def _blockers(self, frame: Frame) -> tuple[Array, Array]:
        """The ends of the edges that stop sight."""
        a, b = self._scenery.blockers(frame.doors)
        crates = _crate_figure(frame, frame.clear_crates)
        return np.r_[a, crates.a], np.r_[b, crates.b]


def _crate_figure(frame: Frame, but_for: Collection[int] = ()) -> Figure:
    crates = zip(frame.crates.ids.tolist(), frame.crates.at, strict=True)
    shown = [(frame.crate_shapes[number], at) for number, at in crates if number not in but_for]
    return Figure([affinity.translate(shape, at.real, at.imag) for shape, at in shown])


def _draw_agents(painter: Painter, frame: Frame, sprites: Sprites, selected: int | None) -> None:
    at, radii, facings = frame.agents.at, frame.radii, frame.facings
    looks, statuses, pixel = frame[APPEARANCES], frame[STATUSES], 1 / painter.camera.zoom
    colours = colours_of(looks, palette.STATUSES.take(statuses, axis=0))
    discs = draw_images(painter, looks, sprites, at, radii, facings)
    painter.discs(at[discs], radii[discs], colours[discs], facings=facings[discs])
    # Trouble is marked by a ring as well as by colour.
    troubled = (statuses == Status.UNREACHABLE) | (statuses == Status.BLOCKED)
    painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
    chosen = frame.agents.ids == selected
    painter.discs(at[chosen], radii[chosen] + 7 * pixel, palette.TEXT, ring=2)


def _draw_flow_sites(painter: Painter, flows: Sequence[FlowLabel]) -> None:
    for flow in flows:
        site, colour = site_of(flow.site), _COLOURS[flow.kind]
        if site.dimension == AREA:
            painter.figure(_figure_of_wkt(flow.site), faded(colour, 0.12), colour)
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
    """Write a text `rise` metres above a site, shifted to stay in the picture."""
    camera, (left, _, right, top) = painter.camera, site_of(site).bounds
    x, y = camera.to_screen(complex((left + right) / 2, top + rise))
    across = min(x / _LABEL_MARGIN, 1) - min((camera.width - x) / _LABEL_MARGIN, 1)
    anchor = (1 + max(-1, min(across, 1))) / 2, float(y > camera.height - _LABEL_MARGIN)
    painter.text(text.split("\n"), x, y + 8 - 16 * anchor[1], anchor, panel=True)


def _draw_marks_below(painter: Painter, marks: Sequence[Mark]) -> None:
    """Draw the marks that go under the agents: filled areas and discs."""
    for mark in marks:
        if mark.kind == "area":
            painter.figure(_figure_of_wkt(mark.words), _mark_colour(mark))
    _draw_circles(painter, [mark for mark in marks if mark.kind == "disc"], 0.0)


def _draw_marks_above(painter: Painter, marks: Sequence[Mark]) -> None:
    """Draw the marks that go over the agents: circles, lines, outlines, text and captions."""
    _draw_circles(painter, [mark for mark in marks if mark.kind == "circle"], _STROKE)
    if lines := [mark for mark in marks if mark.kind == "line"]:
        starts, ends = np.array([mark.numbers for mark in lines], float).view(complex).T
        painter.lines(starts, ends, np.array(list(map(_mark_colour, lines))), _STROKE)
    for mark in marks:
        if mark.kind == "outline":
            painter.figure(_figure_of_wkt(mark.words), None, _mark_colour(mark))
    for mark in [mark for mark in marks if mark.kind == "text"][:_MOST_TEXTS]:
        painter.label(mark.words, complex(*mark.numbers), _mark_colour(mark), (0.5, 0.5))
    middle, top = painter.camera.width / 2, float(painter.camera.height - _CAPTION_MARGIN)
    for mark in marks:
        if mark.kind == "caption" and mark.words.strip() and top > 0:
            rows = mark.words.splitlines()
            top = painter.text(rows, middle, top, (0.5, 1), _mark_colour(mark), panel=True)[1]


def _draw_circles(painter: Painter, marks: Sequence[Mark], ring: float) -> None:
    if marks:
        x, y, radii = np.transpose([mark.numbers for mark in marks])
        painter.discs(x + 1j * y, radii, np.array(list(map(_mark_colour, marks))), ring=ring)


def _mark_colour(mark: Mark) -> Colour:
    return rgba(mark.color) if mark.color else palette.TEXT


@lru_cache(1024)
def _figure_of_wkt(text: str) -> Figure:
    return Figure(parse_wkt(text))


class Canvas:
    """An off-screen frame that shows all of `bounds`. Draw in it within `with`.

    `size` is its width and height, or the longer of them if it is to take the shape of `bounds`.
    """

    def __init__(self, bounds: Box, size: int | tuple[int, int]) -> None:
        if isinstance(size, int):
            across, up = bounds[2] - bounds[0], bounds[3] - bounds[1]
            scale = size / max(across, up)
            size = max(round(across * scale), _LEAST_SIDE), max(round(up * scale), _LEAST_SIDE)
        self._camera = Camera(*size)
        self._camera.fit(bounds, margin=6)

    def __enter__(self) -> Self:
        self._before = gl.current_context  # the program may have a window of its own
        with explaining_failure():
            self.window, self.painter = _hidden_window()
            self.window.switch_to()
            self.painter.camera = self._camera
            size = self._camera.width, self._camera.height
            target, colour = Framebuffer(), Renderbuffer(*size, gl.GL_RGBA8)
            stencil = Renderbuffer(*size, gl.GL_DEPTH24_STENCIL8)
            target.attach_renderbuffer(colour, attachment=gl.GL_COLOR_ATTACHMENT0)
            target.attach_renderbuffer(stencil, attachment=gl.GL_DEPTH_STENCIL_ATTACHMENT)
            target.bind()
            gl.glViewport(0, 0, *size)
        self._buffers = target, colour, stencil
        return self

    def __exit__(self, *error: object) -> None:
        for buffer in self._buffers:
            buffer.delete()
        if self._before is not None and self._before.canvas is not None:
            self._before.set_current()

    def picture(
        self, renderer: FrameRenderer, frame: Frame, shown: Overlays, selected: int | None
    ) -> Image.Image:
        """Draw a frame. If `selected` is None, the search overlay shows the first agent's."""
        if selected is None and Overlay.SEARCH in shown and len(frame.radii):
            selected = int(frame.agents.ids[0])
        self.painter.clear()
        renderer.draw(self.painter, frame, shown, selected)
        width, height = self._camera.width, self._camera.height
        pixels = np.zeros((height, width, 4), np.uint8)  # reading RGB is hundreds of times slower
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return Image.fromarray(pixels[::-1, :, :3])


@cache
def _hidden_window() -> tuple[Any, Painter]:
    """The one hidden window and painter for all pictures, since shaders are slow to compile."""
    window = pyglet.window.Window(_LEAST_SIDE, _LEAST_SIDE, visible=False)
    pyglet.app.windows.discard(window)  # or pyglet's loop would wait for it to close
    return window, Painter(Camera(_LEAST_SIDE, _LEAST_SIDE))
