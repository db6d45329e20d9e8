"""Scenarios: a function that sets a simulation up, with its level, length and typed parameters."""

import ast
import inspect
import math
import os
import types
import typing
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from enum import Enum
from inspect import Parameter
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from footfall.components.errors import FootfallError, any_bool, brief, number
from footfall.game.levels.level import Level
from footfall.game.overlay_names import read_overlays
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall, unpacked
from footfall.game.simulation import Simulation, world_of
from footfall.game.world import ScenarioCall
from footfall.systems.arguments import unknown

LevelSource: TypeAlias = Level | str | os.PathLike[str] | Callable[..., Level]
Values: TypeAlias = Mapping[str, Any]  # by name

SIMULATION_OPTIONS = tuple(inspect.signature(Simulation).parameters)[1:]  # all but the level
_USUAL_SECONDS = 60.0
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}
_KIND_NAMES = {int: "a whole number", float: "a finite number", bool: "true or false", str: "text"}


@dataclass(frozen=True, eq=False)
class Scenario:
    """What `@scenario` makes of a function. Calling it calls the function."""

    function: Callable[..., Any]
    level: LevelSource | None
    seconds: float | Callable[..., float | None] | None  # None if it does not say
    options: Values
    parameters: dict[str, Parameter]
    overlays: tuple[str, ...] = ()
    game: bool | Callable[..., object] = False

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def file(self) -> Path:
        return Path(self.function.__code__.co_filename).absolute()

    def length(self, values: Values) -> float:
        """Its length in seconds, for these parameter values."""
        return _USUAL_SECONDS if (seconds := self.stated_length(values)) is None else seconds

    def stated_length(self, values: Values) -> float | None:
        """The same, or None if it does not say."""
        seconds = _called_with(self.seconds, values) if callable(self.seconds) else self.seconds
        return None if seconds is None else number(seconds, "seconds", least=0)

    def is_game(self, values: Values) -> bool:
        """Whether it is shown in the game view, for these parameter values."""
        return bool(_called_with(self.game, values)) if callable(self.game) else self.game

    def make_level(self, values: Values, source: LevelSource | None = None) -> Level:
        """The scenario's level for these parameter values, or the one from `source` instead."""
        name, folder = self.name, self.file.parent if source is None else Path()
        source = self.level if source is None else source
        if source is None:
            raise FootfallError(f"scenario {name} has no level; give it level=, or use --level")
        if callable(source):
            source = _called_with(source, values)
        elif isinstance(source, str | os.PathLike):
            source = Level.load(folder / source)
        if not isinstance(source, Level):
            raise FootfallError(f"the level of scenario {name} is {brief(source)}, not a Level")
        return source

    def set_up(self, sim: Simulation, values: Values) -> Script | None:
        """Call the function, as a plugin is called. An `async` scenario gives its script."""
        world = world_of(sim)
        given = {name: it for name, it in values.items() if it is not self.parameters[name].default}
        texts = {name: str(it.value if isinstance(it, Enum) else it) for name, it in given.items()}
        world.scenario = ScenarioCall(self.function, texts)
        if inspect.iscoroutine(script := world.run_plugin(self.function, **values)):
            return world.get(Scheduler).start(unpacked(ScriptCall(script, (), {})), in_plugin=True)
        return None


def take_overrides(scenario: Scenario, settings: dict[str, Any], *more: str) -> dict[str, Any]:
    """Move the level, the length, the options of `Simulation` and `more` out of `settings`."""
    names = [it for it in ("level", "seconds", *SIMULATION_OPTIONS, *more) if it in settings]
    return {name: settings.pop(name) for name in names if name not in scenario.parameters}


def _called_with(function: Callable[..., Any], values: Values) -> Any:
    """Call a function with those of the values that it has parameters for."""
    wanted = inspect.signature(function).parameters
    return function(**{name: value for name, value in values.items() if name in wanted})


