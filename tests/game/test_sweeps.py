"""The same table on every engine, and nothing lost on the way."""

import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from scipy import stats

from footfall.game import FootfallError, Level, run_scenario, scenario, sweep
from footfall.game.tools.sweeps.summaries import estimate

SCRIPT = """
import os, time
from footfall.game import scenario
import helper_beside

@scenario(level="yard.json", seconds=2)
def stroll(sim, speed: float = 1.0, fate: str = "fine"):
    with open(os.environ["RUN_LOG"], "a") as log:
        log.write(f"{os.getpid()}\\n")
    time.sleep(float(os.environ.get("RUN_DELAY", 0)))
    while fate == "hang":
        pass
    if fate == "hog":
        sum(range(10**15))  # one call, which never lets go of the GIL
    if fate == "die":
        os._exit(1)
    crowd = sim.spawn_many(sim.random_points(helper_beside.count()), speed=speed)
    crowd.go_to(sim.random_points(len(crowd)))
    sim.metrics["walked"] = lambda: crowd.distances_walked.sum() / (fate != "raise" or 1 // 0)
    sim.expect.always(lambda: speed < 3)
"""
GRID = ("--set", "speed=1,2", "--seeds", 8)


@pytest.fixture
def script(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    (folder / "stroll.py").write_text(SCRIPT)
    (folder / "helper_beside.py").write_text("def count():\n    return 5\n")
    Level(9, 9).save(folder / "yard.json")
    monkeypatch.setenv("RUN_LOG", str(tmp_path / "log"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "helper_beside", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "log").touch()
    return folder / "stroll.py"


def read(file):
    with open(file, newline="", encoding="utf-8") as text:
        return list(csv.DictReader(text))


def runs_begun():
    with open("log") as log:
        return [int(line) for line in log]


def wait_until(condition):
    limit = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.02)


def launch(stack, *arguments, **options):
    # Tests run as a background job ignore Ctrl-C, and the child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    stack.callback(signal.signal, signal.SIGINT, before)
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], start_new_session=True, **options
    )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def test_rows_are_single_runs_whatever_the_engine(script):
    rows = sweep(script, {"speed": [1, 4]}, seeds=2)
    assert rows == sweep(script, {"speed": [1, 4]}, seeds=2, jobs=2)
    assert list(rows[0]) == ["speed", "fate", "seed", "walked", "state_hash", "passed", "error"]
    for row in rows:
        single = run_scenario(script, seed=row["seed"], speed=row["speed"])
        assert (row["state_hash"], row["walked"], row["passed"]) == (
            single.state_hash,
            single.metrics["walked"],
            row["speed"] < 3,
        )


def test_runs_that_raise_hang_or_die_become_rows(script, footfall):
    status, out, _ = footfall(
        "sweep", script, "--set", "fate=raise,hang,fine,die", "--timeout", 2, "--out", "t.csv"
    )
    errors = [row["error"].split(":")[0] for row in read("t.csv")]
    assert errors == [
        "ZeroDivisionError",
        "timed out",
        "",
        "its worker process died every time that it was tried",
    ]
    assert (status, "footfall watch project/stroll.py:stroll --seed 0 --set fate=raise" in out) == (
        1,
        True,
    )


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_table(script, tmp_path):
    pytest.importorskip("distributed")
    sweep(script, {"speed": [1, 2]}, seeds=8, out="local.csv")
    before, slowly = len(runs_begun()), {**os.environ, "RUN_DELAY": "0.4"}
    with ExitStack() as stack:
        place = (
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "cluster.json",
        )
        launch(stack, "distributed.cli.dask_scheduler", *place, "--port", 0)
        wait_until(
            lambda: (
                (tmp_path / "cluster.json").exists()
                and "}" in (tmp_path / "cluster.json").read_text()
            )
        )
        address = (tmp_path / "cluster.json").read_text().split('"address": "')[1].split('"')[0]
        workers = [
            launch(
                stack,
                "distributed.cli.dask_worker",
                *place,
                "--no-nanny",
                "--nthreads",
                2,
                env=slowly,
            )
            for _ in range(2)
        ]
        import distributed

        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        sweeper = launch(
            stack,
            "footfall.game",
            "sweep",
            script,
            *GRID,
            "--scheduler",
            address,
            "--out",
            "dask.csv",
        )
        wait_until(lambda: runs_begun().count(workers[0].pid) >= 2)
        workers[0].kill()
        assert sweeper.wait(180) == 0
        assert len(runs_begun()) - before > 16
        hung = sweep(script, {"fate": ["hang", "fine"]}, scheduler=address, timeout=2)
    assert read("dask.csv") == read("local.csv")
    assert [row["error"][:9] for row in hung] == ["timed out", ""]


def test_only_the_run_that_kills_a_local_worker_is_blamed(script):
    rows = sweep(script, {"fate": ["die", *"abcde"]}, jobs=1)
    assert ["died" in row["error"] for row in rows] == [True] + [False] * 5


