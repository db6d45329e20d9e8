"""The recording format. `docs/reference/recordings.md` describes it.

A file is a signature and then blocks, each with its own length and checksum, so a cut or a fault
costs only the blocks that it touches.
"""

import operator
import struct
import zlib
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.outputs import excerpt

SIGNATURE = b"\x89footfall recording\r\n\x1a\n"
VERSION = 1
CHUNK_TICKS = 120  # at most
METRE, DEGREE = 10_000, 10  # table units
HEAD = struct.Struct("<IIIII")  # first tick, ticks, bytes of notes, bytes of table, CRC-32
_MAX_BLOCK_BYTES = 1 << 30  # once unpacked


class Column(IntEnum):
    """The columns of every table. A row is an agent or a crate at a tick; a crate's id is < 0."""

    ID, TICK, X, Y, RADIUS, FACING, STATUS = range(7)


class Header(msgspec.Struct):
    """The notes of the first block."""

    version: int
    tick_rate: float
    scenario: str
    seed: int
    level: dict[str, Any]
    overlays: list[str] = []
    art: tuple[bytes, tuple[float, float, float, float]] | None = None  # a PNG, and its bounds


class GeometryChanges(msgspec.Struct):
    """The doors, walls and terrain from one tick on."""

    tick: int
    doors: Mapping[str, bool]
    added_walls: list[tuple[str, bool]]  # WKT, and whether it is see-through
    removed_walls: list[int]  # of the level's
    # WKT, cost (None for infinity), name and speed
    added_terrain: list[tuple[str, float | None, str | None, float]] = []
    removed_terrain: list[int] = []


class Notes(msgspec.Struct, omit_defaults=True):
    """What a chunk holds beside its table and the frame's declared parts. It stands alone."""

    scenes: list[GeometryChanges] = []
    names: dict[int, str] = {}
    crates: dict[int, str] = {}  # WKT, about the centre
    clear_crates: list[int] = []
    events: list[tuple[int, str, int, int, str, float, float]] = []
    span: tuple[int, int] | None = None  # the head's first tick and ticks, under the checksum
    columns: tuple[str, ...] = ("status",)  # the keys of the table's, from `Column.STATUS` on
    sites: list[str] = []  # each `Wkt` that the parts refer to, by number
    phrases: dict[int, str] = {}  # the strings that they refer to
    images: dict[str, bytes] = {}  # PNGs, by the path that a string gives


class Block(NamedTuple):
    """Where a block lies in its file, and which ticks it has."""

    offset: int
    end: int
    checksum: int
    first_tick: int
    ticks: int
    flipped_bit: int | None = None  # of what follows its head; reading puts it right


def write_block(file: BinaryIO, first_tick: int, ticks: int, notes: object, table: Array) -> None:
    # Sorted by id, a column changes little from row to row. Its differences, with like bytes
    # together, are mostly runs of zeros.
    table = table[:, np.argsort(table[Column.ID], kind="stable")]
    steps = np.ascontiguousarray(np.diff(table, axis=1, prepend=0), "<i8")
    planes = steps.view(np.uint8).reshape(len(table), -1, 8).transpose(0, 2, 1)
    # Further columns are compressed apart, where a reader that knows none of them never looks.
    groups = (each for each in np.split(planes, [len(Column)]) if len(each))
    text = zlib.compress(msgspec.json.encode(notes))
    body = b"".join([text, *(zlib.compress(each.tobytes(), 3) for each in groups)])
    sizes = len(text), len(body) - len(text)
    file.write(HEAD.pack(first_tick, ticks, *sizes, zlib.crc32(body)) + body)
    file.flush()


def has_signature(start: bytes) -> bool:
    """Whether a file begins with the signature, but for at most one damaged byte."""
    return len(start) >= len(SIGNATURE) and sum(map(operator.ne, start, SIGNATURE)) <= 1


def is_recording(path: Path) -> bool:
    return has_signature(excerpt(path))


def read_block(file: BinaryIO, block: Block) -> tuple[bytes, Array]:
    """A block's notes as JSON, and its table."""
    body = bytearray(file.read(block.end - file.seek(block.offset + HEAD.size)))
    try:
        if block.flipped_bit is not None:
            body[block.flipped_bit // 8] ^= 1 << block.flipped_bit % 8
        if zlib.crc32(body) != block.checksum:
            raise ValueError("it has changed since it was opened")
        notes, rest = _unpack(body)
        usual, rest = _unpack(rest)
        planes = np.frombuffer(usual, np.uint8).reshape(len(Column), 8, -1)
        if rest:
            more = np.frombuffer(_unpack(rest)[0], np.uint8).reshape(-1, *planes.shape[1:])
            planes = np.concatenate([planes, more])
    except (zlib.error, ValueError, IndexError) as error:
        raise FootfallError(f"it is damaged at byte {block.offset:,}: {error}") from None
    steps = np.ascontiguousarray(planes.transpose(0, 2, 1)).view("<i8")[..., 0]
    return notes, np.cumsum(steps, axis=1)


def _unpack(data: bytes | bytearray) -> tuple[bytes, bytes]:
    """The first zlib stream in `data`, decompressed, and what follows it."""
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(data, _MAX_BLOCK_BYTES)
    if not unpacker.eof:
        raise ValueError("a block is incomplete or too large")
    return unpacked, unpacker.unused_data
