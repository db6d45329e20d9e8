"""Building graphs, changing them, and starting up."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import shapely

from footfall.game import Level, Pathfinder, Simulation
from footfall.systems.navigation.graphs.cache import GraphCache
from tests.benchmarks.harness import (
    benchmark,
    data,
    in_fresh_process,
    race,
    rectangles,
    report,
    seconds,
)


def cross_a_10_km_level():
    """250 huts of four walls, each with a 0.7 m door. Walks from inside one to inside the next."""
    level = Level(10_000, 10_000)
    cells = np.random.default_rng(0).permutation(np.argwhere(np.ones((98, 98))))[:250]
    huts = 100.0 * (cells + 1)
    for x, y in huts:
        for wall in [(0, 0, 0.2, 20), (19.8, 0, 20, 20), (0, 19.8, 20, 20), (0.9, 0, 20, 0.2)]:
            level.add_wall(shapely.box(*np.add(wall, (x, y, x, y))))
    paths = Pathfinder(level).find_many(huts[:-1] + 10, huts[1:] + 10)
    return all(path.status == "found" for path in paths)


@benchmark
def build():
    """The auto graph, radius 0.3."""
    level = rectangles(1000)
    Pathfinder(rectangles(4))
    first = seconds(lambda: Pathfinder(level))
    report("1,000 rotated rectangles, merging included", f"{first:.2f} s", "1 s", first < 1)
    all_found, peak = in_fresh_process(cross_a_10_km_level)
    report(
        "10 km level, 1,000 walls, 0.7 m doors",
        f"{peak:.0f} MB peak",
        "500 MB",
        all_found and peak < 500,
    )


@benchmark
def changes():
    """A change and the query that brings the graph up to date, among 1,000 walls."""
    level, rng = rectangles(1000), np.random.default_rng(0)
    level.add_door("gate", shapely.box(150, 150, 153, 150.3))
    for graph in ("auto", "grid"):
        sim = Simulation(level, graph=graph)
        finder, (here,) = sim.pathfinder(), sim.random_points(1)
        (full,) = race(lambda graph=graph: Pathfinder(level, graph))

        def median(change, things, finder=finder, here=here):
            return np.median(
                [seconds(lambda it=it: (change(it), finder.area_at(here))) for it in things]
            )

        door = median(lambda gate: gate.toggle(), [sim.door("gate")] * 21)
        shapes = [shapely.box(x, y, x + 5, y + 0.5) for x, y in rng.uniform(10, 300, (11, 2))]
        walls = []
        added = median(
            lambda shape, sim=sim, walls=walls: walls.append(sim.add_wall(shape)), shapes
        )
        removed = median(sim.remove, walls)
        report(f"{graph}: a door", f"{1000 * door:.2f} ms", "2 ms", door < 0.002)
        share = f"{1000 * added:.1f} ms, {added / full:.0%} of a build"
        report(f"{graph}: a new wall", share, "20%", added < full / 5)
        report(
            f"{graph}: a wall removed", f"{1000 * removed:.1f} ms, {removed / full:.0%} of a build"
        )


def building_site(graph):
    """1,000 agents on the move among 1,000 walls, once the first rush for routes is over."""
    level = rectangles(1000)
    for x, y in np.argwhere(np.ones((16, 16))) * level.width / 16:
        level.add_room(shapely.box(x, y, x + level.width / 16, y + level.width / 16))
    for point in Simulation(level).random_points(3000):
        level.add_waypoint(point)
    sim = Simulation(level, graph=graph)
    crowd = sim.spawn_many(sim.random_points(1000))
    crowd.go_to(sim.random_points(1000))
    sim.step(300)
    return sim, list(crowd)


def ticks_round_changes(graph, rounds, window):
    """Seconds of this thread for quiet ticks, and for each sort of change: [round, tick]."""
    (sim, agents), rng = building_site(graph), np.random.default_rng(0)
    added, own = [], list(sim.level.walls)

    def add():
        x, y = rng.choice(agents).position  # on top of someone, who has to be moved clear
        added.append(sim.add_wall(shapely.box(x - 2, y - 0.2, x + 3, y + 0.3)))

    def tick(change=None):
        asker, (goal,) = rng.choice(agents), sim.random_points(1)
        began = time.thread_time()
        if change:
            change()
        asker.go_to(goal)
        sim.step()
        return time.thread_time() - began, bool(sim._world.get(GraphCache).outdated())

    changes = {
        "a wall added": add,
        "that wall removed": lambda: sim.remove(added.pop()),
        "a level's wall removed": lambda: sim.remove(own.pop(rng.integers(len(own)))),
    }
    tick(add)  # loads the kernels
    sim.step(window)
    quiet, times = [], {name: [] for name in changes}
    for _ in range(rounds):
        for name, change in changes.items():
            quiet += [tick()[0] for _ in range(10)]
            times[name].append([tick(change)] + [tick() for _ in range(window)])
    return quiet, {name: np.array(each) for name, each in times.items()}


@benchmark
def frames():
    """The tick of a change, call included, and the longest after it: 1,000 walls and agents."""
    window = 60  # ticks after each change
    for graph in ("auto", "grid", "waypoints", "rooms", "quadtree"):
        quiet, times = ticks_round_changes(graph, rounds=7, window=window)
        usual = 1000 * np.median(quiet)
        report(f"{graph}: the median tick", f"{usual:.1f} ms")
        for name, rounds in times.items():
            own, later = 1000 * rounds[:, 0, 0], 1000 * rounds[:, 1:, 0].max(axis=1)
            limit, ticks = 3 * usual + 2, np.median(rounds[..., 1].sum(axis=1)) + 1
            target = (f"{limit:.1f} ms", own.max() <= limit) if graph in ("auto", "grid") else ()
            report(f"{graph}: {name}", _spread(own), *target)
            mended = f"mended in {ticks:.0f} ticks" if ticks <= window else "still mending"
            report(
                f"  the longest tick after it; {mended}",
                _spread(later),
                "a frame",
                later.max() < 1000 / 60,
            )


def _spread(times):
    return f"{np.median(times):.1f} ms, at worst {times.max():.1f}"


@benchmark
def start_up():
    """`footfall run crowd` on den520d with 1,000 agents, in a new process."""
    level = data() / "movingai" / "den520d.map"
    with tempfile.TemporaryDirectory() as cache:

        def run(length):
            command = [sys.executable, "-m", "footfall.game", "run", "crowd", "--level", level]
            command += ["--set", "agents=1000", "--seconds", length]
            environment = {**os.environ, "FOOTFALL_CACHE_DIR": cache}
            return seconds(
                lambda: subprocess.run(command, env=environment, capture_output=True, check=True)
            )

        cold, warm, whole = run("0.1"), np.median([run("0.1") for _ in range(5)]), run("60")
    report("first start, compiling", f"{cold:.1f} s", "30 s", cold < 30)
    report("later starts", f"{warm:.2f} s", "2 s", warm < 2)
    report(
        "60 simulated seconds, start included",
        f"{whole:.1f} s, {60 / whole:.0f}× real time",
        "10×",
        whole < 6,
    )
