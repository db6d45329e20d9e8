"""A cache of arrays that is bounded by their size."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")
_MOST_BYTES, _MOST_ITEMS = 64 << 20, 1024


class Recent(Generic[T]):
    """The least recently used goes first. The newest always stays."""

    def __init__(self) -> None:
        self._items: dict[Hashable, T] = {}

    def get(self, key: Hashable, make: Callable[[], T], bytes_each: int) -> T:
        items = self._items
        found = items[key] = items.pop(key) if key in items else make()
        if len(items) > min(max(_MOST_BYTES // (bytes_each + 1), 1), _MOST_ITEMS):
            del items[next(iter(items))]
        return found
