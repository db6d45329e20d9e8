"""The files that a Tiled or LDtk map names, whether or not loading or drawing it opens them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.files import read_text, referred_file
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.outputs import is_guarding, note_input

_DOCUMENTS = ("source", "template", "externalRelPath")  # keys of files that may name others
_PICTURES = ("image", "relPath", "bgRelPath", "__tilesetRelPath")


def note_references(level: Blueprint) -> None:
    """Count them among the inputs."""
    if not (is_guarding() and level._map and level._map.file):
        return
    documents = [Path(level._map.file)]
    for document in documents:  # which grows
        with suppress(FootfallError):
            for key, name in _references(parse(read_text(document), dict[str, Any])):
                # The paths in an LDtk level's own file start from its project, one folder up.
                folder = document.parents[document.suffix == ".ldtkl"]
                with suppress(FootfallError):
                    note_input(file := referred_file(folder, name, key).resolve())
                    if key in _DOCUMENTS and file not in documents:
                        documents.append(file)


def _references(document: object) -> Iterator[tuple[str, str]]:
    parts = [document]
    for part in parts:  # which grows
        if isinstance(part, list):
            parts += [each for each in part if isinstance(each, dict)]
        elif isinstance(part, dict):
            parts += part.values()
            for key in (*_DOCUMENTS, *_PICTURES):
                if isinstance(name := part.get(key), str):
                    yield key, name
