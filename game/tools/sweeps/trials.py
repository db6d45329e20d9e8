"""One run of a sweep: pickling it for a worker, and running it. Its errors become its outcome."""

import gc
import inspect
import pickle
import sys
import sysconfig
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NotRequired, TypedDict

import cloudpickle

from footfall.components.errors import FootfallError
from footfall.game import tracebacks
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs
from footfall.game.recording.sprites import note_images
from footfall.game.runner.definitions import Scenario
from footfall.game.runner.runs import Run
from footfall.game.tools.sweeps.deadlines import TimeUp, deadline

_COLLECT_EVERY = 1.0  # s

# Simulations in one process take turns at esper anyway. Taking turns by whole runs keeps one that
# hangs from using up another's time limit.
_one_at_a_time = threading.RLock()
_next_collection = 0.0
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


class TrialOutcome(TypedDict):
    """How a run ended. These keys are stored in the journal."""

    metrics: dict[str, Any]
    state_hash: str
    passed: bool
    error: str
    # How many. A run with an error has neither, and a journal need not.
    expectations: NotRequired[int]
    undecided: NotRequired[int]


@dataclass(frozen=True)
class Trial:
    """All that one run needs. `level` is text if it says why the level could not be made."""

    scenario: Scenario
    values: dict[str, Any]
    level: Level | str
    options: dict[str, Any]
    timeout: float | None
    outputs: Outputs


def error_outcome(why: str) -> TrialOutcome:
    return TrialOutcome(metrics={}, state_hash="", passed=False, error=why)


def run_trial(trial: Trial) -> TrialOutcome:
    if isinstance(trial.level, str):
        return error_outcome(trial.level)
    with _one_at_a_time, trial.outputs:
        try:
            with deadline(trial.timeout):
                run = Run(trial.scenario, trial.values, level=trial.level, **trial.options)
                try:
                    result = run.play()
                finally:
                    note_images(run.world, run.folder)
        except TimeUp:
            return error_outcome(f"timed out: it ran past its time limit of {trial.timeout:g} s")
        except (Exception, SystemExit) as error:
            return error_outcome(describe_in_one_line(error))
        finally:
            _collect_garbage()
    return TrialOutcome(
        metrics=result.metrics,
        state_hash=result.state_hash,
        passed=result.passed,
        error="",
        expectations=len(result.expectations),
        undecided=result.undecided,
    )


def run_pickled_trial(pickled: bytes) -> TrialOutcome:
    """Unpickle a trial and run it, so that a script's globals never carry over between runs."""
    return run_trial(pickle.loads(pickled))


def describe_in_one_line(error: BaseException) -> str:
    frames = tracebacks.users_frames(error)
    where = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


def _collect_garbage() -> None:
    """Collect now and then: a simulation is a cycle of few but large objects, and so lingers."""
    global _next_collection
    if time.monotonic() >= _next_collection:
        gc.collect()
        _next_collection = time.monotonic() + _COLLECT_EVERY


def own_modules(scenario: Scenario) -> list[ModuleType]:
    """The scenario's module, and those in or below its folder that it uses, however deeply."""
    found = [module] if (module := sys.modules.get(scenario.function.__module__)) else []
    for module in found:  # which grows
        for value in list(vars(module).values()):
            is_module = isinstance(value, ModuleType)
            name = getattr(value, "__name__" if is_module else "__module__", None)
            used = sys.modules.get(name) if isinstance(name, str) else None
            if used and used not in found and _is_own_module(used, scenario.file.parent):
                found.append(used)
    return [module for module in found if not module.__name__.startswith("footfall.")]


def own_sources(scenario: Scenario) -> list[str]:
    """The user's code that the scenario runs, as text for the sweep's fingerprint."""
    if scenario.file.is_file():
        others = [Path(module.__file__ or "") for module in own_modules(scenario)[1:]]
        return [file.read_bytes().hex() for file in (scenario.file, *others)]
    sources = [scenario.function.__code__.co_code.hex()]  # it was typed into a notebook or a shell
    with suppress(OSError):
        sources.append(inspect.getsource(scenario.function))
    return sources


def _is_own_module(module: ModuleType, folder: Path) -> bool:
    file = getattr(module, "__file__", None)
    if file is None or not file.endswith(".py") or module.__name__.startswith("footfall."):
        return False
    path = Path(file).absolute()
    return path.is_relative_to(folder) and not any(map(path.is_relative_to, _INSTALLED))


def pickle_trial(trial: Trial, modules: list[ModuleType]) -> bytes:
    """Pickle a trial with the code of `modules`, for a worker that may not have their files."""
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(trial))
        except Exception as error:
            raise FootfallError(
                f"the scenario cannot be sent to other processes: {error}"
            ) from None
