"""Keys, terrain names and speeds, in every file that can hold them."""

import json
import math
import re

import pytest
import shapely

from footfall.game import FootfallError, Level
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.parts import Kind
from tests.game.formats.samples import entity, ldtk_of, load, objects, thing, tile_layer, tmx
from tests.game.formats.test_native_and_moving_ai import contents
from tests.released.test_level_format_2 import keyed

pytestmark = pytest.mark.filterwarnings("error")
TRIANGLE = [[0, 0], [1, 0], [1, 1]]


def ground(level):
    return [(patch.name, patch.cost, patch.speed) for patch in level.terrain]


@pytest.mark.parametrize(
    "add",
    [
        lambda level: level.add_door("d", TRIANGLE, key="k"),
        lambda level: level.add_door("d", TRIANGLE, automatic=True),
        lambda level: level.add_box((1, 1), (1, 1), hear_through=True),
        lambda level: level.add_link((0, 0), (1, 1), key="k"),
        lambda level: level.add_terrain(TRIANGLE, math.inf, name="sea"),
        lambda level: level.add_terrain(TRIANGLE, speed=0.3),
    ],
)
def test_anything_new_is_saved_as_version_2_and_refused_in_1(tmp_path, add):
    add(level := Level(5, 5))
    level.save(file := tmp_path / "level.json")
    document = json.loads(file.read_text(), parse_constant=pytest.fail)
    assert (document["version"], contents(Level.load(file))) == (2, contents(level))
    with pytest.raises(FootfallError, match=r'\[0\]: a \w+ needs "version": 2'):
        load(tmp_path, json.dumps(document | {"version": 1}))


@pytest.mark.parametrize(
    ("version", "patch", "cause"),
    [
        (1, {}, "cost"),
        (2, {"cost": "inf"}, "name"),
        (2, {"cost": "nan", "name": "a"}, "cost"),
        (2, {"speed": 0}, "speed"),
        (2, {"name": ""}, "name"),
    ],
)
def test_bad_terrain_in_a_level_file(tmp_path, version, patch, cause):
    document = {"format": "footfall-level", "version": version, "width": 5, "height": 5}
    with pytest.raises(FootfallError, match=rf"terrain\[0\].*{cause}"):
        load(tmp_path, json.dumps(document | {"terrain": [{"shape": TRIANGLE, **patch}]}))


def test_tiled_keys(tmp_path):
    doors = thing("a", key="staff"), thing("b", key=7, locked=True), thing("c", key="")
    rope = thing(inner='<polyline points="0,0 64,0"/>', key=2.5)
    level = load(tmp_path, tmx(objects("Doors", *doors) + objects("Links", rope)))
    found = [(door.key, door.open) for door in level.doors.values()]
    assert (found, level.links[0].key) == ([("staff", True), ("7", False), (None, True)], "2.5")


def test_tiled_terrain(tmp_path):
    patches = (
        thing("reeds"),
        thing("mud", speed=0.5),
        thing(speed=4),
        thing("sea", cost="inf"),
        thing(cost=3, speed=0.25),
        thing(),
        thing("spring", size=0, speed=2),
    )
    level = load(tmp_path, tmx(objects("Terrain", *patches) + objects("o", thing("orc", speed=3))))
    assert ground(level) == [
        ("reeds", 1, 1),
        ("mud", 2, 0.5),
        (None, 0.25, 4),
        ("sea", math.inf, 1),
        (None, 3, 0.25),
    ]
    assert list(level.markers) == ["terrain", "spring", "orc"]
    with pytest.raises(FootfallError, match="only terrain with a name"):
        load(tmp_path, tmx(objects("Terrain", thing(cost="inf"))))


def test_a_name_alone_hides_no_cost(tmp_path):
    patches = thing("bog", cost=9), thing("beside", x=32), thing("over", x=16)
    level = load(tmp_path, tmx(objects("Terrain", *patches)))
    assert [patch.name for patch in level.terrain] == ["over", "bog", "beside"]


def test_tile_terrain(tmp_path):
    ice = '<property name="name" value="ice"/><property name="speed" type="float" value="2"/>'
    layers = tile_layer("Terrain", {(0, 0): 8, (1, 0): 8, (5, 5): 1}) + tile_layer("o", {(3, 3): 8})
    level = load(tmp_path, tmx(layers, extra=f'<tile id="7"><properties>{ice}</properties></tile>'))
    assert (ground(level), len(level.markers)) == ([("ice", 0.5, 2)], 1)
    assert level.terrain[0].shape.equals(shapely.box(0, 9, 2, 10))


@pytest.mark.parametrize("speed", ["fast", 0, -1, 1e9, "nan", True])
def test_an_unusable_speed_is_only_warned_of(tmp_path, speed):
    with pytest.warns(UserWarning, match="ignored the speed of 'orc' on the layer 'o'"):
        level = load(tmp_path, tmx(objects("o", thing("orc", cost=50, speed=speed))))
    assert (ground(level), len(level.source.notes)) == ([("orc", 50, 1)], 1)


def test_ldtk(tmp_path):
    text = ldtk_of(
        entity("Door", key=3.0, locked=None),
        entity("Door", key=None),
        entity("Door", key={"entityIid": "a"}),
        entity("Link", key="climber", to={"cx": 0, "cy": 0}),
        entity("Terrain", name="mud", cost=None, speed=0.5),
        entity("Lava", name=None, cost=9, speed=None),
        entity("Orc", cost=None, speed=3),
    )
    with pytest.warns(UserWarning, match="ignored the key of 'Door'"):
        level = load(tmp_path, text)
    assert [part.key for part in (*level.doors.values(), *level.links)] == [
        "3",
        None,
        None,
        "climber",
    ]
    assert ground(level) == [("mud", 2, 0.5), ("Lava", 9, 1)]
    assert (list(level.markers), len(level.source.notes)) == (["Orc"], 1)


def test_the_editor_loses_nothing(tmp_path):
    keyed().save(file := tmp_path / "level.json")
    document = Document(Level.load(file), file)
    document.add(Kind.WALL, TRIANGLE)
    document.add(Kind.ROOM, TRIANGLE)
    document.undo()
    (expected := keyed()).add_wall(TRIANGLE)
    assert contents(Level.load(document.save())) == contents(expected)


def test_info(footfall, tmp_path):
    layers = objects("Doors", thing(key="red"), thing(key="red")) + objects("Terrain", thing("mud"))
    (file := tmp_path / "map.tmx").write_text(tmx(layers))
    out = footfall("info", file, "--walls", "none")[1]
    assert re.search(r"Keys +red\nTerrain names +mud\nObjects +3\n", out)
    facts = json.loads(footfall("info", file, "--walls", "none", "--json")[1])
    assert [facts[each] for each in ("terrain", "keys", "objects")] == [1, ["red"], 3]
