"""Runs pyglet's own `app/cocoa.py` over X11 windows, on an imitation of AppKit.

As on a Mac, events and timers reach Python through ctypes callbacks, `stop:` takes effect only
after an event, and `terminate:` asks the delegate and then ends the process without unwinding.
"""

# ruff: noqa: N802

import ctypes
import os
import sys
import time
import types
from collections import deque
from contextlib import nullcontext
from functools import partial
from importlib.machinery import PathFinder
from unittest.mock import MagicMock, patch

import pyglet

TERMINATED = 77  # the exit status; a real one is 0


def from_c(function):
    ctypes.CFUNCTYPE(None)(lambda: function() and None)()


class Delegate:
    """The class that pyglet builds with `ObjCSubclass`."""

    objc_class = types.SimpleNamespace(ptr={})  # what `add_method` has added, by selector

    @classmethod
    def alloc(cls):
        return cls()

    @classmethod
    def method(cls, encoding):
        return lambda function: setattr(cls, function.__name__, function)


def add_method(methods, selector, function, encoding):
    kinds = [{"Q": ctypes.c_ulonglong}.get(code, ctypes.c_void_p) for code in encoding.decode()]
    methods[selector] = ctypes.CFUNCTYPE(*kinds)(function)
    return methods[selector]


class Event:
    def __init__(self, action=lambda: None):
        self.action = action

    def type(self):
        return "from the user"


class Application(MagicMock):
    """`NSApp`. It accepts and ignores the messages that are not defined here."""

    events, timers = deque(), deque()

    def _get_child_mock(self, **options):
        return MagicMock(**options)

    def isRunning(self):
        return False

    def setDelegate_(self, delegate):
        self.own_delegate = delegate

    def postEvent_atStart_(self, event, at_start):
        self.events.append(Event())

    def nextEventMatchingMask_untilDate_inMode_dequeue_(self, *arguments):
        return self.events.popleft() if self.events else time.sleep(0.002)

    def sendEvent_(self, event):
        from_c(event.action)

    def run(self):
        self.is_stopping = False
        while True:
            if event := self.nextEventMatchingMask_untilDate_inMode_dequeue_():
                self.sendEvent_(event)
                if self.is_stopping:
                    return
            for timer in list(self.timers):
                from_c(timer)

    def stop_(self, sender):
        self.is_stopping = True

    def terminate_(self, sender):
        ask = self.own_delegate.objc_class.ptr.get("applicationShouldTerminate:")
        if ask is None or ask(None, None, None):
            os._exit(TERMINATED)


APP = Application()


def press_cmd_q():
    """The menu takes it, so no window hears of the key."""
    happen(partial(APP.terminate_, None))


def happen(action):
    APP.events.append(Event(action))


def _schedule(interval, target, selector, info, repeats):
    APP.timers.append(timer := getattr(target, selector.replace(":", "_")))
    return types.SimpleNamespace(invalidate=partial(APP.timers.remove, timer))


def _darwin():
    classes = {"NSApplication": MagicMock(), "NSTimer": MagicMock(), "_AppDelegate": Delegate}
    classes["NSApplication"].sharedApplication = lambda: APP
    classes["NSTimer"].scheduledTimerWithTimeInterval_target_selector_userInfo_repeats_ = _schedule
    darwin = MagicMock(AutoReleasePool=nullcontext, PyObjectEncoding=b"{PyObject=@}")
    darwin.ObjCClass = darwin.cocoapy.ObjCClass = lambda name: classes.get(name, MagicMock())
    darwin.ObjCSubclass, darwin.get_selector = lambda base, name: Delegate, str
    darwin.ObjCInstance, darwin.send_super = lambda it: it, lambda it, selector: it
    darwin.cocoapy.runtime.add_method = add_method
    darwin.cocoapy.runtime.get_chip_model = lambda: "Apple M4"
    return {
        "pyglet.libs.darwin": darwin,
        "pyglet.libs.darwin.cocoapy": darwin.cocoapy,
        "pyglet.libs.darwin.cocoapy.runtime": darwin.cocoapy.runtime,
    }


class _Finder:
    """Whoever first imports `pyglet.app` gets it as on a Mac."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "pyglet.app":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def as_on_a_mac(module):
            with patch.object(pyglet, "compat_platform", "darwin"):
                execute(module)
            module.platform_event_loop.select_devices = set()  # the X11 display signs on here

        spec.loader.exec_module = as_on_a_mac
        return spec


def imitate(loop):
    """`loop` is "polling", or "timer" for the one that Apple silicon may get instead."""
    assert "pyglet.app" not in sys.modules
    pyglet.options.osx_alt_loop = loop == "timer"
    sys.modules.update(_darwin())
    sys.meta_path.insert(0, _Finder)
