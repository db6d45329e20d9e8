"""`footfall replay` and `footfall export`. The window is imported only once OpenGL is ready."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError, number
from footfall.game.overlay_names import RECORDED_OVERLAYS, Overlay, read_overlays
from footfall.game.recording.exporting import export_tracks
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import option
from footfall.game.tools.cli.output import say, warn
from footfall.game.tools.viewer import display

_HELP = "A file made by --record."


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_HELP)],
    overlays: options.Overlays = None,
    at: options.At = None,
    salvage: options.Salvage = False,
) -> None:
    """Play a recording, with a timeline."""
    recording = open_recording(file, salvage)
    chosen = overlays_for(recording, overlays)
    display.prepare(window=True)
    from footfall.game.tools.viewer.replay_window import Replayer

    replayer = Replayer(recording, chosen)
    replayer.seek(number(at or 0, "--at", least=0) * recording.tick_rate)
    replayer.is_paused = at is not None
    replayer.show()


def overlays_for(recording: FrameReader, names: list[str] | None) -> Sequence[Overlay]:
    """The overlays named, or else the recording's own. Raises for one that it cannot show."""
    chosen = read_overlays(names) if names else recording.overlays
    for overlay in chosen:
        if overlay not in RECORDED_OVERLAYS:
            raise FootfallError(
                f"the {overlay} overlay needs a live simulation; give the scenario instead"
            )
    return chosen


def export(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help=_HELP)],
    out: Annotated[Path, option("FILE", "A .csv, or a .txt for PedPy.")],
    overwrite: options.Overwrite = False,
    salvage: options.Salvage = False,
) -> None:
    """Write a recording's tracks as a table."""
    export_tracks(open_recording(recording, salvage), out, overwrite=overwrite)
    say(f"Wrote {out}")


def open_recording(file: Path, salvage: bool) -> FrameReader:
    """Open a recording, and say so if any of it is missing."""
    with warnings.catch_warnings(record=True, action="always") as notices:
        recording = FrameReader(file, salvage=salvage)
    for notice in notices:
        warn(str(notice.message))
    return recording
