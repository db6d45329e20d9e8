"""The editor's document and command line, with no window."""

import json

import pytest
import shapely
import typer

from footfall.components.errors import FootfallError
from footfall.game.levels.formats.native import level_json
from footfall.game.levels.level import Level
from footfall.game.tools.cli.levels import edit
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.parts import Kind, Part

TILED = '{"type": "map", "width": 2, "height": 2, "layers": []}'
GLASS = Part(Kind.WALL, 0)


@pytest.fixture
def document(tmp_path):
    level = Level(20, 10, origin=(-1, -1))
    level.add_box((5, 5), (4, 1), see_through=True)
    level.add_door("gate", shapely.box(9, 0, 10, 2), open=False)
    level.add_terrain(shapely.box(0, 0, 3, 3), 4)
    level.add_link((1, 1), (15, 1), cost=2, one_way=True)
    level.add_marker("exit", (18, 8))
    level.add_marker("yard", shapely.box(12, 2, 14, 4))
    level.add_waypoint((2, 8))
    level.add_room(shapely.box(0, 0, 8, 9))
    level.save(tmp_path / "level.json")
    return Document(Level.load(tmp_path / "level.json"), tmp_path / "level.json")


def test_every_edit_undoes_and_redoes_exactly(document):
    edits = [
        lambda: document.add(Kind.WALL, [(11, 5), (13, 5), (12, 7)]),
        lambda: document.add(Kind.WAYPOINT, shapely.Point(7, 7)),
        lambda: document.add(Kind.ROOM, shapely.box(10, 0, 18, 9)),
        lambda: document.rotate(GLASS, 30),
        *(lambda kind=kind: document.move(Part(kind, 0), 1 - 1j) for kind in Kind),
        *(lambda kind=kind: document.delete(Part(kind, 0)) for kind in Kind),
    ]
    states = [level_json(document.level)]
    for change in edits:
        change()
        states.append(level_json(document.level))
    assert len(set(states)) == len(states)
    for state in states[-2::-1]:
        assert document.undo()
        assert level_json(document.level) == state
    assert (document.undo(), document.is_modified) == (None, False)
    for state in states[1:]:
        assert document.redo()
        assert level_json(document.level) == state


def test_an_edit_ends_the_redos_and_undoing_past_a_save_is_a_change(document):
    document.move(GLASS, 1)
    document.save()
    document.undo()
    assert document.is_modified
    document.move(GLASS, 2)
    assert document.redo() is None


def test_the_floor_follows_the_walls(document):
    assert not document.level.walkable.contains(shapely.Point(5, 5))
    document.move(GLASS, 2j)
    assert document.level.walkable.contains(shapely.Point(5, 5))


def test_everything_else_survives(document):
    before = json.loads(document.path.read_text())
    document.move(GLASS, 1)
    document.rotate(GLASS, 90)
    after = json.loads(document.save().read_text())
    assert after["walls"][0]["see_through"]
    assert after.pop("walls") != before.pop("walls")
    assert after == before


@pytest.mark.parametrize("kind", Kind)
def test_a_part_that_is_moved_there_and_back_keeps_its_properties_and_its_place(document, kind):
    document.add(kind, parts.moved(parts.shape_of(document.level, Part(kind, 0)), 0.5))
    before = level_json(document.level)
    document.move(Part(kind, 0), 1)
    assert level_json(document.level) != before
    document.move(Part(kind, 0), -1)
    assert level_json(document.level) == before


def test_a_click_finds_the_smallest_part(document):
    pillar = document.add(Kind.WALL, shapely.box(4.8, 4.8, 5.2, 5.2))
    others = Kind.WAYPOINT, Kind.LINK, Kind.TERRAIN, Kind.ROOM
    found = [
        parts.part_at(document.level, at, 0.1, tuple(Kind))
        for at in (5 + 5j, 6 + 5j, 2 + 8j, 1 + 1j, 1 + 2j, 1 + 6j, 17 + 5j)
    ]
    assert found == [pillar, GLASS, *(Part(kind, 0) for kind in others), None]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda d: d.add(Kind.WALL, [(0, 0), (2, 2), (2, 0), (0, 2)]), "crosses itself"),
        (lambda d: d.add(Kind.ROOM, [(0, 0), (1, 1)]), "three different points"),
        (lambda d: d.add(Kind.WAYPOINT, shapely.Point(50, 0)), "outside"),
        (lambda d: d.move(Part(Kind.WAYPOINT, 0), 50), "outside"),
        (lambda d: d.move(GLASS, 50), "outside"),
    ],
)
def test_a_refused_edit_changes_nothing(document, change, why):
    before = level_json(document.level)
    with pytest.raises(FootfallError, match=why):
        change(document)
    assert (level_json(document.level), document.undo()) == (before, None)


@pytest.mark.parametrize(("name", "text"), [("cave.json", TILED), ("cave.map", "type octile")])
def test_an_import_is_saved_to_a_name_that_is_free(tmp_path, name, text):
    source, taken = tmp_path / name, tmp_path / "cave.footfall.json"
    source.write_text(text)
    document = Document(Level(5, 5), source)
    Level(1, 1).save(taken)
    (tmp_path / "cave.footfall-2.json").symlink_to(tmp_path / "nowhere")
    assert document.save() == document.save() == tmp_path / "cave.footfall-3.json"
    assert (source.read_text(), Level.load(taken).width) == (text, 1)


def test_a_file_that_arrives_during_editing_is_kept(document, tmp_path):
    new = Document.new(tmp_path / "new.json")
    for each in (document, new):
        path = each.path
        path.write_text(TILED)
        assert each.save() != path
        assert path.read_text() == TILED


def test_a_failed_save_can_be_tried_again(tmp_path):
    folder = tmp_path / "levels"
    folder.mkdir()
    document = Document.new(folder / "new.json", (8, 6))
    document.add(Kind.WAYPOINT, shapely.Point(1, 1))
    folder.rmdir()
    with pytest.raises(FootfallError, match="cannot be written"):
        document.save()
    assert document.is_modified
    folder.mkdir()
    assert Level.load(document.save()).waypoints == ((1, 1),)
    assert (document.path.name, document.is_modified) == ("new.json", False)


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("missing.map", "no such file"),
        ("nowhere/new.json", "no folder"),
        ("new.json --size 3", "W,H"),
        ("new.json --size 0,5", "width"),
        ("new.json --scale 2", "--scale"),
        ("new.json --radius -1", "--radius"),
        ("level.json --size 3,3", "exists already"),
    ],
)
def test_bad_commands_are_refused_before_a_window_opens(document, monkeypatch, words, why):
    monkeypatch.chdir(document.path.parent)
    app = typer.Typer()
    app.command()(edit)
    with pytest.raises(FootfallError, match=why):
        app(words.split(), standalone_mode=False)
