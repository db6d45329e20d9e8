"""What users' components and systems add to a tick."""

import itertools
from dataclasses import dataclass

import esper
import numpy as np
from scipy.ndimage import median_filter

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
            esper.delete_entity(entity, immediate=True)
        flying[:] = [esper.create_entity(Bullet(), Position(1, 1)) for _ in range(10)]

    return shoot


def poison(crowd, kind):
    victims, turns = list(crowd[::37]), itertools.count(step=10)

    def spread(sim, dt):
        for index in next(turns) + np.arange(10):
            victims[(index - 10) % len(victims)].discard(kind)
            victims[index % len(victims)].add(kind())

    return spread


def added_share(sim, system, ticks=800):
    """Runs the system in a random half of the ticks. Returns the share that it adds, and the ms."""
    is_on, times = np.random.default_rng(0).random(ticks) < 0.5, []

    def sometimes(sim, dt):
        if is_on[len(times)]:
            system(sim, dt)

    sim.add_system(sometimes)
    for _ in range(ticks):
        times.append(seconds(sim.step))
    sim.remove_system(sometimes)
    # Each tick is compared with its neighbours, since the machine's speed drifts.
    relative = times / median_filter(times, 31)
    return np.median(relative[is_on]) / np.median(relative[~is_on]) - 1, 1000 * np.median(times)


@benchmark
def components():
    """Users' systems on the 10,000 agents of `tick`."""
    for what, make_system, target in (
        ("the fatigue system", lambda crowd: fatigue, 0.05),
        ("ten esper entities made and deleted", lambda crowd: bullets(), 0.1),
        ("a Columns added to ten and taken from ten", lambda crowd: poison(crowd, Poisoned), 0.1),
        ("the same with an ordinary class", lambda crowd: poison(crowd, Bullet), 0.1),
    ):
        throng = Throng(10_000, 200).until_routed()
        throng.crowd.add(Stamina())
        share, tick = added_share(throng.sim, make_system(throng.crowd))
        report(what, f"adds {share:.1%} to {tick:.1f} ms", f"{target:.0%}", share < target)
