"""A map's own tile art. It is read only when the level is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.components.errors import FootfallError
from footfall.game.levels.base import BaseLevel
from footfall.systems.spatial.cell_grid import Box

if TYPE_CHECKING:
    from PIL.Image import Image


class Artwork(NamedTuple):
    """A picture of a level's tile art, and the box in metres that it covers."""

    image: "Image"
    bounds: Box


def artwork_of(level: BaseLevel) -> Artwork | None:
    """Paint a level's tile art. None unless its map's file and images are still there."""
    if (details := level._map) is None or details.file is None:
        return None
    from footfall.game.levels.formats import tile_art  # and Pillow, which most runs do not need

    file, (left, bottom, right, top) = Path(details.file), level.bounds
    corners = np.array([(left, top), (left, bottom), (right, bottom), (right, top)])
    corners = details.frame.to_pixels(corners)
    try:
        canvas = tile_art.paint_map(file, details.name, corners)
    except FootfallError:
        return None
    image = canvas.unproject(corners) if details.frame.iso else canvas.image
    return Artwork(image, level.bounds) if image.getbbox() else None
