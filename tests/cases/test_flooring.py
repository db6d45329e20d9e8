"""Ground costs what its outline does, and ground built in a run is that of a level made so."""

import numpy as np
import pytest

from footfall.game import Level, Simulation
from tests.benchmarks.construction import Builder, disagreements
from tests.stage import BLOCK


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_a_floor_of_tiles_gives_the_searches_of_one_patch(stage, graph):
    cells = np.random.default_rng(0).permutation(np.argwhere(np.ones((6, 6))))
    tiles = [(1 + x, 3 + y, 2 + x, 4 + y) for x, y in cells]
    ends = [[stage(x, y) for y in range(1, 10, 2)] for x in (0.5, 19)]
    results = []
    for pieces in ([(1, 3, 7, 9)], tiles):
        sim = Simulation(stage.level(BLOCK), graph=graph)
        finder = sim.pathfinder()
        for piece in (*pieces, (7, 8, 8, 9)):
            sim.add_terrain(stage.shape(piece), speed=1.3)
        paths = finder.find_many(*ends)
        expanded = sum(path.expanded for path in paths)
        results.append([finder.node_count, expanded, sum(path.cost for path in paths)])
    assert results[1] == pytest.approx(results[0], rel=0.03)


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_routes_and_rooms_after_many_edits_are_those_of_a_level_built_afresh(graph):
    builder = Builder(sim := Simulation(Level(14, 14), graph=graph))
    sim.spawn_many(sim.random_points(5)).go_to(sim.random_points(5))
    for _ in range(160):
        builder.edit()
        sim.step()
    assert disagreements(builder, graph, 60) == (0, 0)
