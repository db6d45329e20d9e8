"""Reads a recording: as arrays for analysis, or a frame at a time for replay."""

import bisect
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.frame_parts import FramePart
from footfall.components.records import Array
from footfall.components.travel import STATUS_NAMES
from footfall.game.files import as_path, prefix_errors
from footfall.game.levels.formats.native import read_level
from footfall.game.levels.level import Artwork, level_of
from footfall.game.overlay_names import UNRECORDED_OVERLAYS
from footfall.game.recording import container
from footfall.game.recording.artwork import stored_artwork
from footfall.game.recording.assets import Assets
from footfall.game.recording.changes import ChangeLog, ChangeReader
from footfall.game.recording.chunks import DecodedChunk
from footfall.game.recording.clock import with_world_time
from footfall.game.recording.container import DEGREE, METRE, Block, Column, Notes, Scan
from footfall.game.recording.edits import EditReader
from footfall.game.recording.frames import Frame, Positions
from footfall.game.recording.header import Header
from footfall.systems.arguments import parse_wkt, unknown

_LONGEST_STRIDE = 3.0  # m in a tick that is no jump, in a recording that holds no strides
_AHEAD, _STRIDE = 5.0, 0.2  # s of the tracks that stand in for routes; s between their points
_TOO_NEW = "it is in format version {}, which needs a newer Footfall"


class Recording:
    """A file made by `--record`. It holds the world before the first tick and after each.

    A damaged file is refused, unless `salvage` is set: then it is repaired where it can be, and
    lacks the ticks that are lost. That gives a warning, as does a file that was cut short.
    """

    def __init__(self, path: str | os.PathLike[str], *, salvage: bool = False) -> None:
        self._path = as_path(path)
        with self._opened() as file:
            scan = Scan(file)
            text = container.read_block(file, scan.header)[0]
            version = msgspec.json.decode(text, type=dict[str, Any]).get("version")
            if version != container.VERSION:
                raise FootfallError(_TOO_NEW.format(version))
            self._header = header = msgspec.json.decode(text, type=Header)
            self.level = level_of(read_level(header.level))
            self._blocks = scan.usable_chunks(salvage)
        self._damage, self._is_cut_short = tuple(scan.damage), scan.is_cut_short
        self.scenario, self.seed, self.tick_rate = header.scenario, header.seed, header.tick_rate
        self.ticks = self._blocks[-1].first_tick + self._blocks[-1].ticks - 1
        self._loaded: dict[Block, DecodedChunk] = {}
        if self._damage:
            warnings.warn(f"{self._path}: {scan.describe_damage()}", stacklevel=2)
        if self._is_cut_short:
            end = f"tick {self.ticks:,}, at {self.seconds:.2f} s"
            warnings.warn(f"{self._path}: it was cut short after {end}", stacklevel=2)

    @property
    def is_cut_short(self) -> bool:
        """Whether the file lacks its end, as when the run was killed or a copy broke off."""
        return self._is_cut_short

    @property
    def damage(self) -> tuple[str, ...]:
        """What `salvage` found wrong, and which ticks are lost. Empty for a sound file."""
        return self._damage

    @property
    def seconds(self) -> float:
        """How long the run was, in simulated seconds."""
        return self.ticks / self.tick_rate

    @property
    def names(self) -> dict[str, int]:
        """The entities of the agents that had names."""
        return {name: entity for it in self._chunks() for entity, name in it.notes.names.items()}

    def tracks(self, agent: str | int | None = None) -> Array:
        """A record array with a row for each agent at each tick, or for one agent by name or
        entity. Its fields are tick, time, entity, x, y, radius, facing and status."""
        if isinstance(agent, str):
            if agent not in (names := self.names):
                raise unknown("agent", agent, names)
            agent = names[agent]
        return self._as_tracks(np.hstack([_rows_of(chunk, agent) for chunk in self._chunks()]))

    def events(self) -> Array:
        """A record array with the fields tick, time, kind, agent, other, marker, x and y.
        `agent` and `other` are entities; each is 0, and `marker` empty, where there is none."""
        events = [event for chunk in self._chunks() for event in chunk.notes.events]
        marker = max((len(event[4]) for event in events), default=0) + 1
        rows = [(tick, tick / self.tick_rate, *rest) for tick, *rest in events]
        names = ["tick", "time", "kind", "agent", "other", "marker", "x", "y"]
        formats = ["i8", "f8", "U11", "i8", "i8", f"U{marker}", "f8", "f8"]
        return np.array(rows, list(zip(names, formats, strict=True))).view(np.recarray)

    def _as_tracks(self, rows: Array) -> Array:
        ids, ticks, x, y, radii, facings, statuses = rows
        columns = [ticks, ticks / self.tick_rate, ids, x / METRE, y / METRE, radii / METRE]
        columns += [facings / DEGREE, STATUS_NAMES[statuses]]
        names = ["tick", "time", "entity", "x", "y", "radius", "facing", "status"]
        return np.rec.fromarrays(columns, formats=None, names=names)

    def _chunks(self) -> Iterator[DecodedChunk]:
        return map(self._load, self._blocks)

    def _load(self, block: Block) -> DecodedChunk:
        """Read a chunk. The last two are kept, since a picture may lie between them."""
        if block not in self._loaded:
            with self._opened() as file:
                chunk = DecodedChunk(*container.read_block(file, block))
            self._loaded = dict([*self._loaded.items(), (block, chunk)][-2:])
        return self._loaded[block]

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with prefix_errors(self._path):
            try:
                with self._path.open("rb") as file:
                    yield file
            except OSError as error:
                raise FootfallError(f"cannot be read: {error.strerror}") from None
            except msgspec.DecodeError as error:
                raise FootfallError(f"it is damaged: {error}") from None


