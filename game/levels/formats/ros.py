"""ROS occupancy maps: a YAML file and its image, read as `map_server` reads them."""

import math
import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from shapely import affinity

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.game.files import prefix_errors, read_bytes, referred_file
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import level_from_ground
from footfall.game.levels.formats.pictures import decode_picture
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.formats.tracing import trace_level

SUFFIXES = (".yaml", ".yml")
LOOKS_LIKE_ROS = re.compile(r"""\b(resolution|(free|occupied)_thresh)["']?[ \t]*:""", re.IGNORECASE)
MAX_CHARACTERS = 100_000
_WHITE = 255
_UNKNOWN = 205  # the grey that map_saver writes
_RAW_FULL = 100

_Share = Annotated[float, Meta(ge=0, le=1)]


class _RosMetadata(Struct):
    """The keys of a map's YAML file."""

    image: str
    resolution: Annotated[float, Meta(gt=0, le=MAX_COORDINATE)]
    origin: Annotated[list[float], Meta(min_length=2, max_length=3)] = []
    negate: bool = False
    occupied_thresh: _Share = 0.65
    free_thresh: _Share = 0.196
    mode: str = "trinary"


def read_map(text: str, context: LoadContext) -> BaseLevel:
    metadata = checked(_parse_yaml(text), _RosMetadata)
    file = _image_file(context.file.parent, metadata.image)
    with prefix_errors(file.name):
        picture = decode_picture(read_bytes(file), context)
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

    if len(text) > MAX_CHARACTERS:
        raise FootfallError(f"a ROS map's YAML may have {MAX_CHARACTERS:,} characters at most")
    try:
        document = yaml.safe_load(text.expandtabs())  # ROS allows tabs, and PyYAML does not
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise FootfallError(f"bad YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise FootfallError("not a ROS map, which has the keys image and resolution")
    return {str(key).lower(): value for key, value in document.items()}


def _image_file(folder: Path, name: str) -> Path:
    """Find the map's image, in `folder` if need be: its path is often of another machine."""
    try:
        return referred_file(folder, name, "image")
    except FootfallError:
        return referred_file(folder, PureWindowsPath(name).name, "image")


def _free_cells(pixels: Array, metadata: _RosMetadata, context: LoadContext) -> Array:
    """Which pixels are free by the map's mode and thresholds."""
    mode, is_opaque = metadata.mode.lower(), pixels[..., 3] == _WHITE
    if mode not in ("trinary", "scale", "raw"):
        raise FootfallError(f"its mode must be trinary, scale or raw, not {brief(metadata.mode)}")
    shades = np.arange(3 * _WHITE + 1) / 3  # each mean of red, green and blue
    if mode == "raw":
        occupancy = shades / _RAW_FULL
    else:
        occupancy = shades / _WHITE if metadata.negate else (_WHITE - shades) / _WHITE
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
