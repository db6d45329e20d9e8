"""How well lit a point is: the ambient light, and that of each light with a clear line to it."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.light import LIT, AmbientLight, Light
from footfall.components.records import POINT, Array, Floats, Ints, Points, record
from footfall.components.store import Store
from footfall.components.things import positions_of, select_things
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.spatial.cell_grid import (
    Box,
    CellGrid,
    cell_for,
    cell_of,
    columns_along,
    frame_over,
    rows_along,
)
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import square
from footfall.systems.spatial.visibility import Occluders, is_hidden, occluders_in, viewpoint_at
from footfall.systems.spatial.walls import NOWHERE

LIGHT = record(at=POINT, range=np.float64)

_CELLS_PER_LIGHT, _FEWEST_CELLS = 4, 256
_POINTS_PER_THREAD = 2000
_NO_LIGHTS = np.zeros(0, LIGHT)


class Lighting(NamedTuple):
    """The light at one moment. Each light is filed under every cell that it may reach."""

    ambient: float
    frame: CellGrid
    starts: Ints  # where each cell's lights begin
    lights: Annotated[Array, LIGHT]


FULL_LIGHT = Lighting(1.0, CellGrid(0j, 1.0, 1.0, 1, 1), np.zeros(2, np.int64), _NO_LIGHTS)


def list_lights(store: Store) -> Array:
    """A `LIGHT` for each agent and then each thing that shines, as they stand now."""
    agents, others = store.agents, store.others
    of_agents, of_things = agents.select((Light,)).rows, select_things(others, (Light,)).rows
    if not (count := len(of_agents) + len(of_things)):
        return _NO_LIGHTS
    lights, reach = np.empty(count, LIGHT), Light.range.column
    lights["at"] = np.append(bodies_of(agents).at[of_agents], positions_of(store, of_things))
    lights["range"] = np.append(agents.column(reach)[of_agents], others.column(reach)[of_things])
    return lights.compress(lights["range"] > 0.0)


class LightIndex:
    """Keeps the `Lighting` of a world. It is made again only if a light or a wall has changed."""

    def __init__(self, space: Space, workers: WorkerPool) -> None:
        self._space, self._workers = space, workers
        self.ambient = space.store.add_resource(AmbientLight())
        self._latest: tuple[bytes, SpatialHash, Lighting] | None = None

    def index(self) -> Lighting:
        """The light as it is now."""
        space, ambient, known = self._space, self.ambient.level, self._latest
        if ambient == 1.0 or not len(lights := list_lights(space.store)):
            return FULL_LIGHT._replace(ambient=ambient)
        listed, walls = lights.tobytes(), occluders_in(space).walls
        if known is None or known[0] != listed or known[1] is not walls:
            known = self._latest = listed, walls, _hashed(space.layout.bounds, lights, walls)
        return known[2]._replace(ambient=ambient)

    def levels_at(self, points: Array) -> Array:
        """The light at each point, from 0 to 1."""
        lighting = self.index()
        levels = np.full(len(points), lighting.ambient)
        if len(lighting.lights):
            arguments = lighting, occluders_in(self._space), np.ascontiguousarray(points), levels
            self._workers.share(_measure_all, arguments, len(points), _POINTS_PER_THREAD)
        return levels


@inline
def is_lit(lighting: Lighting, occluders: Occluders, point: complex) -> bool:
    """Whether a `Vision` has light enough to see what is at `point`, beyond its `dark_range`."""
    return light_at(lighting, occluders, point, LIT) >= LIT


@kernel
def light_at(lighting: Lighting, occluders: Occluders, point: complex, most: float) -> float:
    """The light at `point`, or `most` if that is less."""
    level, cell = lighting.ambient, cell_of(lighting.frame, point)
    for light in lighting.lights[lighting.starts[cell] : lighting.starts[cell + 1]]:
        if level >= most:
            break
        extent, reach = square(point - light.at), light.range * light.range
        if extent < reach and not is_hidden(occluders, light.at, point, True):
            level += 1.0 - extent / reach
    return min(level, most)


@entry
def _measure_all(
    lighting: Lighting, occluders: Occluders, points: Points, out: Floats, first: int, last: int
) -> None:
    for index in range(first, last):
        out[index] = light_at(lighting, occluders, points[index], 1.0)


def _hashed(bounds: Box, lights: Array, walls: SpatialHash) -> Lighting:
    """File these lights, in cells about as wide as they reach."""
    typical = _place_lights(walls, lights, cell_for(bounds, 1))
    finest = cell_for(bounds, _FEWEST_CELLS + _CELLS_PER_LIGHT * len(lights))
    frame = frame_over(bounds, max(typical, finest))
    starts = np.zeros(frame.columns * frame.rows + 1, np.int64)
    _file_lights(Lighting(0.0, frame, starts, _NO_LIGHTS), lights)
    np.cumsum(starts, out=starts)
    lighting = Lighting(0.0, frame, starts, np.empty(starts[-1], LIGHT))
    _file_lights(lighting, lights)
    return lighting


@entry
def _place_lights(walls: SpatialHash, lights: Annotated[Array, LIGHT], widest: float) -> float:
    """Move those on a wall just clear of it, and put out those in one.

    Returns the root mean square of their ranges, each taken as `widest` at most.
    """
    total = 0.0
    for light in lights:
        light.at = viewpoint_at(walls, light.at)
        light.range = light.range if light.at != NOWHERE else 0.0
        total += min(light.range * light.range, widest * widest)
    return math.sqrt(total / len(lights))


@entry
def _file_lights(lighting: Lighting, lights: Annotated[Array, LIGHT]) -> None:
    """A counting sort: with no room for lights it counts, and with room it fills from the ends."""
    frame, starts, filed = lighting.frame, lighting.starts, lighting.lights
    for index in range(len(lights) - 1, -1, -1):
        at, reach = lights[index].at, lights[index].range
        if reach == 0.0:
            continue
        for row in range(*rows_along(frame, at, at, reach)):
            for column in range(*columns_along(frame, row, at, at, reach)):
                cell = row * frame.columns + column
                starts[cell] += -1 if len(filed) else 1
                if len(filed):
                    filed[starts[cell]] = lights[index]
