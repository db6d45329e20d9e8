"""A system that a quiet world leaves out runs in the very tick that it is first needed in."""

import math

import esper
import pytest
from shapely import box

from footfall.components import Body, Hearing, Position, Vision
from footfall.game import Level, Simulation

CHANGES = {
    "a noise": lambda sim: sim.noise((3, 5), 20),
    "an automatic door": lambda sim: sim.add_door("d", box(4, 4, 5, 6), False, automatic=True),
    "a source": lambda sim: sim.add_source((8, 8), rate=30, count=2),
    "a mass": lambda sim: setattr(sim.agents[1], "mass", math.inf),
    "an esper call": lambda sim: esper.create_entity(Position(2, 2), Body(mass=math.inf), Vision()),
    "an esper call and a query": lambda sim: (esper.add_component(1, Vision()), sim.agents),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("phase", ["scripts", "movement"])
def test_leaving_out_systems_changes_nothing(change, phase):
    def hashes(is_quiet):
        sim = Simulation(Level(10, 10))
        sim.spawn((2, 5), Hearing()).go_to((9, 5))
        sim.spawn((6, 5))
        sim.add_system(lambda sim, dt: sim.tick == 10 and change(sim), after=phase)
        for system in () if is_quiet else sim._world.schedule.systems:
            system.needs = None
        sim.step(11)
        return [(sim.state_hash(), sim.step()) for _ in range(4)]

    assert hashes(is_quiet=True) == hashes(is_quiet=False)
