"""`footfall run` and `footfall list`."""

import json
import sys
import time
from contextlib import redirect_stdout

from footfall.game.cli import options
from footfall.game.cli.output import progress, show_table
from footfall.game.finding import built_in_names, find_scenario
from footfall.game.level import Level
from footfall.game.runs import Result, Run


def run(
    scenario: options.ScenarioName,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seed: options.Seed = None,
    seconds: options.Seconds = None,
    settings: options.Settings = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario headless, and summarise it."""
    # With --json, standard output holds the one object, whatever the script prints.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        found, values = find_scenario(scenario), options.read_settings(settings)
        other = None if level is None else Level.load(level, scale=scale)
        current = Run(
            found, values, level=other, seconds=seconds, seed=seed, graph=graph, cell=cell
        )
        began = time.perf_counter()
        with progress(found.name, current.ticks) as advance:
            while not current.is_over:
                current.step()
                advance()
        result, elapsed = current.result(), time.perf_counter() - began
    if as_json:
        print(json.dumps(result))
    else:
        _summarise(result, elapsed)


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
