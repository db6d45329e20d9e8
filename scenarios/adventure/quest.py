"""The game's state. It is all in components and a resource, so it can be saved at any moment."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapely import get_coordinates

from footfall.components import Columns
from footfall.game import Agent, Simulation

Spot = tuple[float, float]

ELDER, WARDEN = "Elder Maud", "Warden Bram"
MOST_HEARTS = 5
REACH = 1.3  # m, within which the hero can talk to someone or use something


class Goal(NamedTuple):
    text: str
    where: str  # a villager or a marker


GOALS = {
    "errand": Goal("Talk to Elder Maud", ELDER),
    "lantern": Goal("Ask Warden Bram for a lantern", WARDEN),
    "key": Goal("Go down, and find the key in the west", "chest"),
    "door": Goal("Unlock the door in the east", "keyhole"),
    "ember": Goal("Take the Ember", "ember"),
    "home": Goal("Run! Bring the Ember to Elder Maud", ELDER),
}


@dataclass
class Quest:
    hero: Agent
    goal: str = "errand"  # one of `GOALS`
    bag: list[str] = field(default_factory=list)  # by the names of their pictures
    hearts: int = MOST_HEARTS
    safe_until: float = 0.0  # s
    last_noise: tuple[float, float] = (-1.0, 0.0)  # when the hero made it, and how far it carried
    talking_to: Agent | None = None
    crates: list[object] = field(default_factory=list)
    won: bool = False


@dataclass
class Villager:
    day: list[str]  # the markers at which it spends its hours


@dataclass
class Monster:
    species: str
    mood: str = ""  # "doubt" as it searches, and "alarm" as it gives chase


class Heart(Columns):
    """Marks a thing that heals."""


class Placed(NamedTuple):
    name: str
    points: list[Spot]  # the corners of a line, or a single point
    properties: dict[str, Any]


def objects(sim: Simulation, kind: str) -> list[Placed]:
    """The map's objects of one class."""
    found = (it for it in sim.level.objects if it.kind == kind)
    return [
        Placed(it.name, [(x, y) for x, y in get_coordinates(it.shape).tolist()], it.properties)
        for it in found
    ]
