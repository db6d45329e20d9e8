"""`sim.camera`: what it looks at, that it is state, and how pictures look through it."""

import copy
import sys

import numpy as np
import pytest

from footfall.components import Position, Velocity
from footfall.components.camera import CameraState
from footfall.game import FootfallError, Level, Simulation, scenario
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.runs import Run
from footfall.game.simulation import world_of
from footfall.game.tools.viewer import history as history_module
from footfall.game.tools.viewer.actions import send
from footfall.game.tools.viewer.checkpoints import Checkpoints
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.framing import aim, blend
from footfall.game.tools.viewer.history import History
from tests.game.things.test_recorded_things import recorded


@pytest.fixture
def sim():
    return Simulation(Level(60, 30), tick_rate=10)


def looking(frame, size=(400, 200)):
    aim(camera := Camera(*size), frame, (0, 0, 60, 30))
    return camera


def half_way(sim, change):
    """The screen's camera half way through a tick, before which something has changed."""
    before = frame_of(world_of(sim))
    change()
    sim.step()
    return looking(blend(before, frame_of(world_of(sim)), 0.5))


def settings_of(camera):
    following, fog = camera.following, camera.fog
    return following and following.entity, camera.center, camera.height, camera.bounds, fog.team


def test_it_shows_the_whole_level_until_it_is_told_otherwise(sim):
    camera = sim.camera
    assert (camera.center, camera.height, camera.fog, camera.following) == (
        (30, 15),
        30,
        None,
        None,
    )
    assert looking(frame_of(world_of(sim)), (300, 300)).box == (0, -15, 60, 45)
    camera.center, camera.height = (1, 2), 10
    assert looking(frame_of(world_of(sim))).box == (-9, -3, 11, 7)
    camera.center = camera.height = None
    assert looking(frame_of(world_of(sim))).box == (0, 0, 60, 30)


@pytest.mark.parametrize("kind", ["agent", "thing", "carried"])
def test_it_follows_and_then_stays_where_that_was_removed(sim, kind):
    (walker := sim.spawn((5, 5))).go_to((50, 20))
    target = walker if kind == "agent" else sim.place((5, 5), Velocity(2, 0))
    if kind == "carried":
        walker.carry(target)
    sim.camera.follow(target)
    sim.step(9)
    assert (sim.camera.center, sim.camera.following) == (last := target.position, target)
    stride = looking(frame_of(world_of(sim))).centre - half_way(sim, lambda: None).centre
    assert -2 * stride == pytest.approx(complex(*target.position) - complex(*last))
    last = target.position
    sim.remove(target)
    sim.step(3)
    assert (sim.camera.center, sim.camera.following, last.x > 6) == (last, None, True)


@pytest.mark.parametrize("kind", ["spawn", "place"])
def test_it_keeps_following_one_who_is_given_a_new_position(sim, kind):
    sim.camera.follow(hero := getattr(sim, kind)((5, 5)))
    hero.add(Position(9, 3))
    assert (sim.camera.following, sim.camera.center) == (hero, (9, 3))


def test_a_recording_whose_camera_is_impossibly_far_is_refused(sim, tmp_path):
    sim.camera.height = 5
    world_of(sim).resource(CameraState).center = 1e308 + 0j
    with pytest.raises(FootfallError, match="the camera is wrong"):
        FrameReader(recorded(sim, tmp_path / "a.rec", 1)).frame_at(0)


def test_a_pan_or_a_zoom_glides_and_a_cut_is_a_cut(sim):
    camera, hero = sim.camera, sim.spawn((50, 5))
    camera.center, camera.height = (10, 10), 10
    sim.step(2)
    x = 10
    for stride, shown in [
        (0.5, 0.5),
        (2, 0.5),
        (5, 0.5),
        (5, 0.5),
        (30, 1),
        (0, 1),
        (0, 1),
        (3, 1),
    ]:
        seen = half_way(sim, lambda to=x + stride: setattr(camera, "center", (to, 10)))
        assert seen.centre.real == pytest.approx(x + shown * stride)
        x += stride
    assert half_way(sim, lambda: camera.follow(hero)).centre == 50 + 5j
    assert 200 / half_way(sim, lambda: setattr(camera, "height", 11)).zoom == pytest.approx(
        110**0.5
    )
    assert 200 / half_way(sim, lambda: setattr(camera, "height", 25)).zoom == pytest.approx(25)


def test_bounds_hold_the_view_in_but_never_lose_the_hero(sim):
    rng, hero = np.random.default_rng(1), sim.spawn((5, 5))
    sim.camera.follow(hero)
    for _ in range(100):
        hero.position, sim.camera.height = rng.uniform(1, (59, 29)), rng.uniform(2, 14)
        sim.camera.bounds = sim.level.bounds
        left, bottom, right, top = looking(frame_of(world_of(sim))).box
        assert min(left, bottom, 60 - right, 30 - top) > -1e-9
        sim.camera.bounds = (20, 10, 30, 20)
        left, bottom, right, top = looking(frame_of(world_of(sim))).box
        assert (left < hero.position.x < right, bottom < hero.position.y < top) == (True, True)


