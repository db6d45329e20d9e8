"""One run of a scenario, and its result."""

import atexit
import os
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from footfall.components.errors import number
from footfall.components.travel import STATUS_NAMES
from footfall.game.files import as_path
from footfall.game.handles.groups import rows_of
from footfall.game.outputs import Outputs
from footfall.game.recording.writing import Recorder
from footfall.game.runner.definitions import LevelSource, Scenario, take_overrides
from footfall.game.runner.finding import command_words, find_scenario
from footfall.game.runner.parameters import settle
from footfall.game.runner.quoting import footfall_command
from footfall.game.runner.results import Result, plain
from footfall.game.scripts.expectations import Expectation, ExpectationChecker, Verdict
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import Simulation, world_of
from footfall.systems.jit.compiler import working_time
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.schedule import Phase


class Run:
    """A scenario that has been set up, to be stepped by whoever is running or watching it."""

    def __init__(
        self,
        scenario: Scenario,
        parameters: Mapping[str, Any],
        *,
        level: LevelSource | None = None,
        seconds: float | None = None,
        level_words: Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.scenario, self.values = scenario, settle(scenario.parameters, parameters)
        own_length = scenario.length(self.values)
        length = own_length if seconds is None else number(seconds, "seconds", least=0)
        options = {name: value for name, value in options.items() if value is not None}
        ground = scenario.make_level(self.values, level)
        self.sim = Simulation(ground, **{**scenario.options, **options})
        self._again = partial(
            Run,
            scenario,
            dict(parameters),
            level=ground.copy(),
            seconds=seconds,
            level_words=level_words,
            **options,
        )
        self.ticks = round(length * self.sim.tick_rate)
        self._own_ticks = round(own_length * self.sim.tick_rate)
        self._tick_seconds = array("f")
        self._recorder: Recorder | None = None
        self.recording: Path | None = None
        self.command_words = command_words(
            scenario, self.values, self.sim.seed, level_words, options
        )
        if self.ticks > self._own_ticks:
            self.command_words += ["--seconds", f"{length:.12g}"]
        self._unflagged = [name for name in options if name not in ("seed", "graph", "cell")]
        with self.sim.active():
            self._story = scenario.set_up(self.sim, self.values)

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def folder(self) -> Path:
        """Where its pictures are looked for first."""
        return self.scenario.file.parent

    @property
    def is_over(self) -> bool:
        return self.sim.tick >= self.ticks or world_of(self.sim).is_stopped

    def again(self) -> "Run":
        """The same run from its start, unrecorded. Neither script nor level is read again."""
        return self._again()

    def step(self) -> None:
        began = working_time()
        self.sim.step()
        self._tick_seconds.append(working_time() - began)
        if self.is_over:
            self._decide_expectations()

    def play(self, after_each: Callable[[], None] = lambda: None) -> Result:
        """Run to the end."""
        try:
            while not self.is_over:
                self.step()
                after_each()
        finally:
            self.stop_recording()
        return self.finish()

    def record(self, path: Path) -> None:
        self._recorder = Recorder(
            world_of(self.sim), path, self.name, self.scenario.overlays, self.folder
        )
        self.recording = path.absolute()

    def move_recording_to(self, other: "Run") -> None:
        """Go on recording in a repeat that has caught up. Either run can then stop it."""
        if self._recorder is not None:
            self._recorder.move_to(world_of(other.sim))
            other._recorder, other.recording = self._recorder, self.recording

    def record_while_stepped(self) -> None:
        """Have the recording end with the run, or with the program, when someone else steps it."""
        if self._recorder is not None:
            world_of(self.sim).add_system(
                lambda dt: self.stop_recording(), Phase.CLEANUP, when=lambda: self.is_over
            )
            atexit.register(self._recorder.close)

    def stop_recording(self) -> None:
        if self._recorder is not None:
            self._recorder.close()

    def finish(self) -> Result:
        """End the run. If it was cut short, open expectations stay undecided."""
        self._decide_expectations()
        with self.sim.active():
            result = self._result()
            world_of(self.sim).get(Scheduler).end_all()
        return result

    def abandon(self) -> None:
        """End every script, whatever goes wrong in them. Nobody wants this run's result."""
        with suppress(Exception), self.sim.active():
            world_of(self.sim).get(Scheduler).abandon_all()

    def _decide_expectations(self) -> None:
        if self._has_gone_its_length:
            world_of(self.sim).get(ExpectationChecker).close()

    @property
    def _has_gone_its_length(self) -> bool:
        return world_of(self.sim).is_stopped or self.sim.tick >= self._own_ticks

    def _count_undecided(self) -> int:
        """At least one, if the scenario's own script was cut off before it could expect more."""
        verdicts = [each.verdict for each in world_of(self.sim).get(ExpectationChecker).all]
        is_cut_off = self._story is not None and not (self._story.done or self._has_gone_its_length)
        return max(verdicts.count(Verdict.UNDECIDED), int(is_cut_off and bool(verdicts)))

    def _report(self, expectation: Expectation) -> Result:
        report = Result(
            text=expectation.text,
            status=expectation.verdict.value,
            where=f"{expectation.file}:{expectation.line}",
            time=expectation.time,
        )
        if expectation.verdict == Verdict.FAILED:
            moment = ["--at", f"{expectation.time:.3f}"]
            report["detail"] = expectation.detail
            report["command"] = footfall_command("watch", *self.command_words, *moment)
            if self._unflagged:
                report["command"] += (
                    f"  # once @scenario has this run's {', '.join(self._unflagged)}"
                )
        return report

    def _result(self) -> Result:
        sim, everyone = self.sim, self.sim.group()
        expectations = [
            self._report(expectation) for expectation in world_of(sim).get(ExpectationChecker).all
        ]
        state_hash, stats = sim.state_hash(), sim.stats
        counts = np.bincount(world_of(sim).get(MoveTable).statuses(rows_of(everyone))).tolist()
        p50, p99 = 1000 * np.percentile(self._tick_seconds or [0.0], (50, 99))
        metrics = {
            name: value() if callable(value) else value for name, value in sim.metrics.items()
        }
        return Result(
            scenario=self.scenario.name,
            seed=sim.seed,
            parameters=plain(self.values),
            ticks=sim.tick,
            seconds=sim.time,
            agents=len(everyone),
            arrived=stats.arrived,
            statuses={
                str(STATUS_NAMES[status]): count for status, count in enumerate(counts) if count
            },
            requests=dict(stats.answers),
            state_hash=state_hash,
            tick_ms=Result(p50=round(float(p50), 4), p99=round(float(p99), 4)),
            metrics=plain(metrics),
            passed=all(report.status != Verdict.FAILED for report in expectations),
            undecided=self._count_undecided(),
            expectations=expectations,
        )


def run_scenario(
    scenario: Scenario | str | os.PathLike[str], /, seed: int | None = None, **settings: Any
) -> Result:
    """Run a scenario to its end, headless.

    `settings` are its parameters, or `level`, `seconds`, `record` or any `Simulation` option.
    """
    return _new_run(scenario, seed, settings).play()


def set_up(
    scenario: Scenario | str | os.PathLike[str], /, seed: int | None = None, **settings: Any
) -> Simulation:
    """A scenario's `Simulation` at tick 0, for you to step. It takes what `run_scenario` does."""
    run = _new_run(scenario, seed, settings)
    run.record_while_stepped()
    return run.sim


def _new_run(scenario: Any, seed: int | None, settings: dict[str, Any]) -> Run:
    found = find_scenario(scenario)
    record = None if "record" in found.parameters else settings.pop("record", None)
    options = take_overrides(found, settings)
    if isinstance(options.get("level"), str | os.PathLike):
        options["level_words"] = ["--level", os.fspath(options["level"])]
    with Outputs(None if record is None else as_path(record)):
        run = Run(found, settings, seed=seed, **options)
    if record is not None:
        run.record(as_path(record))
    return run
