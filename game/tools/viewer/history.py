"""A run so far, with what the user did to it, and the way back to any of its ticks.

Scripts are coroutines and cannot be copied, so the way back is to set the scenario up again and
step on. Only one run is alive at a time, since two would share their script's globals.
None of this needs a display.
"""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import cast

from footfall.game.recording.frames import Frame, frame_of
from footfall.game.runner.runs import Result, Run
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer.actions import UserAction
from footfall.game.tools.viewer.recording_files import RecordingFiles
from footfall.game.world import World

MOST_TICKS = 600
_MOST_ENTRIES = 1_000_000  # in all frames together, at some 50 bytes each
_ALWAYS_EVERY = 60  # ticks
_PAUSE_FACTOR = 10  # times as long as a hash took, before the next that can be done without


class FrameCache(dict[int, Frame]):
    """Frames of recent ticks, which can be shown without simulating anything."""

    capacity = MOST_TICKS  # fewer for a large crowd

    def add(self, world: World, tick: int, near: int) -> None:
        """Keep the world's frame. To make room, those furthest from the tick `near` go."""
        frame = self[tick] = frame_of(world)
        entries = len(frame.radii) + len(frame.names) + len(frame.crate_shapes)
        self.capacity = min(max(_MOST_ENTRIES // (entries + 1), 2), MOST_TICKS)
        while len(self) > self.capacity:
            del self[max(min(self), max(self), key=lambda each: abs(each - near))]


class StateHashes(dict[int, str]):
    """State hashes by tick, which tell whether simulating a run again gave the same world.

    A hash can cost more than a tick, so most are taken only if forced or there is time to spare.
    """

    _next_optional = 0.0

    def store(self, sim: Simulation, tick: int, force: bool) -> None:
        if tick not in self and self._should_hash(tick, force):
            self[tick] = self._timed_hash(sim)

    def differs(self, sim: Simulation, tick: int, force: bool) -> bool:
        is_checked = tick in self and self._should_hash(tick, force)
        return is_checked and self._timed_hash(sim) != self[tick]

    def _should_hash(self, tick: int, force: bool) -> bool:
        return force or tick % _ALWAYS_EVERY == 0 or time.perf_counter() >= self._next_optional

    def _timed_hash(self, sim: Simulation) -> str:
        began, state_hash = time.perf_counter(), sim.state_hash()
        ended = time.perf_counter()
        self._next_optional = ended + _PAUSE_FACTOR * (ended - began)
        return state_hash


class History:
    """A run that can be stepped, acted on and sought through.

    The world at a tick includes what the user did at that tick. A tick that crashed counts.
    """

    can_rewind = True

    def __init__(self, run: Run, recordings: RecordingFiles | None = None) -> None:
        """`run` has been set up, and not yet stepped. `recordings` go on from earlier runs."""
        self.run = run
        self.first = self.furthest = run.sim.tick
        self.tick = self.first  # where the user is
        self.simulated = self.first  # where `run` is
        self.crash: Exception | None = None  # what ended the furthest tick
        self.differs_at: int | None = None  # where the scenario was first seen not to repeat
        self.recording_ended_at: int | None = None  # that of the run before it was changed
        self.frames, self._hashes = FrameCache(), StateHashes()
        self._actions: dict[int, list[UserAction]] = {}
        self._pending: list[UserAction] = []  # for the simulation to reach `tick`
        self.recordings = recordings or RecordingFiles(run)
        self._outcome: Result | Exception | None = None  # of the run that got furthest
        self.frames.add(run.world, self.first, self.tick)

    @property
    def is_live(self) -> bool:
        """Whether `run` is at `tick`."""
        return self.simulated == self.tick

    @property
    def has_frame(self) -> bool:
        """Whether `tick` can be shown without catching up."""
        return self.is_live or self.tick in self.frames

    @property
    def must_catch_up(self) -> bool:
        """Whether `tick` needs simulating even for a user who wants nothing but its frame."""
        return self.simulated < self.tick or not self.has_frame or bool(self._pending)

    @property
    def is_over(self) -> bool:
        """Whether no tick follows this one."""
        return self.is_live and self._has_ended

    def seek(self, tick: int) -> None:
        """Choose a tick of the run so far. It costs nothing until `catch_up`."""
        tick = min(max(tick, self.first), self.furthest)
        if tick != self.tick:
            self.tick, self._pending = tick, []

    def advance(self) -> None:
        """Go one tick on: through the past as it was, and then into the new."""
        if self._pending:
            return  # what the user did at this tick comes first
        if not self.is_live:
            self.seek(self.tick + 1)
        elif not self._has_ended:
            self.tick += 1
            self._step()

    def run_to(self, tick: int) -> None:
        """Go to a tick at once, even one beyond the run so far, unless the run ends first."""
        self.tick, self._pending = max(tick, self.first), []
        self.catch_up()

    def catch_up(self, seconds: float = math.inf) -> None:
        """Bring `run` towards `tick` for about so long. It always makes some headway."""
        deadline = time.perf_counter() + seconds
        while not self.is_live:
            if self.simulated > self.tick:
                self._rewind()
            elif self._has_ended:
                self.tick, self._pending = self.simulated, []
            else:
                self._step()
            if time.perf_counter() >= deadline:
                break
        if self.is_live:
            pending, self._pending = self._pending, []
            for action in pending:
                self.act(action)

    def act(self, action: UserAction) -> None:
        """Do something at `tick`, as soon as the simulation is there. It drops the old future."""
        if not self.is_live:
            self._pending.append(action)
            return
        scripts = self.run.world.get(Scheduler).scripts
        before = list(scripts)
        try:
            action(self.run.sim)
        except Exception:
            # A refused command changes nothing, but a script may fail as it is cancelled.
            if list(scripts) != before:
                self._log_action(action)
            raise
        self._log_action(action)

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

    def _log_action(self, action: UserAction) -> None:
        self._drop_future()
        self._actions.setdefault(self.tick, []).append(action)
        self._hashes.pop(self.tick, None)
        self.frames.add(self.run.world, self.tick, self.tick)

    def _drop_future(self) -> None:
        now = self.simulated
        if now < self.furthest:
            self._record_separately()
            for by_tick in (self._actions, self._hashes, self.frames):
                for tick in [each for each in by_tick if each > now]:
                    del by_tick[tick]
            self.furthest, self.crash, self._outcome = now, None, None
            self.tick = min(self.tick, now)

    def _record_separately(self) -> None:
        if (tick := self.recordings.keep_repeat()) is not None:
            self.recording_ended_at = tick

    def _rewind(self) -> None:
        """Set the scenario up again, and put `run` at its first tick."""
        if not self._has_crashed:
            self._hashes.store(self.run.sim, self.simulated, force=True)
        # The old scripts end first, or their `finally` blocks would run during the new run.
        if self.simulated == self.furthest:
            try:
                self._outcome = self.run.finish()
            except Exception as error:
                self._outcome = error
        self.run.abandon()
        try:
            self.run = self.run.again()
        except Exception as error:
            error.add_note("(while setting the scenario up again, to go back)")
            self._drop_future()
            self.tick, self.crash, self._pending = self.simulated, error, []
            return
        self.simulated = self.first
        self.recordings.begin_repeat(self.run)
        self._repeat(None)
        self._cache_frame()

    def _store_hash(self) -> None:
        self._hashes.store(self.run.sim, self.simulated, force=self.simulated == self.first)

    def _step(self) -> None:
        self._store_hash()
        crash = None
        try:
            self.run.step()
        except Exception as error:
            crash = error
        self.simulated += 1
        if self.simulated > self.furthest:
            self.furthest, self.crash = self.simulated, crash
            self._record_separately()  # if a repeat has got here without joining the recording
        else:
            self._repeat(crash)
        self._cache_frame()

    def _repeat(self, crash: Exception | None) -> None:
        """At a tick that has been seen before, do what the user did, and compare."""
        sim, now, is_last = self.run.sim, self.simulated, self.simulated == self.furthest
        may_join = self.recordings.has_caught_up
        for action in self._actions.get(now, ()):
            with suppress(Exception):  # it failed the first time too, or else the hash will tell
                action(sim)
        ends_early = not is_last and (crash is not None or self.run.is_over)
        force = is_last or may_join or now in (self.first, self.tick)
        ends_otherwise = ends_early or (crash is not None) != self._has_crashed
        if ends_otherwise or self._hashes.differs(sim, now, force):
            self.differs_at = now if self.differs_at is None else self.differs_at
            self._record_separately()
            self.frames, self._hashes = FrameCache(), StateHashes()  # they were the old run's
        elif may_join:
            self.recordings.join_repeat()
        if ends_early:
            self._pending = []
            self._drop_future()
        if now == self.furthest:
            self.crash = crash

    def _cache_frame(self) -> None:
        if self.tick - self.simulated < self.frames.capacity:
            self.frames.add(self.run.world, self.simulated, self.tick)


class _OpenRun:
    """As much of a `Run` as going forward needs."""

    recorder = None

    def __init__(self, sim: Simulation, name: str, folder: Path) -> None:
        self.sim, self.name, self.folder = sim, name, folder
        self.world, self.is_over = world_of(sim), False

    def step(self) -> None:
        self.sim.step()
        self.is_over = self.world.is_stopped


class ForwardOnlyHistory(History):
    """The history of a simulation that cannot be set up again. Its past can only be looked at."""

    can_rewind = False

    def __init__(self, sim: Simulation, name: str, folder: Path = Path()) -> None:
        super().__init__(cast(Run, _OpenRun(sim, name, folder)))

    @property
    def must_catch_up(self) -> bool:
        return False

    def catch_up(self, seconds: float = math.inf) -> None:
        self.tick = min(self.tick, self.furthest)

    def act(self, action: UserAction) -> None:
        self.tick = self.furthest
        super().act(action)

    def _store_hash(self) -> None:
        """Do nothing, as there is no second run to compare with."""

    def _cache_frame(self) -> None:
        super()._cache_frame()
        self.first = max(self.first, self.furthest - self.frames.capacity + 1)
