"""The history of `watch(sim)`, whose simulation is the program's own."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Self, cast

from footfall.components.errors import FootfallError
from footfall.game.runner.runs import Run
from footfall.game.simulation import Simulation, world_of
from footfall.game.state.capture import SavedState, snapshot
from footfall.game.tools.viewer.actions import UserAction
from footfall.game.tools.viewer.history import History


class OpenRun:
    """As much of a `Run` as going forward needs. `script` is the program's, if it has one."""

    recorder = None

    def __init__(
        self, sim: Simulation, name: str, script: Path = Path(), is_game: bool = False
    ) -> None:
        self.sim, self.name, self.folder, self.is_game = sim, name, script.parent, is_game
        self.world, self.is_over = world_of(sim), False
        call = self.world.scenario
        self.identity = str(script.resolve()), call and (call.function.__name__, call.settings)
        self._start: SavedState | Exception | None = None
        if is_game:
            try:
                self._start = snapshot(self.world, None, with_code=True)
            except Exception as error:  # which matters only to a player who wants to start again
                self._start = error

    def step(self) -> None:
        self.sim.step()
        self.is_over = self.world.is_stopped

    def again(self, resume: Path | None = None) -> Self:
        """Put the simulation back to a save file, or else to where watching began."""
        if (state := resume or self._start) is None:
            raise FootfallError("only watch(sim, game=True) keeps the state to start again from")
        if isinstance(state, Exception):
            raise FootfallError(f"its state could not be kept, to start again from: {state}")
        self.sim.restore(state)
        self.is_over = self.world.is_stopped = False
        return self


class ForwardOnlyHistory(History):
    """A history whose past can only be looked at."""

    can_rewind = False

    def __init__(self, run: OpenRun) -> None:
        super().__init__(cast(Run, run))

    @property
    def must_catch_up(self) -> bool:
        return False

    def catch_up(self, seconds: float = math.inf) -> None:
        self.tick = min(self.tick, self.furthest)

    def act(self, action: UserAction, *, shows: bool = True) -> None:
        self.tick = self.furthest
        super().act(action, shows=shows)
        self._actions.clear()  # as they are never repeated

    def restarted(self, start: Callable[[], Run]) -> History:
        return ForwardOnlyHistory(cast(OpenRun, start()))

    def loaded(self, file: Path) -> History:
        return self.restarted(lambda: self.run.again(resume=file))

    def keep_checkpoint(self) -> None:
        """Do nothing, as it is never gone back to."""

    def _before_step(self) -> None:
        """Likewise."""

    def _cache_frame(self) -> None:
        super()._cache_frame()
        self.first = max(self.first, self.furthest - self.frames.capacity + 1)
