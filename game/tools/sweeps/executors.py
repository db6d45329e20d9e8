"""Where runs happen: here, in local processes, or on a Dask cluster.

The runs of a worker that dies are repeated.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import closing, suppress
from functools import partial
from typing import TypeAlias

from footfall.components.errors import FootfallError, whole
from footfall.game.outputs import OutputIsInputError
from footfall.game.tools.sweeps import trials
from footfall.game.tools.sweeps.plans import Plan
from footfall.game.tools.sweeps.tables import SweepTable
from footfall.game.tools.sweeps.trials import TrialOutcome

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
        finished = ((index, trials.run_trial(plan.trial(index))) for index in todo)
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
                yield lost, trials.error_outcome(_DIED)


def _run_on(
    pool: Executor, backlog: int, death: type[Exception], plan: Plan, waiting: deque[int]
) -> _Attempt:
    """Work through `waiting` until a run ends in `death`, the error for a worker that died."""
    modules, lost = trials.own_modules(plan.scenario), list[int]()
    running: dict[Future[TrialOutcome], int] = {}
    while True:
        with suppress(death):
            while waiting and not lost and len(running) <= backlog:
                pickled = trials.pickle_trial(plan.trial(waiting[0]), modules)
                future = pool.submit(trials.run_pickled_trial, pickled)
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
        raise FootfallError(
            'a cluster needs Dask; install the extra, as in pip install ".[dask]"'
        ) from None
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FootfallError(
            f"cannot reach a Dask scheduler at {address}: {' '.join(str(error).split())}"
        ) from None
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
