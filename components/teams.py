"""Which side each agent is on, and which sides are hostile, as kernels read them."""

from dataclasses import dataclass, field
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.looks import number_of
from footfall.components.records import Array, record
from footfall.components.store import Resource
from footfall.components.tables import column

NO_TEAM = 0
# It follows from each agent's `Team`, so files and the hash leave it out.
TEAM_NUMBERS = column("team numbers", np.int64, is_state=False)
TEAM_PAIR = record(team=np.int64, enemy=np.int64)
TeamPairs: TypeAlias = Annotated[Array, TEAM_PAIR]


def team_number(name: object) -> int:
    """The number that stands for a team's name, which is the same in every run."""
    return number_of(ascii(str.__str__(name) if isinstance(name, str) else name))


@dataclass
class Hostility(Resource, key="hostility"):
    """The teams that are hostile to each other, by number: each pair both ways round, in order."""

    pairs: TeamPairs = field(default_factory=lambda: np.zeros(0, TEAM_PAIR))

    def set(self, one: int, other: int, is_hostile: bool) -> None:
        pairs = self.pairs
        for pair in np.array([(one, other), (other, one)], TEAM_PAIR):
            index = int(pairs.searchsorted(pair))
            if (index < len(pairs) and pairs[index] == pair) != is_hostile:
                pairs = np.insert(pairs, index, pair) if is_hostile else np.delete(pairs, index)
        self.pairs = pairs

    def enemies_of(self, team: int) -> Array:
        return self.pairs["enemy"].compress(self.pairs["team"] == team)
