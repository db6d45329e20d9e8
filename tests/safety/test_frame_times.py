"""`run` carries the fraction of a tick over to the next call."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.game import FootfallError, Level, Simulation


def blank(tick_rate=60):
    return Simulation(Level(5, 5), tick_rate=tick_rate)


@pytest.mark.parametrize("tick_rate", [7.5, 20, 60])
@pytest.mark.parametrize("fps", [24, 45, 100, 120, 144, 1000])
def test_frames_add_up(fps, tick_rate):
    sim, stepped = blank(tick_rate), blank(tick_rate)
    for _ in range(10 * fps):
        sim.run(1 / fps)
    stepped.step(round(10 * tick_rate))
    assert (sim.time, sim.state_hash()) == (10, stepped.state_hash())


@given(st.lists(st.floats(0, 0.1) | st.integers(0, 9).map(lambda n: n / 120), max_size=30))
def test_the_clock_is_always_within_half_a_tick_and_whole_ticks_are_exact(lengths):
    sim, total = blank(), 0
    for seconds in lengths:
        sim.run(seconds)
        before, total = sim.tick, total + seconds + 3 / 60
        sim.run(3 / 60)
        assert sim.tick == before + 3
        assert abs(sim.tick - 60 * total) < 0.5001


def test_the_fraction_is_saved_copied_and_restored(tmp_path):
    sim = blank()
    sim.run(0.4 / 60)
    state = sim.snapshot()
    sim.save(tmp_path / "slot.save")
    others = [sim.copy(), Simulation.load(tmp_path / "slot.save")]
    sim.run(0.4 / 60)
    sim.restore(state)
    for each in (sim, *others):
        assert each.tick == 0
        each.run(0.4 / 60)
        assert each.tick == 1


def test_a_system_cannot_run_even_a_fraction():
    sim = blank()
    sim.add_system(lambda sim, dt: sim.run(0.001))
    with pytest.raises(FootfallError, match="cannot step"):
        sim.step()
