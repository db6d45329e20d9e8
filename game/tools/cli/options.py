"""The options that several commands share, and the level or the run that they describe."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from footfall.components.errors import FootfallError
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs, check_replaceable
from footfall.game.overlay_names import BUILT_IN_OVERLAYS
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.game.state.container import is_save_file
from footfall.game.state.loading import options_in
from footfall.game.tools.cli.output import warn
from footfall.systems.arguments import Point, as_pair, read_point
from footfall.systems.navigation.graphs.model import GraphKind


def option(usage: str, help: str) -> Any:
    """A typer option. `usage` has its value's name, and its flags unless the argument's serves."""
    flags = [word for word in usage.split() if word.startswith("--")]
    return typer.Option(*flags, metavar=None if usage in flags else usage.split()[-1], help=help)


ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A built-in name, file.py or file.py:function.")
]
LevelFile = Annotated[Path, typer.Argument(metavar="LEVEL", help="A level file.")]
Graph = Annotated[str | None, option("KIND", f"One of: {', '.join(GraphKind)}.")]
Cell = Annotated[float | None, option("M", "A grid's cell, or a quadtree's smallest.")]
Texts = list[str] | None  # of an option that can be repeated
Record = Annotated[Path | None, option("FILE", "Record the run to this file.")]
Save = Annotated[Path | None, option("FILE", "Save the state at the end to this file.")]
Resume = Annotated[Path | None, option("FILE", "Go on from a state that was saved.")]
AsJson = Annotated[bool, option("--json", "Print the result as one JSON object.")]
_OVERLAY_HELP = f"Repeatable. A field's name, fog:TEAM, {', '.join(BUILT_IN_OVERLAYS)}; or none."
Overlays = Annotated[Texts, option("--overlay NAME", _OVERLAY_HELP)]
At = Annotated[float | None, option("S", "The moment to show, or to start from.")]
Game = Annotated[bool | None, typer.Option("--game/--no-game", help="Show the game view, or not.")]
Salvage = Annotated[bool, option("--salvage", "Read what can be read of a damaged recording.")]
Overwrite = Annotated[bool, option("--overwrite", "Replace a file that Footfall did not make.")]
_Walls = Annotated[Texts, option("SELECTOR", "Layer, class, property or tile number. Repeatable.")]
_Level = Annotated[Path | None, option("FILE", "Use this level instead of the scenario's own.")]


def with_option_group(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of the dataclass that it takes as `given`."""
    own = list((signature := inspect.signature(command)).parameters.values())
    index = list(signature.parameters).index("given")
    fields = inspect.signature(group := own[index].annotation).parameters

    @wraps(command)
    def expanded(*arguments: Any, **options: Any) -> None:
        given = group(**{name: options.pop(name) for name in fields if name in options})
        command(*arguments, given=given, **options)

    own[index : index + 1] = fields.values()
    expanded.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    return expanded


def read_settings(settings: list[str] | None) -> dict[str, str]:
    values = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise FootfallError(f"--set takes NAME=VALUE, not {setting!r}")
        if name.strip() in values:
            raise FootfallError(f"--set gives {name.strip()} twice")
        values[name.strip()] = value
    return values


def read_xy(text: str, option: str) -> Point:
    try:
        x, y = (float(part) for part in text.strip("() ").split(","))
    except ValueError:
        raise FootfallError(f"{option} takes X,Y, such as 2,5.5, not {text!r}") from None
    return as_pair(read_point((x, y), option))


def read_sides(text: str, example: str, counts: tuple[int, ...] = (2,)) -> list[float]:
    """The numbers of a `--size`, as in 40,25 or 40x25."""
    with suppress(ValueError):
        if len(sides := [float(part) for part in re.split("[,xX×]", text)]) in counts:
            return sides
    raise FootfallError(f"--size takes {example}, not {text!r}")


