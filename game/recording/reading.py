"""Reads a recording: as arrays for analysis, or a tick at a time for replay."""

import bisect
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.game.arguments import unknown
from footfall.game.files import as_path, blaming
from footfall.game.flows.signs import Sign
from footfall.game.handles.moves import STATUS_NAMES
from footfall.game.levels.formats.native import parse_wkt, read_level
from footfall.game.levels.level import level_of
from footfall.game.recording import container
from footfall.game.recording.container import (
    DEGREE,
    FACING,
    ID,
    METRE,
    RADIUS,
    STATUS,
    TICK,
    Block,
    Notes,
    X,
    Y,
)
from footfall.game.recording.snapshots import Snapshot, Things

_NUMBERS = [("tick", np.int64), ("time", np.float64)]
_TRACK = [
    *_NUMBERS,
    ("entity", np.int64),
    *((name, np.float64) for name in ("x", "y", "radius", "facing")),
]


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(container.SIGNATURE)) == container.SIGNATURE
    except OSError:
        return False


class Recording:
    """A file made by `--record`. It holds the world before the first tick and after each."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = as_path(path)
        with self._opened() as file:
            blocks = list(container.scan_blocks(file))
            if not blocks:
                raise FootfallError("the recording was cut off before its first chunk")
            text = container.read_block(file, blocks[0])[0]
            version = msgspec.json.decode(text, type=dict[str, Any]).get("version")
            if version != container.VERSION:
                raise FootfallError(
                    f"it is in format version {version}, which needs a newer Footfall"
                )
            header = msgspec.json.decode(text, type=container.Header)
            self.level = level_of(read_level(header.level))
            if len(blocks) == 1:
                raise FootfallError("the recording was cut off before its first chunk")
        self.scenario, self.seed, self.tick_rate = header.scenario, header.seed, header.tick_rate
        self._chunks = blocks[1:]
        self.ticks = blocks[-1].first_tick + blocks[-1].ticks - 1
        self._held: dict[Block, tuple[Notes, Array]] = {}
        self._walls: tuple[object, tuple[Wall, ...]] = ([], []), self.level.walls
        self._terrain: tuple[object, tuple[Terrain, ...]] = ([], []), self.level.terrain

    @property
    def seconds(self) -> float:
        """How long the run was, in simulated seconds."""
        return self.ticks / self.tick_rate

    @property
    def names(self) -> dict[str, int]:
        """The entities of the agents that had names."""
        return {
            name: entity
            for chunk in self._chunks
            for entity, name in self._load(chunk)[0].names.items()
        }

    def tracks(self, agent: str | int | None = None) -> Array:
        """A record array with a row for each agent at each tick, or for one agent by name or
        entity. Its fields are tick, time, entity, x, y, radius, facing and status."""
        if isinstance(agent, str):
            if agent not in (names := self.names):
                raise unknown("agent", agent, names)
            agent = names[agent]
        tables = (self._load(chunk)[1] for chunk in self._chunks)
        table = np.concatenate(
            [t[:, t[ID] > 0 if agent is None else t[ID] == agent] for t in tables], axis=1
        )
        return self._as_tracks(table)

    def events(self) -> Array:
        """A record array with the fields tick, time, kind, agent, other, marker, x and y.
        `agent` and `other` are entities; `other` is 0 and `marker` empty where there is none."""
        events = [event for chunk in self._chunks for event in self._load(chunk)[0].events]
        marker = f"U{max((len(event[4]) for event in events), default=0) + 1}"
        fields = [
            ("kind", "U11"),
            ("agent", "i8"),
            ("other", "i8"),
            ("marker", marker),
            ("x", "f8"),
            ("y", "f8"),
        ]
        rows = [(tick, tick / self.tick_rate, *rest) for tick, *rest in events]
        return np.array(rows, [*_NUMBERS, *fields]).view(np.recarray)

    def _tracks_by_chunk(self) -> Iterator[tuple[Array, dict[int, str]]]:
        """Everyone's tracks, with the names of those in them."""
        for chunk in self._chunks:
            notes, table = self._load(chunk)
            yield self._as_tracks(table[:, table[ID] > 0]), notes.names

    def _as_tracks(self, table: Array) -> Array:
        columns = [
            table[TICK],
            table[TICK] / self.tick_rate,
            table[ID],
            *(table[[X, Y, RADIUS]] / METRE),
        ]
        columns += [table[FACING] / DEGREE, STATUS_NAMES[table[STATUS]]]
        return np.rec.fromarrays(columns, dtype=[*_TRACK, ("status", STATUS_NAMES.dtype)])

    def _snapshot(self, tick: int) -> Snapshot:
        index = bisect.bisect(self._chunks, tick, key=lambda chunk: chunk.first_tick) - 1
        notes, table = self._load(self._chunks[max(index, 0)])
        first, last = np.searchsorted(table[TICK], (tick, tick + 1))
        rows = table[:, first:last]
        agents, crates = rows[:, rows[ID] > 0], rows[:, rows[ID] < 0][:, ::-1]
        scene = notes.scenes[
            max(bisect.bisect(notes.scenes, tick, key=lambda scene: scene.tick) - 1, 0)
        ]
        return Snapshot(
            tick=tick,
            agents=Things(agents[ID], (agents[X] + 1j * agents[Y]) / METRE),
            radii=agents[RADIUS] / METRE,
            facings=np.exp(1j * np.radians(agents[FACING] / DEGREE)),
            statuses=agents[STATUS],
            names=notes.names,
            crates=Things(-crates[ID], (crates[X] + 1j * crates[Y]) / METRE),
            crate_shapes={number: parse_wkt(text) for number, text in notes.crates.items()},
            doors=scene.doors,
            walls=self._walls_in(scene),
            terrain=self._terrain_in(scene),
            signs=self._signs_in(notes, tick),
        )

    def _signs_in(self, notes: Notes, tick: int) -> list[Sign]:
        begun = bisect.bisect(notes.signs, tick, key=lambda signs: signs[0])
        signs = notes.signs[begun - 1][1] if begun else []
        if not all(0 <= site < len(notes.sites) for _, site, _, _ in signs):
            raise FootfallError(f"{self._path}: it is damaged: a place is missing")
        return [Sign(kind, notes.sites[site], *figures) for kind, site, *figures in signs]

    def _walls_in(self, scene: container.Scene) -> tuple[Wall, ...]:
        if self._walls[0] != (key := (scene.added_walls, scene.removed_walls)):
            kept = [
                wall
                for number, wall in enumerate(self.level.walls)
                if number not in scene.removed_walls
            ]
            self._walls = (
                key,
                (*kept, *(Wall(parse_wkt(text), clear) for text, clear in scene.added_walls)),
            )
        return self._walls[1]

    def _terrain_in(self, scene: container.Scene) -> tuple[Terrain, ...]:
        if self._terrain[0] != (key := (scene.added_terrain, scene.removed_terrain)):
            own = enumerate(self.level.terrain)
            kept = [patch for number, patch in own if number not in scene.removed_terrain]
            laid = [
                Terrain(parse_wkt(text), cost or math.inf, name, speed)
                for text, cost, name, speed in scene.added_terrain
            ]
            self._terrain = key, (*kept, *laid)
        return self._terrain[1]

    def _load(self, chunk: Block) -> tuple[Notes, Array]:
        """Two chunks are kept, since a frame may lie between them."""
        if chunk not in self._held:
            with self._opened() as file:
                text, table = container.read_block(file, chunk)
                loaded = (
                    msgspec.json.decode(text, type=Notes),
                    table[:, np.argsort(table[TICK], kind="stable")],
                )
            self._held = {**dict(list(self._held.items())[-1:]), chunk: loaded}
        return self._held[chunk]

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with blaming(self._path):
            try:
                with self._path.open("rb") as file:
                    yield file
            except OSError as error:
                raise FootfallError(f"cannot be read: {error.strerror}") from None
            except msgspec.DecodeError as error:
                raise FootfallError(f"it is damaged: {error}") from None
