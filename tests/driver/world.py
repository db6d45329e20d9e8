"""A random simulation, and the handles that calls on it have returned."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

import shapely

from footfall.components import (
    Access,
    Body,
    Columns,
    Crate,
    Doorway,
    Hearing,
    Intent,
    Light,
    Look,
    Pedestrian,
    Position,
    Team,
    Velocity,
    Vision,
)
from footfall.game import Level, Simulation
from tests.driver.levels import any_level, any_options


class Stamina(Columns):
    seconds: float = 10.0
    laps: int = 0
    tired: bool = False


class Marked(Columns):
    """No fields."""


class KeenVision(Vision):
    pass


@dataclass
class Note:
    text: str = ""


@dataclass
class Ledger:
    total: float = 0
    last: object = None


@dataclass
class Bell:
    by: object = None
    echoes: int = 0


@dataclass
class Alarm(Bell):
    pass


def bookkeeping(sim):
    """A plugin. It goes with every copy, and is added again to every simulation that is loaded."""
    ledger = sim.resource(Ledger)

    def ring(_, dt):
        ledger.total += dt * sim.rng.random()
        sim.emit(Bell(next(iter(sim.agents), None), echoes=1))

    def enter(bell):
        ledger.total, ledger.last = ledger.total + 1, bell.by
        if bell.echoes:
            sim.emit(Alarm(bell.by, bell.echoes - 1))

    sim.add_system(ring, before="navigation", every=0.25)
    sim.on(Bell, enter)
    sim.on("arrived", lambda event: sim.emit(Bell(event.agent)))
    sim.metrics["total"] = lambda: ledger.total


ESSENTIALS = [Position, Body, Velocity, Intent]
EXTRAS = [Stamina, Marked, Note, Team, Vision, Hearing, Light, Pedestrian]
KINDS = [*ESSENTIALS, *EXTRAS, Access, Crate, Doorway, Look]
FIELDS = {
    Position: ["x", "y"],
    Velocity: ["x", "y"],
    Intent: ["x", "y"],
    Body: ["radius", "speed", "acceleration", "mass", "turn_rate", "layer", "avoids"],
    Vision: ["range", "fov", "rate", "memory", "capacity", "dark_range"],
    Light: ["range"],
    Hearing: ["acuity", "memory"],
    Pedestrian: ["time_gap", "look_ahead", "half_speed_density"],
    Stamina: ["seconds", "laps", "tired"],
    Crate: ["x", "y"],
}


class Standing(NamedTuple):
    """What the calls so far have made of a wall."""

    shape: object
    entity: int | None = None


class World:
    def __init__(self, dice, seed):
        self.dice = dice
        self.level, self.options = any_level(dice), any_options(dice, seed)
        self.sim = Simulation(self.level, **self.options)
        self.radii = dice.sample([0, 0.15, 0.2, 0.3, 0.3, 0.45, 0.8], 2)  # each costs a graph
        self.walls = {wall: Standing(wall.shape) for wall in self.sim.level.walls}
        self.agents = []  # those that lived when last counted, or have been spawned since
        self.entities_made = 0  # so far as has been seen
        self.least_capacity = {}  # of the `Vision` of each entity, at any time
        self.kept = defaultdict(lambda: deque(maxlen=12))  # the latest handles of each kind
        self.kept["wall"].extend(self.walls)
        self.kept["link"].extend(self.sim.level.links)
        self.kept["patch"].extend(self.sim.level.terrain)
        self.kept["door"].extend(self.sim.door(name) for name in self.level.doors)
        self.elsewhere, self.strangers = _another_simulation()

    def count_agents(self):
        self.agents = self.sim.agents
        self.entities_made = max([self.entities_made, *(agent.entity for agent in self.agents)])


def _another_simulation():
    level = Level(6, 6)
    level.add_door("door 0", shapely.box(0, 5, 1, 6))
    sim = Simulation(level)
    group = sim.spawn_many([(1, 1), (2, 1)])
    crate, wall = sim.add_obstacle(shapely.box(3, 3, 4, 4)), sim.add_wall(shapely.box(5, 5, 6, 6))
    return sim, [group[0], group[1], group, crate, wall, sim.door("door 0")]
