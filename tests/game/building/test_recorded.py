"""What is built in a run is in its recording, whose size follows the number of edits."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.game import Level, Simulation
from footfall.game.levels.formats.native import stored_part
from footfall.game.recording import container, edits, writing
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of


def quarry():
    level = Level(40, 40)
    level.add_wall(box(0, 0, 40, 15))
    level.add_wall(box(30, 30, 31, 31), hear_through=True)
    level.add_door("gate", box(35, 35, 36, 36), open=False)
    level.add_terrain(box(0, 20, 9, 29), 3)
    level.add_link((1, 39), (5, 39))
    level.add_marker("home", (2, 38))
    return level


def edit_at_random(sim, rng, made):
    x, y = rng.integers(0, 39, 2).tolist()
    tile, name = box(x, y, x + 1, y + 1), f"part {sim.tick}"
    match rng.integers(8):
        case 0:
            sim.add_wall(tile, see_through=x % 5 == 0)
        case 1 | 2:
            sim.carve(box(x, y, x + 1.5, y + 0.7))
        case 3:
            made.append(sim.add_terrain(tile.buffer(1, quad_segs=1), 2 + x % 3))
        case 4:
            made.append(sim.add_door(name, tile, y % 2 == 0, automatic=x % 2 == 0))
        case 5:
            made.append(sim.add_marker(name, tile) if x % 2 else sim.add_link((x, y), (y, x)))
        case 6 if made:
            sim.remove(made.pop(rng.integers(len(made))))
        case _:
            sim.door("gate").toggle()


def contents(frame):
    """The order matters only for terrain."""
    parts = {
        name: [repr(stored_part(it)) for it in own] for name, own in frame.built._asdict().items()
    }
    return parts["terrain"], [*map(sorted, parts.values())], frame.doors


def record(path, ticks):
    """Gives the frames as they were."""
    sim, rng = Simulation(level := quarry()), np.random.default_rng(1)
    world, made = world_of(sim), [*level.terrain, *level.links, "home"]
    recorder, frames = Recorder(world, path, "quarry", Path()), [frame_of(world)]
    for tick in range(ticks):
        if tick == 30:
            state, were_made = sim.snapshot(), made.copy()
        if tick == 35:
            sim.remove(made)
            made = []
        if tick == 45:
            sim.restore(state)
            made = were_made
        edit_at_random(sim, rng, made)
        sim.step()
        frames.append(frame_of(world))
    recorder.close()
    return frames


@pytest.fixture
def short_chunks(monkeypatch):
    """So that a short run has chunks that go on from earlier ones."""
    monkeypatch.setattr(writing, "CHUNK_TICKS", 5)
    monkeypatch.setattr(edits, "_SPARE_BYTES", 100)


def notes_in(path):
    with path.open("rb") as file:
        chunks = container.Scan(file).usable_chunks(salvage=False)
        return chunks, [container.read_block(file, chunk)[0] for chunk in chunks]


@pytest.mark.usefixtures("short_chunks")
def test_every_frame_reads_back_in_any_order_and_after_damage(tmp_path):
    frames, reader = record(path := tmp_path / "run.rec", 200), FrameReader(path)
    for tick in [*range(0, 201, 3), *np.random.default_rng(0).integers(0, 201, 40), 200, 199, 0]:
        assert contents(reader.frame_at(tick)) == contents(frames[tick])
    rock = shapely.union_all([it.shape for it in reader.frame_at(200).walls]) & box(0, 0, 40, 15)
    assert 550 < rock.area < 595

    chunks, notes = notes_in(path)
    goes_on = [b'"continues":true' in each for each in notes]
    assert 10 < sum(goes_on) < len(notes) - 2
    data, lost = bytearray(path.read_bytes()), chunks[goes_on.index(True) - 1]
    data[lost.offset + 30 : lost.offset + 40] = bytes(10)
    path.write_bytes(data)
    with pytest.warns(UserWarning, match="are lost"):
        salvaged = FrameReader(path, salvage=True)
    whole_again = chunks[goes_on.index(False, goes_on.index(True))].first_tick
    for tick in range(lost.first_tick, whole_again + 1):
        frame = salvaged.frame_at(tick)
    assert contents(frame) == contents(frames[whole_again])


@pytest.mark.usefixtures("short_chunks")
def test_each_part_is_written_only_a_few_times(tmp_path):
    sim = Simulation(Level(60, 60))
    recorder = Recorder(world_of(sim), tmp_path / "run.rec", "floor", Path())
    for number in range(400):
        x, y = divmod(number, 20)
        sim.add_wall(box(2 * x, 2 * y, 2 * x + 1, 2 * y + 1))
        sim.step()
    recorder.close()
    assert sum(each.count(b'"shape"') for each in notes_in(tmp_path / "run.rec")[1]) <= 4 * 400


def test_scenes_that_list_all_that_has_changed_are_read():
    wall, patch = (box(1, 1, 2, 2).wkt, True), (box(3, 3, 5, 5).wkt, None, "sea", 0.5)
    scenes = [
        container.GeometryChanges(0, {"gate": True}, (wall,), (0,), (patch,), (0,)),
        container.GeometryChanges(9, {"gate": False}, (), (1,)),
    ]
    reader = edits.EditReader(level := quarry(), lambda _: container.Notes(scenes))
    built, doors = reader.at(0, 8)
    assert [(it.shape.area, it.see_through) for it in built.walls] == [(1, False), (1, True)]
    assert ([vars(it) for it in built.terrain], doors) == (
        [{"shape": box(3, 3, 5, 5), "cost": np.inf, "name": "sea", "speed": 0.5}],
        {"gate": True},
    )
    built, doors = reader.at(0, 9)
    assert (built.walls, built.terrain, doors) == (level.walls[:1], level.terrain, {"gate": False})
