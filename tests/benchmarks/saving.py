"""What it costs to take a simulation's state, and to go back to it."""

import tempfile
from pathlib import Path

import numpy as np

from footfall.game import Simulation
from tests.benchmarks.components import Stamina
from tests.benchmarks.harness import benchmark, report, seconds
from tests.benchmarks.ticks import Throng


def times_round_a_snapshot(sim, rounds):
    """Median ms for a tick, a snapshot, and a restore ten ticks later."""
    ticks, snapshots, restores, kept = [], [], [], []
    for _ in range(rounds):
        snapshots.append(seconds(lambda: kept.append(sim.snapshot())))
        ticks += [seconds(sim.step) for _ in range(10)]
        restores.append(seconds(lambda: sim.restore(kept[-1])))
        sim.step(2)
        del kept[:-1]
    return [1000 * np.median(times) for times in (ticks, snapshots, restores)]


def report_in_ticks(what, time, tick, most):
    figure = f"{time:.3g} ms against {tick:.3g} ms, {time / tick:.2f} ticks"
    report(what, figure, f"{most} ticks", time < most * tick)


@benchmark
def saving():
    """Snapshots and files of 10,000 agents that see and walk, with a `Columns`, and of 4."""
    sim = Throng(10_000, 200).until_routed().sim
    sim.group().add(Stamina())
    tick, snapshot, restore = times_round_a_snapshot(sim, 30)
    report_in_ticks("snapshot of 10,000", snapshot, tick, 2)
    report_in_ticks("restore of 10,000", restore, tick, 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "slot.save"
        steps = {
            "save": lambda: sim.save(path),
            "load": lambda: Simulation.load(path, components=[Stamina]),
            "load, and the first tick": lambda: Simulation.load(path, components=[Stamina]).step(),
            "copy": sim.copy,
        }
        for what, step in steps.items():
            time = np.median([seconds(step) for _ in range(5)])
            report(what, f"{time:.2f} s", *(("1 s", time < 1) if what in ("save", "load") else ()))
        size = path.stat().st_size / 1e6
        report("the file", f"{size:.1f} MB", "20 MB", size < 20)
    tick, _, restore = times_round_a_snapshot(Throng(4, 50).until_routed().sim, 300)
    report_in_ticks("restore of 4", restore, tick, 3)
