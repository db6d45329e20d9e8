"""The runs of a sweep: checking them before anything starts, pickling one, and running it."""

import gc
import inspect
import itertools
import json
import math
import pickle
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass, replace
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, NotRequired, TypedDict

import cloudpickle
import numpy as np

from footfall.components.errors import FootfallError, number, whole
from footfall.game import code_pickler, tracebacks
from footfall.game.levels.base import map_of
from footfall.game.levels.formats.native import level_fingerprint
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs, note_input
from footfall.game.recording.assets import note_images
from footfall.game.runner.definitions import LevelSource, Scenario, resolve_parameters
from footfall.game.runner.runs import Run, jsonable
from footfall.game.simulation import Simulation
from footfall.game.tools.sweeps.deadlines import TimeUp, deadline

_COLLECT_EVERY = 1.0  # s

# Simulations in one process take turns at esper anyway. Taking turns by whole runs keeps one that
# hangs from using up another's time limit.
_one_at_a_time = threading.RLock()
_next_collection = 0.0
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
MAX_RUNS = 10_000_000
_NOT_A_GRID = 'give the parameters as a dict of lists, such as {"sight": [4, 8]}'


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
            return error_outcome(_describe_in_one_line(error))
        finally:
            _collect_garbage()
    outcome = TrialOutcome(
        metrics=result.metrics, state_hash=result.state_hash, passed=result.passed, error=""
    )
    return {**outcome, "expectations": len(result.expectations), "undecided": result.undecided}


def run_pickled_trial(pickled: bytes) -> TrialOutcome:
    """Unpickle a trial and run it, so that a script's globals never carry over between runs."""
    return run_trial(pickle.loads(pickled))


def _describe_in_one_line(error: BaseException) -> str:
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


def _own_sources(scenario: Scenario) -> list[str]:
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
            return code_pickler.dumps(trial)
        except Exception as error:
            why = f"the scenario cannot be sent to other processes: {error}"
            raise FootfallError(why) from None


class Plan:
    """The runs of a sweep, checked, and numbered by setting and then by seed."""

    def __init__(
        self,
        scenario: Scenario,
        grid: Mapping[str, Any],
        seeds: int | Iterable[int],
        level: LevelSource | None,
        options: dict[str, Any],
        timeout: float | None,
        outputs: Outputs,
    ) -> None:
        self.scenario, self.options, self.outputs = scenario, options, outputs
        if not isinstance(grid, Mapping):
            raise FootfallError(_NOT_A_GRID)
        axes = {
            name: [each] if isinstance(each, str) or not np.iterable(each) else list(each)
            for name, each in grid.items()
        }
        if not isinstance(seeds, Iterable):
            seeds = range(whole(seeds, "seeds", least=1, most=MAX_RUNS))
        listed = seeds if isinstance(seeds, range) else list(seeds)
        runs = len(listed) * math.prod(map(len, axes.values()))
        if not 0 < runs <= MAX_RUNS:
            raise FootfallError(f"that is {runs:,} runs; a sweep has from 1 to {MAX_RUNS:,}")
        self.settings = settings = [
            resolve_parameters(scenario.parameters, dict(zip(axes, values, strict=True)))
            for values in itertools.product(*axes.values())
        ]
        simulation = {name: value for name, value in options.items() if name != "seconds"}
        Simulation(Level(1, 1), **{**scenario.options, **simulation})  # which checks them
        number(options.get("seconds", 0), "seconds", least=0)
        if callable(scenario.level if level is None else level):
            self.levels = [self._level_or_error(setting, level) for setting in settings]
        else:
            self.levels = [scenario.make_level({}, level)] * len(settings)
        self.timeout = None if timeout is None else number(timeout, "timeout", least=0.001)
        for module in own_modules(scenario):  # they may have been imported long ago
            note_input(getattr(module, "__file__", None))
        self.seeds = [whole(seed, "a seed") for seed in listed]

    def __len__(self) -> int:
        return len(self.settings) * len(self.seeds)

    def key(self, index: int) -> dict[str, Any]:
        """The columns that say which run this is."""
        setting, seed = divmod(index, len(self.seeds))
        return {**jsonable(self.settings[setting]), "seed": self.seeds[seed]}

    def trial(self, index: int) -> Trial:
        setting, seed = divmod(index, len(self.seeds))
        options = {"threads": 1, **self.options, "seed": self.seeds[seed]}
        bare, level = replace(self.scenario, level=None), self.levels[setting]
        return Trial(bare, self.settings[setting], level, options, self.timeout, self.outputs)

    def is_cut_short(self, index: int) -> bool:
        """Whether `seconds` ends this run before its scenario would."""
        setting = self.settings[index // len(self.seeds)]
        return "seconds" in self.options and self.options["seconds"] < self.scenario.length(setting)

    def fingerprint(self) -> dict[str, str]:
        """Digests of everything that decides the table, by what to call each in a message."""
        distinct = dict.fromkeys(self.levels)
        levels = [level_fingerprint(it) if isinstance(it, Level) else it for it in distinct]
        parts = {
            "script": [self.scenario.name, _own_sources(self.scenario)],
            "settings": [jsonable(self.settings), self.seeds, jsonable(self.options), self.timeout],
            "level": levels,
            "objects": [_objects_of(level) for level in distinct if isinstance(level, Level)],
        }
        return {name: sha256(json.dumps(part).encode()).hexdigest() for name, part in parts.items()}

    def _level_or_error(self, setting: dict[str, Any], source: LevelSource | None) -> Level | str:
        """A setting's level, or why there is none. Workers may lack the files to make it from."""
        try:
            return self.scenario.make_level(setting, source)
        except Exception as error:
            return _describe_in_one_line(error)


def _objects_of(level: Level) -> list[Any]:
    """What a script can read of a Tiled or LDtk map, and a level's own file leaves out."""
    if (details := map_of(level)) is None:
        return []
    rows = [[it.name, it.kind, it.layer, it.shape.wkb_hex, it.properties] for it in level.objects]
    return [astuple(details.frame), *rows]
