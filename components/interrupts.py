"""Defers Ctrl-C, and the other signals that end work, until the call in hand has finished.

Python runs a signal's handler between any two lines, so its exception would leave the tables half
written. The program's own handlers are set aside during a call, and are put back afterwards. That
uses `_signal`, since the functions of `signal` spend 3 µs a call on making enums.
"""

import os
import signal
import threading
import time
from _signal import getsignal  # type: ignore[import-not-found]
from _signal import signal as set_handler
from collections.abc import Callable
from functools import partial
from threading import get_ident
from traceback import walk_stack, walk_tb
from types import CodeType, FrameType
from typing import Any, TypeVar

T = TypeVar("T")
Handler = Callable[[int, FrameType | None], object]

GRACE = 1.0  # s that one call of the user's code may go on after a signal, before it is stopped
_RETRY = 0.02  # s between attempts after that
_CTRL_C, _TERMINATE = int(signal.SIGINT), int(signal.SIGTERM)
_ALARM = int(getattr(signal, "SIGALRM", _CTRL_C))  # Windows has none
# Modules in whose own lines a handler never runs. They hold locks or change esper's index.
_FRAGILE = "footfall.components", "footfall.game", "footfall.systems", "esper", "contextlib"


def call_user_code(function: Callable[..., T], *arguments: Any) -> T:
    """Call a system, script or callback. Its frame marks where an exception does no damage."""
    return function(*arguments)


def came_from_user_code(error: BaseException) -> bool:
    """Whether it has passed through `call_user_code` on its way to here."""
    return any(frame.f_code is _USER_CALL for frame, _ in walk_tb(error.__traceback__))


_USER_CALL = call_user_code.__code__


def signal_main_thread(number: int) -> None:
    """Send a signal in the way that also ends a sleep there."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    else:
        signal.raise_signal(number)


class SignalDeferral:
    """Keeps signals from `hold` until `release`. Only the main thread has any to keep."""

    def __init__(self) -> None:
        self.pending: dict[int, Handler] = {}  # by signal
        self.atomic_code: set[CodeType] = set()  # no handler runs in what these functions call
        self._holder: object = None
        self._found: tuple[object, ...] = ()  # the program's handlers, when last looked at
        self._swaps: list[tuple[int, Handler, Handler]] = []  # a signal, its handler, and ours
        self._user_calls: dict[FrameType, float] = {}  # and when a signal first found each running
        self._repeater: _Repeater | None = None
        self._main_thread = threading.main_thread().ident
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._adopt_this_thread)

    def hold(self, holder: object) -> None:
        """Start deferring, unless another holder has already."""
        if self._holder is None and get_ident() == self._main_thread:
            found = getsignal(_CTRL_C), getsignal(_TERMINATE), getsignal(_ALARM)
            if found != self._found:
                self._plan_swaps(found)
            self._holder = holder
            for number, _, ours in self._swaps:
                set_handler(number, ours)

    def release(self, holder: object) -> None:
        """Put the handlers back, and call those whose signals came meanwhile."""
        if self._holder is not holder or get_ident() != self._main_thread:
            return
        try:
            if self._repeater:
                self._repeater.stop()
            for number, handler, ours in self._swaps:
                if (latest := set_handler(number, handler)) is not ours:
                    set_handler(number, latest)  # the user's code has set it meanwhile
        finally:
            self._holder = None
            if pending := self.pending:  # no call comes between, at which a handler could run
                self.pending, self._user_calls, self._repeater = {}, {}, None
                _call_each(pending, None)

    def deliver_if_safe(self, frame: FrameType | None) -> None:
        """Call the pending handlers now, if an exception in this frame would damage nothing."""
        if get_ident() == self._main_thread and self._is_safe(frame):
            self._deliver(frame)

    def _plan_swaps(self, found: tuple[Any, ...]) -> None:
        pairs = dict(zip((_CTRL_C, _TERMINATE, _ALARM), found, strict=True)).items()
        self._swaps = [(key, it, partial(self._defer, it)) for key, it in pairs if callable(it)]
        self._found = found

    def _defer(self, handler: Handler, number: int, frame: FrameType | None) -> None:
        if self._holder is None:  # the user's code found it in place, and has put it back
            handler(number, frame)
            return
        self.pending[number] = handler
        module = str(frame.f_globals.get("__name__")) if frame else ""
        if self._is_safe(frame) and not module.startswith(_FRAGILE):
            self._deliver(frame)
        elif self._repeater is None:
            self._repeater = _Repeater(number, self)
            self._repeater.start()

    def _is_safe(self, frame: FrameType | None) -> bool:
        """Outside every atomic call it is; and in the user's code, once that has had its grace."""
        for each, _ in walk_stack(frame) if frame else ():
            if each.f_code in self.atomic_code:
                return False
            if each.f_code is _USER_CALL:
                now = time.monotonic()
                return now - self._user_calls.setdefault(each, now) >= GRACE
        return True

    def _deliver(self, frame: FrameType | None) -> None:
        if self._repeater:
            self._repeater.stop()
        pending, self.pending, self._user_calls, self._repeater = self.pending, {}, {}, None
        _call_each(pending, frame)

    def _adopt_this_thread(self) -> None:
        """After a fork, the thread that forked is the main one, and no signal is its own."""
        self.pending, self._user_calls, self._repeater = {}, {}, None
        holder, has_changed = self._holder, get_ident() != self._main_thread
        self._main_thread = get_ident()
        if has_changed and holder is not None:
            self.release(holder)


def _call_each(handlers: dict[int, Handler], frame: FrameType | None) -> None:
    """Even after one has raised."""
    if handlers:
        number, handler = handlers.popitem()
        try:
            handler(number, frame)
        finally:
            _call_each(handlers, frame)


class _Repeater(threading.Thread):
    """Sends a deferred signal again, since code that is stuck never asks whether one came."""

    def __init__(self, number: int, deferral: SignalDeferral) -> None:
        super().__init__(name="footfall-signal", daemon=True)
        self._number, self._deferral, self._is_over = number, deferral, threading.Event()

    def run(self) -> None:
        delay = GRACE
        while not self._is_over.wait(delay) and self._deferral._repeater is self:
            signal_main_thread(self._number)
            delay = _RETRY

    def stop(self) -> None:
        """Returns once the last signal that it sent has arrived, so that none counts twice."""
        self._is_over.set()
        self.join()
        time.sleep(0)


DEFERRAL = SignalDeferral()
