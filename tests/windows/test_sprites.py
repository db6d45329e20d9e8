"""Pictures of sheets, of looks on everything, and of the order that they are drawn in."""

import numpy as np
import pytest
from PIL import Image
from shapely import box

from footfall.components import Look, Velocity
from footfall.game import Level, Sheet, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.drawing.camera import Camera

pytestmark = pytest.mark.usefixtures("virtual_screen")
SIZE = 252, 172  # so that a level of 12 × 8 has 20 pixels to a metre
RED, LIME, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
MARK = 200  # the blue of a numbered frame, whose red is 10 times its number


@pytest.fixture(autouse=True)
def art(tmp_path, monkeypatch):
    """A sheet of 4 × 4 numbered frames, each green in its right half; and some plain squares."""
    monkeypatch.chdir(tmp_path)
    pixels = np.full((32, 32, 3), MARK, np.uint8)
    pixels[..., 0] = 10 * np.arange(16).reshape(4, 4).repeat(8, 0).repeat(8, 1)
    pixels[..., 1] = 255 * (np.arange(32) % 8 >= 4)
    Image.fromarray(pixels).save("sheet.png")
    for name, colour in {"red": RED, "lime": LIME, "blue": BLUE}.items():
        Image.new("RGB", (4, 4), colour).save(f"{name}.png")


def new_sim(**options):
    return Simulation(Level(12, 8), **options)


def colours_in(picture, *points):
    camera = Camera(*picture.size)
    camera.fit((0, 0, 12, 8), margin=6)
    spots = [camera.to_screen(complex(*point)) for point in points]
    return [picture.getpixel((int(x), picture.height - 1 - int(y))) for x, y in spots]


def shown(sim, *places):
    """At each place: the frame's number, and which way its right half lies."""
    picture, found, ways = sim.render(SIZE), [], {"right": 1, "up": 1j, "left": -1, "down": -1j}
    for x, y in places:
        points = [(x + 0.17 * it.real, y + 0.17 * it.imag) for it in ways.values()]
        colours = colours_in(picture, *points)
        assert all(blue == MARK for _, _, blue in colours)
        greens = [green for _, green, _ in colours]
        way = max(range(4), key=lambda it: (greens[it] - greens[it - 2], -(it % 2)))
        found.append((round(colours[0][0] / 10), list(ways)[way]))
    return found


def numbers_over(sim, place, ticks):
    numbers = []
    for _ in range(ticks):
        numbers.append(shown(sim, place())[0][0])
        sim.step()
    return numbers


def test_speed_chooses_the_animation_unless_one_is_set():
    sim = new_sim(tick_rate=4)
    orc = Sheet("sheet.png", 8, fps=4, idle=0, walk=[1, 2, 3], hit=[4, 5], die=[6, 7], once="die")
    agent = sim.spawn((1, 4), look := Look(image=orc, turn="none", size=1), speed=1)
    assert numbers_over(sim, lambda: agent.position, 2) == [0, 0]
    agent.go_to((11, 4))
    assert numbers_over(sim, lambda: agent.position, 5) == [0, 1, 2, 3, 1]
    look.animation = "hit"
    assert numbers_over(sim, lambda: agent.position, 3) == [4, 5, 4]
    look.animation = "die"
    assert numbers_over(sim, lambda: agent.position, 4) == [6, 7, 7, 7]


def test_things_walk_too_and_a_crowd_is_out_of_step():
    sim, hen = new_sim(), Sheet("sheet.png", 8, idle=0, walk=range(1, 9))
    places = [(x, 4) for x in range(1, 11)]
    things = sim.place_many(places, Look(image=hen, turn="flip"), Velocity(-1, 0))
    numbers, ways = zip(*shown(sim, *places), strict=True)
    assert (len(set(numbers) - {0}) > 5, 0 in numbers, set(ways)) == (True, False, {"left"})
    sim.step()
    things.discard(Velocity)
    assert set(shown(sim, *places)) == {(0, "left")}


