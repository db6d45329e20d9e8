"""What a plugin declares for frames is recorded and read back with no code of its own."""

from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from footfall.components.frame_parts import (
    FRAME_PARTS,
    IntColumn,
    RecordColumn,
    Records,
    Wkt,
    WorldPart,
)
from footfall.components.records import record
from footfall.game import FootfallError, Level, Recording, Simulation
from footfall.game.recording.container import Notes
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of

TICKS = 300


class Lamp(NamedTuple):
    area: Wkt
    power: float


LAMPS = WorldPart("test lamps", "a lamp", Lamp)
FLOORS = IntColumn("test floors", "a floor")
HATS = RecordColumn(
    "test hats", "a hat", record(image=np.int64, tilt=np.float32), ("image",), ("image",)
)


def install(world):
    """Each part is missing from the first chunk, and comes and goes in the second."""

    def from_tick(first, read):
        return lambda: read(world.clock.tick) if first <= world.clock.tick != 200 else None

    def hats(tick):
        rows = [(7 * (each % 2), tick // 50) for each in world.agents.everyone().entities]
        return Records(np.array(rows, HATS.dtype), {7: "hat.png"})

    frame = world.hooks.frame
    frame[LAMPS] = from_tick(130, lambda tick: (Lamp(Wkt(f"POINT ({tick % 2} 1)"), tick / 4),))
    frame[FLOORS] = from_tick(140, lambda tick: world.agents.everyone().entities * tick - 500)
    frame[HATS] = from_tick(150, hats)


def contents(frame):
    return frame[LAMPS], frame[FLOORS].tolist(), frame[HATS].table.tolist()


@pytest.fixture
def recorded(tmp_path):
    """The file, and what each live frame held."""
    sim, seen = Simulation(Level(30, 5)), []
    install(world := world_of(sim))
    Image.new("RGB", (3, 2)).save(tmp_path / "hat.png")
    sim.add_obstacle([(20, 3), (21, 3), (21, 4)])
    sim.add_source((1, 1), rate=3, to=(28, 1))
    sim.add_sink([(4, 0), (6, 0), (6, 5), (4, 5)])
    recorder = Recorder(world, tmp_path / "run.rec", "test", folder=tmp_path)
    for _ in range(TICKS):
        sim.step()
        seen.append(frame_of(world))
    recorder.close()
    (tmp_path / "hat.png").unlink()
    return tmp_path / "run.rec", seen


def test_a_plugins_columns_and_parts_come_back_from_a_recording(recorded):
    file, seen = recorded
    reader = FrameReader(file)
    for live in seen:
        frame = reader.frame_at(live.tick)
        shared = np.isin(frame.agents.ids, live.agents.ids)  # a sink removes after the recorder
        lamps, floors, hats = frame[LAMPS], frame[FLOORS][shared], frame[HATS].table[shared]
        assert (lamps, floors.tolist(), hats.tolist()) == contents(live)
    assert all(contents(seen[-1]))
    assert (frame[HATS].strings[7], reader.assets.image("hat.png").size) == ("hat.png", (3, 2))
    assert set(reader.tracks().tick) >= set(range(30, TICKS))


def test_parts_that_nobody_declares_are_passed_over(recorded, monkeypatch):
    tracks = Recording(recorded[0]).tracks()
    for part in (LAMPS, FLOORS, HATS):
        monkeypatch.delitem(FRAME_PARTS, part.key)
    reader = FrameReader(recorded[0])
    assert np.array_equal(reader.tracks(), tracks)
    assert not reader.frame_at(TICKS).parts.keys() & {LAMPS, FLOORS, HATS}


def test_a_field_that_was_added_later_is_zero(recorded, monkeypatch):
    monkeypatch.setattr(HATS, "dtype", record(image=np.int64, tilt=np.float32, size=np.int64))
    assert {row[1:] for row in FrameReader(recorded[0]).frame_at(TICKS)[HATS].table.tolist()} == {
        (6, 0)
    }


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        *((part, "is_valid", lambda value: False) for part in (LAMPS, FLOORS, HATS)),
        (LAMPS, "item", tuple[Wkt, Wkt]),
        (HATS, "texts", ("tilt",)),
    ],
)
def test_a_value_that_does_not_fit_its_declaration_is_refused(
    recorded, monkeypatch, part, name, value
):
    monkeypatch.setattr(part, name, value)
    with pytest.raises(FootfallError, match=f"it is damaged: {part.noun} is wrong"):
        Recording(recorded[0]).tracks()


def test_no_two_parts_share_a_key():
    assert not FRAME_PARTS.keys() & set(Notes.__struct_fields__)
    with pytest.raises(ValueError, match="two frame parts"):
        IntColumn("marks", "a mark")
