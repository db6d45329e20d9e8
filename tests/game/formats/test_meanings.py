"""What Tiled's and LDtk's names, classes and properties mean."""

import json

import pytest
from shapely import box

from footfall.game import Level
from tests.game.formats.samples import (
    entity,
    ldtk,
    ldtk_level,
    ldtk_of,
    load,
    objects,
    thing,
    tile_layer,
    tmx,
)

pytestmark = pytest.mark.filterwarnings("error")
REAL = objects("Collisions", thing())


def member(name, kind, value, **more):
    return {"name": name, "type": kind, "value": value, **more}


CLASSES = [
    {"name": "Body", "members": [member("solid", "bool", True), member("mass", "float", 1)]},
    {"name": "Crate", "members": [member("body", "class", {"mass": 5}, propertyType="Body")]},
    {"name": "Bog", "members": [member("Cost", "float", 4)]},
    {"name": "FlowLabel", "members": [member("cost", "int", 0), member("solid", "bool", False)]},
    {"name": "Facing", "type": "enum", "values": ["Up"]},
]


def of_class(kind, text):
    return text.replace("<object ", f'<object type="{kind}" ')


def body(inner=""):
    stated = f'<property name="body" type="class" propertytype="Body">{inner}</property>'
    return thing().replace("<properties>", f"<properties>{stated}")


@pytest.fixture
def in_project(tmp_path):
    (tmp_path / "far.tiled-project").write_text("not even JSON")
    (folder := tmp_path / "game" / "maps").mkdir(parents=True)
    (folder.parent / "game.tiled-project").write_text(json.dumps({"propertyTypes": CLASSES}))
    return lambda *things, walls=None: load(folder, tmx(objects("o", *things)), walls)


def test_class_defaults_come_from_the_nearest_project(in_project):
    level = in_project(
        of_class("Crate", thing()),
        of_class("Crate", thing(x=64, solid=False)),
        of_class("Bog", thing(x=128)),
        of_class("Bog", thing(x=192, cost=9)),
        of_class("FlowLabel", thing(x=256)),
    )
    assert [wall.shape.bounds for wall in level.walls] == [(0, 9, 1, 10)]
    assert [patch.cost for patch in level.terrain] == [4, 9]
    assert level.objects[0].properties == {"body": {"solid": True, "mass": 5}}


def test_a_layers_stated_property_beats_a_default(in_project):
    assert len(in_project(stating("solid", "true"), of_class("FlowLabel", thing())).walls) == 1


def test_members_of_a_nested_class(in_project, tmp_path):
    soft = '<properties><property name="solid" type="bool" value="false"/></properties>'
    assert len(in_project(body(), body(soft)).walls) == 1
    assert len(in_project(body(), body(soft), walls="body.solid=false").walls) == 1
    with pytest.warns(UserWarning, match="left out the classes in far.tiled-project"):
        level = load(tmp_path, tmx(objects("o", body(soft.replace("false", "true")))), None)
    assert len(level.walls) == 1


def test_a_class_that_holds_itself_does_not_cost_the_level(tmp_path):
    loop = {"name": "A", "members": [member("a", "class", {}, propertyType="A")]}
    (tmp_path / "a.tiled-project").write_text(json.dumps({"propertyTypes": [loop]}))
    with pytest.warns(UserWarning, match="holds itself"):
        assert len(load(tmp_path, tmx(REAL), None).walls) == 1


def test_property_names_in_any_case(tmp_path):
    layers = (
        objects("walls", thing(See_Through=True), thing(x=64, seeThrough=True))
        + objects("doors", thing("gate", LOCKED=True, Key="red"))
        + objects("o", '<properties><property name="cost" value="2"/></properties>', thing(Cost=7))
    )
    level = load(tmp_path, tmx(layers), None)
    assert [wall.see_through for wall in level.walls] == [True, True]
    assert (level.doors["gate"].open, level.doors["gate"].key) == (False, "red")
    assert level.terrain[0].cost == 7


def test_walls_that_are_heard_through_and_automatic_doors(tmp_path):
    layers = objects("walls", thing(Hear_Through=True), thing(x=64))
    tiled = load(
        tmp_path, tmx(layers + objects("doors", thing("a", automatic=True), thing("b"))), None
    )
    things = entity("Solid", hearThrough=True), entity("Solid"), entity("Door", Automatic=True)
    for level in (tiled, load(tmp_path, ldtk_of(*things, entity("Door")), None)):
        assert [wall.hear_through for wall in level.walls] == [True, False]
        assert [door.automatic for door in level.doors.values()] == [True, False]


def stating(name, value):
    return f'<properties><property name="{name}" value="{value}"/></properties>'


