"""Ctrl-C at a chosen moment, and a busy world to press it in."""

import itertools
import random
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field

from shapely import box

from footfall.components import Vision
from footfall.game import Simulation
from tests.game.state.scenes import GRAPHS, yard

TICKS = 90


def stop_ignoring_ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def ctrl_c_after(calls):
    """Python calls and returns are counted, so that the moment is the same in every run."""
    counter = itertools.count()

    def count(frame, event, argument):
        if next(counter) == calls:
            sys.setprofile(None)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)  # as Python itself does

    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


@dataclass
class Log:
    """What users' code has done, in order."""

    walls: list = field(default_factory=list)
    lines: list = field(default_factory=list)


def log_of(sim):
    return sim.group(Log)[0].component(Log)


def build(sim, dt):
    log = log_of(sim)
    log.lines.append(sim.tick)
    if sim.tick % 7 == 3:
        if len(log.walls) > 2:
            sim.remove(log.walls.pop(0))
        x, y = sim.rng.uniform((5, 1), (27, 13))
        log.walls.append(sim.add_wall(box(x, y, x + 1.5, y + 0.3)))


async def errands(me, sim):
    while True:
        await me.go_to(sim.random_points(1)[0], partial=True).until(timeout=0.3)
        log_of(sim).lines.append((sim.tick, me.entity))
        await me.wander(radius=2, pause=0.1).until(timeout=0.2)


def add_code(sim):
    sim.add_system(build, before="navigation")
    for kind in ("spotted", "arrived", "touched"):
        sim.on(kind, lambda it: log_of(sim).lines.append((it.kind, it.agent.entity)))
    return sim


def busy_world(seed, has_scripts):
    """Its crowd keeps outgrowing its tables, and its walls keep changing."""
    sim = Simulation(yard(), seed, 30, GRAPHS[seed % len(GRAPHS)], cell=0.4)
    sim.spawn((1, 1), Log())
    sim.add_source(box(0, 2, 3, 14), Vision(range=3), rate=30, to="post", speed=9)
    sim.add_sink("post")
    for agent in sim.spawn_many(sim.random_points(3)) if has_scripts else ():
        agent.start(errands, sim)
    return add_code(sim)


COMMANDS = [
    lambda sim: sim.spawn_many([(18, y) for y in (0.1, 0.3, 0.5)], Vision(), radius=0.2),
    lambda sim: sim.door("gate").toggle(),
    lambda sim: sim.add_terrain(box(6, 2, 8, 9), 1 + sim.tick),
    lambda sim: sim.remove(sim.group(Vision)[:2]),
]


def play(seed, has_scripts, interrupt=None, slot=None):
    """Returns how the run ended, and how many interrupts landed in its calls.

    `interrupt(dice)` is a context that may press Ctrl-C. With a `slot`, the run then goes on from
    a file.
    """
    sim, dice, count = busy_world(seed, has_scripts), random.Random(seed), 0

    def attempt(call):
        nonlocal sim, count
        if interrupt is None:
            call(sim)
            return True
        has_returned = False
        try:
            with interrupt(dice):
                call(sim)
                has_returned = True
        except KeyboardInterrupt:
            count += not has_returned
            if slot is not None:
                sim.save(slot)
                sim = add_code(Simulation.load(slot, components=[Log]))
        return has_returned

    for command, end in zip(itertools.cycle(COMMANDS), range(10, TICKS + 1, 10)):
        while sim.tick < end:
            attempt(lambda sim, end=end: sim.step(end - sim.tick))
        before = sim.state_hash()
        while not attempt(command) and sim.state_hash() == before:  # it came before the command
            pass
    return (sim.state_hash(), log_of(sim).lines), count
