"""What the viewer works out about marks and labels before it draws them. None needs OpenGL."""

import itertools
import math

import numpy as np
import pytest

from footfall.components.marks import MARKS, Mark
from footfall.game import FootfallError, Level, Simulation
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.drawing.labels import NO_BOXES, Label, LabelLayout, Rank
from footfall.game.tools.viewer.drawing.mark_table import MarkTable, strides_between

NOBODY = np.zeros(0, complex)


def bars(points):
    return MarkTable(tuple(Mark("bar", "", (it.real, it.imag, 0.5, 0)) for it in points))


def strides(before, after, bodies=NOBODY, steps=NOBODY):
    return strides_between(bars(before), bars(after), bodies, steps)[:, 0]


@pytest.mark.parametrize("offset", [0, 0.4j])
@pytest.mark.parametrize("seed", range(4))
def test_points_go_with_their_bodies_in_a_fast_crowd_that_gains_and_loses(seed, offset):
    dice = np.random.default_rng(seed)
    ends = (np.arange(20) + 1j * np.arange(20)[:, None]).ravel() + dice.random(400) * 0.2
    steps = dice.uniform(0, 1.5, 400) * np.exp(2j * np.pi * dice.random(400))
    was, now = dice.random((2, 400)) < 0.9
    fixed = dice.random(10) * 20 + 3j
    before = dice.permutation(np.r_[(ends - steps + offset)[was], fixed])
    found = strides(before, np.r_[(ends + offset)[now], fixed], ends, steps)
    is_known = was[now] | (offset == 0)
    assert found[:-10][is_known] == pytest.approx(steps[now][is_known], abs=0.003)  # m
    assert not found[-10:].any()


def test_points_of_their_own_slide_but_do_not_slide_across_a_jump():
    assert strides([0, 0.5], [0.4, 0.9]) == pytest.approx([0.4, 0.4])
    assert strides([0, 5, 10], [5.2, 10.1j + 20, 9.9, 0.1j]) == pytest.approx([0.2, 0, -0.1, 0.1j])
    assert strides([], [1]) == strides([1], [9]) == [0]


def label(text, x, y, rank=Rank.ENTITY, width=60):
    return Label(text, complex(x, y), rank, np.zeros((18, width, 4)), complex(x, y))


def corners(layout, *labels):
    return {it.text: it.corner for it in layout.place(labels, 300, NO_BOXES)}


@pytest.mark.parametrize("seed", range(4))
def test_no_label_lies_on_another_and_a_programs_own_stay_put(seed):
    dice, layout = np.random.default_rng(seed), LabelLayout()
    spots, ranks = dice.uniform(0, 280, (60, 2)), dice.integers(0, 4, 60)
    for _ in range(5):
        spots = (spots + dice.normal(0, 2, spots.shape)).clip(0, 280)
        labels = [label(str(n), *spots[n], Rank(ranks[n])) for n in range(60)]
        placed = layout.place(labels, 300, NO_BOXES)
        for one, other in itertools.combinations(placed, 2):
            gap = one.corner - other.corner
            is_clear = abs(gap.real) >= 60 or abs(gap.imag) >= 18 - 1e-9
            assert is_clear or one.rank == other.rank == Rank.OWN
        own = [(it.text, it.corner) for it in placed if it.rank == Rank.OWN]
        assert own == [(it.text, it.corner) for it in labels if it.rank == Rank.OWN]
        assert len(own) < len(placed) < len(labels)
        assert all(abs(it.corner - it.at) < 40 and 0 <= it.corner.imag <= 282 for it in placed)


def test_the_less_important_gives_way():
    found = corners(
        LabelLayout(), label("count", 0, 50, Rank.COUNT), label("well", 9, 50, Rank.PLACE)
    )
    assert found == {"count": 50j, "well": 9 + 68j}


def test_labels_that_jostle_do_not_flicker():
    layout, heights = LabelLayout(), set()
    for frame in range(20):
        pair = [label("a", 0, 50), label("b", 63 + 3 * (frame % 2), 50)]
        found = corners(layout, *(pair[::-1] if frame % 3 else pair))
        heights.add((found["a"].imag, found["b"].imag))
    assert heights == {(68, 50)}
    assert corners(layout, label("a", 0, 50), label("b", 80, 50))["a"] == 50j


def test_a_games_label_is_on_whole_pixels_unless_it_is_moving():
    layout = LabelLayout()
    found = [layout.sharpened([label("a", x, 0)], True)[0].corner for x in (5.2, 5.4, 5.6, 5.6)]
    assert found == [5, 5.4, 5.6, 6]


@pytest.mark.parametrize(
    "mark",
    [
        Mark("bar", "", (1, 1)),
        Mark("text", "", (1, 1), "a", 1e6),
        Mark("text", "", (1, 1), "a", entities=(1, 2)),
        Mark("circle", "", (1e300, 1, 1)),
        Mark("button", "", (1, 1, 1, 0), "a"),
        Mark("banner", "reed", (), "a"),
    ],
)
def test_a_recording_with_a_wrong_mark_is_refused(tmp_path, mark):
    world = world_of(Simulation(Level(5, 5)))
    world.hooks.frame[MARKS] = lambda: (mark,)
    Recorder(world, tmp_path / "a.rec", "test", tmp_path).close()
    with pytest.raises(FootfallError, match="a mark is wrong"):
        FrameReader(tmp_path / "a.rec").frame_at(0)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda draw, ann: draw.bar((1, 1), math.nan), "fraction"),
        (lambda draw, ann: draw.bar((1, 1), 1, size=(1, 2, 3)), "a width and a height"),
        (lambda draw, ann: draw.text((1, 1), "a", size=1000), "at most 256"),
        (lambda draw, ann: draw.text(ann, "a", screen=True), "must be pixels"),
        (lambda draw, ann: draw.image((1, 1), ""), "is empty"),
        (lambda draw, ann: draw.image((1, 1), "a.png", size=0), "above 0"),
        (lambda draw, ann: draw.shape([(1, 1), (2, 2)], screen=True), "three"),
        (lambda draw, ann: draw.sound("a.wav", volume=-1), "volume"),
        (lambda draw, ann: Simulation(Level(5, 5)).draw.bar(ann, 1), "another simulation"),
    ],
)
def test_bad_input_draws_nothing(call, complaint):
    sim = Simulation(Level(5, 5))
    with pytest.raises(FootfallError, match=complaint):
        call(sim.draw, sim.spawn((1, 1)))
    assert world_of(sim).hooks.frame[MARKS]() == ()
