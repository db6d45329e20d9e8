"""The editor, worked with real keys and a real mouse."""

import numpy as np
import pytest
import shapely

from footfall.game.levels.level import Level
from footfall.game.tools.cli.levels import edit
from footfall.game.tools.editor.document import Document
from footfall.game.tools.viewer.drawing import palette
from footfall.systems.navigation.graphs.model import GraphKind


@pytest.fixture
def open_editor(hands_on):
    from footfall.game.tools.editor.window import Editor

    def start(document):
        editor = Editor(document)
        editor.shows_lines = False  # the tests look at pixels on round coordinates
        return editor, hands_on(editor)

    return start


@pytest.fixture
def halves(open_editor, tmp_path):
    """Two halves, joined by a gap above the wall between them."""
    level = Level(20, 12)
    level.add_wall(shapely.box(9, 0, 11, 9))
    level.save(tmp_path / "halves.json")
    return open_editor(Document(level, tmp_path / "halves.json"))


def has_colour(pixels, colour):
    return bool((np.abs(pixels - np.multiply(colour[:3], 255)).max(axis=-1) < 12).any())


def test_waypoints_join_and_change_colour_at_once(halves):
    editor, hands = halves
    hands.press("3")
    hands.click((7, 10.5))
    hands.click((13, 2))
    assert hands.shows((7, 10.5), palette.SKY) != hands.shows((13, 2), palette.SKY)
    assert hands.shows((13, 6), palette.FLOOR)
    hands.click((13, 10.5))
    hands.click((13, 10.5))
    assert editor.document.level.waypoints == ((7, 10.5), (13, 2), (13, 10.5))
    assert hands.shows((7, 10.5), palette.SKY)
    assert hands.shows((13, 2), palette.SKY)
    assert len(editor.preview.graph.edges) == 4
    hands.drag((13, 10.5), (15, 10.5))
    hands.click((13, 2), button=3)
    assert editor.document.level.waypoints == ((7, 10.5), (15, 10.5))


def test_a_wall_is_placed_moved_rotated_deleted_and_restored(halves):
    editor, hands = halves
    hands.press("2")
    hands.drag((2, 2), (6, 3))
    hands.press("1")
    hands.drag((4, 2.5), (4, 5.5))
    assert editor.document.level.walls[1].shape.bounds == (2, 5, 6, 6)
    handle = editor.tool.handle()
    hands.drag((handle.real, handle.imag), (1, 5.5))
    assert editor.document.level.walls[1].shape.bounds == pytest.approx((3.5, 3.5, 4.5, 7.5))
    hands.press(*"eeeeee", "Delete")
    assert len(editor.document.level.walls) == 1
    hands.press("ctrl+z")
    assert hands.shows((2.5, 5.5), palette.WALL)
    hands.press("ctrl+shift+z")
    assert not hands.shows((2.5, 5.5), palette.WALL)
    hands.press("ctrl+z", "ctrl+y")
    assert len(editor.document.level.walls) == 1


def test_a_crossed_room_is_refused_and_can_be_mended(halves):
    editor, hands = halves
    hands.move_to_pixel(380, editor.camera.height - 15)
    hands.do("click", 1)
    for corner in [(1, 1), (7, 1), (1, 7), (7, 7)]:
        hands.click(corner)
    hands.press("Return")
    assert "crosses itself" in editor.error
    assert has_colour(hands.frame()[:120], palette.VERMILION)
    hands.press("BackSpace")
    hands.click((1, 1))
    assert [room.area for room in editor.document.level.rooms] == [18]
    assert not editor.error


def test_a_key_or_a_pan_does_not_edit_by_accident(halves):
    editor, hands = halves
    hands.move_to((10, 4))
    hands.do("mousedown", 1)
    hands.move_to((14, 4))
    hands.press("Escape")
    hands.do("mouseup", 1)
    centre = editor.camera.centre
    hands.drag((10, 4), (12, 4), button=3)
    assert editor.camera.centre != centre
    assert not editor.document.is_modified


def test_a_test_path_follows_the_level_and_the_graph(halves):
    editor, hands = halves
    hands.press("5")
    hands.drag((5, 2), (15, 2))
    assert editor.path.length == pytest.approx(19, abs=0.5)
    assert hands.shows((10, 9.3), palette.TEXT)
    seen = set()
    for _ in GraphKind:
        hands.press("g")
        hands.frame()
        seen.add(editor.preview.kind)
    assert seen == set(GraphKind)
    hands.press("2")
    hands.drag((9, 8), (11, 12))
    assert "no opening" in editor.path.reason
    assert hands.shows((5, 2), palette.VERMILION)


