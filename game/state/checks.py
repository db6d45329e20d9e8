"""Kernels trust every index, so each one in a loaded file is checked here first."""

from typing import Any

import numpy as np

from footfall.components import Access, Body, Crate, Pedestrian, Position, Vision
from footfall.components.access import PLAIN, RULE, TerrainProfile, read_rule
from footfall.components.body import AIMS, DISPLACED, ESSENTIALS, MAX_COORDINATE, bodies_of
from footfall.components.looks import LOOKS, is_color
from footfall.components.records import NOBODY, Array
from footfall.components.senses import EYES, MAX_CAPACITY
from footfall.components.store import Store
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import Reason, Stage, Status, travel_of
from footfall.game.engine.core import Engine
from footfall.game.engine.esper_world import FIRST_FIXTURE
from footfall.game.state.container import require
from footfall.systems.agents import is_under_way
from footfall.systems.navigation.graphs.size_classes import planned_radii
from footfall.systems.navigation.graphs.versions import GraphVersion
from footfall.systems.navigation.regions import Regions
from footfall.systems.navigation.search.workspace import MAX_GOALS, Answer
from footfall.systems.spatial.jams import Jams
from footfall.systems.spatial.space import CHANGES_KEPT
from footfall.systems.spatial.static_geometry.geometry import WallPlan

MAX_ROWS = 5_000_000
_MOST_NUMBER = 2**31 - 1  # of an entity, a tick or a waypoint: sightings and routes hold 32 bits
_MOST_CELLS = 1 << 22  # in a spatial hash
_LEAST_CLEARANCE, _MOST_CLEARANCE = 1e-6, 2e4  # m


def check_store(store: Store, engine: Engine) -> None:
    """`engine` is a new one on the same level."""
    states: dict[str, Any] = store.states
    _within(states["clock"].tick, 0, _MOST_NUMBER, "the clock")
    _within(states["clock"].remainder, -0.6, 0.6, "the clock")
    require(states["clock"].rate == engine.clock.rate, "its tick rates disagree")
    _check_entities(store, states)
    _check_rules(store, states)
    _check_looks(store, states["strings"].phrases)
    _check_sight(store.agents, states)
    _check_news(store.agents, states)
    _check_regions(states["routes"].regions)
    _check_orders(store.agents, states)
    _check_routes(store.agents, states["routes"])
    _check_ground(store, states, engine)
    _check_graphs(store.agents, states, engine)
    _check_jams(states["jams"].jams)
    _check_search(store.agents, states, engine)


def _within(values: Any, least: Any, most: Any, name: str) -> None:
    require((values >= least) & (values <= most), f"{name} is out of range")


def _check_entities(store: Store, states: dict[str, Any]) -> None:
    agents, others, numbers = store.agents, store.others, states["numbering"]
    require(not agents.row_of.keys() & others.row_of.keys(), "entities clash")
    _within(numbers.next_entity, 1, FIRST_FIXTURE, "the next entity")
    _within(numbers.next_fixture, FIRST_FIXTURE, _MOST_NUMBER, "the next entity")
    for entities in (agents[ENTITIES], others[ENTITIES]):
        is_fixture = entities >= FIRST_FIXTURE
        require(
            entities < np.where(is_fixture, numbers.next_fixture, numbers.next_entity),
            "an entity is too new",
        )
    require(len(agents.select(ESSENTIALS, (Crate,)).rows) == len(agents), "an agent is incomplete")
    require(not len(others.select((Position, Body)).rows), "an agent is misplaced")
    _within(agents[AIMS]["row"], NOBODY, agents.size - 1, "an aim")
    focus = states["navigation"].focus
    require(not isinstance(focus, int) or focus in agents.row_of, "the focus is missing")
    bits = list(states["filters"].bits.values())
    require(len(bits) <= 64 and bits == [1 << n for n in range(len(bits))], "a filter is wrong")
    stops = [stop for routes in states["agents"].patrols.values() for stop in routes.values()]
    require(min(stops, default=0) >= 0, "a patrol is out of range")


def _check_rules(store: Store, states: dict[str, Any]) -> None:
    rules, motion = states["access_rules"].rules, bodies_of(store.agents).motion
    require(rules[:1] == (PLAIN,), "the rulebook is wrong")
    for rule in rules:
        _check_gait(rule.profile)
    for rows in (store.agents, store.others):
        _within(rows.column(RULE), 0, (len(rules) - 1) * rows.has(Access), "a rule")
    _within(motion["rule"], 0, len(rules) - 1, "a rule")
    require(
        motion["flies"] == np.array([rule.profile.flies for rule in rules])[motion["rule"]],
        "a rule is wrong",
    )
    _within(motion["terrain_speed"], 1e-4, 1e4, "a pace")


def _check_gait(profile: TerrainProfile) -> None:
    require(read_rule((), dict(profile.costs), profile.flies).profile == profile, "a rule is wrong")


