"""A trial for each number. It is a scenario, so that the viewer can show it."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components import Access
from footfall.components.travel import ORDERS
from footfall.game import scenario
from tests.gauntlet import edits
from tests.gauntlet.grounds import GROUNDS
from tests.gauntlet.ledger import KEY, Ledger

GOALS = "distinct", "opposed", "shared"
EXTRAS = "building", "dear ground", "formations", "sources", "tanks"
FIRST_WITH_EXTRAS = 1000  # earlier trials have none, and larger crowds
TICK_RATE = 30
LONGEST = 3000.0  # s


class Terms:
    """The choices that make a trial."""

    def __init__(self, trial):
        self.rng = rng = np.random.default_rng(trial)
        self.ground, self.goals = GROUNDS[trial % 4], GOALS[trial % 3]
        has_extras = trial >= FIRST_WITH_EXTRAS
        self.count = round(40 * 10 ** rng.random() if has_extras else 10 * 200 ** rng.random())
        self.is_mixed, self.has_inertia, self.changes = rng.random(3) < (0.6, 0.3, 0.4)
        self.area = max(self.count * rng.uniform(6, 16), 250)
        self.extras = [extra for extra in EXTRAS if has_extras and rng.random() < 0.4]

    def __str__(self):
        extras = {"mixed": self.is_mixed, "inertia": self.has_inertia, "changing": self.changes}
        words = [f"{self.count} to {self.goals} goals", self.ground.__name__]
        return ", ".join(words + [word for word, is_so in extras.items() if is_so] + self.extras)


class Supply(NamedTuple):
    source: object
    place: shapely.Geometry
    goal: np.ndarray
    count: int


class Trial:
    """What was set up. `goals` has each agent's, by entity, from when it is given its order."""

    def __init__(self, sim):
        self.ledger, self.goals, self.key_holders, self.supplies = Ledger(sim), {}, set(), []

    def send(self, group, goals):
        group.go_to(goals)
        self.goals |= zip(group.entities.tolist(), goals, strict=True)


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


def park_rows_of_tanks(sim, trial, area):
    """Each row is too close to walk through. Half of them are sent somewhere later."""
    for _ in range(1 + round(area / 500)):
        radius, way = sim.rng.choice([0.3, 0.4]), np.exp(1j * sim.rng.uniform(0, np.pi))
        steps = np.arange(sim.rng.integers(2, 7))[:, None] * (2 * radius + 0.1)
        spots = sim.random_points(1, radius=radius) + steps * (way.real, way.imag)
        discs = shapely.buffer(shapely.points(spots), radius)
        tanks = sim.spawn_many(
            spots[shapely.within(discs, trial.ledger.floor(False))], radius=radius, mass=math.inf
        )
        if len(tanks) and sim.rng.random() < 0.5:
            sim.start(send_later, trial, tanks, sim.random_points(len(tanks), radius=0.45))


async def send_later(sim, trial, group, goals):
    await sim.wait(sim.rng.uniform(1, edits.CHANGES_END))
    trial.send(group, goals)


def send_squads(sim, trial, crowd):
    """A third of the crowd goes in formations of neighbours, each to a place of its own."""
    free, at = np.arange(len(crowd)), crowd.positions
    while len(free) > 2 * len(crowd) / 3:
        near = np.argsort(np.hypot(*(at[free] - at[sim.rng.choice(free)]).T))
        members, free = np.split(free[near], [sim.rng.integers(3, 13)])
        squad = crowd[members]
        shape = str(sim.rng.choice(["line", "column", "box", "wedge"]))
        squad.go_to(tuple(sim.random_points(1, radius=0.45)[0]), formation=shape)
        for entity in squad.entities.tolist():  # no public call tells a member's slot
            slot = sim._world.agents[ORDERS]["goal"][sim._world.agents.row_of[entity]]
            trial.goals[entity] = np.array([slot.real, slot.imag])


def add_sources(sim, trial, count):
    """Points and squares, each sending its people to one point, which may be right beside it."""

    async def note(me):
        trial.goals[me.entity] = trial.supplies[int(me.name)].goal

    for number in range(sim.rng.integers(1, 4)):
        spot, goal = sim.random_points(2, radius=0.45)
        place = shapely.Point(spot)
        goal = np.add(spot, (1, 0)) if sim.rng.random() < 0.25 else goal
        place = place.buffer(sim.rng.uniform(1, 3), cap_style="square") if number % 2 else place
        options = {"rate": sim.rng.uniform(0.5, 3), "count": count, "name": str(number)}
        source = sim.add_source(place, to=tuple(goal), script=note, **options)
        trial.supplies.append(Supply(source, place, goal, count))


@scenario(level=ground, seconds=LONGEST, tick_rate=TICK_RATE)
def gauntlet(sim, trial: int = 0):
    """A random crowd on a random level."""
    terms, rng, made = Terms(trial), sim.rng, Trial(sim)
    count, extras = terms.count, terms.extras
    if "dear ground" in extras:
        edits.lay_dear_ground(made.ledger, rng, terms.area)
    if "tanks" in extras:
        park_rows_of_tanks(sim, made, terms.area)
    radii = rng.choice([0.15, 0.25, 0.3, 0.4], count) if terms.is_mixed else np.full(count, 0.3)
    speeds = rng.uniform(0.7, 2.5, count) if terms.is_mixed else 1.4
    limits = rng.uniform(1.5, 6, count) if terms.has_inertia else None
    starts, goals = starts_and_goals(sim, terms, radii.max())
    crowd = sim.spawn_many(starts, radius=radii, speed=speeds, acceleration=limits)
    if "tanks" in extras:
        crowd[::25].masses = math.inf
    if "building" in extras:
        crowd[::3].add(Access(KEY))
        made.key_holders = set(crowd[::3].entities.tolist())
        sim.start(edits.build, made.ledger)
    made.send(crowd, goals)
    if "formations" in extras:
        send_squads(sim, made, crowd)
    if "sources" in extras:
        add_sources(sim, made, 5 + count // 20)
    if terms.changes:
        sim.start(edits.meddle, made.ledger)
    return made
