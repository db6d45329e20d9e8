"""Runs scripts, in the order that they were started, at the beginning of each tick."""

import copy
import inspect
import itertools
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from enum import StrEnum
from types import FrameType
from typing import Any, NamedTuple

from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.game.scripts.awaiting import NEXT_TICK, Alarms, ScriptError, Signal, Waits
from footfall.game.world import World
from footfall.systems.arguments import call_error, read_choice
from footfall.systems.schedule import Phase

_NOT_ASYNCIO = (
    "scripts run on the simulation's clock and cannot await anything of asyncio's; "
    "use `await sim.wait(seconds)` or `await me.wait(seconds)`"
)


class ScriptPolicy(StrEnum):
    DROP = "drop"
    RESTART = "restart"


class ScriptCall(NamedTuple):
    """What it takes to start a script."""

    function: Any  # or a coroutine that has been made already
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    owner: int | None = None  # an agent's entity
    whose: str = "the simulation"  # for messages


@atomic_members
class Script:
    """A running script. Await it to wait for it to end."""

    def __init__(self, scheduler: "Scheduler", number: int, call: ScriptCall, label: str) -> None:
        self._scheduler, self._number, self._call, self._label = scheduler, number, call, label
        self._coroutine: Coroutine[Any, None, Any] | None = None
        self._result: Any = None
        self._in_plugin = False  # and so are the listeners that it adds
        self.done = False

    def cancel(self) -> None:
        """End it now. Its action stops, and its `finally` blocks run."""
        if not self.done:
            self._scheduler._store.before_command()
            self._scheduler.end(self)

    def __await__(self) -> Waits[Any]:
        yield [NEXT_TICK]
        while not self.done:
            yield [Signal("script", self._number)]
        return self._result

    def __repr__(self) -> str:
        return f"<Script {self._label}{', done' * self.done}>"

    def __deepcopy__(self, memo: object) -> "Script":
        """In a copy of a simulation, it is over."""
        twin = copy.copy(self)
        twin.done = True
        return twin


def install(world: World) -> None:
    """The plugin that runs scripts."""
    scheduler = world.provide(Scheduler(world))
    world.add_system(scheduler.update, Phase.SCRIPTS, when=scheduler.has_work, calls_user_code=True)
    world.hooks.on_agent_removed.append(scheduler.orphan)


def frame_of_script(script: Script) -> FrameType | None:
    """The innermost of a script's own frames, which is where it is waiting."""
    inner: Any = script._coroutine
    while inspect.iscoroutine(getattr(inner, "cr_await", None)):
        inner = inner.cr_await
    return getattr(inner, "cr_frame", None)


