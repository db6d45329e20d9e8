"""Opening a recording for any command."""

import warnings
from pathlib import Path

from footfall.game.recording.reading import Recording
from footfall.game.tools.cli.output import warn


def open_recording(file: Path, salvage: bool) -> Recording:
    """And say so if any of it is missing."""
    with warnings.catch_warnings(record=True, action="always") as notices:
        recording = Recording(file, salvage=salvage)
    for notice in notices:
        warn(str(notice.message))
    return recording
