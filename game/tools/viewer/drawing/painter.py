"""Draws discs, lines, polygons, pictures and text from numpy arrays, one call for each batch.

Points are complex numbers in the camera's world. They are converted to pixels here, in double
precision, so surveyed coordinates in the millions draw as steadily as small ones.
"""

import copy
import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np
import shapely
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram
from shapely.geometry.base import BaseGeometry

from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.game.tools.viewer.drawing import hud_shaders, palette, shaders
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.labels import (
    NO_BOXES,
    Label,
    LabelLayout,
    Rank,
    is_near_view,
)
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.text import TEXT_SIZE, Font, Row, packed, render_text
from footfall.game.tools.viewer.drawing.textures import upload
from footfall.systems.arguments import parse_wkt
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import polygons_of

T = TypeVar("T")
Points: TypeAlias = Array | Sequence[complex]
Colours: TypeAlias = Array | Colour  # one each, or one for all

QUADS = -1  # a mode beside OpenGL's own, in which each row of data is a quad

_POINT_SPRITE = 0x8861  # `pyglet.gl` has only the core profile's names
LARGEST_DOT = 8  # pixels of radius
LEAST_RADIUS = 1.5
_LARGEST_TINY_DOT = 2
_MOST_ATTRIBUTES = 4
_PADDING, _MARGIN = 8, 10  # pixels inside a panel, and outside one


class Figure:
    """Polygons made ready to draw. Keep one for as long as its shapes stay the same."""

    def __init__(self, shapes: BaseGeometry | Sequence[BaseGeometry]) -> None:
        every = np.array(shapes, object, ndmin=1)
        rings = shapely.get_rings(shapely.orient_polygons(polygons_of(every)))
        coordinates, ring = shapely.get_coordinates(rings, return_index=True)
        points, starts = as_points(coordinates), np.flatnonzero(ring[:-1] == ring[1:])
        self.a, self.b = points[starts], points[starts + 1]
        # A fan for each ring. Fans overlap and overshoot, but their windings add up to the shape.
        hubs = points[np.searchsorted(ring, ring[starts])]
        self.triangles = np.column_stack([hubs, self.a, self.b]).ravel()
        # By edge: which of the shapes it is of, if they are all areas.
        self._shapes = np.cumsum(shapely.get_num_coordinates(every)).searchsorted(starts, "right")

    def of_shapes(self, is_chosen: Array) -> "Figure":
        """The figure of some of the areas that it was made of, by a mask."""
        is_kept, some = is_chosen[self._shapes], copy.copy(NO_FIGURE)
        some.a, some.b = self.a[is_kept], self.b[is_kept]
        some.triangles = self.triangles[is_kept.repeat(3)]
        return some


NO_FIGURE = Figure([])


def joined_figures(figures: Sequence[Figure]) -> Figure:
    whole = copy.copy(NO_FIGURE)
    whole.a, whole.b, whole.triangles = (
        np.concatenate([getattr(each, name) for each in figures])
        for name in ("a", "b", "triangles")
    )
    return whole


