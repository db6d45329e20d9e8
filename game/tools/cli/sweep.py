"""`footfall sweep`."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from footfall.game.outputs import Outputs
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.results import command_words, footfall_command
from footfall.game.scripts.expectations import Verdict
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import RunOptions
from footfall.game.tools.cli.output import progress, say, show_table, warn
from footfall.game.tools.sweeps.api import run_missing
from footfall.game.tools.sweeps.plans import make_plan
from footfall.game.tools.sweeps.summaries import Estimate, Summary, check_can_plot, plot, summarise
from footfall.game.tools.sweeps.tables import FileTable, journal_of
from footfall.systems.jit.workers import usable_cores

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()\[\]]*[)\]])")


def sweep(
    scenario: options.ScenarioName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=A,B,C", help="Values to try. Repeatable."),
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="Run each setting with seeds 0 to N-1.")
    ] = 1,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes.  [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option("--timeout", "--time-limit", metavar="S", help="Wall-clock limit for a run."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Do only the runs that FILE lacks.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE, and any plot.")
    ] = False,
    picture: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw the summary.")
    ] = None,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seconds: options.Seconds = None,
) -> None:
    """Run every combination of some parameters with several seeds, into one table."""
    given = RunOptions(scenario, level, scale, walls, name, graph, cell, None, seconds, settings)
    grid = {
        key: [each.strip() for each in _COMMA_OUTSIDE_BRACKETS.split(text)]
        for key, text in options.read_settings(settings).items()
    }
    overrides = {"graph": graph, "cell": cell, "seconds": seconds}
    chosen = {key: value for key, value in overrides.items() if value is not None}
    # A script may change the current folder.
    file, picture = out.absolute(), picture and picture.absolute()
    with Outputs(file, journal_of(file), picture) as outputs:
        found = find_scenario(scenario)
        plan = make_plan(found, grid, seeds, given.other_level(), chosen, timeout, outputs)
    if picture is not None:
        check_can_plot(picture, resume=resume, overwrite=overwrite)
    table = FileTable(plan, file, resume=resume, overwrite=overwrite)
    jobs = usable_cores() if jobs is None and scheduler is None else jobs
    try:
        with progress(plan.scenario.name, len(plan) - len(table.outcomes)) as advance:
            run_missing(table, jobs, scheduler, advance)
    except KeyboardInterrupt:
        warn(f"Stopped with {len(table.outcomes)} runs in {out}; --resume does the rest")
        raise
    summaries = summarise(table)
    _print_summaries(summaries)
    if picture is not None:
        plot(summaries, plan.scenario.name, picture)
    failed = sorted(index for index, outcome in table.outcomes.items() if not outcome["passed"])
    setting, seed = divmod(failed[0] if failed else 0, len(plan.seeds))
    words = command_words(
        plan.scenario, plan.settings[setting], plan.seeds[seed], given.level_words(), chosen
    )
    trouble = f"; {len(failed):,} with an error or a failed expectation" if failed else ""
    say(f"\n{len(plan):,} runs in {out}{trouble}")
    _report_undecided(table)
    if error := next(filter(None, (table.outcomes[index]["error"] for index in failed)), ""):
        say(f"The first error: {error}")
    command = footfall_command("watch", *words)
    say(f"To watch {'the first of those' if failed else 'one'}: {command}")
    if failed:
        raise typer.Exit(1)


def _report_undecided(table: FileTable) -> None:
    runs = [it for index, it in table.outcomes.items() if table.verdict(index) == Verdict.UNDECIDED]
    unknown = sum("undecided" not in outcome for outcome in runs)
    if known := len(runs) - unknown:
        say(f"{known:,} undecided: --seconds ended them with an expectation still open")
    if unknown:
        say(f"{unknown:,} taken as undecided, as the journal does not say; --overwrite finds out")


def _print_summaries(summaries: list[Summary]) -> None:
    metrics = list(dict.fromkeys(name for summary in summaries for name in summary.estimates))
    rows = []
    for setting, runs, errors, estimates in summaries:
        cells = [_format_estimate(estimates.get(name), runs - errors) for name in metrics]
        rows.append([*setting.values(), runs, errors, *cells])
    say("Means, with 95% confidence intervals:")
    show_table(rows, [*summaries[0].setting, "runs", "errors", *metrics])


def _format_estimate(found: Estimate | None, runs: int) -> str:
    if found is None:
        return "-"
    interval = "" if math.isnan(found.low) else f" [{found.low:.4g}, {found.high:.4g}]"
    return f"{found.mean:.4g}{interval}" + (f" of {found.samples}" if found.samples < runs else "")
