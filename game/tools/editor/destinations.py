"""Where a level may be saved without destroying a file that some other program made."""

import itertools
import os
from pathlib import Path

from footfall.components.errors import FootfallError
from footfall.game.files import read_text
from footfall.game.levels.formats.native import FORMAT
from footfall.game.levels.formats.reading import parse_json

SUFFIX = ".json"


def is_native(path: Path) -> bool:
    """Whether the file is a Footfall level. Its name cannot tell: Tiled writes .json too."""
    try:
        document = parse_json(read_text(path))
    except FootfallError:
        return False
    return isinstance(document, dict) and document.get("format") == FORMAT


def is_free(path: Path) -> bool:
    """A dangling link is not free, since a save would follow it."""
    return not os.path.lexists(path)


def free_sibling(path: Path) -> Path:
    stem = path.stem.removesuffix(".footfall")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{stem}.footfall{ending}{SUFFIX}") for ending in endings)
    return next(filter(is_free, names))
