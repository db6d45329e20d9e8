"""A file in each version of the save format opens whole. Add to this; never change what is here."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

from footfall.components import Columns, Team, Vision
from footfall.game import Simulation


class Stamina(Columns):
    seconds: float = 10.0
    laps: int = 0


@dataclass
class Diary:
    friend: object = None
    entries: list = field(default_factory=list)


async def errand(me, *, to):
    await me.go_to(to)
    me.component(Stamina).laps += 1


def test_save_format_1():
    """Saved with a search half done, a crate being shoved, and a graph being repaired."""
    path = Path(__file__).with_name("simulation-1.save")
    sim = Simulation.load(path, components=[Stamina, Diary], scripts=[errand])
    porter, keeper, runner, rambler = sim.agents
    diary = keeper.component(Diary)
    crate, wall, numbers = diary.entries
    assert (sim.tick, sim.tick_rate, sim.seed, sim.focus) == (90, 30, 3, porter)
    assert sim.rng.integers(1_000_000) == 332201
    assert (porter.name, diary.friend, numbers.tolist()) == ("porter", porter, [1.5, 2.5])
    assert porter.position == pytest.approx((14.688, 11.808), abs=1e-3)
    assert crate.position == pytest.approx((15.388, 11.6), abs=1e-3)
    assert (keeper.speed, keeper.component(Vision).only) == (0, ("red",))
    assert keeper.last_seen(runner).position == pytest.approx((10, 1))
    assert (runner.component(Team).name, runner.component(Stamina).seconds) == ("red", 3)
    assert (len(sim.level.walls), sim.door("gate").is_open) == (15, False)
    assert not sim.pathfinder().line_is_clear((1, 6), (4, 6))
    assert [each.move.status for each in (porter, rambler)] == ["moving", "waiting"]
    sim.remove(wall)
    sim.run(60)
    assert {each.move.status for each in (porter, runner, rambler)} == {"arrived"}
    assert (runner.component(Stamina).laps, rambler.position.x > 22) == (1, True)
