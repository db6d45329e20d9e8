"""What differs on Windows and macOS, as far as it can be imitated elsewhere."""

import os
import signal
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from footfall.game import FootfallError, Level, run_scenario, scenario, sweep
from footfall.game.runner import runs
from footfall.game.tools.sweeps.deadlines import TimeUp, deadline


@pytest.mark.parametrize(
    ("system", "machine", "allowed"),
    [
        ("darwin", "x86_64", "0.62.1"),
        ("darwin", "arm64", "0.63.0"),
        ("linux", "x86_64", "0.63.0"),
        ("win32", "AMD64", "0.63.0"),
    ],
)
def test_only_an_intel_mac_gets_the_last_numba_that_was_built_for_it(system, machine, allowed):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    where = {"sys_platform": system, "platform_machine": machine}
    (numba,) = (
        each
        for each in map(Requirement, project["project"]["dependencies"])
        if each.name == "numba" and each.marker.evaluate(where)
    )
    assert list(numba.specifier.filter(["0.62.1", "0.63.0"])) == [allowed]


@pytest.fixture
def no_alarm(monkeypatch):
    monkeypatch.delattr(signal, "SIGALRM", raising=False)
    # Tests run as a background job ignore Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@scenario(level=Level(5, 5), seconds=0)
def stuck(sim):
    while True:
        pass


@pytest.mark.usefixtures("no_alarm")
def test_a_run_times_out_with_only_the_signals_of_windows(monkeypatch):
    monkeypatch.delattr(signal, "pthread_kill", raising=False)
    rows = sweep(stuck, seeds=2, timeout=0.05)
    with ThreadPoolExecutor(1) as thread:
        rows += thread.submit(sweep, stuck, timeout=0.05).result()
    assert [row["error"][:9] for row in rows] == ["timed out"] * 3


@pytest.mark.usefixtures("no_alarm")
def test_without_an_alarm_a_sleep_is_still_cut_short():
    with pytest.raises(TimeUp), deadline(0.05):
        time.sleep(3600)


@pytest.mark.usefixtures("no_alarm")
def test_without_an_alarm_ctrl_c_is_not_taken_for_the_deadline():
    with pytest.raises(KeyboardInterrupt), deadline(3600):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"maps\é.py:walk", r"maps\é.py:walk"),
        (r"C:\My Maps\a.py", r'"C:\My Maps\a.py"'),
        ("C:\\R&D\\", r'"C:\R&D\\"'),
        ("goal=(1,2)", '"goal=(1,2)"'),
        ("name=it's", '"name=it\'s"'),
        ('say="hi"', r'"say=\"hi\""'),
        ("", '""'),
    ],
)
def test_words_are_quoted_for_windows(monkeypatch, word, quoted):
    monkeypatch.setattr(runs, "_IS_WINDOWS", True)
    assert runs.footfall_command("run", word) == f"footfall run {quoted}"


def test_every_printed_command_is_quoted_for_windows(monkeypatch, footfall, tmp_path):
    monkeypatch.setattr(runs, "_IS_WINDOWS", True)
    monkeypatch.chdir(tmp_path)
    assert 'footfall run "a b.py"' in footfall("new", "a b.py")[1]
    Path("c d.py").write_text(
        "from footfall.game import Level, scenario\n"
        "@scenario(level=Level(5, 5), seconds=1)\n"
        "def fails(sim):\n"
        "    sim.expect.always(lambda: False)\n"
    )
    command = 'footfall watch "c d.py:fails" --seed 0'
    assert run_scenario("c d.py").expectations[0].command.startswith(command)
    assert command in footfall("sweep", "c d.py", "--jobs", 1, "--out", "t.csv")[1]


@pytest.fixture
def locked(monkeypatch):
    """Paths that can be read, but not written to or replaced, as when Excel has them open."""
    paths, real_open, real_replace = set(), Path.open, Path.replace

    def refuse(path):
        if Path(os.path.realpath(path)) in paths:
            raise PermissionError(13, "Permission denied")

    def guarded_open(path, mode="r", *arguments, **options):
        if "r" not in mode:
            refuse(path)
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded_open)
    monkeypatch.setattr(Path, "replace", lambda path, to: refuse(to) or real_replace(path, to))
    return paths


def calling(each_run):
    @scenario(level=Level(5, 5), seconds=0)
    def visit(sim):
        sim.metrics["square"] = sim.seed**2
        each_run(sim.seed)

    return visit


@pytest.mark.parametrize("opened_at", [0, 2])
def test_a_sweep_finishes_behind_a_locked_table_and_loses_no_run(locked, tmp_path, opened_at):
    out, begun = tmp_path / "t.csv", []
    out.write_text("an earlier sweep")

    def open_it(seed):
        begun.append(seed)
        if seed == opened_at:
            locked.add(out)

    with pytest.raises(FootfallError, match=r"kept in t\.csv\.journal: close .* --resume"):
        sweep(calling(open_it), seeds=5, out=out, overwrite=True)
    locked.clear()
    sweep(calling(open_it), seeds=5, out=out, resume=True)
    assert begun == [0, 1, 2, 3, 4]
    sweep(calling(lambda seed: None), seeds=5, out=tmp_path / "whole.csv")
    assert out.read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_table_catches_up_once_it_is_closed(locked, tmp_path):
    out, rows_seen = tmp_path / "t.csv", []

    def look(seed):
        (locked.add if seed in (1, 2) else locked.discard)(out)
        rows_seen.append(len(out.read_text().splitlines()) - 1 if seed else 0)

    sweep(calling(look), seeds=6, out=out)
    assert rows_seen == [0, 1, 1, 1, 4, 5]


def test_an_export_onto_a_locked_table_says_to_close_it(locked, footfall, tmp_path):
    run_scenario("heist", seconds=0.1, record=tmp_path / "run.rec")
    (out := tmp_path / "t.csv").write_text("before")
    locked.add(out)
    status, _, complaint = footfall("export", tmp_path / "run.rec", "--out", out)
    assert (status, "close it" in complaint, out.read_text()) == (2, True, "before")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.rec", "t.csv"]