class Painter:
    """Draws through a camera. Needs a current OpenGL 3.3 context with a stencil buffer."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.scale = 1.0  # of the viewer's own text
        self.pointer: tuple[float, float] | None = None  # the pixel where buttons light up
        self.is_pressing = False  # the mouse's button, there
        self.labels: list[Label] = []  # that wait to be drawn
        self._labelled = NO_BOXES  # where others have been, in this picture
        self._program_of = cache(_compile)
        self._program_of(shaders.FLAT)  # so that a driver that cannot compile them fails here
        self._layout, self._buffer, self._texture = gl.GLuint(), gl.GLuint(), gl.GLuint()
        gl.glGenVertexArrays(1, self._layout)
        gl.glGenBuffers(1, self._buffer)
        gl.glGenTextures(1, self._texture)
        self._resources: dict[type, Any] = {}
        # Without this, `gl_PointCoord` is undefined in a compatibility context, as pyglet makes on
        # Windows, and in some drivers' core contexts. The rest call it an error, and need nothing.
        with suppress(gl.GLException):
            gl.glEnable(_POINT_SPRITE)
        gl.glGetError()  # which clears it, if pyglet is not checking

    def resource(self, kind: type[T]) -> T:
        """The one of a class that holds objects of this painter's context, made at first use."""
        if kind not in self._resources:
            self._resources[kind] = kind()
        return self._resources[kind]  # type: ignore[no-any-return]

    def clear(self) -> None:
        self.labels, self._labelled = [], NO_BOXES
        gl.glClearColor(*palette.BACKDROP)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        _set_blend()

    def flush(self) -> None:
        """Have OpenGL begin on what it has been given, while Python works out what follows."""
        gl.glFlush()

    @contextmanager
    def in_pixels(self) -> Iterator[None]:
        """Within this, points are pixels from the bottom left."""
        world = self.camera
        self.camera = Camera(world.width, world.height, complex(world.width, world.height) / 2)
        try:
            yield
        finally:
            self.camera = world

    def discs(
        self,
        centres: Points,
        radii: Array | float,
        colours: Colours,
        *,
        least: float = LEAST_RADIUS,
        ring: float = 0.0,
        facings: Array | None = None,
    ) -> None:
        """Draw discs of at least `least` pixels' radius. `ring` leaves only a rim that wide."""
        data = np.zeros((len(centres), 12), np.float32)
        data[:, :2], data[:, 3], data[:, 8:] = self.to_pixels(centres), ring, colours
        data[:, 2] = np.maximum(radii * self.camera.zoom, least)
        if facings is not None:
            data[:, 4:6] = as_pairs(facings)
        if (largest := data[:, 2].max(initial=0)) > LARGEST_DOT:
            self.draw(shaders.DISC, data)
        else:
            is_tiny = largest <= _LARGEST_TINY_DOT and not ring
            self.draw(shaders.TINY_DOT if is_tiny else shaders.DOT, data, gl.GL_POINTS)

    def lines(
        self, starts: Points, ends: Points, colours: Colours, width: float = 1.0, dash: float = 0.0
    ) -> None:
        """Draw segments. `width` and `dash` are in pixels."""
        data = np.zeros((len(starts), 12), np.float32)
        data[:, :2], data[:, 2:4] = self.to_pixels(starts), self.to_pixels(ends)
        data[:, 4:8], data[:, 8:10] = colours, (width / 2, dash)
        self.draw(shaders.LINE, data)

    def grid(self, box: Box, xs: Array, ys: Array, colour: Colour) -> None:
        """Draw lines across `box`: upright ones at `xs`, and level ones at `ys`."""
        left, bottom, right, top = box
        starts = np.r_[xs + 1j * bottom, left + 1j * ys]
        self.lines(starts, np.r_[xs + 1j * top, right + 1j * ys], colour)

    def figure(
        self, figure: Figure, fill: Colour | None, edge: Colour | None = None, dash: float = 0.0
    ) -> None:
        """Draw polygons with a fill, an outline or both."""
        if fill is not None:
            self.fill(figure.triangles, fill)
        if edge is not None and len(figure.a):
            self.lines(figure.a, figure.b, edge, 1.3, dash)

    def fill(self, triangles: Array, colour: Colour) -> None:
        """Paint, once, wherever the triangles' windings do not cancel out."""
        if not len(triangles):
            return
        pixels = self.to_pixels(triangles).astype(np.float32)
        (left, bottom), (right, top) = pixels.min(axis=0), pixels.max(axis=0)
        gl.glEnable(gl.GL_STENCIL_TEST)
        gl.glColorMask(False, False, False, False)
        gl.glStencilFunc(gl.GL_ALWAYS, 0, 255)
        gl.glStencilOpSeparate(gl.GL_FRONT, gl.GL_KEEP, gl.GL_KEEP, gl.GL_INCR_WRAP)
        gl.glStencilOpSeparate(gl.GL_BACK, gl.GL_KEEP, gl.GL_KEEP, gl.GL_DECR_WRAP)
        self.draw(shaders.FLAT, pixels, gl.GL_TRIANGLES, colour=colour)
        gl.glColorMask(True, True, True, True)
        gl.glStencilFunc(gl.GL_NOTEQUAL, 0, 255)
        gl.glStencilOp(gl.GL_ZERO, gl.GL_ZERO, gl.GL_ZERO)
        self._cover((left - 1, bottom - 1, right + 1, top + 1), colour)
        gl.glDisable(gl.GL_STENCIL_TEST)

    def triangles(self, corners: Array, colour: Colour) -> None:
        """Paint each triangle, so that where they overlap the colour builds up."""
        pixels = self.to_pixels(corners).astype(np.float32)
        self.draw(shaders.FLAT, pixels, gl.GL_TRIANGLES, colour=colour)

    def rectangle(self, box: Box, colour: Colour) -> None:
        corners = self.to_pixels([complex(*box[:2]), complex(*box[2:])])
        if colour[3] < 1:
            self._cover(tuple(corners.ravel()), colour)
            return
        # Without a GPU, clearing a floor is far quicker than painting it.
        shares = np.clip(corners / (self.camera.width, self.camera.height) + 0.5, 0, 1)
        low, high = np.round(shares * viewport_size()).astype(int).tolist()
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(low[0], low[1], high[0] - low[0], high[1] - low[1])
        gl.glClearColor(*colour)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)

    def panel(self, box: Box, colour: Colour = palette.PANEL) -> None:
        """Paint a rectangle that is given in pixels, over any labels."""
        self.draw_labels()
        with self.in_pixels():
            self.rectangle(box, colour)

    def image(self, pixels: Array, box: Box, smooth: bool = False) -> None:
        """Stretch RGBA bytes, bottom row first, over `box`."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        sampling = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        upload(gl.GL_TEXTURE_2D, pixels, sampling, sampling)
        self.draw_bound_texture(box)

    def boxes(
        self,
        boxes: Array | Sequence[Box],
        fills: Colours,
        rims: Colours = palette.PANEL,
        *,
        radius: Array | float = 0.0,
        rim: Array | float = 0.0,
        filled: Array | float = 1.0,
    ) -> None:
        """Paint rounded boxes, given in pixels. Each is `filled` so far from its left."""
        data = np.zeros((len(boxes), 16), np.float32)
        data[:, :4] = np.subtract(boxes, (self.camera.width / 2, self.camera.height / 2) * 2)
        data[:, 4:8], data[:, 8:12] = fills, rims
        data[:, 12], data[:, 13], data[:, 14] = radius, rim, filled
        self.draw(hud_shaders.BOX, data)

    def paste(self, pieces: Sequence[tuple[Array, complex]]) -> None:
        """Draw RGBA bytes by their bottom left corners. They are sharp if those are whole."""
        middle = complex(self.camera.width, self.camera.height) / 2
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        for sheet, data in packed(pieces):
            upload(gl.GL_TEXTURE_2D, sheet, gl.GL_NEAREST)
            data[:, :2] -= middle.real, middle.imag
            self.draw(hud_shaders.PIECES, data)

    @property
    def font(self) -> Font:
        """That of the viewer's own text, at its `scale`."""
        return Font(round(TEXT_SIZE * self.scale))

    def text(
        self,
        rows: Sequence[Row],
        x: float,
        y: float,
        anchor: tuple[float, float] = (0, 0),
        colour: Colour = palette.TEXT,
        panel: bool = False,
        width: float | None = None,
        font: Font | None = None,
    ) -> Box:
        """Lines of text at a pixel. `anchor` is which part of them goes there: (1, 1) is the top
        right. They are wrapped to `width`, or else to the screen. Returns the pixels covered."""
        pad, room = round(_PADDING * self.scale) * panel, width or self.camera.width - 2 * _MARGIN
        pixels = render_text(rows, colour, int(room) - 2 * pad, font or self.font)
        width, height = pixels.shape[1] + 2 * pad, pixels.shape[0] + 2 * pad
        left, bottom = round(x - anchor[0] * width), round(y - anchor[1] * height)
        if panel:
            self.panel((left, bottom, left + width, bottom + height))
        self.paste([(pixels, complex(left + pad, bottom + pad))])
        return left, bottom, left + width, bottom + height

    def top_panel(self, rows: Sequence[Row], across: float) -> None:
        """Draw a panel of text at the top of the screen: `across` is 0 for left, 1 for right."""
        x = _MARGIN + across * (self.camera.width - 2 * _MARGIN)
        self.text(rows, x, self.camera.height - _MARGIN, (across, 1), panel=True)

    def label(
        self,
        text: str,
        at: complex,
        colour: Colour,
        anchor: tuple[float, float],
        rise: float = 0,
        rank: Rank = Rank.ENTITY,
        *,
        font: Font | None = None,
        panel: bool = False,
    ) -> None:
        """Add text at a point of the world to those that `draw_labels` will find places for."""
        if text.strip() and is_near_view(at, self.camera):
            width, pad = self.camera.width, round(_PADDING * self.scale / 2) * panel
            pixels = render_text(text.splitlines(), colour, width, font or self.font, 0.5)
            spot = complex(*self.camera.to_screen(at)) + 1j * rise
            self.labels.append(Label(text, at, rank, pixels, spot, pad).hung_by(anchor))

    def draw_labels(
        self, layout: LabelLayout | None = None, bars: Array = NO_BOXES, is_game: bool = False
    ) -> None:
        """Draw the labels that wait, clear of those that this picture has already."""
        if labels := self.labels:
            layout, self.labels = layout or LabelLayout(), []
            placed = layout.arrange(labels, self.camera, self._labelled, bars, is_game)
            boxes = np.reshape([label.box for label in placed], (-1, 4))
            self._labelled = np.r_[self._labelled, boxes]
            self.boxes(boxes[[it.padding > 0 for it in placed]], palette.PANEL, radius=4)
            self.paste([(it.pixels, it.corner + it.padding * (1 + 1j)) for it in placed])

    def draw_bound_texture(self, box: Box) -> None:
        corners = self.to_pixels([complex(*box[:2]), complex(*box[2:])])
        self.draw(shaders.IMAGE, corners.astype(np.float32).reshape(1, 4))

    def to_pixels(self, points: Points) -> Array:
        return as_pairs((np.asarray(points, POINT) - self.camera.centre) * self.camera.zoom)

    def _cover(self, pixels: Box, colour: Colour) -> None:
        """Paint a box that is given in pixels from the middle of the screen."""
        left, bottom, right, top = pixels
        corners = np.array([(left, bottom), (right, bottom), (left, top), (right, top)], np.float32)
        self.draw(shaders.FLAT, corners, gl.GL_TRIANGLE_STRIP, colour=colour)

    def draw(self, source: str, data: Array, mode: int = QUADS, **uniforms: Any) -> None:
        """Run a program on `data`, four columns to an attribute."""
        if not len(data):
            return
        program, columns = self._program_of(source), data.shape[1]
        program.use()
        program["half_screen"] = self.camera.width / 2, self.camera.height / 2
        if mode == gl.GL_POINTS:
            program["density"] = viewport_size()[0] / self.camera.width
        for name, value in uniforms.items():
            program[name] = value
        gl.glBindVertexArray(self._layout)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STREAM_DRAW)
        for attribute in range(_MOST_ATTRIBUTES):
            if 4 * attribute >= columns:
                gl.glDisableVertexAttribArray(attribute)
                continue
            gl.glEnableVertexAttribArray(attribute)
            size, offset = min(columns, 4), ctypes.c_void_p(16 * attribute)
            gl.glVertexAttribPointer(attribute, size, gl.GL_FLOAT, False, 4 * columns, offset)
            gl.glVertexAttribDivisor(attribute, mode == QUADS)
        if mode == QUADS:
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(data))
        else:
            gl.glDrawArrays(mode, 0, len(data))


def viewport_size() -> list[int]:
    """The viewport's size in the framebuffer's pixels, which a Retina screen has more of."""
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport := (gl.GLint * 4)())
    return viewport[2:]


def _set_blend(source: int = gl.GL_SRC_ALPHA, beneath: int = gl.GL_ONE_MINUS_SRC_ALPHA) -> None:
    gl.glBlendFuncSeparate(source, beneath, gl.GL_ZERO, gl.GL_ONE)


@contextmanager
def blending(source: int, beneath: int) -> Iterator[None]:
    """Within this, what is drawn and what is beneath it are added with these weights."""
    _set_blend(source, beneath)
    try:
        yield
    finally:
        _set_blend()


def _compile(source: str) -> ShaderProgram:
    vertex, fragment = source.split("// fragment")
    first = Shader(shaders.VERSION + shaders.VERTEX_HEAD + vertex, "vertex")
    return ShaderProgram(first, Shader(shaders.VERSION + fragment, "fragment"))


@lru_cache(1024)
def figure_of_wkt(text: str) -> Figure:
    return Figure(parse_wkt(text))
