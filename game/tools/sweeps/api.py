"""`sweep`: every combination of some parameters, with several seeds each."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

from footfall.components.errors import FootfallError, whole
from footfall.game.files import as_path
from footfall.game.outputs import OutputIsInputError, Outputs
from footfall.game.runner.definitions import SIMULATION_OPTIONS, LevelSource, Scenario
from footfall.game.runner.finding import find_scenario
from footfall.game.tools.sweeps import executors
from footfall.game.tools.sweeps.plans import make_plan
from footfall.game.tools.sweeps.tables import FileTable, Row, SweepTable, journal_of
from footfall.systems.arguments import unknown

_OPTIONS = ("seconds", *(name for name in SIMULATION_OPTIONS if name != "seed"))
_MAX_JOBS = 1024


def sweep(
    scenario: Scenario | str | os.PathLike[str],
    parameters: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] = 1,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    timeout: float | None = None,
    level: LevelSource | None = None,
    **options: Any,
) -> list[Row]:
    """Run every combination of `parameters` with each seed, and return a row for each run.

    Runs happen in this process, in `jobs` others, or on the Dask cluster at `scheduler`. `out` is
    a CSV file, and `timeout` the wall-clock seconds that a run may take. `options` are `seconds`
    or any of `Simulation`'s.
    """
    for name in options:
        if name not in _OPTIONS:
            raise unknown("option", name, _OPTIONS)
    if resume and out is None:
        raise FootfallError("resume needs the out= file of the sweep to resume")
    file = None if out is None else as_path(out).absolute()
    with Outputs(file, file and journal_of(file)) as outputs:
        found = find_scenario(scenario)
        plan = make_plan(found, parameters or {}, seeds, level, options, timeout, outputs)
    table = FileTable(plan, file, resume=resume, overwrite=overwrite) if file else SweepTable(plan)
    run_missing(table, jobs, scheduler)
    return table.rows()


def run_missing(
    table: SweepTable,
    jobs: int | None,
    scheduler: str | None,
    after_each: Callable[[], None] = lambda: None,
) -> None:
    """Carry out the runs that the table lacks."""
    plan = table.plan
    todo = [index for index in range(len(plan)) if index not in table.outcomes]
    if jobs is not None and scheduler is not None:
        raise FootfallError("give --jobs or --scheduler, not both")
    if scheduler is not None:
        finished = executors.on_cluster(plan, todo, scheduler)
    elif jobs is not None:
        finished = executors.in_processes(plan, todo, whole(jobs, "jobs", least=1, most=_MAX_JOBS))
    else:
        finished = executors.in_this_process(plan, todo)
    with closing(table), closing(finished):
        try:
            for index, outcome in finished:
                table.add(index, outcome)
                after_each()
        except OutputIsInputError:
            table.abandon()
            raise
