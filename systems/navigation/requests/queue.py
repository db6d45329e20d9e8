"""The request queue: who is answered next, and how much searching one tick may do."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.access import ON_FOOT
from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, POINT, Array, Bounds, joined
from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.components.travel import PATH_REQUESTS, PROGRESS, Reason, Stage, travel_of
from footfall.systems.navigation.congestion import JamMonitor
from footfall.systems.navigation.flow_fields import LEAST_CROWD, FlowFieldCache
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import ANYONE, Traveller
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.landmarks import LandmarkCache
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.requests.batching import RequestBatcher
from footfall.systems.navigation.requests.planner import NO_ROUTES, Searcher, SearcherPool
from footfall.systems.navigation.search.workspace import REQUEST, Answer, Job, SearchPhase
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.jam_map import NO_JAMS, Jams
from footfall.systems.spatial.obstacles import OBSTACLE, index_obstacles
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.wall_plan import WallPlan

_AGEING = 20.0  # m nearer to the focus that a request counts as, for each second it has waited
_REPLAN_DELAY = 0.02  # s for each metre from the focus, before an agent with a route gets another
_BATCH, _LEAST_WORK = 2048, 24  # requests; and units that one is likely to take
_BATCHING_CROWD, _MOST_BATCHED, _BATCH_INTERVAL = 2048, 32, 1 / 15  # agents; requests; s
_NEARLY_ALL = 0.875
# Searches round enemies are long, and a battle has no end of them. So they come after the rest, and
# get only a share of the budget unless one is holding the rest up.
_SHARE_ROUND_ENEMIES, _DELAY_ROUND_ENEMIES = 0.25, 5.0  # of the budget; s
# The default budget. In a larger crowd, routes are longer as well as more.
_LEAST_BUDGET, _USUAL_CROWD, _WORK_PER_EXTRA_AGENT = 7000, 10_000, 1.2
_WORK_PER_FLOWING_AGENT = 3  # while a crowd waits to go to one place
_MOST_TRIAGED_AT_ONCE = 2048  # more than this are spread over ticks, so many at a time:
_LEAST_SLICE, _MOST_SLICES = 1024, 12
_FREE_REPAIRS = 2500  # work units a tick outside the budget, so that a small one still repairs
_WORK_PER_EDGE = 0.25  # what a change of walls costs the frame, for each edge of the level
_MOST_REPAIR_WAIT, _MOST_WAIT_WITH_A_ROUTE = 1.0, 3.0  # s before a request makes do with old walls
_SLOW_REPAIR, _CATCHING_UP = 0.5, 4  # s, after which a repair gets so many times the free work
_MOST_GROUPS_BY_SIGHT = 6  # a tick, of those whose graphs have yet to be built
_STAGE = PATH_REQUESTS, "stage"
_BEST_SO_FAR = PROGRESS, "least_remaining"  # infinite until a move has had a route
_NO_ROWS = np.zeros(0, np.int64)


class PausedSearch(NamedTuple):
    """A search under way. Its world stands still, so this is enough to do it again."""

    row: Annotated[int, Bounds(0, indexes="agents")]
    request: Annotated[Array, REQUEST]  # just the one
    other_goals: Annotated[Array, POINT]
    key: GraphKey
    version: GraphVersion
    obstacles: Annotated[Array, OBSTACLE]
    obstacle_edges: Annotated[Array, SEGMENT]
    work: Annotated[int, Bounds(1)]  # so far
    traveller: Traveller = ANYONE
    jams: Jams = NO_JAMS
    has_landmarks: bool = False


@dataclass
class QueueState(Resource, key="request_queue"):
    """The paused search, the work owed and the counts. Who waits is in PATH_REQUESTS."""

    paused: PausedSearch | None = None  # it counts while its agent's request says so
    walls_seen: tuple[int, int] = (0, 0)  # the serial of the plan in the last tick
    changed_at: int = -2  # the last tick in which that was new
    debt: Annotated[int, Bounds(0)] = 0  # work past the budget, to be made up by doing less
    answers: list[int] = field(default_factory=lambda: [0] * len(Answer))  # in all, by kind
    expanded: int = 0  # these three are of the last tick
    work: int = 0
    queued: int = 0

    def in_use(self, agents: Rows) -> object:
        paused = self.paused
        hashed = paused and {**paused._asdict(), "version": paused.version.hash_key()}
        return self.walls_seen, self.changed_at, self.debt, self.answers, hashed


class StaleRoutes(NamedTuple):
    """Agents who have just been given routes through an older world."""

    rows: Array
    plan: WallPlan


class SearchSettings(NamedTuple):
    range: float  # m from the focus
    obstacle_cost: float
    weight: float  # of the heuristic


class RequestQueue:
    """Answers the agents' path requests in order of priority, within a budget of work a tick."""

    def __init__(self, world: PluginHost, moves: MoveTable, jams: JamMonitor) -> None:
        options, graphs = world.options, world.get(GraphCache)
        reach = np.inf if options["search_range"] is None else options["search_range"]
        self.settings = SearchSettings(reach, options["obstacle_cost"], options["heuristic_weight"])
        self._given_budget: int | None = options["search_budget"]
        self._agents, self._clock, self._workers = world.agents, world.clock, world.workers
        self._graphs, self._fields = graphs, FlowFieldCache(world.store, graphs, moves.buffer)
        self._landmarks = LandmarkCache(world.store, graphs)
        self.batcher = RequestBatcher(world, moves, jams)
        self._enemies, self.state = self.batcher.enemies, world.add_resource(QueueState())
        world.add_resource(graphs.versions)
        self.drop_caches()

    def drop_caches(self) -> None:
        weight, obstacle_cost = self.settings.weight, self.settings.obstacle_cost
        self.searcher = Searcher(weight, obstacle_cost)  # for the search that may be paused
        self._searchers = SearcherPool(self._workers, weight, obstacle_cost)
        self._fields.drop_caches()
        self._landmarks.drop_caches()
        self._resumable: tuple[PausedSearch, Job] | None = None  # what `searcher` holds now

    @property
    def budget(self) -> int:
        return self._given_budget or self._usual_budget

    @property
    def _usual_budget(self) -> int:
        agents = len(self._agents.row_of)
        budget = _LEAST_BUDGET + int(_WORK_PER_EXTRA_AGENT * max(agents - _USUAL_CROWD, 0))
        return max(budget, _WORK_PER_FLOWING_AGENT * agents * bool(self._fields.state.fields))

    def skip_if_idle(self) -> bool:
        """Pass the tick, if it has no request to serve and no graph to work on. Says whether."""
        state, space = self.state, self._graphs.space
        if state.debt or state.paused or self._fields.state.fields:
            return False
        asking = self._agents.bundle(_stages_as_flags).nonzero()[0]
        if len(asking) and not self._can_wait(asking):
            return False
        plan = space.plan
        is_plain = state.walls_seen == plan.serial and len(space.rules.profiles) == 1
        if is_idle := is_plain and self._graphs.is_up_to_date(plan):
            state.expanded = state.work = state.queued = 0
        return is_idle

    def _can_wait(self, rows: Array) -> bool:
        """Whether a crowd's few replans can wait for a batch, which costs little more than one."""
        agents, clock = self._agents, self._clock
        if len(agents) < _BATCHING_CROWD or len(rows) > _MOST_BATCHED or self.state.queued:
            return False
        is_due = clock.tick % clock.ticks_in(_BATCH_INTERVAL) == 0
        return not is_due and bool(np.isfinite(agents.column(_BEST_SO_FAR)[rows]).all())

    def _triage(self, budget: int) -> None:
        """Build and repair graphs, then answer new requests by area or sight, and queue the rest.

        Those answers take no budget, unless there are too many for one tick. Repairs take up to
        half of it, before any search.
        """
        state, space = self.state, self._graphs.space
        self._build_graphs()
        free = self._free_repairs()
        state.debt += max(self._repair_graphs(free + max(budget - state.debt, 0) // 2) - free, 0)
        if len(new := self._at_stage(Stage.TRIAGE)) > _MOST_TRIAGED_AT_ONCE:
            most = max(len(self._agents) // _MOST_SLICES, _LEAST_SLICE)
            asked = self._agents.column((PATH_REQUESTS, "asked"))[new]
            new = new[np.argsort(asked, kind="stable")[:most]]
            state.debt = max(state.debt, int(min(budget, self._usual_budget) * _NEARLY_ALL))
        if (is_rounding := self._enemies.are_going_round(new)).any():  # they need a search anyway
            self._agents.column(_STAGE)[new[is_rounding]], new = Stage.QUEUED, new[~is_rounding]
        without_graph = 0
        for rows in self.batcher.split(new):
            plan = self._graphs.plan_of(self.batcher.key_of(rows[0]))
            without_graph += plan is None
            if plan == space.plan:
                job = self.batcher.job_for(rows)
            elif plan is None and without_graph > _MOST_GROUPS_BY_SIGHT:
                continue
            else:
                hidden, job = self.batcher.jobs_by_sight(rows)
                self._deliver(hidden, len(hidden.rows), NO_ROUTES, False)
            self._deliver(job, len(job.rows), self._searchers.triage(job), False)

    def update(self, focus: complex | None) -> list[StaleRoutes]:
        """Triage, then search within the budget. Returns who got routes from an older world."""
        state, path_requests, budget = self.state, self._agents[PATH_REQUESTS], self.budget
        self._triage(budget)
        state.expanded, spent, stale = 0, state.debt, list[StaleRoutes]()
        if state.paused is not None and not path_requests["searching"][state.paused.row]:
            state.paused = self._resumable = None
        if len(self._graphs.space.rules.profiles) > 1:
            self._graphs.drop_unused_profiles()
        if state.paused is not None and spent < budget:
            job = self.paused_job()
            if self._enemies.are_going_round(self.queued()).all():
                budget = self._budget_for(job, budget, spent)
            spent = self._search(job, budget, spent, state.paused.work, 0, NO_ROUTES)
            stale += [StaleRoutes(job.rows, job.version.plan)] * (state.paused is None)
        waiting = self._next_requests(focus) if spent < budget else _NO_ROWS
        spent = self._serve_waiting(waiting, budget, spent, stale)
        if spent < budget:
            spent += self._repair_graphs(budget - spent)
        if spent < budget:
            spent += self._graphs.fill_tables(budget - spent)
        state.work, state.debt = min(spent, budget), max(spent - budget, 0)
        state.queued = len(self.queued())
        if self._fields.state.fields and not (state.queued or len(self._at_stage(Stage.TRIAGE))):
            self._fields.clear()
        return stale

    def _serve_waiting(
        self, waiting: Array, budget: int, spent: int, stale: list[StaleRoutes]
    ) -> int:
        """Search for these rows, a group at a time. Returns the new total of `spent`."""
        stages = self._agents.column(_STAGE)
        is_first, batch = True, min(_BATCH, 1 + budget // _LEAST_WORK)
        while len(waiting) and spent < budget:
            is_alike = self.batcher.are_like_the_first(waiting[:batch])
            count = int(is_alike.argmin()) or len(is_alike)
            job = self.batcher.job_for(waiting[:count])
            if is_first and (len(waiting) >= LEAST_CROWD or self._fields.state.fields):
                # Some is left for searches, in case doors never let a field be finished.
                peers = next(self.batcher.split(waiting))
                spent += self._fields.build_for(job, peers, int((budget - spent) * _NEARLY_ALL))
            job = self._fields.attach_to(job)
            if is_first and not self._fields.is_building():
                searches = len(waiting) * np.count_nonzero(job.requests["flow_field"] == 0) // count
                share = int((budget - spent) * _NEARLY_ALL)
                spent += self._landmarks.build_for(job, int(searches), share)
            job = self._landmarks.attach_to(job) if self._landmarks.are_ready_for(job) else job
            whole, budget = budget, self._budget_for(job, budget, spent)
            done, work, routes = self._searchers.run_ahead(job, budget - spent)  # on all threads
            self.state.expanded += int(job.requests["expanded"][:done].sum())
            self.searcher.reset(job)
            spent = self._search(job, budget, spent + work, 0, done, routes)
            waiting, is_first = waiting[count:] if budget == whole else _NO_ROWS, False
            if job.version.plan != self._graphs.space.plan:
                answered = job.rows[stages[job.rows] != Stage.QUEUED.value]
                stale.append(StaleRoutes(answered, job.version.plan))
        return spent

    def _budget_for(self, job: Job, budget: int, spent: int) -> int:
        """The total of work at which to stop searching for a job in this tick."""
        if not self._enemies.are_going_round(job.rows[:1]).any():
            return budget
        return min(spent + 1 + int(budget * _SHARE_ROUND_ENEMIES), budget)

    def paused_job(self) -> Job:
        """The paused search's job. The search is done again if `searcher` no longer holds it."""
        paused, graphs = self.state.paused, self._graphs
        assert paused is not None
        if self._resumable is None or self._resumable[0] is not paused:
            key, version, traveller = paused.key, paused.version, paused.traveller
            bounds = graphs.space.layout.bounds
            graph = graphs.graph(key, version, traveller.rule.keys)
            obstacles = index_obstacles(bounds, paused.obstacles, paused.obstacle_edges)
            ground = graphs.ground_of(key, version, traveller, obstacles)._replace(jams=paused.jams)
            rows, request, goals = np.array([paused.row]), paused.request.copy(), paused.other_goals
            job = Job(rows, request, goals, key, traveller, version, graph, ground)
            job = self._landmarks.attach_to(job) if paused.has_landmarks else job
            self.searcher.reset(job)
            self.searcher.search.state["work"] = request["expanded"] = 0
            self.searcher.answer(job, request, paused.work)
            self._resumable = paused, job
        return self._resumable[1]

    def queued(self) -> Array:
        return self._at_stage(Stage.QUEUED)

    def waiting_for_graphs(self) -> Array:
        """The rows that have a request, and a graph whose first build has yet to end."""
        if not (unbuilt := self._graphs.unbuilt()):
            return _NO_ROWS
        rows = self._agents.bundle(_stages_as_flags).nonzero()[0]
        return rows.compress(self.batcher.uses_graphs(unbuilt, rows))

    def in_priority_order(self, rows: Array, focus: complex | None) -> Array:
        """Those of the queued rows that are due a search, in the order that they will get one."""
        travel, bodies, clock = travel_of(self._agents), bodies_of(self._agents), self._clock
        rank = (travel.path_requests["asked"][rows] - clock.tick) / clock.rate * _AGEING
        rank += self._enemies.are_going_round(rows) * (_DELAY_ROUND_ENEMIES * _AGEING)
        if focus is not None:
            distance, routes = np.abs(bodies.at[rows] - focus), travel.routes[rows]
            has_waited = (clock.tick - routes["planned"]) / clock.rate >= distance * _REPLAN_DELAY
            has_none = routes["last"] == routes["first"]
            is_due = (distance <= self.settings.range) & (has_none | has_waited)
            rows, rank = rows[is_due], (rank + distance)[is_due]
        return rows.take(np.lexsort((bodies.entities[rows], *self.batcher.sort_keys(rows), rank)))

    def _at_stage(self, stage: Stage) -> Array:
        return np.equal(self._agents.column(_STAGE), int(stage)).nonzero()[0]

    def _next_requests(self, focus: complex | None) -> Array:
        """The queued rows to search for now, in order. Those out of range are given that reason."""
        if not len(rows := self.queued()):
            return rows
        reasons = travel_of(self._agents).orders["reason"]
        reasons[rows[reasons[rows] == Reason.OUT_OF_RANGE.value]] = Reason.NONE
        if focus is not None:
            distance = np.abs(bodies_of(self._agents).at[rows] - focus)
            reasons[rows[distance > self.settings.range]] = Reason.OUT_OF_RANGE
        if unbuilt := self._graphs.unbuilt():
            rows = rows[~self.batcher.uses_graphs(unbuilt, rows)]
        # Old walls will do for a request that is older still, or endless changes would starve it.
        for key, as_of in self._graphs.outdated().items():
            is_old = self._agents[PATH_REQUESTS]["asked"][rows] <= self._latest_to_serve(
                rows, as_of
            )
            rows = rows[is_old | ~self.batcher.uses_graphs([key], rows)]
        return self.in_priority_order(rows, focus)

    def _latest_to_serve(self, rows: Array, as_of: int) -> Array:
        """For each, the latest tick that it may have asked in, to make do with old walls."""
        travel, clock = travel_of(self._agents), self._clock
        can_walk_on = travel.routes["last"][rows] > travel.routes["first"][rows]
        can_walk_on &= travel.orders["target"][rows] == NOBODY
        waits = np.where(can_walk_on, _MOST_WAIT_WITH_A_ROUTE, _MOST_REPAIR_WAIT) * clock.rate
        return np.maximum(clock.tick - waits, as_of)

    def _free_repairs(self) -> int:
        """The work that repairs may do in this tick outside the budget."""
        state, space, budget = self.state, self._graphs.space, self.budget
        long_ago = self._clock.tick - _SLOW_REPAIR * self._clock.rate
        free = _FREE_REPAIRS * (_CATCHING_UP if self._graphs.oldest_repair() < long_ago else 1)
        if state.walls_seen == space.plan.serial:
            return free
        left = free - int(_WORK_PER_EDGE * space.geometry.edge_count)
        # Changes on every tick must leave something for the rest.
        most = budget // 2 if state.changed_at == self._clock.tick - 1 else budget
        state.walls_seen, state.changed_at = space.plan.serial, self._clock.tick
        state.debt += min(max(-left, 0), most)
        return max(left, 0)

    def _build_graphs(self) -> None:
        """Work on the first builds of graphs, starting with those that new requests need."""
        graphs, batcher, tick = self._graphs, self.batcher, self._clock.tick
        asked_for = batcher.graphs_of(self._at_stage(Stage.TRIAGE))
        if tick == 0:  # it is still loading: a crowd's graphs, or else the first one on foot
            on_foot = [key for key in asked_for if key.profile == ON_FOOT]
            for key in list(graphs.versions.live) or on_foot[:1]:
                graphs.load(key)
        for key in asked_for:
            graphs.request(key, tick)
        if unbuilt := graphs.unbuilt():
            waiting = self.waiting_for_graphs()
            graphs.build(tick, batcher.graphs_of(waiting))
            built = [key for key in unbuilt if graphs.plan_of(key)]
            # They have yet to be answered by area.
            self._agents.column(_STAGE)[waiting[batcher.uses_graphs(built, waiting)]] = Stage.TRIAGE

    def _repair_graphs(self, budget: int) -> int:
        """Spend up to `budget` on repairs, first of graphs in demand. Returns what was spent."""
        if not (outdated := self._graphs.outdated()):
            return 0
        travel = travel_of(self._agents)
        stages = travel.path_requests["stage"]
        wanted = self.batcher.graphs_of(np.flatnonzero(stages != Stage.NOTHING.value))
        spent = self._graphs.repair(budget, self._clock.tick, wanted)
        for key in outdated.keys() - self._graphs.outdated().keys():
            # Those too far off for a search have yet to be answered by area.
            is_far = travel.orders["reason"] == Reason.OUT_OF_RANGE.value
            is_queued = (stages == Stage.QUEUED.value) & ~travel.path_requests["searching"]
            rows = np.flatnonzero(is_far & is_queued)
            stages[rows[self.batcher.uses_graphs([key], rows)]] = Stage.TRIAGE
        return spent

    def _search(
        self, job: Job, budget: int, spent: int, so_far: int, first: int, earlier: Array
    ) -> int:
        """Search on from request `first`, which has had work `so_far`. Returns the new `spent`."""
        # The requests before `first` have their routes in `earlier`.
        state, requests, search = self.state, job.requests[first:], self.searcher.search.state
        before = int(requests["expanded"].sum())
        search["work"], search["begun_at"] = spent, spent - so_far
        state.paused = self._resumable = None
        count, routes = self.searcher.answer(job, requests, budget)
        state.expanded += int(requests["expanded"].sum()) - before
        if first:
            requests["first"][:count] += len(earlier)
            requests["last"][:count] += len(earlier)
            routes = joined([earlier, routes])
        done, work = first + count, int(search["work"][0])
        self._deliver(job, done, routes, True)
        if search["phase"][0] != SearchPhase.IDLE:
            self._pause(job, done, work - int(search["begun_at"][0]))
        if not (so_far or first):
            self._searchers.usual_work = (work - spent) / max(count, 1)
        return work

    def _deliver(self, job: Job, count: int, routes: Array, has_searched: bool) -> None:
        answers = self.batcher.deliver(job, count, routes, has_searched)
        for answer, total in enumerate(np.bincount(answers).tolist()):
            self.state.answers[answer] += total

    def _pause(self, job: Job, index: int, work: int) -> None:
        """Keep the search for a job's request at `index`, to go on with in a later tick."""
        row, request = int(job.rows[index]), job.requests[index : index + 1].copy()
        goals = job.other_goals[request["first_other"][0] : request["last_other"][0]].copy()
        request["first_other"], request["last_other"] = 0, len(goals)
        obstacles, jams = job.ground.obstacles, job.ground.jams
        world = job.key, job.version, obstacles.table, obstacles.edges
        rules = job.traveller, jams, len(job.landmarks.points) > 0
        paused = PausedSearch(row, request.copy(), goals, *world, work, *rules)
        self._agents[PATH_REQUESTS]["searching"][row], self.state.paused = True, paused
        alone = job._replace(rows=np.array([row]), requests=request, other_goals=goals)
        self._resumable = paused, alone


def _stages_as_flags(agents: Rows) -> Array:
    """Whether each agent has a request. Flags are quicker to search than numbers."""
    return agents.column(_STAGE).view(np.bool_)
