"""Renews each fog ten times a second. A large team takes turns over the ticks in between."""

import math

import numpy as np

from footfall.components import Vision
from footfall.components.body import bodies_of
from footfall.components.fields import BitGrid, Fields, FieldState, FogState, Values
from footfall.components.light import LIT
from footfall.components.records import NOBODY, Array, Record
from footfall.components.senses import VISION
from footfall.components.teams import TEAM_NUMBERS, team_number
from footfall.systems.fields.coverage import Coverage, Viewers, cover
from footfall.systems.fields.grids import (
    centres_between,
    clear_bits,
    first_bits,
    frame_of,
    middle_of,
    new_bits,
)
from footfall.systems.fields.shadows import LANES, most_edges, new_view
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
_WORK_OF_A_TICK = 10_000  # units, as `coverage` counts them, that are not worth spreading out


class FogSystem:
    def __init__(self, world: PluginHost) -> None:
        self._agents, self._space, self._state = world.agents, world.space, world.resource(Fields)
        self._walls, self._lights = world.get(WallCellCaches), world.get(LightIndex)
        self._period = max(math.floor(world.clock.rate / _RATE), 1)  # ticks
        self._view = new_view(0, 0)

    def new_fog(self, now: FieldState, ever: FieldState) -> FogState:
        """One that shows what its team sees as things stand."""
        shown, ground, unseen, maybe_lit = (new_bits(frame_of(now)) for _ in range(4))
        fog = FogState(now, ever, shown, ground, unseen, maybe_lit)
        is_viewer = self._viewers_of(fog)
        # One that has just been moved into a wall has yet to be pushed clear, or marked as wedged.
        self._look(fog, is_viewer, np.ones_like(is_viewer), math.inf)
        # The next renewal comes as soon as it may, for those who join before the first tick.
        ticks = min(max(math.ceil(fog.work / _WORK_OF_A_TICK), 1), self._period)
        self._show(fog, int(np.count_nonzero(is_viewer)))
        fog.ticks_left = ticks
        return fog

    def update(self, dt: float) -> None:
        for fog in self._state.fogs.values():
            count = int(np.count_nonzero(is_viewer := self._viewers_of(fog)))
            if (budget := _budget_of(fog, count)) > 0 and fog.next_row != NOBODY:
                self._look(fog, is_viewer, self._agents[WEDGED], budget)
            fog.ticks_left -= 1
            if not fog.ticks_left:
                self._show(fog, count)

    def _viewers_of(self, fog: FogState) -> Array:
        """A mask of the agents' rows."""
        is_member: Array = self._agents[TEAM_NUMBERS] == team_number(fog.team)
        return is_member & self._agents.has(Vision)

    def _look(self, fog: FogState, is_viewer: Array, may_be_in_wall: Array, budget: float) -> None:
        """Add what the next viewers see to the renewal in hand, or begin one with that."""
        agents, frame, occluders = self._agents, frame_of(fog.now), occluders_in(self._space)
        if fog.work == 0:
            fog.ground[:] = self._walls.current(frame, Blocks.SIGHT)[0].ground
            _leave_out_crates(frame, occluders.obstacles, fog.ground)
            fog.unseen[:] = fog.maybe_lit[:] = fog.ground
        rows, edges = len(self._view.masks) - LANES, most_edges(occluders)
        if rows < frame.rows or len(self._view.edges) < edges:
            self._view = new_view(max(rows, frame.rows), 2 * edges)
        lighting = self._lights.index() if self._lights.ambient.level < LIT else FULL_LIGHT
        tables = is_viewer, may_be_in_wall, bodies_of(agents), agents[VISION]
        arguments = (
            Viewers(*tables, occluders, lighting),
            Coverage(frame, fog.unseen, fog.maybe_lit),
        )
        fog.next_row, work = cover(*arguments, self._view, fog.next_row, budget)
        fog.work += work

    def _show(self, fog: FogState, viewers: int) -> None:
        """End the renewal in hand."""
        if fog.is_edited:
            fog.now.values[:] = fog.shown[:] = 0
        _write_changes(fog.ground & ~fog.unseen, fog.shown, fog.now.values, fog.ever.values)
        fog.work_each = fog.work / viewers if viewers else fog.work_each
        fog.next_row, fog.work, fog.ticks_left, fog.is_edited = 0, 0, self._period, False


def _budget_of(fog: FogState, viewers: int) -> float:
    """The work for this tick: an even share, but as late as may be, so that what shows is fresh."""
    if fog.ticks_left == 1:
        return math.inf
    expected = viewers * fog.work_each
    if (left := expected - fog.work) <= 0:  # it has turned out to be more
        return fog.work / fog.ticks_left
    return min(left / fog.ticks_left, left - (fog.ticks_left - 1) * _WORK_OF_A_TICK)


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
                for column in range(first, last + 1, 64):
                    clear_bits(ground, row, column, first_bits(last + 1 - column))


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
    for word in range(len(seen)):
        for row in range(rows):
            changed, shown[word, row] = seen[word, row] ^ shown[word, row], seen[word, row]
            while changed != 0:
                place = lowest_bit(changed)
                column, is_seen = 64 * word + place, (seen[word, row] >> place) & 1
                if column < columns:  # a file may have set the bits past the last
                    now[row, column] = is_seen
                    ever[row, column] = 1.0 if is_seen else ever[row, column]
                changed &= changed - 1
