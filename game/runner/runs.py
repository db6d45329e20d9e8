"""One run of a scenario: setting it up, stepping it, recording it and reporting its result."""

import atexit
import math
import os
import re
import shlex
import subprocess
import sys
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, number
from footfall.components.interrupts import call_user_code
from footfall.components.travel import STATUS_NAMES
from footfall.game.files import as_path
from footfall.game.handles.entity_sets import rows_of
from footfall.game.outputs import Outputs
from footfall.game.recording.writing import Recorder
from footfall.game.runner.definitions import Scenario, Values, resolve_parameters, take_overrides
from footfall.game.runner.finding import BUILT_IN_PACKAGE, ScenarioSource, find_scenario
from footfall.game.scripts.expectations import Expectation, ExpectationChecker, Standing, Verdict
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import Simulation, world_of
from footfall.game.world import World
from footfall.systems.jit.compiler import working_time
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.schedule import Phase

_IS_WINDOWS = sys.platform == "win32"
_NEEDS_NO_QUOTES = re.compile(r"[\w+=:./\\-]+")  # in both cmd and PowerShell


class Result(dict[str, Any]):
    """What `footfall run --json` prints. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def jsonable(value: Any) -> Any:
    """`value` in the types that JSON has. What is not a finite number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def command_words(
    scenario: Scenario, values: Values, level: Sequence[str], options: Values
) -> list[str]:
    """What follows `footfall run` to get this same run. `level` is the words that choose that."""
    name, file, here = scenario.name, scenario.file, Path.cwd()
    if not _is_built_in(scenario):
        name = f"{file.relative_to(here) if file.is_relative_to(here) else file}:{name}"
    words = [name, "--seed", str(options["seed"]), *level]
    for name in ("graph", "cell"):
        words += [f"--{name}", str(options[name])] if name in options else []
    for name, value in values.items():
        if value is not scenario.parameters[name].default:
            words += ["--set", f"{name}={jsonable(value)}"]
    return words


def _is_built_in(scenario: Scenario) -> bool:
    return scenario.function.__module__.startswith(f"{BUILT_IN_PACKAGE}.")


def footfall_command(*words: str) -> str:
    """A command line, quoted for the user to paste into this system's shell."""
    return " ".join(map(_for_windows if _IS_WINDOWS else shlex.quote, ("footfall", *words)))


def _for_windows(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    # `list2cmdline` quotes only a word with a space, but the shells also act on such as & and (.
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1)


class RunSpec:
    """A scenario with its parameters, level, length and options worked out and checked."""

    def __init__(self, scenario: Scenario, parameters: Values, **options: Any) -> None:
        level, seconds = options.pop("level", None), options.pop("seconds", None)
        self.scenario, self.values = scenario, resolve_parameters(scenario.parameters, parameters)
        self.own_seconds = scenario.length(self.values)
        self.seconds = self.own_seconds if seconds is None else number(seconds, "seconds", least=0)
        self.options = {name: value for name, value in options.items() if value is not None}
        self.level = scenario.make_level(self.values, level)

    def new_simulation(self) -> Simulation:
        return Simulation(self.level, **{**self.scenario.options, **self.options})

    def is_complete(self, world: World) -> bool:
        """Whether the scenario has gone its own length, or stopped itself."""
        return world.is_stopped or world.clock.tick >= round(self.own_seconds * world.clock.rate)

    def decide_expectations(self, world: World) -> list[tuple[Expectation, Standing]]:
        """All expectations, at the end. If the run was cut short, open ones stay undecided."""
        if self.is_complete(world):
            world.get(ExpectationChecker).close()
        return world.get(ExpectationChecker).standings()

    def judge(self, world: World) -> dict[str, Any]:
        """The `metrics` of a run that has ended, and whether it `passed`."""
        passed = all(each.verdict != Verdict.FAILED for _, each in self.decide_expectations(world))
        metrics = {k: call_user_code(it) if callable(it) else it for k, it in world.metrics.items()}
        return {"metrics": jsonable(metrics), "passed": passed}