def scenario(
    level: LevelSource | None = None,
    seconds: float | Callable[..., float | None] | None = None,
    **options: Any,
) -> Callable[[Callable[..., Any]], Scenario]:
    """Make a scenario of a function that takes a simulation, and then any parameters.

    `level` is a path relative to the script, a `Level`, or a function that takes some of the
    parameters by name and returns one. `seconds` may be such a function too, and so may the option
    `game`, with which windows, pictures and recordings show the game view. If `seconds` is or
    gives None, it runs for 60, but a game in a window goes on until it stops itself. The option
    `overlays` names those that its window and its pictures begin with. Other `options` go to
    `Simulation`.
    """
    shown, game = read_overlays(options.pop("overlays", ())), options.pop("game", False)
    for option in options:
        if option not in SIMULATION_OPTIONS:
            raise unknown("simulation option", option, SIMULATION_OPTIONS)
    if not (seconds is None or callable(seconds)):
        seconds = number(seconds, "seconds", least=0)
    game = game if callable(game) else any_bool(game, "game")

    def decorate(function: Callable[..., Any]) -> Scenario:
        if isinstance(function, Simulation):
            raise FootfallError("@scenario needs its level, as in @scenario(level='manor.json')")
        parameters = parameters_of(function)
        if "seed" in parameters:
            raise FootfallError("a scenario cannot have a parameter named seed; read sim.seed")
        for what, maker in (("level", level), ("seconds", seconds), ("game", game)):
            for name, it in inspect.signature(maker).parameters.items() if callable(maker) else ():
                if name not in parameters and it.default is it.empty:
                    raise unknown(f"scenario parameter for its {what}", name, parameters)
        return Scenario(function, level, seconds, options, parameters, shown, game)

    return decorate


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """A scenario's parameters after the simulation. An untyped one gets its default's type."""
    try:
        hints = typing.get_type_hints(function)
    except NameError:
        hints = {}
    if not (declared := list(inspect.signature(function).parameters.values())):
        name = function.__name__
        raise FootfallError(f"scenario {name} must take the simulation as its first argument")
    found = {}
    for each in declared[1:]:
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            is_untyped = each.default is None or each.default is each.empty
            kind = hints.get(each.name, Any if is_untyped else type(each.default))
            found[each.name] = each.replace(annotation=kind)
    return found


def resolve_parameters(declared: dict[str, Parameter], given: Values) -> dict[str, Any]:
    """A value for every parameter: the one given, as its type, or else its default."""
    for name in given:
        if name not in declared:
            raise unknown("parameter", name, declared)
    values = {}
    for name, each in declared.items():
        if name not in given and each.default is each.empty:
            raise FootfallError(f"parameter {name} has no default; set it, as in --set {name}=...")
        values[name] = _read(name, given[name], each.annotation) if name in given else each.default
    return values


def _read(name: str, value: Any, hint: Any) -> Any:
    """`value` as a parameter's type. Text is parsed, as it comes from a command line."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    kinds = typing.get_args(hint) if is_union else (hint,)
    value = value.item() if isinstance(value, np.generic) else value
    for kind in sorted(kinds, key=lambda kind: kind is not type(None)):
        with suppress(ValueError, TypeError, KeyError, OverflowError, SyntaxError):
            return _convert(value, kind)
    expected = " or ".join(map(_describe, kinds))
    raise FootfallError(f"parameter {name} must be {expected}, not {brief(value)}")


def _choices(kind: Any) -> dict[str, Any] | None:
    """The values of a type that has only a few, by their text."""
    if typing.get_origin(kind) is Literal:
        return {str(choice): choice for choice in typing.get_args(kind)}
    if isinstance(kind, type) and issubclass(kind, Enum):
        return {str(choice.value): choice for choice in kind}
    return {"None": None, "none": None} if kind is type(None) else None


def _convert(value: Any, kind: Any) -> Any:
    """`value` as one type that is no union. It raises a built-in exception if it does not fit."""
    if (choices := _choices(kind)) is not None:
        return choices[str(value.value if isinstance(value, Enum) else value)]
    if kind is bool:
        return _BOOLEANS[str(value).strip().lower()]
    if kind in (int, float):
        return _number(value, kind)
    if kind is str and not isinstance(value, str):
        raise TypeError
    if kind is not str and isinstance(value, str):
        if typing.get_origin(kind) is None and kind not in (Any, tuple, list, dict):
            return kind(value)
        with suppress(ValueError, SyntaxError) if kind is Any else nullcontext():
            value = ast.literal_eval(value)
    if (typing.get_origin(kind) or kind) in (list, tuple) and not isinstance(value, list | tuple):
        raise TypeError
    return value


def _number(value: Any, kind: type) -> Any:
    real = float(value)
    if isinstance(value, bool) or not (real.is_integer() if kind is int else math.isfinite(real)):
        raise ValueError
    return real if kind is float else int(value) if str(value).isdigit() else int(real)


def _describe(kind: Any) -> str:
    if kind is type(None):
        return "none"
    if (choices := _choices(kind)) is not None:
        return "one of " + ", ".join(choices)
    return _KIND_NAMES.get(kind, f"a {getattr(kind, '__name__', kind)}")
