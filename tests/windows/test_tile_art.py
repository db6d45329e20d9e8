"""Pictures of tile art, and of a game's scenery."""

from pathlib import Path

import numpy as np
import pytest
from shapely import box

from footfall.components import Look
from footfall.game import Level, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from tests.art import above, layer, load, mosaic, objects, write_sheet

pytestmark = pytest.mark.usefixtures("virtual_screen")
GRASS, BRICK, WATER, LEAF = COLOURS = (40, 160, 60), (200, 60, 40), (30, 60, 220), (240, 240, 20)
PLAIN = np.uint8([np.full((4, 4, 4), (*colour, 255)) for colour in COLOURS])
FIELD = layer("ground", [[1, 1, 1]] * 2)
RIPPLING = """<tile id="2"><animation><frame tileid="2" duration="100"/>
<frame tileid="3" duration="200"/></animation></tile>"""


@pytest.fixture
def folder(tmp_path):
    write_sheet(tmp_path, PLAIN)
    return tmp_path


def seen(sim, *points):
    """The colours at some points of a level of 3 × 2 m, in the game view."""
    picture = sim.render((120, 80), game=True)
    return [picture.getpixel((int(x * 40), int(80 - y * 40))) for x, y in points]


def pictures(sim, size, views):
    """The game view from each centre and height in turn, by one renderer as in a window."""
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    renderer = FrameRenderer(world_of(sim))
    with Canvas(sim.level.bounds, size, True) as canvas:
        for sim.camera.center, sim.camera.height in views:
            yield np.asarray(canvas.picture(renderer, frame_of(world_of(sim)), (), None))


def test_every_pixel_of_a_wide_map_shows_as_the_camera_goes_about(tmp_path):
    write_sheet(tmp_path)
    rng = np.random.default_rng(0)
    gids = rng.integers(1, 5, (80, 1500)) | rng.integers(0, 8, (80, 1500)) << 29
    sim = Simulation(load(tmp_path, layer("a", gids), size=(1500, 80)))
    spots = np.column_stack([rng.integers(10, 1490, 12), rng.integers(6, 74, 12)]).tolist()
    views = [(spot, 12) for spot in spots]
    for (x, y), picture in zip(spots, pictures(sim, (240, 144), views), strict=True):
        expected = mosaic(gids[74 - y : 86 - y, x - 10 : x + 10])[..., :3]
        assert np.array_equal(picture, expected.repeat(3, axis=0).repeat(3, axis=1))


def test_no_zoom_or_offset_opens_a_seam_or_darkens_an_edge(folder):
    rng, tiles = np.random.default_rng(1), PLAIN.copy()
    tiles[1] = tiles[0] * (rng.random((4, 4, 1)) < 0.5)  # grass with holes, over grass
    write_sheet(folder, tiles)
    layers = layer("a", np.ones((300, 300))), layer("b", np.full((300, 300), 2), inside=above())
    sim = Simulation(load(folder, *layers, size=(300, 300)))
    views = [(tuple(rng.uniform(120, 180, 2)), height) for height in np.geomspace(0.7, 190, 20)]
    for picture in pictures(sim, (97, 83), views):
        assert np.abs(picture - np.array(GRASS)).max() <= 2


@pytest.mark.parametrize("height", [7.3, 55.5])
def test_scrolling_moves_the_picture_and_changes_nothing_in_it(tmp_path, height):
    write_sheet(tmp_path)
    gids = np.random.default_rng(2).integers(1, 5, (100, 100))
    sim = Simulation(load(tmp_path, layer("a", gids), size=(100, 100)))
    views = [((50 + pixels * height / 80, 50), height) for pixels in (0, 0.37, 0.81, 1.43)]
    first, *rest = (each.astype(int) for each in pictures(sim, (80, 80), views))
    for picture in rest:
        assert min(np.abs(first[:, n : n + 76] - picture[:, :76]).max() for n in range(3)) <= 2


def test_characters_go_under_roofs_and_round_objects(folder):
    roof = layer("roof", [[4, 0, 0], [0, 0, 0]], inside=above())
    posts = objects("posts", '<object gid="2" x="4" y="5"/><object gid="2" x="8" y="3"/>')
    sim = Simulation(load(folder, FIELD, posts, roof))
    for point in ((0.5, 1.5), (1.5, 1.4), (2.5, 1.1)):
        sim.spawn(point, Look(color="#ff0000"), radius=0.3)
    under, behind, before = seen(sim, (0.5, 1.5), (1.5, 1.4), (2.5, 1.28))
    assert (under, behind) == (LEAF, BRICK)
    assert before != BRICK


