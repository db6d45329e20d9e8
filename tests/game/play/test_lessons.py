"""The A* that the viewer teaches with, and the reasons that a failed expectation gives."""

import numpy as np
import pytest
from shapely import box

from footfall.game import Level, Pathfinder, run_scenario, scenario
from footfall.game.tools.viewer.overlays.plain_astar import PlainAStar
from footfall.systems.spatial.cell_grid import cell_of


@pytest.mark.parametrize("seed", range(10))
def test_plain_astar_finds_what_the_real_search_does_and_closes_in_order_of_f(seed):
    tiles = np.random.default_rng(seed).random((14, 20)) < 0.28
    tiles[-1, 0] = tiles[0, -1] = False
    level = Level.from_ascii("\n".join("".join(".#"[it] for it in row) for row in tiles.tolist()))
    finder = Pathfinder(level, "grid", radius=0, cell=1)
    grid, cost = (
        finder._planner.view.graph(),
        finder.find((0.5, 0.5), (19.5, 13.5), smooth=False).cost,
    )
    search = PlainAStar(grid, cell_of(grid.frame, 0.5 + 0.5j), [cell_of(grid.frame, 19.5 + 13.5j)])
    while not search.is_over:
        (due,), before = search.next_up(1), len(search.closed)
        search.step()
        assert list(search.closed)[before:] == [due]
    sums = [visit.f for visit in search.closed.values()]
    assert np.diff(sums).min(initial=0) > -1e-6
    assert all(visit.f > sums[-1] - 1e-6 for visit in search.open.values())
    assert (np.inf if search.found is None else sums[-1]) == pytest.approx(cost)


def test_a_failed_expectation_names_the_move_that_was_unreachable():
    level = Level(20, 10)
    level.add_wall(box(10, 0, 11, 10))

    async def errand(me):
        await me.go_to((18, 5))
        await me.go_to((4, 4))

    @scenario(level=level, seconds=1)
    def story(sim):
        ada, bo = sim.spawn((2, 2), name="Ada"), sim.spawn((2, 8), name="Bo")
        ada.start(errand)
        sim.expect.eventually(ada.at((18, 5)))
        sim.expect.eventually(bo.at((8, 8)), within=0.5)
        sim.expect.eventually(lambda: False)

    result = run_scenario(story, seconds=2)
    hers, his, anyones = (each.detail for each in result.expectations)
    why = "a move of Ada was unreachable at 0.02 s: no opening wide enough"
    assert (why in hers, "Ada" in his, why in anyones) == (True, False, True)
    assert "--seconds 2 --at 2.000" in result.expectations[0].command
