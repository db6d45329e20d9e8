"""Writes a recording's tracks for other tools, a chunk at a time."""

import csv
import io
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import replacing
from footfall.game.recording.reading import Recording, is_recording
from footfall.game.spreadsheets import kept_as_text

_CSV_COLUMNS = "tick", "time", "entity", "name", "x", "y", "radius", "facing", "status"


def export_tracks(recording: Recording, path: Path) -> None:
    if (pieces := _FORMATS.get(path.suffix.lower())) is None:
        raise FootfallError(f"{path}: the name must end in .csv, or in .txt for PedPy")
    if os.path.isfile(path) and is_recording(path):
        raise FootfallError(f"{path} is a recording; choose another name")
    try:
        with replacing(path) as file:
            for text in pieces(recording):
                file.write(text.encode())
    except FootfallError as error:
        if isinstance(error.__context__, PermissionError) and os.path.isfile(path):
            raise FootfallError(f"{error}; if it is open, as in Excel, close it first") from None
        raise


def _as_csv(recording: Recording) -> Iterator[str]:
    yield ",".join(_CSV_COLUMNS) + "\r\n"
    for tracks, names in recording._tracks_by_chunk():
        columns = (
            _names_of(tracks["entity"], names) if name == "name" else tracks[name].tolist()
            for name in _CSV_COLUMNS
        )
        csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
        yield text.getvalue()


def _names_of(entities: Array, names: Mapping[int, str]) -> list[str]:
    cells = {entity: kept_as_text(name) for entity, name in names.items()}
    return [cells.get(entity, "") for entity in entities.tolist()]


def _for_pedpy(recording: Recording) -> Iterator[str]:
    """PedPy searches every comment for a rate and a unit, so none holds a user's words."""
    yield f"# Footfall tracks\n# framerate: {recording.tick_rate!r}\n# id frame x/m y/m z/m\n"
    rows = 0
    for tracks, _ in recording._tracks_by_chunk():
        columns = (tracks[name].tolist() for name in ("entity", "tick", "x", "y"))
        yield "".join(map("{}\t{}\t{:.4f}\t{:.4f}\t0\n".format, *columns))
        rows += len(tracks)
    if not rows:
        raise FootfallError("the recording has no agents, and PedPy opens no file without any")


_FORMATS: dict[str, Callable[[Recording], Iterator[str]]] = {".csv": _as_csv, ".txt": _for_pedpy}
