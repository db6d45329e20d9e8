"""`sweep`, and where its runs happen: here, in local processes, or on a Dask cluster."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError, whole
from footfall.game.files import as_path
from footfall.game.outputs import OutputIsInputError, Outputs
from footfall.game.runner.definitions import SIMULATION_OPTIONS, LevelSource
from footfall.game.runner.finding import ScenarioSource, find_scenario
from footfall.game.tools.sweeps import plans
from footfall.game.tools.sweeps.plans import Plan, TrialOutcome
from footfall.game.tools.sweeps.tables import FileTable, Row, SweepTable, journal_of
from footfall.systems.arguments import unknown

_OPTIONS = ("seconds", *(name for name in SIMULATION_OPTIONS if name != "seed"))
Finished: TypeAlias = Generator[tuple[int, TrialOutcome], None, None]
# It returns the runs that it lost.
_Attempt: TypeAlias = Generator[tuple[int, TrialOutcome], None, list[int]]
_Work: TypeAlias = Callable[[deque[int]], _Attempt]

_MAX_JOBS = 1024
_MOST_TRIES = 3  # of a run by itself, before it is blamed for its workers' deaths
_DIED = "its worker process died every time that it was tried"
_IDLE_SECONDS = 20  # after which a worker ends, should it have outlived the sweep
_CONNECT_SECONDS = 10
_DASK_BACKLOG = 256  # runs submitted beyond one for each worker thread
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_POLL = 0.2  # s


def sweep(
    scenario: ScenarioSource,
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
        plan = Plan(found, parameters or {}, seeds, level, options, timeout, outputs)
    table = FileTable(plan, file, resume=resume, overwrite=overwrite) if file else SweepTable(plan)
    run_missing(table, jobs, scheduler, lambda: None)
    return table.rows()


def run_missing(
    table: SweepTable, jobs: int | None, scheduler: str | None, after_each: Callable[[], None]
) -> None:
    """Carry out the runs that the table lacks, and close it."""
    plan = table.plan
    todo = [index for index in range(len(plan)) if index not in table.outcomes]
    if jobs is not None and scheduler is not None:
        raise FootfallError("give --jobs or --scheduler, not both")
    if scheduler is not None:
        finished = _on_cluster(plan, todo, scheduler)
    elif jobs is not None:
        work = partial(_in_processes, plan, whole(jobs, "jobs", least=1, most=_MAX_JOBS))
        finished = _retrying_lost_runs(work, todo, _MOST_TRIES)
    else:
        finished = ((index, plans.run_trial(plan.trial(index))) for index in todo)
    with closing(table), closing(finished):
        try:
            for index, outcome in finished:
                table.add(index, outcome)
                after_each()
        except OutputIsInputError:
            table.is_abandoned = True
            raise


def _retrying_lost_runs(work: _Work, todo: Sequence[int], tries: int) -> Finished:
    """Do the runs with `work`. Those lost together with a worker are each retried alone."""
    waiting = deque(todo)
    while waiting:
        for lost in (yield from work(waiting)):
            for _ in range(tries):
                if not (yield from work(deque([lost]))):
                    break
            else:
                yield lost, plans.error_outcome(_DIED)


def _run_on(
    pool: Executor, backlog: int, death: type[Exception], plan: Plan, waiting: deque[int]
) -> _Attempt:
    """Work through `waiting` until a run ends in `death`, the error for a worker that died."""
    modules, lost = plans.own_modules(plan.scenario), list[int]()
    running: dict[Future[TrialOutcome], int] = {}
    while True:
        with suppress(death):
            while waiting and not lost and len(running) <= backlog:
                pickled = plans.pickle_trial(plan.trial(waiting[0]), modules)
                future = pool.submit(plans.run_pickled_trial, pickled)
                running[future] = waiting.popleft()
        if not running:
            return sorted(lost)
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            if isinstance(future.exception(), death):
                lost.append(running.pop(future))
            else:
                yield running.pop(future), future.result()


def _in_processes(plan: Plan, jobs: int, waiting: deque[int]) -> _Attempt:
    """Run on a new pool, since a death ends the whole of one."""
    import loky

    size, start = min(jobs, len(waiting)), partial(_start_worker, os.getpid())
    pool = loky.ProcessPoolExecutor(size, timeout=_IDLE_SECONDS, initializer=start)
    try:
        return (yield from _run_on(pool, jobs, BrokenExecutor, plan, waiting))
    finally:
        pool.shutdown(kill_workers=sys.exception() is not None)


def _start_worker(parent: int) -> None:
    """Have this process end with the sweep's, which may be killed with no chance to tidy up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep to deal with
    if sys.platform == "linux":
        # The system's own signal also ends code that never lets go of the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.name == "posix":  # elsewhere, a parent's number does not change when it ends
        if os.getppid() != parent:  # it ended while this process was starting
            os._exit(1)
        threading.Thread(target=_exit_after_parent, args=(parent,), daemon=True).start()


def _exit_after_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_POLL)
    os._exit(1)


def _on_cluster(plan: Plan, todo: Sequence[int], address: str) -> Finished:
    try:
        import distributed as dask
    except ImportError:
        advice = 'install the extra, as in pip install ".[dask]"'
        raise FootfallError(f"a cluster needs Dask; {advice}") from None
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        why = " ".join(str(error).split())
        raise FootfallError(f"cannot reach a Dask scheduler at {address}: {why}") from None
    with client:
        backlog = sum(client.nthreads().values()) + _DASK_BACKLOG
        work = partial(_run_on, client.get_executor(pure=False), backlog, dask.KilledWorker, plan)
        try:  # only one more try, as Dask gives up on a run after several deaths
            yield from _retrying_lost_runs(work, todo, 1)
        except FootfallError:
            raise
        except Exception as error:  # a run's own come back as outcomes, so this is the cluster's
            raise FootfallError(
                f"the cluster failed ({type(error).__name__}: {' '.join(str(error).split())}); its "
                "workers need the same Footfall and Python. Finished runs are kept, for --resume"
            ) from None
