"""Makes small Tiled maps with art, and reads a level's art as pixels, with no display."""

import base64
import zlib

import numpy as np
from PIL import Image

from footfall.game import Level
from footfall.game.levels.art.model import Artwork
from footfall.game.levels.level import artwork_of
from footfall.game.tools.viewer.drawing.tile_planes import TilePlane

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILES = np.random.default_rng(0).integers(1, 255, (4, 4, 4, 4), np.uint8) | np.uint8([0, 0, 0, 255])


def write_sheet(folder, tiles=TILES):
    """A sheet of 2 × 2 tiles, with a margin of 1 and gaps of 2, which are magenta."""
    side = len(tiles[0])
    sheet = np.full((2 * side + 4, 2 * side + 4, 4), (255, 0, 255, 255), np.uint8)
    for number, tile in enumerate(tiles):
        row, column = 1 + (side + 2) * np.array(divmod(number, 2))
        sheet[row : row + side, column : column + side] = tile
    Image.fromarray(sheet).save(folder / "sheet.png")


def tile_data(gids):
    return base64.b64encode(zlib.compress(np.array(gids, "<u4").tobytes(), 1)).decode()


def layer(name, gids, more="", inside=""):
    height, width = np.shape(gids)
    data = f'<data encoding="base64" compression="zlib">{tile_data(gids)}</data>'
    return f'<layer name="{name}" width="{width}" height="{height}" {more}>{inside}{data}</layer>'


def objects(name, inside=""):
    return f'<objectgroup name="{name}">{inside}</objectgroup>'


def above(value="true"):
    return f'<properties><property name="above" type="bool" value="{value}"/></properties>'


def write_map(folder, *layers, size=(3, 2), cell=4, side=4, tiles="", more="", tileset=""):
    (folder / "a.tmx").write_text(
        f'<map width="{size[0]}" height="{size[1]}" tilewidth="{cell}" tileheight="{cell}" {more}>'
        f'<tileset firstgid="1" tilewidth="{side}" tileheight="{side}" margin="1" spacing="2" '
        f'{tileset}><image source="sheet.png"/>{tiles}</tileset>{"".join(layers)}</map>'
    )
    return folder / "a.tmx"


def load(folder, *layers, options=(), **settings):
    return Level.load(write_map(folder, *layers, **settings), **{"walls": []} | dict(options))


def mosaic(gids, tiles=TILES):
    """A layer as Tiled's manual says to draw it: the diagonal flip first."""

    def picture(gid):
        tile = tiles[(gid & 0xFF) - 1] * bool(gid)
        tile = tile.swapaxes(0, 1) if gid & FLIP_DIAGONAL else tile
        return tile[:: -1 if gid & FLIP_Y else 1, :: -1 if gid & FLIP_X else 1]

    return np.vstack([np.hstack([picture(int(gid)) for gid in row]) for row in gids])


def painted(source, width, height, part="below", time=0.0, corner=0j, step=1.0):
    """The pixels of a level's or an `Artwork`'s flat layers, with alpha multiplied in."""
    art = source if isinstance(source, Artwork) else artwork_of(source)
    plane = TilePlane(art, getattr(art, part), (0, 0, 0, 0))
    pixels, _ = plane.paint(plane.sources(time, step), corner, step, max(width, height))
    return pixels[:height, :width]


def ground_colours(level, points):
    """The colours of the art at some points in metres, given as their xs and their ys."""
    at = artwork_of(level).axes.inverse().points(points[0] + 1j * points[1])
    return np.array([[painted(level, 1, 1, corner=each)[0, 0] for each in row] for row in at])
