"""Draws discs, lines, polygons, pictures and text from numpy arrays, one call for each batch.

Points are complex numbers in the camera's world. They are converted to pixels here, in double
precision, so surveyed coordinates in the millions draw as steadily as small ones.
"""

import copy
import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import shapely
from PIL.Image import Image, Resampling
from PIL.Image import new as new_image
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram
from shapely.geometry.base import BaseGeometry

from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.game.tools.viewer.drawing import palette, shaders
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.light_map import LightMap
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.text import Row, render_text
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import polygons_of

Points: TypeAlias = Array | Sequence[complex]
Colours: TypeAlias = Array | Colour  # one each, or one for all

_QUADS = -1  # a mode beside OpenGL's own, in which each row of data is a quad
MOST_IMAGES = 256  # that OpenGL 3.3 is sure to hold in one texture
_POINT_SPRITE = 0x8861  # `pyglet.gl` has only the core profile's names
_LARGEST_DOT = 8  # pixels of radius
_LEAST_RADIUS, _LEAST_DIAMOND = 1.5, 2.0
_LARGEST_TINY_DOT = 2
_PADDING, _MARGIN = 8, 10  # pixels inside a panel, and outside one
_KEPT_TEXTURES = 8
_DARKEST = 0.3  # of its brightness, that what has no light keeps, so that it can still be made out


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
        self._program_of = cache(_compile)
        self._program_of(shaders.FLAT)  # so that a driver that cannot compile them fails here
        self._layout, self._buffer, self._texture = gl.GLuint(), gl.GLuint(), gl.GLuint()
        gl.glGenVertexArrays(1, self._layout)
        gl.glGenBuffers(1, self._buffer)
        gl.glGenTextures(1, self._texture)
        self._light_map = LightMap()
        self._textures: dict[tuple[int, ...], tuple[Sequence[Image], gl.GLuint]] = {}
        # Without this, `gl_PointCoord` is undefined in a compatibility context, as pyglet makes on
        # Windows, and in some drivers' core contexts. The rest call it an error, and need nothing.
        with suppress(gl.GLException):
            gl.glEnable(_POINT_SPRITE)
        gl.glGetError()  # which clears it, if pyglet is not checking

    def clear(self) -> None:
        gl.glClearColor(*palette.BACKDROP)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        _set_blend()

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
        least: float = _LEAST_RADIUS,
        ring: float = 0.0,
        facings: Array | None = None,
    ) -> None:
        """Draw discs of at least `least` pixels' radius. `ring` leaves only a rim that wide."""
        data = np.zeros((len(centres), 12), np.float32)
        data[:, :2], data[:, 3], data[:, 8:] = self._to_pixels(centres), ring, colours
        data[:, 2] = np.maximum(radii * self.camera.zoom, least)
        if facings is not None:
            data[:, 4:6] = as_pairs(facings)
        if (largest := data[:, 2].max(initial=0)) > _LARGEST_DOT:
            self._draw(shaders.DISC, data)
        else:
            is_tiny = largest <= _LARGEST_TINY_DOT and not ring
            self._draw(shaders.TINY_DOT if is_tiny else shaders.DOT, data, gl.GL_POINTS)

    def diamonds(self, centres: Array, radius: float, colours: Colours) -> None:
        """Draw squares that stand on a corner, which is `radius` from the centre."""
        data, size = np.zeros((len(centres), 12), np.float32), radius * self.camera.zoom
        data[:, :2], data[:, 8:] = self._to_pixels(centres), colours
        data[:, 2] = max(size, _LEAST_DIAMOND)
        if size > _LARGEST_DOT:
            self._draw(shaders.DIAMOND, data)
        else:
            self._draw(shaders.DIAMOND_DOT, data, gl.GL_POINTS)

    def sprites(
        self, images: Sequence[Image], which: Array, centres: Array, radii: Array, facings: Array
    ) -> None:
        """Draw `images[which]`, each fitted to its disc and turned. At most `MOST_IMAGES`."""
        data = np.zeros((len(centres), 8), np.float32)
        data[:, :2], data[:, 3], data[:, 4:6] = self._to_pixels(centres), which, as_pairs(facings)
        data[:, 2] = np.maximum(radii * self.camera.zoom, _LEAST_RADIUS)
        side = 1 << (max(max(image.size) for image in images) - 1).bit_length()
        if not self._bind_kept(gl.GL_TEXTURE_2D_ARRAY, images):  # each is a square layer of it
            pixels = np.stack([np.asarray(_squared(image, side))[::-1] for image in images])
            _upload(gl.GL_TEXTURE_2D_ARRAY, pixels, gl.GL_NEAREST_MIPMAP_NEAREST)
        with _blending(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA):
            if data[:, 2].max() > _LARGEST_DOT:
                self._draw(shaders.SPRITE, data, side=side)
            else:
                self._draw(shaders.SPRITE_DOT, data, gl.GL_POINTS, side=side)

    def lines(
        self, starts: Points, ends: Points, colours: Colours, width: float = 1.0, dash: float = 0.0
    ) -> None:
        """Draw segments. `width` and `dash` are in pixels."""
        data = np.zeros((len(starts), 12), np.float32)
        data[:, :2], data[:, 2:4] = self._to_pixels(starts), self._to_pixels(ends)
        data[:, 4:8], data[:, 8:10] = colours, (width / 2, dash)
        self._draw(shaders.LINE, data)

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
        pixels = self._to_pixels(triangles).astype(np.float32)
        (left, bottom), (right, top) = pixels.min(axis=0), pixels.max(axis=0)
        gl.glEnable(gl.GL_STENCIL_TEST)
        gl.glColorMask(False, False, False, False)
        gl.glStencilFunc(gl.GL_ALWAYS, 0, 255)
        gl.glStencilOpSeparate(gl.GL_FRONT, gl.GL_KEEP, gl.GL_KEEP, gl.GL_INCR_WRAP)
        gl.glStencilOpSeparate(gl.GL_BACK, gl.GL_KEEP, gl.GL_KEEP, gl.GL_DECR_WRAP)
        self._draw(shaders.FLAT, pixels, gl.GL_TRIANGLES, colour=colour)
        gl.glColorMask(True, True, True, True)
        gl.glStencilFunc(gl.GL_NOTEQUAL, 0, 255)
        gl.glStencilOp(gl.GL_ZERO, gl.GL_ZERO, gl.GL_ZERO)
        self._cover((left - 1, bottom - 1, right + 1, top + 1), colour)
        gl.glDisable(gl.GL_STENCIL_TEST)

    def triangles(self, corners: Array, colour: Colour) -> None:
        """Paint each triangle, so that where they overlap the colour builds up."""
        pixels = self._to_pixels(corners).astype(np.float32)
        self._draw(shaders.FLAT, pixels, gl.GL_TRIANGLES, colour=colour)

    @contextmanager
    def lighting(self, ambient: float) -> Iterator[None]:
        """Within this, draw light. Then all that was drawn before is lit by that and `ambient`."""
        with self._light_map.drawn_afresh():
            yield
        width, height = self.camera.width, self.camera.height
        screen = np.array([[-width, -height, width, height]], np.float32) / 2
        with _blending(gl.GL_ONE, gl.GL_SRC_ALPHA):
            style = {"darkest": _DARKEST, "warmth": palette.LAMPLIGHT}
            self._draw(shaders.DARKNESS, screen, _QUADS, ambient=ambient, **style)

    def glows(self, corners: Array, offsets: Array) -> None:
        """Add light to triangles, given each corner's offset from its light, in ranges."""
        data = np.hstack([self._to_pixels(corners), as_pairs(offsets)]).astype(np.float32)
        with _blending(gl.GL_ONE, gl.GL_ONE):
            self._draw(shaders.GLOW, data, gl.GL_TRIANGLES)

    def rectangle(self, box: Box, colour: Colour) -> None:
        corners = self._to_pixels([complex(*box[:2]), complex(*box[2:])])
        if colour[3] < 1:
            self._cover(tuple(corners.ravel()), colour)
            return
        # Without a GPU, clearing a floor is far quicker than painting it.
        shares = np.clip(corners / (self.camera.width, self.camera.height) + 0.5, 0, 1)
        low, high = np.round(shares * _viewport_size()).astype(int).tolist()
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(low[0], low[1], high[0] - low[0], high[1] - low[1])
        gl.glClearColor(*colour)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)

    def panel(self, box: Box, colour: Colour = palette.PANEL) -> None:
        """Paint a rectangle that is given in pixels."""
        with self.in_pixels():
            self.rectangle(box, colour)

    def image(self, pixels: Array, box: Box, smooth: bool = False) -> None:
        """Stretch RGBA bytes, bottom row first, over `box`."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        sampling = gl.GL_LINEAR if smooth else gl.GL_NEAREST
        _upload(gl.GL_TEXTURE_2D, pixels, sampling, sampling)
        self._draw_bound_texture(box)

    def artwork(self, image: Image, box: Box) -> None:
        """Stretch a large picture that never changes over `box`. It stays on the graphics card."""
        if not self._bind_kept(gl.GL_TEXTURE_2D, [image]):
            _upload(gl.GL_TEXTURE_2D, np.asarray(image)[::-1], gl.GL_LINEAR_MIPMAP_NEAREST)
        self._draw_bound_texture(box)

    def text(
        self,
        rows: Sequence[Row],
        x: float,
        y: float,
        anchor: tuple[float, float] = (0, 0),
        colour: Colour = palette.TEXT,
        panel: bool = False,
        width: float | None = None,
    ) -> Box:
        """Lines of text at a pixel. `anchor` is which part of them goes there: (1, 1) is the top
        right. They are wrapped to `width`, or else to the screen. Returns the pixels covered."""
        pad, room = _PADDING * panel, (width or self.camera.width - 2 * _MARGIN)
        pixels = render_text(rows, colour, int(room) - 2 * pad)
        width, height = pixels.shape[1] + 2 * pad, pixels.shape[0] + 2 * pad
        left, bottom = round(x - anchor[0] * width), round(y - anchor[1] * height)
        if panel:
            self.panel((left, bottom, left + width, bottom + height))
        self._paste(pixels, left + pad, bottom + pad)
        return left, bottom, left + width, bottom + height

    def top_panel(self, rows: Sequence[Row], across: float) -> None:
        """Draw a panel of text at the top of the screen: `across` is 0 for left, 1 for right."""
        x = _MARGIN + across * (self.camera.width - 2 * _MARGIN)
        self.text(rows, x, self.camera.height - _MARGIN, (across, 1), panel=True)

    def label(
        self, text: str, at: complex, colour: Colour, anchor: tuple[float, float], rise: float = 0
    ) -> None:
        """Text at a point of the world, if that is in view, kept clear of the picture's edges."""
        (x, y), camera = self.camera.to_screen(at), self.camera
        if text.strip() and 0 <= x <= camera.width and 0 <= y <= camera.height:
            pixels = render_text(text.splitlines(), colour, camera.width)
            height, width = pixels.shape[:2]
            left = round(min(max(x - anchor[0] * width, 0), camera.width - width))
            bottom = round(min(max(y + rise - anchor[1] * height, 0), camera.height - height))
            self._paste(pixels, left, bottom)

    def _paste(self, pixels: Array, left: int, bottom: int) -> None:
        with self.in_pixels():
            self.image(pixels, (left, bottom, left + pixels.shape[1], bottom + pixels.shape[0]))

    def _draw_bound_texture(self, box: Box) -> None:
        corners = self._to_pixels([complex(*box[:2]), complex(*box[2:])])
        self._draw(shaders.IMAGE, corners.astype(np.float32).reshape(1, 4))

    def _to_pixels(self, points: Points) -> Array:
        return as_pairs((np.asarray(points, POINT) - self.camera.centre) * self.camera.zoom)

    def _bind_kept(self, target: int, images: Sequence[Image]) -> bool:
        """Bind the texture kept for these very images, or a blank one. Returns if it was kept."""
        key = target, *map(id, images)
        kept = self._textures.pop(key, None)
        self._textures[key] = _, name = kept or (list(images), gl.GLuint())  # which keeps the ids
        if kept is None:
            gl.glGenTextures(1, name)
        if len(self._textures) > _KEPT_TEXTURES:
            gl.glDeleteTextures(1, self._textures.pop(next(iter(self._textures)))[1])
        gl.glBindTexture(target, name)
        return kept is not None

    def _cover(self, pixels: Box, colour: Colour) -> None:
        """Paint a box that is given in pixels from the middle of the screen."""
        left, bottom, right, top = pixels
        corners = np.array([(left, bottom), (right, bottom), (left, top), (right, top)], np.float32)
        self._draw(shaders.FLAT, corners, gl.GL_TRIANGLE_STRIP, colour=colour)

    def _draw(self, source: str, data: Array, mode: int = _QUADS, **uniforms: Any) -> None:
        """Run a program on `data`, four columns to an attribute."""
        if not len(data):
            return
        program, columns = self._program_of(source), data.shape[1]
        program.use()
        program["half_screen"] = self.camera.width / 2, self.camera.height / 2
        if mode == gl.GL_POINTS:
            program["density"] = _viewport_size()[0] / self.camera.width
        for name, value in uniforms.items():
            program[name] = value
        gl.glBindVertexArray(self._layout)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STREAM_DRAW)
        for attribute in range(3):
            if 4 * attribute >= columns:
                gl.glDisableVertexAttribArray(attribute)
                continue
            gl.glEnableVertexAttribArray(attribute)
            size, offset = min(columns, 4), ctypes.c_void_p(16 * attribute)
            gl.glVertexAttribPointer(attribute, size, gl.GL_FLOAT, False, 4 * columns, offset)
            gl.glVertexAttribDivisor(attribute, mode == _QUADS)
        if mode == _QUADS:
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(data))
        else:
            gl.glDrawArrays(mode, 0, len(data))


