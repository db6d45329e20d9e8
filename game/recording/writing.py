"""Streams a run to a file, a chunk at a time."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from footfall.components.records import Array
from footfall.game.levels.formats.native import level_json
from footfall.game.outputs import check_replaceable, unwritable
from footfall.game.overlay_names import UNRECORDED_OVERLAYS
from footfall.game.recording import container
from footfall.game.recording.artwork import store_artwork
from footfall.game.recording.assets import Assets
from footfall.game.recording.changes import CODECS, ChangeWriter
from footfall.game.recording.chunks import encode_chunk
from footfall.game.recording.clock import renumbered
from footfall.game.recording.container import CHUNK_TICKS, Notes
from footfall.game.recording.edits import EditWriter
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.recording.header import Header
from footfall.game.world import World
from footfall.systems.event_batches import EventRow
from footfall.systems.schedule import Phase

_CHUNK_ROWS = 200_000  # bounds the memory that a large crowd takes
_NO_ROWS = np.zeros((len(container.Column), 0), np.int64)


class Recorder:
    """Records a world as it is now, and after every tick until closed. It counts ticks from 0."""

    def __init__(
        self,
        world: World,
        path: Path,
        name: str,
        folder: Path,
        overlays: Iterable[str] = (),
        is_game: bool = False,
    ) -> None:
        """`name` is the scenario's, and `folder` where looks' images are sought first."""
        self.path, self._assets = path.absolute(), Assets(folder, Path())
        self._frames: list[Frame] = []  # of the chunk in hand
        self._notes, self._first_tick, self._rows = Notes(), 0, 0
        self.last_tick = world.clock.tick  # the world's, when it was last recorded
        self.is_paused = False
        if not (path.is_char_device() or path.is_fifo()):  # a stream has nothing to lose
            refusal = "is not a recording; choose another name"
            check_replaceable(path, container.is_recording, refusal)
        level = json.loads(level_json(world.level))
        header = Header(container.VERSION, world.clock.rate, name, world.options["seed"], level)
        header.overlays = [str(each) for each in overlays if each not in UNRECORDED_OVERLAYS]
        header.game, header.has_strides = is_game, True
        store_artwork(header, world.level)
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise unwritable(path, error.strerror) from None
        self._file.write(container.SIGNATURE)
        self._write(0, header, _NO_ROWS)
        self._edits, self._changes = EditWriter(world.level, frame_of(world).built), ChangeWriter()
        self._attach(world)
        self._capture()

    def move_to(self, world: World) -> None:
        """Go on in another world, once that has come to the state that was recorded last."""
        if not self._file.closed:
            self._detach()
            self._attach(world)

    def jump_to(self, world: World) -> None:
        """Go on with the next tick of a world that is in any state, as after loading a save."""
        if not self._file.closed:
            self._flush()  # within a chunk, an entity has one name and one shape
            self.move_to(world)
            self.last_tick, self.is_paused = world.clock.tick, False

    def close(self) -> None:
        if not self._file.closed:
            self._detach()
            with self._file:
                self._flush()
                self._write(0, Notes(span=(self._first_tick, 0)), _NO_ROWS)  # marks the end

    def _attach(self, world: World) -> None:
        self._world, events = world, world.events
        self._stops = [events.listen(it, None, partial(self._add_event, it)) for it in events.kinds]
        self._system = world.add_system(self._capture, Phase.OBSERVERS, resumes=False)

    def _detach(self) -> None:
        self._world.schedule.remove(self._system)
        for stop_listening in self._stops:
            stop_listening()

    def _add_event(self, kind: str, row: EventRow) -> None:
        if self.is_paused:
            return
        other, marker = (row.other, "") if isinstance(row.other, int) else (0, row.other or "")
        tick, at = (
            self._first_tick + len(self._frames) - 1,
            (round(row.at.real, 4), round(row.at.imag, 4)),
        )
        self._notes.events.append((tick, kind, row.entity, other, marker, *at))

    def _capture(self, dt: float = 0.0) -> None:
        """Add the world's frame to the chunk, and write that if it is full."""
        if self.is_paused:
            return
        frame, frames = frame_of(self._world), self._frames
        self.last_tick, frame = frame.tick, renumbered(frame, self._first_tick + len(frames))
        self._edits.write(frame, self._notes)
        self._rows += self._changes.write(frame, self._first_tick)
        rest = {part: value for part, value in frame.parts.items() if type(part) not in CODECS}
        frames.append(replace(frame, parts=rest))
        self._rows += len(frame.radii) + len(frame.crate_shapes)
        if len(frames) >= CHUNK_TICKS or self._rows + len(self._notes.events) >= _CHUNK_ROWS:
            self._flush()

    def _flush(self) -> None:
        frames, notes, rows = self._frames, self._notes, self._rows
        self._frames, self._notes, self._rows = [], Notes(), 0
        if frames:
            notes.span = self._first_tick, len(frames)
            logs = self._changes.end_chunk(rows, notes, self._assets)
            entries, table = encode_chunk(frames, notes, self._assets)
            self._write(len(frames), logs | entries, table)

    def _write(self, ticks: int, notes: object, table: Array) -> None:
        try:
            container.write_block(self._file, self._first_tick, ticks, notes, table)
        except OSError as error:
            raise unwritable(Path(self._file.name), error.strerror) from None
        self._first_tick += ticks