class Scheduler:
    """The running scripts of one world."""

    def __init__(self, world: World) -> None:
        self._store, self._clock, self._schedule = world.store, world.clock, world.schedule
        self.alarms = Alarms()
        self._numbers = itertools.count()
        self.scripts: dict[int, Script] = {}
        self._by_owner: dict[int | None, dict[int, Script]] = {}
        self._orphans: list[Script] = []
        self._running: Script | None = None
        self.due: deque[int] | None = None  # yet to be resumed in this tick; None between ticks

    def has_work(self) -> object:
        return self.scripts or self.due is not None

    def start(self, call: ScriptCall, *, in_plugin: bool = False) -> Script:
        """Check a script, and have it begin in the next tick."""
        script, owner = call.function, call.owner
        name = getattr(script, "__name__", brief(script))
        if inspect.iscoroutinefunction(script):
            if problem := call_error(script, call.arguments, call.keywords):
                raise FootfallError(f"cannot start {name}: {problem}")
        elif not inspect.iscoroutine(script):
            raise FootfallError(f"a script must be an `async def` function, which {name} is not")
        started = Script(self, next(self._numbers), call, f"{name} of {call.whose}")
        started._in_plugin = in_plugin or self._schedule.in_plugin
        self.scripts[started._number] = started
        self._by_owner.setdefault(owner, {})[started._number] = started
        self.alarms.arm(started._number, [NEXT_TICK], self._clock.tick)
        return started

    def calls_to_restart(self, policy: str | None) -> list[ScriptCall]:
        """What a state that is taken now starts when it is restored, under a `scripts=` value."""
        chosen = None if policy is None else read_choice(policy, ScriptPolicy, "scripts= value")
        if chosen == ScriptPolicy.DROP:
            return []
        running = [each for each in self.scripts.values() if each not in self._orphans]
        for script in running:
            if chosen is None:
                raise FootfallError(
                    f"the script {script._label} is running, and cannot be copied; "
                    'pass scripts="drop" or scripts="restart"'
                )
            if not callable(script._call.function):
                raise FootfallError(
                    f"the script {script._label} cannot be restarted, since it is a scenario's own "
                    'function or was given as a coroutine; pass scripts="drop", or move its work '
                    "into a function for `sim.start`"
                )
        return [script._call for script in running]

    def scripts_of(self, owner: int | None) -> list[Script]:
        return list(self._by_owner.get(owner, {}).values())

    def orphan(self, entity: int, row: int) -> None:
        """Have a removed agent's scripts end at the next point where users' code may run."""
        self._orphans += self.scripts_of(entity)
        if self.alarms.sleepers:
            self.alarms.ring("gone", [entity])
            self.alarms.ring("move", [entity])

    def end(self, script: Script) -> None:
        """Close a script, which runs its `finally` blocks."""
        if script.done:
            return
        if script is self._running:
            self._orphans.append(script)  # it ends at its next await
            return
        self._forget(script)
        try:
            if script._coroutine is not None:
                call_user_code(script._coroutine.close)
        except Exception as error:
            raise self._explained(error, script) from error.__cause__

    def abandon_all(self) -> None:
        """End every script, whatever goes wrong in its `finally` blocks: its run is over."""
        self.due = None
        while self.scripts and self._running is None:
            script = next(iter(self.scripts.values()))
            with suppress(Exception):
                self.end(script)
            with suppress(Exception):  # or Python warns that an `async` scenario was never awaited
                if inspect.iscoroutine(script._call.function):
                    script._call.function.close()

    def end_all(self) -> None:
        """End every script, and then those that their `finally` blocks have started."""
        self.due = None
        for _ in range(2):
            for script in list(self.scripts.values()):
                self.end(script)

    def update(self, dt: float) -> None:
        """Resume the scripts that are due. After an exception, it goes on with the next of them."""
        self._end_orphans()
        if self.due is None:
            self.due = deque(self.alarms.due(self._clock.tick, bodies_of(self._store.agents).at))
        while self.due:
            if script := self.scripts.get(self.due.popleft()):
                self._resume(script)
                self._end_orphans()
        self.due = None

    def _end_orphans(self) -> None:
        while self._orphans:
            self.end(self._orphans.pop(0))

    def _resume(self, script: Script) -> None:
        """Run a script to its next `await`, and set the alarms that it asks for."""
        self.alarms.clear(script._number)
        self._running, self._schedule.in_plugin = script, script._in_plugin
        try:
            if script._coroutine is None:
                make, arguments, keywords, *_ = script._call
                script._coroutine = make(*arguments, **keywords) if callable(make) else make
            alarms = call_user_code(script._coroutine.send, None)
            while not isinstance(alarms, list):
                alarms = call_user_code(script._coroutine.throw, ScriptError(_NOT_ASYNCIO))
            self.alarms.arm(script._number, alarms, self._clock.tick)
        except StopIteration as finished:
            script._result = finished.value
            self._forget(script)
        except BaseException as error:  # even the Ctrl-C that ends an endless loop
            self._forget(script)
            raise self._explained(error, script) from error.__cause__
        finally:
            self._running = None

    def _forget(self, script: Script) -> None:
        """Mark a script as done, and wake those that await it."""
        script.done, owner = True, script._call.owner
        del self.scripts[script._number], self._by_owner[owner][script._number]
        if not self._by_owner[owner]:
            del self._by_owner[owner]
        self.alarms.clear(script._number)
        self.alarms.ring("script", [script._number])

    def _explained(self, error: BaseException, script: Script) -> BaseException:
        """A script's exception, with a note of which script it was and when."""
        if isinstance(error, RuntimeError) and "event loop" in str(error):
            error = ScriptError(_NOT_ASYNCIO).with_traceback(error.__traceback__)
        if isinstance(error, Exception):
            error.add_note(f"(in the script {script._label}, at {self._clock.time:.2f} s)")
        return error
