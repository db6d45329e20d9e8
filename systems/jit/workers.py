"""Shares a kernel's agents out among threads.

Each agent's result depends only on what was there before the call, so the outcome is the same for
any number of threads. numba's own `parallel=True` is not used: on OpenMP it kills forked children.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from footfall.components.atomic import mark_worker_thread
from footfall.components.errors import whole
from footfall.components.records import Array

MAX_THREADS = 64
_USUAL_THREADS = 8


def default_threads() -> int:
    """`FOOTFALL_THREADS` if that is set, or else one for each core, up to a usual number."""
    if chosen := os.environ.get("FOOTFALL_THREADS"):
        count = int(chosen) if chosen.isdigit() else chosen
        return whole(count, "FOOTFALL_THREADS", least=1, most=MAX_THREADS)
    return min(usable_cores(), _USUAL_THREADS)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class PerWorker(dict[int, Any]):
    """Scratch space for each thread, made when that first wants it."""

    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __missing__(self, worker: int) -> Any:
        return self.setdefault(worker, self._make())


class WorkerPool:
    """The threads of one simulation. The calling thread is worker 0."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pid: int | None = None  # of the process that started the threads

    def share(
        self,
        kernel: Callable[..., object],
        arguments: tuple[Any, ...],
        count: int,
        least_each: int,
        skipped: Array | None = None,
        scratch: PerWorker | None = None,
    ) -> None:
        """Call `kernel(*arguments, [scratch,] first, last)` over `range(count)`.

        Waking a thread costs more than it saves on fewer than `least_each` items. Those in the
        mask `skipped` take the kernel no time.
        """
        if count < 2 * least_each or self.size == 1:
            kernel(*arguments, *(() if scratch is None else (scratch[0],)), 0, count)
            return
        cuts = self._split_points(count, least_each, skipped)

        def work(worker: int) -> None:
            own = () if scratch is None else (scratch[worker],)
            kernel(*arguments, *own, cuts[worker], cuts[worker + 1])

        self.each(work, len(cuts) - 1)

    def each(self, work: Callable[[int], object], workers: int) -> None:
        """Call `work(worker)` on so many threads, this one among them."""
        if workers > 1 and self._pid != os.getpid():  # threads do not survive a fork
            self._threads = ThreadPoolExecutor(self.size - 1, "footfall", mark_worker_thread)
            self._pid = os.getpid()
        others = [self._threads.submit(work, worker) for worker in range(1, workers)]
        try:
            work(0)
        finally:
            for other in others:
                other.result()

    def start(self) -> None:
        """Start the threads now, so that no tick has to."""
        self.each(lambda _: None, self.size)

    def _split_points(self, count: int, least_each: int, skipped: Array | None) -> list[int]:
        """The bounds of each thread's part of `range(count)`, with equal work in each."""
        busy = count if skipped is None else count - int(np.count_nonzero(skipped))
        workers = max(min(self.size, busy // least_each), 1)
        cuts = [busy * worker // workers for worker in range(1, workers)]
        if skipped is not None and busy < count and cuts:
            cuts = np.flatnonzero(~skipped)[cuts].tolist()
        return [0, *cuts, count]
