"""What a script can await. Each is a plain description, whose progress is in rows of the store.

A row that is due is a hint: the woken script checks for itself, and waits on if it was early.
"""

import dis
import functools
import inspect
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ParamSpec, TypeAlias, TypeVar, dataclass_transform

from footfall.components.atomic import atomic, atomic_members
from footfall.components.errors import FootfallError, brief, number
from footfall.components.interrupts import call_user_code
from footfall.game.state.resource_codec import add_built_in
from footfall.game.world import World
from footfall.systems.actions.table import ActionRow, ActionTable
from footfall.systems.arguments import call_error

P = ParamSpec("P")
T = TypeVar("T")

LONGEST_WAIT = 1e12  # s
PENDING: Any = object()  # in place of a result that has yet to come

_PADDING, _DISCARD = dis.opmap["CACHE"], dis.opmap["POP_TOP"]


class ScriptError(FootfallError):
    """A script misused `await`."""


def must_be_awaited(method: Callable[P, T]) -> Callable[P, T]:
    """Raise at the call if its result is thrown away, since it then does nothing at all.

    Waiting for the result to be collected would not do: `while True: me.wait(1)` never yields.
    """
    method = atomic(method)  # here, so that `checked` is called straight from the user's code

    @functools.wraps(method)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        result, caller = method(*arguments, **keywords), sys._getframe(1)
        code, index = caller.f_code.co_code, caller.f_lasti + 2
        while code[index] == _PADDING:
            index += 2
        if code[index] == _DISCARD:
            raise ScriptError(
                f"{method.__name__}(...) does nothing unless it is awaited; "
                "put `await` in front of it, inside an `async def` script"
            )
        return result

    return checked


class Progress:
    """One look at what a script awaits. Its parts ask for their rows, always in the same order."""

    def __init__(self, world: World, script: int, rows: list[int], held: dict[int, Any]) -> None:
        """`held` has, by row, what a part keeps outside the store, and has to `_discard`."""
        self.world, self.script, self.held = world, script, held
        self._rows, self._asked = rows, 0

    def next_row(self, world: World) -> tuple[ActionRow, bool]:
        """The row of the next part, which belongs to `world`, and whether it is new."""
        if world is not self.world:
            raise FootfallError("a script cannot await what belongs to another simulation")
        table = world.get(ActionTable)
        if is_new := self._asked == len(self._rows):
            self._rows.append(table.add(self.script))
        self._asked += 1
        return ActionRow(table, self._rows[self._asked - 1]), is_new


class Waitable:
    """Awaiting one hands it to the scheduler, which polls it whenever one of its rows is due."""

    __slots__ = ()

    def __await__(self) -> Generator[Any, Any, Any]:
        return (yield self)

    def _poll(self, progress: Progress) -> Any:
        """Its result; or `PENDING`, once it has set the alarms that are to wake its script."""
        raise NotImplementedError

    def _discard(self) -> None:
        """Stop whatever it has going that is not in its rows, since nobody waits for it now."""


