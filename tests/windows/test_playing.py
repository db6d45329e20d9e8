"""A program's own keys, looks and pictures, and what the viewer tells a newcomer."""

import time

import numpy as np
import pytest
from PIL import Image
from shapely import box

from footfall.components import Look, Team, Vision
from footfall.game import Level, Simulation, run_scenario, scenario, watch
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer.drawing import palette
from tests.windows.conftest import Hands


@pytest.fixture
def window_on(hands_on):
    def open_window(story, overlays=(), at=0):
        from footfall.game.tools.viewer.watch_window import Watcher

        hands = hands_on(Watcher(Run(story, {}), lambda: Run(story, {}), overlays, at))
        return hands, hands.screen

    return open_window


def yard():
    level = Level(20, 10)
    level.add_wall(box(8, 0, 12, 7))
    level.add_door("gate", box(9, 7, 10, 10))
    return level


@scenario(level=yard, seconds=30)
def jumper(sim):
    hero, sim.metrics["jumps"] = sim.spawn((2, 2)), 0

    def controls(sim, dt):
        hero.drive(np.multiply(sim.input.direction, hero.speed))
        sim.metrics["jumps"] += sim.input.pressed("space")

    sim.add_system(controls)


def test_a_key_that_the_program_reads_is_no_longer_the_viewers(window_on):
    hands, window = window_on(jumper)
    sim = window.run.sim
    hands.frame(0.02)
    hands.press("space")
    hands.do("keydown", "d")
    hands.frame(0.04)
    hands.do("keyup", "d")
    assert (sim.metrics["jumps"], window.is_paused, sim.door("gate").is_open) == (1, False, True)
    assert sim.agents[0].position.x > 2
    hands.press("ctrl+space", "ctrl+d")
    assert (window.is_paused, sim.door("gate").is_open) == (True, False)
    assert "1x, paused" in window.status()
    window.step(2)
    assert (sim.metrics["jumps"], sim.input.direction) == (1, (0, 0))


@pytest.fixture
def user(virtual_screen, monkeypatch):
    """Give it a function of `Hands`, and it is called at the next window's second frame."""
    from footfall.game.tools.viewer.watch_window import Watcher

    plans, update = [], Watcher.update

    def interrupted(window, dt):
        update(window, dt)
        if plans and window.history.tick > window.history.first:
            window.is_paused = True
            plans.pop()(Hands(window))
            window.window.close()

    monkeypatch.setattr(Watcher, "update", interrupted)
    return plans.append


def test_watch_runs_any_simulation_and_raises_what_it_raised(user):
    sim = Simulation(yard())
    jumper(sim)
    sim.step(5)
    sim.add_system(lambda sim, dt: 1 / (sim.tick - 100))

    @user
    def play(hands):
        window, began = hands.screen, sim.tick
        hands.do("keydown", "w")
        window.step(10)
        hands.do("keyup", "w")
        hands.press("comma", "comma", "r", "6", "3")
        hands.frame()
        assert (window.history.tick, sim.tick, window.is_seeking) == (began + 8, began + 10, False)
        window.step(100)
        assert "ZeroDivisionError" in window.message.text

    with pytest.raises(ZeroDivisionError):
        watch(sim)
    assert sim.agents[0].position.y == pytest.approx(2 + 1.4 * 10 / 60, abs=0.03)


def test_a_closed_window_leaves_its_simulation_alone(user):
    first, second, shots = Simulation(yard()), Simulation(yard()), []
    first.add_system(lambda sim, dt: sim.input.pressed("e") and shots.append(sim.input.mouse))

    @user
    def shoot(hands):
        hands.move_to((5, 5))
        hands.do("keydown", "e")
        hands.screen.step()
        hands.screen.is_paused = False

    watch(first)
    assert (shots, first.input.held("e")) == ([pytest.approx((5, 5), abs=0.05)], False)
    ended = first.tick
    user(lambda hands: hands.do("keyup", "e"))
    watch(second)
    assert (first.tick, second.tick > 0) == (ended, True)


