"""The options that several commands share, and the level or the run that they describe."""

import re
import sys
import warnings
from contextlib import AbstractContextManager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from footfall.components.errors import FootfallError
from footfall.game.levels.blueprint import Source
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs
from footfall.game.overlay_names import Overlay
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.game.tools.cli.output import warn
from footfall.systems.arguments import Point, as_pair, read_point
from footfall.systems.navigation.graphs.build import GraphKind

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A built-in name, file.py or file.py:function.")
]
LevelFile = Annotated[Path, typer.Argument(metavar="LEVEL", help="A level file.")]
OtherLevel = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use this level instead of the scenario's own.")
]
Graph = Annotated[str | None, typer.Option(metavar="KIND", help=f"One of: {', '.join(GraphKind)}.")]
Cell = Annotated[
    float | None, typer.Option(metavar="M", help="A grid's cell, or a quadtree's smallest.")
]
Scale = Annotated[float | None, typer.Option(metavar="M", help="Metres to a tile, pixel or unit.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same run.")]
Seconds = Annotated[float | None, typer.Option(metavar="S", help="Run for this long instead.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. Repeatable."),
]
Walls = Annotated[
    list[str] | None,
    typer.Option(metavar="SELECTOR", help="Layer, class, property or tile number. Repeatable."),
]
Name = Annotated[str | None, typer.Option(metavar="LEVEL", help="Which level of an LDtk project.")]
Record = Annotated[Path | None, typer.Option(metavar="FILE", help="Record the run to this file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Overlays = Annotated[
    list[str] | None,
    typer.Option(
        "--overlay", metavar="NAME", help=f"Repeatable. Any of: {', '.join(Overlay)}; or none."
    ),
]
At = Annotated[
    float | None, typer.Option(metavar="S", help="The moment to show, or to start from.")
]
Salvage = Annotated[
    bool, typer.Option("--salvage", help="Read what can be read of a damaged recording.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that Footfall did not make.")
]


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


def open_level(file: Path, scale: float | None, walls: list[str] | None, name: str | None) -> Level:
    """Load a level, and say what had to be chosen for the user."""
    level = load_level(file, scale, walls, name)
    source = level.source or Source("")
    if source.walls_were_guessed:
        warn(f"{file.name}: walls are {', '.join(source.walls)}; --walls chooses others")
    for note in dict.fromkeys(source.notes):
        warn(f"{file.name}: {note}")
    return level


def load_level(file: Path, scale: float | None, walls: list[str] | None, name: str | None) -> Level:
    """Load a level with no warnings, which are among its notes. `walls` may hold commas."""
    words = [word for text in walls or () for word in text.split(",") if word != "none"]
    selectors = [word.strip() or word for word in words] if walls else None
    with warnings.catch_warnings(action="ignore"):
        return Level.load(file, scale=scale, walls=selectors, name=name)


@dataclass(frozen=True)
class RunOptions:
    """The options that say which run is meant, for `run`, `watch`, `render` and `sweep`."""

    scenario: str
    level: Path | None
    scale: float | None
    walls: list[str] | None
    name: str | None
    graph: str | None
    cell: float | None
    seed: int | None
    seconds: float | None
    settings: list[str] | None

    def start(self, record: Path | None = None) -> Run:
        """Read the script and the level afresh, and set the scenario up."""
        chosen: dict[str, Any] = {"graph": self.graph, "cell": self.cell, "seconds": self.seconds}
        with Outputs(record):
            found, values = find_scenario(self.scenario), read_settings(self.settings)
            level, words = self.other_level(), self.level_words()
            run = Run(found, values, level=level, level_words=words, seed=self.seed, **chosen)
        run.record(record)
        return run

    def other_level(self) -> Level | None:
        """The level that --level names, if it was given."""
        if self.level is None and (self.scale, self.walls, self.name) != (None, None, None):
            raise FootfallError("--scale, --walls and --name go with --level FILE")
        return open_level(self.level, self.scale, self.walls, self.name) if self.level else None

    def level_words(self) -> list[str]:
        """The options that choose the level, as words of a command to print."""
        chosen = [("--level", self.level), ("--scale", self.scale), ("--name", self.name)]
        chosen += [("--walls", selector) for selector in self.walls or ()]
        return [str(word) for option in chosen if option[1] is not None for word in option]
