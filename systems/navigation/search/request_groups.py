"""Sorts requests into parties: those that one graph and one ground can serve."""

from collections.abc import Callable, Iterator

import numpy as np

from footfall.components.body import MAX_LAYER, MOTION, Body
from footfall.components.records import Array
from footfall.components.travel import PATH_REQUESTS
from footfall.systems.navigation.graphs.grounds import Traveller
from footfall.systems.navigation.graphs.versions import GraphKey
from footfall.systems.spatial.space import Space

_CLEARANCE, _RULE = (PATH_REQUESTS, "clearance"), (MOTION, "rule")
_NO_STATUES = -MAX_LAYER - 1  # stands for every layer that has no immovable agent on it


class Parties:
    def __init__(self, space: Space, minds_jams: Callable[[Array], Array] | None = None) -> None:
        self._minds_jams = minds_jams
        self._space, self._agents = space, space.store.agents

    def party_of(self, row: int) -> tuple[GraphKey, Traveller]:
        agents = self._agents
        rule = self._space.rules.rules[agents.column(_RULE).item(row)]
        minds = self._minds_jams is not None and bool(self._minds_jams(np.array([row]))[0])
        traveller = Traveller(rule, agents.column(Body.layer.column).item(row), minds)
        return GraphKey(agents.column(_CLEARANCE).item(row), rule.profile), traveller

    def split(self, rows: Array) -> Iterator[Array]:
        while len(rows):
            is_alike = self._are_like_the_first(rows)
            yield rows[is_alike]
            rows = rows[~is_alike]

    def count_leading(self, rows: Array) -> int:
        """How many there are before the first of another party."""
        return int(self._are_like_the_first(rows).argmin()) or len(rows)

    def graphs_of(self, rows: Array) -> set[GraphKey]:
        rules, agents = self._space.rules.rules, self._agents
        pairs = zip(
            *(agents.column(each)[rows].tolist() for each in (_CLEARANCE, _RULE)), strict=True
        )
        return {GraphKey(clearance, rules[number].profile) for clearance, number in set(pairs)}

    def use(self, key: GraphKey, rows: Array) -> Array:
        """A mask of those that one graph serves."""
        rules, agents = self._space.rules, self._agents
        has_gait = np.array([profile == key.profile for profile in rules.profiles])[
            rules.profile_numbers
        ]
        mask: Array = has_gait[agents.column(_RULE)[rows]]
        mask &= agents.column(_CLEARANCE)[rows] == key.clearance
        return mask

    def traits(self, rows: Array) -> list[Array]:
        """What has to be equal within a party. What is the same for everyone is left out."""
        agents, space = self._agents, self._space
        traits = [agents.column(_CLEARANCE)[rows]]
        if len(canonical := space.rules.canonical) > 1:
            traits.append(canonical[agents.column(_RULE)[rows]])
        if self._minds_jams is not None:
            traits.append(self._minds_jams(rows))
        if len(immovables := space.obstacles.state.immovables):
            layers = agents.column(Body.layer.column)[rows]
            traits.append(np.where(np.isin(layers, immovables["layer"]), layers, _NO_STATUES))
        return traits

    def _are_like_the_first(self, rows: Array) -> Array:
        first, *others = (trait == trait[0] for trait in self.traits(rows))
        for is_alike in others:
            first &= is_alike
        mask: Array = first
        return mask
