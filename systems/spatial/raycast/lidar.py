"""Lidar: a fan of thin rays from the centre of each of many bodies.

Each thing nearby is visited once, and tried only against the rays that point its way. Those are
picked generously, by plain arithmetic that can use SIMD. Further out there are too many things
for that, so the rays that get there are followed one by one.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, Array, Floats, Ints, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.neighbours import Crowd, members_around, rows_around
from footfall.systems.spatial.raycast.casting import (
    SEARCH_MARGIN,
    Ray,
    RayLayer,
    RayScene,
    cast_thin,
    hit_body,
    hit_edge,
    is_in_a_solid,
    is_near_an_edge,
    layers_of,
    no_hit,
    sweep_crowd,
    sweep_layer,
    to_ray_space,
)
from footfall.systems.spatial.vectors import TOLERANCE, length, square
from footfall.systems.spatial.visibility import may_face

_TOO_NEAR = 1e-3  # m; from any nearer to an edge, a ray's own width spans too great an angle

_ATAN_BULGE = 0.273  # atan(t) is within 0.004 of t (π/4 + this (1 - t)), for t from 0 to 1
_SLACK = 0.005  # radians; that error, and a ray's width
_FINEST_SPACING = 1e-12  # radians
_TINY = 1e-300  # m; keeps 0 / 0 away
# How far "nearby" goes: cells × the root of the number of rays, which share each thing's cost.
_NEAR_BODIES, _NEAR_EDGES = 2.0, 0.75
_BATCH_SIZE = 256


class Fan(NamedTuple):
    ways: Points  # unit vectors, counter-clockwise from the first, which is 1
    first_way: complex  # for a body that faces 1
    per_radian: float  # rays
    reach: float  # m


def fan_of(rays: int, reach: float, fov: float) -> Fan:
    """So many rays, spread evenly over `fov` degrees."""
    width = math.radians(fov)
    is_centred = fov < 360 and rays > 1
    spacing = width / (rays - 1) if is_centred else math.tau / rays
    first_way = complex(np.exp(-0.5j * width * is_centred))
    ways = np.exp(1j * spacing * np.arange(rays))
    return Fan(ways, first_way, 1 / max(spacing, _FINEST_SPACING), reach)


@inline
def _rays_at_disc(fan: Fan, centre: complex, radius: float) -> tuple[float, float]:
    """The first ray that may point at a disc, and one past the last. Each has to be `_wrapped`."""
    sine = radius / length(centre)
    spread = sine + (math.pi / 2 - 1.0) * sine * sine * sine  # never less than its arcsine
    spread = spread if sine < 1.0 else math.pi  # from inside, it is all round
    bearing = _bearing(centre)
    return _rays_between(fan, bearing - spread, bearing + spread)


@inline
def _wrapped(fan: Fan, count: int) -> int:
    """The ray's index, for a count that has run into the turn before or the turn after."""
    rays = len(fan.ways)
    ray = count + rays * (count < 0) - rays * (count >= rays)
    return max(ray, 0)  # all round and a little more may reach back into a third


@inline
def _rays_between(fan: Fan, right: float, left: float) -> tuple[float, float]:
    return _rays_before(fan, right - _SLACK), _rays_before(fan, left + _SLACK)


@inline
def _rays_before(fan: Fan, bearing: float) -> float:
    rays, turns = float(len(fan.ways)), np.floor(bearing * (1 / math.tau))
    within = np.ceil((bearing - turns * math.tau) * fan.per_radian)
    return float(turns * rays + (within if within < rays else rays))


@inline
def _bearing(v: complex) -> float:
    """The angle of `v`, roughly, from -π to π."""
    ahead, aside = abs(v.real), abs(v.imag)
    is_steep = aside > ahead
    tangent = (ahead if is_steep else aside) / ((aside if is_steep else ahead) + _TINY)
    angle = tangent * (math.pi / 4 + _ATAN_BULGE * (1.0 - tangent))
    angle = math.pi / 2 - angle if is_steep else angle
    return math.copysign(math.pi - angle if v.real < 0.0 else angle, v.imag)


class LidarScratch(NamedTuple):
    """One thread's scratch space: bodies near an eye, and the rays that point at each."""

    x: Floats
    y: Floats
    size: Floats
    first: Floats
    last: Floats
    aimed_at: Annotated[Array, np.uint32]  # the slots of those that any ray points at


class _Eye(NamedTuple):
    row: int
    at: complex
    way: complex  # of its first ray


def new_scratch() -> LidarScratch:
    x, y, size, first, last = np.zeros((5, _BATCH_SIZE))
    return LidarScratch(x, y, size, first, last, np.zeros(_BATCH_SIZE, np.uint32))


@entry
def scan_all(
    scene: RayScene,
    fan: Fan,
    rows: Ints,
    eyes: Points,
    facings: Points,
    order: Ints,
    out: Annotated[Array, np.float64, 2],
    scratch: LidarScratch,
    first: int,
    last: int,
) -> None:
    """Fill the lines of `out` that `order` lists. `rows`, `eyes` and `facings` line up with it."""
    for index in order[first:last]:
        eye = _Eye(rows[index], eyes[index], facings[index] * fan.first_way)
        _scan(scene, fan, eye, scratch, out[index])


