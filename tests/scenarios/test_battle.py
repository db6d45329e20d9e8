"""The `battle` scenario: its front, its endings, and its commands."""

import numpy as np
import pytest

from footfall.game import set_up
from footfall.scenarios.battle.armies import SPEAR, Soldier, War


def armies(sim):
    return [army.men for army in sim.resource(War).armies]


def test_a_front_forms_at_the_river_and_everyone_on_it_fights():
    sim = set_up("battle", size=200)
    blues, reds = armies(sim)
    sim.run(13)
    for _ in range(4):
        beside = blues[blues.nearest(reds).distance < SPEAR - 0.2]
        sim.run(3)
        beside = beside[beside.nearest(reds).distance < SPEAR - 0.2]
        assert len(beside) > 5
        assert min(man.component(Soldier).ready_at for man in beside) > sim.time - 3
        assert blues.positions[:, 0].max() < 4
        assert reds.positions[:, 0].min() > -4
    assert 100 < len(blues) < 190


@pytest.mark.parametrize("size", [1, 7])
def test_small_armies_that_have_lost_sight_of_each_other_finish_the_battle(size):
    sim = set_up("battle", size=size, level=set_up("battle").level.copy(), tick_rate=30)
    blues, _ = armies(sim)
    blues.positions = blues.positions + np.array([0, 55])
    blues.stop()
    sim.run(150)
    assert sim.metrics["winner"]() in ("blue", "red")


def test_the_players_men_stand_guard_march_and_attack():
    sim = set_up("battle", size=30, play=True)
    (blues, reds), war = armies(sim), sim.resource(War)
    reds.speeds, before = 0, blues.positions
    sim.run(1)
    assert np.array_equal(blues.positions, before)
    sim.input.drag((-15.5, -2), (-14, 12))
    sim.input.click((-11, 4.5))
    sim.run(4)
    assert len(war.chosen) == 10
    assert war.chosen.positions.mean(axis=0) == pytest.approx((-11, 4.5), abs=0.1)
    assert np.array_equal(blues.positions[10:], before[10:])
    sim.input.click((-100, 100))  # off the field
    sim.run(1)
    sim.input.click((-11, 4.5))
    reds.speeds = 1.4
    sim.input.press("a")
    sim.run(120)
    assert war.winner
    assert sim.draw._marks.drawn[1].words.endswith(f"The {war.winner}s have won!")
