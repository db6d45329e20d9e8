import subprocess
import sys
import time

import numpy as np
import pytest
from shapely import box

from footfall.game import FootfallError, Level, Recording, run_scenario, scenario
from footfall.game.recording.reading import FrameReader


def yard():
    level = Level(20, 10)
    level.add_wall(box(8, 0, 12, 7))
    level.add_door("gate", box(1, 8, 2, 9))
    level.add_marker("mat é", box(4, 1, 5, 3))
    return level


@scenario(level=yard, seconds=6)
def busy(sim):
    ann = sim.spawn((2, 2), name="ann")
    ann.go_to((6, 2))
    sim.metrics["track"] = track = []

    async def meddle():
        await sim.wait(3)
        sim.door("gate").close()
        sim.add_wall(box(15, 1, 16, 2))
        sim.remove(sim.level.walls[0])
        sim.add_obstacle(box(15, 5, 16, 6))
        await sim.wait(1)
        sim.remove(ann)

    async def note():
        while ann.alive:
            track.append(ann.position)
            await sim.wait(0)

    sim.start(note)
    sim.start(meddle)


def test_it_reads_back_what_happened(tmp_path):
    result = run_scenario(busy, record=tmp_path / "run.rec")
    recording = FrameReader(tmp_path / "run.rec")
    assert (recording.ticks, result.state_hash) == (360, run_scenario(busy).state_hash)
    track = recording.tracks("ann")
    assert np.column_stack([track.x, track.y]) == pytest.approx(
        np.array(result.metrics["track"]), abs=1e-4
    )
    assert (track.status[1], track.status[-1], len(recording.tracks())) == (
        "moving",
        "arrived",
        len(track),
    )
    assert recording.events()[["kind", "marker"]].tolist() == [
        ("entered", "mat é"),
        ("arrived", ""),
    ]
    late, early = recording.frame_at(300), recording.frame_at(170)
    assert [
        (s.doors["gate"], s.walls[0].shape.area, s.crates.at.tolist()) for s in (early, late)
    ] == [
        (True, 28, []),
        (False, 1, [15.5 + 5.5j]),
    ]


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_file_cut_off_or_damaged_anywhere_opens_up_to_there(tmp_path):
    run_scenario(busy, record=(file := tmp_path / "run.rec"))
    data, lengths = file.read_bytes(), set()
    for cut in range(0, len(data), 7):
        for remains in (data[:cut], data[:cut] + bytes(len(data) - cut)):
            file.write_bytes(remains)
            try:
                recording = Recording(file)
            except FootfallError:
                continue
            assert recording.tracks().tick.max() <= recording.ticks
            lengths.add(recording.ticks)
    assert {119, 239, 359} <= lengths


def test_a_killed_run_leaves_a_file_that_opens(tmp_path):
    file = tmp_path / "run.rec"
    command = [
        sys.executable,
        "-m",
        "footfall.game",
        "run",
        "crowd",
        "--seconds",
        "9999",
        "--record",
        file,
    ]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (file.exists() and file.stat().st_size > 200_000):
            time.sleep(0.05)
        process.kill()
    with pytest.warns(UserWarning, match="cut short"):
        recording = Recording(file)
    assert recording.ticks > 100
    assert file.stat().st_size < 5 * len(recording.tracks())


def test_it_never_overwrites_another_kind_of_file(tmp_path):
    (file := tmp_path / "story.py").write_text("precious")
    with pytest.raises(FootfallError, match="not a recording"):
        run_scenario(busy, record=file)
    assert file.read_text() == "precious"
