"""The recording format, and finding its blocks. `docs/reference/recordings.md` describes it.

A file is a signature and then blocks, each with its own length and checksum, so a cut or a fault
costs only the blocks that it touches.
"""

import operator
import os
import struct
import zlib
from collections.abc import Mapping
from enum import IntEnum
from itertools import zip_longest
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
_ZLIB_HEADER = b"\x78\x9c"  # with which a block's notes begin
_WINDOW = 1 << 20  # bytes searched at a time
_UNWRITTEN = bytes(16)  # how a file ends if the machine stopped before its last part was on disk
_CRC_POLYNOMIAL = 0xEDB88320
_MOST_FAULTS = 6  # in a message
_NO_CHUNK = "the recording was cut short before its first chunk"
_WRONG_TICKS = "the block at byte {0.offset:,} has wrong ticks in its head, which can be repaired"


class Column(IntEnum):
    """The columns of every table. A row is an agent or a crate at a tick; a crate's id is < 0."""

    ID, TICK, X, Y, RADIUS, FACING, STATUS = range(7)


class GeometryChanges(msgspec.Struct):
    """The level from one tick on, but for this, and for the edits that follow."""

    tick: int
    doors: Mapping[str, bool]
    added_walls: tuple[tuple[str, bool], ...]  # WKT, and whether it is see-through
    removed_walls: tuple[int, ...]  # of the level's
    # WKT, cost (None for infinity), name and speed
    added_terrain: tuple[tuple[str, float | None, str | None, float], ...] = ()
    removed_terrain: tuple[int, ...] = ()


class Edit(msgspec.Struct, omit_defaults=True):
    """What changed in one tick. Parts go by their section of a level file, and by number."""

    tick: int
    removed: dict[str, list[int]] = {}
    added: dict[str, dict[int, Any]] = {}  # each as a level file has it
    doors: dict[str, bool] = {}  # whether each that has come, or has swung, is open


class Notes(msgspec.Struct, omit_defaults=True):
    """What a chunk holds beside its table and the frame's declared parts."""

    scenes: list[GeometryChanges] = []
    edits: list[Edit] = []
    continues: bool = False  # its edits follow those of the chunk before, and not its scene
    names: dict[int, str] = {}
    crates: dict[int, str] = {}  # WKT, about the centre
    clear_crates: list[int] = []
    events: list[tuple[int, str, int, int, str, float, float]] = []
    span: tuple[int, int] | None = None  # the head's first tick and ticks, under the checksum
    columns: tuple[str, ...] = ("status",)  # the keys of the table's, from `Column.STATUS` on
    sites: list[str] = []  # each `Wkt` that the parts refer to, by number
    phrases: dict[int, str] = {}  # the strings that they refer to
    images: dict[str, bytes] = {}  # PNGs, by the path that a string gives
    sounds: dict[str, bytes] = {}  # files as they were, by path
    held_at: dict[str, list[int]] = {}  # for other files, the first ticks of the chunks with them


class Block(NamedTuple):
    """Where a block lies in its file, and which ticks it has."""

    offset: int
    end: int
    checksum: int
    first_tick: int
    ticks: int
    flipped_bit: int | None = None  # of what follows its head; reading puts it right


def write_block(file: BinaryIO, first_tick: int, ticks: int, notes: object, table: Array) -> None:
    # Sorted by id, a column changes little from row to row.
    planes = _as_planes(table[:, np.argsort(table[Column.ID], kind="stable")])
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
    return notes, _from_planes(planes)


def pack_column(numbers: Array) -> bytes:
    """Whole numbers for a chunk's notes, stored as a column of its table is."""
    return zlib.compress(_as_planes(numbers.astype(np.int64)[None]).tobytes(), 1)


def unpack_column(data: bytes) -> Array:
    planes = np.frombuffer(unpack_bytes(data), np.uint8).reshape(1, 8, -1)
    return np.asarray(_from_planes(planes)[0])