def keeping_stdout_for_json(as_json: bool) -> AbstractContextManager[object]:
    """With --json, send a script's prints to standard error, to keep them out of the result."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


@dataclass(frozen=True)
class LevelOptions:
    """How to read a level file."""

    scale: Annotated[float | None, option("M", "Metres to a tile, pixel or unit.")] = None
    walls: _Walls = None
    name: Annotated[str | None, option("LEVEL", "Which level of an LDtk project.")] = None

    @property
    def says_how_to_read(self) -> bool:
        return (self.scale, self.walls, self.name) != (None, None, None)

    def load(self, file: Path) -> Level:
        """Load a level with no warnings, which are among its notes. `walls` may hold commas."""
        words = [word for text in self.walls or () for word in text.split(",") if word != "none"]
        selectors = [word.strip() or word for word in words] if self.walls else None
        with warnings.catch_warnings(action="ignore"):
            return Level.load(file, scale=self.scale, walls=selectors, name=self.name)

    def open(self, file: Path) -> Level:
        """Load a level, and say what had to be chosen for the user."""
        source = (level := self.load(file)).source
        if source and source.walls_were_guessed:
            warn(f"{file.name}: walls are {', '.join(source.walls)}; --walls chooses others")
        for note in dict.fromkeys(source.notes if source else ()):
            warn(f"{file.name}: {note}")
        return level


@dataclass(frozen=True)
class Overrides(LevelOptions):
    """What stands in for a scenario's own level, graph and length."""

    level: _Level = None
    graph: Graph = None
    cell: Cell = None
    seconds: Annotated[float | None, option("S", "Run for this long instead.")] = None

    def chosen(self) -> dict[str, Any]:
        """The graph, cell and seconds, as far as they were given."""
        return {k: it for k in ("graph", "cell", "seconds") if (it := vars(self)[k]) is not None}

    def other_level(self) -> Level | None:
        """The level that --level names, if it was given."""
        if self.level is None and self.says_how_to_read:
            raise FootfallError("--scale, --walls and --name go with --level FILE")
        return self.open(self.level) if self.level else None

    def level_words(self) -> list[str]:
        """The options that choose the level, as words of a command to print."""
        chosen = [("--level", self.level), ("--scale", self.scale), ("--name", self.name)]
        chosen += [("--walls", selector) for selector in self.walls or ()]
        return [str(word) for pair in chosen if pair[1] is not None for word in pair]


@dataclass(frozen=True)
class RunOptions(Overrides):
    """Which run of a scenario is meant."""

    seed: Annotated[int | None, option("N", "The same seed gives the same run.")] = None
    settings: Annotated[Texts, option("--set NAME=VALUE", "Set a parameter. Repeatable.")] = None

    def start(
        self,
        scenario: str,
        record: Path | None = None,
        save: Path | None = None,
        resume: Path | None = None,
        **view: bool | None,
    ) -> Run:
        """Read the script and the level afresh, and set the scenario up.

        A run that is resumed has its file's seed, graph and parameters, unless it is given others.
        `view` is `Run`'s `game` and `is_watched`.
        """
        Outputs(record, resume)  # which have to differ, though a save may replace the latter
        with Outputs(record, save):
            found, values = find_scenario(scenario), read_settings(self.settings)
            level, words = self.other_level(), self.level_words()
        chosen = self.chosen() | ({} if self.seed is None else {"seed": self.seed})
        if resume is not None:
            options, name, settings = options_in(resume)
            if name not in (None, found.name):
                raise FootfallError(f"{resume} was saved by the scenario {name}, not {found.name}")
            values = {key: it for key, it in settings.items() if key in found.parameters} | values
            chosen = {key: options[key] for key in ("seed", "graph", "cell")} | chosen
        with Outputs(record, None if resume else save):
            run = Run(found, values, words, level=level, resume=resume, **chosen, **view)
        if save is not None:
            check_replaceable(save, is_save_file, "is not a saved simulation; choose another name")
        run.record(record)
        return run
