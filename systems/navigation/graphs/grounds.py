"""The `Ground` that a search runs on, for each rule."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.components.access import PLAIN, Rule
from footfall.components.level_parts import Link
from footfall.components.records import as_points
from footfall.systems.navigation.graphs.model import LINK, Ground
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry.geometry import Doors, ProfileGeometry


class Traveller(NamedTuple):
    """All that a search needs to know about whoever it is for, but for its size."""

    rule: Rule = PLAIN
    layer: int = 0
    minds_jams: bool = False


ANYONE = Traveller()


class Grounds:
    def __init__(self, space: Space, links: Sequence[Link]) -> None:
        ways = [(link.start, link.end, link) for link in links]
        ways += [(link.end, link.start, link) for link in links if not link.one_way]
        self._space, self._keys = space, [link.key for *_, link in ways]
        self._links = np.array([(complex(*a), complex(*b), link.cost) for a, b, link in ways], LINK)
        self.link_ends = as_points(np.array([way[:2] for way in ways]).reshape(-1, 2))
        self._latest: tuple[object, Ground] | None = None

    def forget(self) -> None:
        self._latest = None

    def now(self, traveller: Traveller = ANYONE, obstacles: Obstacles | None = None) -> Ground:
        """The same object for as long as nothing changes."""
        space, known = self._space, self._latest
        territory, doors = space.profile_geometry(traveller.rule.profile), space.doors
        terms, obstacles = (traveller, territory, doors), obstacles or space.obstacles.index()
        if known is None or known[0] != terms or known[1].obstacles is not obstacles:
            known = self._latest = terms, self.on(territory, doors, traveller, obstacles)
        return known[1]

    def on(
        self, territory: ProfileGeometry, doors: Doors, traveller: Traveller, obstacles: Obstacles
    ) -> Ground:
        keys, links = traveller.rule.keys, self._links.copy()
        opaque = territory.geometry.blocking(Blocks.SIGHT).solid
        links["cost"][[key is not None and key not in keys for key in self._keys]] = math.inf
        return Ground(
            self._space.walls_in(territory, keys, doors),
            territory.terrain_costs.hashed,
            obstacles,
            links,
            territory.terrain_costs.least,
            opaque.given(doors),
            opaque is not territory.solid,
            traveller.layer,
            traveller.rule.profile.flies,
        )
