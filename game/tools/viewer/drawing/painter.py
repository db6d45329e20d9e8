"""Draws discs, lines, polygons, pictures and text from numpy arrays, one call for each batch.

Points are complex numbers in the camera's world. They are converted to pixels here, in double
precision, so surveyed coordinates in the millions draw as steadily as small ones.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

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
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.text import Row, render_text
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import polygons_of

MOST_IMAGES = 256  # that OpenGL 3.3 is sure to hold in one texture
_POINT_SPRITE = 0x8861  # `pyglet.gl` has only the core profile's names
_LARGEST_DOT = 8  # pixels of radius
_LEAST_RADIUS = 1.5
_LARGEST_TINY_DOT = 2
_PADDING, _MARGIN = 8, 10  # pixels inside a panel, and outside one
_KEPT = 8


class Figure:
    """Polygons made ready to draw. Keep one for as long as its shapes stay the same."""

    def __init__(self, shapes: BaseGeometry | Sequence[BaseGeometry]) -> None:
        polygons = shapely.orient_polygons(polygons_of(np.array(shapes, object)))
        coordinates, ring = shapely.get_coordinates(shapely.get_rings(polygons), return_index=True)
        points, starts = as_points(coordinates), np.flatnonzero(ring[:-1] == ring[1:])
        self.a, self.b = points[starts], points[starts + 1]
        # A fan for each ring. Fans overlap and overshoot, but their windings add up to the shape.
        hubs = points[np.searchsorted(ring, ring[starts])]
        self.triangles = np.column_stack([hubs, self.a, self.b]).ravel()


class Painter:
    """Needs a current OpenGL 3.3 context with a stencil buffer."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self._programs = {
            source: ShaderProgram(Shader(source[0], "vertex"), Shader(source[1], "fragment"))
            for source in (
                shaders.DISC,
                shaders.DOT,
                shaders.TINY_DOT,
                shaders.LINE,
                shaders.FLAT,
                shaders.IMAGE,
                shaders.SPRITE,
                shaders.SPRITE_DOT,
            )
        }
        self._layout, self._buffer, self._texture = gl.GLuint(), gl.GLuint(), gl.GLuint()
        gl.glGenVertexArrays(1, self._layout)
        gl.glGenBuffers(1, self._buffer)
        gl.glGenTextures(1, self._texture)
        self._textures = Textures()
        _enable_point_sprites()

    def clear(self) -> None:
        gl.glClearColor(*palette.BACKDROP)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        _blend(gl.GL_SRC_ALPHA)

    @contextmanager
    def in_pixels(self) -> Iterator[None]:
        """Within this, points are pixels from the bottom left."""
        world, self.camera = self.camera, self.camera.of_pixels()
        try:
            yield
        finally:
            self.camera = world

    def discs(
        self,
        centres: Array | Sequence[complex],
        radii: Array | float,
        colours: Array | Colour,
        *,
        least: float = _LEAST_RADIUS,
        ring: float = 0.0,
        facings: Array | None = None,
    ) -> None:
        """Radii are in metres, but at least `least` pixels. `ring` leaves only a rim that wide."""
        data = np.zeros((len(centres), 12), np.float32)
        data[:, :2], data[:, 3], data[:, 4:8] = self._pixels(centres), ring, colours
        data[:, 2] = np.maximum(radii * self.camera.zoom, least)
        if facings is not None:
            data[:, 8:10] = as_pairs(facings)
        if len(data) and (largest := data[:, 2].max()) <= _LARGEST_DOT:
            is_tiny = largest <= _LARGEST_TINY_DOT and not ring
            program = self._use(shaders.TINY_DOT if is_tiny else shaders.DOT, data, instanced=False)
            self._draw_points(program, len(data))
        else:
            self._draw_quads(shaders.DISC, data)

    def sprites(
        self, images: Sequence[Image], which: Array, centres: Array, radii: Array, facings: Array
    ) -> None:
        """Each is `images[which]`, fitted to its disc and turned. At most `MOST_IMAGES`."""
        data = np.zeros((len(centres), 8), np.float32)
        data[:, :2], data[:, 3], data[:, 4:6] = self._pixels(centres), which, as_pairs(facings)
        data[:, 2] = np.maximum(radii * self.camera.zoom, _LEAST_RADIUS)
        is_small = data[:, 2].max() <= _LARGEST_DOT
        source = shaders.SPRITE_DOT if is_small else shaders.SPRITE
        program = self._use(source, data, instanced=not is_small)
        program["side"] = self._textures.bind_sprites(images)
        _blend(gl.GL_ONE)
        if is_small:
            self._draw_points(program, len(data))
        else:
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(data))
        _blend(gl.GL_SRC_ALPHA)

    def lines(
        self,
        starts: Array | Sequence[complex],
        ends: Array | Sequence[complex],
        colours: Array | Colour,
        width: float = 1.0,
        dash: float = 0.0,
    ) -> None:
        """`width` and `dash` are in pixels."""
        data = np.zeros((len(starts), 12), np.float32)
        data[:, :2], data[:, 2:4] = self._pixels(starts), self._pixels(ends)
        data[:, 4:8], data[:, 8:10] = colours, (width / 2, dash)
        self._draw_quads(shaders.LINE, data)

    def figure(
        self, figure: Figure, fill: Colour | None, edge: Colour | None = None, dash: float = 0.0
    ) -> None:
        if fill is not None:
            self.fill(figure.triangles, fill)
        if edge is not None:
            self.lines(figure.a, figure.b, edge, 1.3, dash)

    def fill(self, triangles: Array, colour: Colour) -> None:
        """Paint, once, wherever the triangles' windings do not cancel out."""
        if not len(triangles):
            return
        pixels = self._pixels(triangles).astype(np.float32)
        (left, bottom), (right, top) = pixels.min(axis=0), pixels.max(axis=0)
        self._use(shaders.FLAT, pixels, instanced=False)["colour"] = colour
        gl.glEnable(gl.GL_STENCIL_TEST)
        gl.glColorMask(False, False, False, False)
        gl.glStencilFunc(gl.GL_ALWAYS, 0, 255)
        gl.glStencilOpSeparate(gl.GL_FRONT, gl.GL_KEEP, gl.GL_KEEP, gl.GL_INCR_WRAP)
        gl.glStencilOpSeparate(gl.GL_BACK, gl.GL_KEEP, gl.GL_KEEP, gl.GL_DECR_WRAP)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, len(pixels))
        gl.glColorMask(True, True, True, True)
        gl.glStencilFunc(gl.GL_NOTEQUAL, 0, 255)
        gl.glStencilOp(gl.GL_ZERO, gl.GL_ZERO, gl.GL_ZERO)
        self._cover(left - 1, bottom - 1, right + 1, top + 1)
        gl.glDisable(gl.GL_STENCIL_TEST)

    def rectangle(self, box: Box, colour: Colour) -> None:
        corners = self._pixels([complex(*box[:2]), complex(*box[2:])])
        if colour[3] < 1:
            self._use(shaders.FLAT, corners.astype(np.float32), instanced=False)["colour"] = colour
            self._cover(*corners.ravel())
            return
        # Without a GPU, clearing a floor is far quicker than painting it.
        shares = np.clip(corners / (self.camera.width, self.camera.height) + 0.5, 0, 1)
        low, high = np.round(shares * _frame_size()).astype(int).tolist()
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(low[0], low[1], high[0] - low[0], high[1] - low[1])
        gl.glClearColor(*colour)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)

    def image(self, pixels: Array, box: Box, smooth: bool = False) -> None:
        """RGBA bytes, bottom row first, stretched over `box`."""
        pixels, (height, width) = np.ascontiguousarray(pixels, np.uint8), pixels.shape[:2]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_LINEAR if smooth else gl.GL_NEAREST)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_CLAMP_TO_EDGE)
        form = (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, *form)
        self._stretch(box)

    def artwork(self, image: Image, box: Box) -> None:
        """A large picture that never changes."""
        self._textures.bind_picture(image)
        self._stretch(box)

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
        with self.in_pixels():
            if panel:
                self.rectangle((left, bottom, left + width, bottom + height), palette.PANEL)
            self.image(
                pixels, (left + pad, bottom + pad, left + width - pad, bottom + height - pad)
            )
        return left, bottom, left + width, bottom + height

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
            with self.in_pixels():
                self.image(pixels, (left, bottom, left + width, bottom + height))

    def _stretch(self, box: Box) -> None:
        corners = self._pixels([complex(*box[:2]), complex(*box[2:])])
        self._draw_quads(shaders.IMAGE, corners.astype(np.float32).reshape(1, 4))

    def _pixels(self, points: Array | Sequence[complex]) -> Array:
        return as_pairs((np.asarray(points, POINT) - self.camera.centre) * self.camera.zoom)

    def _cover(self, left: float, bottom: float, right: float, top: float) -> None:
        corners = np.array([(left, bottom), (right, bottom), (left, top), (right, top)], np.float32)
        self._use(shaders.FLAT, corners, instanced=False)
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)

    def _draw_points(self, program: Any, count: int) -> None:
        program["density"] = _frame_size()[0] / self.camera.width
        gl.glDrawArrays(gl.GL_POINTS, 0, count)

    def _draw_quads(self, source: tuple[str, str], data: Array) -> None:
        if len(data):
            self._use(source, data, instanced=True)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(data))

    def _use(self, source: tuple[str, str], data: Array, *, instanced: bool) -> Any:
        """Select a program and upload `data`, each four columns of which are one attribute."""
        program, columns = self._programs[source], data.shape[1]
        program.use()
        program["half_screen"] = self.camera.width / 2, self.camera.height / 2
        gl.glBindVertexArray(self._layout)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STREAM_DRAW)
        for attribute in range(3):
            if 4 * attribute >= columns:
                gl.glDisableVertexAttribArray(attribute)
                continue
            gl.glEnableVertexAttribArray(attribute)
            offset = ctypes.c_void_p(16 * attribute)
            gl.glVertexAttribPointer(
                attribute, min(columns, 4), gl.GL_FLOAT, False, 4 * columns, offset
            )
            gl.glVertexAttribDivisor(attribute, instanced)
        return program


