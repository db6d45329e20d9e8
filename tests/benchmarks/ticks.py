"""Whole ticks for large crowds."""

import dataclasses

import numpy as np
import shapely

from footfall.components import Vision
from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, in_fresh_process, pillars, report, seconds


class Throng:
    """Agents among pillars who see 10 m all round, each with its own goal far away."""

    def __init__(self, count, side, *kit):
        self.sim = sim = Simulation(pillars(side))
        self.build_time = seconds(sim.pathfinder)
        starts, goals = sim.random_points(count), sim.random_points(count)
        # Half the level's width away along each axis, give or take a few metres.
        order = [
            np.lexsort((points[:, 0], points[:, 1] // 5))
            for points in ((starts + side / 2) % side, goals)
        ]
        self.goals = np.empty_like(goals)
        self.goals[order[0]] = goals[order[1]]
        self.crowd = sim.spawn_many(starts, Vision(range=10), *kit)
        self.crowd.go_to(self.goals)

    def until_routed(self):
        self.sim.step()
        while (self.crowd.statuses == "waiting").mean() > 1e-3 or self.sim.stats.queued > 100:
            self.sim.step(5)
        return self

    def churn(self, spots):
        for agent, spot in zip(self.crowd[:10], spots, strict=True):
            self.sim.remove(agent)
            self.sim.spawn(spot, Vision(range=10)).go_to(self.goals[agent.entity % len(self.goals)])
        self.sim.step()


def rvo_twin(throng):
    import pyrvo

    rvo = pyrvo.RVOSimulator()
    rvo.set_time_step(1 / 60)
    rvo.set_agent_defaults(10, 10, 2, 2, 0.3, 1.4)
    for wall in throng.sim.level.walls:
        rvo.add_obstacle(shapely.get_coordinates(shapely.orient_polygons(wall.shape))[:-1].tolist())
    rvo.process_obstacles()
    for start, goal in zip(throng.crowd.positions, throng.goals, strict=True):
        heading = 1.4 * (goal - start) / np.linalg.norm(goal - start)
        rvo.set_agent_pref_velocity(rvo.add_agent(tuple(start)), tuple(heading))
    return rvo


def medians(*steps, rounds=12, each=25):
    """Each rival's median time in ms, taking turns."""
    times = [[[seconds(step) for _ in range(each)] for step in steps] for _ in range(rounds)]
    return 1000 * np.median(times, axis=(0, 2))


@benchmark
def tick():
    """10,000 agents on 200 × 200 m, against pyrvo's do_step (10 neighbours within 10 m)."""
    Throng(100, 50).sim.step(30)
    throng, times, unrouted = Throng(10_000, 200), [], np.ones(10_000, bool)
    rvo = rvo_twin(throng)
    while unrouted.any():
        times.append(seconds(throng.sim.step))
        unrouted &= throng.crowd.statuses == "waiting"
    routed = throng.sim.time
    report("every agent has had its route", f"after {routed:.2f} simulated s", "5 s", routed <= 5)
    times += [seconds(throng.sim.step) for _ in range(600 - len(times))]
    p50, p99 = 1000 * np.percentile(times, (50, 99))
    report(
        "the first 600 ticks",
        f"median {p50:.1f} ms, p99 {p99:.1f} ms, {p99 / p50:.2f}×",
        "2×",
        p99 <= 2 * p50,
    )
    ours, theirs = medians(throng.sim.step, rvo.do_step, each=10)
    report(
        "a tick",
        f"{ours:.1f} ms against {theirs:.1f} ms, {theirs / ours:.1f}×",
        "4×",
        theirs >= 4 * ours,
    )


@benchmark
def stress():
    """The same 10,000 packed on 71 × 71 m, and with 10 spawns and 10 removals a tick."""
    usual, packed, churning = (Throng(10_000, side).until_routed() for side in (200, 71, 200))
    spots = iter(churning.sim.random_points(3000).reshape(-1, 10, 2))
    base, dense, busy = medians(
        usual.sim.step, packed.sim.step, lambda: churning.churn(next(spots))
    )
    report(
        "packed",
        f"{dense:.1f} ms against {base:.1f} ms, {dense / base:.2f}×",
        "2×",
        dense <= 2 * base,
    )
    report(
        "spawning and removing", f"{busy:.1f} ms, {busy / base:.2f}×", "1.2×", busy <= 1.2 * base
    )


def time_a_multitude():
    usual, huge = Throng(10_000, 200).until_routed(), Throng(100_000, 632)
    # The routes would come within the default budget too, but that takes thousands of ticks.
    queue = huge.sim._engine.navigation.queue
    settings, queue.settings = queue.settings, dataclasses.replace(queue.settings, budget=10**7)
    huge.until_routed()
    queue.settings = settings
    return [huge.build_time, *medians(usual.sim.step, huge.sim.step, rounds=6, each=12).tolist()]


@benchmark
def multitude():
    """100,000 agents on 632 × 632 m, once they have routes."""
    (build, base, huge), peak = in_fresh_process(time_a_multitude)
    report(
        "a tick",
        f"{huge:.0f} ms against {base:.1f} ms, {huge / base:.1f}×",
        "12×",
        huge <= 12 * base,
    )
    report("peak memory, the 10,000 included", f"{peak:.0f} MB", "1,500 MB", peak < 1500)
    report("building the graph", f"{build:.2f} s", "5 s", build < 5)
