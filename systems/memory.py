"""How much more memory this process can have, and the refusal of what would need more."""

import contextlib
import math
import os
import sys
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from footfall.components.errors import FootfallError, OutOfMemoryError

T = TypeVar("T")
SEARCH_BYTES_PER_NODE = 48  # a visit and a place in the heap

_TRIFLING = 16 << 20  # bytes that are not worth asking the system about
_HEADROOM = 256 << 20  # bytes, at most, for the compiler, threads' stacks and the agents
_CGROUPS = Path("/sys/fs/cgroup")


class ArrayCache(LRUCache[Hashable, T]):
    """The latest 64 MB of values, or 1,024 small ones. The newest stays, however large."""

    def __init__(self, bytes_in: Callable[[T], int]) -> None:
        super().__init__(64 << 20, lambda value: min(max(bytes_in(value), 64 << 10), 64 << 20))


class Need(NamedTuple):
    """What one size of body will take."""

    graph: float  # bytes, with its tables and the copy that a repair makes
    search: float  # bytes for each search that may visit all of it
    what: str
    way_out: str

    def refusal(self, needed: float, limit: str) -> FootfallError:
        return FootfallError(_too_large(self.what, needed, limit, self.way_out))

    def insist_on(self, needed: float) -> None:
        """Raise unless the process can have this many more bytes."""
        require_memory(needed, self.what, self.way_out)


def require_memory(needed: float, what: str, way_out: str) -> None:
    """Raise unless the process can have this many more bytes for `what`."""
    if needed > _TRIFLING:
        spare = spare_memory() - min(_HEADROOM, needed)
        if needed > spare:
            limit = f"this process can have {_in_words(max(spare, 0))} more"
            raise OutOfMemoryError(_too_large(what, needed, limit, way_out))


def _too_large(what: str, needed: float, limit: str, way_out: str) -> str:
    size = _in_words(needed)
    return f"{what} is too large for memory: it needs about {size}, and {limit}; {way_out}"


def spare_memory() -> float:
    """Bytes left under the tightest limit. What other processes use now is not counted."""
    if sys.platform == "win32":
        return math.inf
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    mapped = resident = data = 0
    with contextlib.suppress(OSError):
        pages = Path("/proc/self/statm").read_text().split()
        mapped, resident, data = (int(pages[index]) * page for index in (0, 1, 5))
    spare = min(os.sysconf("SC_PHYS_PAGES") * page, _cgroup_limit()) - resident
    for kind, used in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            spare = min(spare, limit - used)
    return spare


@cache
def _cgroup_limit() -> float:
    """The least of the limits on this process's group and those above it, in either version."""
    groups, least = ["0::/", "0:memory:/"], math.inf
    with contextlib.suppress(OSError):
        groups += Path("/proc/self/cgroup").read_text().splitlines()
    for _, controller, name in (line.split(":", 2) for line in groups):
        if controller in ("", "memory"):
            group = Path(name.lstrip("/"))
            file = "memory.limit_in_bytes" if controller else "memory.max"
            for folder in (group, *group.parents):
                with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                    least = min(least, int((_CGROUPS / controller / folder / file).read_text()))
    return least


def _in_words(size: float) -> str:
    if size < 1e9:
        return f"{size / 1e6:.0f} MB"
    return f"{size / 1e9:,.1f} GB" if size < 1e15 else f"{size / 1e9:.1e} GB"
