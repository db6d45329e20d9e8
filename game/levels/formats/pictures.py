"""Levels from pictures: floor plans, and ROS occupancy maps as `map_server` reads them.

The ground is traced without the staircase of its pixels. A square corner stays exactly where it
is. A stair is replaced by its middle, which is where the line that was drawn crosses it, and lines
through those middles are then straightened.
"""

import io
import math
import re
from pathlib import PureWindowsPath
from typing import Annotated, Any

import numpy as np
import scipy  # which loads its parts only once they are used
import shapely
from msgspec import Meta, Struct
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.game.files import prefix_errors, read_bytes, referred_file
from footfall.game.levels.base import BaseLevel, LoadReport, set_map
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.reading import LoadContext, checked
from footfall.game.levels.images import TIFF_SIGNATURE, DecodedImage, decode
from footfall.game.levels.map_details import MapDetails, PixelFrame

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

_TILE = 0.25  # m; half a pixel this large matters to a walker, so it may be a tile
_MAX_TILE_MAP_SIDE = 256  # pixels, of a picture that is surely a tile map
_MAZELIKE = 0.01  # the share of the ground that is in gaps of one or two pixels
_MAX_CLEAN_VERTICES = 50_000  # a picture that gives more is taken to be a noisy scan
_SPECK, _SPECK_PIXELS = 0.1, 4  # m across, and pixels; a speck is within both
_TOLERANCE_STEPS = (1.0, 0.5, 0.0)  # shares of the tolerance, for a stretch that gets in the way

_Rings = tuple[Array, Array, Array]  # points, the ring of each, and which are square corners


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
    level = _trace_level(is_ground, context.scale, 0j, context)
    return context.finish(level, LoadReport("picture", ("dark pixels",)))


def _decode_picture(data: bytes, context: LoadContext, may_brighten: bool = False) -> DecodedImage:
    """Decode a picture's file, with a warning if its range of values is unclear."""
    try:
        picture = decode(io.BytesIO(data), geometry.MAX_TILES, may_brighten=may_brighten)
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
    level = _trace_level(is_free, metadata.resolution, complex(x, y), context)
    if not math.isfinite(yaw):  # as some versions of map_saver write it
        context.notes.append(f"took the yaw of {yaw} as 0")
    elif yaw:
        context.notes.append(f"turned it {math.degrees(yaw):g}° about its origin")
        turned = affinity.rotate(level.walkable, yaw, (x, y), use_radians=True)
        level = geometry.level_from_ground(turned)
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


def _trace_level(is_ground: Array, metres: float, at: complex, context: LoadContext) -> BaseLevel:
    """A level from a mask of ground, top row first. Its bottom left corner is `at`."""
    rows, columns = is_ground.shape
    level = BaseLevel(columns * metres, rows * metres, origin=(at.real, at.imag))
    if metres >= _TILE and _is_tile_map(is_ground):
        ground = geometry.level_from_tiles(~is_ground, 1.0).walkable
    else:
        ground = _smooth_ground(is_ground[::-1], metres, context)
    ground = shapely.transform(ground, lambda points: points * metres + level.bounds[:2])
    geometry.add_walls(level, shapely.box(*level.bounds).difference(ground))
    frame = PixelFrame(-at.real / metres, rows + at.imag / metres, metres)
    set_map(level, MapDetails(frame, ()))
    return level


def _is_tile_map(is_ground: Array) -> bool:
    """Whether single pixels matter, as in a small map or a maze."""
    if max(is_ground.shape) <= _MAX_TILE_MAP_SIDE:
        return True
    roomy = scipy.ndimage.binary_opening(is_ground, np.ones((3, 3)))
    return bool(np.count_nonzero(is_ground & ~roomy) > _MAZELIKE * np.count_nonzero(is_ground))


