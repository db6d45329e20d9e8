"""Keeps the map of jams, and has those who mind them think again."""

import numpy as np

from footfall.components.body import STEERING, bodies_of
from footfall.components.records import Array
from footfall.components.travel import REROUTES, Stage, Status, travel_of
from footfall.systems.navigation.congestion.corner_spread import fan_out, swing_wide
from footfall.systems.navigation.congestion.reroute import Scales, weigh_up
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.navigation.traffic import Traffic
from footfall.systems.schedule import Clock
from footfall.systems.spatial.jams import NO_JAMS, map_jams
from footfall.systems.spatial.space import Space

_SURVEY_INTERVAL = 0.25  # s
_MEMORY = 1.5  # s over which a walker's pace is averaged

# In surveys. If many thought again at once, they would all rush to the same other way.
_FAN_EVERY, _RETHINK_EVERY = 4, 12
_ALLOWANCE = 1000.0  # m of routes that may be searched again at one survey


class JamWatch:
    def __init__(self, space: Space, clock: Clock, traffic: Traffic) -> None:
        self._space, self._agents = space, space.store.agents
        self._clock, self._traffic = clock, traffic

    def survey(self, plans: RouteBuffer) -> bool:
        """Before requests are served. Returns whether there are jams."""
        if not self._traffic.is_minded:
            self._traffic.jams = NO_JAMS
            return False
        if self._clock.tick % (period := self._clock.ticks_in(_SURVEY_INTERVAL)) == 0:
            rows = self._time_walkers(period / self._clock.rate)
            if len(rows := rows[self._traffic.minds(rows)]):
                self._react(rows, plans, self._clock.tick // period)
        return self._traffic.has_jams

    def steer(self) -> None:
        """After routes have been followed, if there are jams."""
        agents = self._agents
        swing_wide(bodies_of(agents), travel_of(agents), agents[REROUTES])

    def _time_walkers(self, elapsed: float) -> Array:
        """Returns their rows."""
        agents = self._agents
        bodies, travel, shares = bodies_of(agents), travel_of(agents), agents[REROUTES]["share"]
        is_walking = (travel.orders["status"] == Status.MOVING.value) & (
            travel.progress["wanted"] != 0
        )
        rows = np.flatnonzero(is_walking)
        made = (bodies.velocity[rows] / travel.progress["wanted"][rows]).real.clip(0, 1)
        made[~agents[STEERING]["queuing"][rows]] = 1.0  # whatever slows it, it is not a crowd
        shares[rows] += (made - shares[rows]) * min(elapsed / _MEMORY, 1.0)
        shares[~is_walking] = 1.0
        self._traffic.jams = map_jams(bodies.at[rows], bodies.body["radius"][rows], shares[rows])
        if not self._traffic.has_jams:
            travel.routes["rounds_wide"] = False
        return rows

    def _react(self, rows: Array, plans: RouteBuffer, survey: int) -> None:
        agents, clock = self._agents, self._clock
        bodies, travel, reroutes = bodies_of(agents), travel_of(agents), agents[REROUTES]
        ground = self._space.collision_world, self._traffic.jams
        routes = plans.waypoints, plans.regions
        scales = Scales(bodies, travel, reroutes, *routes, *ground, clock.tick, clock.rate)
        if survey % _FAN_EVERY == 0:
            fan_out(scales, rows)
        # Second thoughts can wait for an empty queue, and the longest put off come first.
        if not (travel.path_requests["stage"] == Stage.QUEUED.value).any():
            rows = rows[(bodies.entities[rows] + survey) % _RETHINK_EVERY == 0]
            rows = rows[np.lexsort((bodies.entities[rows], reroutes["asked"][rows]))]
            weigh_up(scales, rows, _ALLOWANCE)
