"""A Tiled map's own art, as it is read, saved and recorded."""

import copy
import json
import pickle
import shutil

import msgspec
import numpy as np
import pytest
from PIL import Image

from footfall.game import FootfallError, Level, Simulation
from footfall.game.files import as_png
from footfall.game.levels.art.model import corners_of, pictures_at
from footfall.game.levels.level import artwork_of
from footfall.game.recording.artwork import store_artwork, stored_artwork
from footfall.game.recording.header import Header
from footfall.game.tools.viewer.drawing.tile_planes import TilePlane
from tests.art import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILES,
    above,
    layer,
    load,
    mosaic,
    objects,
    painted,
    tile_data,
    write_sheet,
)

FULL, ONE = [[1, 2, 3], [4, 1, 2]], [[0, 0, 0], [0, 3, 0]]
BLINKING = """<tile id="0"><animation><frame tileid="1" duration="100"/>
<frame tileid="2" duration="0"/><frame tileid="3" duration="250"/></animation></tile>"""


@pytest.fixture
def folder(tmp_path):
    write_sheet(tmp_path)
    return tmp_path


def random_gids(rng, *shape):
    gids = rng.integers(0, 5, shape)
    return gids | (rng.integers(0, 8, shape) << 29) * (gids > 0)


def test_tiles_are_cut_flipped_and_placed(folder):
    level = load(
        folder, layer("a", [[1, 2 | FLIP_X, 3 | FLIP_Y], [4 | FLIP_DIAGONAL | FLIP_X, 0, 4]])
    )
    rows = (
        [TILES[0], TILES[1][:, ::-1], TILES[2][::-1]],
        [np.rot90(TILES[3], -1), 0 * TILES[0], TILES[3]],
    )
    assert np.array_equal(painted(level, 12, 8), np.vstack([np.hstack(row) for row in rows]))


@pytest.mark.parametrize("seed", range(4))
def test_translucent_layers_blend_as_pillow_blends_them(tmp_path, seed):
    rng = np.random.default_rng(seed)
    write_sheet(tmp_path, tiles := rng.integers(0, 256, (4, 4, 4, 4), np.uint8))
    expected, layers = Image.new("RGBA", (60, 40)), []
    for _ in range(3):
        gids, (x, y), opacity = random_gids(rng, 10, 15), rng.integers(0, 9, 2), rng.random()
        tint = rng.integers(0, 256, 3, np.uint8)
        inner = layer("a", gids, f'offsetx="{x}" opacity="{opacity}"')
        layers.append(f'<group offsety="{y}" tintcolor="#{bytes(tint).hex()}">{inner}</group>')
        pixels = (mosaic(gids, tiles) * [*tint / 255, opacity]).round().astype(np.uint8)
        expected.alpha_composite(Image.fromarray(pixels), (x, y))
    found = painted(load(tmp_path, *layers, size=(15, 10)), 60, 40)
    assert np.abs(found - np.asarray(expected.convert("RGBa"), int)).max() <= 4


@pytest.mark.parametrize("order", ["right-down", "left-up"])
def test_large_tiles_overlap_in_the_render_order(folder, order):
    level = load(folder, layer("a", [[0, 0, 0], [1, 2, 0]]), cell=2, more=f'renderorder="{order}"')
    shared = TILES[1][:, :2] if order == "right-down" else TILES[0][:, 2:]
    assert np.array_equal(
        painted(level, 6, 4), np.hstack([TILES[0][:, :2], shared, TILES[1][:, 2:]])
    )


def test_tiles_that_are_fitted_to_small_cells_keep_every_pixel(folder):
    level = load(folder, layer("a", FULL), cell=3, tileset='tilerendersize="grid"')
    step = TilePlane(art := artwork_of(level), art.below, (0, 0, 0, 0)).step_for(0.01)
    assert np.array_equal(painted(level, 12, 8, step=step), mosaic(FULL))


