"""A map's own tile art. It is read only when the level is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.components.errors import FootfallError
from footfall.game.files import read_text
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats.ldtk import is_ldtk
from footfall.game.levels.formats.reading import parse_json
from footfall.systems.spatial.cell_grid import Box

if TYPE_CHECKING:
    from PIL.Image import Image


class Artwork(NamedTuple):
    image: "Image"
    bounds: Box


def artwork_of(level: BaseLevel) -> Artwork | None:
    """None unless the level is from a map whose file and images are still there."""
    if level._map is None or level._map.file is None:
        return None
    # These import Pillow, which a headless run has no use for.
    from footfall.game.levels.formats import tile_art

    file, (left, bottom, right, top) = Path(level._map.file), level.bounds
    corners = level._map.frame.to_pixels(
        np.array([(left, top), (left, bottom), (right, bottom), (right, top)])
    )
    box = complex(*corners.min(axis=0)), complex(*corners.max(axis=0))
    try:
        text, canvas = read_text(file), tile_art.TileCanvas(*box)
        document = None if text.lstrip().startswith("<") else parse_json(text)
        if is_ldtk(document):
            tile_art.paint_ldtk(canvas, document, file.parent, level._map.name)
        else:
            tile_art.paint_tiled(canvas, text, file.parent)
    except FootfallError:
        return None
    image = canvas.unproject(corners) if level._map.frame.slant else canvas.image
    return Artwork(image, level.bounds) if image.getbbox() else None
