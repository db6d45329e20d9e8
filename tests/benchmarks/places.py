"""Crowds that are each sent to a place of their own, or that shut doors stop."""

import numpy as np
import shapely

from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, pillars, report, seconds


def _routing_time(count, place_at):
    """Seconds to give each agent its order, and in all until each has a route."""
    sim = Simulation(pillars(100 * (count / 1000) ** 0.5))
    spots = sim.random_points(2 * count)
    crowd = sim.spawn_many(spots[:count])
    orders = list(zip(crowd, [place_at(*spot) for spot in spots[count:].tolist()], strict=True))
    sim.step()

    def route():
        while "waiting" in crowd.statuses:
            sim.step()

    ordering = seconds(lambda: [agent.go_to(place) for agent, place in orders])
    return ordering, ordering + seconds(route)


def _best_of_three(count, place_at):
    return np.min([_routing_time(count, place_at) for _ in range(3)], axis=0)


@benchmark
def seats():
    """Each agent is sent to a square of its own, 0.5 m wide, against a point of its own."""
    for count in (1000, 4000):
        points = _best_of_three(count, lambda x, y: (x, y))
        squares = _best_of_three(count, lambda x, y: shapely.box(x, y, x + 0.5, y + 0.5))
        for what, base, time in zip(("orders", "orders and routes"), points, squares, strict=True):
            figure = f"{1000 * time:.0f} ms against {1000 * base:.0f} ms, {time / base:.1f}×"
            report(f"{count:,} {what}", figure, "20×", time < 20 * base)


def _failing_time(graph, has_door):
    """Seconds of the tick in which 2,000 moves find no way through a wall."""
    level, opening = pillars(100), shapely.box(50, 49, 51, 51)
    level.add_wall(shapely.box(50, 0, 51, 100) - opening)
    level.add_door("gate", opening, open=False) if has_door else level.add_wall(opening)
    sim = Simulation(level, graph=graph)
    crowd = sim.spawn_many(sim.random_points(2000, shapely.box(0, 0, 49, 100)))
    goals, times = sim.random_points(2000, shapely.box(52, 0, 100, 100)), []
    for _ in range(5):
        moves = crowd.go_to(goals)
        times.append(seconds(sim.step))
        assert ("gate" in moves[-1].reason) == has_door
    return min(times)


@benchmark
def shut_door():
    """Naming the door that stops 2,000 moves, against a wall in its place."""
    for graph in ("auto", "grid"):
        base, time = (1000 * _failing_time(graph, has_door) for has_door in (False, True))
        report(f"their tick on {graph}", f"{time:.1f} ms against {base:.1f} ms")
