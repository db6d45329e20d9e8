"""What things and shots add to the tick of 10,000 walking agents."""

from dataclasses import dataclass

import numpy as np

from footfall.components import Look, Team, Velocity
from tests.benchmarks.harness import benchmark, report
from tests.benchmarks.ticks import Throng, ratios, spread

AGENTS, SIDE = 10_000, 200


@dataclass
class Arrow:
    damage: int = 3


def with_things(*components):
    throng = Throng(AGENTS, SIDE).until_routed()
    throng.sim.place_many(throng.sim.rng.uniform(0, SIDE, (100_000, 2)), Arrow(), *components)
    return throng.sim.step


def with_shots(speed, *components):
    """Tops them up to 10,000 in every tick. They pass the shooters' team, which is everyone."""
    throng = Throng(AGENTS, SIDE, Team("blue")).until_routed()
    sim, flying = throng.sim, throng.sim.things(Arrow)

    def step():
        count = 10_000 - len(flying)
        ways = np.exp(2j * np.pi * sim.rng.random(count)).view(float).reshape(-1, 2)
        archers = throng.crowd[sim.rng.integers(AGENTS, size=count)]
        ranges = sim.rng.uniform(20, 40, count)
        sim.shoot(archers, speed * ways, Arrow(), *components, range=ranges)
        sim.step()

    for _ in range(120):
        step()
    return step


@benchmark
def things():
    """The tick with things at rest, and with shots that are fired as fast as they end."""
    plain = Throng(AGENTS, SIDE).until_routed().sim.step
    for what, make, limit in (
        ("100,000 things at rest", with_things, 0.05),
        ("the same, each with a Velocity of 0", lambda: with_things(Velocity()), 0.05),
        ("10,000 shots at 3 m/s", lambda: with_shots(3), 0.5),
        ("at 30 m/s, so 200 come and go in a tick", lambda: with_shots(30), 0.5),
        ("the same, each with a Look", lambda: with_shots(30, Look("red")), 0.5),
    ):
        tick, ratio = ratios(plain, make())
        figure = f"adds {spread(ratio - 1)} of {tick:.1f} ms"
        report(what, figure, f"< {limit:g}×", np.median(ratio) - 1 < limit)
