"""The standard 20 × 10 m test level, which can be turned and mirrored under a test's feet."""

import cmath
import math
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import box

from footfall.game import Level, Pathfinder, Simulation

BLOCK = [(8, 0, 12, 7)]
TWO = [(9.5, 0, 10.5, 1.5), (9.5, 2.5, 10.5, 7), (9.5, 9, 10.5, 10)]
NECK = [(7, 0, 13, 4.5), (7, 5.5, 13, 10)]
SPLIT = [(10, 0, 11, 10)]
LOW_OPENING = (9.5, 1.5, 10.5, 2.5)


def square(x, y, side):
    return box(x - side / 2, y - side / 2, x + side / 2, y + side / 2)


@dataclass(frozen=True)
class Stage:
    """Tests speak in the level's plain coordinates, and the stage converts."""

    angle: float = 0
    mirrored: bool = False
    tick_rate: int = 60

    def __str__(self):
        return f"{self.angle}deg{'-mirrored' * self.mirrored}-{self.tick_rate}Hz"

    def __call__(self, x, y):
        turned = complex(-x if self.mirrored else x, y) * self._turn
        return turned.real, turned.imag

    @property
    def _turn(self):
        return cmath.rect(1, math.radians(self.angle))

    def back(self, point):
        plain = complex(*point) / self._turn
        return -plain.real if self.mirrored else plain.real, plain.imag

    def shape(self, shape):
        shape = box(*shape) if isinstance(shape, tuple) else shape
        return shapely.transform(shape, lambda points: np.array([self(*p) for p in points]))

    def level(self, walls=(), size=(20, 10)):
        floor = self.shape((0, 0, *size))
        left, bottom, right, top = floor.bounds
        if not self.angle:
            level = Level(right - left, top - bottom, origin=(left, bottom))
        else:
            level = Level(right - left + 2, top - bottom + 2, origin=(left - 1, bottom - 1))
            level.add_wall(box(*level.bounds).difference(floor))
        for wall in walls:
            level.add_wall(self.shape(wall))
        return level

    def path(self, level, start=(2, 5), goal=(18, 5), partial=False, **options):
        level = level if isinstance(level, Level) else self.level(level)
        return Pathfinder(level, **options).find(self(*start), self(*goal), partial=partial)

    def sim(self, level=(), **options):
        level = level if isinstance(level, Level) else self.level(level)
        return Simulation(level, **{"tick_rate": self.tick_rate, **options})

    def walker(self, sim, start=(2, 5), goal=(18, 5), partial=False, **options):
        agent = sim.spawn(self(*start), **{"speed": 1.5, **options})
        return agent, agent.go_to(self(*goal), partial=partial)


STAGES = [Stage(), Stage(mirrored=True), Stage(37), Stage(200, mirrored=True, tick_rate=20)]


class Watch:
    """Steps a simulation, checking what must always hold and keeping everyone's tracks."""

    def __init__(self, sim):
        self.sim, self.worst_overlap = sim, 0.0
        self._everyone, self._frames = sim.group(), []
        self._walls = sim.level.walkable.boundary
        shapely.prepare(self._walls)

    def run(self, seconds, until=lambda: False, each_tick=lambda: None):
        checked = len(self._frames)
        for _ in range(round(seconds * self.sim.tick_rate)):
            if until():
                break
            each_tick()
            self._step()
        if self._frames[checked:]:
            self._check(_joined(self._frames[checked:]))
        return self

    def finish(self, seconds, *moves, **options):
        self.run(seconds, until=lambda: all(move.done for move in moves), **options)
        return [move.status for move in moves]

    def track(self, agent):
        steps = _joined(self._frames)
        return steps.after[steps.entities == agent.entity]

    def _step(self):
        crowd = self._everyone
        entities, before = crowd.entities, crowd.positions
        self.sim.step()
        ticks = np.full(len(entities), self.sim.tick)
        frame = _Steps(ticks, entities, before, crowd.positions, crowd.velocities, crowd.radii)
        assert len(frame.after) == len(before), "agents may come and go between ticks only"
        self._frames.append(frame)

    def _check(self, steps):
        """All ticks at once, since a check of one takes longer than the tick does."""
        ticks, _, before, after, velocities, radii = steps
        if not len(ticks):
            return
        assert np.isfinite(after).all()
        jumped = np.linalg.norm(after - before - velocities / self.sim.tick_rate, axis=1) > 1e-6
        before = np.where(jumped[:, None], after, before)
        strides = shapely.linestrings(np.stack([before, after + 1e-12], axis=1))
        in_wall = shapely.dwithin(self._walls, strides, radii - 1e-3)
        assert not in_wall.any(), f"a disc is in a wall at tick {ticks[in_wall][0]}"
        reach = 2 * radii.max()
        stacked = np.column_stack([after, ticks * (reach + 1)])  # no pair spans two ticks
        one, other = KDTree(stacked).query_pairs(reach, output_type="ndarray").T
        overlaps = radii[one] + radii[other] - np.linalg.norm(after[one] - after[other], axis=1)
        self.worst_overlap = overlaps.max(initial=self.worst_overlap)


_Steps = namedtuple("_Steps", "ticks entities before after velocities radii")


def _joined(frames):
    return _Steps(*map(np.concatenate, zip(*frames, strict=True)))
