"""The pictures and sounds that frames name."""

import io
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.components.errors import FootfallError
from footfall.components.frame_parts import RecordPart, WorldPart
from footfall.components.looks import StringTable
from footfall.components.records import Array
from footfall.game.files import as_png
from footfall.game.levels.images import read_image
from footfall.game.outputs import is_guarding, note_input
from footfall.game.recording.container import Notes
from footfall.game.world import World

if TYPE_CHECKING:
    from PIL.Image import Image

# Of the chunks that name a file, those that hold a copy. So few are enough to survive damage.
_HOLDERS = {1, 2, 32, 512, 8192}


def note_images(world: World, folder: Path) -> None:
    """Count the pictures that looks have named among the inputs, even if none is drawn."""
    for text in world.resource(StringTable).strings.values() if is_guarding() else ():
        note_input(folder / text)
        note_input(text)


class Assets:
    """Loads looks' images by path, once each, from the first of `folders` that has them."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self._embedded: dict[str, bytes] = {}  # a recording's files, which come first
        self._sought: set[int] = set()  # the first ticks of the chunks that have been looked in
        self._namings = Counter[str]()  # by the chunks that have been written
        self._held_at = defaultdict[str, list[int]](list)  # as in their notes
        self.problems: dict[str, str] = {}  # with those that are drawn as discs instead
        self._images: dict[str, Image | None] = {}
        self._pngs: dict[str, bytes] = {}
        self._sounds: dict[str, bytes | None] = {}

    def image(self, name: str) -> "Image | None":
        """The image as RGBA. None if it cannot be read, as `problems` then says."""
        if name not in self._images:
            try:
                self._images[name] = read_image(self._source_of(name))
            except FootfallError as error:
                self._images[name], self.problems[name] = None, f"the image {name!r} {error}"
        return self._images[name]

    def sound(self, name: str) -> bytes | None:
        """A sound file's bytes. None if it cannot be read, as `problems` then says."""
        if name not in self._sounds:
            try:
                source = self._source_of(name)
                self._sounds[name] = (
                    source.read_bytes() if isinstance(source, Path) else source.read()
                )
            except (FootfallError, OSError) as error:
                self._sounds[name], self.problems[name] = None, f"the sound {name!r} {error}"
        return self._sounds[name]

    def take_from(self, notes: Notes, notes_at: Callable[[int], Notes]) -> None:
        """Take the files that a chunk names. `notes_at` gives those of the chunk with a tick."""
        self._embedded |= notes.images | notes.sounds
        for name, ticks in notes.held_at.items():
            for tick in ticks:
                if name not in self._embedded and tick not in self._sought:
                    self._sought.add(tick)
                    self._embedded |= (holder := notes_at(tick)).images | holder.sounds

    def put_into(self, notes: Notes, name: str, *, is_sound: bool = False) -> None:
        """Have a chunk hold a file, or else say which chunks do."""
        files, data = (
            (notes.sounds, self.sound(name)) if is_sound else (notes.images, self._png(name))
        )
        if not data or name in files or name in notes.held_at:
            return
        self._namings[name] += 1
        if self._namings[name] in _HOLDERS and notes.span:
            files[name] = data
            self._held_at[name].append(notes.span[0])
        else:
            notes.held_at[name] = self._held_at[name]

    def _png(self, name: str) -> bytes | None:
        if name not in self._pngs and (image := self.image(name)):
            self._pngs[name] = as_png(image)
        return self._pngs.get(name)

    def _source_of(self, name: str) -> Path | io.BytesIO:
        if name in self._embedded:
            return io.BytesIO(self._embedded[name])
        for folder in self._folders:
            if os.path.isfile(folder / name):
                return folder / name
        places = " or ".join(dict.fromkeys(str(folder.absolute()) for folder in self._folders))
        raise FootfallError(f"is not in {places or 'the recording'}")


def note_strings(
    part: RecordPart[Any], table: Array, strings: Mapping[int, str], notes: Notes, assets: Assets
) -> None:
    """Put the texts and pictures that some records name into a chunk's notes."""
    notes.phrases |= {number: strings[number] for number in part.string_numbers(table)}
    for number in part.string_numbers(table, part.images):
        assets.put_into(notes, strings[number])


def note_files(part: WorldPart[Any], items: Iterable[Any], notes: Notes, assets: Assets) -> None:
    """Put the pictures and sounds that some items name into a chunk's notes."""
    for item in items:
        for name in part.images(item):
            assets.put_into(notes, name)
        for name in part.sounds(item):
            assets.put_into(notes, name, is_sound=True)
