"""A run so far, with what the user did to it, and the way back to any of its ticks.

The way back is to restore the last snapshot before the tick, and step on. If there is none, or that
does not give the same world, the scenario is set up again. None of this needs a display.
"""

import math
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import cast

from footfall.game.recording.frames import Frame, frame_of
from footfall.game.runner.runs import Result, Run
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer.actions import UserAction
from footfall.game.tools.viewer.checkpoints import Checkpoints
from footfall.game.tools.viewer.recording_files import RecordingFiles
from footfall.game.world import World

MOST_TICKS = 600
_MOST_ENTRIES, _ENTRY_BYTES = 1_000_000, 50  # in all frames together; about what each takes
_ALWAYS_EVERY = 60  # ticks
_PAUSE_FACTOR = 10  # times as long as a hash took, before the next that can be done without


class FrameCache(dict[int, Frame]):
    """Frames of recent ticks, which can be shown without simulating anything."""

    capacity = MOST_TICKS  # fewer for a large crowd

    def add(self, world: World, tick: int, near: int) -> None:
        """Keep the world's frame. To make room, those furthest from the tick `near` go."""
        frame = self[tick] = frame_of(world)
        entries = len(frame.radii) + len(frame.names) + len(frame.crate_shapes)
        entries += sum(part.bytes_in(value) for part, value in frame.parts.items()) // _ENTRY_BYTES
        self.capacity = min(max(_MOST_ENTRIES // (entries + 1), 2), MOST_TICKS)
        while len(self) > self.capacity:
            del self[max(min(self), max(self), key=lambda each: abs(each - near))]


class StateHashes(dict[int, str | int]):
    """State hashes by tick, which tell whether simulating a run again gave the same world.

    A hash can cost more than a tick, so most are taken only if forced or there is time to spare.
    The other ticks have a checksum of where everyone is.
    """

    _next_optional = 0.0

    def store(self, sim: Simulation, tick: int, force: bool) -> None:
        if not isinstance(self.get(tick), str) and self._should_hash(tick, force):
            self[tick] = self._timed_hash(sim)
        elif tick not in self:
            self[tick] = _checksum(sim)

    def differs(self, sim: Simulation, tick: int, force: bool) -> bool:
        if isinstance(known := self.get(tick), int):
            return _checksum(sim) != known
        is_checked = known is not None and self._should_hash(tick, force)
        return is_checked and self._timed_hash(sim) != known

    def _should_hash(self, tick: int, force: bool) -> bool:
        return force or tick % _ALWAYS_EVERY == 0 or time.perf_counter() >= self._next_optional

    def _timed_hash(self, sim: Simulation) -> str:
        began, state_hash = time.perf_counter(), sim.state_hash()
        ended = time.perf_counter()
        self._next_optional = ended + _PAUSE_FACTOR * (ended - began)
        return state_hash


def _checksum(sim: Simulation) -> int:
    return zlib.crc32(sim.group().positions.tobytes())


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
        self._checkpoints = Checkpoints()
        self._starts_over = False  # it has to go back to its first tick, whatever `tick` is
        self._has_restored = False  # since `run` was set up
        self.frames.add(run.world, self.first, self.tick)

    @property
    def is_live(self) -> bool:
        """Whether `run` is at `tick`."""
        return self.simulated == self.tick and not self._starts_over

    @property
    def has_frame(self) -> bool:
        """Whether `tick` can be shown without catching up."""
        return self.is_live or self.tick in self.frames

    @property
    def must_catch_up(self) -> bool:
        """Whether `tick` needs simulating even for a user who wants nothing but its frame."""
        is_behind = self.simulated < self.tick or self._starts_over
        return is_behind or not self.has_frame or bool(self._pending)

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
            start = self._best_start()
            if self._starts_over or not (start or 0) <= self.simulated <= self.tick:
                self._jump_to(start)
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
            if self._starts_over and seconds == math.inf:
                self.catch_up()

    def act(self, action: UserAction) -> None:
        """Do something at `tick`, as soon as the simulation is there. It drops the old future."""
        if not self.is_live:
            self._pending.append(action)
            return
        scripts = self.run.world.get(Scheduler).tasks
        before = list(scripts)
        try:
            action(self.run.sim)
        except Exception:
            # A refused command changes nothing, but a script may fail as it is cancelled.
            if list(scripts) != before:
                self._log_action(action)
            raise
        self._log_action(action)

    def finish(self, save: Path | None = None) -> Result:
        """`Run.finish` at the furthest tick, wherever the user has gone since."""
        self.run_to(self.furthest)
        return self.run.finish(save)

    def complete_recording(self) -> None:
        """Simulate as much as it takes for a changed run's recording to reach the furthest tick."""
        recorder, last = self.recordings.recorder, self.furthest - bool(self.crash)
        if self._starts_over or (recorder and recorder.last_tick < last):
            self.run_to(self.furthest)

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
        self._checkpoints.drop_from(self.tick)
        self.frames.add(self.run.world, self.tick, self.tick)

    def _drop_future(self) -> None:
        now = self.simulated
        if now < self.furthest:
            self._end_recording(after=now)
            for by_tick in (self._actions, self._hashes, self.frames, self._checkpoints):
                for tick in [each for each in by_tick if each > now]:
                    del by_tick[tick]
            self.furthest, self.crash = now, None
            self.tick = min(self.tick, now)

    def _end_recording(self, after: int) -> None:
        """If the file goes beyond a tick, end it, and have the run recorded from its start."""
        recorder = self.recordings.recorder
        if self.recordings.files and (recorder is None or recorder.last_tick > after):
            self.recording_ended_at = recorder.last_tick if recorder else self.recording_ended_at
            self.recordings.close()
            self._starts_over = True

    def _best_start(self) -> int | None:
        """The tick of the best snapshot from which to step to `tick`. A recorder must miss none."""
        recorder = self.recordings.recorder
        latest = min(self.tick, recorder.last_tick) if recorder else self.tick
        return self._checkpoints.latest(self.first if self._starts_over else latest)

    def _jump_to(self, start: int | None) -> None:
        """Restore the snapshot of a tick; or with none, set the scenario up again."""
        if not (self._has_crashed or self._starts_over):
            self._store_hash(force=True)
        self._starts_over, self._has_restored = False, start is not None
        if start is not None:
            self.run.sim.restore(self._checkpoints[start])
            self.simulated, self.run.world.is_stopped = start, False
        elif not self._set_up_again():
            return
        if self.simulated == self.first and self.recordings.recorder is None:
            self.recordings.try_restart(self.run)
        if start is None:
            self._repeat(None)
        self._cache_frame()

    def _set_up_again(self) -> bool:
        """Make `run` a new one, at its first tick. Says whether that could be done."""
        self.run.abandon()  # or its scripts' `finally` blocks would run during the new run
        self._checkpoints.drop_from(self.first)
        try:
            self.run = self.run.again()
        except Exception as error:
            error.add_note("(while setting the scenario up again, to go back)")
            self._drop_future()
            self.tick, self.crash, self._pending = self.simulated, error, []
            self._starts_over = False
            return False
        self.simulated = self.first
        if recorder := self.recordings.recorder:
            recorder.move_to(self.run.world)
        return True

    def _before_step(self) -> None:
        """Note the world as it is left at this tick."""
        self._store_hash(force=self.simulated == self.first)
        self._checkpoints.take_if_due(self.run.world, self.simulated)

    def _store_hash(self, force: bool) -> None:
        """Keep this tick's hash, unless it repeats the past from a snapshot, which may be wrong."""
        if self.simulated == self.furthest or not self._has_restored:
            self._hashes.store(self.run.sim, self.simulated, force)

    def _step(self) -> None:
        self._before_step()
        if recorder := self.recordings.recorder:
            recorder.is_paused = self.simulated < recorder.last_tick
        crash, began = None, time.perf_counter()
        try:
            self.run.step()
        except Exception as error:
            crash = error
        self.simulated += 1
        if self.simulated > self.furthest:
            self.furthest, self.crash = self.simulated, crash
        else:
            self._repeat(crash)
        self._cache_frame()
        self._checkpoints.note_step(time.perf_counter() - began)

    def _repeat(self, crash: Exception | None) -> None:
        """At a tick that has been seen before, do what the user did, and compare."""
        sim, now, is_last = self.run.sim, self.simulated, self.simulated == self.furthest
        for action in self._actions.get(now, ()):
            with suppress(Exception):  # it failed the first time too, or else the hash will tell
                action(sim)
        ends_early = not is_last and (crash is not None or self.run.is_over)
        ends_otherwise = ends_early or (crash is not None) != self._has_crashed
        force = is_last or now in (self.first, self.tick)
        if ends_otherwise or self._hashes.differs(sim, now, force):
            if self._has_restored:  # the snapshot missed something, such as what a library keeps
                self._checkpoints.give_up()
                self._starts_over, self.frames = True, FrameCache()
                return
            if self.differs_at is None:
                self.differs_at = now
                self._end_recording(after=self.first)
            self.frames, self._hashes = FrameCache(), StateHashes()  # they were the old run's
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
    """The history of a simulation that is the program's own. Its past can only be looked at."""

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

    def _before_step(self) -> None:
        """Do nothing, as it is never gone back to."""

    def _cache_frame(self) -> None:
        super()._cache_frame()
        self.first = max(self.first, self.furthest - self.frames.capacity + 1)
