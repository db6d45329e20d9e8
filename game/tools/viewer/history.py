"""A run so far, with what the user did to it, and the way back to any of its ticks.

The way back is to restore the last snapshot before the tick, and step on. If there is none, or that
does not give the same world, the scenario is set up again. None of this needs a display.
"""

import math
import shutil
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from footfall.game.recording.frames import Frame, frame_of
from footfall.game.runner.runs import Result, Run
from footfall.game.scripts.expectations import ExpectationChecker, Standing, Verdict
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.tools.viewer.actions import UserAction
from footfall.game.tools.viewer.checkpoints import Checkpoints
from footfall.game.tools.viewer.recording_files import RecordingFiles
from footfall.game.tools.viewer.state_hashes import StateHashes
from footfall.game.world import World

MOST_TICKS = 600
_MOST_ENTRIES, _ENTRY_BYTES = 1_000_000, 50  # in all frames together; about what each takes
_MOST_NOTED = 100_000  # ticks with actions or with hashes; then the earlier half is forgotten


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


class History:
    """A run that can be stepped, acted on and sought through.

    The world at a tick includes what the user did at that tick. A tick that crashed counts.
    """

    can_rewind = True
    is_played = False  # in the game view, where nothing may make the picture stutter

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
        self._failures: list[Standing] = []
        self._starts_over = False  # it has to go back to its first tick, whatever `tick` is
        self._has_restored = False  # since `run` was set up
        self._has_forgotten = False  # its earliest ticks, so setting it up again leads nowhere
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

    @property
    def failures(self) -> list[Standing]:
        """The expectations that have failed by the furthest tick, wherever the user is."""
        if self.simulated == self.furthest:
            standings = self.run.world.get(ExpectationChecker).standings()
            self._failures = [it for _, it in standings if it.verdict == Verdict.FAILED]
        return self._failures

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

    def act(self, action: UserAction, *, shows: bool = True) -> None:
        """Do something at `tick`, as soon as the simulation is there. It drops the old future.

        `shows` is whether it may change this tick's frame.
        """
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
                self._log_action(action, shows)
            raise
        self._log_action(action, shows)

    def restarted(self, start: Callable[[], Run]) -> "History":
        """The history of a new run, to go on in this one's place. After an error, this goes on."""
        run = start()
        self.complete_recording()
        self.recordings.restart(run)
        return History(run, self.recordings)

    def loaded(self, file: Path) -> "History":
        """As `restarted`, but the run begins at a save file, and the recording goes on."""
        run, folder = self.run.again(resume=file), mkdtemp(prefix="footfall-")
        # Going back may need the file again, by when another save may have replaced it.
        run.again = partial(run.again, resume=shutil.copy(file, folder))
        self.complete_recording()
        self.run.abandon()
        if recorder := self.recordings.recorder:
            recorder.jump_to(run.world)
        history = History(run, self.recordings)
        weakref.finalize(history, shutil.rmtree, folder, ignore_errors=True)
        return history

    def keep_checkpoint(self) -> None:
        """Take a snapshot however slow that is, at a moment when nobody would notice."""
        if self.is_live and not self._has_ended:
            self._checkpoints.take(self.run.world, self.simulated)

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

    def _log_action(self, action: UserAction, shows: bool) -> None:
        self._drop_future()
        self._actions.setdefault(self.tick, []).append(action)
        self._hashes.pop(self.tick, None)
        self._checkpoints.drop_from(self.tick)
        if shows:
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
        self._failures = self.failures
        if not (self._has_crashed or self._starts_over):
            self._store_hash(force=True)
        self._starts_over, self._has_restored = False, start is not None
        if start is not None:
            self.run.sim.restore(self._checkpoints[start])
            self.simulated, self.run.world.is_stopped = start, False
        elif not self._set_up_again():
            return
        if self.simulated <= self.first and self.recordings.recorder is None:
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
        world, now = self.run.world, self.simulated
        if self.is_played and self.first < now == self.furthest:
            self._hashes.store_lightly(self.run.sim, now)
            self._checkpoints.take_if_unnoticed(world, now)
        else:
            self._store_hash(force=now == self.first)
            self._checkpoints.take_if_due(world, now)
        if max(len(self._actions), len(self._hashes)) > _MOST_NOTED and now == self.furthest:
            self._forget_earliest()

    def _forget_earliest(self) -> None:
        """Begin the timeline at a snapshot about half way along, if one can be had."""
        middle = (self.first + self.furthest) // 2
        if max(self._checkpoints, default=self.first) < middle:
            self._checkpoints.take_if_due(self.run.world, self.simulated)
        base = min((it for it in self._checkpoints if it >= middle), default=self.furthest)
        if base < self.furthest:
            # The snapshot lies before the first tick, where no action can drop it.
            self.first, self._has_forgotten = base + 1, True
            for by_tick in (self._actions, self._hashes, self.frames, self._checkpoints):
                for tick in [each for each in by_tick if each < base]:
                    del by_tick[tick]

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
            if self._has_restored and not self._has_forgotten:  # the snapshot missed something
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
