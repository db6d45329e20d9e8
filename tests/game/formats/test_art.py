"""A map's own tile art."""

import json

import numpy as np
import pytest
from PIL import Image

from footfall.game import Level, Simulation
from footfall.game.levels.level import artwork_of

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILES = np.random.default_rng(0).integers(1, 255, (4, 4, 4, 4), np.uint8) | np.uint8([0, 0, 0, 255])
MAP = """<map width="3" height="2" tilewidth="4" tileheight="4">
<tileset firstgid="1" source="sets/set.tsx"/>
<layer name="ground" width="3" height="2"><data encoding="csv">{}</data></layer>
<group visible="0"><layer name="walls" width="3" height="2"><data encoding="csv">1,1,1,0,0,0</data>
</layer></group>
<objectgroup name="things">{}</objectgroup></map>"""


@pytest.fixture
def folder(tmp_path):
    """A sheet of 2 × 2 tiles, with a margin of 1 and gaps of 2."""
    sheet = np.zeros((12, 12, 4), np.uint8)
    for number, tile in enumerate(TILES):
        sheet[1 + 6 * (number // 2) :, 1 + 6 * (number % 2) :][:4, :4] = tile
    (tmp_path / "sets").mkdir()
    Image.fromarray(sheet).save(tmp_path / "sets" / "sheet.png")
    (tmp_path / "sets" / "set.tsx").write_text(
        '<tileset tilewidth="4" tileheight="4" margin="1" spacing="2">'
        '<image source="sheet.png"/></tileset>'
    )
    return tmp_path


def load(folder, gids, objects=""):
    (folder / "a.tmx").write_text(MAP.format(",".join(map(str, gids)), objects))
    return Level.load(folder / "a.tmx", walls="walls")


def mosaic(*rows):
    return np.vstack([np.hstack(row) for row in rows])


def test_tiles_are_cut_flipped_and_placed(folder):
    level = load(folder, [1, 2 | FLIP_X, 3 | FLIP_Y, 4 | FLIP_DIAGONAL | FLIP_X, 0, 4])
    expected = mosaic(
        [TILES[0], TILES[1][:, ::-1], TILES[2][::-1]],
        [np.rot90(TILES[3], -1), 0 * TILES[0], TILES[3]],
    )
    assert np.array_equal(artwork_of(level).image, expected)
    Simulation(level).save(folder / "a.save")
    assert np.array_equal(artwork_of(Simulation.load(folder / "a.save").level).image, expected)


def test_tile_objects_stand_on_their_bottom_left_corners(folder):
    things = '<object gid="2" x="4" y="8"/><object gid="3" x="8" y="0" rotation="90"/>'
    pixels = np.asarray(artwork_of(load(folder, [0] * 6, things)).image)
    assert np.array_equal(pixels[4:, 4:8], TILES[1])
    assert np.array_equal(pixels[:4, 8:], np.rot90(TILES[2], -1))


@pytest.mark.parametrize("spoil", ["sets/sheet.png", "a.tmx"])
@pytest.mark.parametrize("how", ["gone", "damaged"])
def test_without_its_files_a_level_has_no_art(folder, spoil, how):
    level = load(folder, [1] * 6)
    (folder / spoil).unlink() if how == "gone" else (folder / spoil).write_bytes(
        b"\x89PNG nonsense"
    )
    assert artwork_of(level) is None


def test_ldtk(folder):
    def layer(name, tiles, **more):
        sizes = {"__cWid": 2, "__cHei": 1, "__gridSize": 4, "__tilesetRelPath": "sets/sheet.png"}
        return {"__identifier": name, "__type": "Tiles", **sizes, "gridTiles": tiles, **more}

    layers = [
        layer("hidden", [{"px": [0, 0], "src": [7, 7]}], visible=False),
        layer("top", [{"px": [4, 0], "src": [7, 1], "f": 3}]),
        layer("bottom", [], autoLayerTiles=[{"px": [x, 0], "src": [1, 1]} for x in (0, 4)]),
    ]
    level = {"identifier": "one", "pxWid": 8, "pxHei": 4, "layerInstances": layers}
    (folder / "a.ldtk").write_text(json.dumps({"levels": [level], "defaultGridSize": 4}))
    art = artwork_of(Level.load(folder / "a.ldtk", walls=[]))
    assert np.array_equal(art.image, mosaic([TILES[0], TILES[1][::-1, ::-1]]))


def test_a_real_map_is_covered(data):
    art = artwork_of(Level.load(data / "tiled/examples/orthogonal-outside.tmx", walls=[]))
    assert (art.image.size, art.image.getchannel("A").getextrema()) == ((720, 496), (255, 255))
