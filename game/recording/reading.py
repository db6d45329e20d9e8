"""Reads a recording: as arrays for analysis, or a tick at a time for replay."""

import bisect
import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.flows import FlowLabel
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.components.travel import STATUS_NAMES
from footfall.game.files import as_path, blaming
from footfall.game.levels.artwork import Artwork
from footfall.game.levels.formats.native import read_level
from footfall.game.levels.images import read_image
from footfall.game.levels.level import level_of
from footfall.game.outputs import excerpt
from footfall.game.overlay_names import RECORDED_OVERLAYS
from footfall.game.recording import container, scanning
from footfall.game.recording.appearance_codec import AppearanceCodec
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
from footfall.game.recording.frames import Frame, Positions
from footfall.game.recording.sprites import Sprites
from footfall.systems.arguments import parse_wkt, unknown

_MOST_FAULTS = 6  # in a message
_AHEAD, _STRIDE = 5.0, 0.2  # s of the tracks that stand in for routes; s between their points
_NUMBERS = [("tick", np.int64), ("time", np.float64)]
_TRACK = [
    *_NUMBERS,
    ("entity", np.int64),
    *((name, np.float64) for name in ("x", "y", "radius", "facing")),
]


def is_recording(path: Path) -> bool:
    return container.has_signature(excerpt(path))


def _check_usable(contents: scanning.Contents, salvage: bool) -> None:
    if not (contents.chunks or contents.damage):
        raise FootfallError("the recording was cut short before its first chunk")
    if not contents.chunks:
        raise FootfallError(f"{_describe(contents.damage)}; no chunk is left")
    if contents.damage and not salvage:
        raise FootfallError(
            f"{_describe(contents.damage)}; salvage=True (--salvage) reads all that can be read"
        )


def _describe(damage: Sequence[str]) -> str:
    more = [f"and {len(damage) - _MOST_FAULTS:,} more"] * (len(damage) > _MOST_FAULTS)
    return f"it is damaged: {'; '.join([*damage[:_MOST_FAULTS], *more])}"