def _check_looks(store: Store, phrases: dict[int, str]) -> None:
    for rows in (store.agents, store.others):
        require(np.isin(rows[LOOKS].view(np.int64), [0, *phrases]), "a look is missing")
        for number in set(rows[LOOKS]["color"].tolist()) - {0}:
            require(is_color(phrases[number]), "a color is wrong")


def _check_sight(agents: Rows, states: dict[str, Any]) -> None:
    sightings, known = states["perception"].sightings, agents[EYES]["known"]
    room = np.where(
        (np.arange(agents.size) < len(sightings)) & agents.has(Vision), sightings.shape[1], 0
    )
    require(sightings.shape[1] <= MAX_CAPACITY, "an agent remembers too much")
    _within(known, 0, room, "a memory")
    held = np.arange(sightings.shape[1]) < known[: len(sightings), None]
    _within(sightings["row"][: agents.size][held], 0, agents.size - 1, "a sighting")
    require(agents.has(Vision) | ~agents[EYES]["overflowed"], "an agent sees without eyes")


def _check_news(agents: Rows, states: dict[str, Any]) -> None:
    """What a state that was taken during a tick has yet to tell."""
    seen, strides = states["perception"], states["steps"].strides
    _within(seen.looked, 0, min(agents.size, len(seen.sightings)) - 1, "an observer")
    for arrays in (seen.heard, states["navigation"].ended, strides or ()):
        require(len(set(map(len, arrays))) <= 1, "its events disagree")
    require(strides is None or len(strides.entities) <= agents.size, "a stride has no agent")


def _check_regions(regions: Regions) -> None:
    table = regions.table
    for suffix, part in (
        ("", regions.edges),
        ("_goal", regions.goals),
        ("_interior", regions.interiors),
    ):
        _check_spans(table["first" + suffix], table["last" + suffix], len(part), "a region")
    _within(table["last_goal"] - table["first_goal"], 1, MAX_GOALS - 1, "a region")
    require(
        (table["last"] == table["first"]) | (table["last_interior"] > table["first_interior"]),
        "a region is empty",
    )


def _check_spans(firsts: Array, lasts: Array, size: int, name: str) -> None:
    _within(firsts, 0, lasts, name)
    _within(lasts, 0, size, name)


def _check_orders(agents: Rows, states: dict[str, Any]) -> None:
    orders, path_requests, _, progress = travel_of(agents)
    regions = states["routes"].regions.table
    _within(orders["status"], 0, max(Status), "a status")
    _within(orders["reason"], 0, max(Reason), "a reason")
    _within(path_requests["stage"], 0, max(Stage), "a request")
    _within(orders["target"], NOBODY, agents.size - 1, "a target")
    require(~orders["keeps_pace"] | (orders["target"] != NOBODY), "a follower has no leader")
    _within(orders["place"], NOBODY, len(regions) - 1, "a place")
    places = orders["place"][orders["to_shape"]]
    _within(places, 0, len(regions) - 1, "a place")
    require(regions["last"][places] > regions["first"][places], "a place is no shape")
    is_active = is_under_way(orders["status"])
    require(
        is_active | ((path_requests["stage"] == Stage.NOTHING) & ~orders["returning"]),
        "a request has no move",
    )
    require(
        ~progress["keeps_place"] | (orders["status"] == Status.ARRIVED), "a place was never reached"
    )
    is_sized = np.isin(path_requests["clearance"], states["sizes"].clearances) | agents[DISPLACED]
    require(is_sized | (agents[ENTITIES] == 0), "an agent has no size class")
    require(
        states["external_changes"].is_upset or not agents[DISPLACED].any(), "a change has been lost"
    )


def _check_routes(agents: Rows, plans: Any) -> None:
    routes = travel_of(agents).routes
    require(plans.written == len(plans.waypoints), "waypoints are missing")
    _within(
        plans.room,
        plans.written + 1,
        min(1024 * (plans.written + 1024), _MOST_NUMBER),
        "the room for routes",
    )
    _check_spans(routes["first"], routes["last"], plans.written, "a route")
    _within(
        routes["cursor"],
        routes["first"],
        np.maximum(routes["last"] - 1, routes["first"]),
        "a route",
    )
    require((routes["last"] - routes["first"]).sum() <= plans.written, "routes overlap")
    starts = routes["first"][routes["last"] > routes["first"]]
    require(~plans.waypoints["jump"][starts], "a route begins with a link")


def _check_ground(store: Store, states: dict[str, Any], engine: Engine) -> None:
    works, clutter = states["walls"], states["obstacles"]
    require(list(works.door_is_open) == list(engine.doors), "its doors disagree")
    _check_plan(works.plan, engine)
    _within(states["navigation"].version, 0, works.version, "a version")
    require(len(works.changes) == min(works.version, CHANGES_KEPT), "changes are missing")
    require(
        list(clutter.crates) == store.others.select((Crate,)).entities.tolist(),
        "its crates disagree",
    )
    reaches = [*(form.reach for form in clutter.crates.values()), *clutter.immovables["reach"]]
    require(
        min(reaches, default=0) >= 0 and not clutter.immovables["pushable"].any(),
        "an obstacle is wrong",
    )
    for marker in states["baselines"].inside or ():
        require(marker in engine.space.layout.markers, "a marker is missing")


