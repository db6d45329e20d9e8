"""Long computations that are done a step at a time, as work is paid for them."""

from collections.abc import Callable, Generator
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")

# Yields, between its steps, what they cost in work units. Where they break and what they cost
# must depend on the inputs alone.
Steps: TypeAlias = Generator[int, None, T]

IN_FULL = 1 << 60  # work units that pay for anything


class Chore(Generic[T]):
    """Its answers depend only on the sum that is named, never on how far it has really got.

    So that sum is all the state there is, and a new chore stands in for one that was dropped.
    """

    def __init__(self, begin: Callable[[], Steps[T]]) -> None:
        self._begin: Callable[[], Steps[T]] | None = begin
        self._steps: Steps[T] | None = None
        self._result: T | None = None
        self.price = 0  # of the steps so far; of them all, once there is a result

    def result_for(self, paid: int) -> T | None:
        """The result, if this much work in all is enough for it."""
        while self._begin is not None and self.price <= paid:
            self._steps = self._steps or self._begin()
            try:
                self.price += next(self._steps)
            except StopIteration as end:
                self._result, self._begin, self._steps = end.value, None, None
            except BaseException:
                self._steps, self.price = None, 0  # an interrupted generator cannot go on
                raise
        return self._result if self.price <= paid else None

    def pay(self, paid: int, budget: int) -> tuple[int, int]:
        """Add up to `budget` to `paid`. Returns the new sum, or IN_FULL, and what was spent."""
        if paid == IN_FULL:
            return IN_FULL, 0
        if self.result_for(paid + budget) is None:
            return paid + budget, budget
        return IN_FULL, self.price - paid


def finish(steps: Steps[T]) -> T:
    """Take every step now."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result


def spans(count: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]
