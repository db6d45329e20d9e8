"""A plugin as a user would write it. It has no code for saving, copying, hashing or resetting."""

from dataclasses import dataclass, field

from footfall.components import Columns
from footfall.game import Agent, Level, Simulation

RATE = 10  # ticks a second


class Purse(Columns):
    coins: int = 20


@dataclass
class Score:
    gold: int = 0
    payers: list = field(default_factory=list)


@dataclass
class Looted:
    by: Agent | None = None
    gold: int = 1


def tax(sim, dt):
    for agent in sim.group(Purse):
        due = int(sim.rng.integers(1, 4))
        agent.component(Purse).coins -= due
        sim.emit(Looted(agent, due))


def economy(sim):
    score = sim.resource(Score)

    def bank(event):
        score.gold += event.gold
        score.payers.append(event.by)

    sim.on(Looted, bank)
    sim.add_system(tax, every=0.3)
    sim.metrics["gold"] = lambda: score.gold


CLASSES = [Purse, Score, Looted]


def new_sim(*plugins, **options):
    sim = Simulation(Level(20, 10), **{"tick_rate": RATE, "threads": 1, **options})
    for plugin in plugins:
        sim.add_plugin(plugin)
    return sim


def reloaded(sim, folder, *plugins, components=()):
    sim.save(folder / "slot.save")
    loaded = Simulation.load(folder / "slot.save", components=[*CLASSES, *components], threads=1)
    for plugin in plugins:
        loaded.add_plugin(plugin)
    return loaded