@atomic_members
class Condition(Waitable):
    """A test of the present state. Combine with `&`, `|` and `~`; await to wait until it holds."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self._test()

    def __and__(self, other: "ConditionLike") -> "Condition":
        return Combined("and", (self, as_condition(other)))

    def __or__(self, other: "ConditionLike") -> "Condition":
        return Combined("or", (self, as_condition(other)))

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "Condition":
        return Combined("not", (self,))

    @property
    def _about(self) -> tuple[int, ...]:
        """The entities that it speaks of."""
        return ()

    def _test(self) -> bool:
        raise NotImplementedError

    def _set_alarms(self, progress: Progress) -> None:
        """Have its script woken once it may have changed."""
        raise NotImplementedError

    def _poll(self, progress: Progress) -> Any:
        if self._test():
            return None
        self._set_alarms(progress)
        return PENDING


ConditionLike: TypeAlias = Condition | Callable[[], object]


@dataclass_transform(eq_default=False)
def description(kind: type[T]) -> type[T]:
    """Declares what can be awaited: a frozen dataclass, which a save file can hold."""
    add_built_in(kind)
    return dataclass(frozen=True, eq=False, repr=False)(kind)


@description
class Combined(Condition):
    word: str  # "and", "or" or "not"
    parts: tuple[Condition, ...]

    def __repr__(self) -> str:
        if self.word == "not":
            return f"not {self.parts[0]}"
        return f"({self.parts[0]} {self.word} {self.parts[1]})"

    @property
    def _about(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(it for part in self.parts for it in part._about))

    def _test(self) -> bool:
        values = (part._test() for part in self.parts)
        return all(values) if self.word == "and" else any(values) != (self.word == "not")

    def _set_alarms(self, progress: Progress) -> None:
        for part in self.parts:
            part._set_alarms(progress)


@description
class Predicate(Condition):
    """A plain function, which is called in every tick."""

    function: Callable[[], object]

    def __repr__(self) -> str:
        name: str = getattr(self.function, "__name__", "<lambda>")
        return "the condition" if name == "<lambda>" else name

    def _test(self) -> bool:
        return bool(call_user_code(self.function))

    def _set_alarms(self, progress: Progress) -> None:
        action, is_new = progress.next_row(progress.world)
        if is_new:
            action.set_alarm(tick=0)


def as_condition(value: object) -> Condition:
    """Check a condition, or make one of a plain function."""
    if isinstance(value, Condition):
        return value
    if not callable(value) or inspect.iscoroutinefunction(value) or call_error(value, (), {}):
        raise FootfallError(
            f"expected a condition or a plain function without arguments, not {brief(value)}; "
            "to test a value afresh each tick, write `lambda: ...`"
        )
    return Predicate(value)


class Ending(StrEnum):
    DONE = "done"
    CONDITION = "condition"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Outcome:
    """What ended an `until`."""

    reason: Ending


class Interruptible(Waitable):
    """Something that takes time, and can be cut short."""

    __slots__ = ()

    def _outcome(self, reason: Ending, result: Any = None) -> Outcome:
        """What its `until` gives. It has a `result` if it has ended by itself."""
        return Outcome(reason)

    @must_be_awaited
    def until(
        self, condition: ConditionLike | None = None, timeout: float | None = None
    ) -> "Action":
        """The same, but cancelled once `condition` holds or `timeout` seconds have passed.

        Awaiting it gives a result whose `reason` is "done", "condition" or "timeout". That of a
        question also has the `answer`, or None.
        """
        stop = None if condition is None else as_condition(condition)
        return Until(
            self, stop, None if timeout is None else Pause(number(timeout, "timeout", least=0))
        )


class Action(Interruptible):
    """Does nothing until it is awaited, and then takes at least a tick."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Action {type(self).__name__.lower()}>"


@description
class Pause(Action):
    seconds: float

    def _poll(self, progress: Progress) -> Any:
        action, is_new = progress.next_row(progress.world)
        if is_new:
            action.pause(self.seconds)
        return None if progress.world.clock.tick >= action.record["tick"] else PENDING


@description
class Until(Action):
    action: Interruptible
    condition: Condition | None
    timeout: Pause | None

    def _poll(self, progress: Progress) -> Any:
        if self.condition is not None and self.condition._test():
            return self.action._outcome(Ending.CONDITION)
        if (result := self.action._poll(progress)) is not PENDING:
            return self.action._outcome(Ending.DONE, result)
        if self.timeout is not None and self.timeout._poll(progress) is not PENDING:
            return self.action._outcome(Ending.TIMEOUT)
        if self.condition is not None:
            self.condition._set_alarms(progress)
        return PENDING

    def _discard(self) -> None:
        self.action._discard()


@description
class Finished(Waitable):
    """Holds a result that came at once until the next tick, so that every `await` takes one."""

    result: Any

    def _poll(self, progress: Progress) -> Any:
        return self.result


def waiting(seconds: float = LONGEST_WAIT) -> Action:
    """The action that waits for so many seconds, which are checked."""
    return Pause(number(seconds, "seconds", least=0, most=LONGEST_WAIT))


add_built_in(Ending, Outcome)
