"""`footfall run` and `watch`, and what comes before a run: `list`, `new` and `compile`."""

import json
import linecache
from collections import Counter
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError, number
from footfall.game import tracebacks
from footfall.game.outputs import unwritable
from footfall.game.overlay_names import read_overlays
from footfall.game.runner.finding import built_in_names, find_scenario
from footfall.game.runner.runs import Result, footfall_command
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import AsJson, Record, RunOptions, ScenarioName
from footfall.game.tools.cli.output import progress, say, show_table, warn
from footfall.game.tools.viewer import display
from footfall.game.tools.viewer.history import History
from footfall.systems.jit import kernel_cache
from footfall.systems.jit.compiled import BUILDS
from footfall.systems.jit.compiler import working_time
from footfall.systems.jit.precompile import prepare

_NEW_FILE = typer.Argument(metavar="FILE", help="The script to write, such as story.py.")


@options.with_option_group
def run(
    scenario: ScenarioName,
    given: RunOptions,
    record: Record = None,
    as_json: AsJson = False,
    save: options.Save = None,
    resume: options.Resume = None,
) -> None:
    """Run a scenario headless, and summarise it."""
    with options.keeping_stdout_for_json(as_json):
        current, began = given.start(scenario, record, save, resume), working_time()
        first = current.sim.time
        with progress(current.name, current.ticks - current.sim.tick) as advance:
            result = current.play(advance, save)
    if not as_json:
        _print_summary(result, (result.seconds - first), working_time() - began)
    report_result(result, as_json)


def report_result(result: Result, as_json: bool) -> None:
    """Explain any failed expectations, and exit with 1 if there were any."""
    if as_json:
        print(json.dumps(result))
    for it in result.expectations:
        if it.status == "failed":
            file, _, line = it.where.rpartition(":")
            notes = linecache.getline(file, int(line)).strip(), it.detail, f"see it: {it.command}"
            heading = f"{it.where}: failed at {it.time:.2f} s with seed {result.seed}: {it.text}"
            warn("\n    ".join([heading, *filter(None, notes)]))
    if not result.passed:
        raise typer.Exit(1)


def _print_summary(result: Result, simulated: float, elapsed: float) -> None:
    pace = f"in {elapsed:.2f} s, {simulated / elapsed:,.1f}× real time"
    statuses = f": {_format_counts(result.statuses)}" if result.agents else ""
    rows = [
        ("Scenario", f"{result.scenario}, seed {result.seed}"),
        ("Simulated", f"{result.seconds:g} s ({result.ticks:,} ticks) {pace}"),
        ("Agents", f"{result.agents:,}{statuses}"),
        ("Arrivals", f"{result.arrived:,}"),
        ("Requests", _format_counts(result.requests)),
        ("Tick time", "median {p50:.2f} ms, 99th percentile {p99:.2f} ms".format(**result.tick_ms)),
        ("State hash", result.state_hash),
    ]
    if verdicts := Counter(report.status for report in result.expectations):
        rows.append(("Expectations", _format_counts(verdicts)))
    for name, value in result.metrics.items():
        rows.append((name, f"{value:.6g}" if isinstance(value, float) else str(value)))
    show_table(rows)


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())


def list_scenarios() -> None:
    """Name the built-in scenarios."""
    rows = []
    for name in built_in_names():
        found = find_scenario(name)
        defaults = " ".join(f"{each.name}={each.default}" for each in found.parameters.values())
        rows.append((name, found.summary, defaults))
    show_table(rows, ("Scenario", "Shows", "Parameters"))


def new(file: Annotated[Path, _NEW_FILE]) -> None:
    """Write a starter script. An existing file is never overwritten."""
    if file.suffix.lower() != ".py":
        raise FootfallError(f"{file}: a script's name must end in .py")
    starter = resources.files("footfall.game.tools.cli").joinpath("starter.txt").read_text("utf-8")
    try:
        with file.open("x", encoding="utf-8") as script:
            script.write(starter)
    except FileExistsError:
        raise FootfallError(f"{file} exists already; choose another name") from None
    except OSError as error:
        raise unwritable(file, error.strerror) from None
    say(f"Wrote {file}. Try: {footfall_command('run', str(file))}")


@options.with_option_group
def watch(
    scenario: ScenarioName,
    given: RunOptions,
    record: Record = None,
    overlays: options.Overlays = None,
    at: options.At = None,
    as_json: AsJson = False,
    save: options.Save = None,
    resume: options.Resume = None,
    game: options.Game = None,
) -> None:
    """Run a scenario in a window. H lists the viewer's keys, and Esc a game's."""
    chosen = read_overlays(overlays or ())
    display.prepare(window=True)
    from footfall.game.tools.viewer.watch_window import Watcher

    with options.keeping_stdout_for_json(as_json):
        start = number(at or 0, "--at", least=0)
        begin = partial(given.start, scenario, resume=resume, game=game, is_watched=True)
        history = History(run := begin(record, save))
        try:
            shown = chosen if overlays else run.scenario.overlays
            watcher = Watcher(history, begin, shown, at=round(start * run.sim.tick_rate))
            watcher.is_paused = at is not None
            watcher.show()
        finally:
            run.stop_recording()  # if the window never opened
            if len(files := history.recordings.files) > 1:
                warn("\n".join([f"{len(files)} runs were recorded:", *map(str, files)]))
        if watcher.history.crash is not None:
            warn(tracebacks.describe(watcher.history.crash))
            raise typer.Exit(1)
        result = watcher.history.finish(save)
    report_result(result, as_json)


def compile_kernels() -> None:
    """Compile every kernel into the cache, so that no later run has to."""
    compiled = prepare(BUILDS) if kernel_cache.writable_root() else None
    if not all(kernel_cache.file_of(build.name) for build in BUILDS):
        raise FootfallError(
            "cannot write to the kernel cache; set FOOTFALL_CACHE_DIR to a folder that has room"
        )
    where = kernel_cache.writable_root()
    say(f"{len(BUILDS)} kernels are ready; {compiled or 0} were compiled now. The cache is {where}")