@pytest.mark.parametrize(
    ("layers", "count"),
    [
        (objects("Walls", stating("collides", "false"), thing(x=64)), 0),
        (objects("Walls", thing(x=64, isSolid=False), thing(x=128)), 1),
        (objects("Walls", thing(x=64, walkable=True)), 0),
        (objects("Walls", thing(x=64, wall_jump=False)), 1),
        (objects("Walls", stating("collides", "false"), thing(x=64, Collides=True)), 1),
        (tile_layer("Walls", {(3, 3): 5, (5, 5): 1}), 1),
        (objects("o", stating("solid", "true"), thing(x=64, collides=False)), 0),
        (objects("o", thing(x=64, collides=False, wall_mounted=True)), 0),
        (tile_layer("Wall shadows", {(3, 3): 1, (5, 5): 2}), 0),
        (tile_layer("Walls with shadows", {(3, 3): 1}), 1),
        (tile_layer("Walls &amp; decor", {(3, 3): 1}), 1),
        (tile_layer("Decor", {(3, 3): 1, (5, 5): 2}), 1),
        (tile_layer("WallDecorations", {(3, 3): 1}), 0),
        (tile_layer("Decor collision", {(3, 3): 1}), 1),
        (f'<group name="Walls">{tile_layer("Shadows", {(3, 3): 1})}</group>', 0),
        (f'<group name="Decor">{tile_layer("Walls", {(3, 3): 1})}</group>', 1),
        (f'<group class="Solid">{objects("o", of_class("Rock", thing(x=64)))}</group>', 1),
    ],
    ids=range(17),
)
def test_what_is_obviously_a_wall(tmp_path, layers, count):
    assert len(load(tmp_path, tmx(REAL + layers), None).walls) == 1 + count


def test_the_class_of_a_group_selects_and_gives_a_role(tmp_path):
    text = tmx(f'<group class="Doors">{objects("o", thing("gate"))}</group>')
    assert list(load(tmp_path, text).doors) == ["gate"]
    assert len(load(tmp_path, text.replace("Doors", "Furniture"), "furniture").walls) == 1


def test_paint_that_disagrees_with_the_collisions_is_warned_of(tmp_path):
    text = tmx(tile_layer("Walls", {(x, y): 1 for x in range(10) for y in range(6)}) + REAL)
    advice = r"'Walls' and 'Collisions' disagree.* 40 m².*walls=\['Collisions'\].* 99 m²"
    with pytest.warns(UserWarning, match=advice):
        load(tmp_path, text, None)
    assert load(tmp_path, text, "Collisions").walkable.area == 99


def test_a_price_is_no_terrain(tmp_path):
    potion = of_class("Item", thing("potion", cost="5 gold").replace(" x=", ' gid="1" x='))
    spot = thing("stall", inner="<point/>", cost=3)
    puddle = thing(cost=2).replace(" x=", ' gid="1" x=')
    shop = thing("shop", Cost="free")
    level = load(tmp_path, tmx(objects("o", potion, spot, puddle, shop)))
    assert [patch.cost for patch in level.terrain] == [2]
    assert list(level.markers) == ["potion", "stall", "shop"]


def test_ldtk_groups_select_and_other_values_are_named_ground(tmp_path):
    project = json.loads(ldtk(ldtk_level("A", [1, 2, 3, 0, 0, 4])))
    project["defs"]["layers"][0] |= {
        "intGridValuesGroups": [{"uid": 1, "identifier": "Hard"}],
        "intGridValues": [
            {"value": 1, "identifier": "stone", "groupUid": 1},
            {"value": 2, "identifier": "brick", "groupUid": 1},
            {"value": 3, "identifier": "water", "groupUid": 0},
        ],
    }
    level = load(tmp_path, json.dumps(project), "hard")
    assert level.walls[0].shape.equals(box(1, 1, 3, 2))
    assert {patch.name: (patch.cost, patch.shape.bounds) for patch in level.terrain} == {
        "water": (1, (3, 1, 4, 2)),
        "Collisions=4": (1, (3, 0, 4, 1)),
    }


def test_ldtk_named_ground_hides_no_cost(tmp_path):
    project = ldtk_level("A", [1] * 6)
    project["layerInstances"][0]["entityInstances"] = [entity("Lava", Cost=9) | {"width": 16}]
    project["layerInstances"][0]["entityInstances"] += [entity("Item", Cost=50)]
    level = load(tmp_path, ldtk(project))
    assert [patch.name for patch in level.terrain] == ["ladder", "Lava"]


def test_ldtk_tags_select(tmp_path):
    (file := tmp_path / "a.ldtk").write_text(
        ldtk_of(entity("Table") | {"__tags": ["furniture"]}, entity("Coin"))
    )
    level = Level.load(file, walls="Furniture")
    assert (len(level.walls), list(level.markers)) == (1, ["Coin"])
    file.write_text(ldtk_of(entity("Torch") | {"__tags": ["wall"]}, entity("Solid")))
    assert list(Level.load(file).markers) == ["Torch"]
