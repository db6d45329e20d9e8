"""Defers Ctrl-C, and the other signals that end work, until the call in hand has finished.

Python runs a signal's handler between any two lines, so its exception would leave the tables half
written. The program's own handlers are set aside during a call, and are put back afterwards.

A handler can interrupt this module too. So it calls only functions written in C: `_signal` and
`_thread` rather than their wrappers, which also take several times as long.
"""

import os
import signal
import sys
import threading
import time
from _signal import getsignal  # type: ignore[import-not-found]
from _signal import signal as set_handler
from _thread import allocate_lock, get_ident, start_new_thread
from collections.abc import Callable
from functools import partial
from traceback import walk_tb
from types import CodeType, FrameType
from typing import Any, TypeVar

T = TypeVar("T")
Handler = Callable[[int, FrameType | None], object]

GRACE = 1.0  # s that one call of the user's code may go on after a signal, before it is stopped
_POLL = 0.02  # s between looks at whether it has
_NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGUSR1", "SIGUSR2"
_SIGNALS = [int(getattr(signal, name)) for name in _NAMES if hasattr(signal, name)]
# Modules in whose own lines a handler never runs. They hold locks or change esper's index.
_FRAGILE = "footfall.components", "footfall.game", "footfall.systems", "esper", "contextlib"


def call_user_code(function: Callable[..., T], *arguments: Any) -> T:
    """Call a system, script or callback. Its frame marks where an exception does no damage."""
    return function(*arguments)


def came_from_user_code(error: BaseException) -> bool:
    """Whether it has passed through `call_user_code` on its way to here."""
    return any(frame.f_code is _USER_CALL for frame, _ in walk_tb(error.__traceback__))


_USER_CALL = call_user_code.__code__
ATOMIC_CODE: set[CodeType] = set()  # no handler runs in what these functions call


def nearest_call(frame: FrameType | None) -> FrameType | None:
    """The nearest frame, from this one outwards, of an atomic call or of `call_user_code`."""
    while frame and frame.f_code is not _USER_CALL and frame.f_code not in ATOMIC_CODE:
        frame = frame.f_back
    return frame


def signal_main_thread(number: int) -> None:
    """Send a signal in the way that also ends a sleep there."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    else:
        signal.raise_signal(number)


class SignalDeferral:
    """Keeps signals from `hold` until `release`. Only the main thread has any to keep."""

    def __init__(self) -> None:
        self._holder: object = None
        self._found: list[object] = []  # the program's handlers, when last looked at
        self._swaps: list[tuple[int, Handler, Handler]] = []  # a signal, its handler, and ours
        self.pending: dict[int, Handler] = {}  # by signal
        self._user_calls: dict[FrameType, float] = {}  # and when each was first found running
        self._repeating: object = None  # names the thread that may repeat a signal
        self._main_thread, self._sending = threading.main_thread().ident or 0, allocate_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def hold(self, holder: object) -> None:
        """Start deferring, unless another holder has already."""
        if self._holder is None and get_ident() == self._main_thread:
            if (found := [*map(getsignal, _SIGNALS)]) != self._found:
                own = (pair for pair in zip(_SIGNALS, found, strict=True) if callable(pair[1]))
                self._swaps = [(key, it, partial(self._defer, it)) for key, it in own]
                self._found = found
            self._holder = holder
            for number, _, ours in self._swaps:
                set_handler(number, ours)

    def release(self, holder: object) -> None:
        """Put the handlers back, and call those whose signals came meanwhile."""
        if self._holder is not holder or get_ident() != self._main_thread:
            return
        try:
            if self.pending:
                self._stop_repeating()
            for number, handler, ours in self._swaps:
                if (latest := set_handler(number, handler)) is not ours:
                    set_handler(number, latest)  # the user's code has set it meanwhile
        finally:
            self._holder = None
            if pending := self.pending:  # no call comes between, at which a handler could run
                self.pending, self._user_calls, self._repeating = {}, {}, None
                _call_each(pending, None)

    def deliver_if_safe(self, frame: FrameType | None) -> None:
        """Call the pending handlers now, if an exception in this frame would damage nothing."""
        if get_ident() == self._main_thread and self._is_safe(frame):
            self._stop_repeating()
            pending, self.pending, self._user_calls, self._repeating = self.pending, {}, {}, None
            _call_each(pending, frame)

    def _defer(self, handler: Handler, number: int, frame: FrameType | None) -> None:
        if self._holder is None:  # the user's code found it in place, and has put it back
            handler(number, frame)
            return
        is_first, self.pending[number] = not self.pending, handler
        if frame is None or not str(frame.f_globals.get("__name__")).startswith(_FRAGILE):
            self.deliver_if_safe(frame)
        if is_first and self.pending:
            self._repeating = token = object()
            try:  # noqa: SIM105
                start_new_thread(self._repeat, (token, number))
            except (RuntimeError, MemoryError):
                pass  # a loop that is stuck then needs Ctrl-C again

    def _is_safe(self, frame: FrameType | None) -> bool:
        """Whether a handler may run: outside any atomic call, or in users' code after its grace."""
        if (call := nearest_call(frame)) is None:
            return True
        now = time.monotonic()
        return call.f_code is _USER_CALL and now - self._user_calls.setdefault(call, now) >= GRACE

    def _repeat(self, token: object, number: int) -> None:
        """On a thread: send the signal again once it is safe, since stuck code never asks."""
        while self._repeating is token:
            time.sleep(_POLL)
            with self._sending:
                frame = sys._current_frames().get(self._main_thread)
                if self._repeating is token and self._is_safe(frame):
                    signal_main_thread(number)

    def _stop_repeating(self) -> None:
        """End the repeats, and wait for the last to arrive, so that no signal counts twice."""
        with self._sending:
            self._repeating = None
        time.sleep(0)

    def _after_fork(self) -> None:
        """The thread that forked is now the main one, and the parent's call is not its own."""
        self.pending, self._user_calls, self._repeating = {}, {}, None
        self._main_thread, self._sending = get_ident(), allocate_lock()
        if self._holder is not None:
            self.release(self._holder)


def _call_each(handlers: dict[int, Handler], frame: FrameType | None) -> None:
    """Call each signal's handler, even after one has raised."""
    if handlers:
        number, handler = handlers.popitem()
        try:
            handler(number, frame)
        finally:
            _call_each(handlers, frame)


DEFERRAL = SignalDeferral()
