"""What is first needed in the middle of a run: a graph for a new size, a new rule or a noise."""

import time

import numpy as np
import shapely

from footfall.components import Access, Hearing
from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, in_fresh_process, rectangles, report

_FRAME = 0.016  # s
_MOST_TICKS = 3000


def town(graph, walls):
    """100 agents on the move among walls and patches of mud, once they all have routes."""
    level, rng = rectangles(walls), np.random.default_rng(0)
    rooms = round(level.width / 20)
    for x, y in np.argwhere(np.ones((rooms, rooms))) * (side := level.width / rooms):
        level.add_room(shapely.box(x, y, x + side, y + side))
    for point in Simulation(level).random_points(3 * walls):
        level.add_waypoint(point)
    for x, y in rng.uniform(0, level.width - 10, (4, 2)):
        level.add_terrain(shapely.box(x, y, x + 10, y + 10), cost=2, name="mud")
    sim = Simulation(level, graph=graph)
    crowd = sim.spawn_many(sim.random_points(100), Hearing())
    crowd.go_to(sim.random_points(100))
    sim.step(120)
    return sim, list(crowd)


def new_radius(sim, agents, goals):
    def call():
        agents[0].radius = 0.25
        moves.append(agents[0].go_to(goals[0]))

    moves = []
    return [call], lambda: moves[0].status != "waiting"


def own_terrain_costs(sim, agents, goals):
    def call(number):
        agents[number].add(Access(terrain={"mud": 3 + number}))
        moves.append(agents[number].go_to(goals[number]))

    moves = []
    calls = [lambda number=number: call(number) for number in range(30)]
    return calls, lambda: all(move.status != "waiting" for move in moves)


def first_noise(sim, agents, goals):
    at = np.array(agents[0].position)
    near = [each for each in agents if np.linalg.norm(each.position - at) < 40]
    return [lambda: sim.noise(at, 60)], lambda: all(each.last_heard for each in near)


CASES = {"a new radius": new_radius, "30 terrain tables": own_terrain_costs, "a noise": first_noise}


def longest_call_or_tick(graph, walls):
    """For each case: the most seconds of this thread for one call or tick, and the ticks taken."""

    def timed(work):
        began = time.thread_time()
        work()
        return time.thread_time() - began

    (sim, agents), results = town(graph, walls), {}
    for name, case in CASES.items():
        calls, is_over = case(sim, agents, sim.random_points(30))
        times, began = [timed(call) for call in calls], sim.tick
        while not is_over() and sim.tick < began + _MOST_TICKS:
            times.append(timed(sim.step))
        results[name] = max(times), sim.tick - began
    return results


@benchmark
def stalls():
    """The longest call or tick while a graph is first built, and the ticks until all are served."""
    cases = [(graph, 100) for graph in ("auto", "grid", "waypoints", "rooms", "quadtree")]
    for graph, walls in [*cases, ("auto", 1000), ("grid", 1000)]:
        results, _ = in_fresh_process(longest_call_or_tick, graph, walls)
        for name, (longest, ticks) in results.items():
            taken = f"{ticks:,} ticks" if ticks < _MOST_TICKS else f"over {ticks:,} ticks"
            what, figure = f"{graph}, {walls:,} walls: {name}", f"{1000 * longest:.1f} ms; {taken}"
            report(what, figure, "16 ms", longest < _FRAME)
