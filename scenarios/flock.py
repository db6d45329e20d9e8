"""Boids (Reynolds, 1987): steering of one's own, as an array component and two systems.

Nobody has a move. A system writes each bird's `Intent`, and movement keeps it out of walls and
off its neighbours, which is the rule of separation.
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from footfall.components import Body, Columns, Intent, Position, Velocity
from footfall.game import Level, Simulation, scenario

Vectors = NDArray[np.complex128]  # x + yj

SPACE_EACH = 6.0  # m² for each bird, when their number is left to the level
SHYNESS = 2.5  # m from a wall at which a bird starts to turn away
MAP_CELLS = 40_000  # of the map of walls
ALIGNMENT, COHESION, WALLS, WHIM = 2.5, 0.5, 9.0, 1.5  # how hard each turns a bird, a second


class Heading(Columns):
    angle: float = 0.0  # radians


def aviary() -> Level:
    level = Level(60, 40)
    level.add_box((18, 20), (2, 14), angle=20)
    level.add_box((42, 12), (8, 3), angle=-30)
    level.add_wall(shapely.Point(42, 29).buffer(3))
    return level


class WallMap:
    """The way out from the nearest wall, at every point of a level: 1 long at the wall."""

    def __init__(self, level: Level) -> None:
        self.corner = complex(*level.bounds[:2])
        self.cell = cell = np.sqrt(level.width * level.height / MAP_CELLS)
        x, y = np.mgrid[0 : level.width + cell : cell, 0 : level.height + cell : cell]
        spots = shapely.points(x + self.corner.real, y + self.corner.imag)
        walls = level.walkable.boundary
        shapely.prepare(walls)
        ends = shapely.get_coordinates(shapely.shortest_line(walls, spots)).view(complex)
        away = (ends[1::2] - ends[::2]).reshape(x.shape)
        away[~shapely.contains(level.walkable, spots)] *= -1
        self.away = unit(away) * np.clip(1 - abs(away) / SHYNESS, 0, 1)

    def at(self, points: Vectors) -> Vectors:
        cells = np.round((points - self.corner) / self.cell)
        return np.asarray(self.away[cells.real.astype(int), cells.imag.astype(int)])


def unit(vectors: Vectors) -> Vectors:
    return np.divide(vectors, np.maximum(abs(vectors), 1e-9))


def local_means(points: Vectors, values: Vectors, reach: float) -> Vectors:
    """For each point, the mean of the values in its own square of a grid and the eight round it."""
    column, row = (((it - it.min()) / reach).astype(int) for it in (points.real, points.imag))
    sums = np.zeros((2, column.max() + 3, row.max() + 3), complex)
    np.add.at(sums[0], (column + 1, row + 1), values)
    np.add.at(sums[1], (column + 1, row + 1), 1)
    total, count = np.sum([sums[:, column + x, row + y] for x, y in np.ndindex(3, 3)], axis=0)
    means: Vectors = total / count
    return means


@scenario(level=aviary, seconds=60)
def flock(sim: Simulation, birds: int | None = None, reach: float = 2.5) -> None:
    """Boids, steered by a system of their own, flock round the walls of any level."""
    if birds is None:
        birds = int(np.clip(sim.level.walkable.area / SPACE_EACH, 1, 300))
    angles = sim.rng.uniform(-np.pi, np.pi, birds)
    sim.spawn_many(sim.random_points(birds, radius=0.2), Heading(angles), radius=0.2, speed=3)
    walls = WallMap(sim.level)

    def turn(sim: Simulation, dt: float) -> None:
        with sim.columns(Heading, Position) as (heading, position):
            if len(heading):
                at, ahead = position.x + 1j * position.y, np.exp(1j * heading.angle)
                pull = ALIGNMENT * local_means(at, ahead, reach) + WALLS * walls.at(at)
                pull += COHESION * (local_means(at, at, reach) - at) / reach
                pull += WHIM * ahead * 1j * sim.rng.normal(size=len(at))
                heading.angle = np.angle(ahead + pull * dt)

    def fly(sim: Simulation, dt: float) -> None:
        with sim.columns(Heading, Body, Intent) as (heading, body, intent):
            intent.x = body.speed * np.cos(heading.angle)
            intent.y = body.speed * np.sin(heading.angle)

    def alignment() -> float:
        """1 when every bird flies the same way as those around it."""
        position, velocity = sim.columns(Position, Velocity)
        at, ahead = position.x + 1j * position.y, unit(velocity.x + 1j * velocity.y)
        return float(abs(local_means(at, ahead, reach)).mean()) if len(at) else 1.0

    def flocks_form() -> bool:
        return alignment() > 0.8

    sim.add_system(turn, after="navigation")
    sim.add_system(fly, after=turn)
    sim.metrics["alignment"] = alignment
    sim.expect.eventually(flocks_form)
