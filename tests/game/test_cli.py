"""The command line, as a user meets it."""

import json

import pytest
from shapely import box

from footfall.game import Level

SCRIPT = """
from typing import Literal
from footfall.game import Level, scenario

@scenario(level=lambda width: Level(width, 10), seconds=2, tick_rate=30)
def walk(sim, width: float = 20, count: int = 1, fast=False, mode: Literal["a", "b"] = "a"):
    print("chatter")
    sim.spawn((1, 5), speed=4 if fast else 1).go_to((6, 5))
    sim.metrics["seen"] = [sim.level.width, count, mode]
    sim.metrics["[bold]late"] = lambda: sim.time

@scenario(level="beside.json")
def in_a_wall(sim):
    sim.spawn((10, 5))

@scenario(level="beside.json")
def broken(sim):
    return 1 / 0
"""


@pytest.fixture
def script(tmp_path):
    level = Level(20, 10)
    level.add_wall(box(8, 0, 12, 7))
    level.save(tmp_path / "beside.json")
    (tmp_path / "game.py").write_text(SCRIPT)
    return tmp_path / "game.py"


def test_json_is_one_object_with_typed_parameters(footfall, script):
    settings = ["--set", "width=30", "--set", "count=3", "--set", "fast=yes", "--set", "mode=b"]
    status, out, err = footfall("run", f"{script}:walk", *settings, "--json")
    result = json.loads(out)
    assert (status, result["ticks"], result["agents"], result["arrived"]) == (0, 60, 1, 1)
    assert result["metrics"] == {"seen": [30, 3, "b"], "[bold]late": 2}
    assert result["tick_ms"]["p50"] <= result["tick_ms"]["p99"]
    assert "chatter" in err


def test_summary_shows_how_requests_were_answered(footfall, script):
    status, out, _ = footfall("run", f"{script}:walk", "--seconds", 1)
    assert status == 0
    assert "0 by area, 1 by sight, 0 by search, 0 through obstacles" in out
    assert "[bold]late" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run crwd", "did you mean 'crowd'"),
        ("run missing.py", "no such file"),
        ("run {script}", "several scenarios"),
        ("run {script}:in_a_wall", "game.py:14: cannot spawn"),
        ("run {script}:walk --set cont=1", "did you mean 'count'"),
        ("run {script}:walk --set count=1.5", "whole number"),
        ("run {script}:walk --set width=nan", "finite"),
        ("run {script}:walk --set mode=c", "one of a, b"),
        ("run {script}:walk --set count", "NAME=VALUE"),
        ("run crowd --seconds nan", "seconds"),
        ("run crowd --seed x", "--seed"),
        ("run crowd --graph grid --cell 0.001", "too large"),
        ("run crowd --level missing.map", "no such file"),
        ("run crowd --sped 1", "--sped"),
        ("path {level} --from 1,1", "--to"),
        ("path {level} --from 1 --to 2,2", "X,Y"),
    ],
)
def test_bad_input_is_one_line_and_status_2(footfall, script, arguments, cause):
    words = arguments.format(script=script, level=script.with_name("beside.json")).split()
    status, out, err = footfall(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_scripts_exception_shows_only_its_own_frames(footfall, script):
    status, _, err = footfall("run", f"{script}:broken")
    assert (status, err.count("File "), "ZeroDivisionError" in err) == (1, 1, True)


def test_one_path(footfall, script):
    status, out, _ = footfall(
        "path", script.with_name("beside.json"), "--from", "2,2", "--to", "18,2"
    )
    assert (status, "20.059 m" in out) == (0, True)


def test_query_file(footfall, tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n")
    queries = "version 1\n0\ta b.map\t3\t2\t0\t0\t2\t0\t{}\n0 a.map 3 2 1 0 2 0 1\n"
    for length, expected in (("4.00", 0), ("2.83", 1)):
        (tmp_path / "a.scen").write_text(queries.format(length))
        status, out, _ = footfall("path", tmp_path / "a.map", "--scen", tmp_path / "a.scen")
        assert (status, "1 skipped" in out) == (expected, True)


def test_list(footfall):
    status, out, _ = footfall("list")
    assert (status, "crowd" in out, "dungeon" in out) == (0, True, True)


def test_compare(footfall, script):
    status, out, _ = footfall("path", script.with_name("beside.json"), "--compare", "--json")
    report = json.loads(out)
    auto, *others = report["graphs"]
    assert (status, list(report["skipped"])) == (0, ["waypoints", "rooms"])
    assert all(auto["nodes"] < row["nodes"] and auto["length"] <= row["length"] for row in others)
    assert "Route length" in footfall("path", script.with_name("beside.json"), "--compare")[1]
