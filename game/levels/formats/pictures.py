"""Levels from pictures: floor plans, and ROS occupancy maps as `map_server` reads them."""

import io
import math
import re
from pathlib import PureWindowsPath
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from shapely import affinity

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.game.files import prefix_errors, read_bytes, referred_file
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import MAX_TILES, level_from_ground
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.formats.tracing import trace_level
from footfall.game.levels.images import TIFF_SIGNATURE, DecodedImage, decode

_NETPBM = r"P[%s](?:\s|#[^\r\n]*[\r\n])+\d+(?:\s|#[^\r\n]*[\r\n])+\d+"
_BINARY = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|RIFF.{4}WEBP"
SIGNATURE = re.compile(b"|".join([_BINARY, TIFF_SIGNATURE, (_NETPBM % "1-6").encode()]), re.DOTALL)
# One that has been through a text editor. The picture begins where this ends.
LOOKS_LIKE_TEXT_PICTURE = re.compile(r"(?:\s|#[^\n]*\n)*+(?=" + _NETPBM % "1-3" + ")")
_WHITE, _HALF = 255, 128

ROS_SUFFIXES = (".yaml", ".yml")
LOOKS_LIKE_ROS = re.compile(r"""\b(resolution|(free|occupied)_thresh)["']?[ \t]*:""", re.IGNORECASE)
_MAX_YAML = 100_000  # characters
_UNKNOWN = 205  # the grey that map_saver writes
_RAW_FULL = 100

_Share = Annotated[float, Meta(ge=0, le=1)]


def read_picture(data: bytes, context: LoadContext) -> BaseLevel:
    picture = _decode_picture(data, context, may_brighten=True)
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


def _decode_picture(data: bytes, context: LoadContext, may_brighten: bool = False) -> DecodedImage:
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


class _RosMetadata(Struct):
    """The keys of a map's YAML file."""

    image: str
    resolution: Annotated[float, Meta(gt=0, le=MAX_COORDINATE)]
    origin: Annotated[list[float], Meta(min_length=2, max_length=3)] = []
    negate: bool = False
    occupied_thresh: _Share = 0.65
    free_thresh: _Share = 0.196
    mode: str = "trinary"


def read_ros_map(text: str, context: LoadContext) -> BaseLevel:
    metadata = checked(_parse_yaml(text), _RosMetadata)
    try:
        file = referred_file(context.file.parent, metadata.image, "image")
    except FootfallError:  # its path is often of another machine
        file = referred_file(context.file.parent, PureWindowsPath(metadata.image).name, "image")
    with prefix_errors(file.name):
        picture = _decode_picture(read_bytes(file), context)
    is_free = _free_cells(np.asarray(picture.image), metadata, context)
    if not is_free.any():
        raise FootfallError(
            "no cell is free, so there is no ground; check negate, free_thresh and the image: "
            + picture.value_range
        )
    x, y, yaw, *_ = *metadata.origin, 0.0, 0.0, 0.0
    level = trace_level(is_free, metadata.resolution, complex(x, y), context)
    if not math.isfinite(yaw):  # as some versions of map_saver write it
        context.notes.append(f"took the yaw of {yaw} as 0")
    elif yaw:
        context.notes.append(f"turned it {math.degrees(yaw):g}° about its origin")
        level = level_from_ground(affinity.rotate(level.walkable, yaw, (x, y), use_radians=True))
    return context.finish(level, LoadReport("ROS", ("occupied and unknown cells",)))


def _parse_yaml(text: str) -> Any:
    import yaml

    if len(text) > _MAX_YAML:
        raise FootfallError(f"a ROS map's YAML may have {_MAX_YAML:,} characters at most")
    try:
        document = yaml.safe_load(text.expandtabs())  # ROS allows tabs, and PyYAML does not
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise FootfallError(f"bad YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise FootfallError("not a ROS map, which has the keys image and resolution")
    return {str(key).lower(): value for key, value in document.items()}


def _free_cells(pixels: Array, metadata: _RosMetadata, context: LoadContext) -> Array:
    """Which pixels are free by the map's mode and thresholds."""
    mode, is_opaque = metadata.mode.lower(), pixels[..., 3] == _WHITE
    if mode not in ("trinary", "scale", "raw"):
        raise FootfallError(f"its mode must be trinary, scale or raw, not {brief(metadata.mode)}")
    shades = np.arange(3 * _WHITE + 1) / 3  # each mean of red, green and blue
    darkness = shades if metadata.negate else _WHITE - shades
    occupancy = shades / _RAW_FULL if mode == "raw" else darkness / _WHITE
    # In the mode `scale`, a cell between the thresholds is partly occupied, and not unknown.
    is_free = occupancy <= metadata.occupied_thresh
    if mode != "scale":
        is_free &= occupancy < metadata.free_thresh
    sums = pixels[..., :3].sum(axis=2, dtype=np.uint16)
    if mode == "trinary" and is_free[3 * _UNKNOWN] and (sums == 3 * _UNKNOWN).any():
        context.warnings.append(
            f"by its thresholds the grey {_UNKNOWN} is free, though map_saver means unknown by it; "
            "free_thresh: 0.196 makes it wall"
        )
    return np.asarray(is_free[sums] & is_opaque)
