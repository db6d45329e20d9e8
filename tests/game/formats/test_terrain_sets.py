"""Tiled's terrain sets in each form that it has written them, and its JSON from before 1.2."""

import itertools
import json

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.game import FootfallError
from tests.game.formats.samples import load, objects, thing, tile_layer, tmx

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["Grass", "Water"]
FIRST = 10  # the tiles from here on have these corners: top left, top right, then the bottom two
CORNERS = list(itertools.product([0, 1], repeat=4))
WANG_IDS = [[0, b + 1, 0, d + 1, 0, c + 1, 0, a + 1] for a, b, c, d in CORNERS]
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def commas(numbers):
    return ",".join(map(str, numbers))


def hexadecimal(numbers):
    return hex(sum(number << 4 * index for index, number in enumerate(numbers)))


def wang_xml(tag="wangcolor", spell=commas, ids=WANG_IDS, more=""):
    colours = "".join(f'<{tag} name="{name}" class="{name}y"/>' for name in NAMES)
    tiles = (f'<wangtile tileid="{n}" wangid="{spell(it)}"/>' for n, it in enumerate(ids, FIRST))
    return f'<wangsets><wangset name="Land">{colours}{"".join(tiles)}{more}</wangset></wangsets>'


def xml_map(extra, gids, **more):
    return tmx(tile_layer("Ground", gids), extra=extra, **more)


def json_map(tileset, gids, *layers):
    sizes = {"width": 10, "height": 10, "tilewidth": 32, "tileheight": 32}
    data = [gids.get((x, y), 0) for y in range(10) for x in range(10)]
    layers = [{"name": "Ground", "type": "tilelayer", "data": data}, *layers]
    tileset = {"firstgid": 1, "tilewidth": 32, "tileheight": 32} | tileset
    return json.dumps({**sizes, "layers": layers, "tilesets": [tileset]})


def wall_of(level):
    return shapely.union_all([wall.shape for wall in level.walls])


