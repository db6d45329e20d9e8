"""LDtk's tile layers, auto-layers and enum tags. Levels are 6 × 4 cells of 8 px."""

import json

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.game import FootfallError, Level

pytestmark = pytest.mark.filterwarnings("error")
TAGS = {"Stone": [1, 2], "Wall": [1, 3, 5], "Water": [4], "See_through": [5], "Ladder": [6]}


def layer(name, tiles, kind="Tiles", **more):
    """`tiles` has a column, a row, a tile's number and perhaps its flips."""
    listed = [{"px": [8 * x, 8 * y], "t": t, "f": sum(flips)} for x, y, t, *flips in tiles]
    sizes = {"__cWid": 6, "__cHei": 4, "__gridSize": 8, "__tilesetDefUid": 7}
    key = "gridTiles" if kind == "Tiles" else "autoLayerTiles"
    grid = {"intGridCsv": [1] + [0] * 23} if kind == "IntGrid" else {}
    return {"__identifier": name, "__type": kind, **sizes, key: listed, **grid, **more}


def project(*layers, side=8):
    tags = [{"enumValueId": name, "tileIds": numbers} for name, numbers in TAGS.items()]
    other = {"uid": 1, "enumTags": [{"enumValueId": "Wall", "tileIds": [0, 2, 4]}]}
    defined = {"tilesets": [other, {"uid": 7, "tileGridSize": side, "enumTags": tags}]}
    level = {"identifier": "A", "pxWid": 48, "pxHei": 32, "layerInstances": layers}
    return {"defs": defined, "levels": [level]}


@pytest.fixture
def load(tmp_path):
    def write_and_load(document, walls=None):
        (tmp_path / "game.ldtk").write_text(json.dumps(document))
        return Level.load(tmp_path / "game.ldtk", walls=walls)

    return write_and_load


def wall_of(level):
    return shapely.union_all([wall.shape for wall in level.walls])


def cells(*places):
    return shapely.union_all([box(x, 3 - y, x + 1, 4 - y) for x, y, *_ in places])


@pytest.mark.parametrize("kind", ["Tiles", "AutoLayer", "IntGrid"])
@pytest.mark.parametrize("seed", range(4))
def test_tags_select_and_wall_is_obvious(load, kind, seed):
    tiles = np.random.default_rng(seed).integers(0, (6, 4, 7, 4), (40, 4)).tolist()
    document = project(layer("Ground", tiles, kind))
    for walls, numbers in (None, (1, 3, 5)), ("stone", (1, 2)), (["Water", "lad*"], (4, 6)):
        expected = cells(*(tile for tile in tiles if tile[2] in numbers))
        assert wall_of(load(document, walls)).equals(expected)
    assert load(document).source.walls == ("Wall",)


@pytest.mark.parametrize("kind", ["Tiles", "AutoLayer"])
def test_a_layer_selects_all_its_tiles(load, kind):
    document = project(layer("Trees", [(0, 0, 0), (1, 0, 2)], kind), layer("Lake", [(5, 3, 4)]))
    with pytest.raises(FootfallError, match=r"no walls are obvious.*'Trees'.*'Water'"):
        load(document)
    level = load(document, "trees")
    assert (len(level.walls), level.source.left_out) == (1, ("Lake",))
    assert wall_of(level).equals(cells((0, 0), (1, 0)))


def test_a_layer_of_walls_is_obvious_but_for_its_ladders(load):
    level = load(project(layer("Walls", [(0, 0, 0), (2, 0, 6), (4, 0, 5)])))
    assert {wall.shape.bounds[0]: wall.see_through for wall in level.walls} == {0: False, 4: True}


def test_the_art_of_an_int_grids_walls_adds_none(load):
    grid = layer("Collisions", [(0, 1, 1)], "IntGrid")
    tops, painted = layer("Wall_tops", [(0, 2, 1)], "AutoLayer"), layer("Walls", [(0, 3, 0)])
    document = project(grid, tops, painted, layer("Props", [(5, 0, 1)]))
    assert wall_of(load(document)).equals(cells((0, 0)))
    assert wall_of(load(document, "Collisions")).equals(cells((0, 0)))


def test_tiles_lie_where_they_are_drawn(load):
    shifted = layer("A", [(1, 1, 1), (2.5, 1, 1)], "AutoLayer", __pxTotalOffsetY=4)
    assert wall_of(load(project(shifted))).equals(cells((1, 1.5), (2.5, 1.5)))
    large = project(layer("A", [(1, 1, 1), (5, 1, 1, 3)]), side=16)
    assert wall_of(load(large)).equals(box(1, 1, 3, 3) | box(4, 2, 6, 4))
    large = project(layer("A", [(1, 1, 1)]), side=16)
    large["defs"]["layers"] = [{"identifier": "A", "tilePivotX": 0.5, "tilePivotY": 1}]
    assert wall_of(load(large)).equals(box(0.5, 2, 2.5, 4))


def test_a_level_in_its_own_file_has_its_projects_tags(load, tmp_path):
    document = project(layer("Ground", [(2, 1, 1), (3, 1, 0)]))
    (file := tmp_path / "game" / "A.ldtkl").parent.mkdir()
    file.write_text(json.dumps(document["levels"][0]))
    document["levels"][0] |= {"layerInstances": None, "externalRelPath": "game/A.ldtkl"}
    for level in load(document), Level.load(file):
        assert wall_of(level).equals(cells((2, 1)))


def test_bad_tiles_matter_only_if_they_are_chosen(load):
    document = project(layer("Art", [], gridTiles=[{"px": "here"}]))
    assert load(document, []).walkable.area == 6
    with pytest.raises(FootfallError, match=r"layer 'Art'.*px"):
        load(document, "Art")


@pytest.mark.parametrize("walls", [None, "wall", "wall*"])
def test_art_changes_neither_the_walls_nor_the_scale_that_entities_give(load, walls):
    block = {"__identifier": "Wall", "px": [0, 0], "width": 32, "height": 16}
    things = layer("Things", [], "Entities", entityInstances=[block])
    level = load(project(layer("Wall_tops", [(5, 3, 0), (4, 3, 1)]), things), walls)
    assert (level.width, wall_of(level).bounds) == (3, (0, 1, 2, 2))


def test_tiles_count_only_for_a_selector_that_matches_nothing_else(load):
    art = layer("Walls", [(1, 1, 0), (2, 2, 1)], "AutoLayer")
    document = project(art, layer("Trees", [(3, 3, 0)]), layer("Grid", [], "IntGrid"))
    values = [{"value": 1, "identifier": "walls"}]
    document["defs"]["layers"] = [{"identifier": "Grid", "intGridValues": values}]
    for walls in "walls", "wall*", "*":
        assert wall_of(load(document, walls)).equals(cells((0, 0)))
    assert wall_of(load(document, ["walls", "trees"])).equals(cells((0, 0), (3, 3)))
    assert wall_of(load(document, ["walls", "wall=true"])).equals(cells((0, 0), (2, 2)))
