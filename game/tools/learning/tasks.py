"""What is to be learned: all that `learning_env` was given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from footfall.game.handles.groups import Group
from footfall.game.levels.level import Level
from footfall.game.runner.definitions import Scenario
from footfall.game.simulation import Simulation

Callback: TypeAlias = Callable[[Simulation, Group], ArrayLike]

RENDER_MODES = ("rgb_array",)


@dataclass(frozen=True, eq=False)
class Task:
    scenario: Scenario
    values: Mapping[str, Any]  # of its parameters
    level: Level
    seconds: float
    own_seconds: float  # the scenario's length, before which open expectations stay undecided
    options: Mapping[str, Any]  # of the simulation
    team: str
    reward: Callback
    observe: Callback | None
    done: Callback | None
    ticks_per_step: int
    observation_bounds: Any = None  # checked once the shape of an observation is known
