"""Makes a job of some agents' requests, and hands its answers back to them."""

from dataclasses import dataclass

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.tables import Rows
from footfall.components.travel import (
    REROUTES,
    WAYPOINT,
    Stage,
    Status,
    travel_of,
)
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Network
from footfall.systems.navigation.graphs.versions import GraphVersion
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.search.jobs import Job, QueueState
from footfall.systems.navigation.search.planner import new_requests
from footfall.systems.navigation.search.request_groups import Parties
from footfall.systems.navigation.search.requests import take_answers, write_requests
from footfall.systems.navigation.search.workspace import Answer
from footfall.systems.navigation.traffic import Traffic
from footfall.systems.schedule import Clock
from footfall.systems.spatial.hashing import hash_points

NO_ROUTES = np.zeros(0, WAYPOINT)


@dataclass
class Clerk:
    _agents: Rows
    _graphs: GraphCache
    _itinerary: MoveTable
    _clock: Clock
    _parties: Parties
    _traffic: Traffic
    _desk: QueueState

    def job_for(self, rows: Array) -> Job:
        travel, graphs = travel_of(self._agents), self._graphs
        regions, requests = self._itinerary.plans.regions, new_requests(len(rows))
        write_requests(bodies_of(self._agents), travel.orders, regions.table, rows, requests)
        key, traveller = self._parties.party_of(rows[0])
        edition = graphs.edition(key, self._clock.tick)
        graph, ground = (
            graphs.graph(key, edition, traveller.rule.keys),
            graphs.grounds.now(traveller),
        )
        if edition.plan != graphs.space.plan:
            ground = graphs.ground_of(key, edition, traveller, ground.obstacles)
        if traveller.minds_jams:
            ground, requests["avoids_jams"] = ground._replace(jams=self._traffic.jams), True
        if (is_optional := travel.path_requests["is_optional"][rows]).any():
            requests["cost_limit"][is_optional] = self._agents[REROUTES]["to_beat"][
                rows[is_optional]
            ]
        return Job(rows, requests, regions.goals, key, traveller, edition, graph, ground)

    def only_by_sight(self, job: Job) -> Job:
        """Queue the requests that need the graph, and put the rest on the ground as it is now."""
        graph, ground, requests = job.graph, self._graphs.grounds.now(job.traveller), job.requests
        is_in_view = self._graphs.space.lines_are_clear(
            requests["start"], requests["goal"], 0.0, ground.walls
        )
        # Of several goals, old areas might rule out the nearest.
        is_in_view &= requests["first_other"] == requests["last_other"]
        self.deliver(job, job.rows[~is_in_view], requests[~is_in_view], NO_ROUTES, False)
        job = job._replace(rows=job.rows[is_in_view], requests=requests[is_in_view])
        if isinstance(graph, Network) and graph.node_hash.frame != ground.walls.frame:
            graph = graph._replace(node_hash=hash_points(ground.walls.frame, graph.nodes["at"]))
        job.requests["slack"] = 0.0  # old areas must not choose a stand-in for the goal
        return job._replace(graph=graph, ground=ground._replace(jams=job.ground.jams))

    def deliver(
        self, job: Job, rows: Array, requests: Array, routes: Array, has_searched: bool
    ) -> None:
        answers, travel = requests["answer"], travel_of(self._agents)
        if has_searched:
            is_void = self._may_be_false(job.edition, requests)
            path_requests, again = travel.path_requests, rows[is_void]
            path_requests["stage"][again], path_requests["searching"][again] = Stage.TRIAGE, False
            path_requests["asked"][again] = self._clock.tick
            rows, requests, answers = rows[~is_void], requests[~is_void], answers[~is_void]
        elif job.edition.plan != self._graphs.space.plan:
            answers[answers != Answer.BY_SIGHT.value] = Answer.PENDING
        plans = self._itinerary.plans
        self._itinerary.make_room(int((requests["last"] - requests["first"]).sum()))
        plans.written = take_answers(
            travel, plans.waypoints, plans.written, rows, requests, routes, self._clock.tick
        )
        if has_searched and not job.edition.plan.has_terrain_of(self._graphs.space.plan):
            # The route will do until there is one for the ground as it is now.
            again = rows[travel.orders["status"][rows] == Status.MOVING.value]
            travel.path_requests["stage"][again], travel.path_requests["asked"][again] = (
                Stage.TRIAGE,
                self._clock.tick,
            )
        for answer, count in enumerate(np.bincount(answers).tolist()):
            self._desk.answers[answer] += count

    def _may_be_false(self, edition: GraphVersion, requests: Array) -> Array:
        """Failures in a world where a way was closed that has since opened."""
        space, answers = self._graphs.space, requests["answer"]
        is_void: Array = np.zeros(len(requests), np.bool_)
        if edition.plan.removals != space.plan.removals:
            is_void |= (answers == Answer.BY_AREA.value) | requests["short"]
        elif not any(now > then for then, now in zip(edition.doors, space.doors, strict=True)):
            return is_void
        is_void |= answers == Answer.EXHAUSTED.value
        return is_void
