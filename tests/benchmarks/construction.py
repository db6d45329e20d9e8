"""A world that is built while it runs."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shapely

from footfall.game import Level, Pathfinder, Simulation
from footfall.systems.navigation.graphs.cache import GraphCache
from tests.benchmarks.harness import benchmark, in_fresh_process, report, seconds

SIDE, EDITS, TICKS_PER_EDIT = 100, 5000, 3


def field():
    """100 × 100 m, with 80 walls of 1 to 6 m a side."""
    level, rng = Level(SIDE, SIDE), np.random.default_rng(0)
    for x, y, width, height in np.c_[rng.uniform(2, 92, (80, 2)), rng.uniform(1, 6, (80, 2))]:
        level.add_wall(shapely.box(x, y, x + width, y + height))
    return level


class Builder:
    """Makes random edits of one tile, and keeps a plain record of them."""

    def __init__(self, sim, seed=0):
        self.sim, self.rng = sim, np.random.default_rng(seed)
        self.walls = np.array([wall.shape for wall in sim.level.walls])
        self.floors, self.doors = [], {}

    def edit(self):
        """Returns the seconds of this thread that the call took."""
        (x, y), sim = self.rng.integers(0, int(self.sim.level.width), 2), self.sim
        tile, sort, is_open = shapely.box(x, y, x + 1, y + 1), *self.rng.integers((4, 2))
        name = f"door {len(self.doors)}"
        calls = [
            lambda: sim.add_wall(tile),
            lambda: sim.add_terrain(tile, speed=1.3),
            lambda: sim.add_door(name, tile, bool(is_open)),
            lambda: sim.carve(tile),
        ]
        took = timed(calls[sort])
        if sort == 0:
            self.walls = np.append(self.walls, tile)
        elif sort == 1:
            self.floors.append(tile)
        elif sort == 2:
            self.doors[name] = tile, bool(is_open)
        else:
            near = shapely.intersects(self.walls, tile)
            self.walls[near] = shapely.difference(self.walls[near], tile)
        return took

    def level(self):
        """The same ground, built afresh."""
        level = Level(self.sim.level.width, self.sim.level.height)
        for shape in self.walls[shapely.area(self.walls) > 0]:
            level.add_wall(shape)
        for tile in self.floors:
            level.add_terrain(tile, speed=1.3)
        for name, (tile, is_open) in self.doors.items():
            level.add_door(name, tile, is_open)
        return level


FULL_COLLECTIONS = []  # seconds of each that Python's garbage collector has made


def note_collection(phase, info):
    if info["generation"] == 2:
        FULL_COLLECTIONS.append(time.thread_time() - (phase == "stop" and FULL_COLLECTIONS.pop()))


def timed(work):
    """Seconds of this thread, less any full collection that has been noted."""
    began, known = time.thread_time(), len(FULL_COLLECTIONS)
    work()
    return time.thread_time() - began - sum(FULL_COLLECTIONS[known:])


def disagreements(builder, graph, count):
    """How many of some routes, and of some rooms, differ from those of a level built afresh."""
    sim, fresh = builder.sim, Simulation(builder.level(), graph=graph)
    starts, goals = builder.rng.uniform(0, sim.level.width, (2, count, 2))
    smooth = graph != "grid"  # which of equal ways a grid finds, and so smooths, goes by its tables
    ours, theirs = (it.pathfinder().find_many(starts, goals, smooth=smooth) for it in (sim, fresh))
    routes = sum(
        this.status != that.status or not np.isclose(this.cost, that.cost, rtol=0.01)
        for this, that in zip(ours, theirs, strict=True)
    )

    def room(sim, point):
        found = sim.room_at(point)
        return found and (round(found.shape.area, 4), sorted(door.name for door in found.doors))

    return routes, sum(room(sim, point) != room(fresh, point) for point in starts)


def build_among_walkers(graph):
    """Seconds by [edit, tick], the call included; the share who walk; the graph's worst lag."""
    builder = Builder(sim := Simulation(field(), graph=graph))
    crowd, graphs = sim.spawn_many(sim.random_points(200)), sim._world.get(GraphCache)
    crowd.go_to(sim.random_points(200))
    sim.step(60)
    gc.callbacks.append(note_collection)
    times, walking, lag = np.zeros((EDITS, TICKS_PER_EDIT)), [], 0
    for number in range(EDITS):
        if number % 10 == 0:
            walking.append(np.mean(np.hypot(*crowd.velocities.T) > 0.3))
            for agent in [each for each in crowd if each.move.done]:
                agent.go_to(sim.random_points(1)[0])
        call = builder.edit()
        times[number] = [timed(sim.step) for _ in range(TICKS_PER_EDIT)]
        times[number, 0] += call
        lag = max(lag, sim.tick - min(graphs.outdated().values(), default=sim.tick))
    pauses, unlike = FULL_COLLECTIONS.copy(), disagreements(builder, graph, 500)
    return times.tolist(), float(np.mean(walking[-100:])), lag / sim.tick_rate, unlike, pauses


@benchmark
def edits():
    """5,000 tiles of wall, floor, door or carving, one every three ticks, among 200 walkers."""
    for graph in ("auto", "grid"):
        with ThreadPoolExecutor(2) as pool:  # the same run twice, to leave out noise
            runs = [
                it for it, _ in pool.map(in_fresh_process, [build_among_walkers] * 2, [graph] * 2)
            ]
        _, walking, lag, (routes, rooms), pauses = runs[0]
        times = (both := np.array([run[0] for run in runs])).min(axis=0)
        limit, longest = 3000 * np.median(times) + 2, 1000 * times.max()
        report(f"{graph}: the median tick", f"{1000 * np.median(times):.1f} ms")
        figure, over = f"{longest:.1f} ms", np.sum(1000 * both > limit, axis=(1, 2)).tolist()
        report("  the longest, with its call", figure, f"{limit:.1f} ms", longest <= limit)
        report("  ticks over that in each run alone", str(over))
        report("  Python's full collections, left out", str([round(1000 * it) for it in pauses]))
        for what, part in (("all ticks", times), ("the edits' own ticks", times[:, 0])):
            ratio = part[-1000:].sum() / part[:1000].sum()
            report(f"  the last thousand to the first: {what}", f"{ratio:.2f}×", "2×", ratio <= 2)
        report("  walking, in the last thousand; the most lag", f"{walking:.0%}; {lag:.1f} s")
        figure = f"{routes} and {rooms}"
        report("  of 500, routes and rooms unlike a new level's", figure, "0", not routes + rooms)


@benchmark
def flooring():
    """100 routes over a 20 m square of fast ground, and a 3 m route after one more tile."""
    tiles = [shapely.box(x, y, x + 1, y + 1) for x, y in 40 + np.argwhere(np.ones((20, 20)))]
    Pathfinder(field())
    for name, shapes in (("one patch", [shapely.box(40, 40, 60, 60)]), ("400 tiles", tiles)):
        sim = Simulation(field())
        starts, goals = sim.random_points(100), sim.random_points(100)
        laying = seconds(lambda sim=sim, its=shapes: [sim.add_terrain(it, speed=1.3) for it in its])
        routes = seconds(lambda sim=sim, ends=(starts, goals): sim.pathfinder().find_many(*ends))
        sim.add_terrain(shapely.box(60, 50, 61, 51), speed=1.3)
        one = seconds(lambda sim=sim: sim.pathfinder().find((58, 50.5), (61, 50.5)))
        figure = f"{1000 * laying:.0f} ms; {1000 * routes:.0f} ms; {1000 * one:.0f} ms"
        report(f"{name}: laying it; the routes; one more tile", figure)