def _check_plan(plan: WallPlan, engine: Engine) -> None:
    walls, frame = engine.space.layout.walls, plan.frame
    require(
        plan.removed == tuple(sorted(set(plan.removed) & set(range(len(walls))))),
        "a wall is missing",
    )
    require(len({*plan.added, *walls}) == len(plan.added) + len(walls), "walls clash")
    patches = engine.space.layout.terrain
    require(
        plan.cleared == tuple(sorted(set(plan.cleared) & set(range(len(patches))))),
        "a patch is missing",
    )
    require(
        len({*map(id, [*plan.laid, *patches])}) == len(plan.laid) + len(patches), "patches clash"
    )
    require(
        min(frame.columns, frame.rows) > 0 and frame.columns * frame.rows <= _MOST_CELLS,
        "a hash is too large",
    )
    require(frame.cell > 0 and frame.per_metre == 1 / frame.cell, "a hash has no cells")
    left, bottom, right, top = engine.space.layout.bounds
    reach = complex(frame.columns, frame.rows) * frame.cell * (1 + 1e-9)
    is_over = (
        frame.origin == complex(left, bottom)
        and reach.real >= right - left
        and reach.imag >= top - bottom
    )
    require(is_over, "a hash misses the level")


def _check_version(version: GraphVersion, engine: Engine) -> None:
    _check_plan(version.plan, engine)
    require(len(version.doors) == len(engine.doors), "its doors disagree")
    require(len(version.tables) == 2 and min(version.tables) >= 0, "a graph's tables are wrong")


def _check_graphs(agents: Rows, states: dict[str, Any], engine: Engine) -> None:
    clearances = states["sizes"].clearances
    _within(np.array(clearances), _LEAST_CLEARANCE, _MOST_CLEARANCE, "a size class")
    for key, progress in states["graphs"].live.items():
        _check_gait(key.profile)
        require(
            key.clearance in clearances and progress.work_done >= 0, "a graph has no size class"
        )
        _check_version(progress.version, engine)
        _check_plan(progress.target or progress.version.plan, engine)
    for version in states["graphs"].drafts.values():
        _check_version(version, engine)
    radii = planned_radii(bodies_of(agents).body["radius"], agents.has(Pedestrian))
    engine.graphs.check(radii[agents.everyone().rows])
    for clearance in clearances:
        engine.graphs.view(clearance)  # raises if there is no memory for it


def _check_jams(jams: Jams) -> None:
    frame = jams.frame
    has_cells = min(frame.columns, frame.rows, frame.cell) > 0 and frame.per_metre == 1 / frame.cell
    is_whole = len(jams.delays) in (0, frame.columns * frame.rows)
    require(has_cells and is_whole and (jams.delays >= 0).all(), "the map of jams is wrong")


def _check_search(agents: Rows, states: dict[str, Any], engine: Engine) -> None:
    queue = states["request_queue"]
    require(len(queue.answers) == len(Answer) and queue.debt >= 0, "the queue is wrong")
    for flow_field in states["flow_fields"].fields:
        _check_version(flow_field.version, engine)
        require(
            flow_field.work_done >= 0 and flow_field.rule.profile == flow_field.key.profile,
            "a guide is wrong",
        )
        require(0 < len(flow_field.goals) < MAX_GOALS, "a guide has no goal")
        _within(
            flow_field.goals.view(np.float64), -MAX_COORDINATE, MAX_COORDINATE, "a guide's goal"
        )
    if (paused := queue.paused) is None:
        return
    _within(paused.row, 0, agents.size - 1, "a search's row")
    require(paused.key in states["graphs"].live and paused.work > 0, "a search has no graph")
    _check_version(paused.version, engine)
    _check_jams(paused.jams)
    require(paused.traveller.rule.profile == paused.key.profile, "a search has the wrong rule")
    require(
        len(paused.request) == 1 and len(paused.other_goals) < MAX_GOALS, "a search has no goal"
    )
    request = paused.request
    _check_spans(request["first_other"], request["last_other"], len(paused.other_goals), "a goal")
    _within(request["radius"], 0, _MOST_CLEARANCE, "a search's radius")
    require(request["answer"] == Answer.PENDING, "a search is over")
    require(request["flow_field"] == 0, "a paused search has a guide")
    _within(request["reason"], 0, max(Reason), "a reason")
    table = paused.obstacles
    _check_spans(table["first"], table["last"], len(paused.obstacle_edges), "an obstacle")
    require(table["first"][1:] >= table["last"][:-1], "obstacles overlap")
    require((table["reach"] >= 0) & (table["toll"] >= 0), "an obstacle is wrong")
