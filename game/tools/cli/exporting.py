"""`footfall export`."""

from pathlib import Path
from typing import Annotated

import typer

from footfall.game.recording.exporting import export_tracks
from footfall.game.tools.cli import options
from footfall.game.tools.cli.output import say
from footfall.game.tools.cli.recordings import open_recording


def export(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A file made by --record.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, or a .txt for PedPy.")],
    overwrite: options.Overwrite = False,
    salvage: options.Salvage = False,
) -> None:
    """Write a recording's tracks as a table."""
    export_tracks(open_recording(recording, salvage), out, overwrite=overwrite)
    say(f"Wrote {out}")
