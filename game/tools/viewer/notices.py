"""What the window has to tell the user: failures, errors, and what to do next."""

import time

from footfall.components.errors import FootfallError
from footfall.game import tracebacks
from footfall.game.scripts.expectations import ExpectationChecker
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.history.seeking import History

_ERROR_LINES = 12
_MOST_FAILURES = 3
_LASTS, _PER_LETTER = 5.0, 0.04  # s that a message stays up


class Message:
    """One at a time. It goes away once there has been time to read it, unless it is to stay."""

    def __init__(self) -> None:
        self._text, self._until = "", 0.0

    @property
    def text(self) -> str:
        return self._text if time.monotonic() < self._until else ""

    def say(self, text: str, *, stays: bool = False) -> None:
        self._text = text
        self._until = time.monotonic() + (
            float("inf") if stays else _LASTS + _PER_LETTER * len(text)
        )

    @property
    def lines(self) -> list[str]:
        return self.text.splitlines()[-_ERROR_LINES:]


def explain(error: Exception) -> str:
    is_plain = isinstance(error, FootfallError) and not tracebacks.users_frames(error)
    return str(error) if is_plain else tracebacks.describe(error)


def troubles_in(history: History) -> list[str]:
    sim, lines = history.run.sim, []
    rate, now = sim.tick_rate, history.tick / sim.tick_rate
    failed = [
        it
        for it in world_of(sim).get(ExpectationChecker).all
        if it.verdict == "failed" and (it.time or 0) <= now
    ]
    for each in failed[:_MOST_FAILURES]:
        lines.append(f"failed at {each.time:.2f} s: {each.text}")
        lines += [f"    {part}" for part in each.detail.split("; ") if part]
    if history.differs_at is not None:
        lines += [
            f"not repeatable: the second time, it differs at {history.differs_at / rate:.2f} s",
            "draw random numbers from sim.rng, and keep no state outside the scenario function",
        ]
    return lines + _whereabouts_of_recordings(history)


def _whereabouts_of_recordings(history: History) -> list[str]:
    """Nothing while there is only the file that the user named."""
    current, tick = history.recordings.current, history.recording_ended_at
    if not (earlier := [file for file in history.recordings.files if file != current]):
        return []
    until = "" if tick is None else f", up to {tick / history.run.sim.tick_rate:.2f} s"
    return [
        f"the earlier run is recorded in {earlier[-1].name}{until}",
        f"this one is being recorded in {current.name}"
        if current
        else f"this one is not being recorded: {history.recordings.problem}",
    ]
