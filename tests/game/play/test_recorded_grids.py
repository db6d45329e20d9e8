"""Fields, fogs and light in frames and recordings."""

import zlib

import numpy as np
import pytest

from footfall.components import Light, Team, Vision
from footfall.components.fields import FIELDS, FOGS, FogCell
from footfall.components.light import AMBIENT, LIGHTS
from footfall.game import FootfallError, Level, Recording, Simulation
from footfall.game.recording import changes, container
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from tests.game.things.test_recorded_things import recorded


def contents(frame):
    grids = [it._replace(cells=it.cells.tolist()) for it in (*frame[FIELDS], *frame[FOGS])]
    return grids, frame[AMBIENT], frame.placed(LIGHTS).table[["entity", "range"]].tolist()


@pytest.mark.parametrize("spare", [1000, 1])
def test_a_recording_has_every_tick_as_it_was(tmp_path, monkeypatch, spare):
    monkeypatch.setattr(changes, "_SPARE_ROWS", spare)
    monkeypatch.setattr("footfall.game.recording.writing.CHUNK_TICKS", 10)
    sim, seen, rng = Simulation(Level(20, 12), tick_rate=20), [], np.random.default_rng(spare)
    sim.spawn((1, 1), Team("blue"), Vision(4), Light(3)).go_to((19, 11))
    recorder = Recorder(world_of(sim), tmp_path / "a.rec", "test", folder=tmp_path)
    for tick in range(150):
        if tick % 20 == 5:
            sim.add_field(f"f{tick}", cell=rng.choice([1, 2]))
            sim.add_fog("blue", cell=rng.choice([1, 2]))
            sim.place(sim.random_points(1)[0], Light(tick))
            sim.ambient = rng.choice([0.0, 0.5, 1.0])
        if tick % 45 == 44:
            sim.remove([sim.fields[0], sim.fogs[0], sim.things()[0]])
        for field in sim.fields:
            if rng.random() < 0.2:
                field.add(sim.random_points(1), rng.normal())
                field.spread(0.3)
        sim.step()
        seen.append(contents(frame_of(world_of(sim))))
    recorder.close()
    reader = FrameReader(tmp_path / "a.rec")
    for tick in [*rng.permutation(150).tolist(), *range(60, 20, -1)]:
        assert contents(reader.frame_at(tick + 1)) == seen[tick]
    last = reader.frame_at(150)
    for grid, field in zip(last[FIELDS], sim.fields, strict=True):
        step = (grid.high - grid.low) / 255
        assert grid.low + grid.cells * step == pytest.approx(field.values.copy(), abs=0.51 * step)
    for grid, fog in zip(last[FOGS], sim.fogs, strict=True):
        assert np.array_equal(grid.cells & int(FogCell.NOW) > 0, fog.now.values > 0)
        assert np.array_equal(grid.cells & int(FogCell.EVER) > 0, fog.ever.values > 0)


def test_a_field_that_stays_the_same_is_stored_once(tmp_path):
    sizes = []
    for ticks in (1, 300):
        sim = Simulation(Level(250, 250))
        sim.add_field("height").values = sim.rng.random((500, 500))
        sizes.append(recorded(sim, tmp_path / f"{ticks}.rec", ticks).stat().st_size)
    assert sizes[1] - sizes[0] < 1000 < sizes[0] / 100


@pytest.mark.parametrize(
    "wrong",
    [{"cell": 0}, {"shape": (3, 3)}, {"low": 5}, {"steps": b"x"}, {"steps": zlib.compress(b"x")}],
    ids=str,
)
def test_a_recording_with_a_wrong_field_is_refused(tmp_path, monkeypatch, wrong):
    def write_wrong(file, first_tick, ticks, notes, table):
        for _, grids in notes["fields"]["changes"] if ticks else ():
            grids[0] = grids[0]._replace(**wrong)
        write_block(file, first_tick, ticks, notes, table)

    write_block, sim = container.write_block, Simulation(Level(9, 9))
    monkeypatch.setattr(container, "write_block", write_wrong)
    sim.add_field("scent")
    with pytest.raises(FootfallError, match="it is damaged: a field is wrong"):
        Recording(recorded(sim, tmp_path / "a.rec", 2)).tracks()


@pytest.mark.parametrize("name", ["no-fog", "no-dark", "fog:blue"])
def test_no_field_has_the_name_of_another_overlay(name):
    with pytest.raises(FootfallError, match="already means something"):
        Simulation(Level(9, 9)).add_field(name)
