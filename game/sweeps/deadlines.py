"""Stops a run that takes too long, even one that is stuck in a loop of the user's own."""

import ctypes
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from footfall.systems.jit.waiting import is_compiling

_POLL = 0.02  # s


class TimeUp(BaseException):
    """Not an `Exception`, so that a script's own handlers let it through."""


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Raise `TimeUp` in this thread after so long. Time spent compiling kernels does not count."""
    if seconds is None:
        yield
        return
    # A signal also ends a sleep, but only the main thread can receive one.
    by_signal = hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
    thread, is_over, guard = threading.get_ident(), threading.Event(), threading.Lock()

    def watch() -> None:
        left, then = seconds, time.monotonic()
        while left > 0 and not is_over.wait(_POLL):
            now = time.monotonic()
            left, then = left - (0 if is_compiling() else now - then), now
        with guard:
            if not is_over.is_set():
                _interrupt(thread, by_signal)

    previous = signal.signal(signal.SIGALRM, _raise_time_up) if by_signal else None
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        try:
            with guard:
                is_over.set()
            watcher.join()
        finally:
            if by_signal:
                signal.signal(signal.SIGALRM, previous)


def _interrupt(thread: int, by_signal: bool) -> None:
    if by_signal:
        signal.pthread_kill(thread, signal.SIGALRM)
    else:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TimeUp))


def _raise_time_up(*_: object) -> None:
    raise TimeUp
