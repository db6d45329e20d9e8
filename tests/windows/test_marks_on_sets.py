"""Marks and animations that are given to a whole group at once."""

import numpy as np
import pytest
from PIL import Image

from footfall.components import Look, Team, Vision
from footfall.components.marks import MARKS, Mark
from footfall.game import FootfallError, Level, Sheet, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from tests.windows.test_hud import RED, has, picture

pytestmark = pytest.mark.usefixtures("virtual_screen")
SHEET = Sheet("art.png", 2, fps=5, idle=0, attack=[1, 0, 0])


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (2, 4, 3), np.uint8)).save("art.png")
    sim = Simulation(Level(20, 10), tick_rate=5)
    sim.spawn_many([(3, 3), (8, 5), (14, 4)], Look(image=SHEET))
    sim.place_many([(5, 8), (17, 7)], Look(image=SHEET))
    return sim


def mark(sim, where, amount):
    sim.draw.circle(where, amount, color="gold")
    sim.draw.bar(where, amount)
    sim.draw.image(where, "art.png", size=0.3)
    sim.draw.bar(where, 1, color="red", size=2)


@pytest.mark.parametrize("kind", ["group", "things"])
def test_marks_on_a_set_look_as_they_do_on_each_member(sim, kind):
    twin, amounts = sim.copy(), [0.25, 1.5, 0.5][: len(getattr(sim, kind)())]
    mark(sim, getattr(sim, kind)(), amounts)
    mark(sim, getattr(sim, kind)()[:0], [])
    for member, amount in zip(getattr(twin, kind)(), amounts, strict=True):
        mark(twin, member, amount)
    for each in (sim, twin):
        each.draw.text(getattr(each, kind)()[0], "Ann")
        each.draw.caption("The end")
    assert has(picture(sim), RED).any()
    assert np.array_equal(picture(sim), picture(twin))


def test_marks_on_a_set_are_recorded(sim, tmp_path):
    recorder = Recorder(world_of(sim), tmp_path / "a.rec", "a", tmp_path)
    sim.add_system(lambda sim, dt: mark(sim, sim.group(), [0.1, 0.2, 0.3]))
    sim.step()
    recorder.close()
    marks = FrameReader(tmp_path / "a.rec").frame_at(1)[MARKS]
    assert (len(marks), marks) == (4, frame_of(world_of(sim))[MARKS])
    assert not Mark("bar", "", (0, 0, 0, 0), members=(1, 2), amounts=(1,)).is_valid
    assert not Mark("text", "", (0, 0), "a", members=(1,), amounts=(1,)).is_valid


@pytest.mark.parametrize(
    ("draw", "complaint"),
    [
        (lambda draw, men: draw.bar(men, [1, 2]), "one number or 3"),
        (lambda draw, men: draw.bar(men, [1, np.nan, 1]), "fraction"),
        (lambda draw, men: draw.circle(men, [1, -1, 1]), "radius"),
        (lambda draw, men: draw.bar(men, 1, screen=True), "position"),
        (lambda draw, men: draw.bar(men[0], [1, 1, 1]), "fraction"),
        (lambda draw, men: men.animate("atack"), "attack"),
    ],
)
def test_what_does_not_fit_a_set_is_refused(sim, draw, complaint):
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=complaint):
        draw(sim.draw, sim.group())
    assert (frame_of(world_of(sim))[MARKS], sim.state_hash()) == ((), before)


@pytest.mark.parametrize("kind", ["group", "things"])
def test_animating_a_set_is_animating_each_member_that_has_a_look(sim, kind):
    sim.spawn((1, 1))
    twin = sim.copy()
    for name, some in (("attack", [0]), ("attack", slice(None)), (None, [1])):
        getattr(sim, kind)()[some].animate(name)
        for member in getattr(twin, kind)(Look)[some]:
            member.component(Look).animation = name
        assert sim.state_hash() == twin.state_hash()
        sim.step()
        twin.step()
    assert [it.component(Look).animation for it in getattr(sim, kind)()[:2]] == ["attack", None]


@pytest.mark.parametrize(("team", "is_shown"), [("blue", True), ("red", False)])
def test_darkness_hides_no_mark_of_the_team_whose_fog_is_shown(sim, team, is_shown):
    sim.ambient = 0
    sim.spawn((9, 2), Team("blue"), Vision(20, 360))
    unit, sim.camera.fog = sim.spawn((12, 2), Team(team)), sim.add_fog("blue")
    sim.step()
    sim.draw.bar(unit, 1, color="red")
    assert has(picture(sim), RED).any() == is_shown
