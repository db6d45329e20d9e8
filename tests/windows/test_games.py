"""The games, played through in a real window."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

from footfall.components import Access, Vision
from footfall.components.marks import MARKS, SOUNDS
from footfall.game import Pathfinder
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.scenarios.battle.armies import Soldier, War
from footfall.scenarios.colony.play import Guard
from footfall.scenarios.colony.village import Blueprint
from tests.scenarios.test_state import score

KEYS = {"d": 1, "w": 1j, "a": -1, "s": -1j}
THINKING_TIME = 5  # ticks
SMALL = 640, 420


def start(name, **parameters):
    return Run(find_scenario(name), {"play": True, **parameters}, tick_rate=30, is_watched=True)


@pytest.fixture
def game(hands_on):
    def open_window(run):
        from footfall.game.tools.viewer.watch_window import Watcher

        hands = hands_on(Watcher(run, None, run.scenario.overlays))
        if run.is_game:
            hands.resize(*SMALL)
        hands.screen.step()
        hands.screen.is_paused = not run.is_game
        hands.frame()
        return hands, hands.screen, run.sim

    return open_window


def keep(hands, name):
    """Set FOOTFALL_PICTURES to a folder to look at the games."""
    pixels = hands.frame()
    if folder := os.environ.get("FOOTFALL_PICTURES"):
        Image.fromarray(pixels[::-1]).save(Path(folder) / f"{name}.png")
    assert not hands.screen.message.text  # as of a missing picture
    return pixels.astype(int)


def words(sim, kind):
    return " ".join(mark.words for mark in sim.draw._marks.drawn if mark.kind == kind)


def captions(sim):
    return words(sim, "caption")


def play(window, ticks):
    """Run ticks without drawing them, and leave the game unpaused."""
    window.step(ticks)
    window.is_paused = False


def way_past(guards, level, thief, goal):
    level = level.copy()
    for spot in guards.positions + 0.4 * guards.velocities:
        level.add_terrain(shapely.Point(spot).buffer(1.8, quad_segs=2), cost=30)
    finder = Pathfinder(level, radius=0.35, access=thief.component(Access))
    return shapely.LineString(finder.find(thief.position, goal).points).interpolate(0.9).coords[0]


def burgle(sim, hold, step, until="won"):
    """Run for each goal in turn, keeping clear of the guards."""
    thief, guards = sim.agents[0], sim.group(Vision)
    while not ((done := score(sim))[until] or done["caught"]) and sim.time < 90:
        goal = "way out" if done["jewels"] else "jewels" if done["key"] else "key"
        way = complex(*way_past(guards, sim.level, thief, goal)) - complex(*thief.position)
        hold({key for key, it in KEYS.items() if (way / it).real > 0.38 * abs(way)} | {"shift"})
        step(THINKING_TIME)
    return done[until]


def fingers(change):
    """A function that holds just the keys that it is given."""
    held = set()

    def hold(keys):
        if keys != held:
            change(sorted(held - keys), sorted(keys - held))
            held.symmetric_difference_update(held ^ keys)

    return hold


def on_keyboard(hands):
    def change(up, down):
        moves = [("keyup", it) for it in up] + [("keydown", it) for it in down]
        hands.do(*(word for verb, key in moves for word in (verb, "--delay", 0, key)))

    return fingers(change)


def wins_after(delay):
    sim = start("heist").sim
    sim.step(1 + delay)
    hold = fingers(lambda up, down: [*map(sim.input.release, up), *map(sim.input.press, down)])
    return burgle(sim, hold, sim.step)


def test_the_heist_is_won_and_replays_and_films_as_it_looked(game, hands_on, footfall, tmp_path):
    from footfall.game.tools.viewer.playback import Replayer

    delay = next(filter(wins_after, range(0, 900, 60)))
    (run := start("heist")).record(path := tmp_path / "heist.rec")
    hands, window, sim = game(run)
    hold, step = on_keyboard(hands), partial(play, window)
    keep(hands, "heist-start")
    step(delay)
    pictures = {}
    for goal in ("key", "jewels", "won"):
        assert burgle(sim, hold, step, until=goal)
        window.game.tell("")
        pictures[sim.tick] = keep(hands, f"heist-{goal}")
    hold(set())
    assert words(sim, "banner") == "You got away with the jewels!"
    run.stop_recording()
    window.history.run_to((end := sim.tick) // 2)
    window.history.run_to(end)
    assert (score(window.run.sim)["won"], window.history.differs_at) == (True, None)
    window.window.close()

    hands = hands_on(replay := Replayer(recording := FrameReader(path), run.scenario.overlays))
    hands.resize(*SMALL)
    replay.game.tell("")
    assert "heard" in recording.events().kind
    assert [it.path for it in recording.frame_at(end)[SOUNDS]][-1] == "assets/win.wav"
    for tick, played in pictures.items():
        replay.seek(tick)
        assert (np.abs(keep(hands, "heist-replayed") - played).max(axis=2) > 24).mean() < 0.001
    options = "--size", 160, "--out", (film := tmp_path / "heist.mp4")
    assert footfall("render", path, "--at", end / 30 - 0.3, *options)[::2] == (0, "")
    assert b"mp4a" in film.read_bytes()


def test_sneaking_is_silent_the_vault_is_locked_and_a_caught_thief_loads(game):
    hands, window, sim = game(start("heist"))
    thief, heard = sim.agents[0], []
    thief.position = (20, 7.4)
    sim.on("heard", heard.append)
    hands.do("keydown", "Down")
    play(window, 45)
    hands.do("keyup", "Down")
    assert (thief.position.y, heard) == (pytest.approx(6.3, abs=0.01), [])
    assert words(sim, "text") == "Locked"
    keep(hands, "heist-locked")
    hands.press("F5")
    saved = sim.state_hash()
    hands.do("keydown", "shift", "keydown", "Up")
    play(window, 30)
    keep(hands, "heist-heard")
    hands.do("keyup", "shift", "keyup", "Up")
    play(window, 900)
    assert (score(sim)["caught"], words(sim, "banner")) == (True, "Caught!")
    window.update(0), window.update(1)
    keep(hands, "heist-caught")
    hands.press("F9")
    assert (window.run.sim.state_hash(), window.history.is_over) == (saved, False)
    hands.press("Escape")
    keep(hands, "heist-menu")
    assert any("guards hear" in does for _, does in window.game.menu.keys)


def test_the_skirmish_is_won(game):
    hands, window, sim = game(start("skirmish", infantry=12, tanks=2, fliers=2))
    centre, army = window.camera.centre, sim.group()
    hands.move_to((0.5, 1))
    hands.do("mousedown", 1)
    hands.move_to((10, 15))
    window.step()
    keep(hands, "skirmish-dragging")
    hands.do("mouseup", 1)
    hands.press("f")
    hands.click((12, 19))
    window.step(2)
    assert (window.camera.centre, army.busy.all(), "line" in captions(sim)) == (centre, True, True)
    window.step(300)
    for _ in range(3):
        hands.press("f")
        window.step()
    hands.click((39, 8.5))
    window.step(600)
    keep(hands, "skirmish-marching")
    window.step(3000)
    assert score(sim)["won"]
    keep(hands, "skirmish-won")


def test_the_towers_hold_through_a_save_and_a_load(game):
    hands, window, sim = game(start("towers"))
    for y in (7, 5, 9, 3, 11, 1, 13):
        hands.click((7, y))
        play(window, 1)
    assert (score(sim)["built"], words(sim, "text").count("seal")) == (6, 1)
    keep(hands, "towers-refused")
    for y in (13, 11, 9, 7, 5):
        hands.click((11, y))
        play(window, 1)
    assert (score(sim)["built"], score(sim)["wave"]) == (10, 0)  # the gold has run out
    click_button(hands, "Next wave")
    hands.move_to((15, 9))
    play(window, 136)
    assert (score(sim)["wave"], score(sim)["killed"] > 0) == (1, True)
    keep(hands, "towers-fighting")
    hands.press("F5")
    play(window, 30)
    later = sim.state_hash()
    hands.press("F9")
    play(window, 30)
    sim = window.run.sim
    assert sim.state_hash() == later
    for plot in ((11, 5), (11, 3), (15, 1), (15, 3), (15, 5), (15, 7)):
        hands.press("space")
        play(window, 60)
        hands.click(plot)
    play(window, 3000)
    assert (score(sim)["won"], words(sim, "banner")) == (True, "The keep stands!")
    keep(hands, "towers-won")


def test_a_keep_without_towers_falls_and_the_game_starts_again(game):
    hands, window, sim = game(start("towers"))
    keep(hands, "towers-start")
    hands.press("space")
    play(window, 900)
    assert (score(sim)["won"], words(sim, "banner")) == (False, "The keep has fallen.")
    window.update(0), window.update(1)
    keep(hands, "towers-lost")
    hands.press("Return")
    assert (window.history.is_over, score(window.run.sim)["leaked"]) == (False, 0)


def click_button(hands, label):
    from footfall.game.tools.viewer.drawing.buttons import button_of

    marks, camera = hands.screen.frame_now()[MARKS], hands.screen.camera
    (mark,) = (it for it in marks if (it.kind, it.words) == ("button", label))
    left, bottom, right, top = button_of(mark, camera.width, camera.height).box
    hands.frame()
    hands.move_to_pixel((left + right) / 2, (bottom + top) / 2)
    hands.do("click", "--delay", 0, 1)
    play(hands.screen, 1)


def test_a_colony_builds_what_is_marked_arms_a_guard_and_stands(game):
    hands, window, sim = game(start("colony", colonists=50, items=200, raiders=1, lull=18))
    hands.click((31, 25))
    play(window, 1)
    assert len(sim.things(Blueprint)) == 42
    click_button(hands, "Wall")
    hands.drag((15.5, 22.5), (15.5, 26.5))
    play(window, 1)
    assert len(sim.things(Blueprint)) == 47
    play(window, 600)
    keep(hands, "colony-raid")
    while score(sim)["built"] < 25:
        play(window, 60)
    click_button(hands, "Arm a guard")
    assert len(sim.group(Guard)) == 3
    play(window, 9000)
    assert words(sim, "banner").startswith("Victory!")
    assert (sim.room_at((31, 25)).shape.area, len(sim.room_at((31, 25)).doors)) == (20, 1)
    keep(hands, "colony-won")


def test_a_colony_without_walls_or_guards_falls(game):
    hands, window, sim = game(start("colony", colonists=3, items=20, raiders=20, lull=1))
    hands.do("keydown", "a")
    play(window, 900)
    hands.do("keyup", "a")
    assert (sim.camera.center[0] < 33, words(sim, "banner")[:6]) == (True, "Defeat")
    keep(hands, "colony-lost")


def battle_with_wounded(side):
    """So few men make for a close fight, which a test must not leave to chance."""
    run = start("battle", size=30)
    for man in run.sim.resource(War).armies[side].men:
        man.component(Soldier).health = 4
    return run


def test_an_army_that_holds_the_bank_wins(game):
    hands, window, sim = game(battle_with_wounded(1))
    blues = sim.group()[:30]
    hands.drag(blues.positions.min(axis=0) - 1, blues.positions.max(axis=0) + 1)
    play(window, 1)
    hands.click((33, 26), button=3)
    play(window, 15)
    assert blues.busy.all()
    keep(hands, "battle-marching")
    play(window, 600)
    keep(hands, "battle-front")
    play(window, 6000)
    assert words(sim, "banner").startswith("Victory!")
    keep(hands, "battle-won")


def test_an_army_that_wades_into_a_larger_one_loses(game):
    hands, window, sim = game(battle_with_wounded(0))
    click_button(hands, "Attack!")
    play(window, 6000)
    assert words(sim, "banner").startswith("Defeat")
    keep(hands, "battle-lost")
