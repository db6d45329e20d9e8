"""Options that several commands share."""

import re
import sys
from contextlib import AbstractContextManager, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError
from footfall.game.arguments import Point, as_pair, read_point
from footfall.systems.navigation.graphs.model import GraphKind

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
    """With --json, standard output holds the one object, whatever a script prints."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)
