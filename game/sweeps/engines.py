"""Where runs happen: here, in local processes, or on a Dask cluster.

Each engine yields (index, outcome) as runs finish, and repeats the runs of a worker that dies.
"""

import itertools
import os
import signal
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError
from footfall.game.outputs import OutputIsInputError
from footfall.game.sweeps.lifelines import end_with
from footfall.game.sweeps.plans import Plan
from footfall.game.sweeps.shipping import own_modules, pack
from footfall.game.sweeps.trials import Outcome, carry_out, carry_out_shipped, failure

Finished: TypeAlias = Generator[tuple[int, Outcome], None, None]

_DEATHS = 3  # of workers that a run is given before it is blamed
_DIED = "its worker process died every time that it was tried"
_IDLE_SECONDS = 20  # after which a worker ends, should it have outlived the sweep
_CONNECT_SECONDS = 10
_DASK_BACKLOG = 256  # runs submitted beyond one for each worker thread


def in_this_process(plan: Plan, todo: Sequence[int]) -> Finished:
    for index in todo:
        yield index, carry_out(plan.trial(index))


def in_processes(plan: Plan, todo: Sequence[int], jobs: int) -> Finished:
    waiting = deque(todo)
    while waiting:
        # A death breaks the whole pool, so the runs that were in it are tried one by one.
        for suspect in (yield from _until_broken(plan, waiting, jobs)):
            for _ in range(_DEATHS):
                if not (yield from _until_broken(plan, deque([suspect]), 1)):
                    break
            else:
                yield suspect, failure(_DIED)


def _until_broken(
    plan: Plan, waiting: deque[int], jobs: int
) -> Generator[tuple[int, Outcome], None, list[int]]:
    """Work through `waiting` on one pool. Returns the runs that were lost with it."""
    import loky

    pool = loky.ProcessPoolExecutor(
        min(jobs, len(waiting)),
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    modules = own_modules(plan.scenario)
    running: dict[Future[Outcome], int] = {}
    try:
        while waiting or running:
            while waiting and len(running) <= jobs:
                running[pool.submit(carry_out_shipped, pack(plan.trial(waiting[0]), modules))] = (
                    waiting[0]
                )
                waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running[future], future.result()
                del running[future]
    except BrokenExecutor:
        return sorted(running.values())
    finally:
        pool.shutdown(kill_workers=bool(running))
    return []


def _start_worker(sweep: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep to deal with
    end_with(sweep)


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
        modules, waiting, indices = own_modules(plan.scenario), iter(todo), {}
        finishing = dask.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for index in itertools.islice(waiting, count):
                future = client.submit(
                    carry_out_shipped, pack(plan.trial(index), modules), pure=False
                )
                indices[future.key] = index
                finishing.add(future)

        submit(sum(client.nthreads().values()) + _DASK_BACKLOG)
        for future in finishing:
            yield indices.pop(future.key), _outcome_of(future, dask.KilledWorker)
            submit(1)


def _outcome_of(future: Any, killed: type[Exception]) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except killed:
        return failure(_DIED)
    except OutputIsInputError:
        raise
    except Exception as error:  # a run's own errors come back as outcomes, so this is the cluster's
        raise FootfallError(
            f"the cluster failed ({type(error).__name__}: {' '.join(str(error).split())}); "
            "its workers need the same Footfall and Python. Finished runs are kept, for --resume"
        ) from None
    return outcome
