"""A plugin from outside the package is saved, copied, hashed and reset like the built-in ones."""

import numpy as np
import pytest

from footfall.components import Team
from footfall.game import FootfallError, Level, Simulation, learning_env, scenario
from tests.game.plugins.economy import Looted, Purse, Score, economy, new_sim, reloaded


@scenario(level=Level(20, 10), seconds=10, tick_rate=10)
def market(sim):
    sim.add_plugin(economy)
    sim.spawn_many([(2, 2), (5, 5)], Purse(), Team("traders"))


def books(sim):
    score = sim.resource(Score)
    assert set(score.payers) <= set(sim.agents)
    coins = [agent.component(Purse).coins for agent in sim.agents]
    return sim.state_hash(), coins, sim.metrics["gold"](), [each.entity for each in score.payers]


def after_a_while(sim):
    sim.step(11)
    return books(sim)


@pytest.fixture
def sim():
    """Between two beats of its system, with an event yet to be told."""
    market(sim := new_sim())
    sim.step(7)
    sim.emit(Looted(sim.agents[0], 100))
    return sim


def test_it_works(sim):
    _, coins, gold, payers = after_a_while(sim)
    assert (gold, len(payers)) == (140 - sum(coins), 13)


def test_it_is_saved(sim, tmp_path):
    loaded = reloaded(sim, tmp_path, economy)
    assert books(loaded) == books(sim)
    assert after_a_while(loaded) == after_a_while(sim)


@pytest.mark.parametrize("missing", [Purse, Score, Looted])
def test_load_names_the_class_that_it_lacks(sim, tmp_path, missing):
    sim.save(tmp_path / "slot.save")
    with pytest.raises(FootfallError, match=f"{missing.__name__}.*components="):
        Simulation.load(tmp_path / "slot.save", components={Purse, Score, Looted} - {missing})


def test_it_is_copied(sim):
    then, twin = books(sim), sim.copy()
    assert books(twin) == then
    later = after_a_while(twin.copy())
    assert (books(twin), after_a_while(twin), books(sim)) == (then, later, then)
    assert after_a_while(sim) == later


def test_it_is_rewound(sim):
    state, then, later = sim.snapshot(), books(sim), after_a_while(sim)
    for _ in range(2):
        sim.restore(state)
        assert (books(sim), after_a_while(sim)) == (then, later)


@pytest.mark.parametrize(
    "change",
    [
        lambda sim: setattr(sim.agents[0].component(Purse), "coins", 99),
        lambda sim: setattr(sim.resource(Score), "gold", 99),
        lambda sim: sim.resource(Score).payers.reverse(),
        lambda sim: sim.emit(Looted()),
    ],
)
def test_it_is_hashed(sim, change):
    before = sim.state_hash()
    change(sim)
    assert sim.state_hash() != before


def test_it_is_reset():
    pytest.importorskip("pettingzoo")
    env = learning_env(market, "traders", lambda sim, group: np.zeros(len(group)))

    def episode(seed):
        env.reset(seed=seed)
        assert env.sim.resource(Score) == Score()
        for _ in range(4):
            env.step({name: np.ones(2, np.float32) for name in env.agents})
        result = books(env.sim)
        env.sim.emit(Looted(gold=1000))  # which the next episode must not hear of
        return result

    first = episode(1)
    assert episode(2) != first == episode(1)
    assert len(first[-1]) == 2 * 5  # its system and its listener were added once
