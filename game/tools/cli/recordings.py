"""`footfall replay` and `footfall export`. The window is imported only once OpenGL is ready."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError, number
from footfall.game.files import replacing
from footfall.game.outputs import REMEDY, check_replaceable, check_writable, excerpt, unwritable
from footfall.game.overlay_names import RECORDED_OVERLAYS, Overlay, read_overlays
from footfall.game.recording.container import is_recording
from footfall.game.recording.reading import FrameReader
from footfall.game.spreadsheets import kept_as_text
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import option
from footfall.game.tools.cli.output import say, warn
from footfall.game.tools.viewer import display

_HELP = "A file made by --record."
_CSV_COLUMNS = "tick", "time", "entity", "name", "x", "y", "radius", "facing", "status"
_CSV_HEADING, _PEDPY_HEADING = ",".join(_CSV_COLUMNS) + "\r\n", "# Footfall tracks\n"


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
    from footfall.game.tools.viewer.playback import Replayer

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


def export_tracks(recording: FrameReader, path: Path, *, overwrite: bool = False) -> None:
    """Write a .csv, or a .txt for PedPy, whole or not at all."""
    if (pieces := {".csv": _as_csv, ".txt": _for_pedpy}.get(path.suffix.lower())) is None:
        raise FootfallError(f"{path}: the name must end in .csv, or in .txt for PedPy")
    if pieces is _for_pedpy and not any(len(it) for it, _ in recording.tracks_by_chunk()):
        raise FootfallError("the recording has no agents, and PedPy opens no file without any")
    check_writable(path)
    if is_recording(path):
        raise FootfallError(f"{path} is a recording; choose another name")
    _check_not_locked(path)
    check_replaceable(path, _is_an_export, f"is no export of tracks; {REMEDY}", overwrite=overwrite)
    with replacing(path) as file:
        for text in pieces(recording):
            file.write(text.encode())


def _check_not_locked(path: Path) -> None:
    try:
        if path.exists():
            path.open("ab").close()
    except OSError as error:
        why = f"{error.strerror}; if it is open, as in Excel, close it first"
        raise unwritable(path, why) from None


def _is_an_export(path: Path) -> bool:
    """Whether it has an export's heading. One with a column added is somebody's own work."""
    heading = excerpt(path).partition(b"\n")[0].decode("utf-8-sig", errors="replace")
    return heading.strip() in (_CSV_HEADING.strip(), _PEDPY_HEADING.strip())


def _as_csv(recording: FrameReader) -> Iterator[str]:
    yield _CSV_HEADING
    for tracks, names in recording.tracks_by_chunk():
        columns = {field: tracks[field].tolist() for field in tracks.dtype.names or ()}
        cells = {entity: kept_as_text(name) for entity, name in names.items()}
        columns["name"] = [cells.get(entity, "") for entity in columns["entity"]]
        rows = zip(*(columns[field] for field in _CSV_COLUMNS), strict=True)
        csv.writer(text := io.StringIO()).writerows(rows)
        yield text.getvalue()


def _for_pedpy(recording: FrameReader) -> Iterator[str]:
    """PedPy's text. It searches every comment for a rate and a unit, so none has users' words."""
    yield f"{_PEDPY_HEADING}# framerate: {recording.tick_rate!r}\n# id frame x/m y/m z/m\n"
    for tracks, _ in recording.tracks_by_chunk():
        columns = (tracks[name].tolist() for name in ("entity", "tick", "x", "y"))
        yield "".join(map("{}\t{}\t{:.4f}\t{:.4f}\t0\n".format, *columns))
