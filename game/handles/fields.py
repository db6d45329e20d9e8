"""The handles on fields and fogs."""

from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from footfall.components.atomic import atomic, atomic_members
from footfall.components.errors import FootfallError, brief, number, one_each, positive, read_name
from footfall.components.fields import MAX_CELL, MIN_CELL, FieldEntity, Fields, FieldState, FogState
from footfall.components.records import NOBODY, Array
from footfall.game.handles.entities import Handle, generation_of
from footfall.game.handles.field_values import FieldValues, read_values
from footfall.game.overlay_names import is_reserved
from footfall.game.world import World
from footfall.systems import arguments
from footfall.systems.arguments import Point, PointLike, PointsLike
from footfall.systems.fields import prepare_fields
from footfall.systems.fields.fog import FogSystem
from footfall.systems.fields.grids import frame_of, shape_over
from footfall.systems.fields.values import find_cells, keep_to_own_side, spread
from footfall.systems.fields.wall_cells import WallCellCaches
from footfall.systems.memory_limits import require_memory
from footfall.systems.spatial.outlines import Blocks

_BYTES_A_CELL = 18  # of a field: its value, a copy of that for a write, and what the walls need
_PARTS_OF_A_FOG = "now", "ever"


class ViewedCells(WeakValueDictionary[tuple[int, int, str], Array]):
    """The arrays that `values` has given views of, by entity, generation and part."""


def install(world: World) -> None:
    """The plugin that has a restore fill the arrays that users may hold views of."""
    viewed = world.provide(ViewedCells())

    def refill() -> None:
        for (entity, generation, part), cells in list(viewed.items()):
            state = _state_of(world, entity, part)
            is_same = state is not None and generation_of(world, entity) == generation
            if state is not None and is_same and state.values.shape == cells.shape:
                cells[:], state.values = state.values, cells

    world.hooks.after_restore.append(refill)


