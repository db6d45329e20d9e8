"""The game view in a real window: the camera, menus, saving, the end of a game, and replays."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from shapely import box

from footfall.components import Look
from footfall.game import Level, Simulation, scenario, watch
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.runs import Run
from tests.windows.conftest import Hands

SMALL = 640, 420


@dataclass
class Score:
    jumps: int = 0
    built: int = 0
    clicks: tuple = ()
    answer: int = -1


def field():
    level = Level(80, 40)
    level.add_wall(box(44, 10, 46, 30))
    return level


async def converse(sim):
    sim.resource(Score).answer = await sim.ask("Will you go?", ["I will", "I stay"])


def play(sim, dt):
    hero, score, keys = sim.agents[0], sim.resource(Score), sim.input
    hero.drive(np.multiply(keys.direction, hero.speed))
    score.jumps += keys.pressed("space")
    score.built += sim.draw.button((12, 40), "Build")
    score.clicks += tuple(map(tuple, keys.clicks))
    if keys.pressed("t"):
        sim.start(converse)
    if keys.pressed("k"):
        sim.stop()
    if keys.pressed("v"):
        sim.draw.banner("You have won!")
        sim.stop()


@scenario(level=field, game=True)
def quest(sim, reads=""):
    sim.camera.follow(sim.spawn((40, 20), Look("lime"), speed=3))
    sim.camera.height = 12
    sim.input.describe("space", "jump")
    sim.add_system(play)
    sim.add_system(lambda sim, dt: [sim.input.held(name) for name in reads.split()])


@pytest.fixture
def game(hands_on):
    def open_window(run=None, at=0, **settings):
        from footfall.game.tools.viewer.watch_window import Watcher

        values = {"reads": settings.pop("reads", "")}
        run = run or Run(quest, values, **{"tick_rate": 20, "is_watched": True, **settings})
        hands = hands_on(window := Watcher(run, None, [], at))
        hands.resize(*SMALL)
        wait(window, 0.1)
        return hands, window

    return open_window


def wait(window, seconds):
    for _ in range(round(seconds * 20)):
        window.update(0.05)


def keep(hands, name):
    """Set FOOTFALL_PICTURES to a folder to look at them."""
    if folder := os.environ.get("FOOTFALL_PICTURES"):
        Image.fromarray(hands.frame()[::-1]).save(Path(folder) / f"{name}.png")


def click_item(hands, label):
    from footfall.game.tools.viewer.menus import _layout_of

    buttons = _layout_of(hands.screen.camera, hands.screen.game.menu).buttons
    left, bottom, right, top = next(it.box for it in buttons if it.lines[0].startswith(label))
    hands.move_to_pixel((left + right) / 2, (bottom + top) / 2)
    hands.do("click", "--delay", 0, 1)


def walk(hands, key, seconds):
    hands.do("keydown", key)
    wait(hands.screen, seconds)
    hands.do("keyup", key)
    wait(hands.screen, 0.5)


def place_of(window):
    return window.run.sim.agents[0].position


def score_of(window):
    return window.run.sim.resource(Score)


def test_the_window_shows_only_the_game_and_no_viewers_input_works(game):
    hands, window = game()
    assert window.game.notice == "Esc: menu and keys"
    keep(hands, "hint")
    wait(window, 4)
    sim, plain = window.run.sim, hands.frame()
    assert np.abs(plain[::-1] - np.array(sim.render(SMALL, game=True), int)).max() <= 2
    hands.press("q", "h", "c", "p", "r", "1", "6", "l", "plus", "comma", "Home", "ctrl+Left")
    hands.drag((38, 18), (42, 22))
    hands.click((40, 20))
    hands.click((42, 20), button=3)
    hands.click((42, 20), button=4)
    hands.move_to_pixel(300, 42)
    hands.do("click", "--delay", 0, 1)
    tick = sim.tick
    wait(window, 0.5)
    assert (window.run.sim, sim.tick - tick) == (sim, pytest.approx(10, abs=1))
    assert np.array_equal(hands.frame(), plain)


def test_the_hero_holds_still_while_the_world_glides_and_no_tap_is_lost(game):
    hands, window = game(tick_rate=2)
    hands.press("d", "space", "space")
    wait(window, 0.95)  # the next tick reads them, and the hero moves in the one after
    centres, heroes = [], []
    for _ in range(5):
        heroes.append(hands.frame(0.07)[180:240, 290:350].copy())
        centres.append(window.camera.centre.real)
    assert all(np.array_equal(each, heroes[0]) for each in heroes)
    assert np.diff(centres) == pytest.approx([0.07 * 2 * (place_of(window).x - 40)] * 4)
    assert (place_of(window).x > 40.5, score_of(window).jumps) == (True, 2)


def test_clicks_go_through_the_camera_but_not_through_buttons(game):
    hands, window = game()
    walk(hands, "w", 1)
    hands.frame()
    hands.move_to_pixel(320 + 70, 210 - 35)
    hands.do("mousedown", 1, "mousemove_relative", 30, 0, "mouseup", 1)
    hands.move_to_pixel(30, 420 - 52)
    hands.do("click", "--delay", 0, 1)
    hands.press("t")
    wait(window, 0.2)
    hands.frame()
    hands.press("2")
    wait(window, 0.2)
    (x, y), score = place_of(window), score_of(window)
    assert score.clicks == (pytest.approx((x + 2, y - 1), abs=0.05),)
    assert (score.built, score.answer, y > 22) == (1, 1, True)
    hands.move_to_pixel(320, 210)
    hands.do("keydown", "w")
    hands.frame(0.25), hands.frame(0.25), hands.frame(0.05)
    hands.do("keyup", "w")
    assert window.run.sim.input.mouse == pytest.approx(place_of(window), abs=0.4)


def test_the_pause_menu_lists_the_keys_and_stops_the_game(game):
    hands, window = game()
    hands.press("Escape", "space", "Escape", "Down", "q", "a")
    tick = window.run.sim.tick
    wait(window, 0.5)
    keys = window.game.menu.keys
    assert keys[:3] == [
        ("WASD, arrows", "move"),
        ("Space", "jump"),
        ("Also used", "K, T, V, Click"),
    ]
    assert (window.run.sim.tick, window.program_keys()) == (tick, keys[:3])
    keep(hands, "menu")
    click_item(hands, "Resume")
    wait(window, 0.5)
    assert (window.run.sim.tick > tick, score_of(window), place_of(window)) == (
        True,
        Score(),
        (40, 20),
    )
    hands.press("Escape")
    click_item(hands, "Quit")
    assert window.window.context is None


def test_a_game_that_reads_the_windows_keys_still_has_a_way_to_them(game, saves):
    hands, window = game(reads="escape f1 f5 f9 ctrl q")
    hands.press("Escape", "F1", "F5", "ctrl+q")
    assert (window.game.is_on, window.game.menu, saves.exists()) == (True, None, False)
    assert window.game.notice == "F10: menu and keys"
    hands.press("ctrl+F5", "F10")
    assert (saves.exists(), ("Ctrl+F9", "load") in window.game.menu.keys) == (True, True)
    hands.press("ctrl+F1")
    assert not window.game.is_on
    hands.press("ctrl+F1")
    assert window.game.is_on


def test_f1_goes_back_in_the_viewer_and_the_game_plays_on_from_there(game):
    hands, window = game()
    walk(hands, "a", 2)
    hands.press("F1", "q", "1", "ctrl+Left", "ctrl+Left")
    hands.frame()
    assert window.camera.centre.real == 40
    keep(hands, "viewer")
    hands.press("F1")
    tick, furthest = window.history.tick, window.history.furthest
    wait(window, 0.5)
    hands.frame()
    assert (window.history.tick, furthest - tick, window.shown_overlays) == (tick, 40, ())
    assert "in the past" in window.game.notice
    hands.press("space")
    wait(window, 1)
    assert (score_of(window).jumps, window.history.furthest < furthest) == (1, True)
    assert (window.run.sim.input.direction, place_of(window).x > 37) == ((0, 0), True)


def test_an_ended_game_waits_for_a_key_that_is_meant(game):
    hands, window = game()
    walk(hands, "w", 0.5)
    hands.press("k")
    ended = window.run
    for _ in range(8):
        wait(window, 0.2)
        hands.press("Return")
    assert (window.run, window.game.menu.title) == (ended, "The game has ended")
    keep(hands, "ended")
    wait(window, 0.6)
    hands.press("Return")
    assert (place_of(window), window.game.menu) == ((40, 20), None)
    hands.press("v")
    wait(window, 1)
    hands.frame()
    assert window.game.menu.title == ""
    keep(hands, "won")
    click_item(hands, "Start again")
    wait(window, 0.2)
    assert (window.run.sim.tick < 6, score_of(window)) == (True, Score())


def test_a_save_outlives_its_window_and_a_loss_and_is_its_games_alone(game, saves):
    hands, window = game()
    hands.press("F9")
    assert "no saved game" in window.game.notice
    hands.do("keydown", "w")
    wait(window, 0.5)
    hands.press("F5")
    hands.do("keyup", "w")
    saved, (file,) = place_of(window), saves.iterdir()
    assert window.game.notice == "Saved"
    hands.press("k")
    wait(window, 1)
    before = file.read_bytes()
    hands.press("F5")
    assert (file.read_bytes(), "Not saved" in window.message.text) == (before, True)
    click_item(hands, "Load")
    assert (place_of(window), window.game.menu, window.message.text) == (saved, None, "")
    window.window.close()
    hands, window = game(seed=7)
    hands.press("F9")
    wait(window, 1)
    assert place_of(window) == pytest.approx(saved, abs=0.5)  # W was down, and has not stuck
    window.window.close()
    hands, window = game(reads="x")
    hands.press("F9", "F5")
    assert (place_of(window), file.read_bytes(), len([*saves.iterdir()])) == ((40, 20), before, 2)


def test_a_failure_to_save_or_load_is_shown_and_loses_nothing(game, saves):
    hands, window = game()
    saves.write_text("not a folder")
    hands.press("F5")
    assert "Not saved" in window.message.text
    saves.unlink()
    hands.press("F5")
    walk(hands, "d", 0.5)
    (file,), history, state = saves.iterdir(), window.history, window.run.sim.state_hash()
    file.write_bytes(file.read_bytes()[:-9])
    hands.press("F9")
    assert (window.history, window.run.sim.state_hash()) == (history, state)
    assert "Not loaded" in window.message.text
    keep(hands, "not-loaded")


def test_a_recording_plays_through_a_load_as_the_game_looked(game, hands_on, tmp_path):
    from footfall.game.tools.viewer.playback import Replayer

    (run := Run(quest, {}, tick_rate=20)).record(tmp_path / "quest.rec")
    hands, window = game(run)
    hands.press("F5")
    walk(hands, "s", 0.5)
    jump = window.history.tick
    hands.press("F9")
    walk(hands, "d", 0.5)
    hands.press("F5")
    history, ticks = window.history, jump + window.history.tick - window.history.first
    history._checkpoints.give_up()  # so that it has to read the save again, which has been replaced
    history.run_to(history.first + 1)
    history.run_to(history.furthest)
    last, seconds = np.array(window.run.sim.render(SMALL, game=True), int), window.run.sim.time
    history.recordings.close()
    assert (history.differs_at, history.recordings.files) == (None, [tmp_path / "quest.rec"])
    window.window.close()

    hands = hands_on(replay := Replayer(reader := FrameReader(tmp_path / "quest.rec"), []))
    hands.resize(*SMALL)
    assert (reader.ticks, reader.frame_at(ticks).time) == (ticks, pytest.approx(seconds))
    replay.seek(jump + 0.5)
    hands.frame()
    assert replay.camera.centre.imag == 20
    wait(replay, 5)
    assert replay.game.menu.title == "The recording has ended"
    upper = np.abs(hands.frame()[::-1] - last)[:150]
    assert (upper.max(axis=2) > 40).sum() < 20
    hands.press("Return", "F1")
    assert (replay.position, replay.game.is_on) == (0, False)


def test_watch_plays_saves_and_starts_again_from_where_it_began(virtual_screen, monkeypatch):
    from footfall.game.tools.viewer.watch_window import Watcher

    sim, steps = Simulation(field(), tick_rate=20), 0
    quest(sim)
    sim.step(7)

    def count(sim, dt):
        nonlocal steps
        steps += 1

    def user(window):
        hands = Hands(window)
        walk(hands, "w", 0.5)
        hands.press("F5", "k")
        saved = place_of(window), sim.tick
        wait(window, 1)
        hands.press("F9")
        assert (place_of(window), sim.tick) == saved
        hands.press("k")
        wait(window, 1)
        hands.press("r")
        assert (place_of(window), sim.tick, steps) == ((40, 20), 7, 0)
        wait(window, 0.5)
        hands.press("ctrl+q")
        assert window.window.context is None

    sim.add_system(count)
    monkeypatch.setattr(Watcher, "show", user)
    watch(sim, game=True)
    assert sim.tick - 7 == steps > 5


def test_a_crash_and_a_missing_file_are_told(game):
    hands, window = game()
    window.run.sim.spawn((42, 20), Look(image="nowhere.png"))
    hands.frame(0.1)
    assert "nowhere.png" in window.message.text
    window.run.sim.add_system(lambda sim, dt: 1 / 0)
    wait(window, 1)
    assert ("ZeroDivision" in window.message.text, window.game.menu.title) == (
        True,
        "The game has crashed",
    )
    keep(hands, "crashed")


def test_keys_are_known_by_where_they_are(game):
    hands, window = game(reads="1")
    held = window.run.sim.input.held
    for order in (("1", "Shift_L"), ("Shift_L", "1")):
        hands.do("keydown", order[0], "keydown", order[1])
        wait(window, 0.1)
        assert held("1")
        hands.do("keyup", order[0], "keyup", order[1])
        wait(window, 0.1)
        assert not held("1")
    hands.press("F1")
    for _ in range(2):
        hands.do("keydown", "Shift_L", "keydown", "equal", "keyup", "Shift_L", "keyup", "equal")
    assert window.speed == 4


def test_the_viewer_skips_ahead_restarts_at_its_moment_and_keeps_a_failure(game):
    @scenario(level=field)
    def story(sim):
        sim.expect.eventually(sim.spawn((2, 2)).at((70, 2)), within=1)

    hands, window = game(Run(story, {}, tick_rate=20), at=10)
    window.restart()
    assert (window.history.tick, window.is_paused) == (10, True)
    hands.press("ctrl+Right")
    while window.history.tick < 30 and window._ticks_to_skip:
        window.update(0)
    assert window.history.furthest == 30
    window.history.run_to(5)
    assert "failed at 1.00 s" in window._notices()[0]


FILMED = """
import wave
from footfall.components import Look
from footfall.game import Level, scenario

