"""Pictures of floor plans: dark is wall, and light or transparent is ground."""

import io
import re

import numpy as np

from footfall.components.errors import FootfallError
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.reading import MAX_TILES, LoadContext
from footfall.game.levels.formats.tracing import trace_level
from footfall.game.levels.images import TIFF_SIGNATURE, DecodedImage, decode

_NETPBM = r"P[%s](?:\s|#[^\r\n]*[\r\n])+\d+(?:\s|#[^\r\n]*[\r\n])+\d+"
_BINARY = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|RIFF.{4}WEBP"
SIGNATURE = re.compile(b"|".join([_BINARY, TIFF_SIGNATURE, (_NETPBM % "1-6").encode()]), re.DOTALL)
# One that has been through a text editor. The picture begins where this ends.
LOOKS_LIKE_TEXT_PICTURE = re.compile(r"(?:\s|#[^\n]*\n)*+(?=" + _NETPBM % "1-3" + ")")
_WHITE, _HALF = 255, 128


def read_picture(data: bytes, context: LoadContext) -> BaseLevel:
    picture = decode_picture(data, context, may_brighten=True)
    grey, alpha = np.moveaxis(np.asarray(picture.image.convert("LA")), 2, 0)
    is_ground = (_WHITE - grey).astype(np.uint16) * alpha < _HALF * _WHITE  # on white paper
    if not is_ground.any():
        raise FootfallError(
            f"it is dark all over, so there is no ground; dark is wall, and {picture.value_range}"
        )
    if is_ground.all():
        context.warnings.append("it has no walls: no pixel is darker than mid-grey")
    if context.given_scale is None:
        context.notes.append("took a pixel as 1 m; scale= (--scale) gives the metres to a pixel")
    if (companion := context.file.with_suffix(".yaml")).is_file():
        context.notes.append(f"if it is a ROS map, load {companion.name} instead")
    level = trace_level(is_ground, context.scale, 0j, context)
    return context.finish(level, LoadReport("picture", ("dark pixels",)))


def decode_picture(data: bytes, context: LoadContext, may_brighten: bool = False) -> DecodedImage:
    """Decode a picture's file, with a warning if its range of values is unclear."""
    try:
        picture = decode(io.BytesIO(data), MAX_TILES, may_brighten=may_brighten)
    except FootfallError as error:
        raise FootfallError(f"the picture {error}") from None
    if picture.is_ambiguous:
        context.warnings.append(
            f"the picture's range is unclear: {picture.value_range}; if that is wrong, save it in "
            "8 bits, with 0 for black and 255 for white"
        )
    return picture
