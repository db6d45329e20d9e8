"""The files of `watch --record`. Each holds one unbroken run, and none is ever rewritten."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from footfall.components.errors import FootfallError
from footfall.game.runner.runs import Run


class RecordingFiles:
    """Goes on in another file, named after the first, at a restart or a change to the past.

    Whether a repeat will be changed is not known until it is. So each is recorded from its start,
    and its file is removed if it turns out to be the same run.
    """

    def __init__(self, run: Run) -> None:
        self.files = [run.recorder.path] if run.recorder else []  # in order
        self.problem = ""  # why a repeat could not be recorded
        self._recorded = run
        self._repeat: Run | None = None

    @property
    def current(self) -> Path | None:
        """The file being written. None without --record, or after a `problem`."""
        return recorder.path if (recorder := self._recorded.recorder) else None

    def restart(self, run: Run) -> None:
        """Go on with a new run. If its file cannot be made, the old run keeps its own."""
        if self.files:
            repeat = self._repeat
            self._drop_repeat()
            try:
                run.record(self._free_name())
            except FootfallError as error:
                self._repeat, self.problem = repeat, str(error)
                raise
            self._switch_to(run)

    def begin_repeat(self, run: Run) -> None:
        """Start recording a repeat. A failure is only noted, so that looking back still works."""
        if self.files:
            self._drop_repeat()
            self._repeat = run
            try:
                run.record(self._free_name())
            except FootfallError as error:
                self.problem = str(error)

    @property
    def has_caught_up(self) -> bool:
        """Whether a repeat is at the tick that was recorded last."""
        return bool(self._repeat and self._repeat.sim.tick == self._recorded.sim.tick)

    def join_repeat(self) -> None:
        """Have a repeat that caught up, and is the same run, go on in the first run's file."""
        if (run := self._repeat) and (recorder := self._recorded.recorder):
            self._drop_repeat()
            recorder.move_to(run.world)
            self._recorded, run.recorder = run, recorder  # which either run can now stop

    def keep_repeat(self) -> int | None:
        """Keep the file of a repeat that differs. Returns the earlier file's last tick, if any."""
        if self._repeat is None:
            return None
        run, self._repeat = self._repeat, None
        ended_at = self._recorded.sim.tick if self.current else None
        self._switch_to(run)
        return ended_at

    def close(self) -> None:
        if self.files:
            self._drop_repeat()
            self._recorded.stop_recording()

    def _free_name(self) -> Path:
        first = self.files[0]
        names = (first.with_name(f"{first.stem}-{n}{first.suffix}") for n in itertools.count(2))
        return next(name for name in names if not os.path.lexists(name))

    def _switch_to(self, run: Run) -> None:
        earlier, self._recorded = self._recorded, run
        self.files += [self.current] if self.current else []
        earlier.stop_recording()

    def _drop_repeat(self) -> None:
        run, self._repeat = self._repeat, None
        if run and (recorder := run.recorder):
            run.recorder = None
            with suppress(FootfallError, OSError):
                recorder.close()
            with suppress(OSError):
                recorder.path.unlink()
