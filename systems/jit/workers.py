"""Shares a kernel's agents out among threads.

Each agent's result depends only on what was there before the call, so the outcome is the same for
any number of threads. numba's own `parallel=True` is not used: on OpenMP it kills forked children.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from footfall.components.errors import whole

MAX_THREADS = 64
_USUAL_THREADS = 8


def default_threads() -> int:
    chosen = os.environ.get("FOOTFALL_THREADS", "")
    if chosen:
        return whole(
            int(chosen) if chosen.isdigit() else chosen,
            "FOOTFALL_THREADS",
            least=1,
            most=MAX_THREADS,
        )
    return min(usable_cores(), _USUAL_THREADS)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    def share(self, work: Callable[[int, int, int], object], count: int, least_each: int) -> None:
        """Call `work(worker, first, last)` over `range(count)`. `worker` picks scratch space.

        Waking a thread costs more than it saves on fewer than `least_each` items.
        """
        workers = max(min(self.size, count // least_each), 1)
        cuts = [count * worker // workers for worker in range(workers + 1)]
        others = [
            self._helpers().submit(work, worker, cuts[worker], cuts[worker + 1])
            for worker in range(1, workers)
        ]
        try:
            work(0, 0, cuts[1])
        finally:
            for other in others:
                other.result()

    def _helpers(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool[0] != os.getpid():  # threads do not survive a fork
            self._pool = os.getpid(), ThreadPoolExecutor(self.size - 1, "footfall")
        return self._pool[1]
