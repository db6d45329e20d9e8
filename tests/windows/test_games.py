"""The games, played through in a real window."""

import os
from pathlib import Path

import pytest
import shapely
from PIL import Image

from footfall.components import Access
from footfall.components.marks import MARKS
from footfall.game import Pathfinder
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.scenarios import colony
from tests.scenarios.test_state import score

KEYS = {"d": 1, "w": 1j, "a": -1, "s": -1j}
THINKING_TIME = 5  # ticks


def start(name, **parameters):
    return Run(find_scenario(name), {"play": True, **parameters}, tick_rate=30)


@pytest.fixture
def game(hands_on):
    def open_window(run):
        from footfall.game.tools.viewer.watch_window import Watcher

        hands = hands_on(Watcher(run, None, run.scenario.overlays))
        hands.screen.step()
        return hands, hands.screen, run.sim

    return open_window


def keep(hands, name):
    """Set FOOTFALL_PICTURES to a folder to look at the games."""
    pixels = hands.frame()
    if folder := os.environ.get("FOOTFALL_PICTURES"):
        Image.fromarray(pixels[::-1]).save(Path(folder) / f"{name}.png")


def captions(sim):
    return " ".join(mark.words for mark in sim.draw._marks.drawn if mark.kind == "caption")


def way_past(guards, level, thief, goal):
    level = level.copy()
    for spot in guards.positions + 0.4 * guards.velocities:
        level.add_terrain(shapely.Point(spot).buffer(1.8, quad_segs=2), cost=30)
    finder = Pathfinder(level, radius=0.35, access=thief.component(Access))
    return shapely.LineString(finder.find(thief.position, goal).points).interpolate(0.9).coords[0]


def burgle(run, delay, step, press, release):
    """Wait, and then run for each goal in turn, keeping clear of the guards."""
    sim, held = run.sim, set()
    thief, guards = sim.agents[0], sim.group()[1:]
    while not run.is_over and sim.time < 90:
        done = score(sim)
        goal = "way out" if done["jewels"] else "jewels" if done["key"] else "key"
        way = complex(*way_past(guards, sim.level, thief, goal)) - complex(*thief.position)
        keys = {key for key, it in KEYS.items() if (way / it).real > 0.38 * abs(way)} | {"shift"}
        keys = keys if sim.time >= delay else set()
        for keys_changed, act in ((held - keys, release), (keys - held, press)):
            for key in sorted(keys_changed):
                act(key)
        held = keys
        step(THINKING_TIME)
    for key in held:
        release(key)
    return score(sim)


def headless(delay):
    run = start("heist")
    run.step()

    def step(ticks):
        for _ in range(ticks):
            if not run.is_over:
                run.step()

    return (
        run if burgle(run, delay, step, run.sim.input.press, run.sim.input.release)["won"] else None
    )


def test_the_heist_is_won_recorded_and_gone_through_again(game, tmp_path):
    delay, rehearsal = next((it, run) for it in range(0, 30, 2) if (run := headless(it)))
    (run := start("heist")).record(tmp_path / "heist.rec")
    hands, window, sim = game(run)
    keep(hands, "heist-start")
    press, release = (lambda key, verb=verb: hands.do(verb, key) for verb in ("keydown", "keyup"))
    assert burgle(run, delay, window.step, press, release)["won"]
    assert (sim.tick, sim.agents[0].position) == (
        rehearsal.sim.tick,
        rehearsal.sim.agents[0].position,
    )
    assert "got away" in captions(sim)
    keep(hands, "heist-won")
    run.stop_recording()
    recording = FrameReader(tmp_path / "heist.rec")
    assert "heard" in recording.events().kind
    assert "got away" in recording.frame_at(recording.ticks)[MARKS][-1].words
    window.history.run_to((end := sim.tick) // 2)
    keep(hands, "heist-half-way")
    window.history.run_to(end)
    assert (score(window.run.sim)["won"], window.history.differs_at) == (True, None)


def test_sneaking_is_silent_the_vault_is_locked_and_a_thief_is_caught(game):
    hands, window, sim = game(start("heist"))
    thief, heard = sim.agents[0], []
    thief.position = (14.7, 3.4)
    sim.on("heard", heard.append)
    hands.do("keydown", "Down")
    window.step(60)
    assert (thief.position.y, heard) == (pytest.approx(2.9, abs=0.01), [])
    thief.position = (3, 12)
    window.step(900)
    hands.do("keyup", "Down")
    assert (window.history.is_over, score(sim)["caught"], captions(sim)) == (True, True, "Caught!")
    keep(hands, "heist-caught")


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


def test_the_towers_hold(game):
    hands, window, sim = game(start("towers"))
    plots = [(7, y) for y in (7, 5, 9, 3, 11, 1, 13)] + [(11, y) for y in (13, 11, 9, 7, 5, 3)]
    for plot in plots:
        while not window.history.is_over:
            tried = score(sim)["built"] + score(sim)["refused"]
            hands.click(plot)
            window.step()
            if score(sim)["built"] + score(sim)["refused"] > tried:
                break
            window.step(120)
        if plot == (7, 13):
            assert "seal" in captions(sim)
            keep(hands, "towers-refused")
    window.step(3000)
    assert (score(sim)["won"], captions(sim)) == (
        True,
        "The keep stands!",
    )
    keep(hands, "towers-won")


def test_a_keep_without_towers_falls():
    result = start("towers").play()
    assert (result.metrics["won"], result.metrics["leaked"]) == (False, 10)


def test_a_colony_builds_what_is_marked_and_stands(game):
    hands, window, sim = game(start("colony", colonists=16, raiders=2, lull=20))
    hands.press("3")
    hands.click((22.5, 13.5))
    window.step()
    for key, corners in (("1", [(19.5, 13.5), (25.5, 18.5)]), ("2", [(20.5, 14.5), (24.5, 17.5)])):
        hands.press(key)
        hands.drag(*corners)
        window.step()
    assert len(sim.things(colony.Blueprint)) == 42
    window.step(750)
    keep(hands, "colony-building")
    window.step(4000)
    assert captions(sim) == "The colony stands!"
    assert score(sim)["built"] == 42
    assert (sim.room_at((22, 16)).shape.area, len(sim.room_at((22, 16)).doors)) == (20, 1)
    keep(hands, "colony-won")


def test_a_colony_without_walls_or_guards_falls():
    result = start("colony", colonists=3, raiders=20, lull=1).play()
    assert result.metrics["colonists"] == 0


def test_the_battle_is_fought_to_its_end(game):
    hands, window, sim = game(start("battle", size=60))
    blues = sim.group()[:60]
    hands.move_to((-20, -1))
    hands.do("mousedown", 1)
    hands.move_to((-13, 16))
    window.step()
    hands.do("mouseup", 1)
    hands.click((-12, 7))
    window.step(30)
    assert blues.busy.all()
    keep(hands, "battle-marching")
    hands.press("a")
    window.step(450)
    assert "attacking" in captions(sim)
    keep(hands, "battle-front")
    window.step(6000)
    assert f"The {score(sim)['winner']}s have won!" in captions(sim)
    keep(hands, "battle-over")
