"""`footfall sweep`."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from footfall.game.outputs import Outputs
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import command_words, footfall_command
from footfall.game.scripts.expectations import Verdict
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import Overrides, Texts, option, with_option_group
from footfall.game.tools.cli.output import progress, say, show_table, warn
from footfall.game.tools.sweeps.api import run_missing
from footfall.game.tools.sweeps.plans import Plan
from footfall.game.tools.sweeps.summaries import Estimate, Summary, check_can_plot, plot, summarise
from footfall.game.tools.sweeps.tables import FileTable, journal_of
from footfall.systems.jit.workers import usable_cores

_Limit = Annotated[float | None, option("--timeout --time-limit S", "Wall-clock limit for a run.")]
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()\[\]]*[)\]])")


@with_option_group
def sweep(
    scenario: options.ScenarioName,
    out: Annotated[Path, option("FILE", "The CSV file to write.")],
    given: Overrides,
    settings: Annotated[Texts, option("--set NAME=A,B,C", "Values to try. Repeatable.")] = None,
    seeds: Annotated[int, option("N", "Run each setting with seeds 0 to N-1.")] = 1,
    jobs: Annotated[int | None, option("N", "Local processes.  [default: one a core]")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Use this Dask cluster.")] = None,
    timeout: _Limit = None,
    resume: Annotated[bool, option("--resume", "Do only the runs that FILE lacks.")] = False,
    overwrite: Annotated[bool, option("--overwrite", "Replace FILE, and any plot.")] = False,
    picture: Annotated[Path | None, option("--plot FILE", "Draw the summary.")] = None,
) -> None:
    """Run every combination of some parameters with several seeds, into one table."""
    grid = {
        key: [each.strip() for each in _COMMA_OUTSIDE_BRACKETS.split(text)]
        for key, text in options.read_settings(settings).items()
    }
    file, picture = out.absolute(), picture and picture.absolute()  # a script may change folder
    with Outputs(file, journal_of(file), picture) as outputs:
        found, level = find_scenario(scenario), given.other_level()
        plan = Plan(found, grid, seeds, level, given.chosen(), timeout, outputs)
    if picture is not None:
        check_can_plot(picture, resume=resume, overwrite=overwrite)
    table = FileTable(plan, file, resume=resume, overwrite=overwrite)
    jobs = usable_cores() if jobs is None and scheduler is None else jobs
    try:
        with progress(found.name, len(plan) - len(table.outcomes)) as advance:
            run_missing(table, jobs, scheduler, advance)
    except KeyboardInterrupt:
        warn(f"Stopped with {len(table.outcomes)} runs in {out}; --resume does the rest")
        raise
    summaries = summarise(table)
    _print_summaries(summaries)
    if picture is not None:
        plot(summaries, found.name, picture)
    failed = sorted(index for index, outcome in table.outcomes.items() if not outcome["passed"])
    trial = plan.trial(failed[0] if failed else 0)
    words = command_words(found, trial.values, given.level_words(), trial.options)
    trouble = f"; {len(failed):,} with an error or a failed expectation" if failed else ""
    say(f"\n{len(plan):,} runs in {out}{trouble}")
    runs = [it for index, it in table.outcomes.items() if table.verdict(index) == Verdict.UNDECIDED]
    if known := sum("undecided" in outcome for outcome in runs):
        say(f"{known:,} undecided: --seconds ended them with an expectation still open")
    if unknown := len(runs) - known:
        say(f"{unknown:,} taken as undecided, as the journal does not say; --overwrite finds out")
    if error := next(filter(None, (table.outcomes[index]["error"] for index in failed)), ""):
        say(f"The first error: {error}")
    command = footfall_command("watch", *words)
    say(f"To watch {'the first of those' if failed else 'one'}: {command}")
    if failed:
        raise typer.Exit(1)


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
