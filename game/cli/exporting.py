"""`footfall export`."""

from pathlib import Path
from typing import Annotated

import typer

from footfall.game.cli import options
from footfall.game.cli.output import say
from footfall.game.recording.exporting import export_tracks
from footfall.game.recording.reading import Recording


def export(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A file made by --record.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, or a .txt for PedPy.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a recording's tracks as a table."""
    export_tracks(Recording(recording), out, overwrite=overwrite)
    say(f"Wrote {out}")
