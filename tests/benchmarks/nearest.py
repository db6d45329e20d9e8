"""`nearest`, and sending a crowd after what it finds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, office, pillars, report, seconds
from tests.benchmarks.ticks import Throng, medians


@dataclass
class Claimed:
    pass


def armies(layout, **options):
    """5,000 a side among pillars on 200 × 200 m."""
    level, gap = pillars(200), {"mingled": -200, "far apart": 120}.get(layout, 1)
    if layout == "either side of a wall":
        level.add_box((100, 100), (0.5, 200))
    sim, reach = Simulation(level, **options), max(100 - gap / 2, 0)
    grounds = shapely.box(0, 0, reach, 200), shapely.box(200 - reach, 0, 200, 200)
    return sim, *(sim.spawn_many(sim.random_points(5000, ground)) for ground in grounds)


@benchmark
def nearest_enemy():
    """Everyone's nearest visible enemy, for two teams of 5,000, against a tick of 10,000."""
    throng = Throng(10_000, 200).until_routed()
    for layout in ("mingled", "far apart", "either side of a wall"):
        sim, blues, reds = armies(layout)
        for team in (blues, reds):
            team.drive((0, 0.1))

        def ask(within, sim=sim, blues=blues, reds=reds):
            sim.step()  # so that both trees have to be built again
            calls = (
                partial(one.nearest, other, within=within, visible=True)
                for one, other in ((blues, reds), (reds, blues))
            )
            return 1000 * sum(map(seconds, calls))

        (tick,) = medians(throng.sim.step, rounds=1, each=15)
        near, far = np.median([[ask(12), ask(None)] for _ in range(9)], axis=0)
        figure = f"{near:.1f} ms against {tick:.1f} ms, {near / tick:.2f}×"
        report(f"{layout}, within 12 m", figure, "1×", near < tick)
        report(f"{layout}, at any range", f"{far:.1f} ms, {far / tick:.2f}×")


@benchmark
def nearest_one():
    """One agent's nearest of 600 things in an office."""
    sim = Simulation(office())
    me, things = sim.spawn((1, 7)), sim.things()
    sim.place_many(sim.random_points(600))
    sim.step()
    for options in ({}, {"visible": True}, {"by": "walk"}):
        (time,) = 1000 * medians(partial(me.nearest, things, **options))
        report(str(options or "by line"), f"{time:.0f} µs", "100 µs", time < 100)


def stockpile(layout, count, graph):
    """An agent beside a wall, and things all about, beyond the wall, or nearly all sealed in."""
    level = pillars(100)
    length = 100 if layout == "sealed off" else 80
    level.add_wall(shapely.box(50, 0, 50.3, length))
    sim = Simulation(level, graph=graph)
    me, ground = sim.spawn((49, 20)), shapely.box(0 if layout == "all about" else 50.3, 0, 100, 70)
    sim.place_many(sim.rng.uniform(ground.bounds[:2], ground.bounds[2:], (count, 2)))
    if layout == "sealed off":
        sim.place_many(sim.random_points(50, shapely.box(0, 80, 20, 100)))
    sim.step()
    return sim, me


@benchmark
def nearest_on_foot():
    """The nearest of many things on foot, claimed one after another, against a search to it."""
    for graph, count in (("auto", 10_000), ("auto", 100_000), ("grid", 10_000)):
        for layout in ("all about", "behind a long wall", "sealed off"):
            sim, me = stockpile(layout, count, graph)
            free, finder, times = sim.things(without=[Claimed]), sim.pathfinder(), []
            me.nearest([], "walk")  # which builds the graph
            for _ in range(31):
                asking = seconds(partial(me.nearest, free, "walk"))
                log = me.nearest(free, "walk")
                times.append([asking, seconds(partial(finder.find, me.position, log.position))])
                log.add(Claimed())
            time, search = 1e6 * np.median(times, axis=0)
            figure = f"{time:.0f} µs, {time / search:.1f}×; first call {1000 * times[0][0]:.1f} ms"
            report(f"{count:,} on {graph}, {layout}", figure, "about 1×", time < 2 * search)


@benchmark
def pursuit():
    """Two teams of 5,000 on the move, each sent after its nearest enemy five times a second."""
    sim, blues, reds = armies("mingled")
    reds.speeds = 0.7
    orders, ticks, queued = [], [], []
    for _ in range(20):
        near = blues.nearest(reds, within=12, visible=True)
        reds.drive(np.nan_to_num(reds.positions - 100) / 50)
        orders.append(seconds(partial(blues.go_to, near, within=np.full(5000, 0.2))))
        for _ in range(12):
            ticks.append(seconds(sim.step))
            queued.append(sim.stats.queued)
    report("one order for 5,000", f"{1000 * np.median(orders):.1f} ms")
    report("a tick", f"{1000 * np.mean(ticks):.1f} ms; longest {1000 * max(ticks[12:]):.1f} ms")
    report("most requests in the queue", f"{max(queued)}; {dict(sim.stats.answers)}")
