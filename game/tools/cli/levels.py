"""`footfall info` and `footfall edit`. The editor is imported only once OpenGL is ready."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

from footfall.components.body import MAX_RADIUS
from footfall.components.errors import FootfallError, number
from footfall.components.level_parts import LevelDoor, Link
from footfall.game.levels.base import LoadReport
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import LevelOptions, option, with_option_group
from footfall.game.tools.cli.output import say, show_table, warn
from footfall.game.tools.editor.document import NEW_SIZE, Document, is_free
from footfall.game.tools.viewer import display
from footfall.systems.spatial.outlines import polygons_of

_MOST_NAMES = 12
_SIZE_HELP = "The size of a new level, in metres.  [default: {:g},{:g}]".format(*NEW_SIZE)


@with_option_group
def info(level: options.LevelFile, given: LevelOptions, as_json: options.AsJson = False) -> None:
    """Say what was read from a level file."""
    loaded = given.load(level)
    source = loaded.source or LoadReport("")
    keyed: list[LevelDoor | Link] = [*loaded.doors.values(), *loaded.links]
    facts: dict[str, Any] = {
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
    shown = {key: _abridged(it) if isinstance(it, list) else it for key, it in facts.items()}
    shown["size"] = f"{loaded.width:g} × {loaded.height:g} m"
    shown["walkable"] = f"{loaded.walkable.area:,.1f} m²"
    shown["origin"] = ", ".join(f"{each:.10g}" for each in loaded.bounds[:2])
    shown["notes"] = "\n".join(dict.fromkeys(source.notes))
    if source.walls_were_guessed:
        shown["walls_from"] += " (by their obvious names; --walls chooses others)"
    always = ("walls", "areas", "markers")
    show_table(
        (key.replace("_", " ").capitalize(), value or "none")
        for key, value in shown.items()
        if value or key in always
    )


def _distinct(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _abridged(values: list[object]) -> str:
    more = f", and {len(values) - _MOST_NAMES} more" if len(values) > _MOST_NAMES else ""
    return ", ".join(map(str, values[:_MOST_NAMES])) + more


@with_option_group
def edit(
    level: options.LevelFile,
    given: LevelOptions,
    size: Annotated[str | None, option("W,H", _SIZE_HELP)] = None,
    radius: Annotated[float, option("M", "The body that graphs and test paths are for.")] = 0.3,
    cell: options.Cell = None,
) -> None:
    """Edit a level in a window, or start a new .json one. H lists the keys."""
    radius = number(radius, "--radius", least=0, most=MAX_RADIUS)
    if is_free(level):
        if given.says_how_to_read:
            raise FootfallError(
                f"{level}: no such file; a new level takes no --scale, --walls or --name"
            )
        width, height = NEW_SIZE if size is None else options.read_sides(size, "W,H, such as 40,25")
        document = Document.new(level, (width, height))
    elif size is not None:
        raise FootfallError(f"{level} exists already; --size is only for a new level")
    else:
        document = Document(given.open(level), level)
    display.prepare(window=True)
    from footfall.game.tools.editor.window import Editor

    try:
        Editor(document, radius, cell).show()
    except BaseException:  # Ctrl+C too
        if document.is_modified:
            warn(f"The unsaved changes are in {document.save_copy()}")
        raise
    if document.path != level:  # a save on closing leaves no status line to say so
        say(f"Saved to {document.path}; {level} is unchanged")
