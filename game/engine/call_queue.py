"""Calls that are due at the end of a tick, kept so that an exception loses only its own."""

from collections import deque
from collections.abc import Callable

Call = Callable[[], object]


class CallQueue(deque[Call]):
    """Each call is taken off before it is made, so none is made twice."""

    def put_first(self, *calls: Call) -> None:
        """Have these made next, in this order."""
        self.extendleft(reversed(calls))

    def run(self) -> None:
        """Make every call, those that are added meanwhile too."""
        while self:
            self.popleft()()
