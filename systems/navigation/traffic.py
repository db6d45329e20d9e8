"""The jams as they were last surveyed, and who minds them."""

from dataclasses import dataclass

import numpy as np

from footfall.components.people import Pedestrian
from footfall.components.records import Array
from footfall.components.store import Resource, Store
from footfall.systems.spatial.jams import NO_JAMS, Jams


@dataclass
class JamState(Resource):
    jams: Jams = NO_JAMS


class Traffic:
    def __init__(self, store: Store, avoid_jams: bool | None) -> None:
        """With None, only pedestrians mind jams."""
        self._agents, self._avoid_jams = store.agents, avoid_jams
        self._survey = store.register("jams", JamState())

    @property
    def jams(self) -> Jams:
        return self._survey.jams

    @jams.setter
    def jams(self, jams: Jams) -> None:
        self._survey.jams = jams

    @property
    def has_jams(self) -> bool:
        return len(self._survey.jams.delays) > 0

    @property
    def is_minded(self) -> bool:
        if self._avoid_jams is None:
            return self._agents.has_any(Pedestrian)
        return self._avoid_jams

    def minds(self, rows: Array) -> Array:
        """A mask of those whose routes have jams to heed."""
        if self._avoid_jams is None and self.has_jams:
            mask: Array = self._agents.has(Pedestrian)[rows]
            return mask
        return np.full(len(rows), self.has_jams)