def test_a_replay_is_animated_without_the_maps_files(folder):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    things = objects("things", '<object gid="3" x="4" y="8"/>')
    layers = layer("a", [[1, 1, 1], [3, 1, 1]]), things, layer("b", [[0, 0, 0], [0, 0, 3]])
    sim = Simulation(load(folder, *layers, tiles=RIPPLING), tick_rate=20)
    recorder = Recorder(world_of(sim), folder / "a.rec", "a", Path())
    sim.run(0.4)
    recorder.close()
    for name in ("a.tmx", "sheet.png"):
        (folder / name).unlink()
    renderer = FrameRenderer(reader := FrameReader(folder / "a.rec"))
    with Canvas(sim.level.bounds, (120, 80), True) as canvas:
        for tick, colour in ((1, WATER), (2, LEAF), (6, WATER), (5, LEAF)):
            picture = canvas.picture(renderer, reader.frame_at(tick), (), None)
            assert [picture.getpixel((x, 60)) for x in (20, 60, 100)] == [colour] * 3


def test_a_door_or_a_wall_takes_its_picture_with_it(folder):
    door = '<object name="gate" type="door" gid="2" x="0" y="8"/>'
    things = objects("things", door + '<object type="wall" gid="4" x="8" y="8"/>')
    ground = layer("ground", [[1, 1, 1], [1, 1, 3]])
    sim = Simulation(load(folder, ground, things, options={"walls": "wall"}))
    assert seen(sim, (0.5, 0.5), (2.5, 0.5)) == [GRASS, LEAF]
    sim.door("gate").close()
    sim.save(folder / "a.save")
    assert seen(Simulation.load(folder / "a.save"), (0.5, 0.5), (2.5, 0.5)) == [BRICK, LEAF]
    sim.remove(sim.level.walls[0])
    assert seen(sim, (0.5, 0.5), (2.5, 0.5)) == [BRICK, WATER]


def test_a_game_shows_over_art_only_what_has_been_built(folder):
    level = load(folder, FIELD, layer("walls", [[2, 0, 0], [0, 0, 0]]), options={"walls": "walls"})
    level.add_marker("home", box(1, 0, 2, 1))
    level.add_terrain(box(2, 0, 3, 1), speed=0.5, name="mud")
    level.add_link((1.2, 0.2), (2.8, 0.8))
    picture = np.asarray(Simulation(level).render((120, 80), game=True))
    expected = mosaic([[2, 1, 1], [1, 1, 1]], PLAIN)[..., :3]
    assert np.array_equal(picture, expected.repeat(10, axis=0).repeat(10, axis=1))
    level.add_wall(box(1, 1, 2, 2))
    (sim := Simulation(level)).add_wall(box(2, 1, 3, 2))
    painted, before, during = seen(sim, (0.5, 1.5), (1.5, 1.5), (2.5, 1.5))
    assert painted == BRICK
    assert before == during != GRASS


def test_without_art_a_player_sees_what_can_be_felt():
    level = Level(3, 2)
    level.add_terrain(box(0, 0, 1, 1), speed=0.5)
    level.add_terrain(box(1, 0, 2, 1), 4, name="deep water")
    level.add_terrain(box(2, 0, 3, 1), 4)
    level.add_door("gate", box(0, 1, 1, 2), open=False)
    level.add_marker("home", box(2, 1, 3, 2))
    points = [(x + 0.5, y + 0.5) for y in (0, 1) for x in (0, 1, 2)]
    mud, water, costly, door, floor, marked = seen(Simulation(level), *points)
    assert (len({mud, water, door, floor}), costly, marked) == (4, floor, floor)


@pytest.mark.parametrize("is_game", [False, True])
def test_invisible_walls_and_doors_are_left_out(is_game):
    sim = Simulation(Level(3, 2))
    empty = sim.render(90, game=is_game)
    sim.add_wall(box(0.5, 0.5, 1, 1)).add(Look(visible=False))
    assert sim.render(90, game=is_game) == empty
    sim.add_door("gate", box(2, 0.2, 2.8, 1), open=False).add(Look(visible=False))
    assert np.array_equal(*(np.asarray(it)[-22:] for it in (sim.render(90, game=is_game), empty)))


def test_a_missing_image_is_named(folder):
    sim = Simulation(load(folder, FIELD))
    (folder / "sheet.png").unlink()
    with pytest.warns(UserWarning, match="a.tmx lacks art: the image 'sheet.png' is missing"):
        sim.render(64)
