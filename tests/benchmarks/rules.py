"""Rules for each agent, and asking whether a wall would block."""

import math

import numpy as np
import shapely

from footfall.components import Access
from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, rectangles, report, seconds
from tests.benchmarks.ticks import Throng, medians


@benchmark
def would_block():
    """Among 1,000 walls, with a wall built before each question, as in a tower defence."""
    level = rectangles(1000)
    middle = level.width / 2
    sim, rng = Simulation(level), np.random.default_rng(0)
    start, goal = (
        sim.random_points(1, shapely.box(x, 0, x + 20, level.height))[0] for x in (5, middle + 20)
    )
    sim.spawn(start).go_to(goal)
    sim.would_block(shapely.box(1, 1, 2, 2), start, goal)
    for verdict, top in ((False, 2), (True, level.height)):
        times = []
        for x, y in rng.uniform((30, 0), (middle, level.height), (40, 2)):
            sim.add_wall(shapely.box(x, y, x + 2, y + 2))
            sim.step()
            shape, answers = shapely.box(middle, 0, middle + 2, top), []
            times.append(seconds(lambda: answers.append(sim.would_block(shape, start, goal))))  # noqa: B023
            assert answers == [verdict]
        median, worst = 1000 * np.median(times), 1000 * max(times)
        report(
            f"when it is {verdict}", f"{median:.1f} ms; worst {worst:.1f} ms", "5 ms", median < 5
        )


@benchmark
def rules():
    """The 10,000 of `tick` with a hundred keys, a pond that some may not enter, and mud."""
    plain, ruled = Throng(10_000, 200).until_routed(), Throng(10_000, 200)
    ruled.sim.add_terrain(shapely.box(92, 92, 108, 108), name="water")
    ruled.sim.add_terrain(shapely.box(22, 22, 38, 38), speed=0.5)
    for key in range(100):
        ruled.crowd[key::100].add(Access(str(key), {"water": math.inf} if key % 2 else {}))
    base, time = medians(plain.sim.step, ruled.until_routed().sim.step)
    report("a tick", f"{time:.1f} ms against {base:.1f} ms, {time / base:.2f}×")