@pytest.mark.parametrize(
    ("turn", "animations", "wanted"),
    [
        ("rotate", {}, [(0, "right"), (0, "up"), (0, "left"), (0, "down")]),
        ("flip", {}, [(0, "right"), (0, "right"), (0, "left"), (0, "right")]),
        ("none", {}, [(0, "right")] * 4),
        ("rotate", {"walk": [[1], [2], [3], [4]]}, [(it, "right") for it in (3, 4, 2, 1)]),
        (
            "rotate",
            {"idle": {"down": 1, "up": 2, "right": 3}},
            [(3, "right"), (2, "right"), (3, "left"), (1, "right")],
        ),
    ],
)
def test_turning(turn, animations, wanted):
    sim, places = new_sim(), [(2, 4), (4, 4), (6, 4), (8, 4)]
    for number, place in enumerate(places):
        look = Look(image=Sheet("sheet.png", 8, **animations), turn=turn, size=1)
        sim.spawn(place, look, facing=90 * number)
    assert shown(sim, *places) == wanted


def test_eight_directions():
    sim, places = new_sim(), [(1 + 1.2 * it, 4) for it in range(8)]
    sheet = Sheet("sheet.png", 8, idle=[[it] for it in range(8)])
    for place, facing in zip(places, (270, 180, 0, 90, 225, 315, 135, 45), strict=True):
        sim.spawn(place, Look(image=sheet), facing=facing)
    assert [number for number, _ in shown(sim, *places)] == list(range(8))


def test_a_doors_sheet_shows_it_swing():
    level = Level(12, 8)
    level.add_door("gate", box(5, 3, 6, 4), open=False)
    sim = Simulation(level, tick_rate=8)
    door = sim.door("gate")
    door.add(Look(image=Sheet("sheet.png", 8, open=[1, 2, 3], shut=[2, 1, 0])))
    for wanted in ([0, 0], [1, 2, 3, 3], [2, 1, 0, 0]):
        assert numbers_over(sim, lambda: (5.5, 3.5), len(wanted)) == wanted
        door.toggle()


def put(sim, kind, x, y, colour):
    """Something of 2 × 2 m, or as round as that."""
    look = Look(colour, size=2) if "plain" in kind else Look(image=f"{colour}.png", size=2)
    square = box(x - 0.05, y - 0.05, x + 0.05, y + 0.05)
    if "agent" in kind:
        return sim.spawn((x, y), look, radius=0.01, facing=180)
    if "thing" in kind:
        return sim.place((x, y), look)
    if kind == "door":
        return sim.add_door(f"{x} {y}", square, open=False).add(look)
    return (sim.add_wall if kind == "wall" else sim.add_obstacle)(square).add(look)


@pytest.mark.parametrize("seed", range(3))
def test_the_lower_is_in_front_whatever_it_is(seed):
    kinds = ["agent", "plain agent", "thing", "plain thing", "crate", "door", "wall"]
    sim, rng, middles = new_sim(), np.random.default_rng(seed), []
    for x, y in [(x, y) for x in (1.5, 4.5, 7.5, 10.5) for y in (1.5, 4, 6.5)]:
        for index in rng.permutation(2):
            put(sim, rng.choice(kinds), x, y + 0.3 * index, ("red", "blue")[index])
        middles.append((x + 0.1, y + 0.15))
    assert all(red > 200 > 50 > blue for red, _, blue in colours_in(sim.render(SIZE), *middles))


def test_the_order_holds_between_a_crowd_of_small_sprites_and_a_large_one():
    sim = new_sim()
    sim.place_many(np.mgrid[3:9:0.2, 1:7:0.2].reshape(2, -1).T, Look(image="red.png", size=0.3))
    sim.spawn((6, 4), Look(image="blue.png", size=4))
    assert colours_in(sim.render(SIZE), (6, 3.7), (6, 4.3), (8.5, 4.3)) == [RED, BLUE, RED]


def test_what_is_carried_is_as_deep_as_its_carrier_and_hidden_with_it():
    sim = new_sim()
    porter = sim.spawn((5, 4), look := Look(image="red.png", size=2, label="porter"), facing=90)
    porter.carry(sim.place((1, 1), Look(image="lime.png", size=1, label="load")))
    assert colours_in(sim.render(SIZE), (5, 4.2), (5.8, 4)) == [LIME, RED]
    look.visible = False
    assert sim.render(SIZE) == new_sim().render(SIZE)