def _smooth_ground(is_ground: Array, metres: float, context: LoadContext) -> BaseGeometry:
    """Trace the ground, and again more roughly if it has so many vertices that it is noisy."""
    ground = _trace_ground(is_ground, stair=1, tolerance=0.55)
    if shapely.get_num_coordinates(ground) <= _MAX_CLEAN_VERTICES:
        return ground
    context.warnings.append(
        f"it is noisy, so bumps of a pixel were flattened, and specks up to {_SPECK:g} m left out"
    )
    most = round((_SPECK / metres) ** 2, 6)
    is_wall = _without_specks(~is_ground, most, touching=np.ones((3, 3)))
    cleaned = _without_specks(~is_wall, most)
    return _trace_ground(cleaned if cleaned.any() else is_ground, stair=2, tolerance=1.05)


def _without_specks(mask: Array, most: float, touching: Array | None = None) -> Array:
    patches = scipy.ndimage.label(mask, touching)[0]
    return np.asarray(mask & (np.bincount(patches.ravel()) > min(most, _SPECK_PIXELS))[patches])


def _trace_ground(is_ground: Array, stair: int, tolerance: float) -> BaseGeometry:
    """The ground's polygons, without stairs up to `stair` high. `tolerance` too is in pixels."""
    points, ring = _outlines(is_ground)
    ways = _unit_steps(points[_following(ring)] - points)
    firsts = np.flatnonzero(np.diff(ring, prepend=-1))
    inside = points[firsts] + ways[firsts] * (0.5 + 0.5j)
    areas = scipy.ndimage.label(is_ground)[0][inside.imag.astype(int), inside.real.astype(int)] - 1
    size = complex(*is_ground.shape[::-1])
    outlines = _straighten(*_without_stairs(points, ring, size, stair), tolerance)
    order = np.lexsort((~shapely.is_ccw(outlines), areas))  # each area's rim, then its holes
    polygons = np.asarray(shapely.polygons(outlines[order], indices=areas[order]))
    return shapely.MultiPolygon(list(polygons))


def _outlines(is_ground: Array) -> tuple[Array, Array]:
    """The ground's corners in order, and each one's ring. Walls that touch are joined.

    So a slanting line has no leaks. Corners are complex, with y up and the ground on the left.
    """
    padded = np.pad(is_ground, 1).astype(np.int8)
    (a, b), (c, d) = _directed_edges(padded), _directed_edges(padded.T)
    starts = np.concatenate([a, 1j * d.conjugate()])
    ends = np.concatenate([b, 1j * c.conjugate()])
    geometry.check_vertex_count(len(starts))
    ways = _unit_steps(ends - starts)
    # Each run is followed by the one that turns left from its end, or else by a right turn.
    keys = starts + ways / 4
    by_key = np.argsort(keys)
    left, right = (
        by_key[np.searchsorted(keys[by_key], ends + ways * turn / 4) % len(keys)]
        for turn in (1j, -1j)
    )
    after = np.where(keys[left] == ends + ways * 1j / 4, left, right)
    order, ring = _cycles(after.tolist())
    return starts[order], ring


def _directed_edges(padded: Array) -> tuple[Array, Array]:
    """The starts and ends of the horizontal edges, each with the ground on its left."""
    west, east, side = geometry.horizontal_edges(padded)
    return np.where(side > 0, west, east), np.where(side > 0, east, west)


def _cycles(after: list[int]) -> tuple[Array, Array]:
    """The indices of a permutation in order round each cycle, and the cycle of each."""
    order, ring, is_done = [], [], [False] * len(after)
    for first in range(len(after)):
        at = first
        while not is_done[at]:
            is_done[at] = True
            order.append(at)
            ring.append(first)
            at = after[at]
    return np.array(order), np.unique(ring, return_inverse=True)[1]


def _unit_steps(steps: Array) -> Array:
    """The direction of each step along an axis. Dividing by its length would not be exact."""
    return np.asarray(np.sign(steps.real) + 1j * np.sign(steps.imag))