NAMED = [{"name": name} for name in NAMES]
WANG_TILES = [{"tileid": n, "wangid": it} for n, it in enumerate(WANG_IDS, FIRST)]
FLIPPED = f'<wangtile tileid="{FIRST}" wangid="0x20202020" hflip="true"/>'
FORMS = {
    "xml": wang_xml(),
    "xml 1.4": wang_xml("wangcornercolor", hexadecimal, more='<wangedgecolor name="x"/>' + FLIPPED),
    "xml terrain": '<terraintypes><terrain name="Grass"/><terrain name="Water"/></terraintypes>'
    + "".join(
        f'<tile id="{n}" terrain="{commas(each or "" for each in it)}"/>'
        for n, it in enumerate(CORNERS, FIRST)
    ),
    "json": {"wangsets": [{"colors": NAMED, "wangtiles": WANG_TILES}]},
    "json 1.4": {
        "wangsets": [
            {"edgecolors": [{"name": "x"}], "cornercolors": NAMED, "wangtiles": WANG_TILES}
        ]
    },
    "json terrain": {
        "terrains": NAMED,
        "tiles": [{"id": n, "terrain": it} for n, it in enumerate(CORNERS, FIRST)],
    },
    "json 1.1": {
        "terrains": NAMED,
        "tiles": {n: {"terrain": [c or -1 for c in it]} for n, it in enumerate(CORNERS, FIRST)},
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_terrain_is_the_ground_round_the_corners_that_were_painted(tmp_path, form):
    rng = np.random.default_rng(len(form))
    is_wet, gids = rng.integers(0, 2, (11, 11)), {}
    for x, y in itertools.product(range(10), repeat=2):
        corners, flags = is_wet[y : y + 2, x : x + 2], 0
        for flag, undo in (FLIP_Y, np.flipud), (FLIP_X, np.fliplr), (FLIP_DIAGONAL, np.transpose):
            if rng.random() < 0.5:
                corners, flags = undo(corners), flags | flag
        gids[x, y] = 1 + FIRST + CORNERS.index(tuple(corners.ravel())) | flags
    text = (xml_map if "xml" in form else json_map)(FORMS[form], gids)
    wet = [box(x - 0.5, 9.5 - y, x + 0.5, 10.5 - y) for y, x in np.argwhere(is_wet)]
    assert wall_of(load(tmp_path, text, "water")).equals(shapely.union_all(wet) & box(0, 0, 10, 10))


@pytest.mark.parametrize(("walls", "area"), [("Land/Water", 0.25), ("Grassy", 0.75), ("land", 1)])
def test_what_selects_a_terrain(tmp_path, walls, area):
    text = xml_map(wang_xml(), {(0, 0): FIRST + 2})
    assert wall_of(load(tmp_path, text, walls)).area == area
    with pytest.raises(FootfallError, match=r"no walls are obvious.*'Water'"):
        load(tmp_path, text, None)


def test_the_name_of_a_layer_selects_no_terrain(tmp_path):
    layers = tile_layer("Ground", {(0, 0): FIRST + 2}) + tile_layer("water", {(5, 5): 1})
    text = tmx(layers, extra=wang_xml())
    assert [wall_of(load(tmp_path, text, it)).area for it in ("Water", "Land/Water")] == [1, 0.25]


@pytest.mark.parametrize(("tag", "spell"), [("wangcolor", commas), ("wangedgecolor", hexadecimal)])
def test_an_edge_is_its_half_of_a_tile(tmp_path, tag, spell):
    fence = wang_xml(tag, spell, [[0, 0, 2, 0, 0, 0, 0, 0], [0, 0, 2, 0, 0, 0, 2, 0]])
    text = xml_map(fence, {(0, 0): FIRST + 1, (1, 0): FIRST + 2})
    assert wall_of(load(tmp_path, text, "Water")).equals(box(0.5, 9, 2, 10))


@pytest.mark.parametrize(("flip", "x", "y"), [(0, 0.5, 9.5), (FLIP_X, 0, 9), (FLIP_Y, 0.5, 9.5)])
def test_an_isometric_tile_is_flipped_in_its_picture(tmp_path, flip, x, y):
    gid = 1 + FIRST + CORNERS.index((0, 1, 0, 0)) | flip
    text = xml_map(wang_xml(), {(0, 0): gid}, head='orientation="isometric"')
    assert wall_of(load(tmp_path, text, "Water")).equals(box(x, y, x + 0.5, y + 0.5))


@pytest.mark.parametrize("ids", [[[0, 3] * 4], [[0, 1]], [["x"] * 8]])
def test_a_bad_terrain_set_costs_no_level(tmp_path, ids):
    with pytest.warns(UserWarning, match="left out the terrain sets"):
        level = load(tmp_path, xml_map(wang_xml(ids=ids), {(0, 0): 1}), "Ground")
    assert level.walkable.area == 99


@pytest.mark.parametrize("is_external", [False, True])
def test_json_from_tiled_1_1(tmp_path, is_external):
    shape = {"objects": [{"x": 0, "y": 0, "width": 16, "height": 32, "properties": None}]}
    tileset = {
        "tilewidth": 32,
        "tileheight": 32,
        "tiles": {
            "1": {"objectgroup": shape},
            "3": {"type": "Chest"},
            "4": {"objectgroup": {"properties": {"solid": "true"}}},
        },
        "tileproperties": {"0": {"collides": True}, "2": {"cost": "3"}, "3": {"gold": "5"}},
        "tilepropertytypes": {"0": {"collides": "bool"}, "3": {"gold": "int"}},
    }
    (tmp_path / "tiles.json").write_text(json.dumps(tileset))
    chest = {"gid": 4, "y": 320, "properties": {"mass": 2}, "propertytypes": {"mass": "float"}}
    gids = {(0, 0): 1, (2, 0): 2, (4, 0): 3, (6, 0): 5}
    things = {"name": "Things", "objects": [chest], "properties": None, "propertytypes": None}
    text = json_map({"source": "tiles.json"} if is_external else tileset, gids, things)
    level = load(tmp_path, text, None)
    assert wall_of(level).equals(box(0, 9, 1, 10) | box(2, 9, 2.5, 10) | box(6, 9, 7, 10))
    assert [(patch.cost, patch.shape.bounds) for patch in level.terrain] == [(3, (4, 9, 5, 10))]
    (listed,) = level.objects
    assert (listed.kind, repr(listed.properties)) == ("Chest", "{'gold': 5, 'mass': 2.0}")


@pytest.mark.parametrize(("walls", "area"), [("wat*", 1), ("Watery", 1), (["wat*", "Water"], 1.25)])
def test_a_terrain_counts_only_for_a_selector_that_matches_nothing_else(tmp_path, walls, area):
    pond = objects("Things", thing(x=160, watery=True))
    text = tmx(tile_layer("Ground", {(0, 0): FIRST + 2}) + pond, extra=wang_xml())
    assert wall_of(load(tmp_path, text, walls)).area == area


@pytest.mark.parametrize(
    "empty",
    [
        {"tilepropertytypes": []},
        {"tilepropertytypes": {"0": []}},
        {"tileproperties": [], "tiles": {"0": {"properties": {"solid": 1}, "propertytypes": []}}},
    ],
)
def test_an_empty_table_may_be_an_empty_list(tmp_path, empty):
    text = json_map({"tileproperties": {"0": {"solid": True}}} | empty, {(0, 0): 1, (1, 0): 2})
    assert wall_of(load(tmp_path, text, None)).equals(box(0, 9, 1, 10))
