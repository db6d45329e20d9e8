"""The recording format. `docs/recordings.md` describes it.

A file is a signature and then blocks, each with its own length and checksum, so a cut or a fault
costs only the blocks that it touches.
"""

import operator
import struct
import zlib
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.flows import FlowKind
from footfall.components.looks import Mark
from footfall.components.records import Array

SIGNATURE = b"\x89footfall recording\r\n\x1a\n"
VERSION = 1
CHUNK_TICKS = 120  # at most

# The columns of a chunk's table, which has a row for each agent and crate at each tick.
ID, TICK, X, Y, RADIUS, FACING, STATUS = range(7)
COLUMNS = 7
METRE, DEGREE = 10_000, 10  # table units; a crate's id is negative

HEAD = struct.Struct("<IIIII")  # first tick, ticks, bytes of notes, bytes of table, CRC-32
_MAX_BLOCK_BYTES = 1 << 30  # once unpacked


class Header(msgspec.Struct):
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
    doors: dict[str, bool]
    added_walls: list[tuple[str, bool]]  # WKT, and whether it is see-through
    removed_walls: list[int]  # of the level's
    # WKT, cost (None for infinity), name and speed
    added_terrain: list[tuple[str, float | None, str | None, float]] = []
    removed_terrain: list[int] = []


class Change(msgspec.Struct, array_like=True):
    """The guises of some agents from a tick on. The first three lists hold numbers of phrases."""

    tick: int
    entities: list[int]
    color: list[int]
    image: list[int]
    label: list[int]
    range: list[float]
    fov: list[float]


class Notes(msgspec.Struct):
    """What a chunk holds beside its table. It needs no other chunk to be understood."""

    scenes: list[GeometryChanges] = []
    names: dict[int, str] = {}
    crates: dict[int, str] = {}  # WKT, about the centre
    events: list[tuple[int, str, int, int, str, float, float]] = []
    sites: list[str] = []  # WKT, of sources, sinks and counters
    # From a tick on, for each of those: its kind, its place in `sites`, its count, and who waits
    signs: list[tuple[int, list[tuple[FlowKind, int, int, int]]]] = []
    clear_crates: list[int] = []
    appearances: list[Change] = msgspec.field(default=[], name="guises")
    phrases: dict[int, str] = {}
    images: dict[str, bytes] = {}  # PNGs, by the path that a `Look` gave
    marks: list[tuple[int, list[Mark]]] = []  # from a tick on
    span: tuple[int, int] | None = None  # the head's first tick and ticks, under the checksum


class Block(NamedTuple):
    offset: int
    end: int
    checksum: int
    first_tick: int
    ticks: int
    flipped_bit: int | None = None  # of what follows its head; reading puts it right


def write_block(file: BinaryIO, first_tick: int, ticks: int, notes: object, table: Array) -> None:
    # Sorted by id, a column changes little from row to row. Its differences, with like bytes
    # together, are mostly runs of zeros.
    table = table[:, np.argsort(table[ID], kind="stable")]
    steps = np.ascontiguousarray(np.diff(table, axis=1, prepend=0), "<i8")
    planes = steps.view(np.uint8).reshape(COLUMNS, -1, 8).transpose(0, 2, 1)
    parts = zlib.compress(msgspec.json.encode(notes)), zlib.compress(planes.tobytes(), 3)
    body = b"".join(parts)
    file.write(HEAD.pack(first_tick, ticks, *map(len, parts), zlib.crc32(body)) + body)
    file.flush()


def has_signature(start: bytes) -> bool:
    """A byte of it may be damaged."""
    return len(start) >= len(SIGNATURE) and sum(map(operator.ne, start, SIGNATURE)) <= 1


def read_block(file: BinaryIO, block: Block) -> tuple[bytes, Array]:
    """A block's notes as JSON, and its table."""
    body = bytearray(file.read(block.end - file.seek(block.offset + HEAD.size)))
    try:
        if block.flipped_bit is not None:
            body[block.flipped_bit // 8] ^= 1 << block.flipped_bit % 8
        if zlib.crc32(body) != block.checksum:
            raise ValueError("it has changed since it was opened")
        notes, rest = _unpack(body)
        planes = np.frombuffer(_unpack(rest)[0], np.uint8).reshape(COLUMNS, 8, -1)
    except (zlib.error, ValueError, IndexError) as error:
        raise FootfallError(f"it is damaged at byte {block.offset:,}: {error}") from None
    steps = np.ascontiguousarray(planes.transpose(0, 2, 1)).view("<i8")[..., 0]
    return notes, np.cumsum(steps, axis=1)


def _unpack(data: bytes | bytearray) -> tuple[bytes, bytes]:
    """Also returns what follows the compressed part."""
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(data, _MAX_BLOCK_BYTES)
    if not unpacker.eof:
        raise ValueError("a block is incomplete or too large")
    return unpacked, unpacker.unused_data
