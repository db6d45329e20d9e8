"""Says why a program is waiting for the compiler, and keeps count of how long it has."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_NOTICE = "Compiling kernels. This happens once, and takes about half a minute."


@dataclass
class _Account:
    depth: int = 0
    seconds: float = 0.0
    has_told: bool = False
    tells_pipes: bool = False


_account = _Account()


def announce_without_terminal() -> None:
    """A library writes only to a terminal. A command may write wherever its errors go."""
    _account.tells_pipes = True


@contextmanager
def compiling() -> Iterator[None]:
    if not _account.has_told and sys.stderr and (_account.tells_pipes or sys.stderr.isatty()):
        print(_NOTICE, file=sys.stderr, flush=True)
    _account.has_told, began = True, time.perf_counter()
    _account.depth += 1
    try:
        with _gc_paused():
            yield
    finally:
        _account.depth -= 1
        _account.seconds += 0.0 if _account.depth else time.perf_counter() - began


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Compiling makes millions of objects that all stay alive, so collecting only wastes time."""
    if not gc.isenabled():
        yield
        return
    program_freezes = gc.get_freeze_count() > 0
    gc.disable()
    try:
        yield
    finally:
        # Thawing puts them straight in the oldest generation, without a look at any.
        gc.freeze()
        if not program_freezes:
            gc.unfreeze()
        gc.enable()


def is_compiling() -> bool:
    """Whether any thread is waiting for a kernel now."""
    return _account.depth > 0


def working_time() -> float:
    """A clock in seconds, for display only, that leaves out compiling."""
    return time.perf_counter() - _account.seconds
