"""Has pyglet's event loop end on macOS as it does on Linux, by returning or raising.

Left alone there, it answers Ctrl-C and Quit by ending the process on the spot, with no `finally`
block run. And its handlers are called from C, which prints an exception and carries on.
"""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import pyglet

_PYTHONS_HANDLERS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}
_TERMINATE_CANCEL, _TERMINATE_NOW = 0, 1  # NSApplicationTerminateReply

_shown: list[Any] = []  # windows


@contextmanager
def keeping_signals() -> Iterator[None]:
    """Undo the signal handlers that importing `pyglet.app` installs, now or earlier."""
    before = {number: signal.getsignal(number) for number in _PYTHONS_HANDLERS}
    try:
        yield
    finally:
        for number, handler in before.items():
            if _is_pyglets(signal.getsignal(number)):
                is_lost = handler is None or _is_pyglets(handler)
                signal.signal(number, _PYTHONS_HANDLERS[number] if is_lost else handler)
                _let_ctrl_c_out_of(pyglet.app.event_loop)


def run(window: Any) -> None:
    """Run pyglet's loop until it is told to exit. Meanwhile, Quit asks the window to close."""
    if delegate := getattr(pyglet.app.platform_event_loop, "appdelegate", None):
        _take_over_quit(delegate)
    _shown.append(window)
    try:
        with _raising_from_callbacks(), _sparing_old_objects():
            pyglet.app.run(None)  # which would leave a callback of its own behind
    finally:
        _shown.remove(window)


@contextmanager
def _sparing_old_objects() -> Iterator[None]:
    """Keep what exists now from the garbage collector, which takes several frames over it all."""
    was_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not was_frozen:
            gc.unfreeze()


def _is_pyglets(handler: object) -> bool:
    return getattr(handler, "__module__", None) == "pyglet.app.cocoa"


@cache
def _let_ctrl_c_out_of(loop: Any) -> None:
    """Have Ctrl-C end a loop that the program runs itself, as pyglet's handler used to."""
    loop.run = _raising_from_callbacks()(loop.run)


@contextmanager
def _raising_from_callbacks() -> Iterator[None]:
    """Stop the loop at an exception that cannot get through C, and raise that afterwards."""
    errors: list[BaseException] = []
    usual, thread = sys.unraisablehook, threading.current_thread()

    def keep(report: "sys.UnraisableHookArgs") -> None:
        error, where = report.exc_value, report.err_msg or ""
        counts = "ctypes callback" in where or isinstance(error, KeyboardInterrupt)
        if error is not None and counts and threading.current_thread() is thread:
            errors.append(error)
            pyglet.app.exit()
        else:
            usual(report)

    sys.unraisablehook = keep
    try:
        yield
    finally:
        sys.unraisablehook = usual
    if errors:
        raise errors[0]


@cache
def _take_over_quit(delegate: Any) -> object:
    """Have Cmd+Q, the menu and the Dock close our windows, rather than end the process.

    Returns the C function, which the cache keeps alive.
    """
    from pyglet.libs.darwin.cocoapy import runtime

    def should_terminate(*_: object) -> int:
        for window in _shown:
            pyglet.app.platform_event_loop.post_event(window, "on_close")
        return _TERMINATE_CANCEL if _shown else _TERMINATE_NOW

    return runtime.add_method(  # type: ignore[no-untyped-call]
        delegate.objc_class.ptr, "applicationShouldTerminate:", should_terminate, b"Q@:@"
    )
