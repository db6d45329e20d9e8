"""The obstacles for the searches of those whom enemies have stopped."""

import numpy as np

from footfall.components.body import STEERING, bodies_of
from footfall.components.records import Array
from footfall.components.teams import NO_TEAM, TEAM_NUMBERS, Hostility
from footfall.components.travel import ROUTES
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.obstacles import Obstacles

# No route through an enemy is within this cost, so a search with no way round them soon fails.
COST_LIMIT, _PENALTY = 1e9, 1e12
_STANDING = 0.3  # of its speed; one who is up against another counts at any
_MOST_ENEMIES = 256  # in one search: the nearest to ...
_MOST_ASKING = 8  # ... so many of those who are first in the queue
_ROUNDS_ENEMIES, _CROWDED = (ROUTES, "rounds_enemies"), (STEERING, "crowded")


class StandingEnemies:
    """Says who is to go round enemies, and makes obstacles of those."""

    def __init__(self, world: PluginHost) -> None:
        self._agents, self._space = world.agents, world.space
        self._hostility = world.resource(Hostility)

    def teams_going_round(self, rows: Array) -> Array | None:
        """The team of each who is to, and NO_TEAM for the rest. None if nobody is."""
        if not len(self._hostility.pairs):
            return None
        is_rounding = self._agents.column(_ROUNDS_ENEMIES)[rows]
        teams = np.where(is_rounding, self._agents[TEAM_NUMBERS][rows], NO_TEAM)
        return teams if (teams != NO_TEAM).any() else None

    def are_going_round(self, rows: Array) -> Array:
        teams = self.teams_going_round(rows)
        return np.zeros(len(rows), np.bool_) if teams is None else teams != NO_TEAM

    def obstacles_for(self, rows: Array, team: int) -> Obstacles:
        """Everyone's obstacles, and the enemies of these members of one team."""
        bodies, teams = bodies_of(self._agents), self._agents[TEAM_NUMBERS]
        is_enemy = np.isin(teams, self._hostility.enemies_of(team))
        # In a team that is hostile to itself, those who ask are about to move off.
        is_enemy[rows] = False
        enemies = is_enemy.nonzero()[0]
        slow = _STANDING * bodies.body["speed"][enemies]
        is_jostled = self._agents.column(_CROWDED)[enemies]
        enemies = enemies[is_jostled | (_squares(bodies.velocity[enemies]) <= slow * slow)]
        if len(enemies) > _MOST_ENEMIES:
            offsets = bodies.at[rows[:_MOST_ASKING], None] - bodies.at[enemies]
            extents = _squares(offsets).min(0)
            enemies = enemies[extents < np.partition(extents, _MOST_ENEMIES)[_MOST_ENEMIES]]
        return self._space.obstacles.index_with(enemies, _PENALTY)


def _squares(vectors: Array) -> Array:
    return np.asarray(vectors.real * vectors.real + vectors.imag * vectors.imag)
