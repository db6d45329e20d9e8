"""Whole ticks for large crowds."""

import numpy as np
import shapely

from footfall.components import Vision
from footfall.game import Level, Simulation, nearest
from tests.benchmarks.harness import benchmark, data, in_fresh_process, pillars, report, seconds

RUNS = 5


class Throng:
    """Agents among pillars who see 10 m all round, each with its own goal far away."""

    def __init__(self, count, side, *kit):
        self.sim = sim = Simulation(pillars(side))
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
    rvo.set_agent_defaults(4, 10, 2, 2, 0.3, 1.4)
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


def ratios(*steps, each=10):
    """For five runs: the first rival's time in ms, and the others' times as multiples of it."""
    runs = np.array([medians(*steps, rounds=4, each=each) for _ in range(RUNS)])
    return np.median(runs[:, 0]), *(runs[:, 1:] / runs[:, :1]).T


def spread(values):
    return f"{np.median(values):.2f}× ({np.min(values):.2f} to {np.max(values):.2f})"


def first_ticks(count, side):
    """When everyone has had a route, and the longest of 600 ticks as a multiple of their median."""
    throng, times, unrouted, routed = Throng(count, side), [], np.ones(count, bool), 0
    for tick in range(600):
        times.append(seconds(throng.sim.step))
        if unrouted.any():
            unrouted &= throng.crowd.statuses == "waiting"
            routed = (tick + 1) / 60
    return routed, max(times) / float(np.median(times)), times[0] / float(np.median(times))


@benchmark
def tick():
    """10,000 agents on 200 × 200 m against pyrvo (10 neighbours within 4 m), and 30,000."""
    throng, large = Throng(10_000, 200).until_routed(), Throng(30_000, 346).until_routed()
    throng.sim.step(large.sim.tick - throng.sim.tick)
    ours, theirs, larger = ratios(throng.sim.step, rvo_twin(throng).do_step, large.sim.step)
    report("a tick", f"{ours:.1f} ms, {spread(theirs)} as fast", "6×", np.median(theirs) >= 6)
    report("30,000", f"{spread(larger)} the time", "3.3×", np.median(larger) <= 3.3)


@benchmark
def spikes():
    """The first 600 ticks of those crowds, each in a new process."""
    for count, side in ((10_000, 200), (30_000, 346)):
        runs = np.array([in_fresh_process(first_ticks, count, side)[0] for _ in range(RUNS)])
        routed, worst, first = runs.T
        report(f"{count:,}: everyone has had a route", f"{routed[0]:.1f} s", "5 s", routed[0] <= 5)
        report("the longest tick, by the median", spread(worst), "3×", np.median(worst) <= 3)
        report("the first", spread(first))


@benchmark
def rest():
    """9,000 of the 10,000 stop, and lose their `Vision`."""
    walking, resting = (Throng(10_000, 200).until_routed() for _ in range(2))
    resting.crowd[1000:].stop()
    resting.crowd[1000:].discard(Vision)
    for what in ("with the walkers looking", "with nobody looking, there or when all walk"):
        walking.sim.step(30)
        resting.sim.step(30)
        _, shares = ratios(walking.sim.step, resting.sim.step)
        report(what, spread(shares), "0.25×", np.median(shares) <= 0.25)
        walking.crowd.discard(Vision)
        resting.crowd.discard(Vision)


@benchmark
def shared_goal():
    """10,000 on a 512² map are sent to one point, or to the nearest of four exits."""
    for name in ("AR0011SR", "Aftershock", "battleground", "Boston_0_512", "maze512-16-0"):
        level, waits = Level.load(data() / "movingai" / f"{name}.map"), []
        for exits in (1, 4):
            sim = Simulation(level)
            crowd, spots = sim.spawn_many(sim.random_points(10_000)), sim.random_points(exits)
            shapes = shapely.buffer(shapely.points(spots), 3)
            crowd.go_to(tuple(spots[0]) if exits == 1 else nearest(*shapes))
            unrouted = np.ones(len(crowd), bool)
            while unrouted.any():
                sim.step()
                unrouted &= crowd.statuses == "waiting"
            waits.append(sim.time)
        report(name, f"{waits[0]:.2f} and {waits[1]:.2f} simulated s", "1 s", max(waits) <= 1)


@benchmark
def small():
    """Four agents walk, with and without `Vision`, and with a system of the user's."""
    for what, kit, system in (
        ("a tick", (), None),
        ("looking", (Vision(),), None),
        ("with a system that does nothing", (), lambda sim, dt: None),
    ):
        sim = Simulation(Level(2000, 20))
        ys = np.linspace(2, 18, 4)
        sim.spawn_many([(2, y) for y in ys], *kit).go_to([(1990, y) for y in ys])
        if system:
            sim.add_system(system)
        report(what, f"{1000 * medians(sim.step, each=250)[0]:.0f} µs")


@benchmark
def stress():
    """The same 10,000 packed on 71 × 71 m, and with 10 spawns and 10 removals a tick."""
    usual, packed, churning = (Throng(10_000, side).until_routed() for side in (200, 71, 200))
    spots = iter(churning.sim.random_points(2000).reshape(-1, 10, 2))
    _, dense, busy = ratios(usual.sim.step, packed.sim.step, lambda: churning.churn(next(spots)))
    report("packed", spread(dense), "2×", np.median(dense) <= 2)
    report("spawning and removing", spread(busy), "1.2×", np.median(busy) <= 1.2)


def time_a_multitude():
    usual, huge = Throng(10_000, 200).until_routed(), Throng(100_000, 632)
    build = seconds(Simulation(pillars(632)).pathfinder)
    huge.until_routed()
    return [build, *medians(usual.sim.step, huge.sim.step, rounds=6, each=12).tolist()]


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