def test_only_the_run_that_kills_a_dask_worker_is_blamed(script):
    distributed = pytest.importorskip("distributed")
    import dask

    settings = {"distributed.scheduler.allowed-failures": 0}  # since a worker is slow to restart
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(settings),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **place) as cluster,
    ):
        rows = sweep(script, {"fate": ["die", *"abcde"]}, scheduler=cluster.scheduler_address)
    assert ["died" in row["error"] for row in rows] == [True] + [False] * 5
    assert all(row["passed"] for row in rows[1:])


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_sweep_resumes_with_only_what_is_missing(script, footfall, tmp_path, how):
    arguments = "sweep", script, *GRID, "--jobs", 2, "--out", "t.csv"
    with ExitStack() as stack:
        sweeper = launch(stack, "footfall.game", *arguments, env={**os.environ, "RUN_DELAY": "0.4"})
        wait_until(lambda: (tmp_path / "t.csv").exists() and len(read("t.csv")) >= 4)
        os.killpg(sweeper.pid, getattr(signal, how))
        assert sweeper.wait(60) in (130, -signal.SIGKILL)
    kept, begun = len(read("t.csv")), len(runs_begun())
    with open("t.csv.journal", "a") as journal:
        journal.write('[15, {"metr')
    assert footfall(*arguments, "--resume")[0] == 0
    assert 0 < len(runs_begun()) - begun <= 16 - kept
    sweep(script, {"speed": [1, 2]}, seeds=8, out="whole.csv")
    assert read("t.csv") == read("whole.csv")


def is_running(pid):
    """One that has ended may linger until somebody collects it."""
    with suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/stat") as status:
        return status.read().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_busy_workers_end_with_the_sweep(script, how):
    arguments = "sweep", script, "--set", "fate=hang,hog", "--jobs", 2, "--out", "t.csv"
    with ExitStack() as stack:
        sweeper = launch(stack, "footfall.game", *arguments)
        wait_until(lambda: len(runs_begun()) == 2)
        time.sleep(0.2)
        sweeper.send_signal(getattr(signal, how))
        sweeper.wait(60)
        limit = time.monotonic() + 5
        while (left := list(filter(is_running, runs_begun()))) and time.monotonic() < limit:
            time.sleep(0.02)
        for pid in left:
            os.kill(pid, signal.SIGKILL)
    assert not left


def test_results_are_not_overwritten_or_mixed(script, tmp_path):
    sweep(script, {"speed": [1]}, out="t.csv")
    before = (tmp_path / "t.csv").read_bytes()

    def refused(cause, speeds=(1,), **options):
        with pytest.raises(FootfallError, match=cause):
            sweep(script, {"speed": speeds}, out="t.csv", **options)

    refused("exists already")
    refused("settings changed", (1, 2), resume=True)
    refused("finite number", ("fast",), overwrite=True)
    Level(8, 8).save(script.with_name("yard.json"))
    refused("level changed", resume=True)
    script.with_name("helper_beside.py").write_text("def count():\n    return 6\n")
    refused("script changed", resume=True)
    assert (tmp_path / "t.csv").read_bytes() == before
    assert (
        len(sweep(script, {"speed": [1, 2]}, out="t.csv", overwrite=True))
        == len(read("t.csv"))
        == 2
    )


def test_text_stays_text_and_late_metrics_get_columns(tmp_path):
    @scenario(level=Level(5, 5), seconds=0)
    def labels(sim, label: str = ""):
        sim.metrics.update({"label": -1.5, "=late": "@x"} if sim.seed else {})

    texts = ["=1+1", "-x", "007", "1/2", 'a,"é"\nb']
    sweep(labels, {"label": texts}, seeds=2, out=tmp_path / "t.csv", jobs=1)
    rows = read(tmp_path / "t.csv")
    assert [row["label"] for row in rows[::2]] == [f"'{text}" for text in texts[:4]] + texts[4:]
    assert [(row["metric.label"], row["'=late"]) for row in rows[:2]] == [("", ""), ("-1.5", "'@x")]


@pytest.mark.parametrize("count", [2, 3, 5, 6, 10, 100])
def test_intervals_match_scipy(count):
    values = np.random.default_rng(count).normal(size=count)
    found = estimate(values.tolist())
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(), abs=2e-3
    )
    found, wilson = (
        estimate((values > 0).tolist()),
        stats.binomtest(int((values > 0).sum()), count).proportion_ci(method="wilson"),
    )
    assert (found.low, found.high) == pytest.approx(tuple(wilson))


def test_summary_and_plot(script, footfall, tmp_path):
    pytest.importorskip("matplotlib")
    status, out, _ = footfall(
        "sweep", script, *GRID, "--jobs", 1, "--out", "t.csv", "--plot", "t.svg"
    )
    mean = np.mean([float(row["walked"]) for row in read("t.csv")[:8]])
    assert (status, f"{mean:.4g} [" in out, "walked" in (tmp_path / "t.svg").read_text()) == (
        0,
        True,
        True,
    )