def unpack_bytes(data: bytes) -> bytes:
    """A zlib stream from a chunk's notes, decompressed, unless it is too large."""
    return _unpack(data)[0]


def _as_planes(table: Array) -> Array:
    """Each column's differences, with like bytes together, which makes long runs of zeros."""
    steps = np.ascontiguousarray(np.diff(table, axis=1, prepend=0), "<i8")
    return steps.view(np.uint8).reshape(len(table), -1, 8).transpose(0, 2, 1)


def _from_planes(planes: Array) -> Array:
    return np.cumsum(np.ascontiguousarray(planes.transpose(0, 2, 1)).view("<i8")[..., 0], axis=1)


def _unpack(data: bytes | bytearray) -> tuple[bytes, bytes]:
    """The first zlib stream in `data`, decompressed, and what follows it."""
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(data, _MAX_BLOCK_BYTES)
    if not unpacker.eof:
        raise ValueError("a block is incomplete or too large")
    return unpacked, unpacker.unused_data


class Scan:
    """The blocks of an open file that are sound or can be repaired, and what is wrong with it."""

    def __init__(self, file: BinaryIO) -> None:
        start = file.read(len(SIGNATURE))
        if not (has_signature(start) or (start and SIGNATURE.startswith(start))):
            raise FootfallError("not a Footfall recording")
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        self.damage = [] if SIGNATURE.startswith(start) else ["its signature is wrong"]
        blocks, self.is_cut_short = self._find_blocks()
        if not blocks and not self.damage:
            raise FootfallError(_NO_CHUNK)
        if not blocks or blocks[0].offset != len(SIGNATURE):
            raise FootfallError(
                "it is damaged in its first block, which has the level and the tick rate, so none "
                "of it can be read"
            )
        self.header, *self._claimed = blocks

    def usable_chunks(self, salvage: bool) -> list[Block]:
        """The chunks that have ticks. Raises if there is none, or for damage without `salvage`."""
        chunks, damage = self._check_ticks(), self.describe_damage()
        if not chunks:
            raise FootfallError(f"{damage}; no chunk is left" if self.damage else _NO_CHUNK)
        if self.damage and not salvage:
            raise FootfallError(f"{damage}; salvage=True (--salvage) reads all that can be read")
        return chunks

    def describe_damage(self) -> str:
        more = len(self.damage) - _MOST_FAULTS
        faults = self.damage[:_MOST_FAULTS] + [f"and {more:,} more"] * (more > 0)
        return f"it is damaged: {'; '.join(faults)}"

    def _find_blocks(self) -> tuple[list[Block], bool]:
        """The usable blocks, and whether the file ends in part of another."""
        blocks, offset, size = [], len(SIGNATURE), self._size
        while offset + HEAD.size <= size:
            if not self._is_sound(block := self._claimed_at(offset)):
                following = self._next_sound(offset + 1)
                if not (repaired := self._repaired(block, following)):
                    self._file.seek(-len(_UNWRITTEN), os.SEEK_END)
                    if following == size and (block.end > size or self._file.read() == _UNWRITTEN):
                        break
                    self.damage.append(f"bytes {offset:,} to {following - 1:,} cannot be read")
                    offset = following
                    continue
                block = repaired
                self.damage.append(f"the block at byte {offset:,} has a fault that can be repaired")
            blocks.append(block)
            offset = block.end
        return blocks, offset != size

    def _claimed_at(self, offset: int) -> Block:
        """The block that the head at `offset` describes, unchecked."""
        self._file.seek(offset)
        first_tick, ticks, notes, table, checksum = HEAD.unpack(self._file.read(HEAD.size))
        return Block(offset, offset + HEAD.size + notes + table, checksum, first_tick, ticks)

    def _is_sound(self, block: Block) -> bool:
        return block.offset + HEAD.size < block.end <= self._size and not self._crc_error(block)

    def _crc_error(self, block: Block) -> int:
        """The bits in which a block's checksum differs from the one in its head."""
        crc = 0
        for at in range(self._file.seek(block.offset + HEAD.size), block.end, _WINDOW):
            crc = zlib.crc32(self._file.read(min(_WINDOW, block.end - at)), crc)
        return crc ^ block.checksum

    def _next_sound(self, start: int) -> int:
        """The offset of the first sound block from `start` on, or else the file's size."""
        for base in range(start, self._size, _WINDOW):
            self._file.seek(base + HEAD.size)
            window, at = self._file.read(_WINDOW + len(_ZLIB_HEADER) - 1), -1
            while (at := window.find(_ZLIB_HEADER, at + 1)) >= 0:
                if self._is_sound(self._claimed_at(base + at)):
                    return base + at
        return self._size

    def _repaired(self, block: Block, following: int) -> Block | None:
        """The block put right, if only its sizes or a bit is wrong. zlib's checksums confirm it."""
        if not self._is_sound(repaired := block._replace(end=following)):
            if block.end > following:
                return None
            if (error := self._crc_error(block)).bit_count() == 1:
                repaired = block._replace(checksum=block.checksum ^ error)
            else:
                bits = 8 * (block.end - block.offset - HEAD.size)
                repaired = block._replace(flipped_bit=_flipped_bit(error, bits))
        try:
            read_block(self._file, repaired)
        except FootfallError:
            return None
        return repaired

    def _check_ticks(self) -> list[Block]:
        """The chunks with the ticks that their notes give: no checksum covers those in a head."""
        chunks, damage, due, has_spans = list[Block](), self.damage, self.header.first_tick, False
        if self.header.ticks:
            damage.append(_WRONG_TICKS.format(self.header))
        for chunk, after in zip_longest(self._claimed, self._claimed[1:]):
            first, ticks = chunk.first_tick, chunk.ticks
            if first != due or after is None or after.first_tick != first + ticks:
                has_spans = (span := self._notes_of(chunk).span) is not None
                first, ticks = span or self._inferred_span(chunk, after)
            if (first, ticks) != (chunk.first_tick, chunk.ticks):
                damage.append(_WRONG_TICKS.format(chunk))
            if first < due and chunks:
                damage.append(f"the chunk at byte {chunk.offset:,} is out of order")
                continue
            if first != due:
                lost = f"ticks {due:,} to {first - 1:,} are lost"
                damage.append(lost if first > due else _WRONG_TICKS.format(self.header))
            chunks += [chunk._replace(first_tick=first, ticks=ticks)] * (ticks > 0)
            due = first + ticks
        self.is_cut_short |= has_spans and ticks > 0  # a file with spans ends in an empty chunk
        return chunks

    def _notes_of(self, chunk: Block) -> Notes:
        return msgspec.json.decode(read_block(self._file, chunk)[0], type=Notes)

    def _inferred_span(self, chunk: Block, after: Block | None) -> tuple[int, int]:
        """A chunk's first tick and ticks, from its geometry and rows. An empty tick has no rows."""
        first, table = self._first_tick_of(chunk), read_block(self._file, chunk)[1]
        least = int(table[Column.TICK].max(initial=first)) - first + 1
        is_adjacent = after is not None and after.offset == chunk.end
        ticks = self._first_tick_of(after) - first if after and is_adjacent else chunk.ticks
        return first, ticks if least <= ticks <= CHUNK_TICKS else least

    def _first_tick_of(self, chunk: Block) -> int:
        return next((scene.tick for scene in self._notes_of(chunk).scenes), chunk.first_tick)


def _flipped_bit(error: int, bits: int) -> int | None:
    """Which of a block's bits is flipped. A CRC is linear, so how it changes tells that."""
    change = 1
    for bit in reversed(range(bits)):
        change = change >> 1 ^ (_CRC_POLYNOMIAL if change & 1 else 0)
        if change == error:
            return bit
    return None
