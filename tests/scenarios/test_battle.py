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
    (x, y), top = before[:10].min(axis=0), before[:, 1].max()
    sim.input.drag((x - 0.3, y - 1), (x + 1, top + 1))
    sim.input.click(goal := (x + 4, (y + top) / 2), button="right")
    sim.run(4)
    assert len(war.chosen) == 10
    assert war.chosen.positions.mean(axis=0) == pytest.approx(goal, abs=0.1)
    assert np.array_equal(blues.positions[10:], before[10:])
    sim.input.click((-100, 100), button="right")  # off the field
    sim.run(1)
    sim.input.press("space")
    sim.run(1)
    assert blues[10:].busy.any()
