"""Fog and fields."""

import time
from functools import partial

import numpy as np
import shapely

from footfall.components import Light, Team, Vision
from footfall.game import Level, Simulation
from footfall.systems.fields.fog import FogSystem
from tests.benchmarks.harness import benchmark, office, pillars, rectangles, report
from tests.benchmarks.ticks import Throng, medians

VIEWERS = 5000


def spread_out(level, *kit, crates=0):
    sim = Simulation(level, threads=1)
    for x, y in sim.random_points(crates, radius=1.2):
        sim.add_obstacle(shapely.box(x - 0.75, y - 0.75, x + 0.75, y + 0.75))
    return sim, sim.spawn_many(sim.random_points(VIEWERS, radius=0.2), *kit, radius=0.2)


def in_ranks(level):
    sim, spots = Simulation(level, threads=1), np.mgrid[60:140:0.9, 60:140:0.9].reshape(2, -1).T
    is_free = shapely.contains_xy(level.walkable.buffer(-0.35), *spots.T)
    return sim, sim.spawn_many(spots[is_free][:VIEWERS])


def offices(across=4):
    """Several office floors, side by side."""
    one = office()
    level = Level(52 * across, 42 * across)
    for x, y in np.ndindex(across, across):
        for wall in one.walls:
            level.add_wall(shapely.affinity.translate(wall.shape, 52 * x, 42 * y))
    return level


def at_night(level):
    sim, team = spread_out(level)
    sim.ambient = 0.1
    team[::5].add(Light(range=6))
    return sim, team


def renewal_times(sim, team, vision, cell=1):
    """The ms that a fog takes in each tick of a renewal: the least of several."""
    team.add(Team("blue"), vision)
    fog, system, times = sim.add_fog("blue", cell=cell), sim._world.get(FogSystem), []
    for _ in range(36):
        began = time.thread_time()
        system.update(1 / 60)
        times.append(1000 * (time.thread_time() - began))
    sim.remove(fog)
    return np.reshape(times[6:], (-1, 6)).min(axis=0)


WORLDS = {
    "among pillars": lambda: spread_out(pillars(200)),
    "in ranks": lambda: in_ranks(rectangles(400)),
    "among turned walls and crates": lambda: spread_out(rectangles(400), crates=200),
    "in offices": lambda: spread_out(offices()),
    "on 500 × 500 m": lambda: spread_out(rectangles(2500)),
    "at night, with 1,000 torches": lambda: at_night(pillars(200)),
}


@benchmark
def fog():
    """Fog for 5,000 viewers, on about 200 × 200 m, against the tick of 10,000 walking agents."""
    (tick,) = medians(Throng(10_000, 200).until_routed().sim.step, rounds=4)
    report("the tick", f"{tick:.1f} ms")
    for name, make in WORLDS.items():
        sim, team = make()
        for reach in (10, 30):
            times = renewal_times(sim, team, Vision(range=reach, dark_range=2))
            mean, most = times.mean(), times.max()
            figure = f"{mean:.2f} ms a tick, {mean / tick:.2f}×; {most:.2f} ms at most"
            report(f"{name}, to {reach} m", figure, "0.5×", mean < tick / 2)


@benchmark
def fields():
    """A field of 400 × 400 cells among 400 walls, with 10,000 points."""
    sim = Simulation(rectangles(400))
    scent, points = sim.add_field("scent", cell=0.5), sim.random_points(10_000)
    door = sim.add_door("door", shapely.box(100, 100, 102, 100.2))

    def fade():
        scent.values *= 0.9

    def swing_and_spread():
        door.toggle()
        scent.spread(0.2)

    calls = {
        "add": partial(scent.add, points, 1.0),
        "at": partial(scent.at, points),
        "values *= 0.9": fade,
        "spread": partial(scent.spread, 0.2),
        "a door's swing, and spread": swing_and_spread,
    }
    for what, took in zip(calls, medians(*calls.values(), rounds=4, each=10), strict=True):
        report(what, f"{took:.2f} ms")
