"""Recordings of sources, sinks and counters, and `footfall export`."""

import csv

import numpy as np
import pytest
from shapely import box

from footfall.components.flows import FLOW_LABELS
from footfall.game import Level, Recording, run_scenario, scenario
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.cli import execute

LINE = [(5, 0), (5, 4)]
NAME = '=SUM(1,"é")'


def passage():
    level = Level(10, 4)
    level.add_marker("exit", box(8, 0, 10, 4))
    return level


@scenario(level=passage, seconds=8, tick_rate=20)
def stream(sim):
    sim.spawn((0.5, 0.5), name=NAME)
    sim.add_obstacle(box(0, 3.5, 0.4, 3.9))
    sim.add_source(box(1, 1, 2, 3), rate=3, count=15, to="exit", speed=3)
    sink, line = sim.add_sink("exit"), sim.add_counter(LINE)
    sim.metrics["entities"], sim.metrics["times"] = lambda: line.entities, lambda: line.times
    sim.metrics["left"] = lambda: list(zip(sink.entities, sink.times, strict=True))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "run.rec"
    return path, run_scenario(stream, record=path).metrics


def export(recording, out):
    return execute(["export", str(recording), "--out", str(out)])


def test_pedpy_measures_what_a_counter_does(run, tmp_path):
    import pedpy  # slow, and every worker collects this file

    path, metrics = run
    assert export(path, tmp_path / "tracks.txt") == 0
    tracks = pedpy.load_trajectory(trajectory_file=tmp_path / "tracks.txt")
    _, crossed = pedpy.compute_n_t(traj_data=tracks, measurement_line=pedpy.MeasurementLine(LINE))
    theirs = crossed.set_index("id").frame[metrics["entities"]].to_numpy() / tracks.frame_rate
    ours = np.array(metrics["times"])
    assert (tracks.frame_rate, len(crossed), len(ours)) == (20, 15, 15)
    assert theirs - ours == pytest.approx(0.025, abs=0.0251)  # PedPy gives the next frame
    assert 14 / np.ptp(theirs) == pytest.approx(14 / np.ptp(ours), rel=0.015)


def test_csv_holds_the_tracks_and_keeps_names_as_text(run, tmp_path):
    assert export(run[0], tmp_path / "tracks.CSV") == 0
    with (tmp_path / "tracks.CSV").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    tracks = Recording(run[0]).tracks()
    for name in tracks.dtype.names:
        assert [row[name] for row in rows] == list(map(str, tracks[name].tolist()))
    assert {row["name"] for row in rows} == {f"'{NAME}", ""}


def test_a_recording_has_the_figures_and_the_last_step_into_a_sink(run):
    recording, left = FrameReader(run[0]), run[1]["left"]
    for entity, time in left:
        last = recording.tracks(entity)[-1]
        assert (last.time, last.x >= 8, last.status) == (time, True, "arrived")
    for tick in (0, 70, 120, 160):
        tallies = [time for _, time in left], run[1]["times"]
        counts = [sum(time <= tick / 20 for time in times) for times in tallies]
        signs = recording.frame_at(tick)[FLOW_LABELS]
        assert [each.people for each in signs] == [min(3 * tick // 20, 15), *counts]


def test_a_refused_export_leaves_every_file_as_it_was(run, tmp_path, capsys):
    (own := tmp_path / "run.csv").write_bytes(run[0].read_bytes())
    (kept := tmp_path / "kept.txt").write_text("precious")
    run_scenario(scenario(level=passage, seconds=0.1)(lambda sim: None), record=tmp_path / "0.rec")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for recording, out, complaint in [
        (own, own, "is a recording"),
        (own, tmp_path / "tracks.json", "must end in .csv"),
        (own, tmp_path / "no" / "tracks.csv", "cannot be written"),
        (kept, tmp_path / "tracks.csv", "not a Footfall recording"),
        (tmp_path / "0.rec", kept, "no agents"),
    ]:
        assert export(recording, out) == 2
        assert complaint in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
