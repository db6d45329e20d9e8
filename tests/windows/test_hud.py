"""Marks, buttons and questions, as they are drawn."""

import numpy as np
import pytest
from PIL import Image

from footfall.components import Look, Team, Vision
from footfall.components.input import ButtonClick, Question
from footfall.game import Level, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of

pytestmark = pytest.mark.usefixtures("virtual_screen")
WIDTH, HEIGHT = SIZE = 320, 160  # so a metre is 16 pixels
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    art = Image.new("RGB", (4, 2), RED)
    art.putpixel((0, 0), BLUE)
    art.save("art.png")
    return Simulation(Level(20, 10), tick_rate=5)


def picture(sim):
    return np.asarray(sim.render(size=SIZE, game=True), int)


def picture_of(source, frame, pointer=None, is_pressing=False):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    with Canvas(source.level.bounds, SIZE, is_game=True) as canvas:
        canvas.painter.pointer, canvas.painter.is_pressing = pointer, is_pressing
        image = canvas.picture(FrameRenderer(source), frame, (), None)
        canvas.painter.pointer = None
    return np.asarray(image, int)


def has(pixels, colour):
    return np.abs(pixels - colour).max(axis=2) < 40


def extent(mask):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda draw, at: draw.text(at, "Gold: 40", screen=True),
        lambda draw, at: draw.bar(at, 0.5, screen=True),
        lambda draw, at: draw.image(at, "art.png", size=32, screen=True),
        lambda draw, at: draw.button(at, "Build"),
    ],
    ids=["text", "bar", "image", "button"],
)
def test_screen_marks_hug_their_corners(sim, draw):
    blank = picture(sim)
    for x, y in ((12, 12), (-12, 12), (12, -12), (-12, -12)):
        draw(sim.draw, (x, y))
        left, top, right, bottom = extent((picture(sim) != blank).any(axis=2))
        assert 12 <= (left if x > 0 else WIDTH - right) <= 14
        assert 12 <= (top if y > 0 else HEIGHT - bottom) <= 18
        sim.step()


def test_screen_marks_are_drawn_in_order_and_each_corner_counts_from_its_own_edge(sim):
    panel = [(10, 100), (-10, 100), (-10, -10), (10, -10)]
    sim.draw.circle((60, 125), 10, color="blue", fill=True, screen=True)
    sim.draw.shape(panel, color="red", fill=True, screen=True)
    sim.draw.circle((-60, -35), 10, color="blue", fill=True, screen=True)
    assert extent(has(picture(sim), RED)) == (10, 100, 310, 150)
    assert extent(has(picture(sim), BLUE)) == (250, 115, 270, 135)


def test_an_image_is_upright_crisp_and_as_long_as_its_size(sim):
    sim.draw.image((10, 5), "art.png", size=4)
    pixels = picture(sim)
    assert extent(has(pixels, RED)) == (128, 64, 192, 96)
    assert extent(has(pixels, BLUE)) == (128, 64, 144, 80)


@pytest.mark.parametrize(("fraction", "filled"), [(-1, 0), (0.25, 25), (0.6, 60), (7, 100)])
def test_a_bar_is_filled_by_its_fraction(sim, fraction, filled):
    sim.draw.bar((10, 10), fraction, color="red", size=(104, 16), screen=True)
    assert has(picture(sim), RED)[18].sum() == pytest.approx(filled, abs=1)


def test_thousands_of_mixed_marks_take_a_few_calls(sim, monkeypatch):
    from footfall.game.tools.viewer.drawing.painter import Painter

    for point in np.random.default_rng(0).uniform(0, 10, (1000, 2)):
        sim.draw.image(point, "art.png")
        sim.draw.bar(point, 1, color="lime")
    calls, draw = [], Painter.draw
    monkeypatch.setattr(Painter, "draw", lambda *a, **k: calls.append(draw(*a, **k)))
    assert has(picture(sim), (0, 255, 0)).sum() > 1000
    assert len(calls) < 20


@pytest.mark.parametrize("way", ["agent", "point", "offset"])
def test_a_bar_keeps_its_place_over_a_body_between_ticks(sim, way):
    (ann := sim.spawn((2, 5), Look("blue"))).go_to((18, 5))
    x_and_y = lambda: np.add(ann.position, (0, way == "offset"))  # noqa: E731
    sim.add_system(
        lambda sim, dt: sim.draw.bar(ann if way == "agent" else x_and_y(), 1, color="red")
    )
    sim.step(10)
    earlier, middles = frame_of(world := world_of(sim)), []
    sim.step()
    for share in (0, 0.3, 0.7, 1):
        frame = frame_of(world).between(earlier, share)
        left, _, right, bottom = extent(has(picture_of(world, frame), RED))
        middles.append((left + right) / 2)
        assert middles[-1] == pytest.approx(16 * frame.agents.at[0].real, abs=0.6)
        assert way != "agent" or bottom < 80 - 16 * frame.radii[0]
    assert middles[-1] - middles[0] > 3