class Recording:
    """A file made by `--record`. It holds the world before the first tick and after each.

    A damaged file is refused, unless `salvage` is set: then it is repaired where it can be, and
    lacks the ticks that are lost. That gives a warning, as does a file that was cut short.
    """

    def __init__(self, path: str | os.PathLike[str], *, salvage: bool = False) -> None:
        self._path = as_path(path)
        with self._opened() as file:
            contents = scanning.scan(file)
            text = container.read_block(file, contents.header)[0]
            version = msgspec.json.decode(text, type=dict[str, Any]).get("version")
            if version != container.VERSION:
                raise FootfallError(
                    f"it is in format version {version}, which needs a newer Footfall"
                )
            header = msgspec.json.decode(text, type=container.Header)
            self.level = level_of(read_level(header.level))
            scanning.check_ticks(file, contents)
            _check_usable(contents, salvage)
        self._damage, self._is_cut_short = tuple(contents.damage), contents.is_cut_short
        self.scenario, self.seed, self.tick_rate = header.scenario, header.seed, header.tick_rate
        self._chunks, self._art, self._sprites = contents.chunks, header.art, Sprites()
        self._overlays = [each for each in RECORDED_OVERLAYS if each in header.overlays]
        self._costumes: dict[Block, AppearanceCodec] = {}
        self._thinned: dict[Block, Array] = {}
        self.ticks = self._chunks[-1].first_tick + self._chunks[-1].ticks - 1
        self._held: dict[Block, tuple[Notes, Array]] = {}
        self._walls: tuple[object, tuple[Wall, ...]] = ([], []), self.level.walls
        self._terrain: tuple[object, tuple[Terrain, ...]] = ([], []), self.level.terrain
        if self._damage:
            warnings.warn(f"{self._path}: {_describe(self._damage)}", stacklevel=2)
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

    def _snapshot(self, tick: int) -> Frame:
        chunk = self._chunks[self._chunk_at(tick)]
        notes, table = self._load(chunk)
        first, last = np.searchsorted(table[TICK], (tick, tick + 1))
        rows = table[:, first:last]
        agents, crates = rows[:, rows[ID] > 0], rows[:, rows[ID] < 0][:, ::-1]
        scene = notes.scenes[
            max(bisect.bisect(notes.scenes, tick, key=lambda scene: scene.tick) - 1, 0)
        ]
        return Frame(
            tick=tick,
            agents=Positions(agents[ID], (agents[X] + 1j * agents[Y]) / METRE),
            radii=agents[RADIUS] / METRE,
            facings=np.exp(1j * np.radians(agents[FACING] / DEGREE)),
            statuses=agents[STATUS],
            names=notes.names,
            crates=Positions(-crates[ID], (crates[X] + 1j * crates[Y]) / METRE),
            crate_shapes={number: parse_wkt(text) for number, text in notes.crates.items()},
            doors=scene.doors,
            walls=self._walls_in(scene),
            terrain=self._terrain_in(scene),
            signs=self._signs_in(notes, tick),
            clear_crates=notes.clear_crates,
            appearances=self._costumes[chunk].at(tick, agents[ID]),
            marks=next((marks for since, marks in notes.marks[::-1] if since <= tick), ()),
        )

    def _is_lost(self, tick: int) -> bool:
        chunk = self._chunks[self._chunk_at(tick)]
        return bool(self._damage) and not 0 <= tick - chunk.first_tick < chunk.ticks

    def _chunk_at(self, tick: int) -> int:
        return max(bisect.bisect(self._chunks, tick, key=lambda chunk: chunk.first_tick) - 1, 0)

    def _artwork(self) -> Artwork | None:
        with blaming(f"{self._path}: its map's picture"):
            return self._art and Artwork(read_image(io.BytesIO(self._art[0])), self._art[1])

    def _tracks_ahead(self, tick: int) -> tuple[Array, Array]:
        """Entities and points, in order of time, of where everyone goes in the next few seconds."""
        last, stride = tick + round(_AHEAD * self.tick_rate), math.ceil(_STRIDE * self.tick_rate)
        known, self._thinned = self._thinned, {}
        for chunk in self._chunks[self._chunk_at(tick) : self._chunk_at(last) + 1]:
            if (table := known.get(chunk)) is None:
                table = self._load(chunk)[1]
                table = table[:, (table[ID] > 0) & (table[TICK] % stride == 0)]
            self._thinned[chunk] = table
        table = np.concatenate(list(self._thinned.values()), axis=1)
        table = table[:, (table[TICK] > tick) & (table[TICK] <= last)]
        return table[ID], (table[X] + 1j * table[Y]) / METRE

    def _signs_in(self, notes: Notes, tick: int) -> list[FlowLabel]:
        begun = bisect.bisect(notes.signs, tick, key=lambda signs: signs[0])
        signs = notes.signs[begun - 1][1] if begun else []
        if not all(0 <= site < len(notes.sites) for _, site, _, _ in signs):
            raise FootfallError(f"{self._path}: it is damaged: a place is missing")
        return [FlowLabel(kind, notes.sites[site], *figures) for kind, site, *figures in signs]

    def _walls_in(self, scene: container.GeometryChanges) -> tuple[Wall, ...]:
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

    def _terrain_in(self, scene: container.GeometryChanges) -> tuple[Terrain, ...]:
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
                costumes = AppearanceCodec(loaded[0])
                if not all(mark.is_valid for _, marks in loaded[0].marks for mark in marks):
                    raise FootfallError("it is damaged: a mark is wrong")
            self._held = {**dict(list(self._held.items())[-1:]), chunk: loaded}
            self._costumes = {it: self._costumes.get(it, costumes) for it in self._held}
            self._sprites.given |= loaded[0].images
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
