"""`level.objects`, and a map's own pixels."""

import copy
import json
import math
import pickle

import numpy as np
import pytest
from shapely import LineString, Point, box

from footfall.game import FootfallError, Level, Simulation
from footfall.game.levels.formats import object_import
from footfall.game.levels.formats.native import map_data, restore_map
from tests.game.formats.samples import TOWN, entity, ldtk_of, load, objects, thing, tmx

pytestmark = pytest.mark.filterwarnings("error")

EVERY_TYPE = """<object><properties>
<property name="n" type="int" value="3"/><property name="f" type="float" value="1"/>
<property name="b" type="bool" value="false"/><property name="s" value="12"/>
<property name="ref" type="object" value="4"/><property name="odd" type="int" value="x"/>
<property name="lines">a\nb</property>
<property name="c" type="class"><properties><property name="hp" type="int" value="5"/></properties>
</property><property name="l" type="list"><item type="float" value="2"/><item value="z"/></property>
</properties></object>"""


def described(level):
    return [(each.name, each.kind, each.layer, each.properties) for each in level.objects]


def json_map(*layers, **head):
    sizes = {"width": 4, "height": 4, "tilewidth": 16, "tileheight": 8}
    return json.dumps({**sizes, **head, "layers": layers})


def test_every_tiled_object_is_listed(tmp_path):
    (tmp_path / "orc.tx").write_text(f"<template>{thing('orc', hp=5, boss=False)}</template>")
    hidden = """<objectgroup name="Things" visible="0">
        <object x="32" y="64"><point/></object>
        <object gid="3" x="0" y="320" width="64" height="32"/>
        <object template="orc.tx" class="Enemy" x="96" y="0">
          <properties><property name="hp" type="int" value="9"/></properties></object>
        <object name="sign" x="0" y="0" width="64" height="16"><text>Hi</text></object>
        <object x="0" y="0"><polyline points="0,0 32,32"/></object></objectgroup>"""
    layers = objects("Walls", thing()) + f'<group name="g" offsetx="32">{hidden}</group>'
    level = load(tmp_path, tmx(layers), walls="Walls", scale=2)
    assert described(level) == [
        ("", "", "Walls", {}),
        ("", "", "Things", {}),
        ("", "Rock", "Things", {"collides": "true"}),
        ("orc", "Enemy", "Things", {"hp": 9, "boss": False}),
        ("sign", "", "Things", {}),
        ("", "", "Things", {}),
    ]
    shapes = box(0, 18, 2, 20), Point(4, 16), box(2, 0, 6, 2), box(8, 18, 10, 20), box(2, 19, 6, 20)
    for each, shape in zip(level.objects, [*shapes, LineString([(2, 20), (4, 18)])], strict=True):
        assert each.shape.equals(shape)


def test_properties_have_their_types_in_xml_and_json(tmp_path):
    expected = {"n": 3, "f": 1.0, "b": False, "s": "12", "ref": 4, "odd": "x", "lines": "a\nb"}
    expected |= {"c": {"hp": 5}, "l": [2.0, "z"]}
    listed = {name: {"value": value} for name, value in expected.items()}
    listed["f"] = {"type": "float", "value": 1}
    listed["l"] = {"type": "list", "value": [{"type": "float", "value": 2}, {"value": "z"}]}
    properties = [{"name": name, **rest} for name, rest in listed.items()]
    as_json = json_map({"objects": [{"properties": properties}]})
    for text in (tmx(objects("o", EVERY_TYPE)), as_json):
        assert repr(load(tmp_path, text).objects[0].properties) == repr(expected)


def test_selectors_still_match_properties_as_written(tmp_path):
    solid = '<property name="f" type="float" value="1"/>'
    text = tmx(objects("o", thing(inner=f"<properties>{solid}</properties>")))
    assert len(load(tmp_path, text, walls="f=1").walls) == 1


