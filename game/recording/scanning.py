"""Finds a recording's blocks, and tells a damaged file from one that was cut short."""

import os
import zlib
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import BinaryIO

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.recording.container import (
    CHUNK_TICKS,
    HEAD,
    SIGNATURE,
    TICK,
    Block,
    Notes,
    has_signature,
    read_block,
)

_ZLIB_HEADER = b"\x78\x9c"  # with which a block's notes begin
_WINDOW = 1 << 20  # bytes searched at a time
_UNWRITTEN = bytes(16)  # how a file ends if the machine stopped before its last part was on disk
_CRC_POLYNOMIAL = 0xEDB88320


@dataclass
class Contents:
    header: Block
    chunks: list[Block] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    is_cut_short: bool = False


def scan(file: BinaryIO) -> Contents:
    start, damage = file.read(len(SIGNATURE)), []
    if not (has_signature(start) or (start and SIGNATURE.startswith(start))):
        raise FootfallError("not a Footfall recording")
    if not SIGNATURE.startswith(start):
        damage.append("its signature is wrong")
    blocks, is_torn = _find_blocks(file, damage)
    if not blocks and not damage:
        raise FootfallError("the recording was cut short before its first chunk")
    if not blocks or blocks[0].offset != len(SIGNATURE):
        raise FootfallError(
            "it is damaged in its first block, which has the level and the tick rate, so none of "
            "it can be read"
        )
    return Contents(blocks[0], blocks[1:], damage, is_torn)


def _find_blocks(file: BinaryIO, damage: list[str]) -> tuple[list[Block], bool]:
    """Those that are sound or can be repaired, and whether the file ends in part of another."""
    blocks, offset, size = [], len(SIGNATURE), file.seek(0, os.SEEK_END)
    while offset + HEAD.size <= size:
        block = _claimed_at(file, offset)
        if not _is_sound(file, block, size):
            following = _next_sound(file, offset + 1, size)
            if not (repaired := _repaired(file, block, following)):
                file.seek(-len(_UNWRITTEN), os.SEEK_END)
                if following == size and (block.end > size or file.read() == _UNWRITTEN):
                    break
                damage.append(f"bytes {offset:,} to {following - 1:,} cannot be read")
                offset = following
                continue
            block = repaired
            damage.append(f"the block at byte {offset:,} has a fault that can be repaired")
        blocks.append(block)
        offset = block.end
    return blocks, offset != size


def _claimed_at(file: BinaryIO, offset: int) -> Block:
    file.seek(offset)
    first_tick, ticks, notes, table, checksum = HEAD.unpack(file.read(HEAD.size))
    return Block(offset, offset + HEAD.size + notes + table, checksum, first_tick, ticks)


def _is_sound(file: BinaryIO, block: Block, size: int) -> bool:
    return block.offset + HEAD.size < block.end <= size and not _crc_error(file, block)


def _crc_error(file: BinaryIO, block: Block) -> int:
    crc = 0
    for at in range(file.seek(block.offset + HEAD.size), block.end, _WINDOW):
        crc = zlib.crc32(file.read(min(_WINDOW, block.end - at)), crc)
    return crc ^ block.checksum


def _next_sound(file: BinaryIO, start: int, size: int) -> int:
    """The offset of the first sound block from `start` on, or else the file's size."""
    for base in range(start, size, _WINDOW):
        file.seek(base + HEAD.size)
        window, at = file.read(_WINDOW + len(_ZLIB_HEADER) - 1), -1
        while (at := window.find(_ZLIB_HEADER, at + 1)) >= 0:
            if _is_sound(file, _claimed_at(file, base + at), size):
                return base + at
    return size


def _repaired(file: BinaryIO, block: Block, following: int) -> Block | None:
    """If only its sizes are wrong, or one bit. zlib's own checksums confirm the repair."""
    repaired = block._replace(end=following)
    if not _is_sound(file, repaired, following):
        if block.end > following:
            return None
        error = _crc_error(file, block)
        if error.bit_count() == 1:
            repaired = block._replace(checksum=block.checksum ^ error)
        else:
            bits = 8 * (block.end - block.offset - HEAD.size)
            repaired = block._replace(flipped_bit=_flipped_bit(error, bits))
    try:
        read_block(file, repaired)
    except FootfallError:
        return None
    return repaired


def _flipped_bit(error: int, bits: int) -> int | None:
    """A CRC is linear, so how it changes says how far from the end a flipped bit is."""
    change = 1
    for bit in reversed(range(bits)):
        change = change >> 1 ^ (_CRC_POLYNOMIAL if change & 1 else 0)
        if change == error:
            return bit
    return None


def check_ticks(file: BinaryIO, contents: Contents) -> None:
    """No checksum covers the ticks in a block's head, so they must agree with the chunks' notes.

    Leaves only the chunks that have ticks, in order, and names the ticks that are missing.
    """
    claimed, contents.chunks = contents.chunks, []
    header, has_spans = contents.header, False
    due = header.first_tick
    if header.ticks:
        contents.damage.append(_wrong_ticks(header))
    for chunk, after in zip_longest(claimed, claimed[1:]):
        first, ticks = chunk.first_tick, chunk.ticks
        if first != due or after is None or after.first_tick != first + ticks:
            notes = _notes_of(file, chunk)
            has_spans = notes.span is not None
            first, ticks = notes.span or _inferred_span(file, chunk, after)
        if (first, ticks) != (chunk.first_tick, chunk.ticks):
            contents.damage.append(_wrong_ticks(chunk))
        if first < due and contents.chunks:
            contents.damage.append(f"the chunk at byte {chunk.offset:,} is out of order")
            continue
        if first != due:
            lost = f"ticks {due:,} to {first - 1:,} are lost"
            contents.damage.append(lost if first > due else _wrong_ticks(header))
        contents.chunks += [chunk._replace(first_tick=first, ticks=ticks)] * (ticks > 0)
        due = first + ticks
    # A recording whose chunks have spans ends in an empty one.
    contents.is_cut_short |= has_spans and ticks > 0


def _wrong_ticks(block: Block) -> str:
    return f"the block at byte {block.offset:,} has wrong ticks in its head, which can be repaired"


def _notes_of(file: BinaryIO, chunk: Block) -> Notes:
    return msgspec.json.decode(read_block(file, chunk)[0], type=Notes)


def _inferred_span(file: BinaryIO, chunk: Block, after: Block | None) -> tuple[int, int]:
    """From its first scene and its rows. Ticks at which the world was empty have no rows."""
    first = _first_tick_of(file, chunk)
    least = int(read_block(file, chunk)[1][TICK].max(initial=first)) - first + 1
    if after is not None and after.offset == chunk.end:
        ticks = _first_tick_of(file, after) - first
    else:
        ticks = chunk.ticks
    return first, ticks if least <= ticks <= CHUNK_TICKS else least


def _first_tick_of(file: BinaryIO, chunk: Block) -> int:
    return next((scene.tick for scene in _notes_of(file, chunk).scenes), chunk.first_tick)
