"""Version 2 of the save format opens whole. Add to this; never change what is here."""

import math
from pathlib import Path

import pytest

from footfall.components import Access
from footfall.game import Simulation


def test_save_format_2():
    """Saved with rules, a driven swimmer, a patch of terrain added and another removed."""
    sim = Simulation.load(Path(__file__).with_name("simulation-2.save"))
    clerk, swimmer, flier = sim.agents
    assert (clerk.component(Access).keys, clerk.mass, clerk.turn_rate) == ({"staff"}, math.inf, 90)
    assert (swimmer.component(Access).terrain, swimmer.avoids) == ({"water": 1}, False)
    assert (flier.component(Access).flies, flier.layer) == (True, 3)
    finder = sim.pathfinder(0)
    assert finder.find((1.1, 4.5), (1.9, 4.5)).cost == pytest.approx(0.8)
    assert finder.find((14.9, 5), (15.1, 5)).cost == pytest.approx(10)
    sim.step()
    assert swimmer.velocity == pytest.approx((0.7, 0))
    sim.run(40)
    assert clerk.move.status == flier.move.status == "arrived"
