"""Keeps the blocks of tile art that are in view in one texture, and draws them.

The texture wraps round, so scrolling repaints only the blocks that come into view, and those that
are neighbours on the map are neighbours in it.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from pyglet import gl

from footfall.components.records import Array, as_pairs
from footfall.game.levels.art.model import Axes, extent_of
from footfall.game.tools.viewer.drawing.painter import Painter, blending, viewport_size
from footfall.game.tools.viewer.drawing.tile_planes import TilePlane
from footfall.systems.looks.tiles import Sources
from footfall.systems.spatial.cell_grid import Box

BLOCK = 128  # pixels a side
_MOST_ACROSS = 64  # blocks along a side of the texture
_NUDGE = 0.0047 + 0.0047j  # screen pixels, so that no centre of one lies on an edge in the art
_TRIANGLES = np.array([0, 1, 1j, 1j, 1, 1 + 1j])
_PROGRAM = """
layout(location = 0) in vec4 corner;  // on the screen, and in the texture
out vec2 spot;
void main() { spot = corner.zw; gl_Position = on_screen(corner.xy); }
// fragment
uniform sampler2D blocks; in vec2 spot; out vec4 pixel;
void main() { pixel = texture(blocks, spot); }"""


class _Painted(NamedTuple):
    """What a part of the texture holds."""

    block: complex  # its column and row on the map
    tiles: Array  # that show in it
    shown: bytes  # which pictures they had


class TileTexture:
    """The blocks of one plane at one resolution."""

    def __init__(self) -> None:
        self._name, self._columns, self._rows = gl.GLuint(), 0, 0
        gl.glGenTextures(1, self._name)
        self._content: tuple[TilePlane, float] | None = None
        self._slots: dict[tuple[int, int], _Painted] = {}

    def draw(self, painter: Painter, plane: TilePlane, axes: Axes, box: Box, time: float) -> None:
        """Draw what lies within `box`, which is in metres, as `axes` are."""
        screen = _on_screen(painter, axes)
        low, high = _pixels_of(painter, box)
        if low.real >= high.real or low.imag >= high.imag:
            return
        screen_pixel = 1 / math.sqrt(abs(screen.area))
        step = plane.step_for(screen_pixel)
        while (blocks := _blocks_within(screen, step, low, high)) is None:
            step *= 2
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._name)
        self._make_room(plane, step, blocks)
        sources = plane.sources(time, step)
        shown = blocks[[self._update(plane, sources, step, block) for block in blocks.tolist()]]
        sampling = gl.GL_NEAREST if step > screen_pixel * 0.999 else gl.GL_LINEAR
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, sampling)
        with _clipped(low, high), _blended(is_opaque=plane.is_opaque):
            painter.draw(_PROGRAM, self._vertices(painter, screen, step, shown), gl.GL_TRIANGLES)

    def _make_room(self, plane: TilePlane, step: float, blocks: Array) -> None:
        """Have the texture hold this plane, and be large enough for these blocks."""
        columns, rows = (1 << int(np.ptp(each)).bit_length() for each in (blocks.real, blocks.imag))
        if columns > self._columns or rows > self._rows:
            self._columns, self._rows = max(columns, self._columns), max(rows, self._rows)
            size, form = (
                (self._columns * BLOCK, self._rows * BLOCK),
                (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE),
            )
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, *form, None)
            self._content = None
        if self._content != (plane, step):
            self._content, self._slots = (plane, step), {}

    def _update(self, plane: TilePlane, sources: Sources, step: float, block: complex) -> bool:
        """Paint a block unless the texture has it as it is now. Returns whether it has tiles."""
        slot = int(block.real) % self._columns, int(block.imag) % self._rows
        held, starts = self._slots.get(slot), sources.colours["start"]
        if held is None or held.block != block or held.shown != starts[held.tiles].tobytes():
            pixels, tiles = plane.paint(sources, block * BLOCK * step, step, BLOCK)
            part = slot[0] * BLOCK, slot[1] * BLOCK, BLOCK, BLOCK
            form = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, *part, *form, pixels.ctypes.data)
            held = self._slots[slot] = _Painted(block, tiles, starts[tiles].tobytes())
        return len(held.tiles) > 0

    def _vertices(self, painter: Painter, screen: Axes, step: float, blocks: Array) -> Array:
        corners, size = (blocks[:, None] + _TRIANGLES).ravel(), (self._columns, self._rows)
        spots = as_pairs(corners) / size
        spots -= np.floor(spots[:1])
        width, height = viewport_size()
        pixels = screen.points(corners * BLOCK * step) - complex(width, height) / 2
        return np.hstack([as_pairs(pixels / _density(painter)), spots]).astype(np.float32)


def _density(painter: Painter) -> float:
    """The framebuffer's pixels to one of the camera's."""
    return viewport_size()[0] / painter.camera.width


def snapping(painter: Painter, axes: Axes) -> complex:
    """The step in metres that puts the art's origin on a corner of the framebuffer's pixels.

    Art moves by whole ones, so that each of its own keeps its shape as the camera scrolls.
    """
    density = _density(painter)
    at = complex(*painter.camera.to_screen(axes.origin)) * density
    return (complex(round(at.real), round(at.imag)) + _NUDGE - at) / (painter.camera.zoom * density)


def _on_screen(painter: Painter, axes: Axes) -> Axes:
    """The art's axes in the framebuffer's pixels."""
    density, camera = _density(painter), painter.camera
    origin = complex(*camera.to_screen(axes.origin + snapping(painter, axes))) * density
    return Axes(origin, axes.right * camera.zoom * density, axes.down * camera.zoom * density)


def _pixels_of(painter: Painter, box: Box) -> tuple[complex, complex]:
    """The corners of the part of the framebuffer that shows a box."""
    ends = [painter.camera.to_screen(complex(*corner)) for corner in (box[:2], box[2:])]
    low, high = np.multiply(ends, _density(painter)).round().clip(0, viewport_size()).tolist()
    return complex(*low), complex(*high)


def _blocks_within(screen: Axes, step: float, low: complex, high: complex) -> Array | None:
    """The column and row of each block that shows in a box of the screen. None if too many do."""
    low, high = low - (2 + 2j), high + (2 + 2j)  # since smoothing reads beyond the edge
    blocks = Axes(screen.origin, screen.right * BLOCK * step, screen.down * BLOCK * step)
    corners = np.array([low, high, complex(low.real, high.imag), complex(high.real, low.imag)])
    first, last = np.floor(as_pairs(np.array(extent_of(blocks.inverse().points(corners)))))
    if (last - first).max() >= _MOST_ACROSS:
        return None
    every = (
        np.arange(first[0], last[0] + 1) + 1j * np.arange(first[1], last[1] + 1)[:, None]
    ).ravel()
    # On an isometric map, half of those are off the screen.
    least, most = extent_of(blocks.points(every + _TRIANGLES[:, None]))
    is_beside = (most.real < low.real) | (least.real > high.real)
    return np.asarray(every[~(is_beside | (most.imag < low.imag) | (least.imag > high.imag))])


@contextmanager
def _clipped(low: complex, high: complex) -> Iterator[None]:
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glScissor(int(low.real), int(low.imag), int((high - low).real), int((high - low).imag))
    try:
        yield
    finally:
        gl.glDisable(gl.GL_SCISSOR_TEST)


@contextmanager
def _blended(*, is_opaque: bool) -> Iterator[None]:
    """Blend pixels whose alpha is multiplied in. Without a GPU, it pays to skip that if opaque."""
    if is_opaque:
        gl.glDisable(gl.GL_BLEND)
    try:
        with blending(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA):
            yield
    finally:
        gl.glEnable(gl.GL_BLEND)
