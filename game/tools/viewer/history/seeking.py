"""A run so far, with what the user did to it, and the way back to any of its ticks.

Scripts are coroutines and cannot be copied, so the way back is to set the scenario up again and
step on. Only one run is alive at a time, since two would share their script's globals.
"""

import math
import time
from contextlib import suppress

from footfall.game.runner.results import Result
from footfall.game.runner.runs import Run
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.history.actions import Action
from footfall.game.tools.viewer.history.frame_cache import FrameCache
from footfall.game.tools.viewer.history.hashes import Hashes
from footfall.game.tools.viewer.history.recordings import Recordings


class History:
    """The world at a tick includes what the user did at that tick. A tick that crashed counts."""

    can_rewind = True

    def __init__(self, run: Run, recordings: Recordings | None = None) -> None:
        """`run` has been set up, and not yet stepped. `recordings` go on from earlier runs."""
        self.run = run
        self.first = self.furthest = run.sim.tick
        self.tick = self.first  # where the user is
        self.simulated = self.first  # where `run` is
        self.crash: Exception | None = None  # what ended the furthest tick
        self.differs_at: int | None = None  # where the scenario was first seen not to repeat
        self.recording_ended_at: int | None = None  # that of the run before it was changed
        self.album, self._hashes = FrameCache(), Hashes()
        self._done: dict[int, list[Action]] = {}
        self._waiting: list[Action] = []  # for the simulation to reach `tick`
        self.recordings = recordings or Recordings(run)
        self._outcome: Result | Exception | None = None  # of the run that got furthest
        self.album.keep(run.sim, self.first, self.tick)

    @property
    def is_live(self) -> bool:
        """Whether `run` is at `tick`."""
        return self.simulated == self.tick

    @property
    def has_picture(self) -> bool:
        """Whether `tick` can be shown without catching up."""
        return self.is_live or self.album.get(self.tick) is not None

    @property
    def must_catch_up(self) -> bool:
        """Otherwise a kept picture will do, for whoever needs nothing but a picture."""
        return self.simulated < self.tick or not self.has_picture or bool(self._waiting)

    @property
    def is_over(self) -> bool:
        """Whether no tick follows this one."""
        return self.is_live and self._has_ended

    def seek(self, tick: int) -> None:
        """Choose a tick of the run so far. It costs nothing until `catch_up`."""
        tick = min(max(tick, self.first), self.furthest)
        if tick != self.tick:
            self.tick, self._waiting = tick, []

    def advance(self) -> None:
        """One tick on: through the past as it was, and then into the new."""
        if self._waiting:
            return  # what the user did at this tick comes first
        if not self.is_live:
            self.seek(self.tick + 1)
        elif not self._has_ended:
            self.tick += 1
            self._step()

    def run_to(self, tick: int) -> None:
        """Go to a tick at once, even one beyond the run so far, unless the run ends first."""
        self.tick, self._waiting = max(tick, self.first), []
        self.catch_up()

    def catch_up(self, seconds: float = math.inf) -> None:
        """Bring `run` towards `tick` for about so long. It always makes some headway."""
        deadline = time.perf_counter() + seconds
        while not self.is_live:
            if self.simulated > self.tick:
                self._rewind()
            elif self._has_ended:
                self.tick, self._waiting = self.simulated, []
            else:
                self._step()
            if time.perf_counter() >= deadline:
                break
        if self.is_live:
            waiting, self._waiting = self._waiting, []
            for action in waiting:
                self.act(action)

    def act(self, action: Action) -> None:
        """Do something at `tick`, as soon as the simulation is there. It drops the old future."""
        if not self.is_live:
            self._waiting.append(action)
            return
        scripts = world_of(self.run.sim).get(Scheduler).scripts
        before = list(scripts)
        try:
            action.apply(self.run.sim)
        except Exception:
            # A refused command changes nothing, but a script may fail as it is cancelled.
            if list(scripts) != before:
                self._log(action)
            raise
        self._log(action)

    def finish(self) -> Result:
        """The result at the furthest tick, wherever the user has gone since."""
        if self.simulated == self.furthest or self._outcome is None:
            return self.run.finish()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    @property
    def _has_ended(self) -> bool:
        return self.run.is_over or self._has_crashed

    @property
    def _has_crashed(self) -> bool:
        return self.crash is not None and self.simulated == self.furthest

    def _log(self, action: Action) -> None:
        self._drop_future()
        self._done.setdefault(self.tick, []).append(action)
        self._hashes.drop(self.tick)
        self.album.keep(self.run.sim, self.tick, self.tick)

    def _drop_future(self) -> None:
        now = self.simulated
        if now < self.furthest:
            self._record_apart()
            self._done = {tick: done for tick, done in self._done.items() if tick <= now}
            self._hashes.drop_from(now + 1)
            self.album.drop_after(now)
            self.furthest, self.crash, self._outcome = now, None, None
            self.tick = min(self.tick, now)

    def _record_apart(self) -> None:
        if (tick := self.recordings.keep_repeat()) is not None:
            self.recording_ended_at = tick

    def _rewind(self) -> None:
        if not self._has_crashed:
            self._hashes.note(self.run.sim, self.simulated, insist=True)
        # The old scripts end first, or their `finally` blocks would run during the new run.
        self._retire()
        try:
            self.run = self.run.again()
        except Exception as error:
            error.add_note("(while setting the scenario up again, to go back)")
            self._drop_future()
            self.tick, self.crash, self._waiting = self.simulated, error, []
            return
        self.simulated = self.first
        self.recordings.begin_repeat(self.run)
        self._repeat(None)
        self._keep_picture()

    def _retire(self) -> None:
        if self.simulated == self.furthest:
            try:
                self._outcome = self.run.finish()
            except Exception as error:
                self._outcome = error
        self.run.abandon()

    def _note_hash(self) -> None:
        self._hashes.note(self.run.sim, self.simulated, insist=self.simulated == self.first)

    def _step(self) -> None:
        self._note_hash()
        crash = None
        try:
            self.run.step()
        except Exception as error:
            crash = error
        self.simulated += 1
        if self.simulated > self.furthest:
            self.furthest, self.crash = self.simulated, crash
            self._record_apart()  # if a repeat has got here without joining the recording
        else:
            self._repeat(crash)
        self._keep_picture()

    def _repeat(self, crash: Exception | None) -> None:
        """At a tick that has been seen before, do what the user did, and compare."""
        sim, now, is_last = self.run.sim, self.simulated, self.simulated == self.furthest
        may_join = self.recordings.has_caught_up
        for action in self._done.get(now, ()):
            with suppress(Exception):  # it failed the first time too, or else the hash will tell
                action.apply(sim)
        ends_early = not is_last and (crash is not None or self.run.is_over)
        insist = is_last or may_join or now in (self.first, self.tick)
        if (
            ends_early
            or (crash is not None) != self._has_crashed
            or self._hashes.differs(sim, now, insist)
        ):
            self._note_difference()
        elif may_join:
            self.recordings.join_repeat()
        if ends_early:
            self._waiting = []
            self._drop_future()
        if now == self.furthest:
            self.crash = crash

    def _note_difference(self) -> None:
        """Go on with the new run. What was kept of the old one would only mislead."""
        if self.differs_at is None:
            self.differs_at = self.simulated
        self._record_apart()
        self.album, self._hashes = FrameCache(), Hashes()

    def _keep_picture(self) -> None:
        if self.tick - self.simulated < self.album.room:
            self.album.keep(self.run.sim, self.simulated, self.tick)
