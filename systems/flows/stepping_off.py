"""Those who rest on a source, or wait there for a way, step off it when it has no room.

They are steered as a user's system would steer them, so others make way, and a move that waits
goes on waiting.
"""

from functools import lru_cache

import numpy as np
import shapely

from footfall.components.body import Body, bodies_of
from footfall.components.flows import FlowEntity, FlowState, SourceState
from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.components.travel import ORDERS
from footfall.systems.agents import SleepMask, is_under_way
from footfall.systems.flows.sites import Site, site_of
from footfall.systems.placement import clear_of_crates
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.space import Collider
from footfall.systems.spatial.vectors import POINT_RADIUS

_PATIENCE = 0.2  # s without room, which is time for a newcomer's script to send it on
_TRY_FOR = 1.5  # s, before they try another direction
_EAGER_TRIES, _TRY_EVERY = 8, 5  # after so many in vain, they rest for all but one in so many
_MOST_AT_ONCE = 24
_EXITS = 64  # points round a source that they choose among
_SPARE = 0.1  # m beyond what a newcomer needs, to those points
_IN_THE_WAY = 0.05  # m between rims
_SLIM = 0.9  # of a radius, so that a wall that one stands against does not count
_TIE_BREAK, _DETOUR = 0.1, 2.0  # m that a try's direction is worth: the first's, and a later one's
# The direction of each try. One follows another at about the golden angle, so a pile grows evenly.
_DIRECTIONS = np.array(
    [(1, 0), (-0.7, 0.7), (0, -1), (0.7, 0.7), (-1, 0), (0.7, -0.7), (0, 1), (-0.7, -0.7)]
)


def clear_sources(world: PluginHost, dt: float) -> None:
    for entity, source in world.resource(FlowState).sources.items():
        if source.waiting:
            _step_off(world, entity, source)


def _step_off(world: PluginHost, entity: int, source: SourceState) -> None:
    """Write the intents of those who are in a full source's way, for this tick."""
    tries = int(((world.clock.tick - source.had_room) / world.clock.rate - _PATIENCE) // _TRY_FOR)
    if tries < 0 or (tries >= _EAGER_TRIES and tries % _TRY_EVERY):
        return
    newcomer: Body = world.components_of(entity)[FlowEntity].template[0]
    site, bodies = site_of(source.site), bodies_of(world.agents)
    if not len(rows := _in_the_way(world, site, newcomer)):
        return
    exits = _exits_of(source.site, newcomer.radius + float(bodies.body["radius"][rows].max()))
    rows = rows[_sizes(exits - bodies.at[rows, None]).min(axis=1).argsort(kind="stable")]
    rows, liked = rows[:_MOST_AT_ONCE], _DIRECTIONS[(source.spawned + tries) % len(_DIRECTIONS)]
    headings = _headings(world, rows, exits, liked * (_DETOUR if tries else _TIE_BREAK))
    can_go = headings != 0
    rows, headings = _with_those_ahead(world, rows[can_go], headings[can_go], newcomer.layer)
    speeds = bodies.body["speed"][rows] * bodies.motion["terrain_speed"][rows]
    bodies.intent[rows] = headings * speeds
    world.get(SleepMask).mask()[rows] = False


def _in_the_way(world: PluginHost, site: Site, newcomer: Body) -> Array:
    """The idle agents that a newcomer would overlap somewhere on a site."""
    bodies = bodies_of(world.agents)
    reach = newcomer.radius + bodies.body["radius"]
    rows = _idle(world, site.rows_near(bodies, float(reach.max(initial=0.0))), newcomer.layer)
    gaps = shapely.distance(site.shape, shapely.points(as_pairs(bodies.at[rows])))
    return np.compress(gaps <= reach[rows], rows)


def _idle(world: PluginHost, rows: Array, layer: int) -> Array:
    """Those on a layer who can walk, and have nothing else to do."""
    bodies, orders = bodies_of(world.agents), world.agents[ORDERS]
    is_busy = is_under_way(orders["status"][rows]) | (bodies.intent[rows] != 0)
    is_busy |= orders["is_driven"][rows] | orders["claims_spot"][rows]
    is_able = (bodies.body["speed"][rows] > 0) & (bodies.body["layer"][rows] == layer)
    return np.compress(is_able & ~is_busy, rows)


@lru_cache(256)
def _exits_of(site: str, reach: float) -> Array:
    """Points all round a site, a little further from it than `reach`."""
    rings = shapely.get_parts(site_of(site).shape.buffer(reach + _SPARE).boundary)
    shares = np.arange(_EXITS)[:, None] / _EXITS
    points = shapely.line_interpolate_point(rings, shares, normalized=True)
    return as_points(shapely.get_coordinates(points))


def _headings(world: PluginHost, rows: Array, exits: Array, liking: Array) -> Array:
    """The direction of each one's best exit in plain view, or 0 if it has none."""
    bodies, space, headings = bodies_of(world.agents), world.space, np.zeros(len(rows), POINT)
    for rule, some in space.by_rule(rows):
        at, radius = bodies.at[rows[some]], _SLIM * float(bodies.body["radius"][rows[some]].min())
        if len(free := clear_of_crates(space, exits, radius)):
            lines = np.repeat(at, len(free)), np.tile(free, len(at))
            is_clear = Collider(space, radius, rule).lines_are_clear(*lines).reshape(len(at), -1)
            sizes = np.maximum(_sizes(offsets := free - at[:, None]), POINT_RADIUS)
            ways = offsets * (1.0 / sizes) * is_clear
            costs = sizes - ways.real * liking[0] - ways.imag * liking[1]
            headings[some] = ways[range(len(at)), np.where(is_clear, costs, np.inf).argmin(axis=1)]
    return headings


def _with_those_ahead(
    world: PluginHost, rows: Array, headings: Array, layer: int
) -> tuple[Array, Array]:
    """Add the idle agents ahead who never make way when pressed, and any ahead of those."""
    bodies = bodies_of(world.agents)
    is_firm = (bodies.body["mass"] == np.inf) | ~bodies.body["avoids"]
    is_firm[rows], done, radii = False, 0, bodies.body["radius"]
    firm = _idle(world, np.flatnonzero(is_firm & (bodies.entities != 0)), layer)
    while len(firm) and done < len(rows):
        behind, ways, done = rows[done:], headings[done:], len(rows)
        offsets = bodies.at[firm, None] - bodies.at[behind]
        is_ahead = offsets.real * ways.real + offsets.imag * ways.imag > 0
        is_ahead &= _sizes(offsets) <= radii[firm, None] + radii[behind] + _IN_THE_WAY
        joins = is_ahead.any(axis=1)
        headings = np.append(headings, ways[is_ahead[joins].argmax(axis=1)])
        rows, firm = np.append(rows, firm[joins]), firm[~joins]
    return rows, headings


def _sizes(offsets: Array) -> Array:
    """As `np.abs`, whose rounding varies by machine."""
    return np.asarray(np.sqrt(offsets.real**2 + offsets.imag**2))
