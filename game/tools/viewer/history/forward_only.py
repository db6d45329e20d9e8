"""The history of a simulation that cannot be set up again. Its past can only be looked at."""

import math
from pathlib import Path
from typing import cast

from footfall.game.runner.runs import Run
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer.history.actions import Action
from footfall.game.tools.viewer.history.seeking import History
from footfall.game.tools.viewer.stills import programs_folder


class _OpenRun:
    """As much of a `Run` as going forward needs."""

    recording = None

    def __init__(self, sim: Simulation, name: str, folder: Path) -> None:
        self.sim, self.name, self.folder = sim, name, folder
        self.is_over = False

    def step(self) -> None:
        self.sim.step()
        self.is_over = world_of(self.sim).is_stopped


class ForwardOnlyHistory(History):
    can_rewind = False

    def __init__(self, sim: Simulation, name: str) -> None:
        super().__init__(cast(Run, _OpenRun(sim, name, programs_folder())))

    @property
    def must_catch_up(self) -> bool:
        return False

    def catch_up(self, seconds: float = math.inf) -> None:
        self.tick = min(self.tick, self.furthest)

    def act(self, action: Action) -> None:
        self.tick = self.furthest
        super().act(action)

    def _note_hash(self) -> None:
        """There is no second run to compare with."""

    def _keep_picture(self) -> None:
        super()._keep_picture()
        self.first = max(self.first, self.furthest - self.album.room + 1)
