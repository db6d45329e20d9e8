"""Scenarios: a function that sets a simulation up, with its level, length and parameters."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError, brief, number
from footfall.game.levels.level import Level
from footfall.game.overlay_names import Overlay, read_overlays
from footfall.game.runner.parameters import parameters_of
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall
from footfall.game.simulation import Simulation, world_of
from footfall.systems.arguments import unknown

LevelSource: TypeAlias = Level | str | os.PathLike[str] | Callable[..., Level]

SIMULATION_OPTIONS = tuple(inspect.signature(Simulation).parameters)[1:]  # all but the level


@dataclass(frozen=True, eq=False)
class Scenario:
    """What `@scenario` makes of a function. Calling it calls the function."""

    function: Callable[..., Any]
    level: LevelSource | None
    seconds: float | Callable[..., float]
    options: Mapping[str, Any]
    parameters: dict[str, inspect.Parameter]
    overlays: tuple[Overlay, ...] = ()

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

    def length(self, values: Mapping[str, Any]) -> float:
        """Its length in seconds, for these parameter values."""
        seconds = _called_with(self.seconds, values) if callable(self.seconds) else self.seconds
        return number(seconds, "seconds", least=0)

    def make_level(self, values: Mapping[str, Any], source: LevelSource | None = None) -> Level:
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

    def set_up(self, sim: Simulation, values: Mapping[str, Any]) -> Script | None:
        """Call the function, as a plugin is called. An `async` scenario gives its script."""
        world = world_of(sim)
        if inspect.iscoroutine(script := world.run_plugin(self.function, **values)):
            call = ScriptCall(script, (), {}, None, "the simulation")
            return world.get(Scheduler).start(call, in_plugin=True)
        return None


def take_overrides(scenario: Scenario, settings: dict[str, Any], *more: str) -> dict[str, Any]:
    """Move the level, the length, the options of `Simulation` and `more` out of `settings`."""
    names = [it for it in ("level", "seconds", *SIMULATION_OPTIONS, *more) if it in settings]
    return {name: settings.pop(name) for name in names if name not in scenario.parameters}


def _called_with(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Call a function with those of the values that it has parameters for."""
    wanted = inspect.signature(function).parameters
    return function(**{name: value for name, value in values.items() if name in wanted})


def scenario(
    level: LevelSource | None = None,
    seconds: float | Callable[..., float] = 60,
    **options: Any,
) -> Callable[[Callable[..., Any]], Scenario]:
    """Make a scenario of a function that takes a simulation, and then any parameters.

    `level` is a path relative to the script, a `Level`, or a function that takes some of the
    parameters by name and returns one. `seconds` may be such a function too. The option `overlays`
    names those that its window and its pictures begin with. Other `options` go to `Simulation`.
    """
    shown = read_overlays(options.pop("overlays", ()))
    for option in options:
        if option not in SIMULATION_OPTIONS:
            raise unknown("simulation option", option, SIMULATION_OPTIONS)
    length = seconds if callable(seconds) else number(seconds, "seconds", least=0)

    def decorate(function: Callable[..., Any]) -> Scenario:
        if isinstance(function, Simulation):
            raise FootfallError("@scenario needs its level, as in @scenario(level='manor.json')")
        parameters = parameters_of(function)
        if "seed" in parameters:
            raise FootfallError("a scenario cannot have a parameter named seed; read sim.seed")
        for what, maker in (("level", level), ("seconds", seconds)):
            for name, it in inspect.signature(maker).parameters.items() if callable(maker) else ():
                if name not in parameters and it.default is it.empty:
                    raise unknown(f"scenario parameter for its {what}", name, parameters)
        return Scenario(function, level, length, options, parameters, shown)

    return decorate
