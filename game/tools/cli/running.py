"""`footfall run` and `footfall list`."""

import json
import linecache
from collections import Counter
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError
from footfall.game.outputs import unwritable
from footfall.game.runner.finding import built_in_names, find_scenario
from footfall.game.runner.quoting import footfall_command
from footfall.game.runner.results import Result
from footfall.game.tools.cli import options
from footfall.game.tools.cli.launching import Launch
from footfall.game.tools.cli.output import progress, say, show_table, warn
from footfall.systems.jit.compile_timer import working_time


def run(
    scenario: options.ScenarioName,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seed: options.Seed = None,
    seconds: options.Seconds = None,
    settings: options.Settings = None,
    record: options.Record = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario headless, and summarise it."""
    launch = Launch(scenario, level, scale, walls, name, graph, cell, seed, seconds, settings)
    with options.keeping_stdout_for_json(as_json):
        current, began = launch.start(record), working_time()
        with progress(current.scenario.name, current.ticks) as advance:
            result = current.play(advance)
    if not as_json:
        _summarise(result, working_time() - began)
    conclude(result, as_json)


def conclude(result: Result, as_json: bool) -> None:
    """Explain any failed expectations, and exit with 1 if there were any."""
    if as_json:
        print(json.dumps(result))
    for report in result.expectations:
        if report.status == "failed":
            file, _, line = report.where.rpartition(":")
            warn(
                f"{report.where}: failed at {report.time:.2f} s with seed {result.seed}: "
                f"{report.text}"
            )
            for note in (
                linecache.getline(file, int(line)).strip(),
                report.detail,
                f"see it: {report.command}",
            ):
                if note:
                    warn(f"    {note}")
    if not result.passed:
        raise typer.Exit(1)


def _summarise(result: Result, elapsed: float) -> None:
    pace = f"in {elapsed:.2f} s, {result.seconds / elapsed:,.1f}× real time"
    rows = [
        ("Scenario", f"{result.scenario}, seed {result.seed}"),
        ("Simulated", f"{result.seconds:g} s ({result.ticks:,} ticks) {pace}"),
        (
            "Agents",
            f"{result.agents:,}" + (f": {_tally(result.statuses)}" if result.agents else ""),
        ),
        ("Arrivals", f"{result.arrived:,}"),
        ("Requests", _tally(result.requests)),
        (
            "Tick time",
            f"median {result.tick_ms.p50:.2f} ms, 99th percentile {result.tick_ms.p99:.2f} ms",
        ),
        ("State hash", result.state_hash),
    ]
    if result.expectations:
        rows.append(
            ("Expectations", _tally(Counter(report.status for report in result.expectations)))
        )
    rows += [
        (name, f"{value:.6g}" if isinstance(value, float) else str(value))
        for name, value in result.metrics.items()
    ]
    show_table(rows)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())


def list_scenarios() -> None:
    """Name the built-in scenarios."""
    rows = []
    for name in built_in_names():
        found = find_scenario(name)
        defaults = " ".join(f"{each.name}={each.default}" for each in found.parameters.values())
        rows.append((name, found.summary, defaults))
    show_table(rows, ("Scenario", "Shows", "Parameters"))


def new(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The script to write, such as story.py.")
    ],
) -> None:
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
