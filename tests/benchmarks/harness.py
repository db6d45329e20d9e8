"""What every benchmark shares: timing, reporting, and the levels that they run on."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import shapely

from footfall.game import Level

BENCHMARKS = {}
GAME_MAPS = ["arena", "AR0011SR", "Aftershock", "battleground", "brc202d", "den520d", "ht_chantry"]


class SkipError(Exception):
    pass


def benchmark(function):
    BENCHMARKS[function.__name__] = function
    return function


def report(what, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {what:<52} {figure:<44} {target:<12} {verdict}".rstrip(), flush=True)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(*rivals, rounds=3):
    """The best time of each, taking turns so that the machine's moods fall on all alike."""
    return np.min([[seconds(rival) for rival in rivals] for _ in range(rounds)], axis=0)


def in_fresh_process(function, *arguments):
    """Call a benchmark's function in a new process. Returns its result and peak memory in MB."""
    code = (
        f"from {function.__module__} import {function.__name__} as f; result = f(*{arguments!r}); "
        "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0]; "
        "print(repr((result, int(peak) / 1024)))"
    )
    return eval(subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1])


def data():
    if not os.environ.get("FOOTFALL_TEST_DATA"):
        raise SkipError("FOOTFALL_TEST_DATA is not set to a folder of public maps")
    return Path(os.environ["FOOTFALL_TEST_DATA"])


def rectangles(count, seed=0):
    """Rotated rectangles that do not overlap, one for every 100 m²."""
    rng, side = np.random.default_rng(seed), 10 * count**0.5
    level, placed = Level(side, side), []
    while len(placed) < count:
        trial = Level(1, 1).add_box(
            rng.uniform(4, side - 4, 2), rng.uniform(1, 6, 2), rng.uniform(0, 180)
        )
        if not shapely.dwithin(placed, trial.shape, 0.05).any():
            placed.append(level.add_wall(trial.shape).shape)
    return level


def pillars(side):
    """2 m pillars every 10 m."""
    level = Level(side, side)
    for centre in itertools.product(range(5, int(side) - 1, 10), repeat=2):
        level.add_box(centre, (2, 2))
    return level


def office(seed=0):
    """Rooms off corridors 2 m wide, each with a 1 m door and two desks at odd angles."""
    rng, level = np.random.default_rng(seed), Level(52, 42)
    for y in (0, 14, 28):
        for x in range(2, 50, 6):
            for bottom, door_y in ((y, y + 5.9), (y + 8, y + 8.1)):
                room = shapely.box(x, bottom, x + 6, bottom + 6)
                doorway = shapely.box(x + 1, door_y - 0.2, x + 2, door_y + 0.2)
                level.add_wall(room.difference(room.buffer(-0.1)).difference(doorway))
                for offset in ((1.8, 3), (4.3, 3)):
                    level.add_box(
                        (x + offset[0], bottom + offset[1]), (1.5, 0.7), rng.uniform(0, 180)
                    )
    return level