@atomic_members
class ScalarField(Handle):
    """A grid of floats over the level, which is part of the state."""

    def __init__(self, world: World, entity: int, generation: int, part: str = "") -> None:
        super().__init__(world, entity, generation)
        self._part = part  # of a fog

    @property
    def name(self) -> str:
        """Its name, which is its overlay's too. For one of a fog's, it is the team's."""
        return self._state.name

    @property
    def cell(self) -> float:
        """The side of a cell, in metres."""
        return self._state.cell

    @property
    def origin(self) -> Point:
        """The corner of `values[0, 0]` that has the least x and y, which is the level's."""
        return arguments.as_pair(self._state.origin)

    @property
    def centers(self) -> Array:
        """The centre of each cell, as a (rows, columns, 2) array."""
        frame = frame_of(self._state)
        xs = frame.origin.real + (np.arange(frame.columns) + 0.5) * frame.cell
        ys = frame.origin.imag + (np.arange(frame.rows) + 0.5) * frame.cell
        return np.stack(np.meshgrid(xs, ys), axis=-1)

    @property
    def values(self) -> Array:
        """The cells, as `[row, column]`: rows rise with y, and columns with x.

        It is a live view, to which you can write. Use `.copy()` to keep what it holds now.
        """
        key, cells = (self.entity, self._generation, self._part), self._state.values
        self._world.get(ViewedCells)[key] = cells
        return FieldValues.on(self, cells)

    @values.setter
    def values(self, values: ArrayLike) -> None:
        own = self.values
        is_own = (
            isinstance(values, np.ndarray) and values.__array_interface__ == own.__array_interface__
        )
        if not is_own:  # as it is after `*=`
            own[...] = values

    def at(self, points: PointLike | PointsLike) -> Any:
        """The value at one point, or an array of those at many. Outside the grid it is 0."""
        spots, shape = _read_spots(points)
        cells = self._cells_at(spots)
        found = np.where(cells == NOBODY, 0.0, self._state.values.take(cells))
        return found.reshape(shape) if shape else found.item()

    def add(self, points: PointLike | PointsLike, amount: ArrayLike = 1.0) -> None:
        """Add to the value at one point or many: one amount for all, or one each."""
        (spots, shape), amounts = _read_spots(points), read_values(amount, "amount")
        if amounts.ndim > 1 and amounts.shape != shape:
            raise FootfallError(f"amount must be one number, or one each, not {brief(amount)}")
        amounts = one_each(amounts.ravel() if amounts.ndim else amounts, len(spots), "amount")
        cells, values = self._cells_at(spots), self._state.values
        for outside in spots[cells == NOBODY][:1]:
            raise FootfallError(f"{arguments.show(outside)} is outside the level, and so the field")
        self._write(values, lambda: np.add.at(values.reshape(-1), cells, amounts))

    def spread(self, rate: float) -> None:
        """Move each value `rate` of the way to the mean of it and its four neighbours; 1 at most.

        The total stays the same, and nothing passes into or through a wall or a shut door.
        """
        share, state = number(rate, "rate", least=0, most=1), self._state
        cells, _ = self._world.get(WallCellCaches).current(frame_of(state), Blocks.WALKING)
        flows = np.zeros((3, cells.frame.columns + 1))
        self._write(state.values, lambda: spread(state.values, cells.joins, share, flows))

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) and getattr(other, "_part", None) == self._part

    __hash__ = Handle.__hash__

    def __repr__(self) -> str:
        if not self._is_there:
            return "<ScalarField: removed>"
        (rows, columns), name = self._state.values.shape, f"{self.name!r} {self._part}".strip()
        return f"<ScalarField {name}: {rows} rows of {columns} cells, {self.cell:g} m wide>"

    def _twin_in(self, world: World) -> "ScalarField":
        return field_of(world, self.entity, self._part, is_there=self._is_there)

    @property
    def _label(self) -> str:
        return "this fog" if self._part else "this field"

    @property
    def _is_there(self) -> bool:
        return super()._is_there and _state_of(self._world, self.entity, self._part) is not None

    @property
    def _state(self) -> FieldState:
        self._check_exists()
        return _state_of(self._world, self.entity, self._part)  # type: ignore[return-value]

    def _cells_at(self, spots: Array) -> Array:
        frame, cells = frame_of(self._state), np.empty(len(spots), np.int64)
        find_cells(frame, spots, cells)
        if not self._part:
            _, walls = self._world.get(WallCellCaches).current(frame, Blocks.WALKING)
            keep_to_own_side(frame, walls, spots, cells)
        return cells

    @atomic
    def _write(self, cells: Array, write: Callable[[], object]) -> None:
        """Carry out a command that changes its cells, if those are still its own."""
        self._command()
        if cells is not self._state.values:
            raise FootfallError("this array is no longer the field's; take its `values` again")
        write()
        if self._part:
            self._world.resource(Fields).fogs[self.entity].is_edited = True


@atomic_members
class Fog(Handle):
    """What one team's `Vision` covers, renewed ten times a second."""

    @property
    def team(self) -> str:
        """The name of its team."""
        return self._state.team

    @property
    def now(self) -> ScalarField:
        """A field with 1 in each cell whose centre the team sees, and 0 in the rest."""
        return ScalarField(self._world, self.entity, self._generation, "now")

    @property
    def ever(self) -> ScalarField:
        """A field with 1 in each cell whose centre the team has seen since the fog was added."""
        return ScalarField(self._world, self.entity, self._generation, "ever")

    def __repr__(self) -> str:
        return f"<Fog of {self.team!r}>" if self._is_there else "<Fog: removed>"

    def _twin_in(self, world: World) -> "Fog":
        return fog_of(world, self.entity, is_there=self._is_there)

    @property
    def _is_there(self) -> bool:
        return super()._is_there and self.entity in self._world.resource(Fields).fogs

    @property
    def _state(self) -> FogState:
        self._check_exists()
        return self._world.resource(Fields).fogs[self.entity]