@kernel
def _scan(scene: RayScene, fan: Fan, eye: _Eye, batch: LidarScratch, out: Array) -> None:
    """Write one eye's distances to `out`."""
    if is_near_an_edge(scene, eye.at, _TOO_NEAR):
        for ray in range(len(out)):
            hit = cast_thin(scene, _ray_of(fan, eye, ray, 0.0), fan.reach, eye.row)
            out[ray] = min(hit.distance, fan.reach)
        return
    is_buried = is_in_a_solid(scene, eye.at)
    for ray in range(len(out)):
        out[ray] = 0.0 if is_buried else fan.reach
    if is_buried:
        return
    near = min(fan.reach, _NEAR_BODIES * scene.crowd.frame.cell * math.sqrt(len(out)))
    if len(scene.crowd.members):
        _scan_bodies(scene.crowd, fan, eye, near, batch, out)
    for layer in layers_of(scene):
        if len(layer.edges.entries):
            _scan_layer(scene, layer, fan, eye, out)
    for ray in range(len(out)):
        if out[ray] > near:
            hit = sweep_crowd(scene, _ray_of(fan, eye, ray, near), eye.row, no_hit(out[ray]))
            out[ray] = min(out[ray], hit.distance)


@kernel
def _scan_bodies(
    crowd: Crowd, fan: Fan, eye: _Eye, near: float, batch: LidarScratch, out: Array
) -> None:
    """Cut the rays short at the bodies within `near`."""
    count, reach = 0, near + crowd.largest + SEARCH_MARGIN
    for row in range(*rows_around(crowd, eye.at, reach)):
        for index in range(*members_around(crowd, row, eye.at, reach)):
            body = crowd.members[index]
            away = body.at - eye.at
            batch.x[count], batch.y[count], batch.size[count] = away.real, away.imag, body.radius
            count += (square(away) <= reach * reach) & (body.row != eye.row)
            if count == _BATCH_SIZE:
                _scan_batch(fan, eye, batch, count, out)
                count = 0
    _scan_batch(fan, eye, batch, count, out)


@kernel
def _scan_batch(rays: Fan, eye: _Eye, batch: LidarScratch, count: int, out: Array) -> None:
    """Cut the rays short at a batch. Most bodies fall between two, and a branch on that is slow."""
    fan = Fan(rays.ways, rays.first_way, rays.per_radian, rays.reach)  # a copy stays in registers
    x, y, size, first, last = batch.x, batch.y, batch.size, batch.first, batch.last
    for slot in range(count):
        centre = to_ray_space(0j, eye.way, complex(x[slot], y[slot]))
        first[slot], last[slot] = _rays_at_disc(fan, centre, size[slot] + SEARCH_MARGIN)
    aimed_at, kept = batch.aimed_at, 0
    for slot in range(count):
        aimed_at[kept] = slot
        kept += first[slot] < last[slot]
    for slot in aimed_at[:kept]:
        centre = to_ray_space(0j, eye.way, complex(x[slot], y[slot]))
        for number in range(int(first[slot]), int(last[slot])):
            ray = _wrapped(fan, number)
            hit = hit_body(centre * fan.ways[ray].conjugate(), size[slot], 0.0, NOBODY)
            out[ray] = min(out[ray], hit.distance)


@kernel
def _scan_layer(scene: RayScene, layer: RayLayer, fan: Fan, eye: _Eye, out: Array) -> None:
    """Cut the rays short at one layer's solids."""
    edges = layer.edges
    near = min(fan.reach, _NEAR_EDGES * edges.frame.cell * math.sqrt(len(out)))
    for row in range(*rows_along(edges.frame, eye.at, eye.at, near + TOLERANCE)):
        for index in range(*entries_along(edges, row, eye.at, eye.at, near + TOLERANCE)):
            edge = edges.entries[index]
            is_in_view = may_face(edge.a - eye.at, edge.b - eye.at, near + SEARCH_MARGIN)
            if is_in_view and layer.blocks[edge.owner] & scene.stopped_by:
                a, b = to_ray_space(eye.at, eye.way, edge.a), to_ray_space(eye.at, eye.way, edge.b)
                _scan_edge(fan, a, b, out)
    for ray in range(len(out)):
        if out[ray] > near:
            hit = sweep_layer(scene, layer, _ray_of(fan, eye, ray, near), no_hit(out[ray]))
            out[ray] = min(out[ray], hit.distance)


@inline
def _scan_edge(fan: Fan, a: complex, b: complex, out: Array) -> None:
    """Cut the rays short at an edge that faces the fan, and so runs counter-clockwise round it."""
    right, left = _bearing(a), _bearing(b)
    first, last = _rays_between(fan, right, left + math.tau if left < right - math.pi / 2 else left)
    for count in range(int(first), int(last)):
        ray = _wrapped(fan, count)
        turn = fan.ways[ray].conjugate()
        out[ray] = min(out[ray], hit_edge(a * turn, b * turn, 0.0, NOBODY).distance)


@inline
def _ray_of(fan: Fan, eye: _Eye, ray: int, known_clear: float) -> Ray:
    return Ray(eye.at, eye.way * fan.ways[ray], 0.0, known_clear)
