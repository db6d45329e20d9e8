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
from footfall.game.overlay_names import UNRECORDED_OVERLAYS, read_overlays, unknown_overlay
from footfall.game.recording.container import is_recording
from footfall.game.recording.reading import FrameReader
from footfall.game.spreadsheets import kept_as_text
from footfall.game.tools.cli.options import At, Game, Overlays, Overwrite, Salvage, option
from footfall.game.tools.cli.output import say, warn
from footfall.game.tools.viewer import display

_HELP = "A file made by --record."
_File = Annotated[Path, typer.Argument(metavar="FILE", help=_HELP)]
_CSV_COLUMNS = "tick", "time", "entity", "name", "x", "y", "radius", "facing", "status"
_CSV_HEADING, _PEDPY_HEADING = ",".join(_CSV_COLUMNS) + "\r\n", "# Footfall tracks\n"


def replay(
    file: _File,
    overlays: Overlays = None,
    at: At = None,
    salvage: Salvage = False,
    game: Game = None,
) -> None:
    """Play a recording, with a timeline or as the game that it was."""
    recording = open_recording(file, salvage)
    chosen = overlays_for(recording, overlays)
    display.prepare(window=True)
    from footfall.game.tools.viewer.playback import Replayer

    replayer = Replayer(recording, chosen, game)
    replayer.seek(number(at or 0, "--at", least=0) * recording.tick_rate)
    replayer.is_paused = at is not None
    replayer.show()


def overlays_for(recording: FrameReader, names: list[str] | None) -> Sequence[str]:
    """The overlays named, or else the recording's own. Raises for one that it cannot show."""
    if not names:
        return recording.overlays
    chosen, added = read_overlays(names), list[str]()
    if bad := next((overlay for overlay in chosen if overlay in UNRECORDED_OVERLAYS), None):
        raise FootfallError(f"the {bad} overlay needs a live simulation; give the scenario instead")
    later = recording.added_overlays()
    while error := unknown_overlay(chosen, added):
        if (more := next(later, None)) is None:
            raise error
        added += more
    return chosen


def export(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help=_HELP)],
    out: Annotated[Path, option("FILE", "A .csv, or a .txt for PedPy.")],
    overwrite: Overwrite = False,
    salvage: Salvage = False,
) -> None:
    """Write a recording's tracks as a table."""
    reader = open_recording(recording, salvage)
    if (pieces := {".csv": _as_csv, ".txt": _for_pedpy}.get(out.suffix.lower())) is None:
        raise FootfallError(f"{out}: the name must end in .csv, or in .txt for PedPy")
    if pieces is _for_pedpy and not any(len(it) for it, _ in reader.tracks_by_chunk()):
        raise FootfallError("the recording has no agents, and PedPy opens no file without any")
    check_writable(out)
    if is_recording(out):
        raise FootfallError(f"{out} is a recording; choose another name")
    try:
        if out.exists():
            out.open("ab").close()  # which fails if it is locked
    except OSError as error:
        why = f"{error.strerror}; if it is open, as in Excel, close it first"
        raise unwritable(out, why) from None
    check_replaceable(out, _is_an_export, f"is no export of tracks; {REMEDY}", overwrite=overwrite)
    with replacing(out) as file:
        for text in pieces(reader):
            file.write(text.encode())
    say(f"Wrote {out}")


def open_recording(file: Path, salvage: bool) -> FrameReader:
    """Open a recording, and say so if any of it is missing."""
    with warnings.catch_warnings(record=True, action="always") as notices:
        recording = FrameReader(file, salvage=salvage)
    for notice in notices:
        warn(str(notice.message))
    return recording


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
