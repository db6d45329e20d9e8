"""Under a cap on memory, a call that will not fit is refused, and nothing has changed."""

import subprocess
import sys

import numpy as np
import pytest

from footfall.components import Vision, tables
from footfall.game import FootfallError, Level, Simulation
from footfall.systems import memory_limits

CAPPED = """
import resource, sys
from dataclasses import dataclass
import numpy as np
from footfall.components import Pedestrian, Vision
from footfall.game import FootfallError, Level, Simulation

@dataclass
class Map:
    cells: object

def world():
    sim = Simulation(Level(2000, 2000), threads=1)
    sim.spawn_many(sim.random_points(5000), Vision()).go_to((5, 5))
    sim.step()
    return sim

sim, untouched = world(), world()
points = np.random.default_rng(0).uniform(1, 1999, (1_000_000, 2))
sim.group().lidar()
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (150 << 20),) * 2)
for call in sys.argv[2:]:
    try:
        eval(call)
    except FootfallError as error:
        assert "memory" in str(error), error
    else:
        raise AssertionError(call)
for each in (sim, untouched):
    each.spawn_many(points[:2000], Pedestrian(), Vision())
    each.step()
assert sim.state_hash() == untouched.state_hash()
sim.save(sys.argv[1])
print(sim.state_hash())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_what_will_not_fit_is_refused_and_the_run_goes_on(tmp_path):
    calls = [
        "sim.spawn_many(points)",
        "sim.spawn_many(points[:100_000], Pedestrian(), radius=0.25)",
        "sim.spawn_many(points[:10_000], Vision(capacity=1000))",
        "sim.spawn_many(points[:50], Map(np.ones(1_000_000)))",
        "sim.group().add(Map(np.ones(100_000)))",
        "sim.group().add(Vision(capacity=1000))",
        "sim.group().lidar(rays=4000)",
        "sim.random_points(1_000_000, radius=0.01)",
    ]
    slot = tmp_path / "slot.save"
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, slot, *calls], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert Simulation.load(slot).state_hash() == done.stdout.strip()


def test_a_limit_that_raises_nothing_is_foreseen(monkeypatch):
    monkeypatch.setattr(memory_limits, "spare_memory", lambda: 500e6)
    sim = Simulation(Level(100, 100))
    with pytest.raises(FootfallError, match=r"1,000,000 agents is too large .* needs about"):
        sim.spawn_many(np.full((1_000_000, 2), 5.0))
    assert not sim.agents


@pytest.mark.parametrize("allowed", [0, 1, 5])
def test_tables_that_cannot_all_grow_stay_as_they_were(allowed, monkeypatch):
    sim, untouched = Simulation(Level(20, 20)), Simulation(Level(20, 20))
    for each in (sim, untouched):
        each.spawn_many(each.random_points(16), Vision()).go_to((3, 3))
        each.step()
    left, allocate = iter(range(allowed)), tables._blank_cells

    def scarce(declared, count):
        if count > 16 and next(left, None) is None:
            raise MemoryError
        return allocate(declared, count)

    with monkeypatch.context() as patch:
        patch.setattr(tables, "_blank_cells", scarce)
        with pytest.raises(FootfallError, match="memory"):
            sim.spawn((5, 5), radius=0.2)
    for each in (sim, untouched):
        each.spawn((6, 6))
        each.step(5)
    assert sim.state_hash() == untouched.state_hash()


def test_a_users_own_memory_error_comes_out_as_it_is():
    sim = Simulation(Level(5, 5))
    sim.add_system(lambda sim, dt: sim.tick or np.zeros(1 << 60, np.uint8))
    with pytest.raises(MemoryError) as caught:
        sim.step()
    sim.step(2)
    assert (sim.tick, isinstance(caught.value, FootfallError)) == (2, False)
