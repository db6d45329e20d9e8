"""What it costs to give a formation its order, and to march it."""

import time

import numpy as np

from footfall.game import Level, Simulation
from tests.benchmarks.harness import benchmark, in_fresh_process, rectangles, report

FRAME = 1 / 60  # s


def processor_seconds(work):
    began = time.thread_time()
    work()
    return time.thread_time() - began


def order_and_march(count, formation, has_walls):
    """The seconds that the order takes on 100 × 100 m, and the longest of the next 60 ticks."""
    sim = Simulation(rectangles(100) if has_walls else Level(100, 100), threads=1)
    spots = sim.random_points(count * 4)
    squad = sim.spawn_many(spots[np.argsort(spots[:, 0])[:count]])
    sim.step()
    place = min(spots.tolist(), key=lambda spot: abs(complex(*spot) - (70 + 50j)))
    order = processor_seconds(lambda: squad.go_to(place, formation=formation))
    return order, max(processor_seconds(sim.step) for _ in range(60))


@benchmark
def formations():
    """The first order in a new process, on 100 × 100 m; and the longest tick after it."""
    cases = [(4, "line", FRAME)] + [(2000, it, 0.5) for it in ("line", "column", "box", "wedge")]
    for count, formation, limit in cases:
        for has_walls in (False, True):
            (order, tick), _ = in_fresh_process(order_and_march, count, formation, has_walls)
            report(
                f"a {formation} of {count:,}{', among 100 walls' * has_walls}",
                f"{order * 1e3:.1f} ms; tick {tick * 1e3:.1f} ms",
                f"{limit * 1e3:.0f} ms",
                order < limit,
            )
