"""How a world looks at one tick. The viewer draws these, live or from a recording."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.atomic import atomic
from footfall.components.body import bodies_of
from footfall.components.frame_parts import FramePart
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array
from footfall.game.world import World

T = TypeVar("T")
_LONGEST_STRIDE = 3.0  # m in one tick; anything further was a jump, and is not smoothed


class Positions(NamedTuple):
    """Where agents or crates are. In a frame, they are in rising order of id."""

    ids: Array
    at: Array

    def between(self, earlier: "Positions", share: float) -> "Positions":
        now: Array | slice = slice(None)
        then = now
        if not np.array_equal(self.ids, earlier.ids):
            _, now, then = np.intersect1d(
                self.ids, earlier.ids, assume_unique=True, return_indices=True
            )
        at, stride = self.at.copy(), self.at[now] - earlier.at[then]
        at[now] -= (1 - share) * stride * (np.abs(stride) <= _LONGEST_STRIDE)
        return Positions(self.ids, at)


@dataclass(frozen=True)
class Frame:
    """Bodies and geometry, and the parts that plugins declare, which `frame[part]` gives."""

    tick: int
    agents: Positions
    radii: Array
    facings: Array
    names: Mapping[int, str]  # of the agents that were given one
    crates: Positions
    crate_shapes: Mapping[int, BaseGeometry]  # about their centres
    clear_crates: Collection[int]  # which can be seen through
    doors: Mapping[str, bool]
    walls: tuple[Wall, ...]  # the same object for as long as no wall changes
    terrain: tuple[Terrain, ...]
    parts: Mapping[FramePart[Any], Any]

    def __getitem__(self, part: FramePart[T]) -> T:
        return self.parts[part] if part in self.parts else part.blank(len(self.radii))

    def between(self, earlier: "Frame", share: float) -> "Frame":
        """This, with everything moved back to `share` of the way from where it was."""
        if share >= 1:
            return self
        agents = self.agents.between(earlier.agents, share)
        return replace(self, agents=agents, crates=self.crates.between(earlier.crates, share))


@atomic
def frame_of(world: World) -> Frame:
    """A world's bodies and geometry now, with the parts that its plugins declare."""
    world.refresh()
    (rows, entities, _), bodies = world.agents.everyone(), bodies_of(world.agents)
    obstacles = world.space.obstacles
    shapes = {crate.number: crate.shape for crate in obstacles.crates.values()}
    table, numbers = obstacles.index().table[: len(shapes)], np.array(list(shapes), np.int64)
    return Frame(
        tick=world.clock.tick,
        agents=Positions(entities, bodies.at[rows]),
        radii=bodies.body["radius"][rows],
        facings=bodies.motion["facing"][rows],
        names=dict(world.names.by_entity),
        crates=Positions(numbers, table["at"].copy()),
        crate_shapes=shapes,
        doors=dict(world.space.door_is_open),
        walls=world.space.all_walls,
        terrain=world.space.geometry.surface.patches,
        clear_crates=numbers[~table["opaque"]].tolist(),
        parts={part: it for part, read in world.hooks.frame.items() if (it := read()) is not None},
    )
