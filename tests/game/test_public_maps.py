"""Moving AI's maps and published lengths."""

import numpy as np
import pytest

from footfall.game import Level, Pathfinder, run_scenario
from footfall.game.formats.movingai import read_queries
from tests.oracles import octile_costs


def test_published_lengths(data, footfall):
    maps = [file for file in sorted(data.glob("movingai/*.map")) if file.stem != "battleground"]
    assert maps
    for file in maps:
        status, out, _ = footfall("path", file, "--scen", f"{file}.scen")
        assert (status, "skipped" in out) == (0, False), out


def test_battleground_differs_only_where_its_published_length_cannot_be_walked(data):
    """Its queries were made on a slightly different map: some even start inside walls."""
    file = data / "movingai" / "battleground.map"
    free = np.isin([list(row) for row in file.read_text().split()[7:]], list(".GS"))[::-1]
    finder, differing = Pathfinder(Level.load(file), "grid", radius=0), 0
    for query in read_queries(file.with_suffix(".map.scen")):
        start, goal = np.array([query.start, query.goal], int)
        length = finder.find(query.start, query.goal, smooth=False).length
        if (
            free[start[1], start[0]]
            and free[goal[1], goal[0]]
            and abs(length - query.length) > 0.01
        ):
            differing += 1
            assert length == pytest.approx(octile_costs(free, start)[goal[1], goal[0]])
            assert length > query.length
    assert differing == 55


def test_crowd_runs_on_every_map(data):
    for file in sorted(data.glob("movingai/*.map")):
        result = run_scenario("crowd", level=file, agents=50, seconds=10)
        assert set(result.statuses) <= {"moving", "arrived", "idle"}, file
        assert result.metrics["walked"] > 400