class FrameReader(Recording):
    """A recording as the tools read it, which is no part of the public interface."""

    def __init__(self, path: str | os.PathLike[str], *, salvage: bool = False) -> None:
        super().__init__(path, salvage=salvage)
        self.overlays = [each for each in self._header.overlays if each not in UNRECORDED_OVERLAYS]
        self.is_game = self._header.game
        self.assets = Assets()  # it has the images of the frames read so far
        self._thinned: dict[Block, Array] = {}
        self._changes: dict[FramePart[Any], ChangeReader] = {}
        self._edits = EditReader(self.level, lambda index: self._load(self._blocks[index]).notes)

    def frame_at(self, tick: int) -> Frame:
        with prefix_errors(self._path):
            built, doors = self._edits.at(index := self._index_at(tick), tick)
        chunk = self._load(self._blocks[index])
        notes, table = chunk.notes, chunk.table
        rows = table[:, slice(*np.searchsorted(table[Column.TICK], (tick, tick + 1)))]
        agents, crates = rows[:, rows[Column.ID] > 0], rows[:, rows[Column.ID] < 0][:, ::-1]
        self.assets.take_from(notes, self._notes_at)
        frame = Frame(
            tick=tick,
            time=tick / self.tick_rate,
            tick_rate=self.tick_rate,
            agents=_positions(agents),
            radii=agents[Column.RADIUS] / METRE,
            facings=np.exp(1j * np.radians(agents[Column.FACING] / DEGREE)),
            names=notes.names,
            crates=_positions(crates),
            crate_shapes={number: parse_wkt(text) for number, text in notes.crates.items()},
            clear_crates=notes.clear_crates,
            built=built,
            doors=doors,
            parts=chunk.parts_at(tick, agents) | self._replayed_parts(chunk, index, tick),
            longest_stride=0.0 if self._header.has_strides else _LONGEST_STRIDE,
        )
        return with_world_time(frame)

    def added_overlays(self) -> Iterator[list[str]]:
        """The names of the fields and fogs at the start and the end of each chunk."""
        for block in self._blocks:
            for tick in (block.first_tick, block.first_tick + block.ticks - 1):
                yield self.frame_at(tick).added_overlays

    def is_lost(self, tick: int) -> bool:
        block = self._blocks[self._index_at(tick)]
        return bool(self._damage) and not 0 <= tick - block.first_tick < block.ticks

    def artwork(self) -> Artwork | None:
        """The picture of the level's map, if it had one."""
        with prefix_errors(f"{self._path}: its map's picture"):
            return stored_artwork(self._header)

    def tracks_by_chunk(self) -> Iterator[tuple[Array, dict[int, str]]]:
        """Everyone's tracks, with the names of those in them."""
        return ((self._as_tracks(_rows_of(chunk)), chunk.notes.names) for chunk in self._chunks())

    def tracks_ahead(self, tick: int) -> Positions:
        """Where everyone goes in the next few seconds, in order of time."""
        last, stride = tick + round(_AHEAD * self.tick_rate), math.ceil(_STRIDE * self.tick_rate)
        known, self._thinned = self._thinned, {}
        for block in self._blocks[self._index_at(tick) : self._index_at(last) + 1]:
            if (rows := known.get(block)) is None:
                rows = self._load(block).table[: len(Column)]
                rows = rows[:, (rows[Column.ID] > 0) & (rows[Column.TICK] % stride == 0)]
            self._thinned[block] = rows
        rows = np.hstack(list(self._thinned.values()))
        return _positions(rows[:, (rows[Column.TICK] > tick) & (rows[Column.TICK] <= last)])

    def _replayed_parts(
        self, chunk: DecodedChunk, index: int, tick: int
    ) -> dict[FramePart[Any], Any]:
        """The parts that are recorded by their changes."""
        parts = {}
        for part, log in chunk.logs.items():
            if part not in self._changes:
                self._changes[part] = ChangeReader(part, partial(self._log_of, part))
            first = min(self._index_at(log.since), index)
            parts[part] = self._changes[part].value_at(tick, log, index, first)
        return parts

    def _log_of(self, part: FramePart[Any], index: int) -> ChangeLog | None:
        chunk = self._load(self._blocks[index])
        self.assets.take_from(chunk.notes, self._notes_at)
        return chunk.logs.get(part)

    def _notes_at(self, tick: int) -> Notes:
        return self._load(self._blocks[self._index_at(tick)]).notes

    def _index_at(self, tick: int) -> int:
        """The number of the last chunk that begins by this tick, or else of the first."""
        return max(bisect.bisect(self._blocks, tick, key=lambda it: it.first_tick) - 1, 0)


def _rows_of(chunk: DecodedChunk, entity: int | None = None) -> Array:
    """One agent's rows, or every agent's, in the columns that all chunks have."""
    ids = chunk.table[Column.ID]
    return chunk.table[: len(Column), ids > 0 if entity is None else ids == entity]


def _positions(rows: Array) -> Positions:
    return Positions(np.abs(rows[Column.ID]), (rows[Column.X] + 1j * rows[Column.Y]) / METRE)
