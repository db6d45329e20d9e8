"""Isometric maps, against the projection in Tiled's renderer. Tiles are 64 × 32 px."""

import numpy as np
import pytest
import shapely
from PIL import Image
from shapely import box

from footfall.game import Simulation
from tests.art import ground_colours
from tests.game.formats.samples import load, objects, tile_layer

DIAMOND = '<object><polygon points="32,32 64,48 32,64 0,48"/></object>'


def slanted(layers, tileset=""):
    size = 'width="10" height="10" tilewidth="64" tileheight="32"'
    tiles = f'<tileset firstgid="1" tilewidth="64" tileheight="64">{tileset}</tileset>'
    return f'<map orientation="isometric" {size}>{tiles}{layers}</map>'


def shaped(shape):
    return f'<tile id="0"><objectgroup>{shape}</objectgroup></tile>'


GRID = '<grid orientation="isometric" width="64" height="32"/>'
AT = 'x="96" y="64"'  # the corner between four tiles, which is (3, 8) in metres


@pytest.mark.parametrize(
    ("layers", "tileset", "wall"),
    [
        (tile_layer("walls", {(2, 1): 1}), "", box(2, 8, 3, 9)),
        (tile_layer("walls", {(2, 1): 1}), '<tileoffset x="0" y="16"/>', box(2, 8, 3, 9)),
        (tile_layer("walls", {(2, 1): 1}, 'offsetx="32" offsety="16"'), "", box(3, 8, 4, 9)),
        (tile_layer("o", {(2, 1): 1}), shaped(DIAMOND), box(2, 8, 3, 9)),
        (
            tile_layer("o", {(2, 1): 1}),
            GRID + shaped('<object width="16" height="32"/>'),
            box(2, 8, 2.5, 9),
        ),
        (objects("walls", f'<object {AT} width="64" height="32"/>'), "", box(3, 7, 5, 8)),
        (
            objects("walls", f'<object {AT} width="64" height="32" rotation="180"/>'),
            "",
            box(1, 8, 3, 9),
        ),
        (objects("walls", f'<object {AT} gid="1" width="64" height="64"/>'), "", box(2, 8, 3, 9)),
        (objects("o", f'<object {AT} gid="1"/>'), shaped(DIAMOND), box(2, 8, 3, 9)),
    ],
    ids=range(9),
)
def test_the_level_is_the_flat_ground(tmp_path, layers, tileset, wall):
    level = load(tmp_path, slanted(layers, tileset), None)
    assert level.bounds == (0, 0, 10, 10)
    assert shapely.hausdorff_distance(level.walls[0].shape, wall) < 1e-6


def test_pixels_are_projected_and_a_save_keeps_them(tmp_path):
    with pytest.warns(UserWarning, match="all ground"):
        level = load(tmp_path, slanted(tile_layer("grass", {})), None, scale=2)
    Simulation(level).save(tmp_path / "a.save")
    corners = [(0, 20), (20, 20), (20, 0), (0, 0)]
    for each in (level, Simulation.load(tmp_path / "a.save").level):
        assert each.to_pixels(corners).tolist() == [[320, 0], [640, 160], [320, 320], [0, 160]]
        assert each.from_pixels((352, 16)) == (2, 20)


def test_its_art_is_laid_flat(tmp_path):
    rows, columns = np.indices((64, 64)) + 0.5
    is_diamond = abs(columns - 32) / 32 + abs(rows - 48) / 16 <= 1
    Image.fromarray(np.uint8(is_diamond[..., None] * (255, 0, 0, 255))).save(tmp_path / "t.png")
    text = slanted(tile_layer("o", {(2, 1): 1}), '<image source="t.png"/>')
    alpha = ground_colours(load(tmp_path, text), np.indices((10, 10))[::-1] + 0.5)[::-1, :, 3]
    assert np.argwhere(alpha > 127).tolist() == [[1, 2]]
