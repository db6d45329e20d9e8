"""What users' components and systems add to a tick."""

from dataclasses import dataclass

import esper
import numpy as np

from footfall.components import Body, Columns, Position, Velocity
from tests.benchmarks.harness import benchmark, report, seconds
from tests.benchmarks.ticks import Throng


class Stamina(Columns):
    seconds: float = 10.0
    tired: bool = False


class Poisoned(Columns):
    left: float = 3.0


@dataclass
class Bullet:
    damage: int = 1


def fatigue(sim, dt):
    with sim.columns(Stamina, Velocity, Body) as (stamina, velocity, body):
        stamina.seconds[np.hypot(velocity.x, velocity.y) > 2] -= dt
        body.speed[stamina.seconds <= 0] = 1.0


def bullets():
    flying = []

    def shoot(sim, dt):
        for entity in flying:
            esper.delete_entity(entity)
        flying[:] = [esper.create_entity(Bullet(), Position(1, 1)) for _ in range(10)]

    return shoot


def poison(crowd, kind):
    victims = list(crowd[::37])

    def spread(sim, dt):
        for index in range(10 * sim.tick, 10 * sim.tick + 10):
            victims[(index - 10) % len(victims)].discard(kind)
            victims[index % len(victims)].add(kind())

    return spread


def added_share(sim, system, rounds=40, each=6):
    """Takes turns with and without the system, on the same crowd. Returns the share and the ms."""
    times = []
    for _ in range(rounds):
        sim.add_system(system)
        sim.step()
        with_it = seconds(lambda: sim.step(each))
        sim.remove_system(system)
        sim.step()
        times.append((with_it, seconds(lambda: sim.step(each))))
    with_it, without = np.transpose(times)
    return np.median(with_it / without) - 1, 1000 * np.median(without) / each


@benchmark
def components():
    """Users' systems on the 10,000 agents of `tick`."""
    throng = Throng(10_000, 200).until_routed()
    crowd, sim = throng.crowd, throng.sim
    crowd.add(Stamina(seconds=1000))
    for what, system, target in (
        ("the fatigue system", fatigue, 0.05),
        ("ten esper entities made and deleted", bullets(), 0.1),
        ("a Columns added to ten and taken from ten", poison(crowd, Poisoned), 0.1),
        ("the same with an ordinary class", poison(crowd, Bullet), 0.1),
    ):
        share, tick = added_share(sim, system)
        report(what, f"adds {share:.1%} to {tick:.1f} ms", f"{target:.0%}", share < target)
    crowd[::2].speeds = 2.5
    share, tick = added_share(sim, fatigue)
    report("fatigue, with every other agent running", f"adds {share:.1%} to {tick:.1f} ms")
