"""Runs scripts, in the order that they were started, at the beginning of each tick."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, MethodType
from typing import Annotated, Any, NamedTuple

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, brief
from footfall.components.flows import FlowEntity
from footfall.components.records import Bounds
from footfall.components.store import Resource
from footfall.game.resuming.call_stack import CallStack, PendingCall, SavedCall
from footfall.game.resuming.rewriting import rewrite_ahead
from footfall.game.scripts.awaiting import PENDING, Finished, Progress, ScriptError, Waitable
from footfall.game.world import World
from footfall.systems.actions.table import ActionTable
from footfall.systems.arguments import call_error
from footfall.systems.schedule import Origin, Phase

_NOT_ASYNCIO = (
    "scripts run on the simulation's clock and cannot await anything of asyncio's; "
    "use `await sim.wait(seconds)` or `await me.wait(seconds)`"
)
_CANCELLED = "a script that is being cancelled cannot await; have its `finally` block start another"


class ScriptCall(NamedTuple):
    """What it takes to start a script."""

    function: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    owner: int | None = None  # an agent's entity
    whose: str = "the simulation"  # for messages


class SourceScript(NamedTuple):
    """The script that a source starts for each agent that it lets in."""

    function: Any
    in_plugin: bool


@atomic_members
@dataclass(eq=False, repr=False)
class Script(Waitable):
    """A running script. Await it to wait for it to end."""

    _world: World
    _number: int
    _label: str
    _result: Any = None

    @property
    def done(self) -> bool:
        """Whether it has ended, or been cancelled."""
        return self._task is None

    def cancel(self) -> None:
        """End it now. Its action stops, and its `finally` blocks run."""
        if (task := self._task) is not None:
            self._world.store.before_command()
            self._world.get(Scheduler).end(task)

    def __repr__(self) -> str:
        return f"<Script {self._label}{', done' * self.done}>"

    @property
    def _task(self) -> "RunningScript | None":
        """None too if a restore has given its number to another."""
        task = self._world.get(Scheduler).tasks.get(self._number)
        return task if task is not None and task.script is self else None

    def _poll(self, progress: Progress) -> Any:
        _, is_new = progress.next_row(self._world)
        if (task := self._task) is None:
            return self._result
        task.waiters += (progress.script,) * is_new
        return PENDING


@dataclass(eq=False)
class RunningScript:
    """All that there is to a running script. In a saved state, `calls` stand for its `stack`."""

    script: Script
    call: ScriptCall
    origin: Origin  # of what it adds
    ancestors: tuple[int, ...]  # the running scripts that led to its being started
    waiters: tuple[int, ...] = ()  # the scripts to wake when it ends
    awaited: Waitable | None = None  # None before it begins, and while it runs
    rows: tuple[int, ...] = ()  # of the action table
    held: tuple[tuple[int, Any], ...] = ()  # as in `Progress`
    calls: tuple[SavedCall, ...] = ()
    stack: CallStack | None = None

    @property
    def number(self) -> int:
        return self.origin.script

    @property
    def label(self) -> str:
        return self.script._label

    def with_calls(self, calls: tuple[SavedCall, ...], stack: CallStack | None) -> "RunningScript":
        """A copy, for a saved state or from one."""
        twin = object.__new__(RunningScript)
        vars(twin).update(vars(self), calls=calls, stack=stack)
        return twin


@dataclass
class ScriptQueue(Resource, key="scripts", is_hashed=False):
    """Whose turn it is. Scripts are known by their numbers, from 1."""

    started: Annotated[int, Bounds(0)] = 0
    woken: list[int] = field(default_factory=list)  # for the next tick
    due: list[int] | None = (
        None  # yet to be resumed in this tick, the next last; None between ticks
    )
    ending: list[int] = field(default_factory=list)  # at the next point where users' code may run


def install(world: World) -> None:
    """The plugin that runs scripts."""
    scheduler, queue = world.provide(Scheduler(world)), world.resource(ScriptQueue)

    def has_work() -> object:
        return scheduler.tasks or queue.due is not None

    world.add_system(
        scheduler.update, Phase.SCRIPTS, when=has_work, calls_user_code=True, is_first=True
    )
    world.hooks.on_agent_removed.append(scheduler.orphan)
    world.hooks.on_reset += [lambda: scheduler.of_sources.clear(), scheduler.functions.clear]
    world.hooks.on_source_spawned.append(scheduler.start_for_source)
    world.hooks.on_removed[FlowEntity].append(lambda it, _: scheduler.of_sources.pop(it, None))


def check_script(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Raise unless it is an `async def` function that takes these arguments."""
    name = getattr(function, "__name__", brief(function))
    if not inspect.iscoroutinefunction(function):
        raise FootfallError(f"a script must be an `async def` function, which {name} is not")
    if problem := call_error(function, arguments, keywords):
        raise FootfallError(f"cannot start {name}: {problem}")


