"""Finds a recording's blocks, and tells a damaged file from one that was cut short."""

import os
import zlib
from itertools import zip_longest
from typing import BinaryIO

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.recording import container
from footfall.game.recording.container import HEAD, SIGNATURE, Block, Notes, read_block

_ZLIB_HEADER = b"\x78\x9c"  # with which a block's notes begin
_WINDOW = 1 << 20  # bytes searched at a time
_UNWRITTEN = bytes(16)  # how a file ends if the machine stopped before its last part was on disk
_CRC_POLYNOMIAL = 0xEDB88320
_MOST_FAULTS = 6  # in a message
_NO_CHUNK = "the recording was cut short before its first chunk"
_WRONG_TICKS = "the block at byte {0.offset:,} has wrong ticks in its head, which can be repaired"


class Scan:
    """The blocks of an open file that are sound or can be repaired, and what is wrong with it."""

    def __init__(self, file: BinaryIO) -> None:
        start = file.read(len(SIGNATURE))
        if not (container.has_signature(start) or (start and SIGNATURE.startswith(start))):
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
        if not (chunks := self._check_ticks()):
            raise FootfallError(
                f"{self.describe_damage()}; no chunk is left" if self.damage else _NO_CHUNK
            )
        if self.damage and not salvage:
            raise FootfallError(
                f"{self.describe_damage()}; salvage=True (--salvage) reads all that can be read"
            )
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
        least = int(table[container.Column.TICK].max(initial=first)) - first + 1
        is_adjacent = after is not None and after.offset == chunk.end
        ticks = self._first_tick_of(after) - first if after and is_adjacent else chunk.ticks
        return first, ticks if least <= ticks <= container.CHUNK_TICKS else least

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
