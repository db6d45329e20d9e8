"""Pictures as arrays of letters, each of which stands for a colour of the one palette."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

Pixels: TypeAlias = NDArray[np.str_]
Mask: TypeAlias = NDArray[np.bool_]

TILE = 16  # px
CLEAR, SHADOW, FAINT_SHADOW, OUTLINE = ".", "%", "'", "K"
RAMPS = {  # each from dark to light
    "012345W": "#120f1c #2a2740 #434563 #646a8a #8f97b0 #c3c9d6 #f8f3e6",  # stone
    "6789": "#4a3d52 #7d6f7c #8a7c86 #a89a9c",  # flagstones
    "abcde": "#24504a #377449 #549a4c #74b653 #a9d56a",  # leaves
    "fghi": "#8c5c46 #bb8753 #d8ac6e #edd09a",  # earth
    "jklm": "#472a33 #72423a #a0653f #cd9255",  # wood
    "nopq": "#2f5a9c #3d84c2 #62b3dc #c0ebf0",  # water
    "rstuyz": "#782b47 #b63f47 #e0654c #f2994a #ffd45e #fff4b8",  # fire
    "vwxP": "#54397a #8558ab #c487c9 #f7b3c2",  # blossom
    "TS": "#dc9877 #f9cda5",  # skin
    CLEAR + FAINT_SHADOW + SHADOW + OUTLINE: "#00000000 #1a123028 #1a123050 #271a2e",
}
PALETTE = {
    letter: ImageColor.getcolor(colour, "RGBA")
    for letters, colours in RAMPS.items()
    for letter, colour in zip(letters, colours.split(), strict=True)
}


def blank(width: int = TILE, height: int = TILE, colour: str = CLEAR) -> Pixels:
    return np.full((height, width), colour)


def drawn(text: str) -> Pixels:
    """A picture from rows of letters, with any white space between the rows."""
    return np.array([list(row) for row in text.split()])


def paste(picture: Pixels, part: Pixels, x: int = 0, y: int = 0) -> Pixels:
    """Lay `part` on `picture`, with its top left at (x, y). What sticks out is left off."""
    rows, columns = np.nonzero(part != CLEAR)
    height, width = picture.shape
    fits = (rows + y >= 0) & (rows + y < height) & (columns + x >= 0) & (columns + x < width)
    picture[rows[fits] + y, columns[fits] + x] = part[rows[fits], columns[fits]]
    return picture


def recoloured(picture: Pixels, old: str, new: str) -> Pixels:
    result = picture.copy()
    for before, after in zip(old, new, strict=True):
        result[picture == before] = after
    return result


def oval(picture: Pixels, x: float, y: float, across: float, down: float) -> Mask:
    """The pixels within an ellipse about (x, y), with these two radii."""
    rows, columns = np.indices(picture.shape) + 0.5
    return np.asarray(((columns - x) / across) ** 2 + ((rows - y) / down) ** 2 <= 1)


def shifted(mask: Mask, right: int, down: int) -> Mask:
    margin = max(abs(right), abs(down))
    moved = np.roll(np.pad(mask, margin), (down, right), (0, 1))
    return moved[margin : margin + mask.shape[0], margin : margin + mask.shape[1]]


def outlined(picture: Pixels, colour: str = OUTLINE) -> Pixels:
    solid = picture != CLEAR
    beside = [shifted(solid, *step) for step in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    return np.where(np.any(beside, axis=0) & ~solid, colour, picture)


def shadowed(picture: Pixels, y: float, across: float, down: float = 2.5) -> Pixels:
    """The picture over a soft shadow, which is centred across it, at the height `y`."""
    ground, middle = np.full_like(picture, CLEAR), picture.shape[1] / 2
    ground[oval(ground, middle, y, across, down)] = FAINT_SHADOW
    ground[oval(ground, middle, y, across - 1, down - 0.7)] = SHADOW
    return paste(ground, picture)


def centred(part: Pixels, width: int = TILE, height: int = TILE) -> Pixels:
    x, y = (width - part.shape[1]) // 2, (height - part.shape[0]) // 2
    return paste(blank(width, height), part, x, y)


def scatter(picture: Pixels, parts: Sequence[str], chance: Random) -> Pixels:
    """Lay each of the parts somewhere, whole."""
    for part in map(drawn, parts):
        y, x = (chance.randint(0, room) for room in np.subtract(picture.shape, part.shape).tolist())
        paste(picture, part, x, y)
    return picture


def sheet(frames: Sequence[Pixels], columns: int | None = None) -> Pixels:
    """Frames of one size, in rows of `columns`, or all in one row."""
    columns = columns or len(frames)
    cells = [*frames, *[np.full_like(frames[0], CLEAR)] * (-len(frames) % columns)]
    return np.block([cells[start : start + columns] for start in range(0, len(cells), columns)])


def save(picture: Pixels, path: Path) -> None:
    letters, indexes = np.unique(picture, return_inverse=True)
    colours = np.array([PALETTE[letter] for letter in letters], np.uint8)
    image = Image.fromarray(indexes.reshape(picture.shape).astype(np.uint8))
    image.putpalette(colours.tobytes(), "RGBA")
    image.save(path)
