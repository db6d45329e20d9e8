"""Drawing a crowd."""

from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from footfall.components import Light, Look, Team
from footfall.game import Level, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.simulation import world_of
from footfall.game.tools.viewer import display
from tests.benchmarks.harness import benchmark, race, report


def two_ticks(*kit):
    sim = Simulation(Level(200, 200))
    sim.spawn_many(sim.random_points(10_000), *kit).go_to(sim.random_points(10_000))
    before = frame_of(world_of(sim))
    sim.step()
    return sim, before


def drawer(canvas, sim, before, overlays=()):
    from pyglet import gl

    from footfall.game.tools.viewer.renderer import FrameRenderer

    renderer = FrameRenderer(world_of(sim))

    def draw():
        canvas.painter.clear()
        renderer.draw(
            canvas.painter,
            frame_of(world_of(sim)).between(before, np.random.random()),
            overlays,
            None,
        )
        gl.glFinish()

    return draw


@benchmark
def drawing():
    """10,000 moving agents on 760 × 760 pixels, against pyglet.shapes."""
    display.prepare(window=False)
    import pyglet

    from footfall.game.tools.viewer.canvas import Canvas

    sim, before = two_ticks()
    with Canvas(sim.level.bounds, 760) as canvas:
        zoom, batch = canvas.painter.camera.zoom, pyglet.graphics.Batch()
        canvas.window.projection = pyglet.math.Mat4.orthogonal_projection(0, 760, 0, 760, -1, 1)
        circles = [pyglet.shapes.Circle(0, 0, 1.5, batch=batch) for _ in range(10_000)]

        def theirs():
            canvas.painter.clear()
            at = zoom * frame_of(world_of(sim)).between(before, np.random.random()).agents.at
            for circle, point in zip(circles, at.tolist(), strict=True):
                circle.position = point.real, point.imag
            batch.draw()
            pyglet.gl.glFinish()

        mine, peer = race(drawer(canvas, sim, before), theirs, rounds=15)
    report("a frame", f"{1000 * mine:.1f} ms, {peer / mine:.1f}× as fast", "8×", peer / mine >= 8)


@benchmark
def sprites():
    """Those 10,000 with four images of 64 × 64 pixels, against discs, as the view zooms in."""
    display.prepare(window=False)
    from footfall.game.tools.viewer.canvas import Canvas

    discs, (sim, before) = two_ticks(), two_ticks(Look())
    with TemporaryDirectory() as folder, Canvas(sim.level.bounds, 760) as canvas:
        for number in range(4):
            pixels = np.random.default_rng(number).integers(0, 256, (64, 64, 4), np.uint8)
            Image.fromarray(pixels).save(f"{folder}/{number}.png")
        for agent in sim.agents:
            agent.component(Look).image = f"{folder}/{agent.entity % 4}.png"
        for zoom in (canvas.painter.camera.zoom, 16, 64):
            canvas.painter.camera.zoom = zoom
            mine, base = race(drawer(canvas, sim, before), drawer(canvas, *discs), rounds=25)
            figure = f"{1000 * mine:.1f} ms against {1000 * base:.1f} ms, {mine / base:.2f}×"
            report(f"{max(0.6 * zoom, 3):.0f} pixels across", figure, "2×", mine <= 2 * base)


@benchmark
def drawing_things():
    """What things, shots, a field, fog and light add to a frame of those 10,000."""
    display.prepare(window=False)
    from footfall.game.tools.viewer.canvas import Canvas

    def spots(sim, count):
        return sim.rng.uniform(0, 200, (count, 2))

    def light_up(sim):
        sim.place_many(spots(sim, 50), Light(range=15))
        sim.ambient = 0.1

    for what, add in (
        ("100,000 things", lambda sim: sim.place_many(spots(sim, 100_000))),
        ("10,000 shots", lambda sim: sim.shoot(sim.group(), spots(sim, 10_000) / 200)),
        ("a field of 160,000 cells", lambda sim: sim.add_field("heat").add(spots(sim, 9999))),
        ("fog", lambda sim: sim.add_fog("blue")),
        ("50 lights", light_up),
    ):
        sim, before = two_ticks(Team("blue"))
        with Canvas(sim.level.bounds, 760) as canvas:
            (base,) = race(drawer(canvas, sim, before), rounds=10)
            add(sim)
            before = frame_of(world_of(sim))
            sim.step()
            (mine,) = race(drawer(canvas, sim, before, ["heat"]), rounds=10)
        report(what, f"adds {1000 * (mine - base):.1f} ms to {1000 * base:.1f} ms")