def field_of(world: World, entity: int, part: str = "", *, is_there: bool = True) -> ScalarField:
    return ScalarField(world, entity, generation_of(world, entity) if is_there else 0, part)


def fog_of(world: World, entity: int, *, is_there: bool = True) -> Fog:
    return Fog(world, entity, generation_of(world, entity) if is_there else 0)


def is_of_a_fog(field: ScalarField) -> bool:
    return bool(field._part)


def fields_by_name(world: World) -> dict[str, ScalarField]:
    world.refresh()
    return {
        it.name: field_of(world, entity) for entity, it in world.resource(Fields).fields.items()
    }


def every_fog(world: World) -> list[Fog]:
    world.refresh()
    return [fog_of(world, entity) for entity in world.resource(Fields).fogs]


def add_field(world: World, name: Any, cell: Any) -> ScalarField:
    """Check the arguments of `add_field`, and add it."""
    name, side = _read_field_name(name), _read_cell(cell)
    if known := fields_by_name(world).get(name):
        if _is_set_up_again(world) and known.cell == side:
            return known
        raise FootfallError(f"there is already a field named {name!r}; sim.field gives it")
    (state,) = _blank_fields(world, name, side, 1)
    world.get(WallCellCaches).current(frame_of(state), Blocks.WALKING)
    world.command()
    entity = world.entities.create_fixture(FieldEntity())
    world.resource(Fields).fields[entity] = state
    return field_of(world, entity)


def add_fog(world: World, team: Any, cell: Any) -> Fog:
    """Check the arguments of `add_fog`, and add it."""
    name, side = str.__str__(read_name(team, "a team")), _read_cell(cell)
    for known in every_fog(world):
        if _is_set_up_again(world) and (known.team, known.now.cell) == (name, side):
            return known
    state = world.get(FogSystem).new_fog(*_blank_fields(world, name, side, 2))
    world.command()
    entity = world.entities.create_fixture(FieldEntity())
    world.resource(Fields).fogs[entity] = state
    return fog_of(world, entity)


def _is_set_up_again(world: World) -> bool:
    """Whether a plugin is being added to a loaded simulation, which has its fields already."""
    return world.loaded.is_fresh and world.schedule.origin.in_plugin and not world.is_ticking


def _state_of(world: World, entity: int, part: str) -> FieldState | None:
    state = world.resource(Fields)
    if not part:
        return state.fields.get(entity)
    return getattr(state.fogs.get(entity), part, None) if part in _PARTS_OF_A_FOG else None


def _blank_fields(world: World, name: str, cell: float, count: int) -> list[FieldState]:
    bounds = world.space.layout.bounds
    shape, origin = shape_over(bounds, cell), complex(*bounds[:2])
    what = f"a field with cell={cell:g}"
    require_memory(count * shape[0] * shape[1] * _BYTES_A_CELL, what, "use larger cells")
    prepare_fields()
    return [FieldState(name, origin, cell, np.zeros(shape)) for _ in range(count)]


def _read_cell(cell: Any) -> float:
    return number(positive(cell, "cell"), "cell", least=MIN_CELL, most=MAX_CELL)


def _read_field_name(value: Any) -> str:
    """A name that can stand for its overlay, in a list with commas too."""
    name = str.__str__(read_name(value, "a field"))
    if is_reserved(name):
        problem = f"{name!r} already means something as an overlay"
    elif "," in name or name != name.strip():
        problem = f"{name!r} has a comma, or a space at one end"
    else:
        return name
    raise FootfallError(f"a field's name is its overlay's too, and {problem}; choose another")


def _read_spots(points: Any) -> tuple[Array, tuple[int, ...]]:
    """One point, a list of them or a grid of them: as a flat array, and the shape that they had."""
    if isinstance(points, np.ndarray) and points.ndim > 2 and points.shape[-1] == 2:
        return arguments.read_points(points.reshape(-1, 2), "points"), points.shape[:-1]
    spots = arguments.read_one_or_more_points(points, "points")
    return spots.reshape(-1), spots.shape