def _without_stairs(starts: Array, ring: Array, size: complex, stair: int) -> _Rings:
    """Replace stairs by their middles."""
    after = _following(ring)
    before, ends = np.argsort(after), starts[after]
    ways = _unit_steps(ends - starts)
    on_rim = (starts.real % size.real == 0) | (starts.imag % size.imag == 0)
    goes_on = ways[before] == ways[after]  # a Z, and not a U
    is_stair = goes_on & (abs(ends - starts) <= stair) & ~on_rim & ~on_rim[after]
    is_corner = ~is_stair & ~is_stair[before]
    # The tread between two stairs adds nothing to their middles.
    has_own_points = ~is_stair & ~(goes_on & is_stair[before] & is_stair[after])
    first = np.select([is_corner, is_stair], [starts, (starts + ends) / 2], starts + ways / 2)
    last = ends - ways / 2
    has_first = is_stair | has_own_points
    has_last = has_own_points & ~is_corner[after] & (last != first)
    is_kept = np.column_stack([has_first, has_last])
    is_fixed = np.column_stack([is_corner, np.zeros_like(is_corner)])[is_kept]
    return np.column_stack([first, last])[is_kept], ring.repeat(is_kept.sum(1)), is_fixed


def _straighten(points: Array, ring: Array, is_fixed: Array, tolerance: float) -> Array:
    """Simplify rings between their fixed points, so that none comes to touch another.

    GEOS can keep the topology itself, but its time grows with the square of the number of lines.
    """
    owners, stretches = _stretches(points, ring, is_fixed)
    was_ccw = _signed_areas(points, ring) > 0
    steps, last = np.zeros(len(stretches), np.int64), len(_TOLERANCE_STEPS) - 1
    while True:
        tolerances = tolerance * np.take(_TOLERANCE_STEPS, steps)
        simplified = shapely.simplify(stretches, tolerances, preserve_topology=False)
        pairs, stretch = shapely.get_coordinates(simplified, return_index=True)
        is_kept = np.diff(stretch, append=-1) == 0  # a stretch's last point begins the next
        corners, stretch = pairs[is_kept] @ (1, 1j), stretch[is_kept]
        areas = _signed_areas(corners, ring_of := owners[stretch], len(was_ccw))
        is_wrong = ((areas == 0) | ((areas > 0) != was_ccw))[owners]
        is_wrong[stretch[_crossing_edges(corners, ring_of)]] = True
        is_wrong &= steps < last
        if not is_wrong.any():
            return np.array(shapely.linearrings(corners.real, corners.imag, indices=ring_of))
        steps += is_wrong


def _stretches(points: Array, ring: Array, is_fixed: Array) -> tuple[Array, Array]:
    """Cut rings at their fixed points, or else where they begin. Gives ring numbers and lines."""
    count = len(points)
    firsts = np.flatnonzero(np.diff(ring, prepend=-1))
    first_fixed = np.minimum.reduceat(np.where(is_fixed, np.arange(count), count), firsts)
    begins = np.where(first_fixed < count, first_fixed, firsts)
    order = np.lexsort((np.arange(count) < begins[ring], ring))
    points, opens = points[order], is_fixed[order]
    opens[firsts] = True
    cuts = np.flatnonzero(opens)
    ends = np.append(cuts[1:], count)
    points = np.insert(points, ends, points[_following(ring)[ends - 1]])
    stretch = np.repeat(np.arange(len(cuts)), ends - cuts + 1)
    return ring[cuts], np.asarray(shapely.linestrings(points.real, points.imag, indices=stretch))


def _following(ring: Array) -> Array:
    """The index of the next point round each one's ring."""
    following = np.arange(1, len(ring) + 1)
    following[np.diff(ring, append=-1) != 0] = np.flatnonzero(np.diff(ring, prepend=-1))
    return following


def _signed_areas(points: Array, ring: Array, count: int = 0) -> Array:
    return np.bincount(ring, (points.conjugate() * points[_following(ring)]).imag, count) / 2


def _crossing_edges(points: Array, ring: Array) -> Array:
    """The points that begin an edge which meets any but its two neighbours."""
    following = _following(ring)
    ends = np.column_stack([points, points[following]])
    edges = np.asarray(shapely.linestrings(ends.real, ends.imag))
    one, other = shapely.STRtree(edges).query(edges)
    is_apart = (one < other) & (following[one] != other) & (following[other] != one)
    one, other = one[is_apart], other[is_apart]
    meets = shapely.intersects(edges[one], edges[other])
    return np.concatenate([one[meets], other[meets]])
