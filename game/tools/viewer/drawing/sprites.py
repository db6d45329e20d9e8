"""Draws many pictures and plain shapes at once, with the lower ones in front."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from PIL.Image import Image
from pyglet import gl

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.atlas import Atlas, Cutout, whole_of
from footfall.game.tools.viewer.drawing.painter import (
    LARGEST_DOT,
    QUADS,
    Painter,
    blending,
    viewport_size,
)
from footfall.game.tools.viewer.drawing.sprite_shaders import Shape, program_for

_DEPTH_STEPS = 1000  # to a metre; sprites that are level to within one keep their order
_DEEPEST, _INDEX_BITS = 1e8, 25  # m and bits, so that a depth and an index fit in one number
_POINTS_A_CALL = 150  # drawing so many as points rather than quads pays for one more call
_LEVELS = 16  # of the atlas
_MOST_BLURRED = 1.5  # pixels to a texel, up to which a small picture needs no sharpening


class StandingPictures(NamedTuple):
    """Pictures that are sorted in among the entities. The arrays have a row for each."""

    images: Sequence[Image]  # RGBA; the same objects from frame to frame
    which: Array  # of those
    centres: Array
    across: Array  # from the centre to the middle of the picture's right edge, in metres
    up: Array  # and to that of its top edge; so the two also turn and flip it
    depths: Array  # y in metres; the lower is drawn in front
    opacities: Array


class Sprites(NamedTuple):
    """As `StandingPictures`, but each is a cutout or else a plain shape, which faces `across`."""

    cutouts: Sequence[Cutout]
    which: Array  # of those, or a negative `Shape`
    centres: Array
    across: Array
    up: Array
    depths: Array
    colours: Array  # a picture takes only the alpha

    def some(self, rows: Array) -> "Sprites":
        return Sprites(self.cutouts, *(column.take(rows, axis=0) for column in self[1:]))


NO_SPRITES = Sprites._make([(), *np.zeros((6, 0))])


def as_sprites(pictures: StandingPictures) -> Sprites:
    images, which, centres, across, up, depths, opacities = pictures
    colours = np.ones((len(which), 4), np.float32)
    colours[:, 3] = opacities
    return Sprites([*map(whole_of, images)], which, centres, across, up, depths, colours)


def draw_pictures(painter: Painter, pictures: StandingPictures) -> None:
    """Draw pictures by themselves, the lower in front. Those that are level go in their order."""
    draw_sprites(painter, [as_sprites(pictures)])


def draw_sprites(painter: Painter, batches: Sequence[Sprites]) -> None:
    """Draw all in one order, the lower in front. Of those that are level, the later is."""
    if not (batches := [each for each in batches if len(each.which)]):
        return
    sprites = _joined(batches)
    order, shapes = _back_to_front(sprites.depths), _shapes_among(sprites.which)
    if shapes == (Shape.DISC,):  # which the painter has quicker ways with
        across, colours = sprites.across.take(order), sprites.colours.take(order, axis=0)
        radii = np.abs(across)
        painter.discs(sprites.centres.take(order), radii, colours, facings=across * (1 / radii))
        return
    data, uniforms, is_enlarged = _vertex_data(painter, sprites), {}, False
    pairs = data.view(np.complex64)
    half_widths, half_heights = np.abs(pairs[:, 2]), np.abs(pairs[:, 3])
    if shapes != (Shape.PICTURE,):
        pairs[:, 4:] = np.ascontiguousarray(sprites.colours, np.float32).view(np.complex64)
    if Shape.PICTURE in shapes:
        rows = np.flatnonzero(sprites.which >= 0) if len(shapes) > 1 else slice(None)
        widths = half_widths[rows] * (2 * viewport_size()[0] / painter.camera.width)
        spots = _bind_atlas(painter, sprites.cutouts, sprites.which[rows], widths)
        pairs[rows, 4], pairs[rows, 5] = spots.view(np.complex64).T
        is_enlarged = bool((widths > _MOST_BLURRED * spots[:, 2]).any())
        uniforms["texel"] = 1 / painter.resource(Atlas).side
    data, is_small = data.take(order, axis=0), np.maximum(half_widths, half_heights) <= LARGEST_DOT
    with blending(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA):
        for run, as_points in _runs(is_small.take(order)):
            program = program_for(
                shapes, as_points=as_points, is_crisp=is_enlarged or not as_points
            )
            painter.draw(program, data[run], gl.GL_POINTS if as_points else QUADS, **uniforms)


def in_view(painter: Painter, centres: Array, reaches: Array | float) -> Array:
    """A mask of those that may show, given how far each reaches from its centre."""
    camera, offsets = painter.camera, centres - painter.camera.centre
    beyond = np.maximum(
        np.abs(offsets.real) - camera.width / camera.zoom / 2,
        np.abs(offsets.imag) - camera.height / camera.zoom / 2,
    )
    return np.asarray(beyond <= reaches + LARGEST_DOT / camera.zoom)


def _joined(batches: Sequence[Sprites]) -> Sprites:
    if len(batches) == 1:
        return batches[0]
    firsts = accumulate((len(each.cutouts) for each in batches), initial=0)
    which = [it.which + n * (it.which >= 0) for it, n in zip(batches, firsts, strict=False)]
    columns = map(np.concatenate, [which, *zip(*(each[2:] for each in batches), strict=True)])
    return Sprites([cutout for each in batches for cutout in each.cutouts], *columns)


def _shapes_among(which: Array) -> tuple[Shape, ...]:
    least, most = (min(it, Shape.PICTURE) for it in (which.min(), which.max()))
    return tuple(it for it in Shape if it in (least, most) or (least < it < most and it in which))


def _back_to_front(depths: Array) -> Array:
    """The order of drawing. Sorting plain numbers is far quicker than a stable `argsort`."""
    steps = np.rint(depths.clip(-_DEEPEST, _DEEPEST) * -_DEPTH_STEPS).astype(np.int64)
    keys: Array = np.sort(steps << _INDEX_BITS | np.arange(len(depths)))
    return keys & (1 << _INDEX_BITS) - 1


def _runs(is_small: Array) -> list[tuple[slice, bool]]:
    """The stretches to draw in one call each, and whether as points, which are quicker."""
    turns = (np.flatnonzero(is_small[1:] != is_small[:-1]) + 1).tolist()
    if len(turns) * _POINTS_A_CALL > np.count_nonzero(is_small):
        return [(slice(None), False)]
    return [(slice(a, b), bool(is_small[a])) for a, b in pairwise([0, *turns, len(is_small)])]


def _vertex_data(painter: Painter, sprites: Sprites) -> Array:
    """A row for each, as `sprite_shaders` takes them, but for the last four columns."""
    data, camera = np.empty((len(sprites.which), 12), np.float32), painter.camera
    pairs = data.view(np.complex64)
    pairs[:, 0] = (sprites.centres - camera.centre) * camera.zoom
    pairs[:, 2], pairs[:, 3] = sprites.across * camera.zoom, sprites.up * camera.zoom
    data[:, 2], data[:, 3] = np.minimum(sprites.which, 0), sprites.colours[:, 3]
    return data


def _bind_atlas(painter: Painter, cutouts: Sequence[Cutout], which: Array, widths: Array) -> Array:
    """Each picture's place in the atlas, given how many pixels wide it is drawn."""
    levels = np.rint(np.log2(widths.clip(1, 2 ** (_LEVELS - 1)))).astype(np.int64)
    keys = which * _LEVELS + levels
    is_used = np.bincount(keys) > 0  # as `np.unique`, without its sorting
    used, levels = np.divmod(np.flatnonzero(is_used), _LEVELS)
    spots = painter.resource(Atlas).bind([cutouts[it] for it in used.tolist()], levels.tolist())
    places: Array = (is_used.cumsum() - 1).take(keys)
    return spots.take(places, axis=0)