def test_marks_are_hidden_with_their_agents_and_things(sim):
    sim.spawn((2, 5), Team("us"), Vision(5, 360))
    sim.camera.fog = sim.add_fog("us")
    near, far = ([sim.spawn((x, 5)), sim.place((x, 3))] for x in (4, 16))
    sim.step(2)
    for each in far:
        sim.draw.bar(each, 1, color="red")
        sim.draw.text(each, "HHH", color="red", size=30)
        sim.draw.line((2, 5), each, color="red")
    sim.draw.bar(np.add(far[0].position, (0, 0.6)), 1, color="red")
    assert not has(picture(sim), RED).any()
    for each, colour in zip(near, (RED, BLUE), strict=True):
        sim.draw.bar(each, 1, color=colour)
        assert has(picture(sim), colour).any()


def test_marks_go_with_an_invisible_agent(sim):
    sim.draw.bar(sim.spawn((4, 5), Look(visible=False)), 1, color="red")
    assert not has(picture(sim), RED).any()


async def ask(sim, *options):
    await sim.ask("Will you go?", options, speaker="Ann")


def test_a_replay_shows_the_same_hud_without_the_files(sim, tmp_path):
    ann = sim.spawn((10, 7))

    def hud(sim, dt):
        sim.draw.image(ann, "art.png", size=2)
        sim.draw.bar(ann, sim.tick / 5)
        sim.draw.text((-4, 4), sim.tick, screen=True, size=20)
        sim.draw.button((4, 4), "Build")

    sim.add_system(hud)
    sim.start(ask, sim, "I will", "I stay")
    recorder = Recorder(world_of(sim), tmp_path / "a.rec", "test", tmp_path)
    sim.step(3)
    recorder.close()
    live = picture(sim)
    (tmp_path / "art.png").unlink()
    reader = FrameReader(tmp_path / "a.rec")
    assert np.abs(picture_of(reader, reader.frame_at(3)) - live).max() < 8
    assert np.abs(picture_of(reader, reader.frame_at(2)) - live).max() > 100


def test_a_click_chooses_the_button_that_lights_up_under_it(sim):
    from footfall.game.tools.viewer.drawing.buttons import choice_at, choice_for_key, covers

    for x, is_enabled in ((4, True), (104, True), (204, False)):
        sim.draw.button((x, 4), "Buy", enabled=is_enabled)
    frame, spots = frame_of(world := world_of(sim)), [(x, HEIGHT - 15) for x in (20, 120, 220, 90)]
    choices = [choice_at(frame, *SIZE, *spot) for spot in spots]
    assert choices == ["Buy", ButtonClick("Buy", 1), None, None]
    assert [covers(frame, *SIZE, *spot) for spot in spots] == [True, True, True, False]
    plain, lit, pressed, disabled = (
        picture_of(world, frame, *how) for how in ((), (spots[1],), (spots[1], True), (spots[2],))
    )
    assert extent((lit != plain).any(axis=2))[:2] == (104, 4)
    assert pressed.sum() < lit.sum()
    assert (disabled == plain).all()
    sim.start(ask, sim, "a", "b")
    sim.step()
    frame = frame_of(world)
    assert [choice_for_key(frame, key) for key in ("1", "2", "3", "enter")] == [0, 1, None, None]
    assert {choice_at(frame, *SIZE, x, 30) for x in range(WIDTH)} == {None, 0, 1}


@pytest.mark.parametrize("size", [(200, 150), (320, 900), (1920, 1080)])
@pytest.mark.parametrize("count", [1, 3, 5])
def test_a_dialogue_holds_all_of_its_text_within_any_picture(size, count):
    from footfall.game.tools.viewer.drawing.dialogue import dialogue_of
    from footfall.game.tools.viewer.drawing.text import width_of

    question = Question("The well has run dry again. " * 5, ("I will go and look",) * count, "Ann")
    dialogue = dialogue_of(question, *size)
    left, bottom, right, top = dialogue.box
    assert (0 <= left < right <= size[0], 0 <= bottom < top <= size[1]) == (True, True)
    assert " ".join(dialogue.lines).split() == question.text.split()
    assert max(width_of(line, dialogue.font) for line in dialogue.lines) < right - left
    boxes = np.array([button.box for button in dialogue.buttons])
    assert ((boxes[:, :2] > (left, bottom)) & (boxes[:, 2:] < (right, top))).all()


def test_text_grows_with_its_size_and_a_banner_is_in_the_middle(sim):
    widths = []
    for size in (20, 40):
        sim.draw.text((10, 5), "HHHH", color="red", size=size)
        left, _, right, _ = extent(has(picture(sim), RED))
        widths.append(right - left)
        sim.step()
    assert widths[1] == pytest.approx(2 * widths[0], rel=0.1)
    sim.draw.banner("THE END", color="red")
    left, top, right, bottom = extent(has(picture(sim), RED))
    assert (left + right, top + bottom) == pytest.approx(SIZE, abs=6)


def test_the_painters_scale_enlarges_its_text(sim):
    from footfall.game.tools.viewer.canvas import Canvas

    with Canvas(sim.level.bounds, SIZE) as canvas:
        canvas.painter.scale = 2
        large = canvas.painter.text(["paused"], 0, 0)
        canvas.painter.scale = 1
        assert large == pytest.approx(np.multiply(canvas.painter.text(["paused"], 0, 0), 2), abs=4)
