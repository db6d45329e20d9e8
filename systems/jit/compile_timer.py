"""Says that a program is waiting for the compiler, and keeps count of how long it has."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_NOTICE = "Compiling kernels. This happens once, and takes about half a minute."

_depth, _seconds = 0, 0.0
_has_announced = _always_announces = False


def announce_without_terminal() -> None:
    """Print the notice even if stderr is no terminal, as a command may and a library should not."""
    global _always_announces
    _always_announces = True


@contextmanager
def compiling() -> Iterator[None]:
    """Count the time inside as compiling, and announce it once.

    The garbage collector is paused, since compiling makes millions of objects that all stay alive.
    """
    global _depth, _seconds, _has_announced
    if not _has_announced and sys.stderr and (_always_announces or sys.stderr.isatty()):
        print(_NOTICE, file=sys.stderr, flush=True)
    _has_announced, began = True, time.perf_counter()
    was_collecting = gc.isenabled()
    program_freezes = was_collecting and gc.get_freeze_count() > 0
    _depth += 1
    try:
        gc.disable()
        yield
    finally:
        if was_collecting:
            gc.freeze()
            if not program_freezes:
                gc.unfreeze()  # straight into the oldest generation, without a look at any
            gc.enable()
        _depth -= 1
        _seconds += 0.0 if _depth else time.perf_counter() - began


def is_compiling() -> bool:
    """Whether any thread is waiting for a kernel now."""
    return _depth > 0


def working_time() -> float:
    """A clock in seconds, for display only, that leaves out compiling."""
    return time.perf_counter() - _seconds