def _viewport_size() -> list[int]:
    """The viewport's size in the framebuffer's pixels, which a Retina screen has more of."""
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport := (gl.GLint * 4)())
    return viewport[2:]


def _set_blend(source: int = gl.GL_SRC_ALPHA, beneath: int = gl.GL_ONE_MINUS_SRC_ALPHA) -> None:
    gl.glBlendFuncSeparate(source, beneath, gl.GL_ZERO, gl.GL_ONE)


@contextmanager
def _blending(source: int, beneath: int) -> Iterator[None]:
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


def _upload(target: int, pixels: Array, shrinking: int, enlarging: int = gl.GL_NEAREST) -> None:
    """Fill the bound texture with RGBA pixels. Unless told otherwise, pixel art stays crisp."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    send: Any = gl.glTexImage2D if target == gl.GL_TEXTURE_2D else gl.glTexImage3D
    size = pixels.shape[-2::-1]
    send(target, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    if shrinking not in (gl.GL_NEAREST, gl.GL_LINEAR):
        gl.glGenerateMipmap(target)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, enlarging)
    for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(target, setting, gl.GL_CLAMP_TO_EDGE)


def _squared(image: Image, side: int) -> Image:
    """The image centred in a square of `side` pixels, with alpha multiplied in."""
    width, height = (max(round(each * side / max(image.size)), 1) for each in image.size)
    square = new_image("RGBa", (side, side))
    scaled = image.convert("RGBa").resize((width, height), Resampling.NEAREST)
    square.paste(scaled, ((side - width) // 2, (side - height) // 2))
    return square
