"""Armies: among terrain, and in the `battle` scenario."""

import time

import numpy as np

from footfall.game import set_up
from tests.benchmarks.harness import benchmark, report, seconds
from tests.systems.test_terrain_searches import armies, attack, marsh


@benchmark
def river_crossing():
    """15 s of two armies of 500, each sent after its nearest enemy four times a second."""
    for name, cost in (("no water", 1), ("water that costs 3", 3)):
        sim, blues, reds = armies(marsh(cost), 500, threads=1)
        times, queued = np.zeros((2, 900))
        for tick in range(len(times)):
            if tick % 15 == 0:
                attack(blues, reds)
            began = time.thread_time()
            sim.step()
            times[tick], queued[tick] = 1000 * (time.thread_time() - began), sim.stats.queued
        report(f"{name}: a tick", f"{times.mean():.2f} ms")
        first = int(np.argmin(queued > 0))
        later = f"{queued[first:].mean():.1f} queued, and {queued[first:].max():.0f} at most"
        report(f"{name}: the first routes", f"{first} ticks; then {later}")


@benchmark
def battle():
    """The `battle` scenario with 5,000 a side, to its end."""
    sim, times = set_up("battle", size=5000), []
    while not sim.metrics["winner"]():
        times.append(1000 * seconds(sim.step))
    pace, slowest = 1000 * sim.time / sum(times), max(times)
    report(f"{sim.time:.0f} s of battle", f"{pace:.1f}× real time", "1×", pace > 1)
    figure = f"{np.median(times):.1f}, {np.percentile(times, 99):.1f} and {slowest:.1f} ms"
    report("a tick: median, 99th percentile and slowest", figure, "16.7 ms", slowest < 16.7)
