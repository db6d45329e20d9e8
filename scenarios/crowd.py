"""Walkers on any level. Try `footfall run crowd --level FILE --set agents=1000`."""

import esper
import numpy as np

from footfall.game import Group, Level, Simulation, scenario

DESTINATIONS = 2000
SPACE_EACH = 12.0  # m² for each walker, when their number is left to the level


def plaza() -> Level:
    level = Level(60, 40)
    for x in range(10, 60, 10):
        for y in (10, 30):
            level.add_box((x, y), (2, 2), angle=x + y)
    level.add_box((30, 20), (14, 3), angle=15)
    return level


class Errands(esper.Processor):
    """Gives every walker that has nothing to do a new goal in its own area."""

    def __init__(self, sim: Simulation, walkers: Group, radius: float) -> None:
        self.rng, self.walkers = sim.rng, walkers
        finder = sim.pathfinder(radius)
        goals = sim.random_points(DESTINATIONS, radius=0)
        labels = [finder.area_at(point) for point in (*goals, *walkers.positions)]
        areas = np.array([-1 if label is None else label for label in labels])
        goal_areas, own_areas = areas[: len(goals)], areas[len(goals) :]
        # With the goals sorted by area, each walker's choices are one slice of them.
        order = np.argsort(goal_areas, kind="stable")
        self.goals = goals[order]
        self.first = np.searchsorted(goal_areas[order], own_areas, side="left")
        self.last = np.searchsorted(goal_areas[order], own_areas, side="right")

    def process(self, dt: float) -> None:
        free = ~self.walkers.busy & (self.last - self.first > 1)
        if free.any():
            choices = self.rng.integers(self.first[free], self.last[free])
            self.walkers[free].go_to(self.goals[choices])


@scenario(level=plaza, seconds=60)
def crowd(sim: Simulation, agents: int | None = None, radius: float = 0.3) -> None:
    """Walkers go between random reachable points of any level."""
    if agents is None:
        agents = int(np.clip(sim.level.walkable.area / SPACE_EACH, 1, 200))
    points = sim.random_points(agents, radius=radius)
    walkers = sim.spawn_many(points, radius=radius, speed=sim.rng.uniform(1.1, 1.7, agents))
    sim.add_system(Errands(sim, walkers, radius), before="navigation")
    sim.metrics["walked"] = lambda: walkers.distances_walked.sum()

    def walkers_set_off() -> bool:
        return bool(walkers.distances_walked.any()) or not walkers

    sim.expect.eventually(walkers_set_off)