def test_from_afar_tiles_are_averaged(folder):
    gids = random_gids(np.random.default_rng(1), 8, 8)
    level = load(folder, layer("a", gids), size=(8, 8))
    for step in (2, 4):
        means = mosaic(gids).reshape(32 // step, step, -1, step, 4).mean(axis=(1, 3))
        assert np.abs(painted(level, 32 // step, 32 // step, step=step) - means).max() <= 2


def test_far_chunks_cost_only_their_tiles(folder):
    chunk = '<chunk x="{0}" y="{0}" width="3" height="2">' + tile_data(FULL) + "</chunk>"
    chunks = chunk.format(-40000) + chunk.format(40000)
    data = f'<data encoding="base64" compression="zlib">{chunks}</data>'
    level = load(folder, f'<layer name="a">{data}</layer>', more='infinite="1"')
    art = artwork_of(level)
    assert len(art.below.tiles) == 12
    walls = Level.load(folder / "a.tmx", walls="a").walls
    assert [wall.shape.bounds for wall in walls] == [(0, 80000, 3, 80002), (80000, 0, 80003, 2)]
    for corner in (-160000, 160000):
        at = art.axes.inverse().points(complex(*level.from_pixels((corner, corner))))
        assert np.array_equal(painted(art, 12, 8, corner=at), mosaic(FULL))


def test_an_image_layer_repeats_and_has_a_clear_colour(folder):
    Image.fromarray(TILES[0]).save(folder / "b.png")
    image = f'<image source="b.png" trans="{bytes(TILES[0][0, 0, :3]).hex()}"/>'
    level = load(folder, f'<imagelayer offsetx="5" offsety="4" repeatx="1">{image}</imagelayer>')
    holed = TILES[0].copy()
    holed[0, 0] = 0
    row = np.roll(np.tile(holed, (1, 3, 1)), 5, axis=1)
    assert np.array_equal(painted(level, 12, 8), np.vstack([0 * row, row]))


def test_frames_last_as_long_as_they_say(folder):
    level = load(folder, layer("a", [[1 | FLIP_X, 3, 0]] * 2), tiles=BLINKING)
    for time, gid in ((0, 2), (0.099, 2), (3 / 30, 4), (0.349, 4), (21 / 60, 2), (3500.2, 4)):
        assert np.array_equal(painted(level, 8, 4, time=time), mosaic([[gid | FLIP_X, 3]]))


def test_tile_objects_stand_on_their_bottom_left_corners(folder):
    things = '<object gid="2" x="4" y="8"/><object gid="3" x="8" y="0" rotation="90"/>'
    pixels = painted(load(folder, objects("things", above("false") + things)), 12, 8)
    assert np.array_equal(pixels[4:, 4:8], TILES[1])
    assert np.array_equal(pixels[:4, 8:], np.rot90(TILES[2], -1))


def test_standing_objects_are_sized_aligned_flipped_and_animated(folder):
    thing = f'<object gid="{1 | FLIP_X}" x="6" y="4" width="8" height="2"/>'
    level = load(folder, objects("a", thing), tiles=BLINKING, tileset='objectalignment="center"')
    art = artwork_of(level)
    tiles = art.tiles[art.standing["tile"]]
    corners = art.axes.points(corners_of(tiles)).ravel().tolist()
    assert corners == [2.5 + 1.25j, 0.5 + 1.25j, 0.5 + 0.75j, 2.5 + 0.75j]
    assert art.axes.points(art.standing["foot"]).tolist() == [1.5 + 0.75j]
    assert np.array_equal(art.pictures[pictures_at(art.frames, tiles, 0.2)[0]], TILES[3])


def test_a_cup_stands_before_the_table_that_it_is_on(folder):
    table = objects("tables", '<object gid="1" x="0" y="8" width="8" height="8"/>')
    cups = objects("cups", '<object gid="2" x="2" y="4"/><object gid="2" x="9" y="5"/>')
    table, on_it, beside = artwork_of(load(folder, table, cups)).standing["foot"].imag
    assert beside < table < on_it < table + 0.01


GROUND, ROOF, PEOPLE = layer("a", FULL), layer("b", ONE), objects("people")


@pytest.mark.parametrize(
    ("layers", "chosen", "is_above"),
    [
        ([GROUND, ROOF], None, False),
        ([GROUND, layer("b", ONE, inside=above())], None, True),
        ([GROUND, f"<group>{above()}{ROOF}</group>"], None, True),
        (
            [GROUND, f"<group>{above()}{layer('b', ONE, inside=above('false'))}</group>"],
            None,
            False,
        ),
        ([GROUND, PEOPLE, ROOF], None, True),
        ([GROUND, PEOPLE, ROOF, objects("Collisions")], None, True),
        ([GROUND, PEOPLE, layer("b", ONE, inside=above("false"))], None, False),
        ([PEOPLE, GROUND, ROOF], None, False),
        ([GROUND, objects("doors"), ROOF], None, False),
        ([GROUND, ROOF, PEOPLE], None, False),
        ([GROUND, layer("Above Player", ONE), PEOPLE], None, True),
        ([GROUND, layer("Roofs", ONE), layer("chimneys", ONE)], None, False),
        ([GROUND, ROOF], "B*", True),
        ([GROUND, PEOPLE, layer("b", ONE, inside=above())], [], False),
    ],
)
def test_which_layers_lie_over_the_characters(folder, layers, chosen, is_above):
    art = artwork_of(load(folder, *layers, options={"above": chosen}))
    assert (len(art.above.tiles), len(art.below.tiles) >= 6) == (is_above, True)


@pytest.mark.parametrize(("hide", "left"), [("hero", 1), ("Key", 1), ("th*", 0), ([], 2)])
def test_pictures_are_hidden_by_name_class_or_layer(folder, hide, left):
    things = '<object name="Hero" gid="1" x="0" y="4"/><object gid="2" x="4" y="4"/>'
    options = {"tiles": '<tile id="1" type="key"/>', "options": {"hide": hide}}
    level = load(folder, objects("things", things), **options)
    assert (len(artwork_of(level).standing), len(level.objects)) == (left, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"above": "rof"}, "layer for above= 'rof'; did you mean 'roof'"),
        ({"hide": ["roof", "x"]}, "layer or object for hide= 'x'"),
        ({"above": 3}, "above= takes a list of names"),
    ],
)
def test_bad_choices_are_refused(folder, options, message):
    with pytest.raises(FootfallError, match=message):
        load(folder, layer("roof", ONE), options=options)


