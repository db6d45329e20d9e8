"""Walkers on any level. Try `footfall run crowd --level FILE --set agents=1000`."""

from dataclasses import dataclass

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


@dataclass
class Errands:
    """The goals are sorted by area, so each walker's are one slice: from `first` to `last`."""

    walkers: Group
    goals: np.ndarray
    first: np.ndarray
    last: np.ndarray


def send_idle_walkers(sim: Simulation, dt: float) -> None:
    errands = sim.resource(Errands)
    free = ~errands.walkers.busy & (errands.last - errands.first > 1)
    if free.any():
        choices = sim.rng.integers(errands.first[free], errands.last[free])
        errands.walkers[free].go_to(errands.goals[choices])


@scenario(level=plaza, seconds=60)
def crowd(sim: Simulation, agents: int | None = None, radius: float = 0.3) -> None:
    """Walkers go between random reachable points of any level."""
    if agents is None:
        agents = int(np.clip(sim.level.walkable.area / SPACE_EACH, 1, 200))
    points = sim.random_points(agents, radius=radius)
    walkers = sim.spawn_many(points, radius=radius, speed=sim.rng.uniform(1.1, 1.7, agents))
    finder, goals = sim.pathfinder(radius), sim.random_points(DESTINATIONS, radius=0)
    labels = [finder.area_at(point) for point in (*goals, *walkers.positions)]
    areas, own = np.split(np.array([-1 if it is None else it for it in labels]), [len(goals)])
    order = np.argsort(areas, kind="stable")
    first, last = areas[order].searchsorted(own), areas[order].searchsorted(own, side="right")
    sim.add_resource(Errands(walkers, goals[order], first, last))
    sim.add_system(send_idle_walkers, before="navigation")
    sim.metrics["walked"] = lambda: walkers.distances_walked.sum()

    def walkers_set_off() -> bool:
        return bool(walkers.distances_walked.any()) or not walkers

    sim.expect.eventually(walkers_set_off)
