"""A level's tile art in a recording's header."""

import io
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.art.model import FRAME, STANDING, TILE, Artwork, Axes, Placements
from footfall.game.levels.images import MAX_PIXELS, read_image
from footfall.game.levels.level import Level, artwork_of
from footfall.game.recording.container import pack_column, unpack_bytes, unpack_column
from footfall.game.recording.header import Header, StoredArt
from footfall.systems.arguments import as_pair
from footfall.systems.spatial.cell_grid import Box

if TYPE_CHECKING:
    from PIL.Image import Image

_FAR, _NEAR = 1e15, 1e-30  # beyond what any map gives, yet safe to multiply and divide by


def store_artwork(header: Header, level: Level) -> None:
    if (art := artwork_of(level)) is None or not (len(art.tiles) or art.problems):
        return
    origin, right, down = map(as_pair, art.axes)
    header.tile_art = StoredArt(
        axes=(origin, right, down),
        sizes=[picture.size for picture in art.pictures],
        pixels=zlib.compress(b"".join(picture.tobytes() for picture in art.pictures)),
        frames=_packed(art.frames),
        tiles=_packed(art.tiles),
        standing=_packed(art.standing),
        below=_packed_placements(art.below),
        above=_packed_placements(art.above),
        background=art.background,
        added_walls=art.added_walls,
        problems=art.problems,
    )


def stored_artwork(header: Header) -> Artwork | None:
    """The art in a header. It is checked, since the kernel that paints it trusts every index."""
    if header.tile_art is None:
        return header.art and _whole_picture(read_image(io.BytesIO(header.art[0])), header.art[1])
    try:
        return _checked(_unpacked_art(header.tile_art))
    except (ValueError, zlib.error) as error:
        raise FootfallError(f"it is damaged: {error}") from None


def _packed(table: Array) -> dict[str, bytes]:
    """A table by its fields, each as little-endian numbers."""
    columns = {name: table[name] for name in table.dtype.names or ()}
    return {
        name: zlib.compress(column.astype(column.dtype.newbyteorder("<")).tobytes())
        for name, column in columns.items()
    }


def _unpacked(columns: dict[str, bytes], kind: np.dtype[Any]) -> Array:
    if missing := set(kind.names or ()) - columns.keys():
        raise ValueError(f"a table lacks its {min(missing)}")
    arrays = [
        np.frombuffer(unpack_bytes(columns[name]), kind[name].newbyteorder("<"))
        for name in kind.names or ()
    ]
    return np.asarray(np.rec.fromarrays(arrays, dtype=kind)).view(kind)


def _packed_placements(placed: Placements) -> tuple[bytes, bytes, bytes]:
    """The tiles, and the bits of their x and y, whose steps along a row repeat."""
    xs, ys = (pack_column(each.view(np.int32)) for each in (placed.at.real, placed.at.imag))
    return zlib.compress(placed.tiles.astype("<i4").tobytes(), 3), xs, ys


def _unpacked_placements(columns: tuple[bytes, bytes, bytes]) -> Placements:
    tiles = np.frombuffer(unpack_bytes(columns[0]), "<i4").astype(np.int32)
    bits = np.column_stack([unpack_column(each).astype(np.int32) for each in columns[1:]])
    if len(bits) != len(tiles):
        raise ValueError("its tiles and their places differ in number")
    return Placements(tiles, bits.view(np.complex64).ravel())


def _unpacked_art(stored: StoredArt) -> Artwork:
    import PIL.Image  # slow to import

    pixels, pictures = io.BytesIO(unpack_bytes(stored.pixels)), []
    for width, height in stored.sizes:
        if not 0 < min(width, height) <= width * height <= MAX_PIXELS:
            raise ValueError(f"a picture is of {width} × {height} pixels")
        pictures.append(
            PIL.Image.frombytes("RGBA", (width, height), pixels.read(4 * width * height))
        )
    return Artwork(
        Axes(*(complex(*each) for each in stored.axes)),
        pictures,
        _unpacked(stored.frames, FRAME),
        _unpacked(stored.tiles, TILE),
        _unpacked_placements(stored.below),
        _unpacked_placements(stored.above),
        _unpacked(stored.standing, STANDING),
        stored.background,
        stored.added_walls,
        stored.problems,
    )


def _checked(art: Artwork) -> Artwork:
    tiles, frames, standing = art.tiles, art.frames, art.standing
    used = np.concatenate([art.below.tiles, art.above.tiles, standing["tile"]])
    ends = tiles["first"].astype(np.int64) + tiles["count"]
    places = [np.array(art.axes), art.below.at, art.above.at, tiles["corner"], tiles["across"]]
    places += [tiles["down"], standing["foot"], standing["low"], standing["high"]]
    with np.errstate(all="ignore"):
        areas = np.append(Axes(0j, tiles["across"], tiles["down"]).area, art.axes.area)
        for what, is_sound in (
            ("picture", (frames["picture"] >= 0) & (frames["picture"] < len(art.pictures))),
            ("duration", frames["milliseconds"] > 0),
            ("animation", (tiles["first"] >= 0) & (tiles["count"] > 0) & (ends <= len(frames))),
            ("opacity", (tiles["opacity"] >= 0) & (tiles["opacity"] <= 1)),
            ("number", (used >= 0) & (used < len(tiles))),
            ("place", np.array([(np.abs(each) < _FAR).all() for each in places])),
            ("size", np.abs(areas) > _NEAR),
        ):
            if not is_sound.all():
                raise FootfallError(f"it is damaged: a tile's {what} is out of range")
    return art


def _whole_picture(image: "Image", bounds: Box) -> Artwork:
    """Art of one tile, as recordings first held it."""
    left, bottom, right, top = bounds
    steps = (right - left) / image.width, 1j * (bottom - top) / image.height
    tiles = np.array([(0, 1, 0, image.width, 1j * image.height, 1)], TILE)
    placed = Placements(np.zeros(1, np.int32), np.zeros(1, np.complex64))
    axes, frames = Axes(complex(left, top), *steps), np.array([(0, 1)], FRAME)
    nothing = Placements.joined([]), np.zeros(0, STANDING)
    return _checked(Artwork(axes, [image], frames, tiles, placed, *nothing))
