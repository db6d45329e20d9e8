"""An expectation that `--seconds` leaves open is never shown as held."""

import csv
import json
import re
from pathlib import Path

import pytest

from footfall.game import sweep

SCRIPT = """
from footfall.game import Level, scenario

@scenario(level=Level(5, 5), seconds=8, tick_rate=10)
def story(sim, due: float = 1, fails: float = 99):
    sim.expect.eventually(lambda: sim.time >= due, within=5)
    if fails < 99:
        sim.expect.never(lambda: sim.time >= fails)

@scenario(level=Level(5, 5), seconds=8, tick_rate=10)
async def late(sim):
    await sim.wait(5)
    sim.expect.always(lambda: False)

@scenario(level=Level(5, 5), seconds=8, tick_rate=10)
async def in_parts(sim, pause: float = 4.5):
    sim.expect.eventually(lambda: True)
    await sim.wait(pause)
    sim.expect.eventually(lambda: pause < 4, within=0.5)
"""
SWEEP = "sweep", "story.py:story", "--jobs", 1, "--out", "t.csv"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("story.py").write_text(SCRIPT)


def means(out, column):
    heading, *rows = (re.split(r"\s\s+", line) for line in out.split("\n\n")[0].splitlines()[1:])
    return [row[heading.index(column)].split()[0] for row in rows]


def cells(column):
    with open("t.csv", newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


def test_a_sweep_counts_them_in_its_summary_table_and_plot(footfall):
    grid = "--set", "due=1,6", "--set", "fails=99,2"
    _, out, _ = footfall(*SWEEP, *grid, "--seconds", 4, "--plot", "t.svg")
    assert means(out, "expectations held") == ["1", "0", "0", "0"]
    assert means(out, "expectations undecided") == ["0", "0", "1", "0"]
    assert "\n1 undecided" in out
    assert cells("undecided") == ["0", "0", "1", "1"]
    assert "expectations undecided" in Path("t.svg").read_text()


def test_a_run_that_ends_before_it_expects_anything_has_held_nothing(footfall):
    status, out, _ = footfall("sweep", "story.py:late", *SWEEP[2:], "--seconds", 4)
    assert (status, "held" in out) == (0, False)


def test_a_story_that_has_more_to_tell_is_undecided(footfall):
    _, out, _ = footfall(
        "sweep", "story.py:in_parts", *SWEEP[2:], "--set", "pause=1,4.5", "--seconds", 4
    )
    assert means(out, "expectations held") == ["1", "0"]
    assert cells("undecided") == ["0", "1"]


def test_one_run_counts_them(footfall):
    run = "run", "story.py:story", "--set", "due=6", "--seconds", 4
    assert json.loads(footfall(*run, "--json")[1])["undecided"] == 1
    assert re.search("Expectations +1 undecided\n", footfall(*run)[1])


@pytest.mark.parametrize(("seconds", "held"), [(4, "0"), (8, "1")])
def test_a_journal_that_does_not_count_them_resumes(footfall, seconds, held):
    sweep("story.py:story", {"due": [4.5]}, seeds=2, seconds=float(seconds), out="t.csv")
    outcome = {"metrics": {}, "state_hash": "kept", "passed": True, "error": ""}
    head = Path("t.csv.journal").read_text().splitlines()[0]
    Path("t.csv.journal").write_text(f"{head}\n{json.dumps([0, outcome])}\n")
    again = "--set", "due=4.5", "--seeds", 2, "--seconds", seconds, "--resume"
    status, out, _ = footfall(*SWEEP, *again)
    assert (status, cells("state_hash")[0], cells("undecided")[0]) == (0, "kept", "")
    assert means(out, "expectations held") == [held]
    assert ("the journal does not say" in out) == (held == "0")


def test_a_journals_wrong_lines_are_run_again():
    rows = sweep("story.py:story", seeds=3, out="t.csv")
    head, first, second, third = Path("t.csv.journal").read_text().splitlines()
    lines = head, first, second.replace("metrics", "metrias"), third.replace("[2", "[6")
    Path("t.csv.journal").write_text("\r\n".join(lines), "utf-8-sig")
    assert sweep("story.py:story", seeds=3, out="t.csv", resume=True) == rows