def _frame_size() -> list[int]:
    """In the framebuffer's pixels. A Retina screen has two of those to each of the camera's."""
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport := (gl.GLint * 4)())
    return viewport[2:]


def _enable_point_sprites() -> None:
    """Without this, `gl_PointCoord` is undefined in a compatibility context, as pyglet makes on
    Windows, and in some drivers' core contexts. The rest call it an error, and need nothing."""
    with suppress(gl.GLException):
        gl.glEnable(_POINT_SPRITE)
    gl.glGetError()  # which clears it, if pyglet is not checking


def _blend(weight: int) -> None:
    gl.glBlendFuncSeparate(weight, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)


class Textures:
    """Each is known by the identity of what it was made from. Only the latest few are kept."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], tuple[object, gl.GLuint]] = {}

    def bind_picture(self, image: Image) -> None:
        if self._is_new(gl.GL_TEXTURE_2D, [image]):
            pixels = np.ascontiguousarray(np.asarray(image)[::-1])
            form = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *image.size, 0, *form)
            _finish(gl.GL_TEXTURE_2D, gl.GL_LINEAR_MIPMAP_NEAREST)

    def bind_sprites(self, images: Sequence[Image]) -> int:
        """As the square layers of one texture, with alpha multiplied in. Returns their side."""
        side = 1 << (max(max(image.size) for image in images) - 1).bit_length()
        if self._is_new(gl.GL_TEXTURE_2D_ARRAY, images):
            pixels = np.stack([np.asarray(_squared(image, side))[::-1] for image in images])
            form = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
            gl.glTexImage3D(
                gl.GL_TEXTURE_2D_ARRAY, 0, gl.GL_RGBA8, side, side, len(images), 0, *form
            )
            _finish(gl.GL_TEXTURE_2D_ARRAY, gl.GL_NEAREST_MIPMAP_NEAREST)
        return side

    def _is_new(self, target: int, images: Sequence[Image]) -> bool:
        key = target, *map(id, images)
        known = self._known.pop(key, None)
        self._known[key] = _, name = known or (list(images), gl.GLuint())  # which keeps the ids
        if known is None:
            gl.glGenTextures(1, name)
        if len(self._known) > _KEPT:
            gl.glDeleteTextures(1, self._known.pop(next(iter(self._known)))[1])
        gl.glBindTexture(target, name)
        return known is None


def _finish(target: int, shrinking: int) -> None:
    gl.glGenerateMipmap(target)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)  # pixel art stays crisp
    for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(target, setting, gl.GL_CLAMP_TO_EDGE)


def _squared(image: Image, side: int) -> Image:
    width, height = (max(round(each * side / max(image.size)), 1) for each in image.size)
    square = new_image("RGBa", (side, side))
    scaled = image.convert("RGBa").resize((width, height), Resampling.NEAREST)
    square.paste(scaled, ((side - width) // 2, (side - height) // 2))
    return square
