"""A file saved in the middle of a tick opens whole. Add to this; never change what is here."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

from footfall.components import Access, Columns, Hearing, Look, Team, Vision
from footfall.game import Event, Simulation


class Stamina(Columns):
    seconds: float = 10.0


@dataclass
class Diary:
    friend: object = None
    entries: list = field(default_factory=list)


def test_save_format_2_from_a_listener():
    """Saved by a listener, while two sources still had agents to make from their templates."""
    path = Path(__file__).with_name("simulation-2-mid-tick.save")
    sim = Simulation.load(path, components=[Stamina, Diary])
    assert (sim.tick, [source.spawned for source in sim.sources]) == (145, [8, 4])
    sim.step(61)
    assert (sim.tick, [source.spawned for source in sim.sources]) == (206, [12, 6])

    porter, first, *_, clerk, bird = sim.agents
    assert first.position == pytest.approx((16.514, 4.667), abs=1e-3)
    assert clerk.position == pytest.approx((4.746, 3.458), abs=1e-3)
    assert bird.position == pytest.approx((3.331, 6.648), abs=1e-3)

    access, look, diary = (clerk.component(kind) for kind in (Access, Look, Diary))
    assert (access.keys, access.terrain, access.flies) == ({"staff"}, {"water": 2}, False)
    assert (look.color, look.image, look.label) == ("tomato", None, "staff")
    assert set(clerk.component(Vision).only) == {"red", Stamina, Diary}
    assert (clerk.component(Stamina).seconds, clerk.component(Team).name) == (4, "blue")
    entered = Event("entered", 1.4, porter, pytest.approx((4.03, 5)), marker="porch")
    assert diary == Diary(porter, [entered])

    access, look = bird.component(Access), bird.component(Look)
    assert (access.keys, access.flies, bird.name) == ({"staff", "brass"}, True, "bird")
    assert (look.color, look.image) == ((0, 128, 255), "bird.png")
    assert (bird.component(Vision).only, bird.component(Hearing).acuity) == (("blue",), 2)