def test_it_makes_no_difference_to_the_run_and_is_no_command(sim):
    (hero := sim.spawn((5, 5))).go_to((50, 20))
    fog, twin, store = sim.add_fog("us"), sim.copy(), world_of(sim).store
    commands = store.commands
    sim.camera.center, sim.camera.height, sim.camera.fog = (1, 1), 5, fog
    sim.camera.follow(hero)
    assert store.commands == commands
    sim.step(20), twin.step(20)
    assert sim.state_hash() == twin.state_hash()


async def zoom_out(sim):
    camera = sim.camera
    while True:
        camera.height += 1
        await sim.wait(0.1)


def test_it_is_saved_restored_and_copied_and_a_script_can_hold_it(sim, tmp_path):
    sim.camera.follow(sim.spawn((5, 5)))
    sim.camera.fog, sim.camera.bounds = sim.add_fog("us"), (0, 0, 9, 9)
    sim.start(zoom_out)
    sim.step(3)
    sim.save(tmp_path / "a.save")
    state, expected = sim.snapshot(), settings_of(sim.camera)
    loaded = Simulation.load(tmp_path / "a.save", scripts=[zoom_out])
    for twin in (loaded, copy.deepcopy(sim)):
        assert settings_of(twin.camera) == expected
        twin.step(2)
        assert twin.camera.height == sim.camera.height + 2
    sim.remove(sim.camera.fog)
    sim.remove(sim.agents[0])
    assert sim.camera.fog is None
    sim.restore(state)
    assert settings_of(sim.camera) == expected


@pytest.mark.parametrize(
    "damage", [{"followed": 9}, {"fog": 9}, {"height": 0.0}, {"bounds": (3.0, 0.0, 1.0, 5.0)}]
)
def test_a_file_with_a_wrong_camera_would_be_refused(sim, tmp_path, damage):
    vars(world_of(sim).resource(CameraState)).update(damage)
    with pytest.raises(FootfallError, match=r"camera|height"):
        sim.save(tmp_path / "a.save")


def test_bad_input_is_refused_and_changes_nothing(sim):
    other, gone = Simulation(Level(9, 9)), sim.spawn((1, 1))
    sim.remove(gone)
    for target in ((1, 2), other.spawn((1, 1)), gone, sim.group()):
        with pytest.raises(FootfallError):
            sim.camera.follow(target)
    for name, values in {
        "height": (0, -1, np.nan, "9"),
        "center": (3, (np.inf, 0)),
        "fog": ("us", other.add_fog("us")),
        "bounds": (4, (0, 0, 5), (5, 0, 1, 9), "abcd"),
    }.items():
        for value in values:
            with pytest.raises(FootfallError):
                setattr(sim.camera, name, value)
    assert world_of(sim).resource(CameraState) == CameraState()


def test_a_scenario_says_when_it_is_a_game_and_only_a_watched_one_is_endless(tmp_path):
    def story(sim, play=False):
        pass

    def ticks(seconds, play, **more):
        made = scenario(Level(9, 9), seconds, game=lambda play: play)(story)
        (run := Run(made, {"play": play}, **more)).record(tmp_path / "a.rec")
        run.stop_recording()
        assert (
            FrameReader(tmp_path / "a.rec").is_game == run.again().is_game == more.get("game", play)
        )
        return run.again().ticks

    assert ticks(None, True, is_watched=True) == sys.maxsize
    assert (ticks(None, True), ticks(None, False, is_watched=True)) == (3600, 3600)
    assert (ticks(5, True, is_watched=True), ticks(5, True, game=False)) == (300, 300)
    with pytest.raises(FootfallError, match="game"):
        scenario(Level(9, 9), game="yes")


def test_a_long_game_forgets_its_beginning_and_still_goes_back(monkeypatch):
    monkeypatch.setattr(history_module, "_MOST_NOTED", 40)
    monkeypatch.setattr(Checkpoints, "note_step", lambda self, _: setattr(self, "_simulated", 1e9))
    history = History(Run(scenario(Level(20, 9))(lambda sim: sim.spawn((2, 2))), {}))
    history.is_played, hashes = True, {}
    for tick in range(200):
        history.act(send(history.run.sim.agents[0].entity, complex(18, 1 + tick % 7)))
        hashes[tick] = history.run.sim.state_hash()
        history.advance()
        assert len(history._actions) <= 42
    history.run_to(0)
    assert (history.tick > 150, history.run.sim.state_hash()) == (True, hashes[history.tick])
