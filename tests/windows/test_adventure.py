"""The adventure, played to a win and to a loss in a real window."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from footfall.game.recording.reading import FrameReader
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.scenarios.adventure import walkthrough
from footfall.scenarios.adventure.quest import MOST_HEARTS, Quest

SIZE = 800, 480
THINKING_TIME = 4  # ticks


class Player:
    def __init__(self, hands):
        self.hands, self.window, self.held = hands, hands.screen, set()
        hands.resize(*SIZE)
        self.wait(1)

    def wait(self, ticks):
        """Run ticks without drawing them, however long they take."""
        self.window.step(ticks)
        self.window.is_paused = False

    @property
    def sim(self):
        return self.window.run.sim

    @property
    def quest(self):
        return self.sim.resource(Quest)

    def hold(self, keys):
        words = [word for key in sorted(self.held - keys) for word in ("keyup", "--delay", 0, key)]
        words += [
            word for key in sorted(keys - self.held) for word in ("keydown", "--delay", 0, key)
        ]
        if words:
            self.hands.do(*words)
        self.held = keys

    def click_the_first_answer(self):
        from footfall.game.tools.viewer.drawing.dialogue import dialogue_of

        self.look("asked")
        left, bottom, right, top = dialogue_of(self.sim.input.question, *SIZE).buttons[0].box
        self.hands.move_to_pixel((left + right) / 2, (bottom + top) / 2)
        self.hands.do("click", "--delay", 0, 1)

    def play_until(self, is_done, keys=walkthrough.best_keys):
        while not (is_done() or self.window.history.is_over):
            assert self.sim.time < 90
            self.hold(set() if self.sim.input.question else keys(self.sim))
            if (question := self.sim.input.question) and len(question.options) > 1:
                self.click_the_first_answer()
            elif question:
                self.hands.press("e")
            self.wait(THINKING_TIME)
        self.hold(set())

    def look(self, name):
        """Set FOOTFALL_PICTURES to a folder to keep what it sees."""
        pixels = self.hands.frame()[::-1]
        if folder := os.environ.get("FOOTFALL_PICTURES"):
            Image.fromarray(pixels).save(Path(folder) / f"adventure-{name}.png")
        return pixels

    def banner(self):
        """What the game ends with, once the window has offered to start again."""
        for _ in range(8):
            self.window.update(0.2)
        assert self.window.game.menu.items[0].label.startswith("Start again")
        return next(it.words for it in self.sim.draw._marks.drawn if it.kind == "banner")


@pytest.fixture
def start(hands_on):
    def open_window(recording=None):
        from footfall.game.tools.viewer.watch_window import Watcher

        run = Run(find_scenario("adventure"), {"play": True}, is_watched=True)
        if recording:
            run.record(recording)
        return Player(hands_on(Watcher(run, None, [])))

    return open_window


def red_in_the_corner(pixels):
    """How many pixels have the colour of a full heart, where the hearts are."""
    return int((np.abs(pixels[:60, :270] - np.array([224, 101, 76])).max(axis=2) < 4).sum())


def test_it_is_won(start):
    player = start()
    village = player.look("village")
    player.play_until(lambda: player.quest.goal == "door")
    assert player.look("key").mean() < village.mean() * 0.6
    player.play_until(lambda: player.quest.goal == "home")
    player.look("ember")
    player.play_until(lambda: False)
    assert (player.sim.metrics["won"](), player.banner()[:17]) == (True, "The Ember is home")
    player.look("won")
    assert player.window._renderer.assets.problems == {}


def test_its_recording_holds_its_art(start, hands_on, tmp_path):
    from footfall.game.tools.viewer.playback import Replayer

    player = start(tmp_path / "adventure.rec")
    player.play_until(lambda: player.sim.input.question)
    tick, played = player.sim.tick, player.look("recorded").astype(int)
    player.wait(2)
    player.window.history.recordings.close()
    player.window.window.close()

    hands = hands_on(replay := Replayer(FrameReader(tmp_path / "adventure.rec"), []))
    hands.resize(*SIZE)
    replay.seek(tick)
    difference = np.abs(hands.frame()[::-1] - played)
    assert (difference.max(axis=2) > 40).mean() < 0.001


def test_it_is_lost_by_one_who_stands_still_and_f9_gives_another_try(start):
    player = start()
    depths = player.sim.level.markers["depths"]
    player.play_until(lambda: player.quest.hero.position.y > depths.y)
    player.wait(2)
    whole = red_in_the_corner(player.look("saved"))
    player.hands.press("F5")
    saved = player.quest.hero.position, player.quest.bag.copy()

    player.play_until(
        lambda: player.quest.hero.position.y > depths.y + 6, lambda sim: {"w", "shift"}
    )
    player.play_until(lambda: False, lambda sim: set())
    assert (player.sim.metrics["won"](), player.banner()[:16]) == (False, "The dark has you")
    assert red_in_the_corner(player.look("lost")) == 0 < whole

    player.hands.press("F9")
    player.wait(1)
    assert (player.quest.hero.position, player.quest.bag) == saved
    assert (player.quest.hearts, red_in_the_corner(player.look("loaded"))) == (MOST_HEARTS, whole)
