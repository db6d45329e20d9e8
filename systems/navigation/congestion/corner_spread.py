"""Shortest routes all touch the same corner, and end at the same few points of a shape.

So those who will reach a corner together go round it abreast, and each enters a shape where it is
nearest. Either way an agent heads for a point off its route, which stays as it is.
"""

import math
from typing import Annotated

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import POINT, Array, Ints, Record, record
from footfall.components.travel import REROUTES, Travel
from footfall.systems.agents import Disc, disc_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.congestion.reroute import Scales
from footfall.systems.navigation.regions import nearest_in
from footfall.systems.navigation.search.routes import is_shortcut
from footfall.systems.spatial.jams import delay_along
from footfall.systems.spatial.per_agent_geometry import ground_under
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, cross, dot, length, unit

BEND = record(
    beyond=POINT,  # a point of the route, some way past the corner
    outward=POINT,  # unit vector; 0 if it has no corner ahead
    corner=POINT,  # rounded, so that all the nodes round one corner agree
    band=np.int64,  # which ring round the corner it is in; negative for a turn to the right
    sharpness=np.float64,  # the innermost have the sharpest turns
)
_BEYOND = 8.0  # m
_BAND = 3.0  # m
_LATTICE = 0.37 + 0.61j  # m; its lines miss the round numbers at which corners are drawn
_ROOM_EACH = 36.0  # square radii of ground that a walker would like
_CORNER_RADII = 4.0  # within which two waypoints are of one corner
_LEAST_BERTH, _NARROWING = 1.0, 0.7  # m; and the share of one that is tried next
_NEARLY_THERE = 0.5  # m from the point that it swings out to


def fan_out(scales: Scales, rows: Array) -> None:
    bends = np.zeros(len(rows), BEND)
    _find_bends(scales, rows, bends)
    keys = bends["sharpness"], bends["band"], bends["corner"]
    order = np.lexsort((scales.bodies.entities[rows], *keys))
    _choose_vias(scales, rows[order], bends[order])


@entry
def _find_bends(scales: Scales, rows: Ints, bends: Annotated[Array, BEND]) -> None:
    for index in range(len(rows)):
        row, bend = rows[index], bends[index]
        route, at = scales.travel.routes[row], scales.bodies.at[row]
        node = scales.waypoints[route.cursor]
        bend.beyond = _further_on(scales.waypoints, route)
        if not (node.jump or node.shove or bend.beyond == node.at):
            arriving, leaving = unit(node.at - at), unit(bend.beyond - node.at)
            bend.outward, bend.sharpness = unit(arriving - leaving), dot(arriving, leaving)
            vertex = node.at - bend.outward * scales.bodies.body[row].radius + _LATTICE
            bend.corner = complex(math.floor(vertex.real), math.floor(vertex.imag))
            band = 1 + int(length(node.at - at) / _BAND)
            bend.band = band if cross(arriving, leaving) > 0.0 else -band


@inline
def _further_on(waypoints: Array, route: Record) -> complex:
    point, left = waypoints[route.cursor].at, _BEYOND
    for leg in waypoints[route.cursor + 1 : route.last]:
        if leg.jump or leg.shove:
            break
        if length(leg.at - point) >= left:
            return complex(point + unit(leg.at - point) * left)
        point, left = leg.at, left - length(leg.at - point)
    return complex(point)


@entry
def _choose_vias(scales: Scales, rows: Ints, bends: Annotated[Array, BEND]) -> None:
    """`bends` are in order: by corner, by band, and then from the inside out."""
    berth = 0.0
    for index in range(len(rows)):
        row, bend, before = rows[index], bends[index], bends[max(index - 1, 0)]
        body, route = disc_of(scales.bodies, row), scales.travel.routes[row]
        if (bend.corner, bend.band) != (before.corner, before.band):
            berth = 0.0
        node = scales.waypoints[route.cursor].at
        if (
            route.rounds_wide
            and length(node - scales.reroutes[row].rounding) > _CORNER_RADII * body.radius
        ):
            continue  # it sees its way on, but to turn now would cut across those inside it
        route.rounds_wide, scales.reroutes[row].rounding = False, node
        if bend.outward != 0j:
            _pass_wide(scales, body, row, bend, berth)
            berth += _ROOM_EACH * body.radius**2 / _BAND
        elif route.cursor == route.last - 1 and scales.travel.orders[row].to_shape:
            _enter_where_nearest(scales, body, row)


@kernel
def _pass_wide(scales: Scales, body: Disc, row: int, bend: Record, berth: float) -> None:
    route, ground = scales.travel.routes[row], ground_under(scales.passage, body)
    node, radius = scales.waypoints[route.cursor].at, max(body.radius, POINT_RADIUS)
    planned = price(ground.terrain, body.at, node) + price(ground.terrain, node, bend.beyond)
    plain = length(node - body.at) + length(bend.beyond - node)
    while berth >= _LEAST_BERTH:
        via = node + bend.outward * berth
        # The longer way may cost more, but its ground must be no dearer.
        most_in, most_out = (
            length(via - body.at) * planned / plain,
            length(bend.beyond - via) * planned / plain,
        )
        if is_shortcut(ground, body.at, via, radius, most_in) and is_shortcut(
            ground, via, bend.beyond, radius, most_out
        ):
            scales.reroutes[row].via, route.rounds_wide = via, True
            return
        berth *= _NARROWING


@kernel
def _enter_where_nearest(scales: Scales, body: Disc, row: int) -> None:
    route, ground = scales.travel.routes[row], ground_under(scales.passage, body)
    region = scales.regions.table[scales.travel.orders[row].place]
    end, rim = scales.waypoints[route.cursor].at, nearest_in(scales.regions, region, body.at)
    via = rim + unit(rim - body.at) * (2.0 * _NEARLY_THERE)
    is_no_slower = delay_along(scales.jams, body.at, rim) <= delay_along(scales.jams, body.at, end)
    planned, radius = price(ground.terrain, body.at, end), max(body.radius, POINT_RADIUS)
    if is_no_slower and not route.short and is_shortcut(ground, body.at, rim, radius, planned):
        scales.reroutes[row].via, route.rounds_wide = via, length(end - rim) > _NEARLY_THERE


@entry
def swing_wide(bodies: Bodies, travel: Travel, reroutes: Annotated[Array, REROUTES]) -> None:
    """Turn the wanted velocity of those who are heading for a point off their routes."""
    for row in range(len(reroutes)):
        route, progress = travel.routes[row], travel.progress[row]
        if route.rounds_wide:
            offset = reroutes[row].via - bodies.at[row]
            route.rounds_wide = (
                length(offset) > _NEARLY_THERE and dot(offset, progress.wanted) > 0.0
            )
        if route.rounds_wide:
            progress.course = unit(reroutes[row].via - bodies.at[row])
            bodies.intent[row] = progress.wanted = progress.course * length(progress.wanted)
