"""Streams a run to a file, a chunk at a time."""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from footfall.components.flows import FlowLabel
from footfall.components.records import Array
from footfall.game.files import as_png
from footfall.game.levels.artwork import artwork_of
from footfall.game.levels.formats.native import level_json
from footfall.game.outputs import check_replaceable, unwritable
from footfall.game.overlay_names import RECORDED_OVERLAYS
from footfall.game.recording import container
from footfall.game.recording.appearance_codec import note_appearances
from footfall.game.recording.container import (
    CHUNK_TICKS,
    COLUMNS,
    DEGREE,
    METRE,
    SIGNATURE,
    GeometryChanges,
    Header,
    Notes,
)
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.recording.reading import is_recording
from footfall.game.recording.sprites import Sprites
from footfall.game.world import World
from footfall.systems.arguments import exact_wkt
from footfall.systems.events import EventRow
from footfall.systems.schedule import Phase

_CHUNK_ROWS = 200_000  # bounds the memory that a large crowd takes
_NO_ROWS = np.zeros((COLUMNS, 0), np.int64)


class Recorder:
    """Records the simulation as it is now, and after every tick until closed."""

    def __init__(
        self,
        world: World,
        path: Path,
        scenario: str,
        overlays: Sequence[str] = (),
        folder: Path = Path(),
    ) -> None:
        self._path = path
        self._sprites = Sprites(folder, Path())
        self._last: Frame | None = None
        self._tables: list[Array] = []
        self._notes, self._first_tick = Notes(), world.clock.tick
        self._scenery: tuple[object, ...] = ()
        if not (path.is_char_device() or path.is_fifo()):  # a stream has nothing to lose
            check_replaceable(path, is_recording, "is not a recording; choose another name")
        level, art = json.loads(level_json(world.level)), artwork_of(world.level)
        header = Header(container.VERSION, world.clock.rate, scenario, world.options["seed"], level)
        header.overlays = [str(each) for each in overlays if each in RECORDED_OVERLAYS]
        header.art = art and (as_png(art.image), art.bounds)
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise unwritable(path, error.strerror) from None
        self._file.write(SIGNATURE)
        self._write(0, header, _NO_ROWS)
        self._follow(world)
        self._capture()

    def move_to(self, world: World) -> None:
        """Go on in another simulation, which has come to the state that was recorded last."""
        if not self._file.closed:
            self._let_go()
            self._follow(world)

    def close(self) -> None:
        if not self._file.closed:
            self._let_go()
            with self._file:
                self._flush()
                self._write(0, Notes(span=(self._first_tick, 0)), _NO_ROWS)  # marks the end

    def _follow(self, world: World) -> None:
        self._world, events = world, world.events
        self._listeners = [
            events.listen(kind, None, partial(self._note_event, kind)) for kind in events.kinds
        ]
        self._system = world.add_system(self._capture, Phase.OBSERVERS, resumes=False)

    def _let_go(self) -> None:
        self._world.schedule.remove(self._system)
        for stop_listening in self._listeners:
            stop_listening()

    def _note_event(self, kind: str, row: EventRow) -> None:
        other, marker = (row.other, "") if isinstance(row.other, int) else (0, row.other or "")
        at = round(row.at.real, 4), round(row.at.imag, 4)
        self._notes.events.append(
            (self._world.clock.tick - 1, kind, row.entity, other, marker, *at)
        )

    def _capture(self, dt: float = 0.0) -> None:
        snapshot, notes = frame_of(self._world), self._notes
        scenery = snapshot.doors, snapshot.walls, snapshot.terrain
        if not self._tables or scenery != self._scenery:
            self._scenery = scenery
            notes.scenes.append(self._scene(snapshot))
        notes.names.update(snapshot.names)
        _note_signs(notes, snapshot.tick, snapshot.signs)
        note_appearances(notes, snapshot, self._last if self._tables else None, self._sprites)
        self._last = snapshot
        if list(snapshot.marks) != (notes.marks[-1][1] if notes.marks else []):
            notes.marks.append((snapshot.tick, list(snapshot.marks)))
        for number in sorted(snapshot.crate_shapes.keys() - notes.crates.keys()):
            notes.crates[number] = exact_wkt(snapshot.crate_shapes[number])
            notes.clear_crates += [number] * (number in snapshot.clear_crates)
        self._tables.append(_table(snapshot))
        rows = sum(table.shape[1] for table in self._tables) + len(notes.events)
        if len(self._tables) >= CHUNK_TICKS or rows >= _CHUNK_ROWS:
            self._flush()

    def _scene(self, snapshot: Frame) -> GeometryChanges:
        originals = self._world.level.walls
        at_first, now = set(originals), set(snapshot.walls)
        added = [
            (exact_wkt(wall.shape), wall.see_through)
            for wall in snapshot.walls
            if wall not in at_first
        ]
        removed = [number for number, wall in enumerate(originals) if wall not in now]
        plan = self._world.space.plan
        laid = [
            (exact_wkt(it.shape), None if it.cost == math.inf else it.cost, it.name, it.speed)
            for it in plan.laid
        ]
        return GeometryChanges(
            snapshot.tick, dict(snapshot.doors), added, removed, laid, list(plan.cleared)
        )

    def _flush(self) -> None:
        tables, notes, self._tables, self._notes = self._tables, self._notes, [], Notes()
        if tables:
            notes.span = self._first_tick, len(tables)
            self._write(len(tables), notes, np.concatenate(tables, axis=1))

    def _write(self, ticks: int, notes: object, table: Array) -> None:
        try:
            container.write_block(self._file, self._first_tick, ticks, notes, table)
        except OSError as error:
            raise unwritable(self._path, error.strerror) from None
        self._first_tick += ticks


def _note_signs(notes: Notes, tick: int, signs: Sequence[FlowLabel]) -> None:
    numbers = {site: number for number, site in enumerate(notes.sites)}
    now = [(kind, numbers.setdefault(site, len(numbers)), a, b) for kind, site, a, b in signs]
    if now != (notes.signs[-1][1] if notes.signs else []):
        notes.sites = list(numbers)
        notes.signs.append((tick, now))


def _table(snapshot: Frame) -> Array:
    count, at = len(snapshot.radii), np.concatenate([snapshot.agents.at, snapshot.crates.at])
    table = np.zeros((COLUMNS, len(at)), np.int64)
    table[container.ID] = np.concatenate([snapshot.agents.ids, -snapshot.crates.ids])
    table[container.TICK] = snapshot.tick
    table[container.X], table[container.Y] = np.round(at.real * METRE), np.round(at.imag * METRE)
    table[container.RADIUS, :count] = np.round(snapshot.radii * METRE)
    table[container.FACING, :count] = np.round(np.angle(snapshot.facings, deg=True) * DEGREE)
    table[container.STATUS, :count] = snapshot.statuses
    return table