def function_of(call: ScriptCall | SourceScript) -> Any:
    """The `async def` function itself, without a `partial` or a method round it."""
    function = call.function
    while isinstance(function, partial | MethodType):
        function = function.func if isinstance(function, partial) else function.__func__
    return function


def is_a_call(value: object) -> bool:
    """Whether it is what calling an `async def` function gives."""
    return inspect.iscoroutine(value) or isinstance(value, PendingCall)


def unpacked(call: ScriptCall) -> ScriptCall:
    """A checked call. If its function is a coroutine, that is closed, to be made again."""
    if not is_a_call(made := call.function):
        check_script(*call[:3])
        return call
    pending = made if isinstance(made, PendingCall) else PendingCall.of(made)
    if pending is None or pending.function is None:
        raise FootfallError(f"{brief(made)} has been awaited or started already")
    if pending is not made:
        made.close()
    arguments, keywords = pending.bound_arguments()
    return call._replace(function=pending.function, arguments=arguments, keywords=keywords)


class Scheduler:
    """The running scripts of one world."""

    def __init__(self, world: World) -> None:
        self._world, self._actions = world, world.get(ActionTable)
        self.queue = world.add_resource(ScriptQueue())
        self.tasks: dict[int, RunningScript] = {}  # by number, in order
        self.of_sources: dict[int, SourceScript] = {}  # by entity
        self.running: RunningScript | None = None
        self.functions: dict[object, Any] = {}  # the last that was started with each code
        self._by_owner: dict[int | None, dict[int, RunningScript]] = {}

    def start(self, call: ScriptCall, *, in_plugin: bool = False) -> Script:
        """Have a script that has been checked begin in the next tick."""
        queue, parent = self.queue, self.running
        number = queue.started = queue.started + 1
        name = getattr(call.function, "__name__", None) or brief(call.function)
        script = Script(self._world, number, f"{name} of {call.whose}")
        origin = Origin(in_plugin or self._world.schedule.origin.in_plugin, number)
        ancestors = (
            (*filter(self.tasks.__contains__, parent.ancestors), parent.number) if parent else ()
        )
        function = function_of(call)
        if type(function) is FunctionType and function.__code__ not in self.functions:
            rewrite_ahead(function)
        self.add(RunningScript(script, call, origin, ancestors))
        queue.woken.append(number)
        return script

    def start_each(
        self, agents: Iterable[Any], call: ScriptCall, *, in_plugin: bool = False
    ) -> list[Script]:
        """Start a script for each agent, which it is given before the call's own arguments."""
        function, arguments, keywords, *_ = call
        calls = (
            ScriptCall(function, (it, *arguments), keywords, it.entity, it.name) for it in agents
        )
        return [self.start(each, in_plugin=in_plugin) for each in calls]

    def start_for_source(self, source: int, newcomers: Iterable[Any]) -> None:
        if (its := self.of_sources.get(source)) is not None:
            self.start_each(newcomers, ScriptCall(its.function, (), {}), in_plugin=its.in_plugin)

    def add(self, task: RunningScript) -> None:
        self.tasks[task.number], function = task, function_of(task.call)
        self.functions[getattr(function, "__code__", None)] = function
        self._by_owner.setdefault(task.call.owner, {})[task.number] = task

    def tasks_of(self, owner: int | None) -> list[RunningScript]:
        return list(self._by_owner.get(owner, {}).values())

    def orphan(self, entity: int, row: int) -> None:
        """Have a removed agent's scripts end at the next point where users' code may run."""
        self.queue.ending += self._by_owner.get(entity, ())

    def end(self, task: RunningScript) -> None:
        """Close a script, which runs its `finally` blocks."""
        if self.tasks.get(task.number) is not task:
            return
        if task is self.running:
            self.queue.ending.append(task.number)  # it ends at its next await
            return
        self._forget(task)
        try:
            try:
                self._stop_waiting(task)
            finally:
                if task.stack is not None:
                    task.stack.close()
        except Exception as error:
            raise self._explained(error, task) from error.__cause__

    def end_all(self) -> None:
        """End every script, and then those that their `finally` blocks have started."""
        self.queue.due = None
        for _ in range(2):
            for task in list(self.tasks.values()):
                self.end(task)

    def abandon_all(self) -> None:
        """End every script, whatever goes wrong in its `finally` blocks: its run is over."""
        self.queue.due = None
        while self.tasks and self.running is None:
            with suppress(Exception):
                self.end(next(iter(self.tasks.values())))

    def discard_all(self) -> None:
        """Drop every script without running any more of it, before the store is restored."""
        for task in list(self.tasks.values()):
            if task.stack is not None:
                task.stack.discard()
        self.tasks, self._by_owner = {}, {}

    def update(self, dt: float) -> None:
        """Resume the scripts that are due. After an exception, it goes on with the next of them."""
        queue = self.queue
        self._end_orphans()
        if queue.due is None:
            due, queue.woken = {*queue.woken, *self._actions.scripts_to_wake()}, []
            queue.due = sorted(due, reverse=True)
        while queue.due:
            if task := self.tasks.get(queue.due.pop()):
                self._resume(task)
                self._end_orphans()
        queue.due = None

    def _end_orphans(self) -> None:
        while self.queue.ending:
            if task := self.tasks.get(self.queue.ending.pop(0)):
                self.end(task)

    def _resume(self, task: RunningScript) -> None:
        """Run a script as far as it can go now."""
        self.running, self._world.schedule.origin = task, task.origin
        try:
            self._run(task)
        except StopIteration as finished:
            task.script._result = finished.value
            self._forget(task)
        except BaseException as error:  # even the Ctrl-C that ends an endless loop
            self._forget(task)
            self._stop_waiting(task)
            raise self._explained(error, task) from error.__cause__
        finally:
            self.running = None

    def _run(self, task: RunningScript) -> None:
        """Poll what a script awaits. If that has ended, run the script to its next `await`."""
        if (stack := task.stack) is None:
            function, arguments, keywords, *_ = task.call
            stack = task.stack = CallStack(function(*arguments, **keywords))
        step: Callable[[Any], Any] = stack.send
        result, has_run = None, False
        while True:
            if task.awaited is not None:
                try:
                    step, result = stack.send, self._poll(task)
                except BaseException as error:  # from a condition, which the script may catch
                    step, result = stack.throw, error
                if result is PENDING:
                    return
                self._stop_waiting(task)
                if has_run and step == stack.send:
                    task.awaited = Finished(result)
                    self.queue.woken.append(task.number)
                    return
            awaited, has_run = step(result), True
            task.awaited = awaited if isinstance(awaited, Waitable) else None
            step, result = (
                stack.throw,
                None if task.awaited is not None else ScriptError(_NOT_ASYNCIO),
            )

    def _poll(self, task: RunningScript) -> Any:
        rows, held = list(task.rows), dict(task.held)
        self._world.refresh()
        try:
            return task.awaited._poll(Progress(self._world, task.number, rows, held))  # type: ignore[union-attr]
        finally:
            task.rows, task.held = tuple(rows), tuple(held.items())

    def _stop_waiting(self, task: RunningScript) -> None:
        """Free a script's rows, and cancel whatever of its `await` is still going on."""
        awaited, rows, held = task.awaited, task.rows, task.held
        task.awaited, task.rows, task.held = None, (), ()
        for index in rows:
            self._actions.remove(index)
        for each in (*(it for _, it in held), awaited) if awaited is not None else ():
            each._discard()

    def _forget(self, task: RunningScript) -> None:
        """Mark a script as done, and wake those that await it."""
        owner = task.call.owner
        del self.tasks[task.number], self._by_owner[owner][task.number]
        if not self._by_owner[owner]:
            del self._by_owner[owner]
        self.queue.woken += task.waiters

    def _explained(self, error: BaseException, task: RunningScript) -> BaseException:
        """A script's exception, with a note of which script it was and when."""
        if isinstance(error, RuntimeError) and "event loop" in str(error):
            error = ScriptError(_NOT_ASYNCIO).with_traceback(error.__traceback__)
        elif isinstance(error, RuntimeError) and "ignored GeneratorExit" in str(error):
            error = ScriptError(_CANCELLED)
        if isinstance(error, Exception):
            error.add_note(f"(in the script {task.label}, at {self._world.clock.time:.2f} s)")
        return error
