"""What waiting scripts cost."""

import numpy as np

from footfall.components import Vision
from footfall.game import Simulation
from tests.benchmarks.harness import benchmark, pillars, report


async def guard(me, thief, route):
    while True:
        await me.patrol(route).until(me.sees(thief) | me.touches(thief))
        await me.wait(1)


@benchmark
def scripts():
    """2,000 scripts patrol 10 m beats, watching for a thief."""
    sim = Simulation(pillars(200))
    thief = sim.spawn((100, 100))
    for agent in sim.spawn_many(sim.random_points(2000), Vision(range=8, fov=120)):
        x, y = agent.position
        agent.start(guard, thief, [(x, y), (x, y + (10 if y < 100 else -10))])
    sim.run(10)
    times = []
    for _ in range(1800):
        sim.step()
        times.append(sim.stats.system_ms["scripts"])
    report("the scripts phase", f"mean {np.mean(times):.2f} ms a tick", "2 ms", np.mean(times) < 2)