@pytest.mark.parametrize(("answer", "saved"), [("s", 1), ("d", 0)])
def test_closing_asks_about_unsaved_work(halves, answer, saved):
    editor, hands = halves
    hands.press("3")
    hands.click((3, 3))
    editor.window.dispatch_event("on_close")  # with no window manager, there is no close button
    assert not hands.shows((15, 3), palette.FLOOR)
    hands.click((5, 5))
    hands.press("Escape")
    assert hands.shows((15, 3), palette.FLOOR)
    hands.press("ctrl+q", answer)
    assert editor.window.context is None
    assert len(Level.load(editor.document.path).waypoints) == saved


def test_a_failed_save_keeps_the_window_open(open_editor, tmp_path):
    (tmp_path / "gone").mkdir()
    editor, hands = open_editor(Document.new(tmp_path / "gone" / "new.json"))
    (tmp_path / "gone").rmdir()
    hands.press("3")
    hands.click((3, 3))
    hands.press("ctrl+q", "s")
    assert "cannot be written" in editor.error
    assert editor.window.context
    assert editor.document.is_modified


def test_saving_an_import_says_where_it_went(open_editor, tmp_path):
    source, text = tmp_path / "cave.map", "type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n"
    source.write_text(text)
    editor, hands = open_editor(Document(Level.load(source), source))
    hands.press("ctrl+s")
    assert "cave.footfall.json" in editor.status()
    assert source.read_text() == text
    hands.press("ctrl+q")
    assert editor.window.context is None


def test_a_gap_in_the_waypoints_is_not_blamed_on_the_walls(halves):
    editor, hands = halves
    hands.press("3")
    hands.click((3, 3))
    hands.click((17, 3))
    hands.press("5")
    hands.drag((5, 2), (15, 2))
    assert "connections" in editor.preview.describe(editor.path)[1]
    assert hands.shows((3, 3), palette.SKY) or hands.shows((3, 3), palette.ORANGE)
    hands.press("v")
    assert hands.shows((3, 3), palette.FLOOR)


def test_a_test_path_far_beyond_the_level_is_unreachable(halves):
    editor, hands = halves
    editor.camera.zoom = 1e-6
    hands.press("5")
    hands.drag((0, 0), (5e8, 0))
    hands.frame()
    assert editor.path.reason


def test_an_interrupt_rescues_unsaved_work(hands_on, tmp_path, monkeypatch, capsys):
    def paint_and_interrupt(editor):
        hands = hands_on(editor)
        hands.press("3")
        hands.click((3, 3))
        raise KeyboardInterrupt

    monkeypatch.setattr("footfall.game.tools.editor.window.Editor.show", paint_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        edit(tmp_path / "new.json", size="8,6")
    assert "new.footfall.json" in capsys.readouterr().err
    assert Level.load(tmp_path / "new.footfall.json").waypoints == ((3, 3),)


def test_doors_markers_terrain_and_links_are_made_named_and_saved(halves):
    editor, hands = halves

    def fill_in(*fields):
        hands.press("Return")
        for text in fields:
            hands.do("type", text)
            hands.press("Tab")
        hands.press("Return")

    hands.press("6")
    hands.drag((9.5, 9), (10.5, 12))
    fill_in("gate 2", " ", "staff")
    hands.press("7")
    hands.click((2, 2))
    fill_in("start")
    hands.drag((16, 1), (19, 4))
    fill_in("start")
    assert "already a marker" in editor.error
    hands.press("Escape", "8")
    hands.drag((2, 5), (6, 8))
    fill_in("mud", "slow")
    assert "speed must be a number" in editor.error
    hands.press("Up", "BackSpace")
    hands.do("type", "0.25")
    hands.press("Return", "9")
    hands.drag((7, 1), (13, 1))
    fill_in("2", "y")
    hands.press("1")
    hands.drag((8, 1), (8, 3))
    hands.press("ctrl+s")
    level = Level.load(editor.document.path)
    (door,), (mud,), (link,) = level.doors.values(), level.terrain, level.links
    assert (door.name, door.open, door.key, door.shape.bounds) == (
        "gate 2",
        True,
        "staff",
        (9.5, 9, 10.5, 12),
    )
    assert (level.markers["start"], level.markers["marker 1"].bounds) == ((2, 2), (16, 1, 19, 4))
    assert (mud.name, mud.speed, mud.cost) == ("mud", 0.25, 4)
    assert (link.start, link.end, link.cost, link.one_way) == ((7, 3), (13, 3), 2, True)
    hands.click((4, 6), button=3)
    assert editor.document.level.terrain == ()
    hands.press("ctrl+z")
    assert editor.document.level.terrain == level.terrain


def test_a_key_switches_the_grid_lines(halves):
    _, hands = halves
    hands.press("v")
    plain = hands.frame()
    hands.press("l")
    assert 0.01 < (hands.frame() != plain).any(axis=2).mean() < 0.3
