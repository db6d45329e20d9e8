"""Makes each public call atomic: no other thread's call, and no Ctrl-C, lands in the middle.

Kernels trust every index, so either would otherwise end in a crash or a wrong result.
"""

import functools
import inspect
import os
import sys
import threading
import time
from collections.abc import Callable
from operator import attrgetter
from threading import get_ident
from typing import Any, TypeVar, cast
from weakref import WeakSet

from footfall.components.errors import FootfallError, OutOfMemoryError
from footfall.components.interrupts import ATOMIC_CODE, DEFERRAL, came_from_user_code, nearest_call

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

_HANDOVER = 1e-4  # s of pause after a call, in which a waiting thread can take the lock
DEADLOCK_PATIENCE = 10.0  # s that a call waits for users' code that does not move
_FORK_PATIENCE = 1.0  # s that a fork waits for another thread's call to end
_PUBLIC_DUNDERS = {"__bool__", "__getitem__", "__iter__", "__len__", "__repr__", "__enter__"}
_PUBLIC_DUNDERS |= {"__exit__", "__copy__", "__deepcopy__", "__getattr__", "__setattr__"}

_this_thread = threading.local()


class CallLock:
    """A re-entrant lock that threads get in turn, and that defers signals while it is held."""

    def __init__(self) -> None:
        self.commands = 0  # that have begun under it
        self.commanded: Any = None  # the store of the latest
        self._owner = 0  # thread
        self._stall: tuple[object, float] = None, 0.0  # where that was seen, and since when
        self._renew()
        _locks.add(self)

    def __enter__(self) -> None:
        if self.is_mine():
            self._depth += 1
        else:
            self.take()

    def __exit__(self, *error: object) -> None:
        self.give_back()

    def take(self) -> None:
        """Acquire it, for a thread that does not have it."""
        try:
            if self._lock.acquire(False) or self._wait():
                self._owner = get_ident()
                DEFERRAL.hold(self)
        except BaseException:  # a signal came before it could be deferred
            self.give_back()
            raise

    def give_back(self) -> None:
        """Undo the latest `take` or `__enter__`."""
        if not self.is_mine():
            return
        if self._depth:
            self._depth -= 1
            return
        self.commanded = None
        self._lock.release()
        if self._waiting:  # Python's locks are not fair: a loop would take it straight back
            self._stall = None, 0.0
            time.sleep(_HANDOVER)
        DEFERRAL.release(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of what holds it gets a lock of its own."""
        return CallLock, ()

    def note_command(self, store: Any) -> None:
        """Note that the call in hand may write to this store from now on."""
        self.commands, self.commanded = self.commands + 1, store

    def _wait(self) -> bool:
        """Wait for the lock. False for a finalizer, which would wait for ever, and goes without."""
        if sys.is_finalizing() or hasattr(_this_thread, "is_worker"):
            return False
        try:
            self._waiting.add(get_ident())
            while not self._lock.acquire(timeout=DEADLOCK_PATIENCE / 100):
                self._check_for_deadlock()
            return True
        finally:
            self._waiting.discard(get_ident())

    def _check_for_deadlock(self) -> None:
        """Raise if the owner has long stood at one place in users' code, perhaps waiting for us."""
        frame, now = sys._current_frames().get(self._owner), time.monotonic()
        call = nearest_call(frame)
        is_ours = call is not None and call.f_code in ATOMIC_CODE
        place = None if is_ours or frame is None else (frame, frame.f_lasti)
        known, since = self._stall
        if place is None or place != known:
            self._stall = place, now
        elif now - since >= DEADLOCK_PATIENCE:
            raise FootfallError(
                "this call has to wait for another thread's tick or `with sim.active()`, whose own "
                f"code has not moved for {DEADLOCK_PATIENCE:g} s; if that is waiting for this "
                "thread, make the calls there, and pass their results"
            )

    def _renew(self) -> None:
        self._lock, self._depth = threading.RLock(), 0  # of the blocks within the outermost
        self.is_mine: Callable[[], bool] = self._lock._is_owned  # type: ignore[attr-defined]
        self._waiting: set[int] = set()

    def _before_fork(self) -> None:
        self._waiting.add(get_ident())
        self._lock.acquire(timeout=_FORK_PATIENCE)
        self._waiting.discard(get_ident())

    def _after_fork(self) -> None:
        if self.is_mine():
            self._lock.release()

    def _after_fork_in_child(self) -> None:
        """Start afresh, since the parent's call does not go on here."""
        if self.commanded is not None and not self.is_mine():
            self.commanded.damage = "the process was forked during another thread's call"
        self.commanded = None
        self._renew()


class _NoLock(CallLock):
    def _renew(self) -> None:
        super()._renew()
        self.is_mine = lambda: True


_locks: WeakSet[CallLock] = WeakSet()
# One for all simulations, since esper has one current world for the whole process.
SIMULATIONS = CallLock()
NO_LOCK: CallLock = _NoLock()  # for what belongs to no simulation


def mark_worker_thread() -> None:
    """Say that this thread works for whoever holds the lock, and so must never wait for it.

    The garbage collector runs the `finally` blocks of dropped scripts on any thread.
    """
    _this_thread.is_worker = True


def atomic(function: F, lock_of: Callable[[Any], CallLock] | None = None) -> F:
    """Make a function hold `SIMULATIONS`, or the lock that `lock_of` finds on its first argument.

    It also turns a `MemoryError` into a `FootfallError`.
    """

    def atomic_call(*arguments: Any, **keywords: Any) -> Any:
        lock = lock_of(arguments[0]) if lock_of else SIMULATIONS
        if is_outermost := not lock.is_mine():
            lock.take()
        commands = lock.commands
        try:
            result = function(*arguments, **keywords)
        except MemoryError as error:
            raise _explained(error, function, lock, commands) from None
        finally:
            if is_outermost:
                lock.give_back()
        if DEFERRAL.pending:  # the caller may be an endless loop that is seldom in its own code
            DEFERRAL.deliver_if_safe(sys._getframe(1))
        return result

    ATOMIC_CODE.add(atomic_call.__code__)
    return left_unwrapped(cast(F, functools.update_wrapper(atomic_call, function)))


def left_unwrapped(function: F) -> F:
    """Keep `atomic_members` off a method that needs no lock, or lets others in between steps."""
    vars(function)["is_atomic"] = True
    return function


def atomic_members(kind: C) -> C:
    """Make a class's own public methods and properties atomic.

    If it has a `_call_lock`, each instance uses that one.
    """
    lock_of = attrgetter("_call_lock") if hasattr(kind, "_call_lock") else None

    def wrapped(function: Any) -> Any:
        is_due = inspect.isfunction(function) and not hasattr(function, "is_atomic")
        return atomic(function, lock_of) if is_due else function

    for name, member in list(vars(kind).items()):
        if name in _PUBLIC_DUNDERS or not name.startswith("_"):
            if isinstance(member, property):
                setattr(kind, name, property(wrapped(member.fget), wrapped(member.fset)))
            elif inspect.isfunction(member):
                setattr(kind, name, wrapped(member))
    return kind


def _explained(error: MemoryError, function: Any, lock: CallLock, commands: int) -> MemoryError:
    """The error to raise. A command that had begun may have left its store half written."""
    if isinstance(error, FootfallError) or came_from_user_code(error):
        return error
    cause = f"the process ran out of memory in {function.__name__.strip('_')}"
    if lock.commands != commands and lock.commanded is not None:
        lock.commanded.damage = cause
    return OutOfMemoryError(cause).with_traceback(error.__traceback__)


def _after_fork_in_child() -> None:
    for lock in _locks:
        lock._after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=SIMULATIONS._before_fork,
        after_in_parent=SIMULATIONS._after_fork,
        after_in_child=_after_fork_in_child,
    )
