"""`footfall info`, and opening a level for any command."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path

from footfall.components.level_parts import Door, Link
from footfall.game.levels.base import LoadReport
from footfall.game.levels.level import Level
from footfall.game.tools.cli import options
from footfall.game.tools.cli.output import show_table, warn
from footfall.systems.spatial.outlines import polygons_of

_MOST_NAMES = 12


def open_level(file: Path, scale: float | None, walls: list[str] | None, name: str | None) -> Level:
    """Load a level, and say what had to be chosen for the user."""
    level = _load(file, scale, walls, name)
    source = level.source or LoadReport("")
    if source.walls_were_guessed:
        warn(f"{file.name}: walls are {', '.join(source.walls)}; --walls chooses others")
    for note in dict.fromkeys(source.notes):
        warn(f"{file.name}: {note}")
    return level


def _load(file: Path, scale: float | None, walls: list[str] | None, name: str | None) -> Level:
    selectors = walls and [
        each.strip() or each for text in walls for each in text.split(",") if each != "none"
    ]
    with warnings.catch_warnings(action="ignore"):  # they are among the notes
        return Level.load(file, scale=scale, walls=selectors if walls else None, name=name)


def info(
    level: options.LevelFile,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what was read from a level file."""
    loaded = _load(level, scale, walls, name)
    source = loaded.source or LoadReport("")
    keyed: list[Door | Link] = [*loaded.doors.values(), *loaded.links]
    facts = {
        "format": source.format,
        "size": [loaded.width, loaded.height],
        "origin": list(loaded.bounds[:2]),
        "walls": len(loaded.walls),
        "walls_from": list(source.walls),
        "walkable": round(loaded.walkable.area, 3),
        "areas": len(polygons_of(loaded.walkable)),
        "doors": list(loaded.doors),
        "markers": list(loaded.markers),
        **{part: len(getattr(loaded, part)) for part in ("terrain", "links", "waypoints", "rooms")},
        "keys": _distinct(part.key for part in keyed),
        "terrain_names": _distinct(patch.name for patch in loaded.terrain),
        "objects": len(loaded.objects),
        "left_out": list(source.left_out),
        "notes": list(dict.fromkeys(source.notes)),
    }
    if as_json:
        print(json.dumps(facts))
        return
    shown = {
        key: _listed(value) if isinstance(value, list) else value for key, value in facts.items()
    }
    shown["size"], shown["walkable"] = (
        f"{loaded.width:g} × {loaded.height:g} m",
        f"{loaded.walkable.area:,.1f} m²",
    )
    shown["origin"] = ", ".join(f"{each:.10g}" for each in loaded.bounds[:2])
    shown["notes"] = "\n".join(dict.fromkeys(source.notes))
    if source.walls_were_guessed:
        shown["walls_from"] = (
            f"{shown['walls_from']} (by their obvious names; --walls chooses others)"
        )
    always = ("walls", "areas", "markers")
    show_table(
        (key.replace("_", " ").capitalize(), value or "none")
        for key, value in shown.items()
        if value or key in always
    )


def _distinct(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _listed(values: list[object]) -> str:
    more = f", and {len(values) - _MOST_NAMES} more" if len(values) > _MOST_NAMES else ""
    return ", ".join(map(str, values[:_MOST_NAMES])) + more
