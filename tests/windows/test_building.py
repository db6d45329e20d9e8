"""Pictures of what is built in a run."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapely import affinity, box

from footfall.game import Level, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.drawing import palette
from tests.game.building.test_recorded import edit_at_random, quarry

pytestmark = pytest.mark.usefixtures("virtual_screen")
GRASS, BRICK = (40, 160, 60), (200, 60, 40)
MAP = """<map width="4" height="2" tilewidth="8" tileheight="8">
<tileset firstgid="1" tilewidth="8" tileheight="8"><image source="tiles.png"/></tileset>
<layer name="ground" width="4" height="2"><data encoding="csv">1,1,1,1,1,1,1,1</data></layer>
<layer name="walls" width="4" height="2"><data encoding="csv">2,2,2,2,0,0,0,0</data></layer>
</map>"""


def share_that_differs(one, other):
    return (np.abs(np.asarray(one, int) - np.asarray(other, int)) > 25).any(axis=-1).mean()


def test_turned_tiles_look_like_one_wall_of_a_level():
    level, sim = Level(30, 20), Simulation(Level(30, 20))
    level.add_wall(affinity.rotate(box(5, 8, 25, 11) - box(9, 8, 11, 10), 20, (15, 10)))
    for x, y in np.ndindex(20, 3):
        sim.add_wall(affinity.rotate(box(5 + x, 8 + y, 6 + x, 9 + y), 20, (15, 10)))
    sim.carve(affinity.rotate(box(9, 7, 11, 10), 20, (15, 10)))
    sim.remove(sim.add_door("gone", box(1, 1, 3, 3)))
    for each in (level, sim):
        each.add_door("gate", box(2, 14, 4, 15), open=False)
        each.add_link((20, 2), (28, 2))
        each.add_marker("depot", box(10, 16, 14, 19))
    assert share_that_differs(sim.render(400), Simulation(level).render(400)) < 5e-4
    assert share_that_differs(sim.render(400), Simulation(Level(30, 20)).render(400)) > 0.05


def test_a_picture_kept_up_through_edits_is_as_a_fresh_one_and_as_the_replay(tmp_path):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    world, rng, made = world_of(sim := Simulation(quarry())), np.random.default_rng(2), []
    recorder, renderer = Recorder(world, tmp_path / "a.rec", "a", Path()), FrameRenderer(world)
    with Canvas(sim.level.bounds, 300) as canvas:
        for _ in range(40):
            edit_at_random(sim, rng, made)
            sim.step()
            kept_up = canvas.picture(renderer, frame_of(world), (), None)
        recorder.close()
        reader = FrameReader(tmp_path / "a.rec")
        replayed = canvas.picture(FrameRenderer(reader), reader.frame_at(40), (), None)
    assert max(share_that_differs(kept_up, it) for it in (replayed, sim.render(300))) < 2e-4


def test_carving_shows_through_a_maps_art(tmp_path):
    Image.fromarray(np.uint8([[GRASS] * 8 + [BRICK] * 8] * 8)).save(tmp_path / "tiles.png")
    (tmp_path / "a.tmx").write_text(MAP)
    sim = Simulation(Level.load(tmp_path / "a.tmx"))
    sim.carve(box(1, 1, 2, 2))
    sim.add_wall(box(3, 0, 4, 1))
    picture = sim.render((400, 200))
    brick, carved, grass, built = map(
        picture.getpixel, ((50, 50), (150, 50), (50, 150), (350, 150))
    )
    assert (carved, grass) == (GRASS, GRASS)
    assert brick[0] > 150
    assert built == tuple(round(255 * share) for share in palette.WALL[:3])
