"""`footfall watch` and `footfall replay`, in a real window."""

import json
import subprocess
import sys
import time

import pytest

from footfall.game import run_scenario
from footfall.game.overlay_names import Overlay
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer.drawing import palette

SCRIPT = """
from shapely import box
from footfall.components import Vision
from footfall.game import Level, scenario

level = Level(20, 10)
level.add_wall(box(8, 0, 12, 7))
level.add_door("gate", box(9, 7, 10, 10))

async def errand(me):
    await me.go_to((18, 2))

@scenario(level=level, seconds=30)
def story(sim):
    sim.spawn((2, 2), Vision(), radius=0.5, name="ann").start(errand)
    sim.focus = sim.spawn((15, 8))
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "story.py").write_text(SCRIPT)
    return tmp_path / "story.py"


@pytest.fixture
def watch(hands_on):
    def open_window(scenario, **options):
        from footfall.game.tools.viewer.watch_window import Watcher

        def start():
            return Run(find_scenario(scenario), {}, **options)

        hands = hands_on(Watcher(start(), start, []))
        return hands, hands.screen

    return open_window


def play(hands, seconds):
    for _ in range(round(seconds * 10)):
        hands.screen.update(0.1)


def finish_seeking(hands):
    deadline = time.monotonic() + 60
    while hands.screen.is_seeking:
        assert time.monotonic() < deadline
        hands.frame()


def step_to(window, tick):
    """Returns the hash of each tick on the way."""
    hashes = {}
    while window.history.tick < tick:
        window.step()
        hashes[window.history.tick] = window.run.sim.state_hash()
    return hashes


def test_pause_step_and_speed(watch, script):
    hands, window = watch(script)
    assert hands.shows((10, 3), palette.WALL)
    assert hands.shows((1.8, 2), palette.DIM_TEXT)
    hands.press("space")
    play(hands, 1)
    hands.press("period", "period")
    assert window.run.sim.tick == 2
    assert hands.shows((1.8, 2), palette.SKY)
    hands.press("equal", "space")
    hands.frame(0.1)
    assert window.run.sim.tick == pytest.approx(14, abs=1)


def test_motion_is_interpolated_between_ticks(watch, script):
    hands, window = watch(script, tick_rate=1)
    hands.frame(0.25)
    early = hands.frame()
    later = hands.frame(0.5)
    assert window.run.sim.tick == 1
    assert (early != later).any(axis=2).sum() > 1000


def test_pan_zoom_resize_and_help(watch, script):
    hands, window = watch(script)
    zoom, plain = window.camera.zoom, hands.frame()
    hands.press("h")
    assert (hands.frame() != plain).any(axis=2).sum() > 10_000
    hands.press("h")
    hands.drag((10, 5), (12, 5))
    assert window.camera.centre.real == pytest.approx(8, abs=0.1)
    hands.click((10, 3), button=4)
    assert window.camera.zoom > zoom
    hands.resize(700, 500)
    hands.press("Home")
    assert hands.frame().shape == (500, 700, 3)
    assert hands.shows((10, 3), palette.WALL)
    assert hands.shows((19, 1), palette.FLOOR)


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_every_overlay_draws_and_looking_changes_nothing(watch, graph):
    hands, window = watch("dungeon", graph=graph)
    hands.click((2, 2))
    hands.press("p")
    for number, overlay in enumerate(Overlay, 1):
        play(hands, 0.5)
        plain = hands.frame()[40:]
        hands.press(number)
        assert window.overlays == {overlay}
        assert (hands.frame()[40:] != plain).any(), overlay
        hands.press(number)
    hands.press(*range(1, 9))
    for _ in range(5):
        play(hands, 1)
        hands.frame()
    sim = window.run.sim
    assert sim.state_hash() == run_scenario("dungeon", graph=graph, seconds=sim.time).state_hash


def test_inspecting_an_agent_and_its_search(watch, script):
    from footfall.game.tools.viewer.panels import describe_agent

    hands, window = watch(script)
    hands.click((2, 2))
    hands.press("4")
    for _ in range(2):
        play(hands, 1.5)
        hands.frame()
    rows = describe_agent(window.run.sim, window.run.sim.agent(window.selected))
    assert {"ann", ("status", "moving"), ("", "await me.go_to((18, 2))")} <= set(rows)
    assert dict(window._live.search.describe(2 + 2j, 50))["F"] == "16.00"


def test_meddling(watch, script):
    hands, window = watch(script)
    sim = window.run.sim
    ann, focus = sim.agents
    hands.click((2, 2))
    hands.click((5, 2), button=3)
    hands.move_to((4, 7))
    hands.press("c", "d")
    hands.do("keydown", "Right")
    play(hands, 1)
    hands.do("keyup", "Right")
    play(hands, 2)
    assert (*ann.position, *focus.position) == pytest.approx((5, 2, 16.4, 8), abs=0.1)
    assert hands.shows((4, 7), palette.CRATE)
    assert not sim.door("gate").is_open
    hands.move_to((10, 3))
    hands.press("c")
    assert "clear of walls" in window.message.text


def test_restart_rereads_the_script_and_survives_its_errors(watch, script):
    hands, window = watch(script)
    for broken, cause in (
        (SCRIPT + "oops(", "SyntaxError"),
        (SCRIPT.replace("(18, 2)", "1 / 0"), "Zero"),
    ):
        script.write_text(broken)
        hands.press("r")
        hands.frame(0.1)
        assert cause in window.message.text
    script.write_text(SCRIPT.replace("(2, 2)", "(3, 3)"))
    hands.press("r")
    assert (window.run.sim.agents[0].position, window.message.text) == ((3, 3), "")


def test_stepping_back_simulates_again_only_for_what_a_picture_lacks(watch, script):
    hands, window = watch(script)
    hashes, first = step_to(window, 120), window.run
    script.write_text("oops(")
    hands.press("comma", "comma", "ctrl+Left", "period", "Left")
    hands.frame(0.1)
    assert (window.history.tick, window.history.furthest, window.is_seeking) == (59, 120, False)
    assert (window.run, window._shown.tick) == (first, 59)
    at = window._shown.agents.at[0]
    hands.press("p")
    hands.click((at.real, at.imag))
    assert window.is_seeking
    finish_seeking(hands)
    assert (window.run.sim.state_hash(), window._selected_agent().name) == (hashes[59], "ann")
    plain = hands.frame()[60:]
    hands.press("1")
    assert (hands.frame()[60:] != plain).any()
    hands.press("Left", "ctrl+Right")
    finish_seeking(hands)
    assert (window.run.sim.state_hash(), window.history.furthest) == (hashes[119], 120)


def test_scrubbing_repeats_what_the_user_did_until_they_do_something_else(watch, script):
    hands, window = watch(script)
    hands.click((2, 2))
    step_to(window, 100)
    hands.click((5, 2), button=3)
    hands.move_to((4, 7))
    hands.press("c", "d")
    hands.do("keydown", "Right")
    step_to(window, 130)
    hands.do("keyup", "Right")
    hands.press("f")
    hashes = step_to(window, 800)
    hands.move_to_pixel(600, 42)
    hands.do("mousedown", 1)
    assert window.history.tick == 400
    hands.move_to_pixel(16 + 1168 / 16, 42)
    hands.do("mouseup", 1)
    assert (window.history.tick, window.is_seeking) == (50, True)
    finish_seeking(hands)
    assert hands.shows((4, 7), palette.FLOOR)
    hands.move_to_pixel(16 + 1168 / 4, 42)
    hands.do("click", 1)
    finish_seeking(hands)
    assert hands.shows((4, 7), palette.CRATE)
    assert (window.run.sim.state_hash(), window._notices()) == (hashes[200], [])
    hands.press("comma", "d")
    finish_seeking(hands)
    assert (window.history.furthest, window.run.sim.door("gate").is_open) == (199, True)


def test_going_back_from_a_crash_and_a_scenario_that_does_not_repeat(watch, script):
    doomed = SCRIPT.replace("await me.go_to((18, 2))", "await me.wait(0.5); 1 / 0")
    doomed += "    sim.tickets = (n for n in range(9))\n"  # which no snapshot can hold
    script.write_text(doomed + "    sim.spawn((5, spots.pop()))\nspots = [3, 4]\n")
    hands, window = watch(script)
    step_to(window, 31)
    assert "Zero" in window.message.text
    assert "crashed" in window.status()
    hands.press("3", "comma")
    finish_seeking(hands)
    assert (window.run.sim.tick, "crashed" in window.status()) == (30, False)
    assert "not repeatable" in window._notices()[0]


def test_replay_scrubs_both_ways_without_the_script(hands_on, script, tmp_path):
    from footfall.game.tools.viewer.playback import Replayer

    run_scenario(script, record=tmp_path / "run.rec")
    script.unlink()
    hands = hands_on(Replayer(FrameReader(tmp_path / "run.rec"), []))
    hands.move_to_pixel(1100, 42)
    hands.do("mousedown", 1)
    assert hands.shows((17.8, 2.1), palette.GREEN)
    hands.move_to_pixel(2, 42)
    hands.do("mouseup", 1)
    assert hands.shows((1.8, 2), palette.DIM_TEXT)
    hands.press("Right", "comma")
    assert hands.screen.position == 59


def test_the_command_runs_until_its_window_is_closed(virtual_screen, script):
    command = [sys.executable, "-m", "footfall.game", "watch", script, "--at", "2", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        find = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "Footfall: story"]
        subprocess.run([*find, "windowfocus", "--sync", "sleep", "0.5"], timeout=90, check=False)
        subprocess.run(["xdotool", "key", "ctrl+q"], timeout=20, check=False)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["state_hash"]) == (
        0,
        run_scenario(script, seconds=2).state_hash,
    )
