"""A colony that is built tile by tile: its automatic doors, rooms, recording and picture."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from shapely import box

from footfall.game import Level, Simulation, set_up
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from footfall.game.tools.viewer import display
from footfall.scenarios.colony.village import RAIDS, Blueprint
from tests.benchmarks.harness import benchmark, report, seconds

EDITS = 5000


def cpu_ms(work, *arguments):
    began = time.thread_time()
    work(*arguments)
    return 1000 * (time.thread_time() - began)


def edits(sim, count=EDITS):
    """Makes one edit at each turn: a wall, a floor, an automatic door or a cut, in a quarry."""
    for number, (x, y) in enumerate(np.random.default_rng(0).integers(10, 100, (count, 2))):
        tile = box(x, y, x + 1, y + 1)
        match number % 4:
            case 0:
                sim.add_wall(tile)
            case 1:
                sim.add_terrain(tile, speed=1.3)
            case 2:
                sim.add_door(f"door {number}", tile, automatic=True)
            case 3:
                sim.carve(tile)
        yield number


def quarry():
    """With a hut in one corner, where nothing is edited."""
    level = Level(100, 100)
    level.add_wall(box(10, 70, 100, 100))
    level.add_wall(box(2, 2, 8, 8) - box(3, 3, 7, 7))
    return Simulation(level, threads=1)


@benchmark
def automatic_doors():
    """What deciding 1,500 automatic doors takes of a tick, among walkers."""
    for count, side in ((200, 100), (10_000, 200)):
        level = Level(side, side)
        for number, (x, y) in enumerate(np.random.default_rng(0).uniform(0, side, (1500, 2))):
            level.add_door(f"door {number}", box(x, y, x + 1, y + 0.2), automatic=True)
        sim = Simulation(level, threads=1)
        sim.spawn_many(sim.random_points(count)).go_to(sim.random_points(count))
        sim.step(90)
        (system,) = (it for it in world_of(sim).schedule.systems if "DoorOpener" in it.name)
        tick, own = np.median([(cpu_ms(sim.step), 1000 * system.seconds) for _ in range(120)], 0)
        report(f"{count:,} walkers", f"{own:.2f} ms of {tick:.2f} ms")


@benchmark
def rooms():
    """`room_at` in the last 200 of 5,000 edits, and after them."""
    sim = quarry()
    times = [cpu_ms(sim.room_at, (5, 5)) for number in edits(sim) if number >= EDITS - 200]
    report("a hut, after an edit", f"{np.median(times):.2f} ms")
    report("the outdoors, after an edit", f"{cpu_ms(sim.room_at, (1, 1)):.0f} ms")
    report("either, again", f"{min(cpu_ms(sim.room_at, (1, 1)) for _ in range(20)):.3f} ms")


@benchmark
def recorded_edits():
    """Recording 5,000 edits, one every three ticks."""
    with TemporaryDirectory() as folder:
        sim, path = quarry(), Path(folder, "colony.rec")
        recorder = Recorder(world_of(sim), path, "colony", Path())
        (system,) = (it for it in world_of(sim).schedule.systems if "Recorder" in it.name)
        times, sizes = np.zeros(EDITS), np.zeros(EDITS)
        for number in edits(sim):
            for _ in range(3):
                sim.step()
                times[number] += 1000 * system.seconds
            sizes[number] = path.stat().st_size / 1000
        recorder.close()
        for name, some in (("first", slice(1000)), ("last", slice(-1000, None))):
            figure = f"{np.median(times[some]):.2f} ms an edit, {np.ptp(sizes[some]):.0f} kB"
            report(f"the {name} thousand", figure)
        reader = FrameReader(path)
        report("seeking to the end", f"{cpu_ms(reader.frame_at, reader.ticks):.0f} ms")


@benchmark
def drawn_edits():
    """Frames of 760 × 760 pixels in the last 100 of 5,000 edits, and after them."""
    display.prepare(window=False)
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    world = world_of(sim := quarry())
    with Canvas(sim.level.bounds, 760) as canvas:
        renderer = FrameRenderer(world)

        def draw():
            canvas.picture(renderer, frame_of(world), (), None)

        first, *rest = (cpu_ms(draw) for number in edits(sim) if number >= EDITS - 100)
        still = np.median([cpu_ms(draw) for _ in range(20)])
    report("the first", f"{first:.0f} ms")
    report("after an edit, and with none", f"{np.median(rest):.1f} ms, and {still:.1f} ms")


@benchmark
def colony():
    """The built-in scenario, until its huts are built and its raids are over, on three seeds."""
    for seed in range(3):
        sim, times = set_up("colony", seed=seed), []
        while len(sim.things(Blueprint)) or sim.metrics["raids"]() < RAIDS:
            times.append(1000 * seconds(sim.step))
        pace, late = 1000 * sim.time / sum(times), sum(each > 1000 / 60 for each in times)
        report(f"seed {seed}: {sim.time:.0f} s", f"{pace:.1f}× real time", "≥ 10×", pace >= 10)
        figure = f"{max(times):.1f} ms; {late} of {len(times):,} over"
        report("  its longest tick", figure, "≤ 16.7 ms", not late)
