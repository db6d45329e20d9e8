"""Quitting, Ctrl-C and keys on macOS, as far as pyglet's source says how they go there."""

import pytest

from footfall.game import Level, Recording, Simulation
from footfall.game.tools.editor.document import Document
from footfall.game.tools.viewer.forward_only import ForwardOnlyHistory, OpenRun
from tests.systems.test_compiling import ROOT, python

ON_A_MAC = """
import faulthandler, signal, sys
faulthandler.dump_traceback_later(120, exit=True)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
from tests.windows import cocoa
cocoa.imitate(LOOP)
import pyglet
from footfall.game import Level, Simulation, watch
from footfall.game.tools.cli import execute
from footfall.game.tools.viewer import display

def ctrl_c():
    signal.raise_signal(signal.SIGINT)

def outcome(action):
    try:
        return action()
    except BaseException as error:
        return type(error).__name__

def in_turn(kind, *steps):
    '''Has the next window of this kind take a step in every fifth frame.'''
    frames = iter([each for step in steps for each in (None, None, None, None, step)])
    kind.update = lambda screen, dt: (next(frames, None) or id)(screen)
"""


@pytest.fixture(params=["polling", "timer"])
def on_a_mac(virtual_screen, request, tmp_path):
    def run(program):
        head = f"LOOP, FOLDER = {request.param!r}, {str(tmp_path)!r}"
        return python(head + ON_A_MAC + program, ROOT).stdout.splitlines()

    return run


def test_quitting_the_editor_asks_and_ctrl_c_or_a_fault_rescues_the_work(on_a_mac, tmp_path):
    program = """
display.prepare(window=True)
from pyglet.window import key
from shapely import box
from footfall.game.tools.editor.window import Editor

def draw(editor):
    editor.document._commit_edit("add a wall", walled)

def press(symbol):
    return lambda it: cocoa.happen(lambda: it.window.dispatch_event("on_key_press", symbol, 0))

walled, quit = Level(9, 9), lambda _: cocoa.press_cmd_q()
walled.add_wall(box(1, 1, 2, 2))
for name, steps in {
    "asked": [quit, lambda editor: print(editor.is_asking), press(key.ESCAPE), quit, press(key.S)],
    "in a frame": [lambda _: ctrl_c()],
    "in an event": [lambda _: cocoa.happen(ctrl_c)],
    "fault": [lambda _: cocoa.happen(lambda: 1 / 0)],
}.items():
    in_turn(Editor, draw, *steps)
    print(execute(["edit", f"{FOLDER}/{name}.json"]))
"""
    assert on_a_mac(program) == ["True", "0", "130", "130", "1"]
    assert {file.name: len(Level.load(file).walls) for file in tmp_path.iterdir()} == {
        "asked.json": 1,
        "in a frame.footfall.json": 1,
        "in an event.footfall.json": 1,
        "fault.footfall.json": 1,
    }


def test_quitting_and_ctrl_c_end_a_recording_and_the_program_goes_on(on_a_mac, tmp_path):
    program = """
import pyglet.app
display.prepare(window=True)
from footfall.game.tools.viewer.watch_window import Watcher

for name, end in (("quit", cocoa.press_cmd_q), ("interrupted", ctrl_c)):
    in_turn(Watcher, lambda watcher: watcher.step(7), lambda _: end())
    print(execute(["watch", "heist", "--record", f"{FOLDER}/{name}.rec"]))
    print(outcome(lambda: in_turn(Watcher, lambda _: end()) or watch(Simulation(Level(5, 5)))))
"""
    assert on_a_mac(program)[-4:] == ["0", "None", "130", "KeyboardInterrupt"]
    assert [Recording(file).ticks for file in tmp_path.iterdir()] == [7, 7]


def test_a_picture_leaves_a_programs_signals_alone(on_a_mac):
    program = """
signal.signal(signal.SIGTERM, lambda *_: print("its own"))
Simulation(Level(5, 5)).render(32)
signal.raise_signal(signal.SIGTERM)
print(outcome(ctrl_c))
pyglet.clock.schedule_once(lambda dt: ctrl_c(), 0)
print(outcome(lambda: pyglet.app.run(None)))
"""
    assert on_a_mac(program) == ["its own", "KeyboardInterrupt", "KeyboardInterrupt"]


@pytest.fixture
def game(hands_on):
    """A window on a program that reads some keys, and what was held at its last tick."""
    from footfall.game.tools.viewer.watch_window import Watcher

    sim, held = Simulation(Level(20, 10)), []
    sim.focus = sim.spawn((5, 5))

    def read(sim, dt):
        held[:] = filter(sim.input.held, ("alt", "ctrl", "w", "p"))

    sim.add_system(read)
    window = hands_on(Watcher(ForwardOnlyHistory(OpenRun(sim, "game")), None, [])).screen
    window.step()

    def held_now():
        window.step()
        return held

    return window, held_now


@pytest.mark.parametrize("side", "LR")
def test_option_is_alt(game, side):
    from pyglet.window import key

    window, held = game
    window.on_key_press(option := getattr(key, f"{side}OPTION"), key.MOD_ALT | key.MOD_OPTION)
    assert (held(), window.run.sim.input.held("option")) == (["alt"], True)
    window.on_key_release(option, 0)
    assert held() == []


def test_no_key_sticks_though_releases_go_unreported_while_cmd_is_down(game):
    from pyglet.window import key

    window, held = game
    for symbol in (key.W, key.RIGHT, key.LOPTION):
        window.on_key_press(symbol, 0)
    for symbol in (key.LCOMMAND, key.P):
        window.on_key_press(symbol, key.MOD_COMMAND)
    assert (held(), window.shows_systems) == (["alt", "w"], True)
    window.on_key_release(key.LCOMMAND, 0)
    assert (held(), window.run.sim.focus.move.status) == (["alt"], "cancelled")


def test_steering_ends_when_another_window_takes_the_keys(game):
    from pyglet.window import key

    window, _ = game
    window.on_key_press(key.RIGHT, 0)
    window.step()
    window.on_deactivate()
    window.step()
    assert window.run.sim.focus.move.status == "cancelled"


def test_the_editor_takes_a_key_without_a_symbol_and_redoes_with_cmd_or_ctrl(hands_on, tmp_path):
    from pyglet.window import key

    from footfall.game.tools.editor.window import Editor

    hands = hands_on(editor := Editor(Document(Level(20, 12), tmp_path / "a.json")))
    hands.press("3")
    hands.click((15, 3))
    editor.on_key_press(None, 0)
    for modifier in (key.MOD_COMMAND, key.MOD_CTRL):
        editor.on_key_press(key.Z, modifier)
        assert editor.document.level.waypoints == ()
        editor.on_key_press(key.Z, modifier | key.MOD_SHIFT)
        assert editor.document.level.waypoints == ((15, 3),)
