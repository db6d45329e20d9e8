"""Opening and drawing a huge map."""

from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from footfall.game import Level
from footfall.game.levels.level import artwork_of
from footfall.game.recording.artwork import store_artwork
from footfall.game.recording.header import Header
from footfall.game.tools.viewer import display
from tests.art import above, layer, write_map, write_sheet
from tests.benchmarks.harness import benchmark, report, seconds

SIDE, FRAMES = 1000, 120
WATER = """<tile id="0"><animation><frame tileid="0" duration="100"/>
<frame tileid="1" duration="100"/></animation></tile>"""


def huge_map(folder):
    """Full ground, a third of it animated, under a tenth of decor and a twentieth of treetops."""
    rng = np.random.default_rng(0)
    tiles = rng.integers(0, 256, (4, 16, 16, 4), np.uint8)
    tiles[:3, ..., 3] = 255
    write_sheet(folder, tiles)
    decor, tops = (4 * (rng.random((SIDE, SIDE)) < share) for share in (0.1, 0.05))
    layers = layer("a", rng.integers(1, 4, (SIDE, SIDE))), layer("b", decor)
    roof = layer("c", tops, inside=above())
    return write_map(folder, *layers, roof, size=(SIDE, SIDE), cell=16, side=16, tiles=WATER)


@benchmark
def tile_art():
    """A Tiled map of 1000 × 1000 tiles of 16 pixels in three layers, on 1280 × 720 pixels."""
    display.prepare(window=False)
    from pyglet import gl

    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.drawing.artwork import ArtworkView

    with TemporaryDirectory() as folder:
        level = Level.load(huge_map(Path(folder)), walls=[])
        opening = seconds(lambda: ArtworkView(level, artwork_of(level)))
    art, header = artwork_of(level), Header(1, 60, "", 0, {})
    held = sum(array.nbytes for array in (*art.below, *art.above))
    report("reading its art", f"{opening:.2f} s, {held / 1e6:.0f} MB")
    storing = seconds(lambda: store_artwork(header, level))
    report("recording it", f"{storing:.2f} s, {len(msgspec.json.encode(header)) / 1e6:.1f} MB")
    view = ArtworkView(level, art)
    with Canvas(level.bounds, (1280, 720)) as canvas:
        painter = canvas.painter

        def draw(frame):
            painter.camera.centre = complex(SIDE, SIDE) / 2 + frame * (3 + 2j) / painter.camera.zoom
            view.draw_below(painter, frame / 60)
            view.draw_above(painter, frame / 60)
            gl.glFinish()

        painter.camera.zoom = 1e-3
        draw(0)  # which compiles
        for height in (15, 45, 80, 300, SIDE):
            painter.camera.zoom = 720 / height
            first, *rest = (1000 * seconds(lambda n=n: draw(n)) for n in range(FRAMES))
            figure = f"{np.mean(rest):.1f} ms, worst {max(rest):.0f}, first {first:.0f}"
            report(f"scrolling with {height} tiles from top to bottom", figure)