with wave.open(__file__ + ".wav", "wb") as file:
    file.setparams((1, 1, 8000, 0, "NONE", ""))
    file.writeframes(bytes([0, 0, 255, 255]) * 200)

@scenario(level=Level(60, 60), seconds=1, tick_rate=2, game=True)
def story(sim):
    sim.camera.follow(hero := sim.spawn((30, 30), Look("lime"), speed=3))
    sim.camera.height = 9
    hero.go_to((50, 30))
    sim.spawn((34, 33), Look("red"))
    sim.add_system(lambda sim, dt: sim.draw.sound("story.py.wav"))
"""


@pytest.mark.parametrize("source", ["story.py", "story.rec"])
def test_a_games_film_is_wide_and_smooth(virtual_screen, footfall, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    Path("story.py").write_text(FILMED)
    assert footfall("run", "story.py", "--record", "story.rec")[0] == 0
    for name, *more in (["a.gif"], ["a.mp4"], ["a.png", "--no-game"]):
        assert footfall("render", source, "--size", 320, "--out", name, *more)[0] == 0
    with Image.open("a.gif") as film, Image.open("a.png") as plan:
        assert (film.size, plan.size, film.n_frames) == ((320, 180), (320, 320), 17)
        frames = np.array([each.convert("RGB") for each in ImageSequence.Iterator(film)], int)
    redness = frames[..., 0] - frames[..., 1]
    heroes, others = ([np.nonzero(it > 150)[1].mean() for it in sign * redness] for sign in (-1, 1))
    assert heroes == pytest.approx([159.5] * 17, abs=1)
    assert (np.diff(others) < -1).all()
    assert b"mp4a" in Path("a.mp4").read_bytes()
