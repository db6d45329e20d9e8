"""Renews each fog ten times a second. A large team takes turns over the ticks in between."""

import math
from typing import Annotated

import numpy as np

from footfall.components import Vision
from footfall.components.body import bodies_of
from footfall.components.fields import BitGrid, Fields, FieldState, FogState, Values
from footfall.components.light import LIT
from footfall.components.records import Array, Ints, Record
from footfall.components.senses import VISION
from footfall.components.teams import TEAM_NUMBERS, team_number
from footfall.systems.fields.coverage import Coverage, Viewers, cover, new_scratch
from footfall.systems.fields.grids import centres_between, clear_span, frame_of, middle_of, new_bits
from footfall.systems.fields.shadows import most_casters
from footfall.systems.fields.wall_cells import WallCellCaches
from footfall.systems.jit.bit_scans import lowest_bit
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.cell_grid import CellGrid, transposed
from footfall.systems.spatial.depenetration import WEDGED
from footfall.systems.spatial.lighting import FULL_LIGHT, LightIndex
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.visibility import occluders_in

_RATE = 10.0  # renewals a second
# Work is counted in rows of cells that viewers have in range.
_WORK_OF_A_VIEWER = 8.0  # besides those
_WORK_OF_A_TICK = 8000.0  # that is not worth spreading over more


class FogSystem:
    def __init__(self, world: PluginHost) -> None:
        self._agents, self._space, self._fogs = world.agents, world.space, world.resource(Fields)
        self._walls, self._lights = world.get(WallCellCaches), world.get(LightIndex)
        self._period = max(math.floor(world.clock.rate / _RATE), 1)  # ticks
        self._scratch = new_scratch(0, 0)

    def new_fog(self, now: FieldState, ever: FieldState) -> FogState:
        """One that shows what its team sees as things stand."""
        shown, ground, unseen, maybe_lit = (new_bits(frame_of(now)) for _ in range(4))
        fog = FogState(now, ever, shown, ground, unseen, maybe_lit)
        rows, work = self._yet_to_look(fog)
        # One that has just been moved into a wall has yet to be pushed clear, or marked as wedged.
        self._look(fog, rows, np.ones(self._agents.size, np.bool_))
        self._show(fog)
        # The first renewal comes as soon as it may, for those who join before the next tick.
        fog.ticks_left = min(max(math.ceil(work / _WORK_OF_A_TICK), 1), self._period)
        return fog

    def update(self, dt: float) -> None:
        for fog in self._fogs.fogs.values():
            rows, work = self._yet_to_look(fog)
            # As late as may be, so that what it shows is fresh.
            due = min(work - (fog.ticks_left - 1) * _WORK_OF_A_TICK, work / fog.ticks_left)
            if fog.ticks_left == 1:
                self._look(fog, rows, self._agents[WEDGED])
                self._show(fog)
                continue
            if due > 0.0:
                count = _count_for(self._agents[VISION], rows, frame_of(fog.now), due)[0]
                self._look(fog, rows[:count], self._agents[WEDGED])
                fog.next_row = int(rows[count - 1]) + 1
            fog.ticks_left -= 1

    def _yet_to_look(self, fog: FogState) -> tuple[Array, float]:
        """The rows of the viewers whose turn is still to come, and the work that they make."""
        agents, first = self._agents, fog.next_row
        is_member = agents[TEAM_NUMBERS][first:] == team_number(fog.team)
        rows = (is_member & agents.has(Vision)[first:]).nonzero()[0] + first
        return rows, _count_for(agents[VISION], rows, frame_of(fog.now), math.inf)[1]

    def _look(self, fog: FogState, rows: Array, may_be_in_wall: Array) -> None:
        """Add what some viewers see to the renewal in hand, or begin one with that."""
        agents, frame, occluders = self._agents, frame_of(fog.now), occluders_in(self._space)
        if fog.next_row == 0:
            fog.ground[:] = self._walls.current(frame, Blocks.SIGHT)[0].ground
            _leave_out_crates(frame, occluders.obstacles, fog.ground)
            fog.unseen[:] = fog.maybe_lit[:] = fog.ground
        spans, casters = len(self._scratch.spans), len(self._scratch.casters)
        if spans < frame.rows or casters < most_casters(occluders):
            self._scratch = new_scratch(max(spans, frame.rows), 2 * most_casters(occluders))
        lighting = self._lights.index() if self._lights.ambient.level < LIT else FULL_LIGHT
        viewers = Viewers(bodies_of(agents), agents[VISION], may_be_in_wall, occluders, lighting)
        cover(viewers, rows, Coverage(frame, fog.unseen, fog.maybe_lit), self._scratch)

    def _show(self, fog: FogState) -> None:
        """End the renewal in hand."""
        if fog.is_edited:
            fog.now.values[:] = fog.shown[:] = 0
        _write_changes(fog.ground & ~fog.unseen, fog.shown, fog.now.values, fog.ever.values)
        fog.next_row, fog.ticks_left, fog.is_edited = 0, self._period, False


@entry
def _count_for(
    vision: Annotated[Array, VISION], rows: Ints, frame: CellGrid, work: float
) -> tuple[int, float]:
    """How many of these viewers it takes to make so much work, and how much they make."""
    total = 0.0
    for index in range(len(rows)):
        in_range = min(2.0 * vision[rows[index]].range * frame.per_metre, float(frame.rows))
        total += in_range + _WORK_OF_A_VIEWER
        if total >= work:
            return index + 1, total
    return len(rows), total


@entry
def _leave_out_crates(frame: CellGrid, obstacles: Obstacles, ground: BitGrid) -> None:
    """Clear cells inside opaque crates, which every viewer near would otherwise look towards."""
    for crate in obstacles.table:
        if crate.opaque:
            y, reach = crate.at.imag, crate.reach
            bottom, top = centres_between(transposed(frame), y - reach, y + reach)
            for row in range(bottom, top + 1):
                left, right = _chord_of(obstacles.edges, crate, middle_of(frame, row) - y)
                first, last = centres_between(frame, crate.at.real + left, crate.at.real + right)
                clear_span(ground, row, first, last)


@kernel
def _chord_of(edges: Array, crate: Record, y: float) -> tuple[float, float]:
    """Where a level line enters a crate and leaves it. It is empty, unless that happens once."""
    left, right, crossings = math.inf, -math.inf, 0
    for edge in edges[crate.first : crate.last]:
        a, span = edge.a, edge.b - edge.a
        if (a.imag > y) != (edge.b.imag > y):
            x = a.real + span.real * (y - a.imag) / span.imag
            left, right, crossings = min(left, x), max(right, x), crossings + 1
    return (left, right) if crossings == 2 else (math.inf, -math.inf)


@entry
def _write_changes(seen: BitGrid, shown: BitGrid, now: Values, ever: Values) -> None:
    rows, columns = now.shape
    for row in range(rows):
        for word in range(seen.shape[1]):
            changed, shown[row, word] = seen[row, word] ^ shown[row, word], seen[row, word]
            while changed != 0:
                place = lowest_bit(changed)
                column, is_seen = (word << 6) + place, (seen[row, word] >> place) & 1
                if column < columns:  # a file may have set the bits past the last
                    now[row, column] = is_seen
                    ever[row, column] = 1.0 if is_seen else ever[row, column]
                changed &= changed - 1