def test_only_maps_have_art_to_choose(folder):
    (folder / "a.txt").write_text("#.\n..")
    for source in (folder / "a.txt", "#.\n.."):
        with pytest.raises(FootfallError, match="above"):
            Level.load(source, above="roof")


@pytest.mark.parametrize("spoil", ["sheet.png", "a.tmx"])
@pytest.mark.parametrize("how", ["gone", "damaged"])
def test_what_cannot_be_read_is_named(folder, spoil, how):
    level, sound = load(folder, GROUND), (folder / spoil).read_bytes()
    (folder / spoil).unlink() if how == "gone" else (folder / spoil).write_bytes(b"\x89PNG oh")
    art = artwork_of(level)
    assert (len(art.tiles), len(art.problems), spoil in art.problems[0]) == (0, 1, True)
    (folder / spoil).write_bytes(sound)
    assert np.array_equal(painted(level, 12, 8), mosaic(FULL))


def rich_level(folder):
    things = '<object name="hero" gid="2" x="0" y="4"/><object gid="1" x="4" y="8" rotation="9"/>'
    layers = GROUND, layer("rock", ONE), ROOF, objects("things", things)
    options = {"walls": "rock", "above": "b", "hide": "hero"}
    level = load(folder, *layers, tiles=BLINKING, more='backgroundcolor="#102030"', options=options)
    level.add_box((0.5, 0.5), (1, 1))
    return level


def summary(art):
    arrays = art.frames, art.tiles, art.standing, *art.below, *art.above
    pictures = [each.tobytes() for each in art.pictures]
    return [each.tolist() for each in arrays], pictures, art.axes, art.background, art.added_walls


def test_copies_saves_and_level_files_keep_the_art(tmp_path):
    (folder := tmp_path / "game" / "maps").mkdir(parents=True)
    write_sheet(folder)
    expected = summary(art := artwork_of(level := rich_level(folder)))
    assert (len(art.above.at), len(art.standing), art.added_walls) == (1, 1, (1,))
    Simulation(level).save(tmp_path / "a.save")
    saved = Simulation.load(tmp_path / "a.save").level
    for each in (copy.deepcopy(level), pickle.loads(pickle.dumps(level)), saved):
        assert summary(artwork_of(each)) == expected
    level.save(folder.parent / "a.json")
    shutil.move(folder.parent, tmp_path / "moved")
    assert summary(artwork_of(Level.load(tmp_path / "moved" / "a.json"))) == expected


def recorded(level):
    store_artwork(header := Header(1, 60, "", 0, {}), level)
    return json.loads(msgspec.json.encode(header))


def read_header(document):
    return stored_artwork(msgspec.json.decode(json.dumps(document), type=Header))


def test_a_recording_holds_the_art_whole(folder):
    level = rich_level(folder)
    assert summary(read_header(recorded(level))) == summary(artwork_of(level))


def test_a_header_whose_parts_do_not_fit_is_refused_or_harmless(folder):
    document, refused = recorded(rich_level(folder)), 0
    stored = document["tile_art"]
    tables = [stored[name] for name in ("frames", "tiles", "standing")]
    spots = [(table, key) for table in tables for key in table] + [(stored, "pixels")]
    spots += [(stored[name], index) for name in ("below", "above") for index in range(3)]
    values = [holder[key] for holder, key in spots]
    for (holder, key), own in zip(spots, values, strict=True):
        for other in ["", own[:8], *values]:
            holder[key] = other
            try:
                painted(read_header(document), 12, 8)
            except FootfallError as error:
                refused += "it is damaged" in str(error)
        holder[key] = own
    assert refused > 0.7 * len(spots) * (len(spots) + 2)


def test_the_one_picture_of_an_older_recording_becomes_a_tile():
    header = Header(1, 60, "", 0, {}, art=(as_png(Image.fromarray(mosaic(FULL))), (1, 1, 4, 3)))
    assert np.array_equal(painted(art := stored_artwork(header), 12, 8), mosaic(FULL))
    assert art.axes.points(np.array([0, 12 + 8j])).tolist() == [1 + 3j, 4 + 1j]


def test_real_maps_are_covered_without_seams(data):
    level = Level.load(data / "tiled/examples/orthogonal-outside.tmx", walls=[])
    assert painted(level, 720, 496)[..., 3].min() == 255
    level = Level.load(data / "tiled/examples/isometric_grass_and_water.tmx", walls=[])
    for step in (1, 4, 32):  # its tiles have soft edges
        side = 256 // step
        assert painted(level, side, side, corner=-128 + 256j, step=step)[..., 3].min() > 240
