"""One run of a sweep, wherever it is carried out. Its own errors become its outcome."""

import gc
import pickle
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from footfall.game import tracebacks
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs
from footfall.game.recording.sprites import note_images
from footfall.game.runner.definitions import Scenario
from footfall.game.runner.runs import Run
from footfall.game.simulation import world_of
from footfall.game.tools.sweeps.deadlines import TimeUp, deadline

_COLLECT_EVERY = 1.0  # s

# Simulations in one process take turns at esper anyway. Taking turns by whole runs keeps one that
# hangs from using up another's time limit.
_one_at_a_time = threading.RLock()
_next_collection = 0.0


class Outcome(TypedDict):
    metrics: dict[str, Any]
    state_hash: str
    passed: bool
    error: str
    # How many. A run with an error has neither, and a journal need not.
    expectations: NotRequired[int]
    undecided: NotRequired[int]


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    values: dict[str, Any]
    level: Level | str
    options: dict[str, Any]
    timeout: float | None
    outputs: Outputs


def failure(why: str) -> Outcome:
    return Outcome(metrics={}, state_hash="", passed=False, error=why)


def carry_out(trial: Trial) -> Outcome:
    if isinstance(trial.level, str):
        return failure(trial.level)
    with _one_at_a_time, trial.outputs:
        try:
            with deadline(trial.timeout):
                run = Run(trial.scenario, trial.values, level=trial.level, **trial.options)
                try:
                    result = run.play()
                finally:
                    note_images(world_of(run.sim), run.folder)
        except TimeUp:
            return failure(f"timed out: it ran past its time limit of {trial.timeout:g} s")
        except (Exception, SystemExit) as error:
            return failure(one_line(error))
        finally:
            _tidy_up()
    return Outcome(
        metrics=result.metrics,
        state_hash=result.state_hash,
        passed=result.passed,
        error="",
        expectations=len(result.expectations),
        undecided=result.undecided,
    )


def carry_out_shipped(parcel: bytes) -> Outcome:
    """Unpacked afresh for each run, so that a script's globals never carry over between runs."""
    return carry_out(pickle.loads(parcel))


def one_line(error: BaseException) -> str:
    frames = tracebacks.users_frames(error)
    where = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


def _tidy_up() -> None:
    """A simulation is a cycle of few objects with large arrays, which Python is slow to notice."""
    global _next_collection
    if time.monotonic() >= _next_collection:
        gc.collect()
        _next_collection = time.monotonic() + _COLLECT_EVERY