class Run:
    """A scenario that has been set up, to be stepped by whoever is running or watching it.

    `overrides` go to `RunSpec`, but for three: `resume` is a save file to go on from, `game` stands
    in for the scenario's, and `is_watched` lets a game with no length of its own go on for ever.
    `level_words` choose the same level on the command line.
    """

    def __init__(
        self, scenario: Scenario, values: Values, level_words: Sequence[str] = (), **overrides: Any
    ) -> None:
        own = {name: overrides.pop(name, None) for name in ("resume", "game", "is_watched")}
        self.spec = spec = RunSpec(scenario, values, **overrides)
        self.is_game: bool = scenario.is_game(spec.values) if own["game"] is None else own["game"]
        self.scenario, self.name, self.sim = scenario, scenario.name, spec.new_simulation()
        self.folder = scenario.file.parent  # where agents' images are sought first
        self.world, self.ticks = world_of(self.sim), round(spec.seconds * self.sim.tick_rate)
        overrides["level"] = spec.level.copy()
        # Gives the same run from its start, unrecorded. Neither script nor level is read again.
        self.again = partial(Run, scenario, dict(values), level_words, **own, **overrides)
        self.recorder: Recorder | None = None
        self._tick_seconds = array("f")
        options = spec.options | {"seed": self.sim.seed}
        self._words = command_words(scenario, spec.values, level_words, options)
        if self.ticks > round(spec.own_seconds * self.sim.tick_rate):
            self._words += ["--seconds", f"{spec.seconds:.12g}"]
        has_length = (scenario.stated_length(spec.values), overrides.get("seconds")) != (None, None)
        if own["is_watched"] and not has_length and (self.is_game or scenario.is_game(spec.values)):
            self.ticks = sys.maxsize
        with self.sim.active():
            self._script = scenario.set_up(self.sim, spec.values)
        if (resume := own["resume"]) is not None:
            self.sim.restore(resume)
            self._words += ["--resume", str(resume)]
            if self.sim.tick > self.ticks:
                problem = (
                    f"it was saved at {self.sim.time:g} s, and this run ends at {spec.seconds:g} s"
                )
                raise FootfallError(
                    f"{resume}: {problem}; --seconds counts from the scenario's start"
                )

    @property
    def is_over(self) -> bool:
        return self.sim.tick >= self.ticks or self.world.is_stopped

    @property
    def identity(self) -> object:
        """JSON data that tells its scenario and parameters from all others."""
        scenario, given = self.scenario, jsonable(self.spec.values)
        usual = jsonable({name: it.default for name, it in scenario.parameters.items()})
        home = BUILT_IN_PACKAGE if _is_built_in(scenario) else str(scenario.file.resolve())
        return home, {name: it for name, it in given.items() if it != usual[name]}

    def step(self) -> None:
        began = working_time()
        self.sim.step()
        self._tick_seconds.append(working_time() - began)
        if self.is_over:
            self.spec.decide_expectations(self.world)

    def play(
        self, after_each: Callable[[], None] = lambda: None, save: Path | None = None
    ) -> Result:
        """Run to the end. `save` is as for `finish`."""
        try:
            while not self.is_over:
                self.step()
                after_each()
        finally:
            self.stop_recording()
        return self.finish(save)

    def record(self, path: Path | None) -> None:
        """Start recording, if there is a file to record in."""
        if path is not None:
            view = self.scenario.overlays, self.is_game
            self.recorder = Recorder(self.world, path, self.name, self.folder, *view)

    def stop_recording(self) -> None:
        if self.recorder is not None:
            self.recorder.close()

    def finish(self, save: Path | None = None) -> Result:
        """Write the state to `save`, if given. Then end the scripts, and give the result."""
        with self.sim.active():
            if save is not None:
                self.sim.save(save)
            result = self._result()
            self.world.get(Scheduler).end_all()
        return result

    def abandon(self) -> None:
        """End every script, whatever goes wrong in them. Nobody wants this run's result."""
        with suppress(Exception), self.sim.active():
            self.world.get(Scheduler).abandon_all()

    def _report(self, expectation: Expectation, standing: Standing) -> Result:
        """An expectation's entry in the result, with a command to watch it if it failed."""
        where, status = f"{expectation.file}:{expectation.line}", standing.verdict.value
        report = Result(text=expectation.text, status=status, where=where, time=standing.time)
        if status == Verdict.FAILED:
            command = footfall_command("watch", *self._words, "--at", f"{standing.time:.3f}")
            if others := [it for it in self.spec.options if it not in ("seed", "graph", "cell")]:
                command += f"  # once @scenario has this run's {', '.join(others)}"
            report.update(detail=standing.detail, command=command)
        return report

    def _result(self) -> Result:
        sim, spec = self.sim, self.spec
        statuses = self.world.get(MoveTable).statuses(rows_of(sim.group()))
        reports, stats = (
            [self._report(*it) for it in spec.decide_expectations(self.world)],
            sim.stats,
        )
        counts = zip(STATUS_NAMES.tolist(), np.bincount(statuses).tolist(), strict=False)
        p50, p99 = 1000 * np.percentile(self._tick_seconds or [0.0], (50, 99))
        # If the scenario's own script was cut off, it might have gone on to expect more.
        is_cut_off = self._script and not (self._script.done or spec.is_complete(self.world))
        undecided = [report.status for report in reports].count(Verdict.UNDECIDED)
        return Result(
            scenario=self.name,
            seed=sim.seed,
            parameters=jsonable(spec.values),
            ticks=sim.tick,
            seconds=sim.time,
            agents=len(statuses),
            arrived=stats.arrived,
            statuses={name: count for name, count in counts if count},
            requests=dict(stats.answers),
            state_hash=sim.state_hash(),
            tick_ms=Result(p50=round(float(p50), 4), p99=round(float(p99), 4)),
            **spec.judge(self.world),
            undecided=max(undecided, int(bool(is_cut_off and reports))),
            expectations=reports,
        )


def run_scenario(scenario: ScenarioSource, /, seed: int | None = None, **settings: Any) -> Result:
    """Run a scenario to its end, headless.

    `settings` are its parameters, or `level`, `seconds`, `record` or any `Simulation` option.
    """
    return _new_run(scenario, seed, settings).play()


def set_up(scenario: ScenarioSource, /, seed: int | None = None, **settings: Any) -> Simulation:
    """A scenario's `Simulation` at tick 0, for you to step. It takes what `run_scenario` does."""
    run = _new_run(scenario, seed, settings)
    if run.recorder is not None:  # the recording ends with the run, or else with the program
        close = atexit.register(run.recorder.close)
        run.world.add_system(lambda _: close(), Phase.CLEANUP, when=lambda: run.is_over)
    return run.sim


def _new_run(scenario: Any, seed: int | None, settings: dict[str, Any]) -> Run:
    overrides = take_overrides(found := find_scenario(scenario), settings, "record")
    record = None if (file := overrides.pop("record", None)) is None else as_path(file)
    if isinstance(level := overrides.get("level"), str | os.PathLike):
        overrides["level_words"] = ["--level", os.fspath(level)]
    with Outputs(record):
        run = Run(found, settings, seed=seed, **overrides)
    run.record(record)
    return run
