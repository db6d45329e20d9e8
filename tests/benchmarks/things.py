"""What things and shots add to the tick of 10,000 walking agents."""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from footfall.components import Look, Team, Velocity
from footfall.game import Level, Simulation
from footfall.game.recording.container import CHUNK_TICKS
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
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
        ("at 30 m/s, so 270 come and go in a tick", lambda: with_shots(30), 0.5),
        ("the same, each with a Look", lambda: with_shots(30, Look("red")), 0.5),
    ):
        tick, ratio = ratios(plain, make())
        figure = f"adds {spread(ratio - 1)} of {tick:.1f} ms"
        report(what, figure, f"< {limit:g}×", np.median(ratio) - 1 < limit)


@benchmark
def recording_things():
    """What recording adds to a tick, and to the file, in a world of things alone."""
    for what, things, shots, speed in (
        ("100,000 things at rest", 100_000, 0, 0),
        ("10,000 shots at 3 m/s", 0, 10_000, 3),
        ("at 30 m/s, so 170 come and go in a tick", 0, 10_000, 30),
        ("those beside 100,000 things at rest", 100_000, 10_000, 30),
    ):
        plain, _ = timed_ticks(things, shots, speed, None)
        with TemporaryDirectory() as folder:
            recorded, size = timed_ticks(things, shots, speed, Path(folder, "run.rec"))
        report(what, f"adds {recorded - plain:.2f} ms and {size:,.0f} bytes")


def timed_ticks(things, shots, speed, file, ticks=600):
    """A tick's mean ms and bytes, after the first chunk."""
    sim = Simulation(Level(SIDE, SIDE), threads=1)
    sim.place_many(sim.rng.uniform(0, SIDE, (things, 2)), Look("gold"))
    recorder = file and Recorder(world_of(sim), file, "things", file.parent)
    flying = sim.things(Arrow)

    def step():
        if count := shots and shots - len(flying):
            ways = np.exp(2j * np.pi * sim.rng.random(count)).view(float).reshape(-1, 2)
            starts = sim.rng.uniform(50, SIDE - 50, (count, 2))
            sim.shoot(starts, speed * ways, Arrow(), range=sim.rng.uniform(20, 40, count))
        sim.step()

    for _ in range(CHUNK_TICKS):
        step()
    began, size = time.process_time(), file.stat().st_size if file else 0
    for _ in range(ticks):
        step()
    if recorder:
        recorder.close()
        size = file.stat().st_size - size
    return 1000 * (time.process_time() - began) / ticks, size / ticks