def test_a_plain_crate_hides_the_foot_of_what_is_behind_it():
    sim = new_sim()
    sim.add_obstacle(box(4, 3, 6, 4)).add(Look("blue"))
    sim.place((4.5, 4.5), Look(image="red.png", size=2))
    sim.place((6, 2.5), Look(image="lime.png", size=2))
    assert colours_in(sim.render(SIZE), (4.5, 3.8), (4.5, 4.5), (5.8, 3.2)) == [BLUE, RED, LIME]


def test_a_walls_picture_repeats_over_what_is_left_of_it():
    sim, sheet = new_sim(), Sheet("sheet.png", 8, idle=5)
    sim.add_wall(box(1, 1, 9, 2) | box(1, 1, 2, 6)).add(Look(image=sheet))
    sim.carve(box(4, 0, 5, 3))
    assert set(shown(sim, (1.5, 5.5), (1.5, 1.5), (3.5, 1.5), (8.5, 1.5))) == {(5, "right")}
    picture = sim.render(SIZE)
    assert all(blue != MARK for _, _, blue in colours_in(picture, (4.5, 1.5), (3, 3), (9.2, 1.5)))
    seams = colours_in(picture, *[(x, 1.5) for x in np.arange(5.1, 8.9, 0.04)])
    assert {blue for _, _, blue in seams} == {MARK}


def test_the_scenery_leaves_out_what_looks_draw():
    from footfall.game.tools.viewer.drawing.fixtures import drawn_by_looks

    sim = new_sim()
    looks = Look("red"), Look(visible=False), Look(label="plain")
    for number, look in enumerate(looks):
        sim.add_wall(box(1, 2 * number, 9, 2 * number + 1)).add(look)
        sim.add_door(str(number), box(10, number, 11, number + 1)).add(look)
    sim.carve(box(4, 0, 5, 8))
    frame = frame_of(world_of(sim))
    walls, doors = drawn_by_looks(frame)
    assert (walls, doors) == ({it for it in frame.walls if it.shape.bounds[1] < 4}, {"0", "1"})


def test_the_game_view_has_no_names_tints_or_rings():
    plain, troubled = new_sim(), new_sim()
    for sim in (plain, troubled):
        sim.add_wall(box(6, 0, 7, 8))
    plain.spawn((2, 4))
    troubled.spawn((2, 4), name="Ada").go_to((10, 4))
    troubled.step(3)
    assert plain.render(SIZE) != troubled.render(SIZE)
    assert plain.render(SIZE, game=True) == troubled.render(SIZE, game=True)


@pytest.mark.parametrize("size", [0.2, 0.55, 1.37, 6.1])
def test_frames_neither_bleed_nor_have_dark_fringes(size):
    pixels = np.full((36, 36, 4), (255, 0, 0, 255), np.uint8)
    pixels[12:24, 12:24], pixels[12:24, 12:18] = 0, 255  # half white, and half clear black
    Image.fromarray(pixels).save("odd.png")
    Image.new("RGB", (1, 1), "white").save("white.png")
    sim = new_sim()
    sim.place((6, 7.9), Look(image="white.png", size=30))
    sim.spawn((6.01, 4.03), Look(image=Sheet("odd.png", 12, idle=4), size=size), facing=20)
    assert np.asarray(sim.render(SIZE)).min() >= 253


def test_a_large_picture_is_crisp_when_enlarged_and_smooth_when_shrunk():
    Image.fromarray(np.uint8(np.indices((600, 600)).sum(axis=0) % 2 * 255)).save("checks.png")
    sim = new_sim()
    look = sim.place((6, 4), Look(image="checks.png", size=600 * 9.3 / 20)).component(Look)
    assert np.isin(np.asarray(sim.render(SIZE)), (0, 255)).mean() > 0.9
    look.size = 7.3
    assert np.abs(np.asarray(sim.render(SIZE), int)[30:140, 70:180] - 128).max() < 20


