"""Finds the pictures that agents' looks name: in files, or in a recording."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from footfall.components.errors import FootfallError
from footfall.components.looks import StringTable
from footfall.game.files import as_png
from footfall.game.levels.images import read_image
from footfall.game.outputs import is_guarding, note_input
from footfall.game.world import World

if TYPE_CHECKING:
    from PIL.Image import Image

LARGEST = 256  # pixels a side; a larger picture is scaled down


def note_images(world: World, folder: Path) -> None:
    """Count the pictures that looks have named among the inputs, even if none is drawn."""
    for text in world.resource(StringTable).strings.values() if is_guarding() else ():
        note_input(folder / text)
        note_input(text)


class Sprites:
    """Loads agents' images by path, once each, from the first of `folders` that has them."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self.embedded: dict[str, bytes] = {}  # a recording's PNGs, which come first
        self.problems: dict[str, str] = {}  # with those that are drawn as discs instead
        self._images: dict[str, Image | None] = {}
        self._pngs: dict[str, bytes] = {}

    def image(self, name: str) -> "Image | None":
        """The image, scaled down if need be. None if it cannot be read, as `problems` then says."""
        if name not in self._images:
            try:
                image = self._images[name] = read_image(self._source_of(name))
                image.thumbnail((LARGEST, LARGEST))
            except FootfallError as error:
                self._images[name], self.problems[name] = None, f"the image {name!r} {error}"
        return self._images[name]

    def png(self, name: str) -> bytes | None:
        if name not in self._pngs and (image := self.image(name)):
            self._pngs[name] = as_png(image)
        return self._pngs.get(name)

    def _source_of(self, name: str) -> Path | io.BytesIO:
        if name in self.embedded:
            return io.BytesIO(self.embedded[name])
        for folder in self._folders:
            if os.path.isfile(folder / name):
                return folder / name
        places = " or ".join(dict.fromkeys(str(folder.absolute()) for folder in self._folders))
        raise FootfallError(f"is not in {places or 'the recording'}")
