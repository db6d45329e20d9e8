"""Drawing a crowd."""

import numpy as np

from footfall.game import Level, Simulation
from footfall.game.recording.snapshots import snapshot_of
from footfall.game.viewer import display
from tests.benchmarks.harness import benchmark, race, report


@benchmark
def drawing():
    """10,000 moving agents on 760 × 760 pixels, against pyglet.shapes."""
    display.prepare(window=False)
    import pyglet

    from footfall.game.viewer.picture import Picture
    from footfall.game.viewer.rendering import Canvas

    sim = Simulation(Level(200, 200))
    sim.spawn_many(sim.random_points(10_000)).go_to(sim.random_points(10_000))
    before = snapshot_of(sim)
    sim.step()
    canvas, picture, batch = (
        Canvas(sim.level.bounds, 760),
        Picture(sim.level),
        pyglet.graphics.Batch(),
    )
    zoom = canvas.painter.camera.zoom
    canvas._window.projection = pyglet.math.Mat4.orthogonal_projection(0, 760, 0, 760, -1, 1)
    circles = [pyglet.shapes.Circle(0, 0, 1.5, batch=batch) for _ in range(10_000)]

    def ours():
        canvas.painter.clear()
        picture.draw(canvas.painter, snapshot_of(sim).between(before, np.random.random()), [])
        pyglet.gl.glFinish()

    def theirs():
        canvas.painter.clear()
        at = zoom * snapshot_of(sim).between(before, np.random.random()).agents.at
        for circle, point in zip(circles, at.tolist(), strict=True):
            circle.position = point.real, point.imag
        batch.draw()
        pyglet.gl.glFinish()

    mine, peer = race(ours, theirs, rounds=15)
    report("a frame", f"{1000 * mine:.1f} ms, {peer / mine:.1f}× as fast", "8×", peer / mine >= 8)
