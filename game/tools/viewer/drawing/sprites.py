"""Draws many pictures at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL.Image import Image, Resampling
from PIL.Image import new as new_image
from pyglet import gl

from footfall.components.records import Array, as_pairs
from footfall.game.tools.viewer.drawing import sprite_shaders
from footfall.game.tools.viewer.drawing.painter import LARGEST_DOT, LEAST_RADIUS, Painter, blending
from footfall.game.tools.viewer.drawing.textures import KeptTextures, upload

MOST_IMAGES = 256  # that OpenGL 3.3 is sure to hold in one texture


class StandingPictures(NamedTuple):
    """Pictures that are sorted in among the entities. The arrays have a row for each."""

    images: Sequence[Image]  # RGBA; the same objects from frame to frame
    which: Array  # of those
    centres: Array
    across: Array  # from the centre to the middle of the picture's right edge, in metres
    up: Array  # and to that of its top edge; so the two also turn and flip it
    depths: Array  # y in metres; the lower is drawn in front
    opacities: Array


def draw_sprites(
    painter: Painter,
    images: Sequence[Image],
    which: Array,
    centres: Array,
    radii: Array,
    facings: Array,
) -> None:
    """Draw `images[which]`, each fitted to its disc and turned. At most `MOST_IMAGES`."""
    data = np.zeros((len(centres), 8), np.float32)
    data[:, :2], data[:, 3], data[:, 4:6] = painter.to_pixels(centres), which, as_pairs(facings)
    data[:, 2] = np.maximum(radii * painter.camera.zoom, LEAST_RADIUS)
    side = 1 << (max(max(image.size) for image in images) - 1).bit_length()
    if not painter.resource(KeptTextures).bind(
        gl.GL_TEXTURE_2D_ARRAY, images
    ):  # each is a square layer of it
        pixels = np.stack([np.asarray(_squared(image, side))[::-1] for image in images])
        upload(gl.GL_TEXTURE_2D_ARRAY, pixels, gl.GL_NEAREST_MIPMAP_NEAREST)
    with blending(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA):
        if data[:, 2].max() > LARGEST_DOT:
            painter.draw(sprite_shaders.SPRITE, data, side=side)
        else:
            painter.draw(sprite_shaders.SPRITE_DOT, data, gl.GL_POINTS, side=side)


def _squared(image: Image, side: int) -> Image:
    """The image centred in a square of `side` pixels, with alpha multiplied in."""
    width, height = (max(round(each * side / max(image.size)), 1) for each in image.size)
    square = new_image("RGBa", (side, side))
    scaled = image.convert("RGBa").resize((width, height), Resampling.NEAREST)
    square.paste(scaled, ((side - width) // 2, (side - height) // 2))
    return square
