"""Stops a run that takes too long, even one that is stuck in a loop of the user's own."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from types import FrameType

from footfall.components.interrupts import signal_main_thread
from footfall.systems.jit.compiler import is_compiling

_POLL = 0.02  # s


class TimeUp(BaseException):
    """A deadline has passed. Not an `Exception`, so that a script's handlers let it through."""


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Raise `TimeUp` in this thread after so long. Time spent compiling kernels does not count."""
    if seconds is None:
        yield
        return
    is_over, guard = threading.Event(), threading.Lock()

    def watch(interrupt: Callable[[], object]) -> None:
        left, then = seconds, time.monotonic()
        while left > 0 and not is_over.wait(_POLL):
            now = time.monotonic()
            left, then = left - (0 if is_compiling() else now - then), now
        with guard:
            if not is_over.is_set():
                interrupt()

    # A signal also ends a sleep, but only the main thread can receive one. In any other, the
    # exception is raised when that next runs Python.
    thread, error = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(TimeUp)
    inject = partial(ctypes.pythonapi.PyThreadState_SetAsyncExc, thread, error)
    is_main = threading.current_thread() is threading.main_thread()
    with _by_signal() if is_main else nullcontext(inject) as interrupt:
        watcher = threading.Thread(target=watch, args=(interrupt,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            with guard:
                is_over.set()
            watcher.join()


@contextmanager
def _by_signal() -> Iterator[Callable[[], object]]:
    """Yield a function that raises `TimeUp` in the main thread, by a signal.

    Windows has no SIGALRM, and only SIGINT ends a sleep there. Ctrl-C keeps its own effect.
    """
    number, is_due = getattr(signal, "SIGALRM", signal.SIGINT), False

    def handle(received: int, frame: FrameType | None) -> None:
        nonlocal is_due
        if is_due:
            is_due = False
            raise TimeUp
        if callable(previous):
            previous(received, frame)

    def interrupt() -> None:
        nonlocal is_due
        is_due = True
        signal_main_thread(number)

    previous = signal.signal(number, handle)
    try:
        yield interrupt
    finally:
        signal.signal(number, previous)
