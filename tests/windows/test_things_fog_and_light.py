"""Pictures of things, fields, fog and light: live, from recordings, and in a window."""

import itertools

import numpy as np
import pytest
from PIL import Image
from shapely import box

from footfall.components import Light, Look, Team, Vision
from footfall.components.looks import rgba
from footfall.game import FootfallError, Level, Simulation, run_scenario, scenario
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.camera import Camera
from tests.windows.test_building import share_that_differs
from tests.windows.test_rendering import footfall

pytestmark = pytest.mark.usefixtures("virtual_screen")
SIZE = 600, 400
FLOOR = np.multiply(palette.FLOOR[:3], 255)


def colours_at(sim, points, overlays=()):
    camera, pixels = Camera(*SIZE), np.asarray(sim.render(SIZE, overlays), int)[::-1]
    camera.fit(sim.level.bounds, margin=6)
    spots = np.array([camera.to_screen(complex(*point)) for point in points], int)
    return pixels[spots[:, 1], spots[:, 0]]


def shown(sim, points, colour, overlays=()):
    errors = np.abs(colours_at(sim, points, overlays) - np.multiply(rgba(colour)[:3], 255))
    return (errors.max(axis=1) < 40).tolist()


def test_things_are_drawn_with_their_looks(tmp_path):
    halves = np.uint8([[(0, 0, 255)] * 4 + [(0, 255, 0)] * 4] * 8)  # it faces right
    Image.fromarray(halves).save(image := tmp_path / "a.png")
    sim = Simulation(Level(12, 8))
    sim.place((1, 1), Look("red"))
    sim.place((3, 1), Look(image=image))
    sim.spawn((5, 1)).carry(sim.place((5, 2), Look("red")))
    sim.shoot((7, 1), (9, 9), Look("red"))
    sim.shoot((9, 1), (0, 9), Look(image=image))
    sim.shoot((11, 1), (0, 9), Look("red"), radius=0.5)
    assert all(shown(sim, [(1, 1), (5.2, 1), (6.7, 0.7), (11.3, 1.3)], "red"))
    assert not any(shown(sim, [(1.15, 1.15), (5, 2), (7.3, 1.3), (7.3, 0.7)], "red"))
    assert all(
        shown(sim, [(3.15, 1), (9, 1.2)], "lime") + shown(sim, [(2.85, 1), (9, 0.8)], "blue")
    )


def test_a_field_is_an_overlay():
    sim = Simulation(Level(12, 8))
    sim.add_field("scent", cell=1).add([(1.5, 1.5), (3.5, 1.5), (5.5, 1.5)], [8, 1, -4])
    points = [(1.5, 1.5), (3.5, 1.5), (5.5, 1.5), (1.5, 3.5)]
    high, low, negative, none = colours_at(sim, points, ["scent"]) - FLOOR
    assert high.sum() > low.sum() > 20
    assert (negative.argmax(), low.argmax(), np.abs(none).max() < 2) == (2, 0, True)
    assert np.abs(colours_at(sim, points) - FLOOR).max() < 2
    with pytest.raises(FootfallError, match="unknown overlay 'sent'; did you mean 'scent'"):
        sim.render(overlays=["sent"])


def test_fog_hides_the_route_of_a_selected_agent_with_it():
    sim = Simulation(Level(12, 8))
    sim.spawn((9, 6)).go_to((9, 1))  # the search overlay selects the first
    sim.add_fog("blue")
    sim.step(3)
    assert np.array_equal(sim.render(SIZE, ["search"]), sim.render(SIZE))


def test_fog_hides_what_its_team_cannot_see():
    sim, magenta = Simulation(Level(30, 20)), Look("magenta")
    sim.add_fog("blue", cell=0.5), sim.add_fog("red")
    scout = sim.spawn((5, 15), Team("blue"), Vision(4, 360))
    sim.spawn((25, 5), Team("red"), Vision(3, 360), magenta)
    sim.step(12)
    scout.position = 5, 5
    sim.spawn_many([(7, 5), (7, 15)], Team("red"), magenta)
    sim.spawn((15, 15), Team("blue"), magenta)  # it has no eyes
    sim.place_many([(3, 5), (3, 15), (15, 5)], magenta)
    sim.step(12)
    points = (25, 5), (7, 5), (7, 15), (15, 15), (3, 5), (3, 15), (15, 5)
    assert shown(sim, points, "magenta") == [0, 1, 0, 1, 1, 0, 0]
    assert shown(sim, points, "magenta", ["fog:red"]) == [1, 1, 1, 0, 0, 0, 0]
    assert all(shown(sim, points, "magenta", ["no-fog"]))
    now, once, never = colours_at(sim, [(5, 3), (5, 13), (15, 10)])
    assert now.sum() == pytest.approx(FLOOR.sum(), abs=3)
    assert now.sum() > once.sum() + 20 > never.sum() + 40
    enemy, hidden_thing, thing = colours_at(sim, [(7, 15), (15, 5), (3, 15)])
    assert ([*enemy], [*hidden_thing], thing[0] > 80) == ([*once], [*never], True)


