"""What the readers of art share: images, and gathering layers of tiles into an `Artwork`."""

import hashlib
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from footfall.components.errors import FootfallError
from footfall.components.records import Array, as_pairs, as_points
from footfall.game.files import referred_file
from footfall.game.levels.art.model import FRAME, STANDING, TILE, Artwork, Axes, Placements
from footfall.game.levels.art.stacking import ArtLayer, Height, feet_of, heights_of
from footfall.game.levels.images import read_image
from footfall.game.levels.map_details import MapDetails, is_chosen

Frames: TypeAlias = Sequence[tuple[Image.Image, int]]  # each picture, and its milliseconds
Rgba: TypeAlias = tuple[int, int, int, int]

NO_TILE = -1
_LEAST_AREA = 1e-6  # square pixels
_MOST_REPEATS = 1 << 22  # of one image
_MOST_NAMED = 5  # images in a message


class ArtBuilder:
    """Gathers a map's art. Its readers fill `layers`, from the bottom up."""

    def __init__(self, details: MapDetails) -> None:
        self.details, self.layers = details, list[ArtLayer]()
        self.origin = 0j  # the pixel that places count from, which keeps them small
        self.background: Rgba | None = None
        self.problems: list[str] = []
        self.sheet = cache(self._read_sheet)
        self._unread: dict[str, str] = {}  # why, by the image's name
        self._pictures: list[Image.Image] = []
        self._numbers: dict[object, int] = {}  # of those, by their content
        self._seen: dict[int, tuple[int, Image.Image]] = {}  # by id, with the image to keep that
        self._frames: list[tuple[int, int]] = []
        self._firsts: dict[object, int] = {}  # where each animation begins among those
        self._tiles: list[tuple[object, ...]] = []

    def hides(self, *names: str) -> bool:
        """Whether `hide=` picks any of these names."""
        return is_chosen(self.details.hide, names)

    def tile(self, frames: Frames, shape: Axes, opacity: float = 1.0) -> int:
        """Add a tile, and return its number. `shape` is its top left corner and its edges."""
        is_blank = not any(image.getbbox() for image, _ in frames)
        if is_blank or abs(shape.area) < _LEAST_AREA or opacity <= 0:
            return NO_TILE
        numbered = tuple((self._picture(image), lasts) for image, lasts in frames)
        if numbered not in self._firsts:
            self._firsts[numbered] = len(self._frames)
            self._frames += numbered
        self._tiles.append((self._firsts[numbered], len(numbered), *shape, min(opacity, 1.0)))
        return len(self._tiles) - 1

    def still(self, image: Image.Image, corner: complex, size: complex, opacity: float) -> int:
        """Add an upright tile of one picture."""
        return self.tile([(image, 1)], Axes(corner, size.real, 1j * size.imag), opacity)

    def placed(self, tiles: Sequence[int] | Array, at: Array | complex) -> Placements:
        """Tiles at these pixels of the map, without those that are `NO_TILE`."""
        numbers = np.asarray(tiles, np.int32)
        places = np.broadcast_to(at - self.origin, numbers.shape).astype(np.complex64)
        return Placements(numbers[numbers != NO_TILE], places[numbers != NO_TILE])

    def finish(self) -> Artwork:
        tiles, heights = np.array(self._tiles, TILE), heights_of(self.layers, self.details.above)
        below, standing, above = (
            [it for it, own in zip(self.layers, heights, strict=True) if own == height]
            for height in Height
        )
        pixels = as_pairs(self.origin + np.array([0, 1, 1j]))
        origin, right, down = as_points(self.details.frame.to_metres(pixels, exact=True)).tolist()
        return Artwork(
            Axes(origin, right - origin, down - origin),
            self._pictures,
            np.array(self._frames, FRAME),
            tiles,
            Placements.joined([layer.placed for layer in below]),
            Placements.joined([layer.placed for layer in above]),
            self._standing(standing, tiles),
            self.background or Artwork.background,
            problems=(*self.problems, *self._unread_images()),
        )

    def _standing(self, layers: list[ArtLayer], tiles: Array) -> Array:
        numbers = Placements.joined([layer.placed for layer in layers]).tiles
        boxes = np.array([box for layer in layers for box in layer.boxes or ()]).reshape(-1, 4)
        standing = np.zeros(len(numbers), STANDING)
        standing["tile"], standing["foot"] = numbers, feet_of(tiles[numbers])
        standing["low"], standing["high"] = as_points(boxes[:, :2]), as_points(boxes[:, 2:])
        return standing

    def _picture(self, image: Image.Image) -> int:
        """The number of a picture. Those that are alike are kept once."""
        if id(image) not in self._seen:
            content = image.size, hashlib.sha1(image.tobytes(), usedforsecurity=False).digest()
            if content not in self._numbers:
                self._numbers[content] = len(self._pictures)
                self._pictures.append(image)
            self._seen[id(image)] = self._numbers[content], image
        return self._seen[id(image)][0]

    def _read_sheet(self, folder: Path, name: str, clear: Rgba | None = None) -> Image.Image | None:
        """Read an image, or note why not. The colour `clear` is made transparent."""
        try:
            file = referred_file(folder, name, "image")
        except FootfallError:
            self._unread[name] = "is missing"
            return None
        try:
            sheet = read_image(file)
        except FootfallError as error:
            self._unread[name] = str(error)
            return None
        if clear:
            sheet.paste(0, Image.fromarray((np.asarray(sheet)[..., :3] == clear[:3]).all(axis=2)))
        return sheet

    def _unread_images(self) -> list[str]:
        told = [f"the image {name!r} {why}" for name, why in self._unread.items()]
        more = [f"{len(told) - _MOST_NAMED} more images cannot be read"] * (len(told) > _MOST_NAMED)
        return told[:_MOST_NAMED] + more


def part_of(sheet: Image.Image, corner: complex, size: complex) -> Image.Image | None:
    """As much of a rectangle as the sheet has, if any."""
    left, top = max(round(corner.real), 0), max(round(corner.imag), 0)
    end = corner + size
    right, bottom = min(round(end.real), sheet.width), min(round(end.imag), sheet.height)
    return sheet.crop((left, top, right, bottom)) if left < right and top < bottom else None


def read_colour(code: object) -> Rgba | None:
    """The colour that is written as #RRGGBB or #AARRGGBB, with or without the #."""
    try:
        alpha, red, green, blue = bytes.fromhex(str(code).lstrip("#").rjust(8, "f"))
    except ValueError:
        return None
    return (red, green, blue, alpha) if len(str(code).lstrip("#")) in (6, 8) else None


def repeats(size: complex, low: complex, high: complex, axes: tuple[bool, bool]) -> Array:
    """The offsets at which an image at (0, 0) is repeated to cover a box, across, down or both."""
    spans = (size.real, low.real, high.real), (size.imag, low.imag, high.imag)
    xs, ys = (
        range(math.floor(start / side), math.ceil(end / side)) if is_repeated else range(1)
        for (side, start, end), is_repeated in zip(spans, axes, strict=True)
    )
    if len(xs) * len(ys) > _MOST_REPEATS:
        raise FootfallError(f"an image is repeated more than {_MOST_REPEATS:,} times")
    return np.ravel(np.array(xs) * size.real + 1j * size.imag * np.array(ys)[:, None])
