"""A level's tile art in a recording's header."""

import io

from footfall.game.files import as_png
from footfall.game.levels.images import read_image
from footfall.game.levels.level import Artwork, Level, artwork_of
from footfall.game.recording.header import Header


def store_artwork(header: Header, level: Level) -> None:
    art = artwork_of(level)
    header.art = art and (as_png(art.image), art.bounds)


def stored_artwork(header: Header) -> Artwork | None:
    return (art := header.art) and Artwork(read_image(io.BytesIO(art[0])), art[1])
