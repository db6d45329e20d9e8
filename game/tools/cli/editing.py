"""`footfall edit`. The window's code is imported only once OpenGL is ready."""

from typing import Annotated

import typer

from footfall.components.body import MAX_RADIUS
from footfall.components.errors import FootfallError, number
from footfall.game.tools.cli import options
from footfall.game.tools.cli.levels import open_level
from footfall.game.tools.cli.output import say, warn
from footfall.game.tools.editor.destinations import is_free
from footfall.game.tools.editor.document import NEW_SIZE, Document
from footfall.game.tools.viewer import display

_SIZE_HELP = "The size of a new level, in metres.  [default: {:g},{:g}]".format(*NEW_SIZE)


def edit(
    level: options.LevelFile,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    size: Annotated[str | None, typer.Option(metavar="W,H", help=_SIZE_HELP)] = None,
    radius: Annotated[
        float, typer.Option(metavar="M", help="The body that graphs and test paths are for.")
    ] = 0.3,
    cell: options.Cell = None,
) -> None:
    """Edit a level in a window, or start a new .json one. H lists the keys."""
    radius = number(radius, "--radius", least=0, most=MAX_RADIUS)
    if is_free(level):
        if (scale, walls, name) != (None, None, None):
            raise FootfallError(
                f"{level}: no such file; a new level takes no --scale, --walls or --name"
            )
        document = Document.new(level, NEW_SIZE if size is None else _read_size(size))
    elif size is not None:
        raise FootfallError(f"{level} exists already; --size is only for a new level")
    else:
        document = Document(open_level(level, scale, walls, name), level)
    display.prepare(window=True)
    from footfall.game.tools.editor.window import Editor

    try:
        Editor(document, radius, cell).show()
    except BaseException:  # Ctrl+C too
        if document.is_modified:
            warn(f"The unsaved changes are in {document.rescue()}")
        raise
    if document.path != level:  # a save on closing leaves no status line to say so
        say(f"Saved to {document.path}; {level} is unchanged")


def _read_size(text: str) -> tuple[float, float]:
    width, height = options.read_sides(text, "W,H, such as 40,25")
    return width, height
