"""`sim.input` and `sim.draw`, with no window."""

import math

import pytest

from footfall.game import FootfallError, Level, Simulation


@pytest.fixture
def sim():
    return Simulation(Level(20, 10))


def listen(sim, read, **where):
    heard = []
    sim.add_system(lambda sim, dt: heard.append(read(sim.input)), **where)
    return heard


def test_nothing_is_pressed_without_a_player(sim):
    it = sim.input
    assert (it.direction, it.mouse, it.clicks, it.drags, it.dragging) == (
        (0, 0),
        (0, 0),
        [],
        [],
        None,
    )
    assert (it.held("space"), it.pressed("space")) == (False, False)


def test_a_press_lasts_a_tick_and_is_held_until_released(sim):
    heard = listen(sim, lambda it: (it.pressed("space"), it.held("SPACE")))
    sim.input.press(" ")
    sim.step(2)
    sim.input.release("space")
    sim.step()
    sim.input.press("space")
    sim.input.release("space")
    sim.step()
    assert heard == [(True, True), (False, True), (False, False), (True, False)]


@pytest.mark.parametrize(
    ("keys", "way"),
    [
        ("w", (0, 1)),
        ("left", (-1, 0)),
        ("s d", (0.5**0.5, -(0.5**0.5))),
        ("a d", (0, 0)),
        ("d right", (1, 0)),
    ],
)
def test_direction(sim, keys, way):
    for key in keys.split():
        sim.input.press(key)
    assert sim.input.direction == pytest.approx(way)


def test_clicks_and_drags_come_once_in_order(sim):
    heard = listen(sim, lambda it: (it.clicks, it.right_clicks, it.drags, it.mouse))
    sim.input.click((1, 2))
    sim.input.click((3, 4))
    sim.input.click((5, 6), button="right")
    sim.input.drag((1, 1), (2, 2))
    sim.step(2)
    assert heard == [([(1, 2), (3, 4)], [(5, 6)], [((1, 1), (2, 2))], (2, 2)), ([], [], [], (2, 2))]


def test_every_system_hears_once_of_a_press_made_within_a_tick(sim):
    early = listen(sim, lambda it: it.pressed("e"), before="scripts")
    sim.add_system(lambda sim, dt: sim.tick or sim.input.press("e"), after="perception")
    late = listen(sim, lambda it: it.pressed("e"))
    sim.step(3)
    assert early == late == [False, True, False]


def test_input_is_state(sim, tmp_path):
    untouched = sim.state_hash()
    assert (sim.input.direction, sim.input.clicks, sim.state_hash()) == ((0, 0), [], untouched)
    state = sim.snapshot()
    sim.input.press("w")
    sim.input.click((3, 4))
    sim.save(tmp_path / "a.save")
    for twin in (sim.copy(), Simulation.load(tmp_path / "a.save")):
        assert (twin.input.direction, twin.input.clicks) == ((0, 1), [(3, 4)])
        assert twin.state_hash() == sim.state_hash() != untouched
    sim.restore(state)
    assert sim.state_hash() == untouched


def test_marks_last_until_the_next_tick_and_change_nothing(sim):
    before = sim.state_hash()
    sim.draw.text((1, 1), 7)
    sim.draw.circle((1, 1), 2, color="red")
    assert (len(sim.draw._marks.drawn), sim.state_hash()) == (2, before)
    sim.add_system(lambda sim, dt: sim.draw.line((0, 0), (1, 1)))
    sim.step(3)
    assert [mark.kind for mark in sim.draw._marks.drawn] == ["line"]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda sim: sim.input.held("spce"), "did you mean 'space'"),
        (lambda sim: sim.input.press(32), "a key must be a name"),
        (lambda sim: sim.input.click((1, 2), button="middle"), "unknown button"),
        (lambda sim: sim.draw.circle((1, 1), math.nan), "radius"),
        (lambda sim: sim.draw.line((0, 0), (1, 1), color="reed"), "a color must be"),
        (lambda sim: sim.render(size=(0, 5)), "size"),
        (lambda sim: sim.render(overlays=["cones"]), "unknown overlay"),
    ],
)
def test_bad_input(sim, call, complaint):
    with pytest.raises(FootfallError, match=complaint):
        call(sim)