def test_more_pictures_than_the_atlas_holds(monkeypatch):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.drawing import atlas, sprites

    monkeypatch.setattr(atlas, "_FIRST_SIDE", 16)
    monkeypatch.setattr(atlas, "_MOST_SIDE", 64)
    images = [Image.new("RGBA", (16, 16), (it, 255 - it, 0, 255)) for it in range(200)]
    with Canvas((0, 0, 1, 1), 64) as canvas:
        monkeypatch.setitem(canvas.painter._resources, atlas.Atlas, atlas.Atlas())
        for first, count in ((0, 3), (0, 16), (10, 16), (0, 200), (150, 2)):
            cutouts = [*map(sprites.whole_of, images[first : first + count])]
            spots = canvas.painter.resource(atlas.Atlas).bind(cutouts, [4] * count).astype(int)
            texture = bound_texture(canvas.painter.resource(atlas.Atlas).side)
            reds = [set(texture[y : y + h, x : x + w, 0].ravel()) for x, y, w, h in spots]
            assert reds == [{it} for it in range(first, first + count)]


def bound_texture(side):
    from pyglet import gl

    pixels = np.zeros((side, side, 4), np.uint8)
    gl.glGetTexImage(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (Sheet("sheet.png", 64, wave=0), "32 × 32 pixels, too small for frames of 64 × 64"),
        (Sheet("sheet.png", 10, wave=0), "no whole number of frames of 10 × 10"),
        (Sheet("sheet.png", 8, wave=[15, 16]), "has 16 frames .* no frame 16 for .* 'wave'"),
        (Sheet("sheet.png", 8, waves=0), "no animation 'wave'; did you mean 'waves'"),
        ("sheet.png", "cannot play 'wave'"),
    ],
)
def test_a_sheet_that_does_not_fit_gives_a_warning(image, message):
    sim = new_sim()
    sim.spawn((6, 4), Look(animation="wave")).component(Look).image = image
    with pytest.warns(UserWarning, match=message):
        sim.render(SIZE)


def test_margins_and_spacing():
    spaced = Image.new("RGB", (21, 21), "red")
    spaced.paste(Image.open("sheet.png").crop((8, 8, 16, 16)), (11, 11))
    spaced.save("spaced.png")
    sim = new_sim()
    sim.place((6, 4), Look(image=Sheet("spaced.png", 8, margin=2, spacing=1, idle=3)))
    assert shown(sim, (6, 4)) == [(5, "right")]


def test_a_replay_shows_the_frames_that_the_run_did(tmp_path):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    sim, live = new_sim(tick_rate=10), []
    sheet = Sheet("sheet.png", 8, fps=7, idle=[0, 1, 2], walk=[3, 4, 5], open=[6, 7, 8])
    (agent := sim.spawn((10, 6), Look(image=sheet, turn="flip", size=2), speed=1)).go_to((8, 6))
    sim.place((1, 1), Look(image=sheet, size=2), Velocity(1, 0))
    door, crate = (
        sim.add_door("gate", box(1, 5, 3, 7), open=False),
        sim.add_obstacle(box(5, 3, 6, 4)),
    )
    for fixture in (door, crate, wall := sim.add_wall(box(8, 1, 11, 2))):
        fixture.add(Look(image=sheet, label="it"))
    sim.step(7)
    state, recorder = sim.snapshot(), Recorder(world_of(sim), tmp_path / "a.rec", "", tmp_path)
    acts = {
        2: door.open,
        3: lambda: setattr(agent.component(Look), "animation", "open"),
        5: lambda: sim.remove(wall),
        6: lambda: setattr(crate, "position", (6, 3)),
        8: lambda: sim.restore(state),
    }
    for tick in range(12):
        acts.get(tick, lambda: None)()
        sim.step()
        live.append(np.asarray(sim.render(SIZE), int))
    recorder.close()
    (tmp_path / "sheet.png").unlink()
    reader = FrameReader(tmp_path / "a.rec")
    with Canvas(sim.level.bounds, SIZE) as canvas:
        for tick, wanted in enumerate(live, 1):
            picture = canvas.picture(FrameRenderer(reader), reader.frame_at(tick), (), None)
            assert (np.abs(np.asarray(picture) - wanted).max(axis=2) > 5).sum() < 100