@pytest.mark.usefixtures("virtual_screen")
@pytest.mark.parametrize("size", [(800, 400), (140, 70)], ids=["large", "small"])
def test_colours_and_sprites_that_turn(tmp_path, monkeypatch, size):
    monkeypatch.chdir(tmp_path)
    arrow = Image.new("RGB", (8, 8), "blue")
    arrow.paste("lime", (4, 0, 8, 8))
    arrow.paste("red", (4, 0, 8, 4))  # ahead and to the left
    arrow.save("arrow.png")
    sim = Simulation(Level(20, 10))
    sim.spawn((4, 5), Look(image="arrow.png"), radius=1, facing=90)
    sim.spawn((10, 5), Look("tomato", image="missing.png"), radius=1)
    sim.spawn((16, 5), Team("blue"), radius=1)
    with pytest.warns(UserWarning, match="missing.png"):
        picture = sim.render(size)
    zoom = (size[1] - 12) / 10

    def at(x, y):
        return picture.getpixel((size[0] / 2 + (x - 10) * zoom, size[1] / 2 - (y - 5) * zoom))

    assert picture.size == size
    assert [at(3.5, 5.5), at(4.5, 5.5), at(4, 4.5)] == [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    assert [at(9.6, 5), at(15.6, 5)] == [(255, 99, 71), (0x56, 0xB4, 0xE9)]


def test_rendering_leaves_a_window_and_the_run_alone(window_on):
    hands, window = window_on(jumper)
    sim = window.run.sim
    sim.spawn((4, 8), Vision())
    before, state = hands.frame(), sim.state_hash()
    plain, marked = sim.render(300), sim.render(300, overlays=["vision", "graph"])
    assert (plain.size, plain == marked) == ((300, 150), False)
    assert sim._repr_png_()[:4] == sim.level._repr_png_()[:4] == b"\x89PNG"
    assert (np.array_equal(hands.frame(), before), sim.state_hash()) == (True, state)


def test_the_window_for_a_failed_expectation_tells_of_it(window_on):
    @scenario(level=yard, seconds=2)
    def story(sim):
        sim.door("gate").close()
        (ada := sim.spawn((2, 2), name="Ada")).go_to((18, 2))
        sim.expect.eventually(ada.at((18, 2)))

    moment = float(run_scenario(story).expectations[0].command.split()[-1])
    told = " ".join(window_on(story, at=round(moment * 60))[1]._notices())
    assert ("failed at 2.00 s" in told, "no opening wide enough" in told) == (True, True)


def test_a_refusal_is_shown_whole_and_goes_away(window_on, monkeypatch):
    hands, window = window_on(jumper)
    hands.resize(320, 240)
    plain = hands.frame()
    window.message.say("a long complaint " * 12)
    rows = (hands.frame() != plain).any(axis=(1, 2)).sum()
    assert rows > 5 * 18
    now = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now + 20)
    assert np.array_equal(hands.frame(), plain)


@pytest.mark.parametrize("size", [(640, 420), (330, 250)], ids=str)
def test_help_fits_a_small_window(window_on, monkeypatch, size):
    hands, window = window_on(jumper)
    hands.resize(*size)
    shown, draw = [], window.painter.text

    def spy(rows, *place, **options):
        left, bottom, right, top = box = draw(rows, *place, **options)
        assert (min(left, bottom) >= 0, right <= size[0], top <= size[1]) == (True, True, True)
        shown.extend(row[1] for row in rows if isinstance(row, tuple))
        return box

    monkeypatch.setattr(window.painter, "text", spy)
    while hands.press("h") or window.help_page:
        hands.frame()
    assert set(shown) >= {each.does for each in window._bindings.values()}


def test_astar_is_taught_a_cell_at_a_time(window_on):
    @scenario(level=yard, graph="grid", cell=1)
    def story(sim):
        sim.spawn((2.5, 2.5)).go_to((17.5, 2.5))

    hands, window = window_on(story, overlays=["search"], at=1)
    window.is_paused = True
    assert "Click an agent" in " ".join(window._notices())
    hands.click((2.5, 2.5))
    hands.frame()
    hands.press("bracketright", "bracketright", "bracketright", "bracketleft")
    overlay = window._live.search
    assert (len(overlay._search.closed), len(overlay._search.open)) == (2, 10)
    assert dict(overlay.describe(3.5 + 2.5j, 1)) == {
        "3.5, 2.5": "closed",
        **{"F": "15.00", "G": "1.00 so far", "H": "14.00 at least to go", "parent": "2.5, 2.5"},
    }
    assert not hands.shows((1.2, 1.8), palette.FLOOR)
    window.step(3)
    hands.frame()
    assert len(overlay._search.closed) == 5
