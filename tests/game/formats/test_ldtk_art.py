"""An LDtk level's own art."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from footfall.game import Level
from footfall.game.levels.level import artwork_of
from tests.art import FLIP_X, FLIP_Y, TILES, mosaic, painted, write_sheet

FIRST = TILES[0]
FLOOR = [{"px": [x, y], "src": [1, 1]} for x in (0, 4) for y in (0, 4)]


def layer(name, kind="Tiles", **more):
    sizes = {"__cWid": 2, "__cHei": 2, "__gridSize": 4, "__tilesetRelPath": "sheet.png"}
    return {"__identifier": name, "__type": kind, **sizes, **more}


def load(folder, *layers, entity=(), level=(), **options):
    write_sheet(folder)
    level = {"identifier": "one", "pxWid": 8, "pxHei": 8, "layerInstances": layers, **dict(level)}
    defs = {"tilesets": [{"uid": 7, "relPath": "sheet.png"}]}
    defs["entities"] = [{"identifier": "Chest", **dict(entity)}]
    (folder / "a.ldtk").write_text(json.dumps({"levels": [level], "defs": defs}))
    return Level.load(folder / "a.ldtk", walls=[], **options)


def chests(width=4, height=4, pivot=(0, 0), tile=None):
    tile = tile or {"tilesetUid": 7, "x": 1, "y": 1, "w": 4, "h": 4}
    chest = {"__identifier": "Chest", "px": [pivot[0] * width, pivot[1] * height], "__tile": tile}
    chest |= {"__pivot": pivot, "width": width, "height": height}
    return layer("Things", "Entities", entityInstances=[chest])


def test_layers_are_stacked_from_the_last(tmp_path):
    hidden = layer("hidden", gridTiles=[{"px": [0, 0], "src": [7, 7]}], visible=False)
    top = layer("top", gridTiles=[{"px": [4, 0], "src": [7, 1], "f": 3}])
    level = load(tmp_path, hidden, top, layer("bottom", autoLayerTiles=FLOOR))
    assert np.array_equal(painted(level, 8, 8), mosaic([[1, 2 | FLIP_X | FLIP_Y], [1, 1]]))


def test_layers_before_the_entities_lie_over_them(tmp_path):
    layers = layer("leaves", gridTiles=FLOOR[:1]), chests(), layer("grass", gridTiles=FLOOR)
    art = artwork_of(load(tmp_path, *layers))
    assert (len(art.above.tiles), len(art.standing), len(art.below.tiles)) == (1, 1, 4)
    art = artwork_of(load(tmp_path, *layers, above=[], hide="Chest"))
    assert (len(art.above.tiles), len(art.standing), len(art.below.tiles)) == (0, 0, 5)


def doubled(pixels):
    return pixels.repeat(2, axis=0).repeat(2, axis=1)


@pytest.mark.parametrize(
    ("mode", "size", "pivot", "corner", "picture"),
    [
        ("Stretch", (8, 4), (0.5, 1), (0, 0), FIRST.repeat(2, axis=1)),
        ("FitInside", (8, 4), (0.5, 1), (2, 0), FIRST),
        ("Cover", (8, 4), (0, 0), (0, 0), doubled(FIRST[:2])),
        ("Repeat", (7, 5), (0, 0), (0, 0), np.tile(FIRST, (2, 2, 1))[:5, :7]),
        ("FullSizeCropped", (2, 8), (0, 1), (0, 4), FIRST[:, :2]),
        ("FullSizeUncropped", (2, 8), (0, 0.5), (0, 2), FIRST),
        ("NineSlice", (6, 5), (0, 0), (0, 0), FIRST[[0, 1, 1, 2, 3]][:, [0, 1, 2, 1, 2, 3]]),
    ],
)
def test_render_modes(tmp_path, mode, size, pivot, corner, picture):
    entity = {"tileRenderMode": mode, "nineSliceBorders": [1, 1, 2, 1]}
    level = load(tmp_path, chests(*size, pivot), entity=entity, above="Things")
    expected = Image.new("RGBA", (8, 8))
    expected.paste(Image.fromarray(picture), corner)
    assert np.array_equal(painted(level, 8, 8, "above"), expected)


def test_an_entity_from_before_version_1(tmp_path):
    things = chests(tile={"tilesetUid": 7, "srcRect": [7, 7, 4, 4]})
    assert np.array_equal(painted(load(tmp_path, things, above="*"), 4, 4, "above"), TILES[3])


def test_a_background_is_cropped_and_scaled(tmp_path):
    place = {"topLeftPx": [0, 4], "scale": [2, 2], "cropRect": [1, 1, 4, 2]}
    level = load(
        tmp_path, level={"bgRelPath": "sheet.png", "__bgPos": place, "__bgColor": "#0A0B0C"}
    )
    assert np.array_equal(painted(level, 8, 8), doubled(np.vstack([0 * FIRST[:2], FIRST[:2]])))
    assert artwork_of(level).background == (10, 11, 12, 255)


def test_a_real_project_has_all_its_tiles_and_entities(tmp_path, data):
    (folder := tmp_path / "maps").mkdir()
    file = shutil.copy(data / "ldtk/samples/Typical_TopDown_example.ldtk", folder / "a.ldtk")
    project, level = json.loads(file.read_text("utf-8")), Level.load(file)
    problems = str(artwork_of(level).problems)
    for tileset in (each for each in project["defs"]["tilesets"] if each["relPath"]):
        assert tileset["relPath"] in problems
        (image := folder / tileset["relPath"]).parent.mkdir(exist_ok=True)
        Image.new("RGB", (tileset["pxWid"], tileset["pxHei"]), "red").save(image)
    art, layers = artwork_of(level), project["levels"][0]["layerInstances"]
    # Its entities' pictures are among LDtk's own icons, which a project does not hold.
    assert (len(art.standing), art.problems) == (0, ())
    assert len(art.below.tiles) == sum(len(it["gridTiles"] + it["autoLayerTiles"]) for it in layers)
