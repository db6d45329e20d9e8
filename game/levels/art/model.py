"""A map's art as pictures and where they lie. Places are in the map's pixels, with y down."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, record

if TYPE_CHECKING:
    from PIL.Image import Image

FRAME = record(picture=np.int32, milliseconds=np.int32)
# One way to show a picture, or the frames from `first` on in turn. `corner` is where the
# picture's top left goes, and the two vectors are its edges, so they also flip, turn and scale it.
TILE = record(
    first=np.int32, count=np.int32, corner=POINT, across=POINT, down=POINT, opacity=np.float64
)
# A tile that stands among the characters. `low` and `high` bound its object's shape, in metres.
STANDING = record(tile=np.int32, foot=POINT, low=POINT, high=POINT)


class Placements(NamedTuple):
    """Which tiles lie where, in the order of drawing."""

    tiles: Array  # int32
    at: Array  # complex64, which is exact for whole and half pixels

    @staticmethod
    def joined(parts: Sequence["Placements"]) -> "Placements":
        tiles = np.concatenate([[], *(part.tiles for part in parts)], dtype="i4", casting="unsafe")
        return Placements(tiles, np.concatenate([[], *(part.at for part in parts)], dtype="c8"))


class Axes(NamedTuple):
    """Where pixel (0, 0) is, and the steps to the next pixels, in some other space.

    Each is a complex number, or an array of them.
    """

    origin: Any
    right: Any
    down: Any

    def vectors(self, pixels: Any) -> Any:
        return pixels.real * self.right + pixels.imag * self.down

    def points(self, pixels: Any) -> Any:
        return self.origin + self.vectors(pixels)

    @property
    def area(self) -> Any:
        """That of a pixel, and negative if the space is mirrored."""
        return (self.right.conjugate() * self.down).imag

    def inverse(self) -> "Axes":
        right = (self.down.imag - 1j * self.right.imag) / self.area
        down = (1j * self.right.real - self.down.real) / self.area
        return Axes(-Axes(0j, right, down).vectors(self.origin), right, down)


@dataclass(frozen=True, eq=False)
class Artwork:
    """All the art of a level. `below` and `above` lie flat, under and over the characters."""

    axes: Axes  # in metres
    pictures: Sequence["Image"]  # RGBA
    frames: Array
    tiles: Array
    below: Placements
    above: Placements
    standing: Array
    background: tuple[int, int, int, int] = (0, 0, 0, 0)
    added_walls: tuple[int, ...] = ()  # those of its level's that it does not show
    problems: tuple[str, ...] = ()  # what could not be read


def pictures_at(frames: Array, tiles: Array, time: float) -> Array:
    """The picture that each tile shows after so many seconds."""
    bounds = np.append(0, frames["milliseconds"].cumsum(dtype=np.int64))
    starts, ends = bounds[tiles["first"]], bounds[tiles["first"] + tiles["count"]]
    # Rounded first, since a tick's time may fall a hair short of the frame that begins with it.
    moments = starts + int(round(time * 1000, 6)) % (ends - starts)
    return np.asarray(frames["picture"][bounds.searchsorted(moments, "right") - 1])


def corners_of(tiles: Array) -> Array:
    """The four corners of each tile, a row for each corner."""
    corner, across, down = tiles["corner"], tiles["across"], tiles["down"]
    return np.array([corner, corner + across, corner + across + down, corner + down])


def extent_of(points: Array) -> tuple[Any, Any]:
    """The least and the greatest coordinates along the first axis, as points."""
    xs, ys = points.real, points.imag
    return xs.min(axis=0) + 1j * ys.min(axis=0), xs.max(axis=0) + 1j * ys.max(axis=0)
