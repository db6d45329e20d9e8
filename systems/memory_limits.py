"""How much more memory this process can have, and the refusal of what would need more."""

import contextlib
import math
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from footfall.components.errors import FootfallError, OutOfMemoryError

T = TypeVar("T")
SEARCH_BYTES_PER_NODE = 48  # a visit and a place in the heap

_NEGLIGIBLE = 16 << 20  # bytes that are not worth asking the system about
_HEADROOM = 256 << 20  # bytes, at most, for the compiler, threads' stacks and the agents
_CGROUPS = Path("/sys/fs/cgroup")


class ArrayCache(LRUCache[Hashable, T]):
    """The latest 64 MB of values, or 1,024 small ones. The newest stays, however large."""

    def __init__(self, bytes_in: Callable[[T], int]) -> None:
        super().__init__(64 << 20, lambda value: min(max(bytes_in(value), 64 << 10), 64 << 20))


class GraphMemory(NamedTuple):
    """The memory that the graph for one size of body will take, and words to refuse it with."""

    graph: float  # bytes, with its tables and the copy that a repair makes
    search: float  # bytes for each search that may visit all of it
    what: str
    advice: str

    def refusal(self, needed: float, limit: str) -> FootfallError:
        """The error for a graph that is over a fixed `limit`."""
        return FootfallError(_too_large_message(self.what, needed, limit, self.advice))

    def require(self, needed: float) -> None:
        """Raise unless the process can have this many more bytes."""
        require_memory(needed, self.what, self.advice)


def require_memory(needed: float, what: str, advice: str) -> None:
    """Raise unless the process can have this many more bytes for `what`."""
    if needed > _NEGLIGIBLE:
        spare = spare_memory() - min(_HEADROOM, needed)
        if needed > spare:
            limit = f"this process can have {_format_bytes(max(spare, 0))} more"
            raise OutOfMemoryError(_too_large_message(what, needed, limit, advice))


def _too_large_message(what: str, needed: float, limit: str, advice: str) -> str:
    size = _format_bytes(needed)
    return f"{what} is too large for memory: it needs about {size}, and {limit}; {advice}"


def spare_memory() -> float:
    """Bytes left under the tightest limit. What other processes use now is not counted."""
    import psutil  # slow to import, and seldom needed

    try:
        used, total = (process := psutil.Process()).memory_info(), psutil.virtual_memory().total
    except (OSError, psutil.Error):  # there is no /proc
        return math.inf
    spare: float = min(total, _cgroup_limit()) - used.rss
    if hasattr(process, "rlimit"):
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                spare = min(spare, limit - size)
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


def _format_bytes(size: float) -> str:
    if size < 1e9:
        return f"{size / 1e6:.0f} MB"
    return f"{size / 1e9:,.1f} GB" if size < 1e15 else f"{size / 1e9:.1e} GB"