def test_ldtk_entities(tmp_path):
    orc = entity("Orc", name="Grub", loot=None, path=[{"cx": 0, "cy": 1}])
    orc["fieldInstances"].append({"__identifier": "pace", "__type": "Float", "__value": 2})
    level = load(tmp_path, ldtk_of(orc, entity("Door")))
    fields = {"name": "Grub", "loot": None, "path": [{"cx": 0, "cy": 1}], "pace": 2.0}
    expected = [("Grub", "Orc", "Things", fields), ("Door", "Door", "Things", {})]
    assert repr(described(level)) == repr(expected)
    assert level.objects[0].shape.equals(box(1, 0.5, 1.5, 1))
    assert level.to_pixels((1, 1)) == (16, 0)


def test_an_object_that_cannot_be_listed_does_not_refuse_the_map(tmp_path, monkeypatch):
    level = load(tmp_path, tmx(objects("o", thing(x=1e9), thing("near"))), scale=100)
    assert ([each.name for each in level.objects], len(level.source.notes)) == (["near"], 1)
    monkeypatch.setattr(object_import, "MAX_FILE_BYTES", 200)
    level = load(tmp_path, tmx(objects("o", *[thing("a")] * 5)))
    assert (len(level.objects), len(level.markers), len(level.source.notes)) == (2, 5, 1)


def test_pixels_of_an_infinite_map_with_oblong_tiles(tmp_path):
    chunk = {"x": -2, "y": -3, "width": 4, "height": 4, "data": [0] * 16}
    layers = {"type": "tilelayer", "chunks": [chunk]}, {"objects": [{"name": "a", "x": -8, "y": 4}]}
    level = load(tmp_path, json_map(*layers, infinite=True), scale=2)
    assert level.from_pixels((-8, 4)) == level.markers["a"] == (3, 0.5)
    assert level.to_pixels([(0, 0), (8, 4)]).tolist() == [[-32, 8], [32, -24]]
    points = np.random.default_rng(1).uniform(-9, 9, (20, 2))
    assert level.from_pixels(level.to_pixels(points)) == pytest.approx(points)
    assert level.to_pixels(Point(0, 0)) == level.to_pixels(np.zeros(2)) == (-32, 8)
    for several, count in (([], 0), ([(1, 1)], 1), (iter([(1, 1), Point(2, 2)]), 2)):
        assert level.to_pixels(several).shape == (count, 2)
    for bad in (None, "ab", 3, np.array(3), (1, 2, 3), [(1, math.nan)], box(0, 0, 1, 1)):
        with pytest.raises(FootfallError, match="the point"):
            level.from_pixels(bad)


def test_other_levels_have_none(tmp_path):
    load(tmp_path, TOWN).save(tmp_path / "saved.json")
    for level in (Level(5, 5), Level.from_ascii("#.\n.#"), Level.load(tmp_path / "saved.json")):
        assert (level.objects, map_data(level)) == ((), None)
        with pytest.raises(FootfallError, match="no pixels"):
            level.to_pixels((1, 1))


def test_copies_keep_them(tmp_path):
    level = load(tmp_path, tmx(objects("o", thing("é", x=1 / 3, far=math.inf))), scale=0.7)
    level.objects[0].properties.clear()
    restored = Level(7, 7)
    restore_map(restored, json.loads(json.dumps(map_data(level), allow_nan=False)))
    copies = level.copy(), copy.deepcopy(level), pickle.loads(pickle.dumps(level))
    for twin in (*copies, Simulation(level).level, restored):
        assert (twin.objects, twin.to_pixels((1, 2))) == (level.objects, level.to_pixels((1, 2)))
        assert twin.objects[0].properties == {"far": math.inf}


@pytest.mark.parametrize(
    ("change", "of_object"),
    [
        ({"metres": 0}, {}),
        ({"left": math.nan}, {}),
        ({"objects": 3}, {}),
        ({}, {"shape": "POINT ("}),
        ({}, {"shape": "POINT (1e300 0)"}),
        ({}, {"properties": "[]"}),
        ({}, {"name": None}),
    ],
)
def test_bad_map_data_changes_nothing(tmp_path, change, of_object):
    level = load(tmp_path, tmx(objects("o", thing())))
    before, data = map_data(level), map_data(level)
    data["objects"][0] |= of_object
    with pytest.raises(FootfallError, match="the level's map"):
        restore_map(level, data | change)
    assert map_data(level) == before
