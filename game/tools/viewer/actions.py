"""What a user can do to a run. They hold no handles, so they can be done again to another."""

from dataclasses import dataclass
from typing import Protocol

import shapely

from footfall.game.arguments import as_pair
from footfall.game.simulation import Simulation

_CRATE_SIDE = 0.8  # m


class Action(Protocol):
    def apply(self, sim: Simulation) -> None: ...


@dataclass(frozen=True)
class Send:
    entity: int
    goal: complex

    def apply(self, sim: Simulation) -> None:
        """The user takes over from its scripts, which would otherwise countermand the order."""
        agent = sim.agent(self.entity)
        for script in sim._engine.scheduler.scripts_of(self.entity):
            script.cancel()
        agent.go_to(as_pair(self.goal), partial=True)


@dataclass(frozen=True)
class Stop:
    entity: int

    def apply(self, sim: Simulation) -> None:
        sim.agent(self.entity).stop()


@dataclass(frozen=True)
class DropCrate:
    at: complex

    def apply(self, sim: Simulation) -> None:
        spot = shapely.Point(as_pair(self.at))
        sim.add_obstacle(spot.buffer(_CRATE_SIDE / 2, cap_style="square"))


@dataclass(frozen=True)
class ToggleDoor:
    name: str

    def apply(self, sim: Simulation) -> None:
        sim.door(self.name).toggle()


@dataclass(frozen=True)
class SetFocus:
    entity: int | None

    def apply(self, sim: Simulation) -> None:
        sim.focus = None if self.entity is None else sim.agent(self.entity)


@dataclass(frozen=True)
class Key:
    name: str
    is_down: bool

    def apply(self, sim: Simulation) -> None:
        (sim.input.press if self.is_down else sim.input.release)(self.name)


@dataclass(frozen=True)
class Click:
    at: complex
    button: str

    def apply(self, sim: Simulation) -> None:
        sim.input.click(as_pair(self.at), button=self.button)


@dataclass(frozen=True)
class Drag:
    start: complex
    end: complex

    def apply(self, sim: Simulation) -> None:
        sim.input.drag(as_pair(self.start), as_pair(self.end))


@dataclass(frozen=True)
class Point:
    at: complex
    dragged_from: complex | None

    def apply(self, sim: Simulation) -> None:
        sim.input._point(self.at, self.dragged_from)
