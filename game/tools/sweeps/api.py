"""`sweep`: every combination of some parameters, with several seeds each."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.files import as_path
from footfall.game.outputs import Outputs
from footfall.game.runner.definitions import SIMULATION_OPTIONS, LevelSource, Scenario
from footfall.game.runner.finding import find_scenario
from footfall.game.tools.sweeps.executors import run_missing
from footfall.game.tools.sweeps.plans import make_plan
from footfall.game.tools.sweeps.tables import FileTable, Row, SweepTable, journal_of
from footfall.systems.arguments import unknown

_OPTIONS = ("seconds", *(name for name in SIMULATION_OPTIONS if name != "seed"))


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
    run_missing(table, jobs, scheduler, lambda: None)
    return table.rows()
