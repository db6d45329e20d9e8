"""Rays do not depend on the edits and restores that have led to the walls."""

import numpy as np
import pytest
import shapely

from footfall.game import Level, Simulation

SIDE = 24


def edit(sim, rng, walls):
    """Tiles that touch and overlap, so that many rays tie between two."""
    x, y = rng.integers(0, SIDE - 1, 2)
    tile, kind = shapely.box(x, y, x + rng.integers(1, 3), y + 1), rng.random()
    name = f"door {rng.integers(4)}"
    if kind < 0.6 or not walls:
        walls.append(sim.add_wall(tile, see_through=kind < 0.1))
    elif kind < 0.75:
        if sim._world.space.has_wall(wall := walls.pop(rng.integers(len(walls)))):
            sim.remove(wall)
    elif kind < 0.82:
        sim.carve(shapely.box(x - 0.5, y - 0.5, x + 1.5, y + 1.5))
    elif name not in sim._world.doors:
        sim.add_door(name, tile, open=False)
    elif kind < 0.9:
        sim.remove(sim.door(name))
    else:
        sim.door(name).open()


def answers(sim, starts, ends):
    hits = sim.raycast_many(starts, ends), sim.raycast_many(starts, ends, 0.5, sight=True)
    singles = (sim.raycast(*ray) for ray in zip(starts[:30], ends[:30], strict=True))
    struck = [hit and getattr(hit.thing, "name", hit.thing.shape.wkb) for hit in singles]
    return [array.tobytes() for each in hits for array in vars(each).values()], struck


@pytest.mark.parametrize("seed", range(2))
def test_they_are_those_of_a_copy_that_has_cast_none(seed):
    rng, level = np.random.default_rng(seed), Level(SIDE, SIDE)
    own = [level.add_wall(shapely.box(x, 8, x + 2, 10)) for x in range(2, 20, 3)]
    sim, walls, states = Simulation(level), list(own), []
    starts, ends = rng.integers(0, 2 * SIDE, (2, 400, 2)) / 2
    for step in range(120):
        for _ in range(rng.choice([1, 1, 4])):
            edit(sim, rng, walls)
        if step % 10 == 0:
            states.append(sim.snapshot())
        if step % 25 == 24:
            sim.restore(states[rng.integers(len(states) // 2, len(states))])
        sim.raycast((1, 1), (2, 2))
        if step % 6 == 0:
            assert answers(sim, starts, ends) == answers(sim.copy(), starts, ends)