@pytest.mark.parametrize("ambient", [0.0, 0.4])
def test_the_picture_is_as_bright_as_light_at_says(ambient):
    level = Level(30, 20)
    level.add_box((10, 10), (6, 1), 30)
    level.add_wall(box(20, 0, 21, 8))
    level.add_wall(box(4, 14, 8, 14.5), see_through=True)
    level.add_door("gate", box(24, 12, 28, 12.5), open=False)
    sim = Simulation(level)
    sim.add_obstacle(box(14, 15, 16, 17))
    # Free; on a wall; in one; in a crate; and beside a door.
    sim.place_many([(6, 12), (20, 4), (20.5, 6), (15, 16), (26, 14)], Light(range=7))
    sim.spawn((13, 8), Light(range=10))
    points = sim.rng.uniform(0.3, (29.7, 19.7), (1500, 2))
    points = points[np.abs(colours_at(sim, points) - FLOOR).max(axis=1) < 2]
    sim.ambient = ambient
    levels = sim.light_at(points)
    steps = itertools.product((-0.3, -0.15, 0, 0.15, 0.3), repeat=2)
    around = [sim.light_at(points + it) for it in steps]
    is_even = np.abs(around - levels).max(axis=0) < 0.1  # so it is at no shadow's soft edge
    found, levels = colours_at(sim, points).sum(axis=1)[is_even], levels[is_even]
    slope, offset = np.polyfit(levels, found, 1)
    assert (len(levels) > 1000, slope > 100, found.min() < 0.7 * FLOOR.sum()) == (True,) * 3
    assert np.abs((found - offset) / slope - levels).max() < 0.05
    assert np.abs(colours_at(sim, points, ["no-dark"]) - FLOOR).max() < 2


def camp():
    level = Level(30, 20)
    level.add_box((15, 10), (1, 8), 20)
    return level


@scenario(level=camp, seconds=5, overlays=["scent"])
async def night_raid(sim):
    sim.ambient, scent = 0.2, sim.add_field("scent")
    sim.add_fog("blue")
    scout = sim.spawn((3, 3), Team("blue"), Vision(12, 360), Light(8), name="scout")
    sim.spawn((27, 17), Team("red"), Light(5), Look("magenta"))
    scout.carry(sim.place((3, 3), Look("gold", label="loot")))
    sim.place_many(sim.random_points(50))
    sim.place((15, 14.5), Light(6))
    scout.go_to((25, 3))
    while True:
        sim.shoot(scout, sim.rng.normal(0, 15, 2), Light(2), range=15)
        scent.add(scout.position)
        scent.spread(0.5)
        await sim.wait(0.1)


def test_a_recording_draws_as_the_run_did(tmp_path):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    run_scenario(night_raid, record=tmp_path / "a.rec")
    run, reader = Run(night_raid, {}), FrameReader(tmp_path / "a.rec")
    for tick in (1, 119, 121, 250):
        run.sim.step(tick - run.sim.tick)
        for overlays in (reader.overlays, ["no-fog"]):
            with Canvas(reader.level.bounds, SIZE) as canvas:
                replayed = canvas.picture(
                    FrameRenderer(reader), reader.frame_at(tick), overlays, None
                )
            assert share_that_differs(replayed, run.sim.render(SIZE, overlays)) < 1e-4
    assert reader.overlays == ["scent"]


def test_the_command_line_takes_the_names_of_fields(tmp_path):
    run_scenario(night_raid, seconds=1, record=tmp_path / "a.rec")
    out = "--at", 1, "--size", 64, "--out", tmp_path / "a.png"
    done = footfall("render", f"{__file__}:night_raid", "--overlay", "scent,sent", *out)
    assert (done.returncode, "unknown overlay 'sent'" in done.stderr) == (2, True)
    assert (
        footfall("render", tmp_path / "a.rec", "--overlay", "scent,fog:blue", *out).returncode == 0
    )


def test_a_window_keeps_the_fog_until_it_is_told_not_to_and_steps_back(hands_on):
    from footfall.game.tools.viewer.watch_window import Watcher

    hands = hands_on(window := Watcher(Run(night_raid, {}), None, (), at=30))
    window.is_paused, enemy = True, (26.9, 17)
    before = hands.frame()[60:]
    hands.click(enemy)
    assert (window.selected, hands.shows(enemy, palette.FOG)) == (None, True)
    hands.press("0", "l", "9")
    assert (window.overlays, hands.shows(enemy, rgba("magenta"))) == (
        {"no-fog", "no-dark", "scent"},
        True,
    )
    hands.click(enemy)
    assert window.selected is not None
    hands.press("0", "l", "9", *["period"] * 8, *["comma"] * 8)
    hands.frame()
    assert (window.overlays, window.selected) == (set(), None)
    assert share_that_differs(hands.frame()[60:], before) == 0
    hands.click(window.run.sim.agents[0].position)
    assert share_that_differs(hands.frame()[60:], before) > 1e-3
    assert window.history.differs_at is None
