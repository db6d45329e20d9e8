"""Ties a worker's life to the sweep's, which may be killed with no chance to tidy up."""

import ctypes
import os
import signal
import sys
import threading
import time

_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_POLL = 0.2  # s


def end_with(parent: int) -> None:
    """End this process when the one that started it ends."""
    if os.name != "posix":
        return  # a parent's number does not change there when it ends
    if sys.platform == "linux":
        # The system's own signal also ends code that never lets go of the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    _leave_if_orphaned(parent)  # it may have ended while this process was starting
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    while True:
        time.sleep(_POLL)
        _leave_if_orphaned(parent)


def _leave_if_orphaned(parent: int) -> None:
    if os.getppid() != parent:
        os._exit(1)
