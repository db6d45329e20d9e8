"""Long computations that are done a step at a time, within a budget of work."""

from collections.abc import Callable, Generator
from typing import Any, Generic, TypeAlias, TypeVar, cast

import numpy as np

from footfall.components.records import Array

T = TypeVar("T")

# Yields, between its steps, what they cost in work units. Where they break and what they cost
# must depend on the inputs alone.
Steps: TypeAlias = Generator[int, None, T]

FINISHED = 1 << 60  # work units that are enough for anything
_BYTES_PER_STEP, _BYTES_PER_WORK_UNIT = 1 << 19, 220  # of fresh memory


class SlicedTask(Generic[T]):
    """A computation whose answers depend only on the work named, not on how far it has got.

    So that number is all the state there is, and a new task stands in for one that was dropped.
    """

    def __init__(self, begin: Callable[[], Steps[T]]) -> None:
        self._begin: Callable[[], Steps[T]] | None = begin
        self._steps: Steps[T] | None = None
        self._result: T | None = None
        self.work = 0  # of the steps so far; of them all, once there is a result

    def result_for(self, work_done: int) -> T | None:
        """The result, if this much work in all is enough for it."""
        while self._begin is not None and self.work <= work_done:
            self._steps = self._steps or self._begin()
            try:
                self.work += next(self._steps)
            except StopIteration as end:
                self._result, self._begin, self._steps = end.value, None, None
            except BaseException:
                self._steps, self.work = None, 0  # an interrupted generator cannot go on
                raise
        return self._result if self.work <= work_done else None

    def result(self) -> T:
        """The result, once every step that is left has been taken."""
        return cast(T, self.result_for(FINISHED))

    def advance(self, work_done: int, budget: int) -> tuple[int, int]:
        """Work for up to `budget`. Returns the new `work_done`, or FINISHED, and what was spent."""
        if work_done == FINISHED:
            return FINISHED, 0
        if self.result_for(work_done + budget) is None:
            return work_done + budget, budget
        return FINISHED, self.work - work_done


def spans(count: int, size: int) -> list[slice]:
    """Slices of up to `size` items that cover `count`."""
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def allocated(count: int, kind: Any) -> Steps[Array]:
    """An array of zeros. Fresh memory is slow to get, so it is taken a step at a time."""
    if count * np.dtype(kind).itemsize <= _BYTES_PER_STEP:  # the process has so little to hand
        return np.zeros(count, kind)
    array = np.empty(count, kind)
    for span in spans(array.nbytes, _BYTES_PER_STEP):
        yield (span.stop - span.start) // _BYTES_PER_WORK_UNIT
        array.view(np.uint8)[span] = 0
    return array
