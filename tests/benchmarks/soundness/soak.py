"""Whether crowds arrive."""

from collections import Counter

import numpy as np
import shapely
from scipy.spatial import KDTree

from footfall.game import Level, Simulation
from tests.benchmarks.harness import GAME_MAPS, benchmark, data, office, report

AGENTS, RADIUS, LIMIT = 200, 0.3, 1500


def send_crowd(level, seed=0):
    """Returns the statuses, the worst overlap, the least wall clearance and the time taken."""
    sim = Simulation(level, seed=seed)
    finder, points = sim.pathfinder(RADIUS), sim.random_points(4 * AGENTS)
    areas = np.array([finder.area_at(point) for point in points])
    points = points[areas == Counter(areas).most_common(1)[0][0]]
    crowd = sim.spawn_many(points[:AGENTS], radius=RADIUS)
    crowd.go_to(points[AGENTS : 2 * AGENTS])
    walls = level.walkable.boundary
    shapely.prepare(walls)
    overlap, in_walls = 0.0, 0
    while crowd.busy.any() and sim.time < LIMIT:
        sim.step()
        positions = crowd.positions
        overlap = max(overlap, 2 * RADIUS - KDTree(positions).query(positions, 2)[0][:, 1].min())
        if sim.tick % 10 == 0:
            in_walls += shapely.dwithin(walls, shapely.points(positions), RADIUS - 1e-3).sum()
    return Counter(crowd.statuses.tolist()), overlap, in_walls, sim.time


@benchmark
def soak():
    """200 agents go to distinct goals."""
    levels = [(f"office, seed {seed}", office(seed), seed) for seed in range(3)]
    levels += [(name, Level.load(data() / "movingai" / f"{name}.map"), 0) for name in GAME_MAPS]
    for name, level, seed in levels:
        statuses, overlap, in_walls, time = send_crowd(level, seed)
        is_met = statuses["arrived"] >= 0.99 * AGENTS and overlap <= 0.1 and not in_walls
        figure = (
            f"{dict(statuses)} by {time:.0f} s, overlap {100 * overlap:.1f} cm, {in_walls} in walls"
        )
        report(name, figure, "99%, 10 cm", is_met and not statuses["moving"] + statuses["waiting"])
