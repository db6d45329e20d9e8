"""A trial for each number. It is a scenario, so that the viewer can show it."""

import numpy as np
import shapely

from footfall.game import scenario
from tests.gauntlet.grounds import GROUNDS

GOALS = "distinct", "opposed", "shared"
CHANGES_END = 40.0  # s
TICK_RATE = 30
LONGEST = 3000.0  # s


class Terms:
    """The choices that make a trial."""

    def __init__(self, trial):
        self.rng = rng = np.random.default_rng(trial)
        self.ground, self.goals = GROUNDS[trial % 4], GOALS[trial % 3]
        self.count = round(10 * 200 ** rng.random())
        self.is_mixed, self.has_inertia, self.changes = rng.random(3) < (0.6, 0.3, 0.4)
        self.area = max(self.count * rng.uniform(6, 16), 250)

    def __str__(self):
        extras = {"mixed": self.is_mixed, "inertia": self.has_inertia, "changing": self.changes}
        words = [f"{self.count} to {self.goals} goals", self.ground.__name__]
        return ", ".join(words + [word for word, is_so in extras.items() if is_so])


def ground(trial):
    terms = Terms(trial)
    return terms.ground(terms.rng, terms.area)


def starts_and_goals(sim, terms, largest):
    count, spots = terms.count, sim.random_points(2 * terms.count, radius=largest + 0.05)
    if terms.goals == "distinct":
        return spots[:count], spots[count:]
    if terms.goals == "shared":
        return spots[:count], spots[count + sim.rng.integers(min(3, count), size=count)]
    # Those in each half of the level go to the other half.
    spots = spots[np.argsort(spots[:, 0])]
    west, east = (sim.rng.permutation(half) for half in (spots[:count], spots[count:]))
    cut = count // 2
    return np.r_[west[:cut], east[cut:]], np.r_[east[:cut], west[cut:]]


async def meddle(sim, added):
    """Doors swing and walls come and go for a while. `added` lists those that stand."""
    doors = list(sim.level.doors)
    while sim.time < CHANGES_END:
        await sim.wait(sim.rng.uniform(0.5, 4))
        for name in doors:
            if sim.rng.random() < 0.15:
                sim.door(name).toggle()
        if added and sim.rng.random() < 0.4:
            sim.remove(added.pop(0))
        (spot,) = sim.random_points(1, radius=0)
        turn = np.exp(1j * sim.rng.uniform(0, np.pi)) * sim.rng.uniform(0.5, 2)
        line = shapely.LineString(
            [spot + way * np.array([turn.real, turn.imag]) for way in (1, -1)]
        )
        added.append(sim.add_wall(line.buffer(0.15, cap_style="flat")))


@scenario(level=ground, seconds=LONGEST, tick_rate=TICK_RATE)
def gauntlet(sim, trial: int = 0):
    """A random crowd on a random level."""
    terms, rng, added = Terms(trial), sim.rng, []
    count = terms.count
    radii = rng.choice([0.15, 0.25, 0.3, 0.4], count) if terms.is_mixed else np.full(count, 0.3)
    speeds = rng.uniform(0.7, 2.5, count) if terms.is_mixed else 1.4
    limits = rng.uniform(1.5, 6, count) if terms.has_inertia else None
    starts, goals = starts_and_goals(sim, terms, radii.max())
    crowd = sim.spawn_many(starts, radius=radii, speed=speeds, acceleration=limits)
    moves = crowd.go_to(goals)
    if terms.changes:
        sim.start(meddle, added)
    return crowd, goals, moves, added
