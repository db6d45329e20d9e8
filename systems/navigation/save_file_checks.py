"""Checks a loaded file's moves, routes and searches against each other.

Kernels trust every index. What one field may hold by itself is declared with it, as `Bounds`.
"""

import numpy as np

from footfall.components.access import AccessRules
from footfall.components.body import DISPLACED, MAX_COORDINATE, MOTION
from footfall.components.errors import require
from footfall.components.records import NOBODY, Array
from footfall.components.store import Store
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import Stage, Status, travel_of
from footfall.systems.agents import WalkingModels, is_under_way
from footfall.systems.navigation.acoustics import SOUND_GRAPH, SoundState
from footfall.systems.navigation.flow_fields import FlowFields
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.versions import (
    GraphKey,
    GraphVersion,
    GraphVersions,
    RepairProgress,
    SizeClasses,
)
from footfall.systems.navigation.landmarks import LandmarkTables
from footfall.systems.navigation.moves import RouteBuffer, WaitingMoves
from footfall.systems.navigation.regions import SUFFIXES, Regions
from footfall.systems.navigation.requests.queue import PausedSearch, QueueState
from footfall.systems.navigation.search.workspace import MAX_GOALS, Answer
from footfall.systems.navigation.system import NavigationState
from footfall.systems.spatial.save_file_checks import check_plan
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.wall_state import WallState


def check_navigation(graphs: GraphCache, models: WalkingModels, store: Store) -> None:
    """Raise unless `store` is fit to run. `graphs` and `models` are a new world's."""
    state, agents, space = store.resource(NavigationState), store.agents, graphs.space
    has_focus = not isinstance(state.focus, int) or state.focus in agents.row_of
    require(has_focus, "the focus is missing")
    require(0 <= state.version <= store.resource(WallState).version, "a version is out of range")
    require(len(set(map(len, state.ended))) == 1, "its events disagree")
    _check_regions((buffer := store.resource(RouteBuffer)).regions)
    _check_orders(agents, buffer.regions.table, store.resource(WaitingMoves).may_be_any)
    _check_routes(agents, buffer)
    _check_graphs(store, graphs, models)
    _check_sound(store.resource(SoundState), space)
    for each in store.resource(FlowFields).fields:
        _check_version(each.version, space)
        require(each.work_done >= 0 and each.rule.profile == each.key.profile, "a field is wrong")
        require(0 < len(each.goals) < MAX_GOALS, "a flow field has no goal")
        require(np.abs(each.goals.view(np.float64)) <= MAX_COORDINATE, "a goal is out of range")
    for table in store.resource(LandmarkTables).tables:
        _check_version(table.version, space)
    queue = store.resource(QueueState)
    require(len(queue.answers) == len(Answer), "the queue is wrong")
    if queue.paused is not None:
        progress = store.resource(GraphVersions).live.get(queue.paused.key)
        require(bool(progress and progress.version), "a search has no graph")
        _check_search(queue.paused, space)


def _check_spans(firsts: Array, lasts: Array, size: int, name: str) -> None:
    require((firsts >= 0) & (firsts <= lasts) & (lasts <= size), f"{name} is out of range")


def _check_regions(regions: Regions) -> None:
    table, sizes = regions.table, {}
    for part, suffix in SUFFIXES.items():
        firsts, lasts = table["first" + suffix], table["last" + suffix]
        _check_spans(firsts, lasts, len(getattr(regions, part)), "a region")
        sizes[part] = lasts - firsts
    require((sizes["goals"] > 0) & (sizes["goals"] < MAX_GOALS), "a region is out of range")
    require((sizes["edges"] == 0) | (sizes["interiors"] > 0), "a region is empty")


def _check_orders(agents: Rows, regions: Array, may_wait: bool) -> None:
    orders, requests, _, progress = travel_of(agents)
    has_leader = (orders["target"] != NOBODY) & (orders["thing"] == NOBODY)
    require(~orders["keeps_pace"] | has_leader, "a follower has no leader")
    require((places := orders["place"][orders["to_shape"]]) != NOBODY, "a place is out of range")
    require(regions["last"][places] > regions["first"][places], "a place is no shape")
    is_idle = (requests["stage"] == Stage.NOTHING) & ~orders["returning"]
    is_active = is_under_way(orders["status"])
    has_no_way = np.isin(orders["status"], (Status.UNREACHABLE, Status.PARTIAL))
    can_wait = (is_active | has_no_way) & ~orders["returning"] & may_wait
    require(can_wait | ~orders["waits"], "a move that waits is over")
    require(is_active | orders["waits"] | is_idle, "a request has no move")
    has_arrived = orders["status"] == Status.ARRIVED
    require(~progress["keeps_place"] | has_arrived, "a place was never reached")


