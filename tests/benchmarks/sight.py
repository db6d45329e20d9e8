"""Light, visible areas and hiding."""

import time
from functools import partial

import numpy as np

from footfall.components import Light, Vision
from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, office, pillars, rectangles, report
from tests.benchmarks.ticks import Throng, medians


@benchmark
def light():
    """10,000 walking agents who see 2 m in the dark, with 400 lights, 100 of them on agents."""
    day, night = (Throng(10_000, 200).until_routed() for _ in range(2))
    sim = night.sim
    with sim.columns(Vision) as (vision,):
        vision.dark_range[:] = 2
    sim.ambient = 0.1
    sim.place_many(sim.random_points(300), Light(6))
    night.crowd[:100].add(Light(6))
    everyone = partial(sim.light_at, night.crowd.positions)
    times = medians(
        day.sim.step, sim.step, everyone, partial(sim.light_at, (99, 99)), rounds=8, each=5
    )
    report("a tick by night, against one by day", f"{times[1]:.1f} ms against {times[0]:.1f} ms")
    report("light_at for everyone", f"{times[2]:.2f} ms")
    report("light_at for one point", f"{1000 * times[3]:.0f} µs")


@benchmark
def visible_areas():
    """`visible_from` among turned rectangles, on a small level and on a large one."""
    for count in (100, 2500):
        sim = Simulation(rectangles(count))
        eye = sim.random_points(1)[0]
        near, far = medians(*(partial(sim.visible_from, eye, reach) for reach in (12, np.inf)))
        report(f"{count:,} rectangles", f"{near:.2f} ms to 12 m, {far:.2f} ms to any range")


async def hide(me, threat):
    await me.hide(threat)


@benchmark
def hiding():
    """The tick in which one of 100 agents chooses cover within 10 m, from a point in sight."""
    for name, make in (("pillars", partial(pillars, 100)), ("an office", office)):
        for graph in ("auto", "grid"):
            sim, times = Simulation(make(), graph=graph), []
            crowd, points = sim.spawn_many(sim.random_points(100)), sim.random_points(3000)
            sim.step()
            for me in crowd:
                in_sight = np.isinf(sim.raycast_many(me.position, points, sight=True).distance)
                script, began = me.start(hide, points[in_sight.argmax()]), time.perf_counter()
                sim.step()
                times.append(1000 * (time.perf_counter() - began))
                script.cancel()
            median, most = np.percentile(times[1:], [50, 95])
            figure = f"median {median:.2f} ms, 95% within {most:.2f} ms"
            report(f"{name}, {graph}", figure, "2 ms", median < 2)
