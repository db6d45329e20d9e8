"""Reads a level's art from the map that it came from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.files import read_text
from footfall.game.levels.art import ldtk, tiled
from footfall.game.levels.art.builder import ArtBuilder
from footfall.game.levels.art.model import Artwork
from footfall.game.levels.formats.ldtk import is_ldtk
from footfall.game.levels.formats.tiled.model import parse
from footfall.game.levels.map_details import MapDetails
from footfall.systems.spatial.cell_grid import Box


def read_artwork(file: Path, details: MapDetails, bounds: Box) -> Artwork:
    """As much of a map's art as can be read. Its `problems` tell of the rest."""
    builder = ArtBuilder(details)
    try:
        document = parse(read_text(file), dict[str, Any])
        if is_ldtk(document):
            ldtk.read_art(builder, document, file)
        else:
            tiled.read_art(builder, document, file, bounds)
    except FootfallError as error:
        builder.problems.append(str(error))
    art = builder.finish()
    return replace(art, problems=tuple(f"{file.name} lacks art: {it}" for it in art.problems))
