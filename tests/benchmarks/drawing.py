"""Drawing a crowd."""

from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from footfall.components import Light, Look, Team, Vision
from footfall.game import Level, Sheet, Simulation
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


def drawer(canvas, sim, before, overlays=(), is_game=False):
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
            is_game,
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


def noise(file, width, height):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, 4), np.uint8)
    Image.fromarray(pixels).save(file)
    return file


def crowd_of(images):
    """`two_ticks`, with these images in turn."""
    sim, _ = two_ticks(Look())
    for agent in sim.agents:
        agent.component(Look).image = images[agent.entity % len(images)]
    return sim


def stepped(sim):
    before = frame_of(world_of(sim))
    sim.step()
    return sim, before


def still_sprites(folder):
    return stepped(crowd_of([noise(f"{folder}/{number}.png", 64, 64) for number in range(4)]))


def race_at_each_zoom(canvas, mine, base):
    for zoom in (canvas.painter.camera.zoom, 16, 64):
        canvas.painter.camera.zoom = zoom
        first, second = race(mine, base, rounds=25)
        figure = f"{1000 * first:.1f} ms against {1000 * second:.1f} ms, {first / second:.2f}×"
        report(f"{max(0.6 * zoom, 3):.0f} pixels across", figure, "2×", first <= 2 * second)


@benchmark
def sprites():
    """Those 10,000 with four images of 64 × 64 pixels, against discs, as the view zooms in."""
    display.prepare(window=False)
    from footfall.game.tools.viewer.canvas import Canvas

    discs = two_ticks()
    with TemporaryDirectory() as folder, Canvas(discs[0].level.bounds, 760) as canvas:
        race_at_each_zoom(canvas, drawer(canvas, *still_sprites(folder)), drawer(canvas, *discs))


@benchmark
def game_view():
    """Those 10,000 walking by four sheets, with fog and 50 lights, against the still sprites."""
    display.prepare(window=False)
    from footfall.game.tools.viewer.canvas import Canvas

    walk = np.arange(16).reshape(4, 4)
    with TemporaryDirectory() as folder, Canvas((0, 0, 200, 200), 760) as canvas:
        files = [noise(f"{folder}/sheet {number}.png", 256, 256) for number in range(4)]
        sim = crowd_of([Sheet(it, (64, 64), idle=walk[:, :1], walk=walk) for it in files])
        sim.group().add(Team("blue"))  # so that the fog hides none of them
        sim.group()[::50].add(Vision(12))
        sim.place_many(sim.rng.uniform(0, 200, (50, 2)), Light(range=15))
        sim.ambient, sim.camera.fog = 0.1, sim.add_fog("blue")
        sim.step(10)
        game = drawer(canvas, *stepped(sim), is_game=True)
        race_at_each_zoom(canvas, game, drawer(canvas, *still_sprites(folder)))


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
