"""Where runs happen: here, in local processes, or on a Dask cluster.

Each executor yields (index, outcome) as runs finish, and repeats the runs of a worker that dies.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import partial
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError
from footfall.game.outputs import OutputIsInputError
from footfall.game.tools.sweeps import trials
from footfall.game.tools.sweeps.plans import Plan
from footfall.game.tools.sweeps.trials import TrialOutcome

Finished: TypeAlias = Generator[tuple[int, TrialOutcome], None, None]
# It returns the runs that it lost.
_Attempt: TypeAlias = Generator[tuple[int, TrialOutcome], None, list[int]]
_Work: TypeAlias = Callable[[deque[int]], _Attempt]

_MOST_TRIES = 3  # of a run by itself, before it is blamed for its workers' deaths
_DIED = "its worker process died every time that it was tried"
_IDLE_SECONDS = 20  # after which a worker ends, should it have outlived the sweep
_CONNECT_SECONDS = 10
_DASK_BACKLOG = 256  # runs submitted beyond one for each worker thread
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_POLL = 0.2  # s


def in_this_process(plan: Plan, todo: Sequence[int]) -> Finished:
    for index in todo:
        yield index, trials.run_trial(plan.trial(index))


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


def in_processes(plan: Plan, todo: Sequence[int], jobs: int) -> Finished:
    return _retrying_lost_runs(partial(_run_on_pool, plan, jobs), todo, _MOST_TRIES)


def _run_on_pool(plan: Plan, jobs: int, waiting: deque[int]) -> _Attempt:
    """Work through `waiting` on one pool. Returns the runs that were lost with it."""
    import loky

    pool = loky.ProcessPoolExecutor(
        min(jobs, len(waiting)),
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    modules = trials.own_modules(plan.scenario)
    running: dict[Future[TrialOutcome], int] = {}
    try:
        while waiting or running:
            while waiting and len(running) <= jobs:
                pickled = trials.pickle_trial(plan.trial(waiting[0]), modules)
                running[pool.submit(trials.run_pickled_trial, pickled)] = waiting[0]
                waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running[future], future.result()
                del running[future]
    except BrokenExecutor:
        return sorted(running.values())
    finally:
        pool.shutdown(kill_workers=bool(running))
    return []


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


def on_cluster(plan: Plan, todo: Sequence[int], address: str) -> Finished:
    try:
        import distributed
    except ImportError:
        raise FootfallError(
            'a cluster needs Dask; install the extra, as in pip install ".[dask]"'
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FootfallError(
            f"cannot reach a Dask scheduler at {address}: {' '.join(str(error).split())}"
        ) from None
    with client:
        # Dask gives up on a run only after several deaths of its own counting.
        yield from _retrying_lost_runs(partial(_run_on_cluster, plan, dask, client), todo, 1)


def _run_on_cluster(plan: Plan, dask: Any, client: Any, waiting: deque[int]) -> _Attempt:
    """Work through `waiting`. Returns the runs that Dask gave up on, for their workers' deaths."""
    modules, indices, lost = trials.own_modules(plan.scenario), {}, []
    finishing = dask.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for _ in range(min(count, len(waiting))):
            pickled = trials.pickle_trial(plan.trial(index := waiting.popleft()), modules)
            future = client.submit(trials.run_pickled_trial, pickled, pure=False)
            indices[future.key] = index
            finishing.add(future)

    submit(sum(client.nthreads().values()) + _DASK_BACKLOG)
    for future in finishing:
        index, outcome = indices.pop(future.key), _outcome_of(future, dask.KilledWorker)
        future.release()  # or the next death would have it run again
        if outcome is None:
            lost.append(index)
        else:
            yield index, outcome
        submit(1)
    return sorted(lost)


def _outcome_of(future: Any, killed: type[Exception]) -> TrialOutcome | None:
    """A Dask future's outcome, or None if its workers died."""
    try:
        outcome: TrialOutcome = future.result()
    except killed:
        return None
    except OutputIsInputError:
        raise
    except Exception as error:  # a run's own errors come back as outcomes, so this is the cluster's
        raise FootfallError(
            f"the cluster failed ({type(error).__name__}: {' '.join(str(error).split())}); "
            "its workers need the same Footfall and Python. Finished runs are kept, for --resume"
        ) from None
    return outcome
