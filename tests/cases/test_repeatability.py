"""The same seed gives the same run, whatever else is going on."""

import os
import subprocess
import sys

from footfall.components import Vision
from footfall.game import Simulation
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from tests.benchmarks.harness import pillars

PRINT_HASHES = """
from tests.cases.test_repeatability import hashes
print(*hashes(3))
"""


def start(seed):
    return Run(find_scenario("crowd"), {"agents": 150}, seed=seed).sim


def step_and_hash(sim):
    sim.step()
    return sim.state_hash()


def hashes(seed):
    sim = start(seed)
    return [step_and_hash(sim) for _ in range(300)]


def test_fresh_processes_agree_at_every_tick():
    expected = hashes(3)
    assert len(set(expected)) == len(expected)
    for hash_seed in ("1", "4242"):
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output(
            [sys.executable, "-c", PRINT_HASHES], env=environment, text=True
        )
        assert output.split() == expected


def test_two_worlds_stepped_in_turn_match_their_solo_runs():
    first, second = start(1), start(2)
    together = [(step_and_hash(first), step_and_hash(second)) for _ in range(300)]
    assert together == list(zip(hashes(1), hashes(2), strict=True))
    assert together[-1][0] != together[-1][1]


def test_any_number_of_threads_gives_the_same_run():
    runs = []
    for threads in (1, 2, 5):
        sim = Simulation(pillars(100), threads=threads)
        crowd = sim.spawn_many(sim.random_points(5000), Vision(range=5))
        crowd.go_to(sim.random_points(5000))
        runs.append(
            [step_and_hash(sim) for _ in range(60)] + [[a.entity for a in crowd[7].in_sight]]
        )
    assert runs[0] == runs[1] == runs[2]