def _check_routes(agents: Rows, buffer: RouteBuffer) -> None:
    routes, written = travel_of(agents).routes, buffer.written
    firsts, cursors, lasts = routes["first"], routes["cursor"], routes["last"]
    require(written == len(buffer.waypoints), "waypoints are missing")
    most_room = min(1024 * (written + 1024), np.iinfo(np.int32).max)
    require(written < buffer.room <= most_room, "the room for routes is out of range")
    _check_spans(firsts, lasts, written, "a route")
    is_on_route = (cursors >= firsts) & (cursors <= np.maximum(lasts - 1, firsts))
    require(is_on_route, "a route is out of range")
    require((lasts - firsts).sum() <= written, "routes overlap")
    require(~buffer.waypoints["is_link"][firsts[lasts > firsts]], "a route begins with a link")


def _check_version(version: GraphVersion, space: Space) -> None:
    check_plan(version.plan, space)
    require(
        len(version.doors) == len(space.door_set_of(version.plan).members), "its doors disagree"
    )
    require(len(version.tables) == 2 and min(version.tables) >= 0, "a graph's tables are wrong")


def _check_progress(key: GraphKey, progress: RepairProgress, space: Space) -> None:
    if progress.version:
        _check_version(progress.version, space)
    if progress.target:
        check_plan(progress.target, space)
    if basis := progress.basis:
        require(basis.key.is_like(key), "a graph is built from the wrong one")
        _check_version(basis.version, space)


def _check_graphs(store: Store, graphs: GraphCache, models: WalkingModels) -> None:
    agents, space, versions = store.agents, graphs.space, store.resource(GraphVersions)
    clearances = store.resource(SizeClasses).clearances
    has_class = np.isin(travel_of(agents).path_requests["clearance"], clearances)
    require(has_class | agents[DISPLACED] | (agents[ENTITIES] == 0), "an agent has no size class")
    for key, progress in versions.live.items():
        require(key.clearance in clearances, "a graph has no size class")
        _check_progress(key, progress, space)
    rules, requests = store.resource(AccessRules).rules, travel_of(agents).path_requests
    is_queued = (requests["stage"] == Stage.QUEUED) & ~agents[DISPLACED]
    queued = zip(requests["clearance"][is_queued], agents[MOTION]["rule"][is_queued], strict=True)
    wanted = {GraphKey(size, rules[number].graph_profile) for size, number in set(queued)}
    require(wanted <= versions.live.keys(), "a request has no graph")
    for version in versions.drafts.values():
        _check_version(version, space)
    graphs.check(models.route_radii(agents, agents.everyone().rows))
    for clearance in clearances:
        graphs.view(clearance)  # raises if there is no memory for it


def _check_sound(sound: SoundState, space: Space) -> None:
    require(sound.live.keys() <= {SOUND_GRAPH} and not sound.drafts, "a graph is wrong")
    for key, progress in sound.live.items():
        _check_progress(key, progress, space)
    for each in sound.pending:
        _check_version(each.version, space)
        points = np.append(each.noise.listeners["at"], [each.start, each.noise.origin])
        require(np.abs(points.view(np.float64)) <= MAX_COORDINATE, "a noise is out of range")


def _check_search(paused: PausedSearch, space: Space) -> None:
    request, obstacles = paused.request, paused.obstacles
    _check_version(paused.version, space)
    require(paused.traveller.rule.profile == paused.key.profile, "a search has the wrong rule")
    require(len(request) == 1 and len(paused.other_goals) < MAX_GOALS, "a search has no goal")
    _check_spans(request["first_other"], request["last_other"], len(paused.other_goals), "a goal")
    is_pending = request["answer"] == Answer.PENDING
    require(is_pending & (request["flow_field"] == 0), "a search is over")
    _check_spans(obstacles["first"], obstacles["last"], len(paused.obstacle_edges), "an obstacle")
    require(obstacles["first"][1:] >= obstacles["last"][:-1], "obstacles overlap")
