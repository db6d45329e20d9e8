"""Whom a sink takes, and how their moves end."""

import numpy as np
import shapely

from footfall.components.body import Bodies, bodies_of
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.components.travel import ORDERS, Reason, Status
from footfall.game.engine.core import Engine
from footfall.game.engine.crossings import Segments, entries
from footfall.game.flows.sites import AREA, Site
from footfall.systems.agents import is_under_way
from footfall.systems.navigation.regions import nearest_in_place
from footfall.systems.navigation.system import Endings

_SLACK = 2e-3  # m; more than `entries` allows round a point
_IN_A_CORNER = 1.42  # radii from a centre to the corner that its body stands in


def rows_entering(
    site: Site, bodies: Bodies, strides: Segments, longest: float, taken: list[int]
) -> Array:
    """As `entered` events have it. `longest` is the furthest that anyone has come on an axis."""
    reach = 0.0 if site.dimension == AREA else bodies.body["radius"].max(initial=0.0)
    rows = site.rows_near(bodies, longest + reach + _SLACK)
    if taken and len(rows):
        rows = rows[~np.isin(bodies.entities[rows], taken)]
    if not len(rows):
        return rows
    shape = site.shape
    entering, _ = entries(
        (shape.x, shape.y) if isinstance(shape, shapely.Point) else shape,
        Bodies(*(table.take(rows) for table in bodies)),
        Segments(*(array.take(rows) for array in strides)),
        bodies.entities[:0],
    )
    return rows.take(entering)


def rows_arrived_beside(engine: Engine, site: Site, taken: list[int]) -> Array:
    """Those who were sent into it, and have got as near as the walls let them."""
    ended, bodies = engine.navigation.state.ended, bodies_of(engine.agents)
    if not len(arrivals := ended.entities[ended.statuses == Status.ARRIVED.value]):
        return np.zeros(0, np.int64)
    reach = _IN_A_CORNER * bodies.body["radius"] + _SLACK
    rows = site.rows_near(bodies, 2 * reach.max(initial=0.0))
    rows = rows[np.isin(bodies.entities[rows], arrivals) & ~np.isin(bodies.entities[rows], taken)]
    rows = rows[engine.agents[ORDERS]["status"][rows] == Status.ARRIVED.value]
    rows = rows[_gaps(site, engine.agents[ORDERS]["goal"][rows]) <= reach[rows]]
    return np.compress(_are_bound_for(engine, site, rows, exactly=True), rows)


def end_moves_to(engine: Engine, site: Site, rows: Array) -> None:
    """Navigation would find that they had arrived only in the next tick, when they are gone."""
    orders, bodies = engine.agents[ORDERS], bodies_of(engine.agents)
    own = orders[rows]
    rows = rows[is_under_way(own["status"]) & ~own["returning"] & (own["target"] == NOBODY)]
    if not len(rows := rows[_are_bound_for(engine, site, rows)]):
        return
    engine.move_table.cancel(rows, Reason.NONE)
    orders["status"][rows], orders["ended"][rows] = Status.ARRIVED.value, False
    news = Endings(bodies.entities[rows], orders["status"][rows], bodies.at[rows])
    state = engine.navigation.state
    state.ended = Endings(*map(np.concatenate, zip(state.ended, news, strict=True)))
    state.arrivals += len(rows)


def _are_bound_for(engine: Engine, site: Site, rows: Array, exactly: bool = False) -> Array:
    """Whether one who got to the goal, or to some part of it, would be in the sink.

    With `exactly`, the goal itself has to be in it, and the agent meant to get right there.
    """
    orders, bodies = engine.agents[ORDERS][rows], bodies_of(engine.agents)
    regions, goals = engine.move_table.buffer.regions, orders["goal"].copy()
    gaps = np.full(len(rows), np.inf)
    for place in np.unique(orders["place"][orders["place"] != NOBODY]).tolist():
        region, is_there = regions.table[place], orders["place"] == place
        gaps[is_there] = _gaps(
            site, regions.goals[region["first_goal"] : region["last_goal"]]
        ).min()
        nearest = bodies.at[rows[is_there]]
        nearest_in_place(regions, place, nearest)
        goals[is_there] = nearest
    reach = orders["within"] + bodies.body["radius"][rows] * (site.dimension != AREA) + _SLACK
    are_bound: Array = np.minimum(gaps, _gaps(site, goals)) <= (_SLACK if exactly else reach)
    return are_bound & (orders["within"] == 0) if exactly else are_bound


def _gaps(site: Site, points: Array) -> Array:
    return np.asarray(shapely.distance(site.shape, shapely.points(as_pairs(points))))
