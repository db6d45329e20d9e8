"""Compiles the kernels once, side by side, where each of pytest's workers would do it again."""

import os
import subprocess
import sys

from footfall.components import Pedestrian
from footfall.game import Level, Simulation


def use_every_kernel():
    level = Level(20, 10)
    level.add_box((10, 4), (1, 8))
    for graph in ("grid", "quadtree", "rooms"):
        sim = Simulation(level, graph=graph)
        crowd = sim.spawn_many(sim.random_points(100), Pedestrian())
        crowd.go_to((19, 1))
        sim.run(2)
        sim.add_wall([(2, 2), (3, 2), (3, 3)])
        sim.run(1)
    crowd[:4].go_to((5, 5), formation="line")
    sim.step(2)
    crowd.lidar()
    sim.raycast((1, 1), (19, 1))


if __name__ == "__main__":
    seed = [sys.executable, "-m", "tests.driver", "0"]
    with subprocess.Popen(seed, env=os.environ | {"FOOTFALL_CHECKED": "1"}):
        use_every_kernel()
