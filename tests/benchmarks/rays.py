"""Rays and lidar."""

from functools import partial

import numpy as np
import shapely

from footfall.game import Level, Simulation
from tests.benchmarks.harness import benchmark, report, seconds
from tests.benchmarks.ticks import Throng, medians


@benchmark
def lidar():
    """16 rays from each of 10,000 agents on 200 × 200 m, against a tick."""
    throng = Throng(10_000, 200).until_routed()
    near, far = (partial(throng.crowd.lidar, 16, reach) for reach in (10, 1000))
    tick, short, long = medians(throng.sim.step, near, far, rounds=8, each=5)
    figure = f"{short:.1f} ms against {tick:.1f} ms, {short / tick:.2f}×"
    report("to 10 m", figure, "3×", short < 3 * tick)
    report("to 1,000 m", f"{long:.1f} ms, {long / tick:.2f}×")


@benchmark
def rays():
    """Rays of 20 m in the same crowd, singly and 100,000 at a time."""
    sim = Throng(10_000, 200).until_routed().sim
    rng, shooter = np.random.default_rng(0), sim.agents[0]
    starts, angles = rng.uniform(0, 200, (100_000, 2)), rng.uniform(0, 2 * np.pi, 100_000)
    ends = starts + 20 * np.column_stack([np.cos(angles), np.sin(angles)])
    a = shooter.position
    one = partial(sim.raycast, a, (a.x + 20, a.y), ignore=shooter)
    report("one raycast, ignoring the shooter", f"{1000 * medians(one)[0]:.0f} µs")
    batches = (partial(sim.raycast_many, starts, ends, radius) for radius in (0, 0.3))
    for what, time in zip(("rays", "discs"), medians(*batches, rounds=3, each=3), strict=True):
        report(f"100,000 {what}", f"{time:.0f} ms")


@benchmark
def rays_after_edits():
    """What the first ray after a change costs, among 20,000 tiles, 200 doors and 200 crates."""
    sim = Simulation(Level(200, 200))
    cells = [(x, y) for y in range(0, 200, 2) for x in range(200)]
    tiles = [sim.add_wall(shapely.box(x, y, x + 1, y + 1)) for x, y in cells[:-200]]
    doors = [sim.add_door(f"door {x}", shapely.box(x, 1, x + 0.2, 2)) for x in range(200)]
    crates = [sim.add_obstacle(shapely.box(x, 3.2, x + 0.5, 3.7)) for x in range(200)]
    ray = partial(sim.raycast, (0.5, 5.5), (20, 5.6))
    changes = {
        "adding a tile": lambda n: sim.add_wall(shapely.box(n, 198, n + 1, 199)),
        "removing one": lambda n: sim.remove(tiles[97 * n]),
        "a door's swing": lambda n: doors[n].close(),
        "a crate's move": lambda n: setattr(crates[n], "position", (n + 0.3, 3.5)),
    }
    ray()
    for what, change in changes.items():
        times = [(change(number), seconds(ray))[1] for number in range(40)]
        report(what, f"{1000 * np.median(times):.2f} ms")
